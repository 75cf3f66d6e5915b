package wire

import (
	"bytes"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// unpack finds the attachments of a tool result that is a string.
func (f *finder) unpack(text value, s site) {
	found := len(f.Attachments)
	if f.unpackParts(text, s); len(f.Attachments) == found {
		f.wholeResult(text)
	}
}

// unpackParts finds those that a client has packed into
// it. The whole string must be content parts, with their data inline:
// anything else is a file or an answer that the model should read as it is.
func (f *finder) unpackParts(text value, s site) {
	if !mayBePacked(text.Escaped()) {
		return
	}
	plain := text.Bytes()
	root, err := jsonspan.Parse(plain)
	if err != nil || len(plain) > len(text.Escaped()) {
		return
	}
	found := len(f.Attachments)
	s.packed, s.foreign = root, true
	for _, s.piece = range items(packedParts(root)) {
		if _, ok := packedText(s.piece); ok {
			continue
		}
		a, ok := f.recognise(s.piece.Get("type").Bytes(), s.piece)
		if !ok || len(a.Base64) == 0 {
			f.Attachments = f.Attachments[:found]
			return
		}
		a.Irregular = true
		f.add(a, s)
	}
}

// mayBePacked spares nearly all tool results from being decoded.
func mayBePacked(escaped []byte) bool {
	start := bytes.TrimLeft(escaped[:min(len(escaped), 64)], ` \nrt[`)
	if len(start) == 0 || start[0] != '{' {
		return false
	}
	for _, key := range [...]string{"data", "Data", "blob"} {
		if bytes.Contains(escaped, []byte(key)) {
			return true
		}
	}
	return false
}

// packedParts returns the parts of a packed string, which may be a whole MCP result.
func packedParts(root value) value {
	content := root.Get("content")
	if !content.IsArray() {
		return root
	}
	for key := range root.Members() {
		switch string(key.Bytes()) {
		case "content", "isError", "structuredContent", "_meta", "resultType":
		default:
			return value{}
		}
	}
	return content
}

// packedText returns what a part that is not media says.
func packedText(part value) (string, bool) {
	typ, text := part.Pair("type", "text")
	if text.IsString() && isTextType(typ.Bytes()) {
		return text.Text(), true
	}
	if typ.Is("resource_link") || typ.Is("resource") && part.Get("resource", "text").IsString() {
		return string(part.Raw()), true
	}
	return "", false
}

// readMCP recognises the media parts of an MCP result.
func readMCP(typ []byte, part value) (a Attachment, ok bool) {
	var data value
	switch string(typ) {
	case "image", "audio":
		data = part.Get("data")
	case "resource":
		part = part.Get("resource")
		data, a.Filename = part.Get("blob"), part.Get("uri").Text()
		a.Filename = a.Filename[strings.LastIndexByte(a.Filename, '/')+1:]
	default:
		return a, false
	}
	a.MediaType = either(part, "mimeType", "mime_type").Text()
	a.setData(data)
	a.Kind = kindOf(a.MediaType)
	return a, data.IsString() && a.MediaType != ""
}

// repack rewrites a packed string as real parts. All of its attachments come
// out, since the string cannot be half replaced.
func (w *rewrite) repack(group []Attachment, edits []Edit) {
	first := &group[0]
	var parts []Part
	var text []string
	flush := func() {
		if joined := strings.Join(text, paragraph); strings.TrimSpace(joined) != "" {
			parts = append(parts, Part{Text: joined})
		}
		text = nil
	}
	for _, piece := range items(packedParts(first.packed)) {
		if said, ok := packedText(piece); ok {
			text = append(text, said)
			continue
		}
		flush()
		parts = append(parts, w.moveOut(&group[0], edits[0])...)
		group, edits = group[1:], edits[1:]
	}
	if failed, data := first.packed.Pair("isError", "structuredContent"); failed.IsTrue() || data.Exists() {
		text = append(text, string(jsonspan.Object("isError", failed, "structuredContent", data).Bytes()))
	}
	flush()

	switch {
	case first.rewriter.write != nil:
		first.rewriter.write(w, first, parts)
	case !first.part.IsString():
		w.inList(first, parts)
	case allText(parts):
		w.Replace(first.part, jsonspan.String(joinText(parts)))
	default:
		w.Replace(first.part, jsonspan.Array(w.build(first, first.Place, parts)...))
	}
}
