package deliver

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
)

// refused returns the outcome of a request of 12 MB with one picture.
func refused(status int, class refusal.Class) outcome {
	file := prepare.InlinedFile{ID: "att_1", Kind: attachment.Picture, Picture: picture.Info{Format: picture.PNG, Width: 3000, Height: 2000}}
	return outcome{
		refusal:  refusal.Refusal{Status: status, Class: class},
		contents: contents{prepare.Contents{Files: []prepare.InlinedFile{file}}, 12e6},
	}
}

// firstState returns the state after a first attempt.
func firstState(o outcome) state {
	return state{first: o, baseline: o, attempts: 1, repairsLeft: mostRepairs}
}

func (s step) String() string {
	words := []string{[]string{"latest", "first", "resend", "canary", "repair:", "retranslate", "chat", "cut:", "lift"}[s.action]}
	for _, o := range s.options {
		words = append(words, o.name+",")
	}
	for name, set := range map[string]bool{"learn": s.learn, "give up": s.giveUp, "recheck": s.recheck} {
		if set {
			words = append(words, "and "+name)
		}
	}
	return strings.TrimSuffix(strings.Join(slices.Compact(words), " "), ",")
}

func TestWhatFollowsTheFirstAttempt(t *testing.T) {
	canary := func(v sight.Verdict) func(*state) {
		return func(s *state) { s.canary = &canaryResult{profile: sight.Profile{Verdict: v, Source: sight.FromProof}} }
	}
	tooMuchOutput := refused(400, refusal.Unknown)
	tooMuchOutput.errorBody = "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"
	const general = "move, convert and shrink, describe"
	for name, test := range map[string]struct {
		outcome outcome
		change  func(*state)
		want    string
	}{
		"a success":                       {outcome{}, nil, "latest"},
		"no answer":                       {outcome{unanswered: true}, nil, "latest"},
		"a bad key":                       {refused(401, refusal.Auth), nil, "latest"},
		"a rate limit":                    {refused(429, refusal.RateLimit), nil, "latest"},
		"a 413":                           {refused(413, refusal.RequestTooLarge), nil, "repair: shrink the request, " + general},
		"a 413 without attachments":       {refused(413, refusal.RequestTooLarge), func(s *state) { s.noRepairs = true }, "latest"},
		"a 413 that nothing helped":       {refused(413, refusal.RequestTooLarge), func(s *state) { s.unrepairable = true }, "latest"},
		"a 413 that no repair changes":    {refused(413, refusal.RequestTooLarge), func(s *state) { s.stuck = true }, "latest"},
		"a 413 with no repairs left":      {refused(413, refusal.RequestTooLarge), func(s *state) { s.repairsLeft = 0 }, "latest"},
		"a 413 with one repair left":      {refused(413, refusal.RequestTooLarge), func(s *state) { s.repairsLeft = 1 }, "repair: describe"},
		"a format":                        {refused(400, refusal.PictureFormat), nil, "repair: convert, move, convert and shrink, describe the newest, describe"},
		"talk of blindness":               {refused(400, refusal.ModelBlind), nil, "canary"},
		"blindness, proven":               {refused(400, refusal.ModelBlind), canary(sight.Blind), "repair: describe"},
		"blindness, contradicted":         {refused(400, refusal.ModelBlind), canary(sight.Sees), "repair: " + general},
		"a vague 400":                     {refused(400, refusal.Unknown), nil, "canary"},
		"a vague 400 from one that sees":  {refused(400, refusal.Unknown), canary(sight.Sees), "repair: tidy, move, convert and shrink, shrink, describe the oldest, describe"},
		"a vague 404":                     {refused(404, refusal.Unknown), nil, "canary"},
		"a vague 404 on trial":            {refused(404, refusal.Unknown), func(s *state) { s.onTrial, s.noRepairs = true, true }, "chat"},
		"a vague 404 on Chat too":         {refused(404, refusal.Unknown), func(s *state) { s.secondWire = true }, "latest"},
		"an unknown model on trial":       {refused(404, refusal.ModelNotFound), func(s *state) { s.onTrial = true }, "latest"},
		"an output limit":                 {tooMuchOutput, func(s *state) { s.retranslationsLeft, s.noRepairs = 1, true }, "retranslate"},
		"an output limit, untranslated":   {tooMuchOutput, func(s *state) { s.noRepairs = true }, "latest"},
		"a vague 500":                     {refused(500, refusal.Unknown), nil, "resend"},
		"a vague 500 again":               {refused(500, refusal.Unknown), func(s *state) { s.resent = true }, "canary"},
		"a vague 500, and another target": {refused(500, refusal.Unknown), func(s *state) { s.another = true }, "latest and recheck"},
	} {
		s := firstState(test.outcome)
		if test.change != nil {
			test.change(&s)
		}
		if got := fmt.Sprint(next(s, test.outcome)); got != test.want {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}

func TestWhatTheClientGetsAfterTheLastRepair(t *testing.T) {
	tooLarge := refused(413, refusal.RequestTooLarge)
	for name, test := range map[string]struct {
		first, latest outcome
		want          string
	}{
		"a success":                  {tooLarge, outcome{}, "latest and learn"},
		"a success after an outage":  {refused(500, refusal.Unknown), outcome{}, "latest"},
		"the same refusal":           {tooLarge, tooLarge, "first and give up"},
		"a refusal of what was sent": {tooLarge, refused(400, refusal.PictureFormat), "first"},
		"a rate limit":               {tooLarge, refused(429, refusal.RateLimit), "latest"},
		"a full context":             {tooLarge, refused(400, refusal.ContextLength), "latest"},
	} {
		s := firstState(test.first)
		s.repairsLeft = 1
		if got := fmt.Sprint(next(s.after(repairing, test.first, test.latest), test.latest)); got != test.want {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}

func TestA413TriesTheStatedLimitAndThenAUsualOne(t *testing.T) {
	o := refused(413, refusal.RequestTooLarge)
	o.refusal.Limit, o.refusal.Unit = 5e6, refusal.Bytes
	options := next(firstState(o), o).options
	for i, want := range []int{5e6, 10e6} {
		if got := options[i].policy.Trial.Limits.MaxRequestBytes; got != want {
			t.Errorf("option %d tries %d bytes, want %d", i, got, want)
		}
	}
}
