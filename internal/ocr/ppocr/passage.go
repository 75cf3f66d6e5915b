package ppocr

import (
	"image"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/width"

	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/ocr/layout"
	"github.com/lendeye/lendeye/internal/wording"
)

// The confidences, from 0 to 1.
const (
	// certainty is the least of each character in a word that an eye's answer is checked by.
	certainty = 0.95
	// trust is the least of each character in an identifier that is not marked.
	trust = 0.75
	// sense is the least, on average, of a line that is more than gibberish.
	sense = 0.75
)

// illegibleWord is how many letters' width of unread ink is a word, and not an icon.
const illegibleWord = 3

// cyrillic matches what is made of a word whose letters all look Latin, and some of its small ones like capitals.
var cyrillic = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[ABEKMHOPCTXaeopcxy]+[aeopcxy][BHKMT][BHKMTaeopcxy]*[.,:!?]?$`)
})

// passagesOf settles what the lines say.
func passagesOf(lines []*line) (passages []layout.Passage) {
	amidCJK := slices.ContainsFunc(lines, func(l *line) bool {
		return len(slices.DeleteFunc(slices.Clone(l.glyphs), func(g glyph) bool { return g.Confidence < certainty || !strings.ContainsFunc(g.Text, isCJK) })) > 1
	})
	for _, l := range lines {
		if !amidCJK {
			l.dropGuesses()
		}
	}
	lines = slices.DeleteFunc(lines, func(l *line) bool { return l.isIcon(amidCJK) })
	align(lines)
	for _, l := range lines {
		l.measure()
	}
	compare(lines)
	tallest := 0
	for _, l := range lines {
		if l.legible() {
			tallest = max(tallest, l.bounds().Dy())
		}
	}
	for _, l := range lines {
		// What only the detector found, with no letter in it and taller than any text, is a shape such as a chart's bars.
		shape := l.cell == nil && len(l.glyphs) == 0 && tallest > 0 && l.bounds().Dy() > tallest
		if p := l.passage(); p.Text != "" && !shape {
			passages = append(passages, p)
		}
	}
	return passages
}

// bounds returns where a line's letters are.
func (l *line) bounds() image.Rectangle {
	if l.cell == nil {
		return l.area().Inset(int(l.box.height / 6))
	}
	b := l.cell.Ink.Rect.Inset(1)
	return b.Union(image.Rect(b.Min.X, l.baseline()-l.size, b.Max.X, l.baseline()))
}

func (l *line) passage() layout.Passage {
	p := layout.Passage{Box: l.bounds()}
	if l.gibberish() {
		p.Text, p.Illegible = wording.Illegible, true
		return p
	}
	finish := layout.Plain
	if !strings.ContainsFunc(spell(l.glyphs), isCJK) {
		finish = func(text string) string { return layout.Plain(width.Fold.String(text)) }
	}
	var words []string
	gapped := 0
	for first, i := 0, 0; i <= len(l.chars); i++ {
		if i < len(l.chars) && !isSpace(l.chars[i].glyph) {
			continue
		}
		w := word(l.chars[first:i])
		text := finish(w.text())
		switch first = i + 1; {
		case text == "" && len(w) >= illegibleWord && (l.lettered() || !l.monospaced), cyrillic().MatchString(text):
			text, p.Illegible = wording.Illegible, true
		case w.gapped(l.monospaced):
			p.Unsure, gapped = append(p.Unsure, text), gapped+1
		case w.unsure(text):
			p.Unsure = append(p.Unsure, strings.Trim(text, `,.;:"'`))
		case w.confidence() >= certainty && text != "":
			p.Certain = append(p.Certain, text)
		}
		if text != "" && text != wording.Illegible {
			p.Words = append(p.Words, measure.Word{Box: l.place(first-1-len(w), i, p.Box), Text: text})
		}
		if text != "" || len(w) == 0 && l.monospaced {
			words = append(words, text)
		}
	}
	p.Text = strings.TrimSpace(strings.Join(words, " "))
	p.Illegible = p.Illegible || gapped >= 2
	return p
}

// place returns where some of a line's characters are, given where the line is.
func (l *line) place(first, end int, whole image.Rectangle) image.Rectangle {
	reach := 0.45 * l.box.height
	from, to := l.chars[first].X-reach, l.chars[end-1].X+reach
	if first >= 2 && !isSpace(l.chars[first-2].glyph) {
		from = max(from, (l.chars[first-2].X+l.chars[first].X)/2)
	}
	if end+1 < len(l.chars) && !isSpace(l.chars[end+1].glyph) {
		to = min(to, (l.chars[end-1].X+l.chars[end+1].X)/2)
	}
	r := l.box.bounds(from, to).Intersect(whole)
	if l.cell != nil {
		if inked := l.cell.Extent(r.Min.X, r.Max.X); !inked.Empty() {
			r.Min.X, r.Max.X = inked.Min.X, inked.Max.X
		}
	}
	return r
}

// A word is the characters between two spaces. One with no text is ink that was not read.
type word []char

func (w word) text() (text string) {
	for _, c := range w {
		text += c.Text
	}
	return text
}

// gapped reports whether ink within the word was not read. At the ends of a monospaced one, that is
// likely an icon or a part of a frame.
func (w word) gapped(monospaced bool) bool {
	read := func(c char) bool { return c.Text != "" }
	first := slices.IndexFunc(w, read)
	if first < 0 || !monospaced {
		return first >= 0 && slices.ContainsFunc(w, func(c char) bool { return !read(c) })
	}
	gap := slices.IndexFunc(w[first:], func(c char) bool { return !read(c) })
	return gap >= 0 && slices.ContainsFunc(w[first+gap:], read)
}

// confidence is the least of its letters and digits.
func (w word) confidence() float64 {
	least := 1.0
	for _, c := range w {
		if among(c.glyph, alphanumeric) || len(c.Text) > 1 {
			least = min(least, c.Confidence)
		}
	}
	return least
}

// identifier matches what cannot be put right from knowing the language: hashes, numbers, paths and names in code.
var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\w\d|\d\w|\w[_./:]\w|[a-z][A-Z]`) })

// unsure reports whether the word is an identifier with a character that is in doubt, or with a
// letter beside a digit that may be a digit itself.
func (w word) unsure(text string) bool {
	open := slices.ContainsFunc(w, func(c char) bool { return among(c.glyph, "lIO") && !c.settled })
	return identifier().MatchString(text) && (w.confidence() < trust || open && mixed().MatchString(text))
}
