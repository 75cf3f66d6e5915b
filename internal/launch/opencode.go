package launch

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wire"
)

const (
	opencodeContent  = "OPENCODE_CONFIG_CONTENT"
	openAICompatible = "@ai-sdk/openai-compatible"
	// opencodeMostModels is the size of the largest catalog that is written into a user's file.
	opencodeMostModels = 30
)

// opencodeSDKs are the packages whose wire lendeye speaks. Those with a provider
// go to it unless they are given a base URL.
var opencodeSDKs = map[string]struct {
	wire                 wire.Name
	provider, baseURLVar string
}{
	openAICompatible:              {wire: wire.Chat},
	"@ai-sdk/openai":              {wire.Responses, "openai", openAIBaseURL},
	"@ai-sdk/anthropic":           {wire.Messages, "anthropic", anthropicBaseURL},
	"@ai-sdk/google":              {wire: wire.Gemini, provider: "gemini"},
	"@ai-sdk/cerebras":            {wire: wire.Chat, provider: "cerebras"},
	"@ai-sdk/groq":                {wire: wire.Chat, provider: "groq"},
	"@ai-sdk/mistral":             {wire: wire.Chat, provider: "mistral"},
	"@ai-sdk/togetherai":          {wire: wire.Chat, provider: "together"},
	"@ai-sdk/xai":                 {wire: wire.Chat, provider: "xai"},
	"@openrouter/ai-sdk-provider": {wire: wire.Chat, provider: "openrouter"},
}

// opencode merges OPENCODE_CONFIG_CONTENT over its files.
func opencode(p *planner) {
	ours := p.parse(opencodeContent, []byte(p.getenv(opencodeContent)))
	if p.enabling && ours["provider"] != nil {
		p.fail("the providers in %s would override what is written in its files: move them to a file, or use `lendeye run`", opencodeContent)
	}
	managed := opencodeRead(p, opencodeFiles(p.system("/etc/opencode", "/Library/Application Support/opencode", `C:\ProgramData\opencode`)))
	settings := merge(opencodeRead(p, opencodePaths(p)), ours, managed)
	if p.enabling {
		ours = tree{}
	}
	if p.Model != nil {
		opencodeOnly(p, ours, settings)
	} else {
		opencodeRoutes(p, ours, settings, managed)
	}
	name := serverName(settings.tree("mcp"))
	switch {
	case name != server && p.enabling:
		p.warnOfOwnServer("opencode", settings.tree("mcp", server))
	case p.MCPCommand != nil:
		ours.set(tree{"type": "local", "command": p.MCPCommand, "enabled": true}, "mcp", name)
	case p.MCPURL != "":
		ours.set(tree{"type": "remote", "url": p.MCPURL, "headers": p.mcpHeaders(), "oauth": false, "enabled": true}, "mcp", name)
	}
	if p.enabling {
		p.refuseHTTPProxy()
		opencodeKeep(p, ours)
		return
	}
	if name != server && p.Records.has("opencode") {
		ours.set(false, "mcp", server, "enabled") // or the model gets each tool twice
	}
	p.setenv(opencodeContent, string(ours.json()))
}

// opencodeOnly makes the Model the only one that there is.
func opencodeOnly(p *planner, ours, settings tree) {
	p.dropModelFlag("--model", "-m")
	npm := map[wire.Name]string{
		wire.Chat: openAICompatible, wire.Responses: "@ai-sdk/openai", wire.Messages: "@ai-sdk/anthropic", wire.Gemini: "@ai-sdk/google",
	}[p.wire]
	window, maxOutput := p.Model.limits()
	model := tree{"modalities": opencodeSees(nil), "limit": tree{"context": window, "output": maxOutput}}
	ours.set(tree{
		"npm": npm, "options": tree{"baseURL": p.route(p.Upstream, p.wire), "apiKey": server}, "models": tree{p.Model.Name: model},
	}, "provider", server)
	ref := server + "/" + p.Model.Name
	ours["enabled_providers"], ours["model"], ours["small_model"] = []string{server}, ref, ref
	for _, agent := range settings.tree("agent").keys() {
		if settings.string("agent", agent, "model") != "" {
			ours.set(ref, "agent", agent, "model")
		}
	}
}

