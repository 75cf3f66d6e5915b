package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/wire"
)

// enrolModel returns the settings with the provider of -m, if that was given.
func enrolModel(settings config.Config, m *launch.Model) (config.Config, error) {
	if m == nil {
		return settings, nil
	}
	return settings.Enrol(m.Provider, os.Getenv)
}

// completeModel adds to a model's names all else that a client is told of it.
func (a *app) completeModel(ctx context.Context, m *launch.Model, engine *lendeye.Engine) error {
	wires, err := engine.Admin().ClientWires(m.Provider)
	if err != nil {
		return err
	}
	for _, w := range wires {
		m.Wires = append(m.Wires, wire.Name(w))
	}
	ref := lendeye.Ref{Model: m.Provider + "/" + m.Name}
	target, err := engine.Target(ref)
	if err == nil && target.Window == nil { // the endpoint, or a fresh catalog, may know
		if _, err = engine.Admin().Models(ctx, m.Provider); err == nil {
			target, err = engine.Target(ref)
		}
	}
	if err != nil {
		return err
	}
	m.URL, m.MaxOutput = target.URL, target.MaxOutput
	if target.Window != nil {
		m.Window = *target.Window
	} else {
		a.runNotice(fmt.Sprintf("the context window of %s is not known: set context_window in [providers.%s.models.%q]", ref.Model, m.Provider, m.Name))
	}
	return nil
}
