package deliver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/payload"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/wire"
)

// The names of lendeye's own tools, without a client's prefix.
const (
	UnderstandMediaTool = "understand_media"
	ReadFileTool        = "read_file"
)

// RoundTrip delivers a client's request, with the contract of
// [http.RoundTripper]. The report is nil for a request that is no model call.
func (c *Courier) RoundTrip(f *fleet.Fleet, owner string, req *http.Request) (*http.Response, *Report, error) {
	route, ok := wire.Detect(req.URL.Path)
	if !ok || req.Method != http.MethodPost || req.Body == nil || req.Body == http.NoBody {
		resp, err := passOn(f, req)
		return resp, nil, err
	}
	// One caller's requests to two providers do not wait for each other.
	caller := budget.Caller{Name: owner + "\n" + fleet.CallerKey(req) + "\n" + req.URL.Host + req.URL.Path}
	ctx := budget.WithCaller(req.Context(), caller)
	started := c.Now()
	body, err := c.readBody(ctx, req)
	if errors.Is(err, payload.ErrTooLarge) {
		return Refuse(req, http.StatusRequestEntityTooLarge, "the request body is over the limit of 128 MiB"), nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer body.Release()

	// A body that does not parse goes on as it came.
	share := c.attachments.Share(ctx)
	defer share.Release()
	parsed, err := c.parseWithin(ctx, route, body, share)
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case errors.Is(err, wire.ErrTooDeep):
		return Refuse(req, http.StatusBadRequest, "the request's JSON is nested deeper than the limit of 1,000"), nil, nil
	case errors.Is(err, wire.ErrTooMany):
		return Refuse(req, http.StatusBadRequest, err.Error()), nil, nil
	}
	d := c.newDelivery(eyes.Job{Fleet: f, Owner: owner, Caller: caller, Started: started, Effort: eyes.Full, Hold: func() func() {
		keep := body.Open(nil)
		return func() { keep.Close() }
	}})
	if route.Counting {
		d.job.Effort = eyes.Stored
	}
	d.letter = letter{template: req, route: route, open: body.Open, write: func(p *wire.Patch) [][]byte {
		if p == nil {
			return [][]byte{body.Raw()}
		}
		return parsed.Apply(*p)
	}}
	if err == nil {
		d.model, d.stream, d.size = parsed.Model, parsed.Stream, len(body.Bytes())
	}
	own, err := f.Own(req, route, d.model)
	if err != nil {
		return Refuse(req, http.StatusBadRequest, err.Error()), nil, nil
	}
	if parsed != nil {
		own.Detach(parsed.Routing())
	}
	if parsed != nil && len(parsed.Attachments) > 0 {
		job := d.job
		job.Origin = &own[0]
		if d.slots, err = c.recognise(ctx, job, parsed); err != nil {
			return nil, nil, err
		}
		d.thinking = parsed.Thinking
		d.tools = sync.OnceValue(func() (tools eyes.Tools) {
			tools.UnderstandMedia, _ = parsed.Tool(UnderstandMediaTool)
			return tools
		})
	}
	res, report := d.run(ctx, own)
	if res.resp != nil {
		res.resp.Request = req
	}
	return res.resp, &report, res.err
}

// readBody logs a long wait, which would otherwise look like a slow provider.
func (c *Courier) readBody(ctx context.Context, req *http.Request) (*payload.Body, error) {
	defer req.Body.Close()
	began := time.Now()
	body, err := c.bodies.Read(ctx, req.Body, cmp.Or(req.ContentLength, -1), req.Header.Get("Content-Encoding"))
	if took := time.Since(began); took > time.Second {
		c.Logger.Warn("a request was slow to arrive, or waited for earlier ones to free memory", "bytes", req.ContentLength, "took", took.Round(time.Millisecond))
	}
	return body, err
}

// parseWithin parses a body, and makes the share cover its attachments. The result is not held
// during a wait.
func (c *Courier) parseWithin(ctx context.Context, route wire.Route, body *payload.Body, share *budget.Share) (*wire.Request, error) {
	parsed, err := c.parse(ctx, route, body.Bytes())
	if err != nil {
		return nil, err
	}
	need := int64(len(parsed.Attachments)) * attachmentBytes
	if share.TryGrow(need) {
		return parsed, nil
	}
	if err := share.Wait(ctx, need); err != nil {
		return nil, err
	}
	return route.Parse(body.Bytes())
}

// parse takes a few large bodies at a time, since one can turn out to be all attachments.
func (c *Courier) parse(ctx context.Context, route wire.Route, body []byte) (*wire.Request, error) {
	if len(body) > parsingBudget/64 {
		share, err := c.parsing.Acquire(ctx, int64(len(body)))
		if err != nil {
			return nil, err
		}
		defer share.Release()
	}
	return route.Parse(body)
}

// passOn forwards a request that is no model call, as it comes.
func passOn(f *fleet.Fleet, req *http.Request) (*http.Response, error) {
	hop, err := f.Own(req, wire.Route{}, "")
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return Refuse(req, http.StatusNotFound, err.Error()), nil
	}
	if ready := slices.DeleteFunc(slices.Clone(hop), fleet.Target.Cooling); len(ready) > 0 {
		hop = ready
	}
	for i := 0; ; i++ {
		t := hop[i]
		out := t.Forward(req.Context(), req, "")
		out.Body, out.GetBody, out.ContentLength = req.Body, req.GetBody, req.ContentLength
		res := result{}
		if res.resp, res.err = t.RoundTrip(out); res.err == nil && res.resp.StatusCode >= http.StatusBadRequest {
			res.refusal = refusal.Classify(res.resp.StatusCode, res.resp.Header, takeError(res.resp, t.Endpoint, func() {}), time.Now())
		}
		// Only a request without a body can be sent again.
		if !res.rotates() || req.Method != http.MethodGet || req.ContentLength != 0 || i == len(hop)-1 {
			return res.resp, res.err
		}
		res.discard()
	}
}

// Refuse returns lendeye's own error for a request, in the shape of its wire.
func Refuse(req *http.Request, status int, message string) *http.Response {
	route, _ := wire.Detect(req.URL.Path)
	body := cmp.Or(route.Wire, wire.Chat).Error(status, "lendeye: "+message)
	header := http.Header{"Content-Type": {"application/json"}, "Content-Length": {strconv.Itoa(len(body))}}
	if status < http.StatusInternalServerError {
		header.Set("X-Should-Retry", "false")
	}
	return &http.Response{
		Status: strconv.Itoa(status) + " " + http.StatusText(status), StatusCode: status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Request: req,
		Header: header, Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
}
