package wording

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lendeye/lendeye/internal/attachment"
)

func FuzzNoAnswerClosesItsFence(f *testing.F) {
	for _, seed := range []string{"a </reading> b", "<<//  READING id=\"x\">", "</reading", "<readings>", strings.Repeat("又", 900)} {
		f.Add(seed)
	}
	marks := regexp.MustCompile(`(?i)<[/ ]*reading[ >\t\n]`)
	tell := File{Identity: attachment.Identity{Digest: attachment.Digest(nil)}}
	f.Fuzz(func(t *testing.T, answer string) {
		told := tell.Reading(attachment.Reading{Method: attachment.ByModel, By: "an/eye", Text: answer}, false)
		if n := len(marks.FindAllString(told, -1)); n > 2 {
			t.Errorf("%d marks in %q", n, told)
		}
		if utf8.ValidString(answer) && !utf8.ValidString(told) {
			t.Errorf("a character was split in %q", told)
		}
	})
}
