package deliver

import (
	"context"
	"crypto/rand"
	"net/http"

	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// A translation is what a form on Chat knows of the client's request.
type translation struct {
	client  wire.Name
	lessons translate.Lessons
	request *translate.Translation
}

// translated returns the client's request as Chat.
func (c *clientRequest) translated(ctx context.Context, t upstream.Target, trial translate.Lessons) (*form, error) {
	c.sender.profiles.Load(ctx, t)
	profile := c.sender.profiles.Profile(t)
	to := translate.Target{
		Provider: t.Endpoint.Known.Name, Site: t.Root(), Model: t.Model,
		MaxOutput: profile.MaxOutput, Lessons: profile.Lessons.Translation.Add(trial),
	}
	request, b, err := c.toChat(ctx, to)
	if err != nil {
		return nil, err
	}
	route := wire.Chat.Call()
	route.Counting = c.route.Counting
	f := c.formOf(ctx, route, b)
	f.translation = &translation{c.route.Wire, to.Lessons, request}
	return f, nil
}

// toChat translates around the large attachments where it can, and so leaves them where they are.
func (c *clientRequest) toChat(ctx context.Context, to translate.Target) (*translate.Translation, clientBody, error) {
	// A compaction's answer repeats parts of its request, so that needs them whole.
	if c.body.parsed != nil && !c.route.Compacting {
		if short := c.body.parsed.Abridge(); short != nil {
			request, b, err := c.translate(ctx, short.Body, to)
			if err != nil || short.Restore(b.parsed) {
				return request, b, err
			}
			b.raw.Release()
		}
	}
	return c.translate(ctx, c.body.raw.Bytes(), to)
}

func (c *clientRequest) translate(ctx context.Context, body []byte, to translate.Target) (request *translate.Translation, b clientBody, err error) {
	if c.route.Compacting {
		request, err = translate.Compact(body, to)
	} else {
		request, err = translate.Request(c.route.Wire, body, to)
	}
	if err == nil {
		b, err = c.rewrite(ctx, wire.Chat.Call(), request.Body)
	}
	return request, b, err
}

// count answers a request to count tokens, which Chat has no call for.
func (x *translation) count(built builtRequest) *http.Response {
	return newResponse(http.StatusOK, "application/json", translate.CountTokens(x.client, built.body))
}

// wayBack returns what turns one call's answer into the client's wire.
func (x *translation) wayBack() *wayBack {
	return &wayBack{client: x.client, stream: x.request.Stream, answer: x.request.Answer(rand.Text())}
}
