package video

import "image"

// The heights of a pointer or a caret, in pixels.
const shortest, tallest = 12, 64

// upright tells a pointer's shape from that of a tick or a radio button's dot.
func upright(size image.Point) bool { return size.X*8 <= size.Y*7 }

func pixel(p image.Point) image.Rectangle { return image.Rect(p.X, p.Y, p.X+1, p.Y+1) }

func bounds(pixels []image.Point) (box image.Rectangle) {
	for _, p := range pixels {
		box = box.Union(pixel(p))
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
		for w := h / 3; upright(image.Pt(w, h)) && w <= all.Dx()+slack; w++ {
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
	var shape image.Rectangle
	var leaving, arriving, edges, misses int
	for _, p := range changed {
		from, to := p.In(box), p.Sub(by).In(box)
		if from {
			shape, leaving = shape.Union(pixel(p)), leaving+1
		}
		if from && unlike(a, p, a, p.Add(image.Pt(2, 0))) {
			edges++
		}
		if to {
			arriving++
		}
		if from && unlike(a, p, b, p.Add(by)) || to && unlike(a, p.Sub(by), b, p) {
			misses++
		}
		if !from && !to || misses*4 > len(changed) {
			return false
		}
	}
	// Without edges it would be the background, which matches itself anywhere.
	return upright(shape.Size()) && min(leaving, arriving)*6 >= len(changed) && edges*12 >= leaving
}

// unlike reports whether two pixels are both on the screen, and differ in brightness by more than scaling and a codec can blur.
func unlike(a *sample, p image.Point, b *sample, q image.Point) bool {
	const blur = 80
	screen := image.Rectangle{Max: a.size}
	return p.In(screen) && q.In(screen) && largest(int(a.brightness(p))-int(b.brightness(q)), 0, 0) > blur
}
