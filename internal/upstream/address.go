package upstream

import (
	"net"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/wire"
)

// Join appends a request's path to a base URL's path, less a leading version
// such as /v1 where the base already ends in one.
func Join(base, request string) string {
	base = strings.TrimRight(base, "/")
	first, _, _ := strings.Cut(strings.TrimPrefix(request, "/"), "/")
	if isVersion(first) && versioned(base) {
		request = request[min(len(request), 1+len(first)):]
	}
	return base + request
}

// versioned also knows the two bases that take a call directly although they
// do not end in their version: Gemini's /v1beta/openai and Azure's deployments.
func versioned(base string) bool {
	last, before := path.Base(base), path.Base(path.Dir(base))
	return isVersion(last) || last == "openai" && isVersion(before) || before == "deployments"
}

func isVersion(segment string) bool {
	return len(segment) > 1 && segment[0] == 'v' && '0' <= segment[1] && segment[1] <= '9'
}

// usual reports whether the endpoint is at a standard address of a well-known
// provider, so that the provider's addresses for other wires apply too.
func (e *Endpoint) usual() bool {
	return e.Official && strings.TrimRight(e.credentials.BaseURL, "/") == e.Known.BaseURL
}

// address returns the endpoint's base URL for a wire.
func (e *Endpoint) address(w wire.Name) url.URL {
	if other := e.Known.URLs[string(w)]; other != "" && e.usual() {
		if u, err := url.Parse(other); err == nil {
			return *u
		}
	}
	u := *e.base
	if w.Traits().BesideV1 {
		u.Path = strings.TrimSuffix(u.Path, "/v1")
	}
	return u
}

// root returns the URL to which lendeye's own calls append a route's suffix.
func (e *Endpoint) root(w wire.Name) url.URL {
	u := e.address(w)
	if !w.Traits().VersionInBase || u.Path == "" && !e.usual() {
		u.Path = Join(u.Path, w.Version())
	}
	return u
}

// under returns what follows the endpoint's base in a URL's path, if the URL
// lies under it.
func (e *Endpoint) under(u *url.URL) (rest string, ok bool) {
	if u.Scheme != e.base.Scheme || !strings.EqualFold(u.Host, e.base.Host) {
		return "", false
	}
	rest, ok = strings.CutPrefix(u.Path, e.base.Path)
	return rest, ok && (rest == "" || rest[0] == '/')
}

// OnThisMachine reports whether the endpoint's address is this machine's.
func (e *Endpoint) OnThisMachine() bool { return e.onThisMachine }

// Host returns the endpoint's host and port.
func (e *Endpoint) Host() string { return e.base.Host }

// Keyed reports whether the endpoint has a key of its own.
func (e *Endpoint) Keyed() bool { return e.credentials.APIKey != "" }

// isThisMachine judges a host by its name or address, and looks nothing up.
func isThisMachine(host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	ip := net.ParseIP(host)
	if ip == nil {
		own, _ := os.Hostname() // without a name, it is known by the others
		own = strings.TrimSuffix(strings.ToLower(own), ".local")
		return strings.HasSuffix(host, ".localhost") ||
			slices.Contains([]string{"localhost", "host.docker.internal", "host.containers.internal", own, own + ".local"}, host)
	}
	if ip.IsLoopback() || ip.IsUnspecified() {
		return true
	}
	addresses, _ := net.InterfaceAddrs() // likewise
	return slices.ContainsFunc(addresses, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(ip)
	})
}
