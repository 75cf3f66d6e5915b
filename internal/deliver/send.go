package deliver

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/payload"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
)

const (
	// firstByteWait is how long a stream may stay silent, or without content,
	// while another target is ready.
	firstByteWait = 60 * time.Second
	// glanceWait is how long an answer's preamble waits for an error that follows
	// at once, when attachments could be its cause.
	glanceWait = 100 * time.Millisecond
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
	stream   bool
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
		another: another, translated: a.wayBack != nil, heard: func() bool { return false }, finish: func() {},
	}
	if c.stream && another && !d.sender.profiles.Local(t) {
		var cancel context.CancelCauseFunc
		ctx, cancel = context.WithCancelCause(ctx)
		c.heard, c.finish = time.AfterFunc(firstByteWait, func() { cancel(errSilent) }).Stop, func() { cancel(nil) }
		defer c.heard()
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
		a.err = err
		return a
	}
	switch failure, err := c.receive(resp); {
	case err != nil:
		resp.Body.Close()
		a.err = err
	case failure != nil:
		t.Endpoint.Mask(failure) // a translation passes its message on
		a.resp, a.refusal = resp, refusal.Classify(resp.StatusCode, resp.Header, failure, d.sender.now())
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
	if resp.StatusCode != http.StatusOK || resp.Header.Get("Content-Encoding") != "" || !c.hasRecourse() && !endpoint.HasSecrets() {
		resp.Body = closing{resp.Body, resp.Body, c.finish}
		return nil, nil
	}
	s := &stream{body: resp.Body, opening: c.target.Wire.Opening(), finish: c.finish, mask: endpoint.Mask, onError: c.noteStreamError}
	resp.Body = s
	switch {
	case !c.hasRecourse():
	case !c.stream && resp.ContentLength > 0 && resp.ContentLength <= upstream.MaxErrorBytes:
		failure, err = s.drain()
	case c.stream && (c.another || c.translated || c.sender.failsMidStream.Active(c.target.ID())):
		failure, err = s.hold(firstByteWait, c.heard)
	case len(c.contents.Files) > 0:
		failure, err = s.hold(glanceWait, c.heard)
	}
	if c.another && s.endedEmpty() && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		err = errEmptyStream
	}
	return failure, err
}

// noteStreamError has the target's streams held after an error in one that a repair might
// have fixed, so that the client's next try gets that repair.
func (c call) noteStreamError(event []byte) {
	if c.contents.any() && mayBeAboutAttachments(refusal.Classify(http.StatusOK, nil, event, c.sender.now())) {
		c.sender.failsMidStream.Fail(c.target.ID())
	}
}

// takeError returns the text of an error response and leaves the response as it
// came, unless it gives away the endpoint's key.
func takeError(resp *http.Response, e *upstream.Endpoint, finish func()) []byte {
	raw, _ := io.ReadAll(io.LimitReader(resp.Body, upstream.MaxErrorBytes)) // the rest, or its error, follows below
	text, err := payload.Decode(bytes.NewReader(raw), resp.Header.Get("Content-Encoding"), upstream.MaxErrorBytes)
	if err != nil {
		text = raw
	}
	body := io.MultiReader(bytes.NewReader(raw), resp.Body)
	if clean := e.Scrub(string(text)); clean != string(text) {
		body, resp.ContentLength = bytes.NewReader([]byte(clean)), int64(len(clean))
		resp.Header.Del("Content-Encoding")
		resp.Header.Set("Content-Length", strconv.Itoa(len(clean)))
	}
	for name, values := range resp.Header {
		for i := 0; i < len(values) && name != "Content-Type"; i++ {
			values[i] = e.Scrub(values[i])
		}
	}
	resp.Body = closing{body, resp.Body, finish}
	return append([]byte{}, text...)
}

// closing is a response body that ends its call when it is closed.
type closing struct {
	io.Reader
	body   io.Closer
	finish func()
}

func (c closing) Close() error {
	defer c.finish()
	return c.body.Close()
}
