package cli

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

// A serviceSetup is what the service is given of the shell that installed it. It may hold keys, so
// it is kept in a private file and never in the service's definition.
type serviceSetup struct {
	Program, Version string
	ConfigFile       string // empty for the usual one
	Env              map[string]string
}

func serviceSetupPath(stateDir string) string { return filepath.Join(stateDir, "service.json") }

func (a *app) newServiceSetup(program string) (s serviceSetup, err error) {
	s = serviceSetup{Program: program, Version: version(), Env: map[string]string{}}
	for _, name := range slices.Concat(shellVariables, a.settingsVariables()) {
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
	if err == nil && a.configFile != "" {
		s.ConfigFile, err = filepath.Abs(a.configFile)
	}
	return s, err
}

func (s serviceSetup) names() []string { return slices.Sorted(maps.Keys(s.Env)) }

func (s serviceSetup) save(stateDir string) error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return err
	}
	return writePrivate(serviceSetupPath(stateDir), string(text))
}

func loadServiceSetup(stateDir string) (s serviceSetup, err error) {
	text, err := os.ReadFile(serviceSetupPath(stateDir))
	if err == nil {
		err = json.Unmarshal(text, &s)
	}
	if err != nil {
		return s, fmt.Errorf("read the service's saved variables: %w", err)
	}
	return s, nil
}

// withServiceConfig returns the app with the settings file that the service was installed with,
// unless it has been given one.
func (a *app) withServiceConfig() *app {
	with := *a
	if dirs, err := config.FindDirs(os.Getenv); err == nil && a.configFile == "" {
		setup, _ := loadServiceSetup(dirs.State) // without a service, the usual file counts
		with.configFile = setup.ConfigFile
	}
	return &with
}

// getenv reads the environment as the service has it.
func (s serviceSetup) getenv(name string) string {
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

// settingsVariables names the variables that are set and that lendeye's folders and settings come
// from, for a process that does not inherit the shell's.
func (a *app) settingsVariables() (names []string) {
	_, _ = a.settingsFrom(func(name string) string { // they have been loaded before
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

// ownProgram returns this program's path. The one on the PATH is preferred, since a package
// manager's link outlasts the version that it leads to.
func ownProgram() (string, error) {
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
