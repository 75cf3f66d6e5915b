// Package pagelayout turns a page's positioned words and lines into paragraphs and
// tables. It is pure.
//
// A PDF nearly always draws its words in reading order. That order is kept where it
// can be, and positions recover what it does not say. Tables are taken out first:
// those in a frame of rules, and then those that only line up.
package pagelayout

import (
	"math"
	"slices"
	"strings"
)

// Content is what a page draws.
type Content struct {
	Words  []Word // in the order in which they are drawn
	Rules  []Box  // upright and level lines
	Shades []Shade
}

// A Word is a run of characters without a space. Its box is as high as its font.
type Word struct {
	Text string
	Box
}

// A Shade is a filled rectangle.
type Shade struct {
	Box
	Color uint32
}

// A Block is a paragraph or a table.
type Block struct {
	Text  string   // lines, each with its end
	Table [][]Cell // rows of one length
}

// A Cell is one place in a table.
type Cell struct {
	Text    string
	Repeats bool // it is a further place of a cell that spans several
}

// Blocks returns a page's paragraphs and tables in reading order. What lines up,
// but not clearly enough for a table, is text with its columns aligned by spaces.
func Blocks(c Content) []Block {
	r := newRules(c)
	all := untangle(phrases(c.Words, r))
	tables := framedTables(all, r)
	for _, column := range outsideParagraphs(without(all, tables), r) {
		tables = append(tables, alignedTables(column, r)...)
	}
	slices.SortFunc(tables, func(a, b found) int { return a.start() - b.start() })

	var parts []placed
	rest := indent(without(all, tables))
	for _, t := range tables {
		n, _ := slices.BinarySearchFunc(rest, t.start(), func(p phrase, order int) int { return p.order - order })
		parts, rest = append(append(parts, flow(rest[:n])...), placed{Block: t.Block, Box: t.lines.box()}), rest[n:]
	}
	return paragraphs(downwards(append(parts, flow(rest)...)))
}

// A found table is one with the lines that it was made of.
type found struct {
	Block
	lines lines
}

func (t found) start() int { return t.lines[0].phrases[0].order }

func without(all []phrase, tables []found) []phrase {
	taken := map[int]bool{}
	for _, t := range tables {
		for p := range t.lines.phrases() {
			taken[p.order] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(p phrase) bool { return taken[p.order] })
}

func flow(all []phrase) (parts []placed) {
	for _, b := range bands(stacks(all)) {
		parts = append(parts, placed{Block{Text: b.String() + "\n"}, b.box(), b[0][0].Height()})
	}
	return parts
}

// paragraphs joins texts that have no blank line between them.
func paragraphs(parts []placed) (blocks []Block) {
	var text strings.Builder
	for i, p := range parts {
		text.WriteString(p.Text)
		if i+1 == len(parts) || p.size == 0 || math.Abs(parts[i+1].Top-p.Bottom) >= parts[i+1].size*0.75 {
			blocks = append(blocks, Block{text.String(), p.Table})
			text.Reset()
		}
	}
	return blocks
}
