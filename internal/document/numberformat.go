package document

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/xuri/excelize/v2"
)

// numberFormats shows numbers as Excel would. Excelize formats only the cells
// of a workbook, so each style has a cell in a scratch one.
type numberFormats struct {
	styles   []*node
	sections map[string][]formatSection // of the file's own formats, by id
	date1904 bool
	// durations serves a 1904 workbook, whose four years excelize would add to a length of time.
	durations *numberFormats
	scratch   *excelize.File
	cells     map[numberFormat]string // empty for a format that cannot be used
}

// A numberFormat is one of Excel's own, or else a code.
type numberFormat struct {
	id   int
	code string
}

func (f numberFormat) isDuration() bool {
	const elapsedHours = 46
	code := strings.ToLower(f.code)
	return f.id == elapsedHours || slices.ContainsFunc([]string{"[h", "[m]", "[mm]", "[s"}, func(unit string) bool { return strings.Contains(code, unit) })
}

// A formatSection is the part of a format's code for numbers that meet a
// condition. Excelize knows only of positive and negative ones.
type formatSection struct {
	code, relation string // with no relation, it takes any number
	bound          float64
}

const scratchSheet = "Sheet1"

func newNumberFormats(styles *node, date1904 bool) *numberFormats {
	f := &numberFormats{styles: styles.child("cellXfs").elements(), sections: map[string][]formatSection{}, date1904: date1904, cells: map[numberFormat]string{}}
	for _, format := range styles.child("numFmts").elements() {
		f.sections[format.attr("numFmtId")] = formatSections(format.attr("formatCode"))
	}
	if date1904 {
		f.durations = newNumberFormats(styles, false)
	}
	return f
}

var conditionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([<>=]+) *(-?[\d.]+)\]`) })

func formatSections(code string) []formatSection {
	const longestCode = 4 * 255
	if len(code) > longestCode {
		code = "General"
	}
	var all []formatSection
	codes := strings.Split(code, ";")
	for _, code := range codes[:min(len(codes), 3)] { // a fourth is for text
		s := formatSection{code: code}
		if condition := conditionPattern().FindStringSubmatch(s.code); condition != nil {
			s.code, s.relation = strings.Replace(s.code, condition[0], "", 1), condition[1]
			s.bound, _ = strconv.ParseFloat(condition[2], 64) // zero if it is no number
		}
		if all == nil || s.code != "@" {
			all = append(all, s)
		}
	}
	switch {
	case len(all) == 3:
		all[0].relation, all[1].relation = cmp.Or(all[0].relation, ">"), cmp.Or(all[1].relation, "<")
	case len(all) == 2 && all[0].relation == "":
		all[0].relation, all[1].relation = ">=", cmp.Or(all[1].relation, "<")
	}
	return all
}

func (s formatSection) takes(n float64) bool {
	return s.relation == "" || strings.ContainsRune(s.relation, rune("<=>"[1+cmp.Compare(n, s.bound)]))
}

// codeFor returns a code that excelize applies to n as Excel would the sections.
func codeFor(n float64, sections []formatSection) string {
	i := slices.IndexFunc(sections, func(s formatSection) bool { return s.takes(n) })
	if i < 0 || sections[i].code == "" { // a hidden value is still data
		return ""
	}
	switch s := sections[i]; {
	case n < 0 && s.bound <= 0 && !s.takes(1): // a section for negative numbers writes its own sign
		return "0;" + s.code
	case n == 0 && !strings.Contains(s.code, "0"): // accounting pads its dash with blank digits
		return strings.ReplaceAll(s.code, "??", "")
	default:
		return s.code
	}
}

// display formats a value in a cell style. A format that fails shows the plain number.
func (f *numberFormats) display(value string, style int) string {
	n, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return value
	}
	id := ""
	if 0 <= style && style < len(f.styles) {
		id = f.styles[style].attr("numFmtId")
	}
	format := numberFormat{id: number(id)}
	if sections, isCustom := f.sections[id]; isCustom {
		format = numberFormat{code: codeFor(n, sections)}
	}
	if f.durations != nil && format.isDuration() {
		return f.durations.display(value, style)
	}
	plain, cell := general(n), f.cell(format)
	if cell == "" {
		return plain
	}
	// Excel rounds a decimal half up, though its binary form may lie just below
	// the half. A nudge settles that, unless the format is long enough to show it.
	const fewDigits = 12
	if len(plain) <= fewDigits && strings.Contains(plain, ".") && strings.HasSuffix(plain, "5") {
		if shown, ok := f.show(cell, general(n*(1+1e-14))); ok && countDigits(shown) <= fewDigits {
			return shown
		}
	}
	if shown, ok := f.show(cell, value); ok {
		return shown
	}
	return plain
}

func countDigits(s string) (n int) {
	for _, r := range s {
		if '0' <= r && r <= '9' {
			n++
		}
	}
	return n
}

func (f *numberFormats) show(cell, value string) (string, bool) {
	if f.scratch.SetCellDefault(scratchSheet, cell, value) != nil {
		return "", false
	}
	shown, err := f.scratch.GetCellValue(scratchSheet, cell)
	return strings.TrimSpace(shown), err == nil
}

func (f *numberFormats) cell(format numberFormat) string {
	if format == (numberFormat{}) || strings.EqualFold(format.code, "General") {
		return ""
	}
	if cell, ok := f.cells[format]; ok {
		return cell
	}
	if f.scratch == nil {
		// The short date follows the reader's country, so it is given in the one form that all read alike.
		f.scratch = excelize.NewFile(excelize.Options{ShortDatePattern: "yyyy-mm-dd", CultureInfo: excelize.CultureNameZhCN})
		_ = f.scratch.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &f.date1904}) // a new workbook cannot refuse
	}
	style := &excelize.Style{NumFmt: format.id}
	if format.code != "" {
		style = &excelize.Style{CustomNumFmt: &format.code}
	}
	cell := "A" + strconv.Itoa(len(f.cells)+1)
	if index, err := f.scratch.NewStyle(style); err != nil || f.scratch.SetCellStyle(scratchSheet, cell, cell, index) != nil {
		cell = ""
	}
	f.cells[format] = cell
	return cell
}

// general writes a number to Excel's fifteen digits, which hides binary rounding.
func general(n float64) string {
	if whole := int32(n); float64(whole) == n {
		return strconv.Itoa(int(whole))
	}
	short := strconv.FormatFloat(n, 'G', 15, 64)
	if size := math.Abs(n); size < 1e-9 || size >= 1e21 {
		return short
	}
	n, _ = strconv.ParseFloat(short, 64)
	return strconv.FormatFloat(n, 'f', -1, 64)
}

// chartNumber writes a chart's value in full, or as a date if its format is one.
func chartNumber(n float64, code string) string {
	if lower := strings.ToLower(code); strings.Contains(lower, "yy") || strings.Contains(lower, "mmm") {
		if date, err := excelize.ExcelDateToTime(n, false); err == nil {
			return date.Format(time.DateOnly)
		}
	}
	if strings.HasSuffix(code, "%") {
		return general(100*n) + "%"
	}
	return general(n)
}
