// Package cli is the lendeye command: its flags, its wiring and what it prints.
// Each command is one file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// An app is one run of the command.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	configFile string
	eyes       []string
	inService  bool // a service manager started it
}

// An exitStatus ends the command with that status and no further word.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Run runs the command with its arguments, and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.root()
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	} else if errors.Is(err, context.Canceled) {
		return 130
	} else if err != nil {
		fmt.Fprintln(stderr, "lendeye:", printable(err.Error()))
		return 1
	}
	return 0
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "lendeye",
		Short: "Any attachment reaches any model, and no attachment ever ends a conversation",
		Long: `lendeye sits between a client and its provider. A model that can see gets each
picture, fitted to its limits. A blind one gets a reading by another model or by
local OCR. A refusal is repaired before the client hears of it.`,
		Example: `  lendeye run -- claude
  lendeye serve --upstream https://api.deepseek.com/anthropic
  lendeye describe screenshot.png`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, c.CommandPath())
	})
	root.PersistentFlags().StringVar(&a.configFile, "config", "", "read settings from `FILE` (default: config.toml in the usual folder)")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"In front of a client:", []*cobra.Command{a.runCommand(), a.enableCommand(), a.disableCommand(), a.serviceCommand(), a.serveCommand(), a.pageCommand()}},
		{"With files:", []*cobra.Command{a.describeCommand(), a.diffCommand(), a.askCommand(), a.mcpCommand(), a.rpcCommand()}},
		{"Setting up and checking:", []*cobra.Command{a.setupCommand(), a.doctorCommand(), a.providerCommand(), a.modelsCommand(), a.cacheCommand(), a.evalCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, c := range group.commands {
			c.GroupID = group.title
			root.AddCommand(c)
		}
	}
	root.AddCommand(a.versionCommand(), a.compilePDFCommand())
	return root
}

// interruptible returns a context that ends at the first Ctrl-C or SIGTERM. A
// second one ends the process.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
