package translate

import (
	"bytes"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// maxDetailMembers bounds the members of one detail, of which real ones have six.
const maxDetailMembers = 32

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

// add takes one element, and returns its readable text and whether it began a detail.
func (d *details) add(element value, whole bool) (text value, began bool) {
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
		d.list = append(d.list, last)
	}
	for key, v := range element.Members() {
		last.set(key.Text(), v)
	}
	d.changed = true
	return text.Or(summary), !goesOn
}

func (d *detail) set(key string, v value) {
	if (key == "text" || key == "summary") && v.IsString() {
		d.textKey, d.text = key, append(d.text, v.Escaped()...)
		return
	}
	filled := v.Exists() && !v.Is("")
	d.signed = d.signed || key == "signature" && filled
	for i, m := range d.members {
		if m.key == key {
			if filled {
				d.members[i].raw = append(m.raw[:0], v.Raw()...)
			}
			return
		}
	}
	if len(d.members) < maxDetailMembers && (v.Exists() || key != "text" && key != "summary") {
		d.members = append(d.members, member{key, bytes.Clone(v.Raw())})
	}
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
