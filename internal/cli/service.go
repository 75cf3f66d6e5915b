package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/doctor"
	"github.com/lendeye/lendeye/internal/service"
)

func (a *app) serviceCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "service",
		Short: "Keep the proxy running from login",
		Long: `Keep ` + "`lendeye serve`" + ` running for you from login, with no root: as a systemd user
unit, a launchd agent or a scheduled task.

A service lacks your shell's environment, so install saves PATH, lendeye's own
variables and those that your settings name, in a file that only you can read.
Install again after changing one of them, or after an upgrade.`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	sub := func(use, short string, run func(context.Context, service.Service) error) {
		c.AddCommand(&cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error {
			dirs, err := config.FindDirs(os.Getenv)
			if err != nil {
				return err
			}
			return run(c.Context(), service.In(dirs.State))
		}})
	}
	sub("install", "Install the service and start it, or renew it", a.serviceInstall)
	sub("status", "Show whether the service runs, and where each enabled client goes", a.serviceStatus)
	sub("uninstall", "Disable every client, and remove the service", a.serviceUninstall)
	c.AddCommand(a.serviceRunCommand())
	return c
}

// serviceRunCommand is what the service manager starts.
func (a *app) serviceRunCommand() *cobra.Command {
	return &cobra.Command{
		Use: "run STATE_FOLDER", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			ctx, stop := interruptible(c.Context())
			defer stop()
			return service.In(args[0]).Run(ctx, func(ctx context.Context, configFile string, log service.Log) error {
				inService := &app{stderr: log, configFile: configFile, inService: true}
				return inService.serve(ctx, "", "")
			})
		},
	}
}

func (a *app) serviceInstall(ctx context.Context, s service.Service) error {
	if err := s.Manager.Check(); err != nil {
		return fmt.Errorf("%w: keep `lendeye serve` running by other means", err)
	}
	a = a.withServiceConfig()
	settings, err := a.settings()
	if err != nil {
		return err
	}
	if err := a.installService(ctx, s, settings); err != nil {
		return err
	}
	a.warnOfClients(s, settings)
	return nil
}

// warnOfClients names the enabled clients that a new service does not serve, as after a change of `listen`.
func (a *app) warnOfClients(s service.Service, settings config.Config) {
	for _, f := range doctor.Clients(s, settings) {
		if f.Fix != "" {
			a.runNotice("warning: " + f.Text + ": " + f.Fix)
		}
	}
}

func (a *app) installService(ctx context.Context, s service.Service, settings config.Config) error {
	listen, err := service.Listen(settings)
	if err != nil {
		return err
	}
	setup, err := service.NewSetup(version(), a.configFile, a.settingsFrom)
	if err != nil {
		return err
	}
	a.sayIfRunning(s)
	if err := s.Install(ctx, setup, settings); err != nil {
		return err
	}
	a.say("Installed %s. The proxy runs at %s, now and from each login.", s.Manager.Installed(), listen)
	a.say("It has this shell's %s, saved in %s for you alone to read.", strings.Join(setup.Names(), ", "), s.SetupPath())
	return nil
}

func (a *app) sayIfRunning(s service.Service) {
	if s.Runs() {
		a.say("The running service first finishes any answers under way.")
	}
}

func (a *app) serviceStatus(_ context.Context, s service.Service) error {
	findings := a.alwaysOnFindings()
	if s.Manager.Installed() != "" {
		return a.printFindings(findings, false)
	}
	a.say("The service is not installed. `lendeye service install` installs it.")
	if len(findings) > 0 {
		_ = a.printFindings(findings, false) // the status is 1 in any case
	}
	return exitStatus(1)
}

func (a *app) serviceUninstall(ctx context.Context, s service.Service) error {
	where := s.Manager.Installed()
	a.sayIfRunning(s)
	if err := s.Uninstall(ctx, func(command string) error { return a.disable(s, command) }); err != nil {
		return err
	}
	if where == "" {
		a.say("The service is not installed.")
	} else {
		a.say("Removed %s, and the variables that were saved for it. Your settings and the store stay.", where)
	}
	return nil
}

// alwaysOnFindings checks the service and the enabled clients, where there are any.
func (a *app) alwaysOnFindings() []doctor.Finding {
	dirs, err := config.FindDirs(os.Getenv)
	if err != nil {
		return nil // the settings' check reports it
	}
	a = a.withServiceConfig()
	settings, err := a.settings()
	if err != nil { // this shell may lack a variable that the proxy has
		path, _ := a.configPath()
		settings, _ = config.Draft(path)
	}
	s := service.In(dirs.State)
	return append(doctor.Service(s, version(), a.settingsFrom), doctor.Clients(s, settings)...)
}

// withServiceConfig returns the app with the settings file that the service was installed with,
// unless it has been given one.
func (a *app) withServiceConfig() *app {
	with := *a
	if dirs, err := config.FindDirs(os.Getenv); err == nil && a.configFile == "" {
		setup, _ := service.In(dirs.State).Setup() // without a service, the usual file counts
		with.configFile = setup.ConfigFile
	}
	return &with
}
