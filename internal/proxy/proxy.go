// Package proxy is the HTTP front door. It decides who may come in and where a
// path leads, and leaves everything about attachments to the engine.
package proxy

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/wire"
)

// Options configure a Proxy.
type Options struct {
	Engine *lendeye.Engine
	// Upstream is the base URL that the client used before. Nil means the default
	// provider.
	Upstream *url.URL
	// Own returns the handler for a request that is for lendeye itself, such as
	// its page, or nil. It is asked only once the caller has been admitted.
	Own    func(*http.Request) http.Handler
	Logger *slog.Logger
}

// A Proxy is an http.Handler.
type Proxy struct {
	own       func(*http.Request) http.Handler
	forward   http.Handler
	tokens    atomic.Pointer[[]token]
	readiness readiness
}

// New returns a proxy that admits only callers on this machine, until it is
// given tokens.
func New(o Options) *Proxy {
	p := &Proxy{own: o.Own, forward: Forwarder(o.Engine, o.Logger, func(in *url.URL) *url.URL { return destination(o.Upstream, in) })}
	p.SetTokens(nil)
	return p
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	tokens := *p.tokens.Load()
	if why := stranger(r, len(tokens) > 0); why != "" {
		refuse(w, r, http.StatusForbidden, why)
		return
	}
	switch r.URL.Path {
	case "/healthz":
		writeText(w, http.StatusOK, "ok")
		return
	case "/readyz":
		p.readiness.ServeHTTP(w, r)
		return
	}
	owner, ok := admit(r, tokens)
	if !ok {
		if r.Method == http.MethodGet { // lets a browser ask for the token
			w.Header().Set("WWW-Authenticate", `Basic realm="lendeye: any name, and an access token as the password"`)
		}
		refuse(w, r, http.StatusUnauthorized, "an access token is needed: send it as the API key, or in the "+TokenHeader+" header")
		return
	}
	if owner != "" {
		r = r.WithContext(lendeye.WithOwner(r.Context(), owner))
	}
	if p.own != nil {
		if h := p.own(r); h != nil {
			h.ServeHTTP(w, r)
			return
		}
	}
	p.forward.ServeHTTP(w, r)
}

// destination returns the URL for the engine: a named provider for /p/NAME/...,
// or else the upstream, or else the default provider.
func destination(upstream, in *url.URL) *url.URL {
	out := &url.URL{Scheme: fleet.Scheme, Path: in.Path, RawPath: in.RawPath, RawQuery: in.RawQuery}
	if rest, ok := strings.CutPrefix(in.Path, "/p/"); ok {
		name, _, _ := strings.Cut(rest, "/")
		out.Host, out.Path, out.RawPath = name, rest[len(name):], strings.TrimPrefix(in.RawPath, "/p/"+name)
	} else if upstream != nil {
		return Under(upstream, in, fleet.Join)
	}
	return out
}

// Under returns a request's URL under a base URL, with their paths put together
// by join.
func Under(base, in *url.URL, join func(base, request string) string) *url.URL {
	out := *base
	out.Path, out.RawPath = join(base.Path, in.Path), ""
	if in.RawPath != "" {
		out.RawPath = join(base.EscapedPath(), in.RawPath)
	}
	out.RawQuery = strings.Trim(base.RawQuery+"&"+in.RawQuery, "&")
	return &out
}

// ParseUpstream checks a base URL that a user typed.
func ParseUpstream(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--upstream must be the base URL that the client used before, such as https://api.deepseek.com/anthropic")
	}
	if route, ok := wire.Detect(u.Path); ok {
		return nil, fmt.Errorf("--upstream must be a base URL: leave out %s, which the client adds", route.Suffix)
	}
	return u, nil
}

func writeText(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text+"\n") // the caller has gone
}
