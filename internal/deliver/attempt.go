package deliver

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// A builtRequest is the request as written for one target under one policy.
type builtRequest struct {
	prepared prepare.Prepared
	route    wire.Route
	body     [][]byte
	size     int
	// patched means that the body is not the one that came, and so is not compressed.
	patched bool
}

// An attempt is one upstream call that has been made. It holds no body.
type attempt struct {
	target   upstream.Target
	prepared prepare.Prepared
	size     int
	sent     time.Time

	resp *http.Response
	// refusal is zero unless the response is an error, and err nil unless there is no response.
	refusal refusal.Refusal
	err     error
}

func (a *attempt) outcome() outcome {
	return outcome{a.prepared.Policy, contents{a.prepared.Contents, a.size}, a.refusal, a.err != nil}
}

// cause names a failure for the log. An upstream's message may quote the request, so it is left out.
func (a *attempt) cause() string {
	if a.err != nil {
		return a.target.Endpoint.Scrub(a.err.Error())
	}
	return fmt.Sprintf("HTTP %d (%s)", a.refusal.Status, a.refusal.Class)
}

func (a *attempt) discard() {
	if a != nil && a.resp != nil {
		a.resp.Body.Close()
	}
}

// tryTarget puts the request to one target, and does what [next] says until that is to return.
// Another says whether a further target is ready, and failedOver whether an earlier one has failed.
func (d *delivery) tryTarget(ctx context.Context, t upstream.Target, another, failedOver bool) *attempt {
	preparation := d.attachments.For(&t)
	built := d.build(t, preparation.Run(ctx, preparation.Policy(ctx)))
	first := d.send(ctx, t, built, another)
	latest := first
	s := state{
		first: first.outcome(), baseline: first.outcome(), attempts: 1, repairsLeft: mostRepairs - len(d.repairs),
		resent: failedOver, another: another, official: t.Endpoint.Official, noRepairs: d.attachments.Empty() || d.route.Counting,
	}
	var failureKey string
	if !s.first.ok() && !s.noRepairs {
		failureKey = fmt.Sprint(t.ID(), d.job.Owner, errorKey(first.refusal), d.digest(built))
		s.unrepairable, s.thinking = d.sender.unrepairable.Active(failureKey), d.body.thinking()
	}
	sendAgain := func(repair string) {
		d.repairs = append(d.repairs, repair)
		before := latest
		latest = d.send(ctx, t, built, another)
		s = s.after(before.outcome(), latest.outcome())
		if before != first {
			before.discard()
		}
	}
	for {
		switch step := next(s, latest.outcome()); step.action {
		case resend:
			s.resent = true
			sendAgain("resend")
		case askCanary:
			s.canary = &canaryResult{preparation.Recheck(ctx), d.sender.profiles.FailsOnPictures(t)}
		case tryRepairs:
			if repaired, name, ok := d.firstChange(ctx, t, preparation, built, step.options); ok {
				built = repaired
				sendAgain(name)
			} else {
				s.stuck = true
			}
		default:
			return d.conclude(ctx, step, first, latest, failureKey)
		}
	}
}

// conclude carries out a step that returns.
func (d *delivery) conclude(ctx context.Context, s step, first, latest *attempt, failureKey string) *attempt {
	switch {
	case s.learn:
		d.sender.profiles.Learn(ctx, latest.target, latest.prepared.Policy.Trial)
	case s.giveUp:
		d.sender.unrepairable.Fail(failureKey)
	case s.recheck:
		d.sender.profiles.Recheck(ctx, latest.target, d.job.Started, time.Time{})
	}
	if s.action == returnFirst {
		first, latest = latest, first
	}
	if first != latest {
		first.discard()
	}
	return latest
}

// firstChange builds the request under the first option that makes it differ from what was sent.
func (d *delivery) firstChange(ctx context.Context, t upstream.Target, p *prepare.Preparation, sent builtRequest, options []option) (_ builtRequest, name string, ok bool) {
	before := d.digest(sent)
	for _, o := range options {
		prepared := p.Run(ctx, o.policy)
		if o.lastResort && len(prepared.Contents.Files) > 0 { // giving up on some can make room for others
			prepared = p.Run(ctx, repair{describeAll: true}.applyTo(prepared.Policy))
		}
		if built := d.build(t, prepared); d.digest(built) != before {
			return built, o.name, true
		}
	}
	return builtRequest{}, "", false
}

// build writes the request for a target.
func (d *delivery) build(t upstream.Target, prepared prepare.Prepared) builtRequest {
	b, lessons := builtRequest{prepared: prepared, route: d.route}, prepared.Policy.Profile.Lessons
	patch := wire.Patch{Flatten: lessons.Flatten}
	if prepared.Changed() {
		patch.Edits = prepared.Edits
	}
	if len(lessons.StaleThinking) > 0 {
		patch.DropThinking = staleThinking(d.body.thinking(), lessons.StaleThinking)
	}
	if t.Model != d.model {
		patch.Model, b.route = t.Model, d.route.WithModel(t.Model)
	}
	if !d.route.Counting {
		patch.Overrides = t.Settings().Body
	}
	b.patched = patch.Edits != nil || patch.Flatten || patch.DropThinking > 0 || patch.Model != "" || len(patch.Overrides) > 0
	if b.patched {
		b.body = d.body.write(&patch)
	} else {
		b.body = d.body.write(nil)
	}
	for _, segment := range b.body {
		b.size += len(segment)
	}
	return b
}

// staleThinking returns how many thinking blocks must go: all up to the last that is stale.
func staleThinking(marks, stale []uint64) int {
	for i, mark := range slices.Backward(marks) {
		if slices.Contains(stale, mark) {
			return i + 1
		}
	}
	return 0
}

// digest tells whether two built requests say the same, compressed or not.
func (d *delivery) digest(b builtRequest) xxh3.Uint128 {
	body := b.body
	if !b.patched {
		body = d.body.write(&wire.Patch{})
	}
	h := xxh3.New()
	for _, segment := range body {
		_, _ = h.Write(segment) // a hash takes any write
	}
	return h.Sum128()
}
