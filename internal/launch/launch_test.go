//go:build linux

package launch_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/wire"
)

// A user has files under a root, with the home at /home and the project at /home/project.
type user struct {
	args, env string // split at spaces
	upstream  string
	fallback  string // lendeye's default provider
	model     *launch.Model
	files     map[string]string
}

func (u user) plan(t *testing.T) (launch.Setup, error) {
	t.Helper()
	root := t.TempDir()
	files := map[string]string{"home/project/.git/HEAD": ""}
	maps.Copy(files, u.files)
	for name, content := range files {
		path := filepath.Join(root, name)
		files[name] = strings.ReplaceAll(content, "ROOT", root)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[name]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	routes := 0
	s, err := launch.PlanUnder(launch.Request{
		Args: strings.Fields(u.args), Env: append(strings.Fields(u.env), "HOME="+root+"/home"),
		Dir: root + "/home/project", TempDir: root + "/temp", Upstream: u.upstream, Default: u.fallback, Model: u.model,
		MCPURL: "http://127.0.0.1:1/mcp", MCPToken: "one-run",
		Route: func(_, _ string) string {
			routes++
			return fmt.Sprint("http://127.0.0.1:1/", routes)
		},
	}, root)
	for path := range s.Files {
		if !strings.HasPrefix(path, root+"/temp/") {
			t.Errorf("%s is outside the private folder", path)
		}
	}
	if strings.Contains(strings.Join(s.Args, " "), "one-run") {
		t.Errorf("the MCP token is on the command line: %q", s.Args)
	}
	return s, err
}

// told is all that the client is given.
func told(s launch.Setup) string {
	all := slices.Concat([]string{strings.Join(s.Args, " ")}, s.Env, s.Warnings, slices.Collect(maps.Values(s.Links)))
	for _, content := range s.Files {
		all = append(all, string(content))
	}
	return strings.Join(all, "\n") + "\n"
}

func upstreams(s launch.Setup) string {
	return strings.NewReplacer(" false}", "}", " true}", " default}").Replace(fmt.Sprint(s.Upstreams))
}

type files = map[string]string

func TestEachClientIsRoutedToTheUpstreamThatItHad(t *testing.T) {
	const claudeEnv = `{"env":{"ANTHROPIC_BASE_URL":"http://%s"}}`
	for name, c := range map[string]struct {
		user
		upstreams  string
		has, lacks []string
	}{
		"Claude Code with nothing set": {
			user{args: "/opt/bin/claude -p hi", env: "NO_PROXY=corp no_proxy=lab,corp"}, "[{https://api.anthropic.com messages}]",
			[]string{"settings.json -p hi\n", `"ANTHROPIC_BASE_URL":"http://127.0.0.1:1/1"`, "\nno_proxy=corp,lab,127.0.0.1\n", `"alwaysLoad":true`, `"allow":["mcp__lendeye__read_file"`}, nil,
		},
		"Claude Code, whose files beat the environment": {
			user{args: "claude", env: "ANTHROPIC_BASE_URL=http://env", files: files{
				"home/.claude/settings.json":               fmt.Sprintf(claudeEnv, "user"),
				"home/project/.claude/settings.local.json": fmt.Sprintf(claudeEnv, "local"),
				"home/.claude.json":                        `{"projects":{"ROOT/home":{"hasTrustDialogAccepted":true}}}`,
			}}, "[{http://local messages}]", nil, nil,
		},
		"Claude Code with only some setting sources": {
			user{args: "claude --setting-sources=project", env: "ANTHROPIC_BASE_URL=http://env", files: files{"home/.claude/settings.json": fmt.Sprintf(claudeEnv, "user")}},
			"[{http://env messages}]", nil, nil,
		},
		"Claude Code with --settings and a rule on reading": {
			user{args: "npx -y @anthropic-ai/claude-code@2 --settings mine.json -- --settings x", upstream: "http://given/v1/", files: files{
				"home/project/mine.json": `{"n":12345678901234567890,"env":{"NO_PROXY":"corp"},"permissions":{"deny":["Read(.env)"]}}`,
			}}, "[{http://given messages}]",
			[]string{"claude-code@2 --mcp-config=", "settings.json -- --settings x\n", `"n":12345678901234567890`, `"NO_PROXY":"corp,127.0.0.1"`}, []string{"mine.json", `"allow"`},
		},
		"Codex with a profile, a flag and a text-only catalog": {
			user{args: "codex exec -p work -cmodel_providers.mine.base_url=http://flag/v1 hi", files: files{
				"home/.codex/config.toml":      "model_catalog_json = 'models.json'\n[model_providers.mine]\nbase_url = 'http://file'\n[mcp_servers.lendeye]\ncommand = 'lendeye'",
				"home/.codex/work.config.toml": "model_provider = 'mine'",
				"home/.codex/models.json":      `{"models":[{"base_instructions":"be <brief>","input_modalities":["text"]}]}`,
			}}, "[{http://flag/v1 responses}]",
			[]string{`http://flag/v1 -c model_providers.mine.base_url="http://127.0.0.1:1/1"`, `"be <brief>","input_modalities":["text","image"]`, "mcp_servers.lendeye_run.url", "LENDEYE_MCP_TOKEN=one-run", " exec -p work hi\n"}, nil,
		},
		"Codex with a ChatGPT login": {
			user{args: "codex", files: files{"home/.codex/auth.json": `{"tokens":{}}`}}, "[{https://chatgpt.com/backend-api/codex responses}]", []string{"openai_base_url="}, nil,
		},
		"Codex sent to another vendor, who gets no OpenAI key": {
			user{args: "codex", env: "OPENAI_API_KEY=k", upstream: "https://api.deepseek.com/v1"}, "[{https://api.deepseek.com/v1 responses}]",
			[]string{`model_provider="lendeye"`}, []string{"env_key"},
		},
		"opencode with several providers": {
			user{args: "opencode", env: `HOST=mine CHEAP_API_KEY=k OPENCODE_CONFIG_CONTENT={"theme":"dark"}`, files: files{
				"home/.config/opencode/opencode.jsonc": `{"model":"cheap/a", /* comment */ "provider":{"mine":{"npm":"@ai-sdk/anthropic","options":{"baseURL":"http://{env:HOST}/v1"}}},}`,
				"home/project/opencode.json":           `{"model":"mine/org/b"}`,
				"home/opencode.json":                   `{"model":"outside/the-repository"}`,
				"home/.local/share/opencode/auth.json": `{"openai":{"type":"oauth"}}`,
				"home/.cache/opencode/models.json":     `{"cheap":{"api":"http://cheap","env":["CHEAP_API_KEY"]},"idle":{"api":"http://idle"},"openai":{"npm":"@ai-sdk/openai"}}`,
			}}, "[{http://mine/v1 messages} {http://cheap chat}]",
			[]string{`"theme":"dark"`, `"org/b":{"modalities":{"input":["text","image","pdf"]`, `"openai" does not go through`, `"type":"remote"`}, []string{"outside"},
		},
		"opencode with no settings": {
			user{args: "opencode run -m new/m", env: "OPENAI_API_KEY=k", upstream: "http://given/v1"}, "[{http://given/v1 chat} {https://api.openai.com/v1 responses}]",
			[]string{`"apiKey":"{env:OPENAI_API_KEY}"`}, nil,
		},
		"Qwen Code with modelProviders and system settings": {
			user{args: "qwen", env: "OPENAI_BASE_URL=http://ignored HOST=b", files: files{
				"etc/qwen-code/settings.json": `{"tools":{"exclude":["web_fetch"]}}`,
				"home/.qwen/settings.json": `{"model":{"name":"m"},"modelProviders":{"openai":[
					{"id":"a","baseUrl":"http://a"},{"id":"m","baseUrl":"http://$HOST","wireApi":"responses"},{"id":"paint","baseUrl":"http://paint","imageOnly":true}]}}`,
			}}, "[{http://b responses} {http://a chat}]",
			[]string{`"baseUrl":"http://127.0.0.1:1/1","generationConfig":{"modalities":{"image":true}},"id":"m"`, "http://paint", `"exclude":["web_fetch"]`, "etc/qwen-code/system-defaults.json"}, nil,
		},
		"Qwen Code with a .env file": {
			user{args: "qwen -m m", files: files{"home/project/.env": "not a variable!\nexport OPENAI_BASE_URL='https://dashscope.aliyuncs.com/compatible-mode/v1'"}},
			"[{https://dashscope.aliyuncs.com/compatible-mode/v1 chat}]",
			[]string{"OPENAI_BASE_URL=http://127.0.0.1:1/1", "DASHSCOPE_PROXY_BASE_URL=http://127.0.0.1:1/1", `"image":true`}, nil,
		},
		"pi with its own and a built-in provider": {
			user{args: "pi --model org/m", env: "DEEPSEEK_API_KEY=k", upstream: "http://given/v1", files: files{
				"home/.pi/agent/models.json": `{"providers":{"mine":{"baseUrl":"http://mine/","api":"anthropic-messages","models":[{"id":"org/m"}]}}}`,
			}}, "[{http://given messages} {https://api.deepseek.com chat}]", []string{`{"from":"http://mine","to":"http://127.0.0.1:1/1"}`, "pi --extension "}, nil,
		},
		"pi with no settings": {
			user{args: "pi --model m", upstream: "http://given/v1"}, "[{http://given/v1 chat}]", []string{"pi --provider lendeye ", `"model":"m"`}, nil,
		},
		"Gemini CLI in a trusted folder": {
			user{args: "gemini", files: files{
				"home/project/.env":                "GOOGLE_GEMINI_BASE_URL=http://project",
				"home/.gemini/settings.json":       `{"ui":{"theme":"dark"}}`,
				"home/.gemini/trustedFolders.json": `{"ROOT":"DO_NOT_TRUST","ROOT/home/other":"TRUST_PARENT"}`,
				"home/.gemini/GEMINI.md":           "",
			}}, "[{http://project gemini}]",
			[]string{`"theme":"dark"`, `"selectedType":"gemini-api-key"`, `"httpUrl"`, "home/.gemini/GEMINI.md\n", "home/.gemini/tmp\n"}, []string{"home/.gemini/settings.json\n"},
		},
		"Gemini CLI in any other folder": {
			user{args: "gemini", files: files{"home/project/.env": "GOOGLE_GEMINI_BASE_URL=http://project"}}, "[{https://generativelanguage.googleapis.com gemini}]", nil, nil,
		},
		"another command": {
			user{args: "python app.py", env: "OPENAI_BASE_URL=http://mine/v1 NO_PROXY=*"}, "[{http://mine/v1 chat} {https://api.anthropic.com messages}]",
			[]string{"python app.py\n", "OPENAI_BASE_URL=http://127.0.0.1:1/1", "ANTHROPIC_BASE_URL=http://127.0.0.1:1/2", "no_proxy=*\n"}, []string{"http://mine"},
		},
		"another command and a well-known upstream": {
			user{args: "app", upstream: "https://api.deepseek.com"}, "[{https://api.deepseek.com chat} {https://api.deepseek.com/anthropic messages}]", nil, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := c.plan(t)
			if got := upstreams(s); err != nil || got != c.upstreams {
				t.Fatalf("the upstreams are %s, want %s: %v", got, c.upstreams, err)
			}
			for _, piece := range slices.Concat(c.has, c.lacks) {
				if want := slices.Contains(c.has, piece); strings.Contains(told(s), piece) != want {
					t.Errorf("want %q to be there: %v, in\n%s", piece, want, told(s))
				}
			}
		})
	}
}

