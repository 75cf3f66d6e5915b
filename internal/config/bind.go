package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/xhit/go-str2duration/v2"
)

// binder copies parsed TOML into a Config. The library's own binding would
// speak of Go types, expand no variable and read `deadline = 45` as nanoseconds.
type binder struct {
	problems
	getenv func(string) string // nil leaves ${VAR} as it is
}

func (b *binder) config(tree map[string]any) (c Config) {
	b.bind(nil, b.expand(nil, tree), reflect.ValueOf(&c).Elem())
	return c
}

// anyValue is an environment in which every variable is set.
func anyValue(string) string { return "set" }

// unset stands for a value whose variable could not be expanded.
type unset struct{}

func (b *binder) expand(k key, value any) any {
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			v[name] = b.expand(k.dot(name), v[name])
		}
	case []any:
		for i := range v {
			v[i] = b.expand(k.at(i), v[i])
		}
	case string:
		getenv := b.getenv
		if getenv == nil {
			getenv = anyValue
		}
		expanded, err := expandVars(v, getenv)
		if err != nil {
			b.add(k, "%v", err)
			return unset{}
		}
		if b.getenv != nil {
			return expanded
		}
	}
	return value
}

// expandVars replaces each ${NAME}. "$${" stands for "${" itself.
func expandVars(s string, getenv func(string) string) (string, error) {
	if name, ok := strings.CutPrefix(s, "$"); ok && madeOf(name, "_") && strings.Contains(name, "_") && name == strings.ToUpper(name) {
		return "", fmt.Errorf(`a variable needs braces; write "${%s}"`, name)
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			s = after
			continue
		}
		name, rest, closed := strings.Cut(after, "}")
		if !closed || !madeOf(name, "_") {
			return "", errors.New(`write a variable as ${NAME}, and "$${" for a plain "${"`)
		}
		value := getenv(name)
		if value == "" {
			return "", fmt.Errorf("the variable %s is unset or empty; export it, or write the value here", name)
		}
		out.WriteString(value)
		s = rest
	}
}

func (b *binder) bind(k key, value any, to reflect.Value) {
	if value == (unset{}) {
		return
	}
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		to = to.Elem()
	}
	want := ""
	switch to.Kind() {
	case reflect.Struct, reflect.Map:
		want = b.table(k, value, to)
	case reflect.Slice:
		want = b.list(k, value, to)
	default:
		want = scalar(value, to.Addr().Interface())
	}
	if text, _ := value.(string); want != "" && (b.getenv != nil || !strings.Contains(text, "${")) {
		b.add(k, "must be %s", want)
	}
}

// table, list and scalar return what the value should have been, or "".
func (b *binder) table(k key, value any, to reflect.Value) (want string) {
	table, ok := value.(map[string]any)
	if !ok {
		return "a table, such as { key = value }"
	}
	if to.Kind() == reflect.Map {
		to.Set(reflect.MakeMap(to.Type()))
		for _, name := range slices.Sorted(maps.Keys(table)) {
			entry := reflect.New(to.Type().Elem()).Elem()
			b.bind(k.dot(name), table[name], entry)
			to.SetMapIndex(reflect.ValueOf(name), entry)
		}
		return ""
	}
	known := maps.Collect(fields(to))
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if field, ok := known[name]; ok {
			b.bind(k.dot(name), table[name], field)
		} else {
			b.add(k.dot(name), "unknown key; %s", suggestKey(k, name, slices.Sorted(maps.Keys(known))))
		}
	}
	return ""
}

func (b *binder) list(k key, value any, to reflect.Value) (want string) {
	if body, ok := reflect.TypeAssert[*json.RawMessage](to.Addr()); ok {
		var err error
		if *body, err = json.Marshal(value); err != nil || (*body)[0] != '{' {
			return "a table that JSON can hold, such as { temperature = 1 }"
		}
		return ""
	}
	list, ok := value.([]any)
	if !ok {
		return "a list, in square brackets"
	}
	to.Set(reflect.MakeSlice(to.Type(), len(list), len(list)))
	for i, item := range list {
		b.bind(k.at(i), item, to.Index(i))
	}
	return ""
}

func scalar(value, to any) (want string) {
	text, isText := value.(string)
	whole, isWhole := value.(int64)
	ok := false
	switch to := to.(type) {
	case *string:
		*to, ok, want = text, isText, "text, in double quotes"
	case *bool:
		*to, ok = value.(bool)
		want = "true or false, without quotes"
	case *int:
		*to, ok, want = int(whole), isWhole, "a whole number, without quotes"
	case *float64:
		if *to, ok = value.(float64); isWhole {
			*to, ok = float64(whole), true
		}
		want = "a number, without quotes"
	case *Duration:
		d, err := str2duration.ParseDuration(strings.ReplaceAll(fmt.Sprint(value), " ", ""))
		*to, ok, want = Duration(d), err == nil, `a time with its unit, such as "45s", "12h" or "30d"`
	case *Size:
		// A comma may be a decimal point, and a small bare number lacks its unit.
		n, err := humanize.ParseBytes(fmt.Sprint(value))
		ok = err == nil && !strings.Contains(text, ",") && (n == 0 || n >= 1e6) && n <= math.MaxInt64
		*to, want = Size(n), `a size of 1 MB or more with its unit, such as "500MB" or "1.5GiB"`
	}
	if ok {
		return ""
	}
	return want
}

// fields yields a struct's settings by the names that the file gives them.
func fields(v reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for _, f := range reflect.VisibleFields(v.Type()) {
			if name := f.Tag.Get("toml"); name != "" && name != "-" && !yield(name, v.FieldByIndex(f.Index)) {
				return
			}
		}
	}
}

// suggestKey says where a misplaced key belongs, or what a misspelt one should be.
func suggestKey(table key, name string, known []string) string {
	for _, home := range []struct {
		settings any
		place    string
	}{
		{Config{}, "above the first [table]"},
		{Eyes{}, "under [eyes]"},
		{Provider{}, "under [providers.NAME]"},
		{Model{}, `under [providers.NAME.models."MODEL"]`},
	} {
		for field := range fields(reflect.ValueOf(home.settings)) {
			if field == name {
				return "it belongs " + home.place
			}
		}
	}
	if len(table) == 4 && table[2] == "models" && name != "" && '0' <= name[0] && name[0] <= '9' {
		return "put a model's name in quotes if it has a dot: " + quote(table[3]+"."+name)
	}
	return suggest(name, known)
}
