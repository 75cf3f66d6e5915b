package sight

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"maps"
	"time"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// memorySpan is how long what was proven or learned counts.
const memorySpan = 7 * 24 * time.Hour

// A Subject names a target for people. It holds no key.
type Subject struct {
	Provider string    `json:"provider"`
	Model    string    `json:"model"`
	URL      string    `json:"url"`
	Wire     wire.Name `json:"wire"`
}

// SubjectOf returns the target's name for people.
func SubjectOf(t upstream.Target) Subject {
	return Subject{Provider: t.Provider.Name, Model: t.Model, URL: t.Root(), Wire: t.Wire}
}

// A Proof is the canary's finding on one target.
type Proof struct {
	Subject
	Verdict Verdict   `json:"verdict"`
	At      time.Time `json:"at"`
	// NoPicturePart means that the endpoint's schema has no place for pictures.
	NoPicturePart bool `json:"no_picture_part,omitzero"`
	// Catalogued means that the name is the vendor's own, so that the same
	// name elsewhere is probably the same model.
	Catalogued bool `json:"catalogued,omitzero"`
	// Dropped means that the target answered although the picture had not reached it.
	Dropped bool `json:"dropped,omitzero"`
	// Overturned is when this "blind" took the place of a "sees", if it did.
	Overturned time.Time `json:"overturned,omitzero"`
	// Translated means that its right answers were not in English.
	Translated bool `json:"translated,omitzero"`
	// SpotChecks counts the early spot checks that it has passed.
	SpotChecks int `json:"spot_checks,omitzero"`
}

func (p Proof) answer() catalog.Answer {
	if p.Verdict == "" {
		return catalog.Unknown
	}
	return answerOf(new(p.Verdict == Sees))
}

// Load picks up what other processes have proven or forgotten of a target.
func (ps *Profiles) Load(ctx context.Context, t upstream.Target) {
	id := t.ID()
	names := []string{ps.proofs.name(id), ps.lessons.name(id)}
	if ps.listing(t).At.IsZero() {
		names = append(names, listingName(t))
	}
	ps.load(ctx, names...)
}

// LoadSite is Load for every model at the target's site.
func (ps *Profiles) LoadSite(ctx context.Context, site upstream.Target) {
	ps.proofs.loadUnder(ctx, site.With("").ID())
	ps.loadListing(ctx, site)
}

// proofsAt returns what the canary has found at the target's site.
func (ps *Profiles) proofsAt(site upstream.Target) []Proof {
	return ps.proofs.under(site.With("").ID())
}

// Proofs returns all that the canary has found, in no order. While the store is
// away, that is only the latest.
func (ps *Profiles) Proofs(ctx context.Context) iter.Seq[Proof] {
	proofs, _ := ps.proofs.all(ctx) // the store logs its own outages
	return maps.Values(proofs)
}

func disproofName(id string) string { return "disproof/" + id + "\n" }

// Disproved returns when the target of that id last answered without the picture that
// it was sent, or zero. What it said of pictures before then may be invented.
func (ps *Profiles) Disproved(ctx context.Context, id string) (at time.Time) {
	if json.Unmarshal(ps.Store.Get(ctx, facts(), disproofName(id))[0].Value, &at) != nil {
		return time.Time{}
	}
	return at
}

// Compare orders subjects by provider, model and wire.
func (s Subject) Compare(t Subject) int {
	return cmp.Or(cmp.Compare(s.Provider, t.Provider), cmp.Compare(s.Model, t.Model), cmp.Compare(s.Wire, t.Wire))
}
