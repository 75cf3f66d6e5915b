package measure

import (
	"image"
	"math"
	"slices"
)

// mostControls bounds those that are reported.
const mostControls = 500

// controls returns the blobs that are checkboxes, radio buttons or switches.
func (s screen) controls(blobs []region, lines [][]Word) (controls []Element) {
	faint := 5
	if s.lossy {
		faint = 11
	}
	for _, blob := range blobs {
		b := blob.bounds
		if 3*b.Dy() < 2*s.unit || b.Dy() > 4*s.unit || b.Dx() > 3*b.Dy() || 2*b.Dx() < b.Dy() || len(controls) == mostControls {
			continue
		}
		ground := s.around(b.Inset(-1))
		// A faint border counts, unless a shadow or noise comes with it.
		for _, contrast := range [...]int{faint, 2 * faint, 50} {
			if c, ok := s.control(b, ground, contrast); ok {
				controls = append(controls, c)
				break
			}
		}
	}
	all := slices.Clone(controls)
	return slices.DeleteFunc(controls, func(c Element) bool { return c.Kind == Radio && isIcon(c, all, lines) })
}

// isIcon reports whether a round figure has neither a label nor another like it.
func isIcon(radio Element, controls []Element, lines [][]Word) bool {
	b := radio.Box.Rectangle
	another := func(o Element) bool { return o.Kind == Radio && o.Box != radio.Box && abs(o.Box.Dy()-b.Dy()) <= 2 }
	label := func(line []Word) bool {
		w := line[len(line)-1].Box.Union(line[0].Box)
		return w.Max.X > b.Max.X+b.Dx() && w.Min.X < b.Max.X+2*b.Dx() && level(b, w)
	}
	return !slices.ContainsFunc(controls, another) && !slices.ContainsFunc(lines, label)
}

// around returns the usual colour along the inside of a rectangle's edge.
func (s screen) around(r image.Rectangle) Colour {
	var colours []Colour
	for i := range 8 {
		x, y := r.Min.X+r.Dx()*i/8, r.Min.Y+r.Dy()*i/8
		colours = append(colours, s.at(x, r.Min.Y), s.at(x, r.Max.Y-1), s.at(r.Min.X, y), s.at(r.Max.X-1, y))
	}
	return usual(colours)
}

// stands returns the rows of what stands out from a colour in a rectangle, each as one run, and their bounds.
func (s screen) stands(r image.Rectangle, ground Colour, contrast int) (runs []run, bounds image.Rectangle) {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		start, end := r.Min.X, r.Max.X
		for start < end && s.at(start, y).distance(ground) <= contrast {
			start++
		}
		for start < end && s.at(end-1, y).distance(ground) <= contrast {
			end--
		}
		if start < end {
			runs, bounds = append(runs, run{y: int32(y), start: int32(start), end: int32(end)}), bounds.Union(image.Rect(start, y, end, y+1))
		}
	}
	return runs, bounds
}

// A figure is a shape that may be a control.
type figure struct {
	screen
	box    image.Rectangle
	ground Colour
}

func (s screen) control(blob image.Rectangle, ground Colour, contrast int) (e Element, ok bool) {
	runs, b := s.stands(blob, ground, contrast)
	w, h := b.Dx(), b.Dy()
	square, long := abs(w-h) <= 1+h/14, 10*w >= 14*h && 10*w <= 26*h
	if h < 10 || 3*h < 2*s.unit || !square && !long {
		return e, false
	}
	f, o := figure{s, b, ground}, outlineOf(runs, b)
	var on bool
	switch regular := o.straightness(1) >= 0.85; {
	case long && o.fullness() > 0.7:
		e.Kind = Switch
		on, ok = f.knob()
	case square && regular && o.fullness() >= 0.89:
		e.Kind = Checkbox
		on, ok = f.tick()
	case square && regular && o.fullness() >= 0.72:
		e.Kind = Radio
		on, ok = f.dot()
	}
	e.Box, e.On = Box{b}, &on
	return e, ok && f.apart()
}

// apart reports whether there is room on both sides of the figure, as there is not beside a letter.
func (f figure) apart() bool {
	b, room := f.box, max(f.box.Dy()/4, 3)+1
	for _, x := range [...]int{b.Min.X - room, b.Max.X + 1} {
		if _, found := f.stands(image.Rect(x, b.Min.Y+b.Dy()/6, x+room-1, b.Max.Y-b.Dy()/6), f.ground, 70); !found.Empty() {
			return false
		}
	}
	return true
}

