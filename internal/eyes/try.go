package eyes

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/task"
)

const (
	seatsPerEye = 16
	// checkWait is how long a turn waits for OCR to check a long answer. The check then
	// goes on in the background.
	checkWait = 2 * time.Second
	// mostStrikes is how many pictures in a row must meet an unexplained 500 before the
	// eye is blamed, and not the pictures.
	mostStrikes = 3
)

var errContradicted = fmt.Errorf("%w: it lacks the text that OCR finds in the picture", errUnusable)

// A turn is one eye's share of a flight's time.
type turn struct {
	ends time.Time
	// last means that no eye follows, so it keeps its place in line for good.
	last bool
}

// try gives one eye its try, on the first of its keys that is alive, and reports whether
// its answer was kept. An answer that was set aside is followed by the next eye's, or by
// the last eye's second.
func (f *flight) try(ctx context.Context, eye sight.Eye, turn turn, settle func()) bool {
	for range len(eye.Targets) + 1 {
		t, awake := f.awake(eye, f.job.Owner, f.name)
		if !awake {
			break
		}
		answer, ok := f.ask(ctx, t, eye.Chosen, turn)
		if !ok && f.rests.Resting(t.Site()) {
			continue
		}
		if !ok {
			break
		}
		s := f.check(ctx, t, answer, settle)
		if s == unconfirmed && f.setAside(answer) {
			if turn.last {
				continue
			}
			break
		}
		if s != contradicted {
			f.keepAnswer(ctx, answer, s)
		}
		return s != contradicted
	}
	return false
}

// ask waits until the target may be called, and calls it.
func (f *flight) ask(ctx context.Context, t fleet.Target, chosen bool, turn turn) (Reading, bool) {
	if turn.last {
		turn.ends = time.Now().Add(time.Hour)
	}
	waiting, cancel := context.WithDeadline(ctx, turn.ends)
	defer cancel()
	if f.kind() == document.Picture && !f.trusts(waiting, t, chosen, turn.ends) {
		return Reading{}, false
	}
	seats := seatsPerEye
	if f.Oracle.Local(t) {
		seats = 1
	}
	seat, err := f.enter(waiting, t.ID(), seats)
	if err != nil {
		return Reading{}, false
	}
	defer seat.Release()
	share, err := f.transfers.Acquire(budget.WithCaller(waiting, budget.Caller{Name: t.ID(), Priority: f.priority}), f.transferBytes())
	defer share.Release()
	if err != nil || f.resting(t, f.job.Owner, f.name) { // it may have failed while this picture waited
		return Reading{}, false
	}
	if f.ocr && f.checkable() {
		f.local()
	}

	call, cancel := context.WithTimeout(ctx, f.longestCall())
	defer cancel()
	rests, key := f.rests, eyeKey(t, f.job.Owner) // a stopped timer may linger, and must not keep the flight alive
	slow := time.AfterFunc(max(f.patience, Deadline(f.job.Fleet.Settings)/2), func() { rests.Fail(key) })
	started := f.Now()
	answer, err := f.consult(call, t, f.subject, share)
	wasSlow := !slow.Stop()
	_, unsent := errors.AsType[unsentError](err)
	switch {
	case err == nil:
		if wasSlow {
			started = f.Now()
		}
		f.succeed(t, started)
	case ctx.Err() != nil:
		if time.Now().After(turn.ends) && f.Now().Sub(started) > f.patience/4 {
			f.rests.Fail(key) // it used up its turn, and the next eye answered first
		}
	case unsent || task.Panicked(err):
		f.blameFile(err)
	default:
		f.blame(ctx, t, started, err)
	}
	return answer, err == nil
}

