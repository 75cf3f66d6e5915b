package launch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/joho/godotenv"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// A tree is a client's settings. It is untyped because all that lendeye does
// not know must reach the client as it was.
type tree map[string]any

func asTree(v any) tree {
	if t, ok := v.(tree); ok {
		return t
	}
	t, _ := v.(map[string]any)
	return t
}

func (t tree) get(path ...string) any {
	var v any = t
	for _, key := range path {
		v = asTree(v)[key]
	}
	return v
}

func (t tree) tree(path ...string) tree { return asTree(t.get(path...)) }

func (t tree) string(path ...string) string {
	s, _ := t.get(path...).(string)
	return s
}

func (t tree) list(path ...string) []any {
	l, _ := t.get(path...).([]any)
	return l
}

func (t tree) keys() []string { return slices.Sorted(maps.Keys(t)) }

// set puts a value at a path, making the trees on the way.
func (t tree) set(value any, path ...string) {
	for _, key := range path[:len(path)-1] {
		if t.tree(key) == nil {
			t[key] = tree{}
		}
		t = t.tree(key)
	}
	t[path[len(path)-1]] = value
}

// nested returns a tree that has only a value at a path.
func nested(value any, path ...string) tree {
	t := tree{}
	t.set(value, path...)
	return t
}

// extend returns a list with the values that it lacked.
func extend(list []any, values ...any) []any {
	list = slices.Clone(list)
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}

// merge returns a new tree of the layers, of which later ones win.
func merge(layers ...tree) tree {
	merged := tree{}
	for _, layer := range layers {
		for key, value := range layer {
			if inner := asTree(value); inner != nil {
				value = merge(merged.tree(key), inner)
			}
			merged[key] = value
		}
	}
	return merged
}

func (t tree) json() []byte { return encodeJSON(t) }

func encodeJSON(v any) []byte {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(v) // all that is written came from JSON, or is plain text
	return bytes.TrimSpace(b.Bytes())
}

// decodeJSON takes comments and trailing commas, and keeps numbers exact.
func decodeJSON(text []byte) (tree, error) {
	standard, err := hujson.Standardize(append(slices.Clone(text), '\n'))
	if err != nil {
		return nil, err
	}
	var t tree
	d := json.NewDecoder(bytes.NewReader(standard))
	d.UseNumber()
	return t, d.Decode(&t)
}

// decode reads settings as TOML or JSON, by their source's name. It never returns nil.
func decode(source string, text []byte) (t tree, err error) {
	switch text = bytes.TrimPrefix(text, []byte(byteOrderMark)); {
	case len(bytes.TrimSpace(text)) == 0:
	case filepath.Ext(source) == ".toml":
		err = toml.Unmarshal(text, &t)
	default:
		t, err = decodeJSON(text)
	}
	if err != nil {
		err = fmt.Errorf("cannot understand %s, so fix it first: %w", source, err)
	}
	if t == nil {
		t = tree{}
	}
	return t, err
}

func (p *planner) parse(source string, text []byte) tree {
	t, err := decode(source, text)
	p.err = cmp.Or(p.err, err)
	return t
}

// file returns a file's content, or nothing if there is no such file.
func (p *planner) file(path string) []byte {
	if f := p.files[path]; f != nil {
		return f.content
	}
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, syscall.EISDIR) {
		p.fail("read its settings: %w", err)
	}
	return content
}

// read returns the settings in a file that need not exist.
func (p *planner) read(elem ...string) tree {
	path := filepath.Join(elem...)
	return p.parse(path, p.file(path))
}

// given returns the settings that a flag holds, or that are in the file it names.
func (p *planner) given(flag, value string) tree {
	if value == "" || strings.HasPrefix(strings.TrimSpace(value), "{") {
		return p.parse(flag, []byte(value))
	}
	if !exists(p.path(value)) {
		p.fail("%s names %s, which does not exist", flag, value)
	}
	return p.read(p.path(value))
}

// dotenv returns a variable from a .env file. Each line is read alone, because
// the clients pass over a line that they cannot parse.
func (p *planner) dotenv(path, name string) (value string) {
	for line := range strings.Lines(string(p.file(path))) {
		if vars, err := godotenv.Unmarshal(line); err == nil && vars[name] != "" {
			value = vars[name]
		}
	}
	return value
}
