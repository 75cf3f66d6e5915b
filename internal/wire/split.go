package wire

import (
	"bytes"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// A splitter cuts a stream into events as its bytes come. It takes server-sent
// events and bare JSON objects (alone, in lines or in an array) in any mix,
// since providers send a bare error in the middle of events.
type splitter struct {
	buf []byte // the line or object so far

	depth             int // of the bare object
	inString, escaped bool

	name string // of the server-sent event so far
	data []byte
}

// An emitter gets each event. Its data is never empty, and is only valid during the call.
type emitter func(name string, data []byte)

func (s *splitter) feed(p []byte, emit emitter) {
	for len(p) > 0 {
		switch c := p[0]; {
		case s.depth > 0 || len(s.buf) == 0 && c == '{':
			p = s.object(p, emit)
		case len(s.buf) == 0 && (c == '[' || c == ']' || c == ',' || c == ' ' || c == '\t'):
			p = p[1:]
		default:
			line, rest, ended := bytes.Cut(p, []byte{'\n'})
			if s.buf, p = append(s.buf, line...), rest; ended {
				s.line(emit)
			}
		}
	}
}

// close emits an event that the stream ended without terminating.
func (s *splitter) close(emit emitter) {
	if s.depth == 0 {
		s.line(emit)
		s.dispatch(emit)
	}
}

// object reads on in a bare object, and returns the bytes after its end.
func (s *splitter) object(p []byte, emit emitter) []byte {
	for i, c := range p {
		switch {
		case s.escaped:
			s.escaped = false
		case s.inString:
			s.escaped, s.inString = c == '\\', c != '"'
		case c == '"':
			s.inString = true
		case c == '{':
			s.depth++
		case c == '}':
			if s.depth--; s.depth == 0 {
				emit("", append(s.buf, p[:i+1]...))
				s.buf = s.buf[:0]
				return p[i+1:]
			}
		}
	}
	s.buf = append(s.buf, p...)
	return nil
}

func (s *splitter) line(emit emitter) {
	line := bytes.TrimSpace(bytes.TrimPrefix(s.buf, []byte("\uFEFF")))
	s.buf = s.buf[:0]
	field, text, _ := bytes.Cut(line, []byte{':'})
	text = bytes.TrimSpace(text)
	switch {
	case len(line) == 0:
		s.dispatch(emit)
	case string(field) == "event":
		s.name = string(text)
	case string(field) == "error": // llama.cpp's own field
		s.name, s.data = "error", append(s.data[:0], text...)
		s.dispatch(emit)
	case string(field) != "data":
	case len(s.data) > 0:
		s.data = append(append(s.data, '\n'), text...)
	default:
		// Data that is whole goes at once: some servers leave out the blank line.
		s.data = append(s.data, text...)
		if _, err := jsonspan.Parse(text); err == nil || string(text) == "[DONE]" {
			s.dispatch(emit)
		}
	}
}

func (s *splitter) dispatch(emit emitter) {
	if len(s.data) > 0 {
		emit(s.name, s.data)
	}
	s.name, s.data = "", s.data[:0]
}
