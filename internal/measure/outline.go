package measure

import (
	"image"
	"math"
	"slices"
)

// An outline is how far a shape is from each side of its bounds, in each row or column.
type outline struct{ left, right, top, bottom []int }

func outlineOf(runs []run, b image.Rectangle) outline {
	far := func(n, by int) []int { return slices.Repeat([]int{by}, n) }
	o := outline{far(b.Dy(), b.Dx()), far(b.Dy(), b.Dx()), far(b.Dx(), b.Dy()), far(b.Dx(), b.Dy())}
	for _, r := range runs {
		y, start, end := int(r.y)-b.Min.Y, int(r.start)-b.Min.X, int(r.end)-b.Min.X
		o.left[y], o.right[y] = min(o.left[y], start), min(o.right[y], b.Dx()-end)
	}
	// Only the rows near the top and bottom can make those sides straight.
	deep := min(b.Dy(), 48)
	for _, r := range runs {
		if y := int(r.y) - b.Min.Y; y < deep || y >= b.Dy()-deep {
			for x := int(r.start) - b.Min.X; x < int(r.end)-b.Min.X; x++ {
				o.top[x], o.bottom[x] = min(o.top[x], y), min(o.bottom[x], b.Dy()-1-y)
			}
		}
	}
	return o
}

// straightness is the least share of any side that is within some slack of a rectangle, whose corners may be round.
func (o outline) straightness(slack int) float64 {
	radius, least := float64(min(len(o.left), len(o.top), 80))/2, 1.0
	for _, side := range [...][]int{o.left, o.right, o.top, o.bottom} {
		straight := 0
		for i, depth := range side {
			into := max(radius-float64(min(i, len(side)-1-i)), 0)
			if float64(depth-slack) <= radius-math.Sqrt(radius*radius-into*into) {
				straight++
			}
		}
		least = min(least, float64(straight)/float64(len(side)))
	}
	return least
}

// fullness is the share of its bounds that the shape covers, holes included.
func (o outline) fullness() float64 {
	covered := 0
	for y := range o.left {
		covered += max(len(o.top)-o.left[y]-o.right[y], 0)
	}
	return float64(covered) / float64(len(o.left)*len(o.top))
}
