package ppocr

import (
	"image"
	"math"
	"strings"
)

// A screenshot draws a character the same way each time. So where a digit and a letter look alike,
// one whose word leaves no doubt is a pattern for those in hashes and names.

// A pattern is the ink of a character, scaled to fit a square of samples.
type pattern struct {
	text    string
	size    image.Point
	samples [patternSide * patternSide]float64
}

const (
	patternSide = 9
	// mostPatterns bounds those kept of each character.
	mostPatterns = 60
	// Two drawings of one character are nearer than same, and nearer by apart than those of another.
	same, apart = 0.08, 0.04
)

// patternOf samples a character's ink around its centre of mass, which undoes shifts of less than a pixel.
func (l *line) patternOf(c char) pattern {
	r := c.shape.Inset(-1)
	if l.monospaced {
		r.Min.X, r.Max.X = c.shape.Min.X, c.shape.Max.X
	}
	at := func(x, y int) float64 {
		if !image.Pt(x, y).In(r) {
			return 0
		}
		return float64(l.cell.Ink.GrayAt(x, y).Y)
	}
	var mass float64
	var centre point
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			mass, centre = mass+at(x, y), centre+pt(float64(x), float64(y))*pt(at(x, y), 0)
		}
	}
	centre /= pt(mass, 0)
	p, step, total := pattern{text: c.Text, size: c.shape.Size()}, float64(c.shape.Dy())/(patternSide-1), 0.0
	for i := range p.samples {
		q := centre + pt(float64(i%patternSide-patternSide/2), float64(i/patternSide-patternSide/2))*pt(step, 0)
		for y := int(imag(q)-step) - 1; y <= int(imag(q)+step)+1; y++ {
			for x := int(real(q)-step) - 1; x <= int(real(q)+step)+1; x++ {
				reach := max(step, 1)
				p.samples[i] += at(x, y) * max(reach-math.Abs(float64(x)-real(q)), 0) * max(reach-math.Abs(float64(y)-imag(q)), 0)
			}
		}
		total += p.samples[i]
	}
	for i := range p.samples {
		p.samples[i] /= total
	}
	return p
}

// distance is 0 for equal patterns, and 1 for those with no ink in common.
func (p *pattern) distance(o *pattern) (d float64) {
	if abs(p.size.X-o.size.X) > 1 || abs(p.size.Y-o.size.Y) > 0 {
		return 1
	}
	for i, v := range p.samples {
		d += math.Abs(v-o.samples[i]) / 2
	}
	return d
}

// evident reports whether a character's word leaves no doubt of it: a number, or a word of letters.
func (l *line) evident(i int) bool {
	before, after := l.run(i)
	c, rest := l.chars[i], before+after
	switch {
	case c.settled:
		return true
	case among(c.glyph, "01"):
		return isNumber(rest) && strings.ContainsAny(rest, "23456789")
	case len(rest) < 3 || strings.ContainsAny(rest, "0123456789") || strings.Trim(rest, "abcdeflIO") == "":
		return false
	case among(c.glyph, "l"):
		return before != "" && after != "" && before[1:]+after == strings.ToLower(before[1:]+after)
	}
	return rest == strings.ToUpper(rest)
}

// compare settles each character that may be a digit or its twin by the patterns that the lines hold.
func compare(lines []*line) {
	type place struct {
		line *line
		char *char
	}
	patterns := map[string][]pattern{}
	var open []place
	for _, l := range lines {
		for i := range l.chars {
			switch c := &l.chars[i]; {
			case !among(c.glyph, "01lIO"):
			case l.evident(i):
				if c.settled = true; !c.shape.Empty() && len(patterns[c.Text]) < mostPatterns {
					patterns[c.Text] = append(patterns[c.Text], l.patternOf(*c))
				}
			case !c.shape.Empty():
				open = append(open, place{l, c})
			}
		}
	}
	for _, o := range open {
		own := o.line.patternOf(*o.char)
		nearest := func(texts string) (text string, least float64) {
			least = 1
			for _, t := range texts {
				for i := range patterns[string(t)] {
					if d := own.distance(&patterns[string(t)][i]); d < least {
						text, least = string(t), d
					}
				}
			}
			return text, least
		}
		for _, t := range [...]struct{ digit, letters string }{{"1", "lI"}, {"0", "O"}} {
			if !among(o.char.glyph, t.digit+t.letters) {
				continue
			}
			_, toDigit := nearest(t.digit)
			letter, toLetter := nearest(t.letters)
			switch {
			case toDigit < same && toLetter > toDigit+apart:
				o.char.settle(t.digit)
			case toLetter < same && toDigit > toLetter+apart && (o.char.Text == t.digit || o.char.Text == letter):
				o.char.settle(letter)
			}
		}
	}
}
