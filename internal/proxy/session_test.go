package proxy

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
)

// guardedProxy answers its own paths with the caller's owner. It has no engine, so nothing can go upstream.
func guardedProxy(tokens ...string) *Proxy {
	p := New(Options{Secret: "the-secret", Logger: slog.New(slog.DiscardHandler), Own: func(r *http.Request) http.Handler {
		if !strings.HasPrefix(r.URL.Path, "/lendeye/") {
			return nil
		}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, lendeye.Owner(r.Context())) })
	}})
	p.SetTokens(tokens)
	return p
}

func visit(p *Proxy, method, path, form string, cookies ...*http.Cookie) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(form)), httptest.NewRecorder()
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, c := range cookies {
		r.AddCookie(c)
	}
	p.ServeHTTP(w, r)
	return w
}

func signIn(t *testing.T, p *Proxy, token string) *http.Cookie {
	t.Helper()
	w := visit(p, http.MethodPost, signInPath, "token="+token)
	cookies := w.Result().Cookies()
	if w.Code != http.StatusOK || len(cookies) != 1 || cookies[0].Path != strings.TrimSpace(w.Body.String()) || !cookies[0].HttpOnly {
		t.Fatalf("signing in got %d %s with %v", w.Code, w.Body, cookies)
	}
	return cookies[0]
}

func TestASessionNeedsItsPathItsCookieAndALiveToken(t *testing.T) {
	p := guardedProxy("first-token", "second-token")
	first, second := signIn(t, p, "first-token"), signIn(t, p, "+second-token%0A")
	const page = "lendeye/requests"
	if got := visit(guardedProxy("second-token"), http.MethodGet, second.Path+page, "", second); got.Code != http.StatusOK || got.Body.String() != (*p.tokens.Load())[1].owner {
		t.Errorf("at another replica it got %d %s", got.Code, got.Body)
	}
	old := httptest.NewRecorder()
	startSession(old, httptest.NewRequest(http.MethodGet, "/", nil), (*p.tokens.Load())[0], time.Now().Add(-sessionLife-time.Minute))
	expired := old.Result().Cookies()[0]
	prolonged := &http.Cookie{Name: sessionCookie, Value: "9" + expired.Value}
	for name, w := range map[string]*httptest.ResponseRecorder{
		"no cookie":        visit(p, http.MethodGet, first.Path+page, ""),
		"no path":          visit(p, http.MethodGet, "/"+page, "", first),
		"another's cookie": visit(p, http.MethodGet, first.Path+page, "", second),
		"expired":          visit(p, http.MethodGet, expired.Path+page, "", expired),
		"prolonged":        visit(p, http.MethodGet, expired.Path+page, "", prolonged),
		"a removed token":  visit(guardedProxy("second-token"), http.MethodGet, first.Path+page, "", first),
		"the secret":       visit(p, http.MethodPost, signInPath, "token=the-secret"),
		"no token":         visit(guardedProxy(), http.MethodPost, signInPath, ""),
	} {
		if w.Code != http.StatusUnauthorized || len(w.Result().Cookies()) > 0 {
			t.Errorf("%s: %d %s", name, w.Code, w.Body)
		}
	}
	if w := visit(p, http.MethodPost, first.Path+"v1/messages", "{}", first); w.Code != http.StatusNotFound {
		t.Errorf("a model call in a session got %d", w.Code)
	}
}
