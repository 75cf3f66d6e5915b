package video

import (
	"bytes"
	"image"
)

const (
	// cellSide is that of the squares in which samples are compared, in pixels.
	cellSide = 8
	// A codec's noise seldom changes a pixel by more than sharp levels, and then not fewestSharp in one cell.
	sharp, fewestSharp = 56, 3
	// Nor does it shift a whole cell by more than faint levels.
	faint = 10
	// mostPointerCells is as many as a large pointer in two places and a caret can touch.
	mostPointerCells = 200
)

// differ reports whether two samples show different things. A codec's noise, a caret that blinks
// and a pointer that moves make no difference.
func differ(a, b *sample) bool {
	if a.size != b.size {
		return true
	}
	cells := changedCells(a, b)
	if len(cells) > mostPointerCells {
		return true
	}
	var changed []image.Point
	for _, group := range touching(cells) {
		var pixels []image.Point
		for _, c := range group {
			pixels = append(pixels, c.sharp...)
		}
		if len(pixels) == 0 && len(group) > 2 {
			return true
		}
		if len(pixels) > fewestSharp && !isCaret(pixels) {
			changed = append(changed, pixels...)
		}
	}
	return len(changed) > 0 && !pointerMoved(a, b, changed)
}

// A cell is a square that has changed, and those of its pixels that have changed sharply.
type cell struct {
	at    image.Point // in cells
	sharp []image.Point
}

// changedCells stops soon after it has found more than mostPointerCells.
func changedCells(a, b *sample) (cells []cell) {
	screen := image.Rectangle{Max: a.size}
	for top := 0; top < a.size.Y && len(cells) <= mostPointerCells; top += cellSide {
		if equal(a, b, image.Rect(0, top, a.size.X, top+cellSide).Intersect(screen)) {
			continue
		}
		for left := 0; left < a.size.X; left += cellSide {
			if square := image.Rect(left, top, left+cellSide, top+cellSide).Intersect(screen); !equal(a, b, square) {
				if pixels, changed := compare(a, b, square); changed {
					cells = append(cells, cell{square.Min.Div(cellSide), pixels})
				}
			}
		}
	}
	return cells
}

func equal(a, b *sample, r image.Rectangle) bool {
	for y := r.Min.Y; y < r.Max.Y; y++ {
		ay, au, av := a.row(y, r.Min.X, r.Max.X)
		by, bu, bv := b.row(y, r.Min.X, r.Max.X)
		if !bytes.Equal(ay, by) || y%2 == 0 && (!bytes.Equal(au, bu) || !bytes.Equal(av, bv)) {
			return false
		}
	}
	return true
}

// compare returns the pixels of a cell that have changed sharply, and whether its change is more than noise.
func compare(a, b *sample, r image.Rectangle) (pixels []image.Point, changed bool) {
	var sumY, sumU, sumV int
	for y := r.Min.Y; y < r.Max.Y; y++ {
		ay, au, av := a.row(y, r.Min.X, r.Max.X)
		by, bu, bv := b.row(y, r.Min.X, r.Max.X)
		for x := range ay {
			dy, du, dv := int(ay[x])-int(by[x]), int(au[x/2])-int(bu[x/2]), int(av[x/2])-int(bv[x/2])
			sumY, sumU, sumV = sumY+dy, sumU+du, sumV+dv
			if largest(dy, du, dv) > sharp {
				pixels = append(pixels, image.Pt(r.Min.X+x, y))
			}
		}
	}
	return pixels, len(pixels) >= fewestSharp || largest(sumY, sumU, sumV) > faint*cellSide*cellSide
}

func largest(a, b, c int) int { return max(a, -a, b, -b, c, -c) }

// touching divides cells into groups of neighbours, and reorders them.
func touching(cells []cell) (groups [][]cell) {
	for len(cells) > 0 {
		n := 1
		for i := 0; i < n; i++ {
			for j := n; j < len(cells); j++ {
				if d := cells[j].at.Sub(cells[i].at); largest(d.X, d.Y, 0) <= 1 {
					cells[n], cells[j] = cells[j], cells[n]
					n++
				}
			}
		}
		groups, cells = append(groups, cells[:n]), cells[n:]
	}
	return groups
}
