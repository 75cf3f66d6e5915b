package lendeye

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/upstream"
)

// Tools holds the names under which a model is offered lendeye's MCP tools.
// A tool without a name is never mentioned to it.
type Tools struct{ UnderstandMedia, ReadFile string }

// A Draft is a user's message before its files are attached.
type Draft struct {
	Text  string
	Files []File
	// To gives the message's wire, and its model if that is known. With no model,
	// pictures are inlined, and the transport deals with a model that is blind.
	To    Ref
	Tools Tools
}

// A Message is a user's message with its files attached.
type Message struct {
	// JSON is the message in the shape of its wire, for an SDK to unmarshal or a
	// request to hold.
	JSON json.RawMessage
	// Parts is the same content for any other use.
	Parts []Part
	// Attachments gives each file's fate, in order.
	Attachments []Outcome
}

// A Part is text, or a file of a media type.
type Part struct {
	Text      string
	MediaType string
	Base64    []byte
}

// Attach builds a message from text and files. Pictures go upright, without
// location data, at the largest size within 2000 px and 1,568 tokens. At most 16
// pictures and 16 MiB of base64 are inlined, and the rest are described.
func (e *Engine) Attach(ctx context.Context, d Draft) (Message, error) {
	if strings.TrimSpace(d.Text) == "" && len(d.Files) == 0 {
		return Message{}, errEmpty()
	}
	ctx, job := e.directCall(ctx)
	w, err := cmp.Or(d.To.Wire, Chat).name()
	if err != nil {
		return Message{}, err
	}
	var to *upstream.Target
	if d.To.Model != "" {
		targets, err := e.resolve(d.To)
		if err != nil {
			return Message{}, err
		}
		to, w, job.Registry = &targets[0], targets[0].Wire, targets[0].Registry()
	}
	files, err := e.open(ctx, job, to, d.Files)
	if err != nil {
		return Message{}, err
	}
	prepared := e.prepare(ctx, job, files, to, sight.Sees, d.Tools)
	assembled := deliver.Assemble("user", d.Text, prepared.Edits)
	m := Message{JSON: w.Encode(assembled), Attachments: newOutcomes(prepared.Outcomes)}
	for _, p := range assembled.Parts {
		m.Parts = append(m.Parts, Part{Text: p.Text, MediaType: p.MediaType, Base64: slices.Clone(p.Base64)})
	}
	return m, ctx.Err()
}

func errEmpty() error { return invalid("the message is empty: give it text or a file") }
