package models_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
	"github.com/lendeye/lendeye/internal/wire"
)

type providers = map[string]lendeye.Provider

func TestOnLlamaCpp(t *testing.T) {
	t.Parallel()
	testModels(t, wire.Chat, startBlind(t)+"/v1", startEye(t)+"/v1")
}

func TestOnOllama(t *testing.T) {
	t.Parallel()
	ollama := startOllama(t)
	testModels(t, wire.Ollama, ollama, ollama)
}

// testModels takes the base URLs of the models "blind" and "eye".
func testModels(t *testing.T, w wire.Name, blind, eye string) {
	// These models often repeat themselves up to the cap, which takes minutes unless that is low.
	capped := func(tokens int) lendeye.Model {
		return lendeye.Model{Body: fmt.Appendf(nil, `{"max_tokens":%d,"options":{"num_predict":%[1]d}}`, tokens)}
	}
	brief := map[string]lendeye.Model{"blind": capped(24), "eye": capped(200)}
	at := func(address string) lendeye.Provider {
		return lendeye.Provider{BaseURL: address, Wire: lendeye.Wire(w), Models: brief}
	}
	unlisted := func(address string) lendeye.Provider {
		origin, versioned := strings.CutSuffix(address, "/v1")
		if address = startGateway(t, origin).URL; versioned {
			address += "/v1"
		}
		return at(address)
	}
	listed, hidden := providers{"a": at(blind), "b": at(eye)}, providers{"a": unlisted(blind), "b": unlisted(eye)}
	named, none := lendeye.Eyes{Models: []string{"b/eye"}}, lendeye.Eyes{Models: []string{}}
	withEye := open(t, hidden, named)

	t.Run("a picture that the server refuses is repaired, and one that it drops is described", func(t *testing.T) {
		refuses, provider := w != wire.Ollama, hidden["a"]
		if refuses {
			provider.Vision = new(true) // or the canary would find it out first
		}
		x := send(t, open(t, providers{"a": provider}, none), w, "a/blind", aboutParcel())
		if x.want(t, lendeye.Described); refuses && len(x.Repairs) == 0 {
			t.Error("there was no repair")
		}
	})

	t.Run("a document that overflows the window is shortened", func(t *testing.T) {
		var ledger strings.Builder
		for i := range 2000 {
			fmt.Fprintf(&ledger, "Parcel %d left the harbour.\n", i)
		}
		got := sendFile(t, open(t, listed, none), "ledger.txt", "text/plain", []byte(ledger.String()))
		if !strings.Contains(got.Told, "Parcel 1 ") || strings.Contains(got.Told, "Parcel 1000 ") {
			t.Errorf("the model got %d bytes: %.300s", len(got.Told), got.Told)
		}
	})

	t.Run("the canary calls only the blind model blind", func(t *testing.T) {
		probe := func(ref string) (lendeye.Verdict, error) {
			got, err := withEye.Admin().Probe(t.Context(), lendeye.Ref{Model: ref})
			t.Logf("%s: %s, %v", ref, got.Verdict, err)
			return got.Verdict, err
		}
		if got, _ := probe("a/blind"); got != lendeye.Blind {
			t.Error("the blind model was not found out")
		}
		if got, err := probe("b/eye"); got != lendeye.Sees && !strings.Contains(fmt.Sprint(err), "charged for, but the answer was wrong") {
			t.Error("the eye neither saw nor misnamed the colours")
		}
	})

	t.Run("the model that sees gets the picture", func(t *testing.T) {
		x := send(t, open(t, listed, none), w, "b/eye", aboutParcel())
		if x.want(t, lendeye.Inlined); !strings.Contains(x.answer.Text, number) {
			t.Errorf("it did not read %s", number)
		}
	})

	t.Run("the blind model gets the eye's reading", func(t *testing.T) {
		vouched := listed["b"]
		vouched.Vision = new(true)
		engine := open(t, providers{"a": listed["a"], "b": vouched}, lendeye.Eyes{Models: named.Models, OCR: new(false)})
		got := send(t, engine, w, "a/blind", aboutParcel()).want(t, lendeye.Described)
		if t.Log(got.Told); got.By != "b/eye" || !strings.Contains(got.Told, number) {
			t.Errorf("%s did not read %s", got.By, number)
		}
	})

	t.Run("the eye's inventions do not beat local OCR", func(t *testing.T) {
		alone := open(t, listed, none)
		for _, kind := range []sample.Kind{sample.Terminal, sample.Table} {
			s := sample.New(kind, 1)
			recall := func(engine *lendeye.Engine) float64 {
				got, err := engine.Describe(t.Context(), lendeye.File{Data: s.PNG})
				if err != nil {
					t.Fatal(err)
				}
				share := sample.Recall(s.Text, got[0].Told)
				t.Logf("%s: %s has %.0f%% of the words", kind, got[0].By, 100*share)
				return share
			}
			if recall(withEye) < 0.9*recall(alone) {
				t.Errorf("%s: the eye made the reading worse", kind)
			}
		}
	})
}

