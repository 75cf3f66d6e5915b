package proxy

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A browser that has signed in stays under sessionPrefix and a random name, and has a cookie for
// that path alone. It takes both. Browsers send a cookie to every port of its host, but no other
// port knows the path; and the address, which histories and logs keep, opens nothing by itself.
//
// The cookie is signed with the token or the secret, so it needs no state, holds at every replica,
// and ends when that token does.
const (
	sessionPrefix = "/lendeye/session/"
	sessionCookie = "lendeye_session"
	sessionLife   = 7 * 24 * time.Hour

	signInPath, signOutPath = "/lendeye/sign-in", "lendeye/sign-out"
	// mostFormBytes bounds the form that signs in.
	mostFormBytes = 8 << 10
)

func (t token) sign(path, expires string) string {
	mac := hmac.New(sha256.New, t.hash[:])
	mac.Write([]byte("lendeye session\x00" + path + "\x00" + expires))
	return hex.EncodeToString(mac.Sum(nil))
}

// startSession sets a new session's cookie, and returns its path.
func startSession(w http.ResponseWriter, r *http.Request, t token, now time.Time) (path string) {
	path = sessionPrefix + rand.Text() + "/"
	expires := strconv.FormatInt(now.Add(sessionLife).Unix(), 10)
	setSessionCookie(w, r, path, expires+"."+t.sign(path, expires), int(sessionLife.Seconds()))
	return path
}

// setSessionCookie is lax because `lendeye page` leads to the link from a file.
func setSessionCookie(w http.ResponseWriter, r *http.Request, path, value string, seconds int) {
	w.Header().Set("Cache-Control", "no-store")
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: path, MaxAge: seconds, HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode,
	})
}

// sessionOwner returns the owner of the token that signed a request's cookie for a path.
func sessionOwner(r *http.Request, path string, tokens []token, now time.Time) (owner string, found bool) {
	for _, c := range r.CookiesNamed(sessionCookie) {
		expires, signature, _ := strings.Cut(c.Value, ".")
		if until, err := strconv.ParseInt(expires, 10, 64); err != nil || now.Unix() > until {
			continue
		}
		for _, t := range tokens {
			if hmac.Equal([]byte(signature), []byte(t.sign(path, expires))) {
				return t.owner, true
			}
		}
	}
	return "", false
}

// signInTokens returns what signs a browser in: the tokens, or else the secret.
func (p *Proxy) signInTokens(tokens []token) []token {
	if len(tokens) > 0 {
		return tokens
	}
	return p.secret
}

// serveSignIn answers the sign-in page's form with a session's path, or with a refusal to show.
func (p *Proxy) serveSignIn(w http.ResponseWriter, r *http.Request, tokens []token) {
	r.Body = http.MaxBytesReader(w, r.Body, mostFormBytes)
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(stallTimeout)) // every real connection has deadlines
	t, found := match(p.signInTokens(tokens), strings.TrimSpace(r.PostFormValue("token")))
	switch {
	case found:
		writeText(w, http.StatusOK, startSession(w, r, t, time.Now()))
	case len(tokens) > 0:
		writeText(w, http.StatusUnauthorized, "That is not one of this proxy’s access tokens.")
	default:
		writeText(w, http.StatusUnauthorized, "That is not this proxy’s secret.")
	}
}

// serveSession answers a request under a session's path. None of them goes upstream.
func (p *Proxy) serveSession(w http.ResponseWriter, r *http.Request, tokens []token) {
	name, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, sessionPrefix), "/")
	path := sessionPrefix + name + "/"
	owner, found := sessionOwner(r, path, p.signInTokens(tokens), time.Now())
	switch {
	case !found:
		turnAway(w, r, "you are signed out: open the proxy's address to sign in")
	case rest == signOutPath && r.Method == http.MethodPost:
		setSessionCookie(w, r, path, "", -1)
		w.WriteHeader(http.StatusNoContent)
	default:
		p.serveOwnUnder(sessionPrefix+name, w, withOwner(r, owner))
	}
}

// turnAway leads a person in a browser to the sign-in page, and tells any other caller why not.
func turnAway(w http.ResponseWriter, r *http.Request, why string) {
	if r.Method == http.MethodGet && r.URL.Path != "/" && wantsHTML(r) {
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	w.Header().Set("WWW-Authenticate", `Bearer realm="lendeye"`)
	refuse(w, r, http.StatusUnauthorized, why)
}
