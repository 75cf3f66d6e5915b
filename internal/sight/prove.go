package sight

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
)

// CanaryWait is how long a request waits for the canary, which may run on for
// canaryLife.
const (
	CanaryWait = 15 * time.Second
	canaryLife = 120 * time.Second
)

// Settle returns the target's profile before pictures are sent to it. For an
// unknown target it first waits, until the deadline, for the endpoint's word
// and then the canary's. A gateway's own "yes" is checked in the background.
func (o *Oracle) Settle(ctx context.Context, t fleet.Target, deadline time.Time) Profile {
	p := o.Profile(t)
	if p.Source == FromSetting {
		return p
	}
	if p.Verdict == Unknown {
		o.Survey(ctx, deadline, t)
		if p = o.Profile(t); p.Verdict == Unknown {
			return o.Prove(ctx, t, deadline)
		}
	} else {
		o.Survey(ctx, time.Time{}, t)
	}
	if p.Verdict == Sees && p.Source != FromProof && o.isGateway(t) {
		o.startCanary(t, time.Time{})
	}
	o.recheckIfDue(t)
	return p
}

// Prove waits, until the deadline, for the canary's finding on a target that
// has none, and returns its profile.
func (o *Oracle) Prove(ctx context.Context, t fleet.Target, deadline time.Time) Profile {
	return o.Doubt(ctx, t, time.Time{}, deadline)
}

// Doubt is Prove after a refusal that may mean blindness: a finding from before
// the refused request was sent no longer counts.
func (o *Oracle) Doubt(ctx context.Context, t fleet.Target, sent, deadline time.Time) Profile {
	if o.Profile(t).Source != FromSetting {
		if done := o.startCanary(t, sent); done != nil {
			task.Await(ctx, done, deadline)
		}
	}
	return o.Profile(t)
}

// startCanary runs the canary once for all who ask, across processes too. It
// returns nil if there is a finding from after since, or the canary may not run.
func (o *Oracle) startCanary(t fleet.Target, since time.Time) <-chan struct{} {
	id := t.ID()
	proven := func() bool {
		p, ok := o.proofs.get(id)
		return ok && (p.At.After(since) || p.Verdict == Blind) && !p.recheckDue(o.Now())
	}
	if proven() || !mayProbe(t) || o.canaryRests.Resting(id) {
		return nil
	}
	done, _ := o.Tasks.Share("canary/"+id, func(ctx context.Context, _ func()) {
		ctx, cancel := context.WithTimeout(ctx, canaryLife)
		defer cancel()
		task.Poll(ctx, func() bool {
			release, ok := o.Store.Lease(ctx, facts(), "canary/"+id)
			if ok {
				defer release()
			}
			if o.proofs.recall(ctx, id); proven() || o.canaryRests.Resting(id) {
				return true
			}
			if ok {
				o.probeAgain(ctx, t)
			}
			return ok
		})
	})
	return done
}

func mayProbe(t fleet.Target) bool { return config.On(t.Fleet().Settings.Canary) && t.Lends() }

// FailsOnPictures reports whether the last canary met a server error with the picture
// and none without. That proves nothing, but makes pictures the likely cause.
func (o *Oracle) FailsOnPictures(t fleet.Target) bool { return o.pictureErrors.Resting(t.ID()) }

// Probe runs the canary now and remembers its finding. The error says why it
// proved nothing.
func (o *Oracle) Probe(ctx context.Context, t fleet.Target) (Verdict, error) {
	if !t.Lends() {
		return Unknown, errors.New("its subscription token may not be used for side calls")
	}
	f := o.runCanary(ctx, t)
	o.record(ctx, t, f)
	if f.verdict == Unknown {
		return Unknown, fmt.Errorf("the canary proved nothing: %s", f.why)
	}
	return f.verdict, nil
}

// probeAgain is Probe when no user asked for it. A few rounds cannot clear a target
// that is known to drop some pictures.
func (o *Oracle) probeAgain(ctx context.Context, t fleet.Target) {
	f := o.runCanary(ctx, t)
	before, proven := o.proofs.get(t.ID())
	if before.Verdict == Unreliable && (f.verdict == Sees || f.dropped) {
		f.verdict = Unreliable
	}
	// A target that keeps refusing pictures although it sees is not asked every time.
	if before.Verdict == f.verdict && f.verdict != Blind {
		o.canaryRests.Fail(t.ID())
	}
	if !proven && f.verdict != Unknown {
		o.uncheckedPictures(t.ID()).Add(-1) // this was the check of the first picture
	}
	o.record(ctx, t, f)
	o.startSpotChecks(t)
}

// record remembers a finding, or backs off if it proves nothing.
func (o *Oracle) record(ctx context.Context, t fleet.Target, f finding) {
	id, now := t.ID(), o.Now()
	if f.verdict == Unknown {
		o.canaryRests.Fail(id)
		if f.pictureFailed {
			o.pictureErrors.Fail(id)
		}
		o.Logger.Warn("the canary proved nothing", "target", t.String(), "why", f.why)
		return
	}
	_, catalogued := o.row(t)
	proof := Proof{Subject: SubjectOf(t), Verdict: f.verdict, At: now, NoPicturePart: f.noPicturePart, Catalogued: catalogued, Dropped: f.dropped}
	before, _ := o.proofs.get(id)
	switch known := o.Profile(t).Verdict; {
	case before.Verdict == f.verdict:
		proof.Overturned, proof.SpotChecks = before.Overturned, before.SpotChecks
	case f.verdict == Blind && (known == Sees || known == Unreliable):
		proof.Overturned = now
	}
	if f.dropped {
		at, _ := json.Marshal(now) // a time of ours
		o.Store.Put(ctx, facts(), store.Record{Name: disproofName(id), Value: at})
	}
	o.proofs.put(ctx, id, proof)
	o.Logger.Info("verdict proven", "target", t.String(), "verdict", f.verdict)
	if proof.Overturned.Equal(now) {
		o.recheckSoon(t)
	}
}
