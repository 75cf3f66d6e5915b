package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// A wordReader writes the parts of a Word document as Markdown.
type wordReader struct {
	*part
	styles map[string]*node
	lists  *numbering
	cited  []string // labels of the notes and comments that the current paragraph cites
	notes  map[string]string
	fields []field // open, innermost last

	paragraphStyle string
}

// deepestStyle bounds a chain of styles, which can be based on each other in a ring.
const deepestStyle = 16

// A field is a computed run of text: an instruction, then its last result.
type field struct{ instruction, url string }

func readWord(main *part) {
	w := &wordReader{part: main, styles: map[string]*node{}, notes: map[string]string{}}
	for _, style := range main.ofKind("styles").tree().all("style") {
		w.styles[style.attr("styleId")] = style
	}
	w.lists = newNumbering(main.ofKind("numbering").tree(), w.styles)
	for _, kind := range []string{"footnote", "endnote", "comment"} {
		w.part = main.ofKind(kind + "s")
		for _, note := range w.tree().all(kind) {
			text := strings.TrimSpace(w.blocks(note))
			if author := note.attr("author"); author != "" {
				text = author + ": " + text
			}
			w.notes[noteLabel(kind, note)] = strings.ReplaceAll(text, "\n\n", "\n    ")
		}
	}

	var text prose
	text.add(w.margins(main, "header", "Header"))
	footers := w.margins(main, "footer", "Footer")
	w.part = main
	main.stream("body", func(n *node) {
		text.add(w.block(n))
		for _, label := range w.cited {
			if note, ok := w.notes[label]; ok {
				text.add(label + ": " + note)
				delete(w.notes, label)
			}
		}
		w.cited = nil
		main.reached(text.Len())
	})
	text.add(footers)
	main.addDivided(text.String()+"\n", "")
}

func noteLabel(kind string, n *node) string {
	if kind == "footnote" {
		return "[^" + n.attr("id") + "]"
	}
	return "[^" + kind + n.attr("id") + "]"
}

