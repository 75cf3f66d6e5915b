package ink

import (
	"image"
	"image/draw"
)

// tile is the side of a square that has one background.
const tile = 8

// tones are what matters of each pixel: the mean, the least and the greatest of red, green and blue.
type tones struct {
	w, h            int
	mean, low, high []uint8
}

// tonesOf returns the part r of img as it looks on white, shrunk by a whole factor.
func tonesOf(img image.Image, r image.Rectangle, shrink int) tones {
	t := newTones(r.Dx()/shrink, r.Dy()/shrink)
	rows := image.NewRGBA(image.Rect(0, 0, r.Dx(), shrink))
	for y := range t.h {
		draw.Draw(rows, rows.Rect, img, r.Min.Add(image.Pt(0, y*shrink)), draw.Src)
		for x := range t.w {
			p := rows.Pix[4*x*shrink:][:4]
			if shrink > 1 {
				for c := range p {
					p[c] = average(rows.Pix[4*x*shrink+c:], shrink, 4, rows.Stride)
				}
			}
			paper := 255 - p[3]
			red, green, blue, i := p[0]+paper, p[1]+paper, p[2]+paper, y*t.w+x
			t.mean[i], t.low[i], t.high[i] = uint8((uint(red)+uint(green)+uint(blue))/3), min(red, green, blue), max(red, green, blue)
		}
	}
	return t
}

func newTones(w, h int) tones {
	return tones{w, h, make([]uint8, w*h), make([]uint8, w*h), make([]uint8, w*h)}
}

// average returns the mean of the n by n samples at the start of pix.
func average(pix []uint8, n, step, stride int) uint8 {
	var sum uint32
	for y := range n {
		for x := range n {
			sum += uint32(pix[y*stride+x*step])
		}
	}
	return uint8(sum / uint32(n*n))
}

func (t tones) shrunk(by int) tones {
	small := newTones(t.w/by, t.h/by)
	for y := range small.h {
		for x := range small.w {
			i, from := y*small.w+x, (y*t.w+x)*by
			small.mean[i] = average(t.mean[from:], by, 1, t.w)
			small.low[i] = average(t.low[from:], by, 1, t.w)
			small.high[i] = average(t.high[from:], by, 1, t.w)
		}
	}
	return small
}

// ink returns how far each pixel stands out from what is behind it, whatever the
// theme, the colour of the text or the fill of a button. 0 is background.
func (t tones) ink() *image.Gray {
	ink := image.NewGray(image.Rect(0, 0, t.w, t.h))
	for top := 0; top < t.h; top += tile {
		for left := 0; left < t.w; left += tile {
			r := image.Rect(left, top, left+tile, top+tile).Intersect(ink.Rect)
			if t.plain(r.Inset(-1).Intersect(ink.Rect)) {
				continue
			}
			paper := t.background(image.Rect(left-3*tile, top-2*tile, left+4*tile, top+3*tile).Intersect(ink.Rect))
			for y := top; y < r.Max.Y; y++ {
				t.measure(ink, y*t.w+left, y*t.w+r.Max.X, paper)
			}
		}
	}
	t.eraseFills(ink)
	eraseRules(ink)
	return ink
}

// measure sets the ink of the pixels from start up to end. Coloured text counts
// for more than its brightness alone would give it.
func (t tones) measure(ink *image.Gray, start, end int, paper uint8) {
	const dark, light = 90, 190 // what goes beyond such a background is a shadow or a JPEG's ringing
	for i := start; i < end; i++ {
		switch grey := int(t.mean[i]) - int(paper); {
		case grey > 3 && paper < light:
			ink.Pix[i] = uint8(min(int(t.high[i]-paper), 2*grey))
		case grey < -3 && paper > dark:
			ink.Pix[i] = uint8(min(int(paper-t.low[i]), -2*grey))
		default:
			ink.Pix[i] = 0
		}
	}
}

// plain reports whether r has too little contrast to hold any text.
func (t tones) plain(r image.Rectangle) bool {
	first := t.mean[r.Min.Y*t.w+r.Min.X]
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for _, v := range t.mean[y*t.w+r.Min.X : y*t.w+r.Max.X] {
			if !near(v, first, 8) {
				return false
			}
		}
	}
	return true
}

func near(a, b uint8, tolerance int) bool { return uint(int(a)-int(b)+tolerance) <= uint(2*tolerance) }

// background returns the commonest brightness in r.
func (t tones) background(r image.Rectangle) (paper uint8) {
	var count, sum [34]int // in steps of 8, with an empty step at each end
	for y := r.Min.Y; y < r.Max.Y; y += 3 {
		for i := y*t.w + r.Min.X; i < y*t.w+r.Max.X; i += 3 {
			count[1+t.mean[i]/8]++
			sum[1+t.mean[i]/8] += int(t.mean[i])
		}
	}
	most := 0
	for i := 1; i <= 32; i++ {
		if votes := count[i-1] + 2*count[i] + count[i+1]; count[i] > 0 && votes > most {
			most, paper = votes, uint8(sum[i]/count[i])
		}
	}
	return paper
}
