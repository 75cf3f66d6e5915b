package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/proxy"
	"github.com/lendeye/lendeye/internal/service"
)

func (a *app) runCommand() *cobra.Command {
	var upstream, model string
	var byHand bool
	c := &cobra.Command{
		Use:   "run [flags] -- CLIENT [ARGS...]",
		Short: "Start a client behind its own proxy",
		Long: `Start Claude Code, Codex, opencode, Qwen Code, pi or Gemini CLI behind a private
proxy. The client is made to send pictures, and gets the MCP tools for a closer
look. Any other command gets OPENAI_BASE_URL and ANTHROPIC_BASE_URL.

With -m, every request goes to that model with its provider's key, and the client
needs no key or login. Otherwise requests go on to --upstream, or else to the
provider in the client's own settings, or else to lendeye's default provider.
Messages and Responses are translated for a provider that has only Chat.

None of your files is edited. The exit status is the client's.`,
		Example: `  lendeye run -m zai/glm-5 -- codex
  lendeye run -- claude
  lendeye run --upstream https://api.deepseek.com/v1 -- qwen -m deepseek-chat
  lendeye run --eyes ollama/qwen3-vl -- codex exec "What is wrong?" -i screenshot.png
  lendeye run --print -- opencode`,
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == "" {
				return errors.New("name the client to run, as in `lendeye run -- claude`")
			}
			r, settings, dirs, err := a.launchRequest(args, upstream)
			if err != nil {
				return err
			}
			if c.Flags().Changed("model") {
				r.Model = new(launch.Model)
				if r.Model.Provider, r.Model.Name, err = config.SplitRef(model); err != nil {
					return fmt.Errorf("-m: %w", err)
				}
				if upstream != "" || byHand {
					return errors.New("-m is the whole set-up, and only `lendeye run` itself can hold a client to it: leave out --upstream and --print")
				}
			}
			if settings, err = enrolModel(settings, r.Model); err != nil {
				return err
			}
			if byHand {
				return a.runByHand(r, settings, dirs)
			}
			return a.run(c.Context(), r, settings, dirs)
		},
	}
	c.Flags().SetInterspersed(false) // flags after the client's name are its own
	c.Flags().StringVarP(&model, "model", "m", "", "send every request to `PROVIDER/MODEL`, with that provider's key")
	c.Flags().StringVar(&upstream, "upstream", "", "send requests on to this base `URL` (default: the one in the client's settings)")
	c.Flags().BoolVar(&byHand, "print", false, "show the commands that do the same by hand, and start nothing")
	a.eyesFlag(c)
	return c
}

// launchRequest starts the request for a client's command, with a base URL that the user may have typed.
func (a *app) launchRequest(args []string, upstream string) (r launch.Request, settings config.Config, dirs config.Dirs, err error) {
	r = launch.Request{Args: args, Env: os.Environ()}
	if upstream != "" {
		base, err := proxy.ParseUpstream(upstream)
		if err != nil {
			return r, settings, dirs, err
		}
		r.Upstream = base.String()
	}
	if settings, err = a.settings(); err != nil {
		return r, settings, dirs, err
	}
	if endpoints := settings.Providers[settings.DefaultProvider].Credentials(); settings.DefaultProvider != "" {
		r.Default = endpoints[0].BaseURL
	}
	dirs, err = config.FindDirs(os.Getenv)
	r.Records = launch.RecordsIn(dirs.State)
	return r, settings, dirs, err
}

// run starts the client and sums up when it has ended. Ctrl-C is the client's, so
// it does not end ctx.
func (a *app) run(ctx context.Context, r launch.Request, settings config.Config, dirs config.Dirs) error {
	file, err := service.OpenLog(filepath.Join(dirs.State, "run.log"))
	if err != nil {
		return fmt.Errorf("%w; set LENDEYE_HOME to a folder that you can write to", err)
	}
	log := newLogger(file, settings, slog.LevelInfo).With("run", os.Getpid())
	tally := new(runTally)
	setup, status, err := a.runBehindProxy(ctx, r, settings, tally, log)
	if err != nil {
		a.runNotice(err.Error())
		return exitStatus(cmp.Or(status, 1))
	}
	summary := tally.summary()
	log.Info("the client has ended", "status", status, "summary", summary)
	a.runNotice(summary + " (log: " + file.Path + ")")
	if resume := setup.Resume(tally.conversation()); resume != nil && tally.posted.Load() {
		a.runNotice("to resume through lendeye: " + a.runLine(r, resume))
	}
	return exitStatus(status)
}

