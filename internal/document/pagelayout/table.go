package pagelayout

import (
	"math"
	"strings"
	"unicode/utf8"
)

// tableOf makes a table of lines, or aligned text if their columns are in doubt.
// It is not ok if they are better read as running text.
func tableOf(ls lines, r rules, isFramed bool) (block Block, ok bool) {
	if len(ls) < 2 || !isFramed && count(ls, line.leadsToPage)*3 > len(ls) {
		return Block{}, false
	}
	g := newGrid(ls, r)
	if len(g.columns) < 2 || len(g.lines) < 2 {
		return Block{}, false
	}
	g.widenToRules()
	n := g.headerLength()
	rows := g.rows(g.lines[n:])
	if !g.isTable(rows, isFramed) {
		return Block{}, false
	}
	if g.isCode() {
		return Block{Text: alignedText(ls)}, true
	}
	if !isFramed && g.isDoubtful(g.lines[n:]) {
		// Words are better left in the order in which they were drawn.
		return Block{Text: alignedText(ls)}, count(g.lines, gridLine.hasNumbers) > count(g.lines, gridLine.hasProse)
	}
	return Block{Table: append(g.header(n), g.body(rows)...)}, true
}

// alignedText writes lines with each phrase as far in as it stands on the page.
func alignedText(ls lines) string {
	const widest = 200 // characters
	var width, characters float64
	for p := range ls.phrases() {
		width, characters = width+p.Width(), characters+float64(utf8.RuneCountInString(p.Text))
	}
	box := ls.box()
	each := max(width/characters, box.Width()/widest, 0.1)
	var out strings.Builder
	for _, l := range ls {
		at := 0
		for i, p := range l.phrases {
			spaces := max(int(math.Round((p.Left-box.Left)/each))-at, 2*min(i, 1))
			out.WriteString(strings.Repeat(" ", spaces) + p.Text)
			at += spaces + utf8.RuneCountInString(p.Text)
		}
		out.WriteByte('\n')
	}
	return out.String()
}
