package wire

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// An embedded file is base64 inside a text. It is at least shortestEmbedded bytes long, and is a
// tool's whole result if no more than mostAround bytes stand around it.
const shortestEmbedded, mostAround = 256, 256

// A span is where an embedded file stands in its string's escaped text.
type span struct {
	from, to int
	// inJSON means that the string is itself JSON, and has to stay so.
	inJSON bool
}

// wholeResult finds a file that is all that a tool said, but for a few words or some JSON around it.
func (f *finder) wholeResult(text value) {
	escaped := text.Escaped()
	if len(escaped) < shortestEmbedded {
		return
	}
	if a, at, ok := nextEmbedded(escaped, 0, mostAround); ok && len(escaped)-at.to+at.from <= mostAround && !isSource(escaped[:at.from], escaped[at.to:]) {
		f.add(a, site{part: text, span: at, rewriter: rewriter{textOnly: true}})
	}
}

// isSource reports whether what stands around a file is code, and not JSON, Markdown or a few words.
func isSource(before, after []byte) bool {
	const blank = ` \nrt`
	before, after = bytes.TrimLeft(before, blank), bytes.TrimRight(after, blank)
	inside := func(opening, closing string) bool {
		return bytes.HasPrefix(before, []byte(opening)) && bytes.HasSuffix(after, []byte(closing))
	}
	if inside("{", "}") || inside("[", "]") {
		return false
	}
	if start, ok := bytes.CutSuffix(before, []byte("](")); ok {
		before, after = start, bytes.TrimPrefix(after, []byte(")"))
	}
	return containsAny(before, "{(=<") || containsAny(after, ";})>")
}

// Embedded returns a fingerprint of each picture or document that stands in a message's text as base64.
// It holds for this conversation alone.
func (r *Request) Embedded() (prints []uint64) {
	seed := r.Conversation()
	for _, a := range r.embedded() {
		prints = append(prints, xxh3.HashSeed(a.Base64, seed))
	}
	return prints
}

// Lift returns the request with the embedded files of some fingerprints among its attachments.
func (r *Request) Lift(prints []uint64) *Request {
	lifted, seed := *r, r.Conversation()
	found := slices.DeleteFunc(r.embedded(), func(a Attachment) bool { return !slices.Contains(prints, xxh3.HashSeed(a.Base64, seed)) })
	lifted.Attachments = slices.Concat(r.Attachments, found)
	slices.SortStableFunc(lifted.Attachments, func(a, b Attachment) int { return cmp.Or(a.part.Start-b.part.Start, a.span.from-b.span.from) })
	return &lifted
}

func (r *Request) embedded() []Attachment {
	known := map[int]bool{}
	for i := range r.Attachments {
		known[r.Attachments[i].part.Start] = true
	}
	f := &finder{Request: &Request{wire: r.wire}}
	var inJSON bool
	var walk func(v value)
	walk = func(v value) {
		if known[v.Start] || len(v.Raw()) < shortestEmbedded {
			return
		}
		for escaped, from := v.Escaped(), 0; ; {
			a, at, ok := nextEmbedded(escaped, from, len(escaped))
			if !ok {
				break
			}
			at.inJSON = inJSON
			f.add(a, site{part: v, span: at, rewriter: rewriter{textOnly: true}})
			from = at.to
		}
		for _, element := range v.Elements() {
			walk(element)
		}
		for key, member := range v.Members() {
			switch string(key.Bytes()) {
			case "text", "content", "parts", "output", "tool_calls", "function", "functionCall", "functionResponse", "function_response":
				walk(member)
			case "response", "input", "args", "arguments":
				inJSON = key.Is("arguments") && member.IsString()
				eachString(member, walk)
				inJSON = false
			}
		}
	}
	f.index, f.place = -1, InSystem
	walk(either(r.root, "system", "instructions").Or(r.root.Get("systemInstruction")))
	for f.index, f.message = range r.list.Elements() {
		f.place = r.wire.speaker(f.message)
		walk(f.message)
	}
	return f.Attachments
}

