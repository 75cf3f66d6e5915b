package wire

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

var responses = adapter{
	name:    Responses,
	version: "/v1",
	calls:   []Route{{Suffix: "/responses"}, {Suffix: "/responses/compact", Compacting: true}, {Suffix: "/responses/input_tokens", Counting: true}},
	kinds:   []Kind{Picture, Document, Video},
	traits:  Traits{Vendors: []string{"openai"}, VendorToolPictures: true, VersionInBase: true, VideoIsExtension: true, Translatable: true},

	find:     responsesFind,
	read:     responsesRead,
	speaker:  responsesSpeaker,
	thinking: responsesThinking,

	text:    responsesText,
	media:   responsesMedia,
	message: responsesMessage,
	markers: []string{"cache_control", "prompt_cache_breakpoint"},
	payload: []string{"type", "image_url", "video_url", "detail", "file_id", "file_data", "file_url", "filename"},
	detail:  "auto",

	compose: responsesCompose,
	event:   responsesEvent,
	failure: openAIError,
}

func responsesFind(f *finder, root value) {
	var lead value                // the first of the reasoning items just before this one
	computer := map[string]site{} // calls by their id
	for item := range f.messages("input") {
		typ, role := item.Pair("type", "role")
		switch name := typ.Bytes(); string(name) {
		case "reasoning":
			lead = lead.Or(item)
			continue
		case "function_call_output", "custom_tool_call_output":
			var output value
			f.call, output = item.Pair("call_id", "output")
			f.place = InTool
			f.content(output)
		case "computer_call":
			computer[item.Get("call_id").Text()] = site{owner: item, lead: lead}
		case "computer_call_output":
			f.place, f.call = InTool, item.Get("call_id")
			responsesScreenshot(f, item.Get("output"), computer[f.call.Text()])
			delete(computer, f.call.Text())
		case "image_generation_call":
			responsesGenerated(f, item, lead)
		case "item_reference":
			if bytes.HasPrefix(item.Get("id").Bytes(), []byte("ig_")) {
				responsesGenerated(f, item, lead)
			}
		case "code_interpreter_call":
			responsesPlots(f, item.Get("outputs"))
		default:
			if role.Exists() {
				f.place = placeOf(role)
				f.content(item.Get("content"))
			}
		}
		lead = value{}
	}
	f.place = InUser
	for _, variable := range root.Get("prompt", "variables").Members() {
		if a, ok := responsesRead(variable.Get("type").Bytes(), variable); ok {
			f.add(a, site{part: variable, rewriter: rewriter{write: responsesWriteVariable}})
		}
	}
}

func responsesRead(typ []byte, part value) (a Attachment, ok bool) {
	switch string(typ) {
	case "input_image", "computer_screenshot":
		url := part.Get("image_url")
		a.setURL(url.Get("url").Or(url))
		a.Irregular = a.Irregular || url.IsObject() && len(a.Base64) > 0
	case "input_file":
		a.Kind, a.Filename = Document, part.Get("filename").Text()
		a.setURL(either(part, "file_data", "file_url"))
	case "input_video":
		url := part.Get("video_url")
		if a.Kind = Video; !either(part, "video_url", "file_id").Exists() {
			return a, false
		}
		a.setURL(url.Get("url").Or(url))
	case "input_audio": // in the SDK, though few servers take it
		return chatRead(typ, part)
	default:
		return a, false
	}
	id, detail := part.Pair("file_id", "detail")
	a.FileID, a.detail = id.Text(), detail.Text()
	return a, true
}

func responsesScreenshot(f *finder, output value, call site) {
	if a, ok := responsesRead(output.Get("type").Bytes(), output); ok {
		call.part, call.foreign, call.rewriter = output, true, rewriter{write: responsesWriteScreenshot, pinned: true}
		f.add(a, call)
	}
}

