//go:build linux

package launch_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/launch"
)

const proxyURL = "http://127.0.0.1:8787"

// A home is a user's, whose clients can be enabled.
type home struct {
	t       *testing.T
	dir     string
	records launch.Records
}

func newHome(t *testing.T, all files) home {
	h := home{t, t.TempDir(), launch.RecordsIn(t.TempDir())}
	for name, content := range all {
		h.write(name, content)
	}
	return h
}

func (h home) write(name, content string) {
	path := filepath.Join(h.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o640)); err != nil {
		h.t.Fatal(err)
	}
}

func (h home) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(h.dir, name))
	return string(content)
}

// all returns every folder, link and file, with its mode and content.
func (h home) all() files {
	all := files{}
	_ = filepath.Walk(h.dir, func(path string, info fs.FileInfo, _ error) error {
		content, _ := os.ReadFile(path)
		all[strings.TrimPrefix(path, h.dir)] = info.Mode().String() + " " + string(content)
		return nil
	})
	return all
}

func (h home) request(u user) launch.Request {
	return launch.Request{
		Args: strings.Fields(u.args), Env: append(strings.Fields(u.env), "HOME="+h.dir), Dir: h.dir + "/project",
		Upstream: u.upstream, Default: u.fallback, Records: h.records, MCPCommand: []string{"/my bin/lendeye", "mcp"},
		Route: func(string, string) string { return "http://run" },
	}
}

func (h home) tryEnable(u user, ready error) (launch.Result, error) {
	return launch.EnableUnder(h.records, h.request(u), proxyURL, func() error { return ready }, h.dir)
}

// enable returns where the client's first route leads.
func (h home) enable(u user) launch.Route {
	h.t.Helper()
	if _, err := h.tryEnable(u, nil); err != nil {
		h.t.Fatal(err)
	}
	routes, err := h.records.Routes(u.args)
	if err != nil {
		h.t.Fatal(err)
	}
	return routes[0]
}

func (h home) disable(command string) launch.Result {
	h.t.Helper()
	result, err := h.records.Disable(command)
	if err != nil {
		h.t.Fatal(err)
	}
	return result
}

