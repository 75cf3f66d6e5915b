package config

import (
	"maps"
	"slices"
	"strings"
)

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
	default:
		t.d.set(k, literal(value))
	}
}

// Remove takes out the value at a path.
func (t TOML) Remove(path []string) {
	trimmed := func() string { return strings.TrimLeft(t.d.text, "\r\n") }
	startsBlank := trimmed() != t.d.text
	t.d.remove(path)
	if !startsBlank {
		*t.d = *parseDocument(trimmed()) // Set puts a blank line below a file's first key
	}
}
