package cli

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/attachment"
)

func (a *app) describeCommand() *cobra.Command {
	var question, region, pages string
	var asJSON bool
	c := &cobra.Command{
		Use:   "describe FILE...",
		Short: "Print what a blind model would be told of some files",
		Long: `Print what a blind model would be told of pictures, documents, text or audio.

FILE is a path, a URL, the id printed in a reading, or - for standard input.
With --question or --region, several pictures are looked at together.
The exit status is 1 if any file could only be noted.`,
		Example: `  lendeye describe screenshot.png
  lendeye describe chart.png --eyes ollama/qwen3-vl --question "Which bar is tallest?"
  lendeye describe att_3f9a1c2b7d4e --region 0,0,400,300
  lendeye describe report.pdf --pages 12-20`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name at least one file, as in `lendeye describe screenshot.png`")
			}
			return nil
		},
		RunE: func(c *cobra.Command, args []string) error {
			ctx, stop := interruptible(c.Context())
			defer stop()
			q := lendeye.Question{Text: question}
			var err error
			if q.Region, err = parseRegion(region); err != nil {
				return err
			}
			if q.Files, err = a.files(args, pages); err != nil {
				return err
			}
			outcomes, err := a.describe(ctx, q, asJSON)
			if err != nil {
				return err
			}
			return a.printOutcomes(outcomes, asJSON)
		},
	}
	c.Flags().StringVarP(&question, "question", "q", "", "ask the eyes `Q` in place of a full reading")
	c.Flags().StringVar(&region, "region", "", "look only at `X,Y,WIDTH,HEIGHT` of the original pixels")
	c.Flags().StringVar(&pages, "pages", "", "give these `PAGES` of a document in full, as in 1-5,9")
	c.Flags().BoolVar(&asJSON, "json", false, "print each file's fate and text, and a picture's measurements, as JSON")
	a.eyesFlag(c)
	return c
}

// A description is a file's outcome, and what was measured in it.
type description struct {
	lendeye.Outcome
	lendeye.Measurement
}

func (a *app) describe(ctx context.Context, q lendeye.Question, measured bool) (all []description, err error) {
	engine, err := a.engine(lendeye.Options{Reach: lendeye.Anywhere})
	if err != nil {
		return nil, err
	}
	defer engine.Close()
	defer a.progress("reading " + counted(len(q.Files), "file"))()
	if q.Text != "" || !q.Region.Empty() {
		outcomes, err := engine.Look(ctx, q)
		for _, o := range outcomes {
			all = append(all, description{Outcome: o})
		}
		return all, err
	}
	for batch := range slices.Chunk(q.Files, lendeye.MaxFiles) {
		outcomes, err := engine.Describe(ctx, batch...)
		if err != nil {
			return nil, err
		}
		for i, o := range outcomes {
			d := description{Outcome: o}
			if measured && o.Width > 0 {
				if d.Measurement, err = engine.Measure(ctx, batch[i]); err != nil && o.Fate != lendeye.Noted {
					fmt.Fprintln(a.stderr, singleLine(fmt.Sprintf("lendeye: %s was not measured: %v", o.ID, err)))
				}
			}
			all = append(all, d)
		}
	}
	return all, ctx.Err()
}

func (a *app) printOutcomes(outcomes []description, asJSON bool) error {
	if asJSON {
		if err := a.printJSON(outcomes); err != nil {
			return err
		}
	} else {
		for i, o := range outcomes {
			if i > 0 {
				fmt.Fprintln(a.stdout)
			}
			fmt.Fprintln(a.stdout, printable(o.Told))
		}
	}
	if slices.ContainsFunc(outcomes, func(o description) bool { return o.Fate == lendeye.Noted }) {
		return exitStatus(1)
	}
	return nil
}

// files turns a command's arguments into files, with - for standard input.
func (a *app) files(args []string, pages string) ([]lendeye.File, error) {
	files := make([]lendeye.File, len(args))
	for i, arg := range args {
		files[i] = lendeye.File{Path: arg, Pages: pages}
		if arg == "-" {
			data, err := io.ReadAll(io.LimitReader(a.stdin, attachment.MaxBytes+1))
			if err != nil {
				return nil, fmt.Errorf("reading standard input: %w", err)
			}
			files[i] = lendeye.File{Name: "stdin", Data: data, Pages: pages}
		}
	}
	return files, nil
}

// parseRegion takes X,Y,WIDTH,HEIGHT, also in brackets as readings print it.
func parseRegion(text string) (image.Rectangle, error) {
	if text == "" {
		return image.Rectangle{}, nil
	}
	fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("[], ", r) })
	var n []int
	for _, field := range fields {
		if v, err := strconv.ParseUint(field, 10, 24); err == nil {
			n = append(n, int(v))
		}
	}
	if len(fields) != 4 || len(n) != 4 || n[2] == 0 || n[3] == 0 {
		return image.Rectangle{}, fmt.Errorf("--region %q is not X,Y,WIDTH,HEIGHT in pixels, such as 0,0,400,300", text)
	}
	return image.Rect(n[0], n[1], n[0]+n[2], n[1]+n[3]), nil
}
