package measure

import (
	"encoding/binary"
	"image"
	"slices"
)

// A run is a stretch of one row of pixels.
type run struct {
	y, start, end int32
	colour        Colour
}

func (r run) rectangle() image.Rectangle {
	return image.Rect(int(r.start), int(r.y), int(r.end), int(r.y)+1)
}

// A region is runs that touch, from top to bottom.
type region struct {
	runs   []run
	bounds image.Rectangle
	area   int
	colour Colour
}

func (r region) points() (points []image.Point) {
	for _, at := range r.runs {
		for x := at.start; x < at.end; x++ {
			points = append(points, image.Pt(int(x), int(at.y)))
		}
	}
	return points
}

// mostRuns bounds the time and memory that a fine texture takes. A picture is measured as far down as they reach.
const mostRuns = 1 << 20

// regions returns the areas of one colour, give or take a tolerance, that are larger than specks.
func (s screen) regions(tolerance int) []region {
	const shortest = 3
	var runs []run
	for y := 0; y < s.Rect.Dy() && len(runs) < mostRuns; y++ {
		row := s.Pix[y*s.Stride:][:4*s.Rect.Dx()]
		for x := 0; x < len(row); {
			start, first, last := x, Colour{row[x], row[x+1], row[x+2]}, binary.LittleEndian.Uint32(row[x:])
			for x += 4; x < len(row); x += 4 {
				if next := binary.LittleEndian.Uint32(row[x:]); next != last {
					if last = next; first.distance(Colour{row[x], row[x+1], row[x+2]}) > tolerance {
						break
					}
				}
			}
			if middle := (start + x) / 8 * 4; x-start >= 4*shortest {
				runs = append(runs, run{int32(y), int32(start / 4), int32(x / 4), Colour{row[middle], row[middle+1], row[middle+2]}})
			}
		}
	}
	return join(runs, tolerance, 0, image.Pt(6, 3))
}

// join gathers runs, which are in order, into regions of at least some size. Runs that touch, or are
// within reach along a row, are joined if the mean colours of their regions are within a tolerance.
func join(runs []run, tolerance int, reach int32, least image.Point) (regions []region) {
	parent, means := make([]int32, len(runs)), make([]mean, len(runs))
	root := func(i int32) int32 {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	unite := func(a, b int) {
		p, q := root(int32(a)), root(int32(b))
		if p, q = min(p, q), max(p, q); p != q && (tolerance >= 255 || means[p].colour().distance(means[q].colour()) <= tolerance) {
			parent[q], means[p] = p, mean{means[p].r + means[q].r, means[p].g + means[q].g, means[p].b + means[q].b, means[p].n + means[q].n}
		}
	}
	above := 0
	for i, r := range runs {
		parent[i] = int32(i)
		means[i].add(r.colour, int(r.end-r.start))
		for runs[above].y < r.y-1 || runs[above].y < r.y && runs[above].end+reach <= r.start {
			above++
		}
		for j := above; runs[j].y < r.y && runs[j].start < r.end+reach; j++ {
			unite(i, j)
		}
		if i > 0 && runs[i-1].y == r.y && runs[i-1].end == r.start {
			unite(i, i-1)
		}
	}
	bounds, counts := make([]image.Rectangle, len(runs)), make([]int32, len(runs))
	for i, r := range runs {
		p := root(int32(i))
		bounds[p], counts[p] = bounds[p].Union(r.rectangle()), counts[p]+1
	}
	index := make([]int32, len(runs)) // of a root's region, from 1
	for i, r := range runs {
		p := root(int32(i))
		if int(p) == i && bounds[p].Dx() >= least.X && bounds[p].Dy() >= least.Y {
			regions = append(regions, region{make([]run, 0, counts[p]), bounds[p], means[p].n, means[p].colour()})
			index[p] = int32(len(regions))
		}
		if n := index[p]; n > 0 {
			regions[n-1].runs = append(regions[n-1].runs, r)
		}
	}
	return regions
}

// isGround reports whether a region is large enough for controls and text to stand on.
func (s screen) isGround(r region) bool {
	return max(r.bounds.Dx(), r.bounds.Dy()) > 5*s.unit && min(r.bounds.Dx(), r.bounds.Dy()) > s.unit && 4*r.area > min(area(r.bounds), 40*s.unit*s.unit)
}

// ground returns the region that spreads farthest, unless the picture has too few flat areas to be anything but a photo.
func (s screen) ground(regions []region) (largest region, ok bool) {
	// A page's ground lies around its cards, and may cover less than one of them.
	spread := func(r region) int { return min(area(r.bounds), 8*r.area) }
	flat := 0
	for _, r := range regions {
		if spread(r) > spread(largest) {
			largest = r
		}
		if s.isGround(r) || r.area == area(s.Rect) {
			flat += r.area * s.flatness(r) / 100
		}
	}
	return largest, 7*flat > area(s.Rect)
}

// flatness is the percentage of a region's long runs whose neighbouring pixels are the same. A sky's are not.
func (s screen) flatness(r region) int {
	same, all := 0, 0
	for i := 0; i < len(r.runs); i += 1 + len(r.runs)/64 {
		if at := r.runs[i]; at.end-at.start >= 24 {
			x, y, length := int(at.start+at.end)/2, int(at.y), int(at.end-at.start)
			if all += length; s.at(x-8, y) == s.at(x+8, y) && s.at(x-8, y) == s.at(x-length/4, y) {
				same += length
			}
		}
	}
	return 100 * same / max(all, 1)
}

// blobs returns what stands on the ground: letters, icons, controls and lines.
func (s screen) blobs(regions []region) []region {
	rows := make([][]run, s.Rect.Dy())
	for _, r := range regions {
		if s.isGround(r) {
			for _, at := range r.runs {
				rows[at.y] = append(rows[at.y], at)
			}
		}
	}
	var runs []run
	for y, row := range rows {
		slices.SortFunc(row, func(a, b run) int { return int(a.start - b.start) })
		x := int32(0)
		for _, at := range append(row, run{start: int32(s.Rect.Dx())}) {
			if at.start > x {
				runs = append(runs, run{y: int32(y), start: x, end: at.start})
			}
			x = at.end
		}
	}
	return join(runs, 255, 1, image.Pt(1, 1))
}
