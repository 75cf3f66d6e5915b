package wording

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/measure"
)

// Difference lists what has changed, one element to a line. It is empty if nothing has.
func Difference(d measure.Difference) string {
	var lines []string
	if d.Scrolled != (image.Point{}) {
		lines = append(lines, "Scrolled: the content moved "+direction(d.Scrolled.Mul(-1))+".")
	}
	for rest := slices.Clone(d.Changes); len(rest) > 0; {
		first := rest[0]
		var group []measure.Change
		rest = slices.DeleteFunc(rest, func(c measure.Change) bool {
			together := len(group) == 0 || belongTogether(first, c)
			if together {
				group = append(group, c)
			}
			return together
		})
		lines = append(lines, changeLine(group))
	}
	return strings.Join(lines, "\n")
}

// belongTogether reports whether two changes share a line: those of one element, the same change of
// several, and what came or went side by side.
func belongTogether(a, b measure.Change) bool {
	switch a.What {
	case measure.Added, measure.Removed:
		middle := (b.Box.Min.Y + b.Box.Max.Y) / 2
		return b.What == a.What && a.Box.Min.Y <= middle && middle <= a.Box.Max.Y && a.Box.Dy() < 4*b.Box.Dy()
	case measure.Moved, measure.Pixels:
		return b.What == a.What && b.By == a.By
	}
	return a.Box == b.Box && a.Kind == b.Kind && b.What != measure.Added && b.What != measure.Removed
}

func changeLine(group []measure.Change) string {
	first := group[0]
	var parts []string
	switch first.What {
	case measure.Added, measure.Removed:
		slices.SortStableFunc(group, func(a, b measure.Change) int { return a.Box.Min.X - b.Box.Min.X })
		for _, c := range group {
			parts = append(parts, cameOrWent(c))
		}
		if first.What == measure.Removed {
			return "Gone: " + strings.Join(parts, " | ")
		}
		return "New: " + strings.Join(parts, " | ")
	case measure.Pixels:
		for _, c := range group {
			parts = append(parts, place(c.Box))
		}
		return "Other pixels differ, in no measured text, box or control, at " + strings.Join(parts, "; ")
	case measure.Moved:
		const most = 4
		for _, c := range group[:min(len(group), most)] {
			parts = append(parts, subject(c))
		}
		if last := group[len(group)-1]; len(group) > most {
			parts = append(parts, fmt.Sprintf("and %d more, down to %s", len(group)-most, subject(last)))
		}
		return "Moved " + direction(first.By) + ": " + strings.Join(parts, "; ")
	}
	if first.By != (image.Point{}) {
		parts = append(parts, "moved "+direction(first.By))
	}
	for _, c := range group {
		parts = append(parts, beforeAndAfter(c))
	}
	if first.What == measure.Wording {
		first.Label = ""
	}
	return "Changed " + subject(first) + ": " + strings.Join(parts, "; ")
}

// subject names an element where it now is.
func subject(c measure.Change) string {
	text := string(c.Kind)
	if c.Label != "" {
		text += " " + quoted(c.Label, measure.ShortLabel)
	}
	return text + " at " + place(c.Box)
}

func cameOrWent(c measure.Change) string {
	switch {
	case c.Kind == measure.Mark:
		return markLine(c.Element)
	case c.Kind == measure.Text && c.What == measure.Added:
		return fmt.Sprintf("%s %d,%d %s", quoted(c.Text, 400), c.Box.Min.X, c.Box.Min.Y, named(*c.Colour))
	case c.Kind == measure.Panel:
		return subject(c) + new(palette).look(c.Element)
	case c.On != nil:
		return subject(c) + ", " + measure.OnOrOff(*c.On)
	}
	return subject(c)
}

func beforeAndAfter(c measure.Change) string {
	was, is, what := c.Was, c.Is, string(c.What)
	switch c.What {
	case measure.Wording:
		return quoted(was, 400) + " -> " + quoted(is, 400)
	case measure.Radius:
		what = "corner radius"
	case measure.Fill, measure.Border, measure.InkColour:
		was, is = withHue(was), withHue(is)
	}
	return what + " " + was + " -> " + is
}

// withHue puts its word before a text that is a colour.
func withHue(text string) string {
	var c measure.Colour
	if c.UnmarshalText([]byte(text)) != nil {
		return text
	}
	return named(c)
}

// direction returns words such as "3 px down and 8 px left".
func direction(by image.Point) string {
	var ways []string
	for _, way := range [...]struct {
		distance int
		name     string
	}{{by.Y, "down"}, {-by.Y, "up"}, {by.X, "right"}, {-by.X, "left"}} {
		if way.distance > 0 {
			ways = append(ways, fmt.Sprintf("%d px %s", way.distance, way.name))
		}
	}
	return strings.Join(ways, " and ")
}
