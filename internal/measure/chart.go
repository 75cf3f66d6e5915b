package measure

import (
	"cmp"
	"image"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A Bar is a box whose length can be read off an axis with numbers.
type Bar struct {
	Element
	// Label is the text at its foot.
	Label string
	// Value is written as the axis's numbers are, and is as exact as a pixel allows.
	Value string
}

// A tick is a number on an axis.
type tick struct {
	box            image.Rectangle
	value          float64
	prefix, suffix string
}

// An axis is a column of numbers that rise evenly towards the top.
type axis struct {
	ticks []tick // from the lowest
	// The value at y is perPixel * (zero - y).
	perPixel, zero float64
}

// mostTicks bounds the numbers among which an axis is looked for.
const mostTicks = 300

var number = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([$€£¥]?)(-?\d+(?:,\d{3})*(?:\.\d+)?)( ?[%a-zA-Z]{0,3})$`)
})

// Bars returns the bars of the scene's charts, upright or lying.
func (s Scene) Bars() []Bar {
	upright := func(r image.Rectangle) image.Rectangle { return r }
	// This turns an axis below lying bars into one beside upright bars.
	lying := func(r image.Rectangle) image.Rectangle { return image.Rect(-r.Max.Y, -r.Max.X, -r.Min.Y, -r.Min.X) }
	return append(s.bars(upright), s.bars(lying)...)
}

func (s Scene) bars(turn func(image.Rectangle) image.Rectangle) (bars []Bar) {
	var ticks []tick
	for _, t := range s.Of(Text) {
		if m := number().FindStringSubmatch(t.Text); m != nil && len(ticks) < mostTicks {
			value, _ := strconv.ParseFloat(strings.ReplaceAll(m[2], ",", ""), 64) // the pattern admits only numbers
			ticks = append(ticks, tick{turn(t.Box.Rectangle), value, m[1], m[3]})
		}
	}
	slices.SortStableFunc(ticks, func(a, b tick) int { return b.box.Min.Y - a.box.Min.Y })
	for len(ticks) > 0 {
		var column []tick
		first := ticks[0].box
		ticks = slices.DeleteFunc(ticks, func(t tick) bool {
			inColumn := t.box.Min.X < first.Max.X && first.Min.X < t.box.Max.X
			if inColumn {
				column = append(column, t)
			}
			return inColumn
		})
		if a, ok := axisAmong(column); ok {
			bars = append(bars, s.barsOn(a, turn)...)
		}
	}
	return bars
}

// axisAmong finds the line that most ticks are on, so that a misread number does no harm.
func axisAmong(column []tick) (a axis, ok bool) {
	middle := func(t tick) float64 { return float64(t.box.Min.Y+t.box.Max.Y) / 2 }
	column = column[:min(len(column), 30)]
	for i, low := range column {
		for _, high := range column[i+1:] {
			perPixel := (high.value - low.value) / (middle(low) - middle(high))
			on := slices.DeleteFunc(slices.Clone(column), func(t tick) bool {
				return math.Abs(middle(low)-middle(t)-(t.value-low.value)/perPixel) > 3
			})
			if perPixel > 0 && middle(low)-middle(high) > 20 && len(on) > len(a.ticks) {
				a.ticks = on
			}
		}
	}
	if len(a.ticks) < 3 || 2*len(a.ticks) <= len(column) {
		return a, false
	}
	low, high := a.ticks[0], a.ticks[len(a.ticks)-1]
	a.perPixel = (high.value - low.value) / (middle(low) - middle(high))
	for _, t := range a.ticks {
		a.zero += (middle(t) + t.value/a.perPixel) / float64(len(a.ticks))
	}
	return a, a.perPixel > 0
}

// barsOn returns the boxes beside an axis that stand on its zero or its lowest tick, hang from its zero, or are stacked.
func (s Scene) barsOn(a axis, turn func(image.Rectangle) image.Rectangle) (bars []Bar) {
	low, high := a.ticks[0], a.ticks[len(a.ticks)-1]
	foot, from := a.zero, 0.0
	if step := (high.value - low.value) / float64(len(a.ticks)-1); low.value > 1.5*step {
		foot, from = a.zero-low.value/a.perPixel, low.value
	}
	unit, texts := s.Unit(), s.Of(Text)
	near := func(y int, to float64) bool { return math.Abs(float64(y)-to) <= 2+float64(unit)/4 }
	decimals := max(0, -int(math.Floor(math.Log10(10*a.perPixel))))
	boxes := slices.DeleteFunc(s.Of(Panel), func(e Element) bool {
		plain := s.Background != nil && e.Fill.distance(*s.Background) < 16
		return plain || turn(e.Box.Rectangle).Min.X < low.box.Max.X
	})
	slices.SortStableFunc(boxes, func(a, b Element) int {
		p, q := turn(a.Box.Rectangle), turn(b.Box.Rectangle)
		return cmp.Or(abs(centre(p).X)-abs(centre(q).X), q.Max.Y-p.Max.Y)
	})
	for _, e := range boxes {
		b := turn(e.Box.Rectangle)
		bar, value := Bar{Element: e}, float64(b.Dy())*a.perPixel
		below := slices.IndexFunc(bars, func(o Bar) bool {
			r := turn(o.Box.Rectangle)
			return abs(r.Min.X-b.Min.X) <= 2 && abs(r.Max.X-b.Max.X) <= 2 && abs(r.Min.Y-b.Max.Y) <= 2
		})
		switch {
		case near(b.Max.Y, foot):
			value += from
		case near(b.Min.Y, a.zero) && low.value < 0:
			value = -value
		case below < 0:
			continue
		}
		bar.Label, bar.Value = footOf(b, low.box, texts, 8*unit+2*b.Dx(), turn), high.prefix+strconv.FormatFloat(value, 'f', decimals, 64)+high.suffix
		bars = append(bars, bar)
	}
	if len(bars) < 2 {
		return nil
	}
	return bars
}

// footOf returns the nearest text that is below a bar and the axis's lowest tick.
func footOf(bar, lowest image.Rectangle, texts []Element, reach int, turn func(image.Rectangle) image.Rectangle) (label string) {
	least, floor := reach, max(bar.Max.Y-2, centre(lowest).Y)
	for _, t := range texts {
		b := turn(t.Box.Rectangle)
		if distance := b.Min.Y - floor + abs(centre(b).X-centre(bar).X); b.Min.Y >= floor && b.Min.X > lowest.Max.X && distance < least {
			label, least = t.Text, distance
		}
	}
	return label
}
