package lendeye_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

func dailyLimit(dollars float64) func(*lendeye.Config) {
	return func(c *lendeye.Config) { c.Eyes.DailyLimit = &dollars }
}

// eyePrice sets the dollars of one token in and one out.
func eyePrice(input, output float64) func(*lendeye.Config) {
	return func(c *lendeye.Config) {
		eyes := c.Providers["eyes"]
		eyes.Models = map[string]lendeye.Model{"looker": {Price: &lendeye.Price{Input: input * 1e6, Output: output * 1e6}}}
		c.Providers["eyes"] = eyes
	}
}

// atNoon keeps a test away from the end of the day.
func (r *rig) atNoon() *rig {
	r.skip(time.Until(time.Now().Truncate(24 * time.Hour).Add(36 * time.Hour)))
	return r
}

func (r *rig) spent() lendeye.Spending { return r.engine.Admin().Spent(r.t.Context()) }

func (r *rig) turnAs(owner string, turn fake.Option) exchange {
	path, body := fake.Request(string(lendeye.Chat), "m", turn)
	return r.post(lendeye.WithOwner(r.t.Context(), owner), upstream+path, lendeye.Chat, body, nil)
}

func TestPastTheLimitReadingIsLocalUntilTheNextDay(t *testing.T) {
	r := newRig(t, blind, vision(false), withOCR(t), eyePrice(0, 1), dailyLimit(1)).atNoon()
	const words = "Parcel 48213 left the harbour"
	r.eye.Script = answering(fake.Reading, fake.Reply{Text: "The picture says: " + words})
	wantReader(t, r.send(lendeye.Chat, showing(sample.Text(words))), "eyes/looker")
	r.restart()

	turn := showing(sample.Text(words, words))
	x := r.send(lendeye.Chat, turn).ok(t, oneDescribed+", ocr=1, daily_limit=reached")
	told := lastTurn(t, r.upstream).Text
	if r.send(lendeye.Chat, turn); lastTurn(t, r.upstream).Text != told {
		t.Error("the replay changed")
	}
	wantCalls(t, r.eye, fake.Reading, 1)
	wantIn(t, r.log.String(), "eyes.daily_limit is reached", "daily_limit=reached")
	if s := r.spent(); !s.Reached || s.Calls != 1 || s.Estimated != 0 || len(x.report.FailingEyes) > 0 || r.engine.Admin().NextReader(t.Context()) != "tesseract" {
		t.Errorf("spent %+v, with failing eyes %v", s, x.report.FailingEyes)
	}
	if _, err := r.engine.Admin().Reread(t.Context(), x.report.Attachments[0].ID); !errors.Is(err, lendeye.ErrDailyLimit) {
		t.Errorf("reading again gave %v", err)
	}

	r.skip(12 * time.Hour)
	eventually(t, "the eye reads it", func() bool { return r.send(lendeye.Chat, turn).report.Attachments[0].By == "eyes/looker" })
	wantNotIn(t, r.send(lendeye.Chat, turn).header.Get(lendeye.AttachmentsHeader), "daily_limit")
}

func TestRaisingTheLimitHasANotedPictureRead(t *testing.T) {
	r := newRig(t, blind, vision(false), dailyLimit(0))
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneNoted+", daily_limit=reached")
	wantIn(t, lastTurn(t, r.upstream).Text, "eyes.daily_limit")
	wantCalls(t, r.eye, fake.Reading, 0)
	dailyLimit(1)(&r.options.Config)
	if err := r.engine.Reconfigure(r.options.Config); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the eye reads it", func() bool { return r.send(lendeye.Chat, showing(shot(1))).report.Attachments[0].By == "eyes/looker" })
}

func TestEachOwnerHasALimitAndPaysForItsOwnCanaries(t *testing.T) {
	r := newRig(t, blind, dailyLimit(1), eyePrice(1, 1)).atNoon()
	r.turnAs("ann", showing(shot(1))).ok(t, oneDescribed)
	r.turnAs("ann", showing(shot(2))).ok(t, oneNoted)
	r.turnAs("bob", showing(shot(2))).ok(t, oneDescribed)
	for owner, want := range map[string]int{"ann": 1 + len(r.upstream.Calls(fake.Canary)), "bob": 1, "": 0} {
		if got := r.engine.Admin().Spent(lendeye.WithOwner(t.Context(), owner)).Calls; got != want {
			t.Errorf("%q made %d calls, want %d", owner, got, want)
		}
	}
}

func TestManyReadingsAtOnceOvershootByOneCallAtMost(t *testing.T) {
	r := newRig(t, blind, vision(false), eyePrice(0, 1), dailyLimit(25)).atNoon()
	r.eye.Script = answering(fake.Reading, fake.Reply{
		Delay: 20 * time.Millisecond,
		Body:  fmt.Sprintf(`{"choices":[{"message":{"content":%q}}],"usage":{"prompt_tokens":1,"completion_tokens":10}}`, fake.Shows(shot(1))),
	})
	replica := &rig{t: t, engine: r.open()}
	together(12, func(i int) {
		if x := []*rig{r, replica}[i%2].send(lendeye.Chat, showing(shot(i))); x.status != http.StatusOK {
			t.Errorf("status %d", x.status)
		}
	})
	wantCalls(t, r.eye, fake.Reading, 3)
	if s := replica.spent(); s.Dollars != 30 || s.Calls != 3 {
		t.Errorf("spent %+v", s)
	}
	wantNotIn(t, r.log.String(), "an eye failed")
}

