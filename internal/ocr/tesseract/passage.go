package tesseract

import (
	"slices"
	"unicode"

	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/ocr/layout"
	"github.com/lendeye/lendeye/internal/wording"
)

// alphanumeric leaves out the letters that are a plain dash, since any edge reads as those.
func alphanumeric(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) && r != '一' && r != 'ー'
}

// worded reports whether p has at least n characters in long words, as code has and junk has not.
func (p passage) worded(n int) bool {
	return p.Clean && p.count(0, alphanumeric) >= max(n, 4*len(p.words))
}

// legible reports whether p is text beyond doubt.
func (p passage) legible() bool {
	return p.count(85, alphanumeric) >= 4 && p.confidence() >= 60 || p.worded(12)
}

// believable leaves out what Tesseract makes of textures and drawings.
func believable(passages []passage) []passage {
	var text, all int
	for _, p := range passages {
		if all += p.Ink.Rect.Dx(); p.legible() || p.worded(4) || p.Clean && p.count(80, alphanumeric) >= min(2, len(passages)) {
			text += p.Ink.Rect.Dx()
		}
	}
	mostlyText := 5*text >= 2*all
	return slices.DeleteFunc(passages, func(p passage) bool {
		characters := p.count(0, alphanumeric)
		switch {
		case p.legible():
			return false
		case !mostlyText:
			return true
		case p.Clean && p.line.Scale == 1:
			// Only a lone scrap goes. Hashes and paths are read with no confidence, and are often right.
			return len(p.line.Cells) == 1 && characters < 4 && p.confidence() < 50
		}
		return p.count(80, alphanumeric) < 2 && (characters < 10 || p.confidence() < 30)
	})
}

// distinct leaves out the worse reading of text that was found at two sizes.
func distinct(passages []passage) []passage {
	for i, large := range passages {
		if large.line.Scale == 1 {
			continue
		}
		var within []*passage
		theirs := 0
		for j, p := range passages {
			if p.line.Scale < large.line.Scale && p.place().Overlaps(large.place()) {
				within, theirs = append(within, &passages[j]), theirs+p.count(70, alphanumeric)
			}
		}
		if large.count(70, alphanumeric) < theirs {
			within = []*passage{&passages[i]}
		}
		for _, p := range within {
			p.words = nil
		}
	}
	return slices.DeleteFunc(passages, func(p passage) bool { return p.words == nil })
}

// spell joins the words of p.
func (p passage) spell() string {
	var text []rune
	for _, w := range p.words {
		next := []rune(w.text)
		if len(text) > 0 && (!layout.Unspaced(text[len(text)-1]) || !layout.Unspaced(next[0])) {
			text = append(text, ' ')
		}
		text = append(text, next...)
	}
	return correct(respace(p.Cell, string(text)))
}

// gibberish reports whether most of p was read as Tesseract reads a script that it lacks.
func (p passage) gibberish() bool {
	doubt := p.doubt(false)
	return p.confidence() < 55 && doubt >= leastDoubt && 2*doubt*float64(p.line.Size) > float64(p.Ink.Rect.Dx())
}

// suspect reports whether p was read as badly as the look-alike letters of another script are.
func (p passage) suspect() bool {
	return p.confidence() < 80 && 10*p.count(0, unicode.IsLetter) > 7*p.count(0, func(rune) bool { return true })
}

func (p passage) result() layout.Passage {
	r := layout.Passage{Box: p.place(), Text: p.spell()}
	if p.gibberish() {
		r.Text, r.Illegible = wording.Illegible, true
		return r
	}
	around := p.confidence()
	for _, w := range p.words {
		box := r.Box
		box.Min.X, box.Max.X = (p.Ink.Rect.Min.X+w.left)*p.line.Scale, (p.Ink.Rect.Min.X+w.right)*p.line.Scale
		r.Words = append(r.Words, measure.Word{Box: box.Intersect(r.Box), Text: correct(w.text)})
		if min(w.confidence, around+10) >= certainty {
			r.Certain = append(r.Certain, w.text)
		}
	}
	return r
}

// rows returns the passages by line. Suspect ones count as illegible if they are many.
func rows(passages []passage) (rows [][]layout.Passage) {
	suspect, all := 0, 0
	for _, p := range passages {
		if all += p.Ink.Rect.Dx(); p.suspect() {
			suspect += p.Ink.Rect.Dx()
		}
	}
	for i, p := range passages {
		r := p.result()
		r.Illegible = r.Illegible || 10*suspect > 3*all && p.suspect()
		if i == 0 || p.line != passages[i-1].line {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], r)
	}
	return rows
}
