package ppocr

import (
	"cmp"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/ocr/layout"
)

// A char is a glyph, and what measuring its ink has shown.
type char struct {
	glyph
	// shape is around its ink in the picture, and empty where that is not clear.
	shape image.Rectangle
	// settled means that its ink tells it from the characters that look like it.
	settled bool
}

func space() char { return char{glyph: glyph{Text: " ", Confidence: 1}} }

// align finds the ink of each glyph in the lines, and corrects their spaces by it.
func align(lines []*line) {
	// A long line proves a font monospaced. A short one has to have the pitch of a long one.
	const long = 14
	grids := make([]ink.Grid, len(lines))
	var pitches []float64
	for i, l := range lines {
		if l.cell != nil && l.cell.Letters() >= 3 && !strings.ContainsFunc(spell(l.glyphs), layout.Unspaced) {
			grids[i] = l.cell.Grid(len(l.glyphs)*9/10, len(l.glyphs)*11/10)
			if l.cell.Letters() >= long && grids[i].Fit > 0.8 {
				pitches = append(pitches, grids[i].Pitch)
			}
		}
	}
	for i, l := range lines {
		g := grids[i]
		switch {
		case l.cell == nil:
			for _, g := range l.glyphs {
				l.chars = append(l.chars, char{glyph: g})
			}
		case g.Fit > 0.8 && slices.ContainsFunc(pitches, func(p float64) bool { return math.Abs(p-g.Pitch) < p/30 }) && l.alignToGrid(g):
			l.monospaced = true
		default:
			l.alignToLetters()
		}
	}
}

// alignToLetters gives each glyph of a line the shape that is plainly its own, and puts a
// space in each gap that is clearly one.
func (l *line) alignToLetters() {
	letters, left := l.letters(), float64(l.area().Min.X)
	var gaps []int
	for i := 1; i < len(letters); i++ {
		gaps = append(gaps, letters[i].Min.X-letters[i-1].Max.X)
	}
	usual := 1
	if len(gaps) >= 4 {
		usual = slices.Sorted(slices.Values(gaps))[(len(gaps)-1)/2]
	}
	wide := func(i int) bool {
		gap := float64(gaps[i]) / float64(l.size)
		if 4*max(letters[i].Dx(), letters[i+1].Dx()) <= l.size+1 { // two stems stand further apart
			gap -= 0.15
		}
		from, to := float64(letters[i].Max.X+gaps[i]/5)-left, float64(letters[i+1].Min.X-gaps[i]/5)-left
		lost := func(g glyph) bool { return !isSpace(g) && g.X > from && g.X < to } // a letter that the ink lacks
		return gap >= 0.33 && gap-float64(usual)/float64(l.size) >= 0.27 && !slices.ContainsFunc(l.glyphs, lost)
	}
	// Each stretch between two wide gaps is a word, unless the recogniser saw more spaces.
	glyphs := l.withUnread(letters)
	for first, i := 0, 0; i < len(letters); i++ {
		if i < len(gaps) && !wide(i) {
			continue
		}
		n := len(glyphs)
		if i < len(gaps) {
			end := float64(letters[i].Max.X+letters[i+1].Min.X)/2 - left
			n, _ = slices.BinarySearchFunc(glyphs, end, func(g glyph, x float64) int { return cmp.Compare(g.X, x) })
			// A narrow letter may be placed just beyond the gap that ends its word.
			if n+1 < len(glyphs) && isSpace(glyphs[n+1]) && glyphs[n].X < float64(letters[i+1].Min.X)-left {
				n++
			}
		}
		l.addWord(glyphs[:n], letters[first:i+1], first > 0 && 10*gaps[first-1] >= 7*l.size)
		glyphs, first = glyphs[n:], i+1
	}
}

// addWord appends the glyphs that were read in some letters, after a gap. Apart means that the
// gap is a space whatever stands beside it.
func (l *line) addWord(glyphs []glyph, letters []image.Rectangle, apart bool) {
	// Narrow signs and digits leave wide gaps, and some scripts have no spaces.
	plain := func(g glyph) bool { return len(g.Text) == 1 && !among(g, " 1.,:;!|()[]{}'\"`_") }
	if len(glyphs) == 0 {
		l.chars = append(l.chars, space())
		return
	}
	if n := len(l.chars); n > 0 {
		before, after := l.chars[n-1].glyph, glyphs[0]
		switch {
		case before.Text == "", after.Text == "", apart && among(before, alphanumeric) && among(after, alphanumeric),
			plain(before) && plain(after) && !isNumber(before.Text+after.Text):
			l.chars = append(l.chars, space())
		}
	}
	left := float64(l.area().Min.X)
	oneEach := len(slices.DeleteFunc(slices.Clone(glyphs), isSpace)) == len(letters)
	for _, g := range glyphs {
		c := char{glyph: g}
		if oneEach && !isSpace(g) {
			if r := letters[0]; 2*math.Abs(float64(r.Min.X+r.Max.X)/2-left-g.X) < float64(l.size) && r.Dx() <= r.Dy()*5/4 {
				c.shape = r
			}
			letters = letters[1:]
		}
		l.chars = append(l.chars, c)
	}
}

// withUnread returns the glyphs, and among them one with no text for each letter's width of ink that is far
// from all. Several of those make a word of their own. What is much taller than the text is an icon.
func (l *line) withUnread(letters []image.Rectangle) []glyph {
	glyphs, left, size := slices.Clone(l.glyphs), float64(l.area().Min.X), float64(l.size)
	read := func(r image.Rectangle) bool {
		return slices.ContainsFunc(l.glyphs, func(g glyph) bool {
			reach := size / 5
			if layout.Columns(g.Text) > 1 || 3*r.Dx() < l.size { // it may be a part of the glyph
				reach = size * 2 / 3
			}
			return !isSpace(g) && left+g.X > float64(r.Min.X)-reach && left+g.X < float64(r.Max.X)+reach
		})
	}
	var unread image.Rectangle
	for i, r := range letters {
		if !read(r) {
			if unread = unread.Union(r); i+1 < len(letters) && !read(letters[i+1]) && letters[i+1].Min.X-r.Max.X < l.size {
				continue
			}
		}
		if h := float64(unread.Dy()); h >= size*0.6 && h <= 1.5*size && 2*unread.Dx() >= l.size {
			x := float64(unread.Min.X+unread.Max.X)/2 - left
			blanks := slices.Repeat([]glyph{{X: x}}, max(unread.Dx()*3/(2*l.size), 1))
			if len(blanks) >= illegibleWord {
				blanks = slices.Concat([]glyph{{Text: " ", X: x}}, blanks, []glyph{{Text: " ", X: x}})
			}
			glyphs = append(glyphs, blanks...)
		}
		unread = image.Rectangle{}
	}
	slices.SortStableFunc(glyphs, func(a, b glyph) int { return cmp.Compare(a.X, b.X) })
	return glyphs
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }
