package picture

import (
	"bytes"
	"image"
	"image/gif"
	"io"
	"iter"
	"slices"
)

const gifInterlaced = 0x40

// gifBlock locates one frame of a GIF.
type gifBlock struct {
	bounds  image.Rectangle
	flags   int
	control span // the extension that sets transparency and disposal
	palette span
	pixels  int // the offset of the code size, which the coded blocks follow
}

// gifBlocks yields each frame ahead of walking over its pixels.
func gifBlocks(s *source) iter.Seq[gifBlock] {
	return func(yield func(gifBlock) bool) {
		global := gifPalette(13, s.u8(10))
		var control span
		for off := global.end; off < s.size && s.err == nil; {
			switch s.u8(off) {
			case '!':
				if s.has(off+1, "\xf9\x04") {
					control = span{off + 3, off + 7}
				}
				off = gifSkip(s, off+2)
			case ',':
				at, size := image.Pt(s.le16(off+1), s.le16(off+3)), image.Pt(s.le16(off+5), s.le16(off+7))
				b := gifBlock{bounds: image.Rectangle{at, at.Add(size)}, flags: s.u8(off + 9), control: control}
				b.palette = gifPalette(off+10, b.flags)
				if b.pixels = b.palette.end; b.palette.len() == 0 {
					b.palette = global
				}
				if !yield(b) {
					return
				}
				off, control = gifSkip(s, b.pixels+1), span{}
			case ';':
				return
			default:
				off++
			}
		}
	}
}

func gifPalette(off, flags int) span {
	if flags&0x80 == 0 {
		return span{off, off}
	}
	return span{off, off + 6<<(flags&7)}
}

// gifSkip returns the offset after the run of sub-blocks at off.
func gifSkip(s *source, off int) int {
	for n := s.u8(off); n != 0; n = s.u8(off) {
		off += 1 + n
	}
	return off + 1
}

func (h *header) readGIF(s *source) {
	h.Format, h.stored = GIF, image.Pt(s.le16(6), s.le16(8))
	first := true
	for b := range gifBlocks(s) {
		if !first {
			h.Animated = true
			return
		}
		// Browsers widen the canvas for the first frame, and clip the others.
		first, h.stored = false, image.Pt(max(h.stored.X, b.bounds.Max.X), max(h.stored.Y, b.bounds.Max.Y))
	}
}

func gifFrames(data []byte) iter.Seq[frame] {
	return func(yield func(frame) bool) {
		s := inMemory(data)
		for b := range gifBlocks(s) {
			f := frame{bounds: b.bounds, blend: true, decode: func() (image.Image, error) { return b.decode(data) }}
			f.cost = pixels(b.bounds.Size())
			if b.flags&gifInterlaced != 0 {
				f.cost *= 2
			}
			if b.control.len() > 0 {
				method := s.u8(b.control.start) >> 2 & 7
				f.clear, f.restore = method == 2, method == 3
			}
			if !yield(f) {
				return
			}
		}
	}
}

// decode hands the frame to the standard decoder as a file of its own, with a
// full palette. That decoder can otherwise only hold all frames at once.
func (b gifBlock) decode(data []byte) (image.Image, error) {
	size := le.AppendUint16(le.AppendUint16(nil, uint16(b.bounds.Dx())), uint16(b.bounds.Dy()))
	var palette [3 * 256]byte
	var control [4]byte
	copy(palette[:], cut(data, b.palette))
	copy(control[:], cut(data, b.control))
	head := slices.Concat([]byte("GIF89a"), size, []byte{0x87, 0, 0}, palette[:],
		[]byte("!\xf9\x04"), control[:], []byte("\x00,\x00\x00\x00\x00"), size, []byte{byte(b.flags & gifInterlaced)})
	img, err := gif.Decode(io.MultiReader(bytes.NewReader(head), bytes.NewReader(cut(data, span{b.pixels, len(data)}))))
	switch {
	case err == nil:
		return img, nil
	case err.Error() == "gif: too much image data": // which other decoders overlook
		return nil, unsupported(GIF, err)
	}
	return nil, corrupt(GIF, err)
}
