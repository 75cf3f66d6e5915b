package pagelayout

import (
	"cmp"
	"math"
	"slices"
)

// A stretch is a part of a line: a piece of text, or the space between two.
type stretch struct {
	left, right float64
	isText      bool
	// need is how much a space calls for a boundary. It is zero once it has one.
	need float64
}

// boundaries returns where a table's columns meet: at its upright rules, and then at the
// fewest places that leave one in each space between pieces without cutting through more.
func boundaries(rows [][]phrase, r rules) (all []float64) {
	stretches, full := stretchesOf(rows)
	add := func(x float64) {
		all = append(all, x)
		for i, s := range stretches {
			if s.left-1 <= x && x <= s.right+1 {
				stretches[i].need = 0
			}
		}
	}
	for _, x := range ruledBoundaries(rows, r) {
		add(x)
	}
	least := 1.0
	if len(all) > 0 {
		least = max(2, float64(full)/3)
	}
	ends := endsOf(stretches)
	for len(all) < widestRow {
		x, ok := bestBoundary(stretches, ends, least)
		if !ok {
			break
		}
		add(x)
	}
	slices.Sort(all)
	return all
}

// ruledBoundaries returns the places at which more lines have an upright rule than have text.
func ruledBoundaries(rows [][]phrase, r rules) (all []float64) {
	for rest := r.upright; len(rest) > 0 && len(all) < widestRow; {
		x := rest[0].Left
		n := count(rest, func(rule Box) bool { return rule.Left < x+touch })
		ruled := count(rows, func(row []phrase) bool { return anyPasses(rest[:n], row[0].Box) })
		crossed := count(rows, func(row []phrase) bool {
			return len(row) > 1 && slices.ContainsFunc(row, func(p phrase) bool { return p.Left+1 < x && x < p.Right-1 })
		})
		if ruled > crossed {
			all = append(all, x)
		}
		rest = rest[n:]
	}
	return all
}

// stretchesOf also counts the lines that have several pieces. The others say nothing of columns.
func stretchesOf(rows [][]phrase) (all []stretch, full int) {
	for _, row := range rows {
		if len(row) < 2 {
			continue
		}
		full++
		for i, p := range row {
			all = append(all, stretch{left: p.Left, right: p.Right, isText: true})
			if i > 0 && row[i-1].Right < p.Left {
				need := 1.0
				if p.Left-row[i-1].Right < p.Height() && p.order == row[i-1].order {
					need = 0.4 // it may be a stretched space
				}
				all = append(all, stretch{left: row[i-1].Right, right: p.Left, need: need})
			}
		}
	}
	return all, full
}

// An end is where a stretch opens or closes.
type end struct {
	x       float64
	stretch int
	sign    float64
}

func endsOf(stretches []stretch) (ends []end) {
	for i, s := range stretches {
		ends = append(ends, end{s.left, i, 1}, end{s.right, i, -1})
	}
	slices.SortFunc(ends, func(a, b end) int { return cmp.Compare(a.x, b.x) })
	return ends
}

func bestBoundary(stretches []stretch, ends []end, least float64) (x float64, ok bool) {
	var need, spaces, texts, best float64
	for i := 0; i+1 < len(ends); i++ {
		if e, s := ends[i], stretches[ends[i].stretch]; s.isText {
			texts += e.sign
		} else {
			need, spaces = need+e.sign*s.need, spaces+e.sign
		}
		width := ends[i+1].x - ends[i].x
		if width == 0 || need+0.01 < max(least, texts) || spaces <= texts {
			continue
		}
		// Of places that are as good, the widest wins.
		if score := need - texts + math.Atan(width)/10; !ok || score > best {
			x, best, ok = ends[i].x+width/2, score, true
		}
	}
	return x, ok
}

// withNeighbours adds to each line the pieces of the next that stand beside its own,
// as when a row's cells are centred on one another.
func withNeighbours(rows [][]phrase) [][]phrase {
	wide := slices.Clone(rows)
	for i := 1; i < len(rows); i++ {
		for _, p := range rows[i] {
			isBeside := sameLine(rows[i-1][0].Box, p.Box) && len(rows[i-1])+len(rows[i]) < 2*widestRow
			if isBeside && !slices.ContainsFunc(rows[i-1], func(q phrase) bool { return q.Overlap(p.Box).Width() > 0 }) {
				wide[i-1] = append(slices.Clip(wide[i-1]), p)
			}
		}
		slices.SortStableFunc(wide[i-1], func(a, b phrase) int { return cmp.Compare(a.Left, b.Left) })
	}
	return wide
}
