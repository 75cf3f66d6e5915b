package page_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

func TestAReadingIsCorrectedByHandAndTakenBack(t *testing.T) {
	s := newSite(t, "The total is $4,81O.")
	before := s.send("coder", picture(1))
	b := open(t, s.link)
	b.press("Correct")
	b.await("document.activeElement.value", "The total is $4,81O.")
	b.write(" ")
	b.press("Save")
	b.awaitText(".status", "It was not saved: the correction is empty")

	const text = "The total is <b>$4,310</b>.\n\tPaid."
	b.do(chromedp.Focus(chromedp.CSS("textarea")))
	b.write(text)
	b.press("Stored") // an unsaved text outlasts a look elsewhere
	b.awaitCount("#matches a", 1)
	b.do(chromedp.Click(chromedp.CSS("#matches a")))
	b.await(shown("#attachment textarea")+"[0].value", text)
	b.press("coder")
	b.awaitCount("#request textarea", 1)
	b.do(chromedp.Focus(chromedp.CSS("#request textarea")), chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	b.awaitText(".status", "Saved.")
	b.awaitText(".now pre", text)
	b.awaitText(":focus", "Correct")
	if told := s.send("coder", picture(1)); !strings.Contains(told, "the user's own text") || !strings.Contains(told, ">\n"+text+"\n<") {
		t.Errorf("the model was told %q", told)
	}

	s.reads("The total is $9.")
	b.press("Read again")
	b.press("lab/vision")
	b.awaitText(".status", "Your correction stays")
	b.awaitText(".now pre", text)
	b.press("Take back")
	b.press("Delete my text")
	b.awaitText(".now pre", "The total is $9.")
	if told := s.send("coder", picture(1)); told != strings.Replace(before, "$4,81O", "$9", 1) {
		t.Errorf("the model was told %q", told)
	}
}

func TestReadAgainCallsTheChosenReaderAndSaysWhatCameOfIt(t *testing.T) {
	s := newSite(t, "", withOCR)
	s.eye.Store(failure(http.StatusInternalServerError, "the worker crashed"))
	invoice := fake.Image(sample.Text("Invoice number 4471"))
	s.send("coder", invoice)
	b := open(t, s.link)
	b.awaitText("article footer", "Tesseract")
	b.awaitText("#health", "failing")
	b.press("Read again")
	b.press("Tesseract")
	b.awaitText(".status", "Nothing changed")
	b.press("lab/vision")
	b.awaitText(".status", "lab/vision failed, so the stored reading stays: HTTP 500 (unknown): the worker crashed")

	s.reads("A sheet with Invoice number 4471.")
	b.press("lab/vision")
	b.awaitText(".status", "gave a new reading")
	b.awaitText(".now", "A sheet with")
	b.awaitText("#health", "no fault seen")
	if told := s.send("coder", invoice); !strings.Contains(told, "A sheet with") {
		t.Errorf("the model was told %q", told)
	}
}

func TestWhatWasSpentIsShownAgainstTheLimit(t *testing.T) {
	s := newSite(t, "A plain square.", func(c *lendeye.Config) {
		c.Providers["lab"].Models["vision"] = lendeye.Model{Abilities: lendeye.Abilities{Vision: new(true)}, Price: &lendeye.Price{Output: 20_000}}
		c.Providers["office"] = lendeye.Provider{BaseURL: c.Providers["office"].BaseURL, Abilities: lendeye.Abilities{Vision: new(false)}}
		c.Eyes.DailyLimit = new(0.5)
	})
	b := open(t, s.link)
	b.awaitText("#health", "$0.00 of $0.50")
	s.send("coder", picture(1))
	b.awaitText("#health", fmt.Sprintf("$%.2f of $0.50", s.engine.Admin().Spent(t.Context()).Dollars))
	b.awaitText("#health", "The daily limit is reached")
	b.press("Read again")
	b.press("lab/vision")
	b.awaitText(".status", "daily_limit is reached")
}

func TestForgetAsksEvenAfterADoubleClickAndKeepsTheKeyboardsPlace(t *testing.T) {
	s := newSite(t, "A private square.")
	s.send("coder", picture(1), fake.File("payslip.png", "image/png", fake.PNG(64, 48, 2)))
	b := open(t, s.link)
	b.press("Forget")
	x, y := b.find("Forget for good")
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2))) // as if that button had come up under the pointer
	b.awaitText("dialog h2", "Forget this attachment?")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.awaitText("article :focus", "Forget")
	if stored, _ := s.engine.Admin().Stored(t.Context(), ""); len(stored) != 2 {
		t.Fatalf("%d attachments are left", len(stored))
	}

	b.find("Forget")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.awaitText("dialog :focus", "Cancel")
	b.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	b.awaitText("article :focus", "Forgotten")
	b.do(chromedp.KeyEvent(kb.Tab))
	b.awaitText("article + article :focus", "Picture")
	b.await(`document.body.textContent.includes("payslip") || document.querySelector("#requests").textContent.includes("private")`, "false")
	if stored, _ := s.engine.Admin().Stored(t.Context(), ""); len(stored) != 1 {
		t.Errorf("%d attachments are left", len(stored))
	}
	b.do(chromedp.Reload())
	b.awaitText("article:first-child", "Forgotten")
}
