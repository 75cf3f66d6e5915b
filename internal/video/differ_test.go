package video

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// A screen is a small grey page to draw on.
type screen struct{ *image.Gray }

func newScreen() screen {
	s := screen{image.NewGray(image.Rect(0, 0, 161, 97))}
	return s.box(s.Rect, 230).box(image.Rect(100, 50, 161, 97), 60)
}

func (s screen) box(r image.Rectangle, grey uint8) screen {
	draw.Draw(s, r, image.NewUniform(color.Gray{grey}), image.Point{}, draw.Src)
	return s
}

func (s screen) text(face font.Face, text string) screen {
	(&font.Drawer{Dst: s, Src: image.Black, Face: face, Dot: fixed.P(10, 40)}).DrawString(text)
	return s
}

// pointer draws a white arrowhead with a black edge.
func (s screen) pointer(x, y int) screen {
	for row := range 19 {
		width := min(row+1, 12, 3*(19-row))
		s.box(image.Rect(x, y+row, x+width, y+row+1), 0).box(image.Rect(x+1, y+row, x+max(width-1, 1), y+row+1), 255)
	}
	return s
}

func (s screen) sample() *sample {
	return &sample{s.Rect.Size(), slices.Concat(s.Pix, bytes.Repeat([]byte{128}, 2*81*49))}
}

func typeface(t *testing.T, size float64) font.Face {
	parsed, err := opentype.Parse(goregular.TTF)
	if err != nil {
		t.Fatal(err)
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: 72})
	if err != nil {
		t.Fatal(err)
	}
	return face
}

func TestOneEditedDigitIsADifference(t *testing.T) {
	t.Parallel()
	for _, size := range []float64{13, 16, 28} {
		face := typeface(t, size)
		var samples []*sample
		for _, digit := range "0123456789" {
			s := newScreen().text(face, "n = "+string(digit)).sample()
			for i, other := range samples {
				if !differ(other, s) {
					t.Errorf("at %g px, %d and %c look the same", size, i, digit)
				}
			}
			samples = append(samples, s)
		}
	}
}

func TestWhatIsADifference(t *testing.T) {
	t.Parallel()
	face := typeface(t, 16)
	page := func() screen { return newScreen().text(face, "Save changes") }
	noisy, recoloured := page().pointer(20, 60), page().pointer(20, 60).sample()
	random := rand.New(rand.NewPCG(1, 2))
	for i, level := range noisy.Pix {
		noisy.Pix[i] = uint8(min(max(int(level)+random.IntN(41)-20, 0), 255))
	}
	for y := 60; y < 80; y += 2 {
		_, u, _ := recoloured.row(y, 110, 150)
		copy(u, bytes.Repeat([]byte{160}, len(u)))
	}
	for name, c := range map[string]struct {
		after *sample
		want  bool
	}{
		"noise":                         {noisy.sample(), false},
		"the pointer far off":           {page().pointer(70, 3).sample(), false},
		"the pointer nudged":            {page().pointer(23, 58).sample(), false},
		"the pointer on a dark panel":   {page().pointer(120, 70).sample(), false},
		"the pointer over text":         {page().pointer(40, 28).sample(), false},
		"a caret, and the pointer":      {page().pointer(70, 60).box(image.Rect(120, 25, 122, 43), 0).sample(), false},
		"a block caret":                 {page().pointer(20, 60).box(image.Rect(120, 25, 129, 43), 0).sample(), false},
		"a word, and the pointer":       {newScreen().text(face, "Save charges").pointer(70, 60).sample(), true},
		"a ticked box, and the pointer": {page().pointer(70, 60).box(image.Rect(130, 10, 140, 20), 0).sample(), true},
		"a faint highlight":             {page().pointer(20, 60).box(image.Rect(0, 0, 161, 20), 215).sample(), true},
		"a colour alone":                {recoloured, true},
	} {
		if got := differ(page().pointer(20, 60).sample(), c.after); got != c.want {
			t.Errorf("%s: differ is %t", name, got)
		}
	}
	dot := func(y int) *sample { return page().box(image.Rect(130, y, 142, y+12), 0).sample() }
	if !differ(dot(4), dot(30)) {
		t.Error("another radio button passed for the pointer")
	}
}

func TestAFrameIsTakenOnceThePictureHasSettled(t *testing.T) {
	t.Parallel()
	// Each letter is a sample, and they are a second apart.
	for samples, want := range map[string][]time.Duration{
		"a":            {0},
		"aaabcdddd":    {0, 5},
		"aaabaaa":      {0},
		"aabbaa":       {0, 2, 4},
		"aaab":         {0, 3},
		"abcdefghijkk": {0, 4, 8, 10},
	} {
		w := watcher{step: 1, patience: 4}
		for _, letter := range samples {
			s := newScreen()
			w.see(s.box(s.Rect, uint8(letter-'a')*20).sample())
		}
		if got := w.finish(time.Hour); !slices.Equal(got, want) {
			t.Errorf("%s: moments %d, want %d", samples, got, want)
		}
	}
}
