package picture

import (
	"bytes"
	"errors"
	"image"
	"io"
	"iter"
	"strings"
)

// heifBoxes yields the name and body of each box in a part of a file.
func heifBoxes(s *source, in span) iter.Seq2[string, span] {
	return func(yield func(string, span) bool) {
		for off := in.start; off+8 <= min(in.end, s.size) && s.err == nil; {
			body := span{off + 8, off + s.be32(off)}
			switch s.be32(off) {
			case 0:
				body.end = in.end
			case 1:
				body = span{off + 16, off + int(min(be.Uint64(s.at(off+8, 8)), 1<<48))}
			}
			if body.len() < 0 || !yield(string(s.at(off+4, 4)), body) {
				return
			}
			off = body.end
		}
	}
}

// heifBox returns the body of the first box of a name, or an empty span.
func heifBox(s *source, in span, want string) span {
	for name, body := range heifBoxes(s, in) {
		if name == want {
			return body
		}
	}
	return span{}
}

// heifMeta returns the boxes that describe the file's pictures.
func heifMeta(s *source) span {
	meta := heifBox(s, span{0, s.size}, "meta")
	meta.start += 4 // version and flags
	return meta
}

// readHEIF reads the primary picture's properties. Video shares the
// container, and has none of these brands.
func (h *header) readHEIF(s *source) {
	for off := 8; off < min(s.be32(0), 256) && h.Format == ""; off += 4 {
		switch string(s.at(off, 4)) {
		case "avif", "avis":
			h.Format = AVIF
		case "heic", "heix", "heim", "heis", "hevc", "hevx":
			h.Format = HEIC
		}
	}
	if h.Format == "" {
		return
	}
	h.Animated = s.has(8, "avis") || s.has(8, "msf1") || s.has(8, "hev")
	meta := heifMeta(s)
	primary, _ := heifItem(s, heifBox(s, meta, "pitm").start, 4)
	iprp := heifBox(s, meta, "iprp")
	var names []string
	var bodies []span
	for name, body := range heifBoxes(s, heifBox(s, iprp, "ipco")) {
		if names, bodies = append(names, name), append(bodies, body); len(names) == 1<<15 {
			break // no index reaches further
		}
	}
	for _, i := range heifProperties(s, heifBox(s, iprp, "ipma"), primary) {
		if i >= 1 && i <= len(names) {
			h.readHEIFProperty(s, names[i-1], bodies[i-1])
		}
	}
}

// heifItem reads an item's id, whose width is set by its box's version, and
// returns the offset after it.
func heifItem(s *source, box, offset int) (id, next int) {
	if s.u8(box) == 0 {
		return s.be16(box + offset), offset + 2
	}
	return s.be32(box + offset), offset + 4
}

// heifProperties returns the indices of an item's properties, from 1.
func heifProperties(s *source, ipma span, item int) (indices []int) {
	width := 1 + s.u8(ipma.start+3)&1
	for offset := 8; ipma.start+offset < min(ipma.end, s.size) && s.err == nil; {
		id, next := heifItem(s, ipma.start, offset)
		count := s.u8(ipma.start + next)
		if id == item {
			for i := range count { // the top bit marks a property as essential
				indices = append(indices, s.be16(ipma.start+next+1+i*width)&0x7fff>>(16-8*width))
			}
			break
		}
		offset = next + 1 + count*width
	}
	return indices
}

func (h *header) readHEIFProperty(s *source, name string, body span) {
	at := body.start
	switch name {
	case "ispe":
		h.stored = image.Pt(s.be32(at+4), s.be32(at+8))
		h.coded = h.stored
	case "clap": // only the HEIC decoder crops, and it decodes the whole first
		if h.Format == HEIC && h.setSize(h.stored) == nil {
			h.stored = h.orientation.size(image.Pt(s.be32(at)/max(1, s.be32(at+4)), s.be32(at+8)/max(1, s.be32(at+12))))
		}
	case "irot":
		for range s.u8(at) & 3 {
			h.orientation = h.orientation.turnedLeft()
		}
	case "imir":
		h.orientation ^= [...]orientation{flipY, flipX}[s.u8(at)&1]
	case "colr":
		if s.has(at, "nclx") {
			h.coding = coding{primaries: s.be16(at + 4), matrix: s.be16(at + 8), limited: s.u8(at+10)&0x80 == 0}
		} else {
			h.profile = []span{{at + 4, body.end}}
		}
	}
}

// decodeHEIF uses the decoder that package phone registers.
func (n *decoded) decodeHEIF(data []byte) (image.Image, error) {
	s := inMemory(data)
	for _, body := range heifBoxes(s, span{0, s.size}) {
		if body.end > s.size && s.has(body.start-4, "mdat") {
			return nil, corrupt(n.Format, errCutShort)
		}
	}
	// Decoders are found by the leading brand, which need not be the codec's.
	brand := string(n.Format)
	if s.has(8, "avis") {
		brand = "avis"
	}
	img, _, err := image.Decode(io.MultiReader(bytes.NewReader(data[:8]), strings.NewReader(brand), bytes.NewReader(data[12:])))
	if errors.Is(err, image.ErrFormat) {
		return nil, unsupported(n.Format, errors.New("this program has no decoder for it"))
	} else if err != nil { // the decoders do not tell damage from a profile that they lack
		return nil, unsupported(n.Format, err)
	}
	if n.Format == HEIC {
		n.orientation = 0 // that decoder turns the picture itself
	}
	if !correct(img, n.Format) {
		return nil, unsupported(n.Format, errors.New("the decoder garbles so narrow a picture"))
	}
	if m, ok := img.(*image.YCbCr); ok {
		img = n.coding.toRGBA(planesOf(m), m.Rect.Size())
	}
	return img, n.setSize(img.Bounds().Size())
}

// correct makes up for two faults in the decoders. They return memory that they
// have freed, so the allocator has written over the first few pixels; those
// are taken from the row below. And rows of under 64 samples come out of the
// HEIC decoder misaligned and in part missing, for which it reports false.
func correct(img image.Image, f Format) bool {
	var pix []byte
	var stride, narrowest int
	switch m := img.(type) {
	case *image.YCbCr:
		pix, stride, narrowest = m.Y, m.YStride, m.CStride
	case *image.Gray:
		pix, stride, narrowest = m.Pix, m.Stride, m.Stride
	case *image.RGBA:
		pix, stride, narrowest = m.Pix, m.Stride, m.Stride/4
	case *image.NRGBA:
		pix, stride, narrowest = m.Pix, m.Stride, m.Stride/4
	default:
		return true
	}
	const overwritten = 28
	if stride >= overwritten && len(pix) >= 2*stride {
		copy(pix[:overwritten], pix[stride:])
	}
	return f != HEIC || narrowest > 64-4
}
