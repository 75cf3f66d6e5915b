package tesseract

import (
	"encoding/binary"
	"image"
	"slices"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/picture/resample"
)

const (
	letterHeight = 20    // in pixels: larger ones are read no better, only slower
	maxSide      = 32767 // the longest that it takes
)

// A strip is a line as Tesseract is shown it: black on white, at one size, with wide gaps closed up.
type strip struct {
	resample.Plane
	factor float64 // how much larger it is than the line
	starts []int   // where each cell is, before that
}

func newStrip(l ink.Line) strip {
	var all image.Rectangle
	margin, space := l.Size/2, l.Size*7/10
	width := 2*margin - space
	for _, c := range l.Cells {
		all, width = all.Union(image.Rect(0, -c.Baseline, 1, c.Ink.Rect.Dy()-c.Baseline)), width+c.Ink.Rect.Dx()+space
	}
	plane := resample.NewPlane(width, all.Dy()+2*margin, 1)
	factor := min(letterHeight/float64(l.Size), maxSide/float64(width))
	s := strip{factor: factor}
	x := margin
	for _, c := range l.Cells {
		r := c.Ink.Rect
		for y := r.Min.Y; y < r.Max.Y; y++ {
			copy(plane.Row(y - r.Min.Y - c.Baseline - all.Min.Y + margin)[x:], c.Ink.Pix[c.Ink.PixOffset(r.Min.X, y):][:r.Dx()])
		}
		s.starts, x = append(s.starts, x), x+r.Dx()+space
	}

	for i, v := range plane.Pix {
		plane.Pix[i] = 255 - v
	}
	s.Plane = resample.Resize(plane, int(factor*float64(width)), max(int(factor*float64(plane.Height)), 1))
	return s
}

// locate returns the cell that a word of the strip belongs to, and the word in that cell's pixels.
func (s strip) locate(w word, size int) (cell int, _ word) {
	w.left, w.right = int(float64(w.left)/s.factor), int(float64(w.right)/s.factor)
	cell, _ = slices.BinarySearch(s.starts[1:], (w.left+w.right+size)/2)
	w.left, w.right = w.left-s.starts[cell], w.right-s.starts[cell]
	return cell, w
}

// multipage returns a TIFF file with a page for each strip, so that one process reads each on its own.
func multipage(strips []strip) []byte {
	le := binary.LittleEndian
	file := []byte("II*\x00")
	for _, s := range strips {
		start, size := len(file)+4, s.Width*s.Height
		file = le.AppendUint32(file, uint32(start+size+size%2)) // where the page's tags are
		for y := range s.Height {
			file = append(file, s.Row(y)...)
		}
		file = append(file, make([]byte, size%2)...)
		tags := [][2]int{
			{256, s.Width}, {257, s.Height},
			{258, 8}, {259, 1}, {262, 1}, // 8 bits, not compressed, 0 is black
			{273, start}, {278, s.Height}, {279, size}, // the pixels, in one piece
		}
		file = le.AppendUint16(file, uint16(len(tags)))
		for _, tag := range tags {
			const long = 4
			file = le.AppendUint16(le.AppendUint16(file, uint16(tag[0])), long)
			file = le.AppendUint32(le.AppendUint32(file, 1), uint32(tag[1]))
		}
	}
	return le.AppendUint32(file, 0)
}
