package pagelayout

import (
	"math"
	"slices"
)

// widenToRules gives each piece the columns of its ruled cell, where a rule that
// most lines have is missing.
func (g *grid) widenToRules() {
	ruled := make([][]Box, len(g.bounds))
	for _, r := range g.rules.upright {
		b := slices.IndexFunc(g.columns, func(c Box) bool { return c.centre() > r.Left }) - 1
		if b >= 0 && g.columns[b].Right-touch <= r.Left && r.Left <= g.columns[b+1].Left+touch {
			ruled[b] = append(ruled[b], r)
		}
	}
	for b, rules := range ruled {
		if count(g.lines, func(l gridLine) bool { return anyPasses(rules, l.Box) })*2 < len(g.lines) {
			ruled[b] = nil
		}
	}
	for _, l := range g.lines {
		isWall := func(b int) bool { return b < 0 || b == len(ruled) || anyPasses(ruled[b], l.Box) }
		for i, p := range l.pieces {
			from, to := p.first, p.last
			for !isWall(from-1) && ruled[from-1] != nil {
				from--
			}
			for !isWall(to) && ruled[to] != nil {
				to++
			}
			isAlone := (i == 0 || l.pieces[i-1].last < from) && (i+1 == len(l.pieces) || to < l.pieces[i+1].first)
			isOpen := from == 0 && to == len(ruled) && p.first > 0 && p.first == p.last
			if isAlone && isWall(from-1) && isWall(to) && !isOpen {
				l.pieces[i].first, l.pieces[i].last = from, to
			}
		}
	}
}

// widenHeadings gives each heading in line i the columns that it heads: those of the
// rule under it, or else the most over which it is centred.
func (g *grid) widenHeadings(i int) {
	l := g.lines[i]
	for j, p := range l.pieces {
		from, to := 1, len(g.bounds)
		if j > 0 {
			from = max(from, l.pieces[j-1].last+1)
		}
		if j+1 < len(l.pieces) {
			to = l.pieces[j+1].first - 1
		}
		for _, r := range g.rules.upright {
			if passes(r, p.Box) && r.Left < p.centre() {
				from = max(from, g.columnAt(r.Left+touch))
			} else if passes(r, p.Box) {
				to = min(to, g.columnAt(r.Left-touch))
			}
		}
		if p.first < from || p.last > to {
			continue
		}
		below, _ := g.lines[i+1].at(p.first)
		rule, isRuled := g.ruleUnder(i, p)
		for isRuled && from < p.first && g.columns[from].centre() < rule.Left {
			from++
		}
		for isRuled && to > p.last && g.columns[to].centre() > rule.Right {
			to--
		}
		shares := func(q piece) bool { return q.first != p.first && rule.spans(q.centre()) }
		if isRuled && rule.Left > g.columns[0].centre() && !slices.ContainsFunc(l.pieces, shares) {
			l.pieces[j].first, l.pieces[j].last = from, to
		} else if isRuled || p.first < p.last || below.Text != "" && (p.Height() > 1.15*below.Height() || gap(p.Box, below.Box) > tight && l.hasSpan()) {
			l.pieces[j].first, l.pieces[j].last = g.centred(p, from, to)
		}
	}
}

// ruleUnder finds a rule under a heading, before any more text.
func (g *grid) ruleUnder(i int, p piece) (Box, bool) {
	for i++; i < len(g.lines); i++ {
		for _, r := range g.rules.between(g.lines[i-1].Box, g.lines[i].Box) {
			if r.spans(p.centre()) {
				return r, true
			}
		}
		if slices.ContainsFunc(g.lines[i].pieces, func(q piece) bool { return q.first <= p.last && p.first <= q.last }) {
			break
		}
	}
	return Box{}, false
}

// centred returns the widest range of columns, between from and to, whose centre is p's.
func (g *grid) centred(p piece, from, to int) (first, last int) {
	first, last = p.first, p.last
	for a := from; a <= p.first; a++ {
		for b := p.last; b <= to; b++ {
			box := g.columns[a].Union(g.columns[b])
			if b-a > last-first && math.Abs(box.centre()-p.centre()) < box.Width()/float64(b-a+1)/3 {
				first, last = a, b
			}
		}
	}
	return first, last
}
