package sight

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
)

// ErrUnusable is an eye's answer that is no reading. What wraps it says why, in our own words.
var ErrUnusable = errors.New("its answer was unusable")

// A Failing eye is one that the user named and that gives no readings. Its texts hold nothing that
// the eye sent.
type Failing struct{ Eye, Cause, Fix string }

// Failings returns the named eyes that are passed over, or whose last reading failed.
func (ps *Profiles) Failings(f *upstream.Registry, origin *upstream.Target) (failings []Failing) {
	if !config.On(f.Settings.Eyes.Enabled) {
		return nil
	}
	for _, ref := range f.Settings.Eyes.Models {
		if failing := ps.failingAll(named(f, origin, ref)); failing.Cause != "" {
			failing.Eye = ref
			failings = append(failings, failing)
		}
	}
	return failings
}

// Statuses returns every eye, with no Cause unless it is failing, and then the named ones
// that are passed over. Paused reports whether turns are backing off from an eye.
func (ps *Profiles) Statuses(f *upstream.Registry, origin *upstream.Target, paused func(Eye) bool) (statuses []Failing) {
	listed := map[string]bool{}
	for _, eye := range ps.Eyes(f, origin) {
		status := ps.failingAll(eye.Targets)
		if status.Cause == "" && paused(eye) {
			status = Failing{Cause: "it is passed over for a while, after a slow or failed call", Fix: FixFor("")}
		}
		status.Eye = eye.Targets[0].String()
		statuses, listed[status.Eye] = append(statuses, status), true
	}
	for _, failing := range ps.Failings(f, origin) {
		if failing.Eye = named(f, origin, failing.Eye)[0].String(); !listed[failing.Eye] {
			statuses = append(statuses, failing)
		}
	}
	return statuses
}

// failingAll is zero unless all of an eye's targets are failing.
func (ps *Profiles) failingAll(targets upstream.Targets) Failing {
	if len(targets) == 0 || slices.ContainsFunc(targets, func(t upstream.Target) bool { return ps.failing(t).Cause == "" }) {
		return Failing{}
	}
	return ps.failing(targets[0])
}

func (ps *Profiles) failing(t upstream.Target) Failing {
	switch p := ps.Profile(t); {
	case !t.AllowsSideCalls():
		return Failing{Cause: "its subscription token may not be used for side calls", Fix: FixFor(refusal.Auth)}
	case p.Certain() && p.Verdict != Sees:
		return Failing{Cause: fmt.Sprintf("it is %s (source: %s)", p.Verdict, p.Source), Fix: FixFor(refusal.ModelBlind)}
	}
	last, _ := ps.failures.Get(t.ID())
	return last
}

func failingFrom(err error) Failing {
	r := upstream.RefusalIn(err)
	switch {
	case r.Class != "": // its message may quote the picture
		return Failing{Cause: fmt.Sprintf("HTTP %d (%s)", r.Status, r.Class), Fix: FixFor(r.Class)}
	case errors.Is(err, ErrUnusable):
		return Failing{Cause: err.Error(), Fix: "name a better model with --eyes or eyes.models"}
	case errors.Is(err, context.DeadlineExceeded):
		return Failing{Cause: "it did not answer in time", Fix: FixFor("")}
	}
	return Failing{Cause: "no answer came from it", Fix: "check that its server is running, and its base URL and wire"}
}

// FixFor says what the user can do about an eye's error.
func FixFor(class refusal.Class) string {
	switch {
	case class == refusal.Auth:
		return "give its provider a key that may use this model"
	case class == refusal.Quota:
		return "top up the account"
	case class == refusal.RateLimit || class == refusal.Overloaded:
		return "try again shortly"
	case class == refusal.ModelNotFound:
		return "check the model's name against `lendeye models`"
	case class == refusal.ContextLength:
		return "give the model a larger context window, or state its context_window in the settings"
	case class.Attachment():
		return "it does not seem to see: name another model with --eyes or eyes.models"
	}
	return "check its provider, raise eyes.deadline if it is slow, or name another model with --eyes or eyes.models"
}
