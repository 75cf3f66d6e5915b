package ocr

import (
	"math"
	"math/cmplx"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// hexadecimal matches a hash or an address in which Tesseract may have put letters for digits.
var hexadecimal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b([0O]x[0-9a-fA-FlO@]+(@|\b)|[0-9a-flO]{7,}\b)`)
})

// slashedZero matches the start of a number such as 0.5 or 0x1f whose zero was read as @.
var slashedZero = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\B@(\.\d|x[a-f]*\d[0-9a-f]*\b)`) })

// correct undoes two habits that Tesseract learnt from books: curly quotes, and l, O and @ for 1 and 0.
func correct(text string) string {
	if !strings.ContainsFunc(text, unspaced) {
		text = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'").Replace(text)
	}
	text = slashedZero().ReplaceAllString(text, "0$1")
	return hexadecimal().ReplaceAllStringFunc(text, func(token string) string {
		digits := len(slices.DeleteFunc([]rune(token), unicode.IsLetter))
		if digits < 3 && !strings.HasPrefix(token, "0x") {
			return token
		}
		return strings.NewReplacer("l", "1", "O", "0", "@", "0").Replace(token)
	})
}

// respace corrects text if c is in a monospaced font, where Tesseract adds spaces beside
// narrow characters and loses underscores. It does so only when the other
// characters fit the font's grid one for one.
func (c cell) respace(text string) string {
	letters := []rune(strings.NewReplacer(" ", "", "_", "").Replace(text))
	if len(c.middles) < 6 {
		return text
	}
	pitch, phase, ok := c.grid(len(letters), len(text))
	if !ok {
		return text
	}
	var spaced []rune
	for middle := math.Mod(phase+pitch, pitch); middle < float64(c.ink.Rect.Dx()); middle += pitch {
		switch top := c.firstInk(int(math.Round(middle-pitch/5)), int(math.Round(middle+pitch/5))); {
		case top < 0:
			spaced = append(spaced, ' ')
		case top >= c.baseline:
			spaced = append(spaced, '_')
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

// grid looks for an even spacing that puts the middles of c's letters in about so many places.
func (c cell) grid(fewest, most int) (pitch, phase float64, ok bool) {
	width := float64(c.ink.Rect.Dx())
	var best complex128
	for places := float64(fewest) - 1; places <= float64(min(most, fewest+60))+5; places += 0.1 {
		var sum complex128
		for _, x := range c.middles {
			sum += cmplx.Rect(1, 2*math.Pi*x*places/width)
		}
		if cmplx.Abs(sum) > cmplx.Abs(best) {
			best, pitch = sum, width/places
		}
	}
	return pitch, pitch * cmplx.Phase(best) / (2 * math.Pi), cmplx.Abs(best) > 0.8*float64(len(c.middles))
}

// firstInk returns the highest row with clear ink between two columns of c, or -1.
func (c cell) firstInk(left, right int) int {
	for y := range c.ink.Rect.Dy() {
		row := c.ink.Pix[y*c.ink.Stride:][:c.ink.Stride]
		if slices.ContainsFunc(row[max(left, 0):min(right, len(row))], func(v uint8) bool { return v >= 64 }) {
			return y
		}
	}
	return -1
}
