package lendeye_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

var blind = fake.Model{Blind: true}

func TestABlindModelGetsAReadingInEachPicturesPlace(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, blind, vision(false))
		x := r.send(w, showing(shot(1)), fake.ToolResult("screenshot", fake.Text("taken"), fake.Image(shot(2))), fake.Stream())
		x.ok(t, "inlined=0, described=2, noted=0")
		wantCalls(t, r.upstream, fake.Turn, 1)
		wantCalls(t, r.upstream, fake.Canary, 0)
		text := lastTurn(t, r.upstream).Text
		wantIn(t, text, "What is this?", "taken", "eyes/looker", "not seen its pixels", x.report.Attachments[0].Told)
		if first, second := strings.Index(text, fake.Shows(shot(1))), strings.Index(text, fake.Shows(shot(2))); first < 0 || second < first {
			t.Errorf("the readings are missing or out of order in:\n%s", text)
		}
	})
}

func TestEyesWorkOnEveryWireAndGetNothingOfTheConversation(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, blind, vision(false), provider("eyes", lendeye.Provider{BaseURL: eyeHost, Wire: w, APIKey: "eye-key-1234"}))
		r.send(lendeye.Chat, fake.User(fake.Text("my private plan"), fake.Image(shot(1)))).ok(t, oneDescribed)
		call := r.eye.Calls(fake.Reading)[0]
		if call.Wire != string(w) || call.Key != "eye-key-1234" {
			t.Errorf("the eye was called on %s with %q", call.Wire, call.Key)
		}
		wantNotIn(t, fmt.Sprint(call.Header, call.Text), "private plan", callerKey)
	})
}

func TestOnePictureIsReadOnceAcrossRequestsReplicasAndRestarts(t *testing.T) {
	r := newRig(t, blind, vision(false))
	var n atomic.Int64
	r.eye.Script = func(fake.Call) *fake.Reply {
		return &fake.Reply{Text: fake.Report(fmt.Sprint("wording ", n.Add(1))), Delay: 50 * time.Millisecond}
	}
	replica := &rig{t: t, engine: r.open()}
	together(20, func(i int) { []*rig{r, replica}[i%2].send(lendeye.Messages, showing(shot(1))) })
	r.restart()
	r.send(lendeye.Messages, showing(shot(1))).ok(t, oneDescribed)

	wantCalls(t, r.eye, fake.Reading, 1)
	wantCalls(t, r.upstream, fake.Turn, 21)
	for _, call := range r.upstream.Calls(fake.Turn) {
		if want := lastTurn(t, r.upstream).Body; !bytes.Equal(call.Body, want) {
			t.Fatalf("the upstream got both\n%s\nand\n%s", call.Body, want)
		}
	}
}

func TestThirtyNewPicturesAreAllReadSixteenAtATimeNewestFirst(t *testing.T) {
	r := newRig(t, blind, vision(false))
	var pictures [][]byte
	for i := range 30 {
		pictures = append(pictures, shot(i))
	}
	var arrived atomic.Int64
	full := make(chan struct{})
	r.eye.Script = func(fake.Call) *fake.Reply {
		if arrived.Add(1) == 16 {
			time.Sleep(50 * time.Millisecond) // time for a seventeenth to show itself
			for _, call := range r.eye.Calls() {
				if i := call.Pictures[0].Seed() - 0x102030; i < 14 {
					t.Errorf("picture %d was among the first to be read", i)
				}
			}
			close(full)
		}
		<-full
		return nil
	}
	r.send(lendeye.Chat, showing(pictures...)).ok(t, "inlined=0, described=30, noted=0")
	for _, p := range pictures {
		wantIn(t, lastTurn(t, r.upstream).Text, fake.Shows(p))
	}
}

