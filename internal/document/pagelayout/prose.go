package pagelayout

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
		if len(left) >= 4 && full >= 4 && full*3 >= pairs*2 && pairs*2 > len(right) && !startEntries(left) {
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
