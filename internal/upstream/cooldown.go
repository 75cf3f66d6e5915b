package upstream

import (
	"time"

	"github.com/lendeye/lendeye/internal/refusal"
)

const (
	firstCooldown   = 30 * time.Second
	longestCooldown = 300 * time.Second
	// longestAsked caps Retry-After, so that one wild value cannot retire a key.
	longestAsked = 24 * time.Hour
)

// A scope is what a cooldown applies to: an endpoint, or only one caller's key
// or one model on it.
type scope struct {
	provider, label, host, key string
	callerKey, model           string
}

func (e *Endpoint) scope(p *Provider) scope {
	return scope{provider: p.Name, label: e.Label, host: e.base.Host, key: e.credentials.APIKey}
}

// scopes returns the target's endpoint, its account there, and its model in
// that account.
func (t Target) scopes() (endpoint, account, model scope) {
	endpoint = t.Endpoint.scope(t.Provider)
	account = endpoint
	if endpoint.key == "" {
		account.callerKey = t.caller.key()
	}
	model = account
	model.model = t.Model
	return endpoint, account, model
}

// Cooling reports whether the target failed too recently to be tried while
// another is left.
func (t Target) Cooling() bool {
	cooldowns := t.Registry().cooldowns
	endpoint, account, model := t.scopes()
	return cooldowns.Active(endpoint) || cooldowns.Active(account) || cooldowns.Active(model)
}

// Cool records a foreground failure of a try that began at started. A network
// failure is the zero Refusal.
func (t Target) Cool(started time.Time, r refusal.Refusal) {
	s, account, model := t.scopes()
	switch r.Class {
	case refusal.Auth, refusal.Quota, refusal.RateLimit:
		s = account
	case refusal.ModelNotFound:
		s = model
	}
	t.Registry().cooldowns.FailSince(s, started, min(r.RetryAfter, longestAsked))
}

// Recover records a foreground success of a try that began at started.
func (t Target) Recover(started time.Time) {
	endpoint, account, model := t.scopes()
	for _, s := range [...]scope{endpoint, account, model} {
		t.Registry().cooldowns.Succeed(s, started)
	}
}

// Cooldown returns how long one of the provider's endpoints is still cooling.
func (p *Provider) Cooldown(e *Endpoint) time.Duration { return p.registry.cooldowns.Left(e.scope(p)) }
