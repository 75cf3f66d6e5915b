package translate

import (
	"bytes"
	"slices"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

// A chatWriter writes a conversation as a Chat request.
type chatWriter struct {
	output
	origin      origin
	known       Lessons
	attachments attachmentSizes
	calls       int // written so far
}

// writeChat returns the Chat request, and an estimate of its tokens.
func (c *conversation) writeChat() (body [][]byte, tokens int) {
	c.dropRefusedSettings()
	w := chatWriter{origin: c.origin, known: c.quirks.known}
	settings := c.chatSettings()
	w.json(settings[:len(settings)-1])
	w.writeTools(c.tools)
	w.raw(`,"messages":[`)
	if len(c.system) > 0 {
		w.writeMessage("system", c.system)
	}
	afterResults := false
	for _, t := range c.turns {
		if t.assistant {
			w.writeAssistant(t)
			afterResults = w.writeResults(t)
			continue
		}
		if afterResults && w.known.AssistantAfterTool {
			w.writeBridge()
		}
		w.writeMessage("user", t.parts)
		afterResults = false
	}
	w.raw(`]}`)
	w.flush()
	return w.pieces, w.attachments.estimate(w.size)
}

func (w *chatWriter) writeTools(tools toolbox) {
	if len(tools.offers) == 0 {
		return
	}
	w.raw(`,"tools":[`)
	for _, o := range tools.offers {
		w.comma()
		w.raw(`{"type":"function","function":{"name":"` + o.name + `"`)
		if len(o.description) > 0 {
			w.raw(`,"description":`)
			w.paragraphs(o.description)
		}
		w.raw(`,"parameters":`)
		if tools.byName[o.name].kind == customTool {
			input := jsonspan.Object("type", "string", "description", wording.CustomInput)
			w.json(jsonspan.Object("type", "object", "properties", jsonspan.Object("input", input), "required", literal(`["input"]`)))
		} else {
			w.writeParameters(o.schema, w.known.NoRootUnions)
		}
		if o.strict {
			w.raw(`,"strict":true`)
		}
		w.raw(`}}`)
	}
	w.raw(`]`)
}

func (w *chatWriter) writeMessage(role string, parts []part) {
	w.comma()
	w.raw(`{"role":"` + role + `","content":`)
	w.writeContent(parts, slices.ContainsFunc(parts, part.isMedia))
	w.raw(`}`)
}

// writeContent writes a list, or else a string, which every provider takes.
func (w *chatWriter) writeContent(parts []part, asList bool) {
	if len(parts) == 0 {
		parts = []part{say(wording.Empty)}
	}
	if !asList {
		w.paragraphs(parts)
		return
	}
	w.raw(`[`)
	for _, p := range parts {
		w.comma()
		if start := w.size; p.isMedia() {
			w.json(p.media)
			w.attachments.add(w.size - start)
			continue
		}
		w.raw(`{"type":"text","text":"`)
		w.span(p.text)
		w.raw(`"}`)
	}
	w.raw(`]`)
}

func (w *chatWriter) writeAssistant(t *turn) {
	if w.known.NoReasoning {
		t.reasoning = reasoning{calls: t.reasoning.calls}
	}
	w.comma()
	w.raw(`{"role":"assistant","content":`)
	if parts := append(t.reasoning.asContent(), t.parts...); len(parts) == 0 && len(t.calls) > 0 {
		w.raw(`null`)
	} else {
		w.writeContent(parts, slices.ContainsFunc(parts, part.isMedia))
	}
	w.writeReasoning(t)
	if len(t.calls) > 0 {
		w.writeCalls(t)
	}
	w.raw(`}`)
}

// writeReasoning gives a provider its reasoning back in the field that it came in.
func (w *chatWriter) writeReasoning(t *turn) {
	r := t.reasoning
	if r.details.IsArray() {
		w.raw(`,"reasoning_details":`)
		w.value(r.details)
	}
	field := r.field
	switch {
	case w.known.NeedsReasoning && !w.known.NoReasoning:
		field = inReasoningContent
		if len(r.text) == 0 && len(t.calls) > 0 {
			r.text = jsonspan.Escape(wording.NoReasoning)
		}
	case len(r.text) == 0, field == inReasoning && r.details.IsArray():
		return
	}
	if field == inReasoningContent || field == inReasoning || field == inReasoningText {
		w.raw(`,"` + string(field) + `":"`)
		w.span(r.text)
		w.raw(`"`)
	}
}

// writeCalls also gives each call the id under which its result is then written.
func (w *chatWriter) writeCalls(t *turn) {
	signed := slices.ContainsFunc(t.calls, func(c *call) bool { return t.reasoning.calls[c.id].Get("extra").Exists() })
	w.raw(`,"tool_calls":[`)
	for _, c := range t.calls {
		original, extra := t.reasoning.calls[c.id].Pair("id", "extra")
		w.calls++
		c.id = w.origin.providerID(c, original.Text(), w.calls, w.known.ShortIDs)
		w.comma()
		w.raw(`{"id":"`)
		w.span(jsonspan.Escape(c.id))
		w.raw(`","type":"function","function":{"name":"` + c.name + `","arguments":"`)
		w.span(c.arguments)
		w.raw(`"}`)
		if extra.Exists() {
			w.raw(`,"extra_content":`)
			w.value(extra)
		} else if w.known.NeedsSignatures && !signed {
			w.raw(`,"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`)
		}
		w.raw(`}`)
	}
	w.raw(`]`)
}

// writeResults answers each call, and reports whether it ended with a tool's message.
//
// Attachments stay in place for preparation to move. But it moves them to a user's message
// right after the results, so where that is refused they are moved here.
func (w *chatWriter) writeResults(t *turn) bool {
	var moved []part
	for _, c := range t.calls {
		result := c.result
		if !c.answered {
			result = []part{say(wording.NoResult)}
		}
		for i, p := range result {
			if p.isMedia() && w.known.AssistantAfterTool {
				moved, result[i] = append(moved, say(wording.MovedFrom(wording.ToolCall(c.id))), p), say(wording.Moved)
			}
		}
		w.raw(`,{"role":"tool","tool_call_id":"`)
		w.span(jsonspan.Escape(c.id))
		w.raw(`","content":`)
		w.writeContent(result, slices.ContainsFunc(result, part.isMedia) || len(result) > 1 && slices.ContainsFunc(result, mayHoldMedia))
		w.raw(`}`)
	}
	if moved != nil {
		w.writeBridge()
		w.writeMessage("user", moved)
	}
	return len(t.calls) > 0 && moved == nil
}

func (w *chatWriter) writeBridge() {
	w.writeAssistant(&turn{assistant: true, parts: []part{say(wording.AfterResults)}})
}

// mayHoldMedia reports whether a text could be attachments packed as JSON, which preparation
// finds only in a text of their own.
func mayHoldMedia(p part) bool {
	text := bytes.TrimLeft(p.text, `[ \n`)
	return bytes.HasPrefix(text, []byte("{")) && (bytes.Contains(text, []byte("base64")) || bytes.Contains(text, []byte("mime")))
}
