// Package translate turns Messages and Responses requests into Chat, and Chat's answers back.
// It is pure: it does no I/O and keeps nothing between calls. What must outlive a turn travels
// with the client, in call ids and in envelopes.
//
//	request: from_messages, from_responses → conversation → to_chat
//	answer:  frames → reader → answer → to_messages, to_responses
package translate

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wire"
)

type (
	value = jsonspan.Value // a span of the JSON that we read
	built = jsonspan.JSON  // JSON that we write
)

// A Target is all that a translation depends on beside the request.
type Target struct {
	Provider  string // the well-known name, or "" for an unknown host
	Site      string // the provider's identity; reasoning goes back only to the Site that made it
	Model     string // the model to ask for; "" keeps the client's
	MaxOutput int    // the model's output limit, or 0 if unknown
	Lessons   Lessons
}

// A Translation is a client's request as Chat. The messages come last in Body, so an
// appended turn leaves the earlier bytes as they were, unless it loads a tool.
type Translation struct {
	Body    [][]byte // aliases the client's body
	Stream  bool
	Dropped []string // what Chat cannot carry, for the log

	asked asked
}

// asked is what an answer must know of its request. Nothing in it aliases the body.
type asked struct {
	client       wire.Name
	model        string // as the client named it
	origin       origin
	stream       bool
	hideThinking bool
	tools        map[string]tool // by their names on Chat
	inputTokens  int             // an estimate
	compaction   compaction
}

// Request translates a Messages or Responses request, also one that only counts tokens.
// An error is for the client, with status 400.
func Request(from wire.Name, body []byte, to Target) (*Translation, error) {
	switch from {
	case wire.Messages:
		return translate(from, body, to, (*conversation).readMessages)
	case wire.Responses:
		return translate(from, body, to, (*conversation).readResponses)
	}
	return nil, fmt.Errorf("the %s wire cannot be translated to Chat Completions; use a provider that speaks it", from)
}

// Compact translates a request to /responses/compact. A compaction_trigger item needs only Request.
func Compact(body []byte, to Target) (*Translation, error) {
	return translate(wire.Responses, body, to, func(c *conversation, root value) {
		c.readResponses(root)
		c.stream = false
		c.compaction = compaction{wanted: true, endpoint: true, kept: latestUserMessages(root.Get("input"))}
	})
}

func translate(from wire.Name, body []byte, to Target, read func(*conversation, value)) (*Translation, error) {
	root, err := jsonspan.Parse(body)
	if err != nil {
		return nil, fmt.Errorf("the request cannot be read: %w", err)
	}
	if !root.IsObject() {
		return nil, errors.New("the request must be a JSON object")
	}
	model, stream := root.Pair("model", "stream")
	to.Model = cmp.Or(to.Model, model.Text())
	c := newConversation(to)
	c.stream = stream.IsTrue()
	read(c, root)
	if c.err != nil {
		return nil, c.err
	}
	if len(c.turns)+len(c.system) == 0 {
		return nil, errors.New("the request has no messages")
	}
	if c.compaction.wanted {
		c.askForSummary()
	}
	chat, tokens := c.writeChat()
	return &Translation{Body: chat, Stream: c.stream, Dropped: c.dropped, asked: asked{
		client: from, model: cmp.Or(model.Text(), to.Model), origin: c.origin, stream: c.stream,
		hideThinking: c.hideThinking, tools: c.tools.byName, inputTokens: tokens, compaction: c.compaction,
	}}, nil
}

// when returns v if ok, and otherwise the nil that jsonspan.Object leaves out.
func when(ok bool, v any) any {
	if ok {
		return v
	}
	return nil
}

// literal is JSON that is written out in the source.
func literal(text string) built { return built{[]byte(text)} }
