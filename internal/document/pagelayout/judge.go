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
	full := count(g.lines, func(l gridLine) bool { return len(l.pieces) > 1 })
	marks := count(g.lines, func(l gridLine) bool { return len(l.pieces) > 1 && isItem(l.pieces[0].Text, l.pieces[1].Text) })
	if len(rows) == 0 || g.full < 2 || len(g.columns) == 2 && marks*2 > full || g.isChart() {
		return false
	}
	if isFramed {
		const longest = 12 // lines; more in a lone row are a page's columns
		labelled := count(rows, func(row []gridLine) bool { return slices.ContainsFunc(row, gridLine.hasLabel) })
		return (len(rows) > 1 || len(rows[0]) < longest) && (labelled*2 >= len(rows) || len(g.lines[0].pieces) > 1 || full > 4)
	}
	if count(rows, func(row []gridLine) bool { return slices.ContainsFunc(row, gridLine.hasSidewaysText) }) > 0 {
		return false
	}
	isByColumn := len(drawnTogether(g.lines)) <= len(g.lines)/8+1
	isList := count(g.lines, gridLine.hasNumbers)*2 < full && len(g.rules.level) == 0
	isRagged := slices.ContainsFunc(g.lines, func(l gridLine) bool { return len(l.pieces) < len(g.columns) || l.hasProse() })
	if len(rows) == 1 && g.lines[0].hasProse() {
		return false
	}
	return !isList || len(rows) > 1 && (!isByColumn || !isRagged)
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
	filled := 0
	for _, l := range body {
		filled += len(l.pieces)
	}
	astray := count(body, func(l gridLine) bool { return len(l.pieces) > 1 && l.hasSpan() })
	return astray*4 > len(body) || filled*4 < len(body)*len(g.columns)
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
	return len(g.rules.level) == 0 && alike*5 >= len(g.lines)*2
}

func count[T any](all []T, is func(T) bool) (n int) {
	for _, each := range all {
		if is(each) {
			n++
		}
	}
	return n
}
