package lendeye_test

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/video/videotest"
)

// stubVideo is an MP4 by its first bytes, and holds nothing but a mark that tells it from others.
func stubVideo(mark string) fake.Option {
	return attaching("clip.mp4", "video/mp4", []byte("\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom"+mark))
}

func abilities(a lendeye.Abilities) func(*lendeye.Config) {
	return mainProvider(lendeye.Provider{Abilities: a})
}

func (r *rig) installFFmpeg() {
	r.options = r.options.WithFFmpeg("ffmpeg")
	r.restart()
}

func TestVideoGoesAsItIsUnlessTheModelIsKnownNotToTakeIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		wire  lendeye.Wire
		model fake.Model
		set   lendeye.Abilities
		sent  bool
	}{
		"sighted":            {lendeye.Chat, fake.Model{}, vouched, true},
		"unknown":            {lendeye.Gemini, fake.Model{}, lendeye.Abilities{}, true},
		"video, no pictures": {lendeye.Chat, fake.Model{}, lendeye.Abilities{Vision: new(false), Video: new(true)}, true},
		"set not to":         {lendeye.Chat, fake.Model{}, lendeye.Abilities{Vision: new(true), Video: new(false)}, false},
		"proved blind":       {lendeye.Chat, blind, lendeye.Abilities{}, false},
		"no standard part":   {lendeye.Responses, fake.Model{}, vouched, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.model, abilities(c.set))
			if c.sent {
				r.send(c.wire, stubVideo("")).ok(t, oneInlined)
			} else {
				r.send(c.wire, stubVideo("")).ok(t, oneNoted)
				wantIn(t, lastTurn(t, r.upstream).Text, "is not installed", "brew install ffmpeg")
			}
			wantCalls(t, r.upstream, fake.Turn, 1)
		})
	}
}

// sendVideoURLs sends Chat's own parts for video.
func (r *rig) sendVideoURLs(urls ...string) exchange {
	parts := []string{`{"type":"text","text":"What happens?"}`}
	for _, url := range urls {
		parts = append(parts, `{"type":"video_url","video_url":{"url":"`+url+`"}}`)
	}
	body := `{"model":"m","messages":[{"role":"user","content":[` + strings.Join(parts, ",") + `]}]}`
	return r.post(r.t.Context(), upstream+"/v1/chat/completions", lendeye.Chat, []byte(body), nil)
}

func TestARequestWithVideoThatIsTakenIsLeftAlone(t *testing.T) {
	r := newRig(t, fake.Model{}, vision(true))
	x := r.sendVideoURLs("data:video/mp4;base64,AAAAGGZ0eXBtcDQyAAAAAG1wNDJpc29t", "https://videos.test/a.mp4").ok(t, "inlined=2, described=0, noted=0")
	if !bytes.Equal(lastTurn(t, r.upstream).Body, x.sent) {
		t.Error("the request was changed")
	}
}

func TestAPartForVideoThatFewServersKnowIsSentIfTheClientOrASettingSaysSo(t *testing.T) {
	const clip = "AAAAGGZ0eXBtcDQyAAAAAG1wNDJpc29t"
	for _, c := range []struct {
		wire             lendeye.Wire
		path, list, part string
	}{
		{lendeye.Responses, "/v1/responses", `"input"`, `{"type":"input_video","video_url":"data:video/mp4;base64,` + clip + `"}`},
		{lendeye.Messages, "/v1/messages", `"max_tokens":9,"messages"`, `{"type":"video","source":{"type":"base64","media_type":"video/mp4","data":"` + clip + `"}}`},
	} {
		t.Run(c.path+" from the client", func(t *testing.T) {
			r := newRig(t, fake.Model{}, vision(true)) // the fake refuses both parts
			body := []byte(`{"model":"m",` + c.list + `:[{"role":"user","content":[` + c.part + `]}]}`)
			r.post(t.Context(), upstream+c.path, c.wire, body, nil).ok(t, oneNoted)
			if calls := r.upstream.Calls(fake.Turn); len(calls) != 2 || !bytes.Equal(calls[0].Body, body) {
				t.Errorf("%s: the part was not tried once as it came, in %d calls", c.wire, len(calls))
			}
		})
		t.Run(c.path+" by a setting", func(t *testing.T) {
			r := newRig(t, fake.Model{}, abilities(lendeye.Abilities{Vision: new(true), Video: new(true)}))
			r.send(c.wire, stubVideo("")).ok(t, oneNoted)
			wantIn(t, string(r.upstream.Calls(fake.Turn)[0].Body), c.part)
		})
	}
}

func TestARefusalOfVideoIsRememberedForAllVideoOnlyIfItMeansThat(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		message string
		takes   *bool
		all     bool
	}{
		{"Message content parts of type 'video_url' are not supported.", new(true), true},
		{"Invalid value: 'video_url'. Supported values are: 'text' and 'image_url'.", nil, true},
		{"unknown variant `video_url`, expected `text` or `image_url`", nil, true},
		{"At most 0 video(s) may be provided in one prompt.", nil, true},
		{"unsupported content[].type", nil, true},
		{"Request contains an invalid argument.", new(true), false},
		{"The video file is too long.", nil, false},
		{"This model does not support video/x-flv.", nil, false},
	} {
		t.Run(c.message, func(t *testing.T) {
			r := newRig(t, fake.Model{}, abilities(lendeye.Abilities{Vision: new(true), Video: c.takes}))
			r.upstream.Script = func(call fake.Call) *fake.Reply {
				if call.Files > 0 {
					return new(refusing(400, c.message))
				}
				return nil
			}
			r.send(lendeye.Chat, stubVideo("one")).ok(t, oneNoted)
			r.send(lendeye.Chat, stubVideo("one")).ok(t, oneNoted)
			wantCalls(t, r.upstream, fake.Turn, 3)
			r.send(lendeye.Chat, stubVideo("two")).ok(t, oneNoted)
			if all := len(r.upstream.Calls(fake.Turn)) == 4; all != c.all {
				t.Errorf("remembered for all video: %t", all)
			}
		})
	}
}

