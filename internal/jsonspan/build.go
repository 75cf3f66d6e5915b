package jsonspan

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON is a value in pieces, so that large ones are never copied. Nil is no value.
type JSON [][]byte

// Bytes joins the pieces.
func (j JSON) Bytes() []byte { return bytes.Join(j, nil) }

// JSON returns v as it is written.
func (v Value) JSON() JSON {
	if v.doc == nil {
		return nil
	}
	return JSON{v.Raw()}
}

// Escape returns s as it stands between quotes. Invalid UTF-8 becomes U+FFFD.
func Escape(s string) []byte {
	b := quoted(s)
	return b[1 : len(b)-1]
}

func quoted(s string) []byte {
	b, _ := jsontext.AppendQuote(make([]byte, 0, len(s)+len(s)/16+2), s)
	return b
}

// Quote makes one string of pieces that are already escaped.
func Quote(pieces ...[]byte) JSON {
	quote := []byte{'"'}
	return append(append(append(make(JSON, 0, len(pieces)+2), quote), pieces...), quote)
}

// String makes a string.
func String(s string) JSON { return JSON{quoted(s)} }

// Array makes an array.
func Array(items ...JSON) JSON {
	j := JSON{{'['}}
	for i, item := range items {
		if i > 0 {
			j = append(j, []byte{','})
		}
		j = append(j, item...)
	}
	return append(j, []byte{']'})
}

// Object makes an object of alternating keys and values. A value is a string,
// int, bool, JSON or Value. Members whose value is nil or absent are left out.
func Object(members ...any) JSON { return JSON{{'{'}, {'}'}}.With(members...) }

// With returns j, which Object or Without made, with more members at its end.
func (j JSON) With(members ...any) JSON {
	out := append(make(JSON, 0, len(j)+2*len(members)), j[:len(j)-1]...) // keys and values, and their punctuation
	for pair := range slices.Chunk(members, 2) {
		out = out.member(encode(pair[0]), encode(pair[1]))
	}
	return append(out, j[len(j)-1])
}

// Without returns an object's members but those with the given keys.
func (v Value) Without(keys ...string) JSON { return Object().WithRest(v, keys...) }

// WithRest is With for the members of v but those with the given keys.
func (j JSON) WithRest(v Value, keys ...string) JSON {
	out := slices.Clone(j[:len(j)-1])
	for key, value := range v.Members() {
		if !slices.ContainsFunc(keys, key.Is) {
			out = out.member(key.JSON(), value.JSON())
		}
	}
	return append(out, j[len(j)-1])
}

// member adds to an object that is not closed yet.
func (j JSON) member(key, value JSON) JSON {
	if value == nil {
		return j
	}
	if len(j) > 1 {
		j = append(j, []byte{','})
	}
	return append(append(append(j, key...), []byte{':'}), value...)
}

func encode(value any) JSON {
	switch v := value.(type) {
	case nil:
		return nil
	case JSON:
		return v
	case Value:
		return v.JSON()
	case string:
		return String(v)
	case int:
		return JSON{strconv.AppendInt(nil, int64(v), 10)}
	case bool:
		return JSON{strconv.AppendBool(nil, v)}
	}
	panic(fmt.Sprintf("jsonspan: cannot write a %T", value))
}
