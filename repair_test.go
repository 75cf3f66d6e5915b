package lendeye_test

import (
	"bytes"
	"fmt"
	"image"
	"image/gif"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/image/bmp"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
)

func recoded(t *testing.T, picture []byte, encode func(io.Writer, image.Image) error) []byte {
	t.Helper()
	img, _, err := image.Decode(bytes.NewReader(picture))
	var out bytes.Buffer
	if err != nil || encode(&out, img) != nil {
		t.Fatal("the picture could not be encoded again", err)
	}
	return out.Bytes()
}

func encodeGIF(w io.Writer, img image.Image) error { return gif.Encode(w, img, nil) }

func allowPrivate(c *lendeye.Config) { c.AllowPrivateURLs = true }

// host serves a file on loopback, and counts its downloads.
func host(t *testing.T, file []byte) (url string, downloads *atomic.Int64) {
	downloads = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = w.Write(file)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/file", downloads
}

func TestEachRefusalIsRepairedAndTheNextTurnTakesOneCall(t *testing.T) {
	t.Parallel()
	remote, _ := host(t, shot(1))
	large, five := fake.Noisy(600, 500, 1), showing(shot(1), shot(2), shot(3), shot(4), shot(5))
	inTool := []fake.Option{fake.User(fake.Text("Look.")), fake.ToolResult("shoot", fake.Image(shot(1)))}
	one := func(o fake.Option) []fake.Option { return []fake.Option{o} }
	for name, test := range map[string]struct {
		defect   fake.Model
		turns    []fake.Option
		fates    string
		wordings []string // the fake's own is always tried too
	}{
		"tool pictures": {fake.Model{NoToolPictures: true}, inTool, oneInlined, []string{"Invalid input", "tool message content must be a string"}},
		"format": {
			fake.Model{Formats: []string{"png", "jpeg"}}, one(showing(recoded(t, shot(1), encodeGIF))), oneInlined,
			[]string{"'url' field must be a base64 encoded image.", "bad payload", "Could not process image"},
		},
		"only JPEG":   {fake.Model{Formats: []string{"jpeg"}}, one(showing(shot(1))), oneInlined, nil},
		"bytes":       {fake.Model{MaxBase64: 400_000}, one(showing(large)), oneInlined, []string{"media exceeds size limit: max 400000 bytes", "The image is too large."}},
		"long side":   {fake.Model{MaxSide: 2000}, one(showing(fake.PNG(2400, 100, 1))), oneInlined, []string{"image dimensions are too large", "Nope."}},
		"short side":  {fake.Model{MinSide: 28}, one(showing(fake.PNG(15, 53, 1))), oneInlined, []string{"Failed to apply the processor"}},
		"count":       {fake.Model{MaxPictures: 4}, one(five), "inlined=4, described=1, noted=0", []string{"Too many images in the request."}},
		"per message": {fake.Model{MaxPerMessage: 1}, one(five), "inlined=1, described=4, noted=0", nil},
		"request":     {fake.Model{MaxRequest: 1 << 20}, one(showing(large)), oneInlined, nil},
		"URL":         {fake.Model{NoURLs: true}, one(fake.User(fake.ImageURL(remote))), oneInlined, []string{"Timeout while downloading the image", "bad payload"}},
		"PDF":         {fake.Model{NoPDF: true}, one(fake.User(fake.File("a.pdf", "application/pdf", doctest.PDF("Hello")))), oneDescribed, []string{"bad payload"}},
	} {
		for _, wording := range append(test.wordings, "") {
			t.Run(name+"/"+wording, func(t *testing.T) {
				defect := test.defect
				if wording != "" {
					defect.Refusal = new(refusing(400, wording))
				}
				yes := new(true)
				r := newRig(t, defect, allowPrivate, mainProvider(lendeye.Provider{Abilities: lendeye.Abilities{Vision: yes, PDF: yes, ToolPictures: yes}}))
				x := r.send(lendeye.Messages, test.turns...).ok(t, test.fates)
				if len(x.report.Repairs) == 0 {
					t.Fatal("nothing needed repair")
				}
				accepted := lastTurn(t, r.upstream).Body
				r.restart()
				if next := r.send(lendeye.Messages, test.turns...).ok(t, test.fates); next.report.Attempts != 1 {
					t.Errorf("the next turn took %d calls", next.report.Attempts)
				}
				if !bytes.Equal(lastTurn(t, r.upstream).Body, accepted) {
					t.Error("the next turn differs from the one that was accepted")
				}
			})
		}
	}
}

