package lendeye_test

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/wire"
)

const named = "lendeye://main"

var hello = fake.User(fake.Text("Hello."))

func keys(strategy string, labels ...string) func(*lendeye.Config) {
	p := lendeye.Provider{Strategy: strategy, Abilities: lendeye.Abilities{Vision: new(true)}}
	for _, label := range labels {
		p.Endpoints = append(p.Endpoints, lendeye.Endpoint{Label: label, APIKey: "secret-" + label})
	}
	return mainProvider(p)
}

// failingFor returns a script under which one endpoint's key gets a reply.
func failingFor(label string, reply fake.Reply) func(fake.Call) *fake.Reply {
	return func(c fake.Call) *fake.Reply {
		if c.Key == "secret-"+label {
			return &reply
		}
		return nil
	}
}

// tried returns the labels of the endpoints that were called since the last time.
func (r *rig) tried() string {
	var labels string
	for _, c := range r.upstream.Calls(fake.Turn) {
		labels += strings.TrimPrefix(c.Key, "secret-")
	}
	r.upstream.Reset()
	return labels
}

func (r *rig) wantTried(want string) {
	r.t.Helper()
	r.sendTo(named, lendeye.Chat, "m", hello)
	if got := r.tried(); got != want {
		r.t.Fatalf("tried %q, want %q", got, want)
	}
}

func TestAnEndpointsFaultMovesToTheNextAtOnce(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		t.Parallel()
		for name, reply := range map[string]fake.Reply{
			"auth": refusing(401, "Invalid API key"), "billing": refusing(402, "Insufficient Balance"),
			"rate limit": refusing(429, "Slow down"), "unknown model": refusing(404, "The model does not exist"),
			"server": refusing(500, "Oops"), "after a 200": {InStream: true, Body: string(wire.Name(w).Error(529, "Overloaded"))},
		} {
			t.Run(name, func(t *testing.T) {
				r := newRig(t, fake.Model{}, keys("", "a", "b"))
				r.upstream.Script = failingFor("a", reply)
				for _, want := range []string{"ab", "b"} {
					x := r.sendTo(named, w, "m", showing(shot(1)), fake.Stream()).ok(t, oneInlined)
					wantNotIn(t, x.body, "Overloaded")
					if got, by := r.tried(), x.header.Get(lendeye.AnsweredByHeader); got != want || by != "main/m; endpoint=b" {
						t.Errorf("tried %q and was answered by %q, want %q", got, by, want)
					}
				}
			})
		}
	})
}

func TestCooldownsDoubleToFiveMinutes(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a", "b"))
	r.upstream.Script = failingFor("a", refusing(401, "Invalid API key"))
	for _, seconds := range []time.Duration{30, 60, 120, 240, 300, 300} {
		r.wantTried("ab")
		r.skip((seconds - 10) * time.Second)
		r.wantTried("b")
		r.skip(10 * time.Second)
	}
}

func TestRetryAfterSetsTheCooldown(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a", "b"))
	reply := refusing(429, "Slow down")
	reply.Header = http.Header{"Retry-After": {"900"}}
	r.upstream.Script = failingFor("a", reply)
	r.wantTried("ab")
	r.skip(880 * time.Second)
	r.wantTried("b")
	r.skip(20 * time.Second)
	r.wantTried("ab")
}

func TestABurstOfFailuresCountsAsOne(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a", "b"))
	var arrived atomic.Int64
	all := make(chan struct{})
	r.upstream.Script = func(c fake.Call) *fake.Reply {
		if c.Key != "secret-a" {
			return nil
		}
		if arrived.Add(1) == 8 {
			close(all)
		}
		<-all
		return new(refusing(503, "Overloaded"))
	}
	together(8, func(int) { r.sendTo(named, lendeye.Chat, "m", hello) })
	r.tried()
	r.skip(30 * time.Second)
	r.wantTried("ab")
}

