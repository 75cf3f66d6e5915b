package translate

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wire"
)

// A responsesWriter writes a reply on Responses.
type responsesWriter struct {
	compaction compaction
	sequence   int
}

// An itemForm is how one kind of item is streamed. Events that it lacks are empty.
type itemForm struct {
	idPrefix          string
	partAdded         string
	delta, done       string
	partDone          string
	position, textKey string // the members that each of those events has, and where done has the text
}

var (
	messageForm = itemForm{
		"msg_", "response.content_part.added", "response.output_text.delta", "response.output_text.done",
		"response.content_part.done", `,"content_index":0,"logprobs":[]`, "text",
	}
	reasoningForm = itemForm{
		"rs_", "response.reasoning_summary_part.added", "response.reasoning_summary_text.delta", "response.reasoning_summary_text.done",
		"response.reasoning_summary_part.done", `,"summary_index":0`, "text",
	}
	functionForm = itemForm{idPrefix: "fc_", delta: "response.function_call_arguments.delta", done: "response.function_call_arguments.done", textKey: "arguments"}
	customForm   = itemForm{idPrefix: "ctc_", delta: "response.custom_tool_call_input.delta", done: "response.custom_tool_call_input.done", textKey: "input"}
)

func formOf(b *block) itemForm {
	switch {
	case b.kind == textBlock:
		return messageForm
	case b.kind == reasoningBlock && len(b.text) > 0:
		return reasoningForm
	case b.kind == reasoningBlock:
		return itemForm{idPrefix: reasoningForm.idPrefix}
	case b.kind == summaryBlock:
		return itemForm{idPrefix: "cmp_"}
	case b.tool.kind == searchTool:
		return itemForm{idPrefix: "tsc_"}
	case b.tool.kind == customTool:
		return customForm
	}
	return functionForm
}

func (w *responsesWriter) event(dst []byte, r *reply, e event) []byte {
	send := func(name string, members ...any) { dst = endEvent(w.begin(dst, name), jsonspan.Object(members...)) }
	b := e.block
	sendInItem := func(name string, members ...any) {
		if name != "" {
			dst = endEvent(w.beginInItem(dst, name, b), jsonspan.Object(members...))
		}
	}
	switch e.kind {
	case replyBegan:
		send("response.created", "response", w.whole(r))
		send("response.in_progress", "response", w.whole(r))
	case blockBegan:
		send("response.output_item.added", "output_index", b.index, "item", responsesItem(b, "in_progress", true))
		sendInItem(formOf(b).partAdded, "part", responsesPart(b.kind, nil))
	case blockGrew:
		if name := formOf(b).delta; name != "" { // nearly all of a stream, so it builds nothing
			dst = append(append(append(w.beginInItem(dst, name, b), `,"delta":"`...), e.added...), "\"}\n\n"...)
		}
	case blockEnded:
		form := formOf(b)
		sendInItem(form.done, form.textKey, jsonspan.Quote(b.text), "name", when(form == functionForm, b.tool.name))
		sendInItem(form.partDone, "part", responsesPart(b.kind, b.text))
		send("response.output_item.done", "output_index", b.index, "item", responsesItem(b, "completed", false))
	case stillThere:
		// It has all the output so far, since SDKs take it in place of what they have gathered.
		send("response.in_progress", "response", w.whole(r))
	case replyEnded, replyFailed:
		if w.sequence == 0 { // SDKs take no failure of a response that was never created
			send("response.created", "response", w.whole(&reply{id: r.id, model: r.model}))
		}
		send("response."+responsesStatus(r), "response", w.whole(r))
	}
	return dst
}

func (w *responsesWriter) begin(dst []byte, name string) []byte {
	w.sequence++
	return strconv.AppendInt(append(beginEvent(dst, name), `,"sequence_number":`...), int64(w.sequence-1), 10)
}

func (w *responsesWriter) beginInItem(dst []byte, name string, b *block) []byte {
	form := formOf(b)
	dst = append(append(append(w.begin(dst, name), `,"item_id":"`...), form.idPrefix...), b.id...)
	return append(strconv.AppendInt(append(dst, `","output_index":`...), int64(b.index), 10), form.position...)
}

