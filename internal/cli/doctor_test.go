package cli_test

import (
	"fmt"
	"testing"

	"github.com/lendeye/lendeye/internal/doctor"
	"github.com/lendeye/lendeye/internal/fake"
)

// doctorHome also configures both local runtimes, at a fake, so that doctor does
// not look for real ones.
func doctorHome(t *testing.T) (url string) {
	t.Helper()
	p := &fake.Provider{Script: func(c fake.Call) *fake.Reply {
		if c.Purpose == fake.Reading && c.Model == "eye" {
			return &fake.Reply{Text: doctor.Legend}
		}
		return nil
	}}
	runtime := fake.Start(t, &fake.Provider{})
	t.Setenv("HOME", t.TempDir())
	t.Setenv("CLAUDE_CONFIG_DIR", t.TempDir())
	return operatorHome(t, p, fmt.Sprintf("[providers.ollama]\nbase_url = %q\n[providers.lmstudio]\nbase_url = %[1]q", runtime))
}

func TestDoctorExitsWithOneOnlyOnAFault(t *testing.T) {
	doctorHome(t)
	report := exits(t, 0, "doctor", "--eyes", "main/eye")
	wantRow(t, report, "ok", "eyes", "main/eye read 100%")
	wantIn(t, report, " s, cost unknown)", "0 faults")
	if got := printed[struct{ OK bool }](t, "doctor", "--eyes", "main/eye"); !got.OK {
		t.Error("not ok")
	}
	wantIn(t, exits(t, 1, "doctor", "--eyes", "main/eye,main/other"), "→ it does not seem to see", "1 fault,")
}

func TestDoctorReportsAnInvalidFileAsAFinding(t *testing.T) {
	newHome(t, "canry = true")
	wantIn(t, exits(t, 1, "doctor", "--json"), `"ok": false`, `"topic": "settings"`, "config.toml:1", "canary")
}

func TestDoctorFindsAClientsUpstream(t *testing.T) {
	url := doctorHome(t)
	t.Setenv("ANTHROPIC_BASE_URL", url)
	report := exits(t, 0, "doctor", "--client", "claude", "--eyes", "main/eye")
	wantIn(t, report, "Claude Code speaks messages to "+url)
	wantRow(t, report, "ok", "upstream", url+" answers")
}

func TestDoctorNamesTheURLForAClientsWire(t *testing.T) {
	doctorHome(t)
	writeFile(t, newHome(t, ""), []byte("[")) // so that nothing is contacted
	for _, args := range [][]string{{"--client", "qwen"}, {"--wire", "chat"}} {
		report := exits(t, 1, append([]string{"doctor", "--upstream", "https://api.deepseek.com/anthropic"}, args...)...)
		wantRow(t, report, "fault", "client")
		wantIn(t, report, "--upstream https://api.deepseek.com/v1")
	}
}
