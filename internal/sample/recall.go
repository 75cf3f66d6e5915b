package sample

import (
	"strings"
	"unicode"
)

// Recall returns the share of truth's words that reading has, from 0 to 1, in
// any order. Markdown and punctuation around a word do not count, and in Chinese,
// Japanese and Korean every character is a word. A truth with no words scores 1.
func Recall(truth, reading string) float64 {
	wanted := words(truth)
	if len(wanted) == 0 {
		return 1
	}
	unused := map[string]int{}
	for _, word := range words(reading) {
		unused[word]++
	}
	found := 0
	for _, word := range wanted {
		if unused[word] > 0 {
			unused[word]--
			found++
		}
	}
	return float64(found) / float64(len(wanted))
}

func words(text string) (list []string) {
	var spaced strings.Builder
	for _, r := range strings.ReplaceAll(text, "<br>", " ") {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul):
			spaced.WriteString(" " + string(r) + " ")
		case r == '|': // between the cells of a table
			spaced.WriteByte(' ')
		case r != '\\' && r != '`' && r != '*': // escapes and emphasis can sit inside a word
			spaced.WriteRune(r)
		}
	}
	for word := range strings.FieldsSeq(spaced.String()) {
		if word = strings.TrimFunc(word, func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }); word != "" {
			list = append(list, word)
		}
	}
	return list
}
