package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye/internal/config"
)

// A providerRow is a configured provider as it may be shown.
type providerRow struct {
	Name      string        `json:"name"`
	Default   bool          `json:"default"`
	Wire      string        `json:"wire"`
	Strategy  string        `json:"strategy"`
	Endpoints []endpointRow `json:"endpoints"`
}

type endpointRow struct {
	Label   string `json:"label"`
	BaseURL string `json:"base_url"`
	// Key is ${NAME}, a fixed marker, or empty where the caller's is passed on.
	Key      string   `json:"api_key"`
	KeyUnset bool     `json:"key_unset,omitzero"`
	Headers  []string `json:"headers,omitzero"`
}

// providerTool holds what the provider commands share.
type providerTool struct {
	*app
	asJSON bool
}

func (a *app) providerCommand() *cobra.Command {
	t := &providerTool{app: a}
	list := func(_ *cobra.Command, args []string) error { return t.list(strings.Join(args, "")) }
	c := &cobra.Command{
		Use:   "provider",
		Short: "List, add and remove providers and their endpoints",
		Long: `List, add and remove the providers in the settings file. Comments and other
settings stay as they are, and a running proxy picks up the change.`,
		Example: `  lendeye provider add openai --key-env OPENAI_API_KEY
  lendeye provider add work --base-url https://llm.example.com/v1
  lendeye provider endpoint add openai --label spare --key-stdin < key.txt`,
		Args: cobra.NoArgs,
		RunE: list,
	}
	c.PersistentFlags().BoolVar(&t.asJSON, "json", false, "print the providers as JSON, after any change")
	endpoint := &cobra.Command{Use: "endpoint", Short: "List, add and remove a provider's accounts and addresses", Args: cobra.NoArgs, RunE: list}
	endpoint.AddCommand(t.addEndpointCommand(), &cobra.Command{
		Use: "list [PROVIDER]", Short: "List endpoints, without their keys", Args: argCount(0, 1), RunE: list,
	}, &cobra.Command{
		Use: "remove PROVIDER LABEL", Short: "Remove an endpoint", Args: argCount(2, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			return t.edit(fmt.Sprintf("Removed %s's endpoint %s from", args[0], args[1]), func(path string, _ config.Config) error {
				return config.RemoveEndpoint(path, args[0], args[1])
			})
		},
	})
	c.AddCommand(t.addCommand(), endpoint, &cobra.Command{
		Use: "list", Short: "List providers, without their keys", Args: argCount(0, 0), RunE: list,
	}, &cobra.Command{
		Use: "remove NAME", Short: "Remove a provider", Args: argCount(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			return t.edit("Removed "+args[0]+" from", func(path string, _ config.Config) error { return config.RemoveProvider(path, args[0]) })
		},
	})
	return c
}

func (t *providerTool) addCommand() *cobra.Command {
	var p config.Provider
	var key keySource
	c := &cobra.Command{
		Use:   "add NAME",
		Short: "Add a provider",
		Long: `Add a provider. Requests may then go to it, and its models may read pictures.
A well-known name such as openai, deepseek or ollama needs no --base-url.

` + keySourceHelp,
		Args: argCount(1, 1),
		RunE: func(c *cobra.Command, args []string) error {
			name := args[0]
			return t.edit("Added "+name+" to", func(path string, before config.Config) (err error) {
				// Nobody is asked for a key that is not needed, or that would not be enough.
				known, _ := config.KnownByName(name)
				old, taken := before.Providers[name]
				prompt := (!taken || old.Enrolled) && (p.BaseURL != "" || known.BaseURL != "" && known.Needs == "" && !known.Local)
				if p.APIKey, err = key.read(c.Context(), t.app, name, prompt); err != nil {
					return err
				}
				return config.AddProvider(path, name, p)
			})
		},
	}
	c.Flags().StringVar(&p.BaseURL, "base-url", "", "the provider's base `URL`")
	c.Flags().StringVar(&p.Wire, "wire", "", "the `WIRE` of lendeye's own calls: "+wireChoices())
	key.addTo(c)
	return c
}

