package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/service"
)

// serviceWait is how long the service gets to start or to stop.
const serviceWait = 30 * time.Second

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
	sub := func(use, short string, run func(context.Context, config.Dirs) error) {
		c.AddCommand(&cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error {
			dirs, err := config.FindDirs(os.Getenv)
			if err != nil {
				return err
			}
			return run(c.Context(), dirs)
		}})
	}
	sub("install", "Install the service and start it, or renew it", a.serviceInstall)
	sub("status", "Show whether the service runs, and where each enabled client goes", a.serviceStatus)
	sub("uninstall", "Disable every client, and remove the service", a.serviceUninstall)
	c.AddCommand(a.serviceRunCommand())
	return c
}

func (a *app) serviceInstall(ctx context.Context, dirs config.Dirs) error {
	if err := service.Native().Check(); err != nil {
		return fmt.Errorf("%w: keep `lendeye serve` running by other means", err)
	}
	a = a.withServiceConfig()
	settings, err := a.settings()
	if err != nil {
		return err
	}
	if err := a.installService(ctx, settings, dirs); err != nil {
		return err
	}
	for _, f := range enabledFindings(settings, dirs) {
		if f.Fix != "" {
			a.runNotice("warning: " + f.Text + ": " + f.Fix)
		}
	}
	return nil
}

// installService puts the service in place of any earlier one, and waits until it listens.
func (a *app) installService(ctx context.Context, settings config.Config, dirs config.Dirs) error {
	listen, err := fixedListen(settings)
	if err != nil {
		return err
	}
	address := "http://" + listen
	if !serviceRuns(dirs) || !proxyRuns(dirs, address) {
		if err := checkPortIsFree(listen); err != nil {
			return err
		}
	}
	program, err := ownProgram()
	if err != nil {
		return err
	}
	setup, err := a.newServiceSetup(program)
	if err != nil {
		return err
	}
	manager := service.Native()
	renewing := manager.Installed() != ""
	if _, err := loadServiceSetup(dirs.State); renewing && err != nil { // it has another state folder
		if err := checkNoOtherClient(dirs); err != nil {
			return err
		}
	}
	if err := removeService(ctx, manager, dirs); err != nil {
		return err
	}
	if err := setup.save(dirs.State); err != nil {
		return err
	}
	log := serviceLog(dirs.State)
	logged := fileSize(log)
	if err = manager.Install([]string{program, "service", "run", dirs.State}); err == nil {
		waitFor(ctx, func() bool { return proxyRuns(dirs, address) || serviceFailure(log, logged) != "" })
		if !proxyRuns(dirs, address) {
			err = fmt.Errorf("the service did not start; its log is %s\n%s", log, serviceFailure(log, logged))
		}
	}
	if err != nil && !renewing {
		return errors.Join(err, removeService(ctx, manager, dirs))
	} else if err != nil {
		return err
	}
	a.say("Installed %s. The proxy runs at %s, now and from each login.", manager.Installed(), listen)
	a.say("It has this shell's %s, saved in %s for you alone to read.", strings.Join(setup.names(), ", "), serviceSetupPath(dirs.State))
	return nil
}

func (a *app) serviceStatus(context.Context, config.Dirs) error {
	findings := a.alwaysOnFindings()
	if service.Native().Installed() != "" {
		return a.printFindings(findings, false)
	}
	a.say("The service is not installed. `lendeye service install` installs it.")
	if len(findings) > 0 {
		_ = a.printFindings(findings, false) // the status is 1 in any case
	}
	return exitStatus(1)
}

// serviceUninstall removes the service only once no client points at it.
func (a *app) serviceUninstall(ctx context.Context, dirs config.Dirs) error {
	manager := service.Native()
	where := manager.Installed()
	if where == "" {
		a.say("The service is not installed.")
		return removeService(ctx, manager, dirs)
	}
	if err := manager.Check(); err != nil {
		return fmt.Errorf("nothing was changed: %w; run this in the session that you installed it from", err)
	}
	for _, command := range launch.RecordsIn(dirs.State).Commands() {
		if err := a.disable(command, dirs); err != nil {
			return fmt.Errorf("the service stays, since %s still points at it: %w", command, err)
		}
	}
	if err := checkNoOtherClient(dirs); err != nil {
		return err
	}
	if err := removeService(ctx, manager, dirs); err != nil {
		return err
	}
	a.say("Removed %s, and the variables that were saved for it. Your settings and the store stay.", where)
	return nil
}

// checkNoOtherClient fails for a client that was enabled with another state folder, and so cannot be disabled here.
func checkNoOtherClient(dirs config.Dirs) error {
	for _, command := range launch.ClientsToEnable() {
		if _, err := planEnabled(command, launch.RecordsIn(dirs.State), true); errors.Is(err, launch.ErrUnknownRoute) {
			return fmt.Errorf("the service stays as it is, since a client may need it. %w", err)
		}
	}
	return nil
}

// removeService leaves neither a definition, a saved environment nor a process.
func removeService(ctx context.Context, manager service.Manager, dirs config.Dirs) error {
	if manager.Installed() != "" {
		if err := manager.Uninstall(); err != nil {
			return err
		}
	}
	if err := os.Remove(serviceSetupPath(dirs.State)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if waitFor(ctx, func() bool { return !serviceRuns(dirs) }); serviceRuns(dirs) {
		return errors.New("the service is still finishing its answers: try again in two minutes")
	}
	return nil
}

// waitFor returns when something holds, or has not come about in time.
func waitFor(ctx context.Context, holds func() bool) {
	ctx, cancel := context.WithTimeout(ctx, serviceWait)
	defer cancel()
	for !holds() && ctx.Err() == nil {
		time.Sleep(20 * time.Millisecond)
	}
}
