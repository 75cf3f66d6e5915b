package upstream

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/wire"
)

// listed returns the wires that an endpoint speaks by its provider's settings, or else by the
// table of well-known providers. It is nil if neither says.
func (p *Provider) listed(e *Endpoint) (wires []wire.Name) {
	for _, name := range p.Settings.Wires {
		wires = append(wires, wire.Name(name))
	}
	if wires != nil || !e.Official {
		return wires
	}
	for _, w := range wire.Names() {
		if e.Known.URLs[string(w)] != "" {
			wires = append(wires, w)
		}
	}
	return wires
}

// ClientWires returns the wires on which clients can count on the provider: its own first, then
// the others that it is known to speak, and last those that would be translated.
func (p *Provider) ClientWires() []wire.Name {
	wires := p.listed(p.Endpoints[0])
	if i := slices.Index(wires, p.Wire()); i >= 0 || wires == nil {
		wires = slices.Insert(slices.DeleteFunc(wires, func(w wire.Name) bool { return w == p.Wire() }), 0, p.Wire())
	}
	for _, w := range wire.Names() {
		if w.Traits().Translatable && slices.Contains(wires, wire.Chat) && !slices.Contains(wires, w) {
			wires = append(wires, w)
		}
	}
	return wires
}

// WiresAt is ClientWires for the provider at a base URL, or with "" for the default one.
func (r *Registry) WiresAt(baseURL string) ([]wire.Name, error) {
	u, err := url.Parse(cmp.Or(baseURL, Scheme+"://"))
	if err != nil {
		return nil, errors.New("the base URL is not of the form https://HOST/PATH")
	}
	p, _, err := r.providerAt(u, caller{})
	if err != nil {
		return nil, err
	}
	// Vendors keep Messages in a folder named for Anthropic.
	if p.adHoc && p.listed(p.Endpoints[0]) == nil && strings.Contains(u.Path, "anthropic") {
		return []wire.Name{wire.Messages}, nil
	}
	return p.ClientWires(), nil
}

// For returns a model's targets for a client on a wire, with the provider's own keys and none
// of a caller's.
func (p *Provider) For(client wire.Name, model string) Targets {
	targets := p.On(client, model)
	for i, t := range targets {
		targets[i] = t.relocated().forClient()
	}
	return targets
}

// forClient takes a target on its client's wire, and returns it on the wire that is to be sent.
func (t Target) forClient() Target {
	if !t.Wire.Traits().Translatable {
		return t
	}
	listed := t.Provider.listed(t.Endpoint)
	if !slices.Contains(listed, t.Wire) && slices.Contains(listed, wire.Chat) {
		return t.OnChat()
	}
	t = t.relocated()
	// What a local runtime speaks depends on its version.
	t.OnTrial = listed == nil || t.Provider.Settings.Wires == nil && t.Endpoint.Known.Local
	return t
}

// relocated moves a target that is at a well-known provider's address for another wire.
func (t Target) relocated() Target {
	if e := t.Endpoint; e.Official {
		if path, wrong := e.Known.PathFor(&t.root, string(t.Wire)); wrong {
			t.root.Path = path
		}
	}
	return t
}

// OnChat returns the target that gets the translation of a request for this one.
func (t Target) OnChat() Target {
	t.root, t.Wire, t.OnTrial, t.translated = t.chatRoot(), wire.Chat, false, true
	if t.caller.header != nil {
		t.caller.header = t.caller.header.Clone()
		t.Endpoint.translateHeader(t.caller.header)
	}
	return t
}

// chatRoot returns the root of Chat that goes with the target's own.
func (t Target) chatRoot() url.URL {
	e, root := t.Endpoint, t.root
	// Anthropic's SDK adds its version to a base that may end in another.
	if base := strings.TrimSuffix(root.Path, t.Wire.Version()); versioned(base) {
		root.Path = base
	}
	switch {
	case e.Official:
		root.Path, _ = e.Known.PathFor(&root, string(wire.Chat))
	case !t.Provider.adHoc && t.Provider.Wire() == wire.Chat && strings.TrimSuffix(root.Path, t.Wire.Version()) == e.base.Path:
		return e.root(wire.Chat)
	}
	return root
}

// translateHeader turns the header of a request on another wire into that of one on Chat.
func (e *Endpoint) translateHeader(h http.Header) {
	for name := range h {
		if strings.HasPrefix(name, "Anthropic-") || name == "Openai-Beta" {
			delete(h, name)
		}
	}
	if key := h.Get("X-Api-Key"); key != "" && h.Get("Authorization") == "" {
		e.authorize(h, wire.Chat, key)
	}
	h.Del("X-Api-Key")
	h.Set("Accept-Encoding", "identity") // lendeye has to read the answer
}