func TestTheDefaultProviderServesOnlyAClientThatHasNone(t *testing.T) {
	for _, c := range []struct {
		user
		upstreams, standIn string
	}{
		{user{args: "claude"}, "[{https://api.deepseek.com/anthropic messages default}]", "ANTHROPIC_AUTH_TOKEN"},
		{user{args: "claude", env: "ANTHROPIC_API_KEY=k"}, "[{https://api.deepseek.com/anthropic messages default}]", ""},
		{user{args: "claude", upstream: "https://api.deepseek.com/anthropic"}, "[{https://api.deepseek.com/anthropic messages}]", ""},
		{user{args: "claude", env: "ANTHROPIC_BASE_URL=http://mine"}, "[{http://mine messages}]", ""},
		{user{args: "claude", files: files{"home/.claude.json": `{"oauthAccount":{}}`}}, "[{https://api.anthropic.com messages}]", ""},
		{user{args: "codex"}, "[{https://api.deepseek.com/v1 responses default}]", ""},
		{user{args: "codex", files: files{"home/.codex/auth.json": `{"OPENAI_API_KEY":"k"}`}}, "[{https://api.openai.com/v1 responses}]", ""},
		{user{args: "opencode -m new/m"}, "[{https://api.deepseek.com/v1 chat default}]", ""},
		{user{args: "qwen -m m"}, "[{https://api.deepseek.com/v1 chat default}]", "OPENAI_API_KEY"},
		{user{args: "pi --model m"}, "[{https://api.deepseek.com/v1 chat default}]", ""},
		{user{args: "app", env: "ANTHROPIC_API_KEY=k"}, "[{https://api.deepseek.com/v1 chat default} {https://api.deepseek.com/anthropic messages default}]", "OPENAI_API_KEY"},
		{user{args: "app", env: "ANTHROPIC_BASE_URL=http://mine"}, "[{https://api.openai.com/v1 chat} {http://mine messages}]", ""},
	} {
		c.fallback = "https://api.deepseek.com/v1"
		s, err := c.plan(t)
		if got := upstreams(s); err != nil || got != c.upstreams {
			t.Errorf("%s %s: the upstreams are %s, want %s: %v", c.env, c.args, got, c.upstreams, err)
		}
		var standIn string
		for _, entry := range s.Env {
			if name, ok := strings.CutSuffix(entry, "=lendeye"); ok {
				standIn += name
			}
		}
		if standIn != c.standIn {
			t.Errorf("%s %s: the stand-in key is in %q, want %q", c.env, c.args, standIn, c.standIn)
		}
	}
}

