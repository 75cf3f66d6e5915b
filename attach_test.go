package lendeye_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

func workspace(dir string) func(*lendeye.Config) {
	return func(c *lendeye.Config) { c.Workspace = dir }
}

// deliver sends a message that Attach made, as an SDK would.
func (r *rig) deliver(w lendeye.Wire, m lendeye.Message) fake.Call {
	r.t.Helper()
	path, _ := fake.Request(string(w), "m", hello)
	list := map[lendeye.Wire]string{lendeye.Responses: `"model":"m","input"`, lendeye.Gemini: `"contents"`, lendeye.Messages: `"model":"m","max_tokens":9,"messages"`}[w]
	if list == "" {
		list = `"model":"m","stream":false,"messages"`
	}
	if x := r.post(r.t.Context(), upstream+path, w, fmt.Appendf(nil, "{%s:[%s]}", list, m.JSON), nil); x.status != 200 {
		r.t.Fatal(x.status, x.body)
	}
	return lastTurn(r.t, r.upstream)
}

func fates(outcomes []lendeye.Outcome) string { return lendeye.Report{Attachments: outcomes}.Summary() }

func TestAttachMakesAMessageThatEachWireAccepts(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	writeFile(t, dir, "my shot.png", fake.PNG(2100, 300, 1))
	writeFile(t, dir, "notes.md", []byte("Buy bolts."))
	secret := writeFile(t, outside, "secret.txt", []byte("top secret"))
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, fake.Model{}, vision(true), workspace(dir))
		m, err := r.engine.Attach(t.Context(), lendeye.Draft{Text: "Compare.", To: lendeye.Ref{Wire: w}, Files: []lendeye.File{
			{Path: `my\ shot.png`}, {Path: "notes.md"}, {Name: "pasted.png", Data: shot(2)}, {Path: "absent.png"}, {Path: secret},
		}})
		if got := fates(m.Attachments); err != nil || got != "inlined=2, described=1, noted=2" {
			t.Fatal(got, err)
		}
		call := r.deliver(w, m)
		if call.Pictures[0].Width != 2000 || !bytes.Equal(call.Pictures[1].Data, shot(2)) {
			t.Errorf("the first picture is %d wide", call.Pictures[0].Width)
		}
		wantIn(t, call.Text, "Compare.", "my shot.png", "2100x300", "shown at 2000x", "Buy bolts.", "pasted.png", "no such file", "outside the workspace")
		wantNotIn(t, call.Text, "top secret", "read_file")
	})
}

func TestAttachInlinesSixteenPicturesAndDescribesTheRest(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, fake.Model{}, workspace(dir))
	draft := lendeye.Draft{Tools: lendeye.Tools{ReadFile: "read_file"}}
	for i := range 18 {
		draft.Files = append(draft.Files, lendeye.File{Path: writeFile(t, dir, fmt.Sprint(i, ".png"), shot(i))})
	}
	m, err := r.engine.Attach(t.Context(), draft)
	if got := fates(m.Attachments); err != nil || got != "inlined=16, described=2, noted=0" {
		t.Fatal(got, err)
	}
	wantIn(t, m.Attachments[17].Told, "17.png", fake.Shows(shot(17)), "call read_file")

	draft.Files = slices.Repeat(draft.Files[:1], 65)
	if _, err := r.engine.Attach(t.Context(), draft); !errors.Is(err, lendeye.ErrInvalid) {
		t.Errorf("65 files gave %v", err)
	}
}

func TestAttachNeverOvershootsSixteenMebibytes(t *testing.T) {
	r := newRig(t, fake.Model{})
	big := lendeye.File{Data: fake.Noisy(1000, 1000, 1)} // 4 MB of base64
	m, err := r.engine.Attach(t.Context(), lendeye.Draft{Files: slices.Repeat([]lendeye.File{big}, 5)})
	if got := fates(m.Attachments); err != nil || got != "inlined=4, described=1, noted=0" {
		t.Fatal(got, err)
	}
}

func TestAttachForABlindModelDescribesAndNamesNoToolThatWouldNotHelp(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, blind, vision(false), workspace(dir))
	m, err := r.engine.Attach(t.Context(), lendeye.Draft{
		To: lendeye.Ref{Model: "main/m"}, Files: []lendeye.File{{Path: writeFile(t, dir, "a.png", shot(1))}}, Tools: lendeye.Tools{ReadFile: "read_file"},
	})
	if err != nil {
		t.Fatal(err)
	}
	text := r.deliver(lendeye.Chat, m).Text
	wantIn(t, text, fake.Shows(shot(1)), "a.png", "96x64")
	wantNotIn(t, text, "read_file")
}

func TestWhereOnlyANoteWillGoOnlyTheHeaderIsRead(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, blind, vision(false), chooseEyes, workspace(dir))
	huge := writeFile(t, dir, "huge.txt", longText(1000))
	if err := os.Truncate(huge, 1<<32); err != nil {
		t.Fatal(err)
	}
	m, err := r.engine.Attach(t.Context(), lendeye.Draft{To: lendeye.Ref{Model: "main/m"}, Files: []lendeye.File{{Path: writeFile(t, dir, "a.png", shot(1))}, {Path: huge}}})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"96x64", "64 MiB"} {
		got := m.Attachments[i]
		wantIn(t, got.Told, want)
		if got.Fate != lendeye.Noted || got.ID != "" { // an id takes every byte
			t.Errorf("got %+v", got)
		}
	}
}

