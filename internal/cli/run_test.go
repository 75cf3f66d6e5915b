//go:build unix

package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/cli"
	"github.com/lendeye/lendeye/internal/fake"
)

// A runClient is a shell script named claude. It hands over what it was given and
// waits, so that the test can make its requests.
type runClient struct {
	route, page, mcp, token string
	stderr                  output
	end                     func() (status int)
}

const runScript = `#!/bin/sh
{ echo "$ANTHROPIC_BASE_URL"; cat "${1#--mcp-config=}"; echo; echo ready; } > given
until [ -e end ]; do sleep 0.02; done
`

// runHome gives the command and its client empty homes and a working folder, and
// returns the log's path.
func runHome(t *testing.T, settings string) (log string) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	for _, name := range []string{"ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_HOME"} {
		t.Setenv(name, "")
	}
	return filepath.Join(filepath.Dir(newHome(t, settings)), "run.log")
}

func runStart(t *testing.T, log string, flags ...string) *runClient {
	t.Helper()
	if err := os.WriteFile("claude", []byte(runScript), 0o700); err != nil {
		t.Fatal(err)
	}
	c, done := new(runClient), make(chan int, 1)
	go func() {
		done <- cli.Run(t.Context(), append(append([]string{"run"}, flags...), "--", "./claude"), nil, io.Discard, &c.stderr)
	}()
	c.end = sync.OnceValue(func() int {
		writeFile(t, "end", nil)
		return <-done
	})
	t.Cleanup(func() { c.end() })
	var given []byte
	for !strings.HasSuffix(string(given), "ready\n") {
		select {
		case status := <-done:
			done <- status
			t.Fatalf("it ended with %d: %s", status, &c.stderr)
		case <-time.After(5 * time.Millisecond):
			given, _ = os.ReadFile("given")
		}
	}
	lines := strings.Split(string(given), "\n")
	var tools struct {
		MCPServers map[string]struct {
			URL     string
			Headers map[string]string
		}
	}
	if err := json.Unmarshal([]byte(lines[1]), &tools); err != nil {
		t.Fatal(err)
	}
	server := tools.MCPServers["lendeye"]
	c.route, c.mcp, c.token = lines[0], server.URL, strings.TrimPrefix(server.Headers["Authorization"], "Bearer ")
	logged, _ := os.ReadFile(log)
	c.page = regexp.MustCompile(`page=(\S+)`).FindStringSubmatch(string(logged))[1]
	return c
}

func (c *runClient) turn(t *testing.T, parts ...fake.Part) {
	t.Helper()
	serveTurn(t, c.route, "callers-key", parts...)
}

// runProvider returns a fake that takes only the caller's key, and settings that
// name its eyes and hold no key.
func runProvider(t *testing.T) (p *fake.Provider, url, settings string) {
	p = &fake.Provider{Models: map[string]fake.Model{"coder": {Blind: true}, "vision": {}}, Keys: []string{"callers-key"}}
	url = fake.Start(t, p)
	return p, url, fmt.Sprintf(`
[providers.main]
base_url = "%s/v1"
models.coder.vision = false
models.vision = { vision = true, price = { input = 100, output = 100 } }
[eyes]
models = ["main/vision"]
ocr = false
`, url)
}

func TestRunSumsUpDistinctPicturesInOneLine(t *testing.T) {
	p, url, settings := runProvider(t)
	log := runHome(t, settings)
	c := runStart(t, log, "--upstream", url)
	red, broken := fake.PNG(96, 64, 0xff0000), fake.ImageAs("image/png", []byte("\x89PNG\r\n\x1a\nbroken"))
	c.turn(t, fake.Image(red), broken)
	c.turn(t, fake.Image(red), broken, fake.Image(fake.PNG(96, 64, 0xff)))

	wantIn(t, p.Calls(fake.Turn)[1].Text, fake.Shows(red))
	line := `^lendeye: 3 pictures: 2 described, 1 noted; 2 side calls cost \$0\.\d*[1-9]\d* \(log: .*run\.log\)\n` +
		`lendeye: to resume through lendeye: lendeye run --upstream ` + url + ` -- ./claude --continue\n$`
	if status := c.end(); status != 0 || !regexp.MustCompile(line).MatchString(c.stderr.String()) {
		t.Errorf("it ended with %d and said: %s", status, &c.stderr)
	}
	logged, _ := os.ReadFile(log)
	wantIn(t, string(logged), "described=2")
	if info, err := os.Stat(log); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(string(logged), "callers-key") {
		t.Errorf("want an owner-only log without the key: %v\n%s", err, logged)
	}
}

