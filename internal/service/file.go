package service

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	library "github.com/kardianos/service"
)

// A fileManager defines a service by a file in the home folder, and is driven by the library. The
// file's text is ours: the library's unit escapes neither % nor $, and never starts for a user.
type fileManager struct {
	system, name string // the library's name for the manager, and the service's
	path         string // under the home folder
	option       string // the library's option for a file's template
	// render returns the file, which holds no "{{".
	render func(command []string) string
	probe  []string // a command that succeeds if the user has this manager
	advice string   // where the manager says why something failed
}

func (m fileManager) Check() error {
	if _, err := m.open(nil); err != nil {
		return err
	}
	if err := run(m.probe...); err != nil {
		return fmt.Errorf("%w (%w)", ErrNoManager, err)
	}
	return nil
}

func (m fileManager) Installed() string {
	home, _ := os.UserHomeDir() // without one there is no such file
	path := filepath.Join(home, m.path)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

// open names the system, since the library's own choice falls back on ones that need root.
func (m fileManager) open(options library.KeyValue) (library.Service, error) {
	systems := library.AvailableSystems()
	i := slices.IndexFunc(systems, func(s library.System) bool { return s.String() == m.system })
	if i < 0 {
		return nil, ErrNoManager
	}
	config := &library.Config{Name: m.name, Option: library.KeyValue{"UserService": true}}
	maps.Copy(config.Option, options)
	return systems[i].New(nil, config)
}

func (m fileManager) Define(command []string) error {
	if err := checkWords(command); err != nil {
		return err
	}
	s, err := m.open(library.KeyValue{m.option: m.render(command)})
	if err != nil {
		return err
	}
	if old := m.Installed(); old != "" { // the library overwrites none
		if err := os.Remove(old); err != nil {
			return err
		}
	}
	return m.explain("install", s.Install())
}

func (m fileManager) Restart() error {
	s, err := m.open(nil)
	if err != nil {
		return err
	}
	_ = s.Stop() // which fails for one that was never loaded
	return m.explain("start", s.Start())
}

func (m fileManager) Uninstall() error {
	s, err := m.open(nil)
	if err != nil {
		return err
	}
	notStopped := s.Stop() // which also fails for one that was never loaded
	if err := s.Uninstall(); err != nil {
		return m.explain("remove", errors.Join(notStopped, err))
	}
	return nil
}

func (m fileManager) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s the service: %w; `%s` may say why", action, err, m.advice)
}
