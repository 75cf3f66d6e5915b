package pagelayout

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isNumber reports whether text has digits, and no more letters than a unit or a footnote's mark.
func isNumber(text string) bool {
	digits, letters := 0, 0
	for _, r := range text {
		if unicode.IsDigit(r) {
			digits++
		} else if unicode.IsLetter(r) {
			if letters++; digits == 0 || letters > 2 {
				return false
			}
		}
	}
	return digits > 0
}

// isValue reports whether text is a number, or a sign that stands for the lack of one.
func isValue(text string) bool {
	return isNumber(text) || text != "" && utf8.RuneCountInString(text) <= 3 && !strings.ContainsFunc(text, unicode.IsLetter)
}

// isPrefix reports whether a sign belongs to the next word, however far off that is.
func isPrefix(sign, next string) bool {
	r, size := utf8.DecodeRuneInString(sign)
	return size == len(sign) && unicode.Is(unicode.Sc, r) && isValue(next)
}

func startsLower(text string) bool {
	r, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, "("))
	return unicode.IsLower(r)
}

var caption = regexp.MustCompile(`^(?i:(?:tab(?:le|elle|leau|la|ella|ela|el|\.)|exhibit|fig(?:ure|\.)|chart|таблица|表|图|図) ?[A-Z]{0,3}[-.]?\d|(?:notes?|sources?):)`)

// isCaption reports whether a line opens a table's title or its notes.
func (l line) isCaption() bool { return caption.MatchString(l.phrases[0].Text) }

// withoutLeaders drops the rows of dots that lead the eye from a label to its values.
func withoutLeaders(words []Word) (kept []Word) {
	isDot := func(i int) bool { return 0 <= i && i < len(words) && isDots(words[i].Text) }
	for i, w := range words {
		stem := strings.TrimRight(w.Text, ".…")
		switch dots := len(w.Text) - len(stem); {
		case stem == "" && (dots > 3 || isDot(i-1) || isDot(i+1)):
			continue
		case dots > 3, dots > 0 && isDot(i+1) && isDot(i+2):
			w.Text, w.Right = stem, w.Right-min(float64(dots)*w.Height()/4, w.Width()*float64(dots)/float64(len(w.Text)))
		}
		kept = append(kept, w)
	}
	return kept
}

// isItem reports whether two texts are a list's bullet or number and its item, which are no cells.
func isItem(mark, text string) bool {
	isSign := utf8.RuneCountInString(mark) == 1 && isValue(mark) && !isNumber(mark)
	return (isSign || isBullet(mark)) && !isValue(text)
}

func isDots(text string) bool { return strings.Trim(text, ".…") == "" }

// leadsToPage reports whether a line ends in a row of dots and one word, as in a table of contents.
func (l line) leadsToPage() bool {
	var words []Word
	for _, p := range l.phrases {
		words = append(words, p.words...)
	}
	n := len(words)
	return n > 2 && (strings.HasSuffix(words[n-2].Text, "...") || isDots(words[n-2].Text) && isDots(words[n-3].Text))
}
