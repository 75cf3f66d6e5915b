package upstream

import (
	"context"
	"net/http"
	"net/url"

	"github.com/lendeye/lendeye/internal/wire"
)

// A Base is where a client sends its requests. A URL with only [Scheme] is the default provider.
type Base struct {
	URL  *url.URL
	Wire wire.Name
}

type basesKey struct{}

// WithClient returns a context for the calls of a client whose own requests another process
// serves. The base that it starts with comes first.
func WithClient(ctx context.Context, bases []Base) context.Context {
	return context.WithValue(ctx, basesKey{}, bases)
}

// ClientTargets returns a target, without a model or a caller's key, for each base of the
// context's client. It leaves out a remote vendor that cannot be called without that key.
func (r *Registry) ClientTargets(ctx context.Context) (all Targets) {
	bases, _ := ctx.Value(basesKey{}).([]Base)
	for _, base := range bases {
		targets, err := r.atBase(base)
		if err != nil {
			continue // the client's own requests cannot go there either
		}
		if t := targets[0]; t.Provider.Reachable() || t.Endpoint.OnThisMachine() {
			all = append(all, t)
		}
	}
	return all
}

func (r *Registry) atBase(base Base) (Targets, error) {
	if base.URL.Scheme == Scheme {
		return r.Resolve(&http.Request{URL: base.URL}, wire.Route{Wire: base.Wire}, "")
	}
	return r.At(base.URL.String(), "", base.Wire, "")
}
