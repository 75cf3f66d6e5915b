package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
)

// modelsShown is the most models of one provider that the overview lists in full.
const modelsShown = 20

func (a *app) modelsCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:   "models [PROVIDER[/MODEL]]",
		Short: "Show which models can see, and who says so",
		Long: `Show each model's verdict and its source, its context window, and its price in
US dollars per million tokens.

With no argument: the configured providers' models, and all that the canary has
proven, also behind --upstream. A long list is cut to the models that were set or
proven. A well-known provider can be named without being configured.`,
		Example: `  lendeye models
  lendeye models deepseek
  lendeye models openai/gpt-5-mini --json`,
		Args: argCount(0, 1),
		RunE: a.withEngine(func(ctx context.Context, engine *lendeye.Engine, args []string) error {
			a.warnOfStore(ctx, engine)
			name := strings.Join(args, "")
			targets, err := a.modelsNamed(ctx, engine, name)
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(append([]lendeye.Target{}, targets...))
			case len(targets) == 0 && name != "":
				return a.printResult(false, nil, "No model is known at %s. `lendeye doctor` checks that it answers, and `lendeye models probe %[1]s/MODEL` tests one.", name)
			case len(targets) == 0:
				return a.printResult(false, nil, "No model is known yet. Name a provider, as in `lendeye models openai`, or add one with `lendeye provider add`.")
			case name != "":
				a.printModels(targets)
				if slices.ContainsFunc(targets, func(t lendeye.Target) bool { return t.Verdict == lendeye.Unknown }) {
					fmt.Fprintln(a.stdout, "\nThe first picture settles an unknown verdict, and so does `lendeye models probe`.")
				}
			default:
				a.printModelsOverview(targets)
			}
			return nil
		}),
	}
	c.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON, with no list cut short")
	c.AddCommand(a.modelsProbeCommand(&asJSON), a.modelsForgetCommand(&asJSON))
	return c
}

// warnOfStore says so if verdicts can be neither recalled nor kept.
func (a *app) warnOfStore(ctx context.Context, engine *lendeye.Engine) {
	if err := storeWorks(ctx, engine); err != nil {
		fmt.Fprintln(a.stderr, "lendeye:", printable(err.Error()))
	}
}

// modelsNamed returns the targets for PROVIDER, PROVIDER/MODEL, or "" for all.
func (a *app) modelsNamed(ctx context.Context, engine *lendeye.Engine, name string) ([]lendeye.Target, error) {
	defer a.progress("asking for models")()
	provider, model, _ := strings.Cut(name, "/")
	providers := []string{provider}
	if name == "" {
		providers = nil
		for _, p := range engine.Admin().Providers() {
			providers = append(providers, p.Name)
		}
	} else if err := a.admitKeyless(engine, provider); err != nil {
		return nil, err
	}
	lists := make([][]lendeye.Target, len(providers))
	var group errgroup.Group
	for i, p := range providers {
		group.Go(func() (err error) {
			lists[i], err = engine.Admin().Models(ctx, p)
			return err
		})
	}
	err := group.Wait()
	targets := withProven(ctx, engine, slices.Concat(lists...))
	if name == "" {
		return targets, err
	}
	// A gateway's models come in folders, and naming one gives all that is in it.
	name = strings.TrimSuffix(name, "/")
	targets = slices.DeleteFunc(targets, func(t lendeye.Target) bool { return !strings.HasPrefix(modelName(t)+"/", name+"/") })
	switch {
	case len(targets) > 0: // perhaps of an upstream, which is no provider
		return targets, ctx.Err()
	case err != nil || model == "":
		return nil, err
	}
	target, err := engine.Target(lendeye.Ref{Model: name})
	target.Eye = ""
	return []lendeye.Target{target}, err
}

// admitKeyless lets the catalog answer for a well-known provider whose key is not at hand.
func (a *app) admitKeyless(engine *lendeye.Engine, provider string) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	known, _ := config.KnownByName(provider)
	if _, err := settings.Enrol(provider, os.Getenv); err == nil || known.BaseURL == "" {
		return nil
	}
	settings.Providers = map[string]config.Provider{provider: {}}
	settings.DefaultProvider, settings.Eyes = "", config.Eyes{}
	return engine.Reconfigure(public(settings))
}

// withProven adds what was proven under other keys, wires and URLs.
func withProven(ctx context.Context, engine *lendeye.Engine, targets []lendeye.Target) []lendeye.Target {
	for _, proven := range engine.Admin().Proven(ctx) {
		if known, err := engine.Target(lendeye.Ref{BaseURL: proven.URL, Wire: proven.Wire, Model: proven.Model}); err == nil {
			proven.Window, proven.Price = known.Window, known.Price
		}
		i := slices.IndexFunc(targets, func(t lendeye.Target) bool {
			return modelName(t) == modelName(proven) && t.URL == proven.URL && t.Wire == proven.Wire &&
				(!firsthand(t) || t.Verdict == proven.Verdict)
		})
		if i < 0 {
			targets = append(targets, proven)
		} else if !firsthand(targets[i]) {
			targets[i].Verdict, targets[i].Source = proven.Verdict, proven.Source
		}
	}
	slices.SortStableFunc(targets, func(a, b lendeye.Target) int { return strings.Compare(modelName(a), modelName(b)) })
	return targets
}

