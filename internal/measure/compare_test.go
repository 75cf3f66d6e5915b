package measure_test

import (
	"fmt"
	"image"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/measure"
)

func (d *drawing) screenshot() measure.Screenshot {
	return measure.Screenshot{Pixels: d.img, Scene: measure.Picture(d.img, d.lines, d.compressed)}
}

// A list is a header over some rows and a button.
type list struct {
	scrolled, lower, radius float64
	fill, ink               measure.Colour
	third                   string
	banner, noButton        bool
}

func (l list) draw(t testing.TB, d *drawing) *drawing {
	y := 70 - l.scrolled
	write := func(x, y float64, text string, c measure.Colour) {
		if y > 55 && y < 255 {
			d.text(t, x, y, text, c)
		}
	}
	write(20, y, "Open orders", black)
	if l.banner {
		d.box(20, y+10, 380, 26, 0, red)
		y += 30
	}
	for i, name := range []string{"Steel rakes", "Hose reels", l.third, "Plant pots", "Seed trays", "Garden forks", "Raised beds", "Watering cans", "Pruning shears"} {
		write(20, y+30*float64(i+1), name, l.ink)
	}
	if !l.noButton {
		d.box(280, y+70+l.lower, 110, 36, l.radius, l.fill)
		write(305, y+93+l.lower, "Approve", white)
	}
	d.box(0, 0, 420, 40, 0, black)
	d.text(t, 20, 26, "Garden shop", white)
	return d
}

func TestEachKindOfChangeIsToldAndNothingElse(t *testing.T) {
	plain := list{fill: blue, ink: black, third: "Spades 12", radius: 10}
	for name, c := range map[string]struct {
		change   func(*list)
		want     string
		by       float64
		scrolled float64
	}{
		"nothing":  {change: func(*list) {}},
		"a move":   {change: func(l *list) { l.lower = 4 }, want: "moved Approve", by: 4},
		"a fill":   {change: func(l *list) { l.fill = colour("#15803d") }, want: "fill Approve"},
		"corners":  {change: func(l *list) { l.radius = 0 }, want: "radius Approve"},
		"a digit":  {change: func(l *list) { l.third = "Spades 17" }, want: "text Spades 17"},
		"a button": {change: func(l *list) { l.noButton = true }, want: "removed Approve"},
		"a scroll": {change: func(l *list) { l.scrolled = 60 }, want: "added Raised beds, added Watering cans", scrolled: 60},
	} {
		t.Run(name, func(t *testing.T) {
			atEveryScale(t, white, func(t *testing.T, d *drawing) func() {
				before, changed := plain.draw(t, newDrawing(420, 260, d.scale, white)), plain
				c.change(&changed)
				changed.draw(t, d)
				return func() {
					got := measure.Compare(before.screenshot(), d.screenshot())
					var told []string
					for _, change := range got.Changes {
						if told = append(told, fmt.Sprint(change.What, " ", change.Label)); change.By != image.Pt(0, int(c.by*d.scale)) {
							t.Errorf("%s moved by %v", change.Label, change.By)
						}
					}
					if strings.Join(told, ", ") != c.want || got.Scrolled != image.Pt(0, int(c.scrolled*d.scale)) || got.Large || got.Unexplained {
						t.Errorf("got %q and %+v", told, got)
					}
				}
			})
		})
	}
}

func TestWhatABannerPushesDownHasMovedAndNotScrolled(t *testing.T) {
	l := list{fill: blue, ink: black, third: "Spades"}
	before := l.draw(t, newDrawing(420, 260, 1, white))
	l.banner = true
	got := measure.Compare(before.screenshot(), l.draw(t, newDrawing(420, 260, 1, white)).screenshot())
	pushed := slices.IndexFunc(got.Changes, func(c measure.Change) bool { return c.Label == "Hose reels" && c.By == image.Pt(0, 30) })
	if got.Scrolled != (image.Point{}) || got.Changes[0].What != measure.Added || pushed < 0 {
		t.Errorf("got %+v", got)
	}
}

func TestALineThatIsReadInOtherPiecesHasChangedAndNotMoved(t *testing.T) {
	before, after := newDrawing(420, 260, 1, white), newDrawing(420, 260, 1, white)
	before.text(t, 20, 40, "total = price + tax", black)
	after.text(t, 20, 40, "total = price ~ tax", black, black, black, red, black)
	got := measure.Compare(before.screenshot(), after.screenshot()).Changes
	if len(got) == 0 || got[0].Was != "total = price + tax" || got[0].Is != "total = price ~ tax" || got[0].By != (image.Point{}) {
		t.Errorf("got %+v", got)
	}
}

