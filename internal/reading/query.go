package reading

import (
	"strings"
	"unicode/utf8"
)

// A snippet has up to snippetLength characters, and starts up to snippetLead before the word that was found.
const snippetLength, snippetLead = 160, 30

// A query is the words that a search asks for, in lower case.
type query []string

func newQuery(words string) query { return strings.Fields(strings.ToLower(words)) }

// without returns the words that a text lacks.
func (q query) without(text string) (missing query) {
	if len(q) == 0 {
		return nil
	}
	text = strings.ToLower(text)
	for _, word := range q {
		if !strings.Contains(text, word) {
			missing = append(missing, word)
		}
	}
	return missing
}

// snippet returns a line of a text, around the first of the words that it holds.
func (q query) snippet(text string) string {
	lower := strings.ToLower(text) // which has as many characters, but not as many bytes
	for _, word := range q {
		if before, _, found := strings.Cut(lower, word); found {
			if skip := utf8.RuneCountInString(before) - snippetLead; skip > 0 {
				return "…" + Snippet(string([]rune(text)[skip:]))
			}
			break
		}
	}
	return Snippet(text)
}

// Snippet returns the start of a text on one line.
func Snippet(text string) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		for _, r := range word + " " {
			if len(line) > snippetLength {
				return string(line[:snippetLength]) + "…"
			}
			line = append(line, r)
		}
	}
	return strings.TrimSpace(string(line))
}
