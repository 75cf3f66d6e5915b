package lendeye

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lendeye/lendeye/internal/sight"
)

// listingWait is how long a list of models waits for the endpoint's and the catalog's.
const listingWait = 5 * time.Second

// Models returns every model that is known at a provider: from the settings, its
// own listing, the catalog and the canary.
func (a Admin) Models(ctx context.Context, provider string) ([]Target, error) {
	p, err := a.e.provider(provider)
	if err != nil {
		return nil, err
	}
	site := p.Targets("")[0]
	a.e.profiles.LoadSite(ctx, site)
	listing, cancel := context.WithTimeout(ctx, listingWait)
	defer cancel()
	if p.Reachable() {
		_ = a.e.profiles.List(listing, site) // many endpoints have none; Ping reports faults
	}
	if !site.Endpoint.Known.OwnNames {
		a.e.catalog.Await(listing)
	}
	var targets []Target
	for _, m := range a.e.profiles.Models(site) {
		targets = append(targets, a.e.target(site.With(m.ID)))
	}
	return targets, ctx.Err()
}

// Proven returns the canary's findings of the last 7 days, under any key, also
// for providers that are not configured.
func (a Admin) Proven(ctx context.Context) []Target {
	var targets []Target
	for p := range a.e.profiles.Proofs(ctx) {
		targets = append(targets, subjectTarget(p.Subject, p.Verdict, sight.FromProof))
	}
	slices.SortFunc(targets, func(a, b Target) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Model, b.Model),
			cmp.Compare(a.URL, b.URL), cmp.Compare(a.Wire, b.Wire), cmp.Compare(a.Verdict, b.Verdict))
	})
	return slices.Compact(targets)
}

// Probe runs the canary on a target now, and remembers its finding. The error
// says why it proved nothing.
func (a Admin) Probe(ctx context.Context, ref Ref) (Target, error) {
	endpoints, err := a.e.resolve(ref)
	if err != nil {
		return Target{}, err
	}
	a.e.profiles.RefreshListings(ctx, time.Now().Add(listingWait), endpoints[0])
	// A verdict belongs to one key, so each endpoint is probed, and the first finding given.
	target, proven := a.e.target(endpoints[0]), false
	for _, t := range endpoints {
		verdict, failure := a.e.profiles.Probe(ctx, t)
		err = cmp.Or(err, failure)
		if failure == nil && !proven {
			target, proven = a.e.target(t), true
			target.Verdict, target.Source = Verdict(verdict), FromProof
		}
	}
	if proven {
		return target, nil
	}
	return target, err
}

// ForgetVerdicts drops what was proven and learned of the targets that a name
// matches: PROVIDER/MODEL, a provider, a model, or "" for all. It returns them.
func (a Admin) ForgetVerdicts(ctx context.Context, name string) ([]Target, error) {
	subjects, err := a.e.profiles.Forget(ctx, func(s sight.Subject) bool {
		return slices.Contains([]string{"", s.Provider + "/" + s.Model, s.Provider, s.Model}, name)
	})
	targets := make([]Target, len(subjects))
	for i, s := range subjects {
		targets[i] = subjectTarget(s, sight.Unknown, sight.FromNowhere)
	}
	return targets, err
}
