package wire

import (
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

var gemini = adapter{
	name:           Gemini,
	version:        "/v1beta",
	kinds:          []Kind{Picture, Document, Audio, Video},
	keyHeader:      "X-Goog-Api-Key",
	assistantMedia: true,
	traits: Traits{
		Vendors: []string{"gemini", "vertex"}, VendorToolPictures: true, VendorRecordings: true,
		PlainDocuments: true, StreamQuery: "alt=sse",
	},

	detect:  geminiDetect,
	route:   geminiRoute,
	find:    geminiFind,
	read:    geminiRead,
	speaker: geminiSpeaker,

	text:     func(text string, _ Place) built { return jsonspan.Object("text", text) },
	media:    func(m media) built { return geminiBlob(m, value{}) },
	message:  geminiMessage,
	fold:     func(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) },
	setModel: geminiSetModel,
	markers:  []string{"thoughtSignature", "thought_signature", "thought"},
	payload:  geminiSources,

	compose: geminiCompose,
	event:   geminiEvent,
	failure: geminiError,
}

func geminiRoute(model string, stream, counting bool) Route {
	model = strings.TrimPrefix(model, "models/")
	action := ":generateContent"
	if counting {
		action = ":countTokens"
	} else if stream {
		action = ":streamGenerateContent"
	}
	return Route{Wire: Gemini, Suffix: "/models/" + model + action, Counting: counting, Model: model, Stream: stream}
}

// geminiSetModel changes the body's model only if it has one: the path names it.
func geminiSetModel(w *rewrite, model string) {
	if old := w.root.Get("model"); old.Exists() {
		w.Replace(old, jsonspan.String("models/"+geminiRoute(model, false, false).Model))
	}
}

func geminiDetect(path string) (Route, bool) {
	start, end := strings.LastIndex(path, "/models/")+len("/models/"), strings.LastIndexByte(path, ':')
	if end <= start {
		return Route{}, false
	}
	route := geminiRoute(path[start:end], path[end:] == ":streamGenerateContent", path[end:] == ":countTokens")
	if !strings.HasSuffix(path, route.Suffix) {
		return Route{}, false
	}
	return route, true
}

func geminiFind(f *finder, root value) {
	if inner := either(root, "generateContentRequest", "generate_content_request"); inner.IsObject() {
		f.root = inner // countTokens then ignores the contents beside it
	}
	geminiParts(f, either(f.root, "systemInstruction", "system_instruction").Get("parts"), InSystem)
	for content := range f.messages("contents") {
		role, parts := content.Pair("role", "parts")
		geminiParts(f, parts, placeOf(role))
	}
}

func geminiParts(f *finder, parts value, place Place) {
	f.place = place
	for _, part := range items(parts) {
		media := false
		for key, member := range part.Members() {
			switch string(key.Bytes()) {
			case "text":
				f.place, f.call = place, value{}
			case "functionResponse", "function_response":
				// Media right after a response is that tool's too.
				f.place, f.call = InTool, either(member, "id", "name")
				geminiResponse(f, member, part, parts)
			default:
				media = media || isGeminiSource(key)
			}
		}
		if !media {
			continue
		}
		if a, ok := geminiRead(nil, part); ok {
			f.add(a, site{part: part, list: parts})
		}
	}
}

// A geminiResult is one function response, which may hold attachments in its
// nested parts or packed into a string.
type geminiResult struct {
	part, list       value // the response's part, and the list that holds it
	response, output value // what the tool said
}

func geminiResponse(f *finder, member, part, list value) {
	response, nested := member.Pair("response", "parts")
	r := geminiResult{part: part, list: list, response: response, output: response.Get("output")}
	for _, text := range response.Members() {
		if mayBePacked(text.Escaped()) { // spares the allocation of the rewriter
			f.unpack(text, site{part: text, rewriter: rewriter{write: r.writePacked, textOnly: true}})
		} else {
			f.wholeResult(text)
		}
	}
	if !nested.IsArray() {
		return
	}
	byName := map[string][]value{}
	geminiLinks(byName, response, 0)
	for _, inner := range nested.Elements() {
		if a, ok := geminiRead(nil, inner); ok {
			links := byName[a.Filename]
			delete(byName, a.Filename)
			write := func(w *rewrite, a *Attachment, parts []Part) { r.writeNested(w, a, parts, links) }
			f.add(a, site{part: inner, rewriter: rewriter{write: write}})
		}
	}
}

// geminiLinks collects the references to nested parts, by display name.
func geminiLinks(byName map[string][]value, v value, depth int) {
	if depth > 8 {
		return
	}
	if name := v.Get("$ref").Text(); name != "" && depth > 0 {
		byName[name] = append(byName[name], v)
	}
	for _, member := range v.Members() {
		geminiLinks(byName, member, depth+1)
	}
	for _, element := range v.Elements() {
		geminiLinks(byName, element, depth+1)
	}
}

