package service

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/proxy"
)

// ClientAddress returns the base URL at which enabled clients find the proxy.
func ClientAddress(settings config.Config) (string, error) {
	if len(settings.AccessTokens) > 0 || settings.TLSCert != "" {
		return "", errors.New("an enabled client cannot use a proxy that has access_tokens or tls_cert: take those out of the settings, or use `lendeye run`")
	}
	listen, err := Listen(settings)
	return "http://" + listen, err
}

// Listen returns the address that the settings give the proxy, if clients can be told it.
func Listen(settings config.Config) (string, error) {
	listen := cmp.Or(settings.Listen, proxy.DefaultListen)
	if err := proxy.CheckExposure(listen, settings); err != nil {
		return "", err
	}
	if strings.HasSuffix(listen, ":0") {
		return "", fmt.Errorf("listen = %q is another port each time: give one, as in %s", listen, proxy.DefaultListen)
	}
	return strings.Replace(listen, "localhost:", "127.0.0.1:", 1), nil
}

// ProxyRuns reports whether a proxy with this state folder, be it the service or a `lendeye serve`,
// has the port of a URL.
func (s Service) ProxyRuns(address string) bool {
	port := func(address string) string {
		if u, err := url.Parse(address); err == nil {
			return u.Port()
		}
		return ""
	}
	return slices.ContainsFunc(LinksIn(s.StateDir).Running(), func(link string) bool { return port(link) == port(address) })
}

// CheckPortIsFree says what to do if another program listens on an address.
func CheckPortIsFree(listen string) error {
	l, err := net.Listen("tcp", listen)
	if err != nil {
		return fmt.Errorf("%w; stop what is listening there, such as a `lendeye serve`, or set `listen` in the settings", err)
	}
	return l.Close()
}
