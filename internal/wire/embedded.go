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
type span struct{ from, to int }

// wholeResult finds a file that is all that a tool said, but for a few words or some JSON around it.
func (f *finder) wholeResult(text value) {
	escaped := text.Escaped()
	if len(escaped) < shortestEmbedded {
		return
	}
	if a, at, ok := nextEmbedded(escaped, 0, mostAround); ok && len(escaped)-at.to+at.from <= mostAround {
		f.add(a, site{part: text, span: at, rewriter: rewriter{textOnly: true}})
	}
}

// Embedded returns a fingerprint of each picture or document that stands in a message's text as base64.
func (r *Request) Embedded() (prints []uint64) {
	for _, a := range r.embedded() {
		prints = append(prints, xxh3.Hash(a.Base64))
	}
	return prints
}

// Lift returns the request with the embedded files of some fingerprints among its attachments.
func (r *Request) Lift(prints []uint64) *Request {
	lifted := *r
	found := slices.DeleteFunc(r.embedded(), func(a Attachment) bool { return !slices.Contains(prints, xxh3.Hash(a.Base64)) })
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
			f.add(a, site{part: v, span: at, rewriter: rewriter{textOnly: true}})
			from = at.to
		}
		for _, element := range v.Elements() {
			walk(element)
		}
		for key, member := range v.Members() {
			if slices.Contains(textKeys, string(key.Bytes())) {
				walk(member)
			} else if key.Is("functionResponse") || key.Is("function_response") {
				eachString(member.Get("response"), walk)
			}
		}
	}
	for f.index, f.message = range r.list.Elements() {
		f.place = r.wire.speaker(f.message)
		walk(f.message)
	}
	return f.Attachments
}

// textKeys lead from a message to what is said in it, on any wire.
var textKeys = []string{"text", "content", "parts", "output"}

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
	for lineStart := 0; ; {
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
		case escaped && (rest[0] == 'r' || rest[0] == 'n') && (width == 64 || width == 76):
			if rest[0] == 'n' {
				lineStart = len(run)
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
		lifted = append(append(lifted, text[done:a.span.from]...), jsonspan.Escape(joinText(w.moveOut(a, edits[i])))...)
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
