package service

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
)

// shellVariables are those beside the settings' that the proxy needs: for the programs that it
// starts, and for reaching providers.
var shellVariables = []string{
	"PATH", "TESSDATA_PREFIX", "HF_ENDPOINT", "GOMEMLIMIT", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
}

// A Setup is what the service is given of the shell that installed it. It may hold keys, so it is
// kept in a private file and never in the service's definition.
type Setup struct {
	ID               string // new with each install; a process ends when the saved one is not its own
	Program, Version string
	ConfigFile       string // empty for the usual one
	Env              map[string]string
}

// NewSetup returns the setup of this program, in this shell.
func NewSetup(version, configFile string, load Loader) (s Setup, err error) {
	s = Setup{Version: version, Env: map[string]string{}}
	if s.Program, err = Program(); err != nil {
		return s, err
	}
	for _, name := range slices.Concat(shellVariables, Variables(load)) {
		if value := os.Getenv(name); value != "" {
			s.Env[name] = value
		}
	}
	// The service has another working folder.
	dirs, err := config.FindDirs(os.Getenv)
	for name, absolute := range map[string]string{"LENDEYE_HOME": dirs.State, "LENDEYE_MODELS": dirs.Models} {
		if s.Env[name] != "" {
			s.Env[name] = absolute
		}
	}
	if err == nil && configFile != "" {
		s.ConfigFile, err = filepath.Abs(configFile)
	}
	return s, err
}

// Names lists the saved variables.
func (s Setup) Names() []string { return slices.Sorted(maps.Keys(s.Env)) }

// Changed lists the settings' variables that have another value in this shell.
func (s Setup) Changed(load Loader) []string {
	return slices.DeleteFunc(Variables(load), func(name string) bool {
		return movesLendeye(name) || s.Env[name] == "" || s.Env[name] == os.Getenv(name)
	})
}

func (s Service) save(setup Setup) error {
	text, err := json.MarshalIndent(setup, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.StateDir, 0o700); err != nil {
		return err
	}
	return config.WritePrivate(s.SetupPath(), string(text))
}

// Setup returns the one that was saved.
func (s Service) Setup() (setup Setup, err error) {
	text, err := os.ReadFile(s.SetupPath())
	if err == nil {
		err = json.Unmarshal(text, &setup)
	}
	if err != nil {
		return setup, fmt.Errorf("read the service's saved variables: %w", err)
	}
	return setup, nil
}

// Getenv reads the environment as the service has it.
func (s Setup) Getenv(name string) string {
	if isHomeVariable(name) {
		return os.Getenv(name)
	}
	return s.Env[name]
}

// isHomeVariable reports one that every process of the user's has.
func isHomeVariable(name string) bool {
	return slices.Contains([]string{"HOME", "USERPROFILE", "AppData", "LocalAppData"}, name)
}

// movesLendeye reports a variable that moves lendeye's folders or changes how it works.
func movesLendeye(name string) bool {
	return strings.HasPrefix(name, "LENDEYE_") || strings.HasPrefix(name, "XDG_") && strings.HasSuffix(name, "_HOME")
}

// A Loader loads the settings with an environment.
type Loader func(getenv func(string) string) (config.Config, error)

// Variables names the variables that are set and that lendeye's folders and settings come
// from, for a process that does not inherit the shell's.
func Variables(load Loader) (names []string) {
	_, _ = load(func(name string) string { // they have been loaded before
		names = append(names, name)
		return os.Getenv(name)
	})
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); movesLendeye(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return os.Getenv(name) == "" || isHomeVariable(name) })
}

// Program returns this program's path. The one on the PATH is preferred, since a package
// manager's link outlasts the version that it leads to.
func Program() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	onPath, err := exec.LookPath("lendeye")
	if err == nil {
		first, err1 := os.Stat(program)
		second, err2 := os.Stat(onPath)
		if err1 == nil && err2 == nil && os.SameFile(first, second) {
			return onPath, nil
		}
	}
	return program, nil
}
