package service

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
)

// pollInterval is how often one process looks whether another has started or ended.
const pollInterval = 20 * time.Millisecond

// Install puts the service in place, and waits until it listens. If it cannot start, a first
// service is removed, and a renewed one gets its earlier setup back.
//
// A renewal removes nothing. The old process finishes its answers and ends by itself, so the
// manager starts the next even if this call is interrupted.
func (s Service) Install(ctx context.Context, setup Setup, settings config.Config) error {
	listen, err := Listen(settings)
	if err != nil {
		return err
	}
	if !s.Runs() || !s.ProxyRuns("http://"+listen) {
		if err := CheckPortIsFree(listen); err != nil {
			return err
		}
	}
	if s.Manager.Installed() != "" {
		return s.renew(ctx, setup, settings, listen)
	}
	if err := s.start(ctx, setup, listen); err != nil {
		return errors.Join(err, s.remove(ctx))
	}
	return nil
}

func (s Service) renew(ctx context.Context, setup Setup, settings config.Config, listen string) error {
	// The old process may be running on settings that the file no longer has.
	engine, err := lendeye.New(lendeye.Options{Config: config.Convert[lendeye.Config](settings), Reach: lendeye.InSetWorkspace})
	if err != nil {
		return fmt.Errorf("the service stays as it is, since it could not start again: %w", err)
	}
	engine.Close()
	old, err := s.Setup()
	if err != nil { // it has another state folder
		if err := s.checkNoOtherClient(); err != nil {
			return err
		}
		return s.start(ctx, setup, listen)
	}
	err = s.start(ctx, setup, listen)
	if err == nil || ctx.Err() != nil {
		return err
	}
	if again := s.start(ctx, old, listen); again != nil {
		return fmt.Errorf("%w\nIt does not start as it was before either, so `lendeye disable` each client until it does: %w", err, again)
	}
	return fmt.Errorf("%w\nIt runs again as it was before", err)
}

// start has the service run with a setup, once any earlier process has ended.
func (s Service) start(ctx context.Context, setup Setup, listen string) error {
	setup.ID = rand.Text()
	if err := s.Manager.Define([]string{setup.Program, "service", "run", s.StateDir}); err != nil {
		return err
	}
	if err := s.save(setup); err != nil {
		return err
	}
	waitFor(ctx, stopTime, func() bool { return !s.Runs() || s.startedWith(setup) })
	if ctx.Err() != nil {
		return ctx.Err()
	}
	logged := fileSize(s.LogPath())
	if err := s.Manager.Restart(); err != nil {
		return err
	}
	listens := func() bool { return s.startedWith(setup) && s.ProxyRuns("http://"+listen) }
	waitFor(ctx, startTime, func() bool { return listens() || s.failureSince(logged) != "" })
	if !listens() {
		return fmt.Errorf("the service did not start; its log is %s\n%s", s.LogPath(), s.failureSince(logged))
	}
	return nil
}

// Uninstall removes the service, once disable has been called for each client that points at it.
func (s Service) Uninstall(ctx context.Context, disable func(command string) error) error {
	if s.Manager.Installed() == "" {
		return s.remove(ctx)
	}
	if err := s.Manager.Check(); err != nil {
		return fmt.Errorf("nothing was changed: %w; run this in the session that you installed it from", err)
	}
	for _, command := range s.Clients.Commands() {
		if err := disable(command); err != nil {
			return fmt.Errorf("the service stays, since %s still points at it: %w", command, err)
		}
	}
	if err := s.checkNoOtherClient(); err != nil {
		return err
	}
	return s.remove(ctx)
}

// remove leaves neither a definition, a saved environment nor a process.
func (s Service) remove(ctx context.Context) error {
	if s.Manager.Installed() != "" {
		if err := s.Manager.Uninstall(); err != nil {
			return err
		}
	}
	for _, path := range []string{s.SetupPath(), s.startedPath()} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	waitFor(ctx, stopTime, func() bool { return !s.Runs() })
	if s.Runs() {
		return errors.New("the service is removed, but its process has not ended: end `lendeye service run` yourself")
	}
	return nil
}

// waitFor returns when something holds, or has not come about in time.
func waitFor(ctx context.Context, limit time.Duration, holds func() bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !holds() && ctx.Err() == nil {
		time.Sleep(pollInterval)
	}
}