// opencodeSees returns a model's modalities with pictures among them.
func opencodeSees(has tree) tree {
	return tree{"input": extend(has.list("input"), "text", "image", "pdf"), "output": extend(has.list("output"), "text")}
}

// opencodeRoutes routes every provider in use, since the model can change in a session, and
// says that each model sees.
func opencodeRoutes(p *planner, ours, settings, managed tree) {
	logins := p.read(p.folder("XDG_DATA_HOME", ".local/share"), "opencode", "auth.json")
	catalog := opencodeCatalog(p)
	models := opencodeModels(p, settings)

	ids := opencodeInUse(p, settings, logins, catalog, models)
	for i, id := range ids {
		provider, replaced := merge(catalog.tree(id), settings.tree("provider", id)), i == 0 && p.Upstream != ""
		upstream, w := opencodeUpstream(p, provider)
		if replaced {
			upstream, w = p.Upstream, cmp.Or(w, wire.Chat)
		}
		if upstream == "" || logins.string(id, "type") == "oauth" || managed.get("provider", id, "options", "baseURL") != nil {
			p.warn("opencode's provider %q does not go through lendeye: it has a login, a managed base URL or an API that lendeye cannot stand in front of", id)
			continue
		}
		ours.set(p.route(upstream, w), "provider", id, "options", "baseURL")
		if key := "{env:" + p.keyVar() + "}"; replaced && len(provider) == 0 && p.keyVar() != "" {
			ours.set(key, "provider", id, "options", "apiKey")
			p.setup.ours[key] = true
		}
		names := settings.tree("provider", id, "models").keys()
		// A variable cannot hold the whole catalog of every provider, nor a user's file a large one.
		if all := provider.tree("models").keys(); i == 0 && (!p.enabling || len(all) <= opencodeMostModels) {
			names = all
		}
		for _, model := range models {
			if model.provider == id {
				names = append(names, model.name)
			}
		}
		for _, name := range names {
			if has := provider.tree("models", name, "modalities"); !slices.Contains(has.list("input"), "image") {
				ours.set(opencodeSees(has), "provider", id, "models", name, "modalities")
			}
		}
	}
	switch {
	case len(models) == 0 && p.Upstream != "":
		p.fail("no model is chosen: name one, as in `opencode -m mine/MODEL`")
	case len(p.setup.Upstreams) == 0:
		p.failNoUpstream()
	}
}

// opencodeInUse lists the providers that are named or have a key, the starting one first.
func opencodeInUse(p *planner, settings, logins, catalog tree, models []opencodeModel) (ids []string) {
	use := func(id string) {
		if !slices.Contains(ids, id) && !slices.Contains(settings.list("disabled_providers"), any(id)) {
			ids = append(ids, id)
		}
	}
	for _, model := range models {
		use(model.provider)
	}
	for _, id := range slices.Concat(settings.tree("provider").keys(), logins.keys()) {
		use(id)
	}
	for _, id := range catalog.keys() {
		for _, name := range catalog.list(id, "env") {
			if name, _ := name.(string); strings.HasSuffix(name, "_API_KEY") && p.getenv(name) != "" {
				use(id)
			}
		}
	}
	return ids
}

// opencodeFiles returns the paths of the settings in a folder.
func opencodeFiles(elem ...string) []string {
	dir := filepath.Join(elem...)
	return []string{filepath.Join(dir, "opencode.json"), filepath.Join(dir, "opencode.jsonc")}
}

func opencodeRead(p *planner, paths []string) (settings tree) {
	for _, path := range paths {
		settings = merge(settings, p.read(path))
	}
	return settings
}

