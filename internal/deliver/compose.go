package deliver

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"

	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
)

// A Message is one turn of a conversation that lendeye conducts itself.
type Message struct {
	Role, Text  string
	Attachments []prepare.Attachment
}

// A conversation is the source of such a request, which it writes on any wire.
type conversation struct {
	history     []Message
	attachments *prepare.Request
}

func (c conversation) form(_ context.Context, t upstream.Target, _ translate.Lessons) (*form, error) {
	return c.on(t), nil
}

func (c conversation) on(t upstream.Target) *form {
	route, _ := t.Wire.Compose(wire.Prompt{Model: t.Model, Stream: true})
	return &form{route: route, model: t.Model, stream: true, body: composedBody{t.Wire, t.Model, c.history}, attachments: c.attachments}
}

// A composedBody is a conversation on one wire.
type composedBody struct {
	wire    wire.Name
	model   string
	history []Message
}

func (b composedBody) write(patch *wire.Patch) [][]byte {
	patch = cmp.Or(patch, &wire.Patch{})
	prompt, edits := wire.Prompt{Model: cmp.Or(patch.Model, b.model), Stream: true, Extra: patch.Overrides}, patch.Edits
	for _, m := range b.history {
		n := min(len(m.Attachments), len(edits))
		prompt.Messages, edits = append(prompt.Messages, Assemble(m.Role, m.Text, edits[:n])), edits[n:]
	}
	_, body := b.wire.Compose(prompt)
	return [][]byte{body}
}

func (composedBody) open(segments [][]byte) io.ReadCloser {
	return io.NopCloser(new(net.Buffers(slices.Clone(segments))))
}

func (composedBody) thinking() []uint64 { return nil }
func (composedBody) embedded() []uint64 { return nil }

// Assemble returns a message of files and then text, the order in which models do best.
func Assemble(role, text string, files []wire.Edit) wire.Message {
	m := wire.Message{Role: role}
	for _, f := range files {
		m.Parts = append(m.Parts, f.Parts...)
	}
	if text != "" {
		m.Parts = append(m.Parts, wire.Part{Text: text})
	}
	return m
}

// Converse asks for a model's streamed answer to a conversation, which comes on the wire of the
// result's target. The request takes the same way as any other, with rotation, fallbacks and repairs.
func (s *Sender) Converse(ctx context.Context, job reading.Job, own upstream.Targets, history []Message) *Result {
	c := s.conversation(job, history)
	template := &http.Request{Method: http.MethodPost, URL: &url.URL{RawQuery: own[0].Wire.Traits().StreamQuery}, Header: http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"lendeye"}, "Accept-Encoding": {"identity"},
	}}
	d := &delivery{sender: s, job: job, template: template, route: c.on(own[0]).route, source: c}
	return d.result(ctx, d.run(ctx, own))
}

// DryRun returns the request that Converse would send first, and sends nothing.
func (s *Sender) DryRun(ctx context.Context, job reading.Job, t upstream.Target, history []Message) ([]byte, *Result) {
	job.Effort = reading.LocalOnly
	f := s.conversation(job, history).on(t)
	preparation := f.attachments.For(&t)
	built := f.build(t, preparation.Run(ctx, preparation.Policy(ctx)))
	return slices.Concat(built.body...), &Result{Route: f.route, Target: t, Prepared: built.prepared}
}

func (s *Sender) conversation(job reading.Job, history []Message) conversation {
	var attachments []prepare.Attachment
	size := 0
	for i, m := range history {
		size += len(m.Text)
		for _, a := range m.Attachments {
			a.Part.Message, a.Part.Offset, a.Part.Answered = i, size, i < len(history)-1
			attachments = append(attachments, a)
		}
	}
	return conversation{history, s.preparer.NewRequest(job, attachments, size, func() wording.Tools { return wording.Tools{} })}
}
