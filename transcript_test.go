package lendeye_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

var update = flag.Bool("update", false, "write the transcripts in testdata afresh")

// A transcript is all that passes between a client, the engine and its providers, but for
// the canary, which is random. Long runs of base64 stand as their length and hash.
type transcript struct {
	*rig
	wire lendeye.Wire
	text strings.Builder
	// others are further providers, by name.
	others map[string]*fake.Provider
}

var (
	base64Run    = regexp.MustCompile(`[A-Za-z0-9+/=]{120,}`)
	loopbackPort = regexp.MustCompile(`127\.0\.0\.1:\d+`)
)

func (tr *transcript) printf(format string, args ...any) {
	text := base64Run.ReplaceAllStringFunc(fmt.Sprintf(format, args...), func(run string) string {
		sum := sha256.Sum256([]byte(run))
		return fmt.Sprintf("<%d of base64, %x>", len(run), sum[:8])
	})
	tr.text.WriteString(loopbackPort.ReplaceAllString(strings.TrimSpace(text), "127.0.0.1:PORT") + "\n")
}

// calls writes down what the providers have got since the last time.
func (tr *transcript) calls() {
	var side []string // these run side by side, in no order
	for _, c := range tr.eye.Calls(fake.Reading) {
		side = append(side, fmt.Sprintf("> eye %s\n%s", c.Path, c.Body))
	}
	slices.Sort(side)
	for _, text := range side {
		tr.printf("%s", text)
	}
	tr.eye.Reset()
	for _, name := range []string{"upstream", "other"} {
		p := cmp.Or(tr.others[name], tr.upstream)
		for _, c := range p.Calls(fake.Turn, fake.Count) {
			tr.printf("> %s %s?%s key=%s -> %d\n%s", name, c.Path, c.Query, c.Key, c.Status, c.Body)
		}
		p.Reset()
	}
}

func (tr *transcript) outcomes(outcomes []lendeye.Outcome, told bool) {
	for _, o := range outcomes {
		o.Seconds = 0
		if !told {
			o.Told = fmt.Sprintf("%d bytes", len(o.Told)) // they are in the request
		}
		line, _ := json.Marshal(o)
		tr.printf("= %s", line)
	}
}

func (tr *transcript) record(x exchange) {
	tr.calls()
	tr.printf("< %d %s | %s\n%s", x.status, x.header.Get(lendeye.AttachmentsHeader), x.header.Get(lendeye.AnsweredByHeader), x.body)
	tr.printf("= %s from %s, %d attempts, repairs %q", x.report.Verdict, x.report.Source, x.report.Attempts, x.report.Repairs)
	tr.outcomes(x.report.Attachments, false)
	tr.printf("")
}

func (tr *transcript) turn(turns ...fake.Option) { tr.record(tr.send(tr.wire, turns...)) }

// twice also shows what was learned.
func (tr *transcript) twice(turns ...fake.Option) {
	tr.turn(turns...)
	tr.turn(turns...)
}

type scenario struct {
	model    fake.Model
	settings []func(*lendeye.Config)
	wires    []lendeye.Wire // nil for all
	play     func(*transcript)
}

func settings(changes ...func(*lendeye.Config)) []func(*lendeye.Config) { return changes }

