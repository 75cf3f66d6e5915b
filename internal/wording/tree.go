package wording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lendeye/lendeye/internal/measure"
)

// A tree writes nested elements as indented lines. Unless it is exact, it folds what repeats.
type tree struct {
	// ink is the colour of text that goes without saying.
	ink measure.Colour
	// slack is how many pixels texts may be out of line, since letters differ in shape.
	slack int
	exact bool

	colours palette
	lines   []string
	// above is the last row that was written, and folded says that some row leans on it.
	above  measure.Row
	folded bool
}

func (t *tree) legend(s measure.Scene) string {
	text := legend
	if t.folded {
		text += foldedLegend
	}
	if s.Background != nil {
		text += "\nBackground " + named(*s.Background) + "."
	}
	if len(s.Of(measure.Text)) > 0 {
		text += " Text is " + named(t.ink) + " unless said."
	}
	return text
}

// fitsALine reports whether a node holds at most one row, at every depth.
func fitsALine(n *measure.Node) bool {
	return len(n.Rows) == 0 || len(n.Rows) == 1 && !slices.ContainsFunc(n.Rows[0], func(c *measure.Node) bool { return !fitsALine(c) })
}

func (t *tree) rows(rows []measure.Row, depth int) {
	indent := strings.Repeat("  ", min(depth, 8))
	for _, row := range rows {
		for i := 0; i < len(row); {
			n := 0
			for i+n < len(row) && fitsALine(row[i+n]) {
				n++
			}
			if n > 0 {
				t.lines, i = append(t.lines, indent+t.row(row[i:i+n])), i+n
				continue
			}
			line := "[" + t.box(row[i], nil) + "]"
			if i > 0 && row[i-1].Kind == measure.Panel {
				line = "[" + t.box(row[i], row[i-1]) + "], " + strconv.Itoa(row[i].Box.Min.X-row[i-1].Box.Max.X) + " right of the box before"
			}
			t.lines, t.above = append(t.lines, indent+line), nil
			t.rows(row[i].Rows, depth+1)
			t.above, i = nil, i+1
		}
	}
}

// row writes nodes side by side. If some are in line with those above, it gives their y once.
func (t *tree) row(row measure.Row) string {
	above, y := t.above, -1
	var text strings.Builder
	for i, n := range row {
		var like *measure.Node
		if at := slices.IndexFunc(above, func(o *measure.Node) bool { return t.inLine(n, o) }); at >= 0 && !t.exact && len(row) > 1 {
			like, t.folded = above[at], true
			if y < 0 {
				y = n.Box.Min.Y
			}
		}
		if i > 0 && n.Kind == measure.Panel && row[i-1].Kind == measure.Panel {
			fmt.Fprintf(&text, " | gap %d", n.Box.Min.X-row[i-1].Box.Max.X)
		}
		if i > 0 {
			text.WriteString(" | ")
		}
		text.WriteString(t.node(n, like))
	}
	if len(row) > 1 {
		t.above = row
	}
	if y < 0 {
		return text.String()
	}
	return "y " + strconv.Itoa(y) + ": " + text.String()
}

// inLine reports whether a node is like another, and has its left or right edge straight below that one's.
func (t *tree) inLine(n, above *measure.Node) bool {
	a, b, slack := n.Box, above.Box, 0
	if n.Kind == measure.Text {
		slack = t.slack
	}
	within := func(d, slack int) bool { return -slack <= d && d <= slack }
	return n.Kind == above.Kind && a.Min.Y > b.Min.Y && within(a.Dy()-b.Dy(), max(a.Dy()/3*min(slack, 1), 1)) &&
		(within(a.Min.X-b.Min.X, slack) || within(a.Max.X-b.Max.X, slack))
}

// node writes a node that fits a line, with no place if it is like another.
func (t *tree) node(n, like *measure.Node) string {
	at := " " + place(n.Box)
	if like != nil {
		at = ""
	}
	switch n.Kind {
	case measure.Text:
		return t.text(n, at)
	case measure.Panel:
		head := t.box(n, nil)
		if like != nil {
			head = n.Box.Dimensions() + t.colours.look(n.Element)
		}
		switch {
		case len(n.Rows) == 0:
			return "[" + head + "]"
		case len(n.Rows[0]) == 1 && n.Rows[0][0].Kind == measure.Text && !t.exact && isCentred(n.Rows[0][0].Box, n.Box):
			return "[" + head + ": " + t.text(n.Rows[0][0], "") + "]"
		}
		return "[" + head + ": " + t.row(n.Rows[0]) + "]"
	}
	return string(n.Kind) + " " + measure.OnOrOff(*n.On) + at
}

func (t *tree) text(n *measure.Node, at string) string {
	most := 32 // the reading has the rest
	if t.exact {
		most = 400
	}
	text := quoted(n.Text, most) + at
	if !n.Colour.Near(t.ink) {
		text += " " + t.colours.ink(*n.Colour)
	}
	return text
}

// box writes a box without its content, and briefly if it repeats the one before, which may be nil.
func (t *tree) box(n, before *measure.Node) string {
	if before != nil && !t.exact && n.Box.Size() == before.Box.Size() && *n.Fill == *before.Fill &&
		(n.Border == nil) == (before.Border == nil) && (n.Border == nil || n.Border.Near(*before.Border)) {
		return fmt.Sprintf("%d,%d the same size and colours", n.Box.Min.X, n.Box.Min.Y)
	}
	return place(n.Box) + t.colours.look(n.Element)
}

func isCentred(text, box measure.Box) bool {
	off := text.Min.Add(text.Max).Sub(box.Min).Sub(box.Max).Div(2)
	return 3*max(off.X, -off.X, off.Y, -off.Y) <= text.Dy()
}
