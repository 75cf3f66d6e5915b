package translate

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

const (
	maxCalls = 1024
	noIndex  = -1
)

var (
	errGarbled      = errors.New("the provider sent an event that is not JSON")
	errTooManyCalls = errors.New("the answer has more than 1,024 tool calls")
)

// A heldCall is a call as its fragments arrive.
type heldCall struct {
	index     int
	id, name  string
	arguments []byte
	extra     []byte // the provider's extra_content, which it wants back
	joiner    joiner
	nesting   nesting
}

// A callList puts fragments together. Providers leave out, repeat and reuse ids and indexes.
type callList struct {
	tools map[string]tool
	calls []*heldCall
}

// A fragment is one element of tool_calls.
type fragment struct {
	index     int
	id, name  string
	arguments value
	opens     bool // the arguments could be the start of an object
}

// add takes a fragment, and returns how many bytes it gave. In a whole message, each is a call of its own.
func (l *callList) add(element value, whole bool) (int, error) {
	index, id := element.Pair("index", "id")
	function, extra := element.Pair("function", "extra_content")
	name, arguments := function.Or(element).Pair("name", "arguments")
	f := fragment{index: noIndex, id: id.Text(), name: strings.TrimSpace(name.Text()), arguments: arguments}
	f.opens = arguments.IsObject() || bytes.HasPrefix(bytes.TrimLeft(arguments.Escaped(), " "), []byte("{"))
	if index.Exists() {
		f.index = index.Int()
	}
	size := len(f.id) + len(f.name)
	for _, v := range []value{arguments, extra} {
		if v.Exists() && !v.Is("") {
			size += len(v.Raw())
		}
	}
	if size == 0 {
		return 0, nil
	}
	c := l.continued(f)
	if c == nil || whole {
		if len(l.calls) == maxCalls {
			return 0, errTooManyCalls
		}
		c = &heldCall{index: f.index}
		l.calls = append(l.calls, c)
	}
	if extra.IsObject() {
		c.extra = bytes.Clone(extra.Raw())
	}
	return size, c.add(f)
}

// continued returns the call that a fragment goes on with, or nil if it begins one.
func (l *callList) continued(f fragment) *heldCall {
	sameIndex := func(c *heldCall) bool { return f.index == noIndex || c.index == f.index }
	c := l.latest(func(c *heldCall) bool { return f.id != "" && c.id == f.id && (sameIndex(c) || f.name == "") })
	if c == nil {
		c = l.latest(sameIndex)
	}
	if c == nil {
		// A new index begins a call, unless the fragment can only be the rest of the last one.
		if c = l.latest(func(*heldCall) bool { return true }); c != nil && f.id == "" && f.name == "" && c.unfinished(f) {
			return c
		}
		return nil
	}
	_, named := l.tools[c.name]
	_, partOfName := l.tools[c.name+f.name]
	switch {
	case f.id != "" && c.id != "" && f.id != c.id:
		if f.name != "" || !c.unfinished(f) { // else the provider gives every fragment an id
			return nil
		}
	case f.name == "" || c.name == "":
	case f.name != c.name:
		if len(c.arguments) > 0 || named && !partOfName {
			return nil
		}
	case c.nesting.closed && f.opens && (f.id == "" || !c.isEmptyObject()):
		return nil
	}
	return c
}

func (l *callList) latest(fits func(*heldCall) bool) *heldCall {
	for _, c := range slices.Backward(l.calls) {
		if fits(c) {
			return c
		}
	}
	return nil
}

// unfinished reports whether the call still lacks arguments that the fragment could hold.
func (c *heldCall) unfinished(f fragment) bool {
	return c.name != "" && !c.nesting.closed && len(f.arguments.Escaped()) > 0
}

func (c *heldCall) isEmptyObject() bool { return string(c.arguments) == "{}" }

