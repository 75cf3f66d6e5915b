package document

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// What a page holds besides its plain text: hidden, struck and embedded elements, and addresses.

// markHidden marks the elements that say they are hidden. Long ones move to the
// end, so that they do not take the room of what is shown.
func markHidden(root *html.Node) {
	const long = 500 // bytes of text
	var hidden []*html.Node
	var find func(*html.Node)
	find = func(parent *html.Node) {
		for n := range parent.ChildNodes() {
			if isHidden(n) {
				hidden = append(hidden, n)
			} else {
				find(n)
			}
		}
	}
	find(root)
	for _, n := range hidden {
		switch size := textSize(n); {
		case size == 0:
		case size <= long || !slices.Contains([]string{"div", "span", "section", "aside", "nav", "p"}, n.Data):
			encloseHidden(n)
		default:
			n.Parent.InsertBefore(textNode("[Hidden text from here is at the end.]"), n)
			n.Parent.RemoveChild(n)
			n.Data = "div"
			root.AppendChild(n)
			encloseHidden(n)
		}
	}
}

func isHidden(n *html.Node) bool {
	if n.Type != html.ElementNode || len(n.Attr) == 0 {
		return false
	}
	style := styleOf(n)
	return strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden") ||
		slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "hidden" })
}

// styleOf returns an element's own style, in lower case and without spaces.
func styleOf(n *html.Node) string {
	return strings.ReplaceAll(strings.ToLower(attribute(n, "style")), " ", "")
}

// strike marks an element's content as struck out.
func strike(n *html.Node) {
	struck := &html.Node{Type: html.ElementNode, Data: "s"}
	for child := n.FirstChild; child != nil; child = n.FirstChild {
		n.RemoveChild(child)
		struck.AppendChild(child)
	}
	n.AppendChild(struck)
}

// nameEmbedded puts a mark in the place of a frame, a player or a canvas. What stands in for one stays.
func nameEmbedded(n *html.Node) {
	if n.Data == "iframe" { // its content is raw markup
		n.FirstChild, n.LastChild = nil, nil
	}
	source := head(oneLine(cmp.Or(attribute(n, "title"), attribute(n, "src"), attribute(n, "data"))), 50*token)
	n.InsertBefore(textNode("[Not shown: "+n.Data+enclose(" ", source, "")+"] "), n.FirstChild)
	n.Data = "span"
}

func encloseHidden(n *html.Node) {
	if slices.Contains([]string{"table", "thead", "tbody", "tfoot", "tr", "ul", "ol"}, n.Data) { // these hold no text of their own
		for child := range n.ChildNodes() {
			encloseHidden(child)
		}
	} else if textSize(n) > 0 {
		n.InsertBefore(textNode("[hidden: "), n.FirstChild)
		n.AppendChild(textNode("]"))
	}
}

func textNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

func textSize(root *html.Node) (size int) {
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			size += len(strings.TrimSpace(n.Data))
		}
	}
	return size
}

// setAddressesAside takes the addresses out of a page if they would be over a
// quarter as long as its text, and returns them as a list. Pins has the pictures that are shown.
func setAddressesAside(root *html.Node, pins map[*html.Node]string) string {
	const few = 2000 // bytes
	var linked []*html.Node
	size := 0
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && pins[n] == "" && address(n) != "" {
			linked, size = append(linked, n), size+len(address(n))+len(attribute(n, "title"))
		}
	}
	if size < few || 4*size < textSize(root) {
		return ""
	}
	var list strings.Builder
	listed := map[string]bool{}
	for _, n := range linked {
		if to := address(n); !listed[to] && !strings.HasPrefix(to, "#") {
			listed[to] = true
			list.WriteString(enclose("", cmp.Or(firstText(n), oneLine(attribute(n, "alt"))), ": ") + oneLine(to) + "\n")
		}
		n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "href" || a.Key == "src" })
		if n.Data == "a" {
			n.Data = "span"
		}
	}
	return list.String()
}

func address(n *html.Node) string {
	switch n.Data {
	case "a":
		return attribute(n, "href")
	case "img":
		return attribute(n, "src")
	}
	return ""
}

func firstText(root *html.Node) string {
	for n := range root.Descendants() {
		if n.Type == html.TextNode && strings.TrimSpace(n.Data) != "" {
			return oneLine(head(strings.TrimSpace(n.Data), 25*token))
		}
	}
	return ""
}
