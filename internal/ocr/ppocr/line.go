package ppocr

import (
	"strings"

	"github.com/lendeye/lendeye/internal/ocr/layout"
	"github.com/lendeye/lendeye/internal/ocr/worker"
)

type glyph = worker.Glyph

// A line is a strip and what it says. The glyphs' places are in the strip's pixels.
type line struct {
	strip
	glyphs []glyph

	// chars are the glyphs once they are aligned with the ink.
	chars      []char
	monospaced bool
}

func isSpace(g glyph) bool { return g.Text == " " }

// among reports whether a glyph is one of some characters.
func among(g glyph, characters string) bool {
	return g.Text != "" && strings.Contains(characters, g.Text)
}

func trim(glyphs []glyph) []glyph {
	for len(glyphs) > 0 && isSpace(glyphs[0]) {
		glyphs = glyphs[1:]
	}
	for len(glyphs) > 0 && isSpace(glyphs[len(glyphs)-1]) {
		glyphs = glyphs[:len(glyphs)-1]
	}
	return glyphs
}

func spell(glyphs []glyph) string {
	var text strings.Builder
	for _, g := range glyphs {
		text.WriteString(g.Text)
	}
	return text.String()
}

// confidence is the mean of the glyphs', spaces aside.
func confidence(glyphs []glyph) float64 {
	sum, n := 0.0, 0.0
	for _, g := range glyphs {
		if !isSpace(g) {
			sum, n = sum+g.Confidence, n+1
		}
	}
	return sum / max(n, 1)
}

// evidence is about how many glyphs were read right, less those that were not.
func evidence(glyphs []glyph) (sum float64) {
	for _, g := range glyphs {
		if !isSpace(g) {
			sum += 4*g.Confidence - 3
		}
	}
	return sum
}

// partsOf returns how many shapes side by side some glyphs may be made of.
func partsOf(glyphs []glyph) (n int) {
	for _, g := range glyphs {
		switch {
		case isSpace(g):
		case strings.ContainsFunc(g.Text, layout.Unspaced), among(g, "…%"):
			n += 3
		case among(g, `"“”«»`):
			n += 2
		default:
			n++
		}
	}
	return n
}
