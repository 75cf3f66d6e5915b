package document

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// terms are the words of a question that are searched for, in lower case.
type terms []term

type term struct {
	text string
	// whole is set for a number or a short word, which does not count inside another.
	whole bool
}

// A termSet has a bit for each term.
type termSet uint64

const mostTerms = 64

// commonWords would be rare, and so count for much, in a log or a table.
const commonWords = " a about an and any are as at be by can could did do does for from had has have how i in is it its me of on or " +
	"please say says show tell that the their there this to was were what when where which who why will with you "

// newTerms takes words without their English endings, and scripts without spaces as pairs of characters.
func newTerms(question string) (all terms) {
	add := func(t term) {
		if len(all) < mostTerms && !slices.Contains(all, t) {
			all = append(all, t)
		}
	}
	rest := []rune(strings.ToLower(head(question, sectionWeight)))
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && isWordRune(rest[n]) == isWordRune(rest[0]) && isUnspaced(rest[n]) == isUnspaced(rest[0]) {
			n++
		}
		switch word := string(rest[:n]); {
		case isUnspaced(rest[0]):
			for i := range max(1, n-1) {
				add(term{text: string(rest[i:min(i+2, n)])})
			}
		case isWordRune(rest[0]) && !strings.Contains(commonWords, " "+word+" "):
			add(term{stem(word), n < 4 || unicode.IsDigit(rest[0])})
		}
		rest = rest[n:]
	}
	return all
}

func stem(word string) string {
	for _, ending := range []string{"ing", "ies", "ed", "es", "s"} {
		if short, ok := strings.CutSuffix(word, ending); ok && len(short) >= 4 {
			return short
		}
	}
	return word
}

func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func isWordRune(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !isUnspaced(r)
}

// in returns the terms that a text has.
func (all terms) in(text string) (found termSet) {
	text = strings.ToLower(text)
	for i, t := range all {
		if t.isIn(text) {
			found |= 1 << i
		}
	}
	return found
}

func (t term) isIn(text string) bool {
	for from := 0; ; {
		at := strings.Index(text[from:], t.text)
		if at < 0 || !t.whole {
			return at >= 0
		}
		before, _ := utf8.DecodeLastRuneInString(text[:from+at])
		from += at + len(t.text)
		if after, _ := utf8.DecodeRuneInString(text[from:]); !isWordRune(before) && !isWordRune(after) {
			return true
		}
	}
}

// all yields the index of each term in the set.
func (s termSet) all(yield func(int) bool) {
	for s != 0 && yield(bits.TrailingZeros64(uint64(s))) {
		s &= s - 1
	}
}
