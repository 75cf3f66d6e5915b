package measure

import (
	"image"
	"slices"
)

// mostNodes bounds the boxes between which connectors are looked for.
const mostNodes = 200

// connectors returns the lines and arrows between boxes that hold text and no other box.
func (s screen) connectors(blobs []region, boxes, texts []Element) (found []Element) {
	nodes := index[image.Rectangle]{}
	count := 0
	for _, b := range boxes {
		within := func(e Element) bool { return e.Box != b.Box && e.Box.In(b.Box.Rectangle) }
		if count < mostNodes && slices.ContainsFunc(texts, within) && !slices.ContainsFunc(boxes, within) {
			nodes.add(b.Box.Inset(-s.unit), b.Box.Rectangle)
			count++
		}
	}
	for _, blob := range blobs {
		near := nodes.near(blob.bounds)
		if len(near) < 2 || blob.area > len(near)*400*s.unit {
			continue
		}
		runs := blob.runs
		for _, node := range near {
			runs = outside(runs, node.Inset(-2))
		}
		for _, stroke := range join(runs, 255, 1, image.Pt(1, 1)) {
			found = append(found, s.connect(stroke, nodes.near(stroke.bounds))...)
		}
	}
	return found
}

// outside returns the parts of runs that are not in a rectangle.
func outside(runs []run, r image.Rectangle) (rest []run) {
	for _, at := range runs {
		if int(at.y) < r.Min.Y || int(at.y) >= r.Max.Y {
			rest = append(rest, at)
			continue
		}
		for _, part := range [...]run{{y: at.y, start: at.start, end: min(at.end, int32(r.Min.X))}, {y: at.y, start: max(at.start, int32(r.Max.X)), end: at.end}} {
			if part.start < part.end {
				rest = append(rest, part)
			}
		}
	}
	return rest
}

// A contact is where a stroke ends at a box.
type contact struct {
	node image.Rectangle
	// weight is how many of the stroke's pixels are near the box, which a head adds to.
	weight int
}

// connect returns what a stroke joins: two boxes, or one and several others.
func (s screen) connect(stroke region, nodes []image.Rectangle) (found []Element) {
	b := stroke.bounds
	if max(b.Dx(), b.Dy()) < s.unit || stroke.area > s.unit*(b.Dx()+b.Dy()+len(nodes)*4*s.unit)/4 {
		return nil
	}
	points := stroke.points()
	if short := min(b.Dx(), b.Dy()); 2*short > s.unit && 2*stroke.area > area(b) { // a patch
		return nil
	}
	var contacts []contact
	for _, node := range nodes {
		var near image.Rectangle
		weight, touches := 0, false
		for _, p := range points {
			pixel := image.Rectangle{p, p.Add(image.Pt(1, 1))}
			if d := gap(pixel, node); d <= s.unit*3/4 {
				near, weight, touches = near.Union(pixel), weight+1, touches || d <= s.unit/3+1
			}
		}
		if max(near.Dx(), near.Dy()) > 4*s.unit { // it runs along the box, as a rule or a frame does
			return nil
		}
		if touches {
			contacts = append(contacts, contact{node, weight})
		}
	}
	if len(contacts) < 2 {
		return nil
	}
	slices.SortStableFunc(contacts, func(a, b contact) int { return a.weight - b.weight })
	tail := contacts[0]
	for _, to := range contacts[1:] {
		if gap(tail.node, to.node) < s.unit {
			continue
		}
		e := Element{Kind: Connector, Box: Box{b}, Shape: Line, From: &Box{tail.node}, To: &Box{to.node}}
		if 2*to.weight >= 3*tail.weight {
			e.Shape = Arrow
		}
		found = append(found, e)
	}
	return found
}
