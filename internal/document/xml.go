package document

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A node is an XML element, known by its local name: Office's transitional and
// strict forms differ only in their namespaces. A nil node is an empty one, so
// look-ups chain.
type node struct {
	name     string
	attrs    []xml.Attr
	children []*node
	text     string // of an element without children
}

// maxToken bounds one tag or run of text, which the decoder holds whole.
const maxToken = 8 << 20

// tree returns the part's root element. A nil part has none.
func (p *part) tree() *node { return p.stream("", nil) }

// stream is tree, but each child of the outermost elements called parent is
// handed to use and dropped, so that a long part is never in memory whole.
func (p *part) stream(parent string, use func(*node)) *node {
	if p == nil {
		return nil
	}
	top := &node{}
	p.unpack(p.name, func(r io.Reader) error {
		input := &io.LimitedReader{R: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}
		decoder := xml.NewDecoder(input)
		decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // UTF-16, decoded above
		open := []*node{top}
		var text []byte
		live, liveBefore, streamDepth := 0, 0, 0
		var treesBefore int64
		for tokens := 0; p.err == nil; tokens++ {
			input.N = maxToken
			t, err := decoder.RawToken()
			if input.N == 0 || len(text) > maxToken {
				return tooLarge("%d MiB for one piece of XML", maxToken>>20)
			}
			if errors.Is(err, io.EOF) && len(open) == 1 && len(top.children) > 0 {
				return nil
			} else if err != nil {
				return err
			}
			if tokens%1024 == 0 {
				p.fail(p.ctx.Err())
			}
			switch t := t.(type) {
			case xml.StartElement:
				if len(open) == streamDepth {
					liveBefore, treesBefore = live, p.trees
				}
				open, text = append(open, &node{name: t.Name.Local, attrs: t.Attr}), text[:0]
				if streamDepth == 0 && t.Name.Local == parent {
					streamDepth = len(open)
				}
				p.holdTrees(p.trees + elementCost(t))
				if live += 1 + len(t.Attr)/4; live > maxElements {
					return tooLarge("%d XML elements in one table or slide", maxElements)
				}
				if len(open) > maxDepth {
					return tooLarge("%d levels of nesting", maxDepth)
				}
			case xml.CharData:
				text = append(text, t...)
			case xml.EndElement:
				n := open[len(open)-1]
				if n.name != t.Name.Local {
					return errors.New("mismatched tags")
				}
				if len(n.children) == 0 {
					n.text = string(text)
					p.holdTrees(p.trees + int64(len(text)))
				}
				if len(open) == streamDepth {
					streamDepth = 0
				}
				if open = open[:len(open)-1]; len(open) == streamDepth {
					use(n)
					live = liveBefore
					p.holdTrees(treesBefore)
				} else {
					above := open[len(open)-1]
					above.children = append(above.children, n)
				}
			}
		}
		return nil
	})
	if p.err != nil {
		return nil
	}
	return top.children[0]
}

func elementCost(e xml.StartElement) int64 {
	n := nodeCost + len(e.Name.Space) + len(e.Name.Local) + attributeCost*cap(e.Attr)
	for _, a := range e.Attr {
		n += len(a.Name.Space) + len(a.Name.Local) + len(a.Value)
	}
	return int64(n)
}

// child follows a path of names, taking the first match at each step.
func (n *node) child(path ...string) *node {
	for _, name := range path {
		children := n.elements()
		i := slices.IndexFunc(children, func(c *node) bool { return c.name == name })
		if i < 0 {
			return nil
		}
		n = children[i]
	}
	return n
}

func (n *node) elements() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// all returns the descendants with one of the names, and not those inside them.
// Of content that is given in several forms, it looks at one.
func (n *node) all(names ...string) []*node { return n.collect(nil, names) }

func (n *node) collect(found []*node, names []string) []*node {
	for _, c := range n.elements() {
		if c = c.chosen(); slices.Contains(names, c.name) {
			found = append(found, c)
		} else {
			found = c.collect(found, names)
		}
	}
	return found
}

// first returns the first descendant with the name.
func (n *node) first(name string) *node {
	for _, c := range n.elements() {
		if c.name == name {
			return c
		}
		if found := c.first(name); found != nil {
			return found
		}
	}
	return nil
}

// chosen returns n, or the preferred form of content that has several.
func (n *node) chosen() *node {
	if n.name == "AlternateContent" && len(n.children) > 0 {
		return n.children[0]
	}
	return n
}

func (n *node) attr(name string) string { return n.findAttr(name, false) }

// ref returns the id of a relation. It has a prefix, unlike an element's own id.
func (n *node) ref(name string) string { return n.findAttr(name, true) }

func (n *node) findAttr(name string, prefixed bool) string {
	if n != nil {
		for _, a := range n.attrs {
			if a.Name.Local == name && a.Name.Space != "xmlns" && (a.Name.Space != "" || !prefixed) {
				return a.Value
			}
		}
	}
	return ""
}

// val returns the val attribute at the end of a path.
func (n *node) val(path ...string) string { return n.child(path...).attr("val") }

func (n *node) content() string {
	if n == nil {
		return ""
	}
	return n.text
}

// plain joins the text of the t elements below n.
func (n *node) plain() string {
	var out strings.Builder
	for _, t := range n.all("t", "rPh") { // rPh is a guide to pronunciation
		out.WriteString(t.text)
	}
	return out.String()
}

// number returns 0 for what is not a number.
func number(s string) int {
	n, err := strconv.ParseInt(strings.TrimSpace(s), 10, 32)
	if err != nil {
		return 0
	}
	return int(n)
}

func isTrue(s string) bool { return s == "1" || s == "true" || s == "on" }

// isOn reads a switch that is on when present, unless it says otherwise.
func (n *node) isOn() bool { return n != nil && isTrue(cmp.Or(n.attr("val"), "1")) }
