package document

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// sheetCorner heads the column of a sheet's row numbers.
const sheetCorner = "row"

// tabulate writes cells as a table without its empty rows and columns, or as a
// list where they are too scattered for one. Either way it gives their addresses.
func tabulate(cells []cell, hiddenRows, hiddenColumns map[int32]bool) string {
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.column, b.column)) })
	var rows [][]cell
	for start, i := 0, 1; i <= len(cells); i++ {
		if i == len(cells) || cells[i].row != cells[start].row {
			rows, start = append(rows, cells[start:i]), i
		}
	}
	var out strings.Builder
	list := func(cells []cell) {
		for _, c := range cells {
			out.WriteString(addressLabel(c.name(), hiddenRows[c.row] || hiddenColumns[c.column]) + ": " + oneLine(c.text) + "\n")
		}
	}
	// Titles stand alone above the header.
	if wide := slices.IndexFunc(rows, func(row []cell) bool { return len(row) > 1 }); 0 < wide && wide <= 5 {
		list(cells[:wide])
		out.WriteString("\n")
		rows, cells = rows[wide:], cells[wide:]
	}
	places := map[int32]int{}
	for _, c := range cells {
		places[c.column] = 0
	}
	if len(rows) == 0 || len(rows)*len(places) > 10*len(cells)+10_000 {
		list(cells)
		return out.String()
	}
	texts := []string{sheetCorner}
	for _, column := range slices.Sorted(maps.Keys(places)) {
		letters, _ := excelize.ColumnNumberToName(int(column)) // empty beyond Excel's limits
		places[column], texts = len(texts), append(texts, addressLabel(letters, hiddenColumns[column]))
	}
	out.WriteString(tableRow(texts, len(texts), true))
	for _, row := range rows {
		clear(texts)
		texts[0] = addressLabel(strconv.Itoa(int(row[0].row)), hiddenRows[row[0].row])
		for _, c := range row {
			texts[places[c.column]] = c.text
		}
		out.WriteString(tableRow(texts, len(texts), false))
	}
	return out.String()
}

func addressLabel(address string, hidden bool) string {
	if hidden {
		return address + " (hidden)"
	}
	return address
}

func hiddenColumns(sheet *node) map[int32]bool {
	hidden, reached := map[int32]bool{}, 0 // ranges are in order, and do not overlap
	for _, c := range sheet.child("cols").elements() {
		for at := max(number(c.attr("min")), reached+1); isTrue(c.attr("hidden")) && at <= min(number(c.attr("max")), excelize.MaxColumns); at++ {
			hidden[int32(at)], reached = true, at
		}
	}
	return hidden
}
