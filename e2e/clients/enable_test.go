package clients_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
)

// resumes go on with the latest conversation of each client that can be enabled.
var resumes = map[string]string{
	"claude":   `claude --model text-model -c -p`,
	"codex":    `codex exec --skip-git-repo-check -m text-model resume --last`,
	"opencode": `opencode run -m mine/text-model -c`,
}

func eachClientToEnable(t *testing.T, test func(*testing.T, client)) {
	for _, c := range clients {
		if resumes[c.name] != "" {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				test(t, c)
			})
		}
	}
}

// enable enables a client where there is no service manager, and starts the proxy as it is told to.
func (u *user) enable(line, moreSettings string) *rig.Process {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		u.t.Fatal(err)
	}
	l.Close()
	u.write(files{"lendeye/config.toml": fmt.Sprintf("listen = '%s'\n", l.Addr()) + moreSettings + u.settings})
	_, serve, found := strings.Cut(u.sh(line), "keep it running:\n")
	if !found {
		u.t.Fatal("it did not say how to start the proxy")
	}
	proxy, _ := rig.Start(u.t, u.env, "sh", "-c", "exec "+serve)
	return proxy
}

func (u *user) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(u.home, name))
	return string(content)
}

func TestAnEnabledClientTakesPicturesAndResumesAndIsRestored(t *testing.T) {
	eachClientToEnable(t, func(t *testing.T, c client) {
		tool := fake.ToolCall{Name: c.mcp + "read_file", Arguments: `{"path":"notes.txt"}`}
		u := newUser(t, c.read, tool, c.lookAgain())
		u.env = append(u.env, "MY_KEY=dummy")
		u.write(c.settings)
		u.write(files{"project/notes.txt": "the word is quince"})
		proxy := u.enable("lendeye enable "+c.name, "")

		if c.name == "claude" { // as the user would answer its question
			c.ask += " --allowedTools mcp__lendeye"
		}
		u.sh(c.ask)
		turn := u.lastTurn()
		wantIn(t, turn.Text, u.reading(redSize), u.reading(blueSize), u.reading(cornerSize), "call "+c.lookAgain().Name+" ", "the word is quince")
		wantIn(t, turn.Path, "/mine/")
		u.sh(resumes[c.name] + ` "And once more?"`)
		wantIn(t, u.lastTurn().Text, "What is this?", u.reading(redSize), "And once more?")

		// With the lasting proxy gone, a request that passed both would fail.
		proxy.Kill()
		wantIn(t, u.sh("! lendeye service status"), "where no proxy of yours is running")
		wantIn(t, u.sh("lendeye run -- "+resumes[c.name]+` "And through run?"`), "2 described")
		turn = u.lastTurn()
		wantIn(t, turn.Text, u.reading(redSize), "And through run?")
		if tools := slices.DeleteFunc(turn.Tools, func(name string) bool { return !strings.Contains(name, "understand_media") }); len(tools) != 1 {
			t.Errorf("under run the model was offered %q", tools)
		}

		u.sh("lendeye disable " + c.name)
		for name, content := range c.settings {
			if now := u.read(name); now != u.expand(content) {
				t.Errorf("%s is now %s", name, now)
			}
		}
		if state := u.read(".claude.json"); strings.Contains(state, `"lendeye"`) || c.name == "claude" && state == "" {
			t.Errorf("Claude Code's own state is now %s", state)
		}
		u.blind.Reset()
		u.sh(resumes[c.name] + ` "And alone?" || true`)
		if !slices.ContainsFunc(u.blind.Calls(fake.Turn), func(call fake.Call) bool { return strings.Contains(call.Text, "And alone?") }) {
			t.Error("the disabled client did not reach its provider")
		}
	})
}

