package sight

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/upstream"
)

const (
	// A "blind" that overturned a "sees" is checked again after firstRecheck, and then
	// each time that its age has grown fourfold.
	firstRecheck = 15 * time.Second

	// A gateway may hand each request to another back end, so its verdict gets a spot
	// check of spotRounds pictures: with each of the first earlySpotChecks new pictures,
	// and for one that sees with every spotInterval after those.
	spotRounds, earlySpotChecks, spotInterval = 4, 4, 8
	spotTimeout                               = time.Minute
)

// recheckAt returns when the proof is to be checked again, or zero.
func (p Proof) recheckAt() time.Time {
	if p.Overturned.IsZero() {
		return time.Time{}
	}
	return p.At.Add(max(firstRecheck, 3*p.At.Sub(p.Overturned)))
}

func (p Proof) recheckDue(now time.Time) bool {
	at := p.recheckAt()
	return !at.IsZero() && !now.Before(at)
}

// recheckIfDue runs the canary in the background if the target's proof calls for it.
func (ps *Profiles) recheckIfDue(ctx context.Context, t upstream.Target) {
	if p, _ := ps.proofs.get(t.ID()); p.recheckDue(ps.Now()) {
		ps.startCanary(ctx, t, time.Time{})
	}
}

// recheckSoon makes the first few rechecks without waiting for the target's next use.
func (ps *Profiles) recheckSoon(ctx context.Context, t upstream.Target) {
	ps.share(ctx, "recheck/"+t.ID(), func(ctx context.Context) {
		for range 3 {
			p, _ := ps.proofs.get(t.ID())
			if p.Overturned.IsZero() {
				return
			}
			task.Await(ctx, nil, time.Now().Add(p.recheckAt().Sub(ps.Now())))
			ps.Prove(ctx, t, time.Now().Add(canaryLife))
		}
	})
}

// isGateway reports whether the target may stand for several back ends.
func (ps *Profiles) isGateway(t upstream.Target) bool {
	return (t.Endpoint.Known.Gateway || !t.Endpoint.Official) && !ps.Local(t)
}

// uncheckedPictures returns the count of the target's new pictures since its last spot check.
func (ps *Profiles) uncheckedPictures(id string) *atomic.Int64 {
	return ps.unchecked.GetOrAdd(xxh3.HashString(id), new(atomic.Int64))
}

// CountPictures notes that some pictures, by id, were for a target, and starts the
// spot checks that are then due.
func (ps *Profiles) CountPictures(ctx context.Context, t upstream.Target, pictures ...string) {
	id, fresh := t.ID(), int64(0)
	for _, picture := range pictures {
		key := xxh3.HashString(id + picture)
		if _, seen := ps.seenPictures.Get(key); !seen {
			ps.seenPictures.Add(key, struct{}{})
			fresh++
		}
	}
	if fresh > 0 && ps.isGateway(t) {
		ps.uncheckedPictures(id).Add(fresh)
		ps.startSpotChecks(ctx, t)
	}
}

// spotCheckDue returns how many unchecked pictures the next spot check stands for, or
// zero if none is due.
func (ps *Profiles) spotCheckDue(t upstream.Target) int64 {
	id := t.ID()
	p, _ := ps.proofs.get(id)
	unchecked := ps.uncheckedPictures(id).Load()
	switch {
	case unchecked <= 0, p.Verdict != Sees && (p.Verdict != Blind || !p.Dropped):
	case !ps.isGateway(t), ps.Profile(t).Source != FromProof, !mayProbe(t), ps.spotBackoff.Active(id):
	case p.SpotChecks < earlySpotChecks:
		return 1
	case p.Verdict == Sees && unchecked >= spotInterval:
		return unchecked
	}
	return 0
}

func (ps *Profiles) startSpotChecks(ctx context.Context, t upstream.Target) {
	if ps.spotCheckDue(t) == 0 {
		return
	}
	ps.share(ctx, "spot check/"+t.ID(), func(ctx context.Context) {
		for n := ps.spotCheckDue(t); n > 0 && ctx.Err() == nil && ps.affordsCheck(ctx, t); n = ps.spotCheckDue(t) {
			ps.uncheckedPictures(t.ID()).Add(-n)
			ps.spotCheck(ctx, t)
		}
	})
}

// spotCheck shows the target some pictures, one after the other so that it takes
// little of a rate limit, and marks it unreliable if they contradict its proof.
func (ps *Profiles) spotCheck(ctx context.Context, t upstream.Target) {
	ctx, cancel := context.WithTimeout(ctx, spotTimeout)
	defer cancel()
	id := t.ID()
	before, _ := ps.proofs.get(id)
	var rounds []round
	for colours := pickColours(); len(rounds) < spotRounds; colours = reversed(colours) {
		answer := ps.askCanary(ctx, t, colours)
		if answer.err != nil && !refusesPicture(upstream.RefusalIn(answer.err)) {
			ps.spotBackoff.Fail(id)
			return
		}
		rounds = append(rounds, round{colours: colours, with: answer})
	}
	for i := range rounds {
		if saw(rounds, i) != (before.Verdict == Sees) { // only then do token counts matter
			without := ps.askCanary(ctx, t, nil)
			for j := range rounds {
				rounds[j].without = without
			}
			break
		}
	}
	contradicted, dropped := contradict(before, rounds)
	ps.proofs.load(ctx, id)
	switch now, _ := ps.proofs.get(id); {
	case !now.At.Equal(before.At): // it was forgotten or proven again meanwhile
	case contradicted:
		ps.record(ctx, t, finding{verdict: Unreliable, dropped: dropped})
	case now.SpotChecks < earlySpotChecks:
		ps.proofs.amend(ctx, id, func(p Proof) Proof {
			p.SpotChecks++
			return p
		})
	}
}
