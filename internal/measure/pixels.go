package measure

import (
	"bytes"
	"image"
	"slices"
)

// noise is how far two pictures of the same thing may differ.
type noise struct {
	// Pixels are compared in square cells of this side. One differs if the brightness of any of
	// its pixels is off by more than peak, or its mean colour by more than mean.
	cell, peak, mean int
	// fill and edge are how far a box's colour and its sides may be off.
	fill, edge int
	rescaled   bool
}

func noiseOf(before, after Screenshot) noise {
	switch unit := after.Unit(); {
	case before.Rescaled:
		return noise{cell: max(unit/2, 6), peak: 255, mean: 44, fill: 4, edge: 1 + unit/12, rescaled: true}
	case before.Lossy || after.Lossy:
		return noise{cell: 8, peak: 64, mean: 10, fill: 4, edge: 1}
	}
	return noise{cell: 4, peak: 24, mean: 2, fill: 1}
}

func (n noise) exact() bool { return n.edge == 0 }

// differ reports whether an area of the later picture is unlike the earlier one moved by some distance.
func (c *comparison) differ(r image.Rectangle, by image.Point) bool {
	r = r.Intersect(c.after.Rect)
	both := r.Intersect(c.before.Rect.Add(by))
	if 2*area(both) < area(r) {
		return true
	}
	if c.equal(both, by) {
		return false
	}
	side := c.noise.cell
	for y := both.Min.Y; y < both.Max.Y; y += side {
		for x := both.Min.X; x < both.Max.X; x += side {
			if c.cellDiffers(image.Rect(x, y, x+side, y+side).Intersect(both), by) {
				return true
			}
		}
	}
	return false
}

// equal takes an area that is in both pictures.
func (c *comparison) equal(r image.Rectangle, by image.Point) bool {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		if !bytes.Equal(c.after.Pix[c.after.PixOffset(r.Min.X, y):][:4*r.Dx()], c.before.Pix[c.before.PixOffset(r.Min.X-by.X, y-by.Y):][:4*r.Dx()]) {
			return false
		}
	}
	return true
}

// cellDiffers compares each pixel under the shift that suits it best, so that a cell may lie across the edge of what has moved.
func (c *comparison) cellDiffers(cell image.Rectangle, shifts ...image.Point) bool {
	var r, g, b int
	for y := cell.Min.Y; y < cell.Max.Y; y++ {
		for x := cell.Min.X; x < cell.Max.X; x++ {
			is, was := c.after.at(x, y), c.before.at(x-shifts[0].X, y-shifts[0].Y)
			for i := 1; i < len(shifts) && was != is; i++ {
				if other := c.before.at(x-shifts[i].X, y-shifts[i].Y); other.distance(is) < was.distance(is) {
					was = other
				}
			}
			if abs(is.luma()-was.luma()) > c.noise.peak {
				return true
			}
			r, g, b = r+int(is.R)-int(was.R), g+int(is.G)-int(was.G), b+int(is.B)-int(was.B)
		}
	}
	return distanceOf(r, g, b) > c.noise.mean*c.noise.cell*c.noise.cell
}

// sidesChanged counts the sides of a box that differ.
func (c *comparison) sidesChanged(r image.Rectangle, by image.Point) (n int) {
	half := c.noise.cell / 2
	out, in := r.Inset(-half), r.Inset(half)
	for _, side := range [...]image.Rectangle{
		image.Rect(out.Min.X, in.Min.Y, in.Min.X, in.Max.Y), image.Rect(in.Max.X, in.Min.Y, out.Max.X, in.Max.Y),
		image.Rect(in.Min.X, out.Min.Y, in.Max.X, in.Min.Y), image.Rect(in.Min.X, in.Max.Y, in.Max.X, out.Max.Y),
	} {
		if c.differ(side, by) {
			n++
		}
	}
	return n
}

// refilled reports whether the colour just inside a box differs.
func (c *comparison) refilled(r image.Rectangle, by image.Point) bool {
	slack, short := c.noise.fill, min(r.Dx(), r.Dy())
	if !c.noise.exact() && short < 5*c.noise.cell { // compression leaves no part of it clean
		slack *= 4
	}
	r = r.Inset(min(c.noise.cell, short/3))
	return c.after.around(r).distance(c.before.around(r.Sub(by))) > slack
}

