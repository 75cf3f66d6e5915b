package ink

import (
	"image"
	"math"
	"math/cmplx"
	"slices"
)

// A Grid is the even spacing of a monospaced font.
type Grid struct {
	// Pitch is the width of a character, and Start the middle of the first, from the cell's left.
	Pitch, Start float64
	// Fit is 1 if every letter is centred on the grid. Chance gives a few letters as much as 0.9.
	Fit float64
}

// Grid returns the spacing that best puts the middles of c's letters in about so many places.
func (c Cell) Grid(fewest, most int) (g Grid) {
	const step = 0.1
	width, places := float64(c.Ink.Rect.Dx()), max(float64(fewest)-1, 1)
	phases, steps := make([]complex128, len(c.middles)), make([]complex128, len(c.middles))
	for i, x := range c.middles {
		phases[i], steps[i] = cmplx.Rect(1, 2*math.Pi*x*places/width), cmplx.Rect(1, 2*math.Pi*x*step/width)
	}
	for ; places <= float64(min(most, fewest+60))+5; places += step {
		var sum complex128
		for i := range phases {
			sum, phases[i] = sum+phases[i], phases[i]*steps[i]
		}
		if fit := cmplx.Abs(sum) / float64(len(phases)); fit > g.Fit {
			pitch := width / places
			g = Grid{pitch, math.Mod(pitch*cmplx.Phase(sum)/(2*math.Pi)+pitch, pitch), fit}
		}
	}
	return g
}

// Letters returns how many letters a Grid is found from.
func (c Cell) Letters() int { return len(c.middles) }

// Slot returns what stands at a place on a grid: ' ' for nothing, '_' for an underscore, or else 0.
func (c Cell) Slot(g Grid, middle float64) rune {
	switch top := c.FirstInk(int(math.Round(middle-g.Pitch/5)), int(math.Round(middle+g.Pitch/5))); {
	case top < 0:
		return ' '
	case top >= c.Baseline:
		return '_'
	}
	return 0
}

// clearInk is the least ink that is part of a stroke, and not its blurred edge.
const clearInk = 64

// FirstInk returns the highest row with clear ink between two columns of c, or -1.
func (c Cell) FirstInk(left, right int) int {
	for y := range c.Ink.Rect.Dy() {
		row := c.Ink.Pix[y*c.Ink.Stride:][:c.Ink.Stride]
		if slices.ContainsFunc(row[min(max(left, 0), len(row)):min(right, len(row))], func(v uint8) bool { return v >= clearInk }) {
			return y
		}
	}
	return -1
}

// Extent returns the rectangle around the clear ink between two of the picture's columns.
func (c Cell) Extent(left, right int) (r image.Rectangle) {
	for y := c.Ink.Rect.Min.Y; y < c.Ink.Rect.Max.Y; y++ {
		for x := max(left, c.Ink.Rect.Min.X); x < min(right, c.Ink.Rect.Max.X); x++ {
			if c.Ink.Pix[c.Ink.PixOffset(x, y)] >= clearInk {
				r = r.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return r
}
