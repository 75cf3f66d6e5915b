package cli

import (
	"cmp"
	"context"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/mcpserver"
	"github.com/lendeye/lendeye/internal/service"
)

func (a *app) mcpCommand() *cobra.Command {
	var client string
	c := a.stdioCommand(&cobra.Command{
		Use:   "mcp",
		Short: "Give a model tools to read files and to look again (MCP on stdio)",
		Long: `Run an MCP server on standard input and output, for a client to start.

read_file returns a picture, or a document's text. understand_media has the eyes
answer a question about a picture or a region of it, named by its path, its URL
or the id in a reading from the proxy. Only files in the workspace are read, and
of hidden ones only pictures, audio and video.`,
		Example: `  claude mcp add lendeye -- lendeye mcp
  lendeye mcp --workspace ~/project --eyes ollama/qwen3-vl`,
	}, func(ctx context.Context, e *lendeye.Engine) error {
		if client != "" {
			dirs, err := config.FindDirs(os.Getenv)
			if err != nil {
				return err
			}
			if ctx, err = service.In(dirs.State).WithClient(ctx, client); err != nil {
				return err
			}
		}
		return mcpserver.Serve(ctx, e, version(), a.stdin, a.stdout)
	})
	c.Flags().StringVar(&client, "client", "", "choose eyes as for the provider of the enabled client `NAME`, so that a local model's files stay on this machine")
	return c
}

// stdioCommand makes c a server on standard input and output, with an engine that
// is confined to the workspace and follows the settings file.
func (a *app) stdioCommand(c *cobra.Command, serve func(context.Context, *lendeye.Engine) error) *cobra.Command {
	var workspace string
	c.Flags().StringVar(&workspace, "workspace", "", "read files only within `DIR` (default: the workspace setting, or a working folder that is not home or above it)")
	a.eyesFlag(c)
	confined := func(settings config.Config) config.Config {
		settings.Workspace = cmp.Or(workspace, settings.Workspace)
		return settings
	}
	c.Args = cobra.NoArgs
	c.RunE = func(c *cobra.Command, _ []string) error {
		ctx, stop := interruptible(c.Context())
		defer stop()
		settings, err := a.settings()
		if err != nil {
			return err
		}
		log := newLogger(a.stderr, settings, slog.LevelWarn)
		engine, err := lendeye.New(lendeye.Options{Config: public(confined(settings)), Reach: lendeye.InProject, Logger: log})
		if err != nil {
			return err
		}
		defer engine.Close()
		stopWatching := a.watchSettings(ctx, log, func(next config.Config) error { return engine.Reconfigure(public(confined(next))) })
		defer stopWatching()
		defer compilePDFSoon(ctx, log)()
		if isTerminal(a.stdin) {
			c.PrintErrf("Waiting for a client's messages on standard input. `%s --help` says more; Ctrl-C ends it.\n", c.CommandPath())
		}
		if err := serve(ctx, engine); ctx.Err() == nil { // a signal is how clients stop a server
			return err
		}
		return nil
	}
	return c
}