func TestWhenAllAreCoolingAllAreTriedAndTheClientGetsTheErrorWorthRetrying(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a", "b"))
	r.upstream.Keys, r.upstream.Script = []string{"secret-b"}, failingFor("b", refusing(429, "Slow down"))
	r.wantTried("ab")
	if x := r.sendTo(named, lendeye.Chat, "m", hello); x.status != http.StatusTooManyRequests || r.tried() != "ab" {
		t.Errorf("status %d", x.status)
	}
}

func TestAFaultOfTheRequestReturnsAtOnceAndCoolsNothing(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a", "b"))
	r.upstream.Script = failingFor("a", refusing(400, "temperature must be at most 2"))
	r.wantTried("a")
	r.wantTried("a")
}

func TestRoundRobinSharesEvenlyAmongTheHealthy(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("round_robin", "a", "b", "c"))
	r.upstream.Keys = []string{"secret-b", "secret-c"}
	for range 11 {
		r.sendTo(named, lendeye.Chat, "m", hello)
	}
	if got := r.tried(); strings.Count(got, "a") != 1 || strings.Count(got, "b") < 5 || strings.Count(got, "c") < 5 {
		t.Errorf("tried %s", got)
	}
}

func TestTokensAreNeverReplayed(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a", "b"))
	r.upstream.Script = failingFor("a", fake.Reply{InStream: true, Text: "Half an ans", Body: `{"error":{"message":"Overloaded"}}`})
	x := r.sendTo(named, lendeye.Chat, "m", hello, fake.Stream())
	wantIn(t, x.body, "Half an ans", "Overloaded")
	if got := r.tried(); got != "a" {
		t.Errorf("tried %s", got)
	}
}

func TestAPreambleWithNoContentReachesTheClientInTheEnd(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a"))
	r.upstream.Script = failingFor("a", fake.Reply{InStream: true, Hang: true})
	path, body := fake.Request("messages", "m", showing(shot(1)), fake.Stream())
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, named+path, bytes.NewReader(body))
	resp, err := r.engine.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	line, _ := bufio.NewReader(resp.Body).ReadString('\n')
	wantIn(t, line, "message_start")
}

func TestAThousandRequestsSurviveADeadKeyAndAKilledEndpoint(t *testing.T) {
	r := newRig(t, fake.Model{}, mainProvider(lendeye.Provider{Strategy: "round_robin", Endpoints: []lendeye.Endpoint{
		{Label: "a", APIKey: "secret-a"}, {Label: "b", APIKey: "secret-b", BaseURL: "https://doomed.test"}, {Label: "c", APIKey: "secret-c"},
	}}))
	r.upstream.Keys = []string{"secret-c"}
	doomed := httptest.NewServer(&fake.Provider{Keys: []string{"secret-b"}})
	defer doomed.Close()
	r.route("https://doomed.test", doomed.URL)

	var sent atomic.Int64
	started := time.Now()
	together(16, func(int) {
		for n := sent.Add(1); n <= 1000; n = sent.Add(1) {
			if n == 300 {
				doomed.Listener.Close()
				doomed.CloseClientConnections()
			}
			if x := r.sendTo(named, lendeye.Chat, "m", hello); x.status != http.StatusOK || !strings.Contains(x.body, `"ok"`) {
				t.Errorf("request %d: %d %s", n, x.status, x.body)
			}
		}
	})
	windows := 1 + int(time.Since(started)/(30*time.Second))
	if dead := strings.Count(r.tried(), "a"); dead == 0 || dead > 16*windows {
		t.Errorf("the dead key was tried %d times", dead)
	}
	wantNotIn(t, r.log.String(), "secret-", callerKey)
}

