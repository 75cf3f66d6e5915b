package pagelayout

import "math"

// A Box is a rectangle in points, with y growing downwards.
type Box struct{ Left, Top, Right, Bottom float64 }

// Width is never negative.
func (b Box) Width() float64 { return max(b.Right-b.Left, 0) }

// Height is never negative.
func (b Box) Height() float64 { return max(b.Bottom-b.Top, 0) }

// Area is zero for an empty box.
func (b Box) Area() float64 { return b.Width() * b.Height() }

// Union returns the smallest box around both. The zero Box adds nothing.
func (b Box) Union(c Box) Box {
	if b == (Box{}) {
		return c
	}
	return Box{min(b.Left, c.Left), min(b.Top, c.Top), max(b.Right, c.Right), max(b.Bottom, c.Bottom)}
}

// Overlap returns what the two have in common. Its width and height are each
// meaningful even when the other is zero.
func (b Box) Overlap(c Box) Box {
	return Box{max(b.Left, c.Left), max(b.Top, c.Top), min(b.Right, c.Right), min(b.Bottom, c.Bottom)}
}

func (b Box) centre() float64 { return (b.Left + b.Right) / 2 }
func (b Box) middle() float64 { return (b.Top + b.Bottom) / 2 }

func (b Box) holds(x, y float64) bool { return b.spans(x) && b.Top <= y && y <= b.Bottom }
func (b Box) spans(x float64) bool    { return b.Left <= x && x <= b.Right }

func sameLine(a, b Box) bool {
	return a.Overlap(b).Height() > min(a.Height(), b.Height())*0.4
}

// alignments has a bit for each of the left edge, right edge and centre that a shares with b.
func alignments(a, b Box) (bits uint) {
	for i, off := range [...]float64{a.Left - b.Left, a.Right - b.Right, a.centre() - b.centre()} {
		if math.Abs(off) <= a.Height()/4 {
			bits |= 1 << i
		}
	}
	return bits
}
