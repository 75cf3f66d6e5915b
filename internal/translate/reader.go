package translate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wire"
)

const (
	doneMark = "[DONE]"
	// maxHeld bounds what one answer keeps in memory, at about thirty times the longest real one.
	maxHeld = 16 << 20
	// maxPieces bounds the texts in one frame, each of which becomes an event for the client.
	maxPieces = 10_000
)

var errTooLarge = errors.New("the answer is larger than lendeye holds, which is 16 MiB")

// A delta is output as it comes: text, reasoning, or the news that a call is being held.
type delta struct {
	kind  blockKind
	text  []byte // valid only during the call that it is passed to
	field reasoningField
}

// An ending is how an answer ended.
type ending struct {
	failure []byte // an error's body; if there is one, the rest is empty
	stop    wire.Stop
	calls   []wholeCall
	usage   usage
}

// A reader reads one Chat answer, streamed or whole.
type reader struct {
	emit    func(delta)
	details details
	dropped dropList
	created int
	over    bool // nothing more will be read

	frames        framer
	text, thought joiner
	think         thinkSplitter
	calls         callList
	usage         usage
	stop          wire.Stop // empty until the model has finished
	failure       []byte
	output        int // bytes of text, reasoning and arguments
	held          int
	pieces        int  // of text in the current frame
	promisedCalls bool // the finish reason said so
	inEvents      bool // the answer is server-sent events, so its end must be announced
	streamed      bool // a delta had output
}

func (r *reader) feed(p []byte) {
	if r.over {
		return
	}
	r.frames.feed(p, r.take)
	if r.frames.tooLarge {
		r.fail(errTooLarge)
	}
}

// end says how the answer ended, given how reading it did.
func (r *reader) end(readErr error) ending {
	r.frames.close(r.take)
	switch {
	case r.failure != nil || r.stop != "":
	case readErr != nil && !errors.Is(readErr, io.EOF):
		r.failure = failureOf(fmt.Errorf("the provider's answer broke off: %w", readErr))
	case r.output > 0:
		r.failure = failureOf(errors.New("the provider's answer ended before the model had finished"))
	default:
		r.failure = failureOf(errors.New("the provider sent no Chat Completions answer; check its base URL"))
	}
	if r.failure != nil {
		return ending{failure: r.failure}
	}
	r.think.flush(r.emitText)
	if r.stop != wire.StopDone {
		if len(r.calls.calls) > 0 {
			r.dropped.add("the tool calls of an answer that was stopped")
		}
		return ending{stop: r.stop, usage: r.usage}
	}
	calls, err := r.calls.release(&r.dropped)
	switch {
	case err != nil:
		return ending{failure: failureOf(err)}
	case r.promisedCalls && r.output == 0:
		return ending{failure: failureOf(errors.New("the model ended its answer for a tool call, and sent none"))}
	case len(calls) > 0:
		return ending{stop: wire.StopToolCall, calls: calls, usage: r.usage}
	}
	return ending{stop: wire.StopDone, usage: r.usage}
}

func (r *reader) take(f frame) {
	r.inEvents, r.pieces = r.inEvents || !f.bare, 0
	switch {
	case r.over:
	case f.isError:
		r.failWith(f.data)
	case string(f.data) == doneMark:
		if r.output > 0 {
			r.stop = cmp.Or(r.stop, wire.StopDone)
		}
		r.over = true
	case f.json.IsArray():
		for _, chunk := range f.json.Elements() {
			r.takeChunk(chunk)
		}
	case f.json.Exists():
		r.takeChunk(f.json)
	case f.data[0] == '{' && (r.stop == "" || bytes.Contains(f.data, []byte("tool_calls"))):
		// Anything else was usage after the finish, or keeps the connection alive.
		r.stop = ""
		if !f.last {
			r.fail(errGarbled)
		}
	}
}

