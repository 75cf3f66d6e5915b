package deliver

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// A body is a request's content: a client's, or a conversation that lendeye composes.
type body interface {
	// write returns it under a patch, or for a nil patch as it came.
	write(*wire.Patch) [][]byte
	// open returns a reader of what write returned.
	open([][]byte) io.ReadCloser
	// thinking returns the marks of its signed thinking blocks.
	thinking() []uint64
}

// A delivery takes one request to the first target that will answer it.
type delivery struct {
	sender *Sender
	job    reading.Job
	// template gives the method, query and headers, and route the client's wire and call.
	template    *http.Request
	route       wire.Route
	model       string
	stream      bool
	body        body
	attachments *prepare.Request

	attempts int
	repairs  []string
}

// A Result is how a delivery ended.
type Result struct {
	// Response is nil if Err is not.
	Response *http.Response
	Err      error
	// Route is the client's. Target is the one whose answer this is, and Prepared what it got.
	Route    wire.Route
	Target   upstream.Target
	Prepared prepare.Prepared
	Attempts int
	Repairs  []string
}

// run tries the request's own targets and then its fallbacks, until one takes it or finds fault
// with the request itself.
func (d *delivery) run(ctx context.Context, own upstream.Targets) *Result {
	fallbacks, skipped := d.fallbacks(own)
	var best *attempt
	for t, another := range slices.Concat(own, fallbacks).InTurn() {
		if ctx.Err() != nil {
			break
		}
		a := d.tryTarget(ctx, t, another, best != nil)
		if !a.outcome().endpointFailed() {
			best.discard()
			return d.result(a)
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
	return d.result(best)
}

func (d *delivery) result(a *attempt) *Result {
	return &Result{
		Response: a.resp, Err: a.err, Route: d.route, Target: a.target, Prepared: a.prepared,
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
		targets, err := d.job.Registry.Fallback(own, ref)
		if err == nil {
			err = d.objection(targets[0])
		}
		if err != nil {
			skipped = append(skipped, fmt.Errorf("%s: %w", ref, err))
			continue
		}
		all = append(all, targets...)
	}
	return all, skipped
}

// objection says why a fallback cannot take the request. This is where a target's wire and the
// client's are compared: nothing translates between two.
func (d *delivery) objection(t upstream.Target) error {
	if t.Wire != d.route.Wire {
		return fmt.Errorf("it speaks %s and the request is on %s", t.Wire, d.route.Wire)
	}
	vendor := t.Endpoint.Known.Name
	if maker, ok := catalog.Maker(t.Model); ok && t.Endpoint.Official && catalog.Direct(vendor) && maker != vendor {
		return fmt.Errorf("it is %s's model, and %s serves only its own", maker, vendor)
	}
	return nil
}
