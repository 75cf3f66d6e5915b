package translate

import (
	"cmp"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

// dropMember notes a member of the request that Chat has no place for.
func (c *conversation) dropMember(key, v value) {
	if v.Exists() && !v.IsFalse() {
		c.dropped.add(label(key))
	}
}

// readFormat reads a response format, which has one shape on both wires.
func (c *conversation) readFormat(f value) {
	switch typ := f.Get("type"); {
	case typ.Is("json_schema"):
		c.format = format{true, f.Get("name"), f.Get("description"), f.Get("schema"), f.Get("strict")}
	case typ.Is("json_object"):
		c.format = format{json: true}
	case typ.Is("text"):
		c.format = format{}
	case f.Exists():
		c.refuse("the response format %q is unknown; use json_schema", label(typ))
	}
}

// force makes the model call the tool with this name on Chat.
func (c *conversation) force(name string) {
	if _, ok := c.tools.byName[name]; !ok {
		c.refuse("tool_choice asks for %.80q, which is not among the tools that this provider can be offered", name)
	}
	c.toolChoice, c.forcedTool = "required", name
}

// dropRefusedSettings takes out what the target is known to refuse.
func (c *conversation) dropRefusedSettings() {
	known := c.quirks.known
	if known.NoFormat && c.format.json {
		c.dropped.add("the response format, which became an instruction")
		c.system = append(c.system, say(wording.AnswerInJSON))
		if schema := c.format.schema; schema.Exists() {
			c.system = append(c.system, say(wording.AnswerSchema), part{text: appendEscaped(nil, schema.Raw())})
		}
		c.format = format{}
	}
	if known.NoSampling && c.temperature.Or(c.topP).Or(c.stop).Exists() {
		c.dropped.add("temperature, top_p and stop")
		c.temperature, c.topP, c.stop = value{}, value{}, value{}
	}
	if known.NoToolChoice && c.toolChoice != "" {
		c.dropped.add("tool_choice")
		if c.forcedTool != "" {
			c.tools.keepOnly(map[string]bool{c.forcedTool: true})
		} else if c.toolChoice == "none" {
			c.tools.keepOnly(nil)
		}
		c.toolChoice, c.forcedTool = "", ""
	}
	if known.NoParallelSetting && c.oneCall {
		c.dropped.add("parallel_tool_calls")
		c.oneCall = false
	}
	if c.quirks.thinking == nil && c.effort != catalog.EffortUnset {
		c.dropped.add("the reasoning effort")
	}
}

// chatSettings returns the members of the Chat request but for its tools and messages.
func (c *conversation) chatSettings() built {
	known := c.quirks.known
	limit := catalog.MaxTokens
	if known.CompletionTokens {
		limit = catalog.MaxCompletionTokens
	}
	hasTools := len(c.tools.offers) > 0
	members := []any{
		"model", c.model,
		"stream", when(c.stream, true),
		"stream_options", when(c.stream && !known.NoStreamOptions, literal(`{"include_usage":true}`)),
		limit, when(c.maxOutput > 0, lower(c.maxOutput, known.MaxOutput)),
		"temperature", when(c.temperature.Exists(), c.temperature),
		"top_p", when(c.topP.Exists(), c.topP),
		"stop", when(c.stop.First().Exists(), c.stop),
		"response_format", c.format.chat(),
		"tool_choice", when(hasTools, c.chatToolChoice()),
		"parallel_tool_calls", when(hasTools && c.oneCall, false),
	}
	if c.quirks.thinking != nil {
		members = append(members, c.quirks.thinking(c.effort, c.model)...)
	}
	return jsonspan.Object(members...)
}

func (c *conversation) chatToolChoice() any {
	if c.forcedTool != "" {
		return jsonspan.Object("type", "function", "function", jsonspan.Object("name", c.forcedTool))
	}
	return when(c.toolChoice != "", c.toolChoice)
}

func (f format) chat() built {
	switch {
	case !f.json:
		return nil
	case !f.schema.Exists():
		return literal(`{"type":"json_object"}`)
	}
	return jsonspan.Object("type", "json_schema", "json_schema", jsonspan.Object(
		"name", cmp.Or(f.name.Text(), "response"),
		"description", when(f.description.Exists(), f.description),
		"schema", f.schema,
		"strict", when(f.strict.Exists(), f.strict),
	))
}

// lower returns the lower of two limits, of which 0 is none.
func lower(a, b int) int {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}
