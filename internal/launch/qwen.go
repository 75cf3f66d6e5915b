package launch

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wire"
)

// qwenProtocols are Qwen Code's auth types that take a base URL.
var qwenProtocols = map[string]struct {
	wire                         wire.Name
	baseURLVar, modelVar, keyVar string
}{
	"openai":           {wire.Chat, openAIBaseURL, "OPENAI_MODEL", "OPENAI_API_KEY"},
	"openai-responses": {wire.Responses, openAIBaseURL, "OPENAI_MODEL", "OPENAI_API_KEY"},
	"anthropic":        {wire.Messages, anthropicBaseURL, "ANTHROPIC_MODEL", "ANTHROPIC_API_KEY"},
}

// qwen is set up through its system settings, the only layer above the user's.
// Ours stands in for the real one, so it starts as a copy.
func qwen(p *planner) {
	system := p.path(cmp.Or(p.getenv("QWEN_CODE_SYSTEM_SETTINGS_PATH"),
		filepath.Join(p.system("/etc/qwen-code", "/Library/Application Support/QwenCode", `C:\ProgramData\qwen-code`), "settings.json")))
	defaults := p.path(cmp.Or(p.getenv("QWEN_CODE_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json")))
	ours := p.read(system)
	settings, getenv := qwenSettings(p, p.read(defaults), ours)

	if p.Model != nil {
		qwenOnly(p, ours)
	} else {
		qwenRoutes(p, ours, settings, getenv)
	}
	if len(p.setup.Upstreams) == 0 {
		p.failNoUpstream()
		return
	}
	// It tells DashScope by its host, and only then asks for prompt caching.
	if known, _ := config.KnownByURL(p.setup.Upstreams[0].URL); known.Name == "dashscope" {
		p.setenv("DASHSCOPE_PROXY_BASE_URL", p.routes[p.setup.Upstreams[0]])
	}

	if p.MCPURL != "" {
		ours.set(p.geminiServer(), "mcpServers", server)
		ours.set(extend(ours.list("tools", "visible"), mcpTools("mcp__"+server+"__")...), "tools", "visible")
	}
	p.setenv("QWEN_CODE_SYSTEM_DEFAULTS_PATH", defaults)
	p.setenv("QWEN_CODE_SYSTEM_SETTINGS_PATH", p.write("qwen-settings.json", ours.json()))
}

// qwenOnly makes the Model the only one that there is.
func qwenOnly(p *planner, ours tree) {
	p.dropModelFlag("--model", "-m")
	p.args.take("--auth-type", "--openai-base-url")
	for auth, protocol := range qwenProtocols {
		if protocol.wire != p.wire {
			continue
		}
		entry := qwenEntry{tree{"id": p.Model.Name, "envKey": protocol.keyVar}, p.wire}
		if p.Model.Window > 0 {
			entry.set(p.Model.Window, "generationConfig", "contextWindowSize")
		}
		route := entry.route(p, p.Upstream, p.getenv)
		ours["modelProviders"] = tree{auth: []any{entry.tree}}
		ours.set(p.Model.Name, "model", "name")
		ours.set(route, "model", "baseUrl")
		p.setenv(protocol.baseURLVar, route)
		p.standInKey(protocol.keyVar)
		p.add("--auth-type=" + auth)
	}
}

// qwenRoutes routes the model that it starts with, and each in modelProviders.
func qwenRoutes(p *planner, ours, settings tree, getenv func(string) string) {
	auth := qwenAuth(p, settings, getenv)
	p.add("--auth-type=" + auth)
	protocol := qwenProtocols[auth]
	model := cmp.Or(p.args.value("-m", "--model"), settings.string("model", "name"), getenv(protocol.modelVar), getenv("QWEN_MODEL"))
	upstream := cmp.Or(sdkBase(p.Upstream, protocol.wire), last(p.args.take("--openai-base-url")),
		getenv(protocol.baseURLVar), os.Expand(settings.string("security", "auth", "baseUrl"), getenv))

	// A model in modelProviders ignores the base URL and the generationConfig outside it.
	entries := qwenEntries(settings)
	chosen := qwenChoice(entries, model, protocol.wire, settings.string("model", "baseUrl"))
	switch {
	case chosen >= 0:
		ours.set(entries[chosen].route(p, p.Upstream, getenv), "model", "baseUrl")
	case upstream != "":
		p.setenv(protocol.baseURLVar, p.route(upstream, protocol.wire))
		p.standInKey(protocol.keyVar, getenv(protocol.keyVar), settings.string("security", "auth", "apiKey"))
		ours.set(true, "model", "generationConfig", "modalities", "image")
	case model != "":
		p.failNoUpstream()
	}
	for i, entry := range entries {
		if i != chosen {
			entry.route(p, "", getenv)
		}
	}
	if len(entries) > 0 {
		ours["modelProviders"] = settings["modelProviders"]
	}
}

