package translate

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

// maxElements bounds the memory that a body of tiny messages, parts or tools can claim.
const maxElements = 250_000

// A conversation is a request in Chat's terms. Both readers fill it, and writeChat writes it.
type conversation struct {
	settings
	model      string
	origin     origin
	quirks     quirks
	system     []part
	turns      []*turn
	tools      toolbox
	compaction compaction
	dropped    dropList
	err        error // the first reason to refuse the request

	calls     map[string]*call // the latest under each of the client's ids
	speaking  *turn            // the assistant's turn that is still growing
	lastSpoke *turn
	elements  int
}

// settings are what a request asks of its answer.
type settings struct {
	stream, hideThinking    bool
	maxOutput               int
	temperature, topP, stop value
	effort                  catalog.Effort
	format                  format
	toolChoice              string // "auto", "none" or "required"
	forcedTool              string // its name on Chat
	oneCall                 bool
}

// A format is the shape that an answer must have. The zero format is free text.
type format struct {
	json                              bool
	name, description, schema, strict value
}

// A turn is a user's message, or an assistant's with the results of its calls.
type turn struct {
	assistant bool
	parts     []part
	reasoning reasoning
	calls     []*call
}

// A call is a past call of a tool.
type call struct {
	id, name  string // the client's id, and the name on Chat
	arguments []byte // escaped, as between quotes
	turn      *turn
	answered  bool
	result    []part
}

func newConversation(to Target) *conversation {
	return &conversation{
		model: to.Model, origin: originOf(to), quirks: quirksOf(to),
		tools: newToolbox(), calls: map[string]*call{},
	}
}

func (c *conversation) refuse(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// each yields the elements of a list, until the request is refused.
func (c *conversation) each(list value) iter.Seq[value] {
	return func(yield func(value) bool) {
		for _, element := range list.Elements() {
			if c.elements++; c.elements > maxElements {
				c.refuse("the request has more than 250,000 messages, parts and tools")
			}
			if c.err != nil || !yield(element) {
				return
			}
		}
	}
}

// addMessage adds what a role said.
func (c *conversation) addMessage(role value, parts []part) {
	switch string(role.Bytes()) {
	case "user":
		c.addUser(parts...)
	case "assistant":
		c.addAssistant(parts...)
	case "system", "developer":
		c.addSystem(parts)
	default:
		c.refuse("a message has the role %q; use user, assistant, system or developer", label(role))
	}
}

// addSystem adds to the one system message while nobody has spoken. Later text stays in its
// place as the user's, since hoisting it would change the cached prefix.
func (c *conversation) addSystem(parts []part) {
	switch {
	case len(c.turns) == 0:
		c.system = append(c.system, parts...)
	case len(parts) > 0:
		c.addUser(slices.Concat([]part{say(wording.SystemOpen)}, parts, []part{say(wording.SystemClose)})...)
	}
}

func (c *conversation) addUser(parts ...part) {
	c.turns, c.speaking = append(c.turns, &turn{parts: parts}), nil
}

// assistant returns the turn that the assistant's next reasoning, text or call belongs to.
func (c *conversation) assistant() *turn {
	if c.speaking == nil {
		c.speaking = &turn{assistant: true}
		c.turns, c.lastSpoke = append(c.turns, c.speaking), c.speaking
	}
	return c.speaking
}

func (c *conversation) addAssistant(parts ...part) {
	t := c.assistant()
	t.parts = append(t.parts, parts...)
}

// addReasoning takes the client's opaque field, which counts only if this target filled it.
func (c *conversation) addReasoning(sealed value) {
	if state, ok := c.origin.open(sealed.Bytes()); ok {
		c.assistant().reasoning.add(state, c.origin)
	} else {
		c.dropped.add("reasoning from another provider")
	}
}

func (c *conversation) addCall(id value, name string, arguments []byte) {
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	t := c.assistant()
	added := &call{id: id.Text(), name: name, arguments: arguments, turn: t}
	t.calls, c.calls[added.id] = append(t.calls, added), added
}

// addResult puts a result beside its call, whatever came between them. One that has no call,
// or that adds to a result which the model has already read, becomes the user's.
func (c *conversation) addResult(id value, parts []part) {
	answered := c.calls[string(id.Bytes())]
	if answered == nil || answered.answered && answered.turn != c.lastSpoke {
		c.addUser(slices.Insert(parts, 0, say(wording.StrayResult(label(id))))...)
		return
	}
	answered.answered, answered.result = true, append(answered.result, parts...)
	c.speaking = nil
}

// A dropList names what was left out, each thing once and no more than fits a line of a log.
type dropList []string

func (d *dropList) add(what string) {
	if len(*d) < 32 && !slices.Contains(*d, what) {
		*d = append(*d, what)
	}
}

// label returns a string from outside, short enough to quote.
func label(v value) string {
	b := v.Bytes()
	return strings.ToValidUTF8(string(b[:min(len(b), 80)]), "")
}

func say(text string) part { return part{text: jsonspan.Escape(text)} }