func TestAKeyThatAnErrorEchoesIsScrubbed(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a"))
	r.upstream.Script = failingFor("a", refusing(401, "Incorrect API key provided: secret-a."))
	x := r.sendTo(named, lendeye.Chat, "m", hello)
	_, err := r.engine.NewConversation().Send(t.Context(), lendeye.Turn{To: lendeye.Ref{Model: "main/m"}, Text: "Hello."})
	wantIn(t, x.body+err.Error(), "provided: REDACTED.\"", "HTTP 401")
	wantNotIn(t, fmt.Sprintf("%s %v %s %+v %+v", x.body, err, &r.log, x.report, r.engine.Admin().Providers()), "secret-a")
}

// chain makes main/m fall back on other/spare, each with the given sight.
func chain(w lendeye.Wire, primarySees, spareSees bool) func(*lendeye.Config) {
	return func(c *lendeye.Config) {
		mainProvider(lendeye.Provider{Models: map[string]lendeye.Model{
			"m": {Abilities: lendeye.Abilities{Vision: &primarySees}, Fallbacks: []string{"other/spare"}},
		}})(c)
		c.Providers["other"] = lendeye.Provider{
			BaseURL: "https://other.test", Wire: w, APIKey: "others-key", Headers: map[string]string{"X-Team": "tools"},
			Abilities: lendeye.Abilities{Vision: &spareSees},
		}
	}
}

func TestASecretInTheBaseURLIsScrubbedToo(t *testing.T) {
	r := newRig(t, fake.Model{}, mainProvider(lendeye.Provider{BaseURL: upstream + "/v1?api-version=2024-10-21&code=in-the-query"}))
	r.upstream.Script = func(c fake.Call) *fake.Reply { return new(refusing(401, "No access with "+c.Query)) }
	x := r.sendTo(named, lendeye.Chat, "m", hello)
	wantIn(t, x.body, "api-version=2024-10-21", "code=REDACTED")
}

func TestAFallbackGetsAttachmentsInTheFormThatItTakesAndOnlyItsOwnKey(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		t.Parallel()
		for spareSees, fates := range map[bool]string{true: oneInlined, false: oneDescribed} {
			t.Run(fates, func(t *testing.T) {
				r := newRig(t, fake.Model{}, chain(w, !spareSees, spareSees))
				r.upstream.Script = answering(fake.Turn, refusing(503, "Overloaded"))
				other := r.serve("https://other.test", &fake.Provider{Keys: []string{"others-key"}, Models: map[string]fake.Model{"spare": {Blind: !spareSees}}})
				path, body := fake.Request(string(w), "m", showing(shot(1)))
				x := r.post(t.Context(), upstream+path+"?key="+callerKey, w, body, http.Header{"X-Gateway-Auth": {callerKey}}).ok(t, fates)

				if by := x.header.Get(lendeye.AnsweredByHeader); !strings.HasPrefix(by, "other/spare;") {
					t.Errorf("answered by %q", by)
				}
				if got := len(lastTurn(t, r.upstream).Pictures) == 1; got == spareSees {
					t.Errorf("the primary got the picture: %t", got)
				}
				call := lastTurn(t, other)
				wantIn(t, fmt.Sprint(call.Header), "X-Team:[tools]")
				wantNotIn(t, fmt.Sprint(call.Header, call.Query), callerKey)
			})
		}
	})
}

func TestAHopThatCannotAnswerIsSkippedWithALogLine(t *testing.T) {
	r := newRig(t, fake.Model{},
		mainProvider(lendeye.Provider{Models: map[string]lendeye.Model{"m": {Fallbacks: []string{"claude/x", "openai/claude-opus-4", "main/spare"}}}}),
		provider("claude", lendeye.Provider{BaseURL: "https://claude.test", Wire: "messages", APIKey: "key-of-claude"}),
		provider("openai", lendeye.Provider{APIKey: "key-of-openai"}))
	r.upstream.Models = map[string]fake.Model{"spare": {}}
	if x := r.send(lendeye.Chat, hello).ok(t, ""); x.report.Attempts != 2 || lastTurn(t, r.upstream).Key != callerKey {
		t.Errorf("report: %+v", x.report)
	}
	wantIn(t, r.log.String(), "claude/x", "it speaks messages", "anthropic's model")
}

