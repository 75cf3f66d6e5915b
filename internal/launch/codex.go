package launch

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/lendeye/lendeye/internal/wire"
)

// codex is set up for a run through -c. The user's own -c flags move in front of ours,
// because the last one wins.
func codex(p *planner) {
	home := p.folder("CODEX_HOME", ".codex")
	system := p.system("/etc/codex", "/etc/codex", `C:\ProgramData\OpenAI\Codex`)
	settings, managed := codexSettings(p, system, home), p.read(system, "managed_config.toml")
	for _, override := range p.args.take("-c", "--config") {
		p.add("-c", override)
		settings = merge(settings, codexOverride(override))
	}
	set := func(value any, path ...string) {
		if p.enabling {
			p.keep(filepath.Join(home, "config.toml"), nested(value, path...))
			return
		}
		override := strings.Join(path, ".") + "=" + string(encodeJSON(value)) // JSON's strings and lists are TOML's too
		p.add("-c", override)
		p.setup.ours[override] = true
	}

	// A provider of its own keeps an OpenAI login from going to someone else.
	addProvider := func() {
		set(server, "model_provider")
		set(server, "model_providers", server, "name")
		set(p.route(p.Upstream, wire.Responses), "model_providers", server, "base_url")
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
		set(p.Model.Name, "model")
		if p.Model.Window > 0 {
			set(p.Model.Window, "model_context_window")
		}
	case provider.string("base_url") != "":
		set(p.route(cmp.Or(p.Upstream, provider.string("base_url")), wire.Responses), "model_providers", id, "base_url")
	case p.Upstream != "":
		addProvider()
		if name := p.keyVar(); name != "" {
			set(name, "model_providers", server, "env_key")
		}
	case id == "openai":
		login := p.read(home, "auth.json")
		set(p.route(p.orVendor(settings.string("openai_base_url"), codexOpenAI(p, login), len(login) > 0), wire.Responses), "openai_base_url")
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
		set(p.write("codex-catalog.json", catalog.json()), "model_catalog_json")
	}
	p.refuseHTTPProxy()
	name := serverName(settings.tree("mcp_servers"))
	if p.MCPURL == "" && p.MCPCommand == nil {
		return
	}
	if name != server && p.enabling {
		p.warnOfOwnServer("codex", settings.tree("mcp_servers", server))
		return
	}
	if name != server && p.Records.has("codex") {
		set(false, "mcp_servers", server, "enabled") // or the model gets each tool twice
	}
	// For a model in its catalog it would hide the tools behind a search.
	set([]string{"deferred", "code_mode"}, "mcp_servers", name, "omit_tools_from")
	if p.MCPCommand != nil {
		set(p.MCPCommand[0], "mcp_servers", name, "command")
		set(p.MCPCommand[1:], "mcp_servers", name, "args")
		set(append([]string{}, p.MCPEnv...), "mcp_servers", name, "env_vars")
		return
	}
	p.setenv("LENDEYE_MCP_TOKEN", p.MCPToken)
	set(p.MCPURL, "mcp_servers", name, "url")
	set("LENDEYE_MCP_TOKEN", "mcp_servers", name, "bearer_token_env_var")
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
	return nested(parsed.Value, strings.Split(strings.TrimSpace(key), ".")...)
}

// codexOpenAI returns the built-in provider's base URL, which depends on the login.
func codexOpenAI(p *planner, login tree) string {
	if login["tokens"] != nil && login.string("auth_mode") != "apikey" && p.getenv("CODEX_API_KEY") == "" {
		return "https://chatgpt.com/backend-api/codex"
	}
	return "https://api.openai.com/v1"
}

// codexLosesProvider warns if undoing an edit takes away our provider, which Codex has noted in
// each conversation.
func codexLosesProvider(edit fileEdit) (warnings []string) {
	if after, _ := decode(edit.Path, edit.After); after.string("model_provider") == server {
		warnings = append(warnings, "Codex ties a conversation to its provider: resume one from while it was enabled with `lendeye run -m PROVIDER/MODEL -- codex resume ID`")
	}
	return warnings
}
