// Package translate turns Messages and Responses requests into Chat, and Chat's answers back.
package translate

import (
	"errors"

	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/wire"
)

// A Target is all that a translation depends on beside the request.
type Target struct {
	Provider  string // the well-known name, or "" for an unknown host
	Site      string // the provider's identity; reasoning goes back only to the Site that made it
	Model     string // the model to ask for; "" keeps the client's
	MaxOutput int    // the model's output limit, or 0 if unknown
	Lessons   Lessons
}

// Lessons are what a target's refusals taught. They are comparable, and stored as JSON.
type Lessons struct {
	MaxOutput int `json:"max_output,omitempty"`
}

// After returns the lessons that would mend a refusal, and whether they differ from l.
// The message is refusal.Refusal.Message. Keep them only if the next attempt succeeds.
func (l Lessons) After(status int, message string) (Lessons, bool) { return l, false }

// Add returns l with the newer lessons of m.
func (l Lessons) Add(m Lessons) Lessons { return m }

// A Translation is a client's request as Chat.
type Translation struct {
	Body    [][]byte // aliases the client's body
	Stream  bool
	Dropped []string // what Chat cannot carry, for the log
}

// Request translates a Messages or Responses request, also one that only counts tokens.
// An error is for the client, with status 400.
func Request(from wire.Name, body []byte, to Target) (*Translation, error) {
	return nil, errors.ErrUnsupported
}

// Compact translates a request to /responses/compact. A compaction_trigger item needs only Request.
func Compact(body []byte, to Target) (*Translation, error) { return nil, errors.ErrUnsupported }

// An Answer turns one Chat answer into the client's wire. It holds nothing of the request's
// body, and is not safe for concurrent use.
type Answer struct{}

// Answer begins an answer. Its ids are made from id, which must be unique.
func (t *Translation) Answer(id string) *Answer { return &Answer{} }

// Write takes the provider's next bytes, and appends what the client is to get now.
func (a *Answer) Write(dst, chat []byte) []byte { return dst }

// Over reports whether the provider has said all, so that End need not wait for its connection to close.
func (a *Answer) Over() bool { return false }

// End appends the rest of the answer, or its failure. readErr is nil or io.EOF after a clean close.
func (a *Answer) End(dst []byte, readErr error) []byte { return dst }

// KeepAlive appends an event that resets the client's idle timer, once a stream has started.
func (a *Answer) KeepAlive(dst []byte) []byte { return dst }

// Started reports whether the client has been given any output. If not, a failure can still
// be sent as an HTTP error, in place of what End appended.
func (a *Answer) Started() bool { return false }

// Failure returns, after End, the error that ended the answer, as a body for refusal.Classify
// with status 200. It is nil for an answer that is whole.
func (a *Answer) Failure() []byte { return nil }

// Dropped lists, after End, what the client was not given, for the log.
func (a *Answer) Dropped() []string { return nil }

// Error returns a refusal in the shape that makes the client retry, compact or stop.
// An empty message stands for the refusal's own.
func Error(client wire.Name, stream bool, r refusal.Refusal, message string) (status int, contentType string, body []byte) {
	return r.Status, "application/json", client.Error(r.Status, message)
}

// CountTokens answers count_tokens or input_tokens with an estimate for a Chat body.
func CountTokens(from wire.Name, chatBody [][]byte) []byte { return nil }

// StripEnvelopes readies a request for a provider that speaks its wire, after a translated turn.
// It returns nil and false if there is nothing to change, which costs one search for a rare
// byte and no parse, so call it on the raw body of every request.
func StripEnvelopes(from wire.Name, body []byte) ([][]byte, bool) { return nil, false }