func (w *responsesWriter) whole(r *reply) built {
	output := slices.Clone(w.compaction.kept)
	for _, b := range r.blocks {
		status := "in_progress"
		if b.closed {
			status = "completed"
		} else if r.fault != nil {
			status = "incomplete"
		}
		if w.compaction.shows(b) {
			output = append(output, responsesItem(b, status, false))
		}
	}
	null := literal(`null`)
	failure, incomplete, counts := null, null, null
	if r.stop != "" {
		counts = responsesUsage(r.usage)
	}
	switch {
	case w.compaction.endpoint:
		return jsonspan.Object("id", "resp_"+r.id, "object", "response.compaction", "created_at", r.created, "output", jsonspan.Array(output...), "usage", counts)
	case r.fault != nil:
		failure = jsonspan.Object("code", r.fault.streamCode(), "message", r.fault.message)
	case r.stop == wire.StopLength:
		incomplete = literal(`{"reason":"max_output_tokens"}`)
	case r.stop == wire.StopFiltered:
		incomplete = literal(`{"reason":"content_filter"}`)
	}
	return jsonspan.Object(
		"id", "resp_"+r.id, "object", "response", "created_at", r.created, "model", r.model, "status", responsesStatus(r), "store", false,
		"error", failure, "incomplete_details", incomplete, "output", jsonspan.Array(output...), "usage", counts,
	)
}

func responsesStatus(r *reply) string {
	switch {
	case r.fault != nil:
		return "failed"
	case r.stop == "":
		return "in_progress"
	case r.stop == wire.StopLength || r.stop == wire.StopFiltered:
		return "incomplete"
	}
	return "completed"
}

// responsesItem writes a block, which is empty if it only begins.
func responsesItem(b *block, status string, begins bool) built {
	text, input := b.text, b.input
	if begins {
		text, input = nil, []byte("{}")
	}
	parts := jsonspan.Array()
	if len(text) > 0 {
		parts = jsonspan.Array(responsesPart(b.kind, text))
	}
	item := jsonspan.Object("id", formOf(b).idPrefix+b.id)
	sealed := when(b.envelope != nil, jsonspan.Quote(b.envelope))
	switch {
	case b.kind == textBlock:
		return item.With("type", "message", "status", status, "role", "assistant", "content", parts)
	case b.kind == reasoningBlock:
		return item.With("type", "reasoning", "summary", parts, "encrypted_content", sealed)
	case b.kind == summaryBlock:
		return item.With("type", "compaction", "encrypted_content", sealed)
	case b.tool.kind == searchTool:
		oneLine := bytes.Join(bytes.FieldsFunc(input, func(r rune) bool { return r == '\n' || r == '\r' }), nil)
		return item.With("type", "tool_search_call", "status", status, "call_id", b.callID, "execution", "client", "arguments", built{oneLine})
	}
	kind := "function_call"
	if b.tool.kind == customTool {
		kind = "custom_tool_call"
	}
	return item.With("type", kind, "status", status, "call_id", b.callID,
		"namespace", when(b.tool.namespace != "", b.tool.namespace), "name", b.tool.name, formOf(b).textKey, jsonspan.Quote(text))
}

func responsesPart(kind blockKind, text []byte) built {
	if kind == reasoningBlock {
		return jsonspan.Object("type", "summary_text", "text", jsonspan.Quote(text))
	}
	return jsonspan.Object("type", "output_text", "text", jsonspan.Quote(text), "annotations", jsonspan.Array(), "logprobs", jsonspan.Array())
}

func responsesUsage(u usage) built {
	return jsonspan.Object(
		"input_tokens", u.Input, "input_tokens_details", jsonspan.Object("cached_tokens", u.Cached, "cache_write_tokens", 0),
		"output_tokens", u.Output, "output_tokens_details", jsonspan.Object("reasoning_tokens", u.reasoning),
		"total_tokens", u.Input+u.Output,
	)
}
