package translate

import (
	"bytes"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/wording"
)

// readMessages reads a Messages request.
func (c *conversation) readMessages(root value) {
	var system, messages, tools, choice, thinking, output value
	for key, v := range root.Members() {
		switch string(key.Bytes()) {
		case "model", "stream":
		case "system":
			system = v
		case "messages":
			messages = v
		case "tools":
			tools = v
		case "tool_choice":
			choice = v
		case "thinking":
			thinking = v
		case "output_config":
			output = v
		case "output_format":
			c.readFormat(v)
		case "max_tokens":
			c.maxOutput = v.Int()
		case "temperature":
			c.temperature = v
		case "top_p":
			c.topP = v
		case "stop_sequences":
			c.stop = v
		case "mcp_servers":
			if v.First().Exists() {
				c.refuse("mcp_servers needs Anthropic's servers, and this provider speaks only Chat Completions; connect to them from the client")
			}
		default:
			c.dropMember(key, v)
		}
	}
	if !messages.IsArray() {
		c.refuse("messages must be a list")
	}
	c.readThinking(thinking, output.Get("effort"))
	c.readFormat(output.Get("format"))
	for t := range c.each(tools) {
		c.readMessagesTool(t)
	}
	c.addSystem(withoutBillingLine(c.content(nil, system)))
	for message := range c.each(messages) {
		c.readMessage(message.Pair("role", "content"))
	}
	c.readMessagesChoice(choice)
}

func (c *conversation) readMessage(role, content value) {
	if !content.IsArray() {
		c.addMessage(role, c.content(nil, content))
		return
	}
	var parts []part
	hasResults := false
	for block := range c.each(content) {
		switch typ := block.Get("type"); string(typ.Bytes()) {
		case "thinking", "redacted_thinking":
			c.addReasoning(block.Get("signature"))
		case "tool_use":
			id, input := block.Pair("id", "input")
			c.addCall(id, c.tools.load(block.Get("name").Text()), asArguments(input))
		case "tool_result":
			var result []part
			id, failed := block.Pair("tool_use_id", "is_error")
			if failed.IsTrue() {
				result = append(result, say(wording.ToolFailed))
			}
			c.addResult(id, c.content(result, block.Get("content")))
			hasResults = true
		case "compaction":
			parts = appendText(append(parts, say(wording.Summary)), block.Get("content"))
		default:
			parts = c.part(parts, typ, block)
		}
	}
	if len(parts) > 0 || !hasResults {
		c.addMessage(role, parts)
	}
}

func (c *conversation) readMessagesTool(t value) {
	typ, name := t.Pair("type", "name")
	if typ.Exists() && !typ.Is("custom") {
		c.refuse("the tool %s exists only on Anthropic's API, and this provider speaks only Chat Completions; "+
			"turn that tool off, or use one from an MCP server", label(typ))
		return
	}
	if t.Get("input_examples").Exists() {
		c.dropped.add("input_examples")
	}
	description, schema := t.Pair("description", "input_schema")
	strict, deferred := t.Pair("strict", "defer_loading")
	o := offer{description: appendText(nil, description), schema: schema, strict: strict.IsTrue()}
	switch {
	case len(name.Escaped()) == 0:
		c.refuse("a tool has no name")
	case deferred.IsTrue():
		c.tools.deferred[name.Text()] = o
	default:
		c.tools.add(tool{name: name.Text()}, o)
	}
}

func (c *conversation) readMessagesChoice(choice value) {
	c.oneCall = choice.Get("disable_parallel_tool_use").IsTrue()
	switch typ := choice.Get("type").Text(); typ {
	case "auto", "none":
		c.toolChoice = typ
	case "any":
		c.toolChoice = "required"
	case "tool":
		c.force(c.tools.load(choice.Get("name").Text()))
	}
}

func (c *conversation) readThinking(thinking, level value) {
	c.hideThinking = thinking.Get("display").Is("omitted")
	budget := thinking.Get("budget_tokens").Int()
	switch {
	case thinking.Get("type").Is("disabled"):
		c.effort = catalog.EffortNone
	case level.Exists():
		c.effort = effortNamed(level)
	case budget >= 16<<10:
		c.effort = catalog.EffortHigh
	case budget >= 4<<10:
		c.effort = catalog.EffortMedium
	case budget > 0:
		c.effort = catalog.EffortLow
	case thinking.Exists():
		c.effort = catalog.EffortHigh
	}
}

// withoutBillingLine drops the line with which Claude Code opens its instructions. It changes
// between requests, which would spoil the provider's cache.
func withoutBillingLine(system []part) []part {
	if len(system) == 0 || !bytes.HasPrefix(system[0].text, []byte("x-anthropic-billing-header:")) {
		return system
	}
	_, rest, _ := bytes.Cut(system[0].text, []byte(`\n`))
	for bytes.HasPrefix(rest, []byte(`\n`)) {
		rest = rest[len(`\n`):]
	}
	if len(rest) == 0 {
		return system[1:]
	}
	system[0].text = rest
	return system
}
