package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/doctor"
	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/service"
)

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
	return append(a.serviceFindings(dirs), enabledFindings(settings, dirs)...)
}

func (a *app) serviceFindings(dirs config.Dirs) (findings []doctor.Finding) {
	const reinstall = "run `lendeye service install`"
	add := func(level doctor.Level, text, fix string) {
		findings = append(findings, doctor.Finding{Level: level, Topic: "service", Text: text, Fix: fix})
	}
	where := service.Native().Installed()
	if where == "" {
		return nil
	}
	setup, err := loadServiceSetup(dirs.State)
	if err != nil {
		add(doctor.Warning, where+" was not installed with the state folder "+dirs.State, "set LENDEYE_HOME as it was then, or "+reinstall)
		return findings
	}
	log := serviceLog(dirs.State)
	if serviceRuns(dirs) {
		add(doctor.OK, "it is running, from "+where+"; its log is "+log, "")
	} else {
		add(doctor.Fault, "it is installed but not running: "+cmp.Or(serviceFailure(log, 0), "its log is "+log), reinstall)
	}
	if _, err := os.Stat(setup.Program); err != nil {
		add(doctor.Fault, "its program, "+setup.Program+", is gone", reinstall+", and `lendeye enable` for each client")
	} else if setup.Version != version() {
		add(doctor.Warning, "it was installed by lendeye "+setup.Version+", and this is "+version(), reinstall)
	}
	if _, err := config.LoadOrDefault(setup.ConfigFile, setup.getenv); err != nil {
		add(doctor.Fault, "it cannot load the settings with the variables that were saved for it: "+err.Error(), reinstall+" in a shell that has them")
	}
	changed := slices.DeleteFunc(a.settingsVariables(), func(name string) bool {
		return movesLendeye(name) || setup.Env[name] == "" || setup.Env[name] == os.Getenv(name)
	})
	if len(changed) > 0 {
		add(doctor.Warning, "it has another value of "+strings.Join(changed, ", ")+" than this shell", reinstall)
	}
	return findings
}

// planEnabled finds where a client's settings send its requests.
func planEnabled(command string, enabled launch.Records, userOnly bool) (launch.Setup, error) {
	return launch.Plan(launch.Request{
		Args: []string{command}, Env: os.Environ(), Records: enabled, UserOnly: userOnly, TempDir: os.TempDir(),
		Route: func(string, string) string { return "http://" + defaultListen },
	})
}

// enabledFindings checks each client that is enabled, or whose settings say so.
func enabledFindings(settings config.Config, dirs config.Dirs) (findings []doctor.Finding) {
	enabled := launch.RecordsIn(dirs.State)
	add := func(level doctor.Level, text, fix string) {
		findings = append(findings, doctor.Finding{Level: level, Topic: "enabled", Text: text, Fix: fix})
	}
	address, unusable := enabledAddress(settings)
	for _, command := range launch.ClientsToEnable() {
		again, disable := fmt.Sprintf("run `lendeye enable %s`", command), fmt.Sprintf("run `lendeye disable %s`", command)
		routes, damaged := enabled.Routes(command)
		setup, err := planEnabled(command, enabled, true)
		if len(routes) == 0 && damaged == nil && !errors.Is(err, launch.ErrUnknownRoute) {
			continue
		}
		if err := cmp.Or(damaged, err); err != nil {
			add(doctor.Fault, err.Error(), "")
			continue
		}
		for _, to := range setup.Bypassed {
			add(doctor.Warning, setup.Client+" is enabled, but its settings now send it straight to "+config.RedactURL(to.URL), again)
		}
		here, _ := planEnabled(command, enabled, false) // a project that cannot be read has nothing to show
		for _, to := range here.Bypassed {
			if !slices.Contains(setup.Bypassed, to) {
				add(doctor.Warning, "this project's settings send "+setup.Client+" straight to "+config.RedactURL(to.URL), "start it here with `lendeye run -- "+command+"`")
			}
		}
		for _, warning := range setup.Warnings {
			add(doctor.Warning, warning, "")
		}
		for _, route := range routes {
			at, _, _ := strings.Cut(route.URL, launch.RoutePrefix)
			switch {
			case !slices.Contains(setup.Upstreams, route.To) || slices.Contains(setup.Bypassed, route.To):
			case unusable != nil:
				add(doctor.Fault, setup.Client+": "+unusable.Error(), "or "+disable)
			case at != address:
				add(doctor.Fault, setup.Client+" points at "+at+", but the settings have the proxy at "+address, again)
			case !proxyRuns(dirs, at):
				add(doctor.Fault, setup.Client+" points at "+at+", where no proxy of yours is running", "run `lendeye service install` or `lendeye serve`, or "+disable)
			case route.To.Default && settings.DefaultProvider == "":
				add(doctor.Fault, setup.Client+" goes to the default provider, and there is none", "set default_provider, or "+disable)
			default:
				add(doctor.OK, setup.Client+" goes through "+at+" to "+upstreamName(route.To, settings), "")
			}
		}
	}
	return slices.Compact(findings)
}
