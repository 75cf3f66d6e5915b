package lendeye_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
	"github.com/lendeye/lendeye/internal/store"
)

const invoice = "Invoice 20417 total 4310 payable before March"

func TestAnAnswerThatLacksThePicturesTextIsNoReading(t *testing.T) {
	t.Parallel()
	picture := sample.Text(invoice)
	for name, test := range map[string]struct {
		answer string
		by     string
	}{
		"a refusal":         {"I'm sorry, but I can't transcribe this image.", "tesseract"},
		"one in Chinese":    {"抱歉，我无法查看图片。", "tesseract"},
		"an error":          {"[Error] upstream request timed out", "tesseract"},
		"a long invention":  {fake.Report("A login form with fields for a name and a password."), "tesseract"},
		"a short reading":   {"Invoice 20417, total 4,310, payable before March.", "eyes/looker"},
		"a reading in Thai": {fake.Report("ใบแจ้งหนี้: " + invoice), "eyes/looker"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, vision(false), withOCR(t))
			r.eye.Script = answering(fake.Reading, fake.Reply{Text: test.answer})
			got, err := r.engine.Describe(t.Context(), lendeye.File{Data: picture})
			if err != nil || got[0].By != test.by {
				t.Fatalf("read by %s (%v)", got[0].By, err)
			}
			wantIn(t, got[0].Told, "20417")
			wantNotIn(t, got[0].Told, "nothing confirms")
			wantCalls(t, r.eye, fake.Reading, 1)
		})
	}
}

func TestAShortAnswerWithNothingToCheckItByIsAskedForAgainAndNeverFinal(t *testing.T) {
	r := newRig(t, blind, vision(false))
	var refusals atomic.Int64
	r.eye.Script = func(fake.Call) *fake.Reply {
		if refusals.Add(-1) >= 0 {
			return &fake.Reply{Text: "Lo siento, no puedo ayudar con eso."}
		}
		return nil
	}
	told := func(seed int) string {
		return r.send(lendeye.Chat, showing(shot(seed))).ok(t, oneDescribed).report.Attachments[0].Told
	}
	refusals.Store(1)
	wantIn(t, told(1), fake.Shows(shot(1)))

	refusals.Store(2)
	wantIn(t, told(2), "Lo siento", "may be a refusal")
	r.restart()
	wantIn(t, told(2), "Lo siento")
	wantCalls(t, r.eye, fake.Reading, 4)
	r.skip(time.Minute)
	eventually(t, "a real reading", func() bool { return strings.Contains(told(2), fake.Shows(shot(2))) })
}

func TestANamedEyeMeetsTheCanaryUnlessItIsVouchedFor(t *testing.T) {
	r := newRig(t, blind, vision(false), namedEyes("liar", "looker"))
	r.eye.Models = map[string]fake.Model{"liar": {DropsPictures: true}, "looker": {}}
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	if calls := r.eye.Calls(fake.Reading); len(calls) != 1 || calls[0].Model != "looker" {
		t.Errorf("%d readings, the first by %s", len(calls), calls[0].Model)
	}

	r.eye.Reset()
	r.options.Config.Providers["eyes"] = lendeye.Provider{BaseURL: eyeHost, APIKey: "another-key", Abilities: vouched}
	r.options.Config.Eyes.Models = []string{"eyes/looker"}
	r.restart()
	r.send(lendeye.Chat, showing(shot(2))).ok(t, oneDescribed)
	wantCalls(t, r.eye, fake.Canary, 0)
}

func TestANamedEyeIsUsedWhenItsCanaryProvesNothing(t *testing.T) {
	r := newRig(t, blind, vision(false), namedEyes("looker"))
	r.eye.Script = answering(fake.Canary, fake.Reply{Text: " "})
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
}

func (r *rig) openStore() *store.Store {
	s, err := store.Open(store.Options{Dir: r.options.Home})
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { s.Close() })
	return s
}

func TestAFailureToDecodeIsNotStored(t *testing.T) {
	r := newRig(t, blind, vision(false))
	whole := fake.Noisy(64, 64, 1)
	for range 2 {
		r.send(lendeye.Messages, fake.User(fake.Image(whole[:len(whole)/2]), fake.File("a.docx", "application/octet-stream", []byte("PK\x03\x04 cut short")))).
			ok(t, "inlined=0, described=0, noted=2")
		wantIn(t, lastTurn(t, r.upstream).Text, "corrupt")
	}
	if records, err := r.openStore().List(t.Context(), store.Space{Kind: store.Readings}, ""); len(records) > 0 || err != nil {
		t.Errorf("stored: %+v, %v", records, err)
	}
}

