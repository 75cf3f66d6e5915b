package cli

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"sync"

	"github.com/lendeye/lendeye/internal/proxy"
	"github.com/lendeye/lendeye/internal/service"
)

// serveSecret returns the stored secret, or else one that lasts as long as the process.
func serveSecret(stateDir string, log *slog.Logger) string {
	secret, err := loadSecret(stateDir)
	if err != nil {
		log.Warn("the page's secret cannot be stored, so it lasts only until the proxy stops", "error", err)
		return rand.Text()
	}
	return secret
}

// pageLink returns the link to the page of a proxy at an address. With tokens it
// holds no secret, since the sign-in page asks for one of those.
func pageLink(address, secret string, hasTokens bool) string {
	if !hasTokens {
		return proxy.Link(address, secret)
	}
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	host, err := netip.ParseAddr(u.Hostname())
	if err == nil && host.IsUnspecified() {
		u.Host = net.JoinHostPort("localhost", u.Port())
	}
	return u.String() + "/"
}

// publishLink lets `lendeye page` find a link, until ctx ends or withdraw is called.
func publishLink(ctx context.Context, stateDir, link string, log *slog.Logger) (withdraw func()) {
	remove, err := service.LinksIn(stateDir).Add(link)
	if err != nil {
		log.Warn("`lendeye page` will not find this proxy, so use the link in this log", "error", err)
		return func() {}
	}
	withdraw = sync.OnceFunc(remove)
	context.AfterFunc(ctx, withdraw) // the port closes before the last answers end
	return withdraw
}
