package ink

import (
	"image"
	"slices"
)

const (
	visible = 40 // the least ink that makes a shape

	// The heights of letters, in pixels. Taller ones are found in a shrunk copy.
	shortest, tallest = 5, 64
)

// A shape is a connected patch of ink: a letter, a part of one, or several that touch.
type shape struct {
	image.Rectangle
	mass int   // all of its ink
	peak uint8 // its strongest
}

// density is 1 for a solid block.
func (s shape) density() float64 { return float64(s.mass) / float64(int(s.peak)*s.Dx()*s.Dy()) }

// sets is a union-find forest over indexes.
type sets []int

func (s sets) find(i int) int {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

// shapesOf returns the shapes in ink that may be text, and whether it stopped
// early because there are too many to hold.
func shapesOf(ink *image.Gray) (_ []shape, cut bool) {
	type run struct{ start, end, shape int }
	var (
		shapes      []shape
		joined      sets
		above, here []run
	)
	absorb := func(into int, s shape) {
		shapes[into] = shape{shapes[into].Union(s.Rectangle), shapes[into].mass + s.mass, max(shapes[into].peak, s.peak)}
	}
	for y := range ink.Rect.Dy() {
		cut = len(shapes) > maxPatches
		if cut {
			break
		}
		row := ink.Pix[y*ink.Stride:][:ink.Stride]
		for x, first := 0, 0; x < len(row); x++ {
			if row[x] < visible {
				continue
			}
			s, start, id := shape{}, x, -1
			for ; x < len(row) && row[x] >= visible; x++ {
				s.mass, s.peak = s.mass+int(row[x]), max(s.peak, row[x])
			}
			s.Rectangle = image.Rect(start, y, x, y+1)
			for first < len(above) && above[first].end < start {
				first++
			}
			for i := first; i < len(above) && above[i].start <= x; i++ {
				if other := joined.find(above[i].shape); id < 0 {
					id = other
				} else if other != id {
					joined[other] = id
					absorb(id, shapes[other])
					shapes[other] = shape{}
				}
			}
			if id < 0 {
				id = len(shapes)
				shapes, joined = append(shapes, shape{}), append(joined, id)
			}
			absorb(id, s)
			here = append(here, run{start, x, id})
		}
		above, here = here, above[:0]
	}
	return slices.DeleteFunc(shapes, func(s shape) bool { return s.Empty() || s.decoration(ink) }), cut
}

// decoration reports whether s is a drawing, a block, a box or what is left of a frame.
func (s shape) decoration(ink *image.Gray) bool {
	w, h := s.Dx(), s.Dy()
	reach := 2
	if h >= 16 && 4*w <= h {
		reach = h / 3 // the side of a box, with a round corner between it and the rule
	}
	touchesRule := func(y int) bool {
		r := image.Rect(s.Min.X, y, s.Max.X, y).Inset(-reach).Intersect(ink.Rect)
		for y := r.Min.Y; y < r.Max.Y; y++ {
			if slices.Contains(ink.Pix[ink.PixOffset(r.Min.X, y):][:r.Dx()], erased) {
				return true
			}
		}
		return false
	}
	switch {
	case h > tallest:
		return true
	case w >= 9 && h >= 9 && 3*w > h && s.density() > 0.76:
		return true
	case h >= 14 && 3*w > 4*h && s.density() < 0.15:
		return true
	}
	return (4*w <= h || h < shortest || s.density() < 0.3) && touchesRule(s.Min.Y) && touchesRule(s.Max.Y)
}
