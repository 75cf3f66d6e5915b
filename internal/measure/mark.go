package measure

import (
	"cmp"
	"image"
	"math"
	"slices"
)

// mostMarks bounds those that are reported. More are a drawing.
const mostMarks = 20

// marks returns the outlines and arrows in a vivid colour. Unless the picture is flat, it has
// vivid shapes of its own, and a mark has to be of one colour throughout.
func (s screen) marks(lines [][]Word, flat bool) (outlines []Element, arrows []arrow) {
	for _, r := range s.strokes() {
		long := max(r.bounds.Dx(), r.bounds.Dy())
		written := func(line []Word) bool {
			return mostlyIn(r.bounds, line[0].Box.Union(line[len(line)-1].Box).Inset(-2))
		}
		if long < 3*s.unit || !flat && !s.isPlain(r) || slices.ContainsFunc(lines, written) {
			continue
		}
		if m, ok := s.outlineMark(r); ok {
			outlines = append(outlines, m)
		} else if m, ok := s.outlineMark(s.aroundHole(r)); ok {
			outlines = append(outlines, m)
		} else if a, ok := s.arrow(r); ok {
			arrows = append(arrows, a)
		}
		if len(outlines)+len(arrows) > mostMarks {
			return nil, nil
		}
	}
	return outlines, arrows
}

func isVivid(c Colour) bool { return c.chroma() >= 125 && max(c.R, c.G, c.B) >= 165 }

// strokes returns the regions of one vivid colour.
func (s screen) strokes() []region {
	const tolerance = 26
	var runs []run
	for y := 0; y < s.Rect.Dy() && len(runs) < mostRuns; y++ {
		row := s.Pix[y*s.Stride:][:4*s.Rect.Dx()]
		for x := 0; x < len(row); x += 4 {
			if abs(int(row[x])-int(row[x+1]))+abs(int(row[x+1])-int(row[x+2])) < 125 || !isVivid(Colour{row[x], row[x+1], row[x+2]}) {
				continue
			}
			start, purest := x, Colour{row[x], row[x+1], row[x+2]}
			for ; x < len(row); x += 4 {
				c := Colour{row[x], row[x+1], row[x+2]}
				if c != purest && (!isVivid(c) || hue(c).distance(hue(purest)) > tolerance) {
					break
				}
				if c.chroma() > purest.chroma() {
					purest = c
				}
			}
			runs = append(runs, run{int32(y), int32(start / 4), int32(x / 4), hue(purest)})
			x -= 4
		}
	}
	return join(runs, tolerance, 2, image.Pt(4, 4))
}

// hue returns a colour at full strength, which undoes its blending with white, black or grey.
func hue(c Colour) Colour {
	low, chroma := int(min(c.R, c.G, c.B)), max(c.chroma(), 1)
	full := func(v uint8) uint8 { return uint8((int(v) - low) * 255 / chroma) }
	return Colour{full(c.R), full(c.G), full(c.B)}
}

// isPlain reports whether most of a region is very nearly one strong colour.
func (s screen) isPlain(r region) bool {
	colour, same := *s.strokeColour(r), 0
	for _, at := range r.runs {
		if s.at(int(at.start+at.end)/2, int(at.y)).distance(colour) <= 10 {
			same++
		}
	}
	return colour.chroma() >= 190 && 3*same >= 2*len(r.runs)
}

// strokeColour returns the colour in the middle of a region's strokes.
func (s screen) strokeColour(r region) *Colour {
	var colours []Colour
	for i := 0; i < len(r.runs); i += 1 + len(r.runs)/60 {
		colours = append(colours, s.at(int(r.runs[i].start+r.runs[i].end)/2, int(r.runs[i].y)))
	}
	slices.SortStableFunc(colours, func(a, b Colour) int { return b.chroma() - a.chroma() })
	return new(usual(colours[:1+len(colours)/3]))
}

// outlineMark returns the mark that a stroke is if it goes round something, and is thicker than a border.
func (s screen) outlineMark(r region) (_ Element, ok bool) {
	b := r.bounds
	w, h := float64(b.Dx()), float64(b.Dy())
	if min(b.Dx(), b.Dy()) < s.unit {
		return Element{}, false
	}
	// It has to be there at nearly every angle from its middle, and nowhere near that middle.
	const sectors = 24
	var reach [sectors]float64
	inner := 0
	for _, at := range r.runs {
		for x := at.start; x < at.end; x++ {
			dx, dy := (2*(float64(x)+0.5-float64(b.Min.X))-w)/w, (2*(float64(at.y)+0.5-float64(b.Min.Y))-h)/h
			if max(math.Abs(dx), math.Abs(dy)) < 0.45 {
				if inner++; 12*inner > r.area {
					return Element{}, false
				}
				continue
			}
			sector := min(int((math.Atan2(dy, dx)/math.Pi+1)*sectors/2), sectors-1)
			reach[sector] = max(reach[sector], math.Hypot(dx, dy))
		}
	}
	missing := len(slices.DeleteFunc(slices.Clone(reach[:]), func(d float64) bool { return d > 0 }))
	m := Element{Kind: Mark, Box: Box{b}, Colour: s.strokeColour(r), Shape: Loop}
	length := math.Pi * (w + h) / 2
	if o := outlineOf(r.runs, b); o.straightness(2) > 0.8 && o.fullness() > 0.88 {
		m.Shape, length = Rectangle, 2*(w+h)
	}
	stroke := float64(r.area) / length
	thick := stroke >= 1.7 && stroke >= float64(s.unit)/8.5 || m.Shape == Loop && math.Abs(w-h) > h/5
	// A ring of about a letter's size is an icon, and a frame as thick as that is a fill.
	icon := math.Abs(w-h) < h/8 && b.Dy() < 3*s.unit
	filled := m.Shape == Rectangle && s.around(b.Inset(int(stroke)+2)).distance(*m.Colour) < 30
	return m, missing <= 2 && !filled && thick && stroke < min(float64(s.unit), min(w, h)/5) && !icon
}

// aroundHole returns the part of a stroke that goes round its largest hole, without an arrow or a label that touches it.
func (s screen) aroundHole(r region) (ring region) {
	var gaps []run
	for i := 1; i < len(r.runs); i++ {
		if a, b := r.runs[i-1], r.runs[i]; a.y == b.y && a.end < b.start {
			gaps = append(gaps, run{y: a.y, start: a.end, end: b.start})
		}
	}
	var hole region
	for _, g := range join(gaps, 255, 0, image.Pt(s.unit, s.unit)) {
		if g.area > hole.area {
			hole = g
		}
	}
	if hole.area == 0 || 3*hole.area < 2*area(hole.bounds) {
		return ring
	}
	var widths []int // of the stroke at the hole's left
	for _, at := range r.runs {
		if _, found := slices.BinarySearchFunc(hole.runs, at, func(h, at run) int { return int(cmp.Or(h.y-at.y, h.start-at.end)) }); found {
			widths = append(widths, int(at.end-at.start))
		}
	}
	within := hole.bounds.Inset(-median(widths))
	for _, at := range r.runs {
		if part := at.rectangle().Intersect(within); !part.Empty() {
			at.start, at.end = int32(part.Min.X), int32(part.Max.X)
			ring.runs, ring.area, ring.bounds = append(ring.runs, at), ring.area+part.Dx(), ring.bounds.Union(part)
		}
	}
	return ring
}
