package launch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

const jsonSpace = " \t\r\n"

// jsonText is the editor of JSON, with or without comments. What it adds follows the file's
// line ends, indent and trailing commas.
type jsonText struct{ text, lineEnd string }

func newJSONText(text string) *jsonText {
	j := &jsonText{text: text, lineEnd: "\n"}
	if strings.Contains(text, "\r\n") {
		j.lineEnd = "\r\n"
	}
	if strings.TrimSpace(text) == "" {
		j.text = "{}" + j.lineEnd
	}
	return j
}

func (j *jsonText) String() string { return j.text }

// A jsonEntry is an object's member or a list's item.
type jsonEntry struct {
	name  string
	start int
	value hujson.Value
	comma int // the place of the comma after it, or -1
}

func jsonEntries(holder hujson.Value) (entries []jsonEntry) {
	switch v := holder.Value.(type) {
	case *hujson.Object:
		for _, m := range v.Members {
			name, _ := m.Name.Value.(hujson.Literal)
			entries = append(entries, jsonEntry{name: name.String(), start: m.Name.StartOffset, value: m.Value})
		}
	case *hujson.Array:
		for i, item := range v.Elements {
			entries = append(entries, jsonEntry{name: strconv.Itoa(i), start: item.StartOffset, value: item})
		}
	}
	for i, e := range entries {
		entries[i].comma = e.value.EndOffset + len(e.value.AfterExtra)
		if i == len(entries)-1 && e.value.AfterExtra == nil {
			entries[i].comma = -1
		}
	}
	return entries
}

// find returns what holds a path's last part, its entries, and that part's index or -1. Of two
// members with one name, the last counts.
func (j *jsonText) find(path []string) (holder hujson.Value, entries []jsonEntry, index int) {
	holder, _ = hujson.Parse([]byte(j.text + "\n")) // a broken edit finds nothing more, and fails its check
	for depth, name := range path {
		entries, index = jsonEntries(holder), -1
		for i, e := range entries {
			if e.name == name {
				index = i
			}
		}
		if index < 0 || depth == len(path)-1 {
			break
		}
		holder = entries[index].value
	}
	return holder, entries, index
}

func (j *jsonText) splice(start, end int, text string) { j.text = j.text[:start] + text + j.text[end:] }

func (j *jsonText) Literal(path []string) string {
	if _, entries, i := j.find(path); i >= 0 {
		return j.text[entries[i].value.StartOffset:entries[i].value.EndOffset]
	}
	return ""
}

func (j *jsonText) Replace(path []string, literal string) {
	if _, entries, i := j.find(path); i >= 0 {
		j.splice(entries[i].value.StartOffset, entries[i].value.EndOffset, literal)
	}
}

func (j *jsonText) Set(path []string, value any) {
	holder, entries, i := j.find(path)
	if i >= 0 {
		j.Replace(path, string(encodeJSON(value)))
		return
	}
	if holder.Value == nil {
		return
	}
	name := ""
	if holder.Value.Kind() == '{' {
		name = string(encodeJSON(path[len(path)-1])) + ": "
	}
	closing := holder.EndOffset - 1
	at := len(strings.TrimRight(j.text[:closing], jsonSpace)) // after any comment
	outer, step := j.indentAt(holder.StartOffset), j.indentStep()
	multiline := strings.Contains(j.text[at:closing], "\n")
	if len(entries) == 0 {
		text := j.line(outer+step, name, value)
		if !multiline {
			text += j.lineEnd + outer
		}
		j.splice(at, at, text)
		return
	}
	previous := entries[len(entries)-1]
	text := " " + name + string(encodeJSON(value))
	if multiline {
		text = j.line(j.indentAt(previous.start), name, value)
	}
	if previous.comma >= 0 {
		j.splice(at, at, text+",")
		return
	}
	j.splice(at, at, text)
	j.splice(previous.value.EndOffset, previous.value.EndOffset, ",")
}

// line returns an entry that starts a line.
func (j *jsonText) line(indent, name string, value any) string {
	var b bytes.Buffer
	_ = json.Indent(&b, encodeJSON(value), indent, j.indentStep()) // it has just been encoded
	return strings.ReplaceAll("\n"+indent+name+b.String(), "\n", j.lineEnd)
}

func (j *jsonText) indentAt(offset int) string {
	line := j.text[strings.LastIndexByte(j.text[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// indentStep returns the indent of the file's first member.
func (j *jsonText) indentStep() (step string) {
	if _, entries, _ := j.find([]string{""}); len(entries) > 0 {
		step = j.indentAt(entries[0].start)
	}
	return cmp.Or(step, "  ")
}

func (j *jsonText) Remove(path []string) {
	holder, entries, i := j.find(path)
	if i < 0 {
		return
	}
	e := entries[i]
	if e.comma >= 0 {
		j.splice(e.comma, e.comma+1, "")
	}
	start, end := len(strings.TrimRight(j.text[:e.start], jsonSpace)), e.value.EndOffset
	rest := strings.TrimLeft(j.text[end:], " \t\r")
	switch closing := len(j.text) - len(strings.TrimLeft(j.text[end:], jsonSpace)); {
	case start == holder.StartOffset+1 && slices.Contains([]byte("]}"), j.text[closing]):
		end = closing // nothing is left inside
	case strings.Contains(j.text[start:e.start], "\n") && !strings.HasPrefix(rest, "\n"):
		start, end = e.start, len(j.text)-len(rest) // what follows keeps the line
	}
	j.splice(start, end, "")
	if e.comma < 0 && i > 0 {
		j.splice(entries[i-1].comma, entries[i-1].comma+1, "")
	}
}
