package pdfium

import (
	"hash/crc32"

	"github.com/lendeye/lendeye/internal/document/pagelayout"
)

// A Box is a rectangle in points.
type Box = pagelayout.Box

// A Page is what one page holds. Boxes are measured from its top left corner as
// displayed, but those of Content with its text upright.
type Page struct {
	pagelayout.Content
	Size     Box
	Pictures []Picture
	Shapes   []Shape
	Remarks  []Remark
	HasFiles bool // some are pinned to it, which [File.EmbeddedFiles] lists
}

// A Picture is an image, a stamp or ink.
type Picture struct {
	Box
	Checksum uint32 // the same wherever one image is drawn, and zero for the others
}

// A Shape is a piece of vector drawing other than a thin straight rule.
type Shape struct {
	Box
	Segments int
}

// Read returns page n, counted from 1.
func (f *File) Read(n int) (Page, error) {
	var p Page
	err := f.withPage(n, func(page uint64, size Box) {
		p.Size = size
		display := f.placed(page, -f.int("FPDFPage_GetRotation", page))
		for i := range f.int("FPDFPage_CountObjects", page) {
			f.addGraphics(&p, f.call("FPDFPage_GetObject", page, uint64(i)), display)
		}
		var upright matrix
		p.Words, upright = f.words(page)
		turn := display.undone().then(upright)
		for i, r := range p.Rules {
			p.Rules[i] = turn.box(r.Left, r.Top, r.Right, r.Bottom)
		}
		for i, s := range p.Shades {
			p.Shades[i].Box = turn.box(s.Left, s.Top, s.Right, s.Bottom)
		}
		f.addRemarks(&p, page, display)
	})
	return p, err
}

// placed is [turned], with the page's corner at the origin.
func (f *File) placed(page uint64, quarters int) matrix {
	m := turned(quarters)
	f.call("FPDF_GetPageBoundingBox", page, f.scratch)
	corner := f.resultBox(m)
	m[4], m[5] = -corner.Left, -corner.Top
	return m
}

func (f *File) resultBox(m matrix) Box {
	return m.box(f.result(0), f.result(1), f.result(2), f.result(3))
}

func (f *File) matrixOf(object uint64) matrix {
	f.call("FPDFPageObj_GetMatrix", object, f.scratch)
	return matrix{f.result(0), f.result(1), f.result(2), f.result(3), f.result(4), f.result(5)}
}

func (f *File) addGraphics(p *Page, object uint64, m matrix) {
	const path, picture, form = 2, 3, 5
	bounds := func() Box {
		f.call("FPDFPageObj_GetBounds", object, f.scratch, f.scratch+4, f.scratch+8, f.scratch+12)
		return f.resultBox(m).Overlap(p.Size)
	}
	switch f.call("FPDFPageObj_GetType", object) {
	case picture:
		if b := bounds(); b.Area() > 0 {
			p.Pictures = append(p.Pictures, Picture{b, f.checksum(object)})
		}
	case path:
		if b := bounds(); min(b.Width(), b.Height()) > thin {
			shape := Shape{b, f.int("FPDFPath_CountSegments", object)}
			p.Shapes = append(p.Shapes, shape)
			f.addRules(p, object, shape.Segments, m)
		} else if max(b.Width(), b.Height()) > thin {
			p.Rules = append(p.Rules, b)
		}
	case form:
		inner := f.matrixOf(object).then(m)
		for i := range f.int("FPDFFormObj_CountObjects", object) {
			f.addGraphics(p, f.call("FPDFFormObj_GetObject", object, uint64(i)), inner)
		}
	}
}

// checksum takes the length of a large image for its sum, which saves copying it.
func (f *File) checksum(image uint64) uint32 {
	const large = 64 << 10
	size := f.call("FPDFImageObj_GetImageDataRaw", image, 0, 0)
	if size == 0 || size > large {
		return uint32(size)
	}
	buffer := f.alloc(size)
	defer f.call("free", buffer)
	f.call("FPDFImageObj_GetImageDataRaw", image, buffer, size)
	raw, _ := f.memory.Read(uint32(buffer), uint32(size))
	return crc32.ChecksumIEEE(raw)
}
