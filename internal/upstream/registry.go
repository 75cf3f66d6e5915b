// Package upstream knows the providers and their endpoints: where a request
// goes, which key it carries, and which endpoint is next when one fails.
package upstream

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lendeye/lendeye/internal/backoff"
	"github.com/lendeye/lendeye/internal/cache"
	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wire"
)

// A Registry is one set of settings, ready for use. A request keeps the registry
// that it began with, so changed settings never disturb it.
type Registry struct {
	Settings config.Config

	providers map[string]*Provider
	ordered   []*Provider // the default first, then by name
	adHoc     *cache.LRU[origin, *Provider]
	*shared
}

// shared is what carries over when the settings change.
type shared struct {
	via       http.RoundTripper
	now       func() time.Time
	cooldowns *backoff.Table[scope]
	manners   *cache.LRU[string, manner] // by target
	// session is our own id, for providers that want one.
	session string
}

// A Provider is a configured service, or one that a request named by its URL.
type Provider struct {
	Name      string
	Settings  config.Provider
	Endpoints []*Endpoint

	registry *Registry
	adHoc    bool // its base is no more than the origin of a request's URL
	requests atomic.Uint64
}

// An Endpoint is one account at one address.
type Endpoint struct {
	Label string
	// Known is the well-known provider at this address, or else of this
	// provider's name. It is zero for any other.
	Known config.Known
	// Official means that the address is Known's own, not just the name.
	Official bool

	credentials   config.Endpoint
	dialect       catalog.Dialect
	secrets       []string
	base          *url.URL
	onThisMachine bool
}

// New returns a registry that is ready for [Registry.With]. All its calls go through via.
func New(via http.RoundTripper, now func() time.Time) *Registry {
	return &Registry{shared: &shared{
		via:       via,
		now:       now,
		cooldowns: backoff.New[scope](firstCooldown, longestCooldown, now),
		manners:   cache.New(256<<10, func(id string, _ manner) int { return len(id) }),
		session:   "lendeye-" + rand.Text(),
	}}
}

// Reset forgets all cooldowns, and how side calls to each target must be written.
func (r *Registry) Reset() {
	r.cooldowns.Reset()
	r.manners.Purge()
}

// With returns a registry for resolved settings that shares this one's cooldowns.
func (r *Registry) With(settings config.Config) (*Registry, error) {
	adHoc := cache.New(512<<10, func(o origin, _ *Provider) int { return 1024 + 4*len(o.user+o.host) })
	next := &Registry{Settings: settings, providers: map[string]*Provider{}, adHoc: adHoc, shared: r.shared}
	for _, name := range slices.Sorted(maps.Keys(settings.Providers)) {
		p, err := next.provider(name, settings.Providers[name], settings.Providers[name].Credentials())
		if err != nil {
			return nil, err
		}
		next.providers[name] = p
		if name == settings.DefaultProvider {
			next.ordered = slices.Insert(next.ordered, 0, p)
		} else {
			next.ordered = append(next.ordered, p)
		}
	}
	return next, nil
}

func (r *Registry) provider(name string, settings config.Provider, accounts []config.Endpoint) (*Provider, error) {
	p := &Provider{Name: name, Settings: settings, registry: r}
	for _, account := range accounts {
		base, err := url.Parse(account.BaseURL)
		if err != nil {
			return nil, fmt.Errorf("provider %s: the base URL of endpoint %s does not parse", name, account.Label)
		}
		base.Path, base.RawPath = strings.TrimRight(base.Path, "/"), ""
		e := &Endpoint{Label: account.Label, credentials: account, secrets: secretsOf(account), base: base, onThisMachine: isThisMachine(base.Hostname())}
		e.Known, e.Official = config.KnownByURL(account.BaseURL)
		if !e.Official {
			e.Known, _ = config.KnownByName(name)
		}
		e.dialect = catalog.DialectOf(e.Known.Name, "")
		p.Endpoints = append(p.Endpoints, e)
	}
	return p, nil
}

// Providers returns the configured providers, the default one first.
func (r *Registry) Providers() []*Provider { return r.ordered }

// Provider returns the configured provider of that name.
func (r *Registry) Provider(name string) (*Provider, error) {
	if p, ok := r.providers[name]; ok {
		return p, nil
	}
	if len(r.providers) == 0 {
		return nil, fmt.Errorf("no provider is called %q, and none is configured: add one with `lendeye provider add`", name)
	}
	names := strings.Join(slices.Sorted(maps.Keys(r.providers)), ", ")
	return nil, fmt.Errorf("no provider is called %q: the configured ones are %s", name, names)
}

// Lookup returns a target on each endpoint for PROVIDER/MODEL, to be called
// by lendeye itself.
func (r *Registry) Lookup(ref string) (Targets, error) {
	name, model, err := config.SplitRef(ref)
	if err != nil {
		return nil, err
	}
	p, err := r.Provider(name)
	if err != nil {
		return nil, err
	}
	return p.Targets(model), nil
}

// Targets returns a target on each endpoint, on the provider's own wire.
func (p *Provider) Targets(model string) Targets { return p.targets(p.Wire(), model) }

func (p *Provider) targets(w wire.Name, model string) Targets {
	targets := make(Targets, len(p.Endpoints))
	for i, e := range p.Endpoints {
		targets[i] = Target{Provider: p, Endpoint: e, Wire: w, Model: model, root: e.root(w)}
	}
	return targets
}

// Wire returns the wire of lendeye's own calls to the provider.
func (p *Provider) Wire() wire.Name { return wire.Name(p.Settings.Wire) }

// keyed reports whether the provider has keys of its own.
func (p *Provider) keyed() bool {
	return slices.ContainsFunc(p.Endpoints, func(e *Endpoint) bool { return e.credentials.APIKey != "" })
}

// Reachable reports whether the provider can be called with no caller's key:
// it has its own, or it is not known to need one.
func (p *Provider) Reachable() bool {
	e := p.Endpoints[0]
	return p.keyed() || len(e.credentials.Headers) > 0 || !e.Official || e.Known.Local
}

// Redacted returns the endpoint's settings in a form that may be shown.
func (e *Endpoint) Redacted() config.Endpoint { return e.credentials.Redacted() }
