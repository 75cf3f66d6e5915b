// Package dashboard is the page at the proxy's address, which shows what each
// model was told. A [Journal] remembers the requests, and [Handler] serves the
// page and the small API behind it.
package dashboard

import (
	"embed"
	"net/http"
	"strings"

	"github.com/lendeye/lendeye"
)

//go:embed assets
var assets embed.FS

// policy allows only the page's own files, and no way to turn a string into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Owns reports whether a request is for the page, and so not for a provider.
func Owns(r *http.Request) bool {
	path := r.URL.Path
	return path == "/" && r.Method == http.MethodGet || path == "/favicon.ico" || strings.HasPrefix(path, "/lendeye/")
}

// Handler serves the requests that [Owns] accepts. Each sees only what belongs to its context's
// [lendeye.Owner]. Upstream is the proxy's, or empty for the default provider.
func Handler(engine *lendeye.Engine, journal *Journal, upstream string) http.Handler {
	a := &api{engine: engine, admin: engine.Admin(), journal: journal, upstream: upstream, uploads: make(chan struct{}, mostUploads)}
	mux := files("page.html")
	mux.Handle("GET /lendeye/health", action(a.health))
	mux.Handle("GET /lendeye/requests", action(a.list))
	mux.Handle("GET /lendeye/requests/{request}", action(a.request))
	mux.Handle("GET /lendeye/attachments", action(a.search))
	mux.Handle("POST /lendeye/attachments", action(a.describe))
	mux.Handle("GET /lendeye/attachments/{id}", byID(a.stored))
	mux.Handle("DELETE /lendeye/attachments/{id}", byID(a.forget))
	mux.Handle("GET /lendeye/attachments/{id}/picture", picture(a.admin.Preview))
	mux.Handle("GET /lendeye/attachments/{id}/thumbnail", picture(a.admin.Thumbnail))
	mux.Handle("GET /lendeye/attachments/{id}/boxes", byID(a.boxes))
	mux.Handle("GET /lendeye/attachments/{id}/changes/{before}", byID(a.changes))
	mux.Handle("GET /lendeye/attachments/{id}/readers", byID(a.readers))
	mux.Handle("POST /lendeye/attachments/{id}/reread", byID(a.reread))
	mux.Handle("PUT /lendeye/attachments/{id}/correction", byID(a.correct))
	mux.Handle("DELETE /lendeye/attachments/{id}/correction", byID(a.uncorrect))
	return protected(mux)
}

// Public returns the handler for a visitor who has not signed in, whose front page asks for a
// token or for the secret. It is nil for a request that needs more than the page's own files.
func Public(r *http.Request, hasTokens bool) http.Handler {
	front := "signin.html"
	if hasTokens {
		front = "signin-token.html"
	}
	mux := files(front)
	if _, pattern := mux.Handler(r); pattern == "" {
		return nil
	}
	return protected(mux)
}

// files serves the assets, with one of them as the front page.
func files(front string) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serveAsset(w, r, front) })
	mux.HandleFunc("GET /favicon.ico", func(w http.ResponseWriter, r *http.Request) { serveAsset(w, r, "icon.svg") })
	mux.HandleFunc("GET /lendeye/assets/{name}", func(w http.ResponseWriter, r *http.Request) { serveAsset(w, r, r.PathValue("name")) })
	return mux
}

// protected adds what keeps other web pages and the browser's cache from a handler's answers.
func protected(next http.Handler) http.Handler {
	guarded := http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "same-origin") // the page's address may hold a secret
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store") // what is forgotten must not live on in a browser's cache
		guarded.ServeHTTP(w, r)
	})
}

func serveAsset(w http.ResponseWriter, r *http.Request, name string) {
	http.ServeFileFS(w, r, assets, "assets/"+name)
}
