package pdfium

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/lendeye/lendeye/internal/document/pagelayout"
)

// lineEndHyphen is what PDFium puts for a hyphen that ends a line.
const lineEndHyphen = 0xFFFE

// longestWord bounds the work of joining superscripts to a word.
const longestWord = 400

// A textPage is a page's characters, measured with their text upright.
type textPage struct {
	*File
	handle  uint64
	units   []uint16
	upright matrix
}

// words also returns the matrix that it measured them by.
func (f *File) words(page uint64) ([]pagelayout.Word, matrix) {
	t := textPage{File: f, handle: f.call("FPDFText_LoadPage", page)}
	defer f.call("FPDFText_ClosePage", t.handle)
	t.units = f.characters(t.handle)
	t.upright = f.placed(page, t.up())
	units, levels := t.units, t.levels()

	words := make([]pagelayout.Word, 0, len(units)/5)
	var stem, script string // of the last word, while it ends in a superscript
	for start := 0; start < len(units); start++ {
		if t.isSpace(start) {
			continue
		}
		last := start
		for last+1 < len(units) && !t.isSpace(last+1) && units[last] != lineEndHyphen && levels[last+1] == levels[start] {
			last++
		}
		from := t.box(start)
		to := from
		if last > start {
			to = t.box(last)
		}
		// PDFium runs a column of single characters together, as if it were vertical Chinese.
		if units[last] < unicode.MaxLatin1 && to.Top >= from.Bottom && to.Overlap(from).Width() > 0 {
			last, to = start, from
		}
		if units[last] == lineEndHyphen {
			units[last] = '-'
		}
		t.respell(start, last)
		w, isRaised := pagelayout.Word{Text: string(utf16.Decode(units[start : last+1])), Box: from.Union(to)}, levels[start] == raised
		switch n := len(words) - 1; {
		case isRaised && n >= 0 && len(words[n].Text) < longestWord:
			if script == "" {
				stem = words[n].Text
			}
			script += w.Text
			words[n].Text, words[n].Right = stem+"^"+bracketed(script), w.Right
		case script != "" && !isRaised && runsInto(words[n], w):
			words[n].Text, words[n].Right, script = words[n].Text+w.Text, w.Right, ""
		default:
			words, script = append(words, w), ""
		}
		start = last
	}
	return words, t.upright
}

// bracketed keeps 2^(n-1) apart from 2^n-1.
func bracketed(script string) string {
	if strings.LastIndexAny(script, "+-−/×") > 0 {
		return "(" + script + ")"
	}
	return script
}

// runsInto reports whether next follows w with no space, and cannot be misread as more of a number.
func runsInto(w, next pagelayout.Word) bool {
	return math.Abs(next.Left-w.Right) < next.Height()/8 && w.Overlap(next.Box).Height() > 0 && !unicode.IsDigit(rune(next.Text[0]))
}

// respell turns round Arabic and Hebrew letters that came in the order in which they stand.
func (t textPage) respell(start, last int) {
	isLetter := func(i int) bool {
		r := rune(t.units[i])
		return r >= 0x590 && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Inherited) && unicode.In(r, unicode.L, unicode.M)
	}
	for ; start < last; start++ {
		if !isLetter(start) {
			continue
		}
		end := start
		for end < last && isLetter(end+1) {
			end++
		}
		isReversed := t.box(start).Left < t.box(end).Left
		t.orderLigatures(start, end, isReversed)
		if isReversed {
			slices.Reverse(t.units[start : end+1])
		}
		start = end
	}
}

// orderLigatures puts lam before alef where one glyph draws both, or after it in
// letters that are yet to be reversed. PDFium turns them round with the rest of a line.
func (t textPage) orderLigatures(start, end int, isReversed bool) {
	const lam, alefs = 'ل', "اأإآ"
	for i := start; i < end; i++ {
		first, second := rune(t.units[i]), rune(t.units[i+1])
		if isReversed {
			first, second = second, first
		}
		if second == lam && strings.ContainsRune(alefs, first) && t.box(i) == t.box(i+1) {
			t.units[i], t.units[i+1] = t.units[i+1], t.units[i]
		}
	}
}

