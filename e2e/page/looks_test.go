package page_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

var screenshots = flag.String("screenshots", "", "write screenshots of the page into this `folder`")

func TestThePageFitsEveryWindowInLightAndDark(t *testing.T) {
	terminal, chart := sample.New(sample.Terminal, 1), sample.New(sample.Chart, 1)
	readings := map[string]string{
		fake.Shows(terminal.PNG): "A terminal window.\n\n" + terminal.Text,
		fake.Shows(chart.PNG):    "A bar chart.\n\n" + chart.Text,
	}
	s := newSite(t, func(picture []byte) *fake.Reply {
		return &fake.Reply{Text: readings[fake.Shows(picture)], Delay: 300 * time.Millisecond}
	})
	b := open(t, s.link)
	look := func(name, scheme string, width, height int64) (ground string) {
		b.prefer(scheme)
		b.do(chromedp.EmulateViewport(width, height))
		const overflowing = `[document.documentElement, ...document.querySelectorAll("main, nav, aside, article, pre")]
			.filter(e => e.scrollWidth > e.clientWidth).map(e => e.tagName)`
		if got := b.eval(overflowing); got != "" {
			t.Errorf("%s: too wide: %s", name, got)
		}
		if *screenshots != "" {
			if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), get(b, chromedp.FullScreenshot(100)), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		return b.eval(`getComputedStyle(document.body).backgroundColor`)
	}
	b.awaitText("#health", "Store")
	look("empty", "light", 1280, 800)
	look("empty-narrow", "dark", 320, 700)

	s.send("chat", fake.Image(chart.PNG))
	s.send("coder", fake.Text("hello"))
	s.send("coder", fake.Text("hello again"))
	s.send("coder", fake.Image(chart.PNG), fake.ImageAs("image/png", chart.PNG[:200]))
	s.send("coder", fake.Image(chart.PNG))
	s.send("coder", fake.Image(chart.PNG), fake.Image(terminal.PNG))
	b.awaitText("pre", "A terminal window.")
	b.await(`[...document.querySelectorAll("figure img")].map(i => i.naturalWidth > 0)`, "true,true")
	b.awaitText("#verdicts", "blind, says the canary")
	if light, dark := look("light", "light", 1440, 900), look("dark", "dark", 1440, 900); light == dark {
		t.Errorf("light and dark are both %s", light)
	}
	look("narrow", "light", 360, 740)

	s.send("coder", fake.File("notes.txt", "text/plain", []byte(terminal.Text)))
	b.awaitText("article", "notes.txt")
	look("document", "dark", 1280, 800)

	b.do(chromedp.Navigate(s.URL))
	b.awaitText("pre", "lendeye page")
	look("sign-in", "light", 1280, 800)
	look("sign-in-narrow", "dark", 320, 700)
}