func (t *providerTool) addEndpointCommand() *cobra.Command {
	var e config.Endpoint
	var key keySource
	c := &cobra.Command{
		Use:   "add PROVIDER",
		Short: "Add an account or address to a provider",
		Long:  "Add an endpoint, to which requests move when another fails.\n\n" + keySourceHelp,
		Args:  argCount(1, 1),
		RunE: func(c *cobra.Command, args []string) error {
			name := args[0]
			return t.edit("Added an endpoint of "+name+" to", func(path string, before config.Config) (err error) {
				p, configured := before.Providers[name]
				if e.APIKey, err = key.read(c.Context(), t.app, name, configured && !p.Enrolled); err != nil {
					return err
				}
				if configured && e.APIKey == "" && e.BaseURL == "" {
					return fmt.Errorf("another endpoint of %s needs its own key or address: give --key-env NAME, --key-stdin or --base-url URL", name)
				}
				return config.AddEndpoint(path, name, e)
			})
		},
	}
	c.Flags().StringVar(&e.Label, "label", "", "call it `LABEL` in logs and listings (default: endpoint-N)")
	c.Flags().StringVar(&e.BaseURL, "base-url", "", "its base `URL` (default: the provider's)")
	key.addTo(c)
	return c
}

// edit changes the settings file, and says what it did and what is there now.
func (t *providerTool) edit(did string, change func(path string, before config.Config) error) error {
	path, err := t.configPath()
	if err != nil {
		return err
	}
	before, _ := config.Draft(path) // the change reports a file that is beyond it, and may be the fix
	if err := change(path, before); err != nil {
		return err
	}
	if !t.asJSON {
		fmt.Fprintf(t.stdout, "%s %s\n\n", printable(did), printable(path))
	}
	return t.list("")
}

// list prints one provider's endpoints, or with "" everyone's.
func (t *providerTool) list(only string) error {
	path, err := t.configPath()
	if err != nil {
		return err
	}
	if _, err := os.Stat(path); err != nil && t.configFile != "" {
		return fmt.Errorf("--config: %w", err)
	}
	settings, err := config.Draft(path)
	if err != nil {
		return err
	}
	providers := []providerRow{}
	for _, name := range slices.Sorted(maps.Keys(settings.Providers)) {
		if only == "" || name == only {
			providers = append(providers, newProviderRow(name, settings))
		}
	}
	if len(providers) == 0 && only != "" {
		return fmt.Errorf("%s has no provider %q; `lendeye provider list` shows those that it has", path, only)
	}
	if t.asJSON || len(providers) == 0 {
		return t.printResult(t.asJSON, providers, "No provider is configured. Add one with `lendeye provider add NAME`.")
	}
	rows := [][]string{{"PROVIDER", "WIRE", "ENDPOINT", "URL", "KEY", ""}}
	for _, p := range providers {
		if p.Default {
			p.Name += " (default)"
		}
		for _, e := range p.Endpoints {
			if e.KeyUnset {
				e.Key += " (not set)"
			}
			if len(e.Headers) > 0 {
				rows[0][5] = "HEADERS"
			}
			rows = append(rows, []string{p.Name, p.Wire, e.Label, e.BaseURL, cmp.Or(e.Key, "the caller's"), strings.Join(e.Headers, ", ")})
		}
	}
	t.printTable(rows)
	return nil
}

func newProviderRow(name string, settings config.Config) providerRow {
	p := settings.Providers[name]
	row := providerRow{Name: name, Default: name == settings.DefaultProvider, Wire: p.Wire, Strategy: cmp.Or(p.Strategy, "sticky")}
	for _, e := range p.Credentials() {
		shown := e.Redacted()
		endpoint := endpointRow{Label: e.Label, BaseURL: shown.BaseURL, Key: shown.APIKey, Headers: slices.Sorted(maps.Keys(e.Headers))}
		if variable, ok := config.Variable(e.APIKey); ok {
			endpoint.Key, endpoint.KeyUnset = e.APIKey, os.Getenv(variable) == ""
		}
		row.Endpoints = append(row.Endpoints, endpoint)
	}
	return row
}
