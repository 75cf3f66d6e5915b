package deliver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/wire"
)

// A shipment is the request as built for one target under one stance.
type shipment struct {
	stance stance
	parcel parcel
	route  wire.Route
	body   [][]byte
	// patched means that the body is not the one that came, and so is not compressed.
	patched bool
}

// attempt puts the letter to one target, and repairs what the target refuses.
// More means that another target is ready, and rotated that one has failed.
func (d *delivery) attempt(ctx context.Context, t fleet.Target, more, rotated bool) *result {
	ship := d.build(ctx, t, d.stance(ctx, t))
	first := d.send(ctx, t, ship, more)
	if first.ok() || len(d.slots) == 0 || d.route.Counting {
		return first
	}
	if !repairable(first, more) {
		if mendable(first.refusal) && mayMeanBlind(first.refusal, ship.parcel.cargo) {
			d.Oracle.Doubt(ctx, t, d.started, time.Time{}) // so that a picture does not move the next turn too
		}
		return first
	}
	// A client's retry of a request that no repair helped is not repaired again.
	futility := fmt.Sprint(t.ID(), d.job.Owner, gist(first.refusal), d.digest(ship))
	if d.futile.Resting(futility) {
		return first
	}

	res, resent := first, rotated
	sure := ship // with only the repairs that made a difference
	for len(d.repairs) < mostRepairs && repairable(res, more) {
		var name string
		if !resent && res.rotates() && ship.parcel.cargo.mayHaveCaused(res.refusal) {
			name, resent = "resend", true
		} else if ship, name = d.mend(ctx, t, ship, sure, res.refusal); name == "" {
			break
		}
		d.repairs = append(d.repairs, name)
		before := res
		if res = d.send(ctx, t, ship, more); gist(res.refusal) != gist(before.refusal) {
			sure = ship
		}
		if before != first {
			before.discard()
		}
	}
	switch {
	case res == first:
		return first
	case res.ok():
		if !mayPass(first.refusal) {
			d.Oracle.Learn(ctx, t, ship.stance.trial)
		}
	case gist(res.refusal) == gist(first.refusal):
		d.futile.Fail(futility)
		fallthrough
	case repairable(res, more) && res.refusal.Class != refusal.ContextLength:
		res.discard()
		return first
	}
	// A success, or a failure of another kind, which the client knows how to meet.
	first.discard()
	return res
}

// repairable reports whether a failure calls for a repair. An unrecognised
// server error first goes to the next endpoint.
func repairable(res *result, more bool) bool {
	return res.err == nil && mendable(res.refusal) && (!more || !res.rotates())
}

// gist is an error without the numbers and request ids that vary between turns.
func gist(r refusal.Refusal) string {
	words := slices.DeleteFunc(strings.Fields(r.Message), func(w string) bool { return strings.ContainsFunc(w, unicode.IsDigit) })
	return fmt.Sprint(r.Status, r.Class, words)
}

// stance returns how the letter is first put to a target.
func (d *delivery) stance(ctx context.Context, t fleet.Target) stance {
	s := stance{wire: t.Wire, effort: d.job.Effort}
	if len(d.slots) == 0 {
		return s
	}
	d.Oracle.Recall(ctx, t)
	// What else the endpoint takes, and how much, matters only for other files.
	if s.effort >= eyes.Full && slices.ContainsFunc(d.slots, func(s slot) bool { return s.Kind != wire.Picture }) {
		d.wait(d.canaryShare(), func(deadline time.Time) { d.Oracle.Survey(ctx, deadline, t) })
	}
	s.Profile = d.Oracle.Profile(t)
	return s
}

// render returns what a target gets for the slots, and the stance that it rests on.
func (d *delivery) render(ctx context.Context, t *fleet.Target, s stance) (p parcel, _ stance) {
	r := rendering{Courier: d.Courier, stance: s, job: d.job, slots: d.slots, size: d.size, tools: d.tools}
	if t != nil {
		r.job.Origin = t
		r.settle = func() sight.Profile { return d.Oracle.Settle(ctx, *t, time.Now().Add(d.canaryShare())) }
	}
	d.wait(d.patience, func(deadline time.Time) {
		r.job.Deadline = deadline
		p = r.run(ctx)
	})
	return p, r.stance
}

