package picture

import (
	"bytes"
	"image"
	"image/color"

	"golang.org/x/image/tiff"
)

// decoding is what a format's decoder allocates for one file, in bytes.
type decoding struct {
	decode int64 // to prove that the file is sound
	load   int64 // to have its pixels as a negative
	planar bool  // the negative has Y, Cb and Cr rather than RGBA
}

// decoderTables covers a decoder's tables and row buffers, and a colour profile.
const decoderTables = 512 << 10

func (h *header) decoding(data []byte) (d decoding) {
	switch s := inMemory(data); {
	case h.framed():
		d.decode = h.firstFrameCost(data)
		d.load = d.decode + 4*pixels(h.stored)
	case h.isHEIF():
		d = h.heifDecoding(s)
	case h.Format == PNG:
		d = h.pngDecoding(s)
	case h.Format == JPEG:
		d = h.jpegDecoding(s)
	case h.Format == WebP:
		d = intoRGBA(webpCost(s, span{12, s.size}, h.stored))
	case h.Format == TIFF:
		d = h.tiffDecoding(data)
	case s.le16(28) <= 8: // the bits in a BMP's pixel
		d = h.needingRGBA(pixels(h.stored))
	default:
		d = intoRGBA(4 * pixels(h.stored))
	}
	tables := decoderTables + 16*int64(h.stored.X)
	return decoding{d.decode + tables, d.load + tables, d.planar}
}

// intoRGBA is for a decoder whose pixels become RGBA in place.
func intoRGBA(n int64) decoding { return decoding{decode: n, load: n} }

// needingRGBA is for a decoder whose pixels are copied to become RGBA.
func (h *header) needingRGBA(n int64) decoding {
	return decoding{decode: n, load: n + 4*pixels(h.stored)}
}

// byPixelSize tells the decoder's picture type by the bytes in a pixel. It has
// extra bytes of other buffers.
func (h *header) byPixelSize(size int64, paletted bool, extra int64) decoding {
	n := size*pixels(h.stored) + extra
	if paletted || size == 2 {
		return h.needingRGBA(n)
	}
	return decoding{decode: n, load: n, planar: size == 1}
}

func (h *header) pngDecoding(s *source) decoding {
	const grey, paletted = 0, 3
	var depth, kind int
	var interlaced, keyed bool
	for name, body := range pngChunks(s) {
		if name == "IHDR" && depth == 0 {
			depth, kind, interlaced = s.u8(body.start+8), s.u8(body.start+9), s.u8(body.start+12) != 0
		}
		keyed = keyed || name == "tRNS"
	}
	size := int64(4)
	if kind == paletted || kind == grey && !keyed {
		size = 1
	}
	if depth == 16 {
		size *= 2
	}
	extra := 2 * int64(s.size) // the bare file, and its stream
	if interlaced {
		extra += size * pixels(h.stored) // each pass is a picture first
	}
	return h.byPixelSize(size, kind == paletted, extra)
}

func (h *header) jpegDecoding(s *source) decoding {
	const markerSOF2, noTransform = 0xc2, 0
	var samples int64
	var progressive, grey, rgb bool
	for marker, body := range jpegSegments(s) {
		switch {
		case isFrameMarker(marker) && samples == 0:
			samples, progressive = jpegSamples(s, body, h.stored), marker == markerSOF2
			grey = s.u8(body.start+5) == 1
			rgb = rgb || s.u8(body.start+5) == 4 || s.u8(body.start+6) == 'R'
		case marker == markerAdobe:
			rgb = rgb || s.u8(body.start+11) == noTransform
		}
	}
	n := samples + 2*int64(s.size) // the bare file, and its scan
	if progressive {
		n += 4 * samples // every coefficient is kept until the last scan
	} else {
		n += samples / 4 // decoding at a smaller size may fail, and so come first
	}
	if rgb && !grey {
		return intoRGBA(n + 4*pixels(h.stored))
	}
	return decoding{decode: n, load: n, planar: true}
}

// jpegSamples counts the samples of all components, in whole coding units.
func jpegSamples(s *source, frame span, size image.Point) (n int64) {
	components := min(s.u8(frame.start+5), 4)
	if components == 1 {
		return pixels(size.Add(image.Pt(7, 7)))
	}
	blocks := func(i int) image.Point {
		factors := s.u8(frame.start + 7 + 3*i)
		return image.Pt(max(factors>>4, 1), max(factors&15, 1))
	}
	units := pixels(image.Pt(ceilDiv(size.X, 8*blocks(0).X), ceilDiv(size.Y, 8*blocks(0).Y)))
	for i := range components {
		n += 64 * units * pixels(blocks(i))
	}
	return n
}