func geminiRead(typ []byte, part value) (a Attachment, ok bool) {
	if len(typ) > 0 {
		return a, false
	}
	source := geminiSource(part)
	if !source.IsObject() {
		return a, false
	}
	a.MediaType = either(source, "mimeType", "mime_type").Text()
	a.Filename = either(source, "displayName", "display_name").Text()
	if uri := either(source, "fileUri", "file_uri").Text(); uri == "" {
		data := source.Get("data")
		a.setData(data)
		// Gemini takes either alphabet, padded or not, so only a changed payload is irregular.
		a.Irregular = a.Irregular && (len(a.Base64) != len(data.Escaped()) || containsAny(a.Base64, " "))
	} else if isWebAddress(uri) {
		a.URL = uri
	} else {
		a.FileID = uri
	}
	if a.Kind = kindOf(a.MediaType); a.MediaType == "" && a.URL != "" {
		a.Kind = Video // only YouTube links go without a type
	}
	return a, true
}

var geminiSources = []string{"inlineData", "inline_data", "fileData", "file_data"}

func isGeminiSource(key value) bool { return slices.Contains(geminiSources, string(key.Bytes())) }

func geminiSource(part value) (source value) {
	for key, member := range part.Members() {
		if isGeminiSource(key) {
			source = member.Or(source)
		}
	}
	return source
}

// isWebAddress reports whether anyone but Google could fetch a file's URI.
func isWebAddress(uri string) bool {
	return (strings.HasPrefix(uri, "https://") || strings.HasPrefix(uri, "http://")) &&
		!strings.HasPrefix(uri, "https://generativelanguage.googleapis.com/")
}

func geminiBlob(m media, name value) built {
	return jsonspan.Object("inlineData", jsonspan.Object("mimeType", m.MediaType, "data", m.data(), "displayName", name))
}

func (r geminiResult) writePacked(w *rewrite, a *Attachment, parts []Part) {
	if a.part == r.output {
		w.grow(r.response, "output").head = jsonspan.Escape(joinText(parts))
	} else {
		w.Replace(a.part, jsonspan.String(joinText(parts)))
	}
}

// writeNested rewrites a part inside the response, where text cannot stand:
// that goes into the response's output, or else right after the response.
func (r geminiResult) writeNested(w *rewrite, a *Attachment, parts []Part, links []value) {
	var kept []built
	name := either(geminiSource(a.part), "displayName", "display_name")
	for _, p := range parts {
		if p.Original {
			kept, name = append(kept, a.part.JSON()), value{}
		} else if !p.isText() {
			kept, name = append(kept, geminiBlob(mediaOf(p, ""), name).WithRest(a.part, w.wire.payload...)), value{}
		}
	}
	w.Replace(a.part, kept...)
	if kept == nil {
		for _, link := range links { // a reference to nothing is refused
			w.Replace(link, name.JSON())
		}
	}

	switch text := joinText(parts); {
	case text == "":
	case r.output.IsString():
		w.grow(r.response, "output").add(text)
	default:
		w.asList(r.list)
		w.After(r.part, w.wire.text(text, InUser))
	}
}

func geminiSpeaker(content value) Place {
	for _, part := range items(content.Get("parts")) {
		if either(part, "functionResponse", "function_response").Exists() {
			return InTool
		}
	}
	return roleSpeaker(content)
}

func geminiMessage(role string, _ []Part, written []built) built {
	if role == "assistant" {
		role = "model"
	}
	return jsonspan.Object("role", role, "parts", jsonspan.Array(written...))
}

func geminiCompose(p Prompt, contents []built) built {
	config := jsonspan.Object(
		"maxOutputTokens", when(p.MaxTokens > 0, p.MaxTokens),
		"thinkingConfig", when(p.Quick, jsonspan.Object("thinkingBudget", 512)), // the least that every thinking model takes
		"mediaResolution", when(p.Quick, "MEDIA_RESOLUTION_HIGH"),
	)
	return jsonspan.Object(
		"contents", jsonspan.Array(contents...),
		"generationConfig", when(p.MaxTokens > 0 || p.Quick, config),
	)
}

func geminiEvent(a *answer, event value) {
	candidate := event.Get("candidates").First()
	for _, part := range candidate.Get("content", "parts").Elements() {
		switch text, thought := part.Pair("text", "thought"); {
		case part.Get("functionCall").Exists():
			call := part.Get("functionCall")
			a.wholeCall(call.Get("id"), call.Get("name"), call.Get("args"))
		case !text.Exists():
			a.started = true
		case thought.IsTrue():
			a.reason(text)
		default:
			a.say(text)
		}
	}
	if finish := candidate.Get("finishReason").Text(); finish != "" && finish != "FINISH_REASON_UNSPECIFIED" {
		filters := []string{"SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR"}
		a.finished, a.Filtered = true, slices.Contains(filters, strings.TrimPrefix(finish, "IMAGE_"))
		a.CutOff = finish != "STOP" && !a.Filtered
	}
	if event.Get("promptFeedback", "blockReason").Exists() {
		a.finished, a.Filtered = true, true
	}
	usage := event.Get("usageMetadata")
	output := usage.Get("candidatesTokenCount").Int() + usage.Get("thoughtsTokenCount").Int()
	a.count(usage.Get("promptTokenCount").Int(), usage.Get("cachedContentTokenCount").Int(), output)
}

func geminiError(status int, message string) built {
	name := errorName(map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
		429: "RESOURCE_EXHAUSTED", 500: "INTERNAL", 502: "UNAVAILABLE", 503: "UNAVAILABLE", 504: "DEADLINE_EXCEEDED",
	}, status)
	return jsonspan.Object("error", jsonspan.Object("code", status, "message", message, "status", name))
}
