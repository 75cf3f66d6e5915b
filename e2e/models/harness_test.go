package models_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
	"github.com/lendeye/lendeye/internal/wire"
)

const (
	number   = "48213"
	question = "What is the number of the parcel?"
)

func parcel() []byte {
	return sample.Text("Parcel "+number+" left the harbour", "with seven copper kettles")
}

func aboutParcel() fake.Option { return fake.User(fake.Image(parcel()), fake.Text(question)) }

// A gateway passes POSTs on to a server and remembers the last. It has no list of models,
// so that only answers can tell who sees.
type gateway struct {
	URL  string
	mu   sync.Mutex
	last string
}

func startGateway(t *testing.T, address string) *gateway {
	server, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	g, mux, forward := &gateway{}, http.NewServeMux(), httputil.NewSingleHostReverseProxy(server)
	forward.Transport = &http.Transport{DisableKeepAlives: true}
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the server refuses a part
		if bytes.Contains(body, []byte(question)) {
			g.mu.Lock()
			g.last = string(body)
			g.mu.Unlock()
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		forward.ServeHTTP(w, r)
	})
	front := httptest.NewServer(mux)
	t.Cleanup(front.Close)
	g.URL = front.URL
	return g
}

// gotBoth reports whether the model got the picture beside its reading, as it does until the canary has ended.
func (g *gateway) gotBoth() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return strings.Contains(g.last, number) && strings.Contains(g.last, "iVBOR")
}

// wantReading fails the test unless the model was asked about the parcel's text, not its picture.
func (g *gateway) wantReading(t *testing.T) {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	if !strings.Contains(g.last, number) || strings.Contains(g.last, "iVBOR") {
		t.Errorf("the model got %.1000s", g.last)
	}
	g.last = ""
}

// open starts an engine whose eyes are those named, and then local OCR.
func open(t *testing.T, providers map[string]lendeye.Provider, eyes lendeye.Eyes) *lendeye.Engine {
	t.Helper()
	eyes.Deadline = lendeye.Duration(patience)
	engine, err := lendeye.New(lendeye.Options{
		Home: t.TempDir(), Offline: true, Config: lendeye.Config{Providers: providers, Eyes: eyes},
		Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	return engine
}

type exchange struct {
	lendeye.Report
	answer wire.Answer
	body   string
}

// send makes a client's request to a provider of the engine's. A 200 must hold a whole answer.
func send(t *testing.T, engine *lendeye.Engine, w wire.Name, ref string, options ...fake.Option) (x exchange) {
	t.Helper()
	provider, model, _ := strings.Cut(ref, "/")
	path, body := fake.Request(string(w), model, options...)
	req, err := http.NewRequestWithContext(lendeye.WithReport(t.Context(), &x.Report), http.MethodPost, "lendeye://"+provider+path, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := engine.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err == nil && resp.StatusCode == http.StatusOK {
		x.answer, err = w.ReadAnswer(bytes.NewReader(body), nil)
	}
	if x.body = string(body); err != nil {
		t.Fatalf("%s: %v\n%s", w, err, body)
	}
	return x
}

// want fails the test unless the model answered, and the last attachment had that fate.
func (x exchange) want(t *testing.T, fate lendeye.Fate) lendeye.Outcome {
	t.Helper()
	if x.Status != http.StatusOK || x.answer.Text == "" || len(x.Attachments) == 0 || x.Attachments[len(x.Attachments)-1].Fate != fate {
		t.Fatalf("want an answer and an attachment %s, got %+v", fate, x)
	}
	last := x.Attachments[len(x.Attachments)-1]
	t.Logf("%s: %s, read by %q, %d attempts, repairs %q; %s answered %q", x.Wire, x.Summary(), last.By, x.Attempts, x.Repairs, x.Model, x.answer.Text)
	return last
}
