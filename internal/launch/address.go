package launch

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wire"
)

// Mismatch reports that a well-known provider cannot serve the wire at this URL, and gives
// advice. A wire that can be translated is always served: lendeye finds its way.
func Mismatch(upstream, wireName string) (advice string, bad bool) {
	w := wire.Name(wireName)
	right, wrong := addressFor(upstream, w)
	if !wrong || w.Traits().Translatable {
		return "", false
	}
	advice = fmt.Sprintf("%s does not speak the client's wire, %s", config.RedactURL(upstream), wireName)
	if right != "" {
		return advice + ": use --upstream " + right, true
	}
	return advice + ", and lendeye translates only messages and responses: choose another provider or another client", true
}

// addressFor reports that an upstream is certainly wrong for a wire, and returns
// the provider's base URL for that wire if it has one.
func addressFor(upstream string, w wire.Name) (right string, wrong bool) {
	known, _ := config.KnownByURL(upstream)
	have, err := url.Parse(upstream)
	if err != nil || len(known.URLs) == 0 {
		return "", false
	}
	if known.URLs[string(w)] == "" {
		return "", true
	}
	path, wrong := known.PathFor(have, string(w))
	if !wrong {
		return "", false
	}
	right = have.Scheme + "://" + have.Host + path
	if w == wire.Gemini {
		return config.Unversioned(right), true
	}
	return sdkBase(right, w), true
}

// sdkBase returns a base URL as the wire's SDK takes it: Anthropic's adds the version itself.
func sdkBase(upstream string, w wire.Name) string {
	if w == wire.Messages {
		return config.Unversioned(upstream)
	}
	return upstream
}

// runRoutePath matches the base URLs that `lendeye run` gives its client.
var runRoutePath = lazy(`^/[A-Z2-7]{26}/\d+$`)

// isProxy reports whether a base URL leads to the proxy at another, or to that of a run.
func isProxy(upstream, proxyURL string) bool {
	u, err := url.Parse(strings.Replace(upstream, "//localhost:", "//127.0.0.1:", 1))
	return err == nil && (sameHost(u.String(), proxyURL) || u.Hostname() == "127.0.0.1" && runRoutePath().MatchString(u.Path))
}

func sameHost(a, b string) bool {
	first, err1 := url.Parse(a)
	second, err2 := url.Parse(b)
	return err1 == nil && err2 == nil && first.Host == second.Host
}
