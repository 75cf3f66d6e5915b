package ink

import (
	"image"
	"image/draw"
	"slices"

	"github.com/lendeye/lendeye/internal/picture/resample"
)

// Restore returns c with the stems that were erased from it, and whether there were any. A
// bold or pale stem looks like a rule until the line around it is known. Top and bottom are
// rows of the picture just outside that line, whose letters are size high.
func (c Cell) Restore(picture resample.Plane, size, top, bottom int) (Cell, bool) {
	top, bottom = max(top, 0), min(bottom, picture.Height-1)
	green := min(1, picture.Channels-1)
	grey := func(x, y int) int { return int(picture.Row(y)[x*picture.Channels+green]) }
	baseline := c.Ink.Rect.Min.Y + c.Baseline
	// A stem differs from what is above and below the line, which a border does not.
	stem := func(x, y int) bool {
		v, above, below := grey(x, y), grey(x, top), grey(x, bottom)
		return min(abs(v-above), abs(v-below)) >= visible && (v > above) == (v > below)
	}
	var stems []image.Rectangle
	for x := max(c.Ink.Rect.Min.X-size*3/4, 0); x < min(c.Ink.Rect.Max.X+size*3/4, picture.Width); x++ {
		from, to := baseline-size/2, baseline-size/2
		if from <= top || to >= bottom || c.Ink.GrayAt(x, from).Y >= visible {
			continue
		}
		for stem(x, from-1) {
			from--
		}
		for stem(x, to) {
			to++
		}
		switch r, n := image.Rect(x, from, x+1, to), len(stems)-1; {
		case 10*r.Dy() < 6*size || to < baseline-1:
		case n >= 0 && stems[n].Max.X == x:
			stems[n] = stems[n].Union(r)
		default:
			stems = append(stems, r)
		}
	}
	if stems == nil {
		return c, false
	}
	return c.with(stems), true
}

// with returns c with some solid shapes added.
func (c Cell) with(shapes []image.Rectangle) Cell {
	old, bounds := c.Ink, c.Ink.Rect
	for _, r := range shapes {
		bounds = bounds.Union(r.Inset(-1))
	}
	c.Ink, c.Baseline = image.NewGray(bounds), c.Baseline+old.Rect.Min.Y-bounds.Min.Y
	draw.Draw(c.Ink, old.Rect, old, old.Rect.Min, draw.Src)
	for _, r := range shapes {
		draw.Draw(c.Ink, r, image.White, image.Point{}, draw.Src)
	}
	c.Shapes = slices.Concat(c.Shapes, shapes)
	slices.SortStableFunc(c.Shapes, func(a, b image.Rectangle) int { return a.Min.X - b.Min.X })
	c.middles = slices.Clone(c.middles)
	for i := range c.middles {
		c.middles[i] += float64(old.Rect.Min.X - bounds.Min.X)
	}
	return c
}
