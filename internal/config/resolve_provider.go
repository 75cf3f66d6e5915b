package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

func (r *resolver) provider(name string, p Provider) Provider {
	k := key{"providers", name}
	if !madeOf(name, "_-.") || name[0] == '.' {
		r.add(k, "a provider's name is part of a URL; use letters, digits, '_', '-' and '.'")
	}
	r.oneOf(k.dot("wire"), p.Wire, wires()...)
	p.Wires = r.wires(k.dot("wires"), p.Wires)
	r.oneOf(k.dot("strategy"), p.Strategy, "sticky", "round_robin")
	flat := r.endpoint(k, Endpoint{APIKey: p.APIKey, BaseURL: p.BaseURL, Headers: p.Headers})
	p.APIKey, p.BaseURL, p.Headers = flat.APIKey, flat.BaseURL, flat.Headers
	p.APIKeys = r.secrets(k.dot("api_keys"), p.APIKeys)
	p.Endpoints = slices.Clone(p.Endpoints)
	for i, e := range p.Endpoints {
		p.Endpoints[i] = r.endpoint(k.dot("endpoints").at(i), e)
	}
	if p.BaseURL == "" {
		p.BaseURL = r.impliedURL(name, p)
	}
	endpoints := p.Credentials()
	p.Wire = cmp.Or(p.Wire, p.spoken(wireAt(name, endpoints[0].BaseURL)))
	for i, e := range endpoints {
		if slices.ContainsFunc(endpoints[:i], func(other Endpoint) bool { return other.Label == e.Label }) {
			r.add(k.dot("endpoints").at(i), "the label %q is taken; choose another", e.Label)
		}
	}
	p.Abilities, p.Models = p.clone(), maps.Clone(p.Models)
	for _, model := range slices.Sorted(maps.Keys(p.Models)) {
		p.Models[model] = r.model(k.dot("models", model), p.Models[model])
	}
	return p
}

func (r *resolver) wires(k key, list []string) []string {
	if list != nil && len(list) == 0 || slices.Contains(list, "") {
		r.add(k, `must name the wires that the provider speaks, as in ["chat"]; or remove it`)
	}
	for i, name := range list {
		r.oneOf(k.at(i), name, wires()...)
	}
	return slices.Clone(list)
}

// spoken returns a wire, or the provider's first if its settings leave that one out.
func (p Provider) spoken(wire string) string {
	if len(p.Wires) == 0 || slices.Contains(p.Wires, wire) {
		return wire
	}
	return p.Wires[0]
}

// impliedURL is the base URL of a provider that gives none.
func (r *resolver) impliedURL(name string, p Provider) string {
	endpoints := p.Credentials()
	if !slices.ContainsFunc(endpoints, func(e Endpoint) bool { return e.BaseURL == "" }) {
		return endpoints[0].BaseURL
	}
	k := key{"providers", name}
	known, ok := KnownByName(name)
	base := known.URLs[cmp.Or(p.Wire, known.Wire)]
	switch {
	case !ok:
		var names []string
		for _, v := range KnownProviders() {
			names = append(names, v.Name)
		}
		r.add(k, "needs a base_url, or a well-known name; %s", suggest(name, names))
	case known.BaseURL == "":
		r.add(k, "needs %s; set base_url", known.Needs)
	case base == "" && slices.Contains(wires(), p.Wire):
		r.add(k.dot("wire"), "%s is not known to speak %s; set base_url, or %s", name, p.Wire, suggest("", slices.Sorted(maps.Keys(known.URLs))))
	}
	return base
}

func (r *resolver) endpoint(k key, e Endpoint) Endpoint {
	e.APIKey = r.headerValue(k.dot("api_key"), e.APIKey)
	e.Label = r.headerValue(k.dot("label"), e.Label)
	e.Headers = maps.Clone(e.Headers)
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		if !madeOf(name, "!#$%&'*+-.^_`|~") {
			// The name stays out of the message: it may be a whole header, key and all.
			r.add(k.dot("headers"), `has a name that HTTP does not allow; write { X-Name = "value" }`)
			continue
		}
		e.Headers[name] = r.headerValue(k.dot("headers", name), e.Headers[name])
	}
	if e.BaseURL = strings.TrimSpace(e.BaseURL); e.BaseURL == "" {
		return e
	}
	u := r.url(k.dot("base_url"), e.BaseURL, "https", "http")
	if u == nil {
		return e
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), strings.TrimRight(u.RawPath, "/")
	for _, tail := range []string{"/chat/completions", "/messages", "/responses", "/api/chat"} {
		if strings.HasSuffix(u.Path, tail) {
			r.add(k.dot("base_url"), "is the URL of one request; leave out %s", tail)
		}
	}
	e.BaseURL = u.String()
	return e
}

func (r *resolver) model(k key, m Model) Model {
	m.Abilities, m.Price = m.clone(), clone(m.Price)
	m.Fallbacks, m.Body = slices.Clone(m.Fallbacks), slices.Clone(m.Body)
	r.amount(k.dot("context_window"), float64(m.ContextWindow))
	if m.Price != nil {
		r.amount(k.dot("price", "input"), m.Price.Input)
		r.amount(k.dot("price", "output"), m.Price.Output)
	}
	if len(m.Body) > 0 && (!json.Valid(m.Body) || bytes.TrimSpace(m.Body)[0] != '{') {
		r.add(k.dot("body"), "must be a JSON object")
	}
	return m
}
