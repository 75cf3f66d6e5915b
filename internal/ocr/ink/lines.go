package ink

import (
	"cmp"
	"image"
	"math"
	"slices"
)

// A group is shapes that sit side by side.
type group struct {
	image.Rectangle
	shapes []shape
	size   int // the height of its taller letters
}

func newGroup(shapes []shape) group {
	g := group{shapes: shapes}
	heights := make([]int, len(shapes))
	for i, s := range shapes {
		g.Rectangle, heights[i] = g.Union(s.Rectangle), s.Dy()
	}
	slices.Sort(heights)
	g.size = heights[len(heights)*7/8]
	return g
}

// gap is the space between a and b from left to right, and negative where they overlap.
func gap(a, b image.Rectangle) int { return max(a.Min.X-b.Max.X, b.Min.X-a.Max.X) }

// offset is the distance between the middles of a and b from top to bottom.
func offset(a, b image.Rectangle) float64 { return float64(abs(a.Min.Y+a.Max.Y-b.Min.Y-b.Max.Y)) / 2 }

func abs(n int) int { return max(n, -n) }

func byLeft(a, b shape) int { return cmp.Compare(a.Min.X, b.Min.X) }

// shelf is the height of the strips by which neighbours are looked up.
const shelf = 16

func shelves(r image.Rectangle, reach int) (first, last int) {
	middle := (r.Min.Y + r.Max.Y) / 2
	return (middle - reach) / shelf, (middle + reach) / shelf
}

// phrasesOf chains neighbours of a like height, which follows a line even if it slopes.
func phrasesOf(shapes []shape) (phrases []group) {
	slices.SortStableFunc(shapes, byLeft)
	joined := make(sets, len(shapes))
	open := map[int][]int{} // by shelf, the shapes that a later one can still reach
	for i, s := range shapes {
		joined[i] = i
		first, last := shelves(s.Rectangle, s.Dy())
		for n := first; n <= last; n++ {
			open[n] = slices.DeleteFunc(open[n], func(j int) bool { return s.Min.X-shapes[j].Max.X > 3*shapes[j].Dy()+4 })
			for _, j := range open[n] {
				o := shapes[j]
				high := max(s.Dy(), o.Dy())
				if alike(s.Dy(), o.Dy()) && gap(s.Rectangle, o.Rectangle) <= max(high*3/2, 4) && offset(s.Rectangle, o.Rectangle) <= 0.35*float64(high) {
					joined[joined.find(i)] = joined.find(j)
				}
			}
		}
		own, _ := shelves(s.Rectangle, 0)
		open[own] = append(open[own], i)
	}
	members := make([][]shape, len(shapes))
	for i, s := range shapes {
		members[joined.find(i)] = append(members[joined.find(i)], s)
	}
	for _, m := range members {
		if m != nil {
			phrases = append(phrases, newGroup(m))
		}
	}
	return phrases
}

// An anchor is a stretch of a row that other phrases can join.
type anchor struct {
	image.Rectangle
	size, row int
}

// distance says how far p is from a, and whether it belongs in a's row at all.
func (a anchor) distance(p group) (float64, bool) {
	size, apart, off := float64(a.size), float64(max(gap(a.Rectangle, p.Rectangle), 0)), offset(a.Rectangle, p.Rectangle)
	reach := 0.8 * size
	if p.Dy() <= 3 && p.Min.Y > a.Min.Y && apart <= size {
		reach = size // an underscore
	}
	if apart == 0 && p.Dx() <= 2*a.size && p.Dy() <= a.size {
		reach += float64(max(a.Dy()-a.size*3/2, 0)) / 2 // the row may slope
	}
	part := apart <= 2*size && p.Dy() <= a.size*3/2 && off <= reach
	sign := p.size < a.size && p.Dx() >= 3 && p.Dx() <= 3*a.size // such as a diff's + and -
	beside := (sign || alike(p.size, a.size)) && off <= 0.4*float64(max(a.size, p.size))
	return off + apart/8, part || beside
}

// alike reports whether two heights can be those of letters in one font.
func alike(a, b int) bool { return 10*max(a, b) <= 19*min(a, b) }

// rowsOf gathers phrases into rows of text. The largest start the rows, and the
// rest join them: dots, accents, parts of characters, and a table's other cells.
func rowsOf(phrases []group) (rows [][]shape) {
	const crowded = 400 // more anchors on a shelf than text has
	slices.SortStableFunc(phrases, func(a, b group) int { return cmp.Compare(b.Dx()*b.size, a.Dx()*a.size) })
	anchors := map[int][]anchor{}
	for _, p := range phrases {
		best, least := anchor{p.Rectangle, p.size, len(rows)}, math.Inf(1)
		first, last := shelves(p.Rectangle, tallest*3/4)
		for n := first; n <= last; n++ {
			for _, a := range anchors[n] {
				if distance, ok := a.distance(p); ok && distance < least {
					best, least = a, distance
				}
			}
		}
		if best.row == len(rows) {
			if p.size < shortest {
				continue
			}
			rows = append(rows, nil)
		}
		rows[best.row] = append(rows[best.row], p.shapes...)
		own, _ := shelves(best.Rectangle, 0)
		if (p.Min.X <= best.Min.X || p.Max.X > best.Max.X) && len(anchors[own]) < crowded {
			best.Min.X, best.Max.X = p.Min.X, p.Max.X // the row reaches further, at the height that it had
			anchors[own] = append(anchors[own], best)
		}
	}
	return rows
}

// cellsOf splits a row where more than a space divides it.
func cellsOf(row group) (cells []group) {
	slices.SortStableFunc(row.shapes, byLeft)
	start, right := 0, row.Min.X
	for i, s := range row.shapes {
		if s.Min.X-right > row.size*7/4 {
			cells, start = append(cells, newGroup(row.shapes[start:i])), i
		}
		right = max(right, s.Max.X)
	}
	return append(cells, newGroup(row.shapes[start:]))
}
