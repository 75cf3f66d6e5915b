// Package wire speaks the providers' APIs. It finds the attachments in a
// request, patches the request in place, composes our own small requests and
// reads their answers. It does no I/O.
//
// Each wire is one adapter, in a file of its own and listed in adapters.
package wire

import (
	"net/http"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// A Name names a wire. Its methods treat one that is not in Names as Chat.
type Name string

// The wires.
const (
	Chat      Name = "chat"      // OpenAI Chat Completions
	Responses Name = "responses" // OpenAI Responses
	Messages  Name = "messages"  // Anthropic Messages
	Gemini    Name = "gemini"    // Gemini generateContent
	Ollama    Name = "ollama"    // Ollama's own API
)

var adapters = []*adapter{&chat, &responses, &messages, &gemini, &ollama}

type (
	value = jsonspan.Value // a span of the JSON that we read
	built = jsonspan.JSON  // JSON that we write
)

// Traits are what other packages must know of a wire.
type Traits struct {
	// Vendors names the well-known providers whose own wire it is. There, a model that sees
	// takes PDFs, with VendorToolPictures takes pictures in tool results, and with
	// VendorRecordings takes sound and video.
	Vendors                              []string
	VendorToolPictures, VendorRecordings bool
	// PlainDocuments means that text can be a document part, and UntypedPictures that a
	// picture carries no media type.
	PlainDocuments, UntypedPictures bool
	// VersionInBase means that its SDKs expect the version in the base URL, and BesideV1 that
	// its paths stand beside the /v1 of the same server.
	VersionInBase, BesideV1 bool
	// VideoIsExtension means that only some servers know its part for video, and others may skip it.
	VideoIsExtension bool
	// Translatable means that its requests can be put to a provider that has only Chat.
	Translatable bool
	// StreamQuery asks for a stream as server-sent events.
	StreamQuery string
}

// Traits returns the wire's traits, which must not be changed.
func (n Name) Traits() *Traits { return &n.adapter().traits }

// An adapter is all that differs between wires. Functions marked optional may be nil.
type adapter struct {
	name      Name
	version   string
	calls     []Route // the paths that are fixed; our own requests use the first
	kinds     []Kind
	keyHeader string            // empty for a bearer token
	headers   map[string]string // required beside the key

	traits Traits

	assistantMedia bool // the model's own turns may hold media
	systemLast     bool // a system message must be the last before the assistant's
	doneEnds       bool // [DONE] ends an answer that has no other finish

	// Finding.
	detect   func(path string) (Route, bool)                   // optional: paths that are not fixed
	route    func(model string, stream, counting bool) Route   // optional: a path that names the model
	find     func(f *finder, root value)                       // walks a request
	read     func(typ []byte, part value) (Attachment, bool)   // optional: recognises a media part
	speaker  func(message value) Place                         // says whose turn a message is
	thinking func(r *Request, yield func(block thinkingBlock)) // optional: lists signed thinking

	// Writing.
	text     func(text string, place Place) built
	media    func(m media) built
	message  func(role string, parts []Part, written []built) built
	join     func(w *rewrite, after value, parts []built) bool // optional: puts moved parts into a message
	fold     func(key string) string                           // optional: evens out the spellings of a key
	flatten  func(w *rewrite)                                  // optional: makes content a string
	setModel func(w *rewrite, model string)                    // optional: for a model that is not the body's member
	markers  []string                                          // members that stay when their part goes
	payload  []string                                          // members that text and media write
	detail   string                                            // for a new picture, if the wire requires one

	// Our own calls.
	compose func(p Prompt, messages []built) built
	event   func(a *answer, event value)
	failure func(status int, message string) built
}

func (n Name) adapter() *adapter {
	return adapters[max(0, slices.IndexFunc(adapters, func(a *adapter) bool { return a.name == n }))]
}

// Names lists the wires.
func Names() []Name {
	names := make([]Name, len(adapters))
	for i, a := range adapters {
		names[i] = a.name
	}
	return names
}

// Version returns the path segment that usually precedes a Route's Suffix.
func (n Name) Version() string { return n.adapter().version }

// Call returns the wire's main call, if its path is fixed.
func (n Name) Call() Route {
	call := n.adapter().calls[0]
	call.Wire = n
	return call
}

// Takes reports whether the wire has a part for this kind of attachment at all.
func (n Name) Takes(k Kind) bool { return slices.Contains(n.adapter().kinds, k) }

// Authorize sets the wire's key header, unless key is empty, and any other
// header that the wire requires and h lacks.
func (n Name) Authorize(h http.Header, key string) {
	a := n.adapter()
	for name, value := range a.headers {
		if h.Get(name) == "" {
			h.Set(name, value)
		}
	}
	switch {
	case key == "":
	case a.keyHeader == "":
		h.Set("Authorization", "Bearer "+key)
	default:
		h.Set(a.keyHeader, key)
	}
}

// Error returns an error body in the wire's own shape.
func (n Name) Error(status int, message string) []byte {
	return n.adapter().failure(status, message).Bytes()
}

// errorName looks a status up in a wire's table, or else takes 400 or 500 for it.
func errorName(names map[int]string, status int) string {
	if name, ok := names[status]; ok {
		return name
	}
	if status >= 500 {
		return names[500]
	}
	return names[400]
}

// A Route is one call of one wire.
type Route struct {
	Wire       Name
	Suffix     string // the end of the path that names the call, unescaped like URL.Path
	Counting   bool   // the call only counts tokens
	Compacting bool   // it asks for a shorter history
	Model      string // on Gemini, where the path names it
	Stream     bool   // likewise
}

// Detect tells the call from the end of a request's path.
func Detect(path string) (Route, bool) {
	for _, a := range adapters {
		for _, call := range a.calls {
			if base, ok := strings.CutSuffix(path, call.Suffix); ok && !isStoredObject(base) {
				call.Wire = a.name
				return call, true
			}
		}
		if a.detect != nil {
			if route, ok := a.detect(path); ok {
				return route, true
			}
		}
	}
	return Route{}, false
}

// isStoredObject reports whether path names one thread or the like, whose
// sub-resources only look like calls.
func isStoredObject(path string) bool {
	parent := path[:max(0, strings.LastIndexByte(path, '/'))]
	return strings.HasSuffix(parent, "/threads") || strings.HasSuffix(parent, "/chat/completions") ||
		strings.HasSuffix(parent, "/conversations")
}

// WithModel returns the same call for another model. Only a path that names
// the model changes.
func (r Route) WithModel(model string) Route {
	if route := r.Wire.adapter().route; route != nil {
		return route(model, r.Stream, r.Counting)
	}
	return r
}
