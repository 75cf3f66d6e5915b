package config

import (
	"net"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/lendeye/lendeye/internal/wire"
)

const (
	chat      = string(wire.Chat)
	messages  = string(wire.Messages)
	responses = string(wire.Responses)
	gemini    = string(wire.Gemini)
	ollama    = string(wire.Ollama)
)

func wires() (names []string) {
	for _, w := range wire.Names() {
		names = append(names, string(w))
	}
	return names
}

// Known describes a well-known provider.
type Known struct {
	Name    string
	BaseURL string // for Wire; empty where every account has its own
	Wire    string // the one that lendeye uses unless told otherwise
	KeyVar  string // the environment variable that usually holds its key

	Local    bool // a runtime on the user's machine, which needs no key
	Gateway  bool // serves many vendors' models
	OwnNames bool // the operator names the models, so no catalog describes them

	// KeyHeader carries the key on every wire, in place of the wire's own
	// header. "Authorization" takes it as a Bearer token.
	KeyHeader string
	// Needs is what it takes beyond a key, as a phrase.
	Needs string
	// URLs has the base URL of every wire that it speaks, with the API's
	// version where it has one. The map is shared: do not change it.
	URLs map[string]string
}

// vendor is a row of the table of well-known providers.
type vendor struct {
	Known
	origin string            // scheme and host
	paths  map[string]string // under origin, by wire
	hosts  []string          // patterns for its other hosts
	port   string            // a loopback port that nothing else commonly uses
	login  bool              // takes short-lived tokens only, which no setting can hold
}

func at(under string, wires ...string) map[string]string {
	paths := map[string]string{}
	for _, wire := range wires {
		paths[wire] = under
	}
	return paths
}

var table = sync.OnceValue(func() []vendor {
	all := vendors()
	for i := range all {
		v := &all[i]
		v.URLs = map[string]string{}
		for wire, under := range v.paths {
			v.URLs[wire] = v.origin + under
		}
		v.BaseURL = v.URLs[v.Wire]
	}
	return all
})

