package tesseract

import (
	"regexp"
	"strings"
	"sync"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/ocr/layout"
)

// slashedZero matches the start of a number such as 0.5 or 0x1f whose zero was read as @.
var slashedZero = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\B@(\.\d|x[a-f]*\d[0-9a-f]*\b)`) })

// correct undoes two habits that Tesseract learnt from books: curly quotes, and l, O and @ for 1 and 0.
func correct(text string) string {
	return layout.Plain(slashedZero().ReplaceAllString(text, "0$1"))
}

// respace corrects text if c is in a monospaced font, where Tesseract adds spaces beside
// narrow characters and loses underscores. It does so only when the other
// characters fit the font's grid one for one.
func respace(c ink.Cell, text string) string {
	letters := []rune(strings.NewReplacer(" ", "", "_", "").Replace(text))
	grid := c.Grid(len(letters), len(text))
	if c.Letters() < 6 || grid.Fit <= 0.8 {
		return text
	}
	var spaced []rune
	for middle := grid.Start; middle < float64(c.Ink.Rect.Dx()); middle += grid.Pitch {
		switch slot := c.Slot(grid, middle); {
		case slot != 0:
			spaced = append(spaced, slot)
		case len(letters) == 0:
			return text
		default:
			spaced, letters = append(spaced, letters[0]), letters[1:]
		}
	}
	if len(letters) > 0 {
		return text
	}
	return strings.TrimSpace(string(spaced))
}