func TestAModelThatTurnsOutBlindIsRepairedWhateverItsWords(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]fake.Reply{
		"plain words": refusing(400, "This model does not support image input."),
		"vague words": refusing(400, "Parameter error, see the documentation."),
		"a 404":       refusing(404, "No endpoints found that support image input"),
		"a plain 500": refusing(500, "image input is not supported by this server"),
		"in a stream": {InStream: true, Body: `{"error":{"message":"This model does not support image input.","type":"invalid_request_error"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fake.Model{})
			p := r.serve(openAI, &fake.Provider{Models: map[string]fake.Model{"gpt-4o": {Blind: true, Refusal: &reply}}})
			turn := func() exchange { return r.sendTo(openAI, lendeye.Chat, "gpt-4o", showing(shot(1)), fake.Stream()) }
			x := turn()
			if reply.InStream && x.report.Count(lendeye.Inlined) == 1 {
				x = turn() // on a busy machine the error can come too late, and the client tries again
			}
			wantNotIn(t, x.ok(t, oneDescribed).body, "error")
			wantIn(t, lastTurn(t, p).Text, fake.Shows(shot(1)))
			if next := turn().ok(t, oneDescribed); next.report.Attempts != 1 {
				t.Errorf("the next turn took %d calls", next.report.Attempts)
			}
			r.wantVerdict(openAI+"/v1", lendeye.Chat, "gpt-4o", lendeye.Blind, "proof")
			r.wantVerdict(openAI+"/v1", lendeye.Chat, "gpt-4o-mini", lendeye.Sees, "catalog")
		})
	}
}

func TestAnEndpointThatTakesOnlyStringsGetsStrings(t *testing.T) {
	r := newRig(t, fake.Model{StringContent: true})
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	if next := r.send(lendeye.Chat, showing(shot(2))).ok(t, oneDescribed); next.report.Attempts != 1 {
		t.Errorf("the next turn took %d calls", next.report.Attempts)
	}
}

func TestAPictureThatOnlyTheProviderCannotDecodeIsDescribedAndOthersStay(t *testing.T) {
	r := newRig(t, fake.Model{})
	r.upstream.Script = func(c fake.Call) *fake.Reply {
		if slices.ContainsFunc(c.Pictures, func(p fake.Picture) bool { return p.Width == 77 }) {
			return new(refusing(400, "Could not process image"))
		}
		return nil
	}
	turns := []fake.Option{showing(shot(1)), fake.Assistant(fake.Text("ok")), showing(fake.PNG(77, 77, 1))}
	r.send(lendeye.Messages, turns...).ok(t, "inlined=1, described=1, noted=0")
	turns = append(turns, fake.Assistant(fake.Text("ok")), showing(shot(2)))
	if next := r.send(lendeye.Messages, turns...).ok(t, "inlined=2, described=1, noted=0"); next.report.Attempts != 1 {
		t.Errorf("the next turn took %d calls", next.report.Attempts)
	}
}

func TestOtherErrorsReachTheClientAsTheyCameAndTeachNothing(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		reply     fake.Reply
		mostCalls int
	}{
		"auth":       {refusing(401, "Incorrect API key provided"), 1},
		"quota":      {refusing(400, "Your credit balance is too low to access the API."), 1},
		"rate limit": {refusing(429, "Request too large for tokens per minute"), 1},
		"moderation": {refusing(400, "Your input image may contain content that is not allowed by our safety system."), 1},
		"no model":   {refusing(404, "The model `m` does not exist"), 1},
		"overflow":   {refusing(400, "prompt is too long: 209353 tokens > 199999 maximum"), 1},
		"unrelated":  {refusing(400, "The 'reasoning_content' must be passed back"), 5},
		"server":     {refusing(500, "Something went wrong."), 5},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fake.Model{})
			var failing atomic.Bool
			test.reply.Header = http.Header{"Retry-After": {"7"}, "X-Should-Retry": {"true"}}
			r.upstream.Script = func(fake.Call) *fake.Reply {
				if failing.Load() {
					return &test.reply
				}
				return nil
			}
			r.send(lendeye.Chat, showing(shot(1))).ok(t, oneInlined)
			failing.Store(true)
			for _, mostCalls := range []int{test.mostCalls, 1} {
				x := r.send(lendeye.Chat, showing(shot(1)))
				if x.status != test.reply.Status || x.body != test.reply.Body || x.header.Get("Retry-After") != "7" || x.header.Get("X-Should-Retry") != "true" {
					t.Errorf("the client got %d %v %s", x.status, x.header, x.body)
				}
				if x.report.Attempts > mostCalls {
					t.Errorf("%d calls, want at most %d", x.report.Attempts, mostCalls)
				}
			}
			failing.Store(false)
			r.wantVerdict(upstream, lendeye.Chat, "m", lendeye.Sees, "proof")
			if x := r.send(lendeye.Chat, showing(shot(1))).ok(t, oneInlined); !bytes.Equal(lastTurn(t, r.upstream).Body, x.sent) {
				t.Error("the request no longer passes as it is")
			}
			wantCalls(t, r.eye, fake.Reading, 0)
		})
	}
}

func TestAPassingServerErrorCostsOneResendAndNoPicture(t *testing.T) {
	r := newRig(t, fake.Model{}, vision(true))
	var calls atomic.Int64
	r.upstream.Script = func(fake.Call) *fake.Reply {
		if calls.Add(1) == 1 {
			return new(refusing(500, "Something went wrong."))
		}
		return nil
	}
	if x := r.send(lendeye.Chat, showing(shot(1))).ok(t, oneInlined); !bytes.Equal(lastTurn(t, r.upstream).Body, x.sent) {
		t.Error("the request was changed")
	}
}

const anthropic = "https://api.anthropic.com"

func TestPicturesAreFittedToKnownLimitsUpFront(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		part  fake.Part
		check func(fake.Picture) bool
		told  string
	}{
		"a wrong label is put right": {fake.ImageAs("image/jpeg", shot(1)), func(p fake.Picture) bool { return bytes.Equal(p.Data, shot(1)) }, ""},
		"BMP becomes PNG":            {fake.ImageAs("image/bmp", recoded(t, shot(1), bmp.Encode)), func(p fake.Picture) bool { return p.MediaType == "image/png" && p.Width == 96 }, ""},
		"a long side is shrunk":      {fake.Image(fake.PNG(10000, 100, 1)), func(p fake.Picture) bool { return p.Width == 8000 }, "multiply coordinates by 1.25"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fake.Model{}, provider("anthropic", lendeye.Provider{Abilities: lendeye.Abilities{Vision: new(true)}}))
			p := r.serve(anthropic, &fake.Provider{Models: map[string]fake.Model{"m": {MaxSide: 8000}}})
			r.sendTo(anthropic, lendeye.Messages, "m", fake.User(test.part)).ok(t, oneInlined)
			wantCalls(t, p, fake.Turn, 1)
			if got := lastTurn(t, p).Pictures[0]; !test.check(got) {
				t.Errorf("got a %s of %dx%d", got.MediaType, got.Width, got.Height)
			}
			wantIn(t, lastTurn(t, p).Text, test.told)
		})
	}
}

func TestToolPicturesStayOnlyAtTheWiresOwnVendor(t *testing.T) {
	r := newRig(t, fake.Model{})
	vendor := &fake.Provider{}
	r.serve(anthropic, vendor)
	r.serve(openAI, vendor)
	for _, test := range []struct {
		base   string
		wire   lendeye.Wire
		at     *fake.Provider
		inTool bool
	}{
		{anthropic, lendeye.Messages, vendor, true}, {openAI, lendeye.Responses, vendor, true}, {openAI, lendeye.Chat, vendor, false},
		{upstream, lendeye.Messages, r.upstream, false}, {upstream, lendeye.Responses, r.upstream, false}, {upstream, lendeye.Gemini, r.upstream, false},
	} {
		x := r.sendTo(test.base, test.wire, "m", fake.User(fake.Text("Look.")), fake.ToolResult("shoot", fake.Image(shot(1)))).ok(t, oneInlined)
		if got := lastTurn(t, test.at).Pictures[0].InTool; got != test.inTool || x.report.Attempts != 1 {
			t.Errorf("%s on %s: in the tool result: %t, after %d calls", test.base, test.wire, got, x.report.Attempts)
		}
	}
}

func TestARemotePicture(t *testing.T) {
	t.Parallel()
	t.Run("passes on to a model that fetches", func(t *testing.T) {
		r := newRig(t, fake.Model{}, vision(true), allowPrivate)
		url, downloads := host(t, shot(1))
		r.send(lendeye.Chat, fake.User(fake.ImageURL(url))).ok(t, oneInlined)
		if got := lastTurn(t, r.upstream).Pictures[0].URL; got != url || downloads.Load() != 0 {
			t.Errorf("got %q after %d downloads", got, downloads.Load())
		}
	})
	t.Run("is fetched once for a blind one", func(t *testing.T) {
		r := newRig(t, blind, vision(false), allowPrivate)
		url, downloads := host(t, shot(1))
		r.send(lendeye.Chat, fake.User(fake.ImageURL(url)))
		r.restart()
		r.send(lendeye.Chat, fake.User(fake.ImageURL(url)), fake.Assistant(fake.Text("ok")), hello).ok(t, oneDescribed)
		wantIn(t, lastTurn(t, r.upstream).Text, fake.Shows(shot(1)))
		if downloads.Load() != 1 {
			t.Errorf("%d downloads", downloads.Load())
		}
	})
	t.Run("is not fetched from a private address or a path", func(t *testing.T) {
		r := newRig(t, blind, vision(false))
		url, downloads := host(t, shot(1))
		path := writeFile(t, t.TempDir(), "a.png", shot(1))
		r.send(lendeye.Chat, fake.User(fake.ImageURL(url), fake.ImageURL("file://"+path), fake.ImageURL(path))).ok(t, "inlined=0, described=0, noted=3")
		wantIn(t, lastTurn(t, r.upstream).Text, "private network")
		if downloads.Load() != 0 {
			t.Errorf("%d downloads", downloads.Load())
		}
	})
	t.Run("held by the provider becomes a note", func(t *testing.T) {
		r := newRig(t, blind, vision(false))
		body := `{"model":"m","input":[{"role":"user","content":[{"type":"input_image","file_id":"file-1"}]}]}`
		r.post(t.Context(), upstream+"/v1/responses", lendeye.Responses, []byte(body), nil).ok(t, oneNoted)
	})
}

func TestATurnEndsWellWhicheverPicturesAreRefusedInWhateverWords(t *testing.T) {
	t.Parallel()
	const odd = 77 // the width of a picture that is refused in any form
	for name, words := range map[string]string{
		"corrupt": "Could not process image", "format": "Unsupported image format", "size": "Image is too large",
		"count": "Too many images in the request", "request": "Request body is too large", "unknown": "Request rejected (E77)",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fake.Model{}, vision(true))
			r.upstream.Script = func(c fake.Call) *fake.Reply {
				if slices.ContainsFunc(c.Pictures, func(p fake.Picture) bool { return p.Width == odd*p.Height/64 }) {
					return new(refusing(400, words))
				}
				return nil
			}
			for refused := 1; refused < 1<<4; refused++ {
				var turns []fake.Option
				for i := range 4 {
					width := []int{128, odd}[refused>>i&1]
					turns = append(turns, showing(fake.PNG(width, 64, uint32(refused<<4+i))), fake.Assistant(fake.Text("ok")))
				}
				turns = append(turns, fake.User(fake.Text("Go on.")))
				for turn := range 2 {
					if x := r.sendTo(upstream, lendeye.Chat, fmt.Sprint("m", refused), turns...); x.status != http.StatusOK {
						t.Errorf("pictures %04b, turn %d: status %d after %q", refused, turn, x.status, x.report.Repairs)
					}
				}
			}
		})
	}
}

func TestAReadingThatArrivesMeanwhileIsNoRepair(t *testing.T) {
	r := newRig(t, fake.Model{MaxSide: 48}, deadline(300*time.Millisecond), func(c *lendeye.Config) { c.Canary = new(false) })
	refused := make(chan struct{})
	r.eye.Script = func(fake.Call) *fake.Reply {
		<-refused
		return nil
	}
	read := sync.OnceFunc(func() {
		close(refused)
		eventually(t, "the late reading is stored", func() bool {
			stored, _ := r.engine.Admin().Stored(t.Context(), "")
			return len(stored) == 1 && stored[0].By != ""
		})
	})
	r.upstream.Script = func(c fake.Call) *fake.Reply {
		if c.Purpose == fake.Turn {
			read()
		}
		return nil
	}
	if x := r.send(lendeye.Messages, showing(fake.PNG(72, 72, 1))).ok(t, oneInlined); x.report.Attempts != 2 {
		t.Errorf("%d calls, for the repairs %q", x.report.Attempts, x.report.Repairs)
	}
}
