package ppocr

import (
	"cmp"
	"image"
	"image/draw"
	"math"
	"slices"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/picture/resample"
)

// A strip is a place to read: a cell of ink, or else a box that the detector found.
type strip struct {
	box  box
	cell *ink.Cell
	size int // the height of the cell's taller letters
	// likelihood is how sure the detector is of text here, from 0 to 1. It looks only at some cells.
	likelihood float64
	// lead is shown before a cell of a sign or two, which alone could be anything.
	lead *strip
	// damaged means that the cell's ink lacked a stem, and so may lack more.
	damaged bool
}

// fewShapes is the most shapes in a cell that needs a lead.
const fewShapes = 3

// cellStrips returns the level cells that stand on plain backgrounds: those that may be words, and the rest.
func cellStrips(page ink.Page) (long, short []strip) {
	for _, l := range page.Lines {
		for i, c := range l.Cells {
			if l.Scale > 1 || !c.Clean || !l.Level(c) {
				continue
			}
			if s := cellStrip(&l.Cells[i], l.Size, c.Ink.Rect.Min.Y+c.Baseline); len(c.Shapes) > fewShapes {
				long = append(long, s)
			} else {
				short = append(short, s)
			}
		}
	}
	return long, short
}

// largeStrips returns the lines whose letters are too large for a cell at full size.
func largeStrips(page ink.Page) (strips []strip) {
	for _, l := range page.Lines {
		for i, c := range l.Cells {
			if l.Scale > 1 && l.Size*l.Scale > 56 && c.Clean && l.Level(c) {
				b := cellStrip(&l.Cells[i], l.Size, c.Ink.Rect.Min.Y+c.Baseline).box
				strips = append(strips, strip{box: b.scaled(float64(l.Scale)).snapped(), likelihood: 1})
			}
		}
	}
	return strips
}

func cellStrip(c *ink.Cell, size, baseline int) strip {
	r, height := c.Ink.Rect, float64(size)
	top := min(float64(baseline)-1.3*height, float64(r.Min.Y))
	bottom := max(float64(baseline)+0.45*height, float64(r.Max.Y))
	b := box{pt(float64(r.Min.X+r.Max.X)/2, (top+bottom)/2), 1, float64(r.Dx()) + 0.6*height, bottom - top}
	return strip{box: b.snapped(), cell: c, size: size}
}

// led returns a short strip with the nearest words as its lead, if there are some in what can be its font.
func (s strip) led(words cover) strip {
	r := s.cell.Ink.Rect
	const reach = 200
	near := words.near(image.Rect(0, r.Min.Y-reach, math.MaxInt32, r.Max.Y+reach))
	if len(near) == 0 {
		return s
	}
	distance := func(o *line) float64 {
		return 4*math.Abs(imag(o.box.centre-s.box.centre)) + math.Abs(real(o.box.at(0, 0)-s.box.centre))/4
	}
	lead := slices.MinFunc(near, func(a, b *line) int { return cmp.Compare(distance(a), distance(b)) })
	if 2*(r.Dy()-2) > 3*lead.size || distance(lead) > 40*float64(lead.size) {
		return s
	}
	baseline := r.Min.Y + s.cell.Baseline
	switch own := lead.baseline(); {
	case own-lead.size < r.Max.Y && r.Min.Y < own+lead.size/4: // they share a row
		baseline = own
	case r.Dy()-2 > lead.size: // a bracket hangs below its line
		baseline = r.Max.Y - 1 - (r.Dy()-2)/5
	}
	s = cellStrip(s.cell, lead.size, baseline)
	s.lead = &lead.strip
	return s
}

// restored returns a cell's strip with any stems that its ink had lost.
func (s strip) restored(page resample.Plane) strip {
	if s.cell == nil || s.size < 7 {
		return s
	}
	area := s.area()
	if cell, damaged := s.cell.Restore(page, s.size, area.Min.Y, area.Max.Y-1); damaged {
		s = cellStrip(&cell, s.size, cell.Ink.Rect.Min.Y+cell.Baseline)
		s.damaged = true
	}
	return s
}

// area returns the rectangle around the strip.
func (s strip) area() image.Rectangle { return s.box.bounds(0, s.box.width) }

// pixels returns what the recogniser is shown first.
func (s strip) pixels(page resample.Plane) resample.Plane {
	if s.cell == nil || s.damaged {
		return s.box.cut(page)
	}
	return s.inked()
}

// inked returns a cell in black on white, without its neighbours.
func (s strip) inked() resample.Plane {
	grey := image.NewGray(s.area())
	draw.Draw(grey, s.cell.Ink.Rect, s.cell.Ink, s.cell.Ink.Rect.Min, draw.Src)
	for i, v := range grey.Pix {
		grey.Pix[i] = 255 - v
	}
	return resample.Plane{Pix: grey.Pix, Stride: grey.Stride, Width: grey.Rect.Dx(), Height: grey.Rect.Dy(), Channels: 1}
}

// withLead returns a strip's pixels after the start of its lead's, and where its own begin.
func (s strip) withLead(own resample.Plane) (_ resample.Plane, start int) {
	shapes := s.lead.cell.Shapes
	width := shapes[min(len(shapes), 2*fewShapes)-1].Max.X - s.lead.area().Min.X
	lead := columns(s.lead.inked(), 0, width)
	lead = resample.Resize(lead, max(width*own.Height/lead.Height, 1), own.Height)
	start = lead.Width + s.size*2/3
	both := resample.NewPlane(start+own.Width+s.size/2, own.Height, 1)
	both.Fill(255)
	for y := range own.Height {
		copy(both.Row(y), lead.Row(y))
		copy(both.Row(y)[start:], own.Row(y))
	}
	return both, start
}

// columns views a part of a plane.
func columns(p resample.Plane, from, to int) resample.Plane {
	p.Pix, p.Width = p.Pix[from*p.Channels:], to-from
	return p
}

// hasDigitShape reports whether a cell is one shape that is narrower than the letter O or a radio button.
func (s strip) hasDigitShape() bool {
	if s.cell == nil || len(s.letters()) != 1 {
		return false
	}
	r := s.letters()[0]
	return r.Dy() >= 7 && 5*r.Dy() >= 4*s.size && 100*r.Dx() <= 82*r.Dy() && 2*r.Dx() >= r.Dy()-1
}

// letters returns a cell's shapes, with those that stand above each other joined.
func (s strip) letters() (letters []image.Rectangle) {
	for _, r := range s.cell.Shapes {
		if n := len(letters) - 1; n >= 0 && 2*(letters[n].Max.X-r.Min.X) > min(r.Dx(), letters[n].Dx()) {
			letters[n] = letters[n].Union(r)
		} else {
			letters = append(letters, r)
		}
	}
	return letters
}
