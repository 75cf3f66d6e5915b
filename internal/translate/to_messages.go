package translate

import (
	"strconv"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wire"
)

// A messagesWriter writes a reply on Messages.
type messagesWriter struct {
	hideThinking bool // the client wants reasoning only in its envelope
}

func (w messagesWriter) event(dst []byte, r *reply, e event) []byte {
	send := func(name string, members ...any) { dst = endEvent(beginEvent(dst, name), jsonspan.Object(members...)) }
	switch b := e.block; e.kind {
	case replyBegan:
		send("message_start", "message", w.whole(r))
	case blockBegan:
		send("content_block_start", "index", b.index, "content_block", w.block(&block{kind: b.kind, tool: b.tool, callID: b.callID, input: []byte("{}")}))
	case blockGrew:
		switch {
		case b.kind == textBlock:
			return messagesDelta(dst, b, `"text_delta","text":"`, e.added)
		case b.kind == callBlock:
			return messagesDelta(dst, b, `"input_json_delta","partial_json":"`, e.added)
		case !w.hideThinking:
			return messagesDelta(dst, b, `"thinking_delta","thinking":"`, e.added)
		}
	case blockEnded:
		if b.kind == reasoningBlock {
			dst = messagesDelta(dst, b, `"signature_delta","signature":"`, b.envelope)
		}
		send("content_block_stop", "index", b.index)
	case stillThere:
		send("ping")
	case replyEnded:
		send("message_delta", "delta", jsonspan.Object(messagesStop(r.stop)...), "usage", messagesUsage(r.usage))
		send("message_stop")
	case replyFailed:
		dst = append(append(append(dst, "event: error\ndata: "...), r.fault.body(wire.Messages)...), "\n\n"...)
	}
	return dst
}

// messagesDelta writes the event that nearly all of a stream is, and so builds nothing.
func messagesDelta(dst []byte, b *block, typeAndKey string, text []byte) []byte {
	dst = strconv.AppendInt(append(beginEvent(dst, "content_block_delta"), `,"index":`...), int64(b.index), 10)
	dst = append(append(append(dst, `,"delta":{"type":`...), typeAndKey...), text...)
	return append(dst, "\"}}\n\n"...)
}

func (w messagesWriter) whole(r *reply) built {
	content := make([]built, len(r.blocks))
	for i, b := range r.blocks {
		content[i] = w.block(b)
	}
	return jsonspan.Object(
		"id", "msg_"+r.id, "type", "message", "role", "assistant", "model", r.model,
		"content", jsonspan.Array(content...), "usage", messagesUsage(r.usage),
	).With(messagesStop(r.stop)...)
}

func (w messagesWriter) block(b *block) built {
	switch b.kind {
	case reasoningBlock:
		shown := b.text
		if w.hideThinking {
			shown = nil
		}
		return jsonspan.Object("type", "thinking", "thinking", jsonspan.Quote(shown), "signature", jsonspan.Quote(b.envelope))
	case callBlock:
		return jsonspan.Object("type", "tool_use", "id", b.callID, "name", b.tool.name, "input", built{b.input})
	}
	return jsonspan.Object("type", "text", "text", jsonspan.Quote(b.text))
}

// messagesStop returns the members that say why a message stopped.
func messagesStop(stop wire.Stop) []any {
	reason := `null`
	switch stop {
	case wire.StopDone:
		reason = `"end_turn"`
	case wire.StopToolCall:
		reason = `"tool_use"`
	case wire.StopLength:
		reason = `"max_tokens"`
	case wire.StopFiltered:
		reason = `"refusal"`
	}
	return []any{"stop_reason", literal(reason), "stop_sequence", literal(`null`)}
}

func messagesUsage(u usage) built {
	return jsonspan.Object(
		"input_tokens", u.Input-u.Cached, "cache_creation_input_tokens", 0, "cache_read_input_tokens", u.Cached, "output_tokens", u.Output,
	)
}
