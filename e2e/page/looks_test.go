package page_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

var screenshots = flag.String("screenshots", "", "write screenshots of the page into this `folder`")

// look checks that the page fits a wide window and a narrow one, and that it follows the system's colours.
func (b tab) look(name string) {
	b.t.Helper()
	grounds := map[string]bool{}
	for _, window := range []struct {
		scheme        string
		width, height int64
	}{{"dark", 320, 700}, {"dark", 1440, 900}, {"light", 1440, 900}} {
		b.prefer(window.scheme)
		b.do(chromedp.EmulateViewport(window.width, window.height))
		const overflowing = `[document.documentElement, ...document.querySelectorAll("main, nav, aside, article, pre, .pictures")]
			.filter(e => e.scrollWidth > e.clientWidth).map(e => e.tagName)`
		if got := b.eval(overflowing); got != "" {
			b.t.Errorf("%s: wider than %d px: %s", name, window.width, got)
		}
		grounds[b.eval(`getComputedStyle(document.body).backgroundColor`)] = true
		if *screenshots != "" {
			path := filepath.Join(*screenshots, fmt.Sprintf("%s-%s-%d.png", name, window.scheme, window.width))
			if err := os.WriteFile(path, get(b, chromedp.FullScreenshot(100)), 0o644); err != nil {
				b.t.Fatal(err)
			}
		}
	}
	if len(grounds) != 2 {
		b.t.Errorf("%s: light and dark are %v", name, grounds)
	}
}

func TestThePageFitsEveryWindowInLightAndDark(t *testing.T) {
	s := newSite(t, "", withOCR, func(c *lendeye.Config) { c.Eyes.DailyLimit = new(1.5) })
	b := load(t, s.URL)
	b.awaitText("pre", "lendeye page")
	b.look("sign-in")
	b.signIn(secret)
	b.awaitText("#health", "Store")
	b.look("empty")

	terminal, page := sample.New(sample.Terminal, 1), sample.NewPage(1)
	s.send("chat", fake.Image(sample.New(sample.Chart, 1).PNG))
	s.send("coder", fake.Text("hello"))
	s.send("coder", fake.File("notes.txt", "text/plain", []byte(terminal.Text)))
	s.eye.Store(&fake.Reply{Text: "A terminal window.\n\n" + terminal.Text})
	s.send("coder", fake.Image(terminal.PNG))
	text := "A settings page headed \"Plan and alerts\", with one white panel on a pale ground.\n\nFour checkboxes stand at the left:\n"
	for _, option := range page.Options {
		text += "  " + option.Label + "\n"
	}
	s.eye.Store(&fake.Reply{Text: text + "\nAt the right: Monthly total, " + page.Total + "\nBelow are two buttons: Cancel, and Save changes."})
	first := fake.Image(page.PNG())
	s.send("coder", first)
	b.awaitText("article pre", "A settings page")
	b.press("Boxes")
	b.awaitText(".legend", "elements measured")
	b.press("Read again")
	b.find("Tesseract")
	b.look("request")

	b.press("Correct")
	b.await("document.activeElement.value", "A settings page")
	b.look("editor")
	b.press("Save")
	b.awaitText(".status", "Saved.")
	b.look("corrected")

	page.Lower, page.Options[0].On = 6, !page.Options[0].On
	s.send("coder", first, fake.Image(page.PNG()))
	b.press("Follow latest")
	b.awaitText(".legend", "changes")
	b.look("change")

	b.press("Stored")
	b.await(shown("#matches img")+".map(img => img.naturalWidth > 0)", "true,true,true,true")
	b.look("stored")
}
