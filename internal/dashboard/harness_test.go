package dashboard_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/dashboard"
	"github.com/lendeye/lendeye/internal/fake"
)

// A visitor is one owner at the page.
type visitor struct {
	t        testing.TB
	owner    string
	page     http.Handler
	journal  *dashboard.Journal
	engine   *lendeye.Engine
	provider *fake.Provider
}

// newVisitor has a provider with no key of its own and a blind model, "coder".
// Its other model is the only eye, so only a caller's key can get a reading.
func newVisitor(t testing.TB) visitor {
	t.Helper()
	v := visitor{t: t, journal: new(dashboard.Journal)}
	v.provider = &fake.Provider{Keys: []string{"callers-key"}, Models: map[string]fake.Model{"coder": {Blind: true}, "*": {}}}
	var err error
	v.engine, err = lendeye.New(lendeye.Options{Home: t.TempDir(), Offline: true, OnReport: v.journal.Record, OnPending: v.journal.Await, Config: lendeye.Config{
		Providers: map[string]lendeye.Provider{"main": {BaseURL: fake.Start(t, v.provider) + "/v1"}},
		Eyes:      lendeye.Eyes{Models: []string{"main/vision"}, OCR: new(false)},
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { v.engine.Close() })
	v.page = dashboard.Handler(v.engine, v.journal, "")
	return v
}

func (v visitor) as(owner string) visitor {
	v.owner = owner
	return v
}

// send takes a turn with pictures, and returns the request as the page shows it.
func (v visitor) send(model string, pictures ...[]byte) request {
	v.t.Helper()
	var parts []fake.Part
	for _, p := range pictures {
		parts = append(parts, fake.Image(p))
	}
	path, body := fake.Request("chat", model, fake.User(parts...))
	req, _ := http.NewRequestWithContext(lendeye.WithOwner(v.t.Context(), v.owner), http.MethodPost, "lendeye://main"+path, bytes.NewReader(body))
	req.Header.Set("Authorization", "Bearer callers-key")
	resp, err := v.engine.RoundTrip(req)
	if err != nil {
		v.t.Fatal(err)
	}
	resp.Body.Close()
	return v.open(v.list().Requests[0].ID)
}

func (v visitor) do(method, path string, body io.Reader, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(lendeye.WithOwner(v.t.Context(), v.owner), method, path, body)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	v.page.ServeHTTP(w, r)
	return w
}

func (v visitor) want(status int, method, path string) *httptest.ResponseRecorder {
	v.t.Helper()
	w := v.do(method, path, nil)
	if w.Code != status {
		v.t.Fatalf("%s %s: %d %s, want %d", method, path, w.Code, w.Body, status)
	}
	return w
}

func decode[T any](t testing.TB, w *httptest.ResponseRecorder) (value T) {
	t.Helper()
	if err := json.Unmarshal(w.Body.Bytes(), &value); err != nil {
		t.Fatalf("%d %s: %v", w.Code, w.Body, err)
	}
	return value
}

type request struct {
	ID                   int64
	Kind, Model, Failure string
	Status               int
	Requests             int
	Fates                map[string]int
	Attachments          []struct {
		lendeye.Outcome
		Forgotten, Outdated bool
		TextForgotten       bool `json:"text_forgotten"`
		Figures             []string
		ChangedFigures      []string `json:"changed_figures"`
		Now                 *lendeye.Stored
	}
}

func (r request) path() string { return fmt.Sprint("/lendeye/requests/", r.ID) }

// again is the path that has the request's first attachment read again by the eye.
func (r request) again() string {
	return fmt.Sprint("/lendeye/attachments/", r.Attachments[0].ID, "/reread?reader=main/vision&request=", r.ID)
}

type listing struct {
	Version  int64
	Requests []request
}

func (v visitor) list() listing {
	v.t.Helper()
	return decode[listing](v.t, v.want(http.StatusOK, http.MethodGet, "/lendeye/requests"))
}

func (v visitor) open(id int64) request {
	v.t.Helper()
	return decode[request](v.t, v.want(http.StatusOK, http.MethodGet, request{ID: id}.path()))
}
