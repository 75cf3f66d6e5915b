package pagelayout

import (
	"cmp"
	"slices"
)

// framedTables finds the tables that have rules both ways.
func framedTables(all []phrase, r rules) (tables []found) {
	for _, frame := range r.frames() {
		var inside, near []phrase
		for _, p := range all {
			if frame.holds(p.centre(), p.middle()) {
				inside = append(inside, p)
			} else if frame.spans(p.centre()) && max(frame.Top-p.Bottom, p.Top-frame.Bottom) < p.Height() {
				near = append(near, p)
			}
		}
		// A frame around only the head or the body of a table is left to alignedTables.
		if slices.ContainsFunc(linesOf(near), func(l line) bool { return len(l.phrases) > 2 && !l.isCaption() && isUnruled(l, r) }) {
			continue
		}
		for _, ls := range sections(linesOf(inside), r) {
			if unruled := count(ls, func(l line) bool { return len(l.phrases) > 1 && isUnruled(l, r) }); unruled*4 > len(ls) {
				continue // the frame is a page's border
			}
			if block, ok := tableOf(ls, r, true); ok {
				tables = append(tables, found{block, ls})
				all = without(all, tables[len(tables)-1:])
			}
		}
	}
	return tables
}

// isUnruled reports whether no upright rule passes through a line.
func isUnruled(l line, r rules) bool {
	return !slices.ContainsFunc(r.upright, func(rule Box) bool { return l.spans(rule.Left) && passes(rule, l.Box) })
}

// sections returns the tables in a frame, without the titles and notes that share it.
// A title between rows starts another table if the uprights change there.
func sections(ls lines, r rules) (all []lines) {
	inner := r.within(ls).upright
	through := func(l line) (xs []float64) {
		for _, rule := range inner {
			if passes(rule, l.Box) {
				xs = append(xs, rule.Left)
			}
		}
		return xs
	}
	first, last := -1, -1
	for i, l := range ls {
		below := through(l)
		if below == nil && (len(l.phrases) == 1 || l.isCaption()) {
			continue
		}
		if first >= 0 && i > last+1 {
			above := through(ls[last])
			if shared := count(below, func(x float64) bool { return slices.Contains(above, x) }); shared < min(len(above), len(below)) {
				all, first = append(all, ls[first:last+1]), -1
			}
		}
		if last = i; first < 0 {
			first = i
		}
	}
	if first >= 0 {
		all = append(all, ls[first:last+1])
	}
	return all
}

// frames returns the box of each set of rules that meet and have an upright inside, smallest first.
func (r rules) frames() (frames []Box) {
	sets := [2][]Box{r.upright, r.level}
	seen := [2][]bool{make([]bool, len(r.upright)), make([]bool, len(r.level))}
	var members []Box
	var visit func(set, i int)
	visit = func(set, i int) {
		seen[set][i], members = true, append(members, sets[set][i])
		for j, other := range sets[1-set] {
			if both := other.Overlap(sets[set][i]); !seen[1-set][j] && max(both.Left-both.Right, both.Top-both.Bottom) < touch {
				visit(1-set, j)
			}
		}
	}
	for i := range r.upright {
		if seen[0][i] {
			continue
		}
		members = members[:0]
		visit(0, i)
		var frame Box
		for _, m := range members {
			frame = frame.Union(m)
		}
		isInner := func(m Box) bool { return m.Width() == 0 && min(m.Left-frame.Left, frame.Right-m.Left) > 4*touch }
		if slices.ContainsFunc(members, isInner) {
			frames = append(frames, frame)
		}
	}
	slices.SortStableFunc(frames, func(a, b Box) int { return cmp.Compare(a.Area(), b.Area()) })
	return frames
}
