package lendeye_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/store"
)

func TestAnUnknownModelThatSeesGetsTheRequestByteForByte(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, fake.Model{})
		r.wantVerdict(upstream, w, "m", lendeye.Unknown, "none")
		together(8, func(int) { r.send(w, showing(shot(1))) })
		x := r.send(w, showing(shot(1))).ok(t, oneInlined)
		for _, call := range r.upstream.Calls(fake.Turn) {
			if !bytes.Equal(call.Body, x.sent) {
				t.Fatalf("sent\n%s\nand the upstream got\n%s", x.sent, call.Body)
			}
		}
		wantCalls(t, r.upstream, fake.Canary, 2)
		wantCalls(t, r.eye, fake.Reading, 0)
		r.wantVerdict(upstream, w, "m", lendeye.Sees, "proof")
	})
}

func TestAModelThatRefusesOrDropsPicturesIsCaughtOnTheFirst(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		t.Parallel()
		for name, model := range map[string]fake.Model{"refuses": blind, "drops": {DropsPictures: true}} {
			t.Run(name, func(t *testing.T) {
				r := newRig(t, model)
				r.send(w, showing(shot(1))).ok(t, oneDescribed)
				r.restart()
				if eye := r.wantVerdict(upstream, w, "m", lendeye.Blind, "proof").Eye; eye != "eyes/looker" {
					t.Errorf("the eye is %q", eye)
				}
				wantCalls(t, r.upstream, fake.Canary, 4)
				r.send(w, showing(shot(2))).ok(t, oneDescribed)
				wantCalls(t, r.upstream, fake.Turn, 2)
				r.wantVerdict(upstream, w, "another", lendeye.Unknown, "none")
			})
		}
	})
}

func TestACanaryThatProvesNothingLeavesThePictureAndAddsItsReading(t *testing.T) {
	t.Parallel()
	withPicture := func(reply fake.Reply) func(fake.Call) *fake.Reply {
		return func(c fake.Call) *fake.Reply {
			if c.Purpose == fake.Canary && len(c.Pictures) > 0 {
				return &reply
			}
			return nil
		}
	}
	for name, script := range map[string]func(fake.Call) *fake.Reply{
		"rate limit":                  answering(fake.Canary, refusing(429, "Too many requests")),
		"both refused":                answering(fake.Canary, refusing(400, "This model does not support image input")),
		"moderation":                  withPicture(refusing(400, "Your input image may contain content that is not allowed by our safety system.")),
		"empty answer":                withPicture(fake.Reply{Text: " "}),
		"wrong, though it was billed": withPicture(fake.Reply{Text: "red red red red"}),
		"no usage":                    withPicture(fake.Reply{Status: 200, Body: `{"choices":[{"message":{"content":"red red red red"},"finish_reason":"stop"}]}`}),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fake.Model{})
			r.upstream.Script = script
			for range 2 {
				r.send(lendeye.Chat, showing(shot(1))).ok(t, oneInlined)
				call := lastTurn(t, r.upstream)
				if len(call.Pictures) != 1 {
					t.Errorf("%d pictures arrived", len(call.Pictures))
				}
				wantIn(t, call.Text, fake.Shows(shot(1)))
			}
			wantCalls(t, r.upstream, fake.Canary, 2)
			r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Unknown, "none")
		})
	}
}

func TestWithoutTheCanaryARefusalIsRepairedAndNotRemembered(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, blind, func(c *lendeye.Config) { c.Canary = new(false) })
		r.send(w, showing(shot(1))).ok(t, oneDescribed)
		wantIn(t, lastTurn(t, r.upstream).Text, fake.Shows(shot(1)))
		wantCalls(t, r.upstream, fake.Canary, 0)
		r.wantVerdict(upstream, w, "m", lendeye.Unknown, "none")
	})
}

func TestASettingAlwaysWinsAndAWrongOneIsRepaired(t *testing.T) {
	r := newRig(t, blind, mainProvider(lendeye.Provider{
		Abilities: lendeye.Abilities{Vision: new(false)},
		Models:    map[string]lendeye.Model{"m": {Abilities: lendeye.Abilities{Vision: new(true)}}},
	}))
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	wantCalls(t, r.upstream, fake.Turn, 2)
	wantCalls(t, r.upstream, fake.Canary, 0)
	r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Sees, "setting")
	r.wantVerdict(upstream, lendeye.Chat, "other", lendeye.Blind, "setting")
}

