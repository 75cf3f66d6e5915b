package document

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"golang.org/x/net/html"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/task"
)

// A page is parsed HTML, and the memory that its conversion has.
type page struct {
	root   *html.Node
	memory *allowance
	// guessed names its encoding, if that was a guess.
	guessed string
	// Inside a mail or a book, ref goes before the references of its own figures, and
	// find gives the reference of the picture at an address, or "".
	ref  string
	find func(src string) string
}

// emptyElement matches XHTML such as <title/>, which an HTML parser would leave open.
var emptyElement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<((title|script|style|textarea|iframe|a|span|div)(?:\s[^<>]*)?)/>`)
})

// withPage parses a page within the budget, and runs a job on it.
func withPage[T any](ctx context.Context, work *budget.Budget, data []byte, charset string, job func(context.Context, page) (T, error)) (none T, _ error) {
	elements := bytes.Count(data, []byte("<")) - bytes.Count(data, []byte("</"))
	if elements > maxElements/2 {
		return none, tooLarge("%d HTML elements", maxElements/2)
	}
	estimate := htmlTextCopies*int64(len(data)) + 3*htmlNodeCost*int64(elements)
	return withinBudget(ctx, work, estimate, func(ctx context.Context, memory *allowance) (T, error) {
		text, guessed := decode(data, charset)
		if strings.Contains(head(text, 200*token), "http://www.w3.org/1999/xhtml") {
			text = emptyElement().ReplaceAllString(text, "<$1></$2>")
		}
		if err := memory.hold(htmlCost(text)); err != nil {
			return none, err
		}
		root, err := html.Parse(strings.NewReader(text))
		switch {
		case err == nil:
			return job(ctx, page{root: root, memory: memory, guessed: guessed, find: func(string) string { return "" }})
		case strings.Contains(err.Error(), "open stack of elements exceeds"):
			return none, tooLarge("%d levels of nesting", maxDepth)
		default: // the parser repairs everything else, and returns its own panics
			return none, &task.PanicError{Value: err, Stack: debug.Stack()}
		}
	})
}

// convertHTML writes a page as Markdown. It fetches nothing.
func convertHTML(ctx context.Context, p page) (*Document, error) {
	root := p.root
	m := newManuscript("part")
	title := ""
	pins := map[*html.Node]string{}
	refs := map[string]string{}
	for i, img := range elements(root, "img") {
		if src := attribute(img, "src"); isEmbeddedPicture(src) {
			refs[src] = cmp.Or(refs[src], p.ref+strconv.Itoa(i))
			pins[img] = m.picture(refs[src], attribute(img, "alt"))
		} else if ref := p.find(src); ref != "" {
			pins[img] = m.picture(ref, attribute(img, "alt"))
		}
	}
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && n.Data == "title" && n.Namespace == "" && n.FirstChild != nil {
			title = cmp.Or(title, oneLine(n.FirstChild.Data))
		}
	}
	simplify(root, 0)
	addresses := setAddressesAside(root, pins)
	text, err := p.markdown(ctx, pins)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(head(text, 200*token), title) {
		text = "[Title: " + title + "]\n\n" + text
	}
	m.addDivided(text, "")
	m.doc.Caveat = caveat(p.guessed)
	m.doc.addExtra("the addresses of links and pictures", "[Addresses]\n", addresses)
	return m.finish()
}

// markdown writes a page that has been simplified. Pins has the pictures that are shown.
func (p page) markdown(ctx context.Context, pins map[*html.Node]string) (string, error) {
	root := p.root
	markHidden(root)
	stopped := p.memory.hold(indentCost(root, 0))
	hold := func(text int) bool {
		stopped = cmp.Or(stopped, p.memory.hold(htmlTextCopies*int64(text)))
		return stopped == nil
	}

	// Escapes serve a renderer. A model reads the text better without them.
	conv := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(), strikethrough.NewStrikethroughPlugin(),
			commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false))))
	brackets := strings.NewReplacer("&lt;", "<", "&gt;", ">")
	conv.Register.TextTransformer(func(_ converter.Context, s string) string { return brackets.Replace(s) }, converter.PriorityLate)
	for _, name := range []string{"tr", "td", "th", "caption", "option", "textarea", "details", "summary", "legend", "dt", "dd", "figcaption"} {
		conv.Register.TagType(name, converter.TagTypeBlock, converter.PriorityEarly)
	}
	conv.Register.TagType("input", converter.TagTypeInline, converter.PriorityEarly)
	conv.Register.Renderer(func(c converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
		text, ok := "", true
		if ctx.Err() == nil && stopped == nil {
			text, ok = renderElement(c, n, pins[n], hold)
		}
		if !ok {
			return converter.RenderTryNext
		}
		_, _ = w.WriteString(text) // to memory
		return converter.RenderSuccess
	}, converter.PriorityEarly)
	markdown, err := conv.ConvertNode(root)
	if stopped != nil {
		return "", stopped
	} else if err != nil {
		return "", fmt.Errorf("write the page as Markdown: %w", err)
	}
	return string(markdown) + "\n", nil
}

// simplify drops data URLs, and repairs two shapes that take the library quadratic
// time: text broken up by what is never shown, and lists nested absurdly deep.
func simplify(n *html.Node, indents int) {
	const deepest = 12
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return isDataURL(a.Val) })
	is := func(names ...string) bool { return n.Type == html.ElementNode && slices.Contains(names, n.Data) }
	switch {
	case n.Type == html.CommentNode, is("script", "style", "link", "meta", "noscript"):
		n.Type, n.Data, n.FirstChild, n.LastChild = html.ElementNode, "span", nil, nil
	case is("iframe", "video", "audio", "embed", "object", "canvas"):
		nameEmbedded(n)
	case is("template"):
		n.Data, n.Attr = "div", []html.Attribute{{Key: "hidden"}}
	case is("span", "font", "p", "div", "li", "td", "a") && strings.Contains(styleOf(n), "line-through"):
		strike(n)
	case is("ul", "ol", "blockquote"):
		if indents++; indents > deepest {
			n.Data = "div"
		}
	}
	for child := range n.ChildNodes() {
		simplify(child, indents)
	}
}

// renderElement writes the elements that the library would lose or flatten.
func renderElement(c converter.Context, n *html.Node, picture string, hold func(int) bool) (text string, ok bool) {
	switch {
	case n.Type != html.ElementNode:
	case picture != "":
		return picture, true
	case n.Data == "img" && attribute(n, "src") == "":
		return "[" + labelled("picture not shown", attribute(n, "alt")) + "]", true
	case n.Data == "input":
		switch kind := strings.ToLower(attribute(n, "type")); {
		case kind == "checkbox" || kind == "radio":
			if slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "checked" }) {
				return "[x]", true
			}
			return "[ ]", true
		case kind != "hidden" && kind != "password":
			return attribute(n, "value"), true
		}
	case n.Data == "math":
		return mathML(n), true
	case n.Data == "sup":
		return shifted(content(c, n), "superscript"), true
	case n.Data == "sub":
		return shifted(content(c, n), "subscript"), true
	case n.Data == "table" && !isLayout(n):
		return renderTable(c, n, hold), true
	}
	return "", false
}

func content(c converter.Context, n *html.Node) string {
	var out bytes.Buffer
	c.RenderChildNodes(c, &out, n)
	return strings.TrimSpace(out.String())
}

// isLayout spots a table that arranges a page, whose cells are best read as
// paragraphs: it holds other tables and has no header of its own.
func isLayout(table *html.Node) bool {
	hasHeader := slices.ContainsFunc(elements(table, "th", "td"), func(n *html.Node) bool { return n.Data == "th" })
	inner := elements(table, "table")
	isDeep := slices.ContainsFunc(inner, func(n *html.Node) bool { return elements(n, "table") != nil })
	return attribute(table, "role") == "presentation" || isDeep || inner != nil && !hasHeader
}

// renderTable asks hold for the bytes that merged cells repeat, and stops if it refuses.
func renderTable(c converter.Context, n *html.Node, hold func(int) bool) string {
	span := func(cell *html.Node, key string) int {
		n, _ := strconv.Atoi(attribute(cell, key))
		return max(n, 1)
	}
	type cover struct {
		text    string
		lastRow int
	}
	var rows [][]string
	covers := map[int]cover{} // by column, the cells that reach down from above
	for i, tr := range elements(n, "tr") {
		var row []string
		own := 0 // bytes of text that are not repeated
		skipCovered := func() {
			for above, ok := covers[len(row)]; ok && above.lastRow >= i && len(row) < maxSpan; above, ok = covers[len(row)] {
				row = append(row, above.text)
			}
		}
		for _, cell := range elements(tr, "td", "th") {
			skipCovered()
			text := content(c, cell)
			own += len(text)
			for range max(min(span(cell, "colspan"), maxSpan-len(row)), 1) {
				covers[len(row)] = cover{merged(text), i + span(cell, "rowspan") - 1}
				row, text = append(row, text), merged(text)
			}
		}
		skipCovered()
		repeated := -own
		for _, text := range row {
			repeated += len(text) + len("|  ")
		}
		if !hold(repeated) {
			return ""
		}
		if row != nil {
			rows = append(rows, row)
		}
	}
	caption := ""
	if found := elements(n, "caption", "tr"); found != nil && found[0].Data == "caption" {
		caption = content(c, found[0]) + "\n\n"
	}
	return "\n\n" + caption + table(rows) + "\n"
}

// elements returns the descendants with one of the names, and not those inside them.
func elements(root *html.Node, names ...string) []*html.Node {
	var found []*html.Node
	for n := range root.ChildNodes() {
		if n.Type == html.ElementNode && slices.Contains(names, n.Data) {
			found = append(found, n)
		} else {
			found = append(found, elements(n, names...)...)
		}
	}
	return found
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

func isDataURL(s string) bool {
	s = strings.TrimSpace(s)
	return len(s) > 5 && strings.EqualFold(s[:5], "data:") && strings.Contains(s, ",") && s[5] != ' '
}

func isEmbeddedPicture(src string) bool {
	header, _, _ := strings.Cut(src, ",")
	return isDataURL(src) && !strings.Contains(header, "svg")
}

// htmlFigure decodes a data URL. Its reference is its place among the page's img elements.
func htmlFigure(root *html.Node, ref string) ([]byte, error) {
	all := elements(root, "img")
	i, err := strconv.Atoi(ref)
	if err != nil || i < 0 || i >= len(all) || !isEmbeddedPicture(attribute(all[i], "src")) {
		return nil, noFigure(ref)
	}
	header, payload, _ := strings.Cut(attribute(all[i], "src"), ",")
	payload, err = url.PathUnescape(payload)
	picture := []byte(payload)
	if err == nil && strings.HasSuffix(strings.ToLower(header), ";base64") {
		picture, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(payload), ""), "="))
	}
	if err != nil {
		return nil, damaged("a picture in it is badly encoded")
	}
	return picture, nil
}
