package pagelayout

import (
	"slices"
	"strings"
)

// body returns the cells of rows.
func (g *grid) body(rows [][]gridLine) [][]Cell {
	cells := make([][]Cell, len(rows))
	for i, row := range rows {
		texts := make([][]string, len(g.columns))
		reach := make([]int, len(g.columns))
		for _, l := range row {
			for _, p := range l.pieces {
				if isValue(p.Text) { // it belongs under the heading that it stands under
					p.first = min(max(g.columnAt(p.centre()), p.first), p.last)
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
	g.spanRows(rows, cells)
	return cells
}

// spanRows joins the cells of a ruled table that a rule between their rows stops short of.
func (g *grid) spanRows(rows [][]gridLine, cells [][]Cell) {
	above := func(i int) Box { return rows[i-1][len(rows[i-1])-1].Box }
	var parted []int // the rows that have a rule above them
	for i := 1; i < len(rows); i++ {
		if g.isParted(above(i), rows[i][0].Box) {
			parted = append(parted, i)
		}
	}
	if len(g.rules.upright) == 0 || len(parted)*2 < len(rows) {
		return
	}
	for c := range g.columns {
		open := slices.DeleteFunc(slices.Clone(parted), func(i int) bool { return g.isRuled(above(i), rows[i][0].Box, c) })
		for len(open) > 0 {
			from, to := open[0]-1, open[0]
			for ; len(open) > 0 && open[0] == to; to++ {
				open = open[1:]
			}
			if text := oneCell(slices.Concat(rows[from:to]...), c); text != "" {
				for i := from; i < to; i++ {
					cells[i][c] = Cell{text, i > from}
				}
			}
		}
	}
}

// oneCell returns the text of column c in some lines, unless it reads as several cells.
func oneCell(ls []gridLine, c int) string {
	var texts []string
	var last Box
	for _, l := range ls {
		if p, ok := l.at(c); ok {
			if p.first < p.last || texts != nil && (gap(last, p.Box) > tight || isNumber(p.Text)) {
				return ""
			}
			texts, last = append(texts, p.Text), p.Box
		}
	}
	return strings.Join(texts, " ")
}
