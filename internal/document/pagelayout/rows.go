package pagelayout

import (
	"math"
	"slices"
	"strings"
)

// rows groups the lines of a table's body. Rules are trusted first, then the order of
// drawing, and then spacing and wording.
func (g *grid) rows(body []gridLine) (rows [][]gridLine) {
	bands := split(body, func(i int) bool { return g.isParted(body[i-1].Box, body[i].Box) })
	isLattice := len(g.rules.upright) > 0 && len(bands) > 1 || len(bands) > 3
	w := wrapping{rowGap: rowGap(body), capitals: hasCapitals(body)}
	for _, band := range bands {
		if isLattice && isOneRow(band) && !g.hasEntries(band) {
			rows = append(rows, band)
			continue
		}
		starts := make([]bool, len(band))
		at := 0
		for _, group := range drawnTogether(band) {
			isRow := len(group) < len(body) && isOneRow(group) && !g.hasEntries(group)
			starts[at] = true
			for i := range group {
				starts[at+i] = i == 0 || !isRow
			}
			at += len(group)
		}
		start := 0
		rows = append(rows, split(band, func(i int) bool {
			if !starts[i] || !g.isEntry(band[start:i], band[i]) && w.continues(band[start:i], band[i]) {
				return false
			}
			start = i
			return true
		})...)
	}
	return rows
}

// split cuts ls before each line for which starts is true.
func split(ls []gridLine, starts func(i int) bool) (parts [][]gridLine) {
	from := 0
	for i := 1; i <= len(ls); i++ {
		if i == len(ls) || starts(i) {
			parts, from = append(parts, ls[from:i]), i
		}
	}
	return parts
}

// drawnTogether groups lines whose drawing is interleaved, as when each cell is drawn whole.
func drawnTogether(ls []gridLine) [][]gridLine {
	earliest := make([]int, len(ls)+1) // from each line on
	earliest[len(ls)] = math.MaxInt
	for i, l := range slices.Backward(ls) {
		earliest[i] = earliest[i+1]
		for _, p := range l.pieces {
			earliest[i] = min(earliest[i], p.order)
		}
	}
	latest := -1
	return split(ls, func(i int) bool {
		for _, p := range ls[i-1].pieces {
			latest = max(latest, p.order)
		}
		return latest < earliest[i]
	})
}

// isOneRow reports whether lines can be one row: no value is under another, and no
// label follows a blank line.
func isOneRow(ls []gridLine) bool {
	for i := 1; i < len(ls); i++ {
		if clashes(ls[:i], ls[i]) || ls[i].hasLabel() && len(ls[i].pieces) > 1 && gap(ls[i-1].Box, ls[i].Box) > blank*0.8 && slices.ContainsFunc(ls[:i], gridLine.hasLabel) {
			return false
		}
	}
	return true
}

// lastIn returns the lowest piece that a row has in column c, among its last few lines.
func lastIn(row []gridLine, c int) (piece, bool) {
	const few = 8
	for _, l := range slices.Backward(row[max(len(row)-few, 0):]) {
		if p, ok := l.at(c); ok {
			return p, true
		}
	}
	return piece{}, false
}

// clashes reports whether l has a value where the row has one already.
func clashes(row []gridLine, l gridLine) bool {
	return slices.ContainsFunc(l.pieces, func(p piece) bool {
		above, _ := lastIn(row, p.first)
		return p.first > 0 && isValue(p.Text) && isValue(above.Text) && !isUnfinished(above.Text) && (l.hasLabel() || p.Text[0] != '(' || above.Text[0] == '(')
	})
}

func isUnfinished(text string) bool {
	return len(text) > 3 && slices.ContainsFunc([]string{",", "-", "–", "/", "&", " and", " of", " or", " for", " the", " in", " to"}, func(end string) bool { return strings.HasSuffix(text, end) })
}

// wrapping is what a table shows of how its rows differ from the further lines of a cell.
type wrapping struct {
	rowGap   float64 // the usual one above a row
	capitals bool    // labels start with one
}

func rowGap(body []gridLine) float64 {
	var gaps []float64
	for i := 1; i < len(body); i++ {
		if body[i].hasLabel() && !body[i].isLabel() {
			gaps = append(gaps, gap(body[i-1].Box, body[i].Box))
		}
	}
	if slices.Sort(gaps); len(gaps) == 0 {
		return 0
	}
	return gaps[len(gaps)/2]
}

func hasCapitals(body []gridLine) bool {
	first := slices.IndexFunc(body, gridLine.hasLabel)
	return first >= 0 && !startsLower(body[first].pieces[0].Text)
}

// hasEntries reports whether lines after the first open rows of their own. It takes
// two such lines to outweigh cells that were drawn whole.
func (g *grid) hasEntries(ls []gridLine) bool {
	entries := 0
	for i := 1; i < len(ls); i++ {
		if g.isEntry(ls[:i], ls[i]) {
			entries++
		}
	}
	return entries > 1 || entries == 1 && len(drawnTogether(ls)) == len(ls)
}

// isEntry reports whether l has several cells, and its first word would have had room on the line above.
func (g *grid) isEntry(row []gridLine, l gridLine) bool {
	p := l.pieces[0]
	above, ok := lastIn(row, p.first)
	return ok && len(l.pieces) > 1 && !startsLower(p.Text) && !isUnfinished(above.Text) &&
		above.Width()+p.words[0].Width()+2*p.Height() < g.room(above)
}

// continues reports whether l is a further line of a row.
func (w wrapping) continues(row []gridLine, l gridLine) bool {
	above := row[len(row)-1]
	space := gap(above.Box, l.Box)
	if space > tight || clashes(row, l) {
		return false
	}
	if space < min(w.rowGap, 0.3)-0.5 || space < w.rowGap-0.3 && !l.hasNumbers() {
		return true
	}
	if !l.hasLabel() {
		return !slices.ContainsFunc(l.pieces, func(p piece) bool {
			q, ok := lastIn(row, p.first)
			return !ok || q.first != p.first || q.last != p.last || isValue(q.Text) != isValue(p.Text) && !isProse(q.phrase)
		})
	}
	label, ok := lastIn(row, 0)
	return ok && (w.capitals && startsLower(l.pieces[0].Text) || isUnfinished(label.Text))
}