// up returns the quarter turns of most of the text.
func (t textPage) up() (up int) {
	var votes [4]int
	for i := 0; i < len(t.units); i += len(t.units)/16 + 1 {
		if !t.isSpace(i) {
			q := quarters(t.float("FPDFText_GetCharAngle", t.handle, uint64(i))) & 3
			if votes[q]++; votes[q] > votes[up] {
				up = q
			}
		}
	}
	return up
}

// A level says how a character stands to its neighbours.
type level byte

const (
	onLine  level = iota
	raised        // smaller and higher than the text before it
	leading       // and than the text after it, as a footnote's number is
)

func (t textPage) levels() []level {
	levels := make([]level, len(t.units))
	base, baseline, before := -1, 0.0, 0
	for i := 0; i < len(t.units); i++ {
		if t.isSpace(i) {
			continue
		}
		y, end := t.baseline(i), i
		if i == 0 || t.isSpace(i-1) {
			end = t.runEnd(i)
		}
		switch rise := baseline - y; {
		case base < 0 || math.Abs(rise) < 1 || !t.adjoin(before, i):
		case t.isAbove(i, base, rise):
			for ; i <= end; i++ {
				levels[i] = raised
			}
			i, before = end, end
			continue
		case levels[before] == onLine && t.isAbove(before, i, -rise):
			for j := before; j >= 0 && levels[j] == onLine && !t.isSpace(j) && t.baseline(j) == baseline; j-- {
				levels[j] = leading
			}
		}
		base, baseline, before, i = i, y, end, end
	}
	return levels
}

// runEnd returns the last character that is drawn in one go with i, or an earlier
// one. They share a size and a baseline, which saves measuring each.
func (t textPage) runEnd(i int) int {
	object := func(i int) uint64 { return t.call("FPDFText_GetTextObject", t.handle, uint64(i)) }
	end, run := i, object(i)
	for step := 1; end+step < len(t.units) && object(end+step) == run; step *= 2 {
		end += step
	}
	for t.isSpace(end) {
		end--
	}
	return end
}

func (t textPage) isAbove(small, large int, rise float64) bool {
	size := t.size(large)
	return size/4 < rise && rise < size*0.7 && t.size(small) < size*0.9
}

func (t textPage) adjoin(before, after int) bool {
	a := t.box(before)
	return math.Abs(t.box(after).Left-a.Right) < a.Height()/2
}

func (t textPage) isSpace(i int) bool { return t.units[i] == 0 || unicode.IsSpace(rune(t.units[i])) }

func (t textPage) box(i int) Box {
	t.call("FPDFText_GetLooseCharBox", t.handle, uint64(i), t.scratch)
	return t.resultBox(t.upright)
}

func (t textPage) baseline(i int) float64 {
	t.call("FPDFText_GetCharOrigin", t.handle, uint64(i), t.scratch, t.scratch+8)
	x, _ := t.memory.ReadFloat64Le(uint32(t.scratch))
	y, _ := t.memory.ReadFloat64Le(uint32(t.scratch) + 8)
	_, y = t.upright.point(x, y)
	return y
}

// size is the font's size on the page.
func (t textPage) size(i int) float64 {
	t.call("FPDFText_GetMatrix", t.handle, uint64(i), t.scratch)
	scale := math.Hypot(t.result(2), t.result(3))
	t.call("FPDFText_GetFontSize", t.handle, uint64(i))
	return scale * math.Float64frombits(t.stack[0])
}

// characters returns a UTF-16 unit for each of PDFium's character positions.
func (f *File) characters(text uint64) []uint16 {
	n := f.int("FPDFText_CountChars", text)
	if n <= 0 {
		return nil
	}
	buffer := f.alloc(2 * uint64(n+1))
	defer f.call("free", buffer)
	if f.int("FPDFText_GetText", text, 0, uint64(n), buffer) == n+1 {
		return f.units(buffer, n)
	}
	// The quick way left characters out, so its positions are not to be trusted.
	units := make([]uint16, n)
	for i := range units {
		switch r := f.call("FPDFText_GetUnicode", text, uint64(i)); {
		case r == 2:
			units[i] = lineEndHyphen
		case r > 0xFFFF:
			units[i] = unicode.ReplacementChar
		default:
			units[i] = uint16(r)
		}
	}
	return units
}
