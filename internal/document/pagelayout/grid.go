package pagelayout

import (
	"slices"
	"sort"
)

// A grid is a table's lines, with each piece of text in its columns.
type grid struct {
	lines   []gridLine
	rules   rules
	box     Box
	bounds  []float64 // between the columns
	columns []Box     // the room that each one's own pieces take
	full    int       // how many lines have pieces side by side
}

type gridLine struct {
	Box
	pieces []piece
}

// A piece is one line of a cell.
type piece struct {
	phrase
	first, last int // columns
}

func newGrid(ls lines, r rules) *grid {
	g := &grid{rules: r.within(ls), box: ls.box()}
	var rows [][]phrase
	for _, l := range ls {
		if pieces := l.pieces(); len(pieces) > 0 {
			rows, g.lines = append(rows, pieces), append(g.lines, gridLine{Box: l.Box})
		}
	}
	wide := withNeighbours(rows)
	g.bounds = boundaries(wide, g.rules)
	g.full = count(wide, func(row []phrase) bool { return len(row) > 1 })
	g.measure(wide)
	for i, row := range rows {
		for _, p := range row {
			parts := []phrase{p}
			if i+1 == len(rows) || !g.isRuled(p.Box, g.lines[i+1].Box, g.columnAt(p.centre())) || r.across(p.Box, g.lines[i+1].Box, g.box) {
				parts = g.divide(p)
			}
			for _, part := range parts {
				g.lines[i].add(g.place(part))
			}
		}
	}
	return g
}

func (g *grid) columnAt(x float64) int { return sort.SearchFloat64s(g.bounds, x) }

// measure finds the room that each column takes, and drops those that hold nothing.
func (g *grid) measure(rows [][]phrase) {
	g.columns = make([]Box, len(g.bounds)+1)
	for _, row := range rows {
		for _, p := range row {
			if c := g.columnAt(p.Left + 1); c == g.columnAt(p.Right-1) && (len(row) > 1 || len(g.rules.upright) > 0) {
				g.columns[c] = g.columns[c].Union(p.Box)
			}
		}
	}
	for c := len(g.bounds); c >= 0 && len(g.bounds) > 0; c-- {
		if g.columns[c] == (Box{}) {
			at := min(c, len(g.bounds)-1)
			g.columns, g.bounds = slices.Delete(g.columns, c, c+1), slices.Delete(g.bounds, at, at+1)
		}
	}
}

// divide parts the headings of neighbouring columns that nearly touch. Unlike the
// words of one that spans, each then lines up with its column, and in the same way.
func (g *grid) divide(p phrase) []phrase {
	var parts []phrase
	start, shared := 0, ^uint(0)
	for i, w := range p.words {
		c := g.columnAt(w.centre())
		if i+1 < len(p.words) && g.columnAt(p.words[i+1].centre()) == c {
			continue
		}
		if start == 0 && i+1 == len(p.words) {
			break
		}
		part := newPhrase(p.words[start:i+1], p.order)
		if shared &= alignments(part.Box, g.columns[c]); shared == 0 {
			return []phrase{p}
		}
		parts, start = append(parts, part), i+1
	}
	if parts == nil {
		return []phrase{p}
	}
	return parts
}

// place gives a piece the columns whose text it overlaps, or else the one that it is in.
func (g *grid) place(p phrase) piece {
	first, last := g.columnAt(p.Left+1), g.columnAt(p.Right-1)
	if last < first {
		last = first
	}
	from, to := first, last
	if first < last && p.Left >= g.columns[first].Right {
		from++
	}
	if first < last && p.Right <= g.columns[last].Left {
		to--
	}
	if from > to {
		return piece{p, first, last}
	}
	return piece{p, from, to}
}

// add appends a piece, or joins it to the last if they share a column.
func (l *gridLine) add(p piece) {
	if n := len(l.pieces) - 1; n >= 0 && p.first <= l.pieces[n].last {
		before := &l.pieces[n]
		before.Text, before.Box, before.last = before.Text+" "+p.Text, before.Union(p.Box), max(before.last, p.last)
		return
	}
	l.pieces = append(l.pieces, p)
}

// at returns the piece in column c, if there is one.
func (l gridLine) at(c int) (piece, bool) {
	i := sort.Search(len(l.pieces), func(i int) bool { return l.pieces[i].last >= c })
	if i == len(l.pieces) || l.pieces[i].first > c {
		return piece{}, false
	}
	return l.pieces[i], true
}

func (l gridLine) hasLabel() bool { return l.pieces[0].first == 0 }
func (l gridLine) isLabel() bool  { return l.hasLabel() && len(l.pieces) == 1 }

// hasNumbers looks right of the first column.
func (l gridLine) hasNumbers() bool {
	return slices.ContainsFunc(l.pieces, func(p piece) bool { return p.first > 0 && isNumber(p.Text) })
}

// isRuled reports whether a level rule runs through column c between two boxes.
func (g *grid) isRuled(above, below Box, c int) bool {
	return slices.ContainsFunc(g.rules.between(above, below), func(r Box) bool { return r.spans(g.columns[c].centre()) })
}

// isParted reports whether level rules run through half of the columns between two boxes.
func (g *grid) isParted(above, below Box) bool {
	n := 0
	for c := range g.columns {
		if g.isRuled(above, below, c) {
			n++
		}
	}
	return n*2 >= len(g.columns)
}

// room is the width of a piece's columns.
func (g *grid) room(p piece) float64 {
	edges := slices.Concat([]float64{g.box.Left}, g.bounds, []float64{g.box.Right})
	return edges[p.last+1] - edges[p.first]
}
