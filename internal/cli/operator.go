package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/proxy"
	"github.com/lendeye/lendeye/internal/wire"
)

// withEngine makes a command's RunE of a function that needs an open engine.
// The engine logs nothing, since the command reports its own faults.
func (a *app) withEngine(run func(ctx context.Context, engine *lendeye.Engine, args []string) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) error {
		ctx, stop := interruptible(c.Context())
		defer stop()
		engine, err := a.engine(lendeye.Options{Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			return err
		}
		defer engine.Close()
		return run(ctx, engine, args)
	}
}

// argCount accepts from least to most arguments. Its error shows the usage and
// repeats no argument, since a stray one may be a key.
func argCount(least, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most || slices.Contains(args, "") {
			return fmt.Errorf("usage: %s; see `%s --help`", c.UseLine(), c.CommandPath())
		}
		return nil
	}
}

// upstreamFlags name a provider that is in no settings file.
type upstreamFlags struct{ url, wire, keyEnv string }

func (u *upstreamFlags) addTo(c *cobra.Command) {
	c.Flags().StringVar(&u.url, "upstream", "", "the base `URL` that the client used before")
	c.Flags().StringVar(&u.wire, "wire", "", "the `WIRE` that the client speaks to it: "+wireChoices()+" (default: told from the URL)")
	c.Flags().StringVar(&u.keyEnv, "key-env", "", "take the upstream's key from the variable `NAME`")
}

// ref returns the upstream without a model, or the zero Ref if there is none.
func (u upstreamFlags) ref() (lendeye.Ref, error) {
	if u.url == "" {
		if u.wire != "" || u.keyEnv != "" {
			return lendeye.Ref{}, errors.New("--wire and --key-env describe an upstream: give --upstream URL too")
		}
		return lendeye.Ref{}, nil
	}
	base, err := proxy.ParseUpstream(u.url)
	if err != nil {
		return lendeye.Ref{}, err
	}
	ref := lendeye.Ref{BaseURL: base.String(), Wire: lendeye.Wire(cmp.Or(u.wire, config.WireAt(base.String())))}
	if !slices.Contains(wire.Names(), wire.Name(ref.Wire)) {
		return lendeye.Ref{}, fmt.Errorf("--wire %q is not one of %s", u.wire, wireChoices())
	}
	if u.keyEnv != "" {
		if err := checkKeyEnv(u.keyEnv); err != nil {
			return lendeye.Ref{}, err
		}
		if ref.Key = strings.TrimSpace(os.Getenv(u.keyEnv)); ref.Key == "" {
			return lendeye.Ref{}, fmt.Errorf("%s is not set: export the key in it first", u.keyEnv)
		}
	}
	return ref, nil
}

func wireChoices() string {
	var names []string
	for _, name := range wire.Names() {
		names = append(names, string(name))
	}
	return strings.Join(names, ", ")
}

// checkKeyEnv catches a key that was given in place of its variable's name.
func checkKeyEnv(name string) error {
	if _, ok := config.Variable(config.FromVariable(name)); !ok || name != strings.ToUpper(name) && os.Getenv(name) == "" {
		return errors.New("--key-env takes the name of a variable, such as OPENAI_API_KEY, without a $ and not the key itself")
	}
	return nil
}
