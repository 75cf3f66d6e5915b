package document

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// chunkBytes is about the text of a chunk: what a common window's excerpt takes.
const chunkBytes = 128 << 10

// An Index says which chunks of a document hold which sections, so that an excerpt
// loads only those that it needs.
type Index struct {
	Unit     string `json:"unit"`
	Sections int    `json:"sections"`
	// Chunks has the numbers of each chunk's first and last section.
	Chunks [][2]int `json:"chunks"`
	Traits
}

// A Chunk is a run of sections, of which the first and the last may be partial.
type Chunk struct {
	Sections []Section `json:"sections"`
	// MidBlock means that it opens with the rest of the previous chunk's last block.
	MidBlock bool `json:"mid_block,omitzero"`
}

// Split divides a document into chunks, which share its text.
func (d *Document) Split() (Index, []Chunk) {
	const blockBytes = 32 // so that empty blocks fill a chunk too
	chunks, room := []Chunk{{}}, chunkBytes
	add := func(section int, b Block, midBlock bool) {
		if room <= 0 {
			chunks, room = append(chunks, Chunk{MidBlock: midBlock}), chunkBytes
		}
		c := &chunks[len(chunks)-1]
		if n := len(c.Sections); n == 0 || c.Sections[n-1].Number != section {
			c.Sections = append(c.Sections, Section{Number: section, File: d.Sections[section-1].File})
		}
		last := &c.Sections[len(c.Sections)-1]
		last.Blocks = append(last.Blocks, b)
		room -= blockBytes + len(b.Text)
	}
	for i, s := range d.Sections {
		for _, b := range s.Blocks {
			midBlock := false
			for b.Figure == "" && len(b.Text) > chunkBytes {
				end := chunkBytes
				for end > chunkBytes-utf8.UTFMax && !utf8.RuneStart(b.Text[end]) {
					end--
				}
				add(i+1, Block{Text: b.Text[:end]}, midBlock)
				b.Text, midBlock, room = b.Text[end:], true, 0
			}
			add(i+1, b, midBlock)
		}
	}
	x := Index{Unit: d.Unit, Traits: d.Traits, Sections: len(d.Sections), Chunks: make([][2]int, len(chunks))}
	for i, c := range chunks {
		if n := len(c.Sections); n > 0 {
			x.Chunks[i] = [2]int{c.Sections[0].Number, c.Sections[n-1].Number}
		}
	}
	return x, chunks
}

// Load returns as much of the document as [Document.Excerpt] needs for the same
// arguments. Its other sections are empty.
func (x Index) Load(p Pages, tokens int, chunk func(i int) (Chunk, error)) (*Document, error) {
	d := &Document{Unit: x.Unit, Traits: x.Traits, Sections: make([]Section, x.Sections)}
	asked := x.selected(p, x.Sections)
	if p.question != "" {
		tokens = math.MaxInt
	}
	// An excerpt may go a figure and a few lines past its budget.
	left := budgetOf(tokens) + 2*figureWeight
	var split *Block // the last block so far, whose text is being put together
	var parts []string
	join := func() {
		if len(parts) > 1 {
			split.Text = strings.Join(parts, "")
		}
	}
	loaded := 0
	for ; loaded < len(x.Chunks) && left >= 0; loaded++ {
		span := x.Chunks[loaded]
		if next, _ := slices.BinarySearch(asked, span[0]); next == len(asked) || asked[next] > span[1] {
			continue
		}
		c, err := chunk(loaded)
		if err != nil {
			return nil, err
		}
		for j, s := range c.Sections {
			if _, wanted := slices.BinarySearch(asked, s.Number); !wanted {
				continue
			}
			d.Sections[s.Number-1].File = s.File
			blocks := &d.Sections[s.Number-1].Blocks
			for k, b := range s.Blocks {
				left -= b.weight()
				if c.MidBlock && j == 0 && k == 0 {
					parts = append(parts, b.Text)
					continue
				}
				join()
				*blocks = append(*blocks, b)
				split, parts = &(*blocks)[len(*blocks)-1], append(parts[:0], b.Text)
			}
		}
	}
	join()
	left = budgetOf(tokens)/2 + leastShown
	var tail []Section
	for i := len(x.Chunks) - 1; x.KeepsTail && p.spans == nil && i >= loaded && left >= 0; i-- {
		c, err := chunk(i)
		if err != nil {
			return nil, err
		}
		for _, s := range c.Sections {
			left -= weighBlocks(s.Blocks)
		}
		tail = slices.Concat(c.Sections, tail)
	}
	for _, s := range tail {
		d.Sections[s.Number-1].Blocks = append(d.Sections[s.Number-1].Blocks, s.Blocks...)
	}
	return d, nil
}
