package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/wording"
)

// A tree is a converted file and the files inside it, before their sections are numbered.
type tree struct {
	text     *Document // nil for an archive
	branches []branch
}

// A branch is a member: converted, a picture, or unread for some reason.
type branch struct {
	*tree
	name, kind, ref string // the name is quoted
	size            int64
	isPicture       bool
	why             attachment.Reason
}

// listedTogether is how many members one section of a listing names.
const listedTogether = 60

// document lays a tree out as one document: a file's own text, a listing of its
// members, and then each of those in the same way.
func (t *tree) document() *Document {
	d := &Document{Unit: "part"}
	if t.text != nil {
		d.Unit, d.Caveat = t.text.Unit, t.text.Caveat
	}
	d.layOutTree(t, "", "")
	if last := t.last(); last != nil && last.KeepsTail {
		// A log keeps its tail in a container too, unless that would take the room of many other files.
		var before weight
		for _, s := range d.Sections[:len(d.Sections)-len(last.Sections)] {
			before += weighBlocks(s.Blocks)
		}
		d.KeepsTail = before == 0 || before <= 4*sectionWeight && len(last.Sections) > 10
	}
	return d
}

// last returns the text that a tree is laid out to end with, if it ends with one.
func (t *tree) last() *Document {
	if t.branches == nil {
		return t.text
	}
	if order := t.shortestFirst(); order != nil {
		return t.branches[order[len(order)-1]].last()
	}
	return nil
}

// layOutTree appends a tree, which is the member of that name and reference if they are set.
func (d *Document) layOutTree(t *tree, name, ref string) {
	first := len(d.Sections)
	if t.text != nil {
		d.include(t.text, name, ref)
		if t.branches == nil {
			return
		}
	}
	listing := len(d.Sections)
	for range max(1, (len(t.branches)+listedTogether-1)/listedTogether) {
		d.add()
	}
	if t.text != nil && len(t.text.selected(Pages{}, listing-first)) > 1 {
		d.Sections[first].add(fmt.Sprintf("\n[It holds %s, listed in pages \"%d\".]\n\n", count(len(t.branches), "other file"), listing+1))
	}
	places := make([]string, len(t.branches))
	for _, i := range t.shortestFirst() {
		b, start := t.branches[i], len(d.Sections)+1
		if b.isPicture {
			d.add(Block{Text: strings.Trim(b.name, `"`), Figure: ref + b.ref})
		} else {
			d.layOutTree(b.tree, b.name+enclose(" in ", name, ""), ref+b.ref)
		}
		places[i] = fmt.Sprintf("pages %q", pageRange(start, len(d.Sections)))
	}
	d.Sections[listing].add(fmt.Sprintf("[%s inside%s]\n", count(len(t.branches), "file"), enclose(" ", name, "")))
	for i, b := range t.branches {
		place := cmp.Or(places[i], "not read: "+string(b.why))
		d.Sections[listing+i/listedTogether].add(fmt.Sprintf("- %s%s: %s\n", b.name, b.summary(), place))
	}
}

// summary gives a member's kind and size, as far as they are known.
func (b branch) summary() string {
	if b.kind == "" && b.size == 0 {
		return ""
	}
	return " (" + enclose("", b.kind, ", ") + humanize.Bytes(uint64(b.size)) + ")"
}

// shortestFirst returns the branches that were read, the short ones before the
// long, so that one long file does not take the room of all the others.
func (t *tree) shortestFirst() (order []int) {
	lengths := make([]int, len(t.branches))
	for i, b := range t.branches {
		if b.tree != nil {
			order, lengths[i] = append(order, i), b.length()
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return lengths[i] - lengths[j] })
	return order
}

// length is about twice a branch's sections. A picture comes between one and two.
func (b branch) length() (n int) {
	switch {
	case b.isPicture:
		return 3
	case b.tree == nil:
		return 0
	case b.text != nil:
		n = 2 * len(b.text.Sections)
	}
	for _, inner := range b.branches {
		n += inner.length()
	}
	return n
}

// include appends a file's own sections, and says in the first which are given only on request.
func (d *Document) include(text *Document, name, ref string) {
	first := len(d.Sections)
	for i, s := range text.Sections {
		for j := range s.Blocks {
			s.Blocks[j].Figure = enclose(ref, s.Blocks[j].Figure, "")
		}
		if name != "" {
			heading := "\n[File " + name + "]\n" + text.Caveat
			if i > 0 {
				heading = "\n[File " + name + ", continued]\n"
			}
			s.Blocks, s.File = slices.Insert(s.Blocks, 0, Block{Text: heading}), name
			if text.Unit == "page" || text.Unit == "slide" {
				s.File = fmt.Sprintf("%s %d of %s", text.Unit, i+1, name)
			}
		}
		s.Number = len(d.Sections) + 1
		d.Sections = append(d.Sections, s)
	}
	for _, e := range text.Extras {
		e.First, e.Last = first+e.First, first+e.Last
		d.Extras = append(d.Extras, e)
		d.Sections[first].add(wording.OnRequest(e.What, pageRange(e.First, e.Last)))
	}
}

// join appends more of a file's own text.
func (d *Document) join(more *Document) {
	for _, e := range more.Extras {
		d.Extras = append(d.Extras, Extra{e.What, len(d.Sections) + e.First, len(d.Sections) + e.Last})
	}
	for _, s := range more.Sections {
		d.add(s.Blocks...)
	}
	d.Caveat = cmp.Or(d.Caveat, more.Caveat)
}

// addExtra appends text that is given only on request. Each of its sections opens with mark.
func (d *Document) addExtra(what, mark, text string) {
	if text == "" {
		return
	}
	first := len(d.Sections) + 1
	for _, s := range FromText(text).Sections {
		d.add(Block{Text: mark + s.Blocks[0].Text})
	}
	d.Extras = append(d.Extras, Extra{what, first, len(d.Sections)})
}

func (s *Section) add(text string) { s.Blocks = append(s.Blocks, Block{Text: text}) }

func (s *Section) lastBlock() Block { return s.Blocks[len(s.Blocks)-1] }

func pageRange(first, last int) string { return Pages{spans: []span{{first, last}}}.String() }
