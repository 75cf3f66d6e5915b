package page_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/lendeye/lendeye/internal/fake"
)

func TestAFrozenOrStoppedProxyIsNotLive(t *testing.T) {
	s := newSite(t, "")
	b := open(t, s.link)
	func() {
		s.frozen.Lock()
		defer s.frozen.Unlock()
		b.awaitText("#pulse", "Not answering")
	}()
	b.awaitText("#pulse", "Live")
	s.Close()
	b.awaitText("#pulse", "Not connected")
}

func TestARequestAppearsLiveWithItsPictureBesideTheExactText(t *testing.T) {
	s := newSite(t, "A red  square.\n\n\tIndented.")
	s.send("coder", fake.Text("hello"))
	b := open(t, s.link)
	b.awaitText("#welcome", "OPENAI_BASE_URL="+s.URL+"/v1\nANTHROPIC_BASE_URL="+s.URL)
	b.awaitText("#welcome", "none has held an attachment")

	told := s.send("coder", picture(1))
	b.awaitText("article", "lab/vision")
	b.awaitPicture("figure img")
	b.awaitPicture("#requests img")
	b.awaitText("#requests", "1 described")
	b.awaitText("#requests", "A red square. Indented.")
	b.awaitText("#health", "last: HTTP 200")
	if shown := b.eval(`document.querySelector("article pre").textContent`); shown != told {
		t.Errorf("the page shows %q for %q", shown, told)
	}
	if foreign := b.eval(`performance.getEntriesByType("resource").map(e => e.name).filter(n => !n.startsWith(location.origin))`); foreign != "" {
		t.Errorf("loaded from elsewhere: %s", foreign)
	}

	if _, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetPermission, cdpbrowser.SetPermissionParams{
		Permission: &cdpbrowser.PermissionDescriptor{Name: "clipboard-read"}, Setting: cdpbrowser.PermissionSettingGranted,
		BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	}); err != nil {
		t.Fatal(err)
	}
	b.press("Copy")
	b.await("navigator.clipboard.readText()", told)
}

func TestARequestHasARowWhileItWaitsAndAReasonIfItFails(t *testing.T) {
	s := newSite(t, "A plain square.")
	s.turn.Store(&fake.Reply{Hang: true})
	ctx, giveUp := context.WithCancel(t.Context())
	go s.post(ctx, "slow", picture(1))
	b := open(t, s.link)
	b.awaitText("#pending", "slow")
	b.awaitText("#pending", "Waiting for an answer, with 1 attachment")
	giveUp()
	b.awaitText("#requests", "no answer")
	b.awaitCount("#pending li", 0)

	s.turn.Store(failure(http.StatusPaymentRequired, "Insufficient balance"))
	s.post(t.Context(), "chat", fake.Text("hello"))
	s.post(t.Context(), "chat", picture(2))
	b.awaitText("#requests .plain", "Insufficient balance")
	b.awaitText("#requests a", "Insufficient balance")
	b.awaitText("#request-heading", "It failed: Insufficient balance")

	b.do(chromedp.Focus(chromedp.CSS("#filter")))
	b.write("SLOW")
	b.awaitCount("#requests li", 1)
	b.awaitText("#requests", "slow")
}

func TestMarkupInReadingsAndNamesStaysText(t *testing.T) {
	const markup = `<b class=stray>bold</b><script>document.title="changed"</script>`
	s := newSite(t, markup)
	s.send(markup, picture(2))
	s.send("coder", fake.File("<i class=stray>.png", "image/png", fake.PNG(64, 48, 1)))
	b := open(t, s.link)
	b.awaitText("article h3", "<i class=stray>.png")
	for _, place := range []string{"article pre", "#requests p", "#requests strong", "#verdicts"} {
		b.awaitText(place, markup)
	}
	b.press("Stored")
	b.awaitText("#matches", markup)
	if got := b.eval(`[document.title, document.querySelectorAll(".stray").length]`); got != "lendeye,0" {
		t.Errorf("markup took effect: %s", got)
	}
}

func TestAFileCanBeChosenDraggedInOrPasted(t *testing.T) {
	b := open(t, newSite(t, "A plain square.").link)
	file := func(name string, data []byte) []string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return []string{path}
	}
	b.eval(`file.onclick = e => { e.preventDefault(); window.asked = "asked" }`)
	b.do(chromedp.KeyEvent(kb.Tab+kb.Tab), chromedp.KeyEvent(kb.Enter))
	b.await(`window.asked`, "asked")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("#file"), file("a & b.png", fake.PNG(64, 48, 1))))
	b.awaitText("article h3", "a & b.png")
	b.awaitText("article pre", "A plain square.")
	b.awaitText("#requests", "a & b.png")

	// The browser's own drag, which drops nothing unless the page has accepted it.
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: file("note.txt", []byte("it was dragged")), DragOperationsMask: 1}
	drag := func(step input.DispatchDragEventType) {
		command(b, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: 700, Y: 400, Data: data})
	}
	drag(input.DispatchDragEventTypeDragEnter)
	drag(input.DispatchDragEventTypeDragOver)
	b.awaitCount("body.dragging", 1)
	drag(input.DispatchDragEventTypeDrop)
	b.awaitText("article pre", "it was dragged")
	b.awaitCount("body.dragging", 0)

	b.eval(`(files => (files.items.add(new File(["it was pasted"], "note.txt")),
		document.body.dispatchEvent(new ClipboardEvent("paste", {clipboardData: files, bubbles: true}))))(new DataTransfer)`)
	b.awaitText("article pre", "it was pasted")
}

func TestNewRequestsLeaveTheKeyboardWhereItWas(t *testing.T) {
	s := newSite(t, "A plain square.")
	s.send("first", picture(1))
	s.send("coder", picture(1))
	s.send("third", picture(1))
	b := open(t, s.link)
	b.do(chromedp.KeyEvent(strings.Repeat(kb.Tab, 6)), chromedp.KeyEvent(kb.ArrowDown))
	b.awaitText("#request h2", "coder")
	s.send("fourth", picture(1))
	b.awaitText("#requests", "fourth")
	b.awaitText(":focus", "coder")

	b.do(chromedp.KeyEvent(strings.Repeat(kb.Tab, 7)))
	b.awaitText(":focus", "Read again")
	s.send("fifth", picture(1))
	b.awaitText("#requests", "fifth")
	b.awaitText(":focus", "Read again")

	b.press("Follow latest")
	b.awaitText("#request h2", "fifth")
}
