package translate

import (
	"fmt"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// quirks are how one provider's Chat differs from the rest.
type quirks struct {
	known    Lessons // what it would otherwise teach by refusing
	thinking thinkingSwitch
}

// A thinkingSwitch returns the members, as keys and values, that ask a model for an effort.
type thinkingSwitch func(e effort, model string) []any

// providers holds the quirks by well-known name. Any other host is sent no switch, and gets
// its reasoning back where it came.
var providers = map[string]quirks{
	"anthropic":   {known: Lessons{NoRootUnions: true}},
	"azure":       {Lessons{CompletionTokens: true, NoRootUnions: true}, plainEffort},
	"cerebras":    {known: Lessons{NoReasoning: true}},
	"dashscope":   {thinking: enableThinking},
	"deepseek":    {Lessons{NeedsReasoning: true}, deepSeekThinking},
	"gemini":      {Lessons{NeedsSignatures: true}, plainEffort},
	"groq":        {known: Lessons{NoReasoning: true}},
	"minimax":     {thinking: splitReasoning},
	"mistral":     {known: Lessons{ShortIDs: true, AssistantAfterTool: true}},
	"moonshot":    {thinking: thinkingType},
	"openai":      {Lessons{CompletionTokens: true, NoRootUnions: true}, plainEffort},
	"openrouter":  {thinking: openRouterEffort},
	"siliconflow": {thinking: enableThinking},
	"vertex":      {known: Lessons{NeedsSignatures: true}},
	"xai":         {known: Lessons{NoRootUnions: true}},
	"zai":         {thinking: glmThinking},
	"zhipu":       {thinking: glmThinking},
}

func quirksOf(to Target) quirks {
	q := providers[to.Provider]
	q.known = q.known.Add(to.Lessons).Add(Lessons{MaxOutput: to.MaxOutput})
	if q.known.NoThinkingSwitch {
		q.thinking = nil
	}
	return q
}

// An effort is how hard the client wants the model to think.
type effort uint8

const (
	effortUnset effort = iota
	effortNone
	effortLow
	effortMedium
	effortHigh
	effortMax
)

func effortNamed(name value) effort {
	switch string(name.Bytes()) {
	case "none":
		return effortNone
	case "minimal", "low":
		return effortLow
	case "medium":
		return effortMedium
	case "high":
		return effortHigh
	case "xhigh", "max":
		return effortMax
	}
	return effortUnset
}

// called returns a provider's word for the effort, or nil if it has none.
func (e effort) called(none, low, medium, high, most string) any {
	word := [...]string{"", none, low, medium, high, most}[e]
	return when(word != "", word)
}

func plainEffort(e effort, _ string) []any {
	return []any{"reasoning_effort", e.called("", "low", "medium", "high", "high")}
}

func openRouterEffort(e effort, _ string) []any {
	return []any{"reasoning", when(e != effortUnset, jsonspan.Object("effort", e.called("none", "low", "medium", "high", "xhigh")))}
}

func thinkingType(e effort, _ string) []any {
	return []any{"thinking", when(e != effortUnset, jsonspan.Object("type", e.called("disabled", "enabled", "enabled", "enabled", "enabled")))}
}

func deepSeekThinking(e effort, model string) []any {
	return append(thinkingType(e, model), "reasoning_effort", e.called("", "low", "high", "high", "max"))
}

// glmThinking does not ask GLM 5.3 or later to stop thinking, which it cannot.
func glmThinking(e effort, model string) []any {
	var major, minor int
	_, _ = fmt.Sscanf(strings.ToLower(model), "glm-%d.%d", &major, &minor) // what is missing stays 0
	if e == effortNone && (major > 5 || major == 5 && minor >= 3) {
		return nil
	}
	return thinkingType(e, model)
}

func enableThinking(e effort, _ string) []any {
	return []any{"enable_thinking", when(e != effortUnset, e != effortNone)}
}

func splitReasoning(effort, string) []any { return []any{"reasoning_split", true} }