// qwenAuth takes the auth type out of the flags, or else finds it as Qwen Code does.
func qwenAuth(p *planner, settings tree, getenv func(string) string) string {
	auth := cmp.Or(last(p.args.take("--auth-type")), settings.string("security", "auth", "selectedType"))
	switch _, routable := qwenProtocols[auth]; {
	case routable:
		return auth
	case auth == "" && getenv("OPENAI_API_KEY") == "" && getenv("ANTHROPIC_MODEL") != "":
		return "anthropic"
	case auth != "" && p.Upstream == "":
		p.failNoUpstream()
	}
	return "openai"
}

// qwenSettings returns the settings in force, and the environment with .env files applied.
func qwenSettings(p *planner, defaults, system tree) (settings tree, getenv func(string) string) {
	dir := p.folder("QWEN_HOME", ".qwen")
	layers := []tree{defaults, p.read(dir, "settings.json"), system}
	envFiles := []string{filepath.Join(dir, ".env"), filepath.Join(p.home(), ".env")}
	if merge(layers...).get("security", "folderTrust", "enabled") != true || p.trusts(filepath.Join(dir, "trustedFolders.json")) {
		layers = slices.Insert(layers, 2, p.read(p.Dir, ".qwen", "settings.json"))
		envFiles = slices.Insert(envFiles, 0, nearestEnvFile(p.Dir, ".qwen"))
	}
	settings = merge(layers...)
	for _, layer := range layers {
		if providers := layer["modelProviders"]; providers != nil {
			settings["modelProviders"] = providers // replaced, not merged
		}
	}
	return settings, func(name string) string {
		value := p.getenv(name)
		for _, path := range envFiles {
			value = cmp.Or(value, p.dotenv(path, name))
		}
		return cmp.Or(value, settings.string("env", name))
	}
}

// A qwenEntry is a chat model in modelProviders that has a base URL.
type qwenEntry struct {
	tree
	wire wire.Name
}

func qwenEntries(settings tree) (entries []qwenEntry) {
	for _, id := range settings.tree("modelProviders").keys() {
		protocol, ok := qwenProtocols[cmp.Or(settings.string("providerProtocol", id), id)]
		for _, entry := range settings.list("modelProviders", id) {
			e := qwenEntry{asTree(entry), protocol.wire}
			if e.string("wireApi") == "responses" {
				e.wire = wire.Responses
			}
			if ok && e.string("baseUrl") != "" && e.get("imageOnly") != true && e.get("realtimeOnly") != true {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// qwenChoice finds a model's entry, or -1. Several may share its id.
func qwenChoice(entries []qwenEntry, model string, w wire.Name, baseURL string) int {
	for _, fits := range []func(qwenEntry) bool{
		func(e qwenEntry) bool { return e.string("baseUrl") == baseURL },
		func(e qwenEntry) bool { return e.wire == w },
		func(qwenEntry) bool { return true },
	} {
		if i := slices.IndexFunc(entries, func(e qwenEntry) bool { return e.string("id") == model && fits(e) }); i >= 0 {
			return i
		}
	}
	return -1
}

// route changes the entry in place. PDFs stay off, because then Qwen Code
// extracts their text itself.
func (e qwenEntry) route(p *planner, upstream string, getenv func(string) string) string {
	if upstream = cmp.Or(sdkBase(upstream, e.wire), os.Expand(e.string("baseUrl"), getenv)); upstream == "" {
		return ""
	}
	e.set(p.route(upstream, e.wire), "baseUrl")
	e.set(true, "generationConfig", "modalities", "image")
	return e.string("baseUrl")
}
