package picture

import (
	"bytes"
	"image"
	"iter"
	"slices"

	"golang.org/x/image/webp"
)

// riffChunks yields the name and body of each chunk in a part of a file.
func riffChunks(s *source, in span) iter.Seq2[string, span] {
	return func(yield func(string, span) bool) {
		for off := in.start; off+8 <= min(in.end, s.size) && s.err == nil; {
			body := span{off + 8, off + 8 + s.le32(off+4)}
			if !yield(string(s.at(off, 4)), body) {
				return
			}
			off = body.end + body.len()&1
		}
	}
}

func (h *header) readWebP(s *source) {
	h.Format = WebP
	const body = 20 // of the first chunk
	switch {
	case s.has(12, "VP8 ") && s.size >= body+10:
		h.stored = image.Pt(s.le16(body+6)&0x3fff, s.le16(body+8)&0x3fff)
	case s.has(12, "VP8L") && s.size >= body+5:
		h.stored = image.Pt(s.le32(body+1)&0x3fff+1, s.le32(body+1)>>14&0x3fff+1)
	case s.has(12, "VP8X") && s.size >= body+10:
		h.stored = image.Pt(s.le24(body+4)+1, s.le24(body+7)+1)
		h.Animated = s.u8(body)&0x02 != 0
		var exif span
		for name, body := range riffChunks(s, span{12, s.size}) {
			switch name {
			case "ICCP":
				h.profile = []span{body}
			case "EXIF":
				exif = body
			}
		}
		if exif.len() > 0 {
			h.readEXIF(s, exif)
		}
	}
}

func webpFrames(data []byte) iter.Seq[frame] {
	return func(yield func(frame) bool) {
		s := inMemory(data)
		for name, body := range riffChunks(s, span{12, s.size}) {
			if name != "ANMF" {
				continue
			}
			at := image.Pt(s.le24(body.start), s.le24(body.start+3)).Mul(2)
			size := image.Pt(s.le24(body.start+6)+1, s.le24(body.start+9)+1)
			flags, still := s.u8(body.start+15), span{body.start + 16, body.end}
			if !yield(frame{
				bounds: image.Rectangle{at, at.Add(size)}, blend: flags&2 == 0, clear: flags&1 != 0,
				decode: func() (image.Image, error) { return decodeWebP(data, still, size) },
				cost:   webpCost(s, still, size),
			}) {
				return
			}
		}
	}
}

// decodeWebP hands the still picture in a part of a file to the decoder as a
// file of its own, since the decoder knows no animations. The header that it
// gets holds it to the size that was judged.
func decodeWebP(data []byte, in span, size image.Point) (image.Image, error) {
	var alpha, pixels []byte
	for name, body := range riffChunks(inMemory(data), in) {
		chunk := cut(data, span{body.start - 8, body.end + body.len()&1})
		if name == "ALPH" {
			alpha = chunk
		} else if name == "VP8 " || name == "VP8L" {
			pixels = chunk
			break
		}
	}
	var flags uint32
	if alpha != nil {
		flags = 0x10
	}
	head := le.AppendUint32([]byte("RIFF"), uint32(22+len(alpha)+len(pixels)))
	head = le.AppendUint32(append(head, "WEBPVP8X\x0a\x00\x00\x00"...), flags)
	head = le.AppendUint64(head, uint64(size.X-1)|uint64(size.Y-1)<<24)[:30]
	img, err := webp.Decode(bytes.NewReader(slices.Concat(head, alpha, pixels)))
	if err != nil {
		return nil, corrupt(WebP, err)
	}
	// Lossy WebP has video's limited range, which the decoder's types deny.
	video := coding{limited: true}
	switch m := img.(type) {
	case *image.YCbCr:
		return video.toRGBA(planesOf(m), size), nil
	case *image.NYCbCrA:
		rgb := video.toRGBA(planesOf(&m.YCbCr), size)
		for i, a := range m.A {
			rgb.Pix[4*i+3] = a
		}
		return (*image.NRGBA)(rgb), nil
	}
	return img, nil
}
