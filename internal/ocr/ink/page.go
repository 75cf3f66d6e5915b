// Package ink finds level lines of text on plain backgrounds, to the pixel. It turns any
// colours into ink, erases fills and rules, and gathers the shapes that are left into lines.
package ink

import (
	"image"
	"slices"
)

const (
	// A larger picture is shrunk first. Its text, if a person can read it, survives that.
	maxShortSide, maxWidth, maxPixels = 4096, 16384, 64 << 20
	// A long picture is searched in bands, which overlap by more than a line.
	bandPixels, bandOverlap = 6 << 20, 256
	// zoom is the step between the copies in which ever larger letters are sought.
	zoom = 4
	// shortestShrunk is the least letter height in such a copy. Smaller ones are read from the copy before.
	shortestShrunk = 9
	// maxShapes is several times the letters that can be read within a turn's deadline.
	maxShapes = 200_000
	// maxPatches and maxSpans bound the memory that a fine texture takes in one band.
	maxPatches, maxSpans = 2 * maxShapes, 1 << 19
)

// A Page is the lines of text that were found in a picture, cut out and ready to read.
type Page struct {
	Lines []Line
	// Cut means that there was more than could be kept.
	Cut bool
}

// A Line is a row of cells that share a baseline and a size.
type Line struct {
	Cells []Cell
	Size  int // the height of its taller letters, in the cells' own pixels
	Scale int // how many of the picture's pixels make one of those
}

// A Cell is a stretch of text with no wide gap in it.
type Cell struct {
	Ink      *image.Gray // its bounds are its place
	Baseline int         // from its top
	Clean    bool        // it stands on a plain background, unlike most of what only looks like text
	// Shapes are its letters, parts of them, and letters that touch, from left to right.
	Shapes []image.Rectangle

	middles []float64 // of its letters, from its left
}

// Place returns where one of the line's cells is in the picture.
func (l Line) Place(c Cell) image.Rectangle {
	r := c.Ink.Rect.Inset(1)
	return image.Rectangle{r.Min.Mul(l.Scale), r.Max.Mul(l.Scale)}
}

// Level reports whether one of the line's cells is no higher than level text is.
func (l Line) Level(c Cell) bool { return c.Ink.Rect.Dy() <= 2*l.Size+4 }

// Find finds the lines of text in img. It keeps no reference to img.
func Find(img image.Image) Page {
	bounds, shrink := img.Bounds(), 1
	for min(bounds.Dx(), bounds.Dy()) > maxShortSide*shrink || bounds.Dx() > maxWidth*shrink || bounds.Dx()*bounds.Dy() > maxPixels*shrink*shrink {
		shrink++
	}
	w, h := bounds.Dx()/shrink, bounds.Dy()/shrink
	if w < shortest || h < shortest {
		return Page{}
	}

	var p Page
	budget, band := maxShapes, max(bandPixels/w/bandOverlap, 2)*bandOverlap
	for top := 0; top < h && !p.Cut; top += band {
		from, to := max(top-bandOverlap, 0), min(top+band+bandOverlap, h)
		t := tonesOf(img, image.Rect(0, from*shrink, w*shrink, to*shrink).Add(bounds.Min), shrink)
		for scale := 1; min(t.w, t.h) >= shortest && scale <= zoom*zoom; scale, t = scale*zoom, t.shrunk(zoom) {
			ink := t.ink()
			shapes, cut := shapesOf(ink)
			p.Cut = p.Cut || cut
			if budget -= len(shapes); budget < 0 {
				shapes, p.Cut = shapes[:max(len(shapes)+budget, 0)], true
			}
			for _, shapes := range rowsOf(phrasesOf(shapes)) {
				row := newGroup(shapes)
				middle := from + scale*(row.Min.Y+row.Max.Y)/2
				if middle >= top && middle < top+band && (scale == 1 || row.size >= shortestShrunk) {
					p.add(ink, row, scale, from/scale)
				}
			}
		}
	}
	return p
}

