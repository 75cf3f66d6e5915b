package layout

import (
	"cmp"
	"image"
	"slices"
)

// Rows gathers the passages that stand side by side.
func Rows(passages []Passage) (rows [][]Passage) {
	passages = slices.Clone(passages)
	slices.SortStableFunc(passages, func(a, b Passage) int { return cmp.Compare(middle(a.Box), middle(b.Box)) })
	for _, p := range passages {
		// Only the last few rows are near enough, but a tall passage may have come between.
		i := len(rows) - 1
		for i >= max(len(rows)-3, 0) && !fits(p.Box, rows[i]) {
			i--
		}
		if i < max(len(rows)-3, 0) {
			i, rows = len(rows), append(rows, nil)
		}
		rows[i] = append(rows[i], p)
	}
	return rows
}

// middle is twice the y of a box's centre.
func middle(r image.Rectangle) int { return r.Min.Y + r.Max.Y }

// fits reports whether a box is level with the nearest passage of a row, and above or below none.
func fits(box image.Rectangle, row []Passage) bool {
	gap := func(p Passage) int { return max(p.Box.Min.X-box.Max.X, box.Min.X-p.Box.Max.X) }
	nearest := slices.MinFunc(row, func(a, b Passage) int { return cmp.Compare(gap(a), gap(b)) })
	low, offset := min(box.Dy(), nearest.Box.Dy()), middle(box)-middle(nearest.Box)
	return gap(nearest) > -low && max(offset, -offset) <= low
}
