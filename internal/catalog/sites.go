package catalog

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// A site is a provider whose id or URLs the sources leave out or disagree on. Its id is its
// well-known name, where it has one.
type site struct {
	id                 string
	modelsDev, catwalk string // its id in each source, where that differs
	places             string // as [place] writes them
}

var sites = []site{
	{"anthropic", "", "", "api.anthropic.com"},
	{"bedrock", "amazon-bedrock", "", "bedrock-runtime.*.amazonaws.com bedrock-mantle.*.api.aws"},
	{"cerebras", "", "", "api.cerebras.ai"},
	{"copilot", "github-copilot", "", "api.githubcopilot.com api.*.githubcopilot.com"},
	{"dashscope", "alibaba", "alibaba-singapore", "dashscope-intl.aliyuncs.com dashscope-us.aliyuncs.com"},
	{"dashscope-cn", "alibaba-cn", "", "dashscope.aliyuncs.com"},
	{"deepinfra", "", "", "api.deepinfra.com"},
	{"deepseek", "", "", "api.deepseek.com"},
	{"fireworks", "fireworks-ai", "", "api.fireworks.ai/inference"},
	{"gemini", "google", "", "generativelanguage.googleapis.com"},
	{"groq", "", "", "api.groq.com"},
	{"kimi-coding", "kimi-code-plan-cn", "", "api.kimi.com/coding api.kimi.ai/coding"},
	{"minimax", "", "", "api.minimax.io"},
	{"minimax-cn", "", "minimax-china", "api.minimax.cn api.minimaxi.com api.minimax.chat"},
	{"mistral", "", "", "api.mistral.ai"},
	{"moonshot", "moonshotai", "", "api.moonshot.ai"},
	{"moonshot-cn", "moonshotai-cn", "", "api.moonshot.cn"},
	{"ollama-cloud", "", "", "ollama.com"},
	{"openai", "", "", "api.openai.com *.api.openai.com chatgpt.com/backend-api/codex"},
	{"opencode", "", "opencode-zen", "opencode.ai/zen opencode.ai/inference"},
	{"opencode-go", "", "", "opencode.ai/zen/go opencode.ai/inference/go"},
	{"openrouter", "", "", "openrouter.ai *.openrouter.ai"},
	{"perplexity", "", "", "api.perplexity.ai"},
	{"together", "togetherai", "", "api.together.xyz api.together.ai"},
	{"venice", "", "", "api.venice.ai"},
	{"vercel", "", "", "ai-gateway.vercel.sh"},
	{"vertex", "google-vertex", "vertexai", "*aiplatform.googleapis.com *aiplatform.googleapis.com/publishers *aiplatform.googleapis.com/projects/*/locations/*/publishers"},
	{"xai", "", "", "api.x.ai *.api.x.ai"},
	{"zai", "", "", "api.z.ai"},
	{"zai-coding", "zai-coding-plan", "", "api.z.ai/coding"},
	{"zhipu", "zhipuai", "", "open.bigmodel.cn"},
	{"zhipu-coding", "zhipuai-coding-plan", "", "open.bigmodel.cn/coding"},
}

// ourID returns our id for a provider in one of the sources.
func ourID(id string, in func(site) string) string {
	if i := slices.IndexFunc(sites, func(s site) bool { return in(s) == id }); i >= 0 && id != "" {
		return sites[i].id
	}
	return id
}

const (
	// wireSegments are the parts of a path that choose a wire or its version, and not a provider.
	wireSegments = "v[0-9]* beta api apps paas openai anthropic google compatible-mode chat completions messages responses"
	// operatorHosts serve models under names that their operator chose.
	operatorHosts = "*.localhost *.local *.internal *.lan *.home.arpa *.ts.net *.azure.com *.azure.us *.azure.cn *.azure-api.net"
)

// place reduces a base URL to what tells providers apart, so that all the wires of one provider have
// one place. It is empty where an operator names the models.
func place(baseURL string) string {
	u, err := url.Parse(strings.ToLower(baseURL))
	if err != nil {
		return ""
	}
	at := strings.TrimSuffix(u.Hostname(), ".")
	if _, err := netip.ParseAddr(at); err == nil || !strings.Contains(at, ".") || among(operatorHosts, at) {
		return ""
	}
	if port := u.Port(); port != "" && port != "443" {
		at += ":" + port
	}
	for segment := range strings.SplitSeq(u.Path, "/") {
		if segment != "" && !among(wireSegments, segment) {
			at += "/" + segment
		}
	}
	return at
}
