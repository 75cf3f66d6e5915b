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
	if c.asItCame == nil {
		if stripped, changed := translate.StripEnvelopes(c.route.Wire, c.body.raw.Bytes()); changed {
			return c.rewritten(ctx, c.route, stripped)
		}
		c.asItCame = c.formOf(ctx, c.route, c.body)
	}
	return c.asItCame, nil
}

// rewritten returns the form of a body that takes the place of the client's.
func (c *clientRequest) rewritten(ctx context.Context, route wire.Route, segments [][]byte) (*form, error) {
	raw, err := c.sender.copies.Join(ctx, segments)
	if err != nil {
		return nil, err
	}
	parsed, err := c.sender.parse(ctx, route, raw.Bytes())
	if err != nil {
		raw.Release()
		return nil, err
	}
	f := c.formOf(ctx, route, clientBody{raw, parsed})
	f.own = raw
	return f, nil
}

func (c *clientRequest) formOf(ctx context.Context, route wire.Route, b clientBody) *form {
	f := &form{route: route, body: b, attachments: c.attachments}
	if b.parsed == nil {
		return f
	}
	f.model, f.stream = b.parsed.Model, b.parsed.Stream
	if len(b.parsed.Attachments) > 0 {
		found := c.sender.preparer.Recognise(ctx, c.job, b.raw, b.parsed)
		f.attachments = c.attachments.With(found, len(b.raw.Bytes()), offeredTools(b.parsed))
	}
	return f
}

func offeredTools(parsed *wire.Request) func() wording.Tools {
	return sync.OnceValue(func() (tools wording.Tools) {
		tools.UnderstandMedia, _ = parsed.Tool(wording.UnderstandMediaTool)
		return tools
	})
}
