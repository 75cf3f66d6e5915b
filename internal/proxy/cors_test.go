package proxy_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/proxy"
)

const app, appSecret, ownData = "http://localhost:5173", "the-proxys-secret", "the page's own data"

// startForApp returns a proxy that allows app, before a provider with CORS headers of its own.
func startForApp(t *testing.T, tokens ...string) (*proxy.Proxy, string) {
	t.Parallel()
	engine, err := lendeye.New(lendeye.Options{Home: t.TempDir(), Offline: true, Config: lendeye.Config{Store: lendeye.InMemory}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	upstream, _ := proxy.ParseUpstream(serving(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Credentials", "true")
		if r.URL.RawQuery == "fail" {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, r.Header)
	}))
	p := proxy.New(proxy.Options{Engine: engine, Secret: appSecret, Upstream: upstream, Logger: slog.New(slog.DiscardHandler), Own: func(r *http.Request) http.Handler {
		if r.URL.Path == "/" || r.URL.Path == "/mcp" || r.URL.Path == "/metrics" || strings.HasPrefix(r.URL.Path, "/lendeye/") {
			return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, ownData) })
		}
		return nil
	}})
	p.SetTokens(tokens)
	p.SetOrigins([]string{app})
	return p, serving(t, p.ServeHTTP)
}

func TestAnAllowedPageMakesModelCallsAndReadsEveryAnswer(t *testing.T) {
	_, url := startForApp(t, "team-token")
	const asked = "authorization,content-type,x-stainless-os"
	status, h, _ := exchange(t, http.MethodOptions, url+"/v1/messages", "", "Origin", app,
		"Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", asked, "Access-Control-Request-Private-Network", "true")
	if status != http.StatusNoContent || h.Get("Access-Control-Allow-Origin") != app || h.Get("Access-Control-Allow-Headers") != asked ||
		h.Get("Access-Control-Allow-Private-Network") != "true" {
		t.Errorf("the preflight got %d %v", status, h)
	}
	for _, test := range []struct {
		method, path, token string
		status              int
	}{
		{"POST", "/v1/chat/completions", "team-token", 200},
		{"GET", "/v1/models", "team-token", 200},
		{"POST", "/v1/chat/completions", "wrong", 401},
		{"POST", "/p/nobody/v1/messages", "team-token", 400},
		{"POST", "/v1/messages?fail", "team-token", 429},
	} {
		status, h, body := exchange(t, test.method, url+test.path, `{"model":"m","messages":[]}`, "Authorization", "Bearer "+test.token,
			"Origin", app, "Referer", app, "Cookie", "a=b", "Sec-Fetch-Site", "cross-site")
		if status != test.status || !slices.Equal(h["Access-Control-Allow-Origin"], []string{app}) || h.Get("Access-Control-Expose-Headers") != "*" ||
			h.Get("Access-Control-Allow-Credentials") != "" || !slices.Contains(h["Vary"], "Origin") {
			t.Errorf("%+v got %d %v", test, status, h)
		}
		if strings.Contains(body, app) || strings.Contains(body, "a=b") || strings.Contains(body, "team-token") {
			t.Errorf("the provider got %s", body)
		}
	}
}

func TestAnAllowedPageGetsNothingElse(t *testing.T) {
	_, url := startForApp(t)
	for _, path := range []string{"/", "/lendeye/requests", "/mcp", "/metrics", "/v1/files", "/api/delete", proxy.Link("", appSecret) + "v1/messages"} {
		for _, method := range []string{"GET", "POST", "OPTIONS"} {
			status, h, _ := exchange(t, method, url+path, "", "Origin", app, "Access-Control-Request-Method", "POST")
			if status != http.StatusForbidden || h.Get("Access-Control-Allow-Origin") != "" {
				t.Errorf("%s %s got %d %v", method, path, status, h)
			}
		}
	}
	for path, method := range map[string]string{"/lendeye/models": "GET", "/lendeye/models/../requests": "GET", "/lendeye/x/messages": "POST"} {
		if _, _, body := exchange(t, method, url+path, "{}", "Origin", app); strings.Contains(body, ownData) {
			t.Errorf("%s reached the page", path)
		}
	}
	if status, _ := call(t, http.MethodPost, url+"/v1/messages", []byte("{}"), "Origin", app, "Host", "other.test"); status != http.StatusForbidden {
		t.Errorf("another host name got %d", status)
	}
}

func TestAnAllowedPageGetsModelListsAndNoPathThatOnlyLooksLikeOne(t *testing.T) {
	_, url := startForApp(t)
	for path, want := range map[string]int{
		"/models": 200, "/api/v0/models": 200, "/v1beta/openai/models": 200, "/api/tags": 200, "/model/info": 200,
		"/v1beta/models/veo/operations/7": 403, "/v1/files/models/a/content": 403, "/v1/files/models": 403,
	} {
		if status, _, _ := exchange(t, http.MethodGet, url+path, "", "Origin", app); status != want {
			t.Errorf("%s got %d", path, status)
		}
	}
}

func TestTheSecretThatAnAllowedPageSendsAsItsKeyIsNotForwarded(t *testing.T) {
	_, url := startForApp(t)
	status, _, body := exchange(t, http.MethodPost, url+"/v1/messages", `{"model":"m","messages":[]}`, "Origin", app, "X-Api-Key", appSecret)
	if status != http.StatusOK || strings.Contains(body, appSecret) {
		t.Errorf("status %d, and the provider got %s", status, body)
	}
}

func TestAnyOtherPageIsRefused(t *testing.T) {
	p, url := startForApp(t)
	refused := func(origin string) {
		t.Helper()
		status, h, body := exchange(t, http.MethodPost, url+"/v1/messages", "{}", "Origin", origin)
		if status != http.StatusForbidden || h.Get("Access-Control-Allow-Origin") != "" || !strings.Contains(body, "allowed_origins") {
			t.Errorf("%s got %d %v %s", origin, status, h, body)
		}
	}
	for _, origin := range []string{"null", "https://localhost:5173", "http://localhost:51730", app + ".other.test"} {
		refused(origin)
	}
	p.SetOrigins(nil)
	refused(app)
}
