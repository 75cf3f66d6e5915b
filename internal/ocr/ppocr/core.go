package ppocr

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"
)

const (
	// leastLikelihood is that of a core, on average.
	leastLikelihood = 0.4
	// unclip says how much a core is grown to hold its whole line.
	unclip = 1.4
)

// A core is what the detector marks of a line: its middle, shrunk so that neighbours stay apart.
type core []run

// coresOf joins the runs that touch, and drops the patches that are tiny or faint.
func coresOf(runs []run) (cores []core) {
	slices.SortFunc(runs, func(a, b run) int { return cmp.Or(a.y-b.y, a.start-b.start) })
	parent := make([]int, len(runs))
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	join := func(a, b int) { a, b = root(a), root(b); parent[max(a, b)] = min(a, b) }
	above := 0
	for i, r := range runs {
		parent[i] = i
		if i > 0 && runs[i-1].y == r.y && runs[i-1].end == r.start { // across two tiles
			join(i, i-1)
		}
		for runs[above].y < r.y-1 || runs[above].y < r.y && runs[above].end <= r.start {
			above++
		}
		for j := above; runs[j].y < r.y && runs[j].start < r.end; j++ {
			join(i, j)
		}
	}
	byRoot := make([]core, len(runs))
	for i, r := range runs {
		byRoot[root(i)] = append(byRoot[root(i)], r)
	}
	return slices.DeleteFunc(byRoot, func(c core) bool { return len(c) < 2 || c.likelihood() < leastLikelihood })
}

// likelihood is the detector's mean over the core, from 0 to 1.
func (c core) likelihood() float64 {
	area, sum := 0, 0
	for _, r := range c {
		area, sum = area+r.end-r.start, sum+r.likelihood
	}
	return float64(sum) / float64(255*area)
}

// axis returns the direction in which the core is longest, or the opposite one.
func (c core) axis() point {
	var n float64
	var sum, squares point
	for _, r := range c {
		length := float64(r.end - r.start)
		middle := pt(float64(r.start+r.end)/2-float64(c[0].start), float64(r.y-c[0].y))
		n, sum = n+length, sum+middle*pt(length, 0)
		squares += (middle*middle + pt((length*length-1)/12, 0)) * pt(length, 0)
	}
	// Squaring a point doubles its angle, so opposite sides of the mean add up.
	return cmplx.Rect(1, cmplx.Phase(squares-sum*sum/pt(n, 0))/2)
}

// around returns the tightest box around the core that lies in a direction.
func (c core) around(direction point) box {
	low, high := pt(math.Inf(1), math.Inf(1)), pt(math.Inf(-1), math.Inf(-1))
	for _, r := range c {
		for _, x := range [...]int{r.start, r.end - 1} {
			p := pt(float64(x)+0.5, float64(r.y)+0.5) * conjugate(direction)
			low, high = pt(min(real(low), real(p)), min(imag(low), imag(p))), pt(max(real(high), real(p)), max(imag(high), imag(p)))
		}
	}
	return box{(low + high) / 2 * direction, direction, real(high-low) + 1, imag(high-low) + 1}
}

// grown undoes the shrinking that the detector was trained to do.
func (b box) grown() box {
	by := unclip * b.width * b.height / (b.width + b.height)
	b.width, b.height = b.width+by, b.height+by
	return b
}

// box returns the box around a core. It is level unless the core is long enough to show a slope.
func (c core) box() box {
	sloped, level := c.around(c.axis()), c.around(1)
	if sloped.width > 3*sloped.height && level.height > 1.3*sloped.height {
		return sloped
	}
	return level
}