func TestWhatWasProvenExpiresAfterAWeekOrWhenForgotten(t *testing.T) {
	r := newRig(t, blind)
	turn := func() { r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed) }
	turn()
	r.skip(6 * 24 * time.Hour)
	turn()
	wantCalls(t, r.upstream, fake.Canary, 4)
	r.skip(25 * time.Hour)
	r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Unknown, "none")
	turn()
	wantCalls(t, r.upstream, fake.Canary, 8)

	if forgotten, err := r.open().Admin().ForgetVerdicts(t.Context(), "m"); len(forgotten) != 1 || err != nil {
		t.Fatal(forgotten, err)
	}
	turn()
	wantCalls(t, r.upstream, fake.Canary, 12)
}

func TestAVerdictBelongsToOneKey(t *testing.T) {
	r := newRig(t, blind)
	r.send(lendeye.Chat, showing(shot(1)))
	if other, _ := r.engine.Target(lendeye.Ref{BaseURL: upstream, Key: "another-key", Model: "m"}); other.Verdict != lendeye.Unknown {
		t.Errorf("under another key the verdict is %s", other.Verdict)
	}
}

func TestAVerdictThatOtherKeysCrowdOutOfMemoryStillCounts(t *testing.T) {
	r := newRig(t, blind)
	turn := func() { r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed) }
	turn()
	r.engine.Close()
	s, err := store.Open(store.Options{Dir: r.options.Home, Now: func() time.Time { return time.Now().Add(time.Second) }})
	if err != nil {
		t.Fatal(err)
	}
	for i := range 1100 {
		s.Put(t.Context(), store.Space{Kind: store.Facts}, store.Record{
			Name: fmt.Sprintf("sight/%024d/other\n", i), Value: []byte(`{"model":"other","verdict":"sees"}` + strings.Repeat(" ", 8<<10)),
		})
	}
	s.Close()

	r.restart()
	r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Unknown, "none")
	if proven := r.engine.Admin().Proven(t.Context()); len(proven) != 2 {
		t.Errorf("proven: %+v", proven)
	}
	turn()
	wantCalls(t, r.upstream, fake.Canary, 4)
	wantCalls(t, r.upstream, fake.Turn, 2)
	r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Blind, "proof")

	if forgotten, err := r.open().Admin().ForgetVerdicts(t.Context(), "m"); len(forgotten) != 1 || err != nil {
		t.Errorf("forgotten: %v, %v", forgotten, err)
	}
}

const openAI = "https://api.openai.com"

func TestTheCatalogSpeaksOnlyForAVendorsOwnAddress(t *testing.T) {
	r := newRig(t, fake.Model{}, provider("openai", lendeye.Provider{BaseURL: upstream + "/v1"}))
	if got := r.wantVerdict(openAI+"/v1", lendeye.Chat, "gpt-4o", lendeye.Sees, "catalog"); got.Window == nil || got.Price == nil {
		t.Errorf("no window or price in %+v", got)
	}
	r.wantVerdict(openAI+"/v1", lendeye.Chat, "gpt4o", lendeye.Unknown, "none")
	for _, base := range []string{upstream + "/v1", "https://team.openai.azure.com/openai/v1", "http://localhost:11434/v1"} {
		if got := r.wantVerdict(base, lendeye.Chat, "gpt-4o", lendeye.Unknown, "none"); got.Window != nil || got.Price != nil {
			t.Errorf("%s: a window or price in %+v", base, got)
		}
	}
}

// listing returns a script under which an endpoint lists models with their
// modalities, each dearer than the one before.
func listing(models ...string) func(fake.Call) *fake.Reply {
	var rows []string
	for i, m := range models {
		name, inputs, _ := strings.Cut(m, " ")
		rows = append(rows, fmt.Sprintf(`{"id":%q,"context_length":9000,"architecture":{"input_modalities":["%s"],"output_modalities":["text"]},`+
			`"pricing":{"prompt":"0.00000%d","completion":"0.00000%[3]d"}}`, name, strings.ReplaceAll(inputs, " ", `","`), i+1))
	}
	return answering(fake.Listing, fake.Reply{Status: 200, Body: `{"data":[` + strings.Join(rows, ",") + `]}`})
}

