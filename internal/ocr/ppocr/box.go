package ppocr

import (
	"image"
	"math"

	"github.com/lendeye/lendeye/internal/picture/resample"
)

// A point is x + yi, so that turning it is multiplying by a direction.
type point = complex128

func pt(x, y float64) point { return complex(x, y) }

func conjugate(p point) point { return pt(real(p), -imag(p)) }

// A box is a rectangle around a line of text, at any angle.
type box struct {
	centre point
	// direction has length 1, and points along the line.
	direction     point
	width, height float64
}

func level(r image.Rectangle) box {
	return box{pt(float64(r.Min.X+r.Max.X)/2, float64(r.Min.Y+r.Max.Y)/2), 1, float64(r.Dx()), float64(r.Dy())}
}

// at returns where a place in the box, measured from its top left, is in the picture.
func (b box) at(x, y float64) point { return b.centre + pt(x-b.width/2, y-b.height/2)*b.direction }

func (b box) contains(p point) bool {
	within := (p - b.centre) * conjugate(b.direction)
	return 2*math.Abs(real(within)) <= b.width && 2*math.Abs(imag(within)) <= b.height
}

func (b box) scaled(by float64) box {
	return box{b.centre * pt(by, 0), b.direction, b.width * by, b.height * by}
}

// reversed returns the same area, to be read upside down.
func (b box) reversed() box { return box{b.centre, -b.direction, b.width, b.height} }

// bounds returns the rectangle around the part of the box between two distances from its left.
func (b box) bounds(from, to float64) (r image.Rectangle) {
	for i, p := range [...]point{b.at(from, 0), b.at(to, 0), b.at(from, b.height), b.at(to, b.height)} {
		x, y := int(math.Round(real(p))), int(math.Round(imag(p)))
		if i == 0 {
			r = image.Rect(x, y, x, y)
		}
		r = image.Rect(min(r.Min.X, x), min(r.Min.Y, y), max(r.Max.X, x), max(r.Max.Y, y))
	}
	return r
}

// snapped returns the box in whole pixels, so that an upright one is cut out with no blur.
func (b box) snapped() box {
	b.width, b.height = math.Round(b.width), math.Round(b.height)
	corner := b.at(0, 0)
	b.centre += pt(math.Round(real(corner)), math.Round(imag(corner))) - corner
	return b
}

// cut returns the box's pixels, upright. The picture's edge stands in for what lies beyond it.
func (b box) cut(page resample.Plane) resample.Plane {
	out := resample.NewPlane(int(b.width), int(b.height), page.Channels)
	locate := func(v float64, size int) (low, high int, weight float64) {
		v = min(max(v-0.5, 0), float64(size-1))
		return int(v), min(int(v)+1, size-1), v - math.Floor(v)
	}
	for y := range out.Height {
		row := out.Row(y)
		for x := range out.Width {
			p := b.at(float64(x)+0.5, float64(y)+0.5)
			left, right, across := locate(real(p), page.Width)
			top, bottom, down := locate(imag(p), page.Height)
			above, below := page.Row(top), page.Row(bottom)
			if across+down == 0 {
				copy(row[x*page.Channels:][:page.Channels], above[left*page.Channels:])
				continue
			}
			for c := range page.Channels {
				l, r := left*page.Channels+c, right*page.Channels+c
				upper := float64(above[l])*(1-across) + float64(above[r])*across
				lower := float64(below[l])*(1-across) + float64(below[r])*across
				row[x*page.Channels+c] = uint8(upper*(1-down) + lower*down + 0.5)
			}
		}
	}
	return out
}