// webpCost is what [decodeWebP] allocates.
func webpCost(s *source, in span, size image.Point) int64 {
	area := pixels(size.Add(image.Pt(15, 15)))
	// Lossless coding has the pixels, a copy of them packed for a palette, and up
	// to 2,600 sets of codes that take few bytes to state.
	lossless := func(body span) int64 { return 6*area + min(256*int64(body.len()), 128<<20) }
	n := 2 * int64(min(in.len(), s.size))
	var alpha int64
	for name, body := range riffChunks(s, in) {
		switch name {
		case "ALPH":
			alpha = area + lossless(body)
		case "VP8L":
			return n + alpha + lossless(body)
		case "VP8 ":
			return n + alpha + 8*area // planes of 4:2:0, their chroma scaled up, and RGBA
		}
	}
	return n
}

func (h *header) tiffDecoding(data []byte) decoding {
	const compression, stripRows, tileWidth, tileLength = 259, 278, 322, 323
	const none, group3, group4 = 1, 3, 4
	tags := tiffNumbers(inMemory(data))
	block := image.Pt(h.stored.X, lower(tags[stripRows], h.stored.Y))
	if tags[tileWidth] != 0 { // the decoder refuses larger tiles than these
		block = image.Pt(min(tags[tileWidth], h.stored.X+1024), lower(tags[tileLength], h.stored.Y+1024))
	}
	// The decoder unpacks up to 8 bytes a pixel of each block, into a buffer that doubles.
	const mostPacked = 1400
	unpacked := min(8*pixels(block), mostPacked*int64(len(data)))
	switch tags[compression] {
	case none:
		unpacked = min(unpacked, int64(len(data)))
	case group3, group4:
		unpacked = pixels(block) / 8
	}
	extra := 4*unpacked + 2*int64(len(data))

	config, _ := tiff.DecodeConfig(bytes.NewReader(data)) // decoding reports the error
	if _, paletted := config.ColorModel.(color.Palette); paletted {
		return h.byPixelSize(1, true, extra)
	}
	sizes := map[color.Model]int64{
		color.GrayModel: 1, color.Gray16Model: 2, color.RGBAModel: 4, color.NRGBAModel: 4, color.RGBA64Model: 8, color.NRGBA64Model: 8,
	}
	return h.byPixelSize(sizes[config.ColorModel], false, extra)
}

// heifDecoding goes by measurement. The decoders' WebAssembly memory grows in
// small steps, and leaves several times its size as garbage, which is free again
// by the time that the pixels are used.
func (h *header) heifDecoding(s *source) decoding {
	const compiler = 45 << 20 // at the first use
	perPixel, withAlpha := int64(20), int64(32)
	if h.Format == AVIF {
		perPixel, withAlpha = 66, 108
	}
	deep := false
	for name, body := range heifBoxes(s, heifBox(s, heifBox(s, heifMeta(s), "iprp"), "ipco")) {
		switch name {
		case "auxC": // a depth or gain map has this too, and is not decoded
			if kind := s.at(body.start, 64); bytes.Contains(kind, []byte(":alpha")) || bytes.Contains(kind, []byte(":auxid:1\x00")) {
				perPixel = withAlpha
			}
		case "av1C":
			deep = deep || s.u8(body.start+2)&0x40 != 0
		case "hvcC": // more than 8 bits, or more chroma than 4:2:0
			deep = deep || s.u8(body.start+17)&7 != 0 || s.u8(body.start+16)&3 > 1
		}
	}
	if deep {
		perPixel *= 2
	}
	area := max(pixels(h.coded), pixels(h.stored))
	return decoding{decode: compiler + perPixel*area + 4*int64(s.size), load: compiler + (perPixel/4+6)*area}
}

// firstFrameCost is what decoding the first frame allocates, without a canvas.
func (h *header) firstFrameCost(data []byte) int64 {
	frames, _, err := h.frames(data, 1)
	if err != nil {
		return 0
	}
	return frames[0].cost
}

// frameCost is what playing allocates beside the canvas: a frame, and the one
// before it until that is collected.
func (h *header) frameCost(data []byte) int64 {
	frames, _, _ := h.frames(data, maxFrames) // playing reports the error
	var most, all int64
	for _, f := range frames {
		if f.restore {
			f.cost += 4 * pixels(f.bounds.Size())
		}
		most, all = max(most, f.cost), all+f.cost
	}
	return decoderTables + min(2*most, all)
}
