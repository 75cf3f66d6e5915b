package measure

import (
	"cmp"
	"image"
	"maps"
	"slices"
)

// A scroll is a shift of all that is in a view, which hides a band of it and reveals another.
type scroll struct {
	by                     image.Point
	view, hidden, revealed image.Rectangle
}

// findScroll reports whether most of what changed has moved as one, below nothing but a header.
func (c *comparison) findScroll(after Scene, olds, news []*item, changed []image.Rectangle) bool {
	places := map[string][]image.Point{}
	for _, o := range olds {
		if o.Kind == Text && len(places[o.Text]) < 8 {
			places[o.Text] = append(places[o.Text], o.Box.Min)
		}
	}
	voters := map[image.Point][]image.Rectangle{}
	for _, n := range news {
		for _, from := range places[n.Text] {
			switch by := n.Box.Min.Sub(from); {
			case abs(by.X) <= 1 && abs(by.Y) > c.noise.edge:
				voters[image.Pt(0, by.Y)] = append(voters[image.Pt(0, by.Y)], n.Box.Rectangle)
			case abs(by.Y) <= 1 && abs(by.X) > c.noise.edge:
				voters[image.Pt(by.X, 0)] = append(voters[image.Pt(by.X, 0)], n.Box.Rectangle)
			}
		}
	}
	if len(voters) == 0 || c.noise.rescaled {
		return false
	}
	by := slices.MaxFunc(slices.Collect(maps.Keys(voters)), func(a, b image.Point) int {
		return cmp.Or(len(voters[a])-len(voters[b]), length(b)-length(a), a.X-b.X, a.Y-b.Y)
	})
	if len(voters[by]) < manyVotes {
		return false
	}
	s := scroll{by: c.bestShift(voters[by][:min(len(voters[by]), 12)], by)}
	for _, r := range changed {
		s.view = s.view.Union(r)
	}
	s.hidden, s.revealed = beyond(s.view, s.by.Mul(-1)), beyond(s.view, s.by)

	texts, moved := 0, 0
	for _, n := range news {
		if n.Kind == Text && !n.Box.Overlaps(s.revealed) {
			if texts++; slices.Contains(places[n.Text], n.Box.Min.Sub(s.by)) || !c.differ(n.Box.Rectangle, s.by) || slices.Contains(voters[by], n.Box.Rectangle) {
				moved++
			}
		}
	}
	whole := c.after.Rect
	fills := s.by.X == 0 && 2*s.view.Dy() > whole.Dy() || s.by.Y == 0 && 2*s.view.Dx() > whole.Dx() && 2*s.view.Dy() > whole.Dy()
	if !fills || 3*moved < 2*texts || c.staysAbove(after, s.view) {
		return false
	}
	c.scroll, c.shifts = s, append(c.shifts, s.by)
	return true
}

// beyond returns the band of a view that its content leaves empty when it moves.
func beyond(view image.Rectangle, by image.Point) image.Rectangle {
	band := view
	switch {
	case abs(by.Y) >= abs(by.X) && by.Y > 0:
		band.Max.Y = view.Min.Y + by.Y
	case abs(by.Y) >= abs(by.X):
		band.Min.Y = view.Max.Y + by.Y
	case by.X > 0:
		band.Max.X = view.Min.X + by.X
	default:
		band.Min.X = view.Max.X + by.X
	}
	return band.Intersect(view)
}

// staysAbove reports whether text above a view is part of the page, and not of a header.
// Then the rest was pushed by something that came or went.
func (c *comparison) staysAbove(s Scene, view image.Rectangle) bool {
	bars := slices.DeleteFunc(s.Of(Panel), func(b Element) bool { return b.Box.Max.Y > view.Min.Y+c.after.unit || 2*b.Box.Dx() < view.Dx() })
	return slices.ContainsFunc(s.Of(Text), func(t Element) bool {
		above := t.Box.Max.Y <= view.Min.Y && t.Box.Max.X > view.Min.X && t.Box.Min.X < view.Max.X
		if len(bars) == 0 { // a header may be of the page's own colour
			return above && t.Box.Min.Y > 5*c.after.unit
		}
		return above && !slices.ContainsFunc(bars, func(b Element) bool { return b.Box.Max.Y >= t.Box.Max.Y })
	})
}

// cuts reports whether a box of one of the pictures is a scroll bar, or may be in view only in part in either.
func (s scroll) cuts(box image.Rectangle, side int) bool {
	if s.view.Empty() {
		return false
	}
	isBar := s.by.X == 0 && 3*box.Dx() < box.Dy() && box.Max.X >= s.view.Max.X-box.Dx()
	inner := s.view.Inset(4)
	if s.by.X == 0 {
		inner.Min.X, inner.Max.X = box.Min.X, box.Max.X
	} else {
		inner.Min.Y, inner.Max.Y = box.Min.Y, box.Max.Y
	}
	if side > 0 && box.In(s.revealed.Inset(-2)) {
		return isBar
	}
	return isBar || box.Overlaps(s.view) && (!box.In(inner) || !box.Sub(s.by.Mul(side)).In(inner))
}

func (c *comparison) cutByScroll(p pair) bool {
	return p.is.Kind == Panel && (c.scroll.cuts(p.was.Box.Rectangle, -1) || c.scroll.cuts(p.is.Box.Rectangle, 1))
}
