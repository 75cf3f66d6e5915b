package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
)

func (a *app) diffCommand() *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Print what changed between two pictures",
		Long: `Print what moved, changed, came or went between two screenshots. It is measured
on this machine, with no model. A mockup at another scale is scaled to match.

Each picture is a path, a URL, the id printed in a reading, or - for standard input.`,
		Example: `  lendeye diff before.png after.png
  lendeye diff mockup@2x.png screenshot.png --json`,
		Args: argCount(2, 2),
		RunE: func(c *cobra.Command, args []string) error {
			ctx, stop := interruptible(c.Context())
			defer stop()
			files, err := a.files(args, "")
			if err != nil {
				return err
			}
			engine, err := a.engine(lendeye.Options{Reach: lendeye.Anywhere})
			if err != nil {
				return err
			}
			defer engine.Close()
			done := a.progress("comparing")
			d, err := engine.Compare(ctx, files[0], files[1])
			done()
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(d)
			}
			fmt.Fprintln(a.stdout, printable(d.Told))
			return nil
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print the changes as JSON")
	return c
}
