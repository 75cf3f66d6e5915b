package lendeye_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
)

// whileSet returns a script that gives one reply to every call with a picture while a flag is set.
func whileSet(flag *atomic.Bool, reply fake.Reply) func(fake.Call) *fake.Reply {
	return func(c fake.Call) *fake.Reply {
		if flag.Load() && len(c.Pictures) > 0 {
			return &reply
		}
		return nil
	}
}

func (r *rig) verdict() lendeye.Verdict {
	target, _ := r.engine.Target(lendeye.Ref{BaseURL: upstream, Key: callerKey, Model: "m"})
	return target.Verdict
}

func TestUnexplainedServerErrorsCostNoVerdictNoReadingAndNoDetail(t *testing.T) {
	r := newRig(t, fake.Model{}, chooseEyes)
	r.upstream.Models["blind"] = blind
	var failing atomic.Bool
	r.upstream.Script = whileSet(&failing, refusing(500, "Internal server error"))
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneInlined)
	r.sendTo(upstream, lendeye.Chat, "blind", showing(shot(1))).ok(t, oneDescribed) // read by m

	failing.Store(true)
	if x := r.send(lendeye.Chat, showing(fake.PNG(2400, 900, 9))); x.status != http.StatusOK {
		t.Errorf("status %d", x.status)
	}
	failing.Store(false)
	r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Sees, "proof")
	r.wantUntouched()
	if r.sendTo(upstream, lendeye.Chat, "blind", showing(shot(1))).ok(t, oneDescribed).report.Attachments[0].Fresh {
		t.Error("the reading was made again")
	}
}

func TestAServerThatAlwaysFailsOnPicturesIsNeverBlindAndStillGetsReadings(t *testing.T) {
	r := newRig(t, fake.Model{})
	p := r.serve(openAI, &fake.Provider{Models: map[string]fake.Model{"gpt-4o": {Blind: true, Refusal: new(refusing(500, "Something went wrong."))}}})
	for i := range 2 {
		r.sendTo(openAI, lendeye.Chat, "gpt-4o", showing(shot(i))).ok(t, oneDescribed)
		wantIn(t, lastTurn(t, p).Text, fake.Shows(shot(i)))
	}
	r.wantVerdict(openAI+"/v1", lendeye.Chat, "gpt-4o", lendeye.Sees, "catalog")
}

func TestAnEyeThatComesToRefusePicturesKeepsItsReadings(t *testing.T) {
	r := newRig(t, blind, vision(false), namedEyes("looker"))
	var refusingNow atomic.Bool
	r.eye.Script = whileSet(&refusingNow, refusing(400, "This model does not support image input."))
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	refusingNow.Store(true)
	if got, err := r.engine.Admin().Probe(t.Context(), lendeye.Ref{Model: "eyes/looker"}); got.Verdict != lendeye.Blind {
		t.Fatal(got, err)
	}
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
}

func TestABlindThatOverturnedASeesIsCheckedAgainSoon(t *testing.T) {
	r := newRig(t, fake.Model{})
	var refusingNow atomic.Bool
	r.upstream.Script = whileSet(&refusingNow, refusing(400, "This model does not support image input."))
	turn := func() exchange { return r.send(lendeye.Chat, showing(shot(1))) }
	turn().ok(t, oneInlined)
	refusingNow.Store(true)
	turn().ok(t, oneDescribed)
	r.restart()
	r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Blind, "proof")

	refusingNow.Store(false)
	r.skip(20 * time.Second)
	turn().ok(t, oneDescribed) // the check holds nothing up
	eventually(t, "it sees again", func() bool { return r.verdict() == lendeye.Sees })
	turn().ok(t, oneInlined)
}

// gateway puts the upstream behind a server that hands some calls to a back end which drops pictures.
func (r *rig) gateway(drops func(call int64) bool) *fake.Provider {
	dropping := &fake.Provider{Models: map[string]fake.Model{"*": {DropsPictures: true}}}
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if drops(calls.Add(1)) {
			dropping.ServeHTTP(w, req)
		} else {
			r.upstream.ServeHTTP(w, req)
		}
	}))
	r.t.Cleanup(server.Close)
	r.route(upstream, server.URL)
	return dropping
}

