package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"math"
	"slices"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

// readBMP goes by the header's length too, since text can open with "BM".
func (h *header) readBMP(s *source) {
	switch s.le32(14) {
	case 12:
		h.Format, h.stored = BMP, image.Pt(s.le16(18), s.le16(20))
	case 16, 40, 52, 56, 64, 108, 124:
		height := int(int32(s.le32(22))) // negative when rows run downwards
		h.Format, h.stored = BMP, image.Pt(int(int32(s.le32(18))), max(height, -height))
	}
}

func decodeBMP(data []byte) (image.Image, error) {
	s := inMemory(data)
	var r io.Reader = bytes.NewReader(data)
	// The Windows clipboard spells out the default channel masks, which the
	// decoder takes only with an alpha mask. Give it the plain header.
	const masked, defaultMasks = "\x20\x00\x03\x00\x00\x00", "\x00\x00\xff\x00\x00\xff\x00\x00\xff\x00\x00\x00"
	if s.has(28, masked) && s.has(54, defaultMasks) && (s.le32(14) < 108 || s.le32(66) == 0) {
		head := slices.Concat(data[:10], []byte{54, 0, 0, 0, 40, 0, 0, 0}, data[18:30], make([]byte, 24))
		r = io.MultiReader(bytes.NewReader(head), bytes.NewReader(cut(data, span{s.le32(10), len(data)})))
	}
	img, err := bmp.Decode(r)
	if errors.Is(err, bmp.ErrUnsupported) {
		return nil, unsupported(BMP, err)
	} else if err != nil {
		return nil, corrupt(BMP, err)
	}
	return img, nil
}

func (h *header) readTIFF(s *source) {
	h.Format, h.stored = TIFF, h.readEXIF(s, span{0, s.size})
	order, entries := tiffDirectory(s)
	h.Paged = len(tiffPages(s, 2)) > 1
	for off := entries.start; off < entries.end; off += tiffEntry {
		const profileTag = 34675
		if entry := s.at(off, tiffEntry); order.Uint16(entry) == profileTag {
			at := int(order.Uint32(entry[8:]))
			h.profile = []span{{at, at + int(order.Uint32(entry[4:]))}}
		}
	}
}

// tiffEntry is the size of a tag with its type, count and value.
const tiffEntry = 12

func tiffOrder(s *source) binary.ByteOrder {
	if s.has(0, "II") {
		return le
	}
	return be
}

// tiffDirectory locates the entries of the first page.
func tiffDirectory(s *source) (order binary.ByteOrder, entries span) {
	order = tiffOrder(s)
	at := int(order.Uint32(s.at(4, 4)))
	return order, span{at + 2, at + 2 + tiffEntry*int(order.Uint16(s.at(at, 2)))}
}

// tiffNumbers returns the first page's tags. One that is not a single number
// has the largest value.
func tiffNumbers(s *source) map[uint16]int {
	const short, long = 3, 4
	tags := map[uint16]int{}
	order, entries := tiffDirectory(s)
	for off := entries.start; off < entries.end; off += tiffEntry {
		entry, value := s.at(off, tiffEntry), math.MaxInt32
		switch kind, single := order.Uint16(entry[2:]), order.Uint32(entry[4:]) == 1; {
		case single && kind == short:
			value = int(order.Uint16(entry[8:]))
		case single && kind == long:
			value = int(min(order.Uint32(entry[8:]), math.MaxInt32))
		}
		tags[order.Uint16(entry)] = value
	}
	return tags
}

func decodeTIFF(data []byte, size image.Point) (image.Image, error) {
	const samplesTag, layoutTag, planar = 277, 284, 2
	if tags := tiffNumbers(inMemory(data)); tags[layoutTag] == planar && tags[samplesTag] > 1 {
		return nil, unsupported(TIFF, errors.New("its colours are in separate planes"))
	}
	config, err := tiff.DecodeConfig(bytes.NewReader(data))
	if err != nil { // the directory was readable, so this is a layout that the decoder lacks
		return nil, unsupported(TIFF, err)
	}
	if image.Pt(config.Width, config.Height) != size {
		return nil, corrupt(TIFF, errors.New("it states two sizes"))
	}
	img, err := tiff.Decode(bytes.NewReader(data))
	if _, ok := errors.AsType[tiff.UnsupportedError](err); ok {
		return nil, unsupported(TIFF, err)
	} else if err != nil {
		return nil, corrupt(TIFF, err)
	}
	return img, nil
}
