package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"
)

// failed starts the log's line about an error that ended the service.
const failed = "lendeye could not serve: "

// setupInterval is how often a running service looks at its saved setup.
const setupInterval = 250 * time.Millisecond

// A Server serves until its context ends. Its settings file may be "" for the usual one.
type Server func(ctx context.Context, configFile string, log Log) error

// Run is the service's process. It takes on the saved environment, and serves until ctx ends or
// the service is renewed or uninstalled.
func (s Service) Run(ctx context.Context, serve Server) error {
	log, err := OpenLog(s.LogPath())
	if err != nil {
		return err
	}
	if err := s.run(ctx, serve, log); err != nil {
		fmt.Fprintln(log, time.Now().Format(time.RFC3339), failed+strings.Join(strings.Fields(err.Error()), " "))
		return fmt.Errorf("the service has failed: %s says why", log.Path)
	}
	return nil
}

func (s Service) run(ctx context.Context, serve Server, log Log) error {
	lock := s.lock()
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return err
	}
	defer lock.Close()
	setup, err := s.Setup()
	if err != nil {
		return err
	}
	if err := errors.Join(setup.apply(), os.WriteFile(s.startedPath(), []byte(setup.ID), 0o600)); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go s.stopWhenReplaced(ctx, setup, stop)
	return serve(ctx, setup.ConfigFile, log)
}

// apply gives this process the saved environment.
func (s Setup) apply() (err error) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); movesLendeye(name) {
			err = errors.Join(err, os.Unsetenv(name)) // the manager's would lead to other folders than the shell's
		}
	}
	for name, value := range s.Env {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// stopWhenReplaced ends the process once its setup is gone or is another. Windows has no signal
// for that, and elsewhere a manager that was told to stop it would not start it again.
func (s Service) stopWhenReplaced(ctx context.Context, own Setup, stop func()) {
	ticker := time.NewTicker(setupInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if saved, err := s.Setup(); errors.Is(err, fs.ErrNotExist) || err == nil && saved.ID != own.ID {
			stop()
		}
	}
}

// Failure returns the error that the log ends with, or "".
func (s Service) Failure() string { return s.failureSince(0) }

func (s Service) failureSince(offset int64) string {
	text, _ := os.ReadFile(s.LogPath()) // without a log there is no error in it
	if offset <= int64(len(text)) {
		text = text[offset:]
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	_, failure, _ := strings.Cut(lines[len(lines)-1], failed)
	return failure
}
