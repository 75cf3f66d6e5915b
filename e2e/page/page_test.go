package page_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/lendeye/lendeye/internal/fake"
)

func picture(seed uint32) fake.Part { return fake.Image(fake.PNG(64, 48, seed)) }

func TestARequestAppearsLiveWithItsPictureBesideTheExactText(t *testing.T) {
	s := newSite(t, says("A red  square.\n\n\tIndented."))
	b := open(t, s.link)
	b.awaitText("#welcome", "OPENAI_BASE_URL="+s.URL+"/v1")
	s.send("coder", fake.Text("hello"))
	b.awaitText("#welcome", "none has held an attachment")

	s.send("coder", picture(1))
	b.awaitText("article", "lab/vision")
	b.await(`document.querySelector("figure img").naturalWidth`, "64")
	b.awaitText("#requests", "1 described")
	b.awaitText("#health", "office · spare")
	told := get(b, chromedp.Evaluate[string](
		`fetch("lendeye/requests/" + document.querySelector("#requests li").dataset.id).then(r => r.json()).then(r => r.attachments[0].text)`,
		chromedp.EvalAwaitPromise))
	if shown := b.eval(`document.querySelector("article pre").textContent`); shown != told || !strings.Contains(shown, "A red  square.\n\n\tIndented.") {
		t.Errorf("the page shows %q for %q", shown, told)
	}
	if foreign := b.eval(`performance.getEntriesByType("resource").map(e => e.name).filter(n => !n.startsWith(location.origin))`); foreign != "" {
		t.Errorf("loaded from elsewhere: %s", foreign)
	}

	s.Close()
	b.awaitText("#pulse", "Not connected")
}

func TestMarkupInReadingsAndNamesStaysText(t *testing.T) {
	const markup = `<b class=stray>bold</b><script>document.title="changed"</script>`
	s := newSite(t, says(markup))
	s.send("coder", fake.File("<i class=stray>.png", "image/png", fake.PNG(64, 48, 1)))
	b := open(t, s.link)
	b.awaitText("article pre", markup)
	b.awaitText("article h3", "<i class=stray>.png")
	s.send(markup, picture(2))
	for _, place := range []string{"#request h2", "#requests", "#verdicts"} {
		b.awaitText(place, markup)
	}
	if got := b.eval(`[document.title, document.querySelectorAll(".stray").length]`); got != "lendeye,0" {
		t.Errorf("markup took effect: %s", got)
	}
}

func TestAFileCanBeChosenDroppedOrPasted(t *testing.T) {
	b := open(t, newSite(t, says("A plain square.")).link)
	path := filepath.Join(t.TempDir(), "a & b.png")
	if err := os.WriteFile(path, fake.PNG(64, 48, 1), 0o600); err != nil {
		t.Fatal(err)
	}
	b.eval(`file.onclick = e => { e.preventDefault(); window.asked = "asked" }`)
	b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	b.await(`window.asked`, "asked")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{path}))
	b.awaitText("article", "a & b.png")
	b.awaitText("article pre", "A plain square.")
	b.awaitText("#requests", "a & b.png")
	b.press("Forget")
	b.press("Forget for good?")
	b.await(`document.body.textContent.includes("a & b.png")`, "false")

	for how, event := range map[string]string{
		"dropped": `new DragEvent("drop", {dataTransfer: files, bubbles: true})`,
		"pasted":  `new ClipboardEvent("paste", {clipboardData: files, bubbles: true})`,
	} {
		b.eval(fmt.Sprintf(`(files => (files.items.add(new File(["it was %s"], "note.txt")), document.body.dispatchEvent(%s)))(new DataTransfer)`, how, event))
		b.awaitText("article pre", "it was "+how)
	}
}

func TestAnAttachmentCanBeReadAgainAndForgotten(t *testing.T) {
	var readings atomic.Int32
	s := newSite(t, func([]byte) *fake.Reply {
		return &fake.Reply{Text: fake.Report(fmt.Sprint("Reading number ", readings.Add(1)))}
	})
	s.send("coder", picture(1))
	b := open(t, s.link)
	b.awaitText("article pre", "Reading number 1")
	b.press("Read again")
	b.awaitText("article pre", "Reading number 2")

	b.press("Forget")
	b.press("Forget for good?")
	b.awaitText("article", "Forgotten")
	b.do(chromedp.Click(chromedp.CSS("#requests li:last-child a")))
	b.awaitText("#request h2", "coder")
	if text := b.eval(`document.body.textContent`); strings.Contains(text, "Reading number") {
		t.Errorf("a forgotten reading is still on the page:\n%s", text)
	}
}

func TestNewRequestsLeaveTheKeyboardWhereItWas(t *testing.T) {
	s := newSite(t, says("A plain square."))
	s.send("first", picture(1))
	s.send("coder", picture(1))
	s.send("third", picture(1))
	b := open(t, s.link)
	b.do(chromedp.KeyEvent(kb.Tab+kb.Tab+kb.Tab), chromedp.KeyEvent(kb.ArrowDown))
	b.awaitText("#request h2", "coder")
	s.send("fourth", picture(1))
	b.awaitText("#requests", "fourth")
	b.awaitText(":focus", "coder")

	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Tab))
	b.awaitText(":focus", "Read again")
	s.send("fifth", picture(1))
	b.awaitText("#requests", "fifth")
	b.awaitText(":focus", "Read again")

	b.press("Follow latest")
	b.awaitText("#request h2", "fifth")
}

func TestABrowserSignsInWithItsToken(t *testing.T) {
	s := newSite(t, says("A plain square."))
	s.proxy.SetTokens([]string{"team-token"})
	b := open(t, strings.Replace(s.URL, "//", "//anyone:team-token@", 1))
	b.eval(`(files => (files.items.add(new File(["mine alone"], "note.txt")),
		document.dispatchEvent(new DragEvent("drop", {dataTransfer: files}))))(new DataTransfer)`)
	b.awaitText("article pre", "mine alone")
}

func TestABrowserGivesTheSecretToNoOtherPort(t *testing.T) {
	s := newSite(t, says("A plain square."))
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "got ", r.Header) }))
	defer other.Close()
	b := open(t, s.link)
	b.do(chromedp.Navigate(other.URL + "/lendeye/requests"))
	b.awaitText("body", "got ")
	if got := b.eval(`document.body.textContent`); strings.Contains(got, secret) {
		t.Error(got)
	}
	b.do(chromedp.Navigate(strings.Replace(s.link, secret, "OLD", 1)))
	b.awaitText("h2", "Sign in")
}
