package ppocr

import (
	"image"
	"slices"
	"strings"
	"unicode"
)

// isIcon reports whether a line is a drawing that was read as a character or two.
// Amid Chinese or Japanese, one of their characters may stand alone.
func (l *line) isIcon(amidCJK bool) bool {
	text, sure, detected := spell(l.glyphs), confidence(l.glyphs), l.likelihood >= 0.7
	switch {
	case l.lettered():
		return false
	case l.cell != nil && text != "" && isNumber(text) && sure >= certainty:
		return false
	case l.scrap() && (!detected || sure < unquestioned), l.lead == nil && !detected && !strings.ContainsFunc(text, isAlphanumeric):
		return true
	case len(l.glyphs) != 1:
		return !l.legible() && (l.likelihood == 0 || sure < sense)
	case strings.ContainsFunc(text, isCJK):
		return !amidCJK || sure < 0.99
	case l.lead != nil && among(l.glyphs[0], "0123456789{}[]()<>+-=|$%#*"):
		return sure < 0.5
	}
	return sure < certainty || !among(l.glyphs[0], alphanumeric)
}

// lettered reports whether a line has the look of a word or more, whatever was read in it.
func (l *line) lettered() bool {
	if l.cell != nil && len(l.cell.Shapes) < 4 {
		return false
	}
	return l.likelihood >= 0.75 && l.box.width >= 1.3*l.box.height
}

// unread returns the share of a line in which nothing was read.
func (l *line) unread() float64 {
	if l.cell == nil {
		return 1 - min(float64(len(l.glyphs))*1.2*l.box.height/l.box.width, 1)
	}
	letters := slices.DeleteFunc(l.letters(), func(r image.Rectangle) bool { return 2*r.Dy() < l.size })
	return float64(max(len(letters)-partsOf(l.glyphs), 0)) / float64(max(len(letters), 1))
}

// gibberish reports whether so little of a line was read, or so badly, that the rest would mislead.
// The recognisers skip the letters that they do not know, and guess at those that look familiar.
func (l *line) gibberish() bool {
	sure, unread := confidence(l.glyphs), l.unread()
	greek := len(slices.DeleteFunc([]rune(spell(l.glyphs)), func(r rune) bool { return !unicode.Is(unicode.Greek, r) }))
	return l.lettered() && (sure < sense || unread > 0.55 || sure < 0.9 && (unread > 0.25 || greek >= 3))
}

// dropGuesses takes out of a line the few Chinese characters that were guessed at for letters of another script.
func (l *line) dropGuesses() {
	guesses := slices.DeleteFunc(slices.Clone(l.glyphs), func(g glyph) bool { return !strings.ContainsFunc(g.Text, isCJK) })
	if len(guesses) <= 3 && confidence(guesses) < unquestioned {
		l.glyphs = trim(slices.DeleteFunc(l.glyphs, func(g glyph) bool { return slices.Contains(guesses, g) }))
	}
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isCJK(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }

// legible reports whether a line is text beyond doubt.
func (l *line) legible() bool { return confidence(l.glyphs) >= 0.85 && l.unread() <= 0.25 }

// scrap reports whether a line is a few characters far from any word, as any texture may seem to have.
func (l *line) scrap() bool { return len(l.glyphs) <= fewShapes && l.lead == nil }

// loneLetter reports whether a line is one letter, as each of a line on its side may seem.
func (l *line) loneLetter() bool {
	return len(l.glyphs) == 1 && strings.ContainsFunc(l.glyphs[0].Text, unicode.IsLetter)
}