func TestAnEndpointsOwnNoNeedsNoCanary(t *testing.T) {
	r := newRig(t, blind)
	r.upstream.Script = listing("m text")
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	wantCalls(t, r.upstream, fake.Canary, 0)
	if got := r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Blind, "endpoint"); *got.Window != 9000 || got.Price.Input != 1 {
		t.Errorf("window %d, price %v", *got.Window, got.Price)
	}
}

func TestAGatewaysOwnYesIsCheckedInTheBackground(t *testing.T) {
	r := newRig(t, fake.Model{DropsPictures: true})
	r.upstream.Script = listing("m text image")
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneInlined)
	eventually(t, "a reading in the picture's place", func() bool {
		return r.send(lendeye.Chat, showing(shot(1))).report.Count(lendeye.Described) == 1
	})
}

func TestEyesComeFromTheRequestsOwnProviderWithItsKeyAndRouting(t *testing.T) {
	r := newRig(t, fake.Model{}, chooseEyes)
	r.upstream.Models["m"], r.upstream.Models["liar"] = blind, fake.Model{DropsPictures: true}
	r.upstream.Script = listing("m text", "gratis:free text image", "liar text image", "cheap text image", "dear text image")
	var calls []lendeye.SideCall
	done := make(chan lendeye.SideCall, 64)
	r.options.OnSideCall = func(c lendeye.SideCall) { done <- c }
	r.restart()

	path, body := fake.Request("chat", "m", showing(shot(1)))
	body = slices.Concat([]byte(`{"provider":{"zdr":true},`), body[1:])
	x := r.post(t.Context(), upstream+path, lendeye.Chat, body, http.Header{"User-Agent": {"some-client/1"}, "X-Stainless-Os": {"Linux"}})
	if got := x.ok(t, oneDescribed).report.Attachments[0]; got.By != "upstream.test/cheap" || got.Cost == nil {
		t.Errorf("read by %s at a cost of %v", got.By, got.Cost)
	}
	wantCalls(t, r.upstream, fake.Reading, 1)
	call := r.upstream.Calls(fake.Reading)[0]
	if call.Key != callerKey {
		t.Errorf("the eye got the key %q", call.Key)
	}
	wantIn(t, string(call.Body), `"zdr":true`)
	wantNotIn(t, fmt.Sprint(call.Header), "some-client", "Stainless")
	for len(done) > 0 {
		calls = append(calls, <-done)
	}
	if last := calls[len(calls)-1]; last.Purpose != "reading" || last.Usage.Input == 0 || last.Cost == nil {
		t.Errorf("the last side call was %+v", last)
	}
}

func TestAKeyInTheEnvironmentEnrolsNobody(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-lying-around")
	engine, err := lendeye.New(lendeye.Options{Home: t.TempDir(), Offline: true, Config: lendeye.Config{Eyes: lendeye.Eyes{OCR: new(false)}}})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	if got, err := engine.Target(lendeye.Ref{BaseURL: upstream, Model: "m"}); got.Eye != "" || err != nil {
		t.Errorf("the eye is %q (%v)", got.Eye, err)
	}
}

func TestAnEndpointWithNoPicturePartLendsNoUnprovenEyes(t *testing.T) {
	noPart := refusing(400, "Failed to deserialize the JSON body: unknown variant `image_url`, expected `text`")
	r := newRig(t, fake.Model{Blind: true, Refusal: &noPart}, chooseEyes)
	r.upstream.Script = listing("claims text image")
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneNoted)
	for _, call := range r.upstream.Calls(fake.Canary, fake.Reading) {
		if call.Model != "m" {
			t.Errorf("%s was called", call.Model)
		}
	}
}

