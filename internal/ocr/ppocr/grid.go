package ppocr

import (
	"image"
	"math"
	"slices"

	"github.com/lendeye/lendeye/internal/ocr/ink"
)

// alignToGrid gives each glyph of a monospaced line its slot, and reports whether they fit.
// Spaces and underscores are taken from the ink, and so are the small signs that the recognisers skip.
func (l *line) alignToGrid(g ink.Grid) bool {
	left := float64(l.cell.Ink.Rect.Min.X)
	var chars []char
	var inked []int
	var middles []float64
	for middle := g.Start; middle < float64(l.cell.Ink.Rect.Dx()); middle += g.Pitch {
		c := space()
		c.X = left + middle - float64(l.area().Min.X)
		c.shape = l.cell.Extent(int(math.Round(left+middle-g.Pitch/2)), int(math.Round(left+middle+g.Pitch/2)))
		slot := l.cell.Slot(g, middle)
		if slot == '_' {
			c.Text = "_"
		} else if slot == 0 || 2*c.shape.Dx() > int(g.Pitch) { // a quotation mark is open in the middle
			c.Text, c.Confidence = l.skipped(c.shape), 0
			inked, middles = append(inked, len(chars)), append(middles, c.X)
		}
		chars = append(chars, c)
	}
	glyphs := slices.DeleteFunc(slices.Clone(l.glyphs), func(g glyph) bool { return isSpace(g) || g.Text == "_" })
	if i := slices.IndexFunc(glyphs, func(g glyph) bool { return g.Text == "…" }); i >= 0 && len(middles) >= len(glyphs)+2 {
		dot := func(offset float64) glyph { return glyph{Text: ".", X: glyphs[i].X + offset, Confidence: 1} }
		glyphs = slices.Replace(glyphs, i, i+1, dot(-g.Pitch), dot(0), dot(g.Pitch))
	}
	slots, ok := match(glyphs, middles, 0.8*g.Pitch)
	if !ok {
		return false
	}
	for i, slot := range slots {
		chars[inked[slot]].glyph = glyphs[i]
	}
	l.chars = chars
	return true
}

// match gives each glyph a place of its own, in order, and reports whether all are within reach.
func match(glyphs []glyph, places []float64, reach float64) (slots []int, ok bool) {
	next := 0
	for i, g := range glyphs {
		distance := func(slot int) float64 { return math.Abs(places[slot] - g.X) }
		// A place is skipped only if there are more than glyphs, and the next is clearly nearer.
		for len(places)-next > len(glyphs)-i && distance(next+1) < distance(next) && distance(next) > reach {
			next++
		}
		if next == len(places) || distance(next) > 1.5*reach {
			return nil, false
		}
		slots, next = append(slots, next), next+1
	}
	return slots, true
}

// skipped returns the sign that some ink with no glyph must be, or "" if that is not clear.
func (l *line) skipped(r image.Rectangle) string {
	baseline := l.baseline()
	flat, raised := r.Dy() <= 1+l.size/8, 2*(baseline-r.Max.Y) >= l.size
	switch {
	case l.isBar(r):
		return "|"
	case flat && r.Max.Y >= baseline && 2*r.Dx() > l.size:
		return "_"
	case flat && !raised && r.Max.Y < baseline-1 && r.Dx() >= 2*r.Dy() && r.Dx() < l.size*3/4:
		return "-"
	case abs(r.Max.Y-baseline) <= 1 && 3*max(r.Dx(), r.Dy()) <= l.size+1:
		return "."
	case raised && 3*r.Dy() <= l.size+2 && r.Dx() >= r.Dy()-1 && 2*r.Dx() <= l.size+1:
		return "`"
	}
	return ""
}
