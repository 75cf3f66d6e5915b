package measure

import (
	"image"
	"slices"
	"strings"
)

// A Node is an element, and what is inside it.
type Node struct {
	Element
	Rows []Row
}

// A Row is nodes that stand side by side, from left to right.
type Row []*Node

// Nest puts each element into the smallest box that holds it, and gathers rows. It leaves out
// marks and connectors, which lie over the rest.
func Nest(elements []Element) []Row {
	var nodes []*Node
	boxes := index[*Node]{}
	for _, e := range elements {
		if e.Kind == Mark || e.Kind == Connector {
			continue
		}
		if nodes = append(nodes, &Node{Element: e}); e.Kind == Panel {
			boxes.add(e.Box.Rectangle, nodes[len(nodes)-1])
		}
	}
	root := new(Node)
	for _, n := range nodes {
		parent := root
		for _, b := range boxes.near(n.Box.Rectangle) {
			holds := area(b.Box.Rectangle) > area(n.Box.Rectangle) && mostlyIn(n.Box.Rectangle, b.Box.Rectangle)
			if holds && (parent == root || area(b.Box.Rectangle) < area(parent.Box.Rectangle)) {
				parent = b
			}
		}
		parent.add(n)
	}
	return root.Rows
}

// add takes nodes from top to bottom.
func (n *Node) add(child *Node) {
	for i := len(n.Rows) - 1; i >= max(len(n.Rows)-3, 0); i-- {
		row := n.Rows[i]
		at, _ := slices.BinarySearchFunc(row, child, func(a, b *Node) int { return a.Box.Min.X - b.Box.Min.X })
		if level(child.Box.Rectangle, row[max(at-1, 0)].Box.Rectangle) {
			n.Rows[i] = slices.Insert(row, at, child)
			return
		}
	}
	n.Rows = append(n.Rows, Row{child})
}

// level reports whether two rectangles stand side by side: neither is much taller, and their middles are as high.
func level(a, b image.Rectangle) bool {
	low, high := min(a.Dy(), b.Dy()), max(a.Dy(), b.Dy())
	return high <= 6*max(low, 8) && 2*abs(centre(a).Y-centre(b).Y) <= low+(high-low)/3
}

// Within returns the elements that reach into a region.
func (s Scene) Within(region image.Rectangle) Scene {
	s.Elements = slices.DeleteFunc(slices.Clone(s.Elements), func(e Element) bool { return !e.Box.Overlaps(region) })
	return s
}

// TextIn returns the texts in a rectangle, in order.
func (s Scene) TextIn(r image.Rectangle) string {
	var inside []Element
	for _, e := range s.Elements {
		if e.Kind == Text && mostlyIn(e.Box.Rectangle, r) {
			inside = append(inside, e)
		}
	}
	var texts []string
	for _, n := range slices.Concat(Nest(inside)...) {
		texts = append(texts, n.Text)
	}
	return strings.Join(texts, " ")
}

// LabelOf returns the nearest text beside a control, and one at its right rather than its left.
func (s Scene) LabelOf(control Element) (label Element) {
	c, least := control.Box.Rectangle, 1<<30
	for _, e := range s.Elements {
		if e.Kind != Text || abs(centre(e.Box.Rectangle).Y-centre(c).Y) > c.Dy() {
			continue
		}
		distance := gap(e.Box.Rectangle, c)
		if e.Box.Min.X < c.Min.X {
			distance += 4 * c.Dy()
		}
		if distance < least {
			label, least = e, distance
		}
	}
	return label
}

// Of returns the elements of some kinds.
func (s Scene) Of(kinds ...Kind) (found []Element) {
	for _, e := range s.Elements {
		if slices.Contains(kinds, e.Kind) {
			found = append(found, e)
		}
	}
	return found
}

// Unit returns the height of the scene's usual text, which stands for its scale factor.
func (s Scene) Unit() int {
	var heights []int
	for _, e := range s.Of(Text) {
		heights = append(heights, e.Box.Dy())
	}
	return usualHeight(heights)
}
