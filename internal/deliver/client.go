package deliver

import (
	"context"
	"io"
	"sync"

	"github.com/lendeye/lendeye/internal/payload"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
)

// A clientBody is a client's body, or a rewritten copy of it. One that does not parse goes on as it came.
type clientBody struct {
	raw    *payload.Body
	parsed *wire.Request
}

func (b clientBody) write(p *wire.Patch) [][]byte {
	if p == nil || b.parsed == nil {
		return [][]byte{b.raw.Raw()}
	}
	return b.parsed.Apply(*p)
}

func (b clientBody) open(segments [][]byte) io.ReadCloser { return b.raw.Open(segments) }
func (b clientBody) thinking() []uint64                   { return b.parsed.Thinking() }

func (b clientBody) embedded() []uint64 {
	if b.parsed == nil {
		return nil
	}
	return b.parsed.Embedded()
}

// A clientRequest is the source of a request that came through the transport.
type clientRequest struct {
	sender *Sender
	job    reading.Job
	route  wire.Route
	body   clientBody
	// attachments holds none. The forms take theirs from it, and so share its time.
	attachments *prepare.Request
	// asItCame is made once, for all the targets that take it.
	asItCame *form
}

func (c *clientRequest) form(ctx context.Context, t upstream.Target, trial translate.Lessons) (*form, error) {
	if t.Wire != c.route.Wire {
		return c.translated(ctx, t, trial)
	}
	if c.asItCame != nil {
		return c.asItCame, nil
	}
	b, err := c.withoutEnvelopes(ctx)
	if err != nil {
		return nil, err
	}
	f := c.formOf(ctx, c.route, b)
	if f.own == nil {
		c.asItCame = f
	}
	return f, nil
}

// withoutEnvelopes takes out what earlier translated turns left in the conversation.
func (c *clientRequest) withoutEnvelopes(ctx context.Context) (clientBody, error) {
	if c.body.parsed == nil || !c.route.Wire.Traits().Translatable {
		return c.body, nil
	}
	return c.rewrite(ctx, c.route, func(body []byte) ([][]byte, error) {
		stripped, _ := translate.StripEnvelopes(c.route.Wire, body)
		return stripped, nil
	})
}

// A rewriter returns a body's new segments, or nil to leave it as it is.
type rewriter func(body []byte) ([][]byte, error)

// rewrite returns the client's body after a change that gives it a route. Where it can, it works
// around the large attachments, which are then neither scanned nor copied.
func (c *clientRequest) rewrite(ctx context.Context, route wire.Route, change rewriter) (clientBody, error) {
	// A compaction's answer repeats parts of its request, so that needs them whole.
	if c.body.parsed != nil && !c.route.Compacting {
		if short := c.body.parsed.Abridge(); short != nil {
			b, err := c.copyAfter(ctx, route, change, short.Body)
			if err != nil || b == c.body || short.Restore(b.parsed) {
				return b, err
			}
			b.raw.Release()
		}
	}
	return c.copyAfter(ctx, route, change, c.body.raw.Bytes())
}

func (c *clientRequest) copyAfter(ctx context.Context, route wire.Route, change rewriter, body []byte) (clientBody, error) {
	segments, err := change(body)
	if err != nil || segments == nil {
		return c.body, err
	}
	raw, err := c.sender.copies.Rewrite(ctx, c.body.raw, segments)
	if err != nil {
		return clientBody{}, err
	}
	parsed, err := c.sender.parse(ctx, route, raw.Bytes())
	if err != nil {
		raw.Release()
	}
	return clientBody{raw, parsed}, err
}

func (c *clientRequest) formOf(ctx context.Context, route wire.Route, b clientBody) *form {
	f := &form{route: route, body: b, attachments: c.attachments}
	if b != c.body {
		f.own = b.raw
	}
	if b.parsed == nil {
		return f
	}
	f.model, f.stream = b.parsed.Model, b.parsed.Stream
	f.lift = func(ctx context.Context, prints []uint64) *form {
		lifted := c.formOf(ctx, route, clientBody{b.raw, b.parsed.Lift(prints)})
		lifted.translation = f.translation
		return lifted
	}
	if len(b.parsed.Attachments) > 0 {
		found := c.sender.preparer.Recognise(ctx, c.job, b.raw, b.parsed)
		f.attachments = c.attachments.With(found, b.parsed.Size, offeredTools(b.parsed))
	}
	return f
}

func offeredTools(parsed *wire.Request) func() wording.Tools {
	return sync.OnceValue(func() (tools wording.Tools) {
		tools.UnderstandMedia, _ = parsed.Tool(wording.UnderstandMediaTool)
		return tools
	})
}
