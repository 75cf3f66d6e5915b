package ppocr

import (
	"image"
	"slices"
)

// A cover finds the lines at a place.
type cover map[int][]*line // by band of rows

const coverBand = 16

// newCover returns a cover of the lines that pass a test, or of all if it is nil.
func newCover(lines []*line, test func(*line) bool) cover {
	c := cover{}
	for _, l := range lines {
		if test != nil && !test(l) {
			continue
		}
		r := l.area()
		for band := r.Min.Y / coverBand; band <= r.Max.Y/coverBand; band++ {
			c[band] = append(c[band], l)
		}
	}
	return c
}

// at returns the line at a pixel, or nil.
func (c cover) at(x, y int) *line {
	for _, l := range c[y/coverBand] {
		if l.box.contains(pt(float64(x)+0.5, float64(y)+0.5)) {
			return l
		}
	}
	return nil
}

// near returns the lines that reach into a rectangle.
func (c cover) near(r image.Rectangle) (lines []*line) {
	for band := r.Min.Y / coverBand; band <= r.Max.Y/coverBand; band++ {
		for _, l := range c[band] {
			// A line is in several bands, and is taken from the first.
			if area := l.area(); area.Overlaps(r) && band == max(area.Min.Y, r.Min.Y)/coverBand {
				lines = append(lines, l)
			}
		}
	}
	return lines
}

// extend lengthens a level box over the lines that it reaches into. The detector may have been
// shown only the part that they lack.
func (c cover) extend(b box) box {
	if b.direction != 1 {
		return b
	}
	r := b.bounds(0, b.width)
	for _, l := range c.near(r) {
		if o := l.area(); l.box.direction == 1 && 3*r.Intersect(o).Dy() > 2*max(r.Dy(), o.Dy()) {
			r.Min.X, r.Max.X = min(r.Min.X, o.Min.X), max(r.Max.X, o.Max.X)
		}
	}
	return level(r)
}

// explains reports whether the lines leave no letter of a core, in a shrunk copy, unread.
func (c cover) explains(core core, shrink int) bool {
	b := core.box().scaled(float64(shrink))
	longest, length := 0.0, 0.0
	for x := 0.0; x < b.width; x++ {
		length++
		if p := b.at(x, b.height/2); c.at(int(real(p)), int(imag(p))) != nil {
			length = 0
		}
		longest = max(longest, length)
	}
	return longest < min(0.4*b.grown().height, b.width/2)
}

// confirm notes that the detector sees text in the lines under a core.
func (c cover) confirm(core core) {
	likelihood := core.likelihood()
	for _, r := range core {
		for _, x := range [...]int{r.start, (r.start + r.end) / 2, r.end - 1} {
			if l := c.at(x, r.y); l != nil {
				l.likelihood = max(l.likelihood, likelihood)
			}
		}
	}
}

// merge returns the lines with those found by the detector. One of those takes the place of
// the lines within it if it reads more, and is otherwise dropped.
func merge(lines, found []*line) []*line {
	gone := map[*line]bool{}
	index := newCover(lines, nil)
	for _, f := range found {
		var rivals []*line
		theirs := 0.0
		for _, l := range index.near(f.area()) {
			if !gone[l] && (f.box.contains(l.box.centre) || l.box.contains(f.box.centre)) {
				rivals, theirs = append(rivals, l), theirs+max(evidence(l.glyphs), 0)
			}
		}
		if len(rivals) > 0 && (evidence(f.glyphs) < theirs+0.5 || f.unread() > 0) {
			gone[f] = true
			for _, l := range rivals {
				l.likelihood = max(l.likelihood, f.likelihood)
			}
			continue
		}
		for _, l := range rivals {
			gone[l] = true
		}
	}
	return slices.DeleteFunc(slices.Concat(lines, found), func(l *line) bool { return gone[l] })
}
