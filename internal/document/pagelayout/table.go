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

// body returns the cells of rows.
func (g *grid) body(rows [][]gridLine) [][]Cell {
	cells := make([][]Cell, len(rows))
	for i, row := range rows {
		texts := make([][]string, len(g.columns))
		reach := make([]int, len(g.columns))
		for _, l := range row {
			for _, p := range l.pieces {
				if isValue(p.Text) { // it belongs under the heading that it stands under
					p.first = g.columnAt(p.centre())
					p.last = p.first
				}
				texts[p.first], reach[p.first] = append(texts[p.first], p.Text), max(reach[p.first], p.last)
			}
		}
		cells[i] = make([]Cell, len(g.columns))
		from := 0
		for c := range texts {
			if texts[c] != nil {
				cells[i][c].Text, from = strings.Join(texts[c], " "), c
			} else if c > from && c <= reach[from] && (from > 0 || len(g.rules.upright) > 0) {
				cells[i][c] = Cell{cells[i][from].Text, true}
			}
		}
	}
	parted := 0
	for i := 1; i < len(rows); i++ {
		if g.isParted(rows[i-1][len(rows[i-1])-1].Box, rows[i][0].Box) {
			parted++
		}
	}
	for c := 0; c < len(g.columns) && len(g.rules.upright) > 0 && parted*2 >= len(rows); c++ {
		g.spanRows(rows, cells, c)
	}
	return cells
}

// spanRows joins the cells of column c that a rule between their rows stops short of.
func (g *grid) spanRows(rows [][]gridLine, cells [][]Cell, c int) {
	isOpen := func(i int) bool {
		above, below := rows[i-1][len(rows[i-1])-1].Box, rows[i][0].Box
		return g.isParted(above, below) && !g.isRuled(above, below, c)
	}
	for from, to := 0, 0; from < len(rows); from = to {
		var texts []string
		var box Box
		isCell := true
		for to = from; to == from || to < len(rows) && isOpen(to); to++ {
			for _, l := range rows[to] {
				if p, ok := l.at(c); ok {
					isCell = isCell && p.first == p.last && (texts == nil || gap(box, p.Box) < tight && !isNumber(p.Text))
					texts, box = append(texts, p.Text), p.Box
				}
			}
		}
		for i := from; i < to && to-from > 1 && isCell && texts != nil; i++ {
			cells[i][c] = Cell{strings.Join(texts, " "), i > from}
		}
	}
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
