package page_test

import (
	"image"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

// drawnAt is an expression for where rectangles lie on the screen, in the pixels of the picture under them.
func drawnAt(selector string) string {
	return shown(selector) + `.map(e => {
		const img = e.closest("figure").querySelector("img"), on = img.getBoundingClientRect(), by = img.naturalWidth / on.width;
		const box = e.getBBox(), m = e.getScreenCTM();
		return "[" + [box.x * m.a + m.e - on.x, box.y * m.d + m.f - on.y, box.width * m.a, box.height * m.d].map(n => Math.round(n * by)) + "]";
	})`
}

func TestBoxesLieOverThePictureAndAChangeStandsBesideTheOneBefore(t *testing.T) {
	s := newSite(t, "Plan and alerts: Alerts from each service, Monthly total, Cancel, Save changes.", withOCR)
	page := sample.NewPage(1)
	before := page.PNG()
	page.Lower = 6
	s.send("coder", fake.Image(before), fake.Image(page.PNG()))
	b := open(t, s.link)
	b.await(drawnAt("rect.change"), "[546,332,144,40]")
	b.awaitText(".legend", "by 0, 6 px")
	b.await(`(([before, after]) => before.naturalWidth == 720 && before.src != after.src && before.y == after.y && before.x < after.x)(`+shown("article img")+`)`, "true")

	b.press("Boxes")
	b.await(drawnAt("rect.box"), "[546,332,144,40]")
	b.await(drawnAt("rect.control"), "[54,100,20,20]")
	b.awaitCount("article:first-child img", 1)
}

func TestAScannedPDFShowsItsPagesWhichCanBeCorrected(t *testing.T) {
	s := newSite(t, "A scanned letter.")
	scan := image.NewGray(image.Rect(0, 0, 200, 280))
	for i := range scan.Pix {
		scan.Pix[i] = uint8(255 - i/200%20*6)
	}
	file := fake.File("letter.pdf", "application/pdf", doctest.ScannedPDF(scan))
	s.send("coder", file)
	b := open(t, s.link)
	b.awaitText("article pre", "A scanned letter.")
	b.await(shown("article img, #requests img")+".map(img => img.naturalWidth > 0)", "true,true")
	b.press("Open att_")
	b.press("Correct")
	b.await("document.activeElement.value", "A scanned letter.")
	b.write("Dear Ada,")
	b.press("Save")
	b.awaitText("#attachment header", "corrected")
	b.press("coder")
	b.awaitText("#request .now", "is now another")
	if told := s.send("coder", file); !strings.Contains(told, "Dear Ada,") {
		t.Errorf("the model was told %q", told)
	}
	b.press("Open att_")
	b.awaitText("#attachment header", "corrected")
	b.press("Forget")
	b.press("Forget for good")
	b.awaitText("#attachment header", "Forgotten")
	b.press("coder")
	b.awaitText("#request .told", "This text is gone")
}
