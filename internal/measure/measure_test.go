package measure_test

import (
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	xdraw "golang.org/x/image/draw"

	"github.com/lendeye/lendeye/internal/measure"
)

var (
	white, black = colour("#ffffff"), colour("#111111")
	blue, red    = colour("#2563eb"), colour("#ff2a1f")
	page, rim    = colour("#e9edf2"), colour("#8a94a0")
)

func near(a *measure.Colour, b measure.Colour, within int) bool {
	d := func(a, b uint8) int { return int(max(a, b) - min(a, b)) }
	return a != nil && max(d(a.R, b.R), d(a.G, b.G), d(a.B, b.B)) <= within
}

func at(e measure.Element, r image.Rectangle) bool {
	return e.Box.In(r.Inset(-2)) && r.Inset(2).In(e.Box.Rectangle)
}

func show(elements []measure.Element) string {
	text, _ := json.Marshal(elements)
	return string(text)
}

func TestBoxesHaveTheirPlaceFillAndBorder(t *testing.T) {
	atEveryScale(t, page, func(t *testing.T, d *drawing) func() {
		d.bordered(20, 20, 380, 220, 8, white, rim)
		d.box(21, 70, 378, 1, 0, rim) // a rule under its head
		d.box(40, 100, 120, 36, 6, blue)
		d.text(t, 60, 123, "Save changes", white)
		d.box(40, 180, 200, 12, 6, red)
		return func() {
			got := d.measured(measure.Panel)
			if len(got) != 3 || !at(got[0], d.rect(20, 20, 380, 220)) || !near(got[0].Fill, white, 4) || !near(got[0].Border, rim, 40) ||
				!at(got[1], d.rect(40, 100, 120, 36)) || !near(got[1].Fill, blue, 8) || !at(got[2], d.rect(40, 180, 200, 12)) {
				t.Error(show(got))
			}
		}
	})
}

func TestATextEndsWhereItsColourDoes(t *testing.T) {
	atEveryScale(t, black, func(t *testing.T, d *drawing) func() {
		green := colour("#4ade80")
		d.text(t, 20, 40, "Build number passed today", white, white, green)
		return func() {
			got := d.measured(measure.Text)
			if len(got) != 2 || got[0].Text != "Build number" || !near(got[0].Colour, white, 48) || got[1].Text != "passed today" || !near(got[1].Colour, green, 70) {
				t.Error(show(got))
			}
		}
	})
}

func TestControlsHaveTheirStateAndNothingElseIsOne(t *testing.T) {
	atEveryScale(t, white, func(t *testing.T, d *drawing) func() {
		d.bordered(20, 20, 16, 16, 3, white, rim)
		d.box(20, 50, 16, 16, 3, blue)
		d.line(24+58i, 27+61i, 2, white)
		d.line(27+61i, 32+55i, 2, white)
		d.bordered(20, 80, 16, 16, 8, white, rim)
		d.box(20, 110, 16, 16, 8, blue)
		d.box(25, 115, 6, 6, 3, white)
		d.box(20, 140, 40, 20, 10, rim)
		d.box(22, 142, 16, 16, 8, white)
		d.box(20, 170, 40, 20, 10, blue)
		d.box(42, 172, 16, 16, 8, white)
		d.text(t, 80, 33, "Orders of 0 or more", black)
		d.box(300, 20, 16, 16, 0, red)  // a swatch
		d.box(300, 60, 16, 16, 8, blue) // a bullet
		d.box(300, 100, 40, 18, 0, rim) // a bar that is half full
		d.box(300, 100, 20, 18, 0, blue)
		return func() {
			var got []string
			for _, e := range d.measured(measure.Checkbox, measure.Radio, measure.Switch) {
				got = append(got, fmt.Sprint(e.Kind, " ", *e.On))
			}
			if want := "checkbox false, checkbox true, radio false, radio true, switch false, switch true"; strings.Join(got, ", ") != want {
				t.Errorf("got %v", got)
			}
		}
	})
}

func TestAMarkHasTheTextThatItEnclosesOrPointsTo(t *testing.T) {
	atEveryScale(t, white, func(t *testing.T, d *drawing) func() {
		d.text(t, 30, 40, "Total due today", black)
		d.outline(20, 20, 130, 32, 0, red)
		d.text(t, 30, 120, "Delete account", black)
		d.arrow(240+80i, 140+112i, 3, red)
		d.bordered(20, 180, 200, 36, 4, white, red) // an input with an error
		d.text(t, 30, 203, "not an address", black)
		d.line(260+230i, 400+150i, 3, blue) // a chart's line
		return func() {
			got := d.measured(measure.Mark)
			if len(got) != 2 || got[0].Shape != measure.Rectangle || got[0].Text != "Total due today" || !near(got[0].Colour, red, 40) ||
				got[1].Shape != measure.Arrow || got[1].Text != "Delete account" {
				t.Error(show(got))
			}
		}
	})
}

