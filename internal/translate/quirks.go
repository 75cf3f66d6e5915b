package translate

import "github.com/lendeye/lendeye/internal/catalog"

// quirks are how one provider's Chat differs from the rest.
type quirks struct {
	known    Lessons // what it would otherwise teach by refusing
	thinking catalog.ThinkingSwitch
}

// providers holds, by well-known name, what only a translation has to know. Any other host gets
// its reasoning back where it came.
var providers = map[string]Lessons{
	"anthropic": {NoRootUnions: true},
	"azure":     {NoRootUnions: true},
	"cerebras":  {NoReasoning: true},
	"deepseek":  {NeedsReasoning: true},
	"gemini":    {NeedsSignatures: true},
	"groq":      {NoReasoning: true},
	"mistral":   {ShortIDs: true, AssistantAfterTool: true},
	"openai":    {NoRootUnions: true},
	"vertex":    {NeedsSignatures: true},
	"xai":       {NoRootUnions: true},
}

func quirksOf(to Target) quirks {
	d := catalog.DialectOf(to.Provider, "")
	own := Lessons{MaxOutput: to.MaxOutput, CompletionTokens: d.Cap == catalog.MaxCompletionTokens}
	q := quirks{known: providers[to.Provider].Add(to.Lessons).Add(own)}
	if !q.known.NoThinkingSwitch {
		q.thinking = d.Thinking
	}
	return q
}

func effortNamed(name value) catalog.Effort {
	switch string(name.Bytes()) {
	case "none":
		return catalog.EffortNone
	case "minimal", "low":
		return catalog.EffortLow
	case "medium":
		return catalog.EffortMedium
	case "high":
		return catalog.EffortHigh
	case "xhigh", "max":
		return catalog.EffortMax
	}
	return catalog.EffortUnset
}
