package lendeye

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/fleet"
)

// A Conversation keeps its history, with each file as it was when it was sent,
// and plans all of it afresh for whichever model takes a turn. It takes one turn
// at a time.
type Conversation struct {
	engine  *Engine
	history []deliver.Message
}

// NewConversation returns an empty conversation.
func (e *Engine) NewConversation() *Conversation { return &Conversation{engine: e} }

// A Turn is a user's next message.
type Turn struct {
	To    Ref
	Text  string
	Files []File
	// OnText, if set, gets the answer as it arrives.
	OnText func(text string)
}

// A Reply is a model's answer to a turn.
type Reply struct {
	Text      string
	Reasoning string
	// CutOff means that the model stopped at its limit or at a content filter.
	CutOff bool
	Usage  Usage
	// Cost is the answer's own, in US dollars, and Window the model's context
	// window in tokens. Each is nil if unknown.
	Cost   *float64
	Window *int
	// Attachments gives the fates of this turn's files. Report covers the whole history.
	Attachments []Outcome
	Report      Report
}

// Send takes a turn. A provider's error comes back as a [*Failure], with as much
// of the Reply as is known, and leaves the history as it was.
func (c *Conversation) Send(ctx context.Context, t Turn) (Reply, error) {
	j, hop, history, err := c.begin(ctx, t)
	if err != nil {
		return Reply{}, err
	}
	got, err := c.engine.courier.Converse(ctx, j, hop, history, t.OnText)
	c.engine.publish(ctx, got.Report)
	reply := replyFor(t, got.Report)
	reply.Text, reply.Reasoning, reply.CutOff = got.Text, got.Reasoning, got.CutOff || got.Filtered
	reply.Usage, reply.Cost = got.Usage, got.Profile.Cost(got.Usage)
	if got.Profile.Window > 0 {
		reply.Window = &got.Profile.Window
	}
	if err != nil {
		return reply, err
	}
	if c.history = history; strings.TrimSpace(got.Text) != "" {
		c.history = append(c.history, deliver.Message{Role: "assistant", Text: got.Text})
	}
	return reply, nil
}

// Rehearse returns the request that Send would make, and the fates in it. It calls
// no model, so it uses only stored verdicts and readings, and OCR.
func (c *Conversation) Rehearse(ctx context.Context, t Turn) (json.RawMessage, Reply, error) {
	j, hop, history, err := c.begin(ctx, t)
	if err != nil {
		return nil, Reply{}, err
	}
	body, report := c.engine.courier.Rehearse(ctx, j, hop[0], history)
	return body, replyFor(t, report), ctx.Err()
}

func (c *Conversation) begin(ctx context.Context, t Turn) (j eyes.Job, hop fleet.Hop, history []deliver.Message, err error) {
	if strings.TrimSpace(t.Text) == "" && len(t.Files) == 0 {
		return j, nil, nil, errEmpty()
	}
	if hop, err = c.engine.hop(t.To); err != nil {
		return j, nil, nil, invalidError{err}
	}
	if j = c.engine.job(ctx, hop[0].Fleet()); len(c.history) > 0 {
		j.Effort = eyes.Full // a second try at an old picture must not hold up every turn
	}
	files, err := c.engine.open(ctx, j, c.engine.courier.Hopeless(hop[0]), t.Files)
	for i := range files {
		files[i].Hold(ctx)
	}
	return j, hop, append(slices.Clip(c.history), deliver.Message{Role: "user", Text: t.Text, Files: files}), err
}

func replyFor(t Turn, r Report) Reply {
	return Reply{Report: r, Attachments: r.Attachments[max(0, len(r.Attachments)-len(t.Files)):]}
}
