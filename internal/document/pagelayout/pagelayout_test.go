package pagelayout_test

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/document/pagelayout"
)

var token = regexp.MustCompile(`[^ │─]+|│|─+`)

// drawn makes a page of a sketch, in which │ and ─ are rules. Words are drawn line
// by line, with widths that differ as in a proportional font.
func drawn(sketch string) (c pagelayout.Content) {
	const pitch, leading = 4, 12
	y := 0.0
	for line := range strings.SplitSeq(sketch, "\n") {
		isRule := strings.Contains(line, "─")
		for _, at := range token.FindAllStringIndex(line, -1) {
			text := line[at[0]:at[1]]
			left, right := pitch*float64(len([]rune(line[:at[0]]))), pitch*float64(len([]rune(line[:at[1]])))
			switch {
			case text == "│":
				c.Rules = append(c.Rules, pagelayout.Box{Left: left + 2, Top: y - 1, Right: left + 2, Bottom: y + leading - 1})
			case isRule:
				c.Rules = append(c.Rules, pagelayout.Box{Left: left, Top: y - 1, Right: right, Bottom: y - 1})
			default:
				box := pagelayout.Box{Left: left, Top: y, Right: right + float64(text[0]%3)*(right-left)/(right-left+30), Bottom: y + 11}
				c.Words = append(c.Words, pagelayout.Word{Text: text, Box: box})
			}
		}
		if !isRule {
			y += leading
		}
	}
	return c
}

func written(blocks []pagelayout.Block) string {
	var out strings.Builder
	for _, b := range blocks {
		out.WriteString("\n" + b.Text)
		for _, row := range b.Table {
			for _, cell := range row {
				out.WriteString("|" + cell.Text)
			}
			out.WriteString("|\n")
		}
	}
	return out.String()
}

func TestTablesAreFoundByRulesAndAlignment(t *testing.T) {
	for name, c := range map[string]struct{ sketch, want string }{
		"a total stays under its heading": {`
Work        Hours    Rate    Cost
Parts                       2,100
Labour          2     150     300
Total                       2,400`, `
|Work|Hours|Rate|Cost|
|Parts|||2,100|
|Labour|2|150|300|
|Total|||2,400|
`},
		"tiers of headings, a subheading and a wrapped label": {`
Table 1. Pupils
────────────────────────────────────────────
                    Public          Private
                ────────────    ────────────
Grade           2020    2021    2020    2021
────────────────────────────────────────────
First             10      11      17      13

Later years
Second and
  third           20      27      22      29
Fourth            35      31      32      33
────────────────────────────────────────────
Source: a survey`, `
Table 1. Pupils

|Grade|Public|Public|Private|Private|
|Grade|2020|2021|2020|2021|
|First|10|11|17|13|
|Later years|||||
|Second and third|20|27|22|29|
|Fourth|35|31|32|33|

Source: a survey
`},
		"a frame with a title, wrapped cells and a cell over two rows": {`
─────────────────────────────────
│ What we stock                 │
─────────────────────────────────
│ Kind  │ Name   │ Use          │
─────────────────────────────────
│ Metal │ Bolt   │ Joins Steel  │
│       │        │ Plates       │
        ─────────────────────────
│       │ Nut    │ Holds it     │
─────────────────────────────────
│ Wood  │ Peg    │ Hangs coats  │
─────────────────────────────────`, `
What we stock

|Kind|Name|Use|
|Metal|Bolt|Joins Steel Plates|
|Metal|Nut|Holds it|
|Wood|Peg|Hangs coats|
`},
		"rows that share a ruled cell": {`
───────────────────────────
│ Group   │ Came  │ Left  │
───────────────────────────
│ Treated │ 85.1% │ 14.9% │
│ Control │ 17.3% │ 82.7% │
───────────────────────────`, `
|Group|Came|Left|
|Treated|85.1%|14.9%|
|Control|17.3%|82.7%|
`},
		"leaders, currency signs and tight numbers": {`
Item                Now      Low   High
Cash .........   $    5      960  1,040
Debt .........   $   70    1,100  2,310
Rent .........   $  810    4,500  7,020`, `
|Item|Now|Low|High|
|Cash|$ 5|960|1,040|
|Debt|$ 70|1,100|2,310|
|Rent|$ 810|4,500|7,020|
`},
		"two tables, one after the other": {`
Name      Age
Ann        31
Bob        47

Town      Size      Rank
Leeds      812         3
York       202        19`, `
|Name|Age|
|Ann|31|
|Bob|47|

|Town|Size|Rank|
|Leeds|812|3|
|York|202|19|
`},
	} {
		if got := written(pagelayout.Blocks(drawn(c.sketch))); got != c.want {
			t.Errorf("%s:%s\nwant:%s", name, got, c.want)
		}
	}
}