// sample returns the colour at a place that is measured from the figure's top left, in its heights.
func (f figure) sample(x, y float64) Colour {
	h := float64(f.box.Dy())
	return f.at(f.box.Min.X+int(x*h), f.box.Min.Y+int(y*h))
}

// ring returns the usual colour on a circle at half the figure's height, and how far the others are from it.
func (f figure) ring(x, radius float64) (colour Colour, spread int) {
	var colours [12]Colour
	for i := range colours {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(colours)))
		colours[i] = f.sample(x+radius*cos, 0.5+radius*sin)
	}
	colour = usual(colours[:])
	for _, c := range colours {
		spread = max(spread, c.distance(colour))
	}
	return colour, spread
}

// hollow reports whether a figure that is plain inside is an empty control, and not a swatch or a bullet.
func (f figure) hollow(inside Colour) bool {
	return inside.distance(f.ground) < 45 && inside.chroma() < 40 || inside.luma() > 245 && f.ground.luma() > 100
}

// tick reports whether a square has a tick in it, if it has that or nothing.
func (f figure) tick() (on, ok bool) {
	inner := f.box.Inset(max(f.box.Dy()/6, 2))
	inside := f.around(inner)
	runs, mark := f.stands(inner, inside, 55)
	if area(mark) <= 2 {
		return false, f.hollow(inside)
	}
	if 3*mark.Dx() < f.box.Dx() || 4*mark.Dy() < f.box.Dy() {
		return false, false
	}
	// A tick is highest at its right, and lowest left of its middle.
	top, bottom := runs[0], runs[len(runs)-1]
	across := func(r run) float64 { return (float64(r.start+r.end)/2 - float64(mark.Min.X)) / float64(mark.Dx()) }
	return true, across(top) > 0.68 && across(bottom) > 0.15 && across(bottom) < 0.55 && 3*int(bottom.end-bottom.start) < 2*mark.Dx()
}

// dot reports whether a circle has another within it, if it has that or nothing.
func (f figure) dot() (on, ok bool) {
	middle, spread := f.ring(0.5, 0.07)
	if spread > 40 {
		return false, false
	}
	for _, radius := range [...]float64{0.15, 0.21, 0.27, 0.32, 0.36} {
		colour, spread := f.ring(0.5, radius)
		switch d := colour.distance(middle); {
		case radius > 0.33 && f.hollow(middle): // this is its border
		case d > 55 && (spread < 70 || spread < d):
			return true, true
		case spread > 60 && f.box.Dy() > 22 && radius < 0.16:
			return false, false
		}
	}
	_, spread = f.ring(0.5, 0.24)
	return false, f.hollow(middle) && spread < 30
}

// knob reports whether a track has a round knob at its right, if it has one at either end.
func (f figure) knob() (on, ok bool) {
	length := float64(f.box.Dx()) / float64(f.box.Dy())
	left, leftSpread := f.ring(0.5, 0.19)
	right, rightSpread := f.ring(length-0.5, 0.19)
	contrast := left.distance(right)
	if contrast < 10 || 2*max(leftSpread, rightSpread) > max(contrast, 20) || f.sample(0.5, 0.5).distance(left) > 30 || f.sample(length-0.5, 0.5).distance(right) > 30 {
		return false, false
	}
	on = f.round(length-0.5, -1, right, left)
	return on, on != f.round(0.5, 1, left, right)
}

// round reports whether the patch of a colour at x is a disc on a track that lies to one side of it.
// The end of a bar's filled part is straight, and so reaches as far above its middle as at it.
func (f figure) round(x, side float64, knob, track Colour) bool {
	contrast := knob.distance(track)
	for by := 0.2; by < 0.62; by += 0.03 {
		if f.sample(x+side*by, 0.5).distance(knob) > contrast/2 {
			corner := f.sample(x+side*(by-0.04), 0.19)
			return corner.distance(knob) > contrast/3 && f.sample(x+side*(by+0.15), 0.5).distance(track) < max(contrast/2, 24)
		}
	}
	return false
}
