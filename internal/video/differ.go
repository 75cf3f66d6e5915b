package video

import (
	"bytes"
	"image"
	"slices"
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
	ay, au, av, half := a.planes()
	by, bu, bv, _ := b.planes()
	width := a.size.X
	var pixels []image.Point
	for top := 0; top < a.size.Y && len(cells) <= mostPointerCells; top += cellSide {
		bottom := min(top+cellSide, a.size.Y)
		from, to := top/2*half, (bottom+1)/2*half
		if bytes.Equal(ay[top*width:bottom*width], by[top*width:bottom*width]) &&
			bytes.Equal(au[from:to], bu[from:to]) && bytes.Equal(av[from:to], bv[from:to]) {
			continue
		}
		for left := 0; left < width; left += cellSide {
			var sumY, sumU, sumV int
			pixels = pixels[:0]
			for y := top; y < bottom; y++ {
				for x := left; x < min(left+cellSide, width); x++ {
					i, j := y*width+x, y/2*half+x/2
					dy, du, dv := int(ay[i])-int(by[i]), int(au[j])-int(bu[j]), int(av[j])-int(bv[j])
					sumY, sumU, sumV = sumY+dy, sumU+du, sumV+dv
					if largest(dy, du, dv) > sharp {
						pixels = append(pixels, image.Pt(x, y))
					}
				}
			}
			if len(pixels) >= fewestSharp || largest(sumY, sumU, sumV) > faint*cellSide*cellSide {
				cells = append(cells, cell{image.Pt(left/cellSide, top/cellSide), slices.Clone(pixels)})
			}
		}
	}
	return cells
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
