package wire

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

var messages = adapter{
	name:       Messages,
	version:    "/v1",
	calls:      []Route{{Suffix: "/messages"}, {Suffix: "/messages/count_tokens", Counting: true}},
	kinds:      []Kind{Picture, Document, Video},
	keyHeader:  "X-Api-Key",
	headers:    map[string]string{"Anthropic-Version": "2023-06-01"},
	traits:     Traits{Vendors: []string{"anthropic"}, VendorToolPictures: true, PlainDocuments: true, VideoIsExtension: true, Translatable: true},
	systemLast: true,

	find:     messagesFind,
	read:     messagesRead,
	speaker:  messagesSpeaker,
	thinking: messagesThinking,

	text:    typedText,
	media:   messagesMedia,
	message: contentMessage,
	join:    messagesJoin,
	markers: []string{"cache_control"},
	payload: []string{"type", "source", "title"},

	compose: messagesCompose,
	event:   messagesEvent,
	failure: messagesError,
}

func messagesFind(f *finder, root value) {
	f.place = InSystem
	messagesBlocks(f, root.Get("system"), 0)
	for message := range f.messages("messages") {
		role, content := message.Pair("role", "content")
		f.place = placeOf(role)
		messagesBlocks(f, content, 0)
	}
}

func messagesBlocks(f *finder, blocks value, depth int) {
	if blocks.IsString() {
		f.content(blocks)
	}
	if depth > 2 { // a picture in a document in a tool result is as deep as blocks go
		return
	}
	for _, block := range items(blocks) {
		typ, text := block.Pair("type", "text")
		switch name := typ.Bytes(); string(name) {
		case "tool_use", "thinking":
		case "tool_result", "mcp_tool_result":
			outer := f.place
			if outer == InUser {
				f.place = InTool
			}
			var content value
			f.call, content = block.Pair("tool_use_id", "content")
			messagesBlocks(f, content, depth+1)
			f.place, f.call = outer, value{}
		case "container_upload":
			f.add(Attachment{Kind: Document, FileID: block.Get("file_id").Text(), Fixed: true}, site{part: block, list: blocks})
		case "web_fetch_tool_result":
			messagesFetched(f, block.Get("content", "content"))
		case "document":
			if source := block.Get("source"); source.Get("type").Is("content") {
				if content := source.Get("content"); content.IsArray() {
					messagesBlocks(f, content, depth+1)
				}
				continue
			}
			fallthrough
		default:
			f.part(name, text, block, blocks)
		}
	}
}

// messagesFetched finds the document of a web fetch. One that is text already
// is left alone.
func messagesFetched(f *finder, document value) {
	source := document.Get("source")
	for _, block := range source.Get("content").Elements() {
		if a, ok := messagesRead(block.Get("type").Bytes(), block); ok {
			a.Fixed = true
			f.add(a, site{part: block})
		}
	}
	if a, ok := messagesRead([]byte("document"), document); ok && !source.Get("type").Is("text") {
		a.Fixed, a.caption = true, ""
		f.add(a, site{part: document, owner: source, rewriter: rewriter{write: messagesWriteFetched, textOnly: true}})
	}
}

// messagesWriteFetched gives a fetched document a text source, since nothing
// but a document may stand there.
func messagesWriteFetched(w *rewrite, a *Attachment, parts []Part) {
	if allText(parts) {
		w.Replace(a.owner, textSource(joinText(parts)))
	} else {
		w.move(a, slices.DeleteFunc(parts, func(p Part) bool { return p.Original }))
	}
}

func textSource(text string) built {
	return jsonspan.Object("type", "text", "media_type", "text/plain", "data", text)
}

func messagesRead(typ []byte, block value) (a Attachment, ok bool) {
	switch string(typ) {
	case "image":
	case "video":
		a.Kind = Video
	case "document":
		title, context := block.Pair("title", "context")
		a.Kind, a.Filename = Document, title.Text()
		a.caption = wording.Caption(a.Filename, context.Text())
	default:
		return a, false
	}
	source := block.Get("source")
	sort, data := source.Pair("type", "data")
	a.MediaType = source.Get("media_type").Text()
	switch string(sort.Bytes()) {
	case "base64":
		a.setData(data)
	case "text":
		a.MediaType, a.Base64 = cmp.Or(a.MediaType, "text/plain"), encode(data.Bytes())
	case "url":
		a.setURL(source.Get("url"))
		a.Irregular = len(a.Base64) > 0
	case "file":
		a.FileID = source.Get("file_id").Text()
	default:
		return a, false
	}
	return a, true
}

