package translate

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	aliasFrom  = 512     // shorter spans are copied together, so that a body has few pieces
	bufferSize = 8 << 10 // of each buffer that they are copied to
)

// An output is a JSON text in pieces, of which the long ones alias the client's body.
type output struct {
	pieces [][]byte
	buffer []byte // written, and not yet a piece
	last   byte
	size   int
}

// raw writes JSON as it stands.
func (o *output) raw(text string) {
	o.reserve(len(text))
	o.buffer = append(o.buffer, text...)
	o.last, o.size = text[len(text)-1], o.size+len(text)
}

// span is raw for bytes that stay unchanged for as long as the output lives.
func (o *output) span(b []byte) {
	switch {
	case len(b) == 0:
		return
	case len(b) >= aliasFrom:
		o.flush()
		o.pieces = append(o.pieces, b)
	default:
		o.reserve(len(b))
		o.buffer = append(o.buffer, b...)
	}
	o.last, o.size = b[len(b)-1], o.size+len(b)
}

func (o *output) json(j built) {
	for _, piece := range j {
		o.span(piece)
	}
}

func (o *output) value(v value) { o.span(v.Raw()) }

// comma separates what follows from the member or element before it, if there is one.
func (o *output) comma() {
	if o.last != '{' && o.last != '[' {
		o.raw(`,`)
	}
}

// key begins a member.
func (o *output) key(key value) {
	o.comma()
	o.value(key)
	o.raw(`:`)
}

// paragraphs writes texts as one string.
func (o *output) paragraphs(parts []part) {
	o.raw(`"`)
	for i, p := range parts {
		if i > 0 {
			o.raw(`\n\n`)
		}
		o.span(p.text)
	}
	o.raw(`"`)
}

func (o *output) reserve(n int) {
	if cap(o.buffer)-len(o.buffer) < n {
		o.flush()
		o.buffer = make([]byte, 0, bufferSize)
	}
}

func (o *output) flush() {
	if n := len(o.buffer); n > 0 {
		o.pieces, o.buffer = append(o.pieces, o.buffer[:n:n]), o.buffer[n:]
	}
}

// appendEscaped appends text as it stands between quotes. Invalid UTF-8 becomes U+FFFD.
func appendEscaped(dst, text []byte) []byte {
	start := len(dst)
	dst, _ = jsontext.AppendQuote(slices.Grow(dst, len(text)+len(text)/8+16), text) // the error is that replacement
	return append(dst[:start], dst[start+1:len(dst)-1]...)
}

// asArguments returns a call's input, which is an object or the text of one, as Chat's string.
func asArguments(input value) []byte {
	if input.IsString() || !input.Exists() {
		return input.Escaped()
	}
	return appendEscaped(nil, input.Raw())
}
