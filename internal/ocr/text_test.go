package ocr

import (
	"strings"
	"testing"
)

func FuzzParseWord(f *testing.F) {
	f.Add("5\t2\t1\t1\t1\t1\t12\t8\t40\t20\t91.5\tword\n")
	f.Add("4\t1\t1\t1\t1\t0\t12\t8\t40\t20\t-1\t\n")
	f.Fuzz(func(t *testing.T, row string) {
		if _, w, ok := parseWord(row); ok && w.text == "" {
			t.Errorf("%q gave an empty word, which layout cannot take", row)
		}
	})
}

func TestSpacesDoNotCrowdOutTheWordsOfALongReading(t *testing.T) {
	const indented = "                        return handle(request, response, options)\n"
	apart := "left" + strings.Repeat(" ", 200) + "right  column\n"
	for name, c := range map[string]struct{ text, want string }{
		"windows far apart": {strings.Repeat(apart, 40), strings.Repeat("left    right  column\n", 40)},
		"a short reading":   {apart, apart},
		"deep code":         {strings.Repeat(indented, 100), strings.Repeat(indented, 100)},
	} {
		if got := closeUp(c.text); got != c.want {
			t.Errorf("%s: got %.300q", name, got)
		}
	}
}

func TestDigitsAreRestoredOnlyInHashesAndAddresses(t *testing.T) {
	if got, want := correct("f(0xc@0l83a2b@) 63ble0O root@0ab1cde (@.84s) +@x321 me@x1 @xface"), "f(0xc00183a2b0) 63b1e00 root@0ab1cde (0.84s) +0x321 me@x1 @xface"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
