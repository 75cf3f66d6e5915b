package layout

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// hexadecimal matches a hash or an address in which letters may stand for digits.
var hexadecimal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b([0O]x[0-9a-fA-FlO@]+(@|\b)|[0-9a-flO]{7,}\b)`)
})

// Plain undoes what recognisers learn from books: curly quotes, and l, O and @ for a hash's 1 and 0.
func Plain(text string) string {
	if !strings.ContainsFunc(text, Unspaced) {
		text = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'").Replace(text)
	}
	return hexadecimal().ReplaceAllStringFunc(text, func(token string) string {
		digits := len(slices.DeleteFunc([]rune(token), unicode.IsLetter))
		if digits < 3 && !strings.HasPrefix(token, "0x") {
			return token
		}
		return strings.NewReplacer("l", "1", "O", "0", "@", "0").Replace(token)
	})
}
