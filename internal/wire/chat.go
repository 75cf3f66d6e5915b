package wire

import (
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

var chat = adapter{
	name:     Chat,
	version:  "/v1",
	calls:    []Route{{Suffix: "/chat/completions"}},
	kinds:    []Kind{Picture, Document, Audio, Video},
	traits:   Traits{Vendors: []string{"openai"}, VersionInBase: true},
	doneEnds: true,

	find:    chatFind,
	read:    chatRead,
	speaker: roleSpeaker,

	text:    typedText,
	media:   chatMedia,
	message: contentMessage,
	flatten: (*rewrite).flatten,
	markers: []string{"cache_control", "prompt_cache_breakpoint"},
	payload: []string{"type", "image_url", "video_url", "audio_url", "document_url", "document_name", "input_audio", "file"},

	compose: chatCompose,
	event:   chatEvent,
	failure: openAIError,
}

func chatFind(f *finder, _ value) {
	for message := range f.messages("messages") {
		role, content := message.Pair("role", "content")
		if f.place = placeOf(role); f.place == InTool {
			f.call = either(message, "tool_call_id", "name")
		}
		f.content(content)
	}
}

func chatRead(typ []byte, part value) (a Attachment, ok bool) {
	switch string(typ) {
	case "image_url":
		a.Kind = Picture
	case "video_url":
		a.Kind = Video
	case "audio_url", "input_audio":
		a.Kind = Audio
	case "document_url", "file":
		a.Kind = Document
	default:
		return a, false
	}
	source := part.Get(string(typ))
	switch string(typ) {
	case "file":
		a.FileID, a.Filename = source.Get("file_id").Text(), source.Get("filename").Text()
		a.setURL(either(source, "file_data", "file_url"))
	case "input_audio":
		data, format := source.Pair("data", "format")
		a.MediaType = "audio/" + strings.Replace(format.Text(), "mp3", "mpeg", 1)
		if strings.Contains(string(data.Escaped()[:min(len(data.Escaped()), 8)]), ":") {
			a.setURL(data) // DashScope takes any URL here
		} else {
			a.setData(data)
		}
	default:
		url, detail := source.Pair("url", "detail")
		a.detail, a.Filename = detail.Text(), part.Get("document_name").Text()
		a.setURL(url.Or(source))
	}
	return a, source.Exists()
}

func chatMedia(m media) built {
	typ, source := "image_url", built(nil)
	switch m.kind {
	case Picture:
		source = jsonspan.Object("url", m.dataURL(), "detail", when(m.detail != "", m.detail))
	case Document:
		typ, source = "file", jsonspan.Object("filename", m.name(), "file_data", m.dataURL())
	case Audio:
		typ, source = "input_audio", jsonspan.Object("data", m.data(), "format", audioFormat(m.MediaType))
	case Video:
		typ, source = "video_url", jsonspan.Object("url", m.dataURL())
	}
	return jsonspan.Object("type", typ, typ, source)
}

func audioFormat(mediaType string) string {
	_, format, _ := strings.Cut(mediaType, "/")
	switch format = strings.TrimPrefix(format, "x-"); format {
	case "mpeg":
		return "mp3"
	case "wave", "vnd.wave":
		return "wav"
	case "mp4":
		return "m4a"
	}
	return format
}

// flatten turns each content array that is all text, after the edits, into a string.
func (w *rewrite) flatten() {
	for _, message := range w.list.Elements() {
		content := message.Get("content")
		if texts := w.textsOf(content); texts != nil {
			w.Replace(content, joinEscaped(texts))
		}
	}
}

func (w *rewrite) textsOf(content value) (escaped [][]byte) {
	for _, part := range content.Elements() {
		typ, text := part.Pair("type", "text")
		switch placed, edited := w.placed[part.Start]; {
		case w.marked(part):
			return nil
		case edited && allText(placed):
			escaped = append(escaped, jsonspan.Escape(joinText(placed)))
		case !edited && typ.Is("text") && text.IsString():
			escaped = append(escaped, w.escaped(text))
		default:
			return nil
		}
	}
	return escaped
}

func chatCompose(p Prompt, messages []built) built {
	limit := "max_completion_tokens"
	if p.Plain {
		limit = "max_tokens"
	}
	return jsonspan.Object(
		"model", p.Model,
		"messages", jsonspan.Array(messages...),
		limit, when(p.MaxTokens > 0, p.MaxTokens),
		"reasoning_effort", when(p.Quick, "low"),
		"stream", when(p.Stream, true),
		"stream_options", when(p.Stream && !p.Plain, jsonspan.Object("include_usage", true)),
	)
}

func chatEvent(a *answer, event value) {
	choice := event.Get("choices").First()
	whole, delta := choice.Pair("message", "delta")
	message := delta.Or(whole)
	finish := choice.Get("finish_reason").Text()
	if finish == "error" || isError(choice) || event.Get("base_resp", "status_code").Int() != 0 {
		a.fail(event)
		return
	}

	a.reason(either(message, "reasoning_content", "reasoning"))
	content := message.Get("content")
	a.say(content)
	for _, part := range content.Elements() {
		a.say(part.Get("text"))
		for _, thought := range part.Get("thinking").Elements() {
			a.reason(thought.Get("text"))
		}
	}
	refused := len(message.Get("refusal").Escaped()) > 0
	for _, call := range message.Get("tool_calls").Elements() {
		function := either(call, "function", "custom")
		id, name, arguments := call.Get("id"), function.Get("name"), either(function, "arguments", "input")
		if delta.Exists() {
			a.call(call.Get("index").Int(), id.Text(), name.Text(), arguments.Text())
		} else {
			a.wholeCall(id, name, arguments)
		}
	}
	if old := message.Get("function_call"); old.Exists() {
		a.call(0, "", old.Get("name").Text(), old.Get("arguments").Text())
	}
	a.started = a.started || refused || message.Get("reasoning_details").First().Exists() || message.Get("audio").Exists()

	a.finished = a.finished || finish != "" || whole.IsObject() && !delta.Exists()
	a.CutOff = a.CutOff || slices.Contains([]string{"length", "model_length", "insufficient_system_resource"}, finish)
	a.Filtered = a.Filtered || refused || finish == "content_filter" || finish == "sensitive"

	usage := event.Get("usage").Or(choice.Get("usage")).Or(event.Get("x_groq", "usage"))
	cached := usage.Get("prompt_tokens_details", "cached_tokens").Or(either(usage, "prompt_cache_hit_tokens", "cached_tokens"))
	a.count(usage.Get("prompt_tokens").Int(), cached.Int(), usage.Get("completion_tokens").Int())
}

func openAIError(status int, message string) built {
	typ := errorName(map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
		429: "rate_limit_error", 500: "server_error",
	}, status)
	null := built{[]byte("null")}
	return jsonspan.Object("error", jsonspan.Object("message", message, "type", typ, "param", null, "code", null))
}
