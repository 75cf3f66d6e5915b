package upstream

import (
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wire"
)

// Scheme addresses a configured provider by name, as in lendeye://main/v1/messages.
// With no name it addresses the default provider.
const Scheme = "lendeye"

// ErrNoDefault means that a request named no provider and none is the default.
var ErrNoDefault = errors.New("there is nowhere to send this request: give --upstream, set default_provider, or start the path with /p/NAME")

// Targets are those that could take one call, the preferred first.
type Targets []Target

// InTurn is the one way to go through targets: it yields each once, and one that is cooling only
// when all that are left are. With each comes whether another is ready to take over.
func (ts Targets) InTurn() iter.Seq2[Target, bool] {
	ready := func(t Target) bool { return !t.Cooling() }
	return func(yield func(Target, bool) bool) {
		if len(ts) == 1 {
			yield(ts[0], false)
			return
		}
		for left := slices.Clone(ts); len(left) > 0; {
			i := max(0, slices.IndexFunc(left, ready))
			t := left[i]
			left = slices.Delete(left, i, i+1)
			if !yield(t, slices.ContainsFunc(left, ready)) {
				return
			}
		}
	}
}

// Resolve returns the targets that a request asked for, each on the wire that it is to be sent. Route
// is zero for a path that belongs to no wire, and then the whole path goes into each target's root.
func (r *Registry) Resolve(req *http.Request, route wire.Route, model string) (Targets, error) {
	if pin, ok := req.Context().Value(pinKey{}).(Pin); ok {
		return r.pinned(pin, route, req.URL.Path)
	}
	c := caller{header: req.Header, query: req.URL.RawQuery}
	if c.header == nil {
		c.header = http.Header{}
	}
	root := *req.URL
	root.Path, root.RawPath, root.RawQuery, root.Fragment = strings.TrimSuffix(root.Path, route.Suffix), "", "", ""
	p, path, err := r.providerAt(&root, c)
	if err != nil {
		return nil, err
	}
	w := route.Wire
	if w == "" {
		w = p.Wire()
	}
	targets := make(Targets, len(p.Endpoints))
	for i, e := range p.Endpoints {
		address := *e.base
		if root.Scheme == Scheme {
			address = e.address(route.Wire)
		}
		address.Path = Join(address.Path, path)
		targets[i] = Target{Provider: p, Endpoint: e, Wire: w, Model: model, root: address, caller: c}
		if route.Wire != "" {
			targets[i] = targets[i].forClient()
		}
	}
	return p.rotate(targets), nil
}

// providerAt returns the provider for a URL, and the path to append to its base.
//
// A URL under a configured provider takes that provider's settings. It takes
// the provider's keys only when the caller brought none, so that nobody's
// request is billed to another account behind their back.
func (r *Registry) providerAt(u *url.URL, c caller) (*Provider, string, error) {
	if u.Scheme == Scheme {
		name := u.Host
		if name == "" {
			name = r.Settings.DefaultProvider
			if name == "" {
				return nil, "", ErrNoDefault
			}
		}
		p, err := r.Provider(name)
		return p, u.Path, err
	}
	configured, rest := r.nearest(u)
	if configured != nil && (!configured.keyed() || c.key() == "") {
		return configured, rest, nil
	}
	p, err := r.adHocProvider(origin{u.Scheme, u.User.String(), u.Host, configured})
	return p, u.Path, err
}

// An origin is a server that requests name by URL. configured, if not nil, is the
// configured provider whose settings hold there.
type origin struct {
	scheme, user, host string
	configured         *Provider
}

// adHocProvider returns a provider that has no key but the caller's.
func (r *Registry) adHocProvider(o origin) (*Provider, error) {
	if p, ok := r.adHoc.Get(o); ok {
		return p, nil
	}
	address := o.scheme + "://" + strings.TrimPrefix(o.user+"@", "@") + o.host
	name, settings, configured := o.host, config.Provider{Wire: string(wire.Chat)}, o.configured
	if known, ok := config.KnownByURL(address); ok {
		name = known.Name
		for _, p := range r.ordered { // the same vendor, at its address for another wire
			if e := p.Endpoints[0]; configured == nil && e.Official && e.Known.Name == name && e.base.Host == o.host {
				configured = p
			}
		}
	}
	if configured != nil {
		name, settings = configured.Name, configured.Settings
	}
	p, err := r.provider(name, settings, []config.Endpoint{{Label: "default", BaseURL: address}})
	if err == nil {
		p.adHoc = true
		r.adHoc.Add(o, p)
	}
	return p, err
}

// nearest returns the provider with the longest base that the URL lies under.
func (r *Registry) nearest(u *url.URL) (best *Provider, rest string) {
	for _, p := range r.ordered {
		for _, e := range p.Endpoints {
			if below, ok := e.under(u); ok && (best == nil || len(below) < len(rest)) {
				best, rest = p, below
			}
		}
	}
	return best, rest
}

// At returns the targets that a client with this base URL and key would reach.
func (r *Registry) At(baseURL, key string, w wire.Name, model string) (Targets, error) {
	p, err := r.provider("", config.Provider{}, []config.Endpoint{{BaseURL: baseURL}})
	if err != nil || p.Endpoints[0].base.Host == "" {
		return nil, errors.New("the base URL is not of the form https://HOST/PATH")
	}
	e := p.Endpoints[0]
	root := e.root(w)
	req := &http.Request{URL: &root, Header: http.Header{}}
	if key != "" {
		e.authorize(req.Header, w, key)
	}
	return r.Resolve(req, wire.Route{Wire: w}, model)
}

// On returns a model's targets on a wire, with the provider's own keys and none of a caller's.
func (p *Provider) On(w wire.Name, model string) Targets { return p.rotate(p.targets(w, model)) }

// Detach copies what the targets hold of their request, for side calls that may outlive it.
func (ts Targets) Detach(routing json.RawMessage) {
	for i := range ts {
		ts[i].caller.header, ts[i].Routing = ts[i].caller.header.Clone(), routing
	}
}

// rotate orders targets by the provider's strategy. Round robin counts only the
// endpoints that are not cooling, so that none inherits a double share.
func (p *Provider) rotate(targets Targets) Targets {
	if len(targets) == 1 || p.Settings.Strategy != "round_robin" {
		return targets
	}
	var ready []int
	for i, t := range targets {
		if !t.Cooling() {
			ready = append(ready, i)
		}
	}
	if len(ready) == 0 {
		return targets
	}
	first := ready[(p.requests.Add(1)-1)%uint64(len(ready))]
	return slices.Concat(targets[first:], targets[:first])
}
