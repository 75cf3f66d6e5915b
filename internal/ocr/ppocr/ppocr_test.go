package ppocr

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/lendeye/lendeye/internal/ocr/layout"
	"github.com/lendeye/lendeye/internal/ocr/worker"
	"github.com/lendeye/lendeye/internal/picture/resample"
	"github.com/lendeye/lendeye/internal/sample"
	"github.com/lendeye/lendeye/internal/task"
)

// said returns a line that the detector found, with a glyph for each character. A digit after a
// caret is the confidence, in tenths, of the character before.
func said(text string) *line {
	l := &line{strip: strip{box: level(image.Rect(0, 0, 10*len(text), 20)), likelihood: 0.9}}
	for i := 0; i < len(text); i++ {
		if text[i] == '^' {
			i++
			l.glyphs[len(l.glyphs)-1].Confidence = float64(text[i]-'0') / 10
		} else {
			l.glyphs = append(l.glyphs, glyph{Text: text[i : i+1], X: float64(10 * i), Confidence: 1})
		}
	}
	return l
}

func TestWhatIsDoubtfulIsMarked(t *testing.T) {
	for text, want := range map[string]string{
		"commit cdb086e was pushed":       "commit cdb086e was pushed",
		"commit cdb0^586e was pus^5hed":   "commit cdb086e was pushed  [unsure: cdb086e]",
		"the key is x7Ol2q":               "the key is x7Ol2q  [unsure: x7Ol2q]",
		"at 0x63ble0 in main":             "at 0x63b1e0 in main",
		"H^5a^6c^5T^4p^6o^7i^3K^5n^5 O^4": "[illegible]",
	} {
		if got := layout.Text(layout.Rows(passagesOf([]*line{said(text)}))); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestRunsThatTouchMakeOneCore(t *testing.T) {
	sure := func(y, start, end int) run { return run{y, start, end, 255 * (end - start)} }
	cores := coresOf([]run{
		sure(1, 50, 90), sure(0, 0, 50), sure(1, 0, 50), sure(0, 50, 90), // across two tiles
		sure(3, 0, 40), sure(4, 0, 40),
		{8, 0, 40, 40 * 60}, {9, 0, 40, 40 * 60}, // faint
	})
	var got []image.Rectangle
	for _, c := range cores {
		got = append(got, c.box().bounds(0, c.box().width))
	}
	if want := []image.Rectangle{image.Rect(0, 0, 90, 2), image.Rect(0, 3, 40, 5)}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// wild stands in for the networks, with answers that depend on the pixels and make no sense.
type wild struct{}

func (wild) Parallel() int { return 2 }

func (wild) Detect(_ context.Context, tile resample.Plane) (likelihood []byte, _ error) {
	for y := range tile.Height {
		for x := range tile.Width {
			likelihood = append(likelihood, 255-tile.Row(y)[x*tile.Channels])
		}
	}
	return likelihood, nil
}

func (wild) Recognise(_ context.Context, l worker.Line) (glyphs []glyph, _ error) {
	random := rand.New(rand.NewPCG(xxh3.Hash(l.Pixels.Pix), uint64(l.By)))
	texts, step, floor := strings.Split(" , ,a,e,l,I,1,0,O,c,S,_,|,中,α,7,h", ","), 1+random.IntN(5), float64(random.IntN(2))*0.9
	for x := 4; x < l.Pixels.Width; x += 8 * (1 + random.IntN(step)) {
		glyphs = append(glyphs, glyph{Text: texts[random.IntN(len(texts))], X: float64(x), Confidence: max(random.Float64(), floor)})
	}
	return glyphs, nil
}

func FuzzAnyPictureIsReadTheSameWayTwice(f *testing.F) {
	for seed := range uint8(6) {
		f.Add(seed, uint16(seed)*70, uint16(seed)*30, 255-50*seed, 120-23*seed, []byte{seed, 200})
	}
	var pages []*image.Gray
	for _, kind := range sample.Kinds() {
		img, _ := png.Decode(bytes.NewReader(sample.New(kind, 1).PNG))
		pages = append(pages, image.NewGray(img.Bounds()))
		draw.Draw(pages[len(pages)-1], img.Bounds(), img, image.Point{}, draw.Src)
	}
	f.Fuzz(func(t *testing.T, page uint8, x, y uint16, width, height uint8, specks []byte) {
		from, part := pages[int(page)%len(pages)], image.NewGray(image.Rect(0, 0, 1+int(width), 1+int(height)))
		draw.Draw(part, part.Rect, from, image.Pt(int(x)%from.Rect.Dx(), int(y)%from.Rect.Dy()), draw.Src)
		for i, v := range specks {
			part.Pix[i*37%len(part.Pix)] = v
		}
		picture := resample.Plane{Pix: part.Pix, Stride: part.Stride, Width: part.Rect.Dx(), Height: part.Rect.Dy(), Channels: 1}
		first, err := Read(t.Context(), wild{}, picture)
		if p, ok := errors.AsType[*task.PanicError](err); ok {
			t.Fatalf("%v\n%s", p, p.Stack)
		}
		if second, _ := Read(t.Context(), wild{}, picture); err != nil || !reflect.DeepEqual(first.Passages, second.Passages) {
			t.Errorf("got %v and %v, with %v", first.Passages, second.Passages, err)
		}
	})
}
