package wire

import (
	"encoding/json"
	"slices"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

// An Edit says what becomes of one attachment. The zero Edit keeps it.
type Edit struct {
	Parts []Part // what stands in its place; nil for the attachment itself

	// Move sends the parts that are not text to one user turn after the batch
	// of tool results, and leaves a line that points there. Media moves anyway
	// from a place that cannot hold it. It never moves from a user turn, nor
	// from a computer call's output, which has no form without its screenshot.
	Move bool
}

func (e Edit) changes() bool { return e.Parts != nil || e.Move }

// A Patch is every change to one request.
type Patch struct {
	Edits        []Edit // nil, or one per attachment
	Model        string // if set
	DropThinking int    // the first n of Thinking
	Flatten      bool   // all-text content without cache markers becomes a string, where the wire allows
	Tidy         Tidy
	Overrides    json.RawMessage // an object merged key by key, nested objects too; null deletes
}

// A rewrite is one Apply under way.
type rewrite struct {
	*Request
	jsonspan.Splice
	front   addedTurn        // moved from outside the messages
	turns   []addedTurn      // moved from messages, in body order
	strings []*growing       // in the order first touched
	growing map[int]*growing // the same, by the offset of their objects
	placed  map[int][]Part   // what now stands at the offset of a part
	lifted  map[value][]byte // the escaped text of strings whose embedded files were lifted
	tidy    Tidy
}

// Apply returns the patched body as segments that alias the original and the
// parts' data. Every byte outside a change stays, and equal patches give equal bytes.
func (r *Request) Apply(p Patch) [][]byte {
	w := &rewrite{Request: r, growing: map[int]*growing{}, placed: map[int][]Part{}, lifted: map[value][]byte{}, tidy: p.Tidy}
	if p.Edits == nil && p.Tidy != (Tidy{}) {
		p.Edits = make([]Edit, len(r.Attachments))
	}
	if w.edit(p.Edits); p.Tidy.Blanks {
		w.dropBlanks()
	}
	w.insertTurns()
	w.writeStrings()
	if p.Flatten && r.wire.flatten != nil {
		r.wire.flatten(w)
	}
	if n := p.DropThinking; n > 0 {
		r.eachThinking(func(b thinkingBlock) {
			if n--; n >= 0 {
				w.Replace(b.span)
			}
		})
	}
	overridden := w.override(p.Overrides)
	if p.Model != "" && p.Model != r.Model && !overridden.Get("model").Exists() {
		w.setModel(p.Model)
	}
	if r.abridged != nil {
		return r.abridged.expand(w.Splice.Apply(r.body))
	}
	return w.Splice.Apply(r.body)
}

func (w *rewrite) edit(edits []Edit) {
	for i, n := 0, 0; i < len(edits); i += n {
		a := &w.Attachments[i]
		for n = 1; i+n < len(edits) && w.Attachments[i+n].part == a.part; {
			n++
		}
		switch {
		case !slices.ContainsFunc(edits[i:i+n], Edit.changes) && (!w.retouches(a) || a.packed.Exists()):
		case a.span.to > 0:
			w.lift(w.Attachments[i:i+n], edits[i:i+n])
		case a.packed.Exists():
			w.repack(w.Attachments[i:i+n], edits[i:i+n])
		default:
			w.place(a, w.moveOut(a, edits[i]))
		}
	}
}

func (w *rewrite) place(a *Attachment, parts []Part) {
	switch {
	case len(parts) == 1 && parts[0].Original && !w.retouches(a):
	case a.rewriter.write != nil:
		a.rewriter.write(w, a, parts)
	default:
		w.inList(a, parts)
	}
}

// moveOut sends off the parts of an edit that move, and returns those that stay.
func (w *rewrite) moveOut(a *Attachment, e Edit) []Part {
	parts := slices.Clone(e.Parts)
	if parts == nil {
		parts = []Part{{Original: true}}
	}
	for i, p := range parts {
		if p.Original && a.Irregular && !a.Fixed {
			parts[i] = a.regular()
		}
	}
	if parts = w.wire.usable(parts); len(parts) == 0 {
		parts = []Part{{Text: wording.Blank}}
	}
	if a.caption != "" && !slices.ContainsFunc(parts, a.passesTo) {
		parts = slices.Insert(parts, 0, Part{Text: a.caption})
	}
	if a.rewriter.pinned || !a.rewriter.textOnly && (!e.Move || a.Place == InUser) {
		return parts
	}
	return w.evict(a, parts)
}

// regular returns the attachment as a new part of the same kind.
func (a *Attachment) regular() Part {
	p := Part{MediaType: a.MediaType, Base64: a.Base64, Filename: a.Filename}
	for _, other := range []string{sniff(a.Base64), "image/png"} {
		if a.Kind == Picture && kindOf(p.MediaType) != Picture {
			p.MediaType = other
		}
	}
	return p
}

// passesTo reports whether p takes over the other members of the attachment's part.
func (a *Attachment) passesTo(p Part) bool {
	return p.Original || !p.isText() && !a.foreign && kindOf(p.MediaType) == a.Kind
}

// inList replaces an element in a list of parts.
func (w *rewrite) inList(a *Attachment, parts []Part) {
	w.asList(a.list)
	w.placed[a.part.Start] = parts
	w.Replace(a.part, w.build(a, a.Place, parts)...)
}

// asList makes room for more in a list that is written as a lone object.
func (w *rewrite) asList(list value) {
	if list.IsObject() {
		w.Wrap(list)
	}
}

// build writes the parts that take an attachment's place. Its markers go on the last.
func (w *rewrite) build(a *Attachment, place Place, parts []Part) []built {
	out := each(parts, func(p Part) built { return w.write(a, place, p) })
	if last := len(out) - 1; last >= 0 && parts[last].Original {
		out[last] = w.original(a)
	} else if last >= 0 && a.part.IsObject() {
		for _, key := range w.wire.markers {
			out[last] = out[last].With(key, a.part.Get(key))
		}
	}
	return out
}

// write puts one part in the wire's shape, without the attachment's markers.
func (w *rewrite) write(a *Attachment, place Place, p Part) built {
	switch {
	case p.isText():
		return w.wire.text(p.Text, place)
	case p.Original && w.marked(a.part):
		return w.original(a, w.wire.markers...)
	case p.Original:
		return w.original(a)
	case !a.passesTo(p) || !a.part.IsObject() || a.Fixed:
		return w.wire.media(mediaOf(p, w.tidy.detail(w.wire.detail)))
	}
	if a.Filename != "" {
		p.Filename = a.Filename
	}
	return w.wire.media(mediaOf(p, w.tidy.detail(a.detail))).WithRest(a.part, slices.Concat(w.wire.payload, w.wire.markers)...)
}

func (w *rewrite) marked(part value) bool {
	return slices.ContainsFunc(w.wire.markers, func(key string) bool { return part.Get(key).Exists() })
}

// A growing is a string member that several edits may add to.
type growing struct {
	object value
	key    string
	head   []byte // escaped; nil for the string as it is
	tail   [][]byte
}

// grow returns the string under key, for a change. An object has at most one.
func (w *rewrite) grow(object value, key string) *growing {
	g := w.growing[object.Start]
	if g == nil {
		g = &growing{object: object, key: key}
		w.growing[object.Start], w.strings = g, append(w.strings, g)
	}
	return g
}

func (g *growing) add(text string) { g.tail = append(g.tail, jsonspan.Escape(text)) }

func (w *rewrite) writeStrings() {
	for _, g := range w.strings {
		if g.head == nil {
			g.head = w.escaped(g.object.Get(g.key))
		}
		w.Set(g.object, g.key, joinEscaped(append([][]byte{g.head}, g.tail...)))
	}
	for text, escaped := range w.lifted { // of two changes to one string, the first counts
		w.Replace(text, jsonspan.Quote(escaped))
	}
}

// joinEscaped makes one string of paragraphs that are already escaped.
func joinEscaped(texts [][]byte) built {
	var pieces [][]byte
	gap := jsonspan.Escape(paragraph)
	for _, text := range texts {
		if len(text) > 0 {
			pieces = append(pieces, gap, text)
		}
	}
	return jsonspan.Quote(pieces[min(1, len(pieces)):]...)
}

// override merges an object into the request, and returns it parsed.
func (w *rewrite) override(object json.RawMessage) value {
	if len(object) == 0 {
		return value{}
	}
	fold := w.wire.fold
	if fold == nil {
		fold = func(key string) string { return key }
	}
	// What is not an object has no members to merge.
	patch, _ := jsonspan.Parse(object)
	w.Merge(w.root, patch, fold)
	return patch
}

func (w *rewrite) setModel(model string) {
	if w.wire.setModel != nil {
		w.wire.setModel(w, model)
	} else {
		w.Set(w.root, "model", jsonspan.String(model))
	}
}
