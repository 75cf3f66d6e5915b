package wording

import (
	"slices"
	"strconv"

	"github.com/lendeye/lendeye/internal/measure"
)

// hueName returns the everyday word for a colour, or "" for a grey.
func hueName(c measure.Colour) string {
	degrees, ok := c.Hue()
	for _, hue := range [...]struct {
		upTo int
		name string
	}{{14, "red"}, {40, "orange"}, {68, "yellow"}, {168, "green"}, {194, "teal"}, {250, "blue"}, {295, "purple"}, {338, "pink"}, {360, "red"}} {
		if ok && degrees < hue.upTo {
			return hue.name
		}
	}
	return ""
}

// named returns a colour with its everyday word, as in "red #ff0000".
func named(c measure.Colour) string {
	if name := hueName(c); name != "" {
		return name + " " + c.String()
	}
	return c.String()
}

// A palette writes the colours of one text. It gives a colour's word only the first time, and one
// value for all that differ by no more than their measuring does.
type palette struct{ used []measure.Colour }

// ink is for a text's colour, which thin strokes make less exact than a fill's.
func (p *palette) ink(c measure.Colour) string {
	for _, used := range p.used {
		if used.Near(c) {
			return used.String()
		}
	}
	return p.fill(c)
}

func (p *palette) fill(c measure.Colour) string {
	if slices.Contains(p.used, c) {
		return c.String()
	}
	p.used = append(p.used, c)
	return named(c)
}

// look returns a box's fill, border and corners, after a space.
func (p *palette) look(box measure.Element) string {
	text := " " + p.fill(*box.Fill)
	if box.Border != nil {
		text += " border " + p.fill(*box.Border)
	}
	if box.Radius > 0 {
		text += " r" + strconv.Itoa(box.Radius)
	}
	return text
}

// usualInk returns the colour that most of some texts are in.
func usualInk(texts []measure.Element) (ink measure.Colour) {
	letters := map[measure.Colour]int{}
	for _, t := range texts {
		if letters[*t.Colour] += len(t.Text); letters[*t.Colour] > letters[ink] {
			ink = *t.Colour
		}
	}
	return ink
}
