package upstream

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wire"
)

// KeyHeaders returns the headers in which clients send a key.
func KeyHeaders() [4]string {
	return [...]string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key"}
}

// KeyParameter is the query parameter in which Gemini's clients may send a key.
const KeyParameter = "key"

// BareKey returns the key in a header's value.
func BareKey(value string) string {
	if scheme, key, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return value
}

// A caller is what a request brought along. It reaches only its own provider.
type caller struct {
	header http.Header
	query  string
}

// key returns the caller's key, or "".
func (c caller) key() string {
	for _, name := range KeyHeaders() {
		if key := BareKey(c.header.Get(name)); key != "" {
			return key
		}
	}
	if !strings.Contains(c.query, KeyParameter+"=") {
		return ""
	}
	values, _ := url.ParseQuery(c.query)
	return values.Get(KeyParameter)
}

// CallerKey returns the key that a request carries, or "".
func CallerKey(req *http.Request) string { return caller{req.Header, req.URL.RawQuery}.key() }

// key returns the key that the target's requests carry.
func (t Target) key() string {
	if key := t.Endpoint.credentials.APIKey; key != "" {
		return key
	}
	return t.caller.key()
}

// AllowsSideCalls reports whether the target's key may be used for side calls.
// Anthropic's subscription tokens are for its own clients' requests only.
func (t Target) AllowsSideCalls() bool { return !isSubscriptionToken(t.key()) }

func isSubscriptionToken(key string) bool { return strings.HasPrefix(BareKey(key), "sk-ant-oat") }

// HasSubscriptionToken reports whether any of a request's keys is a login to an Anthropic subscription.
func HasSubscriptionToken(h http.Header) bool {
	names := KeyHeaders()
	return slices.ContainsFunc(names[:], func(name string) bool { return slices.ContainsFunc(h[name], isSubscriptionToken) })
}

// travels lists the headers that may follow a request to another provider.
// Any other could be a key under a name of the user's choosing.
func travels(name string) bool {
	return slices.Contains([]string{
		"Accept", "Accept-Encoding", "Content-Type", "Content-Encoding", "User-Agent",
		"Anthropic-Version", "Anthropic-Beta", "Openai-Beta",
	}, name)
}

// describesRequest lists the headers that speak of the client or of one of its
// requests. A side call leaves them out, and so never poses as the client.
func describesRequest(name string) bool {
	return slices.ContainsFunc([]string{
		"Accept", "Content-", "User-Agent", "Anthropic-Beta", "Anthropic-Dangerous", "Openai-Beta", "Expect",
		"Idempotency-", "Originator", "Session", "Thread", "Conversation", "Trace", "Baggage", "Version", "Sec-",
		"Http-Referer", "X-Title", "X-App", "X-Stainless-", "X-Claude-", "X-Codex-", "X-Session-", "X-Client-",
		"X-Request-", "X-Goog-Api-Client", "X-Gemini-", "X-Opencode-", "X-Initiator", "Cache-Control",
	}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// sign gives a request to the target its endpoint's key and headers. A key of
// the endpoint's own displaces everything that belongs to the caller's account.
func (t Target) sign(req *http.Request) {
	e, h := t.Endpoint, req.Header
	if key := e.credentials.APIKey; key != "" {
		for _, name := range KeyHeaders() {
			h.Del(name)
		}
		for _, name := range []string{"Cookie", "Openai-Organization", "Openai-Project", "Chatgpt-Account-Id"} {
			h.Del(name)
		}
		req.URL.RawQuery = keepParameters(req.URL.RawQuery, func(name string) bool { return name != KeyParameter })
		e.authorize(h, t.Wire, key)
	}
	for name, value := range e.credentials.Headers {
		h.Set(name, value)
	}
	if user := t.root.User; user != nil && h.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	if own := t.root.RawQuery; own != "" {
		fixed := t.root.Query()
		others := keepParameters(req.URL.RawQuery, func(name string) bool { return !fixed.Has(name) })
		req.URL.RawQuery = strings.TrimSuffix(own+"&"+others, "&")
	}
}

func (e *Endpoint) authorize(h http.Header, w wire.Name, key string) {
	switch name := e.Known.KeyHeader; {
	case name == "":
		w.Authorize(h, key)
	case strings.EqualFold(name, "Authorization"):
		h.Set(name, "Bearer "+key)
	default:
		h.Set(name, key)
	}
}

// keepParameters filters a query without respelling what stays.
func keepParameters(query string, keep func(name string) bool) string {
	if query == "" {
		return ""
	}
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !keep(name)
	}), "&")
}

// shortestSecret keeps dummy keys such as "x" or "ollama" from garbling text.
const shortestSecret = 7

// Scrub removes the endpoint's key, header values and secrets in its URL from text
// that it sent back. The caller's own key is no secret from the caller, and stays.
func (e *Endpoint) Scrub(text string) string {
	for _, secret := range e.secrets {
		text = scrub(text, secret)
	}
	return text
}

// Mask is Scrub in place, for bytes whose length has been promised.
func (e *Endpoint) Mask(data []byte) {
	for _, secret := range e.secrets {
		copy(data, bytes.ReplaceAll(data, []byte(secret), bytes.Repeat([]byte("*"), len(secret))))
	}
}

// HasSecrets reports whether Scrub could find anything.
func (e *Endpoint) HasSecrets() bool { return len(e.secrets) > 0 }

func secretsOf(account config.Endpoint) []string {
	return slices.DeleteFunc(account.Secrets(), func(s string) bool { return len(s) < shortestSecret })
}

// Scrub takes the endpoint's keys and the caller's out of a text.
func (t Target) Scrub(text string) string { return scrub(t.Endpoint.Scrub(text), t.caller.key()) }

func scrub(text, secret string) string {
	if len(secret) < shortestSecret {
		return text
	}
	return strings.ReplaceAll(text, secret, "REDACTED")
}
