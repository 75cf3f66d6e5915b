package launch

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/wire"
)

//go:embed pi.js
var piExtension []byte

var piWires = map[string]wire.Name{
	"openai-completions": wire.Chat, "openai-responses": wire.Responses,
	"anthropic-messages": wire.Messages, "google-generative-ai": wire.Gemini,
}

type piProvider struct {
	id, keyVar, baseURL string
	wire                wire.Name
}

// piBuiltIn are pi's own providers that take a key and speak a wire of ours.
var piBuiltIn = []piProvider{
	{"anthropic", "ANTHROPIC_API_KEY", "https://api.anthropic.com", wire.Messages},
	{"cerebras", "CEREBRAS_API_KEY", "https://api.cerebras.ai/v1", wire.Chat},
	{"deepseek", "DEEPSEEK_API_KEY", "https://api.deepseek.com", wire.Chat},
	{"fireworks", "FIREWORKS_API_KEY", "https://api.fireworks.ai/inference", wire.Messages},
	{"google", "GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta", wire.Gemini},
	{"groq", "GROQ_API_KEY", "https://api.groq.com/openai/v1", wire.Chat},
	{"huggingface", "HF_TOKEN", "https://router.huggingface.co/v1", wire.Chat},
	{"kimi-coding", "KIMI_API_KEY", "https://api.kimi.com/coding", wire.Messages},
	{"minimax", "MINIMAX_API_KEY", "https://api.minimax.io/anthropic", wire.Messages},
	{"minimax-cn", "MINIMAX_CN_API_KEY", "https://api.minimaxi.com/anthropic", wire.Messages},
	{"mistral", "MISTRAL_API_KEY", "https://api.mistral.ai/v1", wire.Chat},
	{"moonshotai", "MOONSHOT_API_KEY", "https://api.moonshot.ai/v1", wire.Chat},
	{"moonshotai-cn", "MOONSHOT_API_KEY", "https://api.moonshot.cn/v1", wire.Chat},
	{"openai", "OPENAI_API_KEY", "https://api.openai.com/v1", wire.Responses},
	{"opencode", "OPENCODE_API_KEY", "https://opencode.ai/zen/v1", wire.Chat},
	{"opencode-go", "OPENCODE_API_KEY", "https://opencode.ai/zen/go/v1", wire.Chat},
	{"openrouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", wire.Chat},
	{"vercel-ai-gateway", "AI_GATEWAY_API_KEY", "https://ai-gateway.vercel.sh", wire.Messages},
	{"xai", "XAI_API_KEY", "https://api.x.ai/v1", wire.Chat},
	{"xiaomi", "XIAOMI_API_KEY", "https://api.xiaomimimo.com/anthropic", wire.Messages},
	{"zai", "ZAI_API_KEY", "https://api.z.ai/api/coding/paas/v4", wire.Chat},
}

// pi gets an extension, pi.js, and a file that tells it what to do. Every
// provider in use is routed, since the model can change in a session.
func pi(p *planner) {
	dir := p.folder("PI_CODING_AGENT_DIR", ".pi/agent")
	theirs, logins := p.read(dir, "models.json").tree("providers"), p.read(dir, "auth.json")
	var task tree
	if p.Model != nil {
		task = piOnly(p, piProviders(p, theirs, logins, "", ""))
	} else {
		task = piRoutes(p, merge(p.read(dir, "settings.json"), p.read(p.Dir, ".pi", "settings.json")), theirs, logins)
	}
	if p.MCPURL != "" {
		task["mcp"] = tree{"url": p.MCPURL, "headers": p.mcpHeaders(), "prefix": server + "_"}
	}
	p.setenv("LENDEYE_PI", p.write("pi.json", task.json()))
	p.add("--extension", p.write("pi.js", piExtension))
}

