package upstream

import (
	"context"

	"github.com/lendeye/lendeye/internal/wire"
)

type pinKey struct{}

// A Pin is the one model that gets every request of a client.
type Pin struct{ Provider, Model string }

// WithPin returns a context under which a request goes to a model with its provider's keys,
// whatever URL, model and key the request has.
func WithPin(ctx context.Context, pin Pin) context.Context {
	return context.WithValue(ctx, pinKey{}, pin)
}

// pinned returns the targets of a pinned request. Path is that of one which belongs to no wire.
func (r *Registry) pinned(pin Pin, route wire.Route, path string) (Targets, error) {
	p, err := r.Provider(pin.Provider)
	if err != nil {
		return nil, err
	}
	if route.Wire != "" {
		return p.For(route.Wire, pin.Model), nil
	}
	targets := p.On(p.Wire(), pin.Model)
	for i := range targets {
		targets[i].root.Path = Join(targets[i].root.Path, path)
	}
	return targets, nil
}
