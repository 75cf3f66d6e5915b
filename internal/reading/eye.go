package reading

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/spending"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/upstream"
)

const (
	// Of an eye's seats one caller can take two thirds, which is 16.
	seatsPerEye = 24
	// mostStrikes is how many pictures in a row must meet an unexplained server error before the
	// eye is blamed, and not the pictures.
	mostStrikes = 3
)

// A sideCall has one target do a task. It sets the share to the memory that it holds.
type sideCall func(context.Context, upstream.Target, *Task, *budget.Share) (Record, error)

// An unsentError came before anything was sent, and so is not the eye's fault.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

// callEye makes a side call on the first of an eye's keys that is alive.
func (j *readJob) callEye(ctx context.Context, eye sight.Eye, t *Task, call sideCall) (Record, upstream.Target, error) {
	for target := range eye.Targets.InTurn() {
		if j.service.backedOff(target, j.job.Owner, t.name) {
			continue
		}
		record, err := j.callTarget(ctx, target, eye.Chosen, t, call)
		if err == nil || !j.service.backoff.Active(target.Site()) {
			return record, target, err
		}
	}
	return Record{}, upstream.Target{}, errPassed
}

// callTarget waits until the target may be called, calls it, and backs off if it fails or is slow.
func (j *readJob) callTarget(ctx context.Context, target upstream.Target, chosen bool, t *Task, call sideCall) (Record, error) {
	s, waitUntil := j.service, cmp.Or(t.waitUntil, time.Now().Add(time.Hour))
	waiting, cancel := context.WithDeadline(ctx, waitUntil)
	defer cancel()
	if isPicture(t.Type()) && !j.trusts(waiting, target, chosen, waitUntil) {
		return Record{}, errPassed
	}
	seats := seatsPerEye
	if s.profiles.Local(target) {
		seats = 1
	}
	seat, err := j.enter(waiting, target.ID(), seats, budget.NewReserving)
	if err != nil {
		return Record{}, errPassed
	}
	defer seat.Release()
	// The share is charged to the eye, so that one which hangs leaves room for the others.
	share, err := s.transfers.Acquire(budget.WithCaller(waiting, budget.Caller{Name: target.ID(), Priority: j.priority}), transferBytes(t))
	defer share.Release()
	if err != nil || s.backedOff(target, j.job.Owner, t.name) { // it may have failed while this picture waited
		return Record{}, errPassed
	}
	if j.local != nil && t.checkable() {
		j.readLocally()
	}

	limited, cancel := context.WithTimeout(ctx, j.longestCall())
	defer cancel()
	key := eyeKey(target, j.job.Owner)
	slow := time.AfterFunc(max(j.readersTime, j.job.Timeout()/2), func() { s.backoff.Fail(key) })
	started, began := s.now(), time.Now()
	record, err := call(limited, target, t, share)
	wasSlow := !slow.Stop()
	_, unsent := errors.AsType[unsentError](err)
	switch {
	case err == nil && wasSlow:
		s.succeed(target, key, s.now())
	case err == nil:
		s.succeed(target, key, started)
	case spending.NotAdmitted(err):
		if wasSlow { // the wait for other calls' costs is not the eye's fault
			s.backoff.Succeed(key, s.now())
		}
		err = errPassed
	case ctx.Err() != nil:
		if time.Now().After(waitUntil) && time.Since(began) > j.readersTime/4 {
			s.backoff.Fail(key) // it used up its time, and the next reader answered first
			s.profiles.Failed(ctx, target, context.DeadlineExceeded)
		}
	case !unsent && !task.Panicked(err):
		j.blame(ctx, target, started, err)
		err = errPassed
	}
	return record, err
}

// transferBytes estimates the memory of a side call.
func transferBytes(t *Task) (bytes int64) {
	for _, f := range t.Files {
		bytes += int64(min(max(3*f.Size, f.Picture.Width*f.Picture.Height/2), 32<<20))
	}
	return bytes
}