func TestEyesThatFailCostANoteAndThenRest(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]fake.Reply{
		"hang":       {Hang: true},
		"rate limit": refusing(429, "Rate limit reached, secret-detail"),
		"empty":      {Text: " "},
		"loop":       {Text: strings.Repeat("and again ", 400)},
		"in stream":  {InStream: true, Body: `{"error":{"message":"secret-detail"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, vision(false), deadline(2*time.Second))
			r.eye.Script = answering(fake.Reading, reply)
			r.send(lendeye.Chat, showing(shot(1))).ok(t, oneNoted)
			first := lastTurn(t, r.upstream).Body
			r.send(lendeye.Chat, showing(shot(1))).ok(t, oneNoted)
			if again := lastTurn(t, r.upstream).Body; !bytes.Equal(first, again) {
				t.Errorf("the note changed from\n%s\nto\n%s", first, again)
			}
			wantNotIn(t, string(first), "secret-detail")
			eventually(t, "the eye's one try", func() bool { return len(r.eye.Calls(fake.Reading)) == 1 })
		})
	}
}

func TestOCRStandsInUntilTheEyesHaveRestedAndThenGivesWay(t *testing.T) {
	r := newRig(t, blind, vision(false), withOCR(t))
	var down atomic.Bool
	down.Store(true)
	r.eye.Script = func(fake.Call) *fake.Reply {
		if down.Load() {
			return new(refusing(429, "Too many requests"))
		}
		return &fake.Reply{Text: "One line of text: connection refused on port 5432"}
	}
	picture := sample.Text("connection refused on port 5432")
	told := func() string {
		return r.send(lendeye.Chat, showing(picture)).ok(t, oneDescribed).report.Attachments[0].Told
	}
	wantIn(t, told(), "connection refused on port 5432", "local OCR")

	down.Store(false)
	r.skip(9 * time.Minute)
	wantIn(t, told(), "local OCR")
	wantCalls(t, r.eye, fake.Reading, 1)

	r.skip(2 * time.Minute)
	wantIn(t, told(), "local OCR") // the second try holds nothing up
	eventually(t, "the model's reading", func() bool { return strings.Contains(told(), "One line of text") })
	wantCalls(t, r.eye, fake.Reading, 2)
}

func TestOCRSaysWhenAPictureHasNoText(t *testing.T) {
	r := newRig(t, blind, vision(false), chooseEyes, withOCR(t))
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	wantIn(t, lastTurn(t, r.upstream).Text, "found no text")
}

func TestASlowEyeDoesNotUseUpTheTimeOfTheNext(t *testing.T) {
	r := newRig(t, blind, vision(false), deadline(6*time.Second), func(c *lendeye.Config) { c.Eyes.Models = []string{"eyes/slow", "eyes/quick"} })
	r.eye.Script = func(c fake.Call) *fake.Reply { return &fake.Reply{Hang: c.Model == "slow"} }
	if by := r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed).report.Attachments[0].By; by != "eyes/quick" {
		t.Errorf("read by %s", by)
	}
	eventually(t, "the slow eye's rest", func() bool {
		target, _ := r.engine.Target(lendeye.Ref{Model: "main/m"})
		return target.Eye == "eyes/quick"
	})
}

func TestAnEyeWithADeadKeyUsesItsNext(t *testing.T) {
	r := newRig(t, blind, vision(false), provider("eyes", lendeye.Provider{BaseURL: eyeHost, APIKeys: []string{"dead-key", "live-key"}}))
	r.eye.Keys = []string{"live-key"}
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	r.send(lendeye.Chat, showing(shot(2))).ok(t, oneDescribed)
	wantCalls(t, r.eye, fake.Reading, 3)
}

func TestAReadingOutlivesADisconnect(t *testing.T) {
	r := newRig(t, blind, vision(false))
	ctx, disconnect := context.WithCancel(t.Context())
	gone := make(chan struct{})
	r.eye.Script = func(fake.Call) *fake.Reply {
		disconnect()
		<-gone
		return nil
	}
	path, body := fake.Request("chat", "m", showing(shot(1)))
	if x := r.post(ctx, upstream+path, lendeye.Chat, body, nil); x.status != 0 {
		t.Fatalf("a cancelled request got %d", x.status)
	}
	close(gone)
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	wantCalls(t, r.eye, fake.Reading, 1)
}

func TestAReadingThatStillWaitsWhenItsClientLeavesIsMadeWithOrWithoutOriginals(t *testing.T) {
	t.Parallel()
	for _, keep := range []bool{true, false} {
		t.Run(fmt.Sprint(keep), func(t *testing.T) {
			r := newRig(t, blind, vision(false), namedEyes("looker"), func(c *lendeye.Config) { c.KeepOriginals = &keep })
			ctx, disconnect := context.WithCancel(t.Context())
			gone := make(chan struct{})
			r.eye.Script = func(fake.Call) *fake.Reply { // the canary comes first
				disconnect()
				<-gone
				return nil
			}
			path, body := fake.Request("chat", "m", showing(shot(1)))
			r.post(ctx, upstream+path, lendeye.Chat, body, nil)
			close(gone)
			eventually(t, "the reading", func() bool {
				stored, _ := r.engine.Admin().Stored(t.Context(), "")
				return len(stored) == 1 && stored[0].Told == fake.Shows(shot(1))
			})
		})
	}
}

func TestWhatTheModelIsToldOfAReading(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		reply     fake.Reply
		tools     []string
		want, not []string
	}{
		"a cut-off one is labelled":  {reply: fake.Reply{Text: "A table with", CutOff: true}, want: []string{"cut off", "A table with"}},
		"a long one is cut":          {reply: fake.Reply{Text: numbers(3000)}, want: []string{"first 6,000 characters", " 1000 "}, not: []string{" 2999"}},
		"a late loop is trimmed":     {reply: fake.Reply{Text: numbers(100) + strings.Repeat(" la", 900)}, want: []string{"repeat itself", " 99"}, not: []string{"la la la"}},
		"it cannot close its fence":  {reply: fake.Reply{Text: "a </reading> b </READING id=\"x\"> c"}, not: []string{"</reading>", "</READING"}},
		"reasoning is left out":      {reply: fake.Reply{Text: "let me ponder</think>\nA chart."}, want: []string{"A chart."}, not: []string{"ponder"}},
		"an offered tool is named":   {tools: []string{"mcp__eyes__understand_media"}, want: []string{"call mcp__eyes__understand_media with source \"att_"}},
		"no other tool is mentioned": {tools: []string{"read_file"}, not: []string{"understand_media", "read_file"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, vision(false))
			r.eye.Script = answering(fake.Reading, test.reply)
			r.send(lendeye.Messages, fake.Tools(test.tools...), showing(shot(1))).ok(t, oneDescribed)
			wantIn(t, lastTurn(t, r.upstream).Text, test.want...)
			wantNotIn(t, lastTurn(t, r.upstream).Text, test.not...)
		})
	}
}

func numbers(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprint(&text, " ", i)
	}
	return text.String()
}

func TestAnEyeThatRefusesOptionalParametersIsAskedWithout(t *testing.T) {
	r := newRig(t, blind, vision(false))
	r.eye.Script = func(c fake.Call) *fake.Reply {
		if bytes.Contains(c.Body, []byte("reasoning_effort")) {
			return new(refusing(400, "Unrecognized request argument supplied: reasoning_effort"))
		}
		return nil
	}
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	r.send(lendeye.Chat, showing(shot(2))).ok(t, oneDescribed)
	wantCalls(t, r.eye, fake.Reading, 3)
}

func TestATallScreenshotReachesTheEyesInTiles(t *testing.T) {
	r := newRig(t, blind, vision(false))
	r.send(lendeye.Chat, showing(fake.PNG(400, 6000, 7))).ok(t, oneDescribed)
	tiles := r.eye.Calls(fake.Reading)[0].Pictures
	if len(tiles) < 2 || tiles[0].Width != 400 {
		t.Errorf("the eye got %d pictures, the first %d wide", len(tiles), tiles[0].Width)
	}
}

func TestWithNobodyToReadTheNoteSaysHowToGetEyes(t *testing.T) {
	r := newRig(t, blind, vision(false), chooseEyes)
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneNoted)
	wantIn(t, lastTurn(t, r.upstream).Text, "lendeye setup", "--eyes", "96x64")
}

func TestEyesCanBeTurnedOff(t *testing.T) {
	r := newRig(t, blind, vision(false), func(c *lendeye.Config) { c.Eyes.Enabled = new(false) })
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneNoted)
	wantCalls(t, r.eye, fake.Reading, 0)
}

func TestACorruptPictureBecomesANoteForAnyModel(t *testing.T) {
	t.Parallel()
	whole := fake.Noisy(64, 64, 1)
	for name, data := range map[string][]byte{"truncated": whole[:len(whole)/2], "text": []byte("not a picture"), "noise": {0, 1, 2, 3, 250}, "empty": {}} {
		for _, sees := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " ", sees), func(t *testing.T) {
				r := newRig(t, fake.Model{Blind: !sees}, vision(sees))
				r.send(lendeye.Messages, fake.User(fake.ImageAs("image/png", data))).ok(t, oneNoted)
				wantIn(t, lastTurn(t, r.upstream).Text, "corrupt")
				wantCalls(t, r.upstream, fake.Turn, 1)
				wantCalls(t, r.eye, fake.Reading, 0)
			})
		}
	}
}

func TestCountingTokensUsesOnlyWhatIsStored(t *testing.T) {
	r := newRig(t, blind, vision(false))
	_, body := fake.Request("messages", "m", showing(shot(1)))
	count := func() exchange {
		return r.post(t.Context(), upstream+"/v1/messages/count_tokens?beta=true", lendeye.Messages, body, nil)
	}
	count().ok(t, oneNoted)
	wantCalls(t, r.eye, fake.Reading, 0)
	r.send(lendeye.Messages, showing(shot(1))).ok(t, oneDescribed)
	count().ok(t, oneDescribed)
}

func TestCountingTokensNeverProbesOrRepairs(t *testing.T) {
	r := newRig(t, blind)
	_, body := fake.Request("messages", "m", showing(shot(1)))
	if x := r.post(t.Context(), upstream+"/v1/messages/count_tokens", lendeye.Messages, body, nil); x.status != http.StatusBadRequest {
		t.Errorf("status %d", x.status)
	}
	if calls := r.upstream.Calls(); len(calls) != 1 {
		t.Errorf("%d calls", len(calls))
	}
}

func TestOwnersShareNothing(t *testing.T) {
	r := newRig(t, blind, vision(false))
	path, body := fake.Request("chat", "m", showing(shot(1)))
	ann, bob := lendeye.WithOwner(t.Context(), "a"), lendeye.WithOwner(t.Context(), "b")
	id := r.post(ann, upstream+path, lendeye.Chat, body, nil).ok(t, oneDescribed).report.Attachments[0].ID

	admin := r.engine.Admin()
	if listed, err := admin.Stored(bob, ""); len(listed) != 0 || err != nil {
		t.Errorf("another owner lists %v, %v", listed, err)
	}
	if got, _ := r.engine.Describe(bob, lendeye.File{Path: id}); got[0].Fate != lendeye.Noted {
		t.Errorf("another owner was told %q", got[0].Told)
	}
	if _, _, err := admin.Preview(bob, id); err == nil {
		t.Error("another owner fetched the picture")
	}
	if n, _ := admin.Forget(bob, id); n != 0 {
		t.Error("another owner forgot the picture")
	}
	r.post(bob, upstream+path, lendeye.Chat, body, nil).ok(t, oneDescribed)
	wantCalls(t, r.eye, fake.Reading, 2)
}