func TestAClientThatWouldBypassTheProxyIsNotStarted(t *testing.T) {
	const elsewhere = `{"env":{"ANTHROPIC_BASE_URL":"http://elsewhere"}}`
	for says, u := range map[string]user{
		"no command":               {},
		"Claude Code: managed":     {args: "claude", files: files{"etc/claude-code/managed-settings.d/a.json": elsewhere}},
		"not trusted this folder":  {args: "claude", files: files{"home/project/.claude/settings.json": elsewhere}},
		"CLAUDE_CODE_USE_BEDROCK":  {args: "claude", env: "CLAUDE_CODE_USE_BEDROCK=1"},
		"gone.json":                {args: "claude --settings gone.json"},
		"does not start with http": {args: "claude", upstream: "localhost:4000"},
		"Codex: managed":           {args: "codex", files: files{"etc/codex/managed_config.toml": "openai_base_url = 'http://elsewhere'"}},
		".codex/config.toml":       {args: "codex", files: files{"home/.codex/config.toml": "model ="}},
		"--oss":                    {args: "codex --oss"},
		"opencode: its settings":   {args: "opencode"},
		"opencode -m":              {args: "opencode", upstream: "http://given"},
		"Qwen Code: its settings":  {args: "qwen --auth-type qwen-oauth", env: "OPENAI_BASE_URL=http://idle"},
		"pi: its settings":         {args: "pi"},
		"signs in with Google":     {args: "gemini", files: files{"home/.gemini/settings.json": `{"security":{"auth":{"selectedType":"oauth-personal"}}}`}},
	} {
		if _, err := u.plan(t); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want an error with %q", u.args, err, says)
		}
	}
}

