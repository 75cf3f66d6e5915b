package deliver

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/wire"
)

// The headers that lendeye adds to an answer.
const (
	AttachmentsHeader = "Lendeye-Attachments"
	AnsweredByHeader  = "Lendeye-Answered-By"
)

// A letter is a request, whether it came through the transport or lendeye
// composed it.
type letter struct {
	// template gives the method, query and headers.
	template *http.Request
	route    wire.Route
	model    string
	stream   bool
	slots    []slot
	size     int
	tools    func() eyes.Tools
	thinking func() []uint64
	// write returns the body under a patch, or for a nil patch as it came.
	write func(*wire.Patch) [][]byte
	// open returns a reader of a body that write returned.
	open func([][]byte) io.ReadCloser
}

// A delivery takes one letter to the first target that will answer it.
type delivery struct {
	*Courier
	letter
	job     eyes.Job
	started time.Time
	// patience is what is left of the time that the request may spend waiting
	// for the canary and readings.
	patience time.Duration
	attempts int
	repairs  []string
}

func (c *Courier) newDelivery(job eyes.Job) *delivery {
	deadline := eyes.Deadline(job.Fleet.Settings)
	// The margin leaves time to send, so that the turn ends inside the deadline.
	return &delivery{Courier: c, job: job, started: c.Now(), patience: deadline - min(deadline/10, time.Second)}
}

// run tries the request's own hop and then its fallbacks. Endpoints that are
// cooling come last, so they are tried only when all others are cooling too.
func (d *delivery) run(ctx context.Context, own fleet.Hop) (*result, Report) {
	fallbacks, skipped := d.fallbacks(own)
	targets := slices.Concat(own, fallbacks)
	ready := func(t fleet.Target) bool { return !t.Cooling() }
	var best *result
	for len(targets) > 0 && ctx.Err() == nil {
		i := 0
		if len(targets) > 1 {
			i = max(0, slices.IndexFunc(targets, ready))
		}
		t := targets[i]
		targets = slices.Delete(targets, i, i+1)
		res := d.attempt(ctx, t, slices.ContainsFunc(targets, ready), best != nil)
		if !res.rotates() {
			best.discard()
			return res, d.report(res)
		}
		if !d.route.Counting && ctx.Err() == nil {
			t.Cool(res.sent, res.refusal)
			d.Logger.Warn("endpoint failed", "target", t.String(), "endpoint", t.Endpoint.Label, "why", res.cause())
			for _, why := range skipped {
				d.Logger.Warn("fallback skipped", "why", why)
			}
			skipped = nil
		}
		if best == nil || res.usefulness() > best.usefulness() {
			best, res = res, best
		}
		res.discard()
	}
	if best == nil {
		best = &result{target: own[0], err: ctx.Err()}
	}
	return best, d.report(best)
}

// fallbacks returns the targets of the hops that can take the request, and why each
// of the others cannot.
func (d *delivery) fallbacks(own fleet.Hop) (targets []fleet.Target, skipped []error) {
	if d.route.Counting {
		return nil, nil
	}
	for _, ref := range own[0].Settings().Fallbacks {
		hop, err := d.job.Fleet.Fallback(own, ref)
		if err == nil {
			err = foreign(hop[0])
		}
		if err != nil {
			skipped = append(skipped, fmt.Errorf("%s: %w", ref, err))
			continue
		}
		targets = append(targets, hop...)
	}
	return targets, skipped
}

// foreign objects to a model that its provider certainly does not serve.
func foreign(t fleet.Target) error {
	vendor := t.Endpoint.Known.Name
	if maker, ok := catalog.Maker(t.Model); ok && t.Endpoint.Official && catalog.Direct(vendor) && maker != vendor {
		return fmt.Errorf("it is %s's model, and %s serves only its own", maker, vendor)
	}
	return nil
}

// report says what happened, to the caller and in the answer's headers.
func (d *delivery) report(res *result) Report {
	t := res.target
	r := Report{
		Owner: d.job.Owner, Time: d.started, Wire: d.route.Wire, Counting: d.route.Counting,
		Provider: t.Provider.Name, Endpoint: t.Endpoint.Label, Model: t.Model,
		Verdict: res.stance.Verdict, Source: res.stance.Source,
		Attempts: d.attempts, Repairs: d.repairs, Attachments: res.parcel.outcomes,
		Seconds: d.Now().Sub(d.started).Seconds(),
	}
	r.origin = func() *fleet.Target { return new(t) }
	if res.resp == nil {
		return r
	}
	r.Status = res.resp.StatusCode
	if res.resp.Header == nil {
		res.resp.Header = http.Header{}
	}
	res.resp.Header[AnsweredByHeader] = []string{headerText(t.String() + "; endpoint=" + t.Endpoint.Label)}
	if len(r.Attachments) > 0 {
		res.resp.Header[AttachmentsHeader] = []string{r.Summary()}
	}
	return r
}

// headerText keeps a model's name, which the caller chose, fit for a header.
func headerText(s string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, s[:min(len(s), 256)])
}

// A result is the outcome of one upstream call.
type result struct {
	target fleet.Target
	stance stance
	parcel parcel
	sent   time.Time

	resp *http.Response
	// refusal is zero unless the response is an error, and err nil unless there
	// is no response.
	refusal refusal.Refusal
	err     error
}

func (r *result) ok() bool { return r.err == nil && r.refusal.Class == "" }

// rotates reports whether the failure is the endpoint's and not the request's.
func (r *result) rotates() bool { return r.err != nil || !r.ok() && r.refusal.Rotates() }

// usefulness ranks failures for the client: one that it will retry beats a dead
// key's, and any answer beats none.
func (r *result) usefulness() int {
	switch r.refusal.Class {
	case "":
		return 0
	case refusal.Auth, refusal.Quota, refusal.ModelNotFound:
		return 1
	}
	return 2
}

// cause names a failure for the log. An upstream's message may quote the
// request, so it is left out.
func (r *result) cause() string {
	if r.err != nil {
		return r.target.Endpoint.Scrub(r.err.Error())
	}
	return fmt.Sprintf("HTTP %d (%s)", r.refusal.Status, r.refusal.Class)
}

func (r *result) discard() {
	if r != nil && r.resp != nil {
		r.resp.Body.Close()
	}
}