// responsesWriteScreenshot keeps the first picture as the call's output and
// puts the rest after it. With no picture, the call and its output become text.
func responsesWriteScreenshot(w *rewrite, a *Attachment, parts []Part) {
	i := slices.IndexFunc(parts, func(p Part) bool { return p.Original || !p.isText() && kindOf(p.MediaType) == Picture })
	if i < 0 {
		w.Replace(a.message)
		if a.owner.Exists() {
			action := either(a.owner, "action", "actions").Raw()
			responsesRetell(w, a, wording.ComputerAction(a.call.Text(), string(action)))
		}
		w.move(a, parts)
		return
	}
	if !parts[i].Original {
		shot := jsonspan.Object("type", "computer_screenshot", "image_url", mediaOf(parts[i], "").dataURL())
		w.Replace(a.part, shot.WithRest(a.part, "type", "image_url", "file_id"))
	}
	w.move(a, slices.Delete(parts, i, i+1))
}

// responsesRetell turns the provider's own item into an assistant message. The
// reasoning before it goes too: it is refused without the item that it led to.
func responsesRetell(w *rewrite, a *Attachment, text string) {
	for item := a.lead; item.Exists() && item.Start < a.owner.Start; item = item.Next() {
		w.Replace(item)
	}
	w.Replace(a.owner, responsesMessage("assistant", []Part{{Text: text}}, nil))
}

func responsesGenerated(f *finder, item, lead value) {
	result, format := item.Pair("result", "output_format")
	a := Attachment{Fixed: true, MediaType: "image/" + cmp.Or(format.Text(), "png")}
	if len(result.Escaped()) > 0 {
		a.setData(result)
	} else if a.FileID = item.Get("id").Text(); a.FileID == "" || item.Get("status").Is("failed") {
		return
	}
	f.place = InAssistant
	f.add(a, site{part: item, owner: item, lead: lead, rewriter: rewriter{write: responsesWriteGenerated}})
}

func responsesWriteGenerated(w *rewrite, a *Attachment, parts []Part) {
	w.asList(w.list)
	if allText(parts) {
		responsesRetell(w, a, joinText(parts))
	} else if text := joinText(parts); text != "" {
		w.After(a.part, responsesMessage("assistant", []Part{{Text: text}}, nil))
	}
}

func responsesPlots(f *finder, outputs value) {
	f.place = InAssistant
	for _, output := range outputs.Elements() {
		if typ, url := output.Pair("type", "url"); typ.Is("image") {
			a := Attachment{Fixed: true}
			a.setURL(url)
			f.add(a, site{part: output, rewriter: rewriter{write: responsesWritePlot}})
		}
	}
}

func responsesWritePlot(w *rewrite, a *Attachment, parts []Part) {
	w.Replace(a.part, each(parts, func(p Part) built {
		if p.Original {
			return a.part.JSON()
		}
		return jsonspan.Object("type", "logs", "logs", p.Text)
	})...)
}

// responsesWriteVariable fills a prompt variable, which holds exactly one part.
func responsesWriteVariable(w *rewrite, a *Attachment, parts []Part) {
	if len(parts) > 1 {
		parts = []Part{{Text: joinText(w.evict(a, parts))}}
	}
	w.Replace(a.part, w.build(a, InUser, parts)...)
}

func responsesSpeaker(item value) Place {
	switch typ, role := item.Pair("type", "role"); {
	case role.Exists():
		return placeOf(role)
	case bytes.HasSuffix(typ.Bytes(), []byte("_output")), typ.Is("mcp_approval_response"):
		return InTool
	}
	return InAssistant
}

func responsesThinking(r *Request, yield func(thinkingBlock)) {
	for _, item := range r.list.Elements() {
		if typ, sealed := item.Pair("type", "encrypted_content"); typ.Is("reasoning") && len(sealed.Escaped()) > 0 {
			yield(thinkingBlock{sealed, item})
		}
	}
}

// responsesMessage names the item's type, without which SDKs cannot unmarshal it.
func responsesMessage(role string, parts []Part, written []built) built {
	return contentMessage(role, parts, written).With("type", "message")
}

