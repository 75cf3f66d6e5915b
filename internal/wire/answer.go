package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

const (
	maxAnswer  = 64 << 20  // bytes of one answer, framing included
	maxOpening = 256 << 10 // bytes that an Opening may stay undecided for
)

// An Answer is what a model said.
type Answer struct {
	Text, Reasoning  string
	CutOff, Filtered bool
	Usage            Usage
}

// A StreamError is an error object or event that came after a 200.
type StreamError struct{ Body []byte }

func (e *StreamError) Error() string {
	return "the provider sent an error in place of its answer: " + strings.ToValidUTF8(string(e.Body[:min(len(e.Body), 500)]), "")
}

// An answer is an Answer as its events arrive. A whole JSON answer is one event.
type answer struct {
	Answer
	wire            *adapter
	events          splitter
	text, reasoning strings.Builder
	on              func(Event) // may be nil
	calls           []toolCall
	started         bool // some content has come
	finished        bool // the model is done, though usage may follow
	over            bool // nothing more will be read
	failure         []byte
	garbled         bool // an event was not JSON
}

// A toolCall is a call that has begun, under the key by which its wire goes on with it.
type toolCall struct {
	key int
	id  string
}

// ReadAnswer reads JSON, server-sent events or lines of JSON, told by content.
// It hands each event to on, if that is not nil. With an error it
// returns as much of the Answer as came.
func (n Name) ReadAnswer(r io.Reader, on func(Event)) (Answer, error) {
	a := answer{wire: n.adapter(), on: on}
	buf := make([]byte, 16<<10)
	var err error
	for size := 0; err == nil && !a.over; {
		var got int
		got, err = r.Read(buf)
		if size += got; size > maxAnswer {
			return a.result(), errors.New("the answer is larger than 64 MiB")
		}
		a.events.feed(buf[:got], a.take)
	}
	a.events.close(a.take)

	switch {
	case a.failure != nil:
		err = &StreamError{a.failure}
	case a.finished && !a.garbled:
		err = nil
		a.emit(a.Usage)
		a.emit(a.stop())
	case err != nil && !errors.Is(err, io.EOF):
		err = fmt.Errorf("reading the answer: %w", err)
	case !a.finished && a.started:
		err = fmt.Errorf("the answer ended before the model had finished: %w", io.ErrUnexpectedEOF)
	default:
		err = fmt.Errorf("the provider sent no readable answer on the %s wire; check its base URL and wire", a.wire.name)
	}
	return a.result(), err
}

func (a *answer) result() Answer {
	a.Text, a.Reasoning = a.text.String(), a.reasoning.String()
	return a.Answer
}

// take reads one event.
func (a *answer) take(name string, data []byte) {
	if a.over {
		return
	}
	event, err := jsonspan.Parse(data)
	switch {
	case name == "error" && err != nil:
		a.failure, a.over = a.wire.failure(500, string(data)).Bytes(), true
	case string(data) == "[DONE]":
		a.finished, a.over = a.finished || a.started && a.wire.doneEnds, true
	case err != nil:
		a.garbled = a.garbled || data[0] == '{' && !a.finished // other data keeps the connection alive
	case name == "error" || isError(event):
		a.fail(event)
	default:
		a.wire.event(a, event)
	}
}

// isError recognises the error objects of every wire and of gateways.
func isError(event value) bool {
	for key, v := range event.Members() {
		switch string(key.Bytes()) {
		case "error":
			if len(v.Escaped()) > 0 || v.IsTrue() || v.IsObject() && len(v.Raw()) > len("{}") {
				return true
			}
		case "type", "object":
			if v.Is("error") {
				return true
			}
		case "success":
			if v.IsFalse() {
				return true
			}
		}
	}
	return false
}

func (a *answer) say(v value) {
	if text := v.Text(); text != "" {
		a.started = true
		a.text.WriteString(text)
		a.emit(TextDelta(text))
	}
}

func (a *answer) reason(v value) {
	if text := v.Text(); text != "" {
		a.started = true
		a.reasoning.WriteString(text)
		a.emit(ReasoningDelta(text))
	}
}

