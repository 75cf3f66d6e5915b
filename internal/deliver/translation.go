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
	route := wire.Chat.Call()
	route.Counting = c.route.Counting
	var request *translate.Translation
	b, err := c.rewrite(ctx, route, func(body []byte) (_ [][]byte, err error) {
		if c.route.Compacting {
			request, err = translate.Compact(body, to)
		} else {
			request, err = translate.Request(c.route.Wire, body, to)
		}
		if err != nil {
			return nil, err
		}
		return request.Body, nil
	})
	if err != nil {
		return nil, err
	}
	f := c.formOf(ctx, route, b)
	f.translation = &translation{c.route.Wire, to.Lessons, request}
	return f, nil
}

// count answers a request to count tokens, which Chat has no call for.
func (x *translation) count(built builtRequest) *http.Response {
	return newResponse(http.StatusOK, "application/json", translate.CountTokens(x.client, built.body))
}

// wayBack returns what turns one call's answer into the client's wire.
func (x *translation) wayBack() *wayBack {
	return &wayBack{client: x.client, stream: x.request.Stream, answer: x.request.Answer(rand.Text())}
}
