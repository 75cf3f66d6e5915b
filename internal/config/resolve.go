package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lendeye/lendeye/internal/store"
)

// Resolve checks every setting and returns a copy that shares nothing with c.
// It enrols the well-known providers that c names without configuring, and
// fills in base URLs, wires and an implied default provider.
// Resolving the result changes nothing.
func (c Config) Resolve(getenv func(string) string) (Config, error) {
	r := resolver{getenv: getenv}
	c = r.config(c)
	var errs []error
	for _, p := range r.problems {
		errs = append(errs, p)
	}
	if len(errs) > 0 {
		return Config{}, errors.Join(errs...)
	}
	return c, nil
}

// Enrol returns c with the well-known provider of that name, whose key comes
// from its usual variable. A provider that c already has stays as it is.
func (c Config) Enrol(name string, getenv func(string) string) (Config, error) {
	if _, ok := c.Providers[name]; ok {
		return c, nil
	}
	known, ok := KnownByName(name)
	if !ok {
		names := slices.Collect(maps.Keys(c.Providers))
		for _, v := range table() {
			names = append(names, v.Name)
		}
		slices.Sort(names)
		return c, fmt.Errorf("provider %q is neither configured nor well known; %s", name, suggest(name, slices.Compact(names)))
	}
	if known.Needs != "" {
		return c, fmt.Errorf("%s needs %s; give it a [providers.%[1]s] section", name, known.Needs)
	}
	p := Provider{BaseURL: known.BaseURL, Wire: known.Wire, Enrolled: true}
	if known.KeyVar != "" {
		p.APIKey = strings.TrimSpace(getenv(known.KeyVar))
	}
	if p.APIKey == "" && !known.Local {
		return c, fmt.Errorf("%s needs a key; set %s, or give it a [providers.%[1]s] section", name, known.KeyVar)
	}
	return c.with(name, p), nil
}

// with returns c with one more provider, and leaves c's own map alone.
func (c Config) with(name string, p Provider) Config {
	providers := map[string]Provider{name: p}
	maps.Copy(providers, c.Providers)
	c.Providers = providers
	return c
}

// IsLocalReader reports whether an eye's name, as a user typed it, is [LocalReader].
func IsLocalReader(ref string) bool { return strings.EqualFold(strings.TrimSpace(ref), LocalReader) }

// SplitRef splits PROVIDER/MODEL at its first slash.
func SplitRef(ref string) (provider, model string, err error) {
	provider, model, _ = strings.Cut(ref, "/")
	provider, model = strings.TrimSpace(provider), strings.TrimSpace(model)
	if provider == "" || model == "" {
		return "", "", fmt.Errorf("%q is not PROVIDER/MODEL, as in openai/gpt-5-mini", ref)
	}
	return provider, model, nil
}

// resolver checks and copies a Config, part by part.
type resolver struct {
	problems
	getenv func(string) string
	draft  bool // values may still hold ${VAR}, and are then not judged
}

func (r *resolver) pending(value string) bool { return r.draft && strings.Contains(value, "${") }

func (r *resolver) config(c Config) Config {
	c.Canary, c.KeepOriginals = clone(c.Canary), clone(c.KeepOriginals)
	c.Eyes.Enabled, c.Eyes.OCR, c.Eyes.Models = clone(c.Eyes.Enabled), clone(c.Eyes.OCR), slices.Clone(c.Eyes.Models)
	c.AccessTokens = r.secrets(key{"access_tokens"}, c.AccessTokens)
	c.AllowedOrigins = r.origins(c.AllowedOrigins)
	c.WorkspaceRoots = slices.Clone(c.WorkspaceRoots)
	if slices.Contains(c.WorkspaceRoots, "") {
		r.add(key{"workspace_roots"}, "has an empty entry; remove it")
	}
	for _, path := range c.paths() {
		*path = expandHome(*path, r.getenv)
	}
	r.amount(key{"store_size"}, float64(c.StoreSize))
	r.amount(key{"originals_retention"}, float64(c.OriginalsRetention))
	r.amount(key{"eyes", "deadline"}, float64(c.Eyes.Deadline))
	c.Eyes.DailyLimit = clone(c.Eyes.DailyLimit)
	if c.Eyes.DailyLimit != nil {
		r.amount(key{"eyes", "daily_limit"}, *c.Eyes.DailyLimit)
	}
	r.oneOf(key{"log_format"}, c.LogFormat, "text", "json")
	r.server(c)

	c.Providers = maps.Clone(c.Providers)
	var configured []string
	for _, name := range slices.Sorted(maps.Keys(c.Providers)) {
		c.Providers[name] = r.provider(name, c.Providers[name])
		if !c.Providers[name].Enrolled {
			configured = append(configured, name)
		}
	}
	if c.DefaultProvider == "" && len(configured) == 1 {
		c.DefaultProvider = configured[0]
	}
	for _, ref := range r.references(c) {
		var err error
		if c, err = c.Enrol(ref.provider, r.getenv); err != nil {
			r.add(ref.key, "%v", err)
		}
	}
	c.Eyes.Models = slices.DeleteFunc(c.Eyes.Models, IsLocalReader)
	return c
}