func TestFailuresThatTheFirstFormatStoredHeal(t *testing.T) {
	r := newRig(t, blind, vision(false))
	text, s := []byte("Buy bolts."), r.openStore()
	for name, missing := range map[string]string{
		fmt.Sprintf("%x/reading", sha256.Sum256(shot(1))): "its picture format cannot be decoded here; as PNG or JPEG it would work",
		fmt.Sprintf("%x/document", sha256.Sum256(text)):   "the file is damaged",
	} {
		s.Put(t.Context(), store.Space{Kind: store.Readings}, store.Record{Name: name, Value: fmt.Appendf(nil, `{"missing":%q}`, missing), Rank: 2})
	}
	r.send(lendeye.Chat, fake.User(fake.Image(shot(1)), fake.File("a.txt", "text/plain", text))).ok(t, "inlined=0, described=2, noted=0")
}

// A panicky transport panics on the calls to one host.
type panicky struct {
	http.RoundTripper
	host string
}

func (p panicky) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Host == p.host {
		panic("a bug in the transport")
	}
	return p.RoundTripper.RoundTrip(req)
}

func TestAPanicInASideCallIsLoggedAndTheTurnGoesOn(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*lendeye.Config){"reading": func(*lendeye.Config) {}, "canary": namedEyes("looker")} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, vision(false), change)
			r.options.Transport = panicky{r, "eyes.test"}
			r.restart()
			r.send(lendeye.Chat, showing(shot(1))).ok(t, oneNoted)
			wantIn(t, r.log.String(), "a bug in the transport", "goroutine")
			wantIn(t, lastTurn(t, r.upstream).Text, "no fault of the file")

			r.options.Transport = r
			r.restart()
			r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
		})
	}
}

func TestAURLIsFetchedForEachNewMessageAndAHistoryKeepsWhatItSaw(t *testing.T) {
	t.Parallel()
	for _, w := range []lendeye.Wire{lendeye.Chat, lendeye.Responses, lendeye.Messages} {
		t.Run(string(w), func(t *testing.T) {
			r := newRig(t, blind, vision(false), allowPrivate)
			var version atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(shot(int(version.Add(1)))) }))
			defer server.Close()
			look, ok := fake.User(fake.Text("Look."), fake.ImageURL(server.URL)), fake.Assistant(fake.Text("ok"))
			sees := func(versions []int, turns ...fake.Option) {
				t.Helper()
				for i, got := range r.send(w, turns...).report.Attachments {
					wantIn(t, got.Told, fake.Shows(shot(versions[i])))
				}
			}
			sees([]int{1}, look)
			sees([]int{1}, look, ok, hello)
			sees([]int{1, 2}, look, ok, hello, ok, look)

			other := fake.User(fake.Text("Another conversation."))
			sees([]int{3}, look)
			r.restart()
			sees([]int{3}, look, ok, other)
			sees([]int{1, 2}, look, ok, hello, ok, look, ok, hello)

			got, err := r.engine.Describe(t.Context(), lendeye.File{Path: server.URL})
			if err != nil {
				t.Fatal(err)
			}
			wantIn(t, got[0].Told, fake.Shows(shot(4)))

			server.Close()
			sees([]int{1}, look, ok, hello)
			sees([]int{3}, other, ok, look, ok, hello) // an edited history, and the address has expired
		})
	}
}

func TestAnAttachmentThatIsForgottenWhileItIsReadStaysForgotten(t *testing.T) {
	t.Parallel()
	for name, id := range map[string]string{"by its id": fmt.Sprintf("att_%x", sha256.Sum256(shot(1)))[:16], "with all": ""} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, vision(false))
			elsewhere := r.open().Admin()
			var forgotten atomic.Bool
			r.eye.Script = func(fake.Call) *fake.Reply {
				if forgotten.Swap(true) {
					return nil
				}
				if n, err := elsewhere.Forget(t.Context(), id); n != 1 || err != nil {
					t.Error(n, err)
				}
				return nil
			}
			x := r.send(lendeye.Chat, showing(shot(1))).ok(t, oneNoted)
			if stored, err := elsewhere.Stored(t.Context(), x.report.Attachments[0].ID); !errors.Is(err, lendeye.ErrUnknownID) {
				t.Errorf("stored: %+v, %v", stored, err)
			}
			r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
		})
	}
}

func TestATurnThatHasEyesDoesNotSettleForAFileJustTriedWithoutThem(t *testing.T) {
	r := newRig(t, fake.Model{}, chooseEyes, withOCR(t))
	r.upstream.Models["m"] = blind
	r.upstream.Script = listing("m text", "looker text image")
	if got, _ := r.engine.Describe(t.Context(), lendeye.File{Data: shot(1)}); got[0].By != "tesseract" {
		t.Fatalf("read by %s", got[0].By)
	}
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	wantIn(t, lastTurn(t, r.upstream).Text, fake.Shows(shot(1)))
}
