// Package page_test drives the proxy's page in Chromium, which must be on PATH.
package page_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// browser is shared, and each test has a window with cookies of its own.
var browser context.Context

func TestMain(m *testing.M) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		log.Fatal("these tests need chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	// What a window prepares for its own toolbar and for later pages takes a third of the tests' processor time.
	options = append(options, chromedp.Flag("disable-features", "Translate,BlinkGenPropertyTrees,"+
		"WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,SpareRendererForSitePerProcess"))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	defer release()
	browser, _ = chromedp.NewContext(allocator)
	if err := chromedp.Do(browser); err != nil {
		log.Panic(err)
	}
	m.Run()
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
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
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
	command(b, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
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

// await waits until an expression's value holds a text. It outlasts a change of page.
func (b tab) await(expression, want string) {
	b.t.Helper()
	var got string
	var err error
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(40 * time.Millisecond) {
		if got, err = chromedp.Run(b.ctx, chromedp.Evaluate[string]("Promise.resolve("+expression+").then(String)", chromedp.EvalAwaitPromise)); err == nil && strings.Contains(got, want) {
			return
		}
	}
	b.t.Fatalf("%s is %q, without %q: %v\nThe page reads:\n%s", expression, got, want, err, b.eval("[location.hash, document.body.innerText]"))
}

// shown is an expression for the visible elements that a selector finds.
func shown(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())", selector)
}

// awaitText waits until an element is shown with a text.
func (b tab) awaitText(selector, want string) {
	b.t.Helper()
	b.await(shown(selector)+".map(e => e.innerText)", want)
}

func (b tab) awaitCount(selector string, want int) {
	b.t.Helper()
	b.await(fmt.Sprintf(`"(" + %s.length + ")"`, shown(selector)), fmt.Sprintf("(%d)", want))
}

// awaitPicture waits until the first image that a selector finds has loaded one of [picture]'s size.
func (b tab) awaitPicture(selector string) {
	b.t.Helper()
	b.await(shown(selector)+"[0].naturalWidth == 64", "true")
}

// find waits until the first button or link that has a text is idle, and returns its middle.
func (b tab) find(label string) (x, y float64) {
	b.t.Helper()
	control := fmt.Sprintf("%s.find(e => !e.closest('body:has(:modal) > :not(:modal)') && e.innerText.includes(%q))", shown("button, a"), label)
	b.await(control+".ariaBusy", "null")
	at := get(b, chromedp.Evaluate[[2]float64](`(e => {
		e.scrollIntoView({block: "nearest"});
		const r = e.getBoundingClientRect();
		return [r.x + r.width / 2, r.y + r.height / 2];
	})(`+control+`)`))
	return at[0], at[1]
}

// press clicks with the mouse.
func (b tab) press(label string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.find(label)))
}

// write types a text in the place of what the focused field holds.
func (b tab) write(text string) {
	b.t.Helper()
	b.eval("document.activeElement.select()")
	command(b, input.InsertText, input.InsertTextParams{Text: text})
}

func (b tab) prefer(scheme string) {
	b.t.Helper()
	command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
}

func command[P, R any](b tab, c cdp.Command[P, R], params P) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, c, params); err != nil {
		b.t.Fatal(err)
	}
}
