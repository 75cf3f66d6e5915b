package proxy

import (
	"crypto/sha256"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	// linkPrefix starts the link that signs in. The secret follows it, and then one
	// of lendeye's own paths.
	linkPrefix = "/lendeye/page/"
	// cookieName and cookiePath are those of the cookie that the link gives a script.
	cookieName, cookiePath = "lendeye_secret", "/lendeye/"

	secretNeeded = "this needs the proxy's secret, which keeps out other accounts on this machine: " +
		"send what `lendeye page --secret` prints as `Authorization: Bearer SECRET`, or open the link that `lendeye page` prints"
)

// Link returns the link that signs in to the page of the proxy at a base URL.
func Link(base, secret string) string { return base + linkPrefix + secret + "/" }

// A secret stands in for a token while there are none. Nil means that there is none.
type secret []token

func newSecret(text string) secret {
	if text == "" {
		return nil
	}
	return secret{{hash: sha256.Sum256([]byte(text))}}
}

func (s secret) is(text string) bool {
	_, found := match(s, text)
	return found
}

// take reports whether a request carries the secret as a key or in its cookie. It
// takes the secret out wherever it stands, so that it never goes upstream.
func (s secret) take(r *http.Request) bool {
	if s == nil {
		return false
	}
	_, found := takeToken(r, s)
	if strings.Contains(r.Referer(), linkPrefix) || strings.Contains(r.Referer(), sessionPrefix) {
		r.Header.Del("Referer")
	}
	ours := r.CookiesNamed(cookieName)
	if len(ours) == 0 {
		return found
	}
	all := r.Cookies()
	r.Header.Del("Cookie")
	for _, c := range all {
		if c.Name != cookieName {
			r.AddCookie(c)
		}
	}
	return found || slices.ContainsFunc(ours, func(c *http.Cookie) bool { return s.is(c.Value) })
}

// serveLink answers a request under the link. None of them goes upstream.
func (p *Proxy) serveLink(w http.ResponseWriter, r *http.Request, hasTokens bool) {
	given, rest, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, linkPrefix), "/")
	valid := !hasTokens && p.secret.is(given)
	switch {
	case !valid && rest == "" && isBrowser(r):
		http.Redirect(w, r, "/", http.StatusSeeOther) // which says how to sign in
		return
	case !valid:
		refuse(w, r, http.StatusUnauthorized, "this link is not valid for this proxy: `lendeye page` prints the one that is")
		return
	case !hasSlash:
		http.Redirect(w, r, Link("", given), http.StatusSeeOther)
		return
	case rest == "" && isBrowser(r):
		http.Redirect(w, r, startSession(w, r, p.secret[0], time.Now()), http.StatusSeeOther)
		return
	case rest == "":
		// A browser would send this cookie to every port of the host, other accounts' included.
		http.SetCookie(w, &http.Cookie{
			Name: cookieName, Value: given, Path: cookiePath, HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteStrictMode,
		})
	}
	p.serveOwnUnder(linkPrefix+given, w, r)
}

// serveOwnUnder serves lendeye's own paths under a prefix, and no others.
func (p *Proxy) serveOwnUnder(prefix string, w http.ResponseWriter, r *http.Request) {
	http.StripPrefix(prefix, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := p.own(r)
		if h == nil {
			h = http.NotFoundHandler()
		}
		h.ServeHTTP(w, r)
	})).ServeHTTP(w, r)
}

// isBrowser knows current browsers by Sec-Fetch-Site, and older ones by their asking for HTML.
func isBrowser(r *http.Request) bool { return r.Header.Get("Sec-Fetch-Site") != "" || wantsHTML(r) }

func wantsHTML(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

// serveSignedOut answers a request that lacks the token or the secret which it needs.
func (p *Proxy) serveSignedOut(w http.ResponseWriter, r *http.Request, hasTokens bool) {
	switch h := p.public(r, hasTokens); {
	case h != nil:
		h.ServeHTTP(w, r)
	case hasTokens:
		turnAway(w, r, tokenNeeded)
	default:
		turnAway(w, r, secretNeeded)
	}
}