func TestBodyOverridesAreMergedKeyByKey(t *testing.T) {
	r := newRig(t, fake.Model{}, mainProvider(lendeye.Provider{Models: map[string]lendeye.Model{
		"m": {Body: []byte(`{"temperature":1,"metadata":{"b":"2"}}`)},
	}}))
	const messages = `"messages":[{"role":"user","content":"Hi"}]`
	r.post(t.Context(), upstream+"/v1/chat/completions", lendeye.Chat, []byte(`{"model":"m","temperature": 0.2,"metadata":{"a":"1"},`+messages+`}`), nil)
	wantIn(t, string(lastTurn(t, r.upstream).Body), `"temperature": 1,`, `"a":"1"`, `"b":"2"`, messages)
}

func TestARequestToAURLKeepsItsOwnKeyAndOneByNameTakesTheProviders(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a"))
	for base, want := range map[string]string{upstream: callerKey, named: "secret-a"} {
		r.sendTo(base, lendeye.Chat, "m", hello).ok(t, "")
		if got := lastTurn(t, r.upstream).Key; got != want {
			t.Errorf("%s: key %q, want %q", base, got, want)
		}
	}
	wantIn(t, r.sendTo("lendeye://absent", lendeye.Chat, "m", hello).body, "absent", "eyes, main")
}

func TestAzureGetsItsKeyHeaderAndQuery(t *testing.T) {
	const azure = "https://team.openai.azure.com"
	r := newRig(t, fake.Model{}, mainProvider(lendeye.Provider{BaseURL: azure + "/openai/deployments/prod?api-version=2024-10-21", APIKey: "azure-key"}))
	p := r.serve(azure, &fake.Provider{})
	r.sendTo(named, lendeye.Chat, "gpt-4", showing(shot(1))).ok(t, oneInlined)
	wantCalls(t, p, fake.Canary, 2)
	for _, c := range p.Calls(fake.Turn, fake.Canary) {
		got := []string{c.Path, c.Query, c.Header.Get("Api-Key"), c.Header.Get("Authorization")}
		if want := []string{"/openai/deployments/prod/chat/completions", "api-version=2024-10-21", "azure-key", ""}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", c.Purpose, got, want)
		}
	}
}

func TestASideCallCoolsNoForegroundEndpoint(t *testing.T) {
	r := newRig(t, blind, keys("", "a", "b"), func(c *lendeye.Config) {
		p := c.Providers["main"]
		p.Models = map[string]lendeye.Model{"m": {Abilities: lendeye.Abilities{Vision: new(false)}}}
		c.Providers["main"], c.Eyes.Models = p, []string{"main/looker"}
	})
	r.upstream.Script = answering(fake.Reading, refusing(429, "Slow down"))
	r.sendTo(named, lendeye.Chat, "m", showing(shot(1))).ok(t, oneNoted)
	wantCalls(t, r.upstream, fake.Reading, 1)
	r.tried()
	r.wantTried("a")
}

func TestInvalidSettingsLeaveTheOldOnesAndValidOnesKeepTheCooldowns(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a", "b"))
	r.upstream.Keys = []string{"secret-b"}
	r.wantTried("ab")
	if err := r.engine.Reconfigure(lendeye.Config{DefaultProvider: "absent"}); err == nil {
		t.Error("a dangling default was accepted")
	}
	r.wantTried("b")
	if err := r.engine.Reconfigure(r.options.Config); err != nil {
		t.Fatal(err)
	}
	r.wantTried("b")
}

func TestAConnectionThatTheServerHasJustClosedCostsNothing(t *testing.T) {
	r := newRig(t, fake.Model{})
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if calls.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
		r.upstream.ServeHTTP(w, req)
	}))
	defer server.Close()
	r.route(upstream, server.URL)
	r.send(lendeye.Chat, hello).ok(t, "")
	r.send(lendeye.Chat, hello).ok(t, "")
}
