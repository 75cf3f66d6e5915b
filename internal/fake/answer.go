package fake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// created is the time on every answer, so that answers are repeatable.
const created = 1767225600

// An answer is a Reply made ready for one request.
type answer struct {
	Reply
	to        *request
	raw       bool // Body is the whole answer
	in, out   int  // tokens
	signature string
	reasoning string
}

// frames is a stream, cut where an error event can take the place of its end.
type frames struct {
	contentType         string
	preamble, text, end []string
	failure             string
}

func (r *request) raw(reply Reply) answer {
	if reply.InStream || reply.Status == 0 {
		reply.Status = http.StatusOK
	}
	if reply.InStream && reply.Body == "" {
		reply.Body = encode(r.wire.failure(fault{http.StatusServiceUnavailable, "Overloaded"}))
	} else if reply.Body == "" {
		reply.Body = encode(r.wire.failure(fault{reply.Status, http.StatusText(reply.Status)}))
	}
	return answer{Reply: reply, to: r, raw: !reply.InStream || !r.Stream}
}

func (r *request) refuse(f fault) answer {
	return r.raw(Reply{Status: f.status, Body: encode(r.wire.failure(f))})
}

func (m Model) answer(r *request, reply Reply) answer {
	if reply.Text == "" && reply.ToolCall == nil {
		reply.Text = m.says(r)
	}
	if over(m.Thinks, r.MaxOutput) && (m.OffSwitch == "" || !strings.Contains(string(r.Body), m.OffSwitch)) {
		reply.Text, reply.CutOff = "", true
	}
	a := answer{Reply: reply, to: r, in: m.promptTokens(r), out: len(reply.Text)/4 + 1}
	a.Status = http.StatusOK
	if m.BindsThinking {
		a.signature = r.prefix
	}
	if m.WantsReasoning {
		a.reasoning = reasoningFor(a.id(reasonedCall))
	}
	switch {
	case r.Purpose == Count && r.Wire == "gemini":
		a.Body = encode(object{"totalTokens": a.in})
	case r.Purpose == Count:
		a.Body = encode(object{"input_tokens": a.in})
	case r.transcriptAs == "text":
		a.Body = a.Text
	case r.Purpose == Transcription:
		a.Body = encode(object{"text": a.Text})
	case !r.Stream:
		a.Body = encode(r.wire.whole(a))
	}
	a.raw = a.Body != ""
	return a
}

// says is the default answer.
func (m Model) says(r *request) string {
	var lines []string
	switch r.Purpose {
	case Canary:
		for _, p := range m.seen(r) {
			lines = append(lines, p.pixels.quadrants)
		}
	case Reading, Transcription:
		for _, p := range m.seen(r) {
			if p.URL != "" {
				lines = append(lines, Report("A picture at "+p.URL+"."))
			} else {
				lines = append(lines, Report(p.pixels.String()))
			}
		}
		for _, f := range r.files {
			lines = append(lines, fmt.Sprintf("A file of %d bytes.", f.size))
		}
	default:
		return "ok"
	}
	return cmp.Or(strings.Join(lines, "\n"), "I see no picture.")
}

func (a answer) send(ctx context.Context, w http.ResponseWriter) {
	if a.raw {
		if w.Header().Get("Content-Type") == "" && json.Valid([]byte(a.Body)) {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(a.Status)
		io.WriteString(w, a.Body) //nolint:errcheck // a caller may go away
		return
	}
	s := a.to.wire.stream(a)
	switch {
	case a.Hang:
		s.end = nil
	case a.InStream:
		s.end = []string{s.failure}
	}
	w.Header().Set("Content-Type", cmp.Or(s.contentType, "text/event-stream"))
	flush := http.NewResponseController(w).Flush
	for _, part := range [][]string{{""}, s.preamble, s.text, s.end} {
		for _, frame := range part {
			if _, err := io.WriteString(w, frame); err != nil || flush() != nil {
				return
			}
		}
	}
	if a.Hang {
		<-ctx.Done()
	}
}

// deltas cuts the text into Events pieces, between characters.
func (a answer) deltas() []string {
	text := []rune(a.Text)
	n := min(max(a.Events, 1), len(text))
	deltas := make([]string, n)
	for i := range deltas {
		deltas[i] = string(text[i*len(text)/n : (i+1)*len(text)/n])
	}
	return deltas
}

// ending picks the wire's word for why the answer ended.
func (a answer) ending(done, cutOff, toolCall string) string {
	switch {
	case a.CutOff:
		return cutOff
	case a.ToolCall != nil:
		return toolCall
	}
	return done
}

// id is unique within a conversation, which only grows, and the same on a replay.
func (a answer) id(prefix string) string {
	return fmt.Sprintf("%s_%d_%d", prefix, a.to.users, a.to.ToolResults)
}

func (t ToolCall) arguments() string { return cmp.Or(t.Arguments, "{}") }

// data frames a payload as a server-sent event.
func data(payload string) string {
	return "data: " + strings.ReplaceAll(payload, "\n", "\ndata: ") + "\n\n"
}

// event frames an object as a server-sent event named by its type.
func event(kind string, o object) string {
	o["type"] = kind
	return "event: " + kind + "\n" + data(encode(o))
}

// errorEvent frames a scripted error under the name that it gives itself.
func errorEvent(body string) string {
	var o object
	if json.Unmarshal([]byte(body), &o) == nil && o["type"] == "response.failed" {
		return "event: response.failed\n" + data(body)
	}
	return "event: error\n" + data(body)
}
