package lendeye

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/wire"
)

// Tools holds the names under which a model is offered lendeye's MCP tools:
// UnderstandMedia and ReadFile. A tool without a name is never mentioned to it.
type Tools = eyes.Tools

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
	j := e.job(ctx, e.current.Load().fleet)
	audience := deliver.Audience{Wire: cmp.Or(d.To.Wire, Chat), Tools: d.Tools}
	var hopeless func(document.Kind) eyes.Reason
	if d.To.Model != "" {
		hop, err := e.hop(d.To)
		if err != nil {
			return Message{}, invalidError{err}
		}
		j.Fleet, audience.Target, audience.Wire, hopeless = hop[0].Fleet(), &hop[0], hop[0].Wire, e.courier.Hopeless(hop[0])
	} else if err := checkWire(d.To.Wire); err != nil {
		return Message{}, invalidError{err}
	}
	files, err := e.open(ctx, j, hopeless, d.Files)
	if err != nil {
		return Message{}, err
	}
	parts, outcomes := e.courier.Prepare(ctx, j, audience, files...)
	assembled := deliver.Assemble("user", d.Text, parts)
	m := Message{JSON: audience.Wire.Encode(assembled), Attachments: outcomes}
	for _, p := range assembled.Parts {
		m.Parts = append(m.Parts, Part{Text: p.Text, MediaType: p.MediaType, Base64: slices.Clone(p.Base64)})
	}
	return m, ctx.Err()
}

func errEmpty() error { return invalid("the message is empty: give it text or a file") }

func checkWire(w Wire) error {
	if w != "" && !slices.Contains(wire.Names(), w) {
		return fmt.Errorf("%q is not a wire: use one of %v", w, wire.Names())
	}
	return nil
}