// trusts has an eye meet the canary. One that lendeye chose must pass it. One that the
// user named is used unless it fails, and is not kept waiting long.
func (j *readJob) trusts(ctx context.Context, t upstream.Target, chosen bool, deadline time.Time) bool {
	soon := j.readersUntil.Add(min(sight.CanaryWait, j.readersTime/3) - j.readersTime)
	if !chosen && soon.Before(deadline) {
		deadline = soon
	}
	profiles := j.service.profiles
	// A listing tells its dialect and window. One that the user vouches for is asked only where the window is often small.
	if profiles.Profile(t).Source != sight.FromSetting || t.Endpoint.Known.Local {
		profiles.RefreshListings(ctx, deadline, t)
	}
	p := profiles.Prove(ctx, t, deadline)
	if p.Certain() || chosen && !config.On(j.job.Registry.Settings.Canary) {
		return p.Verdict == sight.Sees
	}
	return !chosen
}

// eyeKey keeps one owner's pictures from taking an eye away from the others.
func eyeKey(t upstream.Target, owner string) string { return t.ID() + "\n" + owner + "\n" }

// backedOff reports whether a target's key has failed too recently, or its model has for an
// owner, or only its reading of the named subject has.
func (s *Service) backedOff(t upstream.Target, owner, name string) bool {
	key := eyeKey(t, owner)
	return s.backoff.Active(t.Site()) || s.backoff.Active(key) || s.backoff.Active(key+name)
}

// available returns the target on which an eye would be called now.
func (s *Service) available(eye sight.Eye, owner, name string) (upstream.Target, bool) {
	for t := range eye.Targets.InTurn() {
		if !s.backedOff(t, owner, name) {
			return t, true
		}
	}
	return upstream.Target{}, false
}

func (s *Service) succeed(t upstream.Target, key string, started time.Time) {
	s.backoff.Succeed(key, started)
	s.backoff.Succeed(t.Site(), started)
	for n := range mostStrikes {
		s.backoff.Succeed(fmt.Sprint(key, n), started)
	}
}

// strike counts an unexplained error, and reports whether the eye has had too many.
func (s *Service) strike(key string) bool {
	for n := range mostStrikes - 1 {
		if strike := fmt.Sprint(key, n); !s.backoff.Active(strike) {
			s.backoff.Fail(strike)
			return false
		}
	}
	return true
}

// mayBeThePicture reports whether an error is a crash or a timeout, which one picture can cause.
func mayBeThePicture(r refusal.Refusal) bool {
	return r.Class == refusal.Unknown && r.Status == http.StatusInternalServerError ||
		r.Rotates() && (r.Status == http.StatusBadGateway || r.Status == http.StatusGatewayTimeout)
}

// blame backs off from as little as an error warrants: the key, the model under that
// key, or only that model's reading of this subject.
func (j *readJob) blame(ctx context.Context, t upstream.Target, started time.Time, err error) {
	s, key := j.service, eyeKey(t, j.job.Owner)
	r := upstream.RefusalIn(err)
	switch {
	case r.Class == refusal.Auth || r.Class == refusal.Quota:
		key = t.Site()
	case r.Class.Blindness():
	case mayBeThePicture(r):
		if !s.strike(key) {
			key += j.subject.name
		}
	case errors.Is(err, sight.ErrUnusable) || r.Class != "" && !r.Rotates():
		key += j.subject.name
	}
	if r.Class.Blindness() || errors.Is(err, errContradicted) {
		s.profiles.Recheck(ctx, t, j.job.Started, time.Time{})
	}
	s.backoff.FailSince(key, started, 0)
	failing := s.profiles.Failed(ctx, t, err)
	if r.Class == "" {
		failing.Cause = err.Error() // the log may name addresses
	}
	s.log.Warn("an eye failed", "eye", t.String(), "id", j.subject.Files[0].ID(), "why", failing.Cause, "fix", failing.Fix)
}

func (s *Service) logSending(t upstream.Target, of Subject) {
	for _, f := range of.Files {
		s.log.Info("sending an attachment to be read", "id", f.ID(), "eye", t.String(), "host", t.Endpoint.Host())
	}
}
