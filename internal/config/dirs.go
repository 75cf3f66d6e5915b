package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Dirs are lendeye's folders. They need not exist yet.
type Dirs struct {
	Config string // the configuration file
	State  string // the store
	Cache  string // whatever can be made or downloaded again
	Models string // local OCR's runtime and weights
}

// File is the path of the configuration file.
func (d Dirs) File() string { return filepath.Join(d.Config, "config.toml") }

// FindDirs gives the platform's usual folders, or puts all of them under
// LENDEYE_HOME if that is set. LENDEYE_MODELS moves the models alone.
func FindDirs(getenv func(string) string) (Dirs, error) {
	d, err := findDirs(getenv)
	if err != nil {
		return d, err
	}
	d.Models, err = filepath.Abs(expandHome(cmp.Or(getenv("LENDEYE_MODELS"), filepath.Join(d.Cache, "models")), getenv))
	return d, err
}

func findDirs(getenv func(string) string) (Dirs, error) {
	if own := getenv("LENDEYE_HOME"); own != "" {
		own, err := filepath.Abs(expandHome(own, getenv))
		return Dirs{Config: own, State: own, Cache: filepath.Join(own, "cache")}, err
	}
	folder := func(variable, underHome string) string {
		if dir := getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, "lendeye")
		}
		if home := homeDir(getenv); home != "" {
			return filepath.Join(home, underHome, "lendeye")
		}
		return ""
	}
	var d Dirs
	switch runtime.GOOS {
	case "windows":
		local := folder("LocalAppData", "AppData/Local")
		d = Dirs{Config: folder("AppData", "AppData/Roaming"), State: local, Cache: filepath.Join(local, "cache")}
	case "darwin":
		const support = "Library/Application Support"
		d = Dirs{Config: folder("XDG_CONFIG_HOME", support), State: folder("XDG_STATE_HOME", support), Cache: folder("XDG_CACHE_HOME", "Library/Caches")}
	default:
		d = Dirs{Config: folder("XDG_CONFIG_HOME", ".config"), State: folder("XDG_STATE_HOME", ".local/state"), Cache: folder("XDG_CACHE_HOME", ".cache")}
	}
	if d.Config == "" || d.State == "" || d.Cache == "" {
		return Dirs{}, errors.New("there is no home folder for settings and state: set LENDEYE_HOME")
	}
	return d, nil
}

func homeDir(getenv func(string) string) string {
	if runtime.GOOS == "windows" {
		return cmp.Or(getenv("USERPROFILE"), getenv("HOME"))
	}
	return getenv("HOME")
}

// expandHome replaces a leading ~, if there is a home folder to replace it with.
func expandHome(path string, getenv func(string) string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if home := homeDir(getenv); ok && home != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(home, rest)
	}
	return path
}
