package document

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A workbook holds what the sheets of an Excel file share.
type workbook struct {
	strings []string
	formats *numberFormats
}

// A cell is one that shows something. Only those are kept, so that a sheet costs
// what it holds and not what it spans.
type cell struct {
	row, column int32
	text        string
}

func readWorkbook(main *part) {
	root := main.tree()
	w := workbook{formats: newNumberFormats(main.ofKind("styles").tree(), isTrue(root.child("workbookPr").attr("date1904")))}
	main.ofKind("sharedStrings").stream("sst", func(item *node) {
		main.hold(cellCost)
		w.strings = append(w.strings, main.counted(unescapeCell(item.plain())))
	})
	sheets := root.all("sheet")
	for i, entry := range sheets {
		name := fmt.Sprintf("Sheet %d: %s", i+1, oneLine(entry.attr("name")))
		if cmp.Or(entry.attr("state"), "visible") != "visible" {
			name += ", hidden"
		}
		text := "[This sheet is missing from the file.]"
		main.briefly(func() {
			if sheet := main.related(entry.ref("id")); sheet != nil {
				text = cmp.Or(w.sheet(sheet), "[This sheet is empty.]")
			}
		})
		main.addDivided("["+name+"]\n"+text+"\n\n", "["+name+", continued]\n")
		main.reached(main.size)
	}
	if len(main.doc.Sections) == len(sheets) {
		main.doc.Unit = "sheet"
	}
}

func (w workbook) sheet(p *part) string {
	var cells []cell
	row := 0
	root := p.stream("sheetData", func(r *node) {
		row = cmp.Or(number(r.attr("r")), row+1)
		column := 0
		for _, c := range r.children {
			column++
			if at, _, err := excelize.CellNameToCoordinates(c.attr("r")); err == nil {
				column = at
			}
			if text := w.value(c); strings.TrimSpace(text) != "" {
				p.reached(p.text + len("|  "))
				p.hold(cellCost)
				cells = append(cells, cell{int32(row), int32(column), p.counted(text)})
			}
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
	text.add(tabulate(cells))
	for _, comment := range p.ofKind("comments").tree().all("comment") {
		text.add("[Comment on " + comment.attr("ref") + ": " + p.counted(oneLine(comment.plain())) + "]")
	}
	if drawing := p.related(root.child("drawing").ref("id")); drawing != nil {
		text.add(strings.TrimLeft(drawing.graphic(drawing.tree(), nil), "\n"))
	}
	return text.String()
}

// value returns what a cell displays.
func (w workbook) value(c *node) string {
	v := c.child("v").content()
	switch kind := c.attr("t"); {
	case kind == "inlineStr":
		return unescapeCell(c.plain())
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

// unescapeCell drops the carriage returns that Excel writes as an escape.
func unescapeCell(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "_x000D_", ""), "_x005F_", "_")
}

func (c cell) name() string {
	name, _ := excelize.CoordinatesToCellName(int(c.column), int(c.row)) // empty beyond Excel's limits
	return name
}

// tabulate writes cells as a table without its empty rows and columns, or as a
// list where they are too scattered for one.
func tabulate(cells []cell) string {
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column)) })
	var rows [][]cell
	for start, i := 0, 1; i <= len(cells); i++ {
		if i == len(cells) || cells[i].row != cells[start].row {
			rows, start = append(rows, cells[start:i]), i
		}
	}
	var out strings.Builder
	// Titles stand alone above the header.
	if wide := slices.IndexFunc(rows, func(row []cell) bool { return len(row) > 1 }); 0 < wide && wide <= 5 {
		for _, row := range rows[:wide] {
			out.WriteString(row[0].text + "\n\n")
		}
		rows, cells = rows[wide:], cells[wide:]
	}
	places := map[int32]int{}
	for _, c := range cells {
		places[c.column] = 0
	}
	for i, column := range slices.Sorted(maps.Keys(places)) {
		places[column] = i
	}
	if len(rows)*len(places) > 10*len(cells)+10_000 {
		for _, c := range cells {
			out.WriteString(c.name() + ": " + oneLine(c.text) + "\n")
		}
		return out.String()
	}
	texts := make([]string, len(places))
	for i, row := range rows {
		clear(texts)
		for _, c := range row {
			texts[places[c.column]] = c.text
		}
		out.WriteString(tableRow(texts, len(texts), i == 0))
	}
	return out.String()
}