// opencodePaths lists the user's and the project's files, weakest first.
func opencodePaths(p *planner) []string {
	global := filepath.Join(p.folder("XDG_CONFIG_HOME", ".config"), "opencode")
	paths := slices.Concat([]string{filepath.Join(global, "config.json")}, opencodeFiles(global), []string{p.path(p.getenv("OPENCODE_CONFIG"))})
	project := p.project()
	if off := p.getenv("OPENCODE_DISABLE_PROJECT_CONFIG"); off == "1" || off == "true" || p.UserOnly {
		project = nil
	}
	for _, dir := range slices.Backward(project) {
		paths = append(paths, opencodeFiles(dir)...)
	}
	for _, dir := range append(project, p.home()) {
		paths = append(paths, opencodeFiles(dir, ".opencode")...)
	}
	if dir := p.getenv("OPENCODE_CONFIG_DIR"); dir != "" {
		paths = append(paths, opencodeFiles(p.path(dir))...)
	}
	return paths
}

// opencodeKeep puts lasting settings in the strongest of the user's files, or else in a new one.
func opencodeKeep(p *planner, ours tree) {
	for _, path := range slices.Backward(opencodePaths(p)) {
		if p.file(path) != nil {
			p.keep(path, ours)
			return
		}
	}
	ours["$schema"] = "https://opencode.ai/config.json" // opencode would add it, and the file would then not be only ours
	p.keep(opencodeFiles(p.folder("XDG_CONFIG_HOME", ".config"), "opencode")[0], ours)
}

// opencodeCatalog returns the built-in providers, from opencode's copy of
// models.dev. Before its first download, those that lendeye knows stand in.
func opencodeCatalog(p *planner) tree {
	cached := filepath.Join(p.folder("XDG_CACHE_HOME", ".cache"), "opencode", "models.json")
	if catalog, err := decodeJSON(p.file(cmp.Or(p.path(p.getenv("OPENCODE_MODELS_PATH")), cached))); err == nil {
		return catalog
	}
	catalog := tree{}
	for _, id := range []string{"deepseek", "zai", "openrouter"} {
		known, _ := config.KnownByName(id)
		catalog[id] = tree{"api": known.BaseURL, "env": []any{known.KeyVar}}
	}
	for npm, sdk := range opencodeSDKs {
		if id, ok := strings.CutPrefix(npm, "@ai-sdk/"); ok && sdk.provider != "" {
			known, _ := config.KnownByName(sdk.provider)
			catalog[id] = tree{"npm": npm, "env": []any{known.KeyVar}}
		}
	}
	return catalog
}

type opencodeModel struct{ provider, name string }

// opencodeModels lists the models that the user has named, the starting one first.
func opencodeModels(p *planner, settings tree) (models []opencodeModel) {
	agent := cmp.Or(p.args.value("--agent"), settings.string("default_agent"), "build")
	names := []string{p.args.value("-m", "--model"), settings.string("agent", agent, "model"), settings.string("model")}
	state := p.read(p.folder("XDG_STATE_HOME", ".local/state"), "opencode", "model.json")
	for _, used := range slices.Concat(state.list("recent"), state.list("favorite")) {
		names = append(names, asTree(used).string("providerID")+"/"+asTree(used).string("modelID"))
	}
	for _, agent := range settings.tree("agent").keys() {
		names = append(names, settings.string("agent", agent, "model"))
	}
	for _, name := range append(names, settings.string("small_model")) {
		if provider, name, ok := strings.Cut(opencodeExpand(p, name), "/"); ok {
			models = append(models, opencodeModel{provider, name})
		}
	}
	return models
}

// opencodeUpstream returns where a provider's requests go, or "" if lendeye cannot tell.
func opencodeUpstream(p *planner, provider tree) (string, wire.Name) {
	sdk, ok := opencodeSDKs[cmp.Or(provider.string("npm"), openAICompatible)]
	known, _ := config.KnownByName(sdk.provider)
	upstream := opencodeExpand(p, cmp.Or(provider.string("options", "baseURL"), provider.string("api"), p.getenv(sdk.baseURLVar), known.URLs[string(sdk.wire)]))
	if !ok || strings.Contains(upstream, "{") {
		return "", sdk.wire
	}
	return upstream, sdk.wire
}

// opencodeExpand fills in {env:NAME}.
func opencodeExpand(p *planner, text string) string {
	before, rest, _ := strings.Cut(text, "{env:")
	name, after, ok := strings.Cut(rest, "}")
	if !ok {
		return text
	}
	return before + p.getenv(name) + opencodeExpand(p, after)
}