func (r *reader) takeChunk(chunk value) {
	var choices, counts, message value
	failed := false
	for key, v := range chunk.Members() {
		switch string(key.Bytes()) {
		case "choices":
			choices = v
		case "usage":
			counts = v.Or(counts)
		case "x_groq":
			counts, failed = counts.Or(v.Get("usage")), failed || isError(v.Get("error"))
		case "created":
			if r.created == 0 {
				r.created = v.Int()
			}
		case "error":
			failed = failed || isError(v)
		case "object", "type":
			failed = failed || v.Is("error")
		case "success":
			failed = failed || v.IsFalse()
		case "base_resp":
			failed = failed || v.Get("status_code").Int() != 0
		case "message", "msg", "detail":
			message = v
		}
	}
	if failed || message.Exists() && !choices.Or(counts).Exists() && (r.output == 0 || chunk.Get("code").Exists()) {
		r.failWith(chunk.Raw())
	}
	for _, choice := range choices.Elements() {
		if !r.over {
			r.takeChoice(choice)
		}
	}
	r.usage.count(counts)
}

func isError(v value) bool {
	for _, member := range v.Members() {
		if member.Exists() && !member.Is("") && string(member.Raw()) != "0" {
			return true
		}
	}
	return v.IsTrue() || len(v.Escaped()) > 0
}

func (r *reader) takeChoice(choice value) {
	var change, whole, finish, counts, failure value
	for key, v := range choice.Members() {
		switch string(key.Bytes()) {
		case "index":
			if v.Int() != 0 {
				return
			}
		case "delta":
			change = v
		case "message":
			whole = v
		case "finish_reason":
			finish = v
		case "usage":
			counts = v
		case "error":
			failure = v
		}
	}
	before := r.held
	r.takeMessage(change, false)
	if r.held > before {
		r.streamed = true
	} else if whole.IsObject() && !r.streamed { // else it repeats the deltas
		r.takeMessage(whole, true)
		if !r.inEvents {
			r.stop = cmp.Or(r.stop, wire.StopDone)
		}
	}
	r.usage.count(counts)
	if isError(failure) {
		r.failWith(jsonspan.Object("error", failure).Bytes())
	}
	r.finish(strings.ToLower(label(finish)))
}

func (r *reader) finish(reason string) {
	switch reason {
	case "", "null":
	case "tool_calls":
		r.stop, r.promisedCalls = cmp.Or(r.stop, wire.StopDone), true
	case "length", "max_tokens", "model_length":
		r.stop = wire.StopLength
	case "content_filter", "sensitive", "refusal", "safety", "recitation", "prohibited_content", "blocklist":
		r.stop = wire.StopFiltered
	case "model_context_window_exceeded":
		r.failWith([]byte(`{"error":{"code":"context_length_exceeded","message":"The conversation has filled the model's context window."}}`))
	default:
		has := func(word string) bool { return strings.Contains(reason, word) }
		switch {
		case has("filter"):
			r.stop = wire.StopFiltered
		case slices.ContainsFunc([]string{"error", "abort", "cancel", "fail", "timeout", "insufficient", "malformed", "unexpected"}, has):
			r.fail(fmt.Errorf("the provider gave up on its answer, with the finish reason %s", reason))
		default:
			r.stop = cmp.Or(r.stop, wire.StopDone)
		}
	}
}

// hold counts bytes that are kept, and fails the answer when they are too many.
func (r *reader) hold(size int) {
	if r.held += size; r.held > maxHeld {
		r.fail(errTooLarge)
	}
}

func (r *reader) fail(err error) { r.failWith(failureOf(err)) }

func (r *reader) failWith(body []byte) {
	if !r.over {
		r.failure, r.over = bytes.Clone(body), true
	}
}

// failureOf words a fault of the answer as a provider's own error, so that both are classified alike.
func failureOf(err error) []byte {
	return jsonspan.Object("error", jsonspan.Object("code", 502, "message", err.Error())).Bytes()
}
