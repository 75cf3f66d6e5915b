package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/wire"
)

// MaxErrorBytes is as much of an error as is read to classify it.
const MaxErrorBytes = 1 << 20

// A Failure is an endpoint's refusal of one of lendeye's own calls.
type Failure struct {
	refusal.Refusal
	// HTTPStatus differs from the refusal's Status for an error that came inside an answer.
	HTTPStatus   int
	blamesOption bool
}

func (f *Failure) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d (%s): %s", f.Status, f.Class, f.Message), ": ")
}

// RefusalIn returns the refusal behind an error, which is zero if the endpoint
// gave none.
func RefusalIn(err error) refusal.Refusal {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f.Refusal
	}
	return refusal.Refusal{}
}

// An UnwrittenError ended a side call before all of its request was written, so no model worked on it.
type UnwrittenError struct{ error }

func (e UnwrittenError) Unwrap() error { return e.error }

// doTraced is Do, with an [UnwrittenError] where that is the case.
func (t Target) doTraced(req *http.Request) (*http.Response, error) {
	var written atomic.Bool
	trace := &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) { written.CompareAndSwap(false, info.Err == nil) }}
	resp, err := t.Do(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	if err != nil && !written.Load() {
		return nil, UnwrittenError{err}
	}
	return resp, err
}

// A Try sends a prompt once.
type Try func(wire.Prompt) (wire.Answer, error)

// A Meter runs each try of a side call, or refuses to.
type Meter func(wire.Prompt, Try) (wire.Answer, error)

// Ask makes a side call, and returns its answer and the usage of all its tries. It never waits out
// a rate limit and never starts a cooldown. A manner that mended a refusal is kept for later calls.
//
// A request's side calls come before the request itself, so they may be the first to meet a
// missing wire. They then take Chat, and leave the proof to the request.
func (t Target) Ask(ctx context.Context, p wire.Prompt, meter Meter) (wire.Answer, wire.Usage, error) {
	answer, spent, err := t.askOnWire(ctx, p, meter)
	if t.OnTrial && RefusalIn(err).NoSuchPath() {
		if answer, spent, err := t.OnChat().Ask(ctx, p, meter); !RefusalIn(err).NoSuchPath() {
			return answer, spent, err
		}
	}
	return answer, spent, err
}

func (t Target) askOnWire(ctx context.Context, p wire.Prompt, meter Meter) (wire.Answer, wire.Usage, error) {
	manners := t.Registry().manners
	first, _ := manners.Get(t.ID())
	first.streamed = first.streamed || p.Dialect.StreamOnly
	p.Model, p.Extra = t.Model, t.extra()
	try := func(p wire.Prompt) (wire.Answer, error) { return t.ask(ctx, p) }
	answer, last, spent, err := first.withRetries(p, func(p wire.Prompt) (wire.Answer, error) { return meter(p, try) })
	if err == nil && last != first {
		manners.Add(t.ID(), last)
	}
	return answer, spent, err
}

// extra merges the routing preferences with the model's body overrides.
func (t Target) extra() json.RawMessage {
	var merged map[string]json.RawMessage
	for _, object := range []json.RawMessage{t.Routing, t.Settings().Body} {
		var members map[string]json.RawMessage
		if json.Unmarshal(object, &members) == nil && merged == nil {
			merged = members
		}
		maps.Copy(merged, members)
	}
	if len(merged) == 0 {
		return nil
	}
	extra, _ := json.Marshal(merged) // every member has just been parsed
	return extra
}

func (t Target) ask(ctx context.Context, p wire.Prompt) (wire.Answer, error) {
	route, body := t.Wire.Compose(p)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.Root()+route.Suffix, bytes.NewReader(body))
	if err != nil {
		return wire.Answer{}, err
	}
	if p.Stream {
		req.URL.RawQuery = t.Wire.Traits().StreamQuery
	}
	req.Header.Set("Content-Type", "application/json")
	if slices.ContainsFunc(p.Messages[0].Parts, func(part wire.Part) bool { return part.Base64 != nil }) {
		t.AnnouncePictures(req.Header)
	}
	resp, err := t.doTraced(req)
	if err != nil {
		return wire.Answer{}, err
	}
	return t.ReadAnswer(resp, nil)
}

// ReadAnswer reads and closes the target's response to a request of lendeye's own.
// An upstream error comes back as a *Failure and never as text. On, if not
// nil, gets the answer's events.
func (t Target) ReadAnswer(resp *http.Response, on func(wire.Event)) (wire.Answer, error) {
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return wire.Answer{}, t.refused(resp)
	}
	answer, err := t.Wire.ReadAnswer(resp.Body, on)
	if inStream, ok := errors.AsType[*wire.StreamError](err); ok {
		err = t.Failure(resp.StatusCode, resp.Header, inStream.Body)
	}
	// Vendors open what they close, so in their answers a tag further on is just text.
	if e := t.Endpoint; e.Known.Local || !e.Official || strings.HasPrefix(strings.TrimSpace(answer.Text), "<think") {
		if reasoning, text := wire.SplitThinking(answer.Text); text != answer.Text {
			answer.Reasoning, answer.Text = answer.Reasoning+reasoning, text
		}
	}
	return answer, err
}

func (t Target) refused(resp *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, MaxErrorBytes)) // the status stands without it
	return t.Failure(resp.StatusCode, resp.Header, body)
}

// Failure classifies the target's refusal of a call, and keeps keys out of it.
func (t Target) Failure(status int, header http.Header, body []byte) error {
	body = []byte(t.Scrub(string(body)))
	r := refusal.Classify(status, header, body, t.Registry().now())
	invalid := r.Status == http.StatusBadRequest || r.Status == http.StatusUnprocessableEntity
	return &Failure{Refusal: r, HTTPStatus: status, blamesOption: invalid && wire.BlamesOption(body)}
}

// Transcribe sends sound to the target's OpenAI-compatible transcription
// endpoint. Servers tell the format from the file name.
func (t Target) Transcribe(ctx context.Context, sound []byte, filename string) (string, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", filename)
	if err != nil {
		return "", err
	}
	_, err = file.Write(sound)
	if err := errors.Join(err, form.WriteField("model", t.Model), form.Close()); err != nil {
		return "", err
	}
	t.Wire, t.root = wire.Chat, t.Endpoint.root(wire.Chat)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, t.Root()+"/audio/transcriptions", &body)
	if err != nil {
		return "", err
	}
	req.Header.Set("Content-Type", form.FormDataContentType())
	resp, err := t.doTraced(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", t.refused(resp)
	}
	var answer struct{ Text *string }
	if err := json.NewDecoder(io.LimitReader(resp.Body, 16<<20)).Decode(&answer); err != nil || answer.Text == nil {
		return "", errors.New("the answer holds no transcript")
	}
	return *answer.Text, nil
}