func TestAModelThatSeesGetsAVideosFramesAndTranscriptTheSameEveryTurn(t *testing.T) {
	r := newRig(t, fake.Model{}, vision(true), func(c *lendeye.Config) { c.Eyes.Transcriber = "eyes/whisper" })
	red, blue := fake.PNG(96, 64, 0xff0000), fake.PNG(96, 64, 0x0000ff)
	turn := attaching("demo.mp4", "video/mp4", videotest.Make(t, "demo.mp4", videotest.Slides+"-f lavfi -i sine=d=3"+videotest.H264, red, red, blue))
	r.eye.Script = answering(fake.Transcription, fake.Reply{Text: "Now it turns blue."})
	r.installFFmpeg()
	r.send(lendeye.Responses, turn).ok(t, oneDescribed)
	first := lastTurn(t, r.upstream)
	wantIn(t, first.Text, "0:03 long", "frame at 0:00", "frame at 0:02", "the video's sound", "Now it turns blue.")
	if len(first.Pictures) != 2 {
		t.Errorf("%d frames were inlined, want 2", len(first.Pictures))
	}
	r.restart()
	r.send(lendeye.Responses, turn).ok(t, oneDescribed)
	wantCalls(t, r.eye, fake.Transcription, 1)
	if !bytes.Equal(lastTurn(t, r.upstream).Body, first.Body) {
		t.Error("the replay differs")
	}
}

func TestAVideoIsToldAsDifferencesAndASecondLookAsksForAMoment(t *testing.T) {
	r, page := newPageRig(t, blind, chooseEyes)
	before, was := page.PNG(), page.Total
	page.Total = "$101.50"
	data := videotest.Make(t, "demo.mp4", videotest.Slides+"-vf crop=trunc(iw/2)*2:trunc(ih/2)*2"+videotest.H264, before, page.PNG())
	r.installFFmpeg()
	look := func(f lendeye.File) (lendeye.Outcome, error) {
		got, err := r.engine.Look(t.Context(), lendeye.Question{Files: []lendeye.File{f}, Tools: lendeye.Tools{UnderstandMedia: "look"}})
		return append(got, lendeye.Outcome{})[0], err
	}
	all, _ := look(lendeye.File{Data: data})
	wantIn(t, all.Told, "frame at 0:01", `"`+was+`" -> "$101.50"`, "It is silent", `call look with source "`+all.ID+`" and pages`)
	if n := strings.Count(all.Told, "[Measured"); n != 1 {
		t.Errorf("%d frames were told whole, want 1", n)
	}
	moment, _ := look(lendeye.File{Path: all.ID, Pages: "0:01.5"})
	wantIn(t, moment.Told, "frame at 0:01.5", "Plan and alerts", "$101.50")
	wantNotIn(t, moment.Told, was)
	late, _ := look(lendeye.File{Path: all.ID, Pages: "1:05"})
	wantIn(t, late.Told, "there is no 1:05 in it: the video ends at 0:02")
	if _, err := look(lendeye.File{Path: all.ID, Pages: "soon"}); !errors.Is(err, lendeye.ErrInvalid) {
		t.Errorf("a time that is none: %v", err)
	}
}

func TestAVideosURLIsFetchedForAModelThatDoesNotTakeIt(t *testing.T) {
	r := newRig(t, fake.Model{}, abilities(lendeye.Abilities{Vision: new(true), Video: new(false)}),
		func(c *lendeye.Config) { c.AllowPrivateURLs = true })
	files := map[string][]byte{
		"/clip":   videotest.Make(t, "clip.mp4", videotest.Slides+videotest.H264, shot(1)),
		"/player": []byte("<!doctype html><h1>Watch</h1>"),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { _, _ = w.Write(files[req.URL.Path]) }))
	defer server.Close()
	r.installFFmpeg()
	r.sendVideoURLs(server.URL+"/clip", server.URL+"/player").ok(t, "inlined=0, described=1, noted=1")
	wantIn(t, lastTurn(t, r.upstream).Text, "no change was found", "frame at 0:00", "does not lead to a video file")
}

func TestAVideosContainerWithOnlySoundGivesItsTranscript(t *testing.T) {
	r := newRig(t, blind, func(c *lendeye.Config) { c.Eyes.Transcriber = "eyes/whisper" })
	r.eye.Script = answering(fake.Transcription, fake.Reply{Text: "Call me back."})
	r.installFFmpeg()
	for _, name := range []string{"memo.mka", "memo.mov", "memo.wma"} {
		told := r.tell(videotest.Make(t, name, "-f lavfi -i sine=d=1")).Told
		wantIn(t, told, "It has no picture", "Call me back.")
		wantNotIn(t, told, "frame")
	}
	r.send(lendeye.Chat, attaching("quiet.mka", "audio/x-matroska", videotest.Make(t, "quiet.mka", "-f lavfi -i anullsrc -t 1"))).ok(t, oneNoted)
	wantIn(t, lastTurn(t, r.upstream).Text, "all silence")
}
