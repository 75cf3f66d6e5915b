package fake

import (
	"encoding/json"
	"strings"
	"time"
)

// ollama is Ollama's own /api/chat and /api/generate, which stream unless told not to.
type ollama struct{}

func (ollama) generates(r *request) bool { return strings.HasSuffix(r.Path, "/generate") }

func (w ollama) read(r *request, body object) {
	r.Stream = body["stream"] != false
	r.offered(body.list("tools"), "")
	if limit, ok := body.object("options")["num_predict"].(float64); ok {
		r.MaxOutput = int(limit)
	}
	if w.generates(r) {
		r.at, r.users = "prompt", 1
		r.optionalText(body.string("system"))
		w.readMessage(r, "user", body, "prompt")
		return
	}
	r.each(body, "messages", func(m object) {
		role := r.role(m.string("role"), "system", "user", "assistant", "tool")
		if role == "tool" {
			r.answered("") // results are paired by their order alone
		} else {
			r.settled()
		}
		for range m.list("tool_calls") {
			r.called("")
		}
		w.readMessage(r, role, m, "content")
	})
}

func (ollama) readMessage(r *request, role string, m object, textKey string) {
	text, isString := m[textKey].(string)
	switch {
	case m[textKey] != nil && !isString:
		r.rejectHere("%s must be a string", textKey)
	case role == "tool" || len(m.list("images"))+len(m.list("tool_calls")) > 0:
		r.optionalText(text)
	default:
		r.text(text)
	}
	for _, picture := range m.list("images") {
		encoded, _ := picture.(string)
		r.picture(encoded, role == "tool")
	}
}

func (w ollama) whole(a answer) object { return w.last(a, a.Text) }

func (w ollama) stream(a answer) frames {
	return frames{
		contentType: "application/x-ndjson",
		text:        mapped(a.deltas(), func(text string) string { return encode(w.chunk(a, text, nil)) + "\n" }),
		end:         []string{encode(w.last(a, "")) + "\n"},
		failure:     strings.ReplaceAll(a.Body, "\n", " ") + "\n",
	}
}

// last is the chunk that ends an answer.
func (w ollama) last(a answer, text string) object {
	o := w.chunk(a, text, a.ToolCall)
	o["done"], o["done_reason"] = true, a.ending("stop", "length", "stop")
	o["prompt_eval_count"], o["eval_count"] = a.in, a.out
	return o
}

func (w ollama) chunk(a answer, text string, call *ToolCall) object {
	o := object{"model": a.to.Model, "created_at": time.Unix(created, 0).UTC(), "done": false}
	if w.generates(a.to) {
		o["response"] = text
	} else {
		o["message"] = w.message(text, call)
	}
	return o
}

func (ollama) message(text string, call *ToolCall) object {
	m := object{"role": "assistant", "content": text}
	if call != nil {
		m["tool_calls"] = []object{{"function": object{"name": call.Name, "arguments": json.RawMessage(call.arguments())}}}
	}
	return m
}

func (ollama) failure(f fault) object { return object{"error": f.message} }

func (w ollama) compose(d draft) (string, object) {
	var list []object
	if d.system != "" {
		list = append(list, object{"role": "system", "content": d.system})
	}
	for _, t := range d.turns {
		text, media := t.split()
		message := object{"role": t.role, "content": text}
		if len(media) > 0 {
			message["images"] = mapped(media, func(p Part) string {
				if p.kind != picturePart {
					panic(p.unfit("ollama"))
				}
				return p.data
			})
		}
		if t.role == "tool" {
			message["tool_name"] = t.tool
			list = append(list, w.message("", &ToolCall{Name: t.tool}))
		}
		list = append(list, message)
	}
	return "/api/chat", d.offer(object{"model": d.model, "messages": list, "stream": d.stream}, chat{}.composeTool)
}
