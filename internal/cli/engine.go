package cli

import (
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
)

// eyesFlag adds --eyes to a command that reads pictures.
func (a *app) eyesFlag(c *cobra.Command) {
	c.Flags().StringSliceVar(&a.eyes, "eyes", nil, "have `PROVIDER/MODEL` read pictures, and no other model (repeat for several); upstream/MODEL is at the request's own provider; with ocr, no model looks")
}

// configPath returns the settings file that is in use, which need not exist.
func (a *app) configPath() (string, error) {
	if a.configFile != "" {
		return a.configFile, nil
	}
	dirs, err := config.FindDirs(os.Getenv)
	return dirs.File(), err
}

// settings returns the settings file with the flags laid over it.
func (a *app) settings() (config.Config, error) { return a.settingsFrom(os.Getenv) }

func (a *app) settingsFrom(getenv func(string) string) (config.Config, error) {
	c, err := config.LoadOrDefault(a.configFile, getenv)
	if err != nil || len(a.eyes) == 0 {
		return c, err
	}
	c.Eyes.Models, c.Eyes.Enabled = a.eyes, nil
	if slices.ContainsFunc(a.eyes, config.IsLocalReader) {
		c.Eyes.OCR = nil
	}
	return c.Resolve(getenv)
}

// settingsFlags returns the flags that give another lendeye command these settings, in any folder.
func (a *app) settingsFlags() (flags []string, err error) {
	if a.configFile != "" {
		path, err := filepath.Abs(a.configFile)
		if err != nil {
			return nil, err
		}
		flags = append(flags, "--config", path)
	}
	for _, eye := range a.eyes {
		flags = append(flags, "--eyes", eye)
	}
	return flags, nil
}

// engine opens an engine on the settings. Unless the options bring a logger,
// warnings go to standard error.
func (a *app) engine(o lendeye.Options) (*lendeye.Engine, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	o.Config = public(settings)
	if o.Logger == nil {
		o.Logger = newLogger(a.stderr, settings, slog.LevelWarn)
	}
	return lendeye.New(o)
}

// public returns settings as the library takes them.
func public(c config.Config) lendeye.Config { return config.Convert[lendeye.Config](c) }

func newLogger(w io.Writer, c config.Config, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
