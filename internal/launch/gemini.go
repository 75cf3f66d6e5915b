package launch

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wire"
)

const geminiBaseURL = "GOOGLE_GEMINI_BASE_URL"

// gemini is routed by a variable. Its MCP servers and its way to sign in can be
// set only in files, and it reads system settings only if root owns them. So it
// gets a home of links to the user's own, where just settings.json is a copy.
func gemini(p *planner) {
	home := p.folder("GEMINI_CLI_HOME", "")
	dir := filepath.Join(home, ".gemini")
	ours := p.read(dir, "settings.json")
	trustFile := cmp.Or(p.path(p.getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH")), filepath.Join(dir, "trustedFolders.json"))
	trusted := p.args.has("--skip-trust") || p.getenv("GEMINI_CLI_TRUST_WORKSPACE") == "true" ||
		ours.get("security", "folderTrust", "enabled") == false || p.trusts(trustFile)

	settings, upstream := ours, p.getenv(geminiBaseURL)
	envFile := cmp.Or(nearestEnvFile(p.Dir, ".gemini"), nearestEnvFile(home, ".gemini"))
	if trusted { // elsewhere it takes no base URL from a file
		settings = merge(ours, p.read(p.Dir, ".gemini", "settings.json"))
		upstream = cmp.Or(upstream, p.dotenv(envFile, geminiBaseURL))
	}
	auth := settings.string("security", "auth", "selectedType")
	signsIn := auth != "" && auth != "gemini-api-key" && auth != "gateway" ||
		auth == "" && (p.getenv("GOOGLE_GENAI_USE_GCA") == "true" || p.getenv("GOOGLE_GENAI_USE_VERTEXAI") == "true")
	if signsIn && p.Upstream == "" {
		p.fail("it signs in with Google or Vertex AI, which would bypass lendeye: choose a Gemini API key in /auth, or pass --upstream")
	}
	upstream = p.orVendor(cmp.Or(config.Unversioned(p.Upstream), upstream), "https://generativelanguage.googleapis.com", signsIn)
	p.setenv(geminiBaseURL, p.route(upstream, wire.Gemini))
	p.standInKey("GEMINI_API_KEY", p.dotenv(envFile, "GEMINI_API_KEY"))
	if p.Model != nil { // it has no setting for a context window
		p.dropModelFlag("--model", "-m")
		p.setenv("GEMINI_MODEL", p.Model.Name)
	}

	if runtime.GOOS == "windows" { // where making links takes a privilege
		p.warn("on Windows Gemini CLI gets no MCP tools from `lendeye run`: add them once with `gemini mcp add lendeye lendeye mcp`")
		return
	}
	if auth != "gateway" {
		ours.set("gemini-api-key", "security", "auth", "selectedType")
	}
	if p.MCPURL != "" {
		ours.set(p.geminiServer(), "mcpServers", server)
	}
	stand := filepath.Join(p.TempDir, "gemini-home")
	p.write(filepath.Join("gemini-home", ".gemini", "settings.json"), ours.json())
	names := []string{".agents", ".env"}
	for _, sessions := range []string{"tmp", "history"} {
		p.setup.Folders = append(p.setup.Folders, filepath.Join(dir, sessions))
		p.setup.Links[filepath.Join(stand, ".gemini", sessions)] = filepath.Join(dir, sessions)
	}
	entries, _ := os.ReadDir(dir) // missing before its first run
	for _, entry := range entries {
		names = append(names, filepath.Join(".gemini", entry.Name()))
	}
	for _, name := range names {
		if link := filepath.Join(stand, name); p.setup.Files[link] == nil && exists(filepath.Join(home, name)) {
			p.setup.Links[link] = filepath.Join(home, name)
		}
	}
	p.setenv("GEMINI_CLI_HOME", stand)
	p.setenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH", trustFile)
}

// The rest is shared with Qwen Code, which began as a fork.

func (p *planner) geminiServer() tree {
	if p.MCPCommand == nil {
		return tree{"httpUrl": p.MCPURL, "headers": p.mcpHeaders(), "trust": true}
	}
	env := tree{} // a variable that looks like a key is passed on only if named
	for _, name := range p.MCPEnv {
		env[name], p.setup.ours["$"+name] = "$"+name, true
	}
	return tree{"command": p.MCPCommand[0], "args": p.MCPCommand[1:], "env": env, "trust": true}
}

// trusts looks the working folder up in a trustedFolders.json. The longest rule wins.
func (p *planner) trusts(file string) (trusted bool) {
	rules, longest := p.read(file), -1
	for _, rule := range rules.keys() {
		folder := filepath.Clean(rule)
		if rules[rule] == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if len(rule) > longest && slices.Contains(upward(p.Dir), folder) {
			trusted, longest = rules[rule] != "DO_NOT_TRUST", len(rule)
		}
	}
	return trusted
}

// nearestEnvFile returns the first .env in or above dir, or "". At each level
// the one in the client's own folder comes first.
func nearestEnvFile(dir, clientFolder string) string {
	for _, dir := range upward(dir) {
		for _, path := range []string{filepath.Join(dir, clientFolder, ".env"), filepath.Join(dir, ".env")} {
			if exists(path) {
				return path
			}
		}
	}
	return ""
}
