package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/proxy"
	"github.com/lendeye/lendeye/internal/service"
)

func (a *app) serveCommand() *cobra.Command {
	var upstream, listen string
	c := &cobra.Command{
		Use:   "serve",
		Short: "Run the proxy",
		Long: `Run the proxy, and point a client's base URL at it.

A request's path is appended to --upstream, with the client's own key. Without
--upstream it goes to the default provider, and /p/NAME/... picks any other.
Changes to the settings file take effect while it runs.

` + "`lendeye page`" + ` opens the page that shows what each model was told. The proxy
also serves MCP at /mcp and Prometheus metrics at /metrics.`,
		Example: `  lendeye serve --upstream https://api.deepseek.com/anthropic
  lendeye serve --upstream http://127.0.0.1:11434 --eyes upstream/qwen3-vl:8b-instruct`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			ctx, stop := interruptible(c.Context())
			defer stop()
			return a.serve(ctx, upstream, listen)
		},
	}
	c.Flags().StringVar(&upstream, "upstream", "", "the base `URL` that the client used before")
	c.Flags().StringVar(&listen, "listen", "", "listen on `ADDR` (default "+proxy.DefaultListen+")")
	a.eyesFlag(c)
	return c
}

func (a *app) serve(ctx context.Context, rawUpstream, listen string) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	dirs, err := config.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	alwaysOn := service.In(dirs.State)
	var upstream *url.URL
	if rawUpstream != "" {
		if upstream, err = proxy.ParseUpstream(rawUpstream); err != nil {
			return err
		}
	} else if len(settings.Providers) == 0 && len(alwaysOn.Clients.Commands()) == 0 && !a.inService {
		return errors.New("there is nowhere to send requests: give --upstream URL, or add a provider with `lendeye provider add`")
	}
	listen = cmp.Or(listen, settings.Listen, proxy.DefaultListen)
	if err := proxy.CheckExposure(listen, settings); err != nil {
		return err
	}
	log := newLogger(a.stderr, settings, slog.LevelInfo)
	engine, own, err := servedEngine(strings.TrimSpace(rawUpstream), lendeye.Options{Config: public(settings), Reach: lendeye.InSetWorkspace, Logger: log})
	if err != nil {
		return err
	}
	defer engine.Close()
	listener, address, err := listenOn(listen, settings)
	if err != nil {
		return err
	}
	secret := serveSecret(dirs.State, log)
	p := proxy.New(proxy.Options{Engine: engine, Upstream: upstream, Routes: alwaysOn.Route, Own: own.routeWithEyes, Secret: secret, Public: own.public, Logger: log})
	p.SetTokens(settings.AccessTokens)
	p.SetOrigins(settings.AllowedOrigins)

	guarded := len(settings.AccessTokens) > 0
	link := pageLink(address, secret, guarded)
	withdraw := publishLink(ctx, dirs.State, link, log)
	defer withdraw()
	stopWatching := a.watchSettings(ctx, log, func(next config.Config) error {
		// A file that was cut short must not let everyone in.
		if guarded && len(next.AccessTokens) == 0 {
			return errors.New("access_tokens is gone: restart lendeye to serve without tokens")
		}
		if err := engine.Reconfigure(public(next)); err != nil {
			return err
		}
		p.SetTokens(next.AccessTokens)
		p.SetOrigins(next.AllowedOrigins)
		guarded = len(next.AccessTokens) > 0
		if fixed(next) != fixed(settings) {
			log.Warn("listen, store, store_size, tls_cert, tls_key and log_format change only with a restart")
		}
		return nil
	})
	defer stopWatching()
	defer compilePDFSoon(ctx, log)()
	if a.inService {
		link = "run `lendeye page`" // a log gets copied into bug reports
	}
	log.Info("lendeye is listening", "url", address, "page", link,
		"upstream", cmp.Or(config.RedactURL(rawUpstream), settings.DefaultProvider, "/p/NAME"),
		"eyes", eyesSummary(settings, engine.Admin().OCR()))
	defer log.Info("lendeye has stopped")
	return p.Serve(ctx, listener, log)
}

// fixed returns the settings that are read only at the start.
func fixed(c config.Config) [6]any {
	return [...]any{c.Listen, c.Store, c.StoreSize, c.TLSCert, c.TLSKey, c.LogFormat}
}

func listenOn(listen string, settings config.Config) (l net.Listener, address string, err error) {
	var secure *tls.Config
	if settings.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(settings.TLSCert, settings.TLSKey)
		if err != nil {
			return nil, "", fmt.Errorf("tls_cert and tls_key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}}
	}
	if l, err = net.Listen("tcp", listen); err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	if secure != nil {
		return tls.NewListener(l, secure), "https://" + l.Addr().String(), nil
	}
	return l, "http://" + l.Addr().String(), nil
}

// eyesSummary says who will read pictures, or how to get someone.
func eyesSummary(settings config.Config, engine string) string {
	if !config.On(settings.Eyes.Enabled) {
		return "off: a blind model gets notes"
	}
	models := cmp.Or(strings.Join(settings.Eyes.Models, ", "), "a sighted model of your providers, if they have one")
	none := !settings.Eyes.Chosen() && len(settings.Eyes.Models) == 0
	local := "local OCR (" + engine + ")"
	if engine == string(ocr.Tesseract) {
		local = "local OCR (tesseract; `lendeye setup` gets a better one)"
	}
	switch {
	case none && engine != "":
		return "only " + local
	case none:
		return "no model and no local OCR: a blind model gets notes"
	case engine != "":
		return models + "; then " + local
	case !config.On(settings.Eyes.OCR):
		return models + "; OCR is off"
	case len(settings.Eyes.Models) > 0:
		return models + "; no local OCR (`lendeye setup` gets it)"
	}
	return models + "; otherwise only notes. Run `lendeye setup` for local OCR, or name a vision model with --eyes PROVIDER/MODEL"
}
