package measure

import (
	"image"
	"math"
	"slices"
	"strings"
)

// aim returns the marks, each with the text that it encloses or points to. An arrow that points to an outline is part of it.
func (s screen) aim(outlines []Element, arrows []arrow, texts, boxes []Element) (marks []Element) {
	for _, m := range outlines {
		var inside []string
		for _, t := range texts {
			inside = append(inside, enclosed(t, m.Box.Rectangle)...)
		}
		m.Text = strings.Join(inside, " ")
		marks = append(marks, m)
	}
	for _, a := range arrows {
		if !slices.ContainsFunc(outlines, func(o Element) bool { return a.tip.In(o.Box.Inset(-2 * s.unit)) }) {
			// One that is quite level and points to nothing is a slider.
			if a.Text = s.pointedAt(a.tail, a.tip, texts, boxes); a.Text != "" || abs(a.tip.Y-a.tail.Y) > s.unit/3 {
				marks = append(marks, a.Element)
			}
		}
	}
	return marks
}

// enclosed returns the words of a text that are in a rectangle.
func enclosed(t Element, r image.Rectangle) (words []string) {
	b := t.Box.Rectangle
	if y := centre(b).Y; y < r.Min.Y || y > r.Max.Y || !b.Overlaps(r) {
		return nil
	}
	at := 0
	for word := range strings.SplitSeq(t.Text, " ") {
		x := b.Min.X + b.Dx()*(2*at+len(word))/(2*len(t.Text))
		if at += len(word) + 1; x >= r.Min.X && x <= r.Max.X {
			words = append(words, word)
		}
	}
	return words
}

// pointedAt returns the text that lies nearest ahead of an arrow, or in the small box that does.
func (s screen) pointedAt(tail, tip image.Point, texts, boxes []Element) string {
	d := tip.Sub(tail)
	length := math.Hypot(float64(d.X), float64(d.Y))
	best, least := "", math.Inf(1)
	for _, t := range texts {
		target := t.Box.Rectangle
		if gap(target, image.Rectangle{tip, tip}) > 12*s.unit {
			continue
		}
		for _, b := range boxes {
			if target.In(b.Box.Rectangle) && b.Box.Dy() < 4*t.Box.Dy() && b.Box.Dx() < t.Box.Dx()+6*s.unit {
				target = b.Box.Rectangle
				break
			}
		}
		for ahead := 0.0; ahead <= 5*float64(s.unit); ahead += 2 {
			p := tip.Add(image.Pt(int(float64(d.X)*ahead/length), int(float64(d.Y)*ahead/length)))
			if cost := ahead + 3*float64(max(gap(image.Rectangle{p, p}, target), 0)); cost < least {
				best, least = t.Text, cost
			}
		}
	}
	if least > 8*float64(s.unit) {
		return ""
	}
	return best
}
