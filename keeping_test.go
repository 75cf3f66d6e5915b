package lendeye_test

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
)

func TestAForgottenPictureIsReadAgainAlsoByAnotherProcess(t *testing.T) {
	r := newRig(t, blind, vision(false))
	id := r.send(lendeye.Chat, showing(shot(1))).report.Attachments[0].ID
	if n, err := r.open().Admin().Forget(t.Context(), id); n != 1 || err != nil {
		t.Fatal(n, err)
	}
	r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed)
	wantCalls(t, r.eye, fake.Reading, 2)
	if stored, err := r.engine.Admin().Stored(t.Context(), id); err != nil || !stored[0].Original || stored[0].Told != fake.Shows(shot(1)) {
		t.Errorf("stored: %+v, %v", stored, err)
	}
}

func TestOriginalsAreKeptOnlyAsTheSettingsAllow(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*lendeye.Config){
		"none":    func(c *lendeye.Config) { c.KeepOriginals = new(false) },
		"an hour": func(c *lendeye.Config) { c.OriginalsRetention = lendeye.Duration(time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, vision(false), change)
			id := r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed).report.Attachments[0].ID
			r.skip(2 * time.Hour)
			if stored, err := r.engine.Admin().Stored(t.Context(), id); err != nil || stored[0].Original || stored[0].Fate != lendeye.Described {
				t.Errorf("stored: %+v, %v", stored, err)
			}
			if _, err := r.engine.Look(t.Context(), lendeye.Question{Files: []lendeye.File{{Path: id}}, Text: "Which colour?"}); !errors.Is(err, lendeye.ErrNoOriginal) {
				t.Errorf("a closer look gave %v", err)
			}
		})
	}
}

func TestAnOriginalThatHasGoneIsKeptAgainWhenItIsSentAgain(t *testing.T) {
	r := newRig(t, fake.Model{}, vision(true), func(c *lendeye.Config) { c.OriginalsRetention = lendeye.Duration(time.Hour) })
	id := r.send(lendeye.Chat, showing(shot(1))).report.Attachments[0].ID
	for how, lose := range map[string]func(){
		"expired":             func() { r.skip(2 * time.Hour) },
		"forgotten elsewhere": func() { _, _ = r.open().Admin().Forget(t.Context(), id) },
	} {
		r.skip(2 * time.Minute)
		lose()
		if _, _, err := r.engine.Admin().Preview(t.Context(), id); err == nil {
			t.Fatalf("%s, it is still there", how)
		}
		r.send(lendeye.Chat, showing(shot(1))).ok(t, oneInlined)
		if _, _, err := r.engine.Admin().Preview(t.Context(), id); err != nil {
			t.Errorf("%s and sent again: %v", how, err)
		}
	}
}

func TestANewRetentionReachesEarlierOriginals(t *testing.T) {
	r := newRig(t, blind, vision(false))
	id := r.send(lendeye.Chat, showing(shot(1))).report.Attachments[0].ID
	r.skip(2 * time.Hour)
	r.options.Config.OriginalsRetention = lendeye.Duration(time.Hour)
	if err := r.engine.Reconfigure(r.options.Config); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the original is gone", func() bool {
		_, _, err := r.engine.Admin().Preview(t.Context(), id)
		return errors.Is(err, lendeye.ErrNoOriginal)
	})
}

func TestAForgottenPicturesURLIsFetchedAgain(t *testing.T) {
	r := newRig(t, blind, vision(false), allowPrivate)
	var downloads atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(shot(int(downloads.Add(1)))) }))
	defer server.Close()
	id := r.send(lendeye.Chat, fake.User(fake.ImageURL(server.URL))).report.Attachments[0].ID
	if _, err := r.engine.Admin().Forget(t.Context(), id); err != nil {
		t.Fatal(err)
	}
	r.send(lendeye.Chat, fake.User(fake.ImageURL(server.URL))).ok(t, oneDescribed)
	wantIn(t, lastTurn(t, r.upstream).Text, fake.Shows(shot(2)))
}

func TestAnAnswerAboutSeveralPicturesIsForgottenWithAnyOfThem(t *testing.T) {
	r := newRig(t, blind, vision(false))
	attachments := r.send(lendeye.Chat, showing(shot(1), shot(2), shot(3))).report.Attachments
	r.eye.Reset()
	for _, step := range []struct{ forget, calls int }{{2, 1}, {2, 1}, {1, 2}, {0, 3}} {
		_, _ = r.engine.Admin().Forget(t.Context(), attachments[step.forget].ID) // the third is gone by its second time
		if _, err := r.engine.Look(t.Context(), lendeye.Question{Files: []lendeye.File{{Data: shot(1)}, {Data: shot(2)}}, Text: "What changed?"}); err != nil {
			t.Fatal(err)
		}
		wantCalls(t, r.eye, fake.Reading, step.calls)
	}
	if stored, err := r.engine.Admin().Stored(t.Context(), ""); len(stored) != 2 || err != nil {
		t.Errorf("stored: %+v, %v", stored, err)
	}
}

func TestWhileTheStoreIsAwayAnIDIsFoundInMemoryOrSaysWhyNot(t *testing.T) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	closed.Close()
	r := newRig(t, blind, vision(false), func(c *lendeye.Config) { c.Store = "valkey://" + closed.Addr().String() })
	id := r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed).report.Attachments[0].ID
	got, err := r.engine.Describe(t.Context(), lendeye.File{Path: id}, lendeye.File{Path: "att_" + strings.Repeat("0", 12)})
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, got[0].Told, fake.Shows(shot(1)))
	wantIn(t, got[1].Told, "store is away")
}
