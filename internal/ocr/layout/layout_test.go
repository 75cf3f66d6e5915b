package layout

import (
	"image"
	"strings"
	"testing"
)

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

func TestPassagesInAnyOrderKeepTheirRowsAndColumns(t *testing.T) {
	at := func(x, y int, text string, unsure ...string) Passage {
		return Passage{Box: image.Rect(x, y, x+10*len(text), y+14), Text: text, Unsure: unsure}
	}
	got := Text(Rows([]Passage{at(100, 22, "a1b2c3", "a1b2c3"), at(0, 0, "name"), at(20, 20, "api"), at(100, 1, "commit"), at(0, 90, "end")}))
	if want := "name      commit\n  api     a1b2c3  [unsure: a1b2c3]\n\nend"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