// paths points at the settings that name a file or a folder.
func (c *Config) paths() []*string {
	all := []*string{&c.Workspace, &c.TLSCert, &c.TLSKey}
	for i := range c.WorkspaceRoots {
		all = append(all, &c.WorkspaceRoots[i])
	}
	return slices.DeleteFunc(all, func(path *string) bool { return *path == "" })
}

func (r *resolver) server(c Config) {
	if c.Store != "" && c.Store != store.InMemory {
		r.url(key{"store"}, c.Store, "valkey", "valkeys", "redis", "rediss")
	}
	if c.Listen != "" && !r.pending(c.Listen) {
		_, port, _ := net.SplitHostPort(c.Listen)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			r.add(key{"listen"}, `must be HOST:PORT, such as "127.0.0.1:8787"`)
		}
	}
	if c.TLSCert != "" && c.TLSKey == "" {
		r.add(key{"tls_cert"}, "needs tls_key beside it")
	}
	if c.TLSKey != "" && c.TLSCert == "" {
		r.add(key{"tls_key"}, "needs tls_cert beside it")
	}
}

// reference is a setting that names a provider.
type reference struct {
	key      key
	provider string
}

func (r *resolver) references(c Config) (refs []reference) {
	model := func(k key, ref string) {
		if r.pending(ref) {
			return
		}
		if provider, _, err := SplitRef(ref); err != nil {
			r.add(k, "%v", err)
		} else {
			refs = append(refs, reference{k, provider})
		}
	}
	for i, ref := range c.Eyes.Models {
		if _, atUpstream := c.AtUpstream(ref); !atUpstream && !IsLocalReader(ref) {
			model(key{"eyes", "models"}.at(i), ref)
		}
	}
	if c.Eyes.Transcriber != "" {
		model(key{"eyes", "transcriber"}, c.Eyes.Transcriber)
	}
	for _, provider := range slices.Sorted(maps.Keys(c.Providers)) {
		models := c.Providers[provider].Models
		for _, name := range slices.Sorted(maps.Keys(models)) {
			for i, ref := range models[name].Fallbacks {
				model(key{"providers", provider, "models", name, "fallbacks"}.at(i), ref)
			}
		}
	}
	if c.DefaultProvider != "" && !r.pending(c.DefaultProvider) {
		refs = append(refs, reference{key{"default_provider"}, c.DefaultProvider})
	}
	return refs
}

// url returns nil for one that is wrong or cannot be judged yet.
func (r *resolver) url(k key, raw string, schemes ...string) *url.URL {
	if r.pending(raw) {
		return nil
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || u.Fragment != "" || !slices.Contains(schemes, u.Scheme) {
		r.add(k, "must be a URL that starts with %s:// and a host, with any password percent-encoded", strings.Join(schemes, ":// or "))
		return nil
	}
	return u
}

func (r *resolver) secrets(k key, list []string) []string {
	list = slices.Clone(list)
	for i := range list {
		if list[i] = r.headerValue(k.at(i), list[i]); list[i] == "" {
			r.add(k.at(i), "is empty; fill it in or remove it")
		}
	}
	return list
}

// headerValue trims the space and line ends that come with a pasted value.
func (r *resolver) headerValue(k key, value string) string {
	value = strings.TrimSpace(value)
	if strings.ContainsFunc(value, func(c rune) bool { return !unicode.IsPrint(c) }) {
		r.add(k, "holds a line break or an invisible character; paste it again")
	}
	return value
}

func (r *resolver) oneOf(k key, value string, choices ...string) {
	if value != "" && !slices.Contains(choices, value) && !r.pending(value) {
		r.add(k, "unknown value; %s", suggest(value, choices))
	}
}

func (r *resolver) amount(k key, n float64) {
	if n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		r.add(k, "must be zero or more")
	}
}

func (a Abilities) clone() Abilities {
	return Abilities{clone(a.Vision), clone(a.PDF), clone(a.Audio), clone(a.Video), clone(a.ToolPictures)}
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
