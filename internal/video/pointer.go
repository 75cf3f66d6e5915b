package video

import "image"

// The heights of a pointer or a caret, in pixels.
const shortest, tallest = 12, 64

func bounds(pixels []image.Point) (box image.Rectangle) {
	for _, p := range pixels {
		box = box.Union(image.Rectangle{p, p.Add(image.Pt(1, 1))})
	}
	return box
}

// isCaret reports whether some pixels fill an upright bar or block.
func isCaret(pixels []image.Point) bool {
	size := bounds(pixels).Size()
	return size.Y >= shortest && size.Y <= tallest && size.X*3 <= size.Y*2 && len(pixels)*4 >= size.X*size.Y*3
}

// pointerMoved reports whether the changed pixels are all explained by one small, upright shape
// that went from one corner of their bounds to the opposite one.
func pointerMoved(a, b *sample, changed []image.Point) bool {
	all := bounds(changed)
	// The shape's edge may not show against what is behind it, in one place or the other.
	const slack = 2
	for h := shortest; h <= min(tallest, all.Dy()+slack); h++ {
		for w := h / 3; w*8 <= h*7 && w <= all.Dx()+slack; w++ {
			for _, toRight := range []bool{true, false} {
				upper := image.Rect(0, 0, w, h).Add(all.Min)
				by := all.Size().Sub(upper.Size())
				if !toRight {
					upper, by.X = upper.Add(image.Pt(by.X, 0)), -by.X
				}
				upper = upper.Inset(-slack)
				if moved(a, b, changed, upper, by) || moved(b, a, changed, upper, by) {
					return true
				}
			}
		}
	}
	return false
}

// moved reports whether the changed pixels are those of a shape that is inside a box in a, and is shifted in b.
func moved(a, b *sample, changed []image.Point, box image.Rectangle, by image.Point) bool {
	screen, misses := image.Rectangle{Max: a.size}, 0
	var left, arrived int
	for _, p := range changed {
		from, to := p.In(box), p.Sub(by).In(box)
		matches := func(p image.Point) bool {
			q := p.Add(by)
			return !p.In(screen) || !q.In(screen) || largest(int(a.brightness(p))-int(b.brightness(q)), 0, 0) <= sharp
		}
		if from {
			left++
		}
		if to {
			arrived++
		}
		if from && !matches(p) || to && !matches(p.Sub(by)) {
			misses++
		}
		if !from && !to || misses*6 > len(changed) {
			return false
		}
	}
	return min(left, arrived)*6 >= len(changed)
}
