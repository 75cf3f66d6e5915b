package measure

import (
	"image"
	"math"
	"slices"
	"unicode/utf8"
)

// IsProse reports whether a scene is mostly running lines, as a terminal, code or an article is.
// Its text then says nearly all, and the places of its parts little.
func (s Scene) IsProse() bool {
	texts, unit := s.Of(Text), s.Unit()
	near := index[image.Rectangle]{}
	for _, t := range texts {
		near.add(t.Box.Rectangle, t.Box.Rectangle)
	}
	all, running, long, large := 0, 0, 0, 0
	for _, t := range texts {
		b := t.Box.Rectangle
		nextLine := func(o image.Rectangle) bool { return !level(b, o) && abs(b.Dy()-o.Dy()) <= unit/2 }
		around := image.Rect(b.Min.X-4*unit, b.Min.Y-unit*6/5, b.Max.X+4*unit, b.Max.Y+unit*6/5)
		letters := utf8.RuneCountInString(t.Text)
		if all += letters; slices.ContainsFunc(near.near(around), nextLine) {
			running += letters
		}
		if b.Dx() > 12*unit {
			long += letters
		}
		if 2*b.Dy() > 3*unit {
			large++
		}
	}
	widgets := len(s.Of(Checkbox, Radio, Switch, Connector))
	boxes := s.Of(Panel)
	for _, b := range boxes {
		isButton := 2*b.Box.Dy() > 3*unit && b.Box.Dy() < 5*unit && b.Box.Dx() < 25*unit && len(near.near(b.Box.Rectangle)) > 0
		if isButton {
			widgets++
		}
	}
	if widgets+len(boxes)+large == 0 {
		return all > 0
	}
	lines, even := 3*running > 2*all && 400*widgets < all, monospaced(texts)
	return (lines && (all > 450 || 3*long > 2*all || even >= 2) || even >= 6 && 200*widgets < all) && len(s.Bars()) == 0
}

// monospaced counts the longer texts whose characters have the usual width, if nearly all have.
func monospaced(texts []Element) (n int) {
	var widths []int // of a hundred characters
	for _, t := range texts {
		if n := utf8.RuneCountInString(t.Text); n >= 8 && n == len(t.Text) {
			widths = append(widths, 400*t.Box.Dx()/(4*n-1))
		}
	}
	if len(widths) == 0 {
		return 0
	}
	usual, all := median(widths), len(widths)
	if n = len(slices.DeleteFunc(widths, func(w int) bool { return 30*abs(w-usual) > usual })); 4*n < 3*all {
		return 0
	}
	return n
}

// Paper returns the colour that most of a scene's text stands on, which in a window is not the picture's background.
func (s Scene) Paper() Colour {
	paper, least, texts := *s.Background, math.MaxInt, s.Of(Text)
	for _, b := range s.Of(Panel) {
		inside := 0
		for i := 0; i < len(texts) && area(b.Box.Rectangle) < least; i++ {
			if texts[i].Box.In(b.Box.Rectangle) {
				inside++
			}
		}
		if 2*inside > len(texts) {
			paper, least = *b.Fill, area(b.Box.Rectangle)
		}
	}
	return paper
}
