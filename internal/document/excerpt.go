package document

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lendeye/lendeye/internal/wording"
)

// An Excerpt is the part of a document that was asked for and fits a budget.
type Excerpt struct {
	// Blocks has no two text blocks in a row.
	Blocks []Block
	// Shown and Omitted are page ranges, as [ParsePages] reads them. Omitted is
	// what the budget cut, or empty. Both are empty for a question's passages.
	Shown, Omitted string
	// Partial is set when the first section shown did not fit whole. Its text says so.
	Partial bool
	// Total counts the sections of the whole document.
	Total int
}

// shortDocument is as much as follows a question's passages whole.
const shortDocument = 2 * sectionWeight

func budgetOf(tokens int) weight { return weight(min(tokens, 1<<28)) * token }

// Excerpt returns as many of the sections in p as fit in a budget of tokens, and
// at least the start of the first. Unless sections are named, a plain text keeps
// its end too. With a question, it returns the passages that match, if any do.
func (d *Document) Excerpt(p Pages, tokens int) (Excerpt, error) {
	e := Excerpt{Total: len(d.Sections)}
	asked := d.selected(p, e.Total)
	if len(asked) == 0 {
		return Excerpt{}, wording.NoSuchSection(d.Unit, p.String(), e.Total)
	}
	budget, lead := budgetOf(tokens), d.Caveat
	if p.question != "" {
		found := d.passages(asked, p.question, budget)
		asked = d.selected(p.Asking(""), e.Total)
		switch {
		case found == "":
			lead += wording.NoPassages
		case d.fits(asked, min(shortDocument, budget-weigh(found))):
			lead += found + wording.WholeText
		default:
			e.Blocks = []Block{{Text: lead + found}}
			return e, nil
		}
	}
	var blocks, tail []Block
	if lead != "" {
		blocks = []Block{{Text: lead}}
	}
	end := len(asked) // where the tail's whole sections start
	if d.KeepsTail && p.spans == nil && !d.fits(asked, budget) {
		var first int
		tail, first = d.tail(budget / 2)
		end -= len(d.Sections) - first
		budget -= weighBlocks(tail)
	}
	left, shown := budget, 0
	for i, n := range asked[:end] {
		section := d.Sections[n-1].Blocks
		if i > 0 && p.spans != nil && n != asked[i-1]+1 && (d.Unit == "part" || d.Unit == "section") {
			section = append([]Block{{Text: wording.Skipping(d.Unit, n)}}, section...)
		}
		if left -= weighBlocks(section); left < 0 && i > 0 {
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
	e.Blocks = joinText(append(blocks, tail...))
	e.Shown, e.Omitted = ranges(slices.Concat(asked[:shown], asked[end:])), ranges(asked[shown:end])
	return e, nil
}

// selected lists the sections that p selects. Extras count only if they are named, or searched.
func (t Traits) selected(p Pages, total int) []int {
	numbers, extras := p.numbers(total), t.Extras
	if p.spans != nil || p.question != "" {
		return numbers
	}
	return slices.DeleteFunc(numbers, func(n int) bool {
		for len(extras) > 0 && extras[0].Last < n {
			extras = extras[1:]
		}
		return len(extras) > 0 && extras[0].First <= n
	})
}

func (d *Document) fits(sections []int, room weight) bool {
	for _, n := range sections {
		if room -= weighBlocks(d.Sections[n-1].Blocks); room < 0 {
			return false
		}
	}
	return true
}

// tail returns the end of a plain text that does not fit, after a mark, and the
// index of the first section that it has whole. It starts inside a section only
// if whole ones would waste half the room.
func (d *Document) tail(room weight) (blocks []Block, first int) {
	left := max(room, leastShown)
	for first = len(d.Sections); first > 1 && weighBlocks(d.Sections[first-1].Blocks) <= left; first-- {
		left -= weighBlocks(d.Sections[first-1].Blocks)
	}
	if left > room/2 {
		b := d.Sections[first-1].lastBlock()
		end := ending(b.Text, left)
		blocks = []Block{{Text: end, Line: b.Line + strings.Count(b.Text[:len(b.Text)-len(end)], "\n")}}
	}
	for _, s := range d.Sections[first:] {
		blocks = append(blocks, s.lastBlock())
	}
	return slices.Insert(blocks, 0, Block{Text: wording.SkippingToEnd(blocks[0].Line)}), first
}

// ending returns the end of text that fits in room. It starts with a line if it holds one.
func ending(text string, room weight) string {
	at := len(text)
	for at > 0 {
		r, size := utf8.DecodeLastRuneInString(text[:at])
		if room -= runeWeight(r); room < 0 {
			break
		}
		at -= size
	}
	if _, lines, _ := strings.Cut(text[at:], "\n"); lines != "" && at > 0 {
		return lines
	}
	return text[at:]
}

// leastShown is a few lines.
const leastShown = 64 * token

// start returns the start of a section that is too large for room, and whether
// any of it was cut. However little room there is, it keeps a few lines, or a
// picture that comes before them: a scanned page is nothing without it.
func start(blocks []Block, room weight) (kept []Block, cut bool) {
	room = max(room, leastShown)
	var used weight
	for i, b := range blocks {
		switch w := b.weight(); {
		case used+w <= room, b.Figure != "" && used < leastShown:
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
