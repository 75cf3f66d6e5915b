package config

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// redacted stands for a secret. It needs no escaping in a URL.
const redacted = "REDACTED"

// Credentials lists the provider's endpoints: Endpoints, else one for each of
// APIKeys, else one from the flat fields. Keys never merge. There is always at
// least one, and each has a label, a base URL and its own copy of the headers.
func (p Provider) Credentials() []Endpoint {
	list := slices.Clone(p.Endpoints)
	if len(list) == 0 {
		for i, key := range p.APIKeys {
			list = append(list, Endpoint{Label: "key-" + strconv.Itoa(i+1), APIKey: key})
		}
	}
	if len(list) == 0 {
		list = []Endpoint{{Label: "default", APIKey: p.APIKey}}
	}
	for i := range list {
		e := &list[i]
		e.Label = cmp.Or(e.Label, endpointLabel(i))
		e.BaseURL = cmp.Or(e.BaseURL, p.BaseURL)
		if e.Headers == nil {
			e.Headers = p.Headers
		}
		e.Headers = maps.Clone(e.Headers)
	}
	return list
}

func endpointLabel(index int) string { return "endpoint-" + strconv.Itoa(index+1) }

// Redacted is the endpoint as it may be shown: a fixed marker stands for its
// key, each header's value and the secrets in its URL. A missing key stays empty.
func (e Endpoint) Redacted() Endpoint {
	if e.APIKey != "" {
		e.APIKey = redacted
	}
	e.BaseURL = RedactURL(e.BaseURL)
	e.Headers = maps.Clone(e.Headers)
	for name := range e.Headers {
		e.Headers[name] = redacted
	}
	return e
}

// RedactURL hides a URL's password, a user name that stands alone, and every
// query value. Nothing is shown of a broken URL.
func RedactURL(raw string) string {
	if !strings.ContainsAny(raw, "@?#") {
		return raw
	}
	u, err := url.Parse(raw)
	// A stray "@" may end a password that holds a "/" or a "#".
	if err != nil || u.Opaque != "" || u.User == nil && strings.Contains(u.Host, ":") && strings.Contains(raw, "@") {
		return redacted
	}
	if _, ok := u.User.Password(); ok {
		u.User = url.UserPassword(u.User.Username(), redacted)
	} else if u.User != nil {
		u.User = url.User(redacted)
	}
	query := strings.FieldsFunc(u.RawQuery, func(r rune) bool { return r == '&' })
	for i, pair := range query {
		query[i] = redacted
		if name, _, ok := strings.Cut(pair, "="); ok {
			query[i] = name + "=" + redacted
		}
	}
	u.RawQuery, u.Fragment = strings.Join(query, "&"), ""
	return u.String()
}

// Secrets lists every key, token, header value and secret in a URL, in use or
// not. The longest come first, which is the order to scrub output in.
func (c Config) Secrets() []string {
	all := slices.Concat(c.AccessTokens, urlSecrets(c.Store))
	for _, p := range c.Providers {
		all = append(all, p.APIKeys...)
		flat := Endpoint{APIKey: p.APIKey, BaseURL: p.BaseURL, Headers: p.Headers}
		for _, e := range append([]Endpoint{flat}, p.Endpoints...) {
			all = append(all, e.Secrets()...)
		}
	}
	return longestFirst(all)
}

// Secrets is [Config.Secrets] for one endpoint.
func (e Endpoint) Secrets() []string {
	all := append(urlSecrets(e.BaseURL), e.APIKey)
	for _, value := range e.Headers {
		all = append(all, value, strings.TrimPrefix(value, "Bearer "))
	}
	return longestFirst(all)
}

func longestFirst(all []string) []string {
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(all), func(s string) bool { return s == "" })
}

func urlSecrets(raw string) []string {
	u, err := url.Parse(raw)
	if err != nil {
		return nil
	}
	password, ok := u.User.Password()
	if !ok {
		password = u.User.Username()
	}
	found := []string{password, url.User(password).String()}
	for name, values := range u.Query() {
		secret := func(word string) bool { return strings.Contains(strings.ToLower(name), word) }
		if slices.ContainsFunc([]string{"key", "token", "secret", "password", "sig", "code"}, secret) {
			found = append(found, values...)
		}
	}
	return found
}
