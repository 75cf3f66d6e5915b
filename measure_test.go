package lendeye_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

func TestAPictureIsMeasuredWithNoModelAndOnlyOnce(t *testing.T) {
	r := newRig(t, blind, withOCR(t))
	text, err := png.Decode(bytes.NewReader(sample.Text("Pay now")))
	if err != nil {
		t.Fatal(err)
	}
	page := image.NewRGBA(image.Rect(0, 0, 400, 240))
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(page, page.Rect, text, image.Point{}, draw.Src)
	draw.Draw(page, image.Rect(40, 140, 240, 190), image.NewUniform(color.RGBA{0x25, 0x63, 0xeb, 255}), image.Point{}, draw.Src)
	var file bytes.Buffer
	if err := png.Encode(&file, page); err != nil {
		t.Fatal(err)
	}

	got, err := r.engine.Measure(t.Context(), lendeye.File{Data: file.Bytes()})
	if err != nil || got.Background != "#ffffff" || len(got.Elements) != 2 || got.Elements[0].Text != "Pay now" ||
		got.Elements[1] != (lendeye.Element{Kind: "box", Box: [4]int{40, 140, 200, 50}, Fill: "#2563eb"}) {
		t.Fatalf("got %+v, %v", got, err)
	}
	wantCalls(t, r.eye, fake.Reading, 0)

	r.options.Config.Eyes.OCR = new(false)
	r.restart()
	if stored, err := r.engine.Measure(t.Context(), lendeye.File{Data: file.Bytes()}); err != nil || !cmp.Equal(stored, got) {
		t.Errorf("with OCR off: %+v, %v", stored, err)
	}
	if _, err := r.engine.Measure(t.Context(), lendeye.File{Data: []byte("words")}); err == nil || !strings.Contains(err.Error(), "only a picture") {
		t.Errorf("of a text: %v", err)
	}
}
