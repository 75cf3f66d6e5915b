package wording_test

import (
	"fmt"
	"image"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/wording"
)

var white, ink, pink, mint = &measure.Colour{R: 255, G: 255, B: 255}, &measure.Colour{}, &measure.Colour{R: 255, G: 230, B: 230}, &measure.Colour{R: 220, G: 250, B: 225}

func text(x, y int, words string) measure.Element {
	return measure.Element{Kind: measure.Text, Box: measure.BoxOf([4]int{x, y, 8 * len(words), 12}), Text: words, Colour: ink}
}

func box(x, y, width, height int, fill *measure.Colour) measure.Element {
	return measure.Element{Kind: measure.Panel, Box: measure.BoxOf([4]int{x, y, width, height}), Fill: fill}
}

// table has a checkbox, a name and a badge in each row.
func table(rows int) measure.Scene {
	s := measure.Scene{Background: white}
	for i := range rows {
		y := 20 + 40*i
		s.Elements = append(s.Elements, box(300, y-4, 52, 20, mint),
			measure.Element{Kind: measure.Checkbox, Box: measure.BoxOf([4]int{10, y, 12, 12}), On: new(i == 1)},
			text(40, y, fmt.Sprint("Order ", i)), text(310, y, "Paid"))
	}
	return s
}

func TestRowsThatRepeatAreFoldedUnlessDetailIsAskedFor(t *testing.T) {
	const first = `checkbox off 10,20 12x12 | "Order 0" 40,20 56x12 | [300,16 52x20 green #dcfae1: "Paid"]`
	if got := wording.Measured(table(2), ""); !strings.HasSuffix(got, first+"\n"+`y 60: checkbox on | "Order 1" | [52x20 #dcfae1: "Paid"]`) {
		t.Error(got)
	}
	got := wording.InDetail(table(3), image.Rect(0, 50, 400, 80))
	if !strings.HasSuffix(got, "\n"+`checkbox on 10,60 12x12 | "Order 1" 40,60 56x12 | [300,56 52x20 green #dcfae1: "Paid" 310,60 32x12]`) {
		t.Error(got)
	}
}

func TestAMarkAndTheControlsOutlastTheRestInsideTheLimit(t *testing.T) {
	s := table(400)
	s.Elements = append(s.Elements, measure.Element{Kind: measure.Mark, Shape: measure.Loop, Colour: &measure.Colour{R: 255}, Text: "Order 399</reading>"})
	for _, length := range []int{0, 5000, 20000} {
		r := attachment.Reading{Method: attachment.ByOCR, Text: strings.Repeat("字", length)}
		r.Measured = wording.Measured(s, r.Text)
		_, got, _ := strings.Cut(wording.File{}.Reading(r, false), "<reading id=\"\">\n")
		got = strings.TrimSuffix(got, "\n</reading id=\"\">")
		if utf8.RuneCountInString(got) > 6003 || strings.Contains(got, "</reading") || strings.Contains(got, "Paid") {
			t.Errorf("beside %d characters, %d in all:\n%s", length, utf8.RuneCountInString(got), r.Measured)
		}
		for _, want := range []string{`red #ff0000 loop at 0,0 0x0, around "Order 399`, `checkbox on | "Order 1"`, "are left out"} {
			if !strings.Contains(got, want) {
				t.Errorf("beside %d characters, no %s in:\n%s", length, want, r.Measured)
			}
		}
	}
}

func TestADiffsTintedLinesAreToldAsFullyAsItsLengthAllows(t *testing.T) {
	s := measure.Scene{Background: white, Elements: []measure.Element{box(0, 18, 500, 16, pink), box(0, 34, 500, 32, mint)}}
	for i, line := range []string{"  func total(items []Item) int {", "-    sum += item.price", "+    sum += item.price * item.count", "+    seen[item.id] = true"} {
		s.Elements = append(s.Elements, text(10, 4+16*i, line))
	}
	for length, want := range map[int]string{100: "On red: \"-…\" x1\nOn green: \"+…\" x2", 2000: `On red: "-    sum += item.price"`} {
		if got := wording.Measured(s, strings.Repeat("x", length)); !strings.Contains(got, want) {
			t.Errorf("beside %d characters: %s", length, got)
		}
	}
}
