//go:build linux

package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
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

// An enableUser has Claude Code set up for a blind provider, and no service manager.
type enableUser struct {
	provider           *fake.Provider
	listen, state, bin string
	file, original     string // Claude Code's settings
}

func freeAddress(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

func newEnableUser(t *testing.T) enableUser {
	p, url, settings := runProvider(t)
	u := enableUser{provider: p, listen: freeAddress(t), bin: t.TempDir(), original: fmt.Sprintf(`{"env":{"ANTHROPIC_BASE_URL":%q}}`, url)}
	u.state = filepath.Dir(runHome(t, fmt.Sprintf("listen = '%s'\n%s[providers.spare]\nbase_url = '%s/spare'\napi_key = '${SPARE_KEY}'", u.listen, settings, url)))
	for name, value := range map[string]string{"PATH": u.bin, "SPARE_KEY": "the-spare-key", "CLAUDE_CONFIG_DIR": t.TempDir(), "XDG_CONFIG_HOME": "", "OPENCODE_CONFIG": ""} {
		t.Setenv(name, value)
	}
	u.file = writeFile(t, filepath.Join(os.Getenv("CLAUDE_CONFIG_DIR"), "settings.json"), []byte(u.original))
	return u
}

func (u enableUser) settings() string {
	content, _ := os.ReadFile(u.file)
	return string(content)
}

func (u enableUser) route() string {
	return regexp.MustCompile(`http://[^"]+`).FindString(u.settings())
}

// withManager adds a systemctl that has the service started in this process.
func (u enableUser) withManager(t *testing.T) {
	const script = "#!/bin/sh\n[ \"$1\" != start ] || echo > \"$0.started\"\n"
	if err := os.WriteFile(filepath.Join(u.bin, "systemctl"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var manager sync.WaitGroup
	manager.Go(func() {
		for ctx.Err() == nil {
			if time.Sleep(5 * time.Millisecond); os.Remove(filepath.Join(u.bin, "systemctl.started")) == nil {
				cli.Run(ctx, []string{"service", "run", u.state}, nil, io.Discard, io.Discard)
			}
		}
	})
	t.Cleanup(func() {
		cancel()
		manager.Wait()
	})
}

func TestWithNoServiceManagerAnEnabledClientWorksThroughServe(t *testing.T) {
	u := newEnableUser(t)
	wantIn(t, exits(t, 0, "enable", "claude"), "Changed "+u.file, "there is no service manager", "keep it running:\n  lendeye serve\n")
	wantIn(t, exits(t, 1, "service", "status"), "Claude Code points at http://"+u.listen+", where no proxy of yours is running")

	serve(t, "--listen", u.listen)
	route, picture := u.route(), fake.PNG(96, 64, 0xff0000)
	serveTurn(t, route, "callers-key", fake.Image(picture))
	wantIn(t, u.provider.Calls(fake.Turn)[0].Text, fake.Shows(picture))
	wantIn(t, exits(t, 0, "enable", "claude"), u.file+" needed no change", "only while your `lendeye serve` runs")

	writeFile(t, filepath.Join(u.state, "config.toml"), []byte("listen = '127.0.0.1:1'"))
	wantIn(t, exits(t, 1, "service", "status"), "but the settings have the proxy at http://127.0.0.1:1")

	wantIn(t, exits(t, 0, "disable", "claude"), "Restored "+u.file)
	wantIn(t, exits(t, 0, "disable", "claude"), "Claude Code is not enabled")
	path, body := fake.Request("chat", "coder", fake.User(fake.Image(picture)))
	status, text := serveCall(t, http.MethodPost, route+path, "callers-key", body)
	if status != http.StatusBadRequest || !strings.Contains(text, "no longer enabled") || len(u.provider.Calls(fake.Turn)) != 1 || u.settings() != u.original {
		t.Errorf("the old route gave %d: %s\nthe settings are %s", status, text, u.settings())
	}
}

func TestALoginDoesNotFollowARouteThatCameFromTheShell(t *testing.T) {
	programs := os.Getenv("PATH")
	u := newEnableUser(t)
	writeFile(t, u.file, []byte("{}"))
	t.Setenv("ANTHROPIC_BASE_URL", regexp.MustCompile(`http://[^"]+`).FindString(u.original))
	exits(t, 0, "enable", "claude")
	t.Setenv("ANTHROPIC_BASE_URL", "")
	serve(t, "--listen", u.listen)
	t.Setenv("PATH", programs) // for the client's script
	run := runStart(t, filepath.Join(u.state, "run.log"))
	for _, route := range []string{u.route(), run.route} {
		u.provider.Reset()
		path, body := fake.Request("messages", "coder", fake.User(fake.Image(fake.PNG(96, 64, 0xff0000))))
		status, text := serveCall(t, http.MethodPost, route+path, "sk-ant-oat01-login", body)
		if status != http.StatusBadRequest || len(u.provider.Calls()) > 0 {
			t.Errorf("status %d, and the provider got %d calls", status, len(u.provider.Calls()))
		}
		wantIn(t, text, "did not send your Anthropic login", "ANTHROPIC_AUTH_TOKEN", "lendeye disable claude")
		serveTurn(t, route, "callers-key", fake.Text("hello"))
	}
}

func TestAnEnabledClientsToolsKeepALocalModelsFilesFromRemoteEyes(t *testing.T) {
	u := newEnableUser(t)
	// The eye stands behind a gateway, which a keyed server on this machine is taken for.
	eye := new(fake.Provider)
	local := fake.Start(t, &fake.Provider{Models: map[string]fake.Model{"*": {Blind: true}}, Script: func(c fake.Call) *fake.Reply {
		if c.Purpose == fake.Listing {
			return &fake.Reply{Body: `{"data":[{"id":"coder","owned_by":"llamacpp"}],"modalities":{"vision":false}}`}
		}
		return nil
	}})
	writeFile(t, "shot.png", fake.PNG(96, 64, 0xff0000))
	settings := fmt.Sprintf("listen = '%s'\neyes.ocr = false\n[providers.cloud]\nbase_url = '%s/v1'\napi_key = 'k'\nmodels.looker.vision = true\n", u.listen, fake.Start(t, eye))
	look := func(args ...string) {
		t.Helper()
		stdout, stderr, _ := lendeye(t, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"understand_media","arguments":{"source":"shot.png"}}}
`, args...)
		wantIn(t, stdout+stderr, `"id":2,"result"`)
	}
	for name, c := range map[string]struct{ client, lendeye string }{
		"its own provider":     {fmt.Sprintf(`{"env":{"ANTHROPIC_BASE_URL":%q}}`, local), settings},
		"the default provider": {"{}", fmt.Sprintf("default_provider = 'here'\n%s[providers.here]\nbase_url = '%s/v1'\n", settings, local)},
	} {
		writeFile(t, u.file, []byte(c.client))
		writeFile(t, filepath.Join(u.state, "config.toml"), []byte(c.lendeye))
		exits(t, 0, "enable", "claude")
		var state struct {
			MCPServers map[string]struct{ Args []string }
		}
		text, _ := os.ReadFile(filepath.Join(filepath.Dir(u.file), ".claude.json"))
		if err := json.Unmarshal(text, &state); err != nil {
			t.Fatal(err)
		}
		look(state.MCPServers["lendeye"].Args...)
		if n := len(eye.Calls(fake.Reading)); n > 0 {
			t.Errorf("%s: the remote eye was asked %d times", name, n)
		}
		exits(t, 0, "disable", "claude")
	}
	if _, stderr, status := lendeye(t, "", "mcp", "--client", "claude"); status != 1 || !strings.Contains(stderr, "no record of enabling") {
		t.Errorf("for a client that is not enabled it ended with %d: %s", status, stderr)
	}
	// A provider that is no runtime, and refuses calls without the client's key, leaves that eye in use.
	writeFile(t, u.file, []byte(u.original))
	exits(t, 0, "enable", "claude")
	look("mcp", "--client", "claude")
	if len(eye.Calls(fake.Reading)) != 1 {
		t.Error("the eye is not used for another provider either")
	}
}

func TestDoctorFindsAClientThatPointsAtNothing(t *testing.T) {
	u := newEnableUser(t)
	doctorHome(t)
	u.file = filepath.Join(os.Getenv("CLAUDE_CONFIG_DIR"), "settings.json")
	writeFile(t, u.file, []byte(`{"env":{"ANTHROPIC_BASE_URL":"http://127.0.0.1:1/lendeye-client/claude/GONE"}}`))
	wantRow(t, exits(t, 1, "doctor", "--eyes", "main/eye"), "fault", "enabled", "Claude Code: its settings point at an address from `lendeye enable`")
	if _, stderr, status := lendeye(t, "", "disable", "claude"); status != 1 || !strings.Contains(stderr, "has no record of") {
		t.Errorf("disable ended with %d: %s", status, stderr)
	}
}

func TestEnableRefusesAProxyThatTheClientCouldNotUse(t *testing.T) {
	u := newEnableUser(t)
	taken := strings.TrimPrefix(fake.Start(t, new(fake.Provider)), "http://")
	for settings, says := range map[string]string{
		"access_tokens = ['a-long-enough-token']": "access_tokens",
		"listen = '127.0.0.1:0'":                  "another port each time",
		"listen = '" + taken + "'":                "stop what is listening there",
	} {
		writeFile(t, filepath.Join(u.state, "config.toml"), []byte(settings))
		if _, stderr, status := lendeye(t, "", "enable", "claude"); status != 1 || !strings.Contains(stderr, says) || u.settings() != u.original {
			t.Errorf("%s: status %d, %s", settings, status, stderr)
		}
	}
}

func TestMovingTheServiceNamesTheClientsThatAreLeftBehind(t *testing.T) {
	u := newEnableUser(t)
	u.withManager(t)
	exits(t, 0, "enable", "claude")
	writeFile(t, filepath.Join(u.state, "config.toml"), []byte("listen = '"+freeAddress(t)+"'"))
	_, stderr, _ := lendeye(t, "", "enable", "codex", "--upstream", "http://127.0.0.1:1/v1")
	wantIn(t, stderr, "Claude Code points at http://"+u.listen, "lendeye enable claude")
}

func TestTheServiceKeepsItsSecretsAndGoesOnlyAfterItsClients(t *testing.T) {
	u := newEnableUser(t)
	u.withManager(t)
	unit := filepath.Join(os.Getenv("HOME"), ".config/systemd/user/lendeye.service")
	wantIn(t, exits(t, 0, "enable", "claude"), "Installed "+unit, "SPARE_KEY")
	serveTurn(t, u.route(), "callers-key", fake.Image(fake.PNG(96, 64, 0xff0000)))
	wantIn(t, exits(t, 0, "service", "status"), "it is running", "Claude Code goes through")

	saved, log := filepath.Join(u.state, "service.json"), filepath.Join(u.state, "service.log")
	for _, path := range []string{unit, log} {
		text, _ := os.ReadFile(path)
		if len(text) == 0 || regexp.MustCompile("the-spare-key|callers-key|"+pageLine(t, "--secret")+"|"+u.route()).Match(text) {
			t.Errorf("%s holds: %s", path, text)
		}
	}
	for _, path := range []string{saved, log} {
		if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	t.Setenv("SPARE_KEY", "a-new-key")
	wantIn(t, exits(t, 0, "service", "status"), "another value of SPARE_KEY")

	enabled := u.settings()
	writeFile(t, u.file, []byte(enabled+"broken"))
	if _, stderr, status := lendeye(t, "", "service", "uninstall"); status != 1 || !strings.Contains(stderr, "the service stays") {
		t.Errorf("with a client that cannot be disabled, it ended with %d: %s", status, stderr)
	}
	writeFile(t, u.file, []byte(enabled))
	t.Setenv("LENDEYE_HOME", t.TempDir())
	if _, stderr, status := lendeye(t, "", "service", "uninstall"); status != 1 || !strings.Contains(stderr, "set LENDEYE_HOME as it was") {
		t.Errorf("with another state folder, it ended with %d: %s", status, stderr)
	}
	t.Setenv("LENDEYE_HOME", u.state)
	wantIn(t, exits(t, 0, "service", "uninstall"), "Restored "+u.file, "Removed "+unit)
	if left, _ := filepath.Glob(filepath.Join(u.state, "*.json")); len(left) > 0 || u.settings() != u.original {
		t.Errorf("it left %s and %s", left, u.settings())
	}
	exits(t, 1, "page")
}
