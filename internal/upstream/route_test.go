package upstream_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// newRegistry has the provider "main" with the endpoints a, b and c. It can call nothing.
func newRegistry(t *testing.T, strategy string, now *time.Time) *upstream.Registry {
	t.Helper()
	main := config.Provider{BaseURL: "https://main.test/v1", Strategy: strategy}
	for _, label := range []string{"a", "b", "c"} {
		main.Endpoints = append(main.Endpoints, config.Endpoint{Label: label, APIKey: "key-of-" + label})
	}
	settings, err := config.Config{Providers: map[string]config.Provider{"main": main}}.Resolve(func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	r, err := upstream.New(nil, func() time.Time { return *now }).With(settings)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func lookup(t *testing.T, r *upstream.Registry, ref string) upstream.Targets {
	t.Helper()
	targets, err := r.Lookup(ref)
	if err != nil {
		t.Fatal(err)
	}
	return targets
}

// order spells the targets in turn, with a full stop after one that no other is ready to follow.
func order(targets upstream.Targets) string {
	var labels strings.Builder
	for target, another := range targets.InTurn() {
		labels.WriteString(target.Endpoint.Label)
		if !another {
			labels.WriteString(".")
		}
	}
	return labels.String()
}

func TestATargetThatFailedGoesLastUntilItHasCooled(t *testing.T) {
	for name, test := range map[string]struct {
		refusal    refusal.Refusal
		lasts      time.Duration
		otherModel string
	}{
		"a network failure": {refusal.Refusal{}, 30 * time.Second, "bc.a."},
		"a stated wait":     {refusal.Refusal{Class: refusal.RateLimit, RetryAfter: time.Hour}, time.Hour, "bc.a."},
		"a wild wait":       {refusal.Refusal{Class: refusal.Quota, RetryAfter: 1000 * time.Hour}, 24 * time.Hour, "bc.a."},
		"a missing model":   {refusal.Refusal{Class: refusal.ModelNotFound}, 30 * time.Second, "abc."},
	} {
		now := time.Now()
		r := newRegistry(t, "", &now)
		targets := lookup(t, r, "main/m")
		targets[0].Cool(now, test.refusal)
		now = now.Add(test.lasts - time.Second)
		cooling, other := order(targets), order(lookup(t, r, "main/other"))
		now = now.Add(2 * time.Second)
		if cooled := order(targets); cooling != "bc.a." || other != test.otherModel || cooled != "abc." {
			t.Errorf("%s: %s, for another model %s, and later %s", name, cooling, other, cooled)
		}
	}
}

func TestRoundRobinSharesOutAmongThoseThatAreReady(t *testing.T) {
	now := time.Now()
	r := newRegistry(t, "round_robin", &now)
	lookup(t, r, "main/m")[0].Cool(now, refusal.Refusal{})
	firsts := map[string]int{}
	for range 10 {
		firsts[r.Providers()[0].On(wire.Chat, "m")[0].Endpoint.Label]++
	}
	if firsts["b"] != 5 || firsts["c"] != 5 {
		t.Error(firsts)
	}
}

func TestAProvidersKeysServeOnlyItsOwnAddressAndCallersWithoutAKey(t *testing.T) {
	now := time.Now()
	r := newRegistry(t, "", &now)
	for _, test := range []struct{ base, key, sent string }{
		{"https://main.test/v1", "", "Bearer key-of-a"},
		{"https://main.test/v1", "the-callers-key", "Bearer the-callers-key"},
		{"https://main.test.example/v1", "", ""},
		{"http://main.test/v1", "", ""},
	} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, test.base+"/chat/completions", nil)
		if test.key != "" {
			wire.Chat.Authorize(req.Header, test.key)
		}
		targets, err := r.Resolve(req, wire.Route{Wire: wire.Chat, Suffix: "/chat/completions"}, "m")
		if err != nil {
			t.Fatal(err)
		}
		if sent := targets[0].Forward(t.Context(), req, "").Header.Get("Authorization"); sent != test.sent {
			t.Errorf("%+v: it sends %q", test, sent)
		}
	}
}

func TestAnUnknownProviderIsToldTheKnownOnes(t *testing.T) {
	if _, err := newRegistry(t, "", new(time.Time)).Lookup("mian/m"); err == nil || !strings.Contains(err.Error(), "are main") {
		t.Error(err)
	}
}
