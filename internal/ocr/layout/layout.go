// Package layout writes text that was found in a picture as lines, with its indentation and columns.
package layout

import (
	"cmp"
	"image"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/width"

	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/wording"
)

// A Passage is a stretch of text with no wide gap in it.
type Passage struct {
	Box  image.Rectangle
	Text string
	// Words are the parts of Text that were read, with their places.
	Words []measure.Word
	// Certain holds the words that leave little doubt, and Unsure those that must not be trusted.
	Certain, Unsure []string
	// Illegible means that some or all of it was not read, perhaps for being in another script.
	Illegible bool
}

// Unspaced reports whether r is of a script that puts no spaces between words.
func Unspaced(r rune) bool {
	return unicode.Is(unicode.Thai, r) || Columns(string(r)) == 2 && !unicode.Is(unicode.Hangul, r)
}

// Columns is the width of text in a terminal.
func Columns(text string) (n int) {
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}

// Text writes rows of passages as lines. Those that start under each other in
// the picture do so in the text, and wide empty spaces shrink.
func Text(rows [][]Passage) string {
	type line struct {
		text   strings.Builder
		box    image.Rectangle
		unsure []string
	}
	type placed struct {
		Passage
		line *line
	}
	var lines []*line
	var passages []placed
	for _, row := range rows {
		l := &line{}
		for _, p := range row {
			l.box, passages = l.box.Union(p.Box), append(passages, placed{p, l})
		}
		lines = append(lines, l)
	}
	if len(passages) == 0 {
		return ""
	}

	const widestStep = 8
	advance := characterWidth(slices.Concat(rows...))
	slices.SortStableFunc(passages, func(a, b placed) int { return cmp.Compare(a.Box.Min.X, b.Box.Min.X) })
	for column, last := 0, passages[0].Box.Min.X; len(passages) > 0; {
		left, n := passages[0].Box.Min.X, 0
		column += min(int(math.Round(float64(left-last)/advance)), widestStep)
		start := column
		for ; n < len(passages) && float64(passages[n].Box.Min.X-left) < 0.6*advance; n++ {
			if used := Columns(passages[n].line.text.String()); used > 0 {
				start = max(start, used+2)
			}
		}
		for _, p := range passages[:n] {
			text := &p.line.text
			text.WriteString(strings.Repeat(" ", max(start-Columns(text.String()), min(text.Len(), 1))) + p.Text)
			p.line.unsure = append(p.line.unsure, p.Unsure...)
		}
		column, last, passages = start, left, passages[n:]
	}

	slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(a.box.Min.Y+a.box.Max.Y, b.box.Min.Y+b.box.Max.Y) })
	var text strings.Builder
	for i, l := range lines {
		if i > 0 {
			text.WriteByte('\n')
			if float64(l.box.Min.Y-lines[i-1].box.Max.Y) > 2.6*advance {
				text.WriteByte('\n')
			}
		}
		text.WriteString(l.text.String())
		if len(l.unsure) > 0 {
			text.WriteString("  " + wording.Unsure(l.unsure))
		}
	}
	return closeUp(text.String())
}

var wideGap = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` {24,}`) })

// closeUp gives up the widest columns of a long text that is mostly spaces, as windows
// side by side make it. They would crowd its words out of a reading.
func closeUp(text string) string {
	const long = 4000
	if len(text) < long || 2*strings.Count(text, " ") < len(text) {
		return text
	}
	return wideGap().ReplaceAllString(text, "    ")
}

// characterWidth is the width in the picture of the typical character.
func characterWidth(passages []Passage) float64 {
	var widths []float64
	for _, p := range passages {
		n := Columns(p.Text)
		// A passage lacks the space before its first character and after its last.
		widths = append(widths, slices.Repeat([]float64{float64(p.Box.Dx()) / (float64(n) - 0.2)}, n)...)
	}
	slices.Sort(widths)
	return max(widths[len(widths)/2], 1)
}
