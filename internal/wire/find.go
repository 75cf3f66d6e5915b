package wire

import (
	"iter"
)

// A site is where an attachment sits, which is all that Apply needs to change it.
type site struct {
	part     value // what is replaced
	list     value // the list that holds part
	message  value // the message or item that holds list
	call     value // the id or name of the tool call that it answers
	owner    value // the object that the rewriter writes to, if not part
	lead     value // the reasoning that must go if owner does
	packed   value // the parsed string that it was found in
	piece    value // its own part in packed
	span     span  // its place in part, if that is a text
	foreign  bool  // it has another wire's shape
	rewriter rewriter
}

// A rewriter says how one sort of site is rewritten. The zero rewriter is an element
// in a list of parts.
type rewriter struct {
	write    func(w *rewrite, a *Attachment, parts []Part)
	textOnly bool // media always leaves
	pinned   bool // write gets all the parts, whatever Move says
}

// A finder walks one request for its adapter.
type finder struct {
	*Request
	wires   []*adapter
	index   int // of the current message
	message value
	place   Place
	call    value
}

// messages yields each message under key and makes it the current one.
func (f *finder) messages(key string) iter.Seq[value] {
	f.list, f.listKey = f.root.Get(key), key
	return func(yield func(value) bool) {
		for f.index, f.message = range items(f.list) {
			if f.call = (value{}); !yield(f.message) {
				break
			}
		}
		f.index, f.message, f.call = -1, value{}, value{}
	}
}

// add records an attachment of the current message.
func (f *finder) add(a Attachment, s site) {
	if len(f.Attachments) > maxAttachments {
		return
	}
	a.Place, a.Message = f.place, f.index
	a.Offset, a.Size = s.part.Start, s.part.End-s.part.Start
	if s.piece.Exists() {
		a.Offset, a.Size = a.Offset+s.piece.Start, s.piece.End-s.piece.Start
	}
	if s.span.to > 0 {
		a.Offset, a.Size = a.Offset+s.span.from, s.span.to-s.span.from
	}
	a.MessageSize = len(f.message.Raw())
	s.message, s.call, s.foreign = f.message, f.call, s.foreign || a.foreign
	if f.place == InSystem || f.place == InAssistant && !f.wire.assistantMedia {
		s.rewriter.textOnly = true
	}
	a.site = s
	f.Attachments = append(f.Attachments, a)
}

// content finds the attachments in a string or a list of typed parts.
func (f *finder) content(content value) {
	if content.IsString() {
		if f.place == InTool {
			f.unpack(content, site{part: content})
		}
		return
	}
	for _, part := range items(content) {
		typ, text := part.Pair("type", "text")
		f.part(typ.Bytes(), text, part, content)
	}
}

// part looks at one typed part of a list.
func (f *finder) part(typ []byte, text, part, list value) {
	if text.IsString() && isTextType(typ) {
		if f.place == InTool {
			f.unpack(text, site{part: part, list: list})
		}
	} else if a, ok := f.recognise(typ, part); ok {
		f.add(a, site{part: part, list: list})
	}
}

// recognise reads a media part in the wire's own shape, or else in any other.
func (f *finder) recognise(typ []byte, part value) (Attachment, bool) {
	if !part.IsObject() || len(part.Raw()) < len(`{"fileData":{}}`) { // none is shorter
		return Attachment{}, false
	}
	if f.wire.read != nil {
		if a, ok := f.wire.read(typ, part); ok {
			return a, true
		}
	}
	a, ok := readMCP(typ, part)
	for _, other := range f.wires {
		if !ok && other != f.wire && other.read != nil {
			a, ok = other.read(typ, part)
		}
	}
	a.foreign, a.Irregular = true, len(a.Base64) > 0
	return a, ok
}

func isTextType(typ []byte) bool {
	switch string(typ) {
	case "text", "input_text", "output_text", "":
		return true
	}
	return false
}

// placeOf names the place of a role, on any wire.
func placeOf(role value) Place {
	switch string(role.Bytes()) {
	case "user", "":
		return InUser
	case "tool", "function":
		return InTool
	case "assistant", "model":
		return InAssistant
	}
	return InSystem
}

func roleSpeaker(message value) Place { return placeOf(message.Get("role")) }

// items yields the elements of a list. A lone object counts as a list of one,
// as it does for Gemini.
func items(list value) iter.Seq2[int, value] {
	return func(yield func(int, value) bool) {
		if list.IsObject() {
			yield(0, list)
			return
		}
		for i, item := range list.Elements() {
			if !yield(i, item) {
				return
			}
		}
	}
}

// either returns the member under one of two keys.
func either(object value, a, b string) value {
	first, second := object.Pair(a, b)
	return first.Or(second)
}

// when returns v if ok, and otherwise the nil that jsonspan.Object leaves out.
func when(ok bool, v any) any {
	if ok {
		return v
	}
	return nil
}