// canaryShare leaves most of the request's time to the readings that may follow.
func (d *delivery) canaryShare() time.Duration {
	return min(sight.CanaryWait, d.patience, eyes.Deadline(d.job.Fleet.Settings)/3)
}

// wait runs a step that may take up to most, and charges its time to the request.
func (d *delivery) wait(most time.Duration, step func(deadline time.Time)) {
	began := time.Now()
	step(began.Add(most))
	d.patience = max(0, d.patience-time.Since(began))
}

// build writes the request for a target.
func (d *delivery) build(ctx context.Context, t fleet.Target, s stance) shipment {
	ship := shipment{stance: s, route: d.route}
	var patch wire.Patch
	if len(d.slots) > 0 {
		ship.parcel, ship.stance = d.render(ctx, new(t), s)
		if ship.parcel.changed() {
			patch.Edits = ship.parcel.edits
		}
		patch.Flatten, patch.DropThinking = ship.stance.Lessons.Flatten, ship.stance.staleThinking(d.thinking)
	}
	if t.Model != d.model {
		patch.Model, ship.route = t.Model, d.route.WithModel(t.Model)
	}
	if !d.route.Counting {
		patch.Overrides = t.Settings().Body
	}
	ship.patched = patch.Edits != nil || patch.Flatten || patch.DropThinking > 0 || patch.Model != "" || len(patch.Overrides) > 0
	if ship.patched {
		ship.body = d.write(&patch)
	} else {
		ship.body = d.write(nil)
	}
	for _, segment := range ship.body {
		ship.parcel.cargo.size += len(segment)
	}
	return ship
}

// mend returns the shipment under the first repair that changes it, and the
// repair's name, which is empty if there is none. Repairs add up, but giving up on
// attachments starts again from sure: what was tried for their sake is not needed.
func (d *delivery) mend(ctx context.Context, t fleet.Target, ship, sure shipment, r refusal.Refusal) (shipment, string) {
	c := complaint{
		Refusal: r, cargo: ship.parcel.cargo, aside: sure.parcel.cargo.without(ship.parcel.cargo), official: t.Endpoint.Official,
		thinking: d.thinking(), left: mostRepairs - len(d.repairs),
	}
	if mayMeanBlind(r, c.cargo) {
		var p sight.Profile
		d.wait(d.canaryShare(), func(deadline time.Time) { p = d.Oracle.Doubt(ctx, t, d.started, deadline) })
		if p.Verdict == sight.Blind {
			blind := stance{Profile: p, wire: t.Wire, effort: d.job.Effort, settled: true}
			return d.build(ctx, t, blind.with(repair{lesson: sight.Lessons{Flatten: r.Class == refusal.StringContent}})), "describe"
		}
		c.provenSighted = p.Source == sight.FromProof
		c.picturesFail = d.Oracle.FailsOnPictures(t)
	}
	before := d.digest(ship)
	for _, candidate := range c.repairs() {
		from := ship.stance
		if candidate.givesUp() {
			from = sure.stance
		}
		next := d.build(ctx, t, from.with(candidate))
		// Giving up on some attachments can let others in, and no repair is left for those.
		if c.left == 1 && candidate.givesUp() && len(next.parcel.cargo.files) > 0 {
			next = d.build(ctx, t, next.stance.with(repair{describeAll: true}))
		}
		if d.digest(next) != before {
			return next, candidate.name
		}
	}
	return ship, ""
}

// digest tells whether two shipments say the same, compressed or not.
func (d *delivery) digest(ship shipment) xxh3.Uint128 {
	body := ship.body
	if !ship.patched {
		body = d.write(&wire.Patch{})
	}
	h := xxh3.New()
	for _, segment := range body {
		_, _ = h.Write(segment) // a hash takes any write
	}
	return h.Sum128()
}