// add cuts a row out of the ink of a band that starts at top.
func (p *Page) add(ink *image.Gray, row group, scale, top int) {
	l := Line{Size: max(row.size, shortest), Scale: scale}
	cells, baseline := cellsOf(row), row.baseline()
	amongText := slices.ContainsFunc(cells, func(g group) bool { return g.lettered() && clean(ink, g) })
	for _, g := range cells {
		c := Cell{Ink: cutOut(ink, g), Clean: amongText || clean(ink, g)}
		if c.Baseline = baseline - c.Ink.Rect.Min.Y; g.letters() >= 3 {
			c.Baseline = g.baseline() - c.Ink.Rect.Min.Y
		}
		for _, s := range g.shapes {
			c.Shapes = append(c.Shapes, s.Add(image.Pt(0, top)))
			if s.Dx() <= row.size*5/4 { // or it is several letters
				c.middles = append(c.middles, float64(s.Min.X+s.Max.X)/2-float64(c.Ink.Rect.Min.X))
			}
		}
		if c.Clean || g.lettered() {
			c.Ink.Rect = c.Ink.Rect.Add(image.Pt(0, top))
			l.Cells = append(l.Cells, c)
		}
	}
	if l.Cells != nil {
		p.Lines = append(p.Lines, l)
	}
}

// letters counts the shapes in g that are as tall as a letter and stand level with a neighbour.
func (g group) letters() (n int) {
	var last shape
	for _, s := range g.shapes {
		if s.Dy() < max(g.size/2, shortest) {
			continue
		}
		if last.Empty() || abs(s.Max.Y-last.Max.Y) <= g.size/8 {
			n++
		}
		last = s
	}
	return n
}

// lettered reports whether g has the look of words, and not of a texture.
func (g group) lettered() bool {
	n := g.letters()
	return n >= 3 && 2*n >= len(g.shapes)
}

// baseline is where most of g's letters stand.
func (g group) baseline() int {
	var feet []int
	for _, s := range g.shapes {
		if 2*s.Dy() >= g.size {
			feet = append(feet, s.Max.Y)
		}
	}
	slices.Sort(feet)
	return feet[len(feet)/3] // some hang below it
}

// clean reports whether the background is even along the top and the bottom of g.
func clean(ink *image.Gray, g group) bool {
	rough, tolerance := 0, 8
	if g.letters() >= 3 {
		tolerance = max(int(strongest(g.shapes))/6, faint) // a JPEG rings around strong text
	}
	around := g.Inset(-2).Intersect(ink.Rect)
	for _, y := range []int{around.Min.Y, around.Max.Y - 1} {
		edge := ink.Pix[ink.PixOffset(around.Min.X, y):][:around.Dx()]
		for x := 1; x < len(edge); x++ {
			if !near(edge[x], edge[x-1], tolerance) {
				rough++
			}
		}
	}
	return rough*10 < around.Dx()
}

func strongest(shapes []shape) (peak uint8) {
	for _, s := range shapes {
		peak = max(peak, s.peak)
	}
	return peak
}

// cutOut copies the ink of g, and not that of a line above or below, at full contrast.
func cutOut(ink *image.Gray, g group) *image.Gray {
	out := image.NewGray(g.Inset(-1).Intersect(ink.Rect))
	for i, s := range g.shapes {
		// Words differ in colour, so each shape is judged by its neighbours.
		peak := strongest(g.shapes[max(i-2, 0):min(i+3, len(g.shapes))])
		r := image.Rect(s.Min.X-g.size/2, s.Min.Y-1, s.Max.X+g.size/2, s.Max.Y+1).Intersect(out.Rect)
		for y := r.Min.Y; y < r.Max.Y; y++ {
			to := out.Pix[out.PixOffset(r.Min.X, y):]
			for x, v := range ink.Pix[ink.PixOffset(r.Min.X, y):][:r.Dx()] {
				to[x] = uint8(min(int(v)*255/int(peak), 255))
			}
		}
	}
	return out
}

// Slopes reports whether much of the page's text is not level.
func (p Page) Slopes() bool {
	sloping, all := 0, 0
	for _, l := range p.Lines {
		for _, c := range l.Cells {
			if all += c.Ink.Rect.Dx(); !l.Level(c) {
				sloping += c.Ink.Rect.Dx()
			}
		}
	}
	return 4*sloping > all
}
