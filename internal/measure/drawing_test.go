package measure_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/lendeye/lendeye/internal/measure"
)

func colour(text string) (c measure.Colour) {
	if err := c.UnmarshalText([]byte(text)); err != nil {
		panic(err)
	}
	return c
}

// A drawing is a screen that is drawn at some scale factor, and the words on it.
type drawing struct {
	img        *image.RGBA
	scale      float64
	lines      [][]measure.Word
	compressed bool
}

func newDrawing(w, h, scale float64, background measure.Colour) *drawing {
	d := &drawing{img: image.NewRGBA(image.Rect(0, 0, int(w*scale), int(h*scale))), scale: scale}
	d.box(0, 0, w, h, 0, background)
	return d
}

func (d *drawing) rect(x, y, w, h float64) image.Rectangle {
	return image.Rect(int(x*d.scale), int(y*d.scale), int((x+w)*d.scale), int((y+h)*d.scale))
}

// paint fills the places in a rectangle whose distance from a shape is negative, with smooth edges.
func (d *drawing) paint(r image.Rectangle, c measure.Colour, distance func(x, y float64) float64) {
	r = r.Inset(-8).Intersect(d.img.Rect)
	mask := image.NewAlpha(r)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			cover := 0.5 - d.scale*distance((float64(x)+0.5)/d.scale, (float64(y)+0.5)/d.scale)
			mask.SetAlpha(x, y, color.Alpha{uint8(255 * min(max(cover, 0), 1))})
		}
	}
	draw.DrawMask(d.img, r, image.NewUniform(color.RGBA{c.R, c.G, c.B, 255}), image.Point{}, mask, r.Min, draw.Over)
}

func rounded(x, y, w, h, radius float64) func(px, py float64) float64 {
	return func(px, py float64) float64 {
		dx, dy := math.Abs(px-x-w/2)-w/2+radius, math.Abs(py-y-h/2)-h/2+radius
		return math.Hypot(max(dx, 0), max(dy, 0)) + min(max(dx, dy), 0) - radius
	}
}

func (d *drawing) box(x, y, w, h, radius float64, fill measure.Colour) {
	d.paint(d.rect(x, y, w, h), fill, rounded(x, y, w, h, radius))
}

func (d *drawing) bordered(x, y, w, h, radius float64, fill, border measure.Colour) {
	d.box(x, y, w, h, radius, border)
	d.box(x+1, y+1, w-2, h-2, max(radius-1, 0), fill)
}

func (d *drawing) outline(x, y, w, h, radius float64, c measure.Colour) {
	d.paint(d.rect(x, y, w, h), c, func(px, py float64) float64 { return math.Abs(rounded(x, y, w, h, radius)(px, py)+1.5) - 1.5 })
}

func (d *drawing) line(from, to complex128, width float64, c measure.Colour) {
	d.paint(d.rect(real(from), imag(from), real(to-from), imag(to-from)), c, func(x, y float64) float64 {
		along := min(max(real((complex(x, y)-from)/(to-from)), 0), 1)
		return cmplx.Abs(complex(x, y)-from-complex(along, 0)*(to-from)) - width/2
	})
}

func (d *drawing) arrow(from, to complex128, width float64, c measure.Colour) {
	d.line(from, to, width, c)
	for _, turn := range []float64{-0.5, 0.5} {
		d.line(to, to+cmplx.Rect(6*width, cmplx.Phase(from-to)+turn), width, c)
	}
}

// text writes words side by side, each in its colour, with its baseline at y.
func (d *drawing) text(t testing.TB, x, y float64, text string, colours ...measure.Colour) {
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		t.Fatal(err)
	}
	face, _ := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 15 * d.scale, DPI: 72})
	pen := font.Drawer{Dst: d.img, Face: face, Dot: fixed.P(int(x*d.scale), int(y*d.scale))}
	var line []measure.Word
	for i, word := range strings.Fields(text) {
		c, box := colours[min(i, len(colours)-1)], d.rect(0, y-11, 1, 14)
		pen.Src, box.Min.X = image.NewUniform(color.RGBA{c.R, c.G, c.B, 255}), pen.Dot.X.Round()
		pen.DrawString(word)
		box.Max.X = pen.Dot.X.Round()
		pen.DrawString(" ")
		line = append(line, measure.Word{Box: box, Text: word})
	}
	d.lines = append(d.lines, line)
}

func (d *drawing) compress(t testing.TB) {
	var file bytes.Buffer
	if err := jpeg.Encode(&file, d.img, &jpeg.Options{Quality: 85}); err != nil {
		t.Fatal(err)
	}
	img, _ := jpeg.Decode(&file)
	d.compressed = true
	draw.Draw(d.img, d.img.Rect, img, image.Point{}, draw.Src)
}

func (d *drawing) measured(kinds ...measure.Kind) []measure.Element {
	return slices.DeleteFunc(measure.Picture(d.img, d.lines, d.compressed).Elements, func(e measure.Element) bool { return !slices.Contains(kinds, e.Kind) })
}

// atEveryScale runs a test at three scale factors, and on a JPEG. It draws, and returns the check to run then.
func atEveryScale(t *testing.T, background measure.Colour, test func(*testing.T, *drawing) (check func())) {
	for name, scale := range map[string]float64{"1x": 1, "1.5x": 1.5, "2x": 2, "JPEG": 1.5} {
		t.Run(name, func(t *testing.T) {
			d := newDrawing(420, 260, scale, background)
			check := test(t, d)
			if name == "JPEG" {
				d.compress(t)
			}
			check()
		})
	}
}
