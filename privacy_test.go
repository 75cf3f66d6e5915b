package lendeye_test

import (
	"image"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/video/videotest"
)

// sightedAt is a provider with one model that sees.
func sightedAt(address, key string) lendeye.Provider {
	return lendeye.Provider{BaseURL: address, APIKey: key, Models: map[string]lendeye.Model{"looker": {Abilities: vouched}}}
}

func TestWithAnEmptyListOfEyesNoModelLooks(t *testing.T) {
	t.Parallel()
	for name, setting := range map[string]string{"empty": "[]", "only OCR": `["ocr"]`} {
		t.Run(name, func(t *testing.T) {
			loaded, err := lendeye.LoadConfig(writeFile(t, t.TempDir(), "config.toml", []byte("[eyes]\nocr = false\nmodels = "+setting)))
			if err != nil {
				t.Fatal(err)
			}
			r := newRig(t, blind, vision(false), provider("eyes", sightedAt(eyeHost, "eye-key-1234")), func(c *lendeye.Config) { c.Eyes = loaded.Eyes })
			r.send(lendeye.Chat, showing(shot(1))).ok(t, oneNoted)
			if _, err := r.engine.Describe(t.Context(), lendeye.File{Data: shot(2)}); err != nil || len(r.eye.Calls()) > 0 {
				t.Errorf("%d calls to the other provider (%v)", len(r.eye.Calls()), err)
			}
		})
	}
}

func TestAPictureSentToThisMachineGoesOnlyToEyesThatAreHereOrNamed(t *testing.T) {
	t.Parallel()
	const ollama, server, other = "http://localhost:11434/v1", "http://127.0.0.1:9001/v1", "http://[::1]:9002/v1"
	for name, test := range map[string]struct {
		origin string
		eye    lendeye.Provider
		named  bool
		fates  string
	}{
		"a runtime, and a remote eye":       {ollama, sightedAt(eyeHost, "key"), false, oneNoted},
		"any server here, and a remote eye": {server, sightedAt(eyeHost, "key"), false, oneNoted},
		"a runtime, and a gateway here":     {ollama, sightedAt(other, "key"), false, oneNoted},
		"a runtime, and a server here":      {ollama, sightedAt(other, ""), false, oneDescribed},
		"a runtime, and a named remote eye": {ollama, sightedAt(eyeHost, "key"), true, oneDescribed},
		"a remote provider, and its like":   {upstream, sightedAt(eyeHost, "key"), false, oneDescribed},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, chooseEyes, provider("eyes", test.eye),
				mainProvider(lendeye.Provider{BaseURL: test.origin, Abilities: lendeye.Abilities{Vision: new(false)}}),
				func(c *lendeye.Config) {
					if test.named {
						c.Eyes.Models = []string{"eyes/looker"}
					}
				})
			r.serve(test.origin, r.upstream)
			r.serve(test.eye.BaseURL, r.eye)
			id := r.sendTo(named, lendeye.Chat, "m", showing(shot(1))).ok(t, test.fates).report.Attachments[0].ID
			// A second look, from another process, keeps to the same rule.
			if _, err := r.open().Look(t.Context(), lendeye.Question{Files: []lendeye.File{{Path: id}}, Text: "Which colour?"}); err != nil {
				t.Fatal(err)
			}
			if test.fates == oneNoted {
				wantCalls(t, r.eye, fake.Reading, 0)
			} else {
				wantCalls(t, r.eye, fake.Reading, 2)
				wantIn(t, r.log.String(), "eye=eyes/looker host=", "read_by=eyes/looker")
			}
		})
	}
}

func TestTheScannedPagesOfADocumentSentToThisMachineStayHere(t *testing.T) {
	const ollama = "http://localhost:11434/v1"
	r := newRig(t, fake.Model{}, chooseEyes, provider("eyes", sightedAt(eyeHost, "key")),
		mainProvider(lendeye.Provider{BaseURL: ollama, Abilities: vouched}))
	r.serve(ollama, r.upstream)
	scan := doctest.ScannedPDF(image.NewGray(image.Rect(0, 0, 200, 260)))
	id := r.sendTo(named, lendeye.Chat, "m", attaching("scan.pdf", "application/pdf", scan)).ok(t, oneDescribed).report.Attachments[0].ID
	if _, err := r.open().Describe(t.Context(), lendeye.File{Path: id}); err != nil {
		t.Fatal(err)
	}
	wantCalls(t, r.eye, fake.Reading, 0)

	other := doctest.ScannedPDF(image.NewGray(image.Rect(0, 0, 220, 260)))
	if _, err := r.open().Describe(t.Context(), lendeye.File{Data: other}); err != nil {
		t.Fatal(err)
	}
	wantCalls(t, r.eye, fake.Reading, 1)
}

func TestTheFramesOfAVideoSentToThisMachineStayHere(t *testing.T) {
	const ollama = "http://localhost:11434/v1"
	r := newRig(t, fake.Model{}, chooseEyes, provider("eyes", sightedAt(eyeHost, "key")),
		mainProvider(lendeye.Provider{BaseURL: ollama, Abilities: lendeye.Abilities{Vision: new(true), Video: new(false)}}),
		func(c *lendeye.Config) { c.AllowPrivateURLs = true })
	r.serve(ollama, r.upstream)
	clip := videotest.Make(t, "clip.mp4", videotest.Slides+videotest.H264, fake.PNG(96, 64, 0xff0000), fake.PNG(96, 64, 0x0000ff))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(clip) }))
	defer server.Close()
	r.installFFmpeg()
	body := `{"model":"m","messages":[{"role":"user","content":[{"type":"video_url","video_url":{"url":"` + server.URL + `"}}]}]}`
	id := r.post(t.Context(), named+"/v1/chat/completions", lendeye.Chat, []byte(body), nil).ok(t, oneDescribed).report.Attachments[0].ID
	r.askAboutFigures(id, 2)
	if _, err := r.open().Look(t.Context(), lendeye.Question{Files: []lendeye.File{{Path: id, Pages: "0:00.5"}}}); err != nil {
		t.Fatal(err)
	}
	wantCalls(t, r.eye, fake.Reading, 0)
}

func TestAFigureInlinedForAModelOnThisMachineStaysHere(t *testing.T) {
	const ollama = "http://localhost:11434/v1"
	r := newRig(t, fake.Model{}, chooseEyes, provider("eyes", sightedAt(eyeHost, "key")),
		mainProvider(lendeye.Provider{BaseURL: ollama, Abilities: vouched}))
	r.serve(ollama, r.upstream)
	turn := attaching("plan.docx", "application/octet-stream", doctest.Docx("The plan", shot(1)))
	r.askAboutFigures(r.sendTo(named, lendeye.Chat, "m", turn).ok(t, oneDescribed).report.Attachments[0].ID, 1)
	wantCalls(t, r.eye, fake.Reading, 0)
}

// askAboutFigures has another process put a question to each of an attachment's figures, of which there are so many.
func (r *rig) askAboutFigures(id string, want int) {
	r.t.Helper()
	other := r.open()
	stored, err := other.Admin().Stored(r.t.Context(), id)
	if err != nil || len(stored[0].Figures) != want {
		r.t.Fatalf("stored %+v, %v", stored, err)
	}
	for _, figure := range stored[0].Figures {
		if _, err := other.Look(r.t.Context(), lendeye.Question{Files: []lendeye.File{{Path: figure}}, Text: "Which colour?"}); err != nil {
			r.t.Fatal(err)
		}
	}
}
