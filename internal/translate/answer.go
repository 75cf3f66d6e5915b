package translate

import (
	"cmp"
	"errors"
	"time"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/wire"
)

// blockCost is what a block counts for, beside its text, in the bound on an answer's size.
const blockCost = 2 << 10

// An Answer turns one Chat answer into the client's wire. It holds nothing of the request's
// body, and is not safe for concurrent use.
type Answer struct {
	asked   asked
	reader  reader
	writer  writer
	reply   reply
	open    *block // the block that text or reasoning goes on in
	out     []byte // what Write or End is appending to
	started bool
	ended   bool
	thought bool // a block of reasoning has been closed
	failure []byte
}

// Answer begins an answer. Its ids are made from id, which must be unique.
func (t *Translation) Answer(id string) *Answer {
	a := &Answer{asked: t.asked, reply: reply{id: digest(id, 0), model: t.asked.model}}
	a.reader = reader{emit: a.take, calls: callList{tools: t.asked.tools}}
	if t.asked.client == wire.Messages {
		a.writer = messagesWriter{hideThinking: t.asked.hideThinking}
	} else {
		a.writer = &responsesWriter{compaction: t.asked.compaction}
	}
	return a
}

// Write takes the provider's next bytes, of a stream or of a whole answer, and appends what the
// client is to get now. Text and reasoning go out at once, and calls wait for End.
func (a *Answer) Write(dst, chat []byte) []byte {
	a.out = dst
	a.reader.feed(chat)
	dst, a.out = a.out, nil
	return dst
}

// Over reports whether the provider has said all, so that End need not wait for its connection to close.
func (a *Answer) Over() bool { return a.reader.over }

// End appends the rest of the answer, or its failure. readErr is nil or io.EOF after a clean close.
func (a *Answer) End(dst []byte, readErr error) []byte {
	if a.ended {
		return dst
	}
	a.out, a.ended = dst, true
	end := a.reader.end(readErr)
	a.reader.over = true
	if end.failure == nil && a.asked.compaction.wanted {
		end = a.summarize(end)
	}
	if end.failure != nil {
		a.fail(end.failure)
	} else {
		a.finish(end)
	}
	dst, a.out = a.out, nil
	return dst
}

// KeepAlive appends an event that resets the client's idle timer, once a stream has started.
func (a *Answer) KeepAlive(dst []byte) []byte {
	if !a.started || a.ended {
		return dst
	}
	return a.writer.event(dst, &a.reply, event{kind: stillThere})
}

// Started reports whether the client has been given any output. If not, a failure can still
// be sent as an HTTP error, in place of what End appended.
func (a *Answer) Started() bool { return a.started }

// Failure returns, after End, the error that ended the answer, as a body for refusal.Classify
// with status 200. It is nil for an answer that is whole.
func (a *Answer) Failure() []byte { return a.failure }

// Dropped lists, after End, what the client was not given, for the log.
func (a *Answer) Dropped() []string { return a.reader.dropped }

func (a *Answer) take(d delta) {
	a.start()
	if d.kind == callBlock {
		return
	}
	b := a.open
	isNew := b == nil || b.kind != d.kind
	if isNew {
		a.close(false, nil)
		a.reader.hold(blockCost)
		b = &block{kind: d.kind, field: d.field}
	}
	from := len(b.text)
	b.text = appendEscaped(b.text, d.text)
	if isNew {
		a.begin(b)
	}
	a.send(event{blockGrew, b, b.text[from:]})
}

func (a *Answer) start() {
	if a.asked.stream && !a.started {
		a.started, a.reply.created = true, a.reader.created
		a.send(event{kind: replyBegan})
	}
}

func (a *Answer) send(e event) {
	if a.asked.stream && (e.block == nil || a.asked.compaction.shows(e.block)) {
		a.out = a.writer.event(a.out, &a.reply, e)
	}
}

func (a *Answer) begin(b *block) {
	b.index = len(a.reply.blocks)
	b.id = digest(a.reply.id, b.index)
	a.reply.blocks, a.open = append(a.reply.blocks, b), b
	a.send(event{kind: blockBegan, block: b})
}

// close ends the open block. The first reasoning and the last carry all the details so far,
// and the last also what the provider said of its calls.
func (a *Answer) close(last bool, calls built) {
	b := a.open
	if b == nil {
		return
	}
	if b.kind == reasoningBlock {
		var details built
		if last || !a.thought {
			details = a.reader.details.json()
		}
		b.envelope, a.thought = a.asked.origin.seal(b.field, b.text, details, calls), true
	}
	b.closed, a.open = true, nil
	a.send(event{kind: blockEnded, block: b})
}

func (a *Answer) finish(end ending) {
	a.start()
	calls, state := a.callBlocks(end.calls)
	// What came after the reasoning needs a block of its own. It is only wanted back with calls,
	// and clients take an answer's last block for its result.
	if len(calls) > 0 && (state != nil || a.reader.details.changed) && (a.open == nil || a.open.kind != reasoningBlock) {
		a.close(false, nil)
		a.begin(&block{kind: reasoningBlock})
	}
	a.close(true, state)
	for _, b := range calls {
		a.begin(b)
		a.send(event{blockGrew, b, b.text})
		a.close(false, nil)
	}

	r := &a.reply
	r.stop, r.usage, r.created = end.stop, end.usage, a.reader.created
	r.usage.Input = cmp.Or(r.usage.Input, a.asked.inputTokens) // clients compact by it
	r.usage.Output = cmp.Or(r.usage.Output, tokensIn(a.reader.output))
	a.send(event{kind: replyEnded})
	if !a.asked.stream {
		a.out, a.started = appendJSON(a.out, a.writer.whole(r)), true
	}
}

// callBlocks gives calls their ids. It also returns what only an envelope can carry of them, or nil.
func (a *Answer) callBlocks(calls []wholeCall) (blocks []*block, state built) {
	var members []any
	for i, c := range calls {
		id, whole := a.asked.origin.mintID(a.reply.id, i, c.chatName, c.id)
		blocks = append(blocks, &block{kind: callBlock, tool: c.tool, callID: id, input: c.input, text: appendEscaped(nil, c.input)})
		if !whole || c.extra != nil {
			members = append(members, id, jsonspan.Object("id", when(!whole, c.id), "extra", when(c.extra != nil, built{c.extra})))
		}
	}
	if members == nil {
		return blocks, nil
	}
	return blocks, jsonspan.Object(members...)
}

// summarize replaces the reply with its summary. Half of one would lose the conversation, so that fails.
func (a *Answer) summarize(end ending) ending {
	summary, ok := summaryOf(a.reply.blocks)
	if !ok || end.stop == wire.StopLength || end.stop == wire.StopFiltered {
		return ending{failure: failureOf(errors.New("the model wrote no whole summary, so the conversation was left as it is"))}
	}
	a.reply.blocks = nil
	a.begin(summary)
	return ending{stop: wire.StopDone, usage: end.usage}
}

// fail leaves the open block open: a client keeps one that has ended, and then asks again.
func (a *Answer) fail(body []byte) {
	a.failure = body
	r := refusal.Classify(200, nil, body, time.Time{})
	if !a.asked.stream {
		_, _, body = Error(a.asked.client, false, r, "")
		a.out = append(a.out, body...)
		return
	}
	a.reply.fault = faultOf(a.asked.client, r, "")
	a.send(event{kind: replyFailed})
}
