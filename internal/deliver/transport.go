package deliver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/payload"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
)

// A clientBody is a body that came through the transport. One that does not parse goes on as it came.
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

// RoundTrip delivers a client's request, with the contract of [http.RoundTripper]. The result
// is nil unless the request was a model call that went to a target.
func (s *Sender) RoundTrip(job reading.Job, req *http.Request) (*http.Response, *Result, error) {
	route, ok := wire.Detect(req.URL.Path)
	if !ok || req.Method != http.MethodPost || req.Body == nil || req.Body == http.NoBody {
		resp, err := passOn(job.Registry, req)
		return resp, nil, err
	}
	// One caller's requests to two providers do not wait for each other.
	ctx := budget.WithCaller(req.Context(), budget.Caller{Name: job.Owner + "\n" + upstream.CallerKey(req) + "\n" + req.URL.Host + req.URL.Path})
	raw, err := s.readBody(ctx, req)
	if errors.Is(err, payload.ErrTooLarge) {
		return Refuse(req, http.StatusRequestEntityTooLarge, "the request body is over the limit of 128 MiB"), nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer raw.Release()

	share := s.attachments.Share(ctx)
	defer share.Release()
	parsed, err := s.parseWithin(ctx, route, raw.Bytes(), share)
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case errors.Is(err, wire.ErrTooDeep):
		return Refuse(req, http.StatusBadRequest, "the request's JSON is nested deeper than the limit of 1,000"), nil, nil
	case errors.Is(err, wire.ErrTooMany):
		return Refuse(req, http.StatusBadRequest, err.Error()), nil, nil
	}
	job.Effort = reading.Models
	if route.Counting {
		job.Effort = reading.StoredOnly
	}
	d := &delivery{sender: s, job: job, template: req, route: route, body: clientBody{raw, parsed}}
	if parsed != nil {
		d.model, d.stream = parsed.Model, parsed.Stream
	}
	own, err := job.Registry.Resolve(req, route, d.model)
	if err != nil {
		return Refuse(req, http.StatusBadRequest, err.Error()), nil, nil
	}
	var attachments []prepare.Attachment
	var tools func() wording.Tools
	if parsed != nil && len(parsed.Attachments) > 0 {
		job.Origin = &own[0]
		attachments, tools = s.preparer.Recognise(ctx, job, raw, parsed), offeredTools(parsed)
	}
	if parsed != nil {
		own.Detach(parsed.Routing())
	}
	d.attachments = s.preparer.NewRequest(job, attachments, len(raw.Bytes()), tools)
	result := d.run(ctx, own)
	if result.Response != nil {
		result.Response.Request = req
	}
	return result.Response, result, result.Err
}

func offeredTools(parsed *wire.Request) func() wording.Tools {
	return sync.OnceValue(func() (tools wording.Tools) {
		tools.UnderstandMedia, _ = parsed.Tool(wording.UnderstandMediaTool)
		return tools
	})
}

// readBody logs a long wait, which would otherwise look like a slow provider.
func (s *Sender) readBody(ctx context.Context, req *http.Request) (*payload.Body, error) {
	defer req.Body.Close()
	began := time.Now()
	body, err := s.bodies.Read(ctx, req.Body, cmp.Or(req.ContentLength, -1), req.Header.Get("Content-Encoding"))
	if took := time.Since(began); took > time.Second {
		s.log.Warn("a request was slow to arrive, or waited for earlier ones to free memory",
			"bytes", req.ContentLength, "took", took.Round(time.Millisecond))
	}
	return body, err
}

// parseWithin parses a body, and makes the share cover its attachments. The result is not held
// during a wait.
func (s *Sender) parseWithin(ctx context.Context, route wire.Route, body []byte, share *budget.Share) (*wire.Request, error) {
	parsed, err := s.parse(ctx, route, body)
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
	return route.Parse(body)
}

// parse takes a few large bodies at a time, since one can turn out to be all attachments.
func (s *Sender) parse(ctx context.Context, route wire.Route, body []byte) (*wire.Request, error) {
	if len(body) > parsingBudget/64 {
		share, err := s.parsing.Acquire(ctx, int64(len(body)))
		if err != nil {
			return nil, err
		}
		defer share.Release()
	}
	return route.Parse(body)
}

// passOn forwards a request that is no model call, as it comes.
func passOn(r *upstream.Registry, req *http.Request) (resp *http.Response, err error) {
	targets, err := r.Resolve(req, wire.Route{}, "")
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return Refuse(req, http.StatusNotFound, err.Error()), nil
	}
	for t, another := range targets.InTurn() {
		if resp != nil {
			resp.Body.Close()
		}
		out := t.Forward(req.Context(), req, "")
		out.Body, out.GetBody, out.ContentLength = req.Body, req.GetBody, req.ContentLength
		resp, err = t.RoundTrip(out)
		o := outcome{unanswered: err != nil}
		if err == nil && resp.StatusCode >= http.StatusBadRequest {
			o.refusal = refusal.Classify(resp.StatusCode, resp.Header, takeError(resp, t.Endpoint, func() {}), time.Now())
		}
		// Only a request without a body can be sent again, and only to a cooling target if all are.
		if !o.endpointFailed() || req.Method != http.MethodGet || req.ContentLength != 0 || !another && !t.Cooling() {
			break
		}
	}
	return resp, err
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