func TestADimmedPageDiffersLargely(t *testing.T) {
	l := list{fill: blue, ink: black, third: "Spades"}
	got := measure.Compare(l.draw(t, newDrawing(420, 260, 1, white)).screenshot(), l.draw(t, newDrawing(420, 260, 1, rim)).screenshot())
	if !got.Large || got.Changes[0].Kind != measure.Background || got.Changes[0].Is != rim.String() {
		t.Errorf("got %+v", got)
	}
}

func TestTwoPhotosDifferLargely(t *testing.T) {
	got := measure.Compare((&drawing{img: blurredNoise(300, 200, 4)}).screenshot(), (&drawing{img: blurredNoise(300, 200, 9)}).screenshot())
	if !got.Large || !got.Unexplained {
		t.Errorf("got %+v", got)
	}
}

func TestBarsAreReadOffTheirAxis(t *testing.T) {
	values := []float64{35, 120, 80}
	for _, lying := range []bool{false, true} {
		atEveryScale(t, white, func(t *testing.T, d *drawing) func() {
			for value := 0.0; value <= 150; value += 50 {
				if label := fmt.Sprint(value); lying {
					d.text(t, 80+2*value-4.2*float64(len(label)), 245, label, black)
				} else {
					d.text(t, 45-8.4*float64(len(label)), 215.5-value, label, black)
				}
			}
			for i, value := range values {
				if at, name := 70*float64(i), fmt.Sprint("Q", i+1); lying {
					d.box(80, 20+at, 2*value, 40, 0, blue)
					d.text(t, 40, 45+at, name, black)
				} else {
					d.box(90+at, 210-value, 40, value, 0, blue)
					d.text(t, 100+at, 235, name, black)
				}
			}
			return func() {
				bars := d.screenshot().Bars()
				for i, want := range values {
					at := slices.IndexFunc(bars, func(b measure.Bar) bool { return b.Label == fmt.Sprint("Q", i+1) })
					var got float64
					if at >= 0 {
						_, _ = fmt.Sscan(bars[at].Value, &got)
					}
					if len(bars) != len(values) || math.Abs(got-want) > 2 {
						t.Errorf("lying %v: Q%d is %v among %d bars", lying, i+1, got, len(bars))
					}
				}
			}
		})
	}
}

func TestAnOutlineIsFoundThoughAnArrowTouchesIt(t *testing.T) {
	atEveryScale(t, white, func(t *testing.T, d *drawing) func() {
		d.text(t, 250, 60, "$4,310.00", black)
		d.outline(235, 35, 110, 40, 0, red)
		d.arrow(100+220i, 236+74i, 3, red)
		return func() {
			if marks := d.measured(measure.Mark); len(marks) != 1 || marks[0].Text != "$4,310.00" || !at(marks[0], d.rect(235, 35, 110, 40)) {
				t.Error(show(marks))
			}
		}
	})
}

func FuzzAnyTwoPicturesCompareTheSameWayTwice(f *testing.F) {
	f.Add([]byte{3, 4, 40, 20, 1, 9, 30, 50, 22, 2}, []byte{3, 9, 40, 20, 1}, uint8(200), false)
	f.Add([]byte{0, 0, 255, 255, 4, 1, 1, 1, 1, 3}, []byte{20, 20, 9, 9, 3, 20, 60, 90, 30, 7}, uint8(3), true)
	draw := func(t *testing.T, shapes []byte, height uint8) measure.Screenshot {
		d := newDrawing(200, 1+float64(height), 1, white)
		for s := range slices.Chunk(shapes[:min(len(shapes), 100)/5*5], 5) {
			x, y, c := float64(s[0]), float64(s[1]), []measure.Colour{black, blue, red, page}[s[4]%4]
			if d.box(x, y, float64(s[2]), float64(s[3]), 0, c); s[4]%3 == 0 {
				d.text(t, x, y, fmt.Sprint(s[4]), c)
			}
		}
		return d.screenshot()
	}
	f.Fuzz(func(t *testing.T, first, second []byte, height uint8, rescaled bool) {
		before, after := draw(t, first, 200), draw(t, second, height)
		before.Rescaled = rescaled
		if once, twice := measure.Compare(before, after), measure.Compare(before, after); !reflect.DeepEqual(once, twice) {
			t.Errorf("%+v and %+v", once, twice)
		}
		if same := measure.Compare(after, after); len(same.Changes) > 0 {
			t.Errorf("a picture differs from itself: %+v", same)
		}
		after.Bars()
	})
}