func TestRunEndsBySayingWhyANamedEyeFailed(t *testing.T) {
	p, url, settings := runProvider(t)
	p.Script = func(c fake.Call) *fake.Reply {
		if c.Model == "seer" {
			return &fake.Reply{Status: http.StatusUnauthorized}
		}
		return nil
	}
	c := runStart(t, runHome(t, settings), "--upstream", url, "--eyes", "upstream/seer")
	c.turn(t, fake.Image(fake.PNG(96, 64, 0xff0000)))
	c.end()
	wantIn(t, c.stderr.String(), "failing eye upstream/seer: HTTP 401 (auth); give its provider a key")
}

func TestRunLendsTheCallersKeyToASecondLook(t *testing.T) {
	p, url, settings := runProvider(t)
	c := runStart(t, runHome(t, settings), "--upstream", url)
	look := func(source string) string {
		_, text := serveCall(t, http.MethodPost, c.mcp, c.token, serveToolCall("understand_media", "source", source))
		return text
	}
	blue, red := fake.PNG(96, 64, 0xff), fake.PNG(96, 64, 0xff0000)
	c.turn(t, fake.Text("no picture yet"))
	wantIn(t, look(writeFile(t, "blue.png", blue)), fake.Shows(blue))
	wantIn(t, look(writeFile(t, filepath.Join(t.TempDir(), "far.png"), red)), "outside")

	c.turn(t, fake.Image(red))
	id := regexp.MustCompile(`id="?(\w+)`).FindStringSubmatch(p.Calls(fake.Turn)[1].Text)
	if id == nil {
		t.Fatalf("no id in %s", p.Calls(fake.Turn)[1].Text)
	}
	wantIn(t, look(id[1]), fake.Shows(red))
}

func TestRunOpensNothingToThoseWithoutItsSecrets(t *testing.T) {
	p, settings := serveProvider(t)
	c := runStart(t, runHome(t, settings))
	base, list := strings.TrimSuffix(c.mcp, "/mcp"), []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	routes := strings.TrimSuffix(c.route, "/0")
	for _, r := range []struct {
		method, url, key string
		want             int
	}{
		{"POST", c.mcp, c.token, 200}, {"GET", c.page, "", 200}, {"GET", c.page + "lendeye/requests", "", 200}, {"GET", c.page + "metrics", "", 200},
		{"POST", c.mcp, "", 401}, {"POST", c.mcp, c.token[1:], 401}, {"POST", c.mcp, filepath.Base(routes), 401},
		{"POST", c.page + "mcp", "", 404}, {"GET", routes + "/lendeye/requests", "", 404}, {"POST", routes + "/1/v1/messages", "", 404},
		{"GET", base + "/", "", 404}, {"GET", base + "/lendeye/requests", "", 404},
		{"POST", base + "/v1/messages", "", 404}, {"POST", base + "/p/main/v1/messages", "", 404},
	} {
		if status, text := serveCall(t, r.method, r.url, r.key, list); status != r.want {
			t.Errorf("%s %s got %d, want %d: %s", r.method, r.url, status, r.want, text)
		}
	}
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, c.route+"/v1/messages", nil)
	req.Header.Set("Origin", "https://example.com")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	if resp.StatusCode != http.StatusForbidden || len(p.Calls(fake.Turn)) > 0 {
		t.Errorf("a web page got %d, and the provider %d turns", resp.StatusCode, len(p.Calls(fake.Turn)))
	}
}

func TestRunFallsBackOnTheDefaultProviderAndSaysSo(t *testing.T) {
	p, settings := serveProvider(t)
	c := runStart(t, runHome(t, settings))
	c.turn(t, fake.Text("hello"))
	if call := p.Calls(fake.Turn)[0]; call.Key != "providers-secret-key" || call.Path != "/v1/chat/completions" {
		t.Errorf("the provider got %s with the key %q", call.Path, call.Key)
	}
	c.end()
	wantIn(t, c.stderr.String(), "your default provider, main", "no pictures; no side calls")
}

func TestRunWithAModelSendsItEveryRequestWithItsProvidersKeyAlone(t *testing.T) {
	p := &fake.Provider{ChatOnly: true}
	log := runHome(t, fmt.Sprintf("[providers.keyed]\nbase_url = %q\napi_key = 'providers-key'\n[providers.open]\nbase_url = %[1]q", fake.Start(t, p)))
	for provider, key := range map[string]string{"keyed": "providers-key", "open": ""} {
		t.Run(provider, func(t *testing.T) {
			t.Chdir(t.TempDir())
			c := runStart(t, log, "-m", provider+"/org/chosen")
			p.Reset()
			for _, w := range []string{"messages", "responses", "chat"} {
				path, body := fake.Request(w, "claude-haiku", fake.User(fake.Text("hello")))
				if status, text := serveCall(t, http.MethodPost, c.route+path, "callers-key", body); status != http.StatusOK {
					t.Errorf("%s got %d: %s", w, status, text)
				}
			}
			serveCall(t, http.MethodGet, c.route+"/v1/models", "callers-key", nil)
			for _, call := range p.Calls() {
				if call.Key != key || call.Purpose == fake.Turn && call.Model != "org/chosen" || !strings.HasPrefix(call.Path, "/v1/") {
					t.Errorf("%s was for %q with the key %q", call.Path, call.Model, call.Key)
				}
			}
			c.end()
			wantIn(t, c.stderr.String(), "the context window of "+provider+"/org/chosen is not known")
		})
	}
}