func TestWhatEachKindOfAnswerIsCountedAs(t *testing.T) {
	t.Parallel()
	const thirty = `{"choices":[{"message":{"content":"A plain field of one blue tint"}}]`
	for name, test := range map[string]struct {
		reply              fake.Reply
		dollars, estimated float64
	}{
		"with usage":     {fake.Reply{Body: thirty + `,"usage":{"prompt_tokens":9,"completion_tokens":7}}`}, 7, 0},
		"without usage":  {fake.Reply{Body: thirty + `}`}, 10, 10},
		"negative usage": {fake.Reply{Body: thirty + `,"usage":{"prompt_tokens":-9,"completion_tokens":-7}}`}, 10, 10},
		"empty":          {fake.Reply{Body: `{"choices":[{"message":{"content":""}}],"usage":{"prompt_tokens":9,"completion_tokens":3}}`}, 3, 0},
		"refused":        {refusing(429, "Slow down."), 0, 0},
		"cut off":        {fake.Reply{Body: thirty[:30]}, 4096, 4096},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, eyePrice(0, 1)).atNoon()
			r.eye.Script = answering(fake.Reading, test.reply)
			_, _ = r.engine.Admin().ReadWith(t.Context(), lendeye.Ref{Model: "eyes/looker"}, shot(1)) // some fail
			if s := r.spent(); s.Calls != 1 || s.Dollars != test.dollars || s.Estimated != test.estimated || s.Limit != nil || s.Reached {
				t.Errorf("spent %+v", s)
			}
		})
	}
}

func TestEveryTryOfACallIsCounted(t *testing.T) {
	r := newRig(t, blind, eyePrice(0, 1)).atNoon()
	r.eyeIs(fake.Model{Thinks: 1 << 20})
	if _, err := r.engine.Admin().ReadWith(t.Context(), lendeye.Ref{Model: "eyes/looker"}, shot(1)); err == nil {
		t.Error("it read")
	}
	if s := r.spent(); s.Calls != 2 || s.Dollars != 2 { // the fake counts one token for an empty answer
		t.Errorf("spent %+v", s)
	}
}

func TestAnEyeThatCannotBeReachedCostsNothing(t *testing.T) {
	r := newRig(t, blind, vision(false), dailyLimit(1))
	gone := httptest.NewServer(nil)
	gone.Close()
	r.route(eyeHost, gone.URL)
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneNoted)
	if s := r.spent(); s.Dollars != 0 {
		t.Errorf("spent %+v", s)
	}
}

func TestACallThatFailsAtTLSCostsNothing(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	t.Cleanup(untrusted.Close)
	r := newRig(t, blind, dailyLimit(1), provider("eyes", lendeye.Provider{BaseURL: untrusted.URL + "/v1", APIKey: "key", Abilities: vouched}),
		func(c *lendeye.Config) { c.Eyes.Transcriber = "eyes/whisper" }).atNoon()
	r.options.Transport = &r.network
	r.restart()
	if _, err := r.engine.Describe(t.Context(), lendeye.File{Data: shot(1)}, lendeye.File{Data: doctest.WAV(time.Second)}); err != nil {
		t.Fatal(err)
	}
	wantIn(t, r.log.String(), "certificate")
	if s := r.spent(); s.Calls != 2 || s.Dollars != 0 {
		t.Errorf("spent %+v", s)
	}
}

func TestWaitingInVainForOtherCallsIsNeitherTheLimitNorTheEyesFault(t *testing.T) {
	r := newRig(t, blind, vision(false), eyePrice(0, 1), dailyLimit(1000)).atNoon()
	admin, id := r.engine.Admin(), r.tell(shot(1)).ID
	r.eye.Script = answering(fake.Reading, fake.Reply{Delay: time.Minute})
	slow, stop := context.WithCancel(t.Context())
	var call sync.WaitGroup
	defer call.Wait()
	defer stop()
	call.Go(func() { _, _ = admin.ReadWith(slow, lendeye.Ref{Model: "eyes/looker"}, shot(2)) }) // it is abandoned
	eventually(t, "a call is under way", func() bool { return len(r.eye.Calls(fake.Reading)) == 2 })

	brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := admin.Reread(brief, id); errors.Is(err, lendeye.ErrDailyLimit) || !strings.Contains(fmt.Sprint(err), "waiting for other calls") {
		t.Errorf("reading again gave %v", err)
	}
	wantNotIn(t, r.log.String(), "an eye failed")
}

func TestAnUnknownPriceIsAssumedAndSaidToBe(t *testing.T) {
	r := newRig(t, blind, vision(false), dailyLimit(1e-6)).atNoon()
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	r.send(lendeye.Chat, showing(shot(2))).ok(t, oneNoted)
	if s := r.spent(); s.Dollars == 0 || s.Estimated != s.Dollars {
		t.Errorf("spent %+v", s)
	}
	wantIn(t, r.log.String(), "price is unknown")
}

