package lendeye_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
)

// refusingAny returns a script that refuses a turn with any picture that is bad.
func refusingAny(bad func(fake.Picture) bool, message string) func(fake.Call) *fake.Reply {
	return func(c fake.Call) *fake.Reply {
		if slices.ContainsFunc(c.Pictures, bad) {
			return new(refusing(400, message))
		}
		return nil
	}
}

// wantUntouched sends a large screenshot, which must arrive as it is.
func (r *rig) wantUntouched() {
	r.t.Helper()
	if x := r.send(lendeye.Chat, showing(fake.PNG(2400, 900, 9))).ok(r.t, oneInlined); !bytes.Equal(lastTurn(r.t, r.upstream).Body, x.sent) {
		r.t.Error("a picture in another conversation was changed")
	}
}

func TestRepairsThatDidNotHelpAreNotRemembered(t *testing.T) {
	t.Parallel()
	for _, message := range []string{"image dimensions exceed the allowed aspect ratio", "unsupported image format"} {
		t.Run(message, func(t *testing.T) {
			r := newRig(t, fake.Model{})
			r.upstream.Script = refusingAny(func(p fake.Picture) bool { return p.Width > 10*p.Height }, message)
			turns := []fake.Option{showing(shot(1)), fake.Assistant(fake.Text("ok")), showing(fake.PNG(2700, 90, 1))}
			r.send(lendeye.Chat, turns...).ok(t, "inlined=1, described=1, noted=0")
			if next := r.send(lendeye.Chat, turns...); next.report.Attempts != 1 {
				t.Errorf("the next turn took %d calls", next.report.Attempts)
			}
			r.wantUntouched()
		})
	}
}

func TestAGatewaysPassingErrorsTeachNothing(t *testing.T) {
	r := newRig(t, fake.Model{}, vision(true))
	var calls atomic.Int64
	r.upstream.Script = func(fake.Call) *fake.Reply {
		if calls.Add(1) <= 2 {
			return &fake.Reply{Status: http.StatusBadGateway, Body: "<html>Bad Gateway</html>"}
		}
		return nil
	}
	r.send(lendeye.Chat, showing(fake.PNG(2400, 900, 1)))
	r.wantUntouched()
}

func TestPassingServerErrorsTeachNothingAboutReadings(t *testing.T) {
	r := newRig(t, blind, vision(false))
	var calls atomic.Int64
	r.upstream.Script = func(c fake.Call) *fake.Reply {
		if c.Purpose == fake.Turn && calls.Add(1) <= 2 {
			return new(refusing(http.StatusInternalServerError, "Internal server error"))
		}
		return nil
	}
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	if turns := r.upstream.Calls(fake.Turn); len(turns) != 4 || string(turns[3].Body) != string(turns[0].Body) {
		t.Errorf("%d calls, the last with\n%s", len(turns), lastTurn(t, r.upstream).Body)
	}
}

func TestLessonsThatAreLearnedAtOnceAreAllKept(t *testing.T) {
	r := newRig(t, fake.Model{}, vision(true))
	r.upstream.Script = func(c fake.Call) *fake.Reply {
		if len(c.Pictures) > 0 {
			return new(refusing(400, "Could not process image"))
		}
		return nil
	}
	together(16, func(i int) { r.send(lendeye.Chat, showing(shot(i))) })
	for i := range 16 {
		if x := r.send(lendeye.Chat, showing(shot(i))).ok(t, oneDescribed); x.report.Attempts != 1 {
			t.Errorf("picture %d took %d calls again", i, x.report.Attempts)
		}
	}
}

func TestALessonExpiresAlthoughLaterOnesAreAdded(t *testing.T) {
	r := newRig(t, fake.Model{MaxSide: 2000, MinSide: 28}, vision(true))
	r.send(lendeye.Chat, showing(fake.PNG(2400, 900, 1))).ok(t, oneInlined)
	r.skip(6 * 24 * time.Hour)
	r.send(lendeye.Chat, showing(fake.PNG(9, 9, 1))).ok(t, oneInlined)
	r.skip(2 * 24 * time.Hour)
	if x := r.send(lendeye.Chat, showing(fake.PNG(2400, 900, 1))); x.report.Attempts != 2 {
		t.Errorf("%d calls", x.report.Attempts)
	}
}

func TestStrictLimitsInUnknownWordsStillLeaveAModelThatSeesItsPictures(t *testing.T) {
	t.Parallel()
	vague := new(refusing(400, "Request rejected (E77)"))
	for fates, test := range map[string]struct {
		model fake.Model
		turn  fake.Option
	}{
		oneInlined:                        {fake.Model{MaxSide: 1568, Refusal: vague}, showing(fake.PNG(1920, 200, 1))},
		"inlined=4, described=1, noted=0": {fake.Model{MaxPictures: 4, Refusal: vague}, showing(shot(1), shot(2), shot(3), shot(4), shot(5))},
	} {
		t.Run(fates, func(t *testing.T) {
			r := newRig(t, test.model)
			r.send(lendeye.Chat, test.turn)
			if next := r.send(lendeye.Chat, test.turn).ok(t, fates); next.report.Attempts != 1 {
				t.Errorf("the next turn took %d calls", next.report.Attempts)
			}
		})
	}
}

