package translate

import (
	"bytes"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// maxFrame bounds one event, or one whole answer.
const maxFrame = 16 << 20

// A frame is one event's data. It is valid only during the call that it is passed to.
type frame struct {
	data    []byte
	json    value // absent if data is not JSON
	isError bool  // the event is named "error"
	bare    bool  // it is JSON outside any event
	last    bool  // the answer ended inside it
}

// A framer cuts server-sent events, lines of JSON or one JSON text into frames, however the
// bytes are split. Data that is complete needs no blank line after it.
type framer struct {
	line     []byte // the start of a line whose end has not come
	data     []byte // lines that are not yet a whole value
	bare     bool   // the latest data had no "data:"
	isError  bool
	afterCR  bool
	tooLarge bool
	closed   bool
}

func (f *framer) feed(p []byte, take func(frame)) {
	for piece := range bytes.Lines(p) {
		for len(piece) > 0 && !f.tooLarge {
			if f.afterCR && piece[0] == '\n' {
				piece, f.afterCR = piece[1:], false
				continue
			}
			end := bytes.IndexByte(piece, '\r')
			if f.afterCR = end >= 0; end < 0 {
				end = len(bytes.TrimSuffix(piece, []byte("\n")))
			}
			line := piece[:end]
			if f.tooLarge = len(f.data)+len(f.line)+len(line) > maxFrame; f.tooLarge {
				return
			}
			if end == len(piece) {
				f.line = append(f.line, line...)
				break
			}
			if len(f.line) > 0 {
				line = append(f.line, line...)
				f.line = line[:0]
			}
			f.takeLine(line, take)
			piece = piece[end+1:]
		}
	}
}

// close takes what the last bytes left open.
func (f *framer) close(take func(frame)) {
	if !f.tooLarge {
		f.takeLine(f.line, take)
		f.closed = true
		f.flush(take)
	}
}

func (f *framer) takeLine(line []byte, take func(frame)) {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	field, rest, _ := bytes.Cut(line, []byte(":"))
	switch {
	case f.bare && len(f.data) > 0:
		f.data = append(append(f.data, '\n'), line...)
	case len(line) == 0:
		f.flush(take)
		f.isError = false
	case line[0] == '{' || line[0] == '[':
		f.flush(take)
		f.bare = true
		f.takeData(line, take)
	case string(field) == "data":
		f.bare = false
		f.takeData(bytes.TrimSpace(rest), take)
	case string(field) == "event":
		f.flush(take)
		f.isError = string(bytes.TrimSpace(rest)) == "error"
	case string(field) == "error": // as llama.cpp sends it
		f.bare, f.isError = false, true
		f.takeData(bytes.TrimSpace(rest), take)
	}
}

func (f *framer) takeData(data []byte, take func(frame)) {
	if len(f.data) > 0 {
		f.data = append(append(f.data, '\n'), data...)
		return
	}
	if len(data) == 0 {
		return
	}
	json, err := jsonspan.Parse(data)
	if err != nil && (data[0] == '{' || data[0] == '[' && string(data) != doneMark) {
		f.data = append(f.data, data...)
		return
	}
	take(frame{data, json, f.isError, f.bare, false})
}

func (f *framer) flush(take func(frame)) {
	if len(f.data) > 0 {
		json, _ := jsonspan.Parse(f.data) // the frame says so if it failed
		take(frame{f.data, json, f.isError, f.bare, f.closed})
		f.data = f.data[:0]
	}
}
