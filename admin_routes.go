package lendeye

import (
	"fmt"
	"maps"
	"slices"
)

// ClientWires returns the wires on which a provider serves clients with a key of its own: its own
// wire first, and last those that are translated. It fails if the provider needs a caller's key.
func (a Admin) ClientWires(provider string) (wires []Wire, err error) {
	p, err := a.e.provider(provider)
	if err != nil {
		return nil, err
	}
	if !p.Reachable() {
		return nil, invalid("%s has no key of its own: set api_key in [providers.%[1]s]", provider)
	}
	for _, w := range p.ClientWires() {
		wires = append(wires, Wire(w))
	}
	return wires, nil
}

// WiresAt returns the wires on which requests to a base URL can be served, or with "" those to the
// default provider. It calls nobody, so for a server of which nothing is known it goes by the URL.
func (a Admin) WiresAt(baseURL string) (wires []Wire, err error) {
	names, err := a.e.current.Load().registry.WiresAt(baseURL)
	for _, w := range names {
		wires = append(wires, Wire(w))
	}
	return wires, asInvalid(err)
}

// CheckFallbacks returns an error for each fallback in the settings that could never serve.
// It calls no provider.
func (a Admin) CheckFallbacks() (faults []error) {
	for _, p := range a.e.current.Load().registry.Providers() {
		for _, model := range slices.Sorted(maps.Keys(p.Settings.Models)) {
			for _, ref := range p.Settings.Models[model].Fallbacks {
				if why := p.CheckFallback(ref); why != nil {
					faults = append(faults, fmt.Errorf("%s could never stand in for %s/%s: %w", ref, p.Name, model, why))
				}
			}
		}
	}
	return faults
}