func responsesText(text string, place Place) built {
	if place == InAssistant {
		return jsonspan.Object("type", "output_text", "text", text, "annotations", jsonspan.Array())
	}
	return jsonspan.Object("type", "input_text", "text", text)
}

func responsesMedia(m media) built {
	if m.kind == Video {
		return jsonspan.Object("type", "input_video", "video_url", m.dataURL())
	}
	if m.kind == Picture {
		return jsonspan.Object("type", "input_image", "image_url", m.dataURL(), "detail", when(m.detail != "", m.detail))
	}
	return jsonspan.Object("type", "input_file", "filename", m.name(), "file_data", m.dataURL(),
		"detail", when(m.detail != "" && m.detail != "auto", m.detail))
}

func responsesCompose(p Prompt, input []built) built {
	return jsonspan.Object(
		"model", p.Model,
		"instructions", when(p.Dialect.WantsInstructions, ""),
		"input", jsonspan.Array(input...),
		"max_output_tokens", when(p.MaxTokens > 0 && !p.Dialect.NoCap, max(p.MaxTokens, 16)), // the least that OpenAI takes
		"reasoning", when(p.Quick, jsonspan.Object("effort", "low")),
		"store", false,
		"stream", when(p.Stream, true),
	)
}

func responsesEvent(a *answer, event value) {
	switch typ := event.Get("type").Text(); typ {
	case "response.output_text.delta":
		a.say(event.Get("delta"))
	case "response.reasoning_text.delta", "response.reasoning_summary_text.delta":
		a.reason(event.Get("delta"))
	case "response.output_item.added":
		item := event.Get("item")
		if responsesIsCall(item) {
			a.call(event.Get("output_index").Int(), item.Get("call_id").Text(), item.Get("name").Text(), either(item, "arguments", "input").Text())
		}
		a.started = a.started || !item.Get("type").Is("message")
	case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
		a.arguments(event.Get("output_index").Int(), event.Get("delta"))
	case "response.output_item.done":
		a.started = true
	case "response.refusal.delta":
		a.started, a.Filtered = true, true
	case "response.failed":
		a.fail(event)
	case "response.completed", "response.incomplete", "response.done":
		responsesResult(a, event, event.Get("response"))
	default:
		if !strings.HasPrefix(typ, "response.") && either(event, "output", "status").Exists() {
			responsesResult(a, event, event)
		}
	}
}

// responsesIsCall reports whether an item calls one of the client's tools.
func responsesIsCall(item value) bool {
	kind := item.Get("type")
	return kind.Is("function_call") || kind.Is("custom_tool_call")
}

// responsesResult reads a finished response. Its output counts only where no deltas came.
func responsesResult(a *answer, event, response value) {
	status := response.Get("status").Text()
	if status == "failed" || isError(response) {
		a.fail(event)
		return
	}
	said, reasoned, called := a.text.Len() > 0, a.reasoning.Len() > 0, len(a.calls) > 0
	for _, item := range response.Get("output").Elements() {
		if responsesIsCall(item) && !called {
			a.wholeCall(item.Get("call_id"), item.Get("name"), either(item, "arguments", "input"))
		}
		thought := item.Get("type").Is("reasoning")
		for _, list := range []value{item.Get("summary"), item.Get("content")} {
			for _, part := range list.Elements() {
				switch text := part.Get("text"); {
				case part.Get("type").Is("refusal"):
					a.Filtered = true
				case thought && !reasoned:
					a.reason(text)
				case !thought && !said:
					a.say(text)
				}
			}
		}
	}
	filtered := response.Get("incomplete_details", "reason").Is("content_filter")
	a.Filtered = a.Filtered || filtered
	a.CutOff = !filtered && (status == "incomplete" || event.Get("type").Is("response.incomplete"))
	usage := response.Get("usage")
	a.count(usage.Get("input_tokens").Int(), usage.Get("input_tokens_details", "cached_tokens").Int(), usage.Get("output_tokens").Int())
	if status != "queued" && status != "in_progress" && status != "cancelled" {
		a.end()
	}
}
