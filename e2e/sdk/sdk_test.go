package sdk_test

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/proxy"
)

const (
	answer      = "It is a plain blue rectangle."
	deltas      = 3
	providerKey = "provider-key-1234"
)

// A rig is a blind upstream and an eye.
type rig struct {
	upstream, eye       *fake.Provider
	upstreamURL, eyeURL string
}

func newRig(t *testing.T) *rig {
	r := &rig{eye: &fake.Provider{}, upstream: &fake.Provider{
		Models: map[string]fake.Model{model: {Blind: true}},
		Script: func(c fake.Call) *fake.Reply {
			if c.Purpose != fake.Turn {
				return nil
			}
			return &fake.Reply{Text: answer, Events: deltas}
		},
	}}
	r.upstreamURL, r.eyeURL = fake.Start(t, r.upstream), fake.Start(t, r.eye)
	return r
}

// engine opens an engine that has the eye, and any provider given as "main". It is
// never told that the upstream is blind.
func (r *rig) engine(t *testing.T, main ...lendeye.Provider) *lendeye.Engine {
	t.Helper()
	c := lendeye.Config{
		Providers: map[string]lendeye.Provider{"eyes": {BaseURL: r.eyeURL + "/v1", APIKey: "eye-key-1234"}},
		Eyes:      lendeye.Eyes{Models: []string{"eyes/looker"}, OCR: new(false)},
	}
	for _, p := range main {
		c.Providers["main"] = p
	}
	engine, err := lendeye.New(lendeye.Options{Config: c, Home: t.TempDir(), Offline: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	return engine
}

// wantReading checks the upstream's last call with a purpose, and returns it.
func (r *rig) wantReading(t *testing.T, purpose fake.Purpose) fake.Call {
	t.Helper()
	got := r.upstream.Calls(purpose)
	if len(got) == 0 {
		t.Fatalf("the upstream got no %s", purpose)
	}
	last := got[len(got)-1]
	if len(last.Pictures) > 0 || !strings.Contains(last.Text, question) || !strings.Contains(last.Text, fake.Shows(picture)) {
		t.Errorf("want the question and the reading, got %d pictures and:\n%s", len(last.Pictures), last.Text)
	}
	if n := len(r.eye.Calls(fake.Reading)); n != 1 {
		t.Errorf("the picture was read %d times, want once", n)
	}
	return last
}

// The ways to put lendeye between an SDK and the upstream, and the key that each sends.
var ways = []struct {
	name, key string
	open      func(*testing.T, *rig) route
}{
	{"proxy", callerKey, func(t *testing.T, r *rig) route {
		upstream, err := proxy.ParseUpstream(r.upstreamURL)
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(proxy.New(proxy.Options{Engine: r.engine(t), Upstream: upstream, Logger: slog.New(slog.DiscardHandler)}))
		t.Cleanup(server.Close)
		return route{server.Client(), server.URL}
	}},
	{"transport", callerKey, func(t *testing.T, r *rig) route {
		return route{&http.Client{Transport: r.engine(t)}, r.upstreamURL}
	}},
	{"transport to a named provider", providerKey, func(t *testing.T, r *rig) route {
		engine := r.engine(t, lendeye.Provider{BaseURL: r.upstreamURL + "/v1", APIKey: providerKey})
		return route{&http.Client{Transport: engine}, "lendeye://main"}
	}},
}

func TestWithoutLendeyeEveryCallIsRefused(t *testing.T) {
	direct := route{http.DefaultClient, newRig(t).upstreamURL}
	for _, call := range calls {
		if _, err := call.send(t.Context(), direct); status(err) != http.StatusBadRequest {
			t.Errorf("%s: got %v, want a 400", call.name, err)
		}
	}
}

func TestABlindModelGetsAReadingAndTheSDKItsAnswer(t *testing.T) {
	for _, way := range ways {
		for _, call := range calls {
			t.Run(way.name+"/"+call.name, func(t *testing.T) {
				r := newRig(t)
				pieces, err := call.send(t.Context(), way.open(t, r))
				if err != nil {
					t.Fatal(err)
				}
				if strings.Join(pieces, "") != answer || call.streams && len(pieces) != deltas {
					t.Errorf("the answer came as %q", pieces)
				}
				if got := r.wantReading(t, fake.Turn); got.Key != way.key {
					t.Errorf("the upstream got the key %q, want %q", got.Key, way.key)
				}
			})
		}
	}
}

func TestAProvidersErrorReachesTheSDKAsItsOwnType(t *testing.T) {
	for _, way := range ways {
		for _, call := range calls {
			t.Run(way.name+"/"+call.name, func(t *testing.T) {
				r := newRig(t)
				r.upstream.Keys = []string{"another-key"}
				if _, err := call.send(t.Context(), way.open(t, r)); status(err) != http.StatusUnauthorized {
					t.Errorf("got %v, want a 401", err)
				}
			})
		}
	}
}

func TestTokensAreCountedWithTheStoredReading(t *testing.T) {
	for _, way := range ways {
		t.Run(way.name, func(t *testing.T) {
			r := newRig(t)
			client := way.open(t, r).anthropic()
			turn, err := client.Messages.New(t.Context(), messagesParams)
			if err != nil {
				t.Fatal(err)
			}
			count, err := client.Messages.CountTokens(t.Context(), anthropic.MessageCountTokensParams{Model: model, Messages: messagesParams.Messages})
			if err != nil {
				t.Fatal(err)
			}
			if count.InputTokens == 0 || count.InputTokens != turn.Usage.InputTokens {
				t.Errorf("counted %d tokens, and the turn took %d", count.InputTokens, turn.Usage.InputTokens)
			}
			r.wantReading(t, fake.Count)
		})
	}
}

// status returns the HTTP status in either SDK's error, or 0.
func status(err error) int {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return e.StatusCode
	}
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return e.StatusCode
	}
	return 0
}
