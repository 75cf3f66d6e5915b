package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func readSlides(main *part) {
	main.doc.Unit = "slide"
	for i, id := range main.tree().child("sldIdLst").all("sldId") {
		text := fmt.Sprintf("[Slide %d]\n[This slide is missing from the file.]", i+1)
		main.briefly(func() {
			if slide := main.related(id.ref("id")); slide != nil {
				text = slide.slide(i + 1)
			}
		})
		main.addWhole(text + "\n\n")
		main.reached(main.size)
	}
}

func (p *part) slide(n int) string {
	root := p.tree()
	mark := fmt.Sprintf("[Slide %d]\n", n)
	if !isTrue(cmp.Or(root.attr("show"), "1")) {
		mark = fmt.Sprintf("[Slide %d, hidden]\n", n)
	}
	var text prose
	for _, shape := range shapesInOrder(root.child("cSld", "spTree")) {
		role := placeholder(shape)
		if isTrue(shape.first("cNvPr").attr("hidden")) {
			role = "" // so that it is marked
		}
		switch role {
		case "sldNum":
		case "title", "ctrTitle":
			text.add(enclose("# ", oneLine(p.shapeText(shape, false)), ""))
		case "body", "obj":
			if body := shape.child("txBody"); body != nil {
				text.add(p.shapeText(body, true))
				break
			}
			fallthrough
		default:
			text.add(strings.TrimLeft(p.graphic(shape, nil), "\n"))
		}
	}
	if text.Len() == 0 { // a slide can be nothing but its background
		text.add(p.graphic(root.child("cSld", "bg"), nil))
	}
	notes := p.ofKind("notesSlide")
	for _, shape := range notes.tree().all("sp") {
		if role := placeholder(shape); role == "body" || role == "" {
			text.add(enclose("Notes: ", notes.shapeText(shape, false), ""))
		}
	}
	for _, comment := range p.ofKind("comments").tree().all("cm") {
		text.add(enclose("[Comment: ", p.counted(cmp.Or(comment.child("text").content(), comment.plain())), "]"))
	}
	return mark + text.String()
}

// placeholder returns the role that a shape has in the slide's layout, if any.
func placeholder(shape *node) string {
	if ph := shape.child("nvSpPr", "nvPr", "ph"); ph != nil {
		return cmp.Or(ph.attr("type"), "obj")
	}
	return ""
}

// shapesInOrder lists a slide's shapes, through its groups, in the order that a
// screen reader takes them, but with the title first.
func shapesInOrder(tree *node) []*node {
	shapes := tree.all("sp", "pic", "graphicFrame")
	rank := func(shape *node) int {
		if role := placeholder(shape); role == "title" || role == "ctrTitle" {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(shapes, func(a, b *node) int { return rank(a) - rank(b) })
	return shapes
}
