//go:build linux

package service_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/fake"
)

// awkward holds all that a unit file gives a meaning to.
const awkward = `a b "c" 'd' %h $HOME & <e> \n {{f}};`

const eyesKey = "the-key-of-the-eyes"

// A user has a login's variables, and in their shell some more.
type user struct {
	t            *testing.T
	home, state  string
	login, shell []string
	blind        *fake.Provider
	settings     string // Claude Code's
}

func newUser(t *testing.T, programFolder string) *user {
	binary := os.Getenv("LENDEYE_BINARY")
	if binary == "" {
		t.Skip("run `make test-service`")
	}
	runtime, err := os.MkdirTemp("", "run-") // short enough for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = exec.Command("sh", "-c", `chmod -R u+rwx "$0"; rm -r "$0"`, runtime).Run() })
	u := &user{t: t, home: t.TempDir(), blind: &fake.Provider{Models: map[string]fake.Model{"*": {Blind: true}}, Keys: []string{"dummy"}}}
	u.state = filepath.Join(u.home, awkward)
	u.login = []string{"HOME=" + u.home, "XDG_RUNTIME_DIR=" + runtime, "PATH=/usr/bin:/bin"}
	u.shell = []string{u.login[0], u.login[1], "PATH=" + filepath.Join(u.home, programFolder) + ":/usr/bin:/bin",
		"LENDEYE_HOME=" + u.state, "LENDEYE_OFFLINE=1", "EYES_KEY=" + eyesKey, "UNRELATED_KEY=not-for-lendeye"}
	u.settings = fmt.Sprintf(`{"env":{"ANTHROPIC_BASE_URL":%q}}`, fake.Start(t, u.blind))
	eyes := fake.Start(t, &fake.Provider{Keys: []string{eyesKey}})
	u.sh(`mkdir -p .claude "$1" "$LENDEYE_HOME"; ln -s "$2" "$1/lendeye"; printf %s "$3" > .claude/settings.json; printf %s "$4" > "$LENDEYE_HOME/config.toml"`,
		programFolder, binary, u.settings, fmt.Sprintf("[providers.eyes]\nbase_url = '%s/v1'\napi_key = '${EYES_KEY}'\n[eyes]\nmodels = ['eyes/vision']\n", eyes))
	return u
}

func (u *user) try(line string, args ...string) (string, error) {
	cmd := exec.Command("sh", append([]string{"-ec", line, "sh"}, args...)...)
	cmd.Dir, cmd.Env = u.home, u.shell
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (u *user) sh(line string, args ...string) string {
	u.t.Helper()
	out, err := u.try(line, args...)
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return out
}

// await repeats a command line until it succeeds.
func (u *user) await(line string) {
	u.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if _, err := u.try(line); err == nil {
			return
		}
	}
	u.sh(line)
}

// logIn starts the user's manager, as a login does.
func (u *user) logIn() (logOut func()) {
	manager := exec.Command("/lib/systemd/systemd", "--user")
	manager.Env, manager.Stderr = u.login, os.Stderr
	if err := manager.Start(); err != nil {
		u.t.Fatal(err)
	}
	logOut = sync.OnceFunc(func() {
		_ = manager.Process.Signal(syscall.SIGTERM)
		_ = manager.Wait()
	})
	u.t.Cleanup(logOut)
	u.await("systemctl --user is-active default.target")
	return logOut
}

// wantReading sends a picture where Claude Code's settings say, and checks that the eyes read it.
func (u *user) wantReading(rgb uint32) {
	u.t.Helper()
	var settings struct{ Env map[string]string }
	if err := json.Unmarshal([]byte(u.sh("cat .claude/settings.json")), &settings); err != nil {
		u.t.Fatal(err)
	}
	picture := fake.PNG(96, 64, rgb)
	path, body := fake.Request("messages", "coder", fake.User(fake.Image(picture)))
	req, _ := http.NewRequest(http.MethodPost, settings.Env["ANTHROPIC_BASE_URL"]+path, bytes.NewReader(body))
	req.Header, req.Close = http.Header{"X-Api-Key": {"dummy"}, "Anthropic-Version": {"2023-06-01"}, "Content-Type": {"application/json"}}, true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		u.t.Fatal(err)
	}
	resp.Body.Close()
	if turns := u.blind.Calls(fake.Turn); resp.StatusCode != http.StatusOK || !strings.Contains(turns[len(turns)-1].Text, fake.Shows(picture)) {
		u.t.Fatalf("the turn got %d, and the provider %+v", resp.StatusCode, turns)
	}
}

