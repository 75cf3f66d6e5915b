package cli

import (
	"fmt"
	"path/filepath"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/service"
)

// runByHand prints a set-up that needs no `run`: a `lendeye serve` for each
// upstream, and a client that starts `lendeye mcp` itself.
func (a *app) runByHand(r launch.Request, settings config.Config, dirs config.Dirs) error {
	const firstPort = 8787
	listen := func(n int) string { return fmt.Sprint("127.0.0.1:", firstPort+n) }
	flags, err := a.settingsFlags()
	if err != nil {
		return err
	}
	if r.TempDir, err = filepath.Abs(filepath.Join(dirs.State, "clients")); err != nil {
		return err
	}
	r.Route = runRoutes(func(n int) string { return "http://" + listen(n) })
	r.MCPURL, r.MCPEnv = "http://"+listen(0)+"/mcp", service.Variables(a.settingsFrom)
	if r.MCPToken, err = loadSecret(dirs.State); err != nil {
		return fmt.Errorf("%w; set LENDEYE_HOME to a folder that you can write to", err)
	}
	r.MCPCommand = append([]string{"lendeye", "mcp"}, flags...)
	setup, err := a.runPlan(r, settings)
	if err != nil {
		return err
	}
	if len(settings.AccessTokens) > 0 || settings.TLSCert != "" {
		a.runNotice("warning: `lendeye serve` follows access_tokens and tls_cert in your settings, and these commands do not: give the client a token as its key, and https:// for TLS")
	}

	fmt.Fprintln(a.stdout, "# Keep each proxy running in a terminal of its own:")
	for n, to := range setup.Upstreams {
		serve := append([]string{"lendeye", "serve", "--listen", listen(n)}, flags...)
		if !to.Default {
			serve = append(serve, "--upstream", config.RedactURL(to.URL))
		}
		fmt.Fprintln(a.stdout, launch.Quote(serve...))
	}
	fmt.Fprintf(a.stdout, "\n# Then, in another, start the client:\n")
	setup.Print(a.stdout)
	return nil
}
