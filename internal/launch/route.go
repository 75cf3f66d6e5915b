package launch

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/upstream"
)

// A Route is a base URL in an enabled client's files, and where the proxy sends its requests.
type Route struct {
	URL string
	To  Upstream
	// TakesLogin means that an Anthropic subscription token may go there: the upstream is
	// Anthropic's own, or the user named it for every terminal.
	TakesLogin bool
}

// Admit refuses a request that would give an Anthropic subscription token to someone else. A
// client falls back on that token in a terminal that lacks the provider's key.
func (r Route) Admit(header http.Header) error {
	if r.TakesLogin || !upstream.HasSubscriptionToken(header) {
		return nil
	}
	command, _, _ := parseRoute(r.URL)
	return fmt.Errorf("lendeye did not send your Anthropic login to %s, for which %s is enabled. Set that provider's key in %s and start %[2]s again. "+
		"To use your login with Anthropic, run `lendeye disable %[2]s`, and then `lendeye enable %[2]s` in this terminal", r.To.Name(""), command, anthropicToken)
}

// Name returns what the user knows an upstream as. The default provider's name may be empty.
func (to Upstream) Name(defaultProvider string) string {
	if to.Default {
		return strings.TrimSuffix("your default provider, "+defaultProvider, ", ")
	}
	return config.RedactURL(to.URL)
}

// Base returns the URL that the engine knows an upstream by.
func (to Upstream) Base() (*url.URL, error) {
	if to.Default {
		return &url.URL{Scheme: upstream.Scheme}, nil
	}
	return url.Parse(to.URL)
}

// takesLogin works out [Route.TakesLogin]. Without the shell's base URLs and the Default, the
// recipe finds only what the user named in a file or with --upstream.
func (p *planner) takesLogin(c client, to Upstream) bool {
	if to.Default {
		return false // it can become any provider
	}
	if known, _ := config.KnownByURL(to.URL); known.Name == "anthropic" {
		return true
	}
	r := p.Request
	r.Env = slices.Concat(r.Env, []string{anthropicBaseURL + "=", openAIBaseURL + "="})
	return slices.Contains(p.try(c, r).setup.Bypassed, to)
}
