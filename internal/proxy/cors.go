package proxy

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/modellist"
	"github.com/lendeye/lendeye/internal/wire"
)

// SetOrigins replaces the origins whose web pages may send model calls. They are spelt as
// browsers send them.
func (p *Proxy) SetOrigins(origins []string) { p.origins.Store(new(slices.Clone(origins))) }

// allowedOrigin returns the origin of an allowed page's model call or request for a model list,
// or of the preflight of one. For any other request it is empty.
func (p *Proxy) allowedOrigin(r *http.Request) string {
	origin, method := r.Header.Get("Origin"), r.Method
	if !slices.Contains(*p.origins.Load(), origin) {
		return ""
	}
	if strings.HasPrefix(r.URL.Path, linkPrefix) || strings.HasPrefix(r.URL.Path, sessionPrefix) {
		return "" // these paths hold credentials, which must not be forwarded
	}
	if method == http.MethodOptions {
		method = r.Header.Get("Access-Control-Request-Method")
	}
	if _, call := wire.Detect(r.URL.Path); call && method == http.MethodPost || modellist.IsList(method, r.URL.Path) {
		return origin
	}
	return ""
}

// routeCrossOrigin answers the preflight of such a request, and routes the request itself.
func (p *Proxy) routeCrossOrigin(w http.ResponseWriter, r *http.Request) {
	// Providers have origin rules of their own, and a cookie may be that of lendeye's page.
	maps.DeleteFunc(r.Header, func(name string, _ []string) bool {
		return name == "Origin" || name == "Referer" || name == "Cookie" || strings.HasPrefix(name, "Sec-")
	})
	if r.Method == http.MethodOptions { // it carries no token, and lets the page read a refusal
		w.WriteHeader(http.StatusNoContent)
		return
	}
	p.route(w, r, true)
}

// corsHeader returns the headers that let a page make a request and read its answer. They allow
// no credentials of the browser's own.
func corsHeader(r *http.Request, origin string) http.Header {
	h := http.Header{"Access-Control-Allow-Origin": {origin}}
	if r.Method != http.MethodOptions {
		h.Set("Access-Control-Expose-Headers", "*")
		return h
	}
	h.Set("Access-Control-Allow-Methods", "GET, POST")
	// Each SDK has headers of its own, and "*" would not cover Authorization.
	h.Set("Access-Control-Allow-Headers", cmp.Or(strings.Join(r.Header.Values("Access-Control-Request-Headers"), ","), "*"))
	h.Set("Access-Control-Max-Age", "600")
	if r.Header.Get("Access-Control-Request-Private-Network") == "true" {
		h.Set("Access-Control-Allow-Private-Network", "true")
	}
	return h
}

// A corsWriter puts lendeye's CORS headers in the place of a provider's.
type corsWriter struct {
	http.ResponseWriter
	cors http.Header
}

// WriteHeader is called before every answer that routeCrossOrigin gives.
func (w corsWriter) WriteHeader(status int) {
	if h := w.Header(); status >= http.StatusOK {
		maps.DeleteFunc(h, func(name string, _ []string) bool { return strings.HasPrefix(name, "Access-Control-") })
		maps.Copy(h, w.cors)
		h.Add("Vary", "Origin")
	}
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an [http.ResponseController] flush and set deadlines.
func (w corsWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
