package pagelayout

import (
	"cmp"
	"slices"
)

// outsideParagraphs returns the phrases that are in no paragraph, for each of the page's columns.
func outsideParagraphs(all []phrase, r rules) (columns [][]phrase) {
	const fewestLines, mostGutters = 3, 40
	isText := func(p phrase) bool { return isProse(p) || len(p.words) >= 4 && !isNumber(p.words[len(p.words)-1].Text) }
	page := stack(all).box()
	var loose []phrase
	var gutters []Box
	for start, end := 0, 0; start < len(all); start = end {
		for end = start + 1; end < len(all) && isText(all[end-1]) && isText(all[end]) && isUnder(all[end-1], all[end]); {
			end++
		}
		if end-start < fewestLines || isCell(all, start, end, page) {
			loose = append(loose, all[start:end]...)
			continue
		}
		box, size := stack(all[start:end]).box(), all[start].Height()
		for _, x := range []float64{box.Left - size/2, box.Right + size/2} {
			isInside := min(x-page.Left, page.Right-x) > page.Width()/5 && box.Width() < 0.7*page.Width()
			isKnown := func(g Box) bool { return g.holds(x, box.middle()) }
			if isInside && len(gutters) < mostGutters && !slices.ContainsFunc(gutters, isKnown) {
				gutters = append(gutters, gutter(Box{x - 2*size, box.Top, x + 2*size, box.Bottom}, page, all, r))
			}
		}
	}
	slices.SortFunc(gutters, func(a, b Box) int { return cmp.Compare(a.Left, b.Left) })
	columns = make([][]phrase, len(gutters)+1)
	for _, p := range loose {
		n, passed := 0, page.Left
		for _, g := range gutters {
			if passes(g, p.Box) && g.centre() < p.centre() && g.Left > passed {
				n, passed = n+1, g.Right
			}
		}
		columns[n] = append(columns[n], p)
	}
	return columns
}

// gutter extends the margin beside a paragraph up and down, until a rule, a phrase or a row crosses it.
func gutter(margin, page Box, all []phrase, r rules) Box {
	g := Box{margin.Left, page.Top, margin.Right, page.Bottom}
	stopAt := func(b Box) {
		switch {
		case b.Left > margin.Left || b.Right < margin.Right:
		case b.middle() < margin.middle():
			g.Top = max(g.Top, b.Bottom)
		default:
			g.Bottom = min(g.Bottom, b.Top)
		}
	}
	for _, rule := range r.level {
		stopAt(rule)
	}
	for i, p := range all {
		if i > 0 && sameLine(all[i-1].Box, p.Box) {
			p.Box = p.Union(all[i-1].Box)
		}
		stopAt(p.Box)
	}
	return g
}

// isCell reports whether the lines all[start:end] have a neighbour in a table's row,
// drawn just before or after them.
func isCell(all []phrase, start, end int, page Box) bool {
	const tallest = 15 // lines
	for start > 0 && end-start <= tallest && isUnder(all[start-1], all[start]) {
		start--
	}
	for end < len(all) && end-start <= tallest && isUnder(all[end-1], all[end]) {
		end++
	}
	box := stack(all[start:end]).box()
	// Text that takes half the page is a cell only beside a label.
	isLabel := func(p phrase) bool {
		return box.Width() < 0.4*page.Width() || box.Width() > 0.52*page.Width() || p.Width() < box.Width()/2
	}
	isBefore := start > 0 && all[start-1].Right < box.Left && sameLine(box, all[start-1].Box) && isLabel(all[start-1]) && !startsLower(all[start].Text)
	isAfter := end < len(all) && all[end].Left > box.Right && sameLine(box, all[end].Box) && isLabel(all[end])
	return end-start <= tallest && (isBefore || isAfter) || isAfter && isNumber(all[end].Text)
}
