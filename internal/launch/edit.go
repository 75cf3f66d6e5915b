package launch

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
)

const byteOrderMark = "\ufeff"

// An editor changes one value of a settings file's text at a time, and no other bytes. The
// place of a list's item is its index.
type editor interface {
	// Set adds or replaces a value. What holds it must be there.
	Set(path []string, value any)
	Remove(path []string)
	// Literal returns a value as it is written, and Replace takes one in that form.
	Literal(path []string) string
	Replace(path []string, literal string)
	fmt.Stringer
}

// A settingsFile is a client's file as text and as settings. A change is made to both, so that
// the one can be checked against the other.
type settingsFile struct {
	path     string
	mark     string // the byte order mark, if it has one
	text     editor
	settings tree
}

func openSettings(path string, content []byte) (*settingsFile, error) {
	settings, err := decode(path, content)
	if err != nil {
		return nil, err
	}
	f := &settingsFile{path: path, settings: settings}
	text, marked := strings.CutPrefix(string(content), byteOrderMark)
	if marked {
		f.mark = byteOrderMark
	}
	if filepath.Ext(path) == ".toml" {
		f.text = config.NewTOML(text)
	} else {
		f.text = newJSONText(text)
	}
	return f, nil
}

// content returns the edited file, if it says what was meant.
func (f *settingsFile) content() ([]byte, error) {
	content := []byte(f.mark + f.text.String())
	if got, err := decode(f.path, content); err != nil || !sameSettings(got, f.settings) {
		return nil, fmt.Errorf("%s is written in a way that lendeye cannot edit safely, so it was not changed", f.path)
	}
	return content, nil
}

// sameSettings takes an empty table for a missing one, since TOML has a table with no header
// only while something is in it.
func sameSettings(a, b any) bool {
	first, second := asTree(a), asTree(b)
	if first == nil && second == nil {
		return reflect.DeepEqual(a, b) || fmt.Sprintf("%#v", a) == fmt.Sprintf("%#v", b) // NaN does not equal itself
	}
	if first == nil && a != nil || second == nil && b != nil {
		return false
	}
	return !slices.ContainsFunc(append(first.keys(), second.keys()...), func(key string) bool { return !sameSettings(first[key], second[key]) })
}

// addSettings returns a file's content with our settings merged in. A list gains the items that
// it lacks, and any other value is replaced.
func addSettings(path string, content []byte, ours tree) ([]byte, error) {
	f, err := openSettings(path, content)
	if err != nil {
		return nil, err
	}
	if ours, err = decodeJSON(ours.json()); err != nil { // gives it the types of a file's settings
		return nil, err
	}
	f.add(nil, f.settings, ours)
	return f.content()
}

func (f *settingsFile) add(under []string, theirs, ours tree) {
	for _, key := range ours.keys() {
		path := append(slices.Clip(under), key)
		switch {
		case theirs.tree(key) != nil && ours.tree(key) != nil:
			f.add(path, theirs.tree(key), ours.tree(key))
		case theirs.list(key) != nil && ours.list(key) != nil:
			for _, item := range ours.list(key) {
				if list := theirs.list(key); indexOf(list, item) < 0 {
					f.text.Set(append(path, strconv.Itoa(len(list))), item)
					theirs[key] = append(list, item)
				}
			}
		case !reflect.DeepEqual(theirs[key], ours[key]):
			f.text.Set(path, ours[key])
			theirs[key] = ours[key]
		}
	}
}

func indexOf(list []any, item any) int {
	return slices.IndexFunc(list, func(other any) bool { return reflect.DeepEqual(other, item) })
}

// revertSettings undoes our change of a file from before to after, in the content that it has
// now. A value that the user has changed since is theirs, and stays.
func revertSettings(path string, before, after, now []byte) ([]byte, error) {
	if bytes.Equal(now, after) {
		return before, nil
	}
	original, err1 := openSettings(path, before)
	edited, err2 := decode(path, after)
	f, err3 := openSettings(path, now)
	if err := cmp.Or(err1, err2, err3); err != nil {
		return nil, err
	}
	untouched := f.text.String()
	if f.revert(nil, original, edited, f.settings); f.text.String() == untouched {
		return now, nil
	}
	return f.content()
}

func (f *settingsFile) revert(under []string, original *settingsFile, edited, now tree) {
	for _, key := range edited.keys() {
		path := append(slices.Clip(under), key)
		before, existed := original.settings.tree(under...)[key]
		if _, exists := now[key]; !exists || existed && reflect.DeepEqual(before, edited[key]) {
			continue
		}
		var ours bool // all that is left at the path
		switch {
		case key == server && !existed: // half of our provider or MCP server would stop the client
			ours = reflect.DeepEqual(now.get(key, "command"), edited.get(key, "command")) && now.string(key, "base_url") == edited.string(key, "base_url")
		case edited.tree(key) != nil && now.tree(key) != nil:
			f.revert(path, original, edited.tree(key), now.tree(key))
			ours = len(now.tree(key)) == 0 && asTree(before) == nil
		case edited.list(key) != nil && now.list(key) != nil:
			theirs, wasList := before.([]any)
			now[key] = f.removeItems(path, now.list(key), edited.list(key)[len(theirs):])
			ours = len(now.list(key)) == 0 && !wasList
		default:
			ours = reflect.DeepEqual(now[key], edited[key])
		}
		if ours && existed {
			f.text.Replace(path, original.text.Literal(path))
			now[key] = before
		} else if ours {
			f.text.Remove(path)
			delete(now, key)
		}
	}
}

func (f *settingsFile) removeItems(path []string, list, items []any) []any {
	for _, item := range items {
		if i := indexOf(list, item); i >= 0 {
			f.text.Remove(append(path, strconv.Itoa(i)))
			list = slices.Delete(list, i, i+1)
		}
	}
	return list
}