func (c *comparison) cornerChanged(r image.Rectangle, by image.Point) bool {
	return c.differ(image.Rectangle{r.Min, r.Min.Add(image.Pt(c.after.unit, c.after.unit))}, by)
}

// bestShift returns the shift within two pixels of a guess under which some areas differ least.
func (c *comparison) bestShift(areas []image.Rectangle, guess image.Point) (best image.Point) {
	if !slices.ContainsFunc(areas, func(r image.Rectangle) bool { return c.differ(r, guess) }) && c.noise.exact() {
		return guess
	}
	least := -1
	for i := range 25 {
		by, sum := guess.Add(image.Pt(i%5-2, i/5-2)), 0
		for _, r := range areas {
			r.Max = image.Pt(min(r.Max.X, r.Min.X+160), min(r.Max.Y, r.Min.Y+80))
			for y := r.Min.Y; y < r.Max.Y && (least < 0 || sum <= least); y++ {
				for x := r.Min.X; x < r.Max.X; x++ {
					sum += abs(c.after.at(x, y).luma() - c.before.at(x-by.X, y-by.Y).luma())
				}
			}
		}
		if least < 0 || sum < least || sum == least && length(by.Sub(guess)) < length(best.Sub(guess)) {
			best, least = by, sum
		}
	}
	return best
}

// changedAreas returns the bounds of what differs under every shift, away from some areas that are explained.
func (c *comparison) changedAreas(explained []image.Rectangle) (areas []image.Rectangle) {
	both, side, unit := c.after.Rect.Intersect(c.before.Rect), c.noise.cell, c.after.unit
	skip := index[bool]{}
	for _, r := range explained {
		skip.add(r.Inset(-unit), true) // with its shadow
	}
	if view := c.scroll.view; !view.Empty() {
		skip.add(c.scroll.revealed.Inset(-side), true)
		skip.add(image.Rect(view.Min.X, view.Min.Y, view.Max.X, view.Min.Y+unit), true) // a header's shadow
		skip.add(image.Rect(both.Max.X-3*unit/2, 0, both.Max.X, both.Max.Y), true)      // a scroll bar
	}
	var runs []run
	for y := 0; y < both.Max.Y; y += side {
		band := image.Rect(0, y, both.Max.X, y+side).Intersect(both)
		if c.equal(band, image.Point{}) {
			continue
		}
		for x := 0; x < both.Max.X; x += side {
			cell := image.Rect(x, y, x+side, y+side).Intersect(both)
			if c.equal(cell, image.Point{}) || len(skip.near(cell)) > 0 || !c.cellDiffers(cell, c.shifts...) {
				continue
			}
			if last := len(runs) - 1; last >= 0 && int(runs[last].y) == y/side && x/side-int(runs[last].end) <= unit/side {
				runs[last].end = int32(x/side + 1)
			} else {
				runs = append(runs, run{y: int32(y / side), start: int32(x / side), end: int32(x/side + 1)})
			}
		}
	}
	for _, r := range join(runs, 255, 1, image.Pt(1, 1)) {
		if r.area == 1 && !c.noise.exact() { // compression leaves a stray cell now and then
			continue
		}
		areas = mergeInto(areas, image.Rectangle{r.bounds.Min.Mul(side), r.bounds.Max.Mul(side)}.Intersect(both), unit)
	}
	return areas
}

// mostAreas bounds the changed areas that are told apart.
const mostAreas = 24

// mergeInto adds a rectangle to some that are apart, as one with those that it comes near.
func mergeInto(areas []image.Rectangle, r image.Rectangle, reach int) []image.Rectangle {
	for {
		i := slices.IndexFunc(areas, func(o image.Rectangle) bool { return gap(o, r) <= reach })
		if i < 0 && len(areas) < mostAreas {
			return append(areas, r)
		} else if i < 0 {
			i = len(areas) - 1
		}
		r, areas = r.Union(areas[i]), slices.Delete(areas, i, i+1)
	}
}
