package sight

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/spending"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/upstream"
)

// CanaryWait is how long a request waits for the canary, which may run on for
// canaryLife.
const (
	CanaryWait = 15 * time.Second
	canaryLife = 120 * time.Second
)

// Resolve returns the target's profile before pictures are sent to it. For an
// unknown target it first waits, until the deadline, for the endpoint's word
// and then the canary's. A gateway's own "yes" is checked in the background.
func (ps *Profiles) Resolve(ctx context.Context, t upstream.Target, deadline time.Time) Profile {
	p := ps.Profile(t)
	if p.Source == FromSetting {
		return p
	}
	if p.Verdict == Unknown {
		ps.RefreshListings(ctx, deadline, t)
		p = ps.Profile(t)
		if p.Verdict == Unknown {
			return ps.Prove(ctx, t, deadline)
		}
	} else {
		ps.RefreshListings(ctx, time.Time{}, t)
	}
	if p.Verdict == Sees && p.Source != FromProof && ps.isGateway(t) {
		ps.startCanary(ctx, t, time.Time{})
	}
	ps.recheckIfDue(ctx, t)
	return p
}

// Prove waits, until the deadline, for the canary's finding on a target that
// has none, and returns its profile.
func (ps *Profiles) Prove(ctx context.Context, t upstream.Target, deadline time.Time) Profile {
	return ps.Recheck(ctx, t, time.Time{}, deadline)
}

// Recheck is Prove after a refusal that may mean blindness: a finding from before
// the refused request was sent no longer counts.
func (ps *Profiles) Recheck(ctx context.Context, t upstream.Target, sent, deadline time.Time) Profile {
	if ps.Profile(t).Source != FromSetting {
		if done := ps.startCanary(ctx, t, sent); done != nil {
			task.Await(ctx, done, deadline)
		}
	}
	return ps.Profile(t)
}

// startCanary runs the canary once for all who ask, across processes too. It
// returns nil if there is a finding from after since, or the canary may not run.
func (ps *Profiles) startCanary(ctx context.Context, t upstream.Target, since time.Time) <-chan struct{} {
	id := t.ID()
	proven := func() bool {
		p, ok := ps.proofs.get(id)
		return ok && (p.At.After(since) || p.Verdict == Blind) && !p.recheckDue(ps.Now())
	}
	if proven() || !mayProbe(t) || ps.canaryBackoff.Active(id) {
		return nil
	}
	// The daily limit must not keep a finding in force that is in doubt. Such rechecks are few.
	if _, again := ps.proofs.get(id); !again && ps.OverLimit(ctx, t) {
		return nil
	}
	done := ps.share(ctx, "canary/"+id, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, canaryLife)
		defer cancel()
		task.Poll(ctx, func() bool {
			release, ok := ps.Store.Lease(ctx, facts(), "canary/"+id)
			if ok {
				defer release()
			}
			if ps.proofs.load(ctx, id); proven() || ps.canaryBackoff.Active(id) {
				return true
			}
			if ok {
				ps.probeAgain(ctx, t)
			}
			return ok
		})
	})
	return done
}

func mayProbe(t upstream.Target) bool {
	return config.On(t.Registry().Settings.Canary) && t.AllowsSideCalls()
}

// affordsCheck is false past the daily limit, unless a check could clear a "blind".
func (ps *Profiles) affordsCheck(ctx context.Context, t upstream.Target) bool {
	p, _ := ps.proofs.get(t.ID())
	return p.Verdict == Blind || !ps.OverLimit(ctx, t)
}

// share runs work in the background once for all who ask, at the cost of the first one's owner.
func (ps *Profiles) share(ctx context.Context, key string, work func(context.Context)) <-chan struct{} {
	owner := store.OwnerOf(ctx)
	done, _ := ps.Tasks.Share(key, func(ctx context.Context, _ func()) { work(store.WithOwner(ctx, owner)) })
	return done
}

// FailsOnPictures reports whether the last canary met a server error with the picture
// and none without. That proves nothing, but makes pictures the likely cause.
func (ps *Profiles) FailsOnPictures(t upstream.Target) bool { return ps.pictureErrors.Active(t.ID()) }

// Weak reports whether the target got the last canary's picture and named the wrong colours, as
// very small models do.
func (ps *Profiles) Weak(t upstream.Target) bool {
	return ps.misreadings.Active(t.ID()) && !ps.Profile(t).Certain()
}

// Probe runs the canary now and remembers its finding. The error says why it
// proved nothing.
func (ps *Profiles) Probe(ctx context.Context, t upstream.Target) (Verdict, error) {
	if !t.AllowsSideCalls() {
		return Unknown, errors.New("its subscription token may not be used for side calls")
	}
	if !ps.affordsCheck(ctx, t) {
		return Unknown, spending.ErrLimit
	}
	f := ps.runCanary(ctx, t)
	ps.record(ctx, t, f)
	if f.verdict == Unknown {
		return Unknown, fmt.Errorf("the canary proved nothing: %s", f.why)
	}
	return f.verdict, nil
}

// probeAgain is Probe when no user asked for it. A few rounds cannot clear a target
// that is known to drop some pictures.
func (ps *Profiles) probeAgain(ctx context.Context, t upstream.Target) {
	f := ps.runCanary(ctx, t)
	before, proven := ps.proofs.get(t.ID())
	if before.Verdict == Unreliable && (f.verdict == Sees || f.dropped) {
		f.verdict = Unreliable
	}
	// A target that keeps refusing pictures although it sees is not asked every time.
	if before.Verdict == f.verdict && f.verdict != Blind {
		ps.canaryBackoff.Fail(t.ID())
	}
	if !proven && f.verdict != Unknown {
		ps.uncheckedPictures(t.ID()).Add(-1) // this was the check of the first picture
	}
	ps.record(ctx, t, f)
	ps.startSpotChecks(ctx, t)
}

// record remembers a finding, or backs off if it proves nothing.
func (ps *Profiles) record(ctx context.Context, t upstream.Target, f finding) {
	id, now := t.ID(), ps.Now()
	if f.verdict == Unknown {
		ps.canaryBackoff.Fail(id)
		if f.pictureFailed {
			ps.pictureErrors.Fail(id)
		}
		if f.misread {
			ps.misreadings.Fail(id)
		}
		ps.Logger.Warn("the canary proved nothing", "target", t.String(), "why", f.why)
		return
	}
	_, catalogued := ps.row(t)
	proof := Proof{
		Subject: SubjectOf(t), Verdict: f.verdict, At: now, Catalogued: catalogued,
		NoPicturePart: f.noPicturePart, Dropped: f.dropped, Translated: f.translated,
	}
	before, _ := ps.proofs.get(id)
	switch known := ps.Profile(t).Verdict; {
	case before.Verdict == f.verdict:
		proof.Overturned, proof.SpotChecks = before.Overturned, before.SpotChecks
	case f.verdict == Blind && (known == Sees || known == Unreliable):
		proof.Overturned = now
	}
	if f.dropped {
		at, _ := json.Marshal(now) // a time of ours
		ps.Store.Put(ctx, facts(), store.Record{Name: disproofName(id), Value: at})
	}
	ps.proofs.put(ctx, id, proof)
	ps.Logger.Info("verdict proven", "target", t.String(), "verdict", f.verdict)
	if proof.Overturned.Equal(now) {
		ps.recheckSoon(ctx, t)
	}
}