func modelName(t lendeye.Target) string { return t.Provider + "/" + t.Model }

// firsthand reports whether a verdict is the user's or the canary's.
func firsthand(t lendeye.Target) bool {
	return t.Source == lendeye.FromSetting || t.Source == lendeye.FromProof
}

// printModelsOverview prints a table, and a line for each list too long for it.
func (a *app) printModelsOverview(targets []lendeye.Target) {
	total := map[string]int{}
	for _, t := range targets {
		total[t.Provider]++
	}
	var shown []lendeye.Target
	var long []string
	hidden := map[string]map[lendeye.Verdict]int{}
	for _, t := range targets {
		if firsthand(t) || total[t.Provider] <= modelsShown {
			shown = append(shown, t)
			continue
		}
		if hidden[t.Provider] == nil {
			hidden[t.Provider], long = map[lendeye.Verdict]int{}, append(long, t.Provider)
		}
		hidden[t.Provider][t.Verdict]++
	}
	if len(shown) > 0 {
		a.printModels(shown)
		if len(long) > 0 {
			fmt.Fprintln(a.stdout)
		}
	}
	for _, provider := range long {
		n := hidden[provider]
		fmt.Fprintf(a.stdout, "Not shown at %s: %d that see, %d blind and %d unknown. `lendeye models %[1]s` lists them.\n",
			printable(provider), n[lendeye.Sees], n[lendeye.Blind], n[lendeye.Unknown])
	}
}

func (a *app) printModels(targets []lendeye.Target) {
	rows := [][]string{{"MODEL", "VERDICT", "SOURCE", "WINDOW", "$/M IN", "$/M OUT", ""}}
	for _, t := range targets {
		window, input, output, where := "unknown", "unknown", "unknown", ""
		if t.Window != nil {
			window = humanize.Comma(int64(*t.Window))
		}
		if t.Price != nil {
			input, output = perMillion(t.Price.Input), perMillion(t.Price.Output)
		}
		if t.Source == lendeye.FromProof {
			rows[0][6], where = "PROVEN AT", fmt.Sprintf("%s (%s)", t.URL, t.Wire)
		}
		rows = append(rows, []string{modelName(t), string(t.Verdict), string(t.Source), window, input, output, where})
	}
	a.printTable(rows)
}

// perMillion gives a price in cents, or finer where it has more digits.
func perMillion(price float64) string {
	return strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf("%.4f", price), "0"), "0")
}

func (a *app) modelsProbeCommand(asJSON *bool) *cobra.Command {
	var upstream upstreamFlags
	c := &cobra.Command{
		Use:   "probe PROVIDER/MODEL",
		Short: "Prove now whether a model can see",
		Long: `Run the canary on a model now: a few tiny requests, with and without a picture.
The finding is kept for 7 days, for that URL, key and wire. With --upstream, give
the model's name alone. The exit status is 1 if nothing was proven.`,
		Example: `  lendeye models probe ollama/qwen3-vl
  lendeye models probe my-model --upstream https://llm.example.com/v1 --key-env MY_KEY`,
		Args: argCount(1, 1),
		RunE: a.withEngine(func(ctx context.Context, engine *lendeye.Engine, args []string) error {
			ref, err := upstream.ref()
			if err != nil {
				return err
			}
			ref.Model = args[0]
			before, err := engine.Target(ref)
			if err != nil {
				return err
			}
			a.warnOfStore(ctx, engine)
			done := a.progress("probing " + singleLine(ref.Model))
			target, err := engine.Admin().Probe(ctx, ref)
			done()
			if err != nil {
				return cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", modelName(before), err))
			}
			if before.Source == lendeye.FromSetting && before.Verdict != target.Verdict {
				fmt.Fprintf(a.stderr, "lendeye: `vision` in the settings says %q, and still wins; remove it to use this finding\n", before.Verdict)
			}
			if *asJSON {
				return a.printJSON(target)
			}
			a.printModels([]lendeye.Target{target})
			return nil
		}),
	}
	upstream.addTo(c)
	return c
}

func (a *app) modelsForgetCommand(asJSON *bool) *cobra.Command {
	var all bool
	c := &cobra.Command{
		Use:   "forget NAME | --all",
		Short: "Forget what was proven and learned of some models",
		Long: `Forget proven verdicts, and the limits and repairs learned from refusals.
Running proxies also end every pause after a failure, for all models.
NAME is PROVIDER/MODEL, a provider or a model, as "lendeye models" shows it.`,
		Args: argCount(0, 1),
		RunE: a.withEngine(func(ctx context.Context, engine *lendeye.Engine, args []string) error {
			if all == (len(args) == 1) {
				return errors.New("give either a name, as in `lendeye models forget PROVIDER/MODEL`, or --all")
			}
			if err := storeWorks(ctx, engine); err != nil {
				return err
			}
			name := strings.Join(args, "")
			forgotten, err := engine.Admin().ForgetVerdicts(ctx, name)
			if err != nil {
				return err
			}
			if len(forgotten) == 0 && !all {
				return fmt.Errorf("nothing is remembered of %q, so only the pauses after failures were ended; `lendeye models` shows what was proven", name)
			}
			return a.printResult(*asJSON, forgotten, "Forgot %s.", counted(len(forgotten), "target"))
		}),
	}
	c.Flags().BoolVar(&all, "all", false, "forget every model")
	return c
}
