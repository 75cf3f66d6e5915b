package picture

import (
	"bufio"
	"bytes"
	"errors"
	"hash/adler32"
	"image"
	"image/jpeg"
	"image/png"
	"math"
	"slices"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/task"
)

// encoding is one way to write a picture.
type encoding struct {
	format Format
	encode func(image.Image) ([]byte, error)
}

// encodings lists the ways that l allows, the most faithful first. JPEG stops
// at a quality where small text is still clear.
func encodings(l Limits, photo bool) []encoding {
	lossy := []encoding{jpegAt(85), jpegAt(70), jpegAt(50)}
	flat, filtered := encoding{PNG, encodeFlatPNG}, encoding{PNG, encodeFilteredPNG}
	var ladder []encoding
	switch {
	case !photo:
		ladder = append([]encoding{flat, filtered}, lossy...)
	case l.takes(JPEG):
		ladder = lossy
	default:
		ladder = []encoding{filtered}
	}
	return slices.DeleteFunc(ladder, func(e encoding) bool { return !l.takes(e.format) })
}

func jpegAt(quality int) encoding {
	return encoding{JPEG, func(img image.Image) ([]byte, error) { return encodeJPEG(img, quality) }}
}

type divisible interface {
	SubImage(image.Rectangle) image.Image
}

// encodeJPEG has the standard encoder write bands of the picture side by
// side, and joins their scans as the restart intervals of one file.
func encodeJPEG(img image.Image, quality int) ([]byte, error) {
	const unit = 16 // pixels each way in a coding unit
	size := img.Bounds().Size()
	across := ceilDiv(size.X, unit)
	down := min(ceilDiv(bandHeight(size), unit), math.MaxUint16/across)
	bands, err := inBands(img.Bounds(), down*unit, func(r image.Rectangle) ([]byte, error) {
		var out bytes.Buffer
		err := jpeg.Encode(&out, img.(divisible).SubImage(r), &jpeg.Options{Quality: quality})
		return out.Bytes(), err
	})
	if err != nil {
		return nil, err
	}
	first, scan := bands[0], 0
	for marker, body := range jpegSegments(inMemory(first)) {
		if marker == markerSOF0 {
			be.PutUint16(first[body.start+1:], uint16(size.Y))
		} else if marker == markerSOS {
			scan = body.end
			break
		}
	}
	interval := be.AppendUint16([]byte{0xff, markerDRI, 0, 4}, uint16(across*down))
	for i, band := range bands[:len(bands)-1] {
		band[len(band)-1], bands[i+1] = markerRST0+byte(i%8), bands[i+1][scan:]
	}
	return slices.Concat(append([][]byte{first[:2], interval, first[2:]}, bands[1:]...)...), nil
}

// pieces collects what is written without the spare room of a buffer that grows.
type pieces [][]byte

func (p *pieces) Write(b []byte) (int, error) {
	*p = append(*p, slices.Clone(b))
	return len(b), nil
}

// encodeFilteredPNG is slow, and suits gradients and photos.
func encodeFilteredPNG(img image.Image) ([]byte, error) {
	var out pieces
	err := png.Encode(&out, img)
	return slices.Concat(out...), err
}

// encodeFlatPNG writes rows unfiltered, which is fast, and for text and flat
// areas about as small. Bands are deflated side by side into one stream.
func encodeFlatPNG(img image.Image) ([]byte, error) {
	m := img.(*image.RGBA)
	lines, stride := scanlines(m), 1+3*m.Rect.Dx()
	bands, err := inBands(m.Rect, bandHeight(m.Rect.Size()), func(r image.Rectangle) (out pieces, err error) {
		buffered := bufio.NewWriterSize(&out, 32<<10)
		z, err := flate.NewWriter(buffered, flate.BestSpeed)
		if err == nil {
			_, err = z.Write(lines[r.Min.Y*stride : r.Max.Y*stride])
			err = errors.Join(err, z.Flush(), buffered.Flush())
		}
		return out, err
	})
	if err != nil {
		return nil, err
	}
	const depth, rgb, zlibHeader, lastBlock = 8, 2, "\x78\x01", "\x03\x00"
	head := be.AppendUint32(be.AppendUint32(nil, uint32(m.Rect.Dx())), uint32(m.Rect.Dy()))
	start := appendPNGChunk([]byte(pngMagic), "IHDR", append(head, depth, rgb, 0, 0, 0))
	stream := slices.Concat(pieces{[]byte(zlibHeader)}, slices.Concat(bands...), pieces{be.AppendUint32([]byte(lastBlock), adler32.Checksum(lines))})
	return appendPNGChunk(appendPNGChunk(start, "IDAT", stream...), "IEND"), nil
}

// scanlines returns each row as RGB, after the zero that means no filter.
func scanlines(m *image.RGBA) []byte {
	lines := make([]byte, (1+3*m.Rect.Dx())*m.Rect.Dy()+1)
	out := lines
	for row := range rows(m) {
		for out = out[1:]; len(row) >= 4; out, row = out[3:], row[4:] {
			le.PutUint32(out, le.Uint32(row)&0xffffff)
		}
	}
	return lines[:len(lines)-1]
}

// bandHeight goes by the size alone, so that every machine writes the same bytes.
func bandHeight(size image.Point) int { return max(ceilDiv(size.Y, 4), ceilDiv(1<<17, size.X)) }

// inBands encodes a picture's horizontal bands concurrently.
func inBands[T any](whole image.Rectangle, height int, encode func(image.Rectangle) (T, error)) ([]T, error) {
	bands := make([]T, ceilDiv(whole.Dy(), height))
	var g errgroup.Group
	for i := range bands {
		band := func() (err error) {
			bands[i], err = encode(image.Rect(0, i*height, whole.Dx(), min((i+1)*height, whole.Dy())))
			return err
		}
		g.Go(func() error { return task.Guard(band) })
	}
	return bands, g.Wait()
}
