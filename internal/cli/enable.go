package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/service"
)

func (a *app) enableCommand() *cobra.Command {
	var upstream string
	c := &cobra.Command{
		Use:   "enable CLIENT",
		Short: "Route a client through lendeye for good",
		Long: `Edit the settings of claude, codex or opencode so that its plain command goes
through lendeye, sends pictures and has the MCP tools. Its provider and key stay
in use, and the rest of each file is kept. ` + "`lendeye disable`" + ` undoes it.

If no proxy is running, the service is installed too.`,
		Example: `  lendeye enable claude
  lendeye enable codex --upstream https://api.deepseek.com/v1`,
		Args: oneClient, ValidArgs: launch.ClientsToEnable(),
		RunE: func(c *cobra.Command, args []string) error { return a.enable(c.Context(), args, upstream) },
	}
	c.Flags().StringVar(&upstream, "upstream", "", "send requests on to this base `URL` (default: the one in the client's settings)")
	return c
}

func (a *app) disableCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "disable CLIENT",
		Short: "Undo `lendeye enable`",
		Long: `Put a client's files back as they were, byte for byte. Of a file that has been
edited since, only lendeye's part is taken out.`,
		Args: oneClient, ValidArgs: launch.ClientsToEnable(),
		RunE: func(_ *cobra.Command, args []string) error {
			dirs, err := config.FindDirs(os.Getenv)
			if err != nil {
				return err
			}
			return a.disable(service.In(dirs.State), args[0])
		},
	}
}

func oneClient(c *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one of %s, as in `%s claude`", strings.Join(launch.ClientsToEnable(), ", "), c.CommandPath())
	}
	return nil
}

func (a *app) enable(ctx context.Context, args []string, upstream string) error {
	a = a.withServiceConfig()
	r, settings, dirs, err := a.launchRequest(args, upstream)
	if err != nil {
		return err
	}
	address, err := service.ClientAddress(settings)
	if err != nil {
		return err
	}
	program, err := service.Program()
	if err != nil {
		return err
	}
	flags, err := a.settingsFlags()
	if err != nil {
		return err
	}
	r.MCPCommand, r.MCPEnv = append([]string{program, "mcp"}, flags...), service.Variables(a.settingsFrom)

	s := service.In(dirs.State)
	var noManager error
	var installed bool
	result, err := r.Records.Enable(r, address, func() error {
		if s.ProxyRuns(address) {
			return nil
		}
		if noManager = s.Manager.Check(); noManager != nil {
			return service.CheckPortIsFree(strings.TrimPrefix(address, "http://")) // or the client's key would go there
		}
		installed = true
		return a.installService(ctx, s, settings)
	})
	if err != nil {
		return err
	}
	a.printChanges(result)
	for _, to := range result.Upstreams {
		a.say("%s now goes through lendeye to %s.", result.Client, to.Name(settings.DefaultProvider))
	}
	if advice, bad := launch.Mismatch(result.Upstreams[0].URL, result.Upstreams[0].Wire); bad {
		a.runNotice("warning: " + advice)
	}
	if installed {
		a.warnOfClients(s, settings)
	}
	a.say("Start it again if it is running. To change its provider, run `lendeye enable %s --upstream URL`; to undo this, `lendeye disable %[1]s`.", args[0])
	serve := launch.Quote(slices.Concat([]string{"lendeye", "serve"}, flags)...)
	if noManager != nil {
		a.say("\n%s works only while the proxy runs, and %v.\nStart the proxy yourself, and keep it running:\n  %s", result.Client, noManager, serve)
	} else if !s.Runs() {
		a.say("\n%s works only while your `lendeye serve` runs. To have it run from login, stop it and run `lendeye service install`.", result.Client)
	}
	return nil
}

func (a *app) disable(s service.Service, command string) error {
	result, err := s.Clients.Disable(command)
	if errors.Is(err, launch.ErrNotEnabled) {
		if err := s.CheckRecord(command); err != nil {
			return err
		}
		a.say("%s is not enabled.", result.Client)
		return nil
	} else if err != nil {
		return err
	}
	a.printChanges(result)
	a.say("%s no longer goes through lendeye. Start it again if it is running.", result.Client)
	return nil
}

func (a *app) printChanges(result launch.Result) {
	for _, f := range result.Files {
		a.say(map[launch.ChangeKind]string{
			launch.Unchanged: "%s needed no change.",
			launch.Created:   "Created %s.",
			launch.Edited:    "Changed %s.",
			launch.Restored:  "Restored %s.",
			launch.Reverted:  "Took lendeye's part out of %s, and kept the edits made since.",
			launch.Removed:   "Removed %s, which held only lendeye's part.",
		}[f.Kind], f.Path)
	}
	for _, warning := range result.Warnings {
		a.runNotice("warning: " + warning)
	}
}
