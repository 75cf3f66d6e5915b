package sight

import (
	"context"
	"slices"
	"time"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/upstream"
)

// eyesPerProvider bounds how far down one provider's models a reading goes.
const eyesPerProvider = 3

// An Eye is a model that may read pictures, on each endpoint that serves it.
type Eye struct {
	Targets upstream.Targets
	// Chosen means that lendeye picked it, so that it must pass the canary. One that the
	// user named must only not fail it.
	Chosen bool
	// follows means that its provider is the request's, wherever that is.
	follows bool
}

type workingEye struct {
	Provider string    `json:"provider"`
	Model    string    `json:"model"`
	At       time.Time `json:"at"`
}

const workingKey = "working"

// Eyes returns who may look, in order. Origin is the target of the request that needs
// them, or nil.
func (ps *Profiles) Eyes(f *upstream.Registry, origin *upstream.Target) []Eye {
	settings := f.Settings.Eyes
	if !config.On(settings.Enabled) {
		return nil
	}
	var eyes []Eye
	add := func(eye Eye) {
		eye.Targets = slices.DeleteFunc(eye.Targets, func(t upstream.Target) bool {
			p := ps.Profile(t)
			return !t.AllowsSideCalls() || p.Certain() && p.Verdict != Sees || !p.Certain() && eye.Chosen && ps.canaryBackoff.Active(t.ID()) ||
				slices.ContainsFunc(eyes, func(e Eye) bool { return e.Targets[0].ID() == t.ID() })
		})
		if len(eye.Targets) > 0 {
			eyes = append(eyes, eye)
		}
	}
	if !settings.Chosen() {
		for _, ref := range settings.Models {
			_, follows := f.Settings.AtUpstream(ref)
			add(Eye{Targets: named(f, origin, ref), follows: follows})
		}
		return eyes
	}

	if origin != nil {
		for _, model := range ps.readers(*origin) {
			add(Eye{Targets: origin.Siblings(model), Chosen: true})
		}
	}
	if last, ok := ps.working.get(workingKey); ok {
		if p, err := f.Provider(last.Provider); err == nil && p.Reachable() && ps.Profile(p.Targets(last.Model)[0]).Verdict == Sees {
			add(Eye{Targets: p.Targets(last.Model), Chosen: true})
		}
	}
	for _, site := range Sites(f) {
		if origin == nil || site.Provider != origin.Provider {
			for _, model := range ps.readers(site) {
				add(Eye{Targets: site.Provider.Targets(model), Chosen: true})
			}
		}
	}
	if origin != nil {
		return ps.Within(ps.LocalityOf(*origin), eyes)
	}
	return eyes
}

// named returns the targets of an eye in the settings.
func named(f *upstream.Registry, origin *upstream.Target, ref string) upstream.Targets {
	if model, ok := f.Settings.AtUpstream(ref); ok {
		if origin != nil {
			return origin.Siblings(model)
		}
		ref = f.Settings.DefaultProvider + "/" + model
	}
	// A provider without a key of its own can only be reached with the caller's.
	if provider, model, _ := config.SplitRef(ref); origin != nil && origin.Provider.Name == provider && origin.Borrows() {
		return upstream.Targets{origin.With(model)}
	}
	targets, _ := f.Lookup(ref) // an eye at no provider has no targets
	return targets
}

// LoadEyes picks up what other processes have found of those who may look, and
// starts the rechecks that are due.
func (ps *Profiles) LoadEyes(ctx context.Context, f *upstream.Registry, origin *upstream.Target) {
	ps.load(ctx)
	for _, ref := range f.Settings.Eyes.Models {
		for _, t := range named(f, origin, ref) {
			ps.proofs.load(ctx, t.ID())
			ps.recheckIfDue(ctx, t)
		}
	}
	if !f.Settings.Eyes.Chosen() {
		return
	}
	ps.working.load(ctx, workingKey)
	var sites upstream.Targets
	if origin != nil {
		sites = origin.Siblings("")
	}
	for _, site := range Sites(f) {
		sites = append(sites, site.Siblings("")...)
	}
	for _, site := range sites {
		ps.LoadSite(ctx, site)
		for _, p := range ps.proofsAt(site) {
			ps.recheckIfDue(ctx, site.With(p.Model))
		}
	}
}

// Sites returns a target without a model for each configured provider that can
// be called with no caller's key.
func Sites(f *upstream.Registry) upstream.Targets {
	var sites upstream.Targets
	for _, p := range f.Providers() {
		if p.Reachable() {
			sites = append(sites, p.Targets("")[0])
		}
	}
	return sites
}

// readers returns the best few sighted models at a site. Where none is known to see, they are
// the few whose names suggest it, which the canary will try.
func (ps *Profiles) readers(site upstream.Target) []string {
	noPicturePart := slices.ContainsFunc(ps.proofsAt(site), func(p Proof) bool { return p.NoPicturePart })
	blindNames := map[string]bool{}
	for _, p := range ps.proofs.under("") {
		blindNames[p.Model] = blindNames[p.Model] || p.Verdict == Blind && p.Catalogued
	}
	dialect := ps.Dialect(site)
	var sighted, likely []catalog.Model
	for _, m := range ps.Models(site) {
		p := ps.Profile(site.With(m.ID))
		undescribed := m.Pictures == catalog.Unknown && p.Source != FromSetting
		m.Pictures, m.Price = catalog.Yes, p.Price
		switch {
		case !p.Certain() && (noPicturePart || blindNames[m.ID] || !dialect.Offers(m.ID)):
		case p.Verdict == Sees:
			sighted = append(sighted, m)
		// One that has failed the canary keeps its place, so that a long list is not worked through.
		case undescribed && m.ID != site.Model && catalog.MaySee(m) && mayProbe(site):
			likely = append(likely, m)
		}
	}
	best := catalog.Readers(sighted, string(site.Wire))
	if len(best) == 0 {
		best = catalog.Readers(likely, string(site.Wire))
	}
	var names []string
	for _, m := range best[:min(len(best), eyesPerProvider)] {
		names = append(names, m.ID)
	}
	return names
}

// Worked remembers the eye that has just read a picture. An unchanged eye is
// written again only once a day.
func (ps *Profiles) Worked(ctx context.Context, t upstream.Target) {
	ps.failures.Remove(t.ID())
	if _, err := t.Registry().Provider(t.Provider.Name); err != nil {
		return // only its own requests can reach it
	}
	last, _ := ps.working.get(workingKey)
	if now := ps.Now(); !last.is(t) || now.Sub(last.At) > 24*time.Hour {
		ps.working.put(ctx, workingKey, workingEye{Provider: t.Provider.Name, Model: t.Model, At: now})
	}
}

// Failed remembers why an eye gave no reading, and drops the working eye if it is this one.
func (ps *Profiles) Failed(ctx context.Context, t upstream.Target, err error) Failing {
	failing := failingFrom(err)
	ps.failures.Add(t.ID(), failing)
	if last, _ := ps.working.get(workingKey); last.is(t) {
		ps.working.put(ctx, workingKey, workingEye{}) // a deletion would cost every replica a check of its memory
	}
	return failing
}

func (w workingEye) is(t upstream.Target) bool {
	return w.Provider == t.Provider.Name && w.Model == t.Model
}
