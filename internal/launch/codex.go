package launch

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/lendeye/lendeye/internal/wire"
)

// codex is set up through -c. The user's own -c flags move in front of ours,
// because the last one wins.
func codex(p *planner) {
	home := p.folder("CODEX_HOME", ".codex")
	system := p.system("/etc/codex", "/etc/codex", `C:\ProgramData\OpenAI\Codex`)
	settings, managed := codexSettings(p, system, home), p.read(system, "managed_config.toml")
	for _, override := range p.args.take("-c", "--config") {
		p.add("-c", override)
		settings = merge(settings, codexOverride(override))
	}
	set := func(key string, value any) {
		quoted, _ := json.Marshal(value) // JSON's strings and lists are TOML's too
		p.add("-c", key+"="+string(quoted))
		p.setup.ours[key+"="+string(quoted)] = true
	}

	// A provider of its own keeps an OpenAI login from going to someone else.
	addProvider := func() {
		set("model_provider", server)
		set("model_providers."+server+".name", server)
		set("model_providers."+server+".base_url", p.route(p.Upstream, wire.Responses))
	}

	id := cmp.Or(managed.string("model_provider"), settings.string("model_provider"), "openai")
	provider := settings.tree("model_providers", id)
	switch {
	case managed.get("model_providers", id, "base_url") != nil, id == "openai" && managed["openai_base_url"] != nil,
		p.Model != nil && managed["model_provider"] != nil:
		p.failManaged()
	case p.args.has("--oss"):
		p.fail("--oss would bypass lendeye: leave it out, and pass the runtime's URL as in --upstream http://127.0.0.1:11434/v1")
	case p.Model != nil:
		p.dropModelFlag("--model", "-m")
		addProvider()
		set("model", p.Model.Name)
		if p.Model.Window > 0 {
			set("model_context_window", p.Model.Window)
		}
	case provider.string("base_url") != "":
		set("model_providers."+id+".base_url", p.route(cmp.Or(p.Upstream, provider.string("base_url")), wire.Responses))
	case p.Upstream != "":
		addProvider()
		if name := p.keyVar(); name != "" {
			set("model_providers."+server+".env_key", name)
		}
	case id == "openai":
		login := p.read(home, "auth.json")
		set("openai_base_url", p.route(p.orVendor(settings.string("openai_base_url"), codexOpenAI(p, login), len(login) > 0), wire.Responses))
	default:
		p.failNoUpstream()
	}

	// The user's catalog also holds system prompts, so all of it is copied.
	if path := settings.string("model_catalog_json"); path != "" {
		catalog := p.given("model_catalog_json", path)
		for _, model := range catalog.list("models") {
			if model := asTree(model); model.list("input_modalities") != nil {
				model["input_modalities"] = extend(model.list("input_modalities"), "image")
			}
		}
		set("model_catalog_json", p.write("codex-catalog.json", catalog.json()))
	}
	if p.MCPURL == "" {
		return
	}
	entry := "mcp_servers." + serverName(settings.tree("mcp_servers"))
	// For a model in its catalog it would hide the tools behind a search.
	set(entry+".omit_tools_from", []string{"deferred", "code_mode"})
	if p.MCPCommand != nil {
		set(entry+".command", p.MCPCommand[0])
		set(entry+".args", p.MCPCommand[1:])
		set(entry+".env_vars", append([]string{}, p.MCPEnv...))
		return
	}
	p.setenv("LENDEYE_MCP_TOKEN", p.MCPToken)
	set(entry+".url", p.MCPURL)
	set(entry+".bearer_token_env_var", "LENDEYE_MCP_TOKEN")
}

// codexSettings merges the system's and the user's files. A project's file is
// left out, so that a checkout cannot choose where the key goes.
func codexSettings(p *planner, system, home string) tree {
	settings := merge(p.read(system, "config.toml"), p.read(home, "config.toml"))
	if profile := p.args.value("-p", "--profile"); profile != "" {
		settings = merge(settings, p.read(home, profile+".config.toml"))
	}
	if path := settings.string("model_catalog_json"); path != "" && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
		settings["model_catalog_json"] = filepath.Join(home, path)
	}
	return settings
}

// codexOverride reads key=value as Codex does: as TOML, or else as a bare string.
func codexOverride(override string) tree {
	key, text, _ := strings.Cut(override, "=")
	var parsed struct{ Value any }
	if toml.Unmarshal([]byte("Value="+text), &parsed) != nil {
		parsed.Value = strings.TrimSpace(text)
	}
	t := tree{}
	t.set(parsed.Value, strings.Split(strings.TrimSpace(key), ".")...)
	return t
}

// codexOpenAI returns the built-in provider's base URL, which depends on the login.
func codexOpenAI(p *planner, login tree) string {
	if login["tokens"] != nil && login.string("auth_mode") != "apikey" && p.getenv("CODEX_API_KEY") == "" {
		return "https://chatgpt.com/backend-api/codex"
	}
	return "https://api.openai.com/v1"
}