// runLine returns the command line that starts a client as this run did.
func (a *app) runLine(r launch.Request, client []string) string {
	flags, _ := a.settingsFlags() // the working folder has been found before
	if r.Model != nil {
		flags = append(flags, "-m", r.Model.Provider+"/"+r.Model.Name)
	}
	if r.Upstream != "" {
		flags = append(flags, "--upstream", config.RedactURL(r.Upstream))
	}
	return launch.Quote(slices.Concat([]string{"lendeye", "run"}, flags, []string{"--"}, client)...)
}

func (a *app) runBehindProxy(ctx context.Context, r launch.Request, settings config.Config, tally *runTally, log *slog.Logger) (setup launch.Setup, status int, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return setup, 0, err
	}
	defer listener.Close()
	if r.TempDir, err = os.MkdirTemp("", "lendeye-run-"); err != nil {
		return setup, 0, err
	}
	defer os.RemoveAll(r.TempDir)
	paths := newRunPaths("http://" + listener.Addr().String())
	r.Route, r.MCPURL, r.MCPToken = runRoutes(paths.routeURL), paths.base+"/mcp", paths.token

	folders := launch.Folders(r)
	engine, own, err := servedEngine("", lendeye.Options{
		Config: public(inWorkingFolder(settings, folders)), Reach: lendeye.InProject, Logger: log,
		OnReport: tally.report, OnSideCall: tally.sideCall,
	})
	if err != nil {
		return setup, 0, err
	}
	defer engine.Close()
	if r.Model != nil {
		if err := a.completeModel(ctx, r.Model, engine); err != nil {
			return setup, 0, err
		}
	}
	if setup, err = a.runPlan(r, settings); err != nil {
		return setup, 0, err
	}
	routes, err := paths.forwarders(setup, r.Model, engine, log)
	if err != nil {
		return setup, 0, err
	}
	router := paths.router(routes, own.route, tally, setup.Conversation)
	defer a.watchSettings(ctx, log, func(next config.Config) error {
		next, err := enrolModel(next, r.Model)
		if err != nil {
			return err
		}
		return engine.Reconfigure(public(inWorkingFolder(next, folders)))
	})()

	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	var server sync.WaitGroup
	defer server.Wait()
	defer stop()
	server.Go(func() {
		if err := proxy.New(proxy.Options{Engine: engine, Own: router, Logger: log}).Serve(serving, listener, log); err != nil {
			log.Error("the proxy has stopped", "error", err)
		}
	})
	defer compilePDFSoon(ctx, log)()
	log.Info("starting the client", "client", setup.Client, "upstream", config.RedactURL(setup.Upstreams[0].URL),
		"page", paths.pageURL(), "eyes", eyesSummary(settings, engine.Admin().OCR()))
	if isTerminal(a.stderr) {
		a.runNotice("see what the model is told at " + paths.pageURL())
	}
	status, err = setup.Run(ctx)
	return setup, status, err
}

// runPlan plans a client's set-up, and says what the user should know before it starts.
func (a *app) runPlan(r launch.Request, settings config.Config) (launch.Setup, error) {
	setup, err := launch.Plan(r)
	if err != nil {
		return setup, err
	}
	if slices.ContainsFunc(setup.Upstreams, func(to launch.Upstream) bool { return to.Default }) {
		a.runNotice(fmt.Sprintf("%s has no provider of its own, so requests go to your default provider, %s", setup.Client, settings.DefaultProvider))
	}
	for _, warning := range setup.Warnings {
		a.runNotice("warning: " + warning)
	}
	if advice, bad := launch.Mismatch(setup.Upstreams[0].URL, setup.Upstreams[0].Wire); bad && r.Model == nil {
		a.runNotice("warning: " + advice)
	}
	return setup, nil
}

func (a *app) runNotice(text string) { fmt.Fprintln(a.stderr, "lendeye:", printable(text)) }

// runRoutes returns a launch.Request's Route, which gives the nth upstream the nth address.
func runRoutes(address func(n int) string) func(upstream, wire string) string {
	next := 0
	return func(_, _ string) string {
		next++
		return address(next - 1)
	}
}

// inWorkingFolder makes the model's paths start where the client's do. A
// workspace in the settings can still be read, as can the client's further folders.
func inWorkingFolder(settings config.Config, further []string) config.Config {
	settings.WorkspaceRoots = slices.Concat(settings.WorkspaceRoots, further)
	if settings.Workspace != "" {
		settings.WorkspaceRoots = append(settings.WorkspaceRoots, settings.Workspace)
		settings.Workspace = ""
	}
	return settings
}
