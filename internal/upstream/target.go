package upstream

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wire"
)

// A Target is one model on one wire at one endpoint: the thing that a verdict
// is about.
type Target struct {
	Provider *Provider
	Endpoint *Endpoint
	// Wire is the one that is sent, which need not be the client's. OnTrial means that nothing
	// says whether the endpoint speaks it: if not, the request is for [Target.OnChat].
	Wire    wire.Name
	OnTrial bool
	Model   string
	// Routing holds the routing preferences of the request that the target
	// came from. Side calls repeat them.
	Routing json.RawMessage

	root   url.URL
	caller caller // zero unless the target is at the request's own provider
	// translated means that the client's request is on another wire.
	translated bool
}

// String returns PROVIDER/MODEL.
func (t Target) String() string { return t.Provider.Name + "/" + t.Model }

// Registry returns the registry that the target belongs to.
func (t Target) Registry() *Registry { return t.Provider.registry }

// Settings returns the user's settings for the target's model.
func (t Target) Settings() config.Model { return t.Provider.Settings.Models[t.Model] }

// Root returns the URL to which a route's suffix is appended, without
// credentials or query.
func (t Target) Root() string { return t.root.Scheme + "://" + t.root.Host + t.root.Path }

// Site identifies the target's URL, key and wire, and reveals none of them.
func (t Target) Site() string {
	sum := sha256.Sum256([]byte(t.Root() + "\x00" + t.key() + "\x00" + string(t.Wire)))
	return hex.EncodeToString(sum[:12])
}

// ID identifies the target: its site and its model.
func (t Target) ID() string { return t.Site() + "/" + t.Model }

// With returns another model at the same site.
func (t Target) With(model string) Target {
	t.Model = model
	return t
}

// Siblings returns a model on each endpoint of the target's provider, the
// target's own first, with the same wire and caller.
func (t Target) Siblings(model string) Targets {
	siblings := Targets{t.With(model)}
	for _, other := range t.Provider.targets(t.Wire, model) {
		if other.Endpoint != t.Endpoint {
			other.caller, other.Routing = t.caller, t.Routing
			siblings = append(siblings, other)
		}
	}
	return siblings
}

// Borrows reports whether the target is reached with the caller's key because
// the configured provider of its name has none.
func (t Target) Borrows() bool {
	configured, ok := t.Registry().providers[t.Provider.Name]
	return ok && !configured.keyed()
}

// Forward returns the request that carries the caller's to the target, still
// without a body.
func (t Target) Forward(ctx context.Context, from *http.Request, suffix string) *http.Request {
	u := t.root
	u.User, u.Path, u.RawPath, u.RawQuery = nil, u.Path+suffix, "", from.URL.RawQuery
	if from.URL.RawPath != "" && strings.HasSuffix(u.Path, from.URL.Path) {
		u.RawPath = strings.TrimSuffix(u.Path, from.URL.Path) + from.URL.RawPath
	}
	req := (&http.Request{Method: from.Method, URL: &u, Header: from.Header.Clone()}).WithContext(ctx)
	if req.Header == nil {
		req.Header = http.Header{}
	}
	if t.translated {
		// The rest of a query is the base URL's.
		u.RawQuery = keepParameters(u.RawQuery, func(name string) bool { return name != "beta" })
		t.Endpoint.translateHeader(req.Header)
	}
	if t.caller.header == nil {
		for name := range req.Header {
			if !travels(name) {
				delete(req.Header, name)
			}
		}
		u.RawQuery = keepParameters(u.RawQuery, func(name string) bool { return name == "alt" })
		t.Wire.Authorize(req.Header, "")
		t.nameSession(req.Header)
	}
	t.sign(req)
	return req
}

// RoundTrip sends a request that Forward made. If a kept-alive connection fails at
// once, the server had just closed it, as llama.cpp does after every stream, and
// the request takes another.
func (t Target) RoundTrip(req *http.Request) (*http.Response, error) {
	const tries, atOnce = 3, time.Second
	var reused atomic.Bool
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) { reused.Store(c.Reused) }})
	for try, body := 1, req.Body; ; try++ {
		out, began := req.WithContext(ctx), time.Now()
		out.Body = body
		resp, err := t.Registry().via.RoundTrip(out)
		if err == nil || !reused.Swap(false) || try == tries || req.GetBody == nil || ctx.Err() != nil || time.Since(began) > atOnce {
			return resp, err
		}
		body, err = req.GetBody()
		if err != nil {
			return nil, err
		}
	}
}

// Do sends a request of lendeye's own to the target's site, with its key.
func (t Target) Do(req *http.Request) (*http.Response, error) {
	for name, values := range t.caller.header {
		if !describesRequest(name) {
			req.Header[name] = values
		}
	}
	kept := keepParameters(t.caller.query, func(name string) bool { return name == KeyParameter || name == "api-version" })
	req.URL.RawQuery = strings.Trim(req.URL.RawQuery+"&"+kept, "&")
	req.Header.Set("User-Agent", "lendeye")
	if name := t.Endpoint.dialect.AgentHeader; name != "" {
		req.Header.Set(name, "agent")
	}
	t.nameSession(req.Header)
	t.Wire.Authorize(req.Header, "")
	t.sign(req)
	return t.RoundTrip(req)
}

// nameSession gives a request without a client's headers a session of our own, if one is needed.
func (t Target) nameSession(h http.Header) {
	if name := t.Endpoint.dialect.SessionHeader; name != "" {
		h.Set(name, t.Registry().session)
	}
}

// AnnouncePictures adds the header that some providers want with any picture.
func (t Target) AnnouncePictures(h http.Header) {
	if name := t.Endpoint.dialect.PictureHeader; name != "" {
		h.Set(name, "true")
	}
}
