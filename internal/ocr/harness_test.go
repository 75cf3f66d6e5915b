package ocr_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	xdraw "golang.org/x/image/draw"

	"golang.org/x/image/math/f64"

	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/ocr/install"
	"github.com/lendeye/lendeye/internal/ocr/tesseract"
	"github.com/lendeye/lendeye/internal/ocrtest"
	"github.com/lendeye/lendeye/internal/sample"
	"github.com/lendeye/lendeye/internal/task"
)

var models = ocrtest.Detach()

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decode(t testing.TB, file []byte) image.Image {
	img, _, err := image.Decode(bytes.NewReader(file))
	check(t, err)
	return img
}

func paper(w, h int, c color.Color) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, w, h))
	draw.Draw(img, img.Rect, image.NewUniform(c), image.Point{}, draw.Src)
	return img
}

// write paints text into r in one colour.
func write(t testing.TB, img draw.Image, r image.Rectangle, ink color.Color, text string) {
	black, grey := decode(t, sample.Text(text)), image.NewGray(r)
	xdraw.BiLinear.Scale(grey, r, black, black.Bounds().Inset(20), draw.Src, nil)
	mask := image.NewAlpha(r)
	for i, v := range grey.Pix {
		mask.Pix[i] = 255 - v
	}
	draw.DrawMask(img, r, image.NewUniform(ink), image.Point{}, mask, r.Min, draw.Over)
}

func noise(w, h int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, w, h))
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix) // it cannot fail
	return img
}

// newReader returns a reader on a folder, and what it logs.
func newReader(t testing.TB, o ocr.Options) (*ocr.Reader, *strings.Builder) {
	var log strings.Builder
	o.Logger = slog.New(slog.NewTextHandler(&log, nil))
	o.Tasks = task.NewGroup(o.Logger)
	if o.Now == nil {
		o.Now = time.Now
	}
	r := ocr.New(o)
	t.Cleanup(func() {
		o.Tasks.Close()
		r.Close()
	})
	return r, &log
}

func neural(t testing.TB) *ocr.Reader {
	r, _ := newReader(t, ocr.Options{Folder: models.Folder(t)})
	return r
}

func needTesseract(t testing.TB, r *ocr.Reader, languages ...string) {
	if r.Tesseract() == nil {
		t.Skip("this test needs Tesseract: " + tesseract.InstallHint())
	}
	installed, err := r.Tesseract().Languages(t.Context())
	check(t, err)
	for _, language := range languages {
		if !slices.Contains(installed, language) {
			t.Skip("this test needs Tesseract's " + language)
		}
	}
}

// withEachEngine runs a test on PP-OCR and on Tesseract alone.
func withEachEngine(t *testing.T, test func(*testing.T, *ocr.Reader)) {
	t.Parallel()
	t.Run("PP-OCR", func(t *testing.T) { test(t, neural(t)) })
	t.Run("Tesseract", func(t *testing.T) {
		r, _ := newReader(t, ocr.Options{Folder: install.Folder(t.TempDir())})
		needTesseract(t, r)
		test(t, r)
	})
}

// frames shows pictures as the frames of one, on white.
func frames(pictures ...image.Image) ocr.Frames {
	return func(show func(int, *image.RGBA) bool) (bool, error) {
		for i, img := range pictures {
			flat := paper(img.Bounds().Dx(), img.Bounds().Dy(), color.White)
			draw.Draw(flat, flat.Rect, img, img.Bounds().Min, draw.Over)
			if !show(i, flat) {
				return false, nil
			}
		}
		return true, nil
	}
}

func result(t testing.TB, r *ocr.Reader, pictures ...image.Image) ocr.Result {
	t.Helper()
	res, err := r.Read(t.Context(), frames(pictures...))
	check(t, err)
	return res
}

// read fails if the reader had to fall back on another engine.
func read(t testing.TB, r *ocr.Reader, pictures ...image.Image) string {
	t.Helper()
	engine, res := r.Engine(), result(t, r, pictures...)
	if res.By != engine {
		t.Errorf("%s read in place of %s", res.By, engine)
	}
	return res.Text
}

func lines(t testing.TB, text ...string) image.Image { return decode(t, sample.Text(text...)) }

// turned returns a picture turned clockwise, on the colour of its corner.
func turned(img image.Image, degrees float64) image.Image {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	w, h := float64(img.Bounds().Dx()), float64(img.Bounds().Dy())
	width, height := math.Round(w*math.Abs(cos)+h*math.Abs(sin)), math.Round(w*math.Abs(sin)+h*math.Abs(cos))
	out := paper(int(width), int(height), img.At(0, 0))
	xdraw.BiLinear.Transform(out, f64.Aff3{cos, -sin, (width - w*cos + h*sin) / 2, sin, cos, (height - w*sin - h*cos) / 2}, img, img.Bounds(), draw.Over, nil)
	return out
}
