package measure

import (
	"cmp"
	"image"
	"math"
	"slices"
)

// An arrow is a mark that does not yet know what it points to.
type arrow struct {
	Element
	tail, tip image.Point
}

// arrow returns the mark that a stroke is if it is long, and has a head at one end.
func (s screen) arrow(r region) (a arrow, ok bool) {
	if 3*r.area > 2*area(r.bounds) || r.area > 60*s.unit*s.unit {
		return a, false
	}
	a.Element = Element{Kind: Mark, Box: Box{r.bounds}, Colour: s.strokeColour(r), Shape: Arrow}
	points := r.points()
	a.tail, a.tip, ok = ends(points, float64(s.unit))
	// What is left of a faint frame keeps to the edge of its bounds.
	inner := slices.DeleteFunc(points, func(p image.Point) bool { return !p.In(r.bounds.Inset(4)) })
	return a, ok && (4*len(inner) > r.area || min(r.bounds.Dx(), r.bounds.Dy()) < s.unit)
}

// ends returns the two ends of a stroke, and whether the second has a head and the first has none.
func ends(points []image.Point, unit float64) (tail, tip image.Point, ok bool) {
	far := func(a, b image.Point) float64 { return math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)) }
	farthest := func(from image.Point) image.Point {
		return slices.MaxFunc(points, func(a, b image.Point) int { return cmp.Compare(far(a, from), far(b, from)) })
	}
	tip = farthest(points[0])
	tail = farthest(tip)
	tip = farthest(tail)
	length := far(tail, tip)
	// The stroke's width is taken across the line between its ends, in parts.
	const parts = 32
	var low, high [parts]float64
	var seen [parts]bool
	for _, p := range points {
		d, axis := p.Sub(tail), tip.Sub(tail)
		along, across := float64(d.X*axis.X+d.Y*axis.Y)/length, float64(d.X*axis.Y-d.Y*axis.X)/length
		i := min(max(int(along/length*parts), 0), parts-1)
		if !seen[i] {
			low[i], high[i], seen[i] = across, across, true
		}
		low[i], high[i] = min(low[i], across), max(high[i], across)
	}
	widest := func(from, to int) (w float64) {
		for i := from; i < to; i++ {
			w = max(w, high[i]-low[i]+1)
		}
		return w
	}
	first, shaft, last := widest(0, 12), widest(14, 18), widest(20, parts)
	if first > last {
		tail, tip, first, last = tip, tail, last, first
	}
	// A corner of a frame, or a line with something on it, is wide on one side only.
	lopsided := min(slices.Max(high[:]), -slices.Min(low[:])) < last/8 && min(abs(tip.X-tail.X), abs(tip.Y-tail.Y)) < int(unit)
	stroke := float64(len(points)) > 0.55*shaft*length && float64(len(points)) > 1.8*length
	return tail, tip, !lopsided && stroke && length >= 3*unit && last >= 1.7*max(first, shaft) && last >= unit/2 && last < 0.7*length && max(first, shaft) < unit*1.2 && last < 6*unit && shaft >= 2
}