func vendors() []vendor {
	type paths = map[string]string
	const bearer = "Authorization"
	ollamaPaths := paths{ollama: "", chat: "/v1", responses: "/v1", messages: "/v1"}
	return []vendor{
		{Known: Known{Name: "openai", Wire: chat, KeyVar: "OPENAI_API_KEY"},
			origin: "https://api.openai.com", paths: at("/v1", chat, responses), hosts: []string{"*.api.openai.com", "chatgpt.com"}},
		{Known: Known{Name: "anthropic", Wire: messages, KeyVar: "ANTHROPIC_API_KEY"},
			origin: "https://api.anthropic.com", paths: at("/v1", messages, chat)},
		{Known: Known{Name: "gemini", Wire: gemini, KeyVar: "GEMINI_API_KEY"},
			origin: "https://generativelanguage.googleapis.com", paths: paths{gemini: "/v1beta", chat: "/v1beta/openai"}},
		{Known: Known{Name: "deepseek", Wire: chat, KeyVar: "DEEPSEEK_API_KEY"},
			origin: "https://api.deepseek.com", paths: paths{chat: "/v1", responses: "/v1", messages: "/anthropic/v1"}},
		{Known: Known{Name: "zai", Wire: chat, KeyVar: "ZAI_API_KEY"},
			origin: "https://api.z.ai", paths: paths{chat: "/api/paas/v4", messages: "/api/anthropic/v1"}},
		{Known: Known{Name: "zhipu", Wire: chat, KeyVar: "ZHIPU_API_KEY"},
			origin: "https://open.bigmodel.cn", paths: paths{chat: "/api/paas/v4", messages: "/api/anthropic/v1"}},
		{Known: Known{Name: "moonshot", Wire: chat, KeyVar: "MOONSHOT_API_KEY", KeyHeader: bearer},
			origin: "https://api.moonshot.ai", paths: paths{chat: "/v1", messages: "/anthropic/v1"}, hosts: []string{"api.moonshot.cn", "api.kimi.com", "api.kimi.ai"}},
		{Known: Known{Name: "minimax", Wire: chat, KeyVar: "MINIMAX_API_KEY", KeyHeader: bearer},
			origin: "https://api.minimax.io", paths: paths{chat: "/v1", messages: "/anthropic/v1"}, hosts: []string{"api.minimax.cn", "api.minimaxi.com", "api.minimax.chat"}},
		{Known: Known{Name: "dashscope", Wire: chat, KeyVar: "DASHSCOPE_API_KEY", Gateway: true},
			origin: "https://dashscope-intl.aliyuncs.com", paths: paths{chat: "/compatible-mode/v1", messages: "/apps/anthropic/v1"},
			hosts: []string{"dashscope.aliyuncs.com", "dashscope-us.aliyuncs.com", "*.dashscope.aliyuncs.com", "*.maas.aliyuncs.com"}},
		{Known: Known{Name: "mistral", Wire: chat, KeyVar: "MISTRAL_API_KEY"},
			origin: "https://api.mistral.ai", paths: at("/v1", chat), hosts: []string{"codestral.mistral.ai"}},
		{Known: Known{Name: "groq", Wire: chat, KeyVar: "GROQ_API_KEY", Gateway: true},
			origin: "https://api.groq.com", paths: at("/openai/v1", chat, responses)},
		{Known: Known{Name: "xai", Wire: chat, KeyVar: "XAI_API_KEY"},
			origin: "https://api.x.ai", paths: at("/v1", chat, responses), hosts: []string{"*.api.x.ai"}},
		{Known: Known{Name: "together", Wire: chat, KeyVar: "TOGETHER_API_KEY", Gateway: true},
			origin: "https://api.together.xyz", paths: at("/v1", chat), hosts: []string{"api.together.ai"}},
		{Known: Known{Name: "fireworks", Wire: chat, KeyVar: "FIREWORKS_API_KEY", Gateway: true, KeyHeader: bearer},
			origin: "https://api.fireworks.ai", paths: at("/inference/v1", chat, responses, messages)},
		{Known: Known{Name: "openrouter", Wire: chat, KeyVar: "OPENROUTER_API_KEY", Gateway: true, KeyHeader: bearer},
			origin: "https://openrouter.ai", paths: at("/api/v1", chat, responses, messages), hosts: []string{"*.openrouter.ai"}},
		{Known: Known{Name: "siliconflow", Wire: chat, KeyVar: "SILICONFLOW_API_KEY", Gateway: true, KeyHeader: bearer},
			origin: "https://api.siliconflow.com", paths: at("/v1", chat, messages), hosts: []string{"api.siliconflow.cn"}},
		{Known: Known{Name: "cerebras", Wire: chat, KeyVar: "CEREBRAS_API_KEY", Gateway: true},
			origin: "https://api.cerebras.ai", paths: at("/v1", chat)},
		{Known: Known{Name: "opencode", Wire: chat, KeyVar: "OPENCODE_API_KEY", Gateway: true},
			origin: "https://opencode.ai", paths: at("/zen/v1", chat, responses, messages)},
		{Known: Known{Name: "copilot", Wire: chat, Gateway: true, KeyHeader: bearer, Needs: "a GitHub login"},
			origin: "https://api.githubcopilot.com", paths: paths{chat: "", responses: "", messages: "/v1"}, hosts: []string{"*.githubcopilot.com"}, login: true},
		{Known: Known{Name: "azure", Wire: chat, KeyVar: "AZURE_OPENAI_API_KEY", Gateway: true, OwnNames: true, KeyHeader: "api-key",
			Needs: "the base URL of your resource, such as https://NAME.openai.azure.com/openai/v1"},
			hosts: []string{"*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com", "*.api.cognitive.microsoft.com", "*.openai.azure.us"}},
		{Known: Known{Name: "bedrock", Wire: chat, KeyVar: "AWS_BEARER_TOKEN_BEDROCK", Gateway: true,
			Needs: "the base URL of your region, such as https://bedrock-mantle.us-east-1.api.aws/v1"},
			hosts: []string{"bedrock-runtime.*.amazonaws.com", "bedrock-mantle.*.api.aws"}},
		{Known: Known{Name: "vertex", Wire: gemini, Gateway: true, KeyHeader: bearer, Needs: "a Google Cloud login and the base URL of your project"},
			hosts: []string{"aiplatform.googleapis.com", "*-aiplatform.googleapis.com"}, login: true},
		{Known: Known{Name: "ollama", Wire: ollama, Local: true, OwnNames: true},
			origin: "http://127.0.0.1:11434", paths: ollamaPaths, port: "11434"},
		{Known: Known{Name: "ollama-cloud", Wire: ollama, KeyVar: "OLLAMA_API_KEY", Gateway: true, KeyHeader: bearer},
			origin: "https://ollama.com", paths: ollamaPaths},
		{Known: Known{Name: "lmstudio", Wire: chat, KeyVar: "LM_API_TOKEN", Local: true, OwnNames: true},
			origin: "http://127.0.0.1:1234", paths: at("/v1", chat, responses, messages), port: "1234"},
		{Known: Known{Name: "llamacpp", Wire: chat, KeyVar: "LLAMA_API_KEY", Local: true, OwnNames: true},
			origin: "http://127.0.0.1:8080", paths: at("/v1", chat, responses, messages)},
		{Known: Known{Name: "vllm", Wire: chat, KeyVar: "VLLM_API_KEY", Local: true, OwnNames: true, KeyHeader: bearer},
			origin: "http://127.0.0.1:8000", paths: at("/v1", chat, responses, messages)},
	}
}