func TestTheWorkingEyeIsRememberedUntilItFails(t *testing.T) {
	sighted := map[string]lendeye.Model{"looker": {Abilities: lendeye.Abilities{Vision: new(true)}}}
	r := newRig(t, blind, vision(false), chooseEyes,
		provider("a", lendeye.Provider{BaseURL: "https://a.test", APIKey: "key-of-a", Models: sighted}),
		provider("b", lendeye.Provider{BaseURL: "https://b.test", APIKey: "key-of-b", Models: sighted}))
	var broken atomic.Value
	script := func(c fake.Call) *fake.Reply {
		if c.Key == broken.Load() {
			return new(refusing(503, "Overloaded"))
		}
		return nil
	}
	r.serve("https://a.test", &fake.Provider{Script: script})
	r.serve("https://b.test", &fake.Provider{Script: script})
	for i, step := range []struct{ broken, reader string }{{"key-of-a", "b/looker"}, {"", "b/looker"}, {"key-of-b", "a/looker"}, {"", "a/looker"}} {
		broken.Store(step.broken)
		if by := r.send(lendeye.Chat, showing(shot(i))).ok(t, oneDescribed).report.Attachments[0].By; by != step.reader {
			t.Fatalf("step %d was read by %s, want %s", i, by, step.reader)
		}
		r.restart()
	}
}

func TestAnEyeThatAnotherProcessProvedBlindReadsNoMore(t *testing.T) {
	r := newRig(t, blind, vision(false), namedEyes("liar", "looker"))
	r.eye.Models = map[string]fake.Model{"liar": {DropsPictures: true}, "looker": {}}
	if got, err := r.open().Admin().Probe(t.Context(), lendeye.Ref{Model: "eyes/liar"}); got.Verdict != lendeye.Blind {
		t.Fatal(got, err)
	}
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	if calls := r.eye.Calls(fake.Reading); len(calls) != 1 || calls[0].Model != "looker" {
		t.Errorf("%d readings, the first by %s", len(calls), calls[0].Model)
	}
}

func TestReadingsByAnEyeLaterProvenBlindAreDropped(t *testing.T) {
	r := newRig(t, blind, vision(false), namedEyes("liar", "looker"), func(c *lendeye.Config) { c.Canary = new(false) })
	r.eye.Models = map[string]fake.Model{"liar": {DropsPictures: true}, "looker": {}}
	r.eye.Script = func(c fake.Call) *fake.Reply {
		if c.Model == "liar" && c.Purpose == fake.Reading {
			return &fake.Reply{Text: fake.Report("A sunset over the sea.")}
		}
		return nil
	}
	r.send(lendeye.Chat, showing(shot(1)))
	wantIn(t, lastTurn(t, r.upstream).Text, "sunset")
	if got, err := r.engine.Admin().Probe(t.Context(), lendeye.Ref{Model: "eyes/liar"}); got.Verdict != lendeye.Blind {
		t.Fatal(got, err)
	}
	r.send(lendeye.Chat, showing(shot(1)))
	wantIn(t, lastTurn(t, r.upstream).Text, fake.Shows(shot(1)))
}

func TestASubscriptionTokenMakesNoSideCall(t *testing.T) {
	r := newRig(t, blind)
	path, body := fake.Request("messages", "m", showing(shot(1)))
	header := http.Header{"Authorization": {"Bearer sk-ant-oat01-subscription"}, "X-Api-Key": nil}
	r.post(t.Context(), upstream+path, lendeye.Messages, body, header).ok(t, oneDescribed)
	if side := r.upstream.Calls(fake.Canary, fake.Listing, fake.Reading); len(side) > 0 {
		t.Errorf("%d side calls, the first a %s", len(side), side[0].Purpose)
	}
}

func TestCopilotGetsItsHeaders(t *testing.T) {
	const copilot = "https://api.githubcopilot.com"
	r := newRig(t, fake.Model{})
	p := r.serve(copilot, &fake.Provider{})
	r.sendTo(copilot, lendeye.Chat, "m", showing(shot(1))).ok(t, oneInlined)
	if got := lastTurn(t, p).Header; got.Get("Copilot-Vision-Request") != "true" || got.Get("X-Initiator") != "" {
		t.Errorf("the turn had %v", got)
	}
	wantCalls(t, p, fake.Canary, 2)
	for _, call := range p.Calls(fake.Canary) {
		if call.Header.Get("X-Initiator") != "agent" || (call.Header.Get("Copilot-Vision-Request") == "true") != (len(call.Pictures) > 0) {
			t.Errorf("the canary had %v", call.Header)
		}
	}
}
