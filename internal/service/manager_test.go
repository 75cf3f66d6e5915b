package service

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/lendeye/lendeye/internal/proxy"
)

// folders hold all that one of the three formats gives a meaning to.
var folders = []string{"plain", "a b  c", `say "it's"`, "100%h %%", "$HOME ${A}", "R&D <x> ]]>", `back\ \"slash\\`, "{{a}} ;#", "Zoë 山"}

func commandIn(folder string) []string {
	return []string{"/" + folder + "/lendeye", "service", "run", "/home/" + folder}
}

func TestTheUnitHoldsEachPathAsItIs(t *testing.T) {
	quoted := regexp.MustCompile(`"(\\.|[^"\\])*"`)
	for _, folder := range folders {
		unit := systemdUnit(commandIn(folder))
		line := regexp.MustCompile(`(?m)^ExecStart=(.*)$`).FindStringSubmatch(unit)[1]
		var words []string
		for _, word := range quoted.FindAllString(line, -1) {
			text, err := strconv.Unquote(word) // systemd has C's escapes
			if err != nil || strings.ContainsAny(strings.NewReplacer("%%", "", "$$", "").Replace(text), "%$") {
				t.Errorf("systemd would not take %s as it is: %v", word, err)
			}
			words = append(words, strings.NewReplacer("%%", "%", "$$", "$").Replace(text))
		}
		if !slices.Equal(words[len(words)-4:], commandIn(folder)) || strings.Contains(unit, "{{") || !strings.Contains(unit, "WantedBy=default.target") {
			t.Errorf("%s:\n%s", folder, unit)
		}
	}
}

func TestSystemdAcceptsTheUnitAndFindsItsProgram(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd is not installed")
	}
	dir, args := t.TempDir(), []string{"--user", "--man=no", "verify"}
	for i, folder := range folders {
		program, unit := filepath.Join(dir, folder, "lendeye"), filepath.Join(dir, strconv.Itoa(i)+".service")
		err := errors.Join(os.Mkdir(filepath.Dir(program), 0o700), os.WriteFile(program, nil, 0o700),
			os.WriteFile(unit, []byte(systemdUnit([]string{program, folder})), 0o600))
		if err != nil {
			t.Fatal(err)
		}
		args = append(args, unit)
	}
	verify := exec.Command("systemd-analyze", args...)
	verify.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + t.TempDir()}
	if out, err := verify.CombinedOutput(); err != nil || bytes.Contains(out, []byte(dir)) {
		t.Errorf("%v: %s", err, out)
	}
}

func TestTheAgentHoldsEachPathAsItIs(t *testing.T) {
	for _, folder := range folders {
		var plist struct {
			Keys      []string   `xml:"dict>key"`
			Strings   []string   `xml:"dict>string"`
			Arguments []string   `xml:"dict>array>string"`
			On        []struct{} `xml:"dict>true"`
		}
		agent := launchdAgent(commandIn(folder))
		err := xml.Unmarshal([]byte(agent), &plist)
		if err != nil || !slices.Equal(plist.Arguments, commandIn(folder)) || strings.Contains(agent, "{{") ||
			len(plist.Keys) != len(plist.Strings)+len(plist.On)+2 || filepath.Base(launchd().path) != plist.Strings[0]+".plist" {
			t.Errorf("%v:\n%s", err, agent)
		}
	}
}

func TestNoManagerKillsTheProxyWhileItFinishesItsAnswers(t *testing.T) {
	limit := regexp.MustCompile(`(?:KillMode=mixed\sTimeoutStopSec=|ExitTimeOut</key>\s*<integer>)(\d+)[\n<]`)
	for _, text := range []string{systemdUnit(commandIn("a")), launchdAgent(commandIn("a"))} {
		match := limit.FindStringSubmatch(text)
		if match == nil {
			t.Fatalf("no limit in:\n%s", text)
		}
		if seconds, _ := strconv.ParseFloat(match[1], 64); seconds <= proxy.StopTime.Seconds() {
			t.Errorf("it gets %v s, and may need %v", seconds, proxy.StopTime)
		}
	}
}

// windowsSplit follows Microsoft's rules for a command line.
func windowsSplit(line string) (words []string) {
	word, slashes, quoted := "", 0, false
	for _, r := range line + " " {
		switch {
		case r == '\\':
			slashes++
			continue
		case r == '"':
			word += strings.Repeat(`\`, slashes/2) + strings.Repeat(`"`, slashes%2)
			quoted = quoted != (slashes%2 == 0)
		case r == ' ' && !quoted:
			words, word = append(words, word+strings.Repeat(`\`, slashes)), ""
		default:
			word += strings.Repeat(`\`, slashes) + string(r)
		}
		slashes = 0
	}
	return words
}

func TestTheTaskHoldsEachPathAsItIsAndNeedsNoAdministrator(t *testing.T) {
	for _, folder := range folders {
		var calls []string
		var definition []byte
		scheduler := taskScheduler{func(command ...string) (err error) {
			if calls = append(calls, command[1]); command[1] == "/Create" {
				definition, err = os.ReadFile(command[len(command)-1])
			}
			return err
		}}
		if err := errors.Join(scheduler.Define(commandIn(folder)), scheduler.Restart()); err != nil || !slices.Equal(calls, []string{"/Create", "/End", "/Run"}) {
			t.Fatalf("%q: %v", calls, err)
		}
		var task struct {
			Logon     string `xml:"Triggers>LogonTrigger>UserId"`
			User      string `xml:"Principals>Principal>UserId"`
			Level     string `xml:"Principals>Principal>RunLevel"`
			Arguments string `xml:"Actions>Exec>Arguments"`
		}
		d := xml.NewDecoder(unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(bytes.NewReader(definition)))
		d.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
		err := d.Decode(&task)
		if err != nil || !slices.Equal(windowsSplit(task.Arguments)[1:], commandIn(folder)) || task.User == "" || task.Logon != task.User || task.Level != "LeastPrivilege" {
			t.Errorf("%s: %+v, %v", folder, task, err)
		}
	}
}

func TestAPathThatAFormatCannotHoldIsRefused(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PATH", "/nowhere")
	scheduler := taskScheduler{func(...string) error { return nil }}
	for folder, managers := range map[string][]Manager{
		"a\nExecStartPre=b": {systemd(), launchd(), scheduler},
		"\xff":              {systemd(), launchd(), scheduler},
		"5%PATH%":           {scheduler},
	} {
		for _, m := range managers {
			if err := m.Define(commandIn(folder)); err == nil || !strings.Contains(err.Error(), "plainer name") {
				t.Errorf("%T took %q: %v", m, folder, err)
			}
		}
	}
}
