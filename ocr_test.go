package lendeye_test

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/ocr/install"
	"github.com/lendeye/lendeye/internal/ocrtest"
	"github.com/lendeye/lendeye/internal/sample"
)

// setUpPPOCR gives the rig's engine a cache folder of its own with the models in it, as `lendeye setup` does.
func (r *rig) setUpPPOCR() {
	r.t.Helper()
	cache := filepath.Join(r.options.Home, "cache")
	if err := os.Remove(cache); err != nil {
		r.t.Fatal(err)
	}
	models.Link(r.t, filepath.Join(cache, "models"))
	shared, _ := filepath.Glob(filepath.Join(doctest.CacheDir(), "*"))
	for _, path := range shared {
		_ = os.Symlink(path, filepath.Join(cache, filepath.Base(path))) // or the PDF engine is compiled again
	}
	r.skip(time.Minute)
}

func noEyes(c *lendeye.Config) { c.Eyes.Models = []string{} }

func TestATesseractReadingIsBetteredOnceInTheBackground(t *testing.T) {
	r := newRig(t, blind, vision(false), withOCR(t), noEyes)
	turn := func() lendeye.Outcome {
		return r.send(lendeye.Chat, showing(sample.Text(invoice))).ok(t, oneDescribed).report.Attachments[0]
	}
	old := turn()
	r.setUpPPOCR()
	if next := turn(); old.By != "tesseract" || next.Told != old.Told {
		t.Errorf("the turn waited for a better reading than %s's: %+v", old.By, next)
	}
	eventually(t, "PP-OCR has read it", func() bool { return turn().By == "PP-OCRv6" })
	better := turn()
	wantIn(t, better.Told, "local OCR (PP-OCRv6)", invoice)

	ocrtest.Remove(t, install.Folder(filepath.Join(r.options.Home, "cache")), "models")
	r.restart()
	if last := turn(); last.Told != better.Told || last.Seconds != better.Seconds {
		t.Errorf("with Tesseract alone it was read again: %+v", last)
	}
}

func TestAScanThatLiesOnItsSideIsRead(t *testing.T) {
	r := newRig(t, blind, vision(false), noEyes, func(c *lendeye.Config) { c.Eyes.OCR = nil })
	r.setUpPPOCR()
	upright, err := png.Decode(bytes.NewReader(sample.Text(invoice)))
	if err != nil {
		t.Fatal(err)
	}
	size := upright.Bounds().Size()
	scan := image.NewGray(image.Rect(0, 0, size.X*3/4, size.X))
	draw.Draw(scan, scan.Rect, image.White, image.Point{}, draw.Src)
	for i := range size.X * size.Y {
		scan.Set(size.Y-i/size.X, i%size.X, upright.At(i%size.X, i/size.X))
	}
	got, err := r.engine.Describe(t.Context(), lendeye.File{Data: doctest.ScannedPDF(scan)})
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, got[0].Told, invoice)
}
