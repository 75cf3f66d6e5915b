package document

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/wording"
)

const (
	mostPassages = 20
	pieceWeight  = 150 * token // a longer line is searched in pieces
	piecesAround = 2
)

// A match is the place of a piece of text that has some of a question's terms.
type match struct{ section, block, piece int }

func (a match) compare(b match) int {
	return cmp.Or(a.section-b.section, a.block-b.block, a.piece-b.piece)
}

// A group is the matches that have the same terms, and so the same score.
type group struct {
	own, near termSet // the terms in the piece, and only in those beside it
	score     float64
	count     int
	// kept has the last match, since a log's newest lines matter most, and then the earliest.
	kept []match
}

func (g *group) add(m match) {
	if g.count++; len(g.kept) < mostPassages {
		g.kept = append(g.kept, m)
		g.kept[len(g.kept)-1] = g.kept[0]
	}
	g.kept[0] = m
}

// passages returns the places in some sections that best match a question, as
// many as fit in room and in the document's order. Rare words count for more.
func (d *Document) passages(asked []int, question string, room weight) string {
	groups, pictures := d.search(asked, newTerms(question))
	if groups == nil {
		return ""
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.score, a.score) })
	var matches []match
	found := 0
	for _, g := range groups {
		if g.score >= groups[0].score/3 {
			matches, found = append(matches, g.kept...), found+g.count
		}
	}
	var chosen []match
	for _, m := range matches[:min(len(matches), mostPassages)] {
		if room -= weigh(d.passage(m, m.piece)); room < 0 && chosen != nil {
			break
		}
		chosen = append(chosen, m)
	}
	slices.SortFunc(chosen, match.compare)
	var out strings.Builder
	out.WriteString(wording.Passages(len(chosen), found, pictures))
	for i := 0; i < len(chosen); i++ {
		first := chosen[i]
		for i+1 < len(chosen) && chosen[i+1].section == first.section && chosen[i+1].block == first.block && chosen[i+1].piece-chosen[i].piece <= 2*piecesAround+1 {
			i++
		}
		out.WriteString(d.passage(first, chosen[i].piece))
	}
	return out.String()
}

// search groups and scores the pieces that have a term, and reports whether it passed any pictures.
func (d *Document) search(asked []int, terms terms) (groups []*group, pictures bool) {
	byTerms, total := map[[2]termSet]*group{}, 0
	for _, n := range asked {
		for j, b := range d.Sections[n-1].Blocks {
			if b.Figure != "" {
				pictures = true
				continue
			}
			sets := []termSet{0} // with an empty one at each end
			for _, piece := range pieces(b.Text) {
				sets = append(sets, terms.in(piece))
			}
			sets, total = append(sets, 0), total+len(sets)-1
			for k, own := range sets {
				if own == 0 {
					continue
				}
				key := [2]termSet{own, (sets[k-1] | sets[k+1]) &^ own}
				if byTerms[key] == nil {
					byTerms[key] = &group{own: own, near: key[1]}
					groups = append(groups, byTerms[key])
				}
				byTerms[key].add(match{n, j, k - 1})
			}
		}
	}
	score(groups, total)
	return groups, pictures
}

// score weighs each term by how few of all the pieces have it.
func score(groups []*group, pieces int) {
	var counts [mostTerms]float64
	for _, g := range groups {
		for i := range g.own.all {
			counts[i] += float64(g.count)
		}
	}
	rarity := func(s termSet) (sum float64) {
		for i := range s.all {
			sum += math.Log(1 + (float64(pieces)-counts[i]+0.5)/(counts[i]+0.5))
		}
		return sum
	}
	for _, g := range groups {
		g.score = rarity(g.own) + min(rarity(g.near)/3, rarity(g.own)) // a sentence may run over a line's end
	}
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
