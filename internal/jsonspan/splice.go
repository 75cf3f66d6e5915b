package jsonspan

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// A Splice collects changes to one text, in any order, and sees to the commas.
// A change inside a value that is itself replaced has no effect.
// The zero Splice is ready to use.
type Splice struct {
	changes []change
	wrapped map[int]bool
}

type change struct {
	start, end int
	rank       rank
	items      []JSON
}

// A rank orders the changes that start at one offset.
type rank uint8

const (
	opening rank = iota
	inserting
	closing
	appending
	replacing
)

// Replace puts items in the place of v. An element of an array may become any
// number of them, none included; any other value becomes exactly one.
func (s *Splice) Replace(v Value, items ...JSON) {
	s.changes = append(s.changes, change{v.Start, v.End, replacing, items})
}

// Before inserts items before an element of an array.
func (s *Splice) Before(v Value, items ...JSON) { s.insert(v.Start, inserting, items...) }

// After inserts items after an element of an array.
func (s *Splice) After(v Value, items ...JSON) { s.insert(v.End, inserting, items...) }

// Wrap makes v the element of a new array, once however often it is asked.
func (s *Splice) Wrap(v Value) {
	if s.wrapped[v.Start] {
		return
	}
	if s.wrapped == nil {
		s.wrapped = map[int]bool{}
	}
	s.wrapped[v.Start] = true
	s.insert(v.Start, opening, JSON{{'['}})
	s.insert(v.End, closing, JSON{{']'}})
}

func (s *Splice) insert(offset int, r rank, items ...JSON) {
	s.changes = append(s.changes, change{offset, offset, r, items})
}

// Set gives an object's key a value, adding the member at the end if it is new.
func (s *Splice) Set(object Value, key string, value JSON) {
	if old := object.Get(key); old.doc != nil {
		s.Replace(old, value)
		return
	}
	s.insert(object.End-1, appending, slices.Concat(String(key), JSON{{':'}}, value))
}

// Merge merges one object into another as RFC 7396 does: key by key, nested
// objects too, and null deletes. Keys match when fold makes them equal.
func (s *Splice) Merge(object, patch Value, fold func(key string) string) {
	for key, value := range patch.Members() {
		name, old := key.Text(), Value{}
		want := fold(name)
		for k, v := range object.Members() {
			if fold(k.Text()) != want {
				continue
			}
			if name, old = k.Text(), v; !value.Exists() {
				s.changes = append(s.changes, change{k.Start, v.End, replacing, nil})
			}
		}
		switch {
		case value.IsObject() && old.IsObject():
			s.Merge(old, value, fold)
		case value.Exists():
			s.Set(object, name, withoutNulls(value))
		}
	}
}

func withoutNulls(v Value) JSON {
	if !v.IsObject() {
		return v.JSON()
	}
	var members []any
	for key, value := range v.Members() {
		if value.Exists() {
			members = append(members, key, withoutNulls(value))
		}
	}
	return Object(members...)
}

// Apply returns the changed text as segments, which alias it where it stays.
func (s *Splice) Apply(text []byte) [][]byte {
	slices.SortStableFunc(s.changes, func(a, b change) int {
		return cmp.Or(a.start-b.start, int(a.rank)-int(b.rank), b.end-a.end)
	})
	out, done := output{last: ':'}, 0
	for _, c := range s.changes {
		if c.start < done {
			continue
		}
		out.keep(text[done:c.start:c.start])
		for _, item := range c.items {
			out.add(item)
		}
		done = c.end
	}
	out.keep(text[done:])
	return out.segments
}

// An output joins kept text and new items, and repairs the comma at each seam.
type output struct {
	segments [][]byte
	last     byte // the last byte that is not white space
	lastIn   int  // the segment that holds it
	owned    bool // the final segment is ours to append to
}

// Pieces under this size are copied together, so that a writer gets few segments.
const copyBelow = 512

func (o *output) expectsValue() bool { return strings.IndexByte("[{,:", o.last) >= 0 }

func (o *output) keep(text []byte) {
	i := skipSpace(text, 0)
	if at(text, i) == ',' && o.expectsValue() {
		text = text[i+1:]
		i = skipSpace(text, 0)
	}
	if i < len(text) {
		o.seam(text[i])
		end := len(text) - 1
		for isSpace(text[end]) {
			end--
		}
		o.last, o.lastIn = text[end], len(o.segments)
	}
	if len(text) > 0 {
		o.segments, o.owned = append(o.segments, text), false
	}
}

func (o *output) add(item JSON) {
	o.seam(item[0][0])
	for _, piece := range item {
		o.write(piece)
	}
	final := item[len(item)-1]
	o.last = final[len(final)-1]
}

// seam adds or takes away a comma so that next may follow.
func (o *output) seam(next byte) {
	switch closes := next == ']' || next == '}'; {
	case closes && o.last == ',':
		segment := o.segments[o.lastIn]
		o.segments, o.owned = append(o.segments[:o.lastIn], segment[:bytes.LastIndexByte(segment, ',')]), false
	case !closes && next != ',' && !o.expectsValue():
		o.write([]byte{','})
	}
}

func (o *output) write(piece []byte) {
	switch n := len(o.segments) - 1; {
	case len(piece) >= copyBelow:
		o.segments, o.owned = append(o.segments, piece), false
	case o.owned:
		o.segments[n] = append(o.segments[n], piece...)
	default:
		o.segments, o.owned = append(o.segments, append(make([]byte, 0, 128), piece...)), true
	}
}
