package picture

import "image"

// MemoryLimit is the most memory, in bytes, that the work on one picture may
// need. It leaves room for 128 megapixels of 8-bit RGBA.
const MemoryLimit = 560 << 20

// An estimate tells from a file's headers how many bytes each operation will
// allocate. A buffer counts to the end, since it may not be collected sooner.
type estimate struct {
	header
	decoding
}

func newEstimate(h header, data []byte) estimate { return estimate{h, h.decoding(data)} }

// after is the cost of an operation that allocates n bytes once it has the pixels.
func (e estimate) after(n int64) int64 { return max(e.decode, e.load+n) }

// searched is the cost of drawing decoded pixels, and of what OCR makes of them, which it searches in bands.
func (e estimate) searched(size image.Point) int64 {
	return e.draw(size) + min(12*pixels(size), 64<<20)
}

func (e estimate) still(size image.Point) int64 { return e.after(e.searched(size)) }

func (e estimate) fit(size image.Point, l Limits) int64 { return e.after(e.written(size, l)) }

func (e estimate) crop(region image.Point) int64 {
	return e.after(e.draw(e.size()) + encoderCost(PNG, region))
}

// tiles is the cost of cutting a tall picture up, and keeping a file of each part.
func (e estimate) tiles(l Limits) int64 {
	tile := l.largest(image.Pt(e.Width, max(l.tileHeight(e.Width), e.Height/(maxTiles*4/5))))
	kept := min(3*pixels(e.size()), maxTiles*int64(e.Bytes))
	return e.after(e.draw(e.size()) + 4*pixels(tile) + encoderCost(PNG, l.padded(tile)) + kept)
}

// animation is the cost of playing an animation, and keeping a file of some frames.
func (e estimate) animation(data []byte, l Limits) int64 {
	size := l.largest(e.size())
	return e.playing(data) + e.written(size, l) + (shownFrames-1)*3*pixels(size)
}

func (e estimate) playing(data []byte) int64 {
	const canvases = 2 // one to draw on, and a copy to show
	return canvases*4*pixels(e.stored) + e.frameCost(data)
}

// written is the cost of scaling and encoding decoded pixels.
func (e estimate) written(size image.Point, l Limits) int64 {
	format, n := PNG, e.draw(size)
	if !l.takes(PNG) || e.Format == JPEG && l.takes(JPEG) {
		format = JPEG
	}
	switch padded := l.padded(size); {
	case padded != size:
		n += 4 * pixels(padded)
	case format == JPEG && e.planar && !e.recoloured():
		n = e.scaler() + 3*pixels(size) // planes of 4:2:0, scaled and turned
	}
	return n + encoderCost(format, l.padded(size))
}

// draw is the cost of [decoded.rgba].
func (e estimate) draw(size image.Point) int64 {
	var perPixel int64
	switch resized := size != e.size(); {
	case e.planar && resized:
		perPixel = 3 + 4
	case e.planar:
		perPixel = 2 + 4
	case resized || e.recoloured():
		perPixel = 4
	}
	if e.orientation != 0 {
		perPixel += 4
	}
	return e.scaler() + perPixel*pixels(size)
}

// scaler is the cost of the resampler's tables and rows.
func (e estimate) scaler() int64 { return 128 * int64(e.Width+e.Height) }

// recoloured reports whether the colours may have to be brought to sRGB.
func (h *header) recoloured() bool { return h.profile != nil || h.coding.primaries > 2 }

// encoderCost holds for noise, which does not compress.
func encoderCost(f Format, size image.Point) int64 {
	if f == JPEG {
		return 256<<10 + 3*pixels(size)
	}
	const compressor = 1300 << 10
	bands := int64(ceilDiv(size.Y, bandHeight(size)))
	return bands*compressor + 9*pixels(size) // the rows, their compressed pieces, and the file
}

// affordable returns size, or else the largest of its halves, quarters and so on
// whose cost is within [MemoryLimit]. It does not go below what the eyes are shown.
func affordable(size image.Point, cost func(image.Point) int64) image.Point {
	for s := size; ; s = scaled(size, max(s.X, s.Y)/2) {
		if cost(s) <= MemoryLimit || area(s) <= viewPixels {
			return s
		}
	}
}

func pixels(size image.Point) int64 { return int64(size.X) * int64(size.Y) }
