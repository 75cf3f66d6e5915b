package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// preamble matches the comments that open a file, if a blank line sets them apart.
var preamble = regexp.MustCompile(`^(#.*\n)+\r?\n`)

// TOML is the valid TOML text of another program's settings. Each change leaves all other
// bytes as they are. The caller checks that the result says what was meant.
type TOML struct{ d *document }

// NewTOML returns a text for editing.
func NewTOML(text string) TOML { return TOML{parseDocument(text)} }

func (t TOML) String() string { return t.d.text }

// Literal returns the value at a path as it is written.
func (t TOML) Literal(path []string) string {
	if n, ok := t.d.find(path); ok && !n.header {
		return t.d.text[n.value:n.end]
	}
	return ""
}

// Replace writes a literal over the value at a path.
func (t TOML) Replace(path []string, literal string) {
	if n, ok := t.d.find(path); ok && !n.header {
		t.d.splice(n.value, n.end, literal)
	}
}

// Set writes a value at a path. A table must be a map, and not be there yet.
func (t TOML) Set(path []string, value any) {
	k := key(path)
	_, inline := t.d.last(func(n node) bool { return !n.header && k.under(n.key) })
	table, isTable := value.(map[string]any)
	switch {
	case t.Literal(k) != "":
		t.Replace(k, literal(value))
	case isTable && !inline:
		for _, name := range slices.Sorted(maps.Keys(table)) {
			t.Set(k.dot(name), table[name])
		}
	case len(k) == 1 && len(t.d.nodes) > 0 && t.d.nodes[0].header:
		at := len(preamble.FindString(t.d.text))
		t.d.splice(at, at, k.String()+" = "+literal(value)+"\n\n")
	default:
		t.d.set(k, literal(value))
	}
}

// Remove takes out the value at a path. Of blank lines above and below it, one stays.
func (t TOML) Remove(path []string) {
	i := slices.IndexFunc(t.d.nodes, func(n node) bool { return n.key.under(path) })
	if i < 0 {
		return
	}
	above := t.d.text[:t.d.lineStart(t.d.nodes[i].start)]
	t.d.remove(path)
	below, kept := strings.CutPrefix(t.d.text, above)
	rest, blankBelow := strings.CutPrefix(strings.TrimPrefix(below, "\r"), "\n")
	if kept && blankBelow && (above == "" || strings.HasSuffix(strings.ReplaceAll(above, "\r", ""), "\n\n")) {
		*t.d = *parseDocument(above + rest)
	}
}
