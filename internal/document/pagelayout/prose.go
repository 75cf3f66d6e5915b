package pagelayout

import "slices"

// untangle reorders two columns of prose that were drawn line by line across
// the page. Unlike a table's cells, their lines run up to the gutter.
func untangle(all []phrase) []phrase {
	for start := 0; start < len(all)-1; start++ {
		if !sameLine(all[start].Box, all[start+1].Box) || !isProse(all[start]) {
			continue
		}
		gutter := all[start+1].Left - 2*all[start].Height()
		var left, right []phrase
		pairs, full := 0, 0
		for i, p := range all[start:] {
			before := all[max(start+i-1, 0)]
			if p.Left < gutter && p.Right > all[start+1].Left || i > 0 && p.Top > before.Bottom+2*p.Height() {
				break
			}
			if p.Left < gutter {
				left = append(left, p)
				continue
			}
			if right = append(right, p); sameLine(before.Box, p.Box) {
				pairs++
				if isProse(before) && isProse(p) && p.Left-before.Right < before.Width()*0.6 {
					full++
				}
			}
		}
		if full >= 4 && full*3 >= pairs*2 && pairs*2 > len(right) && !startEntries(left) {
			copy(all[start:], append(left, right...))
		}
		start += max(len(left)+len(right)-1, 0)
	}
	for i := range all {
		all[i].order = i
	}
	return all
}

// startEntries reports whether lines are spaced like a table's rows.
func startEntries(lines []phrase) bool {
	apart := 0
	for i, p := range lines[1:] {
		if !isUnder(lines[i], p) {
			apart++
		}
	}
	return apart*2 > len(lines)
}

// betweenParagraphs returns the phrases that are in no paragraph. On a page with
// columns they come in runs, as drawn between paragraphs, which keeps a table apart
// from what is in the other columns.
func betweenParagraphs(all []phrase) (runs [][]phrase) {
	const fewestLines = 3
	isText := func(p phrase) bool { return isProse(p) || len(p.words) >= 4 && !isNumber(p.words[len(p.words)-1].Text) }
	start, width, hasColumns := 0, stack(all).box().Width(), false
	for i := 0; i < len(all); {
		end := i + 1
		for end < len(all) && isText(all[end-1]) && isText(all[end]) && isUnder(all[end-1], all[end]) {
			end++
		}
		if end-i >= fewestLines && !isCell(all, i, end) {
			runs, start = append(runs, all[start:i]), end
			hasColumns = hasColumns || stack(all[i:end]).box().Width() < 0.6*width
		}
		i = end
	}
	if runs = append(runs, all[start:]); hasColumns {
		return runs
	}
	return [][]phrase{slices.Concat(runs...)}
}

// isCell reports whether the lines all[start:end] have a neighbour in a table's row,
// drawn just before or after them.
func isCell(all []phrase, start, end int) bool {
	const tallest = 12 // lines
	if end < len(all) && isUnder(all[end-1], all[end]) {
		end++
	}
	box := stack(all[start:end]).box()
	if end < len(all) && all[end].Left > box.Right && sameLine(box, all[end].Box) {
		if isNumber(all[end].Text) || end-start <= tallest/2 && !isProse(all[end]) {
			return true
		}
	}
	return start > 0 && end-start <= tallest && all[start-1].Right < box.Left && sameLine(box, all[start-1].Box) &&
		(!isProse(all[start-1]) || sameLine(all[start-1].Box, all[start].Box))
}