func TestTheOrderOfDrawingDoesNotMoveNumbers(t *testing.T) {
	page := drawn(`
District       2007    2008
Matters         426     365
received
Charged         290     259
Sentenced               242`)
	slices.SortStableFunc(page.Words, func(a, b pagelayout.Word) int { return cmp.Compare(int(a.Right)/45, int(b.Right)/45) })
	const want = "\n|District|2007|2008|\n|Matters received|426|365|\n|Charged|290|259|\n|Sentenced||242|\n"
	if got := written(pagelayout.Blocks(page)); got != want {
		t.Errorf("got:%s", got)
	}
}

func TestWhatOnlyLinesUpIsNoTable(t *testing.T) {
	for name, sketch := range map[string]string{
		"a list":   "-         Wash the pan\n-         Dry it well\n-         Put it away",
		"contents": "Preface . . . . . .     1\nMethod . . . . . . .    7\nResults . . . . . .    12",
		"a chart":  "400              8\n300              6\n200              4\n100              2",
	} {
		blocks := pagelayout.Blocks(drawn(sketch))
		if got := written(blocks); strings.Contains(got, "|") || !slices.Equal(strings.Fields(got), strings.Fields(sketch)) {
			t.Errorf("%s:%s", name, got)
		}
	}
}

func TestDoubtfulColumnsStayAlignedText(t *testing.T) {
	const sketch = `
Run      Mean      Worst      Runs
One      12.5       19.0         4
Two      stopped-at-once         1
Six      ran-out-of-room         2
Ten      11.0       17.5         9
Old      13.0       14.5         7
`
	got := written(pagelayout.Blocks(drawn(sketch)))
	lines := strings.Split(got, "\n")
	if strings.Contains(got, "|") || strings.Index(lines[2], "19.0") != strings.Index(lines[5], "17.5") || !strings.Contains(lines[2], "   12.5") {
		t.Errorf("got:%s", got)
	}
}

func TestATableStaysApartFromTheColumnOfProseBesideIt(t *testing.T) {
	const prose = "the words of this line run on to the edge\n"
	page, table := drawn(strings.Repeat(prose, 20)), drawn("Name      Age\nAnn        31\nBob        47")
	for _, w := range table.Words {
		w.Left, w.Right = w.Left+200, w.Right+200
		page.Words = append(page.Words, w)
	}
	want := "\n" + strings.Repeat(prose, 20) + "\n|Name|Age|\n|Ann|31|\n|Bob|47|\n"
	if got := written(pagelayout.Blocks(page)); got != want {
		t.Errorf("got:%s", got)
	}
}

// FuzzBlocks holds that every word comes out once, wherever words, rules and shades lie.
func FuzzBlocks(f *testing.F) {
	f.Add([]byte{0, 0, 3, 0, 9, 0, 3, 1, 0, 2, 3, 0, 9, 2, 3, 1, 0, 4, 3, 0, 9, 4, 3, 1, 0, 2, 30, 5, 7, 0, 9, 6, 0, 0, 20, 7})
	f.Fuzz(func(t *testing.T, places []byte) {
		var page pagelayout.Content
		for p := range slices.Chunk(places[:len(places)/4*4], 4) {
			x, y, size := 6*float64(p[0]%48), 6*float64(p[1]%32), 6*float64(p[2]%32)
			switch kind := p[3] % 8; kind {
			case 5:
				page.Rules = append(page.Rules, pagelayout.Box{Left: x, Top: y - 1, Right: x + 2*size, Bottom: y - 1})
			case 6:
				page.Rules = append(page.Rules, pagelayout.Box{Left: x - 1, Top: y, Right: x - 1, Bottom: y + size})
			case 7:
				page.Shades = append(page.Shades, pagelayout.Shade{Box: pagelayout.Box{Left: x, Top: y, Right: x + size, Bottom: y + 12}})
			default:
				text := []string{"Word#", "12#", "word#", "......", "----------"}[kind]
				page.Words = append(page.Words, pagelayout.Word{Text: text, Box: pagelayout.Box{Left: x, Top: y, Right: x + size, Bottom: y + float64(p[3]/16)}})
			}
		}
		left := 0
		for _, w := range page.Words {
			left += strings.Count(w.Text, "#")
		}
		for _, b := range pagelayout.Blocks(page) {
			left -= strings.Count(b.Text, "#")
			for _, cell := range slices.Concat(b.Table...) {
				if !cell.Repeats {
					left -= strings.Count(cell.Text, "#")
				}
			}
		}
		if left != 0 {
			t.Fatalf("%d more words went in than came out", left)
		}
	})
}