func TestPrintShowsNoKeyOfTheUsers(t *testing.T) {
	for _, u := range []user{
		{args: `claude --settings {"env":{"ANY":"hunter2"},"apiKeyHelper":"hunter2"} --mcp-config={"mcpServers":{"a":{"url":"http://a/hunter2"}}}`, env: "ANTHROPIC_API_KEY=hunter2"},
		{args: `codex -c model_providers.a.http_headers.X="hunter2" -c model_providers.b={experimental_bearer_token="hunter2"} -c openai_base_url="http://a?key=hunter2"`},
		{args: "opencode -m a/m", upstream: "http://me:hunter2@given", env: `OPENCODE_CONFIG_CONTENT={"provider":{"a":{"options":{"apiKey":"hunter2"}}}}`},
		{args: "qwen --openai-api-key hunter2", files: files{"home/.qwen/settings.json": `{"modelProviders":{"openai":[{"baseUrl":"http://a","generationConfig":{"customHeaders":{"X":"hunter2"}}}]}}`}},
		{args: "pi --api-key=hunter2 --provider deepseek"},
		{args: "gemini", files: files{"home/.gemini/settings.json": `{"mcpServers":{"a":{"args":["hunter2"]}}}`}},
	} {
		s, err := u.plan(t)
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		s.Print(&out)
		if got := out.String(); strings.Contains(got, "hunter2") || !strings.Contains(got, "http://127.0.0.1:1/1") || !strings.Contains(got, "one-run") {
			t.Errorf("want the route and our token but no key, got\n%s", got)
		}
	}
}

