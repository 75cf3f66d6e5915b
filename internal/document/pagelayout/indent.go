package pagelayout

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// pitch returns the width that the characters of the ASCII words share. It
// is zero if they differ, or if the line starts in another script.
func pitch(words []Word) (width float64) {
	for _, w := range words {
		if utf8.RuneCountInString(w.Text) == len(w.Text) {
			each := w.Width() / float64(len(w.Text))
			if width = cmp.Or(width, each); !samePitch(width, each) {
				return 0
			}
		} else if width == 0 {
			return 0
		}
	}
	return width
}

func samePitch(a, b float64) bool { return math.Abs(a-b) < a/25 }

// indent gives lines in a fixed-width font, such as code, their leading spaces.
func indent(all []phrase) []phrase {
	const deepest = 80
	for rest := all; len(rest) > 0; {
		n, margin, width := 1, rest[0].Left, rest[0].pitch
		for ; n < len(rest) && samePitch(width, rest[n].pitch) && rest[n].Bottom > rest[n-1].Top; n++ {
			margin = min(margin, rest[n].Left)
		}
		// Digits are all alike in most fonts.
		if n > 1 && slices.ContainsFunc(rest[:n], func(p phrase) bool { return strings.ContainsFunc(p.Text, unicode.IsLower) }) {
			for i, p := range rest[:n] {
				spaces := (p.Left - margin) / width
				if whole := math.Round(spaces); math.Abs(spaces-whole) < 0.25 && whole <= deepest && (i == 0 || !sameLine(rest[i-1].Box, p.Box)) {
					rest[i].Text = strings.Repeat(" ", int(whole)) + p.Text
				}
			}
		}
		rest = rest[n:]
	}
	return all
}
