package pagelayout

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A phrase is words that were drawn one after the other on a line.
type phrase struct {
	Word
	words []Word
	order int     // its place among the page's phrases, as drawn
	pitch float64 // the width of every character, if they are all alike
}

func newPhrase(words []Word, order int) phrase {
	p := phrase{words: words, order: order, pitch: pitch(words)}
	texts := make([]string, len(words))
	for i, w := range words {
		p.Box, texts[i] = p.Union(w.Box), w.Text
	}
	p.Text = strings.Join(texts, " ")
	return p
}

// phrases joins the words of a line, up to a rule or a gap wider than any space.
func phrases(words []Word, r rules) []phrase {
	var all []phrase
	for len(words) > 0 {
		n, box := 1, words[0].Box
		for ; n < len(words); n++ {
			before, w := words[n-1], words[n]
			gap, size := w.Left-box.Right, max(w.Height(), before.Height())
			if n == 1 && isBullet(before.Text) {
				size *= 3
			} else if endsSentence(before.Text) {
				size *= 2
			}
			if !sameLine(box, w.Box) || gap > size || w.Right < box.Left-size || slices.ContainsFunc(r.upright, divides(box, w.Box)) {
				break
			}
			box = box.Union(w.Box)
		}
		all, words = append(all, newPhrase(words[:n], len(all))), words[n:]
	}
	return all
}

// endsSentence spots the words after which justified text has its widest spaces.
func endsSentence(word string) bool {
	stem := strings.TrimRight(word, ".,;!?")
	last, _ := utf8.DecodeLastRuneInString(stem)
	return stem != word && unicode.IsLower(last)
}

var numbering = regexp.MustCompile(`^\(?(\d[\d.]{0,2}|\pL|[ivxIVX]{2,3})[.)]$`)

func isBullet(word string) bool {
	r, size := utf8.DecodeRuneInString(word)
	if size == len(word) {
		return strings.ContainsRune("•◦▪■●○‣·", r) || unicode.Is(unicode.Co, r)
	}
	return len(word) <= 4 && strings.ContainsAny(word[len(word)-1:], ".)") && numbering.MatchString(word)
}

// isProse reports whether a phrase is long enough to be a line of running text.
func isProse(p phrase) bool { return p.Width() > 11*p.Height() }

// isUnder reports whether b is the next line of the paragraph or cell that has a.
func isUnder(a, b phrase) bool {
	return !sameLine(a.Box, b.Box) && b.Top > a.Top && b.Top-a.Bottom < b.Height()*0.6 && a.Overlap(b.Box).Width() > 0
}
