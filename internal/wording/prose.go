package wording

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/lendeye/lendeye/internal/measure"
)

const (
	// growth is the percentage by which measurements may lengthen a reading of prose.
	growth = 14
	// shortestFrame is the least that the heading and the fence add to a reading.
	shortestFrame = 280
)

// measuredProse tells what the text of a terminal, code, an article or a photo does not: its marks,
// and as far as a reading of some length allows, its tinted lines and its colours.
func measuredProse(s measure.Scene, length int) string {
	const label = "[Measured]"
	text, _ := cut(strings.Join(append([]string{label}, marks(s)...), "\n"), leastForLayout)
	add := func(beside int, choices ...string) {
		for _, line := range choices {
			if longer := text + "\n" + line; utf8.RuneCountInString(longer)+2 <= min(beside*growth/100, mostCharacters-length) {
				text = longer
				return
			}
		}
	}
	if s.Background != nil {
		paper := s.Paper()
		add(length+shortestFrame, tintedLines(s, paper)...)
		add(length, "Background "+named(paper))
		for _, line := range colouredTexts(s) {
			add(length, line)
		}
	}
	if text == label {
		return ""
	}
	return text
}

// tintedLines tells the lines that stand on a colour of their own, as a diff's and a selection's do.
// It returns several ways to, from the fullest to the shortest.
func tintedLines(s measure.Scene, paper measure.Colour) []string {
	var fills []string
	lines, unit := map[string][]string{}, s.Unit()
	for _, b := range s.Of(measure.Panel) {
		fill := hueName(*b.Fill)
		if fill == "" || b.Box.Dx() < 12*unit || b.Fill.Tint(paper) < 12 {
			continue
		}
		inside := slices.DeleteFunc(s.Within(b.Box.Rectangle).Of(measure.Text), func(t measure.Element) bool { return !t.Box.In(b.Box.Inset(-2)) })
		for _, row := range measure.Nest(inside) {
			if lines[fill] = append(lines[fill], rowText(row)); len(lines[fill]) == 1 {
				fills = append(fills, fill)
			}
		}
	}
	if len(fills) == 0 {
		return nil
	}
	var ways []string
	for _, most := range [...]int{28, 14, 0} {
		var way []string
		for _, fill := range fills {
			way = append(way, "On "+fill+": "+starts(lines[fill], most))
		}
		ways = append(ways, strings.Join(way, "\n"))
	}
	return ways
}

// starts lists the first characters of some lines, or with none only what they all start with, or their number.
func starts(lines []string, most int) string {
	if most == 0 {
		first, _ := cut(lines[0], 1)
		if !slices.ContainsFunc(lines, func(line string) bool { return !strings.HasPrefix(line, first) }) {
			return strconv.Quote(first+"…") + " x" + strconv.Itoa(len(lines))
		}
		return english.Plural(len(lines), "line", "")
	}
	quotes := make([]string, len(lines))
	for i, line := range lines {
		quotes[i] = quoted(line, most)
	}
	return strings.Join(quotes, ", ")
}

func rowText(row measure.Row) string {
	var texts []string
	for _, n := range row {
		texts = append(texts, n.Text)
	}
	return strings.Join(texts, " ")
}

// colouredTexts lists where each colour starts, if it does so only a few times. More are a syntax's colours.
func colouredTexts(s measure.Scene) (lines []string) {
	const few = 6
	texts := s.Of(measure.Text)
	usual, byHue := hueName(usualInk(texts)), map[string][]string{}
	for _, row := range measure.Nest(texts) {
		last := usual
		for _, t := range row {
			hue, text := hueName(*t.Colour), quoted(t.Text, 20)
			if hue != usual && hue != last && len(t.Text) > 1 && len(byHue[hue]) <= few && !slices.Contains(byHue[hue], text) {
				byHue[hue] = append(byHue[hue], text)
			}
			last = hue
		}
	}
	for _, hue := range [...]string{"red", "orange", "yellow", "green", "pink"} {
		if len(byHue[hue]) <= few {
			lines = append(lines, listed("In "+hue+": ", byHue[hue])...)
		}
	}
	return lines
}
