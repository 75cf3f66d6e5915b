package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/service"
)

// Service checks the service, if it is installed, against this program's version and this shell.
func Service(s service.Service, version string, load service.Loader) (findings []Finding) {
	const reinstall = "run `lendeye service install`"
	add := func(level Level, text, fix string) {
		findings = append(findings, Finding{Level: level, Topic: "service", Text: text, Fix: fix})
	}
	where := s.Manager.Installed()
	if where == "" {
		return nil
	}
	setup, err := s.Setup()
	if err != nil {
		add(Warning, where+" was not installed with the state folder "+s.StateDir, "set LENDEYE_HOME as it was then, or "+reinstall)
		return findings
	}
	log := s.LogPath()
	if s.Runs() {
		add(OK, "it is running, from "+where+"; its log is "+log, "")
	} else {
		add(Fault, "it is installed but not running: "+cmp.Or(s.Failure(), "its log is "+log), reinstall)
	}
	if _, err := os.Stat(setup.Program); err != nil {
		add(Fault, "its program, "+setup.Program+", is gone", reinstall+", and `lendeye enable` for each client")
	} else if setup.Version != version {
		add(Warning, "it was installed by lendeye "+setup.Version+", and this is "+version, reinstall)
	}
	if _, err := config.LoadOrDefault(setup.ConfigFile, setup.Getenv); err != nil {
		add(Fault, "it cannot load the settings with the variables that were saved for it: "+err.Error(), reinstall+" in a shell that has them")
	}
	if changed := setup.Changed(load); len(changed) > 0 {
		add(Warning, "it has another value of "+strings.Join(changed, ", ")+" than this shell", reinstall)
	}
	return findings
}

// Clients checks each client that is enabled, or whose settings say so.
func Clients(s service.Service, settings config.Config) (findings []Finding) {
	add := func(level Level, text, fix string) {
		findings = append(findings, Finding{Level: level, Topic: "enabled", Text: text, Fix: fix})
	}
	address, unusable := service.ClientAddress(settings)
	for _, command := range launch.ClientsToEnable() {
		again, disable := fmt.Sprintf("run `lendeye enable %s`", command), fmt.Sprintf("run `lendeye disable %s`", command)
		routes, damaged := s.Clients.Routes(command)
		setup, err := s.Plan(command, true)
		if len(routes) == 0 && damaged == nil && !errors.Is(err, launch.ErrUnknownRoute) {
			continue
		}
		if err := cmp.Or(damaged, err); err != nil {
			add(Fault, err.Error(), "")
			continue
		}
		for _, to := range setup.Bypassed {
			add(Warning, setup.Client+" is enabled, but its settings now send it straight to "+config.RedactURL(to.URL), again)
		}
		here, _ := s.Plan(command, false) // a project that cannot be read has nothing to show
		for _, to := range here.Bypassed {
			if !slices.Contains(setup.Bypassed, to) {
				add(Warning, "this project's settings send "+setup.Client+" straight to "+config.RedactURL(to.URL), "start it here with `lendeye run -- "+command+"`")
			}
		}
		for _, warning := range setup.Warnings {
			add(Warning, warning, "")
		}
		for _, route := range routes {
			at, _, _ := strings.Cut(route.URL, launch.RoutePrefix)
			switch {
			case !slices.Contains(setup.Upstreams, route.To) || slices.Contains(setup.Bypassed, route.To):
			case unusable != nil:
				add(Fault, setup.Client+": "+unusable.Error(), "or "+disable)
			case at != address:
				add(Fault, setup.Client+" points at "+at+", but the settings have the proxy at "+address, again)
			case !s.ProxyRuns(at):
				add(Fault, setup.Client+" points at "+at+", where no proxy of yours is running", "run `lendeye service install` or `lendeye serve`, or "+disable)
			case route.To.Default && settings.DefaultProvider == "":
				add(Fault, setup.Client+" goes to the default provider, and there is none", "set default_provider, or "+disable)
			default:
				add(OK, setup.Client+" goes through "+at+" to "+route.To.Name(settings.DefaultProvider), "")
			}
		}
	}
	return slices.Compact(findings)
}
