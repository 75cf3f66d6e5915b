package ocr

import (
	"image"
	"math"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/ocr/layout"
	"github.com/lendeye/lendeye/internal/wording"
)

// result joins the pages. Of each frame after the first, it gives the lines that the one before lacked.
func result(by Engine, pages []page) Result {
	res := Result{By: by, Lines: pages[0].lines()}
	var notes, parts []string
	before := history{}
	for i, p := range pages {
		rows := slices.DeleteFunc(slices.Clone(p.rows), func(row []layout.Passage) bool {
			return before.has(row) || i+1 < len(pages) && growsInto(row, pages[i+1].rows)
		})
		before = history{}
		for _, row := range p.rows {
			before.add(row)
		}
		for _, row := range rows {
			for _, passage := range row {
				res.Certain = append(res.Certain, passage.Certain...)
			}
		}
		text := layout.Text(rows)
		if text == "" {
			continue
		}
		if len(pages) > 1 {
			text = wording.Frame(p.number+1, len(parts) == 0) + "\n" + text
		}
		if p.cut {
			text += "\n\n" + wording.TooMuchToRead
		}
		parts, notes = append(parts, text), append(notes, p.notes...)
	}
	slices.Sort(notes)
	res.Text = strings.Join(append(slices.Compact(notes), parts...), "\n\n")
	return res
}

// lines returns the words of each passage, in the picture's pixels.
func (p page) lines() (lines [][]measure.Word) {
	scaled := func(n int) int { return int(math.Round(float64(n) * p.scale)) }
	for _, passage := range slices.Concat(p.rows...) {
		var line []measure.Word
		for _, w := range passage.Words {
			if w.Box = image.Rect(scaled(w.Box.Min.X), scaled(w.Box.Min.Y), scaled(w.Box.Max.X), scaled(w.Box.Max.Y)); !w.Box.Empty() {
				line = append(line, w)
			}
		}
		if line != nil {
			lines = append(lines, line)
		}
	}
	return lines
}

// A history has the spelling of each row and passage of a frame, with the places of the passages.
type history map[string][]image.Rectangle

func (h history) add(row []layout.Passage) {
	for _, p := range row {
		h[spelling(p)] = append(h[spelling(p)], p.Box)
	}
	h["\n"+spelling(row...)] = nil
}

// has reports whether a row was there, anywhere, or each of its passages was at about its place.
func (h history) has(row []layout.Passage) bool {
	_, whole := h["\n"+spelling(row...)]
	return whole || !slices.ContainsFunc(row, func(p layout.Passage) bool {
		return !slices.ContainsFunc(h[spelling(p)], p.Box.Overlaps)
	})
}

// spelling returns a row's text without what varies most between two readings of it.
func spelling(row ...layout.Passage) string {
	var text strings.Builder
	for _, p := range slices.SortedFunc(slices.Values(row), func(a, b layout.Passage) int { return a.Box.Min.X - b.Box.Min.X }) {
		text.WriteString(strings.ReplaceAll(strings.ReplaceAll(p.Text, " ", ""), "_", ""))
	}
	return text.String()
}

// growsInto reports whether a row is the start of a longer one at its place, as while it is typed.
func growsInto(row []layout.Passage, later [][]layout.Passage) bool {
	text := spelling(row...)
	start := strings.TrimRight(text, "|■█") // a cursor
	return slices.ContainsFunc(later, func(other []layout.Passage) bool {
		if !slices.ContainsFunc(other, func(p layout.Passage) bool { return p.Box.Overlaps(row[0].Box) }) {
			return false
		}
		longer := spelling(other...)
		added, grows := strings.CutPrefix(longer, start)
		return grows && len(longer) > len(text) && strings.Trim(added, "0123456789") != "" // a counter is not being typed
	})
}