func TestAConversationReplaysItsFilesAsTheyWereAndCanChangeModel(t *testing.T) {
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		dir := t.TempDir()
		r := newRig(t, fake.Model{}, workspace(dir), mainProvider(lendeye.Provider{Wire: w, APIKey: "main-key", Models: map[string]lendeye.Model{
			"m": {ContextWindow: 8000, Price: &lendeye.Price{Input: 1, Output: 2}},
		}}))
		r.upstream.Models["blind"] = blind
		chat := r.engine.NewConversation()
		var streamed strings.Builder
		turn := func(model string, files ...lendeye.File) (lendeye.Reply, fake.Call) {
			reply, err := chat.Send(t.Context(), lendeye.Turn{To: lendeye.Ref{Model: model}, Text: "And now?", Files: files, OnText: func(s string) { streamed.WriteString(s) }})
			if err != nil {
				t.Fatal(err)
			}
			return reply, lastTurn(t, r.upstream)
		}
		reply, first := turn("main/m", lendeye.File{Path: writeFile(t, dir, "a.png", shot(1))})
		if reply.Text != "ok" || streamed.String() != "ok" || fates(reply.Attachments) != oneInlined || *reply.Window != 8000 ||
			*reply.Cost != float64(reply.Usage.Input+2*reply.Usage.Output)/1e6 {
			t.Errorf("reply: %+v", reply)
		}
		writeFile(t, dir, "a.png", shot(2))
		if _, second := turn("main/m"); !prefixOf(second).extends(prefixOf(first)) {
			t.Errorf("the history changed from\n%s\nto\n%s", first.Body, second.Body)
		}
		reply, third := turn("main/blind")
		wantIn(t, third.Text, fake.Shows(shot(1)))
		if len(reply.Attachments) != 0 || reply.Cost != nil || reply.Window != nil {
			t.Errorf("reply: %+v", reply)
		}
	})
}

func TestAFailedTurnIsAnErrorAndLeavesNoTrace(t *testing.T) {
	r := newRig(t, fake.Model{}, vision(true))
	r.upstream.Script = func(c fake.Call) *fake.Reply {
		if strings.Contains(c.Text, "doomed") {
			return &fake.Reply{InStream: true, Body: `{"error":{"message":"Overloaded","type":"overloaded_error"}}`}
		}
		return nil
	}
	chat, to := r.engine.NewConversation(), lendeye.Ref{Model: "main/m"}
	reply, err := chat.Send(t.Context(), lendeye.Turn{To: to, Text: "doomed"})
	if _, ok := errors.AsType[*lendeye.Failure](err); !ok || reply.Text != "" {
		t.Errorf("got %q, %v", reply.Text, err)
	}
	if _, err := chat.Send(t.Context(), lendeye.Turn{To: to, Text: "Hello."}); err != nil {
		t.Error(err)
	}
}

func TestAnOrphanThinkTagIsSplitOffOnlyAwayFromVendors(t *testing.T) {
	r := newRig(t, fake.Model{})
	script := answering(fake.Turn, fake.Reply{Text: "hmm</think>\nYes."})
	r.upstream.Script = script
	r.serve(openAI, &fake.Provider{Script: script})
	for base, want := range map[string]string{upstream: "Yes.", openAI + "/v1": "hmm</think>\nYes."} {
		if reply, err := r.engine.NewConversation().Send(t.Context(), lendeye.Turn{To: lendeye.Ref{BaseURL: base, Model: "m"}, Text: "Well?"}); reply.Text != want {
			t.Errorf("%s: got %q, %v", base, reply.Text, err)
		}
	}
}

func TestACloserLookByIDGetsJustTheRegionAndIsStored(t *testing.T) {
	r := newRig(t, blind, vision(false))
	original := fake.Noisy(400, 300, 1)
	id := r.send(lendeye.Chat, showing(original)).report.Attachments[0].ID
	r.eye.Reset()
	q := lendeye.Question{Files: []lendeye.File{{Path: id}}, Text: "Which colour?", Region: image.Rect(100, 50, 300, 150)}
	other := r.open()
	for range 2 {
		got, err := other.Look(t.Context(), q)
		if err != nil {
			t.Fatal(err)
		}
		wantIn(t, got[0].Told, "second-hand", "region [100, 50, 200, 100]", "200x100")
	}
	wantCalls(t, r.eye, fake.Reading, 1)
	call := r.eye.Calls()[0]
	wantIn(t, call.Text, "Which colour?")
	whole, _, _ := image.Decode(bytes.NewReader(original))
	part, _, _ := image.Decode(bytes.NewReader(call.Pictures[0].Data))
	if got, want := fmt.Sprint(part.At(7, 9).RGBA()), fmt.Sprint(whole.At(107, 59).RGBA()); got != want {
		t.Errorf("a pixel is %s, want %s", got, want)
	}

	q.Region = image.Rect(500, 0, 600, 10)
	if _, err := other.Look(t.Context(), q); !errors.Is(err, lendeye.ErrInvalid) || !strings.Contains(err.Error(), "400x300") {
		t.Errorf("a region outside gave %v", err)
	}
}

func TestOCRAloneSaysThatItCouldNotTakeTheQuestion(t *testing.T) {
	r := newRig(t, blind, chooseEyes, withOCR(t))
	got, err := r.engine.Look(t.Context(), lendeye.Question{Files: []lendeye.File{{Data: sample.Text("disk is full")}}, Text: "Why?"})
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, got[0].Told, "disk is full", "could not take the question")
}
