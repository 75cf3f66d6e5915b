// Package document turns the files that people attach into text for a model:
// PDF, Word, PowerPoint, Excel, HTML and plain text. It tells what a file is,
// divides its text into sections that a page range can reach, and cuts them to
// a budget. Pictures inside a document are handed out as bytes, unread.
package document

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/lendeye/lendeye/internal/wording"
)

// A Document is a converted file. It can be stored as JSON.
type Document struct {
	// Unit names a section for people: "page", "slide", "sheet", "section" or "part".
	Unit     string    `json:"unit"`
	Sections []Section `json:"sections"`
}

// A Section is what a page range selects. The text of a page, slide or sheet
// opens with its own mark, such as "[Page 3]".
type Section struct {
	Number int     `json:"number"` // from 1
	Blocks []Block `json:"blocks"`
}

// A Block is text, which carries its own line ends, or a picture.
type Block struct {
	// Text is a short label, such as "page 3 (scanned)", when Figure is set.
	Text string `json:"text"`
	// Figure is a reference for [Converter.Figure].
	Figure string `json:"figure,omitempty"`
}

// An Excerpt is the part of a document that was asked for and fits a budget.
type Excerpt struct {
	// Blocks has no two text blocks in a row.
	Blocks []Block
	// Shown and Omitted are page ranges, as [ParsePages] reads them. Omitted is
	// what the budget cut, or empty.
	Shown, Omitted string
	// Partial is set when the one section shown did not fit whole. Its text says so.
	Partial bool
	// Total counts the sections of the whole document.
	Total int
}

// Excerpt returns as many of the sections in p as fit in a budget of tokens,
// and at least the start of the first.
func (d *Document) Excerpt(p Pages, tokens int) (Excerpt, error) {
	e := Excerpt{Total: len(d.Sections)}
	asked := p.numbers(e.Total)
	if len(asked) == 0 {
		return Excerpt{}, wording.NoSuchSection(d.Unit, p.String(), e.Total)
	}
	var blocks []Block
	budget := weight(min(tokens, 1<<28)) * token
	left, shown := budget, 0
	for i, n := range asked {
		section := d.Sections[n-1].Blocks
		if i > 0 && n != asked[i-1]+1 && (d.Unit == "part" || d.Unit == "section") {
			section = append([]Block{{Text: wording.Skipping(d.Unit, n)}}, section...)
		}
		for _, b := range section {
			left -= b.weight()
		}
		if left < 0 && i > 0 {
			break
		}
		if left < 0 {
			section, e.Partial = start(section, budget)
		}
		blocks, shown = append(blocks, section...), i+1
	}
	if e.Partial {
		blocks = append(blocks, Block{Text: wording.SectionCut(d.Unit, asked[0])})
	}
	e.Blocks, e.Shown, e.Omitted = joinText(blocks), ranges(asked[:shown]), ranges(asked[shown:])
	return e, nil
}

// start returns the start of a section that is too large for room, and whether
// any of it was cut. However little room there is, it keeps a few lines, or a
// picture that comes before them: a scanned page is nothing without it.
func start(blocks []Block, room weight) (kept []Block, cut bool) {
	const least = 64 * token
	room = max(room, least)
	var used weight
	for i, b := range blocks {
		switch w := b.weight(); {
		case used+w <= room, b.Figure != "" && used < least:
			used += w
		case b.Figure == "":
			return append(blocks[:i:i], Block{Text: head(b.Text, room-used)}), true
		default:
			return blocks[:i], true
		}
	}
	return blocks, false
}

func joinText(blocks []Block) []Block {
	var joined []Block
	var text strings.Builder
	for i, b := range blocks {
		if b.Figure != "" {
			joined = append(joined, b)
			continue
		}
		text.WriteString(b.Text)
		if i == len(blocks)-1 || blocks[i+1].Figure != "" {
			joined = append(joined, Block{Text: text.String()})
			text.Reset()
		}
	}
	return joined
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
