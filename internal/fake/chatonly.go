package fake

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var toolName = regexp.MustCompile(`^[\w-]{1,64}$`)

// readStrictly holds a Chat request to what a host with nothing but Chat takes.
func (r *request) readStrictly(body object) {
	r.at = "body"
	r.only(body, "model messages stream stream_options max_tokens max_completion_tokens temperature top_p stop "+
		"tools tool_choice parallel_tool_calls response_format reasoning_effort")
	for name := range r.Header {
		if strings.HasPrefix(name, "Anthropic-") || name == "X-Api-Key" {
			r.reject("Unexpected header: %s", name)
		}
	}
	if len(body.list("tools")) == 0 && body.get("tools", "tool_choice", "parallel_tool_calls") != nil {
		r.reject("'tool_choice' and 'parallel_tool_calls' are only allowed when 'tools' are specified.")
	}
	names := map[string]bool{}
	for i, tool := range body.list("tools") {
		r.at = fmt.Sprintf("tools.%d", i)
		r.strictTool(asObject(tool), names)
	}
	ids := map[string]bool{}
	for i, message := range body.list("messages") {
		r.at = fmt.Sprintf("messages.%d", i)
		m := asObject(message)
		if role := m.string("role"); role == "developer" || role == "system" && i > 0 {
			r.rejectHere("a system message may only come first")
		}
		r.strictMessage(m, ids)
	}
}

func (r *request) strictTool(tool object, names map[string]bool) {
	function := tool.object("function")
	r.only(tool, "type function")
	r.only(function, "name description parameters strict")
	name, schema := function.string("name"), function.object("parameters")
	switch {
	case tool.string("type") != "function":
		r.rejectHere("the type must be 'function'")
	case !toolName.MatchString(name) || names[name]:
		r.rejectHere("the name %q is invalid or taken", name)
	case schema.string("type") != "object" || schema.object("properties") == nil:
		r.rejectHere("the parameters must be an object with properties")
	}
	names[name] = true
}

func (r *request) strictMessage(m object, ids map[string]bool) {
	r.only(m, "role content "+map[string]string{"assistant": "tool_calls reasoning_content", "tool": "tool_call_id"}[m.string("role")])
	for _, part := range m.list("content") {
		r.only(asObject(part), "type "+asObject(part).string("type"))
	}
	for _, call := range m.list("tool_calls") {
		id, function := asObject(call).string("id"), asObject(call).object("function")
		r.only(asObject(call), "id type function")
		r.only(function, "name arguments")
		switch {
		case id == "" || ids[id]:
			r.rejectHere("the tool call id %q is empty or has been used before", id)
		case !toolName.MatchString(function.string("name")):
			r.rejectHere("the name %q is invalid", function.string("name"))
		case !json.Valid([]byte(function.string("arguments"))):
			r.rejectHere("the arguments must be JSON in a string")
		}
		ids[id] = true
	}
}

// only rejects any member of an object that is not among some names.
func (r *request) only(o object, names string) {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if !slices.Contains(strings.Fields(names), key) {
			r.rejectHere("Extra inputs are not permitted, field: %s", key)
		}
	}
}
