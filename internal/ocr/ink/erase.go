package ink

import (
	"cmp"
	"image"
	"slices"
)

const (
	// A rule is a straight line of one colour that is longer than a letter's stroke.
	ruleWidth, ruleHeight = 64, 48
	// erased is the ink that a rule leaves behind: too faint to see, but it can be found.
	erased = 1
	// faint is ink that is no more than noise.
	faint = 12
	// sameColour is how far the brightness of a fill may stray, as it does in a JPEG.
	sameColour = 14
)

// eraseFills deals with patches of one colour, whose edges look like ink from
// outside. A pane is erased. A button or a badge becomes the background of its label.
func (t tones) eraseFills(ink *image.Gray) {
	seen := make([]bool, len(ink.Pix))
	var labels []func() // they sit on panes, so they come after them
	for i, v := range ink.Pix {
		if v <= faint || seen[i] || !t.inFill(i) {
			continue
		}
		spans, box, area := t.flood(i, seen)
		switch {
		case box.Dy() >= 12 && box.Dy() <= 2*tallest && 4*box.Dx() >= 5*box.Dy() && 10*area >= 6*box.Dx()*box.Dy():
			labels = append(labels, func() { t.label(ink, spans, box) })
		case box.Dy() > tallest && area > 2*tallest*tallest:
			t.pane(ink, spans, t.mean[i])
		}
	}
	for _, label := range labels {
		label()
	}
}

// pane erases a large fill, and measures the strokes on it against its colour,
// because bold ones can outweigh it nearby.
func (t tones) pane(ink *image.Gray, spans []span, paper uint8) {
	const widestStroke = 16
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.y-b.y, a.start-b.start) })
	for i, s := range spans {
		row := s.y * t.w
		if i > 0 && spans[i-1].y == s.y && s.start-spans[i-1].end <= widestStroke {
			t.measure(ink, row+spans[i-1].end, row+s.start, paper)
		}
		for j, v := range ink.Pix[row+s.start : row+s.end] {
			if v > faint {
				ink.Pix[row+s.start+j] = 0
			}
		}
	}
}

// inFill reports whether i is at a corner of a patch of one colour that is too large for small text.
func (t tones) inFill(i int) bool {
	const w, h = 16, 3
	x, y := i%t.w, i/t.w
	for _, r := range [...]image.Rectangle{image.Rect(x, y, x+w, y+h), image.Rect(x-w+1, y-h+1, x+1, y+1)} {
		if r.In(image.Rect(0, 0, t.w, t.h)) && t.plain(r) {
			return true
		}
	}
	return false
}

// A span is a part of a row of pixels.
type span struct{ y, start, end int }

// flood returns the connected pixels that have the colour of the seed, or the nearest of very many.
func (t tones) flood(seed int, seen []bool) (spans []span, box image.Rectangle, area int) {
	colour := t.mean[seed]
	take := func(y, from, to int) { // every span that reaches into that part of a row
		row, taken := t.mean[y*t.w:][:t.w], seen[y*t.w:][:t.w]
		for x := from; x < to; x++ {
			if taken[x] || !near(row[x], colour, sameColour) {
				continue
			}
			for x > 0 && !taken[x-1] && near(row[x-1], colour, sameColour) {
				x--
			}
			start := x
			for ; x < len(row) && !taken[x] && near(row[x], colour, sameColour); x++ {
				taken[x] = true
			}
			spans, box, area = append(spans, span{y, start, x}), box.Union(image.Rect(start, y, x, y+1)), area+x-start
		}
	}
	take(seed/t.w, seed%t.w, seed%t.w+1)
	for done := 0; done < len(spans) && len(spans) < maxSpans; { // it grows
		s := spans[done]
		done++
		for _, y := range [...]int{s.y - 1, s.y + 1} {
			if y >= 0 && y < t.h {
				take(y, s.start, s.end)
			}
		}
	}
	return spans, box, area
}

// label measures the ink inside a fill against the fill's own colour.
func (t tones) label(ink *image.Gray, spans []span, box image.Rectangle) {
	rows := make([]image.Rectangle, box.Dy())
	sum, area := 0, 0
	for _, s := range spans {
		sum, area = sum+int(t.mean[s.y*t.w+(s.start+s.end)/2])*(s.end-s.start), area+s.end-s.start
		rows[s.y-box.Min.Y] = rows[s.y-box.Min.Y].Union(image.Rect(s.start, s.y, s.end, s.y+1))
	}
	edge := box.Inset(-2).Intersect(ink.Rect)
	for y := edge.Min.Y; y < edge.Max.Y; y++ {
		clear(ink.Pix[y*t.w:][edge.Min.X:edge.Max.X])
	}
	for _, r := range rows[1 : len(rows)-1] {
		t.measure(ink, r.Min.Y*t.w+r.Min.X, r.Min.Y*t.w+r.Max.X, uint8(sum/area))
	}
	for _, s := range spans {
		clear(ink.Pix[s.y*t.w:][s.start:s.end])
	}
}

// eraseRules removes borders, grids and underlines, which join letters into shapes that are not.
func eraseRules(ink *image.Gray) {
	const pale = 80 // a pale line with no stroke beside it is a border, even if short
	type rule struct{ start, step, length, ink int }
	var rules []rule // all are found first, since they cross
	follow := func(start, step, end, shortest int) {
		length, steady, sum, peak, across := 1, 0, 0, ink.Pix[start], ink.Stride/step
		for i := start + step; i < end && ink.Pix[i] > faint; i += step {
			length, peak = length+1, max(peak, ink.Pix[i], ink.Pix[max(i-across, 0)], ink.Pix[min(i+across, len(ink.Pix)-1)])
			if near(ink.Pix[i], ink.Pix[i-step], 6) {
				steady, sum = steady+1, sum+int(ink.Pix[i])
			}
		}
		if peak < pale {
			shortest /= 3
		}
		if length > shortest && steady*10 > length*7 { // letters that touch vary
			rules = append(rules, rule{start, step, length, sum / steady})
		}
	}
	w := ink.Stride
	for y := range ink.Rect.Dy() {
		for x, v := range ink.Pix[y*w : (y+1)*w] {
			if v <= faint {
				continue
			}
			i := y*w + x
			if x == 0 || ink.Pix[i-1] <= faint {
				follow(i, 1, (y+1)*w, ruleWidth)
			}
			if y == 0 || ink.Pix[i-w] <= faint {
				follow(i, w, len(ink.Pix), ruleHeight)
			}
		}
	}
	for _, r := range rules {
		for n := range r.length {
			if v := &ink.Pix[r.start+n*r.step]; int(*v) < 2*r.ink+visible { // or it is a letter that crosses
				*v = erased
			}
		}
	}
}