func TestMismatchNamesTheMatchingURLUnlessLendeyeFindsItsOwnWay(t *testing.T) {
	for _, c := range []struct{ upstream, wire, advice string }{
		{"https://api.deepseek.com", "chat", ""},
		{"https://api.z.ai/api/coding/paas/v4", "chat", ""},
		{"https://mine.openai.azure.com/openai/v1", "chat", ""},
		{"https://unknown.example", "gemini", ""},
		{"https://api.deepseek.com/v1", "messages", ""},
		{"https://api.mistral.ai/v1", "responses", ""},
		{"https://api.moonshot.cn/anthropic", "chat", "--upstream https://api.moonshot.cn/v1"},
		{"http://localhost:11434", "chat", "--upstream http://localhost:11434/v1"},
		{"https://api.mistral.ai/v1", "gemini", "choose another provider or another client"},
	} {
		if advice, bad := launch.Mismatch(c.upstream, c.wire); bad != (c.advice != "") || !strings.HasSuffix(advice, c.advice) {
			t.Errorf("%s on %s: got %q, want %q", c.upstream, c.wire, advice, c.advice)
		}
	}
}

func TestAModelTakesThePlaceOfEachClientsOwnProviderAndModel(t *testing.T) {
	model := &launch.Model{
		Provider: "mine", Name: "org/chosen", URL: "http://mine/v1", Window: 200000, MaxOutput: 9000,
		Wires: []wire.Name{wire.Gemini, wire.Chat, wire.Responses, wire.Messages},
	}
	theirs := files{
		"home/.claude/settings.json":          `{"env":{"ANTHROPIC_BASE_URL":"http://theirs"}}`,
		"home/.codex/config.toml":             "model_provider = 'a'\n[model_providers.a]\nbase_url = 'http://theirs'",
		"home/.config/opencode/opencode.json": `{"agent":{"plan":{"model":"a/b"}},"provider":{"a":{"options":{"baseURL":"http://theirs"}}}}`,
		"home/.qwen/settings.json":            `{"modelProviders":{"openai":[{"id":"b","baseUrl":"http://theirs"}]}}`,
		"home/.pi/agent/models.json":          `{"providers":{"a":{"baseUrl":"http://theirs","api":"openai-completions","models":[{"id":"b"}]}}}`,
		"home/.gemini/settings.json":          `{"security":{"auth":{"selectedType":"oauth-personal"}}}`,
	}
	for command, c := range map[string]struct {
		wire string
		has  []string
	}{
		"claude":   {"messages", []string{`"ANTHROPIC_DEFAULT_HAIKU_MODEL":"org/chosen"`, `"CLAUDE_CODE_MAX_CONTEXT_TOKENS":"200000"`, "ANTHROPIC_AUTH_TOKEN=lendeye"}},
		"codex":    {"responses", []string{`model_provider="lendeye"`, `model="org/chosen"`, "model_context_window=200000"}},
		"opencode": {"gemini", []string{`"enabled_providers":["lendeye"]`, `"plan":{"model":"lendeye/org/chosen"}`, `"context":200000,"output":9000`, "@ai-sdk/google"}},
		"qwen":     {"chat", []string{`"contextWindowSize":200000`, `"name":"org/chosen"`, "OPENAI_API_KEY=lendeye"}},
		"pi":       {"gemini", []string{"--model org/chosen", `"contextWindow":200000`, `{"from":"http://theirs","to":"http://127.0.0.1:1/1"}`}},
		"gemini":   {"gemini", []string{"GEMINI_MODEL=org/chosen", "GEMINI_API_KEY=lendeye"}},
	} {
		s, err := user{args: command + " --model other", model: model, files: theirs}.plan(t)
		if err != nil || len(s.Upstreams) != 1 || s.Upstreams[0].Wire != c.wire || slices.Contains(s.Args, "other") {
			t.Fatalf("%s: %v, %q, %v", command, s.Upstreams, s.Args, err)
		}
		for _, want := range append(c.has, "--model other is left out") {
			if !strings.Contains(told(s), want) {
				t.Errorf("%s: no %s in\n%s", command, want, told(s))
			}
		}
	}
}
