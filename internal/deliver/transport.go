package deliver

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/payload"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// RoundTrip delivers a client's request, with the contract of [http.RoundTripper]. The result
// is nil unless the request was a model call that went to a target. Begun hears of such a call,
// other than a token count, before any work on it.
func (s *Sender) RoundTrip(job reading.Job, req *http.Request, begun func(to upstream.Target, attachments int)) (*http.Response, *Result, error) {
	route, ok := wire.Detect(req.URL.Path)
	if job.Key = upstream.CallerKey(req); isUpload(req) {
		resp, err := s.passOnUpload(job, req)
		return resp, nil, err
	}
	if !ok || req.Method != http.MethodPost || req.Body == nil || req.Body == http.NoBody {
		resp, err := passOn(job.Registry, req)
		return resp, nil, err
	}
	// One caller's requests to two providers do not wait for each other.
	ctx := budget.WithCaller(req.Context(), budget.Caller{Name: job.Owner + "\n" + job.Key + "\n" + req.URL.Host + req.URL.Path})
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
	var model string
	if parsed != nil {
		model = parsed.Model
	}
	own, err := job.Registry.Resolve(req, route, model)
	if err != nil {
		return Refuse(req, http.StatusBadRequest, err.Error()), nil, nil
	}
	var attachments int
	if parsed != nil {
		own.Detach(parsed.Routing())
		attachments = len(parsed.Attachments)
	}
	if !route.Counting {
		begun(own[0], attachments)
	}
	job.Origin = &own[0]
	source := &clientRequest{sender: s, job: job, route: route, body: clientBody{raw, parsed}, attachments: s.preparer.NewRequest(job, nil, 0, nil)}
	d := &delivery{sender: s, job: job, template: req, route: route, source: source}
	last := d.run(ctx, own)
	raw.Release() // before any wait for a translated answer
	share.Release()
	result := d.result(ctx, last)
	if result.Response != nil {
		result.Response.Request = req
	}
	return result.Response, result, result.Err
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
