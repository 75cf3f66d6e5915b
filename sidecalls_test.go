package lendeye_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

// eyeAt names one eye, which meets no canary.
func eyeAt(base string, w lendeye.Wire, model string) func(*lendeye.Config) {
	return func(c *lendeye.Config) {
		c.Providers["eyes"] = lendeye.Provider{BaseURL: base, Wire: w, APIKey: "eye-key-1234"}
		c.Canary = new(false)
		c.Eyes.Models = []string{"eyes/" + model}
	}
}

func (r *rig) eyeIs(m fake.Model) { r.eye.Models = map[string]fake.Model{"*": m} }

func wantReader(t *testing.T, x exchange, by string) {
	t.Helper()
	if got := x.ok(t, oneDescribed).report.Attachments[0].By; got != by {
		t.Errorf("read by %q, want %q", got, by)
	}
}

func TestEachProviderGetsItsOwnThinkingSwitchAndCap(t *testing.T) {
	t.Parallel()
	const newer, older = "max_completion_tokens", "max_tokens"
	for host, want := range map[string]struct{ model, off, refuses, owner string }{
		"dashscope-intl.aliyuncs.com": {off: `"enable_thinking":false`, refuses: newer},
		"openrouter.ai":               {off: `"reasoning":{"effort":"none"}`},
		"api.z.ai":                    {model: "glm-4.6v", off: `"thinking":{"type":"disabled"}`, refuses: newer},
		"open.bigmodel.cn":            {model: "glm-5.3-flash", off: `"reasoning_effort":"low"`, refuses: "thinking"},
		"api.moonshot.ai":             {off: `"thinking":{"type":"disabled"}`, refuses: newer},
		"api.minimax.cn":              {off: `"reasoning_split":true,"thinking":{"type":"disabled"}`},
		"api.together.xyz":            {off: `"reasoning":{"enabled":false}`, refuses: newer},
		"api.openai.com":              {off: `"reasoning_effort":"low"`, refuses: older},
		"localhost:11434":             {off: `"reasoning_effort":"none"`, refuses: newer},
		"vllm.test":                   {off: `"reasoning_effort":"none"`, owner: "vllm"},
		"llama.test":                  {off: `"chat_template_kwargs":{"enable_thinking":false}`, owner: "llamacpp"},
	} {
		t.Run(host, func(t *testing.T) {
			r := newRig(t, blind, vision(false), eyeAt("https://"+host+"/v1", lendeye.Chat, cmp.Or(want.model, "looker")))
			r.serve("https://"+host, r.eye)
			r.eyeIs(fake.Model{Thinks: 1 << 20, OffSwitch: want.off, Refuses: []string{want.refuses}})
			r.eye.Script = answering(fake.Listing, fake.Reply{Body: `{"data":[{"id":"looker","owned_by":"` + want.owner + `"}]}`})
			r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
			wantCalls(t, r.eye, fake.Reading, 1)
		})
	}
}

func TestAnEyeThatOnlyThinksGetsOneLargerTry(t *testing.T) {
	r := newRig(t, blind, vision(false), namedEyes("slow", "endless"))
	r.eye.Models = map[string]fake.Model{"slow": {Thinks: 2000}, "endless": {Thinks: 1 << 20}}
	if got, err := r.engine.Admin().Probe(t.Context(), lendeye.Ref{Model: "eyes/slow"}); got.Verdict != lendeye.Sees {
		t.Errorf("the canary found %q: %v", got.Verdict, err)
	}
	_, err := r.engine.Admin().ReadWith(t.Context(), lendeye.Ref{Model: "eyes/endless"}, shot(1))
	wantIn(t, fmt.Sprint(err), "all its tokens on thinking")
	wantCalls(t, r.eye, fake.Reading, 2)
}