func TestEnablingKeepsTheUpstreamAndDisablingLeavesNoTrace(t *testing.T) {
	for name, c := range map[string]struct {
		user
		to         string
		has, lacks []string
	}{
		"Claude Code with no files": {
			user{args: "claude", env: "ANTHROPIC_BASE_URL=http://shell ANTHROPIC_AUTH_TOKEN=its-key"}, "{http://shell messages false}",
			[]string{`"command": "/my bin/lendeye"`, `"--client"`, "-rw------- {"}, []string{"its-key", "NO_PROXY", "permissions"},
		},
		"Claude Code in a project with its own settings, behind an HTTP proxy": {
			user{args: "claude", env: "HTTPS_PROXY=http://corp NO_PROXY=lab", files: files{
				".claude/settings.json":         `{"env":{"ANTHROPIC_BASE_URL":"http://user"},"permissions":{"deny":["Read(.env)"]}}`,
				".claude.json":                  `{"mcpServers":{"lendeye":{"command":"mine"}}}`,
				"project/.claude/settings.json": `{"env":{"ANTHROPIC_BASE_URL":"http://project"}}`,
			}}, "{http://user messages false}", []string{`"NO_PROXY": "lab,127.0.0.1"`, `{"command":"mine"}`}, []string{"mcp__lendeye", "/my bin"},
		},
		"Claude Code with only lendeye's default provider": {
			user{args: "claude", fallback: "http://main/v1"}, "{http://main messages true}", []string{`"ANTHROPIC_AUTH_TOKEN": "lendeye"`}, nil,
		},
		"Codex with a provider and a text-only catalog": {
			user{args: "codex", files: files{
				".codex/config.toml": "model_provider = 'a.b'\nmodel_catalog_json = 'm.json'\n[model_providers.'a.b']\nbase_url = 'http://mine/v1' # why\nenv_key = 'K'",
				".codex/m.json":      `{"models":[{"input_modalities":["text"]}]}`,
			}}, "{http://mine/v1 responses false}", []string{"\" # why\nenv_key = 'K'", "codex-catalog.json", "\n[mcp_servers.lendeye]\n"}, []string{"http://mine"},
		},
		"Codex with a ChatGPT login": {
			user{args: "codex", files: files{".codex/auth.json": `{"tokens":{}}`}}, "{https://chatgpt.com/backend-api/codex responses false}", []string{"openai_base_url = "}, nil,
		},
		"Codex sent elsewhere": {
			user{args: "codex", env: "OPENAI_API_KEY=k", upstream: "http://given/v1", files: files{".codex/config.toml": ""}}, "{http://given/v1 responses false}",
			[]string{`model_provider = "lendeye"`, `env_key = "OPENAI_API_KEY"`}, nil,
		},
		"opencode with two files": {
			user{args: "opencode", files: files{
				".config/opencode/opencode.json":  `{"model":"mine/m","provider":{"mine":{"options":{"baseURL":"http://mine/v1"}}}}`,
				".config/opencode/opencode.jsonc": "{\n  // mine\n}",
			}}, "{http://mine/v1 chat false}", []string{"// mine\n  \"mcp\"", `"image"`, `{"baseURL":"http://mine/v1"}`}, []string{"$schema"},
		},
		"opencode with only a key": {
			user{args: "opencode", env: "DEEPSEEK_API_KEY=its-key"}, "{https://api.deepseek.com/v1 chat false}", []string{"$schema"}, []string{"its-key"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t, c.files)
			before := h.all()
			route := h.enable(c.user)
			after := h.all()
			text := fmt.Sprint(after)
			if found, _, err := h.records.Find(route.URL + "/v1/x"); fmt.Sprint(found.To) != c.to || err != nil {
				t.Errorf("%s leads to %v: %v", route.URL, found.To, err)
			}
			for _, want := range append(c.has, route.URL) {
				if !strings.Contains(text, want) {
					t.Errorf("no %q in %s", want, text)
				}
			}
			for _, unwanted := range c.lacks {
				if strings.Contains(text, unwanted) {
					t.Errorf("%q in %s", unwanted, text)
				}
			}
			if h.enable(c.user); !maps.Equal(h.all(), after) {
				t.Errorf("enabling again made %s of %s", h.all(), after)
			}
			r := h.request(c.user)
			r.Upstream, r.UserOnly = "", true
			if run, err := launch.PlanUnder(r, h.dir); err != nil || upstreams(run) != upstreams(launch.Setup{Upstreams: []launch.Upstream{route.To}}) || len(run.Bypassed) > 0 {
				t.Errorf("a run would go to %v, and the client by itself straight to %v: %v", run.Upstreams, run.Bypassed, err)
			}
			if warnings := h.disable(c.args).Warnings; (len(warnings) > 0) != (c.upstream != "") {
				t.Errorf("disabling warned %q", warnings)
			}
			if !maps.Equal(h.all(), before) || len(h.records.Commands()) > 0 {
				t.Errorf("disabling left %s of %s", h.all(), before)
			}
			if _, _, err := h.records.Find(route.URL); err == nil {
				t.Error("the route is still there")
			}
		})
	}
}

