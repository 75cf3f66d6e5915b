package ppocr

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/lendeye/lendeye/internal/picture/resample"
)

// A doubt is some glyphs to read again, and their columns.
type doubt struct{ first, end, from, to int }

// doubts returns the stretches of whole words in which a glyph is unsure or missing.
func doubts(glyphs []glyph, s strip, start int, pixels resample.Plane) (found []doubt) {
	type word struct {
		doubt
		doubtful bool
	}
	var words []word
	for first, from, i := 0, 0, 0; i <= len(glyphs); i++ {
		if i < len(glyphs) && (!isSpace(glyphs[i]) || !s.canCut(glyphs, i, start)) {
			continue
		}
		to := pixels.Width
		if i < len(glyphs) {
			to = int(between(glyphs, i))
		}
		w := glyphs[first:i]
		doubtful := slices.ContainsFunc(w, func(g glyph) bool { return g.Confidence < unquestioned && !isSpace(g) }) || s.misses(w, from-start, to-start) || confusable(w)
		words, first, from = append(words, word{doubt{first, i, from, to}, doubtful}), i+1, to
	}
	for i, w := range words {
		if !w.doubtful {
			continue
		}
		// A short word is read with its neighbours, which show what size and font it has.
		d := w.doubt
		if d.to-d.from < 2*pixels.Height {
			before, after := words[max(i-1, 0)], words[min(i+1, len(words)-1)]
			d = doubt{before.first, after.end, before.from, after.to}
		}
		if n := len(found) - 1; n >= 0 && d.from <= found[n].to {
			found[n].end, found[n].to = max(d.end, found[n].end), max(d.to, found[n].to)
		} else {
			found = append(found, d)
		}
	}
	return found
}

// canCut reports whether a line can be cut at the space at i, which the recogniser may have imagined.
func (s strip) canCut(glyphs []glyph, i, start int) bool {
	if s.cell == nil {
		return i > 0 && i < len(glyphs)-1 && glyphs[i+1].X-glyphs[i-1].X > 0.7*s.box.height
	}
	x := s.area().Min.X + int(between(glyphs, i)) - start
	return s.cell.Extent(x, x+1).Empty()
}

// misses reports whether some columns of a strip seem to hold more than the word that was read there.
func (s strip) misses(word []glyph, from, to int) bool {
	if s.cell == nil {
		last := float64(from)
		for _, g := range word {
			if g.X-last > 1.3*s.box.height {
				return true
			}
			last = g.X
		}
		return float64(to)-last > 1.3*s.box.height
	}
	left := s.area().Min.X
	shapes := 0
	for _, r := range s.letters() {
		if middle := (r.Min.X+r.Max.X)/2 - left; middle >= from && middle < to {
			shapes++
		}
	}
	return shapes > partsOf(word)
}

// confusable reports whether a word mixes digits with letters that look like digits.
func confusable(word []glyph) bool {
	text := spell(word)
	return strings.ContainsAny(text, "lIO") && strings.ContainsFunc(text, unicode.IsDigit) && mixed().MatchString(text)
}

// mixed matches a digit beside such a letter, or with only a hash's letters between them.
var mixed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d[a-f]*[lIOo]|[lIOo][a-f]*\d`) })