func eachString(v value, yield func(value)) {
	if v.IsString() {
		yield(v)
	}
	for _, member := range v.Members() {
		eachString(member, yield)
	}
	for _, element := range v.Elements() {
		eachString(element, yield)
	}
}

// nextEmbedded returns the first file whose base64 starts between two offsets of a string's escaped text.
func nextEmbedded(text []byte, from, before int) (a Attachment, at span, ok bool) {
	for at.from = from; at.from < before; at.from = max(at.to, at.from+1) {
		if text[at.from] == '\\' {
			if at.to = at.from + 2; text[at.from+1] == 'u' {
				at.to += 4
			}
			continue
		}
		a.Base64, at.to = base64Run(text, at.from)
		if len(a.Base64) < shortestEmbedded {
			continue
		}
		a.MediaType = sniff(a.Base64)
		if a.Kind = kindOf(a.MediaType); a.Kind == Picture || a.MediaType == "application/pdf" || a.MediaType == "application/zip" {
			// The head of its data URL goes with it.
			head := text[max(from, at.from-128):at.from]
			if i := bytes.LastIndex(head, []byte("data:")); i >= 0 && bytes.HasSuffix(head, []byte(";base64,")) {
				at.from -= len(head) - i
			}
			a.Irregular = true
			return a, at, true
		}
	}
	return Attachment{}, at, false
}

// base64Run reads the base64 that starts at an offset of escaped text. It may be wrapped, and escaped more than once.
func base64Run(text []byte, start int) (run []byte, end int) {
	end = start
	for lineStart, wrap := 0, 0; ; {
		from := end
		for end < len(text) && isBase64(text[end]) {
			end++
		}
		if from == start {
			run = text[start:end:end] // so that it is copied only if something follows
		} else {
			run = append(run, text[from:end]...)
		}
		rest := bytes.TrimLeft(text[end:], `\`)
		escape := strings.ToLower(string(rest[:min(len(rest), 5)]))
		escaped, taken := len(rest) < len(text)-end, 1
		switch width := len(run) - lineStart; {
		case len(run) == 0 || len(rest) == 0:
			return run, end
		case !escaped && rest[0] == '=', escaped && escape == "u003d":
			if !escaped {
				return run, len(text) - len(bytes.TrimLeft(rest, "="))
			}
			for end = len(text) - len(rest) + 5; bytes.HasPrefix(bytes.TrimLeft(text[end:], `\`), rest[:5]); {
				end = len(text) - len(bytes.TrimLeft(text[end:], `\`)) + 5
			}
			return run, end
		case escaped && rest[0] == '/':
			run = append(run, '/')
		case escaped && escape == "u002b":
			run, taken = append(run, '+'), 5
		case escaped && (rest[0] == 'r' || rest[0] == 'n') && width >= 60 && width <= 120 && width == cmp.Or(wrap, width):
			if rest[0] == 'n' {
				lineStart, wrap, taken = len(run), width, len(rest)-len(bytes.TrimLeft(rest[1:], " "))
			}
		default:
			return run, end
		}
		end = len(text) - len(rest) + taken
	}
}

func isBase64(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/' || c == '-' || c == '_'
}

// lift rewrites a string with what stands for the files that were embedded in it.
func (w *rewrite) lift(group []Attachment, edits []Edit) {
	text, done := group[0].part.Escaped(), 0
	var lifted []byte
	for i := range group {
		a := &group[i]
		told := jsonspan.Escape(joinText(w.moveOut(a, edits[i])))
		if a.span.inJSON {
			told = jsonspan.Escape(string(told))
		}
		lifted = append(append(lifted, text[done:a.span.from]...), told...)
		done = a.span.to
	}
	w.lifted[group[0].part] = append(lifted, text[done:]...)
}

// escaped returns a string's text as it now is.
func (w *rewrite) escaped(text value) []byte {
	if lifted, ok := w.lifted[text]; ok {
		return lifted
	}
	return text.Escaped()
}