func TestAnEnabledClaudeCodeAsksBeforeTheToolsReadAFileThatAProjectDenies(t *testing.T) {
	t.Parallel()
	u := newUser(t, fake.ToolCall{Name: claude.mcp + "read_file", Arguments: `{"path":"secret.txt"}`},
		fake.ToolCall{Name: claude.mcp + "understand_media", Arguments: `{"source":"secret.txt"}`})
	u.write(claude.settings)
	u.write(files{"project/secret.txt": "the word is quince", "project/.claude/settings.json": `{"permissions":{"deny":["Read(./secret.txt)"]}}`})
	u.enable("lendeye enable claude", "")
	u.sh(claude.ask)
	if turn := u.lastTurn(); turn.ToolResults != 2 || strings.Contains(turn.Text, "quince") || !strings.Contains(tail(turn.Text), "permission") {
		t.Errorf("after %d tool results the model was told:\n%s", turn.ToolResults, tail(turn.Text))
	}
}

func TestAnEnabledClaudeCodeKeepsItsLoginFromTheProviderOfAnotherShell(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.enable("ANTHROPIC_BASE_URL=<URL> ANTHROPIC_AUTH_TOKEN=dummy lendeye enable claude", "")
	for _, start := range []string{"", "lendeye run -- "} {
		wantIn(t, u.sh("! CLAUDE_CODE_OAUTH_TOKEN=sk-ant-oat01-dummy "+start+claude.ask), "did not send your Anthropic login")
	}
	for _, call := range u.blind.Calls() {
		if strings.Contains(fmt.Sprint(call.Header), "sk-ant-oat") {
			t.Errorf("%s got the login", call.Path)
		}
	}
}

func TestAClientWithNoSettingsIsEnabledForAChatOnlyDefaultProvider(t *testing.T) {
	eachClientToEnable(t, func(t *testing.T, c client) {
		u := newUser(t)
		u.blind.ChatOnly = true
		if c.name == "opencode" { // it has to be told a model
			u.write(files{".config/opencode/opencode.json": `{"model":"mine/text-model"}`})
		}
		u.enable("lendeye enable "+c.name, "default_provider = 'main'\n[providers.main]\nbase_url = '<URL>/v1'\napi_key = 'dummy'\nwires = ['chat']\n")
		u.sh(c.ask)
		wantIn(t, u.lastTurn().Text, u.reading(redSize))
		u.sh("lendeye disable " + c.name)
		if left := u.read(".claude/settings.json") + u.read(".codex/config.toml") + u.read(".config/opencode/opencode.json"); strings.Contains(left, "lendeye") {
			t.Errorf("it left %s", left)
		}
		if c.name == "codex" { // as disable advises, since the conversation's provider is gone
			u.sh("lendeye run -m main/text-model -- " + resumes[c.name] + ` "And once more?"`)
			wantIn(t, u.lastTurn().Text, u.reading(redSize), "And once more?")
		}
	})
}

func TestTheLastLineOfARunResumesThatConversationThroughLendeye(t *testing.T) {
	// Without a terminal, each client needs some more words.
	for _, c := range []struct {
		client
		from, to, prompt string
	}{
		{claude, "", "", " -p 'And once more?'"},
		{codex, "codex resume", "codex exec --skip-git-repo-check resume", " 'And once more?'"},
		{clients[2], "opencode --session", "opencode run --session", " 'And once more?'"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.env = append(u.env, c.env)
			run := "lendeye run --upstream " + c.upstream + " -- "
			line := regexp.MustCompile(`to resume through lendeye: (.*)\n$`).FindStringSubmatch(u.sh(run + c.ask))
			if line == nil {
				t.Fatal("there is no line to resume with")
			}
			u.sh(run + strings.Replace(c.ask, "What is this?", "Something else.", 1))
			u.sh(strings.Replace(line[1], c.from, c.to, 1) + c.prompt)
			wantIn(t, u.lastTurn().Text, "What is this?", u.reading(redSize), "And once more?")
		})
	}
}

func TestTheToolsReadInAnAddedFolder(t *testing.T) {
	for _, c := range []client{claude, codex} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, fake.ToolCall{Name: c.mcp + "read_file", Arguments: `{"path":"../more/notes.txt"}`})
			u.write(files{"more/notes.txt": "the word is quince"})
			u.sh(c.env + " lendeye run --upstream " + c.upstream + " -- " + c.ask + " --add-dir ../more")
			wantIn(t, u.lastTurn().Text, "the word is quince")
		})
	}
}
