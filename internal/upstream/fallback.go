package upstream

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wire"
)

// Fallback returns the targets of one of own's fallbacks for a client on a wire, or says why
// it cannot take that client's request.
func (r *Registry) Fallback(own Targets, client wire.Name, ref string) (Targets, error) {
	name, model, err := config.SplitRef(ref)
	if err != nil {
		return nil, err
	}
	if name == own[0].Provider.Name {
		targets := slices.Clone(own)
		for i := range targets {
			targets[i].Model = model
		}
		return targets, own[0].Endpoint.serves(model)
	}
	p, err := r.Provider(name)
	if err != nil {
		return nil, err
	}
	targets := p.For(client, model)
	if !targets[0].OnTrial && !slices.Contains(p.ClientWires(), client) {
		return nil, fmt.Errorf("it speaks %s and the request is on %s", p.Wire(), client)
	}
	return targets, p.Endpoints[0].serves(model)
}

// CheckFallback says why a fallback of one of the provider's models could serve none of its clients.
func (p *Provider) CheckFallback(ref string) error {
	targets, err := p.registry.Lookup(ref)
	if err != nil {
		return err
	}
	t := targets[0]
	theirs := t.Provider.ClientWires()
	switch {
	case t.Provider == p:
	case !t.Provider.Reachable():
		return errors.New("it has no api_key, and a caller's key goes to no other provider")
	case !slices.ContainsFunc(p.ClientWires(), func(w wire.Name) bool { return slices.Contains(theirs, w) }):
		return fmt.Errorf("it speaks %s, and the clients of %s speak %s", t.Wire, p.Name, p.Wire())
	}
	return t.Endpoint.serves(t.Model)
}

// serves says why a model cannot be had at the endpoint, if that is certain.
func (e *Endpoint) serves(model string) error {
	vendor := e.Known.Name
	if maker, ok := catalog.Maker(model); ok && e.Official && catalog.Direct(vendor) && maker != vendor {
		return fmt.Errorf("it is %s's model, and %s serves only its own", maker, vendor)
	}
	return nil
}
