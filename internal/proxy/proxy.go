// Package proxy is the HTTP server. It decides who may call it and where a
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
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

const tokenNeeded = "an access token is needed: send it as the API key, or in the " + TokenHeader + " header"

// Options configure a Proxy.
type Options struct {
	Engine *lendeye.Engine
	// Upstream is the base URL that the client used before. Nil means the default
	// provider.
	Upstream *url.URL
	// Routes returns the base URL that takes the place of a prefix of a request's path, or nil for a path
	// that is not its own. Its error refuses the request. It may be nil.
	Routes func(*http.Request) (base *url.URL, prefix string, err error)
	// Own returns the handler for a request that is for lendeye itself, such as
	// its page, or nil. It is asked only once the caller has been admitted.
	Own func(*http.Request) http.Handler
	// Secret keeps other accounts on this machine from what Own serves while there
	// are no tokens. Empty leaves that to Own.
	Secret string
	// Public returns the handler that stands in for Own's when the caller lacks
	// the secret or a token, or nil to refuse.
	Public func(r *http.Request, hasTokens bool) http.Handler
	Logger *slog.Logger
}

// A Proxy is an http.Handler.
type Proxy struct {
	engine    *lendeye.Engine
	own       func(*http.Request) http.Handler
	public    func(*http.Request, bool) http.Handler
	secret    secret
	forward   http.Handler
	tokens    atomic.Pointer[[]token]
	origins   atomic.Pointer[[]string]
	readiness readiness
}

// New returns a proxy that admits only callers on this machine, until it is
// given tokens.
func New(o Options) *Proxy {
	p := &Proxy{
		engine: o.Engine, own: o.Own, public: o.Public, secret: newSecret(o.Secret),
		forward: withRoutes(o, Forwarder(o.Engine, o.Logger, func(in *url.URL) *url.URL { return destination(o.Upstream, in) })),
	}
	if p.own == nil {
		p.own = func(*http.Request) http.Handler { return nil }
	}
	if p.public == nil {
		p.public = func(*http.Request, bool) http.Handler { return nil }
	}
	p.SetTokens(nil)
	p.SetOrigins(nil)
	return p
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if origin := p.allowedOrigin(r); origin != "" {
		serveOrRefuse(corsWriter{w, corsHeader(r, origin)}, r, p.routeCrossOrigin)
		return
	}
	serveOrRefuse(w, r, p.route)
}

func (p *Proxy) route(w http.ResponseWriter, r *http.Request) {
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
	switch {
	case p.secret == nil:
	case strings.HasPrefix(r.URL.Path, linkPrefix):
		p.serveLink(w, r, len(tokens) > 0)
		return
	case strings.HasPrefix(r.URL.Path, sessionPrefix):
		p.serveSession(w, r, tokens)
		return
	case r.URL.Path == signInPath && r.Method == http.MethodPost:
		p.serveSignIn(w, r, tokens)
		return
	}
	hasSecret := p.secret.take(r)
	owner, ok := admit(r, tokens)
	if !ok {
		p.serveSignedOut(w, r, true)
		return
	}
	r = withOwner(r, owner)
	own := p.own(r)
	switch {
	case own == nil:
		p.forward.ServeHTTP(w, r)
	case hasSecret || len(tokens) > 0 || p.secret == nil:
		own.ServeHTTP(w, r)
	default:
		p.serveSignedOut(w, r, false)
	}
}

func withOwner(r *http.Request, owner string) *http.Request {
	if owner == "" {
		return r
	}
	return r.WithContext(lendeye.WithOwner(r.Context(), owner))
}

// destination returns the URL for the engine: a named provider for /p/NAME/...,
// or else the upstream, or else the default provider.
func destination(base, in *url.URL) *url.URL {
	out := &url.URL{Scheme: upstream.Scheme, Path: in.Path, RawPath: in.RawPath, RawQuery: in.RawQuery}
	if rest, ok := strings.CutPrefix(in.Path, "/p/"); ok {
		name, _, _ := strings.Cut(rest, "/")
		out.Host, out.Path, out.RawPath = name, rest[len(name):], strings.TrimPrefix(in.RawPath, "/p/"+name)
	} else if base != nil {
		return under(base, in, upstream.Join)
	}
	return out
}

// under returns a request's URL under a base URL, with their paths put together
// by join.
func under(base, in *url.URL, join func(base, request string) string) *url.URL {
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
