package translate

import (
	"bytes"
	"slices"
)

// maxVariants bounds the work of merging a union. A larger one is sent as it is.
const maxVariants = 256

// writeParameters writes a tool's schema with the root that Chat requires: an object with properties.
func (o *output) writeParameters(schema value, mergeUnions bool) {
	writeValue := o.value
	if bytes.Contains(schema.Raw(), []byte(`"encrypted"`)) {
		writeValue = func(v value) { o.writeUnmarked(v, false) }
	}
	var merged *union
	if mergeUnions {
		merged = unionOf(schema)
	}
	o.raw(`{"type":"object","properties":{`)
	if merged != nil {
		merged.write(o, writeValue)
	} else {
		for name, property := range schema.Get("properties").Members() {
			o.key(name)
			writeValue(property)
		}
		o.raw(`}`)
	}
	for key, v := range schema.Members() {
		switch string(key.Bytes()) {
		case "type", "properties", "encrypted":
			continue
		case "oneOf", "anyOf", "allOf", "required":
			if merged != nil || !v.IsArray() {
				continue
			}
		}
		o.key(key)
		writeValue(v)
	}
	o.raw(`}`)
}

// writeUnmarked writes a schema without Codex's "encrypted" marks, under which models leave
// an argument empty. In an object of names, that word is only a name.
func (o *output) writeUnmarked(v value, names bool) {
	switch {
	case v.IsArray():
		o.raw(`[`)
		for _, element := range v.Elements() {
			o.comma()
			o.writeUnmarked(element, false)
		}
		o.raw(`]`)
	case v.IsObject():
		o.raw(`{`)
		for key, member := range v.Members() {
			switch {
			case !names && key.Is("encrypted") && !member.IsObject():
			case !names && slices.ContainsFunc([]string{"const", "default", "enum", "examples"}, key.Is):
				o.key(key)
				o.value(member)
			default:
				o.key(key)
				o.writeUnmarked(member, !names && key.Is("properties"))
			}
		}
		o.raw(`}`)
	default:
		o.value(v)
	}
}

// A union is the variants of a root schema as one object.
type union struct {
	names    []value
	forms    map[string][]value // the different schemas of each property
	required map[string]bool
}

// unionOf merges the variants at a schema's root. It returns nil if there are none.
func unionOf(schema value) *union {
	n := 0
	for _, keyword := range []string{"allOf", "oneOf", "anyOf"} {
		for range schema.Get(keyword).Elements() {
			n++
		}
	}
	if n == 0 || n > maxVariants {
		return nil
	}
	u := &union{forms: map[string][]value{}, required: map[string]bool{}}
	u.add([]value{schema})
	for _, variant := range variantsOf(schema, "allOf") {
		u.add([]value{variant})
	}
	u.add(variantsOf(schema, "oneOf"))
	u.add(variantsOf(schema, "anyOf"))
	return u
}

// variantsOf lists the variants under a keyword, with references to the schema's own definitions followed.
func variantsOf(schema value, keyword string) (variants []value) {
	for _, variant := range schema.Get(keyword).Elements() {
		if path := bytes.Split(variant.Get("$ref").Bytes(), []byte("/")); len(path) == 3 {
			variant = schema.Get(string(path[1]), string(path[2]))
		}
		if !slices.ContainsFunc(variants, func(known value) bool { return known.Start == variant.Start }) {
			variants = append(variants, variant)
		}
	}
	return variants
}

// add takes in alternatives. A property is required if all of them require it.
func (u *union) add(alternatives []value) {
	votes := map[string]int{}
	for _, variant := range alternatives {
		for key, form := range variant.Get("properties").Members() {
			name := key.Text()
			forms := u.forms[name]
			if forms == nil {
				u.names = append(u.names, key)
			}
			same := func(known value) bool { return bytes.Equal(known.Raw(), form.Raw()) }
			if len(forms) < maxVariants && !slices.ContainsFunc(forms, same) {
				u.forms[name] = append(forms, form)
			}
		}
		for _, key := range variant.Get("required").Elements() {
			name := key.Text()
			votes[name]++
			u.required[name] = u.required[name] || votes[name] == len(alternatives)
		}
	}
}

// write fills and closes the open properties, and adds which are required.
func (u *union) write(o *output, writeValue func(value)) {
	for _, name := range u.names {
		o.key(name)
		forms := u.forms[name.Text()]
		if len(forms) == 1 {
			writeValue(forms[0])
			continue
		}
		o.raw(`{"anyOf":[`)
		for _, form := range forms {
			o.comma()
			writeValue(form)
		}
		o.raw(`]}`)
	}
	o.raw(`},"required":[`)
	for _, name := range u.names {
		if u.required[name.Text()] {
			o.comma()
			o.value(name)
		}
	}
	o.raw(`]`)
}
