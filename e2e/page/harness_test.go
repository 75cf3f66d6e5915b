// Package page_test drives the proxy's page in Chromium, which must be on PATH.
package page_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/dashboard"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/proxy"
)

// browser is shared, and each test has a tab.
var browser context.Context

func TestMain(m *testing.M) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		log.Fatal("these tests need chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	defer release()
	browser, _ = chromedp.NewContext(allocator)
	if err := chromedp.Do(browser); err != nil {
		log.Panic(err)
	}
	m.Run()
}

const secret = "SECRET-OF-THE-PAGE"

// A site is a proxy with its page, in front of a fake provider.
type site struct {
	*httptest.Server
	t     *testing.T
	proxy *proxy.Proxy
	link  string // signs in to the page
}

// newSite has a blind model, "coder", and eyes that answer with read.
func newSite(t *testing.T, read func(picture []byte) *fake.Reply) *site {
	t.Helper()
	url := fake.Start(t, &fake.Provider{
		Models: map[string]fake.Model{"coder": {Blind: true}, "chat": {MaxSide: 600}, "*": {}},
		Script: func(c fake.Call) *fake.Reply {
			if c.Purpose == fake.Reading {
				return read(c.Pictures[0].Data)
			}
			return nil
		},
	})
	journal := new(dashboard.Journal)
	engine, err := lendeye.New(lendeye.Options{Home: t.TempDir(), Offline: true, OnReport: journal.Record, Config: lendeye.Config{
		DefaultProvider: "office",
		Providers: map[string]lendeye.Provider{
			"office": {BaseURL: url + "/v1", Endpoints: []lendeye.Endpoint{{Label: "main", APIKey: "key-1"}, {Label: "spare", APIKey: "key-2"}}},
			"lab":    {BaseURL: url + "/v1", APIKey: "key-3", Models: map[string]lendeye.Model{"vision": {Price: &lendeye.Price{Input: 0.3, Output: 2.5}}}},
		},
		Eyes: lendeye.Eyes{Models: []string{"lab/vision"}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	handler := dashboard.Handler(engine, journal)
	own := func(r *http.Request) http.Handler {
		if dashboard.Owns(r) {
			return handler
		}
		return nil
	}
	p := proxy.New(proxy.Options{Engine: engine, Logger: slog.New(slog.DiscardHandler), Own: own, Secret: secret, Public: dashboard.Public})
	s := &site{Server: httptest.NewServer(p), t: t, proxy: p}
	s.link = proxy.Link(s.URL, secret)
	t.Cleanup(s.Close)
	return s
}

func says(text string) func([]byte) *fake.Reply {
	return func([]byte) *fake.Reply { return &fake.Reply{Text: text} }
}

// send takes a turn as a client would.
func (s *site) send(model string, parts ...fake.Part) {
	s.t.Helper()
	path, body := fake.Request("chat", model, fake.User(parts...))
	resp, err := http.Post(s.URL+path, "application/json", bytes.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	defer resp.Body.Close()
	if answer, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK {
		s.t.Fatalf("%s: %s", resp.Status, answer)
	}
}

type tab struct {
	t   *testing.T
	ctx context.Context
}

// open loads the page, and waits until it is live.
func open(t *testing.T, url string) tab {
	t.Helper()
	b := load(t, url)
	b.awaitText("#pulse", "Live")
	return b
}

// load opens a tab. A script's exception or a breach of the policy fails the test.
func load(t *testing.T, url string) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	messages, watched := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(watched)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Source != "network" {
				t.Errorf("the console says: %s", m.Text)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); cancel(); <-watched })
	b := tab{t, ctx}
	if _, err := chromedp.Call(ctx, page.BringToFront, struct{}{}); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(url))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func get[T any](b tab, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

func (b tab) eval(expression string) string {
	b.t.Helper()
	return get(b, chromedp.Evaluate[string]("String("+expression+")"))
}

// await waits until an expression's value holds a text.
func (b tab) await(expression, want string) {
	b.t.Helper()
	var got string
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if got = b.eval(expression); strings.Contains(got, want) {
			return
		}
	}
	b.t.Fatalf("%s is %q, without %q", expression, got, want)
}

// awaitText waits until an element is shown with a text.
func (b tab) awaitText(selector, want string) {
	b.t.Helper()
	b.await(fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText)", selector), want)
}

func (b tab) press(label string) {
	b.t.Helper()
	b.do(chromedp.Click(fmt.Sprintf("//button[text()=%q]", label)))
}

func (b tab) prefer(scheme string) {
	b.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.t.Fatal(err)
	}
}
