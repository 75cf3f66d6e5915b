package catalog

// The two names of the output cap on Chat.
const (
	MaxTokens           = "max_tokens"
	MaxCompletionTokens = "max_completion_tokens"
)

// A Dialect is how one provider's API differs from the rest. A zero field is the usual way,
// or unknown.
type Dialect struct {
	// Thinking and Cap, the name of the output cap, are for Chat.
	Thinking ThinkingSwitch
	Cap      string
	// These are for Responses. WantsInstructions means the member, which may be empty.
	StreamOnly, NoCap, WantsInstructions bool

	// SessionHeader must hold some id, and PictureHeader "true" if a request has a picture.
	SessionHeader, PictureHeader string
	// AgentHeader must say "agent", or a side call is billed as a user's own request.
	AgentHeader string

	// eyes has patterns for the catalog's models that may be called here, if not all may.
	eyes string
}

// dialects is searched from the top, by well-known name or by place.
var dialects = []struct {
	names   string
	dialect Dialect
}{
	{"chatgpt.com/backend-api/codex", Dialect{StreamOnly: true, NoCap: true, WantsInstructions: true, eyes: "gpt-*-luna gpt-[5-9].*-mini"}},
	{"openai azure", Dialect{Thinking: plainEffort, Cap: MaxCompletionTokens}},
	{"gemini", Dialect{Thinking: plainEffort}},
	{"dashscope siliconflow", Dialect{Thinking: enableThinking, Cap: MaxTokens}},
	{"deepseek", Dialect{Thinking: deepSeekThinking, Cap: MaxTokens}},
	{"minimax", Dialect{Thinking: miniMaxThinking}},
	{"mistral", Dialect{Cap: MaxTokens}},
	{"moonshot", Dialect{Thinking: thinkingType, Cap: MaxTokens}},
	{"openrouter", Dialect{Thinking: openRouterEffort}},
	{"together", Dialect{Thinking: reasoningEnabled, Cap: MaxTokens}},
	{"zai zhipu", Dialect{Thinking: glmThinking, Cap: MaxTokens}},
	{"ollama ollama-cloud vllm", Dialect{Thinking: effortOrNone, Cap: MaxTokens}},
	{"llamacpp", Dialect{Thinking: templateThinking, Cap: MaxTokens}},
	{"opencode", Dialect{SessionHeader: "X-Opencode-Session"}},
	{"copilot", Dialect{PictureHeader: "Copilot-Vision-Request", AgentHeader: "X-Initiator"}},
}

// DialectOf returns the dialect of the provider or runtime with that well-known name, at a base URL.
func DialectOf(kind, baseURL string) Dialect {
	at := place(baseURL)
	for _, row := range dialects {
		if among(row.names, kind) || among(row.names, at) {
			return row.dialect
		}
	}
	return Dialect{}
}

// LeastThinking returns the members of a Chat request that turn a model's thinking off. Where no
// way to do so is known, they ask for little.
func (d Dialect) LeastThinking(model string) []any {
	if d.Thinking != nil {
		if off := d.Thinking(EffortNone, model); len(off) > 0 {
			return off
		}
	}
	return plainEffort(EffortLow, model)
}

// Offers reports whether a model of the catalog may be called here.
func (d Dialect) Offers(model string) bool { return d.eyes == "" || among(d.eyes, model) }
