package pagelayout

import "slices"

// Gaps between lines, in line heights.
const (
	tight = 0.6 // within a cell
	blank = 0.9 // an empty line
	apart = 3.0 // too much for one table
)

// alignedTables finds the tables that have no frame. Each is followed upwards from
// its last row, so that its columns are known before its headings are met.
func alignedTables(all []phrase, r rules) (tables []found) {
	ls := linesOf(all)
	for last := len(ls) - 1; last > 0; last-- {
		if !ls[last].isRow() {
			continue
		}
		t := extent{ls: ls, rules: r, first: last, last: last}
		t.add(last)
		t.climb()
		top := t.first
		t.addHeadings()
		t.addLastLines()
		if block, ok := tableOf(ls[t.first:t.last+1], r, false); ok {
			tables, top = append(tables, found{block, ls[t.first : t.last+1]}), t.first
		}
		ls, last = ls[:top], top
	}
	return tables
}

// isRow reports whether a line has several cells.
func (l line) isRow() bool {
	pieces := l.pieces()
	switch n := len(pieces); {
	case n < 2 || l.isCaption():
		return false
	case len(l.phrases) == 1:
		return n > 2 && isNumber(pieces[n-1].Text) && isNumber(pieces[n-2].Text)
	default:
		return len(l.phrases) > 2 || !isItem(l.phrases[0].Text, l.phrases[1].Text)
	}
}

func (l line) hasNumbers() bool {
	return slices.ContainsFunc(l.phrases[1:], func(p phrase) bool { return isNumber(p.Text) })
}

// An extent is the lines, from first to last, that are so far known to be one table.
type extent struct {
	ls          lines
	rules       rules
	first, last int
	box         Box
	columns     []Box // from the left
}

// add makes line i the first.
func (t *extent) add(i int) {
	t.first, t.box = i, t.box.Union(t.ls[i].Box)
	for _, p := range t.ls[i].pieces() {
		switch from, to := t.under(p.Box); {
		case from == to && len(t.columns) < widestRow:
			t.columns = slices.Insert(t.columns, from, p.Box)
		case from+1 == to:
			t.columns[from] = t.columns[from].Union(p.Box)
		}
	}
}

// under returns the range of columns that b overlaps.
func (t *extent) under(b Box) (from, to int) {
	for from < len(t.columns) && t.columns[from].Right <= b.Left {
		from++
	}
	for to = from; to < len(t.columns) && t.columns[to].Left < b.Right; {
		to++
	}
	return from, to
}

// misfits counts the phrases of a line that are not in one column of their own.
func (t *extent) misfits(l line) (n int) {
	taken := -1
	for _, p := range l.pieces() {
		from, to := t.under(p.Box)
		if to != from+1 || from == taken {
			n++
		}
		taken = to - 1
	}
	return n
}

// isAcross reports whether a line is text that runs over the table from its first column.
func (t *extent) isAcross(l line) bool {
	p := l.phrases[0]
	from, to := t.under(p.Box)
	return from == 0 && to > 1 && p.Width() > 0.6*t.box.Width()
}

// climb adds the rows above, and the lines between them.
func (t *extent) climb() {
	const mostBetween = 12 // lines
	widest, crossed := 0.0, false
	for i := t.first - 1; i >= 0 && t.first-i <= mostBetween; i-- {
		l := t.ls[i]
		space := gap(l.Box, t.ls[i+1].Box)
		if isDashes(l.phrases[0].Text) {
			continue
		}
		isRow := l.isRow() || t.misfits(l) == 0 && len(l.pieces())*2 > len(t.columns)+1
		if space > apart || l.isCaption() || !isRow && t.isAcross(l) {
			return
		}
		widest = max(widest, space)
		if !isRow {
			from, to := t.under(l.Box)
			crossed = crossed || from == 0 && to > 1 || t.first-i > 1
			continue
		}
		misfits := t.misfits(l)
		if widest > blank && (t.isHeaded(l, widest) || misfits*2 > len(l.phrases) && !t.isUnderlined(i)) || crossed && misfits*2 >= len(l.phrases) && l.hasNumbers() {
			return
		}
		t.add(i)
		widest, crossed = 0, false
	}
}

// isUnderlined reports whether line i stands on a rule, as headings do, and near the next.
func (t *extent) isUnderlined(i int) bool {
	l, next := t.ls[i], t.ls[i+1]
	isUnder := func(r Box) bool { return r.spans(l.phrases[len(l.phrases)-1].centre()) }
	return gap(l.Box, next.Box) < 2*blank && slices.ContainsFunc(t.rules.between(l.Box, next.Box), isUnder)
}

// isHeaded reports whether the first row is a header, set off from the row above it
// by its columns or by a wider space than the table has.
func (t *extent) isHeaded(above line, space float64) bool {
	if t.last-t.first < 2 {
		return false
	}
	top, next := t.ls[t.first], t.ls[t.first+1]
	if isDashes(next.phrases[0].Text) {
		return true
	}
	isHeader := !top.hasNumbers() && next.hasNumbers() || t.rules.across(top.Box, next.Box, t.box)
	if t.misfits(above) > 0 || above.Left < t.columns[0].Right && top.Left > t.columns[0].Right {
		return isHeader
	}
	for i := t.first; i < t.last && isHeader; i++ {
		isHeader = space > gap(t.ls[i].Box, t.ls[i+1].Box)+tight/2
	}
	return isHeader
}

// addHeadings adds the lines above the first row that head some of its columns.
func (t *extent) addHeadings() {
	for ; t.first > 0; t.first-- {
		l, below := t.ls[t.first-1], t.ls[t.first]
		if gap(l.Box, below.Box) > blank && !t.isUnderlined(t.first-1) || l.isCaption() || t.isAcross(l) || t.rules.across(l.Box, below.Box, t.box) {
			return
		}
		if isAmid(l, t.ls[t.first:min(t.first+few, t.last+1)]) {
			continue
		}
		from, to := t.under(l.Box)
		isClosed := t.rules.across(Box{Top: l.Top - 3*l.Height(), Bottom: l.Top}, l.Box, t.box)
		isTitle := to-from > 1 && l.Left < t.columns[min(1, len(t.columns)-1)].Left-l.Height() || l.Left < t.columns[0].Right
		if isTitle && !isClosed || from == 0 && to > 1 || l.Left > t.box.Right {
			return
		}
	}
}

// addLastLines adds the further lines of the last row's cells.
func (t *extent) addLastLines() {
	for ; t.last+1 < len(t.ls); t.last++ {
		above, l := t.ls[t.last], t.ls[t.last+1]
		if gap(above.Box, l.Box) < tight && isAmid(l, t.ls[max(t.first, t.last-few):t.last+1]) {
			continue
		}
		if gap(above.Box, l.Box) > tight || t.misfits(l) > 0 || l.isCaption() || t.rules.across(above.Box, l.Box, t.box) {
			return
		}
		isClosed := t.rules.across(l.Box, Box{Top: l.Bottom, Bottom: l.Bottom + 2*l.Height()}, t.box)
		if from, _ := t.under(l.Box); from == 0 && !isClosed && !startsLower(l.phrases[0].Text) && !sameLine(above.Box, l.Box) {
			return
		}
	}
}

// isAmid reports whether l was drawn between two phrases of other lines, and right next to one.
func isAmid(l line, others lines) bool {
	var before, after, adjoins bool
	for p := range others.phrases() {
		ahead := p.order - l.phrases[0].order
		before, after, adjoins = before || ahead < 0, after || ahead > 0, adjoins || ahead*ahead == 1
	}
	return before && after && adjoins
}
