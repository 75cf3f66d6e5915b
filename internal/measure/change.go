package measure

import (
	"image"
	"strconv"
)

// An Aspect is the way in which something has changed.
type Aspect string

// The aspects.
const (
	Added   Aspect = "added"
	Removed Aspect = "removed"
	// Moved is for an element that is otherwise the same. A change of any aspect may be a move too.
	Moved     Aspect = "moved"
	Size      Aspect = "size"
	Fill      Aspect = "fill"
	Border    Aspect = "border"
	Radius    Aspect = "radius"
	Wording   Aspect = "text"
	InkColour Aspect = "color"
	State     Aspect = "state"
	// Pixels is for an area whose change no element explains.
	Pixels Aspect = "pixels"
)

// A Change is one way in which an element differs between two pictures.
type Change struct {
	What Aspect
	// Element is the later picture's, unless it was removed.
	Element
	// Label is the text that it is known by: its own, that inside a box, or that beside a control.
	Label string
	// By is how far it has moved, beyond any scroll.
	By image.Point
	// Was and Is are its colour, text, size or state.
	Was, Is string
}

// A Difference is how a picture differs from an earlier one.
type Difference struct {
	// Changes are in order from top to bottom. What moves with its box has none of its own.
	Changes []Change
	// Scrolled is signed as in window.scrollBy.
	Scrolled image.Point
	// Large means that the two are not mostly the same.
	Large bool
	// Unexplained means that an area larger than an icon has changed in its pixels alone.
	Unexplained bool
}

// An item is an element of one of two pictures, and its label.
type item struct {
	Element
	label string
	// paired is set once it is accounted for.
	paired bool
}

// changes returns the ways in which a pair differ, apart from their place.
func (c *comparison) changes(p pair) (changes []Change) {
	was, is := p.was, p.is
	note := func(differs bool, what Aspect, from, to string) {
		if differs {
			changes = append(changes, Change{What: what, Element: is.Element, Label: is.label, Was: from, Is: to})
		}
	}
	resized := func(slack int) bool { return max(abs(was.Box.Dx()-is.Box.Dx()), abs(was.Box.Dy()-is.Box.Dy())) > slack }
	switch {
	case is.Kind == Panel:
		refilled := was.Fill.distance(*is.Fill) > c.noise.fill && c.refilled(is.Box.Intersect(was.Box.Add(p.by)), p.by)
		note(refilled, Fill, was.Fill.String(), is.Fill.String())
		note(resized(c.noise.edge) && !c.cutByScroll(p), Size, was.Box.Dimensions(), is.Box.Dimensions())
		if !refilled && c.sidesChanged(is.Box.Rectangle, p.by) >= 3 {
			note(bordersDiffer(was.Border, is.Border), Border, colourOrNone(was.Border), colourOrNone(is.Border))
		}
		small := min(was.Radius, is.Radius)
		rounder := abs(was.Radius-is.Radius) > 2+c.noise.edge+small/3 && !resized(c.noise.edge) && c.cornerChanged(is.Box.Rectangle, p.by)
		note(rounder, Radius, strconv.Itoa(was.Radius), strconv.Itoa(is.Radius))
	case is.On != nil:
		note(*was.On != *is.On, State, OnOrOff(*was.On), OnOrOff(*is.On))
	case c.readTwoWays(p):
	case was.Text != is.Text:
		note(true, Wording, was.Text, is.Text)
		fallthrough
	default:
		note(was.Colour != nil && !sameInks(*was.Colour, *is.Colour), InkColour, colourOrNone(was.Colour), colourOrNone(is.Colour))
		note(was.Text == is.Text && resized(c.noise.edge+1+is.Box.Dx()/30), Size, was.Box.Dimensions(), is.Box.Dimensions())
	}
	return changes
}

// readTwoWays reports whether a pair have the same pixels, whatever OCR has made of them.
func (c *comparison) readTwoWays(p pair) bool {
	both := p.is.Box.Union(p.was.Box.Add(p.by))
	return !c.differ(both, p.by) || !c.differ(both, c.bestShift([]image.Rectangle{both}, p.by))
}

// sameInks allows for thin strokes, which look paler at one place on the pixel grid than at another.
func sameInks(a, b Colour) bool { return a.distance(b) <= 28 && a.Tint(b) <= 56 }

func bordersDiffer(a, b *Colour) bool {
	if a == nil || b == nil {
		return a != b
	}
	return a.distance(*b) > 20
}

func colourOrNone(c *Colour) string {
	if c == nil {
		return "none"
	}
	return c.String()
}

// OnOrOff returns the word for a control's state.
func OnOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
