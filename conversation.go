package lendeye

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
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
	e := c.engine
	ctx, job := e.directCall(ctx)
	targets, history, err := c.begin(ctx, &job, t)
	if err != nil {
		return Reply{}, err
	}
	result := e.sender.Converse(ctx, job, targets, history)
	reply := newReply(t, e.report(job, result))
	var answer wire.Answer
	err = result.Err
	if err == nil {
		answer, err = result.Target.ReadAnswer(result.Response, func(event wire.Event) {
			if text, ok := event.(wire.TextDelta); ok && t.OnText != nil {
				t.OnText(string(text))
			}
		})
	}
	if err == nil { // the endpoint may know the window and the price
		e.profiles.RefreshListings(ctx, time.Now().Add(time.Second), result.Target)
	}
	e.publish(ctx, reply.Report)
	profile := e.profiles.Profile(result.Target)
	reply.Text, reply.Reasoning, reply.CutOff = answer.Text, answer.Reasoning, answer.CutOff || answer.Filtered
	reply.Usage, reply.Cost = Usage(answer.Usage), profile.Cost(answer.Usage)
	if profile.Window > 0 {
		reply.Window = &profile.Window
	}
	if err != nil {
		return reply, publicError(err)
	}
	c.history = history
	if strings.TrimSpace(answer.Text) != "" {
		c.history = append(c.history, deliver.Message{Role: "assistant", Text: answer.Text})
	}
	return reply, nil
}

// DryRun returns the request that Send would make, and the fates in it. It calls no model, so it
// uses only stored verdicts and readings, and OCR.
func (c *Conversation) DryRun(ctx context.Context, t Turn) (json.RawMessage, Reply, error) {
	ctx, job := c.engine.directCall(ctx)
	targets, history, err := c.begin(ctx, &job, t)
	if err != nil {
		return nil, Reply{}, err
	}
	body, result := c.engine.sender.DryRun(ctx, job, targets[0], history)
	return body, newReply(t, c.engine.report(job, result)), ctx.Err()
}

// begin returns a turn's targets and the history with the turn in it, and fits the job to them.
func (c *Conversation) begin(ctx context.Context, job *reading.Job, t Turn) (upstream.Targets, []deliver.Message, error) {
	if strings.TrimSpace(t.Text) == "" && len(t.Files) == 0 {
		return nil, nil, errEmpty()
	}
	targets, err := c.engine.resolve(t.To)
	if err != nil {
		return nil, nil, err
	}
	job.Registry = targets[0].Registry()
	if len(c.history) > 0 {
		job.Effort = reading.Models // a second try at an old picture must not hold up every turn
	}
	files, err := c.engine.open(ctx, *job, &targets[0], t.Files)
	for i := range files {
		files[i].File.Hold(ctx)
	}
	return targets, append(slices.Clip(c.history), deliver.Message{Role: "user", Text: t.Text, Attachments: files}), err
}

func newReply(t Turn, r Report) Reply {
	return Reply{Report: r, Attachments: r.Attachments[max(0, len(r.Attachments)-len(t.Files)):]}
}
