package deliver

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

const (
	// keepAliveEvery is how long a client hears nothing, as while calls are held. A provider that has
	// been silent for longestSilence is left to the client's own patience.
	keepAliveEvery, longestSilence = 5 * time.Second, 10 * time.Minute
	// closeWait is how long the end of a finished answer is awaited, to keep its connection.
	closeWait = 100 * time.Millisecond
)

// A wayBack turns the answer to a translated request into the client's wire. It holds nothing
// of the request's body.
type wayBack struct {
	client wire.Name
	stream bool
	answer *translate.Answer
}

// follow rewrites an attempt's response in place. It waits for the first output, so that an answer
// which fails before that is an HTTP error.
func (w *wayBack) follow(a *attempt, s *Sender) {
	if a.refusal.Class != "" {
		w.refuse(a.resp, a.refusal)
		return
	}
	body := &translatedBody{chat: a.resp.Body, answer: w.answer, target: a.target, log: s.log, now: s.now, buf: make([]byte, 32<<10)}
	for !body.ended && (!w.stream || len(body.out) == 0) {
		body.advance()
	}
	switch {
	case body.failure != nil && (!w.stream || !body.began):
		w.refuse(a.resp, refusal.Classify(http.StatusOK, a.resp.Header, body.failure, s.now()))
	case w.stream:
		setBody(a.resp, http.StatusOK, "text/event-stream", body, -1)
	default:
		setBody(a.resp, http.StatusOK, "application/json", body, len(body.out))
	}
}

// refuse keeps the response's other headers, such as Retry-After.
func (w *wayBack) refuse(resp *http.Response, r refusal.Refusal) {
	resp.Body.Close()
	status, contentType, body := translate.Error(w.client, w.stream, r, "")
	setBody(resp, status, contentType, io.NopCloser(bytes.NewReader(body)), len(body))
}

// A translatedBody is a Chat answer, read in the client's wire.
type translatedBody struct {
	chat   io.ReadCloser
	answer *translate.Answer
	target upstream.Target
	log    *slog.Logger
	now    func() time.Time

	buf     []byte
	pending chan chunk // a read into buf that is still under way
	// out is what the client has yet to read, from sent on.
	out  []byte
	sent int
	// heard and spoke are when the provider and the client last got through.
	heard, spoke time.Time
	// began means that there was output before the end, ended that out is the last, and closed
	// that the provider's body has ended too.
	began, ended, closed bool
	failure              []byte
}

func (b *translatedBody) Read(p []byte) (int, error) {
	for b.sent == len(b.out) {
		if b.ended {
			b.awaitClose()
			return 0, io.EOF
		}
		b.out, b.sent = b.out[:0], 0
		b.advance()
	}
	n := copy(p, b.out[b.sent:])
	b.sent += n
	return n, nil
}

func (b *translatedBody) Close() error { return b.chat.Close() }

// advance adds to out what the provider's next bytes give, or a keep-alive if that is due.
func (b *translatedBody) advance() {
	c, came := b.next()
	now, had := b.now(), len(b.out)
	if came {
		b.heard, b.out = now, b.answer.Write(b.out, c.data)
	}
	if len(b.out) == had && now.Sub(b.spoke) >= keepAliveEvery && now.Sub(b.heard) < longestSilence {
		b.out = b.answer.KeepAlive(b.out)
	}
	if len(b.out) > had {
		b.spoke, b.began = now, true
	}
	if b.closed = c.err != nil; b.closed || b.answer.Over() {
		b.end(c.err)
	}
}

// next returns the provider's next bytes, unless a keep-alive falls due first.
func (b *translatedBody) next() (c chunk, came bool) {
	if b.began {
		return b.await(keepAliveEvery)
	}
	n, err := b.chat.Read(b.buf)
	return chunk{b.buf[:n], err}, true
}

func (b *translatedBody) await(wait time.Duration) (c chunk, came bool) {
	if b.pending == nil {
		b.pending = readAside(b.chat, b.buf)
	}
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case c = <-b.pending:
		b.pending = nil
		return c, true
	case <-timer.C:
		return c, false
	}
}

func (b *translatedBody) end(readErr error) {
	if errors.Is(readErr, io.EOF) {
		readErr = nil
	}
	had := len(b.out)
	b.ended, b.out = true, b.answer.End(b.out, readErr)
	if b.failure = b.answer.Failure(); b.failure != nil {
		b.target.Endpoint.Mask(b.failure)
		b.target.Endpoint.Mask(b.out[had:])
	}
	if dropped := b.answer.Dropped(); len(dropped) > 0 {
		b.log.Warn("part of a translated answer was left out", "target", b.target.String(), "dropped", strings.Join(dropped, ", "))
	}
}

func (b *translatedBody) awaitClose() {
	if !b.closed {
		b.closed = true
		b.await(closeWait)
	}
}
