package translate

import (
	"bytes"
	"cmp"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

// maxRetold is the size up to which a part that Chat has no form for is given as JSON.
const maxRetold = 16 << 10

// A part is text or an attachment.
type part struct {
	text  []byte // escaped, as between quotes
	media built  // one of Chat's own parts
}

func (p part) isMedia() bool { return p.media != nil }

// content appends the parts of a string or a list. It takes the shapes of both wires,
// since clients mix them.
func (c *conversation) content(parts []part, content value) []part {
	switch {
	case content.IsArray():
		for block := range c.each(content) {
			parts = c.part(parts, block.Get("type"), block)
		}
	case content.IsObject() && content.Get("type").IsString():
		return c.part(parts, content.Get("type"), content)
	case content.IsString():
		return appendText(parts, content)
	case content.Exists():
		return append(parts, part{text: appendEscaped(nil, content.Raw())})
	}
	return parts
}

func (c *conversation) part(parts []part, typ, block value) []part {
	switch string(typ.Bytes()) {
	case "text", "input_text", "output_text", "":
		if text := block.Get("text").Or(block); text.IsString() {
			return appendText(parts, text)
		}
	case "refusal":
		return appendText(parts, block.Get("refusal"))
	case "image", "video", "document":
		return c.sourced(parts, typ, block)
	case "input_image", "computer_screenshot":
		url, id := block.Pair("image_url", "file_id")
		if url = url.Get("url").Or(url); len(url.Escaped()) == 0 && id.IsString() {
			return append(parts, filePart("file_id", id.JSON(), ""))
		}
		return append(parts, picturePart(jsonspan.Quote(url.Escaped()), block.Get("detail").Text()))
	case "input_video":
		if url := block.Get("video_url"); url.Exists() {
			return append(parts, videoPart(jsonspan.Quote(url.Get("url").Or(url).Escaped())))
		}
	case "input_file", "container_upload":
		data, url := block.Pair("file_data", "file_url")
		id, name := block.Pair("file_id", "filename")
		if data = data.Or(url); len(data.Escaped()) == 0 && id.IsString() {
			return append(parts, filePart("file_id", id.JSON(), name.Text()))
		}
		return append(parts, filePart("file_data", jsonspan.Quote(data.Escaped()), cmp.Or(name.Text(), unnamed(data))))
	case "image_url", "video_url", "audio_url", "document_url", "input_audio", "file", "audio":
		return append(parts, asItIs(block))
	case "resource":
		if block.Get("resource", "blob").IsString() {
			return append(parts, asItIs(block))
		}
	case "search_result":
		title, source := block.Pair("title", "source")
		return c.content(appendCaption(parts, title, source), block.Get("content"))
	case "tool_reference":
		name := block.Get("tool_name").Text()
		return append(parts, say(wording.ToolLoaded(c.tools.load(name))))
	case "encrypted_content":
		// Between agents on a translated wire this is plain text. OpenAI's own is a Fernet token.
		if text := block.Get("encrypted_content"); !bytes.HasPrefix(text.Escaped(), []byte("gAAAA")) {
			return appendText(parts, text)
		}
	}
	return append(parts, c.retell(typ, block))
}

// sourced appends a picture, video or document in the shape of Messages.
func (c *conversation) sourced(parts []part, typ, block value) []part {
	source := block.Get("source")
	title, context := block.Pair("title", "context")
	var data built
	switch string(source.Get("type").Bytes()) {
	case "text":
		return appendText(appendCaption(parts, title, context), source.Get("data"))
	case "content":
		return c.content(appendCaption(parts, title, context), source.Get("content"))
	case "file":
		return append(appendCaption(parts, value{}, context), filePart("file_id", jsonspan.Quote(source.Get("file_id").Escaped()), title.Text()))
	case "url":
		data = jsonspan.Quote(source.Get("url").Escaped())
	case "base64":
		mediaType, payload := source.Pair("media_type", "data")
		data = dataURL(mediaType.Escaped(), payload.Escaped())
	default:
		if block.Get("data").IsString() { // as MCP writes it
			return append(parts, asItIs(block))
		}
		return append(parts, c.retell(typ, block))
	}
	if typ.Is("image") {
		return append(parts, picturePart(data, ""))
	}
	if typ.Is("video") {
		return append(parts, videoPart(data))
	}
	name := cmp.Or(title.Text(), unnamed(source.Get("media_type")))
	return append(appendCaption(parts, value{}, context), filePart("file_data", data, name))
}

// retell keeps as text what Chat has no form for.
func (c *conversation) retell(typ, block value) part {
	kind := cmp.Or(label(typ), "untyped")
	if raw := block.Raw(); len(raw) <= maxRetold && !bytes.Contains(raw, []byte(`"encrypted_`)) {
		return part{text: appendEscaped(jsonspan.Escape(wording.Retold(kind)+"\n"), withoutCacheMark(block).Bytes())}
	}
	c.dropped.add("a " + kind + " part")
	return say(wording.LeftOut(kind))
}

// asItIs passes on an attachment that preparation recognises on every wire.
func asItIs(block value) part { return part{media: withoutCacheMark(block)} }

// withoutCacheMark leaves out the mark that clients move from turn to turn.
func withoutCacheMark(block value) built {
	if !block.IsObject() {
		return block.JSON()
	}
	return block.Without("cache_control")
}

func appendText(parts []part, text value) []part {
	if len(text.Escaped()) == 0 {
		return parts
	}
	return append(parts, part{text: text.Escaped()})
}

func appendCaption(parts []part, title, context value) []part {
	if caption := wording.Caption(title.Text(), context.Text()); caption != "" {
		return append(parts, say(caption))
	}
	return parts
}

// dataURL leaves a payload bare if it has no type or is a URL already. Preparation mends both.
func dataURL(mediaType, payload []byte) built {
	if len(mediaType) == 0 || bytes.HasPrefix(payload, []byte("data:")) {
		return jsonspan.Quote(payload)
	}
	return jsonspan.Quote([]byte("data:"), mediaType, []byte(";base64,"), payload)
}

func picturePart(url built, detail string) part {
	if detail == "original" { // which only Responses knows
		detail = "high"
	}
	source := jsonspan.Object("url", url, "detail", when(detail == "low" || detail == "high", detail))
	return part{media: jsonspan.Object("type", "image_url", "image_url", source)}
}

func videoPart(url built) part {
	return part{media: jsonspan.Object("type", "video_url", "video_url", jsonspan.Object("url", url))}
}

func filePart(key string, source built, name string) part {
	return part{media: jsonspan.Object("type", "file", "file", jsonspan.Object("filename", when(name != "", name), key, source))}
}

// unnamed returns the file name that Chat requires, given a media type or a data URL.
func unnamed(typed value) string {
	if head := typed.Escaped(); bytes.Contains(head[:min(len(head), 32)], []byte("/pdf")) {
		return "document.pdf"
	}
	return "document"
}