func TestRunPassesOnTheExitStatusAndWarnsOfSilence(t *testing.T) {
	runHome(t, "")
	for script, want := range map[string]int{"exit 0": 0, "exit 7": 7, "kill -TERM $$": 143} {
		_, stderr, status := lendeye(t, "", "run", "sh", "-c", script)
		if status != want || !strings.Contains(stderr, "no request came through") {
			t.Errorf("%q ended with %d, want %d: %s", script, status, want, stderr)
		}
	}
}

func TestRunSaysWhyItCannotStart(t *testing.T) {
	runHome(t, "[providers.mistral]\n[providers.mine]\nbase_url = 'http://127.0.0.1:1'\nmodels.m.context_window = 9000")
	t.Setenv("ZAI_API_KEY", "")
	for args, want := range map[string]struct {
		status int
		says   string
	}{
		"run":                                 {1, "name the client"},
		"run -- ./absent":                     {127, "cannot find ./absent"},
		"run --upstream localhost:1 -- ./app": {1, "--upstream must be"},
		"run -- ./opencode":                   {1, "pass --upstream"},
		"run --upstream https://api.deepseek.com/anthropic -- ./qwen": {127, "use --upstream https://api.deepseek.com/v1"},
		"run -m glm -- ./claude":            {1, "is not PROVIDER/MODEL"},
		"run -m zai/glm -- ./claude":        {1, "set ZAI_API_KEY"},
		"run -m mistral/m -- ./claude":      {1, "set api_key in [providers.mistral]"},
		"run -m mine/m -- ./gemini":         {1, "Gemini CLI cannot use mine/m"},
		"run -m mine/m --print -- ./claude": {1, "leave out --upstream and --print"},
	} {
		_, stderr, status := lendeye(t, "", strings.Fields(args)...)
		if status != want.status || !strings.Contains(stderr, want.says) || strings.Contains(stderr, "came through") {
			t.Errorf("%s ended with %d: %s", args, status, stderr)
		}
	}
}

func TestRunLeavesNoFilesButABoundedLog(t *testing.T) {
	log, temp := runHome(t, ""), t.TempDir()
	t.Setenv("TMPDIR", temp)
	for range 3 {
		writeFile(t, log, make([]byte, 2<<20))
		lendeye(t, "", "run", "true")
	}
	logs, _ := filepath.Glob(log + "*")
	left, _ := os.ReadDir(temp)
	if info, err := os.Stat(log); err != nil || info.Size() > 4096 || len(logs) != 2 || len(left) > 0 {
		t.Errorf("the logs are %q and it left %v: %v", logs, left, err)
	}
}

func TestRunPrintsASetUpWithoutKeys(t *testing.T) {
	t.Setenv("EYES_KEY", "hunter2")
	log := runHome(t, "[providers.eyes]\nbase_url = 'http://127.0.0.1:1'\napi_key = '${EYES_KEY}'")
	stdout, stderr, status := lendeye(t, "", "run", "--print", "--eyes", "eyes/m", "--upstream", "http://127.0.0.1:2/v1", "--", "codex", "exec", "it's")
	wantIn(t, stdout, "\nlendeye serve --listen 127.0.0.1:8787 --eyes eyes/m --upstream http://127.0.0.1:2/v1\n",
		`base_url="http://127.0.0.1:8787"`, `.args=["mcp","--eyes","eyes/m"]`, `"EYES_KEY"`, ` exec 'it'\''s'`)
	if _, err := os.Stat(log); status != 0 || stderr != "" || strings.Contains(stdout, "hunter2") || err == nil {
		t.Errorf("it ended with %d, started a log or showed a key:\n%s%s", status, stdout, stderr)
	}
}

func TestRunPrintsTheSecretOnlyForAClientThatUsesTheProxysTools(t *testing.T) {
	runHome(t, "")
	t.Setenv("PI_CODING_AGENT_DIR", "")
	for client, want := range map[string]bool{"pi": true, "claude": false, "codex": false} {
		stdout, stderr, _ := lendeye(t, "", "run", "--print", "--upstream", "http://127.0.0.1:2/v1", "--", client, "--model", "m")
		if strings.Contains(stdout, pageLine(t, "--secret")) != want {
			t.Errorf("%s:\n%s%s", client, stdout, stderr)
		}
	}
}
