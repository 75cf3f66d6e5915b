package measure

import (
	"cmp"
	"slices"
)

// tidy leaves out the boxes that were found twice or are parts of letters, controls and marks,
// and joins those that only a rule divides. It returns the largest first.
func (s screen) tidy(boxes, others []Element, lines [][]Word) (kept []Element) {
	words := index[Word]{}
	for _, line := range lines {
		for _, w := range line {
			words.add(w.Box, w)
		}
	}
	within := max(s.unit/4, 3)
	for _, b := range boxes {
		r := b.Box.Rectangle
		twice := func(o Element) bool { return alike(r, o.Box.Rectangle, within) && b.Fill.distance(*o.Fill) < 24 }
		part := func(o Element) bool {
			if o.Kind == Mark {
				return alike(r, o.Box.Rectangle, 2*within+2) || r.In(o.Box.Rectangle) && b.Border != nil && b.Border.distance(*o.Colour) < 48 && o.Shape == Loop
			}
			return mostlyIn(r, o.Box.Inset(-2))
		}
		letter := func(w Word) bool { return mostlyIn(r, w.Box.Inset(-1)) && r.Dy() <= w.Box.Dy()+2 }
		if !alike(r, s.Rect, 2) && !slices.ContainsFunc(kept, twice) && !slices.ContainsFunc(others, part) && !slices.ContainsFunc(words.near(r), letter) {
			kept = append(kept, b)
		}
	}
	kept = s.joinCells(kept)
	slices.SortStableFunc(kept, func(a, b Element) int { return area(b.Box.Rectangle) - area(a.Box.Rectangle) })
	return kept[:min(len(kept), mostBoxes)]
}

// joinCells makes one box of those of one colour that only a rule divides, such as a dialog's head and body.
func (s screen) joinCells(boxes []Element) []Element {
	rule := max(s.unit/7, 2)
	for joined := true; joined; {
		joined = false
		for i := 0; i < len(boxes); i++ {
			for j := len(boxes) - 1; j > i; j-- {
				a, b := boxes[i].Box.Rectangle, boxes[j].Box.Rectangle
				stacked := abs(a.Min.X-b.Min.X) <= rule && abs(a.Max.X-b.Max.X) <= rule
				beside := abs(a.Min.Y-b.Min.Y) <= rule && abs(a.Max.Y-b.Max.Y) <= rule
				if (stacked || beside) && abs(gap(a, b)) <= rule && boxes[i].Fill.distance(*boxes[j].Fill) <= 2 && boxes[i].Fill.chroma() < 24 {
					boxes[i].Box, boxes[i].Border = Box{a.Union(b)}, cmp.Or(boxes[i].Border, boxes[j].Border)
					boxes, joined = slices.Delete(boxes, j, j+1), true
				}
			}
		}
	}
	return boxes
}
