package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/eval"
)

func (a *app) evalCommand() *cobra.Command {
	var seed uint64
	var asJSON bool
	c := &cobra.Command{
		Use:   "eval [DIR]",
		Short: "Score eyes on pictures whose content is known",
		Long: `Score each eye, and OCR, on seven generated screenshots (terminal, code, table,
two charts, small print, a form), or on a folder in which each NAME.png has its
text in NAME.txt.

  OVERALL      the mean of RECALL and FACTS
  RECALL       the share of a picture's words that were read, on average
  FACTS        bars' values, checkboxes' states, a colour and a mark that were stated
  IDENTIFIERS  hashes, numbers, paths and names that were read letter for letter
  SECONDS      the mean time of a reading
  COST         of all the readings, which are real, and are not stored

A picture that an eye fails on counts as wholly missed. The exit status is 1 if
an eye read nothing at all.`,
		Example: `  lendeye eval
  lendeye eval --eyes openai/gpt-5-mini --eyes ollama/qwen3-vl
  lendeye eval ./screenshots --json`,
		Args: argCount(0, 1),
		RunE: a.withEngine(func(ctx context.Context, engine *lendeye.Engine, args []string) error {
			eyes, err := a.evalEyes(ctx, engine)
			if err != nil {
				return err
			}
			samples, skipped, err := evalSamples(args, seed)
			for _, why := range skipped {
				fmt.Fprintln(a.stderr, "lendeye: skipped", singleLine(why))
			}
			if err != nil {
				return err
			}
			scores, err := eval.Run(ctx, engine.Admin(), eyes, samples, func(i int) func() {
				return a.progress(fmt.Sprintf("reading picture %d of %d with %s", i+1, len(samples), counted(len(eyes), "eye")))
			})
			if err != nil {
				return err
			}
			return a.printScores(scores, skipped, asJSON)
		}),
	}
	c.Flags().Uint64Var(&seed, "seed", 1, "generate the screenshots from the number `N`")
	c.Flags().BoolVar(&asJSON, "json", false, "print the scores and each reading as JSON")
	a.eyesFlag(c)
	return c
}

func evalSamples(args []string, seed uint64) (samples []eval.Sample, skipped []string, err error) {
	if len(args) > 0 {
		return eval.Folder(args[0])
	}
	return eval.Samples(seed), nil, nil
}

// evalEyes returns the models that were named, even any thought blind, or else
// those that lendeye would choose; and then OCR.
func (a *app) evalEyes(ctx context.Context, engine *lendeye.Engine) ([]string, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	chosen, err := engine.Admin().Eyes(ctx, lendeye.Ref{}) // also fetches the endpoints' prices and limits
	if err != nil {
		return nil, err
	}
	eyes := slices.Clone(settings.Eyes.Models)
	if len(eyes) == 0 {
		for _, t := range chosen {
			eyes = append(eyes, modelName(t))
		}
	}
	if engine.Admin().OCR() != "" {
		eyes = append(eyes, lendeye.OCR)
	}
	if len(eyes) == 0 {
		return nil, errors.New("there are no eyes to score: name some with --eyes PROVIDER/MODEL, or run `lendeye setup` for local OCR")
	}
	slices.Sort(eyes)
	return slices.Compact(eyes), nil
}

func (a *app) printScores(scores []eval.Score, skipped []string, asJSON bool) (err error) {
	if asJSON {
		err = a.printJSON(struct {
			Scores  []eval.Score `json:"scores"`
			Skipped []string     `json:"skipped,omitzero"`
		}{scores, skipped})
	} else {
		rows := [][]string{{"EYE", "OVERALL", "RECALL", "FACTS", "IDENTIFIERS", "SECONDS", "COST", "FAILURES"}}
		for _, s := range scores {
			seconds := "unknown"
			if s.Seconds != nil {
				seconds = fmt.Sprintf("%.1f", *s.Seconds)
			}
			rows = append(rows, []string{
				s.Eye, fmt.Sprintf("%.1f%%", 100*s.Overall), fmt.Sprintf("%.1f%%", 100*s.Recall),
				fmt.Sprintf("%d of %d", s.Stated, s.Facts), fmt.Sprintf("%d of %d", s.Exact, s.Identifiers),
				seconds, dollars(s.Cost), fmt.Sprintf("%d of %d", s.Failures, len(s.Trials)),
			})
		}
		a.printTable(rows)
	}
	for _, s := range scores {
		if i := slices.IndexFunc(s.Trials, func(t eval.Trial) bool { return t.Error != "" }); i >= 0 {
			fmt.Fprintln(a.stderr, singleLine(fmt.Sprintf("lendeye: %s first failed on %s: %s", s.Eye, s.Trials[i].Name, s.Trials[i].Error)))
		}
		if err == nil && s.Failures == len(s.Trials) {
			err = exitStatus(1)
		}
	}
	return err
}
