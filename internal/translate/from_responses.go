package translate

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

const needsStore = "%s needs a provider that stores responses, and this one speaks only Chat Completions; " +
	"set store to false and send the whole conversation in input"

// readResponses reads a Responses request.
func (c *conversation) readResponses(root value) {
	var instructions, input, tools, choice value
	for key, v := range root.Members() {
		switch string(key.Bytes()) {
		case "model", "stream", "include":
		case "instructions":
			instructions = v
		case "input":
			input = v
		case "tools":
			tools = v
		case "tool_choice":
			choice = v
		case "parallel_tool_calls":
			c.oneCall = v.IsFalse()
		case "reasoning":
			c.effort = effortNamed(v.Get("effort"))
		case "text":
			c.readFormat(v.Get("format"))
			if v.Get("verbosity").Exists() {
				c.dropped.add("text.verbosity")
			}
		case "max_output_tokens":
			c.maxOutput = v.Int()
		case "temperature":
			c.temperature = v
		case "top_p":
			c.topP = v
		case "previous_response_id", "conversation", "prompt", "background":
			if v.IsTrue() || v.IsObject() || len(v.Escaped()) > 0 {
				c.refuse(needsStore, key.Text())
			}
		default:
			c.dropMember(key, v)
		}
	}
	c.readResponsesTools(tools, "", value{})
	c.addSystem(c.content(nil, instructions))
	if input.IsString() {
		c.addUser(appendText(nil, input)...)
	} else if input.Exists() && !input.IsArray() {
		c.refuse("input must be a string or a list")
	}
	for item := range c.each(input) {
		c.readItem(item)
	}
	c.readResponsesChoice(choice)
}

func (c *conversation) readItem(item value) {
	switch typ, id := item.Pair("type", "call_id"); string(typ.Bytes()) {
	case "message", "":
		role, content := item.Pair("role", "content")
		if !role.Exists() && item.Get("id").Exists() {
			c.refuse(needsStore, "an item_reference")
		}
		c.addMessage(role, c.content(nil, content))
	case "item_reference":
		c.refuse(needsStore, "an item_reference")
	case "reasoning":
		c.addReasoning(item.Get("encrypted_content"))
	case "function_call":
		c.addCall(id, c.tools.nameOf(toolIn(item)), asArguments(item.Get("arguments")))
	case "custom_tool_call":
		input := jsonspan.Object("input", jsonspan.Quote(item.Get("input").Escaped()))
		c.addCall(id, c.tools.nameOf(toolIn(item)), appendEscaped(nil, input.Bytes()))
	case "function_call_output", "custom_tool_call_output":
		c.addResult(id, c.content(nil, item.Get("output")))
	case "tool_search_call":
		c.addCall(id, c.tools.nameOf(tool{name: searchToolName}), asArguments(item.Get("arguments")))
	case "tool_search_output":
		c.readFoundTools(id, item.Get("tools"))
	case "additional_tools":
		c.readResponsesTools(item.Get("tools"), "", value{})
	case "agent_message":
		c.addUser(c.content([]part{say(wording.AgentMessage(label(item.Get("author"))))}, item.Get("content"))...)
	case "configuration_update":
		c.effort = cmp.Or(effortNamed(item.Get("reasoning", "effort")), c.effort)
		c.readFormat(item.Get("text", "format"))
	case "compaction_trigger":
		c.compaction.wanted = true
	case "compaction", "compaction_summary", "context_compaction":
		c.addSummary(item.Get("encrypted_content"))
	default:
		c.readHostedItem(typ, item)
	}
}

// readHostedItem retells the work of a tool that an earlier provider defined.
func (c *conversation) readHostedItem(typ, item value) {
	result, output := item.Pair("result", "output")
	switch {
	case typ.Is("image_generation_call") && len(result.Escaped()) > 0:
		mediaType := jsonspan.Escape("image/" + cmp.Or(item.Get("output_format").Text(), "png"))
		c.addAssistant(picturePart(dataURL(mediaType, result.Escaped()), ""))
	case typ.Is("computer_call_output"):
		c.addResult(item.Get("call_id"), c.content(nil, output))
	case bytes.HasSuffix(typ.Bytes(), []byte("_output")), typ.Is("mcp_approval_response"):
		c.addUser(c.retell(typ, item))
	default:
		c.addAssistant(c.retell(typ, item))
	}
}

func (c *conversation) readFoundTools(id, tools value) {
	var result []part
	for _, name := range c.readResponsesTools(tools, "", value{}) {
		result = append(result, say(wording.ToolLoaded(name)))
	}
	if result == nil {
		result = append(result, say(wording.NoToolsFound))
	}
	c.addResult(id, result)
}

// readResponsesTools offers tools and returns their names on Chat. What is said about their
// namespace goes to the first of them.
func (c *conversation) readResponsesTools(tools value, namespace string, about value) (names []string) {
	for t := range c.each(tools) {
		typ, name := t.Pair("type", "name")
		description, schema := t.Pair("description", "parameters")
		found := newTool(namespace, name.Text())
		o := offer{description: appendText(appendText(nil, about), description), schema: schema, strict: t.Get("strict").IsTrue()}
		switch kind := cmp.Or(label(typ), "function"); {
		case kind == "namespace":
			names = append(names, c.readResponsesTools(t.Get("tools"), name.Text(), description)...)
			continue
		case kind == "function":
		case kind == "custom":
			found.kind = customTool
			if syntax, grammar := t.Get("format").Pair("syntax", "definition"); grammar.IsString() {
				o.description = appendText(append(o.description, say(wording.Grammar(label(syntax)))), grammar)
			}
		case kind == "tool_search" && (t.Get("execution").Is("client") || schema.Exists()):
			found = tool{name: searchToolName, kind: searchTool}
		case kind == "tool_search", kind == "image_generation", strings.HasPrefix(kind, "web_search"):
			c.dropped.add("the tool " + kind) // clients offer these unasked, in ordinary requests
			continue
		default:
			c.refuse("the tool %s exists only on the Responses API, and this provider speaks only Chat Completions; "+
				"turn that tool off, or offer it as a function", kind)
		}
		if found.name == "" {
			c.refuse("a tool has no name")
		}
		names, about = append(names, c.tools.add(found, o)), value{}
	}
	return names
}

func (c *conversation) readResponsesChoice(choice value) {
	typ := choice.Get("type").Or(choice)
	if typ.Is("allowed_tools") {
		allowed := map[string]bool{}
		for t := range c.each(choice.Get("tools")) {
			allowed[c.tools.nameOf(toolIn(t))] = true
		}
		c.tools.keepOnly(allowed)
		typ = choice.Get("mode")
	}
	switch kind := label(typ); kind {
	case "", "auto", "none", "required":
		c.toolChoice = kind
	case "function", "custom":
		c.force(c.tools.nameOf(toolIn(choice)))
	default:
		c.force(kind)
	}
}

// toolIn returns the tool that an item or a choice names.
func toolIn(v value) tool {
	namespace, name := v.Pair("namespace", "name")
	return newTool(namespace.Text(), name.Text())
}