func scenarios(t *testing.T) map[string]scenario {
	ok := fake.Assistant(fake.Text("ok"))
	history := []fake.Option{fake.Tools("eyes_understand_media"), showing(shot(1)), fake.ToolResult("shoot", fake.Text("taken"), fake.Image(shot(2)))}
	withFiles := []lendeye.Wire{lendeye.Chat, lendeye.Responses, lendeye.Messages, lendeye.Gemini}
	two := []lendeye.Wire{lendeye.Chat, lendeye.Messages}
	files := fake.User(
		fake.File("plan.docx", "application/octet-stream", doctest.Docx("The plan </reading>", shot(1))),
		fake.File("report.txt", "text/plain", longText(600)), fake.File("a.pdf", "application/pdf", doctest.PDF("Hello")),
		fake.File("all.zip", "application/zip", doctest.Parts{"a.txt": "a"}.Zip()), fake.File("locked.docx", "application/octet-stream", doctest.EncryptedOffice()),
	)
	model := func(vision bool, m lendeye.Model) func(*lendeye.Config) {
		m.Vision = &vision
		return mainProvider(lendeye.Provider{Models: map[string]lendeye.Model{"m": m}})
	}
	sees, cannotSee := settings(vision(true)), settings(vision(false))
	refused := func(defect fake.Model, turns ...fake.Option) scenario {
		return scenario{defect, sees, two, func(tr *transcript) { tr.twice(turns...) }}
	}
	vague := new(refusing(400, "Request rejected (E77)"))
	five := showing(shot(1), shot(2), shot(3), shot(4), shot(5))
	whole := fake.Noisy(64, 64, 1)
	broken := fake.User(fake.Image(whole[:len(whole)/2]), fake.ImageAs("image/jpeg", shot(1)), fake.ImageAs("image/png", []byte("no picture")))
	return map[string]scenario{
		"sighted": {fake.Model{}, nil, nil, func(tr *transcript) { tr.turn(history...); tr.turn(broken) }},
		"blind": {blind, nil, nil, func(tr *transcript) {
			tr.turn(history...)
			tr.turn(append(history, ok, showing(fake.PNG(400, 4000, 3)), fake.Stream())...)
			tr.turn(broken)
		}},
		"unknown": {fake.Model{}, settings(func(c *lendeye.Config) { c.Canary = new(false) }), two, func(tr *transcript) { tr.turn(history...) }},
		"files-sighted": {fake.Model{}, settings(model(true, lendeye.Model{ContextWindow: 16_000, Abilities: lendeye.Abilities{PDF: new(true)}})), withFiles,
			func(tr *transcript) { tr.turn(files) }},
		"files-blind": {blind, settings(model(false, lendeye.Model{ContextWindow: 16_000})), two, func(tr *transcript) { tr.twice(files) }},
		"sound": {blind, settings(vision(false), func(c *lendeye.Config) { c.Eyes.Transcriber = "eyes/whisper" }), []lendeye.Wire{lendeye.Chat, lendeye.Gemini},
			func(tr *transcript) {
				tr.turn(fake.User(fake.File("talk.wav", "audio/wav", doctest.WAV(time.Second)), fake.File("clip.mp4", "video/mp4", []byte("\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom"))))
			}},
		"ocr": {blind, settings(vision(false), chooseEyes, withOCR(t)), two[:1], func(tr *transcript) { tr.turn(showing(sample.Text("connection refused"), shot(1))) }},
		"no-eyes": {blind, settings(vision(false), chooseEyes), two[:1], func(tr *transcript) {
			tr.turn(history...)
			tr.turn(attaching("talk.wav", "audio/wav", doctest.WAV(time.Second)))
		}},
		"poor-answers": {blind, cannotSee, two[:1], func(tr *transcript) {
			for i, reply := range []fake.Reply{{Text: "No."}, {Text: fake.Report("A table with"), CutOff: true}, {Text: numbers(1500)}, {Text: numbers(100) + strings.Repeat(" la", 900)}, refusing(429, "Slow down")} {
				tr.eye.Script = answering(fake.Reading, reply)
				tr.turn(showing(shot(i)))
			}
		}},
		"urls": {fake.Model{NoURLs: true}, settings(vision(true), allowPrivate), two, func(tr *transcript) {
			url, _ := host(tr.t, shot(1))
			tr.twice(fake.User(fake.ImageURL(url), fake.ImageURL("file:///etc/a.png")))
		}},
		"counting": {blind, cannotSee, two[1:], func(tr *transcript) {
			_, body := fake.Request("messages", "m", showing(shot(1)), ok, attaching("a.txt", "text/plain", []byte("Buy bolts.")))
			for _, path := range []string{"/count_tokens", "", "/count_tokens"} {
				tr.record(tr.post(tr.t.Context(), upstream+"/v1/messages"+path, tr.wire, body, nil))
			}
		}},

		"refused-side":    {fake.Model{MaxSide: 2000, MinSide: 28}, sees, nil, func(tr *transcript) { tr.twice(showing(fake.PNG(2400, 100, 1), fake.PNG(15, 53, 1))) }},
		"refused-format":  refused(fake.Model{Formats: []string{"jpeg"}}, showing(recoded(t, shot(1), encodeGIF))),
		"refused-count":   refused(fake.Model{MaxPictures: 4}, five),
		"refused-413":     refused(fake.Model{MaxRequest: 1 << 20}, showing(fake.Noisy(600, 500, 1))),
		"refused-vaguely": {fake.Model{MaxPictures: 4, Refusal: vague}, nil, two[:1], func(tr *transcript) { tr.twice(five) }},
		"refused-blind":   refused(blind, history...),
		"refused-500":     refused(fake.Model{Blind: true, Refusal: new(refusing(500, "Oops"))}, showing(shot(1))),
		"refused-strings": {fake.Model{StringContent: true}, nil, two[:1], func(tr *transcript) { tr.twice(history...) }},
		"refused-overflow": {fake.Model{Blind: true, MaxPromptTokens: 330}, cannotSee, two, func(tr *transcript) {
			tr.twice(showing(shot(1)), ok, attaching("a.txt", "text/plain", longText(20)), ok, showing(shot(3)))
		}},
		"refused-thinking": {fake.Model{Blind: true, BindsThinking: true}, cannotSee, two[1:], func(tr *transcript) {
			tr.twice(showing(shot(1)), fake.Assistant(fake.Thinking("stale"), fake.Text("ok")), hello)
		}},
		"refused-one-picture": {fake.Model{}, nil, two[1:], func(tr *transcript) {
			tr.upstream.Script = refusingAny(func(p fake.Picture) bool { return p.Width == 77 }, "Could not process image")
			tr.twice(showing(shot(1)), ok, showing(fake.PNG(77, 77, 1)))
		}},
		"refused-for-good": {fake.Model{}, sees, two[:1], func(tr *transcript) {
			tr.upstream.Script = answering(fake.Turn, *vague)
			tr.twice(history...)
		}},

		"failover-key": {fake.Model{}, settings(keys("", "a", "b")), two, func(tr *transcript) {
			tr.upstream.Script = failingFor("a", refusing(401, "Invalid API key secret-a"))
			for range 2 {
				tr.record(tr.sendTo(named, tr.wire, "m", showing(shot(1)), fake.Stream()))
			}
		}},
		"failover-model": {fake.Model{}, nil, nil, func(tr *transcript) {
			chain(tr.wire, true, false)(&tr.options.Config)
			tr.restart()
			tr.upstream.Script = answering(fake.Turn, refusing(503, "Overloaded"))
			tr.others = map[string]*fake.Provider{"other": tr.serve("https://other.test", &fake.Provider{Models: map[string]fake.Model{"spare": blind}})}
			tr.turn(showing(shot(1)), fake.Stream())
		}},

		"conversation": {fake.Model{MaxSide: 1000}, settings(mainProvider(lendeye.Provider{Models: map[string]lendeye.Model{
			"m": {Abilities: vouched}, "blind": {Abilities: lendeye.Abilities{Vision: new(false)}},
		}})), nil, playConversation},
		"direct": {blind, cannotSee, two[1:], playDirectCalls},
	}
}

