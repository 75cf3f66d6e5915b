package translate

import (
	"bytes"
	"slices"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

const (
	maxDetailMembers = 32  // real details have six
	memberCost       = 128 // what a detail or a member counts for beside its bytes
)

// details gathers reasoning_details, which a provider wants back as its whole answer would have
// had them. A stream cuts a text or summary into many, and sends its signature in the last.
type details struct {
	list    []*detail
	changed bool // since json was last called
}

type detail struct {
	kind, index string
	textKey     string // "text" or "summary", if it has either
	text        []byte // escaped
	signed      bool
	members     []member // the others
}

type member struct {
	key string
	raw []byte
}

// add takes one element, and returns its readable text and how many more bytes are held.
func (d *details) add(element value, whole bool) (text value, grown int) {
	kind, index := element.Pair("type", "index")
	text, summary := element.Pair("text", "summary")
	var last *detail
	if n := len(d.list); n > 0 && !whole {
		last = d.list[n-1]
	}
	goesOn := last != nil && kind.Is(last.kind) && string(index.Raw()) == last.index &&
		(last.kind == "reasoning.text" || last.kind == "reasoning.summary") && (!last.signed || len(text.Escaped()) == 0)
	if !goesOn {
		last = &detail{kind: kind.Text(), index: string(index.Raw())}
		d.list, grown = append(d.list, last), memberCost
	}
	for key, v := range element.Members() {
		grown += last.set(key.Text(), v)
	}
	d.changed = true
	return text.Or(summary), grown
}

func (d *detail) set(key string, v value) (grown int) {
	if (key == "text" || key == "summary") && v.IsString() {
		d.textKey, d.text = key, append(d.text, v.Escaped()...)
		return len(v.Escaped())
	}
	filled := v.Exists() && !v.Is("")
	d.signed = d.signed || key == "signature" && filled
	switch i := slices.IndexFunc(d.members, func(m member) bool { return m.key == key }); {
	case i >= 0 && filled && !bytes.Equal(d.members[i].raw, v.Raw()):
		d.members[i].raw = bytes.Clone(v.Raw())
		return len(v.Raw())
	case i < 0 && len(d.members) < maxDetailMembers && (v.Exists() || key != "text" && key != "summary"):
		d.members = append(d.members, member{key, bytes.Clone(v.Raw())})
		return memberCost + len(key) + len(v.Raw())
	}
	return 0
}

// json returns all the details so far, or nil if there are no new ones.
func (d *details) json() built {
	if !d.changed {
		return nil
	}
	d.changed = false
	list := make([]built, len(d.list))
	for i, detail := range d.list {
		var members []any
		for _, m := range detail.members {
			members = append(members, m.key, built{m.raw})
		}
		list[i] = jsonspan.Object(append(members, detail.textKey, when(detail.textKey != "", jsonspan.Quote(detail.text)))...)
	}
	return jsonspan.Array(list...)
}
