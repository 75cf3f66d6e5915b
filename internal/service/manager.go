package service

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const name, description = "lendeye", "lendeye, the proxy for attachments"

// ErrNoManager means that nothing on this system can run a service for the user.
var ErrNoManager = errors.New("there is no service manager for this user")

// A Manager is the system's service manager.
type Manager interface {
	// Check returns an error that wraps [ErrNoManager] if the manager cannot be used.
	Check() error
	// Installed says where the service is defined, and is empty if it is not.
	Installed() string
	// Define puts a definition in place of any earlier one, and leaves a running process alone.
	// The manager starts the command whenever it has ended. Its first word is an absolute path.
	Define(command []string) error
	// Restart ends the process if there is one, and starts the command that was defined last.
	Restart() error
	// Uninstall removes the service. On Windows a running process is left to end by itself.
	Uninstall() error
}

// native returns this system's manager.
func native() Manager {
	switch runtime.GOOS {
	case "windows":
		return taskScheduler{run}
	case "darwin":
		return launchd()
	}
	return systemd()
}

// run runs one of the system's programs. Its error holds what that printed.
func run(command ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput()
	if said := strings.Join(strings.Fields(string(out)), " "); err != nil && said != "" {
		return fmt.Errorf("%s: %s", command[0], said)
	}
	return err
}

// checkWords refuses what none of the three formats can hold.
func checkWords(command []string) error {
	for _, word := range command {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			return fmt.Errorf("a service cannot be given the path %q: move it to a folder with a plainer name", word)
		}
	}
	return nil
}
