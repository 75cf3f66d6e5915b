package page_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/dashboard"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/ocrtest"
	"github.com/lendeye/lendeye/internal/proxy"
)

const secret = "SECRET-OF-THE-PAGE"

// Local OCR is Tesseract on every machine.
var _ = ocrtest.Detach()

// A site is a proxy with its page, in front of a fake provider.
type site struct {
	*httptest.Server
	t        *testing.T
	link     string // signs in to the page
	provider *fake.Provider
	options  lendeye.Options
	// eye and turn, if set, give the provider's replies to those calls.
	eye, turn atomic.Pointer[fake.Reply]
	// frozen keeps the proxy from answering while it is locked.
	frozen sync.RWMutex
	engine *lendeye.Engine
	proxy  atomic.Pointer[proxy.Proxy]
}

// newSite has a blind model, "coder", an eye that gives a reading, and no OCR. Each change edits the settings.
func newSite(t *testing.T, reading string, changes ...func(*lendeye.Config)) *site {
	t.Helper()
	t.Parallel()
	s := &site{t: t}
	s.reads(reading)
	s.provider = &fake.Provider{
		Models: map[string]fake.Model{"coder": {Blind: true}, "chat": {MaxSide: 600}, "*": {}},
		Script: func(c fake.Call) *fake.Reply {
			return map[fake.Purpose]*fake.Reply{fake.Reading: s.eye.Load(), fake.Turn: s.turn.Load()}[c.Purpose]
		},
	}
	url := fake.Start(t, s.provider) + "/v1"
	s.options = lendeye.Options{Home: t.TempDir(), Offline: true, Config: lendeye.Config{
		DefaultProvider: "office",
		Providers: map[string]lendeye.Provider{
			"office": {BaseURL: url, APIKey: "key-of-the-office"},
			"lab":    {BaseURL: url, APIKey: "key-of-the-lab", Models: map[string]lendeye.Model{"vision": {Price: &lendeye.Price{Input: 0.3, Output: 2.5}}}},
		},
		Eyes: lendeye.Eyes{Models: []string{"lab/vision"}, OCR: new(false)},
	}}
	for _, change := range changes {
		change(&s.options.Config)
	}
	// Sites share one compiled PDF engine.
	if err := errors.Join(os.MkdirAll(doctest.CacheDir(), 0o700), os.Symlink(doctest.CacheDir(), filepath.Join(s.options.Home, "cache"))); err != nil {
		t.Log(err)
	}
	s.start()
	t.Cleanup(func() { s.engine.Close() })
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.frozen.RLock()
		p := s.proxy.Load()
		s.frozen.RUnlock()
		p.ServeHTTP(w, r)
	}))
	s.link = proxy.Link(s.URL, secret)
	t.Cleanup(s.Close)
	return s
}

func withOCR(c *lendeye.Config) { c.Eyes.OCR = nil }

// start puts a new engine and proxy on the site's store and address.
func (s *site) start() {
	s.t.Helper()
	journal := new(dashboard.Journal)
	s.options.OnReport, s.options.OnPending = journal.Record, journal.Await
	var err error
	if s.engine, err = lendeye.New(s.options); err != nil {
		s.t.Fatal(err)
	}
	handler := dashboard.Handler(s.engine, journal, "")
	own := func(r *http.Request) http.Handler {
		if dashboard.Owns(r) {
			return handler
		}
		return nil
	}
	p := proxy.New(proxy.Options{Engine: s.engine, Logger: slog.New(slog.DiscardHandler), Own: own, Secret: secret, Public: dashboard.Public})
	p.SetTokens(s.options.Config.AccessTokens)
	s.proxy.Store(p)
}

func (s *site) restart() {
	old := s.engine
	s.start()
	old.Close()
}

func (s *site) reads(text string) { s.eye.Store(&fake.Reply{Text: fake.Report(text)}) }

func failure(status int, message string) *fake.Reply {
	return &fake.Reply{Status: status, Body: `{"error":{"message":"` + message + `"}}`}
}

// post takes a turn as a client would, with the first access token if there are any.
func (s *site) post(ctx context.Context, model string, parts ...fake.Part) (status int, answer string) {
	path, body := fake.Request("chat", model, fake.User(parts...))
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+path, bytes.NewReader(body))
	if tokens := s.options.Config.AccessTokens; len(tokens) > 0 {
		req.Header.Set(proxy.TokenHeader, tokens[0])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text)
}

// send takes a turn that must succeed, and returns the text that the model got.
func (s *site) send(model string, parts ...fake.Part) string {
	s.t.Helper()
	if status, answer := s.post(s.t.Context(), model, parts...); status != http.StatusOK {
		s.t.Fatalf("%d: %s", status, answer)
	}
	turns := s.provider.Calls(fake.Turn)
	return turns[len(turns)-1].Text
}

func picture(seed uint32) fake.Part { return fake.Image(fake.PNG(64, 48, seed)) }
