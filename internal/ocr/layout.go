package ocr

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/width"
)

// alphanumeric leaves out the letters that are a plain dash, since any edge reads as those.
func alphanumeric(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) && r != '一' && r != 'ー'
}

// worded reports whether p has at least n characters in long words, as code has and junk has not.
func (p passage) worded(n int) bool {
	return p.clean && p.count(0, alphanumeric) >= max(n, 4*len(p.words))
}

// legible reports whether p is text beyond doubt.
func (p passage) legible() bool {
	return p.count(85, alphanumeric) >= 4 && p.confidence() >= 60 || p.worded(12)
}

// believable leaves out what Tesseract makes of textures and drawings.
func believable(passages []passage) []passage {
	var text, all int
	for _, p := range passages {
		if all += p.ink.Rect.Dx(); p.legible() || p.worded(4) || p.clean && p.count(80, alphanumeric) >= min(2, len(passages)) {
			text += p.ink.Rect.Dx()
		}
	}
	mostlyText := 5*text >= 2*all
	return slices.DeleteFunc(passages, func(p passage) bool {
		characters := p.count(0, alphanumeric)
		switch {
		case p.legible():
			return false
		case !mostlyText:
			return true
		case p.clean && p.line.scale == 1:
			// Only a lone scrap goes. Hashes and paths are read with no confidence, and are often right.
			return len(p.line.cells) == 1 && characters < 4 && p.confidence() < 50
		}
		return p.count(80, alphanumeric) < 2 && (characters < 10 || p.confidence() < 30)
	})
}

// distinct leaves out the worse reading of text that was found at two sizes.
func distinct(passages []passage) []passage {
	for i, large := range passages {
		if large.line.scale == 1 {
			continue
		}
		var within []*passage
		theirs := 0
		for j, p := range passages {
			if p.line.scale < large.line.scale && p.place().Overlaps(large.place()) {
				within, theirs = append(within, &passages[j]), theirs+p.count(70, alphanumeric)
			}
		}
		if large.count(70, alphanumeric) < theirs {
			within = []*passage{&passages[i]}
		}
		for _, p := range within {
			p.words = nil
		}
	}
	return slices.DeleteFunc(passages, func(p passage) bool { return p.words == nil })
}

// unspaced reports whether r is of a script that puts no spaces between words.
func unspaced(r rune) bool {
	return unicode.Is(unicode.Thai, r) || columns(string(r)) == 2 && !unicode.Is(unicode.Hangul, r)
}

// columns is the width of text in a terminal.
func columns(text string) (n int) {
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}

// spell joins the words of p.
func (p passage) spell() string {
	var text []rune
	for _, w := range p.words {
		next := []rune(w.text)
		if len(text) > 0 && (!unspaced(text[len(text)-1]) || !unspaced(next[0])) {
			text = append(text, ' ')
		}
		text = append(text, next...)
	}
	return correct(p.respace(string(text)))
}

// layOut writes passages as lines of text. Those that start under each other in
// the picture do so in the text, and wide empty spaces shrink.
func layOut(passages []passage) string {
	if len(passages) == 0 {
		return ""
	}
	for i, p := range passages {
		passages[i].text = p.spell()
	}
	type row struct {
		text        strings.Builder
		top, bottom int
	}
	var rows []*row
	rowOf := map[*line]*row{}
	for _, p := range passages {
		if rowOf[p.line] == nil {
			rowOf[p.line] = &row{top: p.place().Min.Y}
			rows = append(rows, rowOf[p.line])
		}
		r := rowOf[p.line]
		r.top, r.bottom = min(r.top, p.place().Min.Y), max(r.bottom, p.place().Max.Y)
	}

	const widestStep = 8
	advance := characterWidth(passages)
	slices.SortStableFunc(passages, func(a, b passage) int { return cmp.Compare(a.place().Min.X, b.place().Min.X) })
	for column, last := 0, passages[0].place().Min.X; len(passages) > 0; {
		left, n := passages[0].place().Min.X, 0
		column += min(int(math.Round(float64(left-last)/advance)), widestStep)
		start := column
		for ; n < len(passages) && float64(passages[n].place().Min.X-left) < 0.6*advance; n++ {
			if used := columns(rowOf[passages[n].line].text.String()); used > 0 {
				start = max(start, used+2)
			}
		}
		for _, p := range passages[:n] {
			text := &rowOf[p.line].text
			text.WriteString(strings.Repeat(" ", max(start-columns(text.String()), min(text.Len(), 1))) + p.text)
		}
		column, last, passages = start, left, passages[n:]
	}

	slices.SortStableFunc(rows, func(a, b *row) int { return cmp.Compare(a.top+a.bottom, b.top+b.bottom) })
	var text strings.Builder
	for i, r := range rows {
		if i > 0 {
			text.WriteByte('\n')
			if float64(r.top-rows[i-1].bottom) > 2.6*advance {
				text.WriteByte('\n')
			}
		}
		text.WriteString(r.text.String())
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
func characterWidth(passages []passage) float64 {
	var widths []float64
	for _, p := range passages {
		n := columns(p.text)
		// A passage lacks the space before its first character and after its last.
		widths = append(widths, slices.Repeat([]float64{float64(p.place().Dx()) / (float64(n) - 0.2)}, n)...)
	}
	slices.Sort(widths)
	return max(widths[len(widths)/2], 1)
}
