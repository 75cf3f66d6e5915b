package ocr

import (
	"image"
	"math"
	"slices"

	"github.com/lendeye/lendeye/internal/ocr/ppocr"
	"github.com/lendeye/lendeye/internal/picture/resample"
)

// What is kept of a picture while it is read. Colour helps with coloured text, but a large
// picture is kept in grey, and a larger one is shrunk. Its text, if a person can read it, survives that.
const (
	mostColourPixels, mostPixels = 10 << 20, 48 << 20
	longestShortSide, widest     = 4096, 16384
)

// Memory returns about how many bytes reading a picture of some size takes, beside decoding it.
func Memory(size image.Point) int64 {
	pixels := int64(size.X) * int64(size.Y)
	kept := min(4*pixels, mostPixels)
	return kept + min(2*kept, ppocr.MostBytes) + min(12*pixels, 64<<20) // a turned copy, and the search for ink
}

// keep returns a copy of a picture to read.
func keep(img *image.RGBA) resample.Plane {
	w, h := img.Rect.Dx(), img.Rect.Dy()
	if w*h <= mostColourPixels && w <= widest {
		return resample.Plane{Pix: slices.Clone(img.Pix), Stride: img.Stride, Width: w, Height: h, Channels: 4}
	}
	scale := min(1, math.Sqrt(mostPixels/float64(w*h)), longestShortSide/float64(min(w, h)), widest/float64(w))
	scaled := func(n int) int { return max(int(float64(n)*scale), min(n, 1)) }
	page := resample.NewPlane(scaled(w), scaled(h), 1)
	const bandHeight = 512
	band := resample.NewPlane(w, min(bandHeight, h), 1)
	for top := 0; top < h; top += bandHeight {
		band.Height = min(bandHeight, h-top)
		for y := range band.Height {
			from, to := img.Pix[(top+y)*img.Stride:], band.Row(y)
			for x := range to {
				to[x] = uint8((uint(from[4*x]) + 2*uint(from[4*x+1]) + uint(from[4*x+2])) / 4)
			}
		}
		if rows := scaled(top+band.Height) - scaled(top); rows > 0 {
			small := resample.Resize(band, page.Width, rows)
			copy(page.Pix[scaled(top)*page.Stride:], small.Pix[:rows*small.Stride])
		}
	}
	return page
}