func TestOnlyAFreeEyeReadsUnderALimitOfZero(t *testing.T) {
	t.Parallel()
	const llama = `{"data":[{"id":"looker","owned_by":"llamacpp"}],"modalities":{"vision":true}}`
	for name, test := range map[string]struct {
		base, list string
		change     func(*lendeye.Config)
		fates      string
	}{
		"a price of zero":                {eyeHost, `{}`, eyePrice(0, 0), oneDescribed},
		"a runtime at any address":       {eyeHost, llama, func(*lendeye.Config) {}, oneDescribed},
		"a runtime with a price":         {eyeHost, llama, eyePrice(1, 1), oneNoted},
		"a gateway at a runtime's port":  {"http://localhost:8080", `{"data":[{"id":"looker"}]}`, func(*lendeye.Config) {}, oneNoted},
		"a provider of a runtime's name": {"http://localhost:8000", `{}`, func(c *lendeye.Config) { c.Eyes.Models = []string{"vllm/looker"} }, oneDescribed},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, vision(false), eyeAt(test.base+"/v1", lendeye.Chat, "looker"), dailyLimit(0), test.change)
			r.serve(test.base, r.eye)
			r.serve("http://127.0.0.1:8000", r.eye)
			r.eye.Script = answering(fake.Listing, fake.Reply{Body: test.list})
			x := r.send(lendeye.Chat, showing(shot(1))).ok(t, test.fates)
			if x.report.OverLimit() != (test.fates == oneNoted) || r.spent().Dollars != 0 {
				t.Errorf("report %+v, spent %+v", x.report, r.spent())
			}
		})
	}
}

func TestTranscriptsCountAndStopAtTheLimit(t *testing.T) {
	r := newRig(t, fake.Model{}, dailyLimit(1e-6), func(c *lendeye.Config) { c.Eyes.Transcriber = "eyes/whisper" }).atNoon()
	r.eye.Script = answering(fake.Transcription, fake.Reply{Text: "Testing."})
	sound := doctest.WAV(time.Second)
	r.send(lendeye.Chat, attaching("a.wav", "audio/wav", sound)).ok(t, oneDescribed)
	r.send(lendeye.Chat, attaching("b.wav", "audio/wav", doctest.WAV(2*time.Second))).ok(t, oneNoted+", daily_limit=reached")
	if s := r.spent(); s.Calls != 1 || math.Abs(s.Estimated-0.01*float64(len(sound))/(1<<20)) > 1e-12 {
		t.Errorf("spent %+v", s)
	}
}

func TestPastTheLimitAnUnknownModelGetsThePictureAndNoVerdict(t *testing.T) {
	r := newRig(t, fake.Model{}, dailyLimit(0), eyePrice(0, 0))
	r.upstream.Models["blind"] = blind
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneInlined)
	r.sendTo(upstream, lendeye.Chat, "blind", showing(shot(1))).ok(t, oneDescribed)
	if _, err := r.engine.Admin().Probe(t.Context(), lendeye.Ref{BaseURL: upstream, Key: callerKey, Model: "m"}); !errors.Is(err, lendeye.ErrDailyLimit) {
		t.Errorf("the probe gave %v", err)
	}
	wantCalls(t, r.upstream, fake.Canary, 0)
	r.wantVerdict(upstream, lendeye.Chat, "blind", lendeye.Unknown, "none")

	r.options.Config.Eyes.DailyLimit = nil
	if err := r.engine.Reconfigure(r.options.Config); err != nil {
		t.Fatal(err)
	}
	r.send(lendeye.Chat, showing(shot(2))).ok(t, oneInlined)
	r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Sees, "proof")
}

func TestTheLimitCutsNoCanaryShortAndKeepsNoVerdictInForce(t *testing.T) {
	r := newRig(t, fake.Model{}, dailyLimit(1e-9), eyePrice(0, 0)).atNoon()
	var refusingNow atomic.Bool
	r.upstream.Script = whileSet(&refusingNow, refusing(400, "This model does not support image input."))
	turn := func() exchange { return r.send(lendeye.Chat, showing(shot(1))) }
	turn().ok(t, oneInlined)
	r.send(lendeye.Chat, showing(shot(2), shot(3))) // which would have spot checks
	r.restart()
	wantCalls(t, r.upstream, fake.Canary, 2)
	refusingNow.Store(true)
	turn().ok(t, oneDescribed)
	r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Blind, "proof")

	refusingNow.Store(false)
	r.skip(20 * time.Second)
	turn()
	eventually(t, "it sees again", func() bool { return r.verdict() == lendeye.Sees })
}

func TestTheLimitHoldsWithTheStoreAway(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	r := newRig(t, blind, vision(false), eyePrice(1, 1), dailyLimit(1), func(c *lendeye.Config) {
		c.Store = "redis://" + gone.Listener.Addr().String()
	}).atNoon()
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	r.send(lendeye.Chat, showing(shot(2))).ok(t, oneNoted+", daily_limit=reached")
}
