package pdfium

import (
	"bytes"
	"cmp"
	"errors"
	"image"
	"math"
)

// A File is an open PDF. It is valid only inside [Engine.Open].
type File struct {
	*sandbox
	document uint64
	form     uint64 // zero unless the file has fields to fill in
}

// ErrPage reports a page that the file lists and does not hold.
var ErrPage = errors.New("the page cannot be loaded")

func load(s *sandbox, data []byte) (*File, error) {
	const needsPassword, unknownEncryption = 4, 5
	address := s.alloc(uint64(len(data)) + 1)
	if s.err != nil {
		return nil, s.err
	}
	s.memory.Write(uint32(address), data)
	f := &File{sandbox: s, document: s.call("FPDF_LoadMemDocument", address, uint64(len(data)), 0)}
	if f.document == 0 {
		if code := s.call("FPDF_GetLastError"); code == needsPassword || code == unknownEncryption {
			return nil, ErrPassword
		}
		return nil, cmp.Or(s.err, ErrFormat)
	}
	if s.call("FPDF_GetFormType", f.document) != 0 {
		callbacks := [256]byte{0: 1} // version 1, and none set
		info := s.alloc(uint64(len(callbacks)))
		s.memory.Write(uint32(info), callbacks[:])
		f.form = s.call("FPDFDOC_InitFormFillEnvironment", f.document, info)
	}
	return f, s.err
}

// Pages counts the pages.
func (f *File) Pages() int { return f.int("FPDF_GetPageCount", f.document) }

// withPage calls use with page n, counted from 1, and its size as displayed.
func (f *File) withPage(n int, use func(page uint64, size Box)) error {
	f.err = cmp.Or(f.err, f.ctx.Err())
	page := f.call("FPDF_LoadPage", f.document, uint64(n-1))
	if page == 0 {
		return cmp.Or(f.err, ErrPage)
	}
	use(page, Box{Right: f.float("FPDF_GetPageWidthF", page), Bottom: f.float("FPDF_GetPageHeightF", page)})
	f.call("FPDF_ClosePage", page)
	return f.err
}

// Draw renders a region of page n, or all of it for the zero Box. An A4 page
// comes out at about 170 dots an inch, which OCR can read.
func (f *File) Draw(n int, region Box) (*image.RGBA, error) {
	const (
		pixels, longestSide, finest = 2_800_000, 8000, 300.0 / 72
		annotations, asRGBA         = 0x01, 0x10
		white                       = 0xFFFFFFFF
	)
	var picture *image.RGBA
	err := f.withPage(n, func(page uint64, size Box) {
		if region = region.Overlap(size); region.Area() == 0 {
			region = size
		}
		scale := min(math.Sqrt(pixels/region.Area()), longestSide/max(region.Width(), region.Height()), finest)
		dots := func(points float64) uint64 { return uint64(uint32(int32(math.Round(points * scale)))) }
		width, height := max(dots(region.Width()), 1), max(dots(region.Height()), 1)
		bitmap := f.call("FPDFBitmap_Create", width, height, 1)
		if bitmap == 0 {
			f.err = cmp.Or(f.err, ErrMemory)
			return
		}
		defer f.call("FPDFBitmap_Destroy", bitmap)
		f.call("FPDFBitmap_FillRect", bitmap, 0, 0, width, height, white)
		f.call("FPDF_RenderPageBitmap", bitmap, page, dots(-region.Left), dots(-region.Top), dots(size.Right), dots(size.Bottom), 0, annotations|asRGBA)
		pix, _ := f.memory.Read(uint32(f.call("FPDFBitmap_GetBuffer", bitmap)), uint32(4*width*height))
		picture = &image.RGBA{Pix: bytes.Clone(pix), Stride: 4 * int(width), Rect: image.Rect(0, 0, int(width), int(height))}
	})
	return picture, err
}
