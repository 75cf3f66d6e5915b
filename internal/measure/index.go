package measure

import "image"

// An index finds the things near a place.
type index[T any] map[int][]placed[T]

type placed[T any] struct {
	box   image.Rectangle
	thing T
}

const indexBand = 32

func (x index[T]) add(box image.Rectangle, thing T) {
	for band := box.Min.Y / indexBand; band <= box.Max.Y/indexBand; band++ {
		x[band] = append(x[band], placed[T]{box, thing})
	}
}

// near returns the things that reach into a rectangle.
func (x index[T]) near(r image.Rectangle) (things []T) {
	for band := r.Min.Y / indexBand; band <= r.Max.Y/indexBand; band++ {
		for _, p := range x[band] {
			if p.box.Overlaps(r) && band == max(p.box.Min.Y, r.Min.Y)/indexBand {
				things = append(things, p.thing)
			}
		}
	}
	return things
}
