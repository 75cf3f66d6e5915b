package document

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// What a page takes to convert, in bytes, as measured.
const (
	htmlNodeCost      = 250
	htmlAttributeCost = 100
	htmlMarkupCopies  = 6  // of tags, scripts and data URLs, which are parsed and dropped
	htmlTextCopies    = 14 // of text, which the library rewrites in several steps
)

// maxAttributes bounds one tag. The slashes in 64 MiB of base64 stay below it.
const maxAttributes = 2 << 20

// htmlCost returns the memory that parsing and converting a page will take, or
// some figure past maxMemory. The parser cannot be asked to count as it goes.
func htmlCost(page string) int64 {
	input := &tagReader{page: page}
	tokens := html.NewTokenizer(input)
	var cost int64
	var open formatting
	for hidden := false; cost <= maxMemory; {
		kind := tokens.Next()
		if input.attributes() > maxAttributes {
			return maxMemory + 1
		}
		start := input.token
		input.nextToken(len(tokens.Raw()))
		raw := page[start:input.token]
		cost += htmlMarkupCopies * int64(len(raw))
		switch kind {
		case html.ErrorToken:
			return cost
		case html.TextToken:
			cost += htmlNodeCost
			if !hidden {
				cost += (htmlTextCopies - htmlMarkupCopies) * int64(len(raw))
			}
		case html.EndTagToken:
			name, _ := tokens.TagName()
			hidden = false
			if !open.end(string(name)) {
				cost += htmlNodeCost / 2 // a stray one can make an element
			}
		default:
			tag := tokens.Token()
			hidden = tag.Data == "script" || tag.Data == "style"
			own := htmlNodeCost + htmlAttributeCost*int64(len(tag.Attr))
			cost += own + open.start(tag.Data, raw, own)
		}
	}
	return cost
}

// formatting tracks the elements, such as b and font, that were left open. The
// parser copies them all into each block that follows.
type formatting struct {
	open []openTag
	cost int64 // of one copy of them all
}

type openTag struct {
	name, raw string
	cost      int64
}

// start takes a start tag, and returns the cost of the copies that it may cause.
func (f *formatting) start(name, raw string, cost int64) int64 {
	switch name {
	case "a":
		f.end(name) // links do not nest
	case "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u":
	case "br", "img":
		return 0
	default:
		return f.cost
	}
	alike := 0
	for _, t := range f.open {
		if t.raw == raw {
			alike++
		}
	}
	if alike < 3 && len(f.open) < maxDepth { // the parser keeps three that are alike
		f.open, f.cost = append(f.open, openTag{name, raw, cost}), f.cost+cost
	}
	return 0
}

// end takes an end tag, and reports whether it closes one of these elements.
func (f *formatting) end(name string) bool {
	for i, t := range slices.Backward(f.open) {
		if t.name == name {
			f.open, f.cost = slices.Delete(f.open, i, i+1), f.cost-t.cost
			return true
		}
	}
	return false
}

// A tagReader feeds the tokenizer, and ends early in a tag with more attributes
// than could be held.
type tagReader struct {
	page        string
	read, token int // offsets: how far it has read, and where the current token starts
	breaks      int // characters since then that may end an attribute
}

func (r *tagReader) nextToken(after int) { r.token, r.breaks = r.token+after, 0 }

// attributes is at least about the number that the current token has.
func (r *tagReader) attributes() int {
	rest := r.page[r.token:]
	if len(rest) < 2 || rest[0] != '<' || rest[1] == '!' {
		return 0
	}
	return r.breaks
}

func (r *tagReader) Read(p []byte) (int, error) {
	if r.read == len(r.page) || r.attributes() > maxAttributes {
		return 0, io.EOF
	}
	n := copy(p[:min(len(p), 4096)], r.page[r.read:])
	for _, c := range p[:n] {
		if c <= ' ' || c == '"' || c == '\'' || c == '/' {
			r.breaks++
		}
	}
	r.read += n
	return n, nil
}

// indentCost returns the memory that the marks of lists and quotations will take,
// which are repeated on every line inside them.
func indentCost(n *html.Node, indents int64) (cost int64) {
	const widestMark = 4
	switch {
	case n.Type == html.TextNode:
		return htmlTextCopies * widestMark * indents * int64(1+strings.Count(n.Data, "\n"))
	case n.Data == "ul" || n.Data == "ol" || n.Data == "blockquote":
		indents++
	}
	for child := range n.ChildNodes() {
		cost += indentCost(child, indents)
	}
	return cost
}