// sendFile gives the model "a/blind" a file, which has to reach it as a reading.
func sendFile(t *testing.T, engine *lendeye.Engine, name, mediaType string, data []byte) lendeye.Outcome {
	t.Helper()
	return send(t, engine, wire.Chat, "a/blind", fake.User(fake.File(name, mediaType, data), fake.Text(question))).want(t, lendeye.Described)
}

func TestWhisperTranscribesForTheBlindModel(t *testing.T) {
	t.Parallel()
	port, whisper := freePort(t), installed(t, "weights/whisper-tiny")
	ears := serve(t, port, "/health", nil, installed(t, "torch/bin/transformers"), "serve", "--host", "127.0.0.1", "--port", port, "--device", "cpu")
	engine := open(t, providers{"a": {BaseURL: startBlind(t) + "/v1"}, "ears": {BaseURL: ears + "/v1"}}, lendeye.Eyes{Transcriber: "ears/" + whisper})
	for _, format := range []string{"mp3", "ogg"} {
		speech := output(t, nil, "ffmpeg", "-f", "lavfi", "-i", "flite=voice=slt:text=The yellow parcel is in the kitchen", "-f", format, "-")
		got := sendFile(t, engine, "note."+format, "audio/"+format, speech)
		if t.Log(got.Told); !strings.Contains(got.Told, "in the kitchen") {
			t.Errorf("%s: the words are missing", format)
		}
	}
}

// With greedy sampling, the same prompt gives the same answer.
func TestOurTranslationGivesWhatLlamaCppsOwnDoes(t *testing.T) {
	t.Parallel()
	address := startLlama(t, "blind", blindWeights, "--n-predict", "24", "--no-cache-prompt") + "/v1"
	engine := open(t, providers{"own": {BaseURL: address}, "ours": {BaseURL: address, Wires: []lendeye.Wire{lendeye.Chat}}}, lendeye.Eyes{Models: []string{}})
	for name, turns := range map[string][]fake.Option{
		"a question": {fake.System("Answer in one sentence."), fake.User(fake.Text("What is the capital of France?"))},
		"a history":  {fake.User(fake.Text("My name is Ada.")), fake.Assistant(fake.Text("Hello!")), fake.User(fake.Text("What is my name?"))},
		"a picture":  {aboutParcel()},
	} {
		for _, w := range []wire.Name{wire.Messages, wire.Responses} {
			for _, options := range [][]fake.Option{turns, append(slices.Clone(turns), fake.Stream())} {
				own, ours := send(t, engine, w, "own/blind", options...), send(t, engine, w, "ours/blind", options...)
				t.Logf("%s on %s: %d tokens in, %q", name, w, ours.answer.Usage.Input, ours.answer.Text)
				if own.Status != http.StatusOK || own.TranslatedTo != "" || ours.TranslatedTo != lendeye.Chat || ours.answer.Text == "" ||
					ours.answer.Text != own.answer.Text || ours.answer.Usage != own.answer.Usage {
					t.Errorf("%s on %s:\nits own %d %+v\nours    %d %+v", name, w, own.Status, own.answer, ours.Status, ours.answer)
				}
			}
		}
	}
}