// piOnly starts pi with the Model, and leads the user's other providers to it too.
func piOnly(p *planner, others []piProvider) (task tree) {
	p.dropModelFlag("--model")
	p.args.take("--provider")
	p.add("--provider", server, "--model", p.Model.Name)
	base := sdkBase(p.Upstream, p.wire)
	route := p.route(base, p.wire)
	routes := []any{tree{"from": base, "to": route}}
	for _, other := range others {
		routes = append(routes, tree{"from": strings.TrimRight(other.baseURL, "/"), "to": route})
	}
	return tree{"routes": routes, "provider": piAdded(server, base, "", p.wire, p.Model)}
}

// piAdded describes a provider of one model for pi.js to add.
func piAdded(name, baseURL, keyVar string, w wire.Name, m *Model) tree {
	window, maxOutput := m.limits()
	added := tree{"name": name, "baseUrl": baseURL, "keyVar": keyVar, "model": m.Name, "contextWindow": window, "maxTokens": maxOutput}
	for api, its := range piWires {
		if its == w {
			added["api"] = api
		}
	}
	return added
}

func piRoutes(p *planner, settings, theirs, logins tree) (task tree) {
	chosen, model := piChoice(p, settings, theirs)
	providers := piProviders(p, theirs, logins, chosen, cmp.Or(model, settings.string("defaultModel")))

	routes, task := []any{}, tree{}
	switch at := slices.IndexFunc(providers, func(pr piProvider) bool { return pr.id == chosen }); {
	case at >= 0:
		providers[0], providers[at] = providers[at], providers[0]
	case p.Upstream != "" && model != "":
		task["provider"] = piAdded(cmp.Or(chosen, server), p.route(p.Upstream, wire.Chat), p.keyVar(), wire.Chat, &Model{Name: model})
		if chosen == "" {
			p.add("--provider", server)
		}
		providers = nil
	case p.Upstream != "":
		p.fail("no model is chosen: name one, as in `pi --model MODEL`")
	case len(providers) == 0:
		p.failNoUpstream()
	case chosen != "":
		p.warn("pi's provider %q does not go through lendeye: it has a login or an API that lendeye cannot stand in front of", chosen)
	}
	for i, provider := range providers {
		upstream := provider.baseURL
		if i == 0 && p.Upstream != "" {
			upstream = sdkBase(p.Upstream, provider.wire)
		}
		routes = append(routes, tree{"from": strings.TrimRight(provider.baseURL, "/"), "to": p.route(upstream, provider.wire)})
	}
	task["routes"] = routes
	return task
}

// piChoice returns the provider that pi starts with, if that is certain, and the model in --model.
func piChoice(p *planner, settings, theirs tree) (provider, model string) {
	provider, model = p.args.value("--provider"), p.args.value("--model")
	if provider != "" || model == "" {
		return cmp.Or(provider, settings.string("defaultProvider")), model
	}
	for _, id := range theirs.keys() {
		if slices.ContainsFunc(theirs.list(id, "models"), func(m any) bool { return asTree(m)["id"] == model }) {
			return id, model
		}
	}
	if provider, name, ok := strings.Cut(model, "/"); ok {
		return provider, name
	}
	return "", model
}

// piProviders lists each base URL of the providers in models.json, and of the
// built-in ones that are chosen or have a key. The chosen model's own comes first.
func piProviders(p *planner, theirs, logins tree, chosen, model string) (providers []piProvider) {
	var builtIn []piProvider
	for _, b := range piBuiltIn {
		if theirs[b.id] != nil || b.id == chosen || logins[b.id] != nil || p.getenv(b.keyVar) != "" {
			b.baseURL = cmp.Or(theirs.string(b.id, "baseUrl"), b.baseURL)
			builtIn = append(builtIn, b)
		}
	}
	for _, id := range theirs.keys() {
		for _, entry := range theirs.list(id, "models") {
			m := merge(theirs.tree(id), asTree(entry))
			provider := piProvider{id: id, baseURL: m.string("baseUrl"), wire: piWires[m.string("api")]}
			switch {
			case provider.baseURL == "" || provider.wire == "":
			case m.string("id") == model:
				providers = slices.Insert(providers, 0, provider)
			case !slices.Contains(providers, provider):
				providers = append(providers, provider)
			}
		}
	}
	return append(providers, builtIn...)
}