func TestAnAnthropicLoginGoesOnlyWhereTheUserSentItForEveryTerminal(t *testing.T) {
	const shell = "ANTHROPIC_BASE_URL=http://other"
	named := files{".claude/settings.json": `{"env":{"ANTHROPIC_BASE_URL":"http://other"}}`}
	for name, c := range map[string]struct {
		user
		goes bool
	}{
		"named in the shell":           {user{args: "claude", env: shell}, false},
		"opencode, named in the shell": {user{args: "opencode", env: shell + " ANTHROPIC_API_KEY=k"}, false},
		"lendeye's default provider":   {user{args: "claude", fallback: "http://main/v1"}, false},
		"a name like Anthropic's":      {user{args: "claude", env: "ANTHROPIC_BASE_URL=https://api.anthropic.com.example"}, false},
		"Anthropic by default":         {user{args: "claude"}, true},
		"Anthropic in the shell":       {user{args: "claude", env: "ANTHROPIC_BASE_URL=https://api.anthropic.com/v1"}, true},
		"named in the settings":        {user{args: "claude", env: shell, files: named}, true},
		"given":                        {user{args: "claude", env: shell, upstream: "http://other"}, true},
	} {
		h := newHome(t, c.files)
		first := h.enable(c.user)
		c.upstream, c.env = "", strings.TrimPrefix(c.env, shell) // and again in another terminal
		for _, route := range []launch.Route{first, h.enable(c.user)} {
			for _, login := range []http.Header{
				{"Authorization": {"Bearer sk-ant-oat01-x"}},
				{"Authorization": {"Bearer its-key"}, "X-Api-Key": {"sk-ant-oat01-x"}},
			} {
				if err := route.Admit(login); (err == nil) != c.goes {
					t.Errorf("%s: %v gave %v", name, login, err)
				}
			}
			if err := route.Admit(http.Header{"Authorization": {"Bearer its-key"}}); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestEnablingWarnsOfAKeyInTheShellAndOfAServerThatLacksItsClient(t *testing.T) {
	for _, c := range []struct {
		user
		says string
	}{
		{user{args: "claude", env: "ANTHROPIC_AUTH_TOKEN=k"}, "only in this shell's ANTHROPIC_AUTH_TOKEN"},
		{user{args: "claude", env: "ANTHROPIC_API_KEY=k"}, "only in this shell's ANTHROPIC_API_KEY"},
		{user{args: "claude", env: "ANTHROPIC_AUTH_TOKEN=k", files: files{".claude/settings.json": `{"env":{"ANTHROPIC_AUTH_TOKEN":"k"}}`}}, ""},
		{user{args: "codex", files: files{".codex/config.toml": "mcp_servers.lendeye.args = ['mcp']"}}, "lendeye mcp --client codex"},
		{user{args: "codex", files: files{".codex/config.toml": "mcp_servers.lendeye.args = ['mcp', '--client', 'codex']"}}, ""},
	} {
		result, err := newHome(t, c.files).tryEnable(c.user, nil)
		if said := strings.Join(result.Warnings, ""); err != nil || !strings.Contains(said, c.says) || c.says == "" && said != "" {
			t.Errorf("%+v: %q, %v", c.user, said, err)
		}
	}
}

func TestALinkedFileIsEditedInItsPlaceAndKeepsItsMode(t *testing.T) {
	h := newHome(t, files{"dotfiles/codex.toml": "openai_base_url = 'http://mine'\n", ".codex/auth.json": "{}"})
	if err := os.Symlink("../dotfiles/codex.toml", h.dir+"/.codex/config.toml"); err != nil {
		t.Fatal(err)
	}
	before := h.all()
	route := h.enable(user{args: "codex"})
	if now := h.all(); now["/.codex/config.toml"][0] != 'L' || now["/dotfiles/codex.toml"][:11] != before["/dotfiles/codex.toml"][:11] || !strings.Contains(h.read("dotfiles/codex.toml"), route.URL) {
		t.Errorf("enabling made %s", now)
	}
	if h.disable("codex"); !maps.Equal(h.all(), before) {
		t.Errorf("disabling left %s", h.all())
	}
}

func TestEnablingAgainKeepsTheUpstreamUntilTheUserChangesIt(t *testing.T) {
	const settings = ".claude/settings.json"
	h := newHome(t, files{settings: `{"theme":"dark"}`})
	step := func(u user, want string) launch.Route {
		t.Helper()
		u.args = "claude"
		route := h.enable(u)
		if route.To.URL != want || !strings.Contains(h.read(settings), route.URL) {
			t.Fatalf("%+v leads to %s, with %s", u, route.To.URL, h.read(settings))
		}
		return route
	}
	first := step(user{env: "ANTHROPIC_BASE_URL=http://shell"}, "http://shell")
	step(user{}, "http://shell")
	step(user{env: "ANTHROPIC_BASE_URL=" + first.URL}, "http://shell") // as in a shell that the client started
	second := step(user{upstream: "http://given"}, "http://given")
	if step(user{}, "http://given") != second || second.URL == first.URL {
		t.Error("a running session would lose its route, or have its key sent to another provider")
	}
	if run, _ := launch.PlanUnder(h.request(user{args: "claude", env: "ANTHROPIC_BASE_URL=http://other"}), h.dir); !strings.Contains(told(run), "in this shell is ignored") {
		t.Errorf("no warning in %q", run.Warnings)
	}
	h.write(settings, strings.Replace(h.read(settings), second.URL, "http://by-hand", 1))
	step(user{}, "http://by-hand")
	h.write(settings, strings.Replace(h.read(settings), "dark", "light", 1))
	if result := h.disable("claude"); result.Files[1].Kind != launch.Reverted || h.read(settings) != `{"theme":"light", "env": {"ANTHROPIC_BASE_URL":"http://by-hand"}}` {
		t.Errorf("%v left %s", result.Files, h.read(settings))
	}
}

func TestAClientThatCannotBeEnabledIsLeftAsItWas(t *testing.T) {
	const claudeEnv = `{"env":{"ANTHROPIC_BASE_URL":"%s"}}`
	for says, u := range map[string]user{
		"only claude, codex, opencode": {args: "qwen"},
		"cannot understand":            {args: "claude", files: files{".claude.json": `{"a":`}},
		"managed settings":             {args: "claude", files: files{"etc/claude-code/managed-settings.json": fmt.Sprintf(claudeEnv, "http://corp")}},
		"would go through two":         {args: "claude", files: files{".claude/settings.json": fmt.Sprintf(claudeEnv, "http://localhost:8787/p/main")}},
		"already points at":            {args: "claude", env: "ANTHROPIC_BASE_URL=http://127.0.0.1:40000/" + strings.Repeat("A", 26) + "/0"},
		"has no record of":             {args: "claude", files: files{".claude/settings.json": fmt.Sprintf(claudeEnv, proxyURL+launch.RoutePrefix+"claude/GONE")}},
		"add 127.0.0.1 to NO_PROXY":    {args: "codex", env: "http_proxy=http://corp no_proxy=localhost"},
		"would override":               {args: "opencode", env: `OPENCODE_CONFIG_CONTENT={"provider":{"a":{"api":"http://a"}}}`},
		"is a directory":               {args: "codex", files: files{".codex/config.toml/x": ""}},
		"no proxy":                     {args: "codex"},
	} {
		h := newHome(t, u.files)
		before := h.all()
		if _, err := h.tryEnable(u, errors.New("no proxy")); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%+v: %v, want %q", u, err, says)
		}
		if !maps.Equal(h.all(), before) || len(h.records.Commands()) > 0 {
			t.Errorf("%+v was changed to %s", u, h.all())
		}
	}
}

func TestAFileThatChangesDuringEnablingIsNotOverwritten(t *testing.T) {
	h := newHome(t, nil)
	_, err := launch.EnableUnder(h.records, h.request(user{args: "claude"}), proxyURL, func() error {
		h.write(".claude/settings.json", `{"new":1}`)
		return nil
	}, h.dir)
	if err == nil || h.read(".claude/settings.json") != `{"new":1}` || h.read(".claude.json") != "" || len(h.records.Commands()) > 0 {
		t.Errorf("%v, and it left %s", err, h.all())
	}
}

func TestABrokenFileIsNotDisabledUntilItIsFixed(t *testing.T) {
	h := newHome(t, nil)
	h.enable(user{args: "codex"})
	good := h.read(".codex/config.toml")
	h.write(".codex/config.toml", good+"broken")
	if _, err := h.records.Disable("codex"); err == nil || !strings.Contains(err.Error(), "config.toml, so fix it first") {
		t.Fatal(err)
	}
	h.write(".codex/config.toml", good+"\n[projects.'/a']\ntrust_level = 'trusted'\n")
	if h.disable("codex"); h.read(".codex/config.toml") != "[projects.'/a']\ntrust_level = 'trusted'\n" {
		t.Errorf("it left %q", h.read(".codex/config.toml"))
	}
}

func TestTheResumeCommandKeepsTheModelAndFoldersAndNoKey(t *testing.T) {
	header := http.Header{"X-Claude-Code-Session-Id": {"id-1"}, "Session-Id": {"id-2"}, "X-Session-Id": {"--odd; id"}}
	for args, want := range map[string]string{
		"claude --add-dir a b --model=m -r old -p hi":                         "claude --resume id-1 --model m --add-dir a --add-dir b",
		`npx -y @anthropic-ai/claude-code --settings {"env":{"A":"its-key"}}`: `npx -y @anthropic-ai/claude-code --resume id-1 --settings {"env":{"A":"REDACTED"}}`,
		"codex exec -p work -c a.token=its-key --add-dir a hi":                "codex resume id-2 -p work -c a.token=REDACTED --add-dir a",
		"opencode -m a/b":                  "opencode --continue -m a/b",
		"gemini --include-directories a,b": "gemini --resume latest --include-directories a --include-directories b",
		"python agent.py":                  "",
	} {
		s, err := user{args: args, upstream: "http://given", env: "GEMINI_API_KEY=k"}.plan(t)
		if got := strings.Join(s.Resume(s.Conversation(header)), " "); err != nil || got != want {
			t.Errorf("%s: got %q, %v", args, got, err)
		}
	}
}

func TestOnlyTheAddedFoldersThatExistAreListed(t *testing.T) {
	h := newHome(t, files{"a/x": "", "b/x": "", "c/x": "", "project/x": ""})
	got := launch.Folders(h.request(user{args: "claude --add-dir ../a ~/b missing x -p ../c -- --add-dir ../c"}))
	if want := fmt.Sprintf("[%s/a %[1]s/b]", h.dir); fmt.Sprint(got) != want {
		t.Errorf("got %s", got)
	}
}
