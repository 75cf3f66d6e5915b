package measure

import (
	"image"
	"slices"
	"strings"
)

// texts returns the words as stretches of one colour within one box. It leaves out what OCR made of controls.
func (s screen) texts(lines [][]Word, boxes, controls []Element) (texts []Element) {
	near := index[Element]{}
	for _, e := range slices.Concat(boxes, controls) {
		near.add(e.Box.Rectangle, e)
	}
	for _, line := range lines {
		open := false // whether the last text may go on
		var tint, paper Colour
		for _, w := range line {
			w.Box = w.Box.Intersect(s.Rect)
			if w.Box.Empty() || slices.ContainsFunc(near.near(w.Box), func(e Element) bool { return e.On != nil && mostlyIn(w.Box, e.Box.Inset(-s.unit/3)) }) {
				open = false
				continue
			}
			w = insideBadge(w, near)
			ground := s.around(w.Box.Inset(-1))
			ink, height := s.ink(w.Box, ground), w.Box.Dy()
			if _, tight := s.stands(w.Box, ground, ink.distance(ground)/3); !tight.Empty() {
				w.Box = tight
			}
			if last := len(texts) - 1; open && 4*gap(texts[last].Box.Rectangle, w.Box) < 3*height+12 && sameInk(tint, ink, paper, ground) && !divided(texts[last].Box.Rectangle, w.Box, near) {
				texts[last].Box, texts[last].Text = Box{texts[last].Box.Union(w.Box)}, texts[last].Text+" "+w.Text
				if ink.distance(ground) > tint.distance(paper) {
					tint = ink
					texts[last].Colour = &ink
				}
				continue
			}
			texts, open = append(texts, Element{Kind: Text, Box: Box{w.Box}, Text: w.Text, Colour: &ink}), true
			tint, paper = ink, ground
		}
	}
	return texts
}

// insideBadge returns a word without the round ends of a box around it, which OCR takes for brackets.
func insideBadge(w Word, near index[Element]) Word {
	for _, e := range near.near(w.Box) {
		b := e.Box.Rectangle
		inner := image.Rect(b.Min.X+b.Dy()/5, b.Min.Y+2, b.Max.X-b.Dy()/5, b.Max.Y-2)
		if e.Kind != Panel || b.Dy() > 2*w.Box.Dy() || !mostlyIn(w.Box, b) || !w.Box.Overlaps(inner) {
			continue
		}
		if w.Box.Min.X < inner.Min.X && len(w.Text) > 1 {
			w.Text = strings.TrimPrefix(w.Text, "(")
		}
		if w.Box.Max.X > inner.Max.X && len(w.Text) > 1 {
			w.Text = strings.TrimSuffix(w.Text, ")")
		}
		w.Box = w.Box.Intersect(inner)
	}
	return w
}

// sameInk reports whether two words can be in one colour. Thin strokes are paler than their colour.
func sameInk(a, b, groundA, groundB Colour) bool {
	if a.distance(groundA) < b.distance(groundB) {
		a, b = b, a
	}
	share, off := b.blend(groundA, a)
	return groundA.distance(groundB) < 20 && share > 0.68 && off < 24
}

// divided reports whether a control or the side of a box stands between two words.
func divided(left, right image.Rectangle, near index[Element]) bool {
	a, b := image.Pt(left.Max.X-2, centre(left).Y), image.Pt(right.Min.X+2, centre(right).Y)
	return slices.ContainsFunc(near.near(image.Rect(a.X, a.Y, b.X+1, a.Y+1)), func(e Element) bool {
		return e.On != nil && centre(e.Box.Rectangle).X > a.X && centre(e.Box.Rectangle).X < b.X || a.In(e.Box.Rectangle) != b.In(e.Box.Rectangle)
	})
}

// ink returns the colour of the strokes in a rectangle: that of the pixels which stand out most.
func (s screen) ink(r image.Rectangle, ground Colour) Colour {
	var levels [64]mean
	total := 0
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			if c := s.at(x, y); c != ground {
				level := c.distance(ground) / 4
				if levels[level].add(c, 1); level >= 5 {
					total++
				}
			}
		}
	}
	share := 16
	if s.lossy { // where single pixels overshoot
		share = 7
	}
	var top mean
	for level := len(levels) - 1; level >= 0 && top.n <= total/share; level-- {
		top.add(levels[level].colour(), levels[level].n)
	}
	return top.colour()
}
