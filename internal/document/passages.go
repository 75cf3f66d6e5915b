package document

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/lendeye/lendeye/internal/wording"
)

const (
	mostPassages = 20
	pieceWeight  = 150 * token // a longer line is searched in pieces
	piecesAround = 2
)

// A match is a piece of text that has some of a question's terms.
type match struct {
	section, block, piece int
	own, near             termSet // its terms, and those of the pieces beside it
	score                 float64
}

// passages returns the places in some sections that best match a question, as
// many as fit in room and in the document's order. Rare words count for more.
func (d *Document) passages(asked []int, question string, room weight) string {
	matches, pictures := d.search(asked, newTerms(question))
	if matches == nil {
		return ""
	}
	best := slices.MaxFunc(matches, func(a, b match) int { return cmp.Compare(a.score, b.score) }).score
	matches = slices.DeleteFunc(matches, func(m match) bool { return m.score < best/2 })
	// The last of the best is always among them, since a log's newest lines matter most.
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
	last := sort.Search(len(matches), func(i int) bool { return matches[i].score < best }) - 1
	newest := matches[last]
	copy(matches[1:], matches[:last])
	matches[0] = newest
	var chosen []match
	for _, m := range matches[:min(len(matches), mostPassages)] {
		if room -= weigh(d.passage(m, m.piece)); room < 0 && chosen != nil {
			break
		}
		chosen = append(chosen, m)
	}
	slices.SortFunc(chosen, func(a, b match) int { return cmp.Or(a.section-b.section, a.block-b.block, a.piece-b.piece) })
	var out strings.Builder
	out.WriteString(wording.Passages(len(chosen), len(matches), pictures))
	for i := 0; i < len(chosen); i++ {
		first := chosen[i]
		for i+1 < len(chosen) && chosen[i+1].section == first.section && chosen[i+1].block == first.block && chosen[i+1].piece-chosen[i].piece <= 2*piecesAround+1 {
			i++
		}
		out.WriteString(d.passage(first, chosen[i].piece))
	}
	return out.String()
}

// search scores each piece that has a term, and reports whether it passed any pictures.
func (d *Document) search(asked []int, terms terms) (matches []match, pictures bool) {
	counts, total := make([]int, len(terms)), 0
	for _, n := range asked {
		for j, b := range d.Sections[n-1].Blocks {
			if b.Figure != "" {
				pictures = true
				continue
			}
			for k, piece := range pieces(b.Text) {
				total++
				m := match{section: n, block: j, piece: k, own: terms.in(piece)}
				if m.own == 0 {
					continue
				}
				for i := range m.own.all {
					counts[i]++
				}
				if last := len(matches) - 1; last >= 0 && matches[last].section == n && matches[last].block == j && matches[last].piece == k-1 {
					m.near, matches[last].near = matches[last].own, matches[last].near|m.own
				}
				matches = append(matches, m)
			}
		}
	}
	rarity := make([]float64, len(terms))
	for i, n := range counts {
		rarity[i] = math.Log(1 + (float64(total-n)+0.5)/(float64(n)+0.5))
	}
	for at := range matches {
		m := &matches[at]
		for i := range m.own.all {
			m.score += rarity[i]
		}
		for i := range (m.near &^ m.own).all { // a sentence may run over a line's end
			m.score += rarity[i] / 3
		}
	}
	return matches, pictures
}

// pieces divides text into lines, and long lines further.
func pieces(text string) (all []string) {
	for line := range strings.Lines(text) {
		for len(line) > int(pieceWeight)/2 {
			piece := head(line, pieceWeight)
			all, line = append(all, piece), line[len(piece):]
		}
		if line != "" {
			all = append(all, line)
		}
	}
	return all
}

// passage writes the pieces from a match to the last, with those around them and their place.
func (d *Document) passage(m match, last int) string {
	s := d.Sections[m.section-1]
	b := s.Blocks[m.block]
	all := pieces(b.Text)
	from := max(0, m.piece-piecesAround)
	before, text := strings.Join(all[:from], ""), strings.TrimRight(strings.Join(all[from:min(len(all), last+piecesAround+1)], ""), "\n")
	firstLine := 0
	if b.Line > 0 {
		firstLine = b.Line + strings.Count(before, "\n")
	}
	place := wording.Passage(d.Unit, m.section, s.File, firstLine, firstLine+strings.Count(text, "\n"))
	if strings.HasPrefix(text, "|") {
		text = tableHeader(before) + text
	}
	return place + text + "\n\n"
}

// tableHeader returns the header of the table in which some text ends, if it does.
func tableHeader(text string) string {
	var header tableTop
	for line := range strings.Lines(text) {
		header.follow(line)
	}
	return header.text
}
