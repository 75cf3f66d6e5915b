// Package fake is the scripted, strict provider behind the tests, the demo and
// the benchmarks. It speaks all five wires and refuses what real providers refuse.
//
// It shares no code with the rest of lendeye and parses with encoding/json, so
// it is an independent check on every request that lendeye rewrites.
package fake

import (
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Provider is an http.Handler that tells the wire from the end of the path.
// Set its fields before the first request.
type Provider struct {
	// Models holds each name's behaviour; "*" stands for any other name.
	// With no models at all, every name is the zero Model.
	Models map[string]Model
	// Keys are the accepted keys. Nil accepts any.
	Keys []string
	// Script runs first, once the call is recorded, and may run concurrently.
	// A nil result asks for the default behaviour.
	Script func(Call) *Reply
	// ChatOnly gives 404 on the other wires' paths, and holds Chat to the letter, as the
	// strictest hosts do.
	ChatOnly bool
	// Forget turns recording off, for load tests.
	Forget bool

	mu      sync.Mutex
	calls   []*Call
	decoded *lru.Cache[digest, decoding]
}

// Model is the behaviour of one model name. The zero value sees, and takes
// everything valid. A limit of zero is no limit.
type Model struct {
	Blind          bool // refuses pictures and video
	DropsPictures  bool // answers 200 without looking, and prompt tokens do not grow
	NoPDF          bool
	NoAudio        bool
	NoURLs         bool // refuses remote pictures
	NoToolPictures bool
	StringContent  bool // refuses any content array

	Formats         []string // those it takes of PNG, JPEG, GIF and WebP, as "image/png" or "png"
	MaxBase64       int      // bytes of base64 in one picture
	MaxSide         int
	MinSide         int
	MaxPictures     int
	MaxPerMessage   int
	MaxRequest      int // bytes after decompression
	ManyAfter       int // with more pictures than this, no side may pass ManySide
	ManySide        int
	MaxPromptTokens int
	MaxOutput       int // tokens that a request on Chat may ask for

	// OnlyStreams refuses a request that does not stream.
	OnlyStreams bool
	// Refuses lists members of a request that it does not take, and Requires those that it must have.
	Refuses, Requires []string
	// Header is one that every request must have.
	Header string
	// Thinks is how many tokens it spends before it answers, unless the request holds the JSON
	// in OffSwitch. Under a lower cap, the answer is cut off and empty.
	Thinks    int
	OffSwitch string
	// Window is the tokens that it takes on Ollama's wire, where it drops the first pictures of
	// a longer prompt unless told not to truncate.
	Window int

	// NoUserAfterTool refuses a user's message straight after a tool's on Chat.
	NoUserAfterTool bool
	// WantsReasoning puts reasoning in each Chat answer, and refuses a tool call that
	// comes back without it.
	WantsReasoning bool
	// BindsThinking puts a thinking block in each Messages answer, signed with a
	// hash of all before it, and refuses a block that no longer fits its prefix.
	BindsThinking bool
	// Refusal replaces the usual wording of every defect above, and of every
	// refusal of an attachment.
	Refusal *Reply
}

// Reply is a scripted answer. One with Hang, InStream, a Body or a Status other
// than 200 is sent whatever the request; any other must pass the strict checks.
type Reply struct {
	Status int
	Header http.Header
	Body   string // sent raw
	// InStream answers 200 with the wire's preamble, any Text, and then Body as
	// an error event. A call that does not stream gets 200 and Body.
	InStream bool

	Text     string // empty means the default answer, unless there is a ToolCall
	ToolCall *ToolCall
	CutOff   bool // the answer ends at the token limit
	Events   int  // streams Text in so many deltas

	Delay time.Duration // before the first byte
	// Hang waits until the caller goes away or the server closes. With InStream
	// it does so in place of the error event.
	Hang bool
}

// ToolCall is a call that the model makes.
type ToolCall struct {
	Name      string // "namespace.name" for a namespaced tool on Responses
	Arguments string // a JSON object; empty means {}
}

// Purpose is what a call was for.
type Purpose string

// A canary and a reading are told by their words, and never offer tools.
const (
	Turn          Purpose = "turn"          // answered "ok"
	Count         Purpose = "count"         // a token count
	Canary        Purpose = "canary"        // says "quadrants"; answered with their colours
	Reading       Purpose = "reading"       // says "cannot see it", with one user message; answered with Shows
	Transcription Purpose = "transcription" // /audio/transcriptions
	Listing       Purpose = "listing"       // GET /models, and every path that belongs to no wire
)

// Call is one request as the provider understood it.
type Call struct {
	Wire, Path, Query string
	Model, Key        string
	Header            http.Header
	Body              []byte // decompressed
	Stream            bool
	Purpose           Purpose

	Text        string // the system prompt and all text parts, in order, one to a line
	Pictures    []Picture
	Files       int // documents, audio and video
	Tools       []string
	ToolResults int
	MaxOutput   int // on Chat and Ollama's wire, the tokens that it asks for

	Status    int    // what was answered; 0 until then
	Signature string // of the thinking block in the answer, if there was one
}

// Calls returns the calls so far with any of the purposes, or all of them, oldest first.
func (p *Provider) Calls(purposes ...Purpose) []Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	var calls []Call
	for _, c := range p.calls {
		if len(purposes) == 0 || slices.Contains(purposes, c.Purpose) {
			calls = append(calls, *c)
		}
	}
	return calls
}

// Reset forgets the calls so far.
func (p *Provider) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = nil
}

// TB is the part of testing.TB that Start needs.
type TB interface {
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// Start serves p on loopback until clean-up. The URL has no path.
func Start(t TB, p *Provider) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("start the fake provider: %v", err)
	}
	server := &http.Server{Handler: p}
	go server.Serve(listener) //nolint:errcheck // it ends with ErrServerClosed
	t.Cleanup(func() { server.Close() })
	return "http://" + listener.Addr().String()
}