func someFiles() []lendeye.File {
	return []lendeye.File{
		{Name: "wide.png", Path: "shots/wide.png", Data: fake.PNG(2400, 100, 1)}, {Name: "plan.docx", Data: doctest.Docx("The plan", shot(1))},
		{Name: "report.txt", Data: longText(600), Pages: "2"}, {Path: "missing.png"}, {Path: "att_0123456789ab"},
	}
}

func playConversation(tr *transcript) {
	c := tr.engine.NewConversation()
	for i, turn := range []lendeye.Turn{
		{Text: "What are these?", Files: slices.Delete(someFiles(), 2, 3), To: lendeye.Ref{Model: "main/m", Wire: tr.wire}},
		{Text: "And now?", To: lendeye.Ref{Model: "main/blind", Wire: tr.wire}},
	} {
		reply, err := c.Send(tr.t.Context(), turn)
		tr.calls()
		tr.printf("< turn %d: %q %+v %v, repairs %q", i, reply.Text, reply.Usage, err, reply.Report.Repairs)
		tr.outcomes(reply.Report.Attachments, false)
	}
}

func playDirectCalls(tr *transcript) {
	ctx, tools := tr.t.Context(), lendeye.Tools{UnderstandMedia: "understand_media", ReadFile: "read_file"}
	write := func(call string, outcomes []lendeye.Outcome, err error) {
		tr.calls()
		tr.printf("< %s: %v", call, err)
		tr.outcomes(outcomes, true)
	}
	var many []lendeye.File
	for i := range 17 {
		many = append(many, lendeye.File{Path: fmt.Sprint(i, ".png"), Data: shot(i)})
	}
	for _, d := range []lendeye.Draft{{Files: someFiles()}, {Files: someFiles(), To: lendeye.Ref{Model: "main/m"}}, {Files: many}} {
		d.Text, d.Tools, d.To.Wire = "Look.", tools, tr.wire
		m, err := tr.engine.Attach(ctx, d)
		tr.calls()
		tr.printf("< Attach: %v\n%s", err, m.JSON)
		tr.outcomes(m.Attachments, false)
	}
	outcomes, err := tr.engine.Describe(ctx, append(someFiles(), lendeye.File{Name: "short.txt", Data: longText(2), Pages: "9"})...)
	write("Describe", outcomes, err)
	for _, q := range []lendeye.Question{
		{Files: someFiles()[:2], Text: "Which colour?"}, {Files: many[:2], Text: "What changed?"}, {Files: many[:1], Region: image.Rect(0, 0, 70, 64)},
	} {
		q.Tools = tools
		outcomes, err = tr.engine.Look(ctx, q)
		write("Look", outcomes, err)
	}
}

// The transcripts are the test of all that a model is told. After a change that is meant,
// run `go test -run Transcripts . -update` and read the difference.
func TestTranscripts(t *testing.T) {
	t.Parallel()
	all := []lendeye.Wire{lendeye.Chat, lendeye.Responses, lendeye.Messages, lendeye.Gemini, lendeye.Ollama}
	for name, s := range scenarios(t) {
		if s.wires == nil {
			s.wires = all
		}
		for _, w := range s.wires {
			t.Run(name+"/"+string(w), func(t *testing.T) {
				tr := &transcript{rig: newRig(t, s.model, s.settings...), wire: w}
				s.play(tr)
				path := filepath.Join("testdata", "transcripts", name+"."+string(w)+".txt")
				if *update {
					writeFile(t, filepath.Dir(path), filepath.Base(path), []byte(tr.text.String()))
				}
				want, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				wantSameLines(t, tr.text.String(), string(want))
			})
		}
	}
}

func wantSameLines(t *testing.T, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got+"\nthe end", "\n"), strings.Split(want+"\nthe end", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("line %d is\n%.3000s\nand was\n%.3000s", i+1, gotLines[i], wantLines[i])
		}
	}
}