func TestAnErrorThatRestsStillLetsAnOddPictureBeRepaired(t *testing.T) {
	vague := refusing(400, "Invalid API parameter")
	r := newRig(t, fake.Model{MaxSide: 2000, Refusal: &vague}, vision(true))
	r.upstream.Script = func(c fake.Call) *fake.Reply {
		if bytes.Contains(c.Body, []byte("hopeless")) {
			return &vague
		}
		return nil
	}
	r.send(lendeye.Chat, fake.System("hopeless"), showing(shot(1)))
	r.send(lendeye.Chat, showing(fake.PNG(2400, 900, 1))).ok(t, oneInlined)
}

func TestAnOverflowBehindARepairedRefusalReachesTheClient(t *testing.T) {
	r := newRig(t, fake.Model{MaxSide: 2000, MaxPromptTokens: 10}, vision(true))
	wantNotIn(t, r.send(lendeye.Chat, showing(fake.PNG(2400, 900, 1))).body, "2000")
}

func TestAnEndpointThatTakesOnlyJPEGIsNotBlind(t *testing.T) {
	r := newRig(t, fake.Model{Formats: []string{"jpeg"}})
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneInlined)
	r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Unknown, "none")
}

func TestTheProvidersOwnOutputIsRepairedWhenItRefusesIt(t *testing.T) {
	r := newRig(t, fake.Model{}, vision(true))
	encoded := base64.StdEncoding.EncodeToString(shot(1))
	r.upstream.Script = func(c fake.Call) *fake.Reply {
		if bytes.Contains(c.Body, []byte(encoded)) {
			return new(refusing(400, "The image is too large."))
		}
		return nil
	}
	body := fmt.Appendf(nil, `{"model":"m","input":[{"role":"user","content":"Draw."},`+
		`{"type":"image_generation_call","id":"ig_1","status":"completed","result":%q},{"role":"user","content":"Again."}]}`, encoded)
	r.post(t.Context(), upstream+"/v1/responses", lendeye.Responses, body, nil).ok(t, oneDescribed)
}

// slowStream serves a stream of events with a pause after each, then ends it cleanly.
func slowStream(t *testing.T, pause time.Duration, events func(r *http.Request) []string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events(r) {
			fmt.Fprintf(w, "data: %s\n\n", event)
			_ = http.NewResponseController(w).Flush()
			time.Sleep(pause)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

const (
	roleChunk = `{"choices":[{"index":0,"delta":{"role":"assistant"}}]}`
	textChunk = `{"choices":[{"index":0,"delta":{"content":"fine"},"finish_reason":"stop"}]}`
)

func TestARefusalLateInAStreamIsRepairedOnTheClientsNextTry(t *testing.T) {
	r := newRig(t, fake.Model{}, vision(true))
	r.route(upstream, slowStream(t, 300*time.Millisecond, func(r *http.Request) []string {
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("image_url")) {
			return []string{roleChunk, `{"error":{"message":"Request rejected (E77)","code":400}}`}
		}
		return []string{textChunk}
	}))
	r.send(lendeye.Chat, showing(shot(1)), fake.Stream())
	wantIn(t, r.send(lendeye.Chat, showing(shot(1)), fake.Stream()).body, "fine")
}

func TestAStreamThatEndsBeforeAnyContentGoesToTheNextEndpoint(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a", "b"))
	r.route(upstream, slowStream(t, 0, func(r *http.Request) []string {
		if r.Header.Get("Authorization") == "Bearer secret-a" {
			return []string{roleChunk}
		}
		return []string{textChunk}
	}))
	wantIn(t, r.sendTo(named, lendeye.Chat, "m", hello, fake.Stream()).body, "fine")
}

func TestAKeyIsKeptOutOfErrorsAfterA200AndOutOfHeaders(t *testing.T) {
	t.Parallel()
	const echo = `{"error":{"message":"bad key secret-a"}}`
	for name, reply := range map[string]fake.Reply{
		"in a stream": {InStream: true, Body: echo},
		"in a header": {Status: 401, Body: "bad key", Header: http.Header{"Www-Authenticate": {"key secret-a is revoked"}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fake.Model{}, keys("", "a"))
			r.upstream.Script = failingFor("a", reply)
			for _, x := range []exchange{r.sendTo(named, lendeye.Chat, "m", hello), r.sendTo(named, lendeye.Chat, "m", hello, fake.Stream())} {
				wantIn(t, x.body, "bad key")
				wantNotIn(t, fmt.Sprint(x.body, x.header), "secret-a")
			}
		})
	}
}

func TestAListOfModelsComesFromAnEndpointThatWorks(t *testing.T) {
	r := newRig(t, fake.Model{}, keys("", "a", "b"))
	r.upstream.Script = failingFor("a", refusing(401, "Invalid API key"))
	resp, err := (&http.Client{Transport: r.engine}).Get(named + "/v1/models")
	if err != nil || resp.StatusCode != http.StatusOK {
		t.Fatal(resp, err)
	}
	resp.Body.Close()
}
