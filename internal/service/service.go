// Package service keeps the proxy running for the user from login, with no administrator's rights:
// as a systemd user unit, a launchd agent or a scheduled task. It holds what the service keeps in
// the state folder, and what the proxy and the tools need to serve the enabled clients.
package service

import (
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/proxy"
)

const (
	// startTime is how long the service gets to start listening.
	startTime = 30 * time.Second
	// stopTime is how long the manager and the installer wait for the service to finish its
	// answers and close its store.
	stopTime = proxy.StopTime + 10*time.Second
)

// A Service is the one of a state folder. It need not be installed.
type Service struct {
	StateDir string
	Manager  Manager
	Clients  launch.Records
}

// In returns the service of a state folder, under this system's manager.
func In(stateDir string) Service {
	return Service{StateDir: stateDir, Manager: native(), Clients: launch.RecordsIn(stateDir)}
}

// LogPath returns the path of the service's log.
func (s Service) LogPath() string { return filepath.Join(s.StateDir, "service.log") }

// SetupPath returns the path of the saved [Setup].
func (s Service) SetupPath() string { return filepath.Join(s.StateDir, "service.json") }

// startedPath holds the ID of the setup that the latest process started with.
func (s Service) startedPath() string { return filepath.Join(s.StateDir, "service.started") }

// lock is held for as long as the service runs.
func (s Service) lock() *flock.Flock { return flock.New(filepath.Join(s.StateDir, "service.lock")) }

// Runs reports whether the service has a process.
func (s Service) Runs() bool {
	lock := s.lock()
	if _, err := os.Stat(lock.Path()); err != nil {
		return false
	}
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func (s Service) startedWith(setup Setup) bool {
	id, err := os.ReadFile(s.startedPath())
	return err == nil && string(id) == setup.ID
}
