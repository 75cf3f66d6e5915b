package cli

import (
	"errors"
	"fmt"
	"html"
	"net/url"
	"os"
	"path"
	"path/filepath"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/service"
)

func (a *app) pageCommand() *cobra.Command {
	var secretOnly bool
	c := &cobra.Command{
		Use:   "page",
		Short: "Open the page that shows what each model was told",
		Long: `Print the link that signs in to the page of your running ` + "`lendeye serve`" + `, and on a
terminal open it in a browser.

The link holds a secret that keeps other accounts on this machine out of the page
and of /mcp. With access_tokens set, a token is asked for instead.`,
		Example: `  lendeye page
  claude mcp add --transport http lendeye http://127.0.0.1:8787/mcp \
    --header "Authorization: Bearer $(lendeye page --secret)"`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			dirs, err := config.FindDirs(os.Getenv)
			if err != nil {
				return err
			}
			if secretOnly {
				return a.printSecret(dirs.State)
			}
			return a.page(dirs.State)
		},
	}
	c.Flags().BoolVar(&secretOnly, "secret", false, "print only the secret, which /mcp takes as a bearer token")
	return c
}

func (a *app) printSecret(stateDir string) error {
	secret, err := loadSecret(stateDir)
	if err != nil {
		return fmt.Errorf("%w; set LENDEYE_HOME to a folder that you can write to", err)
	}
	fmt.Fprintln(a.stdout, secret)
	return nil
}

func (a *app) page(stateDir string) error {
	links := service.LinksIn(stateDir).Running()
	if len(links) == 0 {
		return errors.New("no proxy is running with the state folder " + stateDir +
			": start one with `lendeye serve`. `lendeye run` gives its own page's link as it starts, and in run.log there")
	}
	fmt.Fprintln(a.stdout, links[0])
	for _, link := range links[1:] {
		fmt.Fprintln(a.stderr, "lendeye: an earlier proxy is running too:", link)
	}
	if isTerminal(a.stdout) && openInBrowser(stateDir, links[0]) != nil {
		fmt.Fprintln(a.stderr, "lendeye: no browser could be started, so open the link yourself")
	}
	return nil
}

// openInBrowser opens a private file that leads to the link, because other
// accounts can read a browser's command line.
func openInBrowser(stateDir, link string) error {
	file := filepath.Join(stateDir, "page.html")
	const redirect = `<!doctype html><meta http-equiv="refresh" content="0; url=%[1]s"><title>lendeye</title><a href="%[1]s">Open lendeye</a>`
	if err := config.WritePrivate(file, fmt.Sprintf(redirect, html.EscapeString(link))); err != nil {
		return err
	}
	address := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(file))}
	return browser.OpenURL(address.String())
}