// holding lists the files under the home that hold a text, with their modes.
func (u *user) holding(text string) (found []string) {
	_ = filepath.Walk(u.home, func(path string, info fs.FileInfo, _ error) error {
		if content, _ := os.ReadFile(path); info.Mode().IsRegular() && bytes.Contains(content, []byte(text)) {
			found = append(found, fmt.Sprintf("%s %o", info.Name(), info.Mode()))
		}
		return nil
	})
	return found
}

func TestTheServiceOutlastsACrashAndALogoutAndLeavesNothing(t *testing.T) {
	for name, folder := range map[string]string{"a plain program": "my bin 100%h & {{co}}", "an awkward one": "bin " + awkward} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, folder)
			logOut := u.logIn()
			u.sh("lendeye enable claude")
			if said := u.sh("XDG_RUNTIME_DIR=$(mktemp -d -p $XDG_RUNTIME_DIR) systemd-analyze --user verify .config/systemd/user/lendeye.service"); strings.Contains(said, "lendeye") {
				t.Errorf("systemd-analyze said: %s", said)
			}
			u.wantReading(0xff0000)

			secret := strings.TrimSpace(u.sh("lendeye page --secret"))
			for text, want := range map[string]string{eyesKey: "[service.json 600]", "not-for-lendeye": "[]"} {
				if got := fmt.Sprint(u.holding(text)); got != want {
					t.Errorf("%s is in %s", text, got)
				}
			}
			if got := fmt.Sprint(u.holding(secret)); strings.Contains(got, "log") || !strings.Contains(u.sh("lendeye page"), secret) {
				t.Errorf("the page's secret is in %s, or `lendeye page` lacks it", got)
			}

			u.sh(`kill -KILL "$(systemctl --user show -P MainPID lendeye)"`)
			u.await(`[ "$(systemctl --user show -P NRestarts lendeye)" = 1 ] && lendeye service status`)
			u.wantReading(0x00ff00)

			logOut()
			if out, err := u.try("lendeye service status"); err == nil || !strings.Contains(out, "where no proxy of yours is running") {
				t.Errorf("with the service down: %v\n%s", err, out)
			}
			u.logIn()
			u.await("lendeye service status")
			u.sh("lendeye service install; lendeye service status")
			u.wantReading(0x0000ff)

			u.sh("lendeye service uninstall")
			u.sh("if systemctl --user is-active lendeye || lendeye page || lendeye service status; then exit 1; fi")
			if left := u.sh(`cat .claude/settings.json; find . -name 'lendeye.service' -o -name .claude.json`); left != u.settings || u.holding(eyesKey) != nil {
				t.Errorf("it left %s, and the key in %s", left, u.holding(eyesKey))
			}
		})
	}
}

func TestAServiceThatCannotStartIsRemovedAndNoClientIsChanged(t *testing.T) {
	u := newUser(t, "bin")
	u.logIn()
	u.sh(`sed -i '1i workspace = "/no/such/folder"' "$LENDEYE_HOME/config.toml"`)
	out, err := u.try("lendeye enable claude")
	if err == nil || !strings.Contains(out, "/no/such/folder") {
		t.Errorf("%v: %s", err, out)
	}
	if left := u.sh(`cat .claude/settings.json; find . -name 'lendeye.service'`); left != u.settings || u.holding(eyesKey) != nil {
		t.Errorf("it left %s, and the key in %s", left, u.holding(eyesKey))
	}
}

func TestRenewingTheServiceLetsALongAnswerEnd(t *testing.T) {
	u := newUser(t, "bin")
	begun := make(chan struct{})
	var first sync.Once
	u.blind.Script = func(c fake.Call) (reply *fake.Reply) {
		if c.Purpose == fake.Turn && len(c.Pictures) == 0 {
			first.Do(func() {
				reply = &fake.Reply{Delay: 35 * time.Second}
				close(begun)
			})
		}
		return reply
	}
	u.logIn()
	u.sh("lendeye enable claude")
	var renewal sync.WaitGroup
	renewal.Go(func() {
		select {
		case <-begun:
		case <-t.Context().Done():
		}
		if out, err := u.try("lendeye service install"); err != nil {
			t.Errorf("%v: %s", err, out)
		}
	})
	u.wantReading(0xff0000)
	renewal.Wait()
	u.wantReading(0x00ff00)
}
