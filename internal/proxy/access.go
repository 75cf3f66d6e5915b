package proxy

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/upstream"
)

// TokenHeader carries an access token beside a key of the caller's own.
const TokenHeader = "Lendeye-Token"

const foreignPage = "requests from other web pages are refused, since this proxy may hold keys; allowed_origins admits a page's model calls"

// A token is kept as its hash, so that comparing takes the same time whatever
// its length.
type token struct {
	hash  [sha256.Size]byte
	owner string
}

// SetTokens replaces the access tokens. With none, only callers that address the
// proxy as this machine are admitted.
func (p *Proxy) SetTokens(secrets []string) {
	tokens := make([]token, len(secrets))
	for i, secret := range secrets {
		tokens[i] = token{hash: sha256.Sum256([]byte(secret)), owner: store.OwnerOfToken(secret)}
	}
	p.tokens.Store(&tokens)
}

// hostOrOriginFault says why a request is refused whatever it carries, or is empty. A web
// page can reach loopback, directly or by rebinding its own name.
func hostOrOriginFault(r *http.Request, guarded bool) string {
	if !guarded && !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return "this proxy answers only to localhost; set access_tokens to serve other names"
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if u, err := url.Parse(origin); err != nil || !strings.EqualFold(u.Host, r.Host) {
			return foreignPage
		}
	}
	return ""
}

// IsLoopback reports whether a host's name or address means this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// match returns the token that has a value.
func match(tokens []token, value string) (matched token, found bool) {
	hash := sha256.Sum256([]byte(value))
	for _, t := range tokens {
		if subtle.ConstantTimeCompare(hash[:], t.hash[:]) == 1 {
			matched, found = t, true
		}
	}
	return matched, found
}

// admit returns the owner of a request. Without tokens, everyone is the same owner.
func admit(r *http.Request, tokens []token) (owner string, ok bool) {
	defer r.Header.Del(TokenHeader)
	if len(tokens) == 0 {
		return "", true
	}
	return takeToken(r, tokens)
}

// takeToken finds the caller's token, and takes it out of every place where a key
// may stand, so that it never goes upstream.
func takeToken(r *http.Request, tokens []token) (owner string, found bool) {
	isToken := func(value string) bool {
		t, ok := match(tokens, value)
		owner, found = cmp.Or(owner, t.owner), found || ok
		return ok
	}
	isToken(r.Header.Get(TokenHeader))
	if _, password, basic := r.BasicAuth(); basic && isToken(password) {
		r.Header.Del("Authorization")
	}
	for _, name := range upstream.KeyHeaders() {
		if slices.ContainsFunc(r.Header[name], func(value string) bool { return isToken(upstream.BareKey(value)) }) {
			r.Header.Del(name)
		}
	}
	if query := r.URL.Query(); slices.ContainsFunc(query[upstream.KeyParameter], isToken) {
		query.Del(upstream.KeyParameter)
		r.URL.RawQuery = query.Encode()
	}
	return owner, found
}
