package pdfium

import "math"

// A matrix maps points, in PDF's order: a, b, c, d, e, f.
type matrix [6]float64

// turned maps PDF's upward coordinates to downward ones, after undoing a number
// of clockwise quarter turns.
func turned(quarters int) matrix {
	return [...]matrix{{1, 0, 0, -1}, {0, -1, -1, 0}, {-1, 0, 0, 1}, {0, 1, 1, 0}}[quarters&3]
}

func quarters(radians float64) int { return int(math.Round(radians / (math.Pi / 2))) }

func (m matrix) point(x, y float64) (float64, float64) {
	return m[0]*x + m[2]*y + m[4], m[1]*x + m[3]*y + m[5]
}

// box maps the rectangle that has the given opposite corners.
func (m matrix) box(x0, y0, x1, y1 float64) Box {
	ax, ay := m.point(x0, y0)
	bx, by := m.point(x1, y0)
	cx, cy := m.point(x0, y1)
	dx, dy := m.point(x1, y1)
	return Box{Left: min(ax, bx, cx, dx), Top: min(ay, by, cy, dy), Right: max(ax, bx, cx, dx), Bottom: max(ay, by, cy, dy)}
}

// then returns the matrix that applies m and then n.
func (m matrix) then(n matrix) matrix {
	e, f := n.point(m[4], m[5])
	return matrix{m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3], m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3], e, f}
}

// undone returns the inverse of a matrix that only turns, mirrors and moves.
func (m matrix) undone() matrix {
	return matrix{1, 0, 0, 1, -m[4], -m[5]}.then(matrix{m[0], m[2], m[1], m[3]})
}
