package deliver

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// A delivery takes one request to the first target that will answer it.
type delivery struct {
	sender *Sender
	job    reading.Job
	// template gives the method, query and headers, and route the client's wire and call.
	template *http.Request
	route    wire.Route
	source   source

	attempts int
	repairs  []string
	// repairsSpent counts those of them that [mostRepairs] bounds.
	repairsSpent int
}

// A Result is how a delivery ended.
type Result struct {
	// Response is nil if Err is not.
	Response *http.Response
	Err      error
	// Failure is the error's text, or that of the error in Response, without keys.
	Failure string
	// Route is the client's. Target is the one whose answer this is, and Prepared what it got.
	Route    wire.Route
	Target   upstream.Target
	Prepared prepare.Prepared
	// Dropped lists what a translation could not carry to the target.
	Dropped  []string
	Attempts int
	Repairs  []string
}

// run tries the request's own targets and then its fallbacks, until one takes it or finds fault
// with the request itself. It returns the attempt whose answer is the client's.
func (d *delivery) run(ctx context.Context, own upstream.Targets) *attempt {
	fallbacks, skipped := d.fallbacks(own)
	var best *attempt
	for t, another := range slices.Concat(own, fallbacks).InTurn() {
		if ctx.Err() != nil {
			break
		}
		if t.OnTrial && d.sender.profiles.LacksWire(ctx, t) {
			t = t.OnChat()
		}
		v := visit{delivery: d, target: t, another: another, failedOver: best != nil}
		a, err := v.run(ctx)
		switch {
		case err != nil && ctx.Err() != nil:
			continue
		case err != nil && (best != nil || t.String() != own[0].String()):
			d.sender.log.Warn("fallback skipped", "why", fmt.Errorf("%s: %w", t, err))
			continue
		case err != nil:
			return &attempt{target: t, resp: Refuse(d.template, http.StatusBadRequest, err.Error()), refusal: refusal.Refusal{Message: err.Error()}}
		case !a.outcome().endpointFailed():
			best.discard()
			return a
		}
		if !d.route.Counting && ctx.Err() == nil {
			t.Cool(a.sent, a.refusal)
			d.sender.log.Warn("endpoint failed", "target", t.String(), "endpoint", t.Endpoint.Label, "why", a.cause())
			for _, why := range skipped {
				d.sender.log.Warn("fallback skipped", "why", why)
			}
			skipped = nil
		}
		if best == nil || usefulness(a.refusal) > usefulness(best.refusal) {
			best, a = a, best
		}
		a.discard()
	}
	if best == nil {
		best = &attempt{target: own[0], err: ctx.Err()}
	}
	return best
}

// result returns an attempt's answer, in the client's wire.
func (d *delivery) result(ctx context.Context, a *attempt) *Result {
	if a.wayBack != nil && a.resp != nil {
		if a.wayBack.follow(a, d.sender); ctx.Err() != nil { // which is no failure of the provider's
			a.discard()
			a.resp, a.err = nil, ctx.Err()
		}
	}
	return &Result{
		Response: a.resp, Err: a.err, Failure: a.failure(), Route: d.route, Target: a.target, Prepared: a.prepared, Dropped: a.dropped,
		Attempts: d.attempts, Repairs: d.repairs,
	}
}

// usefulness ranks failures for the client: one that it will retry beats a dead key's, and any
// answer beats none.
func usefulness(r refusal.Refusal) int {
	switch r.Class {
	case "":
		return 0
	case refusal.Auth, refusal.Quota, refusal.ModelNotFound:
		return 1
	}
	return 2
}

// fallbacks returns the targets of the fallbacks that can take the request, and why each of
// the others cannot.
func (d *delivery) fallbacks(own upstream.Targets) (all upstream.Targets, skipped []error) {
	if d.route.Counting {
		return nil, nil
	}
	for _, ref := range own[0].Settings().Fallbacks {
		targets, err := d.job.Registry.Fallback(own, d.route.Wire, ref)
		if err != nil {
			skipped = append(skipped, fmt.Errorf("%s: %w", ref, err))
			continue
		}
		all = append(all, targets...)
	}
	return all, skipped
}
