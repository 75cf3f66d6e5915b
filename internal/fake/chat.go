package fake

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// chat is OpenAI's Chat Completions.
type chat struct{}

func (c chat) read(r *request, body object) {
	r.wantsUsage = body.object("stream_options")["include_usage"] == true
	r.offered(body.list("tools"), "")
	if limit, ok := body.get("max_tokens", "max_completion_tokens").(float64); ok {
		r.MaxOutput = int(limit)
	}
	if r.strict {
		r.readStrictly(body)
	}
	var before string
	r.each(body, "messages", func(m object) {
		role := r.role(m.string("role"), "system", "developer", "user", "assistant", "tool")
		if role == "user" && before == "tool" {
			r.userAfterTool = cmp.Or(r.userAfterTool, r.at)
		}
		if before = role; !hasItsReasoning(m) {
			r.unreasoned = cmp.Or(r.unreasoned, r.at)
		}
		if role == "tool" {
			r.answered(m.string("tool_call_id"))
		} else {
			r.settled()
		}
		for _, call := range m.list("tool_calls") {
			r.called(asObject(call).string("id"))
		}
		mayBeEmpty := role == "tool" || len(m.list("tool_calls")) > 0
		if !mayBeEmpty || m["content"] != nil && m["content"] != "" {
			r.content(m["content"], func(part object) { c.readPart(r, role, part) })
		}
	})
}

// reasonedCall begins the id of a call that came with reasoning.
const reasonedCall = "reasoned"

func (chat) callID(a answer) string {
	if a.reasoning != "" {
		return a.id(reasonedCall)
	}
	return a.id("call")
}

// reasoningFor is what a model thinks before an answer whose call would have that id.
func reasoningFor(id string) string { return "I thought hard before " + id + "." }

// hasItsReasoning reports whether a message with calls has the reasoning that came with them.
// For a call that another provider made, any will do.
func hasItsReasoning(m object) bool {
	calls, reasoning := m.list("tool_calls"), m.string("reasoning_content")
	if len(calls) == 0 {
		return true
	}
	id := asObject(calls[0]).string("id")
	if !strings.HasPrefix(id, reasonedCall) {
		return reasoning != ""
	}
	return reasoning == reasoningFor(id)
}

func (chat) readPart(r *request, role string, part object) {
	switch kind := part.string("type"); {
	case kind == "text", kind == "refusal" && role == "assistant":
		r.text(part.string(kind))
	case kind == "image_url":
		if role != "user" {
			r.badAttachment = cmp.Or(r.badAttachment, wrongRole(r.at, role))
		}
		r.pictureURL(cmp.Or(part.object(kind).string("url"), part.string(kind)), role == "tool")
	case kind == "file" && role == "user":
		r.openAIFile(part.object(kind))
	case kind == "input_audio" && role == "user":
		r.file("audio/*", part.object(kind).string("data"))
	case kind == "video_url" && role == "user":
		r.fileRef("video/*")
	default:
		r.unknownPart(kind, role)
	}
}

func (c chat) whole(a answer) object {
	message := object{"role": "assistant", "content": a.Text}
	if a.reasoning != "" {
		message["reasoning_content"] = a.reasoning
	}
	if a.ToolCall != nil {
		message["tool_calls"] = c.calls(c.callID(a), *a.ToolCall)
	}
	o := c.envelope(a, "chat.completion", object{"index": 0, "message": message, "finish_reason": c.ending(a)})
	o["usage"] = c.usage(a)
	return o
}

func (c chat) stream(a answer) frames {
	const kind = "chat.completion.chunk"
	chunk := func(delta object, ending any) string {
		return data(encode(c.envelope(a, kind, object{"index": 0, "delta": delta, "finish_reason": ending})))
	}
	s := frames{
		preamble: []string{chunk(object{"role": "assistant", "content": ""}, nil)},
		text:     mapped(a.deltas(), func(text string) string { return chunk(object{"content": text}, nil) }),
		failure:  data(a.Body),
	}
	if a.reasoning != "" {
		s.text = slices.Insert(s.text, 0, chunk(object{"reasoning_content": a.reasoning}, nil))
	}
	if a.ToolCall != nil {
		calls := c.calls(c.callID(a), *a.ToolCall)
		calls[0]["index"] = 0
		s.end = append(s.end, chunk(object{"tool_calls": calls}, nil))
	}
	s.end = append(s.end, chunk(object{}, c.ending(a)))
	if a.to.wantsUsage {
		last := c.envelope(a, kind)
		last["usage"] = c.usage(a)
		s.end = append(s.end, data(encode(last)))
	}
	s.end = append(s.end, data("[DONE]"))
	return s
}

func (chat) envelope(a answer, kind string, choices ...object) object {
	return object{"id": a.id("chatcmpl"), "object": kind, "created": created, "model": a.to.Model, "choices": append([]object{}, choices...)}
}

func (chat) ending(a answer) string { return a.ending("stop", "length", "tool_calls") }

func (chat) usage(a answer) object {
	return object{"prompt_tokens": a.in, "completion_tokens": a.out, "total_tokens": a.in + a.out}
}

func (chat) calls(id string, t ToolCall) []object {
	return []object{{"id": id, "type": "function", "function": object{"name": t.Name, "arguments": t.arguments()}}}
}

func (chat) failure(f fault) object {
	e := object{"message": f.message, "type": "invalid_request_error", "param": nil, "code": nil}
	switch {
	case f.status == http.StatusUnauthorized:
		e["code"] = "invalid_api_key"
	case f.status == http.StatusTooManyRequests:
		e["type"], e["code"] = "requests", "rate_limit_exceeded"
	case f.status >= http.StatusInternalServerError:
		e["type"] = "server_error"
	}
	return object{"error": e}
}

func (c chat) compose(d draft) (string, object) {
	var list []object
	if d.system != "" {
		list = append(list, object{"role": "system", "content": d.system})
	}
	for _, t := range d.turns {
		message := object{"role": t.role, "content": t.content(c.composePart)}
		if t.role == "tool" {
			message["tool_call_id"] = t.id
			list = append(list, object{"role": "assistant", "content": nil, "tool_calls": c.calls(t.id, ToolCall{Name: t.tool})})
		}
		list = append(list, message)
	}
	body := object{"model": d.model, "messages": list}
	if d.stream {
		body["stream"], body["stream_options"] = true, object{"include_usage": true}
	}
	return "/v1/chat/completions", d.offer(body, c.composeTool)
}

func (chat) composeTool(name string) object {
	return object{"type": "function", "function": object{"name": name, "parameters": anyArguments()}}
}

func (chat) composePart(p Part) object {
	switch p.kind {
	case textPart:
		return object{"type": "text", "text": p.text}
	case picturePart, urlPart:
		return object{"type": "image_url", "image_url": object{"url": p.url()}}
	case filePart:
		return object{"type": "file", "file": object{"filename": p.text, "file_data": p.url()}}
	case audioPart:
		return p.openAIAudio()
	}
	panic(p.unfit("chat"))
}
