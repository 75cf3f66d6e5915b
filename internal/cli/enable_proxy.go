package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/upstream"
)

// enabledAddress returns the base URL at which enabled clients find the proxy.
func enabledAddress(settings config.Config) (string, error) {
	if len(settings.AccessTokens) > 0 || settings.TLSCert != "" {
		return "", errors.New("an enabled client cannot use a proxy that has access_tokens or tls_cert: take those out of the settings, or use `lendeye run`")
	}
	listen, err := fixedListen(settings)
	return "http://" + listen, err
}

// fixedListen returns the address that the settings give the proxy, if clients can be told it.
func fixedListen(settings config.Config) (string, error) {
	listen := cmp.Or(settings.Listen, defaultListen)
	if err := checkExposure(listen, settings); err != nil {
		return "", err
	}
	if strings.HasSuffix(listen, ":0") {
		return "", fmt.Errorf("listen = %q is another port each time: give one, as in %s", listen, defaultListen)
	}
	return strings.Replace(listen, "localhost:", "127.0.0.1:", 1), nil
}

// proxyRuns reports whether a proxy with these folders has the port of a URL.
func proxyRuns(dirs config.Dirs, address string) bool {
	port := func(address string) string {
		if u, err := url.Parse(address); err == nil {
			return u.Port()
		}
		return ""
	}
	return slices.ContainsFunc(pageLinksIn(dirs.State).running(), func(link string) bool { return port(link) == port(address) })
}

// checkPortIsFree says what to do if another program listens on an address.
func checkPortIsFree(listen string) error {
	l, err := net.Listen("tcp", listen)
	if err != nil {
		return fmt.Errorf("%w; stop what is listening there, such as a `lendeye serve`, or set `listen` in the settings", err)
	}
	return l.Close()
}

// enabledRoutes returns proxy.Options.Routes. The records are read for each request, so enabling
// and disabling need no restart.
func enabledRoutes(enabled launch.Records) func(path string) (*url.URL, string, error) {
	return func(path string) (*url.URL, string, error) {
		if !strings.HasPrefix(path, launch.RoutePrefix) {
			return nil, "", nil
		}
		to, prefix, err := enabled.Find(path)
		if err != nil {
			return nil, "", err
		}
		base, err := routeBase(to)
		return base, prefix, err
	}
}

// routeBase returns the URL that the engine knows an upstream by.
func routeBase(to launch.Upstream) (*url.URL, error) {
	if to.Default {
		return &url.URL{Scheme: upstream.Scheme}, nil
	}
	return url.Parse(to.URL)
}
