package pagelayout

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// isTable tells a table from a list, a chart's labels and columns of text.
func (g *grid) isTable(rows [][]gridLine, isFramed bool) bool {
	items := count(g.lines, func(l gridLine) bool { return len(l.pieces) > 1 && isItem(l.pieces[0].Text, l.pieces[1].Text) })
	if len(rows) == 0 || g.full < 2 || len(g.columns) == 2 && items*2 > g.full || g.isChart() {
		return false
	}
	rowsWith := func(is func(gridLine) bool) int {
		return count(rows, func(row []gridLine) bool { return slices.ContainsFunc(row, is) })
	}
	if isFramed {
		const longest = 12 // lines; more in a lone row are a page's columns
		isBars := rowsWith(gridLine.hasLabel)*2 < len(rows) && len(g.lines[0].pieces) == 1 && g.full < 5
		return !isBars && (len(rows) > 1 || len(rows[0]) < longest)
	}
	if rowsWith(gridLine.hasSidewaysText) > 0 || len(rows) == 1 && g.lines[0].hasProse() {
		return false
	}
	if count(g.lines, gridLine.hasNumbers)*2 >= g.full {
		return true
	}
	// Words alone need more to show for them.
	isByColumn := len(drawnTogether(g.lines)) <= len(g.lines)/8+1
	isRagged := slices.ContainsFunc(g.lines, func(l gridLine) bool { return len(l.pieces) < len(g.columns) || l.hasProse() })
	isFilled := rowsWith(func(l gridLine) bool { return !l.isLabel() })*2 > len(rows) && rowsWith(gridLine.hasLabel)*3 >= len(rows)
	return isFilled && (len(g.rules.level) > 0 || len(rows) > 1 && (!isByColumn || !isRagged))
}

func (l gridLine) hasProse() bool {
	return slices.ContainsFunc(l.pieces, func(p piece) bool { return isProse(p.phrase) })
}

func (l gridLine) hasSidewaysText() bool {
	return slices.ContainsFunc(l.pieces, func(p piece) bool {
		return slices.ContainsFunc(p.words, func(w Word) bool { return utf8.RuneCountInString(w.Text) > 4 && w.Height() > 1.5*w.Width() })
	})
}

// isChart reports whether a column is a chart's axis: numbers that fall in equal
// steps, and have nothing beside them in any column that is not one too.
func (g *grid) isChart() bool {
	var ticks []gridLine
	var others []int
	for c := range g.columns {
		if axis := g.axis(c); axis != nil {
			ticks = axis
		} else {
			others = append(others, c)
		}
	}
	return ticks != nil && !slices.ContainsFunc(others, func(c int) bool {
		return count(ticks, func(l gridLine) bool { _, ok := l.at(c); return ok })*4 > len(ticks)*3
	})
}

// axis returns the lines on which column c has numbers, if most of them fall in equal steps.
func (g *grid) axis(c int) (ticks []gridLine) {
	var values []float64
	for _, l := range g.lines {
		p, _ := l.at(c)
		if v, err := strconv.ParseFloat(strings.Trim(strings.ReplaceAll(p.Text, ",", ""), "$€£%"), 64); err == nil {
			ticks, values = append(ticks, l), append(values, v)
		}
	}
	even := 0
	for i := 2; i < len(values); i++ {
		if step := values[i-1] - values[i]; step > 0 && math.Abs(values[i-2]-values[i-1]-step) < step/100 {
			even++
		}
	}
	if even < 2 || even*2 <= len(values)-2 {
		return nil
	}
	return ticks
}

// isDoubtful reports whether the lines of a body without a frame keep badly to the columns.
func (g *grid) isDoubtful(body []gridLine) bool {
	var filled, unaligned int
	for i, l := range body {
		near := slices.Concat(body[max(i-few, 0):i], body[i+1:min(i+1+few, len(body))])
		filled += len(l.pieces)
		unaligned += count(l.pieces, func(p piece) bool { return p.first == p.last && standsOut(p, near) })
	}
	astray := count(body, func(l gridLine) bool { return len(l.pieces) > 1 && l.hasSpan() })
	return astray*4 > len(body) || filled*4 < len(body)*len(g.columns) || unaligned*5 > filled*2
}

// standsOut reports whether other lines have pieces in p's column, and p lines up with none.
func standsOut(p piece, others []gridLine) (out bool) {
	for _, l := range others {
		if q, ok := l.at(p.first); ok {
			if alignments(p.Box, q.Box) != 0 || isValue(p.Text) && p.Overlap(q.Box).Width() > 0 {
				return false
			}
			out = true
		}
	}
	return out
}

// isCode reports whether a table without rules is mostly words in a fixed-width font.
func (g *grid) isCode() bool {
	alike, width := 0, 0.0
	for _, l := range g.lines {
		if last := l.pieces[len(l.pieces)-1]; !isValue(last.Text) {
			if samePitch(width, last.pitch) && len(last.Text) > 6 {
				alike++
			}
			width = last.pitch
		}
	}
	return len(g.rules.level) < 2 && alike*5 >= len(g.lines)*2
}

func count[T any](all []T, is func(T) bool) (n int) {
	for _, each := range all {
		if is(each) {
			n++
		}
	}
	return n
}
