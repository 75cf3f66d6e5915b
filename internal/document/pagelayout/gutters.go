package pagelayout

import (
	"cmp"
	"math"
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

// tallestCell is in lines.
const tallestCell = 15

// isCell reports whether the lines all[start:end] have a neighbour in a table's row,
// drawn just before or after them.
func isCell(all []phrase, start, end int, page Box) bool {
	start, end = piled(all, start, end)
	box := stack(all[start:end]).box()
	isBeside := func(i int) bool {
		from, to := piled(all, i, i+1)
		other := stack(all[from:to]).box()
		// Text that takes half the page is a cell only beside something much narrower.
		isHalf := math.Abs(box.Width()/page.Width()-0.46) < 0.06 && other.Width() > box.Width()/2
		return sameLine(box, other) && !isHalf
	}
	isBefore := start > 0 && all[start-1].Right < box.Left && !startsLower(all[start].Text) && isBeside(start-1)
	isAfter := end < len(all) && all[end].Left > box.Right
	return end-start <= tallestCell && (isBefore || isAfter && isBeside(end)) || isAfter && isNumber(all[end].Text) && sameLine(box, all[end].Box)
}

// piled extends all[start:end] by the lines above and below it, until it is taller than a cell.
func piled(all []phrase, start, end int) (int, int) {
	for start > 0 && end-start <= tallestCell && isUnder(all[start-1], all[start]) {
		start--
	}
	for end < len(all) && end-start <= tallestCell && isUnder(all[end-1], all[end]) {
		end++
	}
	return start, end
}
