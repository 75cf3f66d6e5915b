package measure

import (
	"image"
	"math"
	"slices"
)

// radius returns how round a box's corners are, from the area that they cut off.
func (s screen) radius(e Element) int {
	b, inside := e.Box.Rectangle, *e.Fill
	if e.Border != nil {
		inside = *e.Border
	}
	reach := min(b.Dx()/2, b.Dy()/2, 4*s.unit)
	var radii []int
	for _, in := range [...]image.Point{{1, 1}, {-1, 1}, {1, -1}, {-1, -1}} {
		corner := image.Pt(b.Min.X+(1-in.X)/2*(b.Dx()-1), b.Min.Y+(1-in.Y)/2*(b.Dy()-1))
		beyond := corner.Sub(in)
		outside := s.at(beyond.X, beyond.Y)
		if !beyond.In(s.Rect) || outside.distance(inside) < 4 {
			continue
		}
		var cutOff, inRow float64
		for y := range reach {
			// A row is outside up to where it is most like the box's edge.
			inRow = 0
			for x, last := 0, 0.0; x < reach; x++ {
				share, _ := s.at(corner.X+in.X*x, corner.Y+in.Y*y).blend(outside, inside)
				if share > 0.6 || last > 0.3 && share < last {
					break
				}
				inRow, last = inRow+1-share, share
			}
			if y > 0 || inRow < float64(reach-1) { // a box may be a pixel larger than its edge
				cutOff += inRow
			}
		}
		cutOff = max(cutOff-inRow*float64(reach), 0)
		radii = append(radii, min(int(math.Round(math.Sqrt(cutOff/(1-math.Pi/4)))), reach))
	}
	slices.Sort(radii)
	if len(radii) < 2 || radii[(len(radii)-1)/2] < 3 {
		return 0
	}
	return radii[(len(radii)-1)/2]
}
