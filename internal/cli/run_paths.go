package cli

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/proxy"
	"github.com/lendeye/lendeye/internal/upstream"
)

// runPaths are the addresses of one run's proxy. Other users of the machine can
// reach its port, so each is behind a secret. The three differ because a route
// may stand on a client's command line, where those users can read it.
type runPaths struct {
	base                string
	routes, page, token string
}

func newRunPaths(base string) runPaths {
	return runPaths{base: base, routes: rand.Text(), page: rand.Text(), token: rand.Text()}
}

func (p runPaths) routeURL(n int) string { return fmt.Sprintf("%s/%s/%d", p.base, p.routes, n) }

func (p runPaths) pageURL() string { return p.base + "/" + p.page + "/" }

// forwarders returns the handler of each upstream, by its place in a route's URL. With a model,
// they all lead to that.
func (p runPaths) forwarders(setup launch.Setup, model *launch.Model, engine *lendeye.Engine, log *slog.Logger) (map[string]http.Handler, error) {
	routes := map[string]http.Handler{}
	for n, to := range setup.Upstreams {
		route, enabled := setup.Routes[to]
		to.Default = to.Default || model != nil
		base, err := to.Base()
		if err != nil {
			return nil, err
		}
		forward := proxy.Forwarder(engine, log, func(in *url.URL) *url.URL { return proxy.Appended(base, "", in) })
		if enabled {
			forward = proxy.Admitting(route.Admit, forward)
		}
		if model != nil {
			forward = pinned(forward, upstream.Pin{Provider: model.Provider, Model: model.Name})
		}
		routes[strconv.Itoa(n)] = http.StripPrefix(strings.TrimPrefix(p.routeURL(n), p.base), forward)
	}
	return routes, nil
}

func pinned(next http.Handler, pin upstream.Pin) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(upstream.WithPin(r.Context(), pin)))
	})
}

// router returns proxy.Options.Own. It takes every request, so that none falls
// through to a provider whose key is in the settings.
func (p runPaths) router(routes map[string]http.Handler, own func(*http.Request) http.Handler, tally *runTally, conversation func(http.Header) string) func(*http.Request) http.Handler {
	// A second look has the eyes, and so the key, of the client's own requests.
	ours := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if h := own(r); h != nil {
			h.ServeHTTP(w, r.WithContext(lendeye.WithEyesOf(r.Context(), tally.lender())))
		} else {
			http.NotFound(w, r)
		}
	})
	page := http.StripPrefix("/"+p.page, ours)
	return func(r *http.Request) http.Handler {
		secret, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		route, _, _ := strings.Cut(rest, "/")
		switch {
		case sameSecret(secret, p.routes) && routes[route] != nil:
			if r.Method == http.MethodPost {
				tally.post(conversation(r.Header))
			}
			return routes[route]
		case sameSecret(secret, p.page) && route != "mcp":
			return page
		case r.URL.Path != "/mcp":
			return http.NotFoundHandler()
		case sameSecret(r.Header.Get("Authorization"), "Bearer "+p.token):
			return ours
		}
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "these tools take the token that `lendeye run` gave its client; others can start `lendeye mcp`", http.StatusUnauthorized)
		})
	}
}

func sameSecret(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}