func messagesMedia(m media) built {
	source := jsonspan.Object("type", "base64", "media_type", m.MediaType, "data", m.data())
	if m.kind == Picture {
		return jsonspan.Object("type", "image", "source", source)
	}
	if m.kind == Video {
		return jsonspan.Object("type", "video", "source", source)
	}
	if strings.HasPrefix(m.MediaType, "text/") { // base64 is for PDFs only
		if text, err := (Attachment{Base64: m.Base64}).Bytes(); err == nil {
			source = textSource(string(text))
		}
	}
	return jsonspan.Object("type", "document", "source", source, "title", when(m.Filename != "", m.Filename))
}

func lastToolResult(message value) (last value) {
	for _, block := range message.Get("content").Elements() {
		if block.Get("type").Is("tool_result") {
			last = block
		}
	}
	return last
}

func messagesSpeaker(message value) Place {
	if lastToolResult(message).Exists() {
		return InTool
	}
	return roleSpeaker(message)
}

// messagesJoin keeps moved parts in the user message that has the tool results.
func messagesJoin(w *rewrite, message value, parts []built) bool {
	last := lastToolResult(message)
	if last.Exists() {
		w.After(last, parts...)
	}
	return last.Exists()
}

func messagesThinking(r *Request, yield func(thinkingBlock)) {
	for _, message := range r.list.Elements() {
		onlyThinking := true
		for _, block := range message.Get("content").Elements() {
			typ, signature := block.Pair("type", "signature")
			if typ.Is("redacted_thinking") {
				signature = block.Get("data")
			} else if !typ.Is("thinking") {
				signature = value{}
			}
			switch {
			case len(signature.Escaped()) == 0:
				onlyThinking = false
			case onlyThinking && !block.Next().Exists():
				yield(thinkingBlock{signature, message})
			default:
				yield(thinkingBlock{signature, block})
			}
		}
	}
}

func messagesCompose(p Prompt, list []built) built {
	return jsonspan.Object(
		"model", p.Model,
		"max_tokens", cmp.Or(p.MaxTokens, 8192), // required, and within every current model's limit
		"messages", jsonspan.Array(list...),
		"thinking", when(p.Quick, jsonspan.Object("type", "disabled")),
		"stream", when(p.Stream, true),
	)
}

func messagesEvent(a *answer, event value) {
	block := func(b value) {
		a.say(b.Get("text"))
		a.reason(b.Get("thinking"))
	}
	message := event
	switch typ := event.Get("type").Text(); typ {
	case "message_start":
		message = event.Get("message")
	case "content_block_start":
		start := event.Get("content_block")
		block(start)
		if start.Get("type").Is("tool_use") {
			a.call(event.Get("index").Int(), start.Get("id").Text(), start.Get("name").Text(), "")
		}
		a.started = a.started || !start.Get("type").Is("text")
	case "content_block_delta":
		block(event.Get("delta"))
		a.arguments(event.Get("index").Int(), event.Get("delta", "partial_json"))
	case "message_stop":
		a.end()
	case "message", "":
		for _, b := range event.Get("content").Elements() {
			block(b)
			if b.Get("type").Is("tool_use") {
				a.wholeCall(b.Get("id"), b.Get("name"), b.Get("input"))
			}
		}
		a.finished = a.finished || event.Get("content").IsArray()
	}
	if stop := event.Get("delta").Or(event).Get("stop_reason").Text(); stop != "" {
		a.finished, a.Filtered = true, stop == "refusal"
		a.CutOff = stop == "max_tokens" || stop == "model_context_window_exceeded"
	}
	usage := message.Get("usage")
	cached := usage.Get("cache_read_input_tokens").Int()
	input := usage.Get("input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int()
	a.count(input+cached, cached, usage.Get("output_tokens").Int())
}

func messagesError(status int, message string) built {
	typ := errorName(map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 500: "api_error",
		504: "timeout_error", 529: "overloaded_error",
	}, status)
	return jsonspan.Object("type", "error", "error", jsonspan.Object("type", typ, "message", message))
}