func TestAConnectorJoinsTwoBoxes(t *testing.T) {
	atEveryScale(t, white, func(t *testing.T, d *drawing) func() {
		for _, corner := range []complex128{20 + 20i, 280 + 20i, 20 + 180i} {
			d.bordered(real(corner), imag(corner), 110, 50, 4, page, rim)
			d.text(t, real(corner)+20, imag(corner)+30, "Service", black)
		}
		d.arrow(280+45i, 131+45i, 1.6, black)
		d.line(75+70i, 75+180i, 1.6, black)
		return func() {
			got, from := d.measured(measure.Connector), func(b *measure.Box) int { return int(math.Round(float64(b.Min.X) / d.scale / 10)) }
			if len(got) != 2 || got[0].Shape != measure.Arrow || from(got[0].From) != 28 || from(got[0].To) != 2 || got[1].Shape != measure.Line {
				t.Error(show(got))
			}
		}
	})
}

func blurredNoise(w, h, grain int) *image.RGBA {
	noise, img := image.NewRGBA(image.Rect(0, 0, w/grain, h/grain)), image.NewRGBA(image.Rect(0, 0, w, h))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix) // it cannot fail
	for i := 3; i < len(noise.Pix); i += 4 {
		noise.Pix[i] = 255
	}
	xdraw.BiLinear.Scale(img, img.Rect, noise, noise.Rect, draw.Src, nil)
	return img
}

func TestAPhotoHasNoElementsAndABlankPageOnlyItsColour(t *testing.T) {
	for _, grain := range []int{1, 8, 60} {
		if got := measure.Picture(blurredNoise(480, 360, grain), nil, false); got.Background != nil || len(got.Elements) > 0 {
			t.Errorf("with a grain of %d: %v and %s", grain, got.Background, show(got.Elements))
		}
	}
	if got := measure.Picture(newDrawing(300, 200, 1, page).img, nil, false); !near(got.Background, page, 0) || len(got.Elements) > 0 {
		t.Errorf("%v and %s", got.Background, show(got.Elements))
	}
}

func FuzzEveryElementIsInThePictureAndSurvivesJSON(f *testing.F) {
	f.Add(uint8(200), uint8(120), []byte{10, 10, 90, 40, 5, 200, 30, 60, 16, 16, 8, 90})
	f.Add(uint8(0), uint8(0), []byte{0, 0, 1, 1, 0, 0})
	f.Fuzz(func(t *testing.T, w, h uint8, shapes []byte) {
		d := newDrawing(float64(w)+1, float64(h)+1, 1, white)
		for s := range slices.Chunk(shapes[:min(len(shapes)/6, 20)*6], 6) {
			x, y, w, h, c := float64(s[0]), float64(s[1]), float64(s[2]), float64(s[3]), measure.Colour{R: s[5], G: s[5] * 7, B: s[5] * 31}
			switch s[4] % 4 {
			case 0:
				d.outline(x, y, w, h, 4, c)
			case 1:
				d.lines = append(d.lines, []measure.Word{{Box: d.rect(x, y, w/4+1, h/8+1), Text: "word"}})
			default:
				d.box(x, y, w, h, float64(s[4]/8), c)
			}
		}
		scene := measure.Picture(d.img, d.lines, false)
		var again []measure.Element
		if err := json.Unmarshal([]byte(show(scene.Elements)), &again); err != nil || len(again) > 0 && !reflect.DeepEqual(again, scene.Elements) {
			t.Errorf("%s came back as %s (%v)", show(scene.Elements), show(again), err)
		}
		for _, e := range scene.Elements {
			if !e.Box.In(d.img.Rect) {
				t.Errorf("%v is outside %v", e.Box, d.img.Rect)
			}
		}
	})
}

func BenchmarkPicture(b *testing.B) {
	screen, tiny := newDrawing(1920, 1080, 1, page), newDrawing(1920, 1080, 1, white)
	for i := range 60 {
		x, y := float64(20+i%6*310), float64(20+i/6*104)
		screen.bordered(x, y, 290, 90, 6, white, rim)
		screen.text(b, x+12, y+30, "Orders that are waiting for approval", black)
		screen.box(x+12, y+48, 90, 28, 4, blue)
	}
	for i := range 1920 / 14 * (1080 / 14) {
		draw.Draw(tiny.img, tiny.rect(float64(i%137*14), float64(i/137*14), 11, 11), image.NewUniform(color.RGBA{uint8(i * 37), uint8(i), 200, 255}), image.Point{}, draw.Src)
	}
	for name, d := range map[string]*drawing{"a screen": screen, "tiny boxes": tiny, "noise": {img: blurredNoise(1920, 1080, 1)}, "blobs": {img: blurredNoise(1920, 1080, 8)}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				measure.Picture(d.img, d.lines, false)
			}
		})
	}
}