// margins returns the distinct headers or footers, less those that only number the pages.
func (w *wordReader) margins(main *part, kind, label string) string {
	var lines []string
	for _, r := range main.relations {
		if r.kind != kind {
			continue
		}
		w.part = main.follow(r)
		var text string
		main.briefly(func() { text = oneLine(w.blocks(w.tree())) })
		if strings.Trim(text, "0123456789-–/ ") != "" {
			lines = append(lines, "["+label+": "+text+"]")
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n")
}

// prose joins paragraphs with a blank line, and the items of a list without.
type prose struct {
	strings.Builder
	inList bool
}

func (p *prose) add(paragraph string) {
	if strings.TrimSpace(paragraph) == "" {
		return
	}
	marker, _, _ := strings.Cut(strings.TrimLeft(paragraph, " "), " ")
	isItem := marker == "-" || marker != "" && len(marker) < 9 && strings.ContainsAny(marker[len(marker)-1:], ".)")
	if p.Len() > 0 {
		p.WriteString("\n")
		if !isItem || !p.inList {
			p.WriteString("\n")
		}
	}
	p.WriteString(strings.TrimRight(paragraph, " \t\n"))
	p.inList = isItem
}

func (w *wordReader) blocks(parent *node) string {
	var text prose
	for _, n := range parent.elements() {
		text.add(w.block(n))
	}
	return text.String()
}

func (w *wordReader) block(n *node) string {
	switch n = n.chosen(); n.name {
	case "p":
		return w.paragraph(n)
	case "tbl":
		return w.table(n)
	case "oMathPara", "oMath":
		return w.inline(n)
	case "altChunk":
		return w.object(n.ref("id"), "")
	default: // content controls and other wrappers
		return w.blocks(n)
	}
}

// property looks a paragraph's property up in the paragraph, then through its styles.
func (w *wordReader) property(p *node, path ...string) string {
	style := p.val("pPr", "pStyle")
	for range deepestStyle {
		if v := p.child("pPr").val(path...); v != "" {
			return v
		}
		if p = w.styles[style]; p == nil {
			break
		}
		style = p.val("basedOn")
	}
	return ""
}

func (w *wordReader) headingLevel(p *node) int {
	id := p.val("pPr", "pStyle")
	name := strings.ToLower(cmp.Or(w.styles[id].val("name"), id))
	if level, ok := strings.CutPrefix(name, "heading"); ok && number(level) > 0 {
		return min(number(level), 6)
	}
	if name == "title" {
		return 1
	}
	if level, err := strconv.Atoi(w.property(p, "outlineLvl")); err == nil && 0 <= level && level < 9 {
		return min(level+1, 6)
	}
	return 0
}

func (w *wordReader) paragraph(p *node) string {
	level := max(0, min(number(w.property(p, "numPr", "ilvl")), listLevels-1))
	marker := w.counted(w.lists.next(w.property(p, "numPr", "numId"), level))
	outer := w.paragraphStyle // a text box has paragraphs inside another
	w.paragraphStyle = p.val("pPr", "pStyle")
	text := w.inlines(p)
	w.paragraphStyle = outer
	if strings.TrimSpace(text) == "" {
		return ""
	}
	if heading := w.headingLevel(p); heading > 0 {
		return strings.Repeat("#", heading) + " " + marker + strings.TrimSpace(text)
	}
	if marker != "" {
		return strings.Repeat("   ", level) + marker + strings.TrimSpace(text)
	}
	return text
}

// inlines writes the children of a paragraph, a run or something between.
func (w *wordReader) inlines(parent *node) string {
	var out markedText
	for _, n := range parent.elements() {
		var state runState
		if n.name == "r" {
			state = runState{struck: w.runHas(n, "strike") || w.runHas(n, "dstrike"), hidden: w.runHas(n, "vanish")}
		}
		out.add(w.inline(n.chosen()), state)
	}
	return out.String()
}

// runHas looks a switch up in a run, then through its styles and its paragraph's.
func (w *wordReader) runHas(run *node, name string) bool {
	if own := run.child("rPr", name); own != nil {
		return own.isOn()
	}
	for _, id := range [...]string{run.val("rPr", "rStyle"), w.paragraphStyle} {
		for i := 0; i < deepestStyle && id != ""; i++ {
			if set := w.styles[id].child("rPr", name); set != nil {
				return set.isOn()
			}
			id = w.styles[id].val("basedOn")
		}
	}
	return false
}

func (w *wordReader) inline(n *node) string {
	switch n.name {
	case "pPr", "rPr", "sdtPr", "rt", "moveFrom", "delInstrText":
		return ""
	case "t", "delText":
		return w.counted(n.text)
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "sym":
		return symbol(n)
	case "r":
		return shifted(w.inlines(n), n.val("rPr", "vertAlign"))
	case "ins":
		return enclose("{+", w.inlines(n), "+}")
	case "del":
		return enclose("{-", w.inlines(n), "-}")
	case "hyperlink":
		return link(w.inlines(n), w.url(n.ref("id")))
	case "fldSimple":
		return link(w.inlines(n), fieldURL(n.attr("instr")))
	case "fldChar", "instrText":
		return w.field(n)
	case "footnoteReference", "endnoteReference", "commentReference":
		label := noteLabel(strings.TrimSuffix(n.name, "Reference"), n)
		w.cited = append(w.cited, label)
		return label
	case "oMath":
		return enclose("$", w.counted(equation(n)), "$")
	case "drawing", "pict", "object":
		return w.graphic(n, w.blocks)
	default:
		return w.inlines(n)
	}
}

// shifted marks raised and lowered text, so that 10² does not read as 102.
func shifted(text, alignment string) string {
	switch {
	case strings.TrimSpace(text) == "" || strings.HasPrefix(text, "[^"):
	case alignment == "superscript":
		return "<sup>" + text + "</sup>"
	case alignment == "subscript":
		return "<sub>" + text + "</sub>"
	}
	return text
}

func enclose(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

// symbol reads a character that is given by its place in a symbol font.
func symbol(n *node) string {
	const greek = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ"
	code, _ := strconv.ParseUint(n.attr("char"), 16, 16)
	font, at := n.attr("font"), rune(code&0xFF)
	switch {
	case font == "Symbol" && 'A' <= at && at <= 'z':
		return string([]rune(greek)[at-'A'])
	case font == "Symbol":
		return cmp.Or(map[rune]string{0xA3: "≤", 0xB3: "≥", 0xB1: "±", 0xB4: "×", 0xB0: "°", 0xB9: "≠", 0xAE: "→"}[at], "[symbol]")
	case font == "Wingdings":
		return cmp.Or(map[rune]string{0xFC: "✓", 0xFB: "✗", 0xFE: "☑", 0xFD: "☒", 0xA8: "☐", 0x6F: "☐", 0xE0: "→"}[at], "[symbol]")
	case code > ' ' && code < 0xE000:
		return string(rune(code))
	}
	return "[symbol]"
}

// field follows a field through its runs, and writes what its result lacks: a
// link's address or a tick box's state.
func (w *wordReader) field(n *node) string {
	step := n.attr("fldCharType")
	if step == "begin" {
		w.fields = append(w.fields, field{})
		if box := n.first("checkBox"); cmp.Or(box.child("checked"), box.child("default")).isOn() {
			return "[x]"
		} else if box != nil {
			return "[ ]"
		}
	}
	if len(w.fields) == 0 {
		return ""
	}
	f := &w.fields[len(w.fields)-1]
	switch step {
	case "separate":
		if f.url = fieldURL(f.instruction); f.url != "" {
			return "["
		}
	case "end":
		w.fields = w.fields[:len(w.fields)-1]
		return w.counted(enclose("](", f.url, ")"))
	default:
		f.instruction = head(f.instruction+n.text, 1000*token)
	}
	return ""
}

func fieldURL(instruction string) string {
	if words := strings.Fields(instruction); len(words) > 1 && words[0] == "HYPERLINK" && words[1] != `\l` {
		return strings.Trim(words[1], `"`)
	}
	return ""
}

func (w *wordReader) table(n *node) string {
	var rows [][]string
	var above []string
	const stringSize = 16
	for _, tr := range n.all("tr") {
		row := make([]string, max(0, min(number(tr.val("trPr", "gridBefore")), maxSpan)))
		for _, tc := range tr.all("tc") {
			text := w.blocks(tc)
			merge := tc.child("tcPr", "vMerge")
			if merge != nil && merge.attr("val") != "restart" && text == "" && len(row) < len(above) {
				text = merged(above[len(row)])
			}
			row = append(row, text)
			for range min(number(tc.val("tcPr", "gridSpan"))-1, maxSpan-len(row)) {
				row = append(row, w.counted(merged(text)))
			}
		}
		w.holdTrees(w.trees + stringSize*int64(cap(row)))
		if w.err != nil {
			return ""
		}
		rows, above = append(rows, row), row
	}
	if len(rows) == 1 && len(above) == 1 { // a frame around text
		return above[0]
	}
	return w.counted(table(rows))
}
