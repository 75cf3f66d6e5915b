package pagelayout

import "strings"

// Outside tables, phrases pile up into stacks, such as paragraphs, and stacks
// stand side by side in bands.
type (
	stack []phrase
	band  []stack
)

func stacks(all []phrase) []stack {
	var piles []stack
	for i, p := range all {
		// The line under a table's last cell starts to the left of the cell before it.
		leavesRow := i > 1 && sameLine(all[i-2].Box, all[i-1].Box) && p.Left < all[i-2].Right
		if i > 0 && isUnder(all[i-1], p) && !leavesRow {
			piles[len(piles)-1] = append(piles[len(piles)-1], p)
		} else {
			piles = append(piles, stack{p})
		}
	}
	return piles
}

func (s stack) box() (b Box) {
	for _, p := range s {
		b = b.Union(p.Box)
	}
	return b
}

func (s stack) isColumnOfProse() bool {
	long := 0
	for _, p := range s {
		if isProse(p) {
			long++
		}
	}
	return long >= 6
}

func (s stack) join(separator string) string {
	lines := make([]string, len(s))
	for i, p := range s {
		lines[i] = p.Text
	}
	return strings.Join(lines, separator)
}

// widestRow bounds the work on a page of scattered labels.
const widestRow = 100

func bands(piles []stack) []band {
	var all []band
	for _, s := range piles {
		if len(all) == 0 {
			all = append(all, band{s})
			continue
		}
		row := &all[len(all)-1]
		if first := (*row)[0]; len(*row) == 1 {
			// A row's first cell may have been piled under the text above it.
			if at := cellStart(first, s); at > 0 && (band{first[at:]}).takes(s) {
				*row = band{first[:at]}
				all = append(all, band{first[at:], s})
				continue
			}
		}
		if len(*row) < widestRow && row.takes(s) {
			*row = append(*row, s)
		} else {
			all = append(all, band{s})
		}
	}
	return all
}

// cellStart returns the line of s at which a cell beside next begins. Cells are
// aligned by their tops or their middles.
func cellStart(s, next stack) int {
	box := next.box()
	below := max(s[len(s)-1].Bottom-box.Bottom, 0)
	at := len(s) - 1
	for at > 0 && s[at-1].Right <= box.Left && box.Top-s[at-1].Top < below+s[at-1].Height()/2 {
		at--
	}
	return at
}

func (b band) box() (box Box) {
	for _, s := range b {
		box = box.Union(s.box())
	}
	return box
}

// takes reports whether s is the next cell of the row.
func (b band) takes(s stack) bool {
	last, box := b[len(b)-1], s.box()
	areColumns := last.isColumnOfProse() && (s.isColumnOfProse() || isProse(s[0])) || s.isColumnOfProse() && isProse(last[0])
	return box.Left >= last.box().Right && sameLine(b.box(), box) && !areColumns
}

func (b band) String() string {
	texts, separator := make([]string, len(b)), "  "
	for i, s := range b {
		if texts[i] = s.join("\n"); len(s) > 1 {
			separator = "\n"
		}
	}
	return strings.Join(texts, separator)
}
