package proxy

import (
	"fmt"
	"net"

	"github.com/lendeye/lendeye/internal/config"
)

// DefaultListen is the proxy's address unless it is given another.
const DefaultListen = "127.0.0.1:8787"

// CheckExposure refuses to serve other machines without access tokens.
func CheckExposure(listen string, settings config.Config) error {
	host, _, err := net.SplitHostPort(listen)
	if err != nil {
		return fmt.Errorf("--listen %q is not HOST:PORT, such as %s", listen, DefaultListen)
	}
	if !IsLoopback(host) && len(settings.AccessTokens) == 0 {
		return fmt.Errorf("listening on %s would let other machines use this proxy's keys: set access_tokens in the settings, or listen on %s", listen, DefaultListen)
	}
	return nil
}
