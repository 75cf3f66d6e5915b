package picture

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"iter"

	"github.com/lendeye/lendeye/internal/picture/smalljpeg"
)

const (
	markerSOF0  = 0xc0
	markerRST0  = 0xd0
	markerEOI   = 0xd9
	markerSOS   = 0xda
	markerDRI   = 0xdd
	markerJFIF  = 0xe0
	markerEXIF  = 0xe1
	markerICC   = 0xe2
	markerAdobe = 0xee

	exifPrefix = "Exif\x00\x00"
	iccPrefix  = "ICC_PROFILE\x00"

	// maxScans bounds a progressive file, where each scan costs a pass over
	// the picture however short it is. Encoders write about ten.
	maxScans = 100
)

// jpegSegments yields each marker and its body, up to the closing marker. A
// scan's body is only its header: the coded data lies before the next marker.
func jpegSegments(s *source) iter.Seq2[int, span] {
	return func(yield func(int, span) bool) {
		for off := 2; off+2 <= s.size && s.err == nil; {
			skip := bytes.IndexByte(s.at(off, min(512, s.size-off)), 0xff)
			if skip < 0 {
				off += 512
				continue
			}
			off += skip + 1
			switch marker := s.u8(off); {
			case marker == markerEOI:
				yield(marker, span{off + 3, off + 3})
				return
			case marker >= markerSOF0 && marker != 0xff && (marker < markerRST0 || marker > markerEOI):
				body := span{off + 3, off + 1 + max(2, s.be16(off+1))}
				if !yield(marker, body) {
					return
				}
				off = body.end
			}
		}
	}
}

func isFrameMarker(m int) bool {
	return m&0xf0 == markerSOF0 && m != 0xc4 && m != 0xc8 && m != 0xcc
}

func (h *header) readJPEG(s *source) {
	h.Format = JPEG
	var sawFrame, sawEXIF bool
	for marker, body := range jpegSegments(s) {
		switch {
		case marker == markerSOS || body.end > s.size:
			return
		case isFrameMarker(marker) && !sawFrame:
			sawFrame, h.stored = true, image.Pt(s.be16(body.start+3), s.be16(body.start+1))
		case marker == markerEXIF && s.has(body.start, exifPrefix) && !sawEXIF:
			sawEXIF = true
			h.readEXIF(s, body)
		case marker == markerICC && s.has(body.start, iccPrefix) && len(h.profile) < 255:
			h.profile = append(h.profile, span{body.start + len(iccPrefix) + 2, body.end})
		}
	}
}

// bareJPEG returns the file without its metadata, thumbnails and trailer,
// and with a closing marker. It also reports whether the file had one.
func bareJPEG(data []byte) (bare []byte, closed bool, err error) {
	s := inMemory(data)
	var kept [][]byte
	from, dropping, scans := 0, false, 0
	for marker, body := range jpegSegments(s) {
		start, drop := body.start-4, isMetadata(s, marker, body)
		if drop && !dropping {
			kept = append(kept, data[from:start])
		} else if dropping && !drop {
			from = start
		}
		switch dropping = drop; marker {
		case markerEOI:
			closed, data = true, data[:start+2]
		case markerSOS:
			scans++
		}
	}
	if scans > maxScans {
		return nil, false, fmt.Errorf("%w: a JPEG in %d scans is past the limit of %d; save it again", ErrTooLarge, scans, maxScans)
	}
	if closed && kept == nil {
		return data, true, nil
	}
	if !dropping {
		kept = append(kept, data[from:])
	}
	if !closed {
		kept = append(kept, []byte{0xff, markerEOI})
	}
	return bytes.Join(kept, nil), closed, nil
}

// isMetadata reports whether a segment has no bearing on how the picture looks.
func isMetadata(s *source, marker int, body span) bool {
	switch marker {
	case markerJFIF:
		return !s.has(body.start, "JFIF\x00") || body.len() > 14 // a longer one holds a thumbnail
	case markerICC:
		return !s.has(body.start, iccPrefix)
	}
	return marker > markerJFIF && marker != markerAdobe
}

// decodeJPEG decodes at no less than the wanted size.
func (n *decoded) decodeJPEG(ctx context.Context, data []byte, want image.Point) (image.Image, error) {
	bare, closed, err := bareJPEG(data)
	if err != nil {
		return nil, err
	}
	n.bare = bare
	// The resampler needs a little detail to spare.
	for shrink := 8; shrink > 1; shrink /= 2 {
		if 4*n.stored.X < 5*shrink*want.X || 4*n.stored.Y < 5*shrink*want.Y {
			continue
		}
		if planes, ok := smalljpeg.Decode(bare, shrink); ok {
			n.planes = withChroma(planes)
			return nil, nil
		}
		break
	}
	img, err := jpeg.Decode(interruptible{bytes.NewReader(bare), ctx.Err})
	if err == nil {
		return img, nil
	}
	if !closed {
		return nil, corrupt(JPEG, errCutShort)
	}
	// Other decoders know more codings, and carry on past damage in a scan.
	for marker := range jpegSegments(inMemory(bare)) {
		if marker == markerSOS {
			return nil, unsupported(JPEG, err)
		}
	}
	return nil, corrupt(JPEG, err)
}
