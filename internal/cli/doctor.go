package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/doctor"
	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/proxy"
)

func (a *app) doctorCommand() *cobra.Command {
	var upstream upstreamFlags
	var client string
	var asJSON bool
	c := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to fix each fault",
		Long: `Check the settings, the store, local OCR, the catalog and every endpoint, have
each eye read one small picture, and say where pictures will be sent.

Keys in the environment and a local Ollama or LM Studio are offered, never used.
The readings are real, and are billed. The exit status is 1 if there is a fault.`,
		Example: `  lendeye doctor
  lendeye doctor --client claude
  lendeye doctor --upstream https://api.deepseek.com/anthropic --key-env DEEPSEEK_API_KEY`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) (err error) {
			ctx, stop := interruptible(c.Context())
			defer stop()
			setup := doctor.Setup{Runtimes: map[string]string{}}
			for _, name := range []string{"ollama", "lmstudio"} {
				known, _ := config.KnownByName(name)
				setup.Runtimes[name] = known.BaseURL
			}
			if setup.File, err = a.configPath(); err != nil {
				return err
			}
			setup.Settings, setup.Invalid = a.settings()
			var first []doctor.Finding
			if setup.Upstream, first, err = doctorUpstream(upstream, client); err != nil {
				return err
			}
			done := a.progress("checking")
			findings, err := doctor.Examine(ctx, setup)
			done()
			if err != nil {
				return err
			}
			return a.printFindings(slices.Concat(first, findings, a.alwaysOnFindings()), asJSON)
		},
	}
	upstream.addTo(c)
	c.Flags().StringVar(&client, "client", "", "check the upstream and wire that the command `NAME` would use, such as claude or codex")
	c.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	a.eyesFlag(c)
	return c
}

// doctorUpstream works out where a client's requests would go. An upstream that
// cannot take them is a finding, and is not examined further.
func doctorUpstream(u upstreamFlags, client string) (ref lendeye.Ref, findings []doctor.Finding, err error) {
	add := func(level doctor.Level, text, fix string) {
		findings = append(findings, doctor.Finding{Level: level, Topic: "client", Text: text, Fix: fix})
	}
	who := "the client"
	if client != "" {
		if _, err := exec.LookPath(client); err != nil {
			add(doctor.Warning, client+" is not on the PATH", "install it, or check the name against `lendeye run --help`")
		}
		dir, _ := os.Getwd()                  // without one, only a project's own settings are missed
		dirs, _ := config.FindDirs(os.Getenv) // the settings' check reports it
		setup, err := launch.Plan(launch.Request{
			Args: []string{client}, Env: os.Environ(), Dir: dir, Records: launch.RecordsIn(dirs.State), Upstream: u.url, TempDir: os.TempDir(),
			Route: func(string, string) string { return "http://" + proxy.DefaultListen },
		})
		if err != nil {
			add(doctor.Fault, err.Error(), "")
			return ref, findings, nil
		}
		for _, warning := range setup.Warnings {
			add(doctor.Warning, warning, "")
		}
		who = setup.Client
		if len(setup.Upstreams) > 0 {
			u.url, u.wire = setup.Upstreams[0].URL, cmp.Or(u.wire, setup.Upstreams[0].Wire)
		}
	}
	if ref, err = u.ref(); err != nil || u.wire == "" {
		return ref, findings, err
	}
	speaks := fmt.Sprintf("%s speaks %s to %s", who, ref.Wire, config.RedactURL(ref.BaseURL))
	if advice, bad := launch.Mismatch(ref.BaseURL, u.wire); bad {
		add(doctor.Fault, speaks, advice)
		return lendeye.Ref{}, findings, nil
	}
	add(doctor.Info, speaks, "")
	return ref, findings, nil
}

func (a *app) printFindings(findings []doctor.Finding, asJSON bool) error {
	count := map[doctor.Level]int{}
	var rows [][]string
	for _, f := range findings {
		count[f.Level]++
		if f.Seconds > 0 {
			f.Text += fmt.Sprintf(" (%.1f s, cost %s)", f.Seconds, dollars(f.Cost))
		}
		rows = append(rows, []string{string(f.Level), f.Topic, f.Text})
		if f.Fix != "" {
			rows = append(rows, []string{"", "", "→ " + f.Fix})
		}
	}
	if !asJSON {
		a.printTable(rows)
	}
	healthy := count[doctor.Fault] == 0
	err := a.printResult(asJSON, struct {
		OK       bool             `json:"ok"`
		Findings []doctor.Finding `json:"findings"`
	}{healthy, findings}, "\n%s, %s.", counted(count[doctor.Fault], "fault"), counted(count[doctor.Warning], "warning"))
	if err == nil && !healthy {
		return exitStatus(1)
	}
	return err
}