// KnownProviders lists the well-known providers.
func KnownProviders() []Known {
	var all []Known
	for _, v := range table() {
		all = append(all, v.Known)
	}
	return all
}

// KnownByName finds a well-known provider by its name.
func KnownByName(name string) (Known, bool) {
	v, ok := vendorNamed(name)
	return v.Known, ok
}

// KnownByURL finds a well-known provider by any of its hosts, or a local
// runtime by its loopback port.
func KnownByURL(baseURL string) (Known, bool) {
	v, ok := vendorAt(baseURL)
	return v.Known, ok
}

func vendorNamed(name string) (vendor, bool) {
	return findVendor(func(v vendor) bool { return v.Name == name })
}

func vendorAt(baseURL string) (vendor, bool) {
	u, err := url.Parse(baseURL)
	if err != nil {
		return vendor{}, false
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if ip := net.ParseIP(host); host == "localhost" || ip.IsLoopback() || ip.IsUnspecified() {
		return findVendor(func(v vendor) bool { return v.port != "" && v.port == u.Port() })
	}
	return findVendor(func(v vendor) bool {
		return v.origin == "https://"+host || slices.ContainsFunc(v.hosts, func(pattern string) bool {
			match, _ := path.Match(pattern, host)
			return match
		})
	})
}

func findVendor(match func(vendor) bool) (vendor, bool) {
	if i := slices.IndexFunc(table(), match); i >= 0 {
		return table()[i], true
	}
	return vendor{}, false
}

// wireAt picks the wire that a provider's base URL is meant for.
func wireAt(name, baseURL string) string {
	v, ok := vendorAt(baseURL)
	if !ok {
		v, ok = vendorNamed(name)
	}
	u, err := url.Parse(baseURL)
	if !ok || err != nil {
		return chat
	}
	for _, wire := range append([]string{v.Wire}, wires()...) {
		if under, ok := v.paths[wire]; ok && under == u.Path {
			return wire
		}
	}
	// Vendors name the folder of a foreign wire after the client that speaks it.
	byFolder := map[string]string{"anthropic": messages, "codex": responses, "openai": chat, "openapi": chat}
	for folder := range strings.SplitSeq(u.Path, "/") {
		if wire, ok := byFolder[folder]; ok {
			return wire
		}
	}
	return v.Wire
}
