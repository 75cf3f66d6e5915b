package lendeye_test

import (
	"bytes"
	"fmt"
	"image"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/store"
)

func attaching(name, mediaType string, data []byte) fake.Option {
	return fake.User(fake.File(name, mediaType, data), fake.Text("Read this."))
}

func onWiresWithFiles(t *testing.T, test func(*testing.T, lendeye.Wire)) {
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		if w != lendeye.Ollama {
			test(t, w)
		}
	})
}

func TestAPDFPassesOnlyToATargetKnownToTakeIt(t *testing.T) {
	onWiresWithFiles(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, fake.Model{}, mainProvider(lendeye.Provider{Models: map[string]lendeye.Model{"takes": {Abilities: lendeye.Abilities{PDF: new(true)}}}}))
		turn := attaching("a.pdf", "application/pdf", doctest.PDF("First page", "Second page"))
		if x := r.sendTo(upstream, w, "takes", turn).ok(t, oneInlined); !bytes.Equal(lastTurn(t, r.upstream).Body, x.sent) {
			t.Error("the request was changed")
		}
		if w != lendeye.Messages { // one wire is enough to pay for the PDF engine
			return
		}
		if !r.send(w, turn).ok(t, oneDescribed).report.Attachments[0].Fresh || r.send(w, turn).report.Attachments[0].Fresh {
			t.Error("it was not converted exactly once")
		}
		wantIn(t, lastTurn(t, r.upstream).Text, "First page", "Second page", "age 2")

		scan, _, _ := image.Decode(bytes.NewReader(fake.Noisy(200, 260, 1)))
		r.send(w, attaching("scan.pdf", "application/pdf", doctest.ScannedPDF(scan))).ok(t, oneDescribed)
		if call := lastTurn(t, r.upstream); len(call.Pictures) != 1 || call.Files != 0 {
			t.Errorf("a scan arrived as %d pictures and %d files", len(call.Pictures), call.Files)
		}
		r.send(w, attaching("locked.pdf", "application/pdf", doctest.EncryptedPDF())).ok(t, oneNoted)
		wantIn(t, lastTurn(t, r.upstream).Text, "encrypted", "locked.pdf")
	})
}

func TestADocumentsPicturesShareTheFateOfAnyOther(t *testing.T) {
	onWiresWithFiles(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, fake.Model{})
		r.upstream.Models["blind"] = blind
		docx := fake.File("plan.docx", "application/octet-stream", doctest.Docx("The plan", shot(1)))
		for _, turns := range [][]fake.Option{{fake.User(docx)}, {hello, fake.ToolResult("read", docx)}} {
			r.send(w, turns...).ok(t, oneDescribed)
			if call := lastTurn(t, r.upstream); len(call.Pictures) != 1 || !bytes.Equal(call.Pictures[0].Data, shot(1)) {
				t.Errorf("a model that sees got %d pictures", len(call.Pictures))
			}
			r.sendTo(upstream, w, "blind", turns...).ok(t, oneDescribed)
			wantIn(t, lastTurn(t, r.upstream).Text, "The plan", fake.Shows(shot(1)))
		}
		wantCalls(t, r.eye, fake.Reading, 1)
	})
}

