package page_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
)

func TestAfterARestartWhatIsStoredCanBeListedSearchedAndForgotten(t *testing.T) {
	s := newSite(t, "A receipt from the bakery.")
	s.send("coder", picture(1))
	for i := range 30 {
		if _, err := s.engine.Describe(t.Context(), lendeye.File{Data: fmt.Appendf(nil, "Note number %d.", i)}); err != nil {
			t.Fatal(err)
		}
	}
	s.restart()
	b := open(t, s.link)
	b.press("Stored")
	b.awaitText("#found", "The newest 24 of 31 attachments")
	b.press("Show more")
	b.awaitCount("#matches a time", 31)
	b.awaitCount("#matches li:nth-child(25) :focus", 1)

	b.do(chromedp.Focus(chromedp.CSS("#search")))
	b.write("number 17.")
	b.awaitText("#found", "1 found among 31")
	b.press("Note number 17.")
	b.awaitText("#attachment pre", "Note number 17.")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.awaitText("#matches :focus", "Note number 17.")

	b.do(chromedp.Focus(chromedp.CSS("#search")))
	b.write("BAKERY")
	b.awaitText("#matches li:only-child", "A receipt from the bakery.")
	b.awaitPicture("#matches img")
	b.press("A receipt")
	b.awaitPicture("#attachment img")
	b.press("Forget")
	b.press("Forget for good")
	b.awaitText("#attachment", "Forgotten")
	b.press("All that is stored")
	b.awaitText("#found", "0 found among 30")
}

func TestARequestThatIsOpenAcrossARestartSaysSoAndKeepsItsButtons(t *testing.T) {
	s := newSite(t, "The first reading.")
	s.send("coder", fake.File("square.png", "image/png", fake.PNG(64, 48, 1)))
	b := open(t, s.link)
	b.press("Read again")
	b.find("lab/vision")
	s.restart()
	s.reads("The second reading.")
	b.awaitText("#unlisted", "has left the list")
	b.press("lab/vision")
	b.awaitText(".now", "The second reading.")
	b.press("Forget")
	b.press("Forget for good")
	b.awaitText("article", "Forgotten")
	if stored, err := s.engine.Admin().Stored(t.Context(), ""); len(stored) != 0 || err != nil {
		t.Errorf("still stored: %+v, %v", stored, err)
	}
}
