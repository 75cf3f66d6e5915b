package deliver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

const (
	// firstByteWait is how long a stream may stay silent, or without content,
	// while another target is ready.
	firstByteWait = 60 * time.Second
	// preambleWait is how long a stream's preamble waits for content or an error, when attachments could cause one.
	preambleWait = 10 * time.Second
	// largeBody is the least that a provider may be thought to have hung up on.
	largeBody = 64 << 10
	// errorBodyBytes is how much of an error an attempt keeps.
	errorBodyBytes = 2 << 10
)

var (
	errSilent      = errors.New("the stream did not begin within " + firstByteWait.String())
	errAnswered    = errors.New("the request has been answered, and its body is gone")
	errEmptyStream = errors.New("the stream ended before any content")
)

// A call is one upstream request, from its sending until its answer is judged.
type call struct {
	sender   *Sender
	target   upstream.Target
	contents contents
	// answers means that the call is for the model's answer, and not for a count or a compaction.
	stream, answers bool
	// another means that a further target is ready, and translated that the client gets nothing
	// before the first content anyway.
	another, translated bool
	// heard stops the clock on the first byte, and finish ends the call.
	heard  func() bool
	finish func()
}

// send makes one upstream call.
func (d *delivery) send(ctx context.Context, t upstream.Target, built builtRequest, another bool) *attempt {
	a := &attempt{target: t, prepared: built.prepared, size: built.size, sent: d.sender.now()}
	if x := built.form.translation; x != nil && built.route.Counting {
		a.resp = x.count(built)
		return a
	} else if x != nil {
		a.dropped, a.wayBack = x.request.Dropped, x.wayBack()
	}
	d.attempts++
	c := call{
		sender: d.sender, target: t, contents: contents{built.prepared.Contents, built.size}, stream: built.form.stream,
		answers: !built.route.Counting && !built.route.Compacting, another: another, translated: a.wayBack != nil, heard: func() bool { return false }, finish: func() {},
	}
	if c.stream && another && !d.sender.profiles.Local(t) {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		c.heard, c.finish = time.AfterFunc(firstByteWait, func() { cancel(errSilent) }).Stop, func() { cancel(nil) }
		defer c.heard()
	}

	var began atomic.Bool // to send a body that may be too large for the provider
	if built.size >= largeBody && c.contents.any() {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { began.Store(true) }})
	}
	req := t.Forward(ctx, d.template, built.route.Suffix)
	req.Header.Del("Expect")
	if built.patched {
		req.Header.Del("Content-Encoding")
	}
	if c.stream && c.hasRecourse() {
		req.Header.Set("Accept-Encoding", "identity") // or its opening could not be read
	}
	if slices.ContainsFunc(c.contents.Files, func(f prepare.InlinedFile) bool { return f.Kind == attachment.Picture }) {
		t.AnnouncePictures(req.Header)
	}
	req.ContentLength = int64(built.size)
	if built.size > 0 {
		// The transport keeps req for as long as the answer streams, so req must let go of the body.
		source, segments := built.form.body, built.body
		defer func() { source, segments = nil, nil }()
		req.Body = source.open(segments)
		req.GetBody = func() (io.ReadCloser, error) {
			if source == nil {
				return nil, errAnswered
			}
			return source.open(segments), nil
		}
	}

	resp, err := t.RoundTrip(req)
	if err != nil {
		c.finish()
		if a.err = err; began.Load() && ctx.Err() == nil && !os.IsTimeout(err) {
			a.refusal = refusal.Refusal{Class: refusal.RequestTooLarge, Status: http.StatusRequestEntityTooLarge}
		}
		return a
	}
	switch failure, err := c.receive(resp); {
	case err != nil:
		resp.Body.Close()
		a.err = err
	case failure != nil:
		t.Endpoint.Mask(failure) // a translation passes its message on
		a.resp, a.refusal = resp, c.contents.judged(refusal.Classify(resp.StatusCode, resp.Header, failure, d.sender.now()))
		a.errorBody = string(failure[:min(len(failure), errorBodyBytes)])
	default:
		a.resp = resp
		t.Recover(a.sent)
	}
	return a
}

// hasRecourse reports whether anything could be done about a failure.
func (c call) hasRecourse() bool { return c.another || c.translated || c.contents.any() }

// receive returns the text of the response's error, if it is one or opens with one.
// It reads only as far ahead as something could be gained by.
func (c call) receive(resp *http.Response) (failure []byte, err error) {
	endpoint := c.target.Endpoint
	if resp.StatusCode >= http.StatusBadRequest {
		return takeError(resp, endpoint, c.finish), nil
	}
	encoded := resp.Header.Get("Content-Encoding") != ""
	if resp.StatusCode != http.StatusOK || encoded || !c.hasRecourse() && !endpoint.HasSecrets() {
		resp.Body = closing{resp.Body, resp.Body, c.finish}
		if resp.StatusCode != http.StatusOK || c.stream || !c.hasRecourse() {
			return nil, nil
		}
		opening := c.target.Wire.Opening()
		whole, text := peek(resp, upstream.MaxErrorBytes)
		if _, failure = opening.Feed(text); failure != nil {
			return takeError(resp, endpoint, func() {}), nil
		}
		return c.emptiness(opening, whole), nil
	}
	opening := c.target.Wire.Opening()
	s := &stream{body: resp.Body, opening: opening, finish: c.finish, mask: endpoint.Mask, onError: c.noteStreamError}
	resp.Body = s
	switch {
	case !c.hasRecourse():
	case !c.stream && resp.ContentLength > 0 && resp.ContentLength <= upstream.MaxErrorBytes:
		failure, err = s.drain()
	case !c.stream || c.another || c.translated || c.sender.failsMidStream.Active(c.target.ID()):
		failure, err = s.hold(firstByteWait, c.heard)
	default:
		failure, err = s.hold(preambleWait, c.heard)
	}
	switch {
	case failure != nil || err != nil || !c.hasRecourse():
		return failure, err
	case c.another && s.endedEmpty() && !opening.Finished() && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream"):
		return nil, errEmptyStream
	}
	return c.emptiness(opening, s.pending == nil), nil
}

// emptiness returns the error that an answer with nothing in it amounts to, if attachments could be its cause.
func (c call) emptiness(opening *wire.Opening, ended bool) (failure []byte) {
	switch empty, filtered := opening.Empty(); {
	case !empty || !ended || !c.answers || !c.contents.any():
		return nil
	case filtered:
		return []byte(`{"error":{"status":400,"code":"content_filter","message":"The provider's filter gave no answer."}}`)
	}
	return []byte(`{"error":{"status":422,"message":"The provider gave an answer with nothing in it."}}`)
}

// noteStreamError has the target's streams held after an error in one that a repair might
// have fixed, so that the client's next try gets that repair.
func (c call) noteStreamError(event []byte) {
	if c.contents.any() && mayBeAboutAttachments(refusal.Classify(http.StatusOK, nil, event, c.sender.now())) {
		c.sender.failsMidStream.Fail(c.target.ID())
	}
}