func TestEachKindOfFileHasItsFate(t *testing.T) {
	r := newRig(t, blind, vision(false))
	for _, test := range []struct {
		name  string
		data  []byte
		fates string
		told  string
	}{
		{"log.txt", []byte("\xff\xfeo\x00n\x00e\x00\r\x00\n\x00t\x00w\x00o\x00"), oneDescribed, "one\ntwo"},
		{"page.html", []byte("<!doctype html><h1>Title</h1>"), oneDescribed, "# Title"},
		{"logo.svg", []byte(`<svg xmlns="http://www.w3.org/2000/svg"><text>Hi</text></svg>`), oneDescribed, "<text>Hi</text>"},
		{"deck.pptx", doctest.Pptx("Opening slide"), oneDescribed, "Opening slide"},
		{"book.xlsx", doctest.Xlsx([]string{"Name", "Total"}, []string{"Bolts", "12"}), oneDescribed, "Bolts"},
		{"photo.bin", shot(1), oneDescribed, fake.Shows(shot(1))},
		{"all.zip", doctest.Parts{"a.txt": "a", "b.png": string(shot(2))}.Zip(), oneDescribed, fake.Shows(shot(2))},
		{"all.7z", []byte("7z\xBC\xAF\x27\x1C\x00\x04"), oneNoted, "unpack it"},
		{"locked.docx", doctest.EncryptedOffice(), oneNoted, "encrypted"},
		{"clip.mp4", []byte("\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom"), oneNoted, "Video"},
		{"talk.wav", doctest.WAV(time.Second), oneNoted, "eyes.transcriber"},
	} {
		r.send(lendeye.Responses, attaching(test.name, "application/octet-stream", test.data)).ok(t, test.fates)
		wantIn(t, lastTurn(t, r.upstream).Text, test.told, test.name)
	}
}

func TestAudioGoesToAModelThatTakesItAndIsOtherwiseTranscribedOnce(t *testing.T) {
	r := newRig(t, fake.Model{}, func(c *lendeye.Config) { c.Eyes.Transcriber = "eyes/whisper" },
		mainProvider(lendeye.Provider{Models: map[string]lendeye.Model{"hears": {Abilities: lendeye.Abilities{Audio: new(true)}}}}))
	r.eye.Script = answering(fake.Transcription, fake.Reply{Text: "Testing, one two."})
	turn := attaching("talk.wav", "audio/wav", doctest.WAV(time.Second))
	if x := r.sendTo(upstream, lendeye.Chat, "hears", turn).ok(t, oneInlined); !bytes.Equal(lastTurn(t, r.upstream).Body, x.sent) {
		t.Error("the request was changed")
	}
	for range 2 {
		r.send(lendeye.Chat, turn).ok(t, oneDescribed)
		wantIn(t, lastTurn(t, r.upstream).Text, "Testing, one two.", "eyes/whisper", "not heard")
	}
	wantCalls(t, r.eye, fake.Transcription, 1)
}

func longText(lines int) []byte {
	var text bytes.Buffer
	for i := range lines {
		fmt.Fprintf(&text, "line %d of the long report\n", i)
	}
	return text.Bytes()
}

func TestALongDocumentIsCutToAShareOfTheWindowAndTheRestCanBeHad(t *testing.T) {
	r := newRig(t, blind, mainProvider(lendeye.Provider{Models: map[string]lendeye.Model{"m": {ContextWindow: 32000}}}))
	turn := attaching("report.txt", "text/plain", longText(8000))
	got := r.send(lendeye.Chat, fake.Tools("eyes_understand_media"), turn).ok(t, oneDescribed).report.Attachments[0]
	wantIn(t, got.Told, "line 0 of", "line 7999 of", "left out", "call eyes_understand_media with source \""+got.ID)
	if len(got.Told) > 32000 || len(got.Told) < 12000 {
		t.Errorf("%d bytes went", len(got.Told))
	}
	_, omitted, _ := strings.Cut(got.Told, `and pages "`)
	omitted, _, _ = strings.Cut(omitted, `"`)
	rest, err := r.open().Describe(t.Context(), lendeye.File{Path: got.ID, Pages: omitted})
	if err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(got.Told+rest[0].Told, "of the long report"); n < 8000 || n > 8300 { // the tail may start inside a part
		t.Errorf("both halves hold %d lines", n)
	}
}

func TestADocumentWithoutPicturesNeedsNoCanaryAndTakesTheEndpointsWindow(t *testing.T) {
	r := newRig(t, blind)
	r.upstream.Script = answering(fake.Listing, fake.Reply{Status: 200, Body: `{"data":[{"id":"m","max_model_len":9000}]}`})
	told := r.send(lendeye.Chat, attaching("report.txt", "text/plain", longText(8000))).ok(t, oneDescribed).report.Attachments[0].Told
	wantCalls(t, r.upstream, fake.Canary, 0)
	if len(told) > 12000 {
		t.Errorf("%d bytes went into a window of 9,000 tokens", len(told))
	}
}

