package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A manuscript is Markdown on its way to being a [Document]. Its pictures stand
// in the text as pins, so that they keep their place through lists and tables.
type manuscript struct {
	doc      Document
	pictures []Block
	numbers  map[string]int // of pictures, by reference
	shown    map[int]bool
	size     int
}

// pin encloses a picture's number. Neither XML nor parsed HTML can hold it.
const pin = "\x00"

func newManuscript(unit string) *manuscript {
	return &manuscript{doc: Document{Unit: unit}, numbers: map[string]int{}, shown: map[int]bool{}}
}

func errTooMuchText() error { return tooLarge("%d MiB of text", maxText>>20) }

// picture returns the pin for a picture, to be put in the text.
func (m *manuscript) picture(ref, alt string) string {
	n, ok := m.numbers[ref]
	if !ok {
		n = len(m.pictures) + 1
		m.numbers[ref] = n
		m.pictures = append(m.pictures, Block{Text: labelled(fmt.Sprint("picture ", n), alt), Figure: ref})
	}
	return pin + strconv.Itoa(n) + pin
}

// labelled adds an author's description to a name, as one short line.
func labelled(name, description string) string {
	if description = oneLine(description); description == "" {
		return name
	}
	return name + ": " + strings.TrimSpace(head(description, 100*token))
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// blocks splits text at its pictures. A picture in a line of text is named there
// and follows the paragraph or table. One that was shown before is only named.
func (m *manuscript) blocks(text string) []Block {
	if !strings.Contains(text, pin) && strings.TrimSpace(text) != "" {
		return []Block{{Text: text}}
	}
	var blocks, waiting []Block
	var out strings.Builder
	flush := func() {
		if strings.TrimSpace(out.String()) != "" {
			blocks = append(blocks, Block{Text: out.String()})
		}
		out.Reset()
		blocks, waiting = append(blocks, waiting...), nil
	}
	for line := range strings.Lines(text) {
		pieces := strings.Split(line, pin)
		alone := len(pieces) == 3 && strings.TrimSpace(pieces[0]+pieces[2]) == ""
		for i, piece := range pieces {
			if i%2 == 0 {
				out.WriteString(piece)
				continue
			}
			n, _ := strconv.Atoi(piece)
			if m.shown[n] || !alone {
				fmt.Fprintf(&out, "[picture %d]", n)
			}
			if !m.shown[n] {
				m.shown[n], waiting = true, append(waiting, m.pictures[n-1])
			}
		}
		if waiting != nil && strings.TrimSpace(line) == "" {
			flush()
		}
	}
	flush()
	return blocks
}

// addWhole adds text as one section, however long.
func (m *manuscript) addWhole(text string) {
	m.size += len(text)
	m.doc.add(m.blocks(text)...)
}

// addDivided adds text as sections of about sectionWeight, divided before a
// heading where one is near. Each but the first opens with mark, and with the
// header of a table that it continues.
func (m *manuscript) addDivided(text, mark string) {
	m.size += len(text)
	var section strings.Builder
	var header tableTop
	var used weight
	inCode := false
	next := func() {
		m.doc.add(m.blocks(section.String())...)
		section.Reset()
		section.WriteString(mark + header.text)
		used = 0
	}
	for line := range strings.Lines(text) {
		inCode = inCode != strings.HasPrefix(line, "```")
		isRule := strings.HasPrefix(line, rule) && !inCode
		isHeading := strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "#"), " ") && !inCode
		if !strings.HasPrefix(line, "|") {
			header = tableTop{}
		}
		w := weigh(line) + weight(strings.Count(line, pin)/2)*figureWeight/2
		if used > 0 && line != "\n" && !isRule && (used+w > sectionWeight || isHeading && used > sectionWeight/2) {
			next()
		}
		if isHeading && mark == "" {
			m.doc.Unit = "section"
		}
		if !inCode {
			header.follow(line)
		}
		for w > sectionWeight {
			part := head(line, sectionWeight)
			if strings.Count(part, pin)%2 == 1 {
				part = line[:len(part)+strings.Index(line[len(part):], pin)+1]
			}
			if part == line {
				break
			}
			section.WriteString(part)
			line, w = line[len(part):], w-weigh(part)
			header = tableTop{}
			next()
		}
		section.WriteString(line)
		used += w
	}
	m.doc.add(m.blocks(section.String())...)
}

// A tableTop follows lines of text, and has the header of the table that they are in.
// That of a sheet is its letters and its first row.
type tableTop struct {
	text, previous string
	awaitsRow      bool
}

func (t *tableTop) follow(line string) {
	switch {
	case !strings.HasPrefix(line, "|"):
		t.text, t.awaitsRow = "", false
	case strings.HasPrefix(line, rule) && weigh(t.previous) < sectionWeight/2:
		t.text, t.awaitsRow = t.previous+line, strings.HasPrefix(t.previous, "| "+sheetCorner+" |")
	case t.awaitsRow:
		if t.awaitsRow = false; weigh(line) < sectionWeight/4 {
			t.text += line
		}
	}
	t.previous = line
}

// finish returns the document, which says so if it has nothing in it.
func (m *manuscript) finish() (*Document, error) {
	if m.size > maxText {
		return nil, errTooMuchText()
	}
	if !slices.ContainsFunc(m.doc.Sections, func(s Section) bool { return len(s.Blocks) > 0 }) {
		m.doc.Sections = nil
		m.doc.add(Block{Text: "[The file has no text or pictures.]\n"})
	}
	return &m.doc, nil
}

// rule starts the line under a table's header.
const rule = "| --- |"

// table writes rows as a Markdown table whose header is the first.
func table(rows [][]string) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	var out strings.Builder
	for i, row := range rows {
		if len(row) == 0 && i > 0 {
			continue
		}
		out.WriteString(tableRow(row, width, i == 0))
	}
	return out.String()
}

func tableRow(cells []string, width int, isHeader bool) string {
	const widestPadded = 64 // beyond it, padding a ragged table would outweigh its text
	var out strings.Builder
	for _, cell := range cells {
		var lines []string
		for line := range strings.Lines(cell) {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, rule) {
				lines = append(lines, line)
			}
		}
		out.WriteString("| " + strings.ReplaceAll(strings.Join(lines, "<br>"), "|", `\|`) + " ")
	}
	if isHeader || width <= widestPadded {
		out.WriteString(strings.Repeat("|  ", width-len(cells)))
	}
	out.WriteString("|\n")
	if isHeader {
		out.WriteString(strings.Repeat("| --- ", width) + "|\n")
	}
	return out.String()
}

// maxSpan bounds how many columns one merged cell may claim.
const maxSpan = 64

// merged returns what stands in the further cells that a merged one covers: its
// text again, so that each row reads alone, unless that is long.
func merged(text string) string {
	if len(text) > 100 {
		return "(merged)"
	}
	return text
}

func link(text, url string) string {
	if url == "" || strings.TrimSpace(text) == "" || text == url {
		return text
	}
	return "[" + text + "](" + url + ")"
}