func TestAGatewayThatDropsSomePicturesIsCaughtAndThenGetsPictureAndReading(t *testing.T) {
	t.Parallel()
	for name, drops := range map[string]func(int64) bool{
		"every second call":      func(n int64) bool { return n%2 == 0 },
		"every third":            func(n int64) bool { return n%3 == 1 },
		"all during the canary":  func(n int64) bool { return n <= 8 || n%4 == 0 },
		"none during the canary": func(n int64) bool { return n > 8 && n%2 == 0 },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fake.Model{})
			dropping := r.gateway(drops)
			for i := range 10 {
				r.send(lendeye.Chat, showing(shot(i)))
			}
			eventually(t, "it is caught", func() bool { return r.verdict() == lendeye.Unreliable })
			r.restart()
			r.upstream.Reset()
			dropping.Reset()
			r.send(lendeye.Chat, showing(shot(10))).ok(t, oneInlined)
			call := append(r.upstream.Calls(fake.Turn), dropping.Calls(fake.Turn)...)[0]
			wantIn(t, call.Text, fake.Shows(shot(10)))
			if len(call.Pictures) != 1 {
				t.Errorf("%d pictures went", len(call.Pictures))
			}
		})
	}
}

func TestASoundGatewayIsCheckedLessOftenAndCaughtWhenItGoesWrong(t *testing.T) {
	r := newRig(t, fake.Model{})
	var broken atomic.Bool
	r.gateway(func(n int64) bool { return broken.Load() && n%2 == 0 })
	for i := range 10 {
		r.send(lendeye.Chat, showing(shot(i))).ok(t, oneInlined)
	}
	eventually(t, "four spot checks", func() bool { return len(r.upstream.Calls(fake.Canary)) == 2+4*4 })
	wantCalls(t, r.eye, fake.Reading, 0)
	broken.Store(true)
	for i := 0; i < 10 && r.verdict() != lendeye.Unreliable; i++ {
		r.send(lendeye.Chat, showing(shot(10+i)))
		time.Sleep(time.Duration(i) * 200 * time.Millisecond) // or turns could come between a check's calls, and take all the drops
	}
	eventually(t, "it is caught", func() bool { return r.verdict() == lendeye.Unreliable })
}

func TestTheRightColoursInAnyLanguageProveSightThoughUsageCountsOnlyText(t *testing.T) {
	t.Parallel()
	for language, names := range map[string][]string{
		"Chinese": {"红色", "绿色", "蓝色", "黄色", "黑色", "白色", ", ", "、"},
		"Swahili": {"nyekundu", "kijani", "buluu", "manjano", "nyeusi", "nyeupe"},
	} {
		t.Run(language, func(t *testing.T) {
			var pairs []string
			for i, english := range []string{"red", "green", "blue", "yellow", "black", "white"} {
				pairs = append(pairs, english, names[i])
			}
			translate := strings.NewReplacer(append(pairs, names[6:]...)...)
			r := newRig(t, fake.Model{})
			r.upstream.Script = func(c fake.Call) *fake.Reply {
				if c.Purpose != fake.Canary || len(c.Pictures) == 0 {
					return nil
				}
				return &fake.Reply{Body: fmt.Sprintf(`{"choices":[{"message":{"content":%q},"finish_reason":"stop"}],"usage":{"prompt_tokens":60}}`,
					translate.Replace(c.Pictures[0].Quadrants()))}
			}
			for i := range 5 {
				r.send(lendeye.Chat, showing(shot(i))).ok(t, oneInlined)
			}
			eventually(t, "the spot checks", func() bool { return len(r.upstream.Calls(fake.Canary)) == 6+4*4 })
			r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Sees, "proof")
		})
	}
}

func TestARefusalOfVideoTeachesNothingAboutSoundNorTheReverse(t *testing.T) {
	t.Parallel()
	const gemini = "https://generativelanguage.googleapis.com"
	files := map[string]fake.Part{
		"video": fake.File("clip.mp4", "video/mp4", []byte("\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom")),
		"audio": fake.File("talk.wav", "audio/wav", doctest.WAV(time.Second)),
	}
	for refused, other := range map[string]string{"video": "audio", "audio": "video"} {
		for _, both := range []bool{false, true} {
			t.Run(fmt.Sprint(refused, " ", both), func(t *testing.T) {
				r := newRig(t, fake.Model{}, provider("gemini", lendeye.Provider{Abilities: vouched}))
				r.serve(gemini, &fake.Provider{Script: func(c fake.Call) *fake.Reply {
					if strings.Contains(string(c.Body), `"`+refused+`/`) {
						return new(refusing(400, "This model does not support "+refused+" input."))
					}
					return nil
				}})
				send := func(parts ...fake.Part) exchange { return r.sendTo(gemini, lendeye.Gemini, "m", fake.User(parts...)) }
				if both {
					send(files[refused], files[other]).ok(t, "inlined=1, described=0, noted=1")
				} else {
					send(files[refused]).ok(t, oneNoted)
				}
				send(files[other]).ok(t, oneInlined)
			})
		}
	}
}
