package reading

import (
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
)

// A standing is what the evidence says of an eye's answer. An eye may refuse, pass on an
// error or invent in any words, so its words are never looked for.
type standing uint8

const (
	// contradicted is an answer that lacks the text which is in the picture.
	contradicted standing = iota
	// unconfirmed is one that is too short to trust, or lacks the picture's few words.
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
	case 4*found < of, short && (of == 0 || 4*found < 3*of):
		return unconfirmed
	}
	return confirmed
}

// fallsShort reports whether an answer lacks more than a tenth of the words that OCR is certain of.
// That counts against a weak eye, which copies a line or two and invents the rest.
func fallsShort(answer string, certain []string) bool {
	wanted := terms(certain)
	wanted = wanted[:min(len(wanted), mostTerms)]
	return len(wanted) >= enoughTerms && 10*countIn(answer, wanted) < 9*len(wanted)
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

// retryAt returns when an eye is next asked to confirm a reading: after half a minute,
// and then ten times as long after each try.
func (r Record) retryAt() time.Time {
	wait := 30 * time.Second
	for range min(r.Unconfirmed-1, 5) {
		wait *= 10
	}
	return r.At.Add(wait)
}
