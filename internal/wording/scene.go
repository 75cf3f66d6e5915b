package wording

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lendeye/lendeye/internal/measure"
)

const (
	// leastForLayout characters go to the measurements of a page even if its text is cut for them.
	leastForLayout = 1200
	// mostDetail characters go to those of a closer look.
	mostDetail = 2 * mostCharacters

	measuredLabel = "[Measured from the pixels]"
	legend        = "Places are x,y WIDTHxHEIGHT. [ ] is a box, with its fill, and r its corner radius. " +
		"Indented lines are inside the box above, and | divides a row."
	foldedLegend = " What has no place is in line with the row above."
)

// Measured returns what goes after a picture's reading: as much of its scene as fits beside that
// text, the most useful first.
func Measured(s measure.Scene, text string) string {
	length := utf8.RuneCountInString(text)
	if s.Background == nil || s.IsProse() {
		return measuredProse(s, length)
	}
	return layoutWithin(s, s.Bars(), max(mostCharacters-length-2, leastForLayout), false)
}

// InDetail returns all that was measured in a region of a scene, or with an empty region in all of it.
func InDetail(s measure.Scene, region image.Rectangle) string {
	bars := s.Bars()
	if !region.Empty() {
		s = s.Within(region)
		bars = slices.DeleteFunc(bars, func(b measure.Bar) bool { return !b.Box.Overlaps(region) })
	}
	return layoutWithin(s, bars, mostDetail, true)
}

// layoutWithin leaves out the least useful elements until the rest fit in some characters.
func layoutWithin(s measure.Scene, bars []measure.Bar, room int, exact bool) string {
	head := []string{measuredLabel}
	if len(s.Elements) == 0 {
		if s.Background == nil {
			return ""
		}
		return measuredLabel + " The background is " + named(*s.Background) + ", and no box, control or mark was found on it."
	}
	head = slices.Concat(head, marks(s), connectors(s), barValues(bars))
	ranked, ink := byUse(s, bars), usualInk(s.Of(measure.Text))
	write := func(kept int) string {
		elements := slices.SortedStableFunc(slices.Values(ranked[:kept]), func(a, b measure.Element) int { return a.Box.Min.Y - b.Box.Min.Y })
		t := tree{ink: ink, slack: 1 + s.Unit()/10, exact: exact}
		t.rows(measure.Nest(elements), 0)
		lines := slices.Concat(head, []string{t.legend(s)}, t.lines)
		if kept < len(ranked) {
			lines = append(lines, fmt.Sprintf("%d more texts and boxes are left out.", len(ranked)-kept))
		}
		return strings.Join(lines, "\n")
	}
	most := min(len(ranked), room/8) // none takes less
	tooMany := sort.Search(most+1, func(kept int) bool { return utf8.RuneCountInString(write(kept)) > room })
	text, _ := cut(write(max(tooMany-1, 0)), room)
	return text
}

// byUse returns the elements that are worth telling, the most useful first.
func byUse(s measure.Scene, bars []measure.Bar) []measure.Element {
	const control, tinted, panel, notable, plain, speck = 0, 1, 2, 3, 4, 5
	rank, unit, ink := map[measure.Box]int{}, s.Unit(), usualInk(s.Of(measure.Text))
	var elements []measure.Element
	var walk func(rows []measure.Row, ground *measure.Colour, label int)
	walk = func(rows []measure.Row, ground *measure.Colour, label int) {
		nodes := slices.Concat(rows...)
		for _, n := range nodes {
			use := plain
			switch {
			case n.On != nil:
				use = control
			case n.Kind == measure.Text && len(nodes) == 1:
				use = label
			case n.Kind == measure.Text && (2*n.Box.Dy() > 3*unit || hueName(*n.Colour) != hueName(ink)):
				use = notable
			case n.Kind == measure.Text:
			case n.Rows == nil && isGridCell(n, nodes, ground):
				continue
			case n.Rows == nil && max(n.Box.Dx(), n.Box.Dy()) < 3*unit:
				use = speck
			case hueName(*n.Fill) != "" || n.Border != nil && hueName(*n.Border) != "":
				use = tinted
			case n.Rows != nil:
				use = panel
			}
			rank[n.Box], elements = use, append(elements, n.Element)
			walk(n.Rows, n.Fill, use)
		}
	}
	walk(measure.Nest(s.Elements), s.Background, plain)
	for _, c := range s.Of(measure.Checkbox, measure.Radio, measure.Switch) {
		rank[s.LabelOf(c).Box] = control
	}
	for _, b := range bars {
		rank[b.Box] = plain // its value has been told
	}
	slices.SortStableFunc(elements, func(a, b measure.Element) int {
		return cmp.Or(rank[a.Box]-rank[b.Box], a.Box.Min.Y-b.Box.Min.Y)
	})
	return elements
}

// isGridCell reports whether an empty box is only the ground between rules and other boxes.
func isGridCell(n *measure.Node, siblings []*measure.Node, ground *measure.Colour) bool {
	touches := func(o *measure.Node) bool {
		return o != n && o.Kind == measure.Panel && o.Box.Overlaps(n.Box.Inset(-2))
	}
	return ground != nil && n.Fill.Near(*ground) && hueName(*n.Fill) == hueName(*ground) && slices.ContainsFunc(siblings, touches)
}

func marks(s measure.Scene) []string {
	var lines, notes []string
	for _, m := range s.Of(measure.Mark) {
		lines = append(lines, markLine(m))
		for _, t := range s.Of(measure.Text) {
			if note := quoted(t.Text, 100); len(t.Text) > 2 && t.Colour.Near(*m.Colour) && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return append(lines, listed("Written in a mark's colour: ", notes[:min(len(notes), 4)])...)
}

func markLine(m measure.Element) string {
	line := fmt.Sprintf("Mark: %s %s at %s", named(*m.Colour), m.Shape, place(m.Box))
	switch {
	case m.Text == "":
		return line
	case m.Shape == measure.Arrow:
		return line + ", pointing to " + quoted(m.Text, 200)
	}
	return line + ", around " + quoted(m.Text, 200)
}

func connectors(s measure.Scene) []string {
	var links []string
	for _, c := range s.Of(measure.Connector) {
		link := " -- "
		if c.Shape == measure.Arrow {
			link = " -> "
		}
		links = append(links, quoted(s.TextIn(c.From.Rectangle), 30)+link+quoted(s.TextIn(c.To.Rectangle), 30))
	}
	return listed("Lines between boxes: ", links)
}

func barValues(bars []measure.Bar) []string {
	several := slices.ContainsFunc(bars, func(b measure.Bar) bool { return !b.Fill.Near(*bars[0].Fill) })
	var values []string
	var colours palette
	for _, b := range bars {
		value := quoted(b.Label, 30) + " " + b.Value
		if several {
			value += " (" + colours.ink(*b.Fill) + ")"
		}
		values = append(values, value)
	}
	return listed("Bars, read off their axis to within a pixel or two: ", values)
}

// listed returns one line of some items, or none.
func listed(lead string, items []string) []string {
	if len(items) == 0 {
		return nil
	}
	return []string{lead + strings.Join(items, ", ")}
}

func place(b measure.Box) string { return fmt.Sprintf("%d,%d %s", b.Min.X, b.Min.Y, b.Dimensions()) }

// quoted returns the start of a text, in quotes that it cannot close.
func quoted(text string, most int) string {
	if start, more := cut(text, most); more {
		if space := strings.LastIndexByte(start, ' '); space > len(start)/2 {
			start = start[:space]
		}
		text = strings.TrimRight(start, " ") + "…"
	}
	return strconv.Quote(text)
}