// call goes on with the tool call under a key, or begins one if there is none or its id differs.
func (a *answer) call(key int, id, name, arguments string) {
	a.started = true
	for i, c := range slices.Backward(a.calls) {
		if c.key == key && (id == "" || id == c.id) {
			if arguments != "" {
				a.emit(ToolCallDelta{Index: i, Arguments: arguments})
			}
			return
		}
	}
	a.emit(ToolCallDelta{Index: len(a.calls), ID: id, Name: name, Arguments: arguments})
	a.calls = append(a.calls, toolCall{key, id})
}

// arguments goes on with a call, unless the key is that of a tool which the provider runs itself.
func (a *answer) arguments(key int, text value) {
	if slices.ContainsFunc(a.calls, func(c toolCall) bool { return c.key == key }) {
		a.call(key, "", "", text.Text())
	}
}

// wholeCall is a call that comes in one piece. Its arguments are a string or an object.
func (a *answer) wholeCall(id, name, arguments value) {
	text := arguments.Text()
	if !arguments.IsString() {
		text = string(arguments.Raw())
	}
	a.call(-1-len(a.calls), id.Text(), name.Text(), text)
}

func (a *answer) emit(e Event) {
	if a.on != nil {
		a.on(e)
	}
}

func (a *answer) stop() Stop {
	switch {
	case a.Filtered:
		return StopFiltered
	case a.CutOff:
		return StopLength
	case len(a.calls) > 0:
		return StopToolCall
	}
	return StopDone
}

// count takes running totals, of which an event may repeat or omit any.
func (a *answer) count(input, cached, output int) {
	a.Usage = Usage{max(a.Usage.Input, input), max(a.Usage.Cached, cached), max(a.Usage.Output, output)}
}

func (a *answer) end() { a.finished, a.over = true, true }

func (a *answer) fail(event value) { a.failure, a.over = bytes.Clone(event.Raw()), true }

// An Opening watches the start of a stream, while it could still be swapped
// for another target's.
type Opening struct {
	answer  answer
	size    int
	decided bool
}

// Opening starts to watch a stream.
func (n Name) Opening() *Opening { return &Opening{answer: answer{wire: n.adapter()}} }

// Feed takes the stream's next bytes. It stays undecided through comments,
// pings and preamble. It decides at the first content, at the end, after
// 256 KB, or at an error event, whose JSON it returns as failure.
func (o *Opening) Feed(p []byte) (decided bool, failure []byte) {
	a := &o.answer
	if !o.decided {
		a.events.feed(p, func(name string, data []byte) {
			if !o.decided {
				a.take(name, data)
				o.decided = a.started || a.over || a.finished && (a.CutOff || a.Usage.Output > 0)
			}
		})
		o.size += len(p)
		o.decided = o.decided || o.size >= maxOpening
	}
	return o.decided, a.failure
}

// Finished reports whether the model has said that it is done.
func (o *Opening) Finished() bool { return o.answer.finished }

// Empty reports, once the answer has ended, whether it had no content and counted no tokens, and
// if so whether a filter says that it stopped it.
func (o *Opening) Empty() (empty, filtered bool) {
	a := &o.answer
	empty = !a.started && a.failure == nil && a.Usage.Output == 0 && !a.CutOff && (a.finished || a.over || o.size == 0)
	return empty, empty && a.Filtered
}

var thinkTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)</?think(ing)?>`) })

// SplitThinking takes a leading <think> block off a model's text, or all that
// stands before a </think> that nothing opened.
func SplitThinking(text string) (reasoning, answer string) {
	first := thinkTag().FindStringIndex(text)
	if first == nil {
		return "", text
	}
	reasoning, answer = text[:first[0]], text[first[1]:]
	if text[first[0]+1] != '/' {
		if strings.TrimSpace(reasoning) != "" {
			return "", text
		}
		reasoning, answer, _ = strings.Cut(answer, "</"+text[first[0]+1:first[1]])
	}
	return strings.TrimSpace(reasoning), strings.TrimLeft(answer, "\r\n")
}
