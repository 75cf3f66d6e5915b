package wire

import "github.com/lendeye/lendeye/internal/jsonspan"

var ollama = adapter{
	name:           Ollama,
	calls:          []Route{{Suffix: "/api/chat"}, {Suffix: "/api/generate"}},
	kinds:          []Kind{Picture},
	traits:         Traits{Vendors: []string{"ollama", "ollama-cloud"}, VendorToolPictures: true, UntypedPictures: true, BesideV1: true},
	assistantMedia: true,

	find:    ollamaFind,
	speaker: roleSpeaker,

	text:    func(text string, _ Place) built { return jsonspan.String(text) },
	media:   media.data,
	message: ollamaMessage,

	compose: ollamaCompose,
	event:   ollamaEvent,
	failure: func(_ int, message string) built { return jsonspan.Object("error", message) },
}

func ollamaFind(f *finder, root value) {
	f.Stream = !root.Get("stream").IsFalse()
	f.index = 0 // a generate request is its own one message
	ollamaImages(f, root, root.Get("images"))
	for message := range f.messages("messages") {
		role, images := message.Pair("role", "images")
		if f.place = placeOf(role); f.place == InTool {
			f.call = either(message, "tool_call_id", "tool_name")
			text := message.Get("content")
			f.unpack(text, site{part: text, rewriter: rewriter{write: ollamaWritePacked, textOnly: true}})
		}
		ollamaImages(f, message, images)
	}
}

func ollamaImages(f *finder, owner, images value) {
	for _, image := range images.Elements() {
		if image.IsString() {
			var a Attachment
			a.setData(image)
			f.add(a, site{part: image, owner: owner, rewriter: rewriter{write: ollamaWrite}})
		}
	}
}

// ollamaWrite leaves pictures in images, and adds text to the words beside them.
func ollamaWrite(w *rewrite, a *Attachment, parts []Part) {
	key := "content"
	if a.owner == w.root {
		key = "prompt"
	}
	var images []built
	for _, p := range parts {
		if p.isText() {
			w.grow(a.owner, key).add(p.Text)
		} else {
			images = append(images, w.write(a, a.Place, p))
		}
	}
	w.Replace(a.part, images...)
}

func ollamaWritePacked(w *rewrite, a *Attachment, parts []Part) {
	w.grow(a.message, "content").head = jsonspan.Escape(joinText(parts))
}

func ollamaMessage(role string, parts []Part, written []built) built {
	var images []built
	for i, p := range parts {
		if !p.isText() {
			images = append(images, written[i])
		}
	}
	return jsonspan.Object("role", role, "content", joinText(parts), "images", when(images != nil, jsonspan.Array(images...)))
}

func ollamaCompose(p Prompt, messages []built) built {
	return jsonspan.Object(
		"model", p.Model,
		"messages", jsonspan.Array(messages...),
		"options", when(p.MaxTokens > 0, jsonspan.Object("num_predict", p.MaxTokens)),
		"think", when(p.Quick, false),
		"truncate", when(p.Quick, false), // or it drops pictures that do not fit its window, without a word
		"stream", p.Stream,
	)
}

func ollamaEvent(a *answer, event value) {
	message := event.Get("message").Or(event)
	a.reason(message.Get("thinking"))
	a.say(either(message, "content", "response"))
	for _, call := range message.Get("tool_calls").Elements() {
		a.wholeCall(call.Get("id"), call.Get("function", "name"), call.Get("function", "arguments"))
	}
	if event.Get("done").IsTrue() {
		a.CutOff = event.Get("done_reason").Is("length")
		a.count(event.Get("prompt_eval_count").Int(), event.Get("prompt_eval_cached_count").Int(), event.Get("eval_count").Int())
		a.end()
	}
}
