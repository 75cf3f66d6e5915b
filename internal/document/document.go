// Package document turns the files that people attach into text for a model:
// PDF, Office files, HTML, plain text, and containers such as mail and archives.
// It tells what a file is, divides its text into sections that a page range or a
// question can reach, and cuts them to a budget. Pictures inside a document are
// handed out as bytes, unread.
package document

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Document is a converted file. It can be stored as JSON.
type Document struct {
	// Unit names a section for people: "page", "slide", "sheet", "section" or "part".
	Unit     string    `json:"unit"`
	Sections []Section `json:"sections"`
	Traits
}

// Traits say how a document is excerpted.
type Traits struct {
	// Caveat is a line that opens every excerpt.
	Caveat string `json:"caveat,omitzero"`
	// KeepsTail is set if most of it, to the end, is a plain text: the last block of each section.
	KeepsTail bool `json:"keeps_tail,omitzero"`
	// Extras are in order.
	Extras []Extra `json:"extras,omitzero"`
}

// An Extra is a run of sections that is left out unless it is asked for, such as a sheet's formulas.
type Extra struct {
	What  string `json:"what"`
	First int    `json:"first"`
	Last  int    `json:"last"`
}

// A Section is what a page range selects. The text of a page, slide or sheet
// opens with its own mark, such as "[Page 3]".
type Section struct {
	Number int     `json:"number"` // from 1
	Blocks []Block `json:"blocks"`
	// File names the file inside the document that it comes from, if any.
	File string `json:"file,omitzero"`
}

// A Block is text, which carries its own line ends, or a picture.
type Block struct {
	// Text is a short label, such as "page 3 (scanned)", when Figure is set.
	Text string `json:"text"`
	// Figure is a reference for [Converter.Figure].
	Figure string `json:"figure,omitempty"`
	// Line is the number of its first line in a plain text, or 0.
	Line int `json:"line,omitzero"`
}

// A weight estimates what text costs a model, in quarters of a token.
type weight int

const (
	token         weight = 4
	figureWeight         = 1600 * token
	sectionWeight        = 2000 * token // where a file has no pages of its own
)

func (b Block) weight() weight {
	if b.Figure != "" {
		return figureWeight
	}
	return weigh(b.Text)
}

func weighBlocks(blocks []Block) (w weight) {
	for _, b := range blocks {
		w += b.weight()
	}
	return w
}

func runeWeight(r rune) weight {
	switch {
	case r == ' ' || 'a' <= r|0x20 && r|0x20 <= 'z':
		return 1
	case r < 0x2E80: // digits, punctuation and other alphabets
		return 2
	default: // Chinese, Japanese, Korean and emoji
		return token
	}
}

func weigh(text string) (w weight) {
	for _, r := range text {
		w += runeWeight(r)
	}
	return w
}

// head returns the start of text that fits in room. It ends with a line, or
// failing that a word, unless that would waste half the room.
func head(text string, room weight) string {
	for i, r := range text {
		if room -= runeWeight(r); room >= 0 {
			continue
		}
		for _, ends := range []string{"\n", " ,。"} {
			if at := strings.LastIndexAny(text[:i], ends); at >= i/2 {
				_, size := utf8.DecodeRuneInString(text[at:])
				return text[:at+size]
			}
		}
		return text[:i]
	}
	return text
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
