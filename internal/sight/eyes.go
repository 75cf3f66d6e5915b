package sight

import (
	"context"
	"slices"
	"time"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/fleet"
)

// eyesPerProvider bounds how far down one provider's models a reading goes.
const eyesPerProvider = 3

// An Eye is a model that may read pictures, on each endpoint that serves it.
type Eye struct {
	Targets []fleet.Target
	// Chosen means that lendeye picked it, so that it must pass the canary. One that the
	// user named must only not fail it.
	Chosen bool
}

type workingEye struct {
	Provider string    `json:"provider"`
	Model    string    `json:"model"`
	At       time.Time `json:"at"`
}

const workingKey = "working"

// Eyes returns who may look, in order. Origin is the target of the request that needs
// them, or nil.
func (o *Oracle) Eyes(f *fleet.Fleet, origin *fleet.Target) []Eye {
	settings := f.Settings.Eyes
	if !config.On(settings.Enabled) {
		return nil
	}
	var eyes []Eye
	add := func(targets []fleet.Target, chosen bool) {
		targets = slices.DeleteFunc(targets, func(t fleet.Target) bool {
			p := o.Profile(t)
			return !t.Lends() || p.Certain() && p.Verdict != Sees || !p.Certain() && chosen && o.canaryRests.Resting(t.ID()) ||
				slices.ContainsFunc(eyes, func(e Eye) bool { return e.Targets[0].ID() == t.ID() })
		})
		if len(targets) > 0 {
			eyes = append(eyes, Eye{Targets: targets, Chosen: chosen})
		}
	}
	if !settings.Chosen() {
		for _, ref := range settings.Models {
			add(named(f, origin, ref), false)
		}
		return eyes
	}

	if origin != nil {
		for _, model := range o.readers(*origin) {
			add(origin.Siblings(model), true)
		}
	}
	if last, ok := o.working.get(workingKey); ok {
		if p, err := f.Provider(last.Provider); err == nil && p.Reachable() && o.Profile(p.Targets(last.Model)[0]).Verdict == Sees {
			add(p.Targets(last.Model), true)
		}
	}
	for _, site := range Sites(f) {
		if origin == nil || site.Provider != origin.Provider {
			for _, model := range o.readers(site) {
				add(site.Provider.Targets(model), true)
			}
		}
	}
	if origin != nil {
		return o.Within(o.LocalityOf(*origin), eyes)
	}
	return eyes
}

// named returns the targets of an eye in the settings.
func named(f *fleet.Fleet, origin *fleet.Target, ref string) []fleet.Target {
	// A provider without a key of its own can only be reached with the caller's.
	if provider, model, _ := config.SplitRef(ref); origin != nil && origin.Provider.Name == provider && origin.Borrows() {
		return []fleet.Target{origin.With(model)}
	}
	targets, _ := f.Lookup(ref) // an eye at no provider has no targets
	return targets
}

// RecallEyes picks up what other processes have found of those who may look, and
// starts the rechecks that are due.
func (o *Oracle) RecallEyes(ctx context.Context, f *fleet.Fleet, origin *fleet.Target) {
	o.checkReset(ctx)
	for _, ref := range f.Settings.Eyes.Models {
		for _, t := range named(f, origin, ref) {
			o.proofs.recall(ctx, t.ID())
			o.recheckIfDue(t)
		}
	}
	if !f.Settings.Eyes.Chosen() {
		return
	}
	o.working.recall(ctx, workingKey)
	var sites []fleet.Target
	if origin != nil {
		sites = origin.Siblings("")
	}
	for _, site := range Sites(f) {
		sites = append(sites, site.Siblings("")...)
	}
	for _, site := range sites {
		o.RecallSite(ctx, site)
		for _, p := range o.proofsAt(site) {
			o.recheckIfDue(site.With(p.Model))
		}
	}
}

// Sites returns a target without a model for each configured provider that can
// be called with no caller's key.
func Sites(f *fleet.Fleet) []fleet.Target {
	var sites []fleet.Target
	for _, p := range f.Providers() {
		if p.Reachable() {
			sites = append(sites, p.Targets("")[0])
		}
	}
	return sites
}

// readers returns the best few sighted models at a site.
func (o *Oracle) readers(site fleet.Target) []string {
	noPicturePart := slices.ContainsFunc(o.proofsAt(site), func(p Proof) bool { return p.NoPicturePart })
	blindNames := map[string]bool{}
	for _, p := range o.proofs.matching(func(_ string, p Proof) bool { return p.Verdict == Blind && p.Catalogued }) {
		blindNames[p.Model] = true
	}
	var sighted []catalog.Model
	for _, m := range o.Models(site) {
		p := o.Profile(site.With(m.ID))
		suspect := (noPicturePart || blindNames[m.ID]) && !p.Certain()
		if p.Verdict == Sees && !suspect {
			m.Pictures, m.Price = catalog.Yes, p.Price
			sighted = append(sighted, m)
		}
	}
	var names []string
	for _, m := range catalog.Readers(sighted) {
		if names = append(names, m.ID); len(names) == eyesPerProvider {
			break
		}
	}
	return names
}

// Worked remembers the eye that has just read a picture. An unchanged eye is
// written again only once a day.
func (o *Oracle) Worked(ctx context.Context, t fleet.Target) {
	if _, err := t.Fleet().Provider(t.Provider.Name); err != nil {
		return // only its own requests can reach it
	}
	last, _ := o.working.get(workingKey)
	if now := o.Now(); !last.is(t) || now.Sub(last.At) > 24*time.Hour {
		o.working.put(ctx, workingKey, workingEye{Provider: t.Provider.Name, Model: t.Model, At: now})
	}
}

// Failed drops the working eye if it is this one.
func (o *Oracle) Failed(ctx context.Context, t fleet.Target) {
	if last, _ := o.working.get(workingKey); last.is(t) {
		o.working.put(ctx, workingKey, workingEye{}) // a deletion would cost every replica a check of its memory
	}
}

func (w workingEye) is(t fleet.Target) bool {
	return w.Provider == t.Provider.Name && w.Model == t.Model
}
