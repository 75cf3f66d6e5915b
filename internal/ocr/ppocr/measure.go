package ppocr

import (
	"image"
	"slices"
	"strings"
)

const alphanumeric = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

func (l *line) baseline() int { return l.cell.Ink.Rect.Min.Y + l.cell.Baseline }

// isBar reports whether a shape is a thin stroke from the top of the line to below it.
func (l *line) isBar(r image.Rectangle) bool {
	return 4*r.Dx() <= r.Dy() && r.Dy() >= l.size && 8*(r.Max.Y-l.baseline()) >= l.size && l.unbroken(r)
}

// unbroken reports whether a shape has ink all down its middle, as an exclamation mark or a bracket has not.
func (l *line) unbroken(r image.Rectangle) bool {
	x := r.Min.X + r.Max.X - 1 // doubled
	for y := r.Min.Y + 1; y < r.Max.Y-1; y++ {
		if max(l.cell.Ink.GrayAt(x/2, y).Y, l.cell.Ink.GrayAt((x+1)/2, y).Y) < 100 {
			return false
		}
	}
	return true
}

// height returns the usual height of those of some characters that are in the line, or 0.
func (l *line) height(of string) float64 {
	var heights []int
	for _, c := range l.chars {
		if !c.shape.Empty() && among(c.glyph, of) {
			heights = append(heights, c.shape.Dy())
		}
	}
	if len(heights) == 0 {
		return 0
	}
	slices.Sort(heights)
	return float64(heights[len(heights)/2])
}

// measure settles the characters that differ only in height or in a mark within them.
func (l *line) measure() {
	small, capital := l.height("aemnr"), l.height("ABDEFGHKLMNRTY23456789bdhk")
	for i := range l.chars {
		c := &l.chars[i]
		if c.shape.Empty() {
			continue
		}
		h := float64(c.shape.Dy())
		tall := (l.monospaced || l.size >= 14) && small > 0 && h >= 1.22*small && h >= 0.85*capital
		short := capital > 0 && h <= 0.82*capital && (small == 0 || h <= 1.12*small)
		switch {
		case among(c.glyph, "Il1|丨｜") && l.isBar(c.shape) && h > capital:
			c.settle("|")
		case abs(c.shape.Max.Y-l.baseline()) > 1+l.size/12:
		case among(c.glyph, "cosuvwxz") && tall:
			c.Text = strings.ToUpper(c.Text)
		case among(c.glyph, "COSUVWXZ") && short:
			c.settle(strings.ToLower(c.Text))
		case among(c.glyph, "0o") && short && l.amongLetters(i):
			c.settle("o")
		}
		switch {
		case among(c.glyph, "0OØΘθ") && l.marked(c.shape):
			c.settle("0")
		case among(c.glyph, "0") && l.amongLetters(i):
			c.Text, c.Confidence = "O", 1
		}
	}
}

func (c *char) settle(text string) { c.Text, c.Confidence, c.settled = text, 1, true }

// marked reports whether a ring has a dot or a slash in it, as a zero has in most fonts for code.
func (l *line) marked(r image.Rectangle) bool {
	x, y := r.Min.X+r.Max.X, r.Min.Y+r.Max.Y // doubled
	ink := 0
	for _, p := range [...]image.Point{{x / 2, y / 2}, {(x - 1) / 2, y / 2}, {x / 2, (y - 1) / 2}, {(x - 1) / 2, (y - 1) / 2}} {
		ink += int(l.cell.Ink.GrayAt(p.X, p.Y).Y)
	}
	return l.monospaced && r.Dx() >= 5 && ink > 4*60
}

// run returns the ASCII letters and digits before and after a character, up to the next of another kind.
func (l *line) run(i int) (before, after string) {
	for j := i - 1; j >= 0 && among(l.chars[j].glyph, alphanumeric); j-- {
		before = l.chars[j].Text + before
	}
	for j := i + 1; j < len(l.chars) && among(l.chars[j].glyph, alphanumeric); j++ {
		after += l.chars[j].Text
	}
	return before, after
}

// amongLetters reports whether a character stands in a word with no digit but zeros, and
// does not end a name such as eth0.
func (l *line) amongLetters(i int) bool {
	before, after := l.run(i)
	rest := before + after
	if strings.ContainsAny(rest, "123456789") || len(strings.Trim(rest, "0")) < 2 || strings.Trim(rest, "0xabcdefABCDEF") == "" {
		return false
	}
	return strings.Trim(after, "0") != "" || l.monospaced && rest == strings.ToUpper(rest)
}
