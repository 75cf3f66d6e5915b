package fake

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
)

// A wire is one provider protocol, seen from the provider's side.
type wire interface {
	// read takes a request's body apart into r.
	read(r *request, body object)
	// whole is an answer that does not stream.
	whole(a answer) object
	// stream is the same answer as frames.
	stream(a answer) frames
	// failure is the body of an error.
	failure(f fault) object
	// compose builds a client's request.
	compose(d draft) (path string, body object)
}

var wires = map[string]wire{
	"chat": chat{}, "responses": responses{}, "messages": messages{}, "gemini": gemini{}, "ollama": ollama{},
}

var routes = []struct {
	suffix, wire string
	purpose      Purpose
}{
	{"/chat/completions", "chat", Turn},
	{"/audio/transcriptions", "chat", Transcription},
	{"/responses", "responses", Turn},
	{"/responses/input_tokens", "responses", Count},
	{"/messages", "messages", Turn},
	{"/messages/count_tokens", "messages", Count},
	{":generateContent", "gemini", Turn},
	{":streamGenerateContent", "gemini", Turn},
	{":countTokens", "gemini", Count},
	{"/api/chat", "ollama", Turn},
	{"/api/generate", "ollama", Turn},
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r := p.receive(req)
	if !p.Forget {
		p.mu.Lock()
		p.calls = append(p.calls, &r.Call)
		p.mu.Unlock()
	}
	var scripted Reply
	if p.Script != nil {
		scripted = *cmp.Or(p.Script(r.Call), &scripted)
	}
	if !wait(req.Context(), scripted.Delay) {
		return
	}
	a := p.decide(r, scripted)
	if a.Hang && (!a.InStream || !r.Stream) {
		<-req.Context().Done()
		return
	}
	p.mu.Lock()
	r.Status, r.Signature = a.Status, a.signature
	p.mu.Unlock()
	maps.Copy(w.Header(), a.Header)
	a.send(req.Context(), w)
}

// wait reports whether the caller is still there after d.
func wait(ctx context.Context, d time.Duration) bool {
	if d == 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// receive reads and takes apart a request, without judging it yet.
func (p *Provider) receive(req *http.Request) *request {
	r := &request{wire: chat{}, decode: p.decode, strict: p.ChatOnly, Call: Call{
		Path: req.URL.Path, Query: req.URL.RawQuery, Header: req.Header.Clone(), Key: keyOf(req), Purpose: Listing,
	}}
	for _, route := range routes {
		if req.Method == http.MethodPost && strings.HasSuffix(r.Path, route.suffix) && (!p.ChatOnly || route.wire == "chat") {
			r.wire, r.Wire, r.Purpose = wires[route.wire], route.wire, route.purpose
		}
	}
	var err error
	switch r.Body, err = bodyOf(req); {
	case err != nil:
		r.reject("could not read the request body: %v", err)
	case r.Purpose == Transcription:
		r.readUpload()
	case r.Purpose != Listing:
		r.readJSON()
	}
	return r
}

func keyOf(req *http.Request) string {
	h := req.Header
	return cmp.Or(h.Get("X-Api-Key"), h.Get("X-Goog-Api-Key"), h.Get("Api-Key"),
		strings.TrimPrefix(h.Get("Authorization"), "Bearer "), req.URL.Query().Get("key"))
}

func bodyOf(req *http.Request) ([]byte, error) {
	var body io.Reader = req.Body
	switch encoding := req.Header.Get("Content-Encoding"); encoding {
	case "", "identity":
	case "gzip":
		z, err := gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
		body = z
	case "zstd":
		z, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		defer z.Close()
		body = z
	default:
		return nil, fmt.Errorf("unsupported Content-Encoding %q", encoding)
	}
	buf := bytes.NewBuffer(make([]byte, 0, max(req.ContentLength, 0)+bytes.MinRead))
	_, err := buf.ReadFrom(body)
	return buf.Bytes(), err
}

// decide settles what is sent: the script's raw reply, a refusal, or the model's answer.
func (p *Provider) decide(r *request, reply Reply) answer {
	if reply.Hang || reply.InStream || reply.Body != "" || reply.Status > http.StatusOK {
		return r.raw(reply)
	}
	if p.Keys != nil && !slices.Contains(p.Keys, r.Key) {
		return r.refuse(fault{http.StatusUnauthorized, "Incorrect API key provided."})
	}
	if r.Purpose == Listing {
		return p.list(r)
	}
	if r.malformed != nil {
		return r.refuse(*r.malformed)
	}
	model, known := p.Models[r.Model]
	if !known {
		model, known = p.Models["*"]
	}
	if !known && len(p.Models) > 0 {
		return r.refuse(fault{http.StatusNotFound, fmt.Sprintf("The model `%s` does not exist.", r.Model)})
	}
	switch f := model.judge(r); {
	case f == nil:
		return model.answer(r, reply)
	case model.Refusal != nil:
		refusal := *model.Refusal
		refusal.Status = cmp.Or(refusal.Status, f.status)
		return r.raw(refusal)
	default:
		return r.refuse(*f)
	}
}

// list answers GET /models with names alone, which say nothing about sight.
func (p *Provider) list(r *request) answer {
	if !strings.HasSuffix(r.Path, "/models") {
		return r.refuse(fault{http.StatusNotFound, "Unknown request URL: " + r.Path})
	}
	models := []object{}
	for _, name := range slices.Sorted(maps.Keys(p.Models)) {
		if name != "*" {
			models = append(models, object{"id": name, "object": "model", "created": created, "owned_by": "fake"})
		}
	}
	return r.raw(Reply{Body: encode(object{"object": "list", "data": models})})
}
