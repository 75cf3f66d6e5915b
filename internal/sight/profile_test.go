package sight

import (
	"log/slog"
	"reflect"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// newProfiles returns profiles and a target with a setting for vision, which can call nothing.
func newProfiles(t *testing.T, vision *bool) (*Profiles, upstream.Target) {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	s, err := store.Open(store.Options{URL: store.InMemory})
	if err != nil {
		t.Fatal(err)
	}
	tasks := task.NewGroup(log)
	t.Cleanup(func() {
		tasks.Close()
		s.Close()
	})
	registry, err := upstream.New(nil, time.Now).With(config.Config{Providers: map[string]config.Provider{
		"main": {BaseURL: "https://main.test/v1", APIKey: "key", Wire: "chat", Abilities: config.Abilities{Vision: vision}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	targets, err := registry.Lookup("main/m")
	if err != nil {
		t.Fatal(err)
	}
	return New(t.Context(), Options{Store: s, Catalog: catalog.Open(catalog.Options{Offline: true}), Tasks: tasks, Logger: log, Now: time.Now}), targets[0]
}

func TestASettingOutranksAProofAndDoubtOutranksNothing(t *testing.T) {
	for name, test := range map[string]struct {
		vision   *bool
		findings []Verdict
		verdict  Verdict
		source   Source
	}{
		"nothing known":             {nil, nil, Unknown, FromNowhere},
		"a canary in doubt":         {nil, []Verdict{Unknown}, Unknown, FromNowhere},
		"a proof":                   {nil, []Verdict{Blind}, Blind, FromProof},
		"a proof, and then doubt":   {nil, []Verdict{Sees, Unknown}, Sees, FromProof},
		"a later proof":             {nil, []Verdict{Sees, Unreliable}, Unreliable, FromProof},
		"a setting against a proof": {new(true), []Verdict{Blind}, Sees, FromSetting},
	} {
		ps, target := newProfiles(t, test.vision)
		for _, v := range test.findings {
			ps.record(t.Context(), target, finding{verdict: v})
		}
		if p := ps.Profile(target); p.Verdict != test.verdict || p.Source != test.source {
			t.Errorf("%s: %s from %s", name, p.Verdict, p.Source)
		}
	}
}

func TestLessonsOnlyTightenAndHoldForOneModel(t *testing.T) {
	ps, target := newProfiles(t, nil)
	for _, most := range []int{4, 8} {
		ps.Learn(t.Context(), target, Lessons{Limits: catalog.Limits{MaxPictures: most}})
	}
	own, other := ps.Profile(target).EffectiveLimits(), ps.Profile(target.With("other")).EffectiveLimits()
	if own.MaxPictures != 4 || other.MaxPictures == 4 {
		t.Errorf("%d pictures, and %d for another model", own.MaxPictures, other.MaxPictures)
	}
}

func TestAddingLessonsLosesNoField(t *testing.T) {
	all := Lessons{
		Limits: catalog.Limits{MaxPictures: 1}, Move: true, Flatten: true, NoPDF: true, NoAudio: true, NoVideo: true,
		Redraw: []string{"a"}, Refused: []string{"b"}, StaleThinking: []uint64{1}, Translation: translate.Lessons{MaxOutput: 1},
		Flagged: []string{"c"}, Heard: []Heard{{Key: "d"}}, Lifted: []uint64{2}, Tidy: wire.Tidy{Order: true}, Cuts: []Cut{{Count: 1}},
	}
	for _, sum := range []Lessons{all.Add(Lessons{}), Lessons{}.Add(all)} {
		for field, value := range reflect.ValueOf(sum).Fields() {
			if value.IsZero() && !field.Anonymous {
				t.Errorf("%s is lost, or not set by this test", field.Name)
			}
		}
	}
}

func TestABlindThatOverturnedASeesIsCheckedEverMoreRarely(t *testing.T) {
	overturned := time.Now()
	for age, wait := range map[time.Duration]time.Duration{0: firstRecheck, time.Minute: 3 * time.Minute, time.Hour: 3 * time.Hour} {
		p := Proof{Verdict: Blind, Overturned: overturned, At: overturned.Add(age)}
		if p.recheckDue(p.At.Add(wait-1)) || !p.recheckDue(p.At.Add(wait)) {
			t.Errorf("at the age of %v it is due after %v", age, p.recheckAt().Sub(p.At))
		}
	}
	if (Proof{Verdict: Blind}).recheckDue(overturned) {
		t.Error("one that never saw is checked again")
	}
}
