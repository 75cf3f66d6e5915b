package document

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A workbook holds what the sheets of an Excel file share.
type workbook struct {
	main     *part
	strings  []string
	formats  *numberFormats
	struck   []bool            // by cell style
	pictures []string          // in cells, by their value's metadata
	people   map[string]string // who wrote comments, by id
}

// A cell is one that shows something. Only those are kept, so that a sheet costs
// what it holds and not what it spans.
type cell struct {
	row, column int32
	text        string
}

func readWorkbook(main *part) {
	root, styles := main.tree(), main.ofKind("styles").tree()
	w := workbook{main: main, formats: newNumberFormats(styles, isTrue(root.child("workbookPr").attr("date1904")))}
	w.struck, w.pictures, w.people = struckStyles(styles), cellPictures(main), people(main)
	main.ofKind("sharedStrings").stream("sst", func(item *node) {
		main.hold(cellCost)
		w.strings = append(w.strings, main.counted(richText(item)))
	})
	var extras Document
	sheets := root.all("sheet")
	for i, entry := range sheets {
		name := fmt.Sprintf("Sheet %d: %s", i+1, oneLine(entry.attr("name")))
		if cmp.Or(entry.attr("state"), "visible") != "visible" {
			name += ", hidden"
		}
		text := "[This sheet is missing from the file.]"
		var formulas strings.Builder
		main.briefly(func() {
			if sheet := main.related(entry.ref("id")); sheet != nil {
				text = cmp.Or(w.sheet(sheet, &formulas), "[This sheet is empty.]")
			}
		})
		main.addDivided("["+name+"]\n"+text+"\n\n", "["+name+", continued]\n")
		extras.addExtra(fmt.Sprintf("the formulas of sheet %d", i+1), "["+name+", formulas]\n", formulas.String())
		main.size += formulas.Len()
		main.reached(main.size)
	}
	if len(main.doc.Sections) == len(sheets) {
		main.doc.Unit = "sheet"
	}
	main.doc.join(&extras)
}

func (w workbook) sheet(p *part, formulas *strings.Builder) string {
	var cells []cell
	hiddenRows := map[int32]bool{}
	row := 0
	root := p.stream("sheetData", func(r *node) {
		row = cmp.Or(number(r.attr("r")), row+1)
		column := 0
		for _, c := range r.children {
			column++
			if at, _, err := excelize.CellNameToCoordinates(c.attr("r")); err == nil {
				column = at
			}
			shown := cell{int32(row), int32(column), w.value(c)}
			if f := c.child("f"); f != nil {
				formulas.WriteString(p.counted(formula(shown.name(), f)))
			}
			if strings.TrimSpace(shown.text) == "" {
				continue
			}
			if style := number(c.attr("s")); 0 <= style && style < len(w.struck) && !strings.Contains(shown.text, "~~") {
				shown.text = runState{struck: w.struck[style]}.mark(shown.text)
			}
			if isTrue(r.attr("hidden")) {
				hiddenRows[shown.row] = true
			}
			p.reached(p.text + len("|  ") + len(shown.text))
			p.hold(cellCost)
			cells = append(cells, shown)
		}
	})
	defer p.hold(-cellCost * int64(len(cells)))
	if p.err != nil {
		return ""
	}
	urls := map[string]string{}
	for _, h := range root.all("hyperlink") {
		urls[h.attr("ref")] = p.url(h.ref("id"))
	}
	for i := 0; i < len(cells) && len(urls) > 0; i++ {
		cells[i].text = link(cells[i].text, p.counted(urls[cells[i].name()]))
	}

	var text prose
	text.add(tabulate(cells, hiddenRows, hiddenColumns(root)))
	for _, comment := range w.comments(p) {
		text.add(comment)
	}
	if drawing := p.related(root.child("drawing").ref("id")); drawing != nil {
		text.add(strings.TrimLeft(drawing.graphic(drawing.tree(), nil), "\n"))
	}
	for _, object := range root.all("oleObject") {
		text.add(p.object(object.ref("id"), object.attr("progId")))
	}
	return text.String()
}

// value returns what a cell displays.
func (w workbook) value(c *node) string {
	v := c.child("v").content()
	switch kind, rich := c.attr("t"), number(c.attr("vm")); {
	case 0 < rich && rich <= len(w.pictures) && w.pictures[rich-1] != "":
		return w.main.picture(w.pictures[rich-1], "")
	case rich > 0 && v == "#VALUE!":
		return "[Not shown: a linked picture or data type]"
	case kind == "inlineStr":
		return richText(c.child("is"))
	case v == "" && kind != "str": // a program wrote the file, and nothing has calculated it
		return enclose("=", c.child("f").content(), "")
	case kind == "s":
		if i := number(v); 0 <= i && i < len(w.strings) {
			return w.strings[i]
		}
		return "#REF!"
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(isTrue(v)))
	case kind == "" || kind == "n":
		return w.formats.display(v, number(c.attr("s")))
	default:
		return unescapeCell(v)
	}
}

// formula writes a line for a cell's formula. One that fills a range is written once.
func formula(name string, f *node) string {
	area := f.attr("ref")
	switch {
	case f.text == "":
		return ""
	case f.attr("t") == "array":
		return cmp.Or(area, name) + ": {=" + f.text + "}\n"
	case strings.Contains(area, ":"):
		return name + ": =" + f.text + " (filled through " + area + ")\n"
	}
	return name + ": =" + f.text + "\n"
}

// richText writes a string, whose runs may be struck out.
func richText(item *node) string {
	if item.child("r") == nil {
		return unescapeCell(item.plain())
	}
	var out markedText
	out.add(item.child("t").content(), runState{})
	for _, run := range item.all("r") {
		out.add(run.plain(), runState{struck: run.child("rPr", "strike").isOn()})
	}
	return unescapeCell(out.String())
}

// unescapeCell drops the carriage returns that Excel writes as an escape.
func unescapeCell(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "_x000D_", ""), "_x005F_", "_")
}

func (c cell) name() string {
	name, _ := excelize.CoordinatesToCellName(int(c.column), int(c.row)) // empty beyond Excel's limits
	return name
}