// trusts has an eye meet the canary. One that lendeye chose must pass it. One that the
// user named is used unless it fails, and is not kept waiting long.
func (f *flight) trusts(ctx context.Context, t fleet.Target, chosen bool, deadline time.Time) bool {
	if soon := f.eyesUntil.Add(min(sight.CanaryWait, f.patience/3) - f.patience); !chosen && soon.Before(deadline) {
		deadline = soon
	}
	p := f.Oracle.Prove(ctx, t, deadline)
	if p.Certain() || chosen && !config.On(f.job.Fleet.Settings.Canary) {
		return p.Verdict == sight.Sees
	}
	return !chosen
}

// check weighs an answer against the evidence. If OCR takes too long, the answer is used
// meanwhile.
func (f *flight) check(ctx context.Context, t fleet.Target, answer Reading, settle func()) standing {
	if answer.Method == ByTranscript {
		return confirmed
	}
	if p := f.Oracle.Profile(t); p.Certain() && p.Verdict != sight.Sees { // the canary ended meanwhile
		return contradicted
	}
	var certain []string
	if f.ocr && f.checkable() {
		local := f.local()
		if !task.Await(ctx, local.done, f.checkUntil(answer)) && ctx.Err() == nil {
			f.keepAnswer(ctx, answer, unconfirmed)
			settle()
		}
		<-local.done
		certain = local.certain
	}
	s := weigh(answer.Text, certain)
	switch {
	case ctx.Err() != nil:
		return contradicted
	case s == contradicted:
		if f.current(ctx).Unconfirmed > 0 {
			f.keepOCR(ctx, f.local())
		}
		f.blame(ctx, t, f.Now(), errContradicted)
	default:
		f.Oracle.Worked(ctx, t)
		f.Oracle.CountPictures(t, f.items[0].Digest)
	}
	return s
}

// checkUntil returns how long an answer is held back for OCR's check.
func (f *flight) checkUntil(answer Reading) time.Time {
	until := f.job.Deadline.Add(-f.patience / 8)
	if soon := time.Now().Add(checkWait); len(answer.Text) >= shortAnswer && f.job.Effort < Patient && soon.Before(until) {
		return soon
	}
	return until
}

func (f *flight) succeed(t fleet.Target, started time.Time) {
	key := eyeKey(t, f.job.Owner)
	f.rests.Succeed(key, started)
	f.rests.Succeed(t.Site(), started)
	for n := range mostStrikes {
		f.rests.Succeed(fmt.Sprint(key, n), started)
	}
}

// strike counts an unexplained error, and reports whether the eye has had too many.
func (f *flight) strike(key string) bool {
	for n := range mostStrikes - 1 {
		if strike := fmt.Sprint(key, n); !f.rests.Resting(strike) {
			f.rests.Fail(strike)
			return false
		}
	}
	return true
}

// blame rests as little as an error warrants: the key, the model under that
// key, or only that model's reading of this subject.
func (f *flight) blame(ctx context.Context, t fleet.Target, started time.Time, err error) {
	key, why := eyeKey(t, f.job.Owner), err.Error()
	r := fleet.RefusalIn(err)
	blind := r.Class == refusal.ModelBlind || r.Class == refusal.WireBlind
	switch {
	case r.Class == refusal.Auth || r.Class == refusal.Quota:
		key = t.Site()
	case blind:
	case r.Class == refusal.Unknown && r.Status == http.StatusInternalServerError:
		if !f.strike(key) {
			key += f.name
		}
	case errors.Is(err, errUnusable) || r.Class != "" && !r.Rotates():
		key += f.name
	}
	if blind || errors.Is(err, errContradicted) {
		f.Oracle.Doubt(ctx, t, f.job.Started, time.Time{})
	}
	if r.Class != "" {
		why = fmt.Sprintf("HTTP %d (%s)", r.Status, r.Class) // its message may quote the picture
	}
	f.rests.FailSince(key, started, 0)
	f.Oracle.Failed(ctx, t)
	f.Logger.Warn("an eye failed", "eye", t.String(), "id", f.items[0].ID(), "why", why)
}
