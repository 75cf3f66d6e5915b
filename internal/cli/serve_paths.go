package cli

import (
	"net/http"
	"runtime/debug"
	"sync"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/dashboard"
	"github.com/lendeye/lendeye/internal/mcpserver"
	"github.com/lendeye/lendeye/internal/metrics"
)

// ownPaths are the paths that a proxy answers itself: the page, /metrics and /mcp.
// Each handler is built when it is first asked for.
type ownPaths struct {
	journal              *dashboard.Journal
	page, metrics, tools func() http.Handler
}

// servedEngine opens an engine for a proxy, whose upstream may be empty. Hooks in the options are still called.
func servedEngine(upstream string, o lendeye.Options) (*lendeye.Engine, ownPaths, error) {
	journal, counts := new(dashboard.Journal), metrics.New()
	o.OnReport = allHooks(journal.Record, counts.Report, o.OnReport)
	o.OnSideCall = allHooks(counts.SideCall, o.OnSideCall)
	o.OnPending = journal.Await
	o.Collect = debug.FreeOSMemory
	engine, err := lendeye.New(o)
	if err != nil {
		return nil, ownPaths{}, err
	}
	return engine, ownPaths{
		journal: journal,
		page:    sync.OnceValue(func() http.Handler { return dashboard.Handler(engine, journal, upstream) }),
		metrics: sync.OnceValue(func() http.Handler { return counts.Handler(engine) }),
		tools:   sync.OnceValue(func() http.Handler { return mcpserver.Handler(engine, version()) }),
	}, nil
}

// route returns the handler of one of the paths, or nil.
func (p ownPaths) route(r *http.Request) http.Handler {
	switch {
	case dashboard.Owns(r):
		return p.page()
	case r.URL.Path == "/metrics":
		return p.metrics()
	case r.URL.Path == "/mcp":
		return p.tools()
	}
	return nil
}

// routeWithEyes is route, and gives the tools the eyes of the caller's own turns.
func (p ownPaths) routeWithEyes(r *http.Request) http.Handler {
	if r.URL.Path != "/mcp" {
		return p.route(r)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.tools().ServeHTTP(w, r.WithContext(p.journal.WithLatestEyes(r.Context())))
	})
}

// public returns the handler of a path that shows nothing of any request, or nil.
func (p ownPaths) public(r *http.Request, hasTokens bool) http.Handler {
	if r.URL.Path == "/metrics" && !hasTokens {
		return p.metrics()
	}
	return dashboard.Public(r, hasTokens)
}

// allHooks returns a hook that calls each one that is set.
func allHooks[T any](hooks ...func(T)) func(T) {
	return func(event T) {
		for _, hook := range hooks {
			if hook != nil {
				hook(event)
			}
		}
	}
}