func (c *heldCall) add(f fragment) error {
	if c.id == "" {
		c.id = f.id
	}
	if strings.HasPrefix(f.name, c.name) {
		c.name = f.name
	} else if len(c.name) < 4*maxToolName {
		c.name += f.name
	}
	text, ok := c.joiner.next(f.arguments)
	if !ok {
		return errGarbled
	}
	if f.arguments.Exists() && !f.arguments.IsString() {
		text = bytes.ToValidUTF8(f.arguments.Raw(), []byte("\ufffd"))
	}
	switch {
	case c.nesting.closed && (bytes.Equal(text, c.arguments) || string(text) == "{}"):
		return nil // sent once more, or padding
	case c.isEmptyObject() && f.opens:
		c.arguments, c.nesting = nil, nesting{} // it only stood in for these
	}
	c.arguments = append(c.arguments, text...)
	c.nesting.feed(text)
	return nil
}

// nesting follows JSON as it arrives, to tell when its outermost value has closed.
type nesting struct {
	depth                     int
	inString, escaped, closed bool
}

func (n *nesting) feed(text []byte) {
	for _, c := range text {
		switch {
		case n.escaped:
			n.escaped = false
		case c == '"':
			n.inString = !n.inString
		case n.inString:
			n.escaped = c == '\\'
		case c == '{' || c == '[':
			n.depth++
		case c == '}' || c == ']':
			n.depth--
			n.closed = n.closed || n.depth == 0
		}
	}
}

// A wholeCall is a call that the client may run.
type wholeCall struct {
	tool     tool
	chatName string
	id       string // the provider's, unless an earlier call of the answer has it
	input    []byte // an object, or a custom tool's text
	extra    []byte
}

// release returns the calls of a finished answer. If one of them is broken, none may run.
func (l *callList) release(dropped *dropList) ([]wholeCall, error) {
	var calls []wholeCall
	for _, c := range l.calls {
		if c.name == "" {
			dropped.add("a tool call without a name")
			continue
		}
		whole := wholeCall{tool: findTool(l.tools, c.name), chatName: c.name, id: c.id, extra: c.extra}
		var ok bool
		if whole.input, ok = inputOf(whole.tool, c.arguments); !ok {
			return nil, fmt.Errorf("the model's arguments for %.80s are cut short or are not a JSON object", c.name)
		}
		if i := slices.IndexFunc(calls, func(earlier wholeCall) bool { return c.id != "" && earlier.id == c.id }); i >= 0 {
			if calls[i].tool == whole.tool && bytes.Equal(calls[i].input, whole.input) {
				continue // the same call, sent twice
			}
			whole.id = ""
		}
		calls = append(calls, whole)
	}
	if len(calls) == 0 && len(l.calls) > 0 {
		return nil, errors.New("the model made a call without naming a tool")
	}
	return calls, nil
}

// inputOf returns what the client gives a tool. Arguments that are cut short are never mended.
func inputOf(t tool, arguments []byte) (input []byte, ok bool) {
	input = bytes.TrimSpace(arguments)
	if len(input) == 0 || string(input) == "null" {
		input = []byte("{}")
	}
	if t.kind == customTool && input[0] != '{' && input[0] != '"' {
		return arguments, true // the model wrote the text without the object around it
	}
	root, err := jsonspan.Parse(input)
	if err != nil || !isJSON(input) {
		return nil, false
	}
	switch {
	case t.kind == customTool:
		return customInput(root), true
	case root.IsString() && bytes.HasPrefix(root.Escaped(), []byte("{")): // encoded twice
		return inputOf(t, root.Bytes())
	}
	return input, root.IsObject()
}

// customInput returns the text for a custom tool. Models also give it under a name of their own.
func customInput(arguments value) []byte {
	text, members := arguments, 0
	for _, text = range arguments.Members() {
		members++
	}
	if input := arguments.Get("input"); input.IsString() {
		return input.Bytes()
	}
	if members <= 1 && text.IsString() {
		return text.Bytes()
	}
	return arguments.Raw()
}
