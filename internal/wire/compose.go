package wire

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"sync"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

// A Message is one turn of a request of our own.
type Message struct {
	Role  string // "user" or "assistant"
	Parts []Part
}

// A Prompt is a request of our own. It says what is wanted, and its Dialect says how.
type Prompt struct {
	Model     string
	Messages  []Message
	MaxTokens int // 0 leaves it unset where the wire allows
	Stream    bool
	Quick     bool            // the least reasoning, high picture detail, and a refusal in place of a prompt cut to fit
	Plain     bool            // no optional parameters, and the oldest spelling of the token cap unless the dialect has one
	Extra     json.RawMessage // merged like a Patch's Overrides
	Dialect   catalog.Dialect
}

// Compose writes a request. A stream also needs the wire's StreamQuery.
func (n Name) Compose(p Prompt) (Route, []byte) {
	a := n.adapter()
	p.Quick = p.Quick && !p.Plain
	detail := a.detail
	if p.Quick {
		detail = "high"
	}
	list := make([]built, len(p.Messages))
	for i, m := range p.Messages {
		list[i] = a.encode(m, detail)
	}
	body := a.compose(p, list).Bytes()
	if len(p.Extra) > 0 {
		root, _ := jsonspan.Parse(body) // we have just written it
		own := Request{wire: a, body: body, root: root}
		body = bytes.Join(own.Apply(Patch{Overrides: p.Extra}), nil)
	}
	if len(a.calls) == 0 {
		return Route{Wire: a.name, Stream: p.Stream}.WithModel(p.Model), body
	}
	return Route{Wire: a.name, Suffix: a.calls[0].Suffix}, body
}

// Encode writes one message in the wire's shape.
func (n Name) Encode(m Message) json.RawMessage {
	a := n.adapter()
	return a.encode(m, a.detail).Bytes()
}

func (a *adapter) encode(m Message, detail string) built {
	// A message of our own replaces nothing, so it has no original.
	parts := slices.DeleteFunc(a.usable(m.Parts), func(p Part) bool { return p.Original })
	if len(parts) == 0 {
		parts = []Part{{Text: wording.Empty}} // providers refuse a message with nothing in it
	}
	role, place := "user", InUser
	if m.Role == "assistant" {
		role, place = m.Role, InAssistant
	}
	return a.message(role, parts, each(parts, func(p Part) built {
		if p.isText() {
			return a.text(p.Text, place)
		}
		return a.media(mediaOf(p, detail))
	}))
}

// optionNames matches the optional parameters as errors name them. "detail" is
// also a common key of error bodies, and "thinking" a common end of model names.
var optionNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)max_completion_tokens|stream_options|include_usage|media[_ ]?resolution` +
		`|(^|[^\w-])(reasoning|thinking)([_. ]?(effort|config|budget|level))?($|[^\w-])|["'\x60]think\\?["'\x60]|\bthink value` +
		`|(\.|image[_ ]|(invalid|unsupported|unknown|unexpected)[a-z :]{1,20}\\?["'\x60]?)detail\b` +
		`|["'\x60]detail\\?["'\x60]\s*[^:\s]`)
})

// BlamesOption reports whether an error names an optional parameter that
// Compose adds unless the Prompt is Plain.
func BlamesOption(errorBody []byte) bool {
	return optionNames().Match(errorBody[:min(len(errorBody), 16<<10)])
}
