package measure

import (
	"image"
	"slices"
)

// mostBoxes is several times what a dense screen has. The largest are kept.
const mostBoxes = 1000

// boxes returns the regions that are rectangles.
func (s screen) boxes(regions []region) (boxes []Element) {
	slack := 1
	if s.lossy {
		slack = 3
	}
	regions = slices.DeleteFunc(slices.Clone(regions), func(r region) bool {
		short, long := min(r.bounds.Dx(), r.bounds.Dy()), max(r.bounds.Dx(), r.bounds.Dy())
		// A thin frame is the border of what is in it.
		frame := 5*r.area < 2*area(r.bounds) && r.area < 10*(short+long)
		return 3*short < s.unit || 3*long < 2*s.unit || frame || r.bounds == s.Rect
	})
	slices.SortStableFunc(regions, func(a, b region) int { return area(b.bounds) - area(a.bounds) })
	for _, r := range regions[:min(len(regions), 4*mostBoxes)] {
		if len(boxes) < mostBoxes && outlineOf(r.runs, r.bounds).straightness(slack) >= 0.75 {
			if box, ok := s.box(r); ok {
				boxes = append(boxes, box)
			}
		}
	}
	return boxes
}

// An edge is what lies on one side of a region.
type edge struct {
	// plain is how far out the fill ends if there is no border, and outer how far out the border does.
	plain, outer int
	border       *Colour
	// sharp means that there is a step, and not a gradient or the picture's end.
	sharp, cut bool
}

// box finds the exact edges of a region and its border. It reports false if the region fades out, as a shadow does.
func (s screen) box(r region) (_ Element, ok bool) {
	fill, b := fillOf(r), r.bounds
	var edges [4]edge
	sharp, cut := 0, 0
	for i, out := range [...]image.Point{{-1, 0}, {0, -1}, {1, 0}, {0, 1}} {
		edges[i] = s.edge(b, out, fill)
		if edges[i].cut {
			cut++
		} else if edges[i].sharp {
			sharp++
		}
	}
	e := Element{Kind: Panel, Fill: &fill, Border: commonBorder(edges, min(3, 4-cut))}
	var by [4]int
	for i, side := range edges {
		if by[i] = side.plain; e.Border != nil && side.border != nil {
			by[i] = side.outer
		}
	}
	e.Box = Box{image.Rect(b.Min.X-by[0], b.Min.Y-by[1], b.Max.X+by[2], b.Max.Y+by[3]).Intersect(s.Rect)}
	return e, sharp > 0 && sharp+cut == 4
}

// fillOf returns a region's colour, away from its edges and letters.
func fillOf(r region) Colour {
	var m mean
	for _, at := range r.runs {
		length := int(at.end - at.start)
		m.add(at.colour, min(length*length/8+1, 1<<16))
	}
	return m.colour()
}

// commonBorder returns the colour of a border that enough sides have, or nil.
func commonBorder(edges [4]edge, enough int) (border *Colour) {
	for _, e := range edges {
		same := 0
		for _, o := range edges {
			if e.border != nil && o.border != nil && e.border.distance(*o.border) < 48 && abs(e.outer-e.plain-o.outer+o.plain) <= 2 {
				same++
			}
		}
		if same >= max(enough, 1) && (border == nil || e.border.chroma() > border.chroma()) {
			border = e.border
		}
	}
	return border
}

// edge measures one side of a rectangle by the usual colour at each distance from it.
func (s screen) edge(b image.Rectangle, out image.Point, fill Colour) (e edge) {
	const inside, samples = 2, 15
	start, along, length := image.Pt(b.Min.X, b.Min.Y), image.Pt(abs(out.Y), abs(out.X)), b.Dx()
	if out.X != 0 {
		length = b.Dy()
	}
	start = start.Add(image.Pt(max(out.X, 0)*(b.Dx()-1), max(out.Y, 0)*(b.Dy()-1))).Add(out)
	if !start.In(s.Rect) {
		return edge{cut: true}
	}
	straight := max(length-min(b.Dx(), b.Dy(), 80), length/6) // between round corners
	profile := make([]Colour, inside+max(s.unit/5, 2)+4)
	for k := range profile {
		var row [samples]Colour
		for i := range row {
			p := start.Add(out.Mul(k - inside)).Add(along.Mul((length-straight)/2 + straight*i/samples))
			row[i] = s.at(p.X, p.Y)
		}
		profile[k] = usual(row[:])
	}
	step := 4
	if s.lossy {
		step = 7
	}
	// The colour beyond is the first that lasts, or that after a border which itself lasts a little.
	beyond, peak, farthest := len(profile)-2, 0, 2*step-1
	for beyond > inside && profile[beyond-1].distance(profile[len(profile)-2]) <= step+len(profile)-beyond && profile[beyond-1].distance(profile[beyond]) <= step {
		beyond--
	}
	for k, c := range profile[:beyond+1] {
		e.sharp = e.sharp || k >= 2 && c.distance(profile[k-2]) >= step
		if _, off := c.blend(fill, profile[beyond]); k >= inside-1 && off > farthest {
			peak, farthest = k, off
		}
	}
	crossing := func(from int, a, b Colour) int {
		k := from
		for ; k < beyond; k++ {
			if share, _ := profile[k].blend(a, b); share > 0.5 {
				break
			}
		}
		return k - inside
	}
	if peak == 0 {
		e.plain = crossing(1, fill, profile[beyond])
		return e
	}
	e.border, e.plain, e.outer = &profile[peak], crossing(1, fill, profile[peak]), crossing(peak+1, profile[peak], profile[beyond])
	return e
}
