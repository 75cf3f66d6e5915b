package pagelayout

import "slices"

// longestHeader is in lines.
const longestHeader = 12

// headerLength counts the lines of a table's header.
func (g *grid) headerLength() int {
	top := g.lines[:min(len(g.lines), longestHeader)]
	if n := g.ruledHeader(top); n > 0 {
		return n
	}
	// With no rule to go by, numbers start the body, unless they are under a heading that spans.
	n := 1 + slices.IndexFunc(top[1:], gridLine.isData)
	if n > 0 && n+1 < len(g.lines) && top[n-1].hasSpan() && !slices.ContainsFunc(top[:n], gridLine.hasLabel) {
		n++
	}
	for n > 1 && top[n-1].isLabel() && !startsLower(top[n-1].pieces[0].Text) {
		n--
	}
	if count(top[:n], gridLine.hasLabel) > 2 || top[0].isData() {
		n = 1
	}
	if first := drawnTogether(g.lines)[0]; len(first) < len(top) && isOneRow(first) && !g.hasEntries(first) {
		n = max(n, len(first))
	}
	return max(n, 1)
}

// ruledHeader counts the lines above the first rule across the table, or is 0 if they hold data.
func (g *grid) ruledHeader(top []gridLine) int {
	for n := 1; n < len(top); n++ {
		header := top[:n]
		if !g.rules.across(top[n-1].Box, top[n].Box, g.box) || !top[n].hasLabel() && top[n-1].hasSpan() {
			continue
		}
		data, isFlat := count(header, gridLine.isData), !slices.ContainsFunc(header, gridLine.hasSpan)
		if data > 1 || data > 0 && isFlat && !top[0].isData() && (top[0].hasLabel() || clashes(top[:n-1], top[n-1])) {
			return 0
		}
		return n
	}
	return 0
}

func (l gridLine) isData() bool { return l.hasLabel() && l.hasNumbers() }

func (l gridLine) hasSpan() bool {
	return slices.ContainsFunc(l.pieces, func(p piece) bool { return p.first < p.last })
}

// A heading is a cell of the header, with the number of those above it.
type heading struct {
	piece
	tier int
}

// header returns the rows that the first n lines make: one for each tier of headings.
func (g *grid) header(n int) [][]Cell {
	var all []*heading
	lowest, tiers := make([]*heading, len(g.columns)), 1
	for i, l := range g.lines[:n] {
		if i+1 < n {
			g.widenHeadings(i)
		}
		for _, p := range l.pieces {
			if h := lowest[p.first]; h != nil && h == lowest[p.last] && g.continues(h.piece, p, l) {
				h.Text, h.Box = h.Text+" "+p.Text, p.Box
				continue
			}
			h := &heading{piece: p}
			for c := p.first; c <= p.last; c++ {
				if lowest[c] != nil {
					h.tier = max(h.tier, lowest[c].tier+1)
				}
				lowest[c] = h
			}
			all, tiers = append(all, h), max(tiers, h.tier+1)
		}
	}
	rows := make([][]Cell, tiers)
	for i := range rows {
		rows[i] = make([]Cell, len(g.columns))
	}
	for _, h := range all {
		for tier := h.tier; tier < tiers; tier++ {
			for c := h.first; c <= h.last; c++ {
				rows[tier][c] = Cell{h.Text, tier > h.tier || c > h.first}
			}
		}
	}
	return rows
}

// continues reports whether p, in line l, is the next line of the heading above it.
func (g *grid) continues(above, p piece, l gridLine) bool {
	shares := func(q piece) bool { return q.first != p.first && above.first <= q.last && q.first <= above.last }
	isSame := above.first == p.first && above.last == p.last
	isSecondNumber := isNumber(above.Text) && isNumber(p.Text) && !isUnfinished(above.Text) && l.hasLabel()
	return !g.isRuled(above.Box, p.Box, p.first) && !isSecondNumber && (isSame || !slices.ContainsFunc(l.pieces, shares) && gap(above.Box, p.Box) < tight)
}
