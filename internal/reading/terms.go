package reading

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// terms returns the distinct runs of letters and digits that are too long to be in a
// text by chance.
func terms(words []string) (list []string) {
	for _, word := range words {
		for term := range strings.FieldsFuncSeq(strings.ToLower(word), isSeparator) {
			// Four Latin letters, three digits or two Chinese characters.
			if len(term) >= 4 && (utf8.RuneCountInString(term) >= 4 || len(term) >= 3*utf8.RuneCountInString(term)) ||
				len(term) == 3 && strings.Trim(term, "0123456789") == "" {
				list = append(list, term)
			}
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
}

// countIn counts the terms that are in a text, however it is spaced, up to mostTerms.
func countIn(text string, terms []string) (n int) {
	text = strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFC.String(text)), isSeparator), "")
	all := glyphs(text)
	anyForeign := slices.ContainsFunc(all, func(g glyph) bool { return g.foreign })
	for i := 0; i < len(terms) && n < mostTerms; i++ {
		if strings.Contains(text, terms[i]) || anyForeign && misreadIn(all, glyphs(terms[i])) {
			n++
		}
	}
	return n
}

// A glyph is a letter as OCR with English data sees it.
type glyph struct {
	// shape is the letter without its accents, or the Latin one that its capital looks like.
	shape rune
	// foreign is set for a letter of an alphabet that English lacks, which OCR may take for any other.
	foreign bool
}

func glyphs(text string) (list []glyph) {
	const others, latin = "авекмнорстухіαβεζηικμνορτυχ", "abekmhopctyxiabezhikmnoptyx"
	lookAlikes := []rune(others)
	for _, r := range text {
		g := glyph{shape: r, foreign: r > unicode.MaxASCII && unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek)}
		if g.foreign {
			g.shape, _ = utf8.DecodeRuneInString(norm.NFD.String(string(r)))
			if i := slices.Index(lookAlikes, g.shape); i >= 0 {
				g.shape = rune(latin[i])
			}
		}
		list = append(list, g)
	}
	return list
}

// misreadIn reports whether a term could be OCR's reading of some part of a text: at least
// half of the shapes are the same, and those that differ are foreign.
func misreadIn(text, term []glyph) bool {
	for start := range max(0, len(text)-len(term)+1) {
		same, i := 0, 0
		for ; i < len(term); i++ {
			if text[start+i].shape == term[i].shape {
				same++
			} else if !text[start+i].foreign || 2*(i+1-same) > len(term) {
				break
			}
		}
		// Two shapes are enough only if the first letter is plain, or Russian would match by chance.
		if i == len(term) && (same > 2 || !text[start].foreign) {
			return true
		}
	}
	return false
}
