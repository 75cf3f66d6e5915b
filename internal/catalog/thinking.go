package catalog

import (
	"fmt"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// An Effort is how hard a model is asked to think.
type Effort uint8

// The efforts.
const (
	EffortUnset Effort = iota
	EffortNone
	EffortLow
	EffortMedium
	EffortHigh
	EffortMax
)

// A ThinkingSwitch returns the members of a Chat request, as keys and values for
// [jsonspan.Object], that ask a model for an effort.
type ThinkingSwitch func(e Effort, model string) []any

// called returns a provider's word for the effort, or nil if it has none.
func (e Effort) called(none, low, medium, high, most string) any {
	if word := [...]string{"", none, low, medium, high, most}[e]; word != "" {
		return word
	}
	return nil
}

// member returns a key and its value, unless no effort is asked for or there is no word for it.
func (e Effort) member(key string, value any) []any {
	if e == EffortUnset || value == nil {
		return nil
	}
	return []any{key, value}
}

// plainEffort is for providers with models that cannot stop thinking.
func plainEffort(e Effort, _ string) []any {
	return e.member("reasoning_effort", e.called("", "low", "medium", "high", "high"))
}

// effortOrNone is for servers that take any other effort to mean "on".
func effortOrNone(e Effort, _ string) []any {
	return e.member("reasoning_effort", e.called("none", "low", "medium", "high", "high"))
}

func openRouterEffort(e Effort, _ string) []any {
	return e.member("reasoning", jsonspan.Object("effort", e.called("none", "low", "medium", "high", "xhigh")))
}

func reasoningEnabled(e Effort, _ string) []any {
	return e.member("reasoning", jsonspan.Object("enabled", e != EffortNone))
}

func thinkingType(e Effort, _ string) []any {
	return e.member("thinking", jsonspan.Object("type", e.called("disabled", "enabled", "enabled", "enabled", "enabled")))
}

func deepSeekThinking(e Effort, model string) []any {
	return append(thinkingType(e, model), "reasoning_effort", e.called("", "low", "high", "high", "max"))
}

// glmThinking does not ask GLM 5.3 or later to stop thinking, which it cannot.
func glmThinking(e Effort, model string) []any {
	var major, minor int
	_, _ = fmt.Sscanf(strings.ToLower(model), "glm-%d.%d", &major, &minor) // what is missing stays 0
	if e == EffortNone && (major > 5 || major == 5 && minor >= 3) {
		return nil
	}
	return thinkingType(e, model)
}

func enableThinking(e Effort, _ string) []any { return e.member("enable_thinking", e != EffortNone) }

func templateThinking(e Effort, model string) []any {
	return e.member("chat_template_kwargs", jsonspan.Object(enableThinking(e, model)...))
}

// miniMaxThinking also keeps the reasoning out of the answer's text.
func miniMaxThinking(e Effort, model string) []any {
	members := []any{"reasoning_split", true}
	if e == EffortNone {
		return append(members, thinkingType(e, model)...)
	}
	return members
}