func TestARefusedSideCallIsWrittenAnotherWayFromThenOn(t *testing.T) {
	t.Parallel()
	worded := func(member, message string) fake.Model {
		return fake.Model{Refuses: []string{member}, Refusal: new(refusing(400, message))}
	}
	for name, c := range map[string]struct {
		wire  lendeye.Wire
		model fake.Model
	}{
		"in Chinese":        {lendeye.Chat, worded("reasoning_effort", "该模型始终思考，不支持关闭")},
		"with no reason":    {lendeye.Messages, worded("thinking", "Request contains an invalid argument.")},
		"for its cap":       {lendeye.Responses, fake.Model{Refuses: []string{"max_output_tokens"}}},
		"for not streaming": {lendeye.Gemini, fake.Model{OnlyStreams: true}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, vision(false), eyeAt(eyeHost+"/v1", c.wire, "looker"))
			r.eyeIs(c.model)
			for i := range 2 {
				r.send(lendeye.Chat, showing(shot(i))).ok(t, oneDescribed)
				wantCalls(t, r.eye, fake.Reading, 2+i)
			}
		})
	}
}

func TestCodexsBackEndHasOpenAIsRowsAndTakesOurSideCalls(t *testing.T) {
	const codex = "https://chatgpt.com/backend-api/codex"
	strict := fake.Model{OnlyStreams: true, Refuses: []string{"max_output_tokens"}, Requires: []string{"instructions"}}
	r := newRig(t, strict, chooseEyes)
	r.serve(codex, r.upstream)
	r.wantVerdict(codex, lendeye.Responses, "gpt-5-mini", lendeye.Sees, "catalog")
	got, err := r.engine.Admin().Probe(t.Context(), lendeye.Ref{BaseURL: codex, Key: callerKey, Wire: lendeye.Responses, Model: "m"})
	if got.Verdict != lendeye.Sees {
		t.Errorf("the canary found %q: %v", got.Verdict, err)
	}
	wantCalls(t, r.upstream, fake.Canary, 2)
	eyes, _ := r.engine.Admin().Eyes(t.Context(), lendeye.Ref{BaseURL: codex, Key: callerKey, Wire: lendeye.Responses, Model: "m"})
	if len(eyes) == 0 || slices.ContainsFunc(eyes, func(e lendeye.Target) bool { return strings.HasPrefix(e.Model, "gpt-4") }) {
		t.Errorf("the eyes are %+v", eyes)
	}
}

func TestOpenCodeGetsASessionOfOurOwn(t *testing.T) {
	const base, header = "https://opencode.ai/inference/go/openai", "X-Opencode-Session"
	r := newRig(t, fake.Model{Header: header}, chooseEyes)
	r.upstream.Models["m"] = fake.Model{Header: header, Blind: true}
	r.serve(base, r.upstream)
	path, body := fake.Request("chat", "m", showing(shot(1)))
	r.post(t.Context(), base+path, lendeye.Chat, body, http.Header{header: {"the-clients"}}).ok(t, oneDescribed)
	for _, call := range r.upstream.Calls() {
		if got := call.Header.Get(header); (got == "the-clients") != (call.Purpose == fake.Turn) {
			t.Errorf("a %s had the session %q", call.Purpose, got)
		}
	}
}

func TestEveryTileReachesAnEyeWithASmallWindow(t *testing.T) {
	t.Parallel()
	for name, stated := range map[string]int{"stated": 2048, "unknown": 0} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, vision(false), provider("eyes", lendeye.Provider{
				BaseURL: eyeHost, Wire: lendeye.Ollama, Abilities: vouched, Models: map[string]lendeye.Model{"looker": {ContextWindow: stated}},
			}))
			r.eyeIs(fake.Model{Window: 2048})
			r.send(lendeye.Chat, showing(fake.PNG(400, 4400, 7))).ok(t, oneDescribed)
			rows, refused := 0, 0
			for _, call := range r.eye.Calls(fake.Reading) {
				if call.Status != http.StatusOK {
					refused++
					continue
				}
				for _, tile := range call.Pictures {
					rows += tile.Height
				}
				wantIn(t, string(call.Body), `"truncate":false`)
			}
			if rows < 4400 || (refused == 0) != (stated > 0) {
				t.Errorf("the eye took %d rows, and refused %d calls", rows, refused)
			}
		})
	}
}

