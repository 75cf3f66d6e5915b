package reading

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/lendeye/lendeye/internal/attachment"
)

// A standing is what the evidence says of an eye's answer. An eye may refuse, pass on an
// error or invent in any words, so its words are never looked for.
type standing uint8

const (
	// contradicted is an answer that lacks the text which is in the picture.
	contradicted standing = iota
	// unconfirmed is one too short to trust, with nothing to bear it out.
	unconfirmed
	confirmed
)

const (
	// enoughTerms is how many of OCR's terms it takes to contradict a long answer, and
	// mostTerms how many of them an answer is measured by.
	enoughTerms, mostTerms = 3, 80
)

// weigh judges an answer by its length and by the words that OCR is certain of.
func weigh(answer string, certain []string) standing {
	wanted := terms(certain)
	found, of := countIn(answer, wanted), min(len(wanted), mostTerms)
	short := len(answer) < attachment.ShortReading
	switch {
	case 4*found < of && (short || of >= enoughTerms):
		return contradicted
	case short && (of == 0 || 2*found < of):
		return unconfirmed
	}
	return confirmed
}

// successor returns what to store when a reading comes and another is stored, and how.
// Checkable means that both have to hold the picture's text.
func successor(old, r Record, checkable bool) (Record, mode) {
	if r.Method == attachment.ByOCR && old.Unconfirmed > 0 {
		return r, mode(checkable && weigh(old.Text, r.Certain) == contradicted)
	}
	doubtful := r.Unconfirmed > 0
	// Conversations that hold the words of an earlier answer keep their prefix if it agrees.
	if r.Method == old.Method && old.Unconfirmed > 0 && agree(old.Text, r.Text) && (doubtful || len(old.Text) >= attachment.ShortReading) {
		r = old
	}
	r.Unconfirmed = 0
	if doubtful {
		r.Unconfirmed = old.Unconfirmed + 1
	}
	reader := Info{Name: r.By, Method: r.Method, Version: r.Version}
	return r, mode(old.rank() > rankNote && r.rank() >= old.rank() && reader.betters(old))
}

// agree reports whether a later answer says much the same as an earlier one.
func agree(earlier, later string) bool {
	wanted := terms([]string{earlier})
	return earlier == later || len(wanted) > 0 && 2*countIn(later, wanted) >= len(wanted)
}

// terms returns the distinct runs of letters and digits that are too long to be in a
// text by chance.
func terms(words []string) (list []string) {
	for _, word := range words {
		for term := range strings.FieldsFuncSeq(strings.ToLower(word), isSeparator) {
			// Four Latin letters, three digits or two Chinese characters.
			if len(term) >= 4 && (utf8.RuneCountInString(term) >= 4 || len(term) >= 3*utf8.RuneCountInString(term)) ||
				len(term) == 3 && strings.Trim(term, "0123456789") == "" {
				list = append(list, term)
			}
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// countIn counts the terms that are in a text, however it is spaced, up to mostTerms.
func countIn(text string, terms []string) (n int) {
	text = strings.Join(strings.FieldsFunc(strings.ToLower(text), isSeparator), "")
	for i := 0; i < len(terms) && n < mostTerms; i++ {
		if strings.Contains(text, terms[i]) {
			n++
		}
	}
	return n
}

func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
}

// retryAt returns when an eye is next asked to confirm a reading: after half a minute,
// and then ten times as long after each try.
func (r Record) retryAt() time.Time {
	wait := 30 * time.Second
	for range min(r.Unconfirmed-1, 5) {
		wait *= 10
	}
	return r.At.Add(wait)
}
