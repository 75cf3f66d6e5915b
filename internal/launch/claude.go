package launch

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wire"
)

const anthropicBaseURL, anthropicToken, anthropicKey = "ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"

// claude is routed for a run through --settings, because "env" in any settings file beats
// the real environment. Only the last --settings counts, so ours holds the user's.
func claude(p *planner) {
	given := p.given("--settings", last(p.args.take("--settings")))
	statePath := filepath.Join(p.folder("CLAUDE_CONFIG_DIR", ""), ".claude.json")
	state := p.read(statePath)
	layers, managed := append(claudeFiles(p, state), given), claudeManaged(p)
	settings := merge(merge(layers...), managed)
	theirs := settings.tree("env")
	getenv := func(name string) string { return cmp.Or(theirs.string(name), p.getenv(name)) }

	if managed.string("env", anthropicBaseURL) != "" {
		p.failManaged()
	}
	for _, cloud := range []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"} {
		if on := getenv(cloud); on == "1" || on == "true" {
			p.fail("%s makes it ignore %s, so it would bypass lendeye: unset it, and pass -m or --upstream", cloud, anthropicBaseURL)
		}
	}
	loggedIn := state["oauthAccount"] != nil || getenv("CLAUDE_CODE_OAUTH_TOKEN") != ""
	upstream := p.orVendor(cmp.Or(config.Unversioned(p.Upstream), getenv(anthropicBaseURL)), "https://api.anthropic.com", loggedIn)
	claudeIgnoresShell(p, upstream)
	route := p.route(upstream, wire.Messages)
	p.standInKey(anthropicToken, getenv(anthropicToken), getenv(anthropicKey), settings.string("apiKeyHelper"))
	p.setenv(anthropicBaseURL, route)
	env := tree{anthropicBaseURL: route}
	if !p.enabling || hasHTTPProxy(getenv) || getenv("HTTPS_PROXY")+getenv("https_proxy") != "" {
		noProxy := p.noProxy(theirs.string("NO_PROXY"), theirs.string("no_proxy"))
		env["NO_PROXY"], env["no_proxy"] = noProxy, noProxy
	}
	if p.Model != nil {
		env = merge(env, claudeModel(p))
	} else if p.Upstream != "" && theirs.string(anthropicToken) == server { // the stand-in that enabling wrote is not for this upstream
		env[anthropicToken] = p.getenv(anthropicToken)
	}
	ours := merge(given, tree{"env": env})

	// Without alwaysLoad the tools hide behind a search.
	var entry tree
	if p.MCPCommand != nil {
		entry = tree{"command": p.MCPCommand[0], "args": p.MCPCommand[1:], "alwaysLoad": true}
	} else if p.MCPURL != "" {
		entry = tree{"type": "http", "url": p.MCPURL, "headers": p.mcpHeaders(), "alwaysLoad": true}
	}
	// Both tools read paths. A lasting approval would hold in every project, whatever its rules.
	if entry != nil && !p.enabling && !slices.ContainsFunc(append(layers, managed), claudeGuardsReads) {
		ours.set(extend(ours.list("permissions", "allow"), mcpTools("mcp__"+server+"__")...), "permissions", "allow")
	}
	mcp := nested(entry, "mcpServers", server)
	if p.enabling {
		for _, name := range p.setup.changed {
			ours.set(lookup(p.setup.Env, name), "env", name)
		}
		p.keep(filepath.Join(p.folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"), ours)
		if state.get("mcpServers", server) == nil {
			p.keep(statePath, mcp)
		} else {
			p.warnOfOwnServer("claude", state.tree("mcpServers", server))
		}
		claudeKeyInShell(p, settings)
		return
	}
	if entry != nil { // without "=" the flag swallows the prompt
		p.add("--mcp-config=" + p.write("claude-mcp.json", mcp.json()))
	}
	p.add("--settings=" + p.write("claude-settings.json", ours.json()))
}

// claudeIgnoresShell warns of a base URL in the shell that an enabled route overrides, since the
// key that goes with it is not overridden.
func claudeIgnoresShell(p *planner, upstream string) {
	shell := strings.TrimRight(p.getenv(anthropicBaseURL), "/")
	if route, _, err := p.Records.Find(upstream); err == nil && shell != "" && shell != upstream && shell != route.To.URL {
		p.warn("%s in this shell is ignored: Claude Code is enabled for %s. To change that, run `lendeye enable claude --upstream URL`",
			anthropicBaseURL, config.RedactURL(route.To.URL))
	}
}

// claudeKeyInShell warns that the route will outlast the shell, and the key that goes with it will not.
func claudeKeyInShell(p *planner, settings tree) {
	if cmp.Or(settings.string("env", anthropicToken), settings.string("env", anthropicKey), settings.string("apiKeyHelper")) != "" {
		return
	}
	for _, name := range []string{anthropicToken, anthropicKey} {
		if p.getenv(name) != "" {
			p.warn("the key is only in this shell's %s, and is not copied. Without it Claude Code falls back on its Anthropic login: "+
				"set it in your shell's profile, or under \"env\" in Claude Code's settings.json", name)
			return
		}
	}
}

// claudeModel returns the variables that give every role to the Model.
func claudeModel(p *planner) tree {
	p.dropModelFlag("--model")
	env := tree{anthropicToken: server, anthropicKey: ""}
	for _, role := range []string{
		"ANTHROPIC_MODEL", "CLAUDE_CODE_SUBAGENT_MODEL", "ANTHROPIC_SMALL_FAST_MODEL",
		"ANTHROPIC_DEFAULT_HAIKU_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL",
	} {
		env[role] = p.Model.Name
	}
	if p.Model.Window > 0 {
		env["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = strconv.Itoa(p.Model.Window)
	}
	p.setenv(anthropicKey, "") // or it asks whether to use that key
	return env
}

// claudeFiles returns the user's and the project's settings, weakest first.
func claudeFiles(p *planner, state tree) []tree {
	dir := p.folder("CLAUDE_CONFIG_DIR", ".claude")
	trusted := p.args.has("-p", "--print") || slices.ContainsFunc(upward(p.Dir), func(dir string) bool {
		return state.get("projects", filepath.ToSlash(dir), "hasTrustDialogAccepted") == true
	})
	sources := "user,project,local"
	if p.UserOnly {
		sources = "user"
	} else if scratch := p.args; len(scratch.take("--setting-sources")) > 0 {
		sources = p.args.value("--setting-sources")
	}
	layers := []tree{{"env": state["env"]}}
	for _, file := range []struct{ source, path string }{
		{"user", filepath.Join(dir, "settings.json")},
		{"project", filepath.Join(p.Dir, ".claude", "settings.json")},
		{"local", filepath.Join(p.Dir, ".claude", "settings.local.json")},
	} {
		if !strings.Contains(sources, file.source) {
			continue
		}
		layer := p.read(file.path)
		if layer.string("env", anthropicBaseURL) != "" && filepath.Dir(file.path) != dir && !trusted && p.Upstream == "" {
			p.fail("%s would send your key to %s, and you have not trusted this folder yet: run claude here once by itself, or pass --upstream",
				file.path, config.RedactURL(layer.string("env", anthropicBaseURL)))
		}
		layers = append(layers, layer)
	}
	return layers
}

func claudeManaged(p *planner) tree {
	dir := p.system("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
	managed := p.read(dir, "managed-settings.json")
	dropIns, _ := filepath.Glob(filepath.Join(dir, "managed-settings.d", "*.json")) // the pattern is valid
	for _, path := range dropIns {
		managed = merge(managed, p.read(path))
	}
	return managed
}

// claudeGuardsReads reports a rule on reading files, which tools that are
// approved in advance would get around.
func claudeGuardsReads(settings tree) bool {
	rules := slices.Concat(settings.list("permissions", "deny"), settings.list("permissions", "ask"))
	return slices.ContainsFunc(rules, func(rule any) bool {
		text, _ := rule.(string)
		return strings.HasPrefix(text, "Read")
	})
}
