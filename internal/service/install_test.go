package service_test

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/service"
)

// A scheduler is a manager that, as on Windows, sends no signal and starts the defined program
// whenever none runs. The program "broken" fails at once.
type scheduler struct {
	program  atomic.Value
	serving  chan string   // gets each program that starts to listen
	stopping chan struct{} // is told when one has closed its port
	answered chan struct{} // lets that one end
}

func (m *scheduler) Check() error                  { return nil }
func (m *scheduler) Installed() string             { return m.program.Load().(string) }
func (m *scheduler) Define(command []string) error { m.program.Store(command[0]); return nil }
func (m *scheduler) Restart() error                { return nil }
func (m *scheduler) Uninstall() error              { m.program.Store(""); return nil }

// installed returns a service that runs the program "old".
func installed(t *testing.T) (service.Service, *scheduler, config.Config) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	l.Close()
	settings, s := config.Config{Listen: l.Addr().String()}, service.In(t.TempDir())
	env := map[string]string{"LENDEYE_HOME": s.StateDir, "LENDEYE_OFFLINE": "1"}
	for name, value := range env {
		t.Setenv(name, value)
	}
	m := &scheduler{serving: make(chan string, 9), stopping: make(chan struct{}, 9), answered: make(chan struct{})}
	m.program.Store("")
	s.Manager = m
	serve := func(ctx context.Context, _ string, _ service.Log) error {
		program := m.Installed()
		if program == "broken" {
			return errors.New("it is broken")
		}
		withdraw, err := service.LinksIn(s.StateDir).Add("http://" + settings.Listen)
		if err != nil {
			return err
		}
		m.serving <- program
		<-ctx.Done()
		withdraw()
		m.stopping <- struct{}{}
		select {
		case <-m.answered:
		case <-t.Context().Done():
		}
		return nil
	}
	var manager sync.WaitGroup
	manager.Go(func() {
		for t.Context().Err() == nil {
			time.Sleep(50 * time.Millisecond)
			if m.Installed() != "" {
				_ = s.Run(t.Context(), serve) // the log has it
			}
		}
	})
	t.Cleanup(manager.Wait)
	if err := s.Install(t.Context(), service.Setup{Program: "old", Env: env}, settings); err != nil {
		t.Fatal(err)
	}
	m.wantServing(t, "old")
	return s, m, settings
}

func (m *scheduler) wantServing(t *testing.T, want string) {
	t.Helper()
	select {
	case got := <-m.serving:
		if got != want {
			t.Fatalf("%s serves, want %s", got, want)
		}
	case <-time.After(30 * time.Second):
		t.Fatal("nothing serves")
	}
}

func TestARenewalThatIsGivenUpDuringALongAnswerStillEndsWithAService(t *testing.T) {
	s, m, settings := installed(t)
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		<-m.stopping
		giveUp()
	}()
	if err := s.Install(ctx, service.Setup{Program: "new"}, settings); !errors.Is(err, context.Canceled) || !s.Runs() {
		t.Fatalf("%v; the old process runs: %v", err, s.Runs())
	}
	close(m.answered)
	m.wantServing(t, "new")
}

func TestARenewalThatDoesNotStartBringsBackTheOldService(t *testing.T) {
	s, m, settings := installed(t)
	close(m.answered)
	err := s.Install(t.Context(), service.Setup{Program: "broken"}, settings)
	if err == nil || !strings.Contains(err.Error(), "it is broken\nIt runs again as it was before") {
		t.Fatal(err)
	}
	m.wantServing(t, "old")
}

func TestSettingsThatCannotBeServedDoNotStopTheRunningService(t *testing.T) {
	s, _, settings := installed(t)
	before, _ := os.ReadFile(s.SetupPath())
	settings.Workspace = s.StateDir + "/missing"
	err := s.Install(t.Context(), service.Setup{Program: "new"}, settings)
	if after, _ := os.ReadFile(s.SetupPath()); err == nil || !strings.Contains(err.Error(), "missing") || string(after) != string(before) {
		t.Errorf("%v, and the setup is now %s", err, after)
	}
}