func TestThinkingInAVendorsAnswerStaysOutOfTheReading(t *testing.T) {
	r := newRig(t, blind, vision(false), eyeAt("https://api.groq.com/openai/v1", lendeye.Chat, "looker"))
	r.serve("https://api.groq.com", r.eye)
	r.eye.Script = answering(fake.Reading, fake.Reply{Text: "<think>Maybe a cat?</think>\n" + fake.Report("A page about the </think> tag.")})
	told := r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed).report.Attachments[0].Told
	wantIn(t, told, "A page about the </think> tag.")
	wantNotIn(t, told, "Maybe a cat?")
}

func TestAnOggVoiceNoteIsTranscribed(t *testing.T) {
	r := newRig(t, blind, vision(false), func(c *lendeye.Config) { c.Eyes.Transcriber = "eyes/ears" })
	opus := "OggS\x00\x02" + strings.Repeat("\x00", 20) + "\x01\x13OpusHead" + strings.Repeat("\x00", 64)
	wantReader(t, r.send(lendeye.Chat, fake.User(fake.File("note.ogg", "audio/ogg", []byte(opus)))), "eyes/ears")
}

func TestAFewLikelyNamesOnACustomServerMeetTheCanary(t *testing.T) {
	r := newRig(t, blind, chooseEyes)
	for _, name := range []string{"a-vl", "c-vl", "d-vl", "coder"} {
		r.upstream.Models[name] = blind
	}
	r.upstream.Models["b-vl"] = fake.Model{}
	wantReader(t, r.send(lendeye.Chat, showing(shot(1))), "upstream.test/b-vl")

	r.upstream.Models["b-vl"] = blind
	other := r.serve("https://other.test", &fake.Provider{Models: r.upstream.Models})
	for i := range 2 {
		r.sendTo("https://other.test", lendeye.Chat, "m", showing(shot(2+i))).ok(t, oneNoted)
	}
	for _, call := range other.Calls(fake.Canary, fake.Reading) {
		if call.Model == "coder" || call.Model == "d-vl" || call.Purpose == fake.Reading {
			t.Errorf("%s got a %s", call.Model, call.Purpose)
		}
	}
}

func TestANamedEyeMayBeAtTheRequestsOwnProvider(t *testing.T) {
	r := newRig(t, fake.Model{}, func(c *lendeye.Config) { c.Eyes.Models = []string{"upstream/team/seer"} })
	r.upstream.Models["m"] = blind
	wantReader(t, r.send(lendeye.Messages, showing(shot(1))), "upstream.test/team/seer")
	if call := r.upstream.Calls(fake.Reading)[0]; call.Key != callerKey || call.Wire != "messages" {
		t.Errorf("the eye got the key %q on %s", call.Key, call.Wire)
	}
}

func TestAnEyeThatMisnamesTheColoursMustCopyWhatOCRReads(t *testing.T) {
	r := newRig(t, blind, vision(false), namedEyes("tiny"), withOCR(t))
	r.eye.Script = func(c fake.Call) *fake.Reply {
		if c.Purpose == fake.Canary {
			return &fake.Reply{Text: "The answer is red, green, blue and yellow."}
		}
		return &fake.Reply{Text: fake.Report("Parcel 48213 left the harbour with nine golden spoons.")}
	}
	wantReader(t, r.send(lendeye.Chat, showing(sample.Text("Parcel 48213 left the harbour"))), "eyes/tiny")
	wantReader(t, r.send(lendeye.Chat, showing(sample.Text("Parcel 48213 left the harbour", "with seven copper kettles"))), "tesseract")
}

func TestTheHeaderAndTheLogSayWhyANamedEyeDidNotRead(t *testing.T) {
	r := newRig(t, blind, vision(false), withOCR(t))
	r.eye.Keys = []string{"another-key"}
	const failing = `failing_eye="eyes/looker: HTTP 401 (auth); give its provider a key that may use this model"`
	if got := r.send(lendeye.Chat, showing(shot(1))).header.Get(lendeye.AttachmentsHeader); got != oneDescribed+", ocr=1, "+failing {
		t.Errorf("the header is %s", got)
	}
	wantIn(t, r.log.String(), "ocr=1 "+failing)
}