func TestManyDocumentsInOneMessageShareHalfTheWindow(t *testing.T) {
	r := newRig(t, fake.Model{MaxPromptTokens: 8000}, mainProvider(lendeye.Provider{Models: map[string]lendeye.Model{"m": {ContextWindow: 8000}}}))
	var logs []fake.Part
	for i := range 6 {
		logs = append(logs, fake.File("log.txt", "text/plain", longText(2000+i)))
	}
	r.send(lendeye.Chat, fake.User(logs...)).ok(t, "inlined=0, described=6, noted=0")
}

func TestTheEncodingThatADataURLDeclaresWins(t *testing.T) {
	r := newRig(t, blind)
	r.send(lendeye.Chat, attaching("a.txt", "text/plain;charset=IBM866", []byte("\xa4\xa0"))).ok(t, oneDescribed)
	wantIn(t, lastTurn(t, r.upstream).Text, ">\nда\n")
}

func TestEveryPageOfATIFFIsAPicture(t *testing.T) {
	r := newRig(t, fake.Model{})
	r.send(lendeye.Chat, showing(doctest.TIFF(64, 40, 200))).ok(t, oneDescribed)
	call := lastTurn(t, r.upstream)
	if wantIn(t, call.Text, "[Page 1]", "[Page 2]"); len(call.Pictures) != 2 {
		t.Errorf("%d pictures went", len(call.Pictures))
	}
}

func TestAQuestionAboutAStoredDocumentGivesItsPassages(t *testing.T) {
	r := newRig(t, blind, vision(false))
	log := append(longText(9000), "FATAL: the disk is full\n"...)
	id := r.send(lendeye.Chat, attaching("app.log", "text/plain", append(log, longText(9000)...))).ok(t, oneDescribed).report.Attachments[0].ID
	got, err := r.engine.Look(t.Context(), lendeye.Question{Files: []lendeye.File{{Path: id}}, Text: "What was fatal?"})
	if err != nil || len(got[0].Told) > 1000 {
		t.Fatalf("got %.2000v, %v", got, err)
	}
	wantIn(t, got[0].Told, "searched", "lines 8999-9003", "FATAL: the disk is full")
}

func TestACutNamesNoCommandToAModelWithoutTools(t *testing.T) {
	r := newRig(t, blind, vision(false))
	told := r.send(lendeye.Chat, attaching("report.txt", "text/plain", longText(8000))).ok(t, oneDescribed).report.Attachments[0].Told
	if wantIn(t, told, "ask the user"); strings.Contains(told, "lendeye describe") {
		t.Errorf("got %.600s", told)
	}
}

func TestALongDocumentIsStoredInChunksAndConvertedAgainIfOneHasGone(t *testing.T) {
	r := newRig(t, blind, vision(false))
	id := r.send(lendeye.Chat, attaching("report.txt", "text/plain", longText(20_000))).ok(t, oneDescribed).report.Attachments[0].ID
	s, chunks := r.openStore(), store.Space{Kind: store.Chunks}
	if n, err := s.Delete(t.Context(), chunks, ""); n < 3 || err != nil {
		t.Fatalf("%d chunks (%v)", n, err)
	}
	if start, err := r.engine.Describe(t.Context(), lendeye.File{Path: id, Pages: "1"}); err != nil || start[0].Fresh {
		t.Errorf("its first part needed more than the start (%v)", err)
	}
	whole, err := r.engine.Describe(t.Context(), lendeye.File{Path: id, Pages: "1-"})
	if n := strings.Count(whole[0].Told, "of the long report"); n != 20_000 || err != nil {
		t.Errorf("%d lines (%v)", n, err)
	}
	if _, err := r.engine.Admin().Forget(t.Context(), id); err != nil {
		t.Fatal(err)
	}
	if left, _ := s.List(t.Context(), chunks, ""); len(left) > 0 {
		t.Errorf("%d chunks were not forgotten", len(left))
	}
}
