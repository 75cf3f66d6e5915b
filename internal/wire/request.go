package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// Errors of Parse.
var (
	ErrMalformed = jsonspan.ErrMalformed
	ErrTooDeep   = jsonspan.ErrTooDeep
	ErrTooMany   = errors.New("the request has more than 50,000 attachments")
)

// maxAttachments is far past what any provider takes, and bounds the memory
// that a body of tiny parts can claim.
const maxAttachments = 50_000

// A Request is a parsed body. It is safe for concurrent use.
type Request struct {
	Model       string
	Stream      bool
	Attachments []Attachment // in body order
	Size        int          // of the body

	wire    *adapter
	body    []byte
	root    value  // the object that holds the request's parameters
	list    value  // its messages
	listKey string // their key
	// abridged holds the payloads that body lacks, if any.
	abridged *Abridgement
}

// Parse finds the attachments in a body, which the Request aliases.
func (r Route) Parse(body []byte) (*Request, error) {
	root, err := jsonspan.Parse(body)
	if err != nil {
		return nil, err
	}
	if !root.IsObject() {
		return nil, fmt.Errorf("%w: the body is not an object", ErrMalformed)
	}
	req := &Request{Model: r.Model, Stream: r.Stream, Size: len(body), wire: r.Wire.adapter(), body: body, root: root}
	if r.Model == "" {
		model, stream := root.Pair("model", "stream")
		req.Model, req.Stream = model.Text(), stream.IsTrue()
	}
	req.wire.find(&finder{Request: req, wires: adapters, index: -1}, root)
	if len(req.Attachments) > maxAttachments {
		return nil, ErrTooMany
	}
	slices.SortStableFunc(req.Attachments, func(a, b Attachment) int { return a.Offset - b.Offset })
	return req, nil
}

// Newest returns the index of the last message in which the user or the model speaks. Those
// before it are history.
func (r *Request) Newest() (newest int) {
	for i, message := range r.list.Elements() {
		if speaker := r.wire.speaker(message); speaker == InUser || speaker == InAssistant {
			newest = i
		}
	}
	return newest
}

// Tool finds the request's tool that is name under whatever prefix or
// namespace, and returns what the model should call.
func (r *Request) Tool(name string) (offered string, ok bool) {
	consider := func(tool string) {
		prefix, found := strings.CutSuffix(tool, name)
		if found && (prefix == "" || offered == "" && strings.ContainsAny(prefix[len(prefix)-1:], "_-./:")) {
			offered = tool
		}
	}
	listTools(r.root.Get("tools").Or(r.root.Get("functions")), "", consider)
	for _, item := range r.list.Elements() {
		listTools(item.Get("tools"), "", consider)
	}
	return offered, offered != ""
}

func listTools(tools value, namespace string, yield func(name string)) {
	for _, tool := range items(tools) {
		name, nested := tool.Pair("name", "tools")
		name = name.Or(either(tool, "function", "custom").Get("name"))
		switch {
		case nested.IsArray() && name.Is("functions"): // the namespace that plain tools are in
			listTools(nested, "", yield)
		case nested.IsArray():
			listTools(nested, name.Text()+".", yield)
		case name.IsString():
			yield(namespace + name.Text())
		default:
			listTools(either(tool, "functionDeclarations", "function_declarations"), "", yield)
		}
	}
}

// A thinkingBlock is signed reasoning that the client replays.
type thinkingBlock struct {
	signature value
	span      value // what goes when it and the blocks before it are dropped
}

// Thinking returns a stable fingerprint for each signed thinking block, in order.
func (r *Request) Thinking() []uint64 {
	var prints []uint64
	r.eachThinking(func(b thinkingBlock) { prints = append(prints, xxh3.Hash(b.signature.Bytes())) })
	return prints
}

func (r *Request) eachThinking(yield func(thinkingBlock)) {
	if r.wire.thinking != nil {
		r.wire.thinking(r, yield)
	}
}

// Routing returns a copy of the body's routing preferences as an object, or
// nil. Lists of fallback models are not among them.
func (r *Request) Routing() json.RawMessage {
	openRouter, vercel := r.root.Pair("provider", "providerOptions")
	vercel = vercel.Get("gateway")
	if !openRouter.Exists() && !vercel.IsObject() {
		return nil
	}
	options := when(vercel.IsObject(), jsonspan.Object("gateway", vercel.Without("models")))
	return jsonspan.Object("provider", when(openRouter.Exists(), openRouter), "providerOptions", options).Bytes()
}
