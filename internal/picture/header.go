package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"

	"github.com/bep/imagemeta"

	"github.com/lendeye/lendeye/internal/task"
)

const (
	maxMegapixels     = 128
	maxHEIFMegapixels = 25
	maxSide           = 1 << 20 // the resampler's tables grow with the side
)

var be, le = binary.BigEndian, binary.LittleEndian

// header is what a file says about itself ahead of its pixels.
type header struct {
	Info
	stored      image.Point // the size before turning
	coded       image.Point // of a HEIC or AVIF, the size before cropping too
	orientation orientation
	profile     []span // the pieces of an ICC profile
	coding      coding
}

// Inspect tells a picture by its content and reads its headers. With
// [ErrTooLarge] or [ErrUnsupported], the Info still holds what is known. It
// returns a panic as a [*task.PanicError].
func Inspect(data []byte) (Info, error) { return inspect(inMemory(data)) }

// InspectAt is [Inspect] for a file of the given size. It skips the pixels.
func InspectAt(r io.ReaderAt, size int64) (Info, error) {
	return inspect(&source{r: r, size: int(size)})
}

func inspect(s *source) (Info, error) {
	var h header
	err := task.Guard(func() (err error) {
		h, err = readHeader(s)
		return err
	})
	if s.err != nil {
		return Info{}, fmt.Errorf("read the picture's header: %w", s.err)
	}
	return h.Info, err
}

func readHeader(s *source) (header, error) {
	h := header{Info: Info{Bytes: s.size}}
	switch {
	case s.has(0, pngMagic):
		h.readPNG(s)
	case s.has(0, "\xff\xd8\xff"):
		h.readJPEG(s)
	case s.has(0, "GIF87a"), s.has(0, "GIF89a"):
		h.readGIF(s)
	case s.has(0, "RIFF") && s.has(8, "WEBP"):
		h.readWebP(s)
	case s.has(0, "BM"):
		h.readBMP(s)
	case s.has(0, "II*\x00"), s.has(0, "MM\x00*"):
		h.readTIFF(s)
	case s.has(0, "II+\x00\x08\x00"), s.has(0, "MM\x00+\x00\x08"):
		h.Format = TIFF
		return h, unsupported(TIFF, errors.New("it is a BigTIFF"))
	case s.has(4, "ftyp"):
		h.readHEIF(s)
	}
	if h.Format == "" {
		return header{}, ErrNotPicture
	}
	if h.stored.X <= 0 || h.stored.Y <= 0 {
		return h, corrupt(h.Format, errors.New("its header gives no size"))
	}
	return h, h.setSize(h.stored)
}

// setSize records the stored size, and judges it.
func (h *header) setSize(stored image.Point) error {
	upright := h.orientation.size(stored)
	h.stored, h.Width, h.Height = stored, upright.X, upright.Y
	limit := maxMegapixels
	if h.isHEIF() {
		limit = maxHEIFMegapixels
	}
	if max(h.Width, h.Height) > maxSide || h.Width*h.Height > limit*1e6 {
		return fmt.Errorf("%w: %dx%d is past the limit for %s, %d megapixels and %d px a side; scale it down",
			ErrTooLarge, h.Width, h.Height, h.Format, limit, maxSide)
	}
	return nil
}

func (h *header) isHEIF() bool { return h.Format == HEIC || h.Format == AVIF }

// readEXIF takes the orientation from a TIFF structure, which is what an EXIF
// block holds too, and returns the size that it states.
func (h *header) readEXIF(s *source, block span) (size image.Point) {
	if s.has(block.start, exifPrefix) {
		block.start += len(exifPrefix)
	}
	// Damage here harms no pixel, so the tags that came before it stand.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R:           io.NewSectionReader(s, int64(block.start), int64(max(block.len(), 0))),
		ImageFormat: imagemeta.TIFF,
		Sources:     imagemeta.EXIF,
		ShouldHandleTag: func(t imagemeta.TagInfo) bool {
			return t.Namespace == "IFD0" && (t.Tag == "Orientation" || t.Tag == "ImageWidth" || t.Tag == "ImageHeight")
		},
		HandleTag: func(t imagemeta.TagInfo) error {
			var n int
			switch v := t.Value.(type) {
			case uint16:
				n = int(v)
			case uint32:
				n = int(v)
			}
			switch t.Tag {
			case "Orientation":
				h.orientation = exifOrientation(n)
			case "ImageWidth":
				size.X = n
			case "ImageHeight":
				size.Y = n
			}
			return nil
		},
	})
	return size
}

func corrupt(f Format, cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		cause = errCutShort
	}
	return fmt.Errorf("%w (%s): %w; attach an undamaged copy", ErrCorrupt, f, cause)
}

func unsupported(f Format, cause error) error {
	return fmt.Errorf("%w (%s): %w; save it again as PNG or JPEG", ErrUnsupported, f, cause)
}

var errCutShort = errors.New("the file is cut short")

// span is a range of a file's bytes.
type span struct{ start, end int }

func (p span) len() int { return p.end - p.start }

// source gives parsers a file in which every offset is valid: past its end
// lie zeros. It reads through a small window, or is all window.
type source struct {
	r      io.ReaderAt
	size   int
	window []byte
	base   int   // the window's offset
	err    error // the first failed read
}

func inMemory(data []byte) *source {
	return &source{r: bytes.NewReader(data), size: len(data), window: data}
}

// at returns exactly n bytes, which must be few, and must not be changed.
func (s *source) at(off, n int) []byte {
	if off < 0 || off >= s.size || s.err != nil {
		return make([]byte, n)
	}
	if off < s.base || min(off+n, s.size) > s.base+len(s.window) {
		s.base, s.window = off, make([]byte, min(max(n, 4096), s.size-off))
		if got, err := s.r.ReadAt(s.window, int64(off)); got < len(s.window) {
			s.err = err
		}
	}
	b := s.window[off-s.base:]
	if len(b) < n {
		return append(make([]byte, 0, n), b...)[:n]
	}
	return b[:n]
}

// ReadAt serves a library's many small reads from the window.
func (s *source) ReadAt(p []byte, off int64) (int, error) {
	n := copy(p, s.at(int(off), max(0, min(len(p), s.size-int(off)))))
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (s *source) has(off int, text string) bool {
	return off+len(text) <= s.size && string(s.at(off, len(text))) == text
}

func (s *source) u8(off int) int   { return int(s.at(off, 1)[0]) }
func (s *source) be16(off int) int { return int(be.Uint16(s.at(off, 2))) }
func (s *source) be32(off int) int { return int(be.Uint32(s.at(off, 4))) }
func (s *source) le16(off int) int { return int(le.Uint16(s.at(off, 2))) }
func (s *source) le24(off int) int { return s.le32(off) & 0xffffff }
func (s *source) le32(off int) int { return int(le.Uint32(s.at(off, 4))) }

// cut returns the part of p that lies inside data.
func cut(data []byte, p span) []byte {
	end := min(p.end, len(data))
	return data[min(p.start, end):end]
}
