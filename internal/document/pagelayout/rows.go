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
		var row []gridLine
		for _, part := range g.parts(band, len(body)) {
			// Cells that were drawn whole need no more than the first lines of their label.
			isWhole := len(part) > 1 && slices.ContainsFunc(part, gridLine.hasLabel) && count(row, gridLine.isLabel) < len(row)
			if row != nil && (isWhole || g.isEntry(row, part[0]) || !w.continues(row, part[0]) || !isOneRow(slices.Concat(row[len(row)-1:], part))) {
				rows, row = append(rows, row), nil
			}
			row = append(row, part...)
		}
		rows = append(rows, row)
	}
	return rows
}

// parts returns each line alone, but for those whose drawing shows them to be one row.
func (g *grid) parts(band []gridLine, whole int) (parts [][]gridLine) {
	for _, group := range drawnTogether(band) {
		if len(group) < whole && isOneRow(group) && !g.hasEntries(group) {
			parts = append(parts, group)
		} else {
			parts = slices.AppendSeq(parts, slices.Chunk(group, 1))
		}
	}
	return parts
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

// few is how many lines are searched for the rest of a row.
const few = 8

// lastIn returns the lowest piece that a row has in column c, among its last few lines.
func lastIn(row []gridLine, c int) (piece, bool) {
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
	rowGap   float64 // the least between two rows
	capitals bool    // labels start with one
}

func rowGap(body []gridLine) float64 {
	var gaps []float64
	widest, isOpen := math.Inf(-1), false
	for i, l := range body {
		if isOpen {
			widest = max(widest, gap(body[i-1].Box, l.Box))
		}
		if l.hasNumbers() || l.hasLabel() && !l.isLabel() {
			if isOpen {
				gaps = append(gaps, widest)
			}
			widest, isOpen = math.Inf(-1), true
		}
	}
	if slices.Sort(gaps); len(gaps) == 0 {
		return 0
	}
	return gaps[len(gaps)/4]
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
		above.Width()+p.words[0].Width()+1.3*p.Height() < g.room(above)
}

// continues reports whether l is a further line of a row.
func (w wrapping) continues(row []gridLine, l gridLine) bool {
	above := row[len(row)-1]
	space := gap(above.Box, l.Box)
	if space > tight || clashes(row, l) {
		return false
	}
	if space < min(w.rowGap, 0.3)-0.5 || space < w.rowGap-0.3 {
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
