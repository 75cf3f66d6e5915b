package sight

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/upstream"
)

const (
	// A local runtime's models change as its user works.
	listingFresh, runtimeFresh = time.Hour, time.Minute

	listingTimeout = 15 * time.Second
	// listingGrace is how long a first listing may delay work that would
	// otherwise need the canary or go without eyes.
	listingGrace = time.Second
)

// A listing is what an endpoint says of its own models.
type listing struct {
	catalog.Listing
	At time.Time `json:"at"`
}

const listingPrefix = "listing/"

func listingName(t upstream.Target) string { return listingPrefix + t.Site() }

func (ps *Profiles) listing(t upstream.Target) listing {
	l, _ := store.Cached[listing](ps.Store, facts(), listingName(t))
	return l
}

// Dialect returns how the target's server differs from the rest.
func (ps *Profiles) Dialect(t upstream.Target) catalog.Dialect {
	known := ps.listing(t)
	return catalog.DialectOf(cmp.Or(known.Runtime, known.Server, t.Endpoint.Known.Name), t.Root())
}

// loadListing reads a stored listing unless it is in memory.
func (ps *Profiles) loadListing(ctx context.Context, t upstream.Target) {
	if ps.listing(t).At.IsZero() {
		ps.Store.Get(ctx, facts(), listingName(t))
	}
}

// List asks the target's endpoint for its models, and keeps the answer.
func (ps *Profiles) List(ctx context.Context, t upstream.Target) error {
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	last := ps.listing(t)
	got, err := catalog.List(ctx, catalog.Endpoint{Root: t.Root(), Kind: t.Endpoint.Known.Name, Model: t.Model, Do: t.Do, Last: last.Listing})
	if refused, ok := errors.AsType[*catalog.StatusError](err); ok {
		return t.Failure(refused.Status, nil, refused.Body)
	} else if err != nil {
		return err
	}
	l := listing{Listing: got, At: ps.Now()}
	encoded, err := json.Marshal(l)
	ps.Store.Put(ctx, facts(), store.Record{Name: listingName(t), Value: encoded, Expires: l.At.Add(memorySpan)})
	return err
}

// refreshListing lists in the background if the listing is old or lacks the
// target's model. The channel is nil unless a first answer is worth a wait.
func (ps *Profiles) refreshListing(t upstream.Target) <-chan struct{} {
	known := ps.listing(t)
	_, listed := known.Model(t.Model)
	listed = listed || t.Model == ""
	age := ps.Now().Sub(known.At)
	fresh := age < runtimeFresh || age < listingFresh && known.Runtime == ""
	id := t.ID()
	if fresh && listed || !t.AllowsSideCalls() || ps.listingBackoff.Active(id) {
		return nil
	}
	done, _ := ps.Tasks.Share("listing/"+id, func(ctx context.Context, settle func()) {
		defer time.AfterFunc(listingGrace, settle).Stop()
		err := ps.List(ctx, t)
		got := ps.listing(t)
		if _, listed := got.Model(t.Model); err != nil || !listed && t.Model != "" {
			ps.listingBackoff.Fail(id)
		}
	})
	if _, catalogued := ps.catalogProvider(t); catalogued || !known.At.IsZero() && listed {
		return nil
	}
	return done
}

// RefreshListings refreshes the listings and the catalog behind some targets. It waits,
// briefly and never past the deadline, only for an endpoint's first word on
// something that the catalog does not cover.
func (ps *Profiles) RefreshListings(ctx context.Context, deadline time.Time, targets ...upstream.Target) {
	var pending []<-chan struct{}
	for _, t := range targets {
		if !t.Endpoint.Known.OwnNames {
			ps.Catalog.Freshen()
		}
		ps.loadListing(ctx, t)
		if done := ps.refreshListing(t); done != nil {
			pending = append(pending, done)
		}
	}
	for _, done := range pending {
		task.Await(ctx, done, deadline)
	}
}

// Models returns what is known of each model at the target's site: those in
// the settings, the endpoint's listing, the catalog, and those proven there.
func (ps *Profiles) Models(site upstream.Target) []catalog.Model {
	byName := map[string]catalog.Model{}
	if provider, ok := ps.catalogProvider(site); ok {
		for _, m := range ps.Catalog.Models(provider) {
			byName[m.ID] = m
		}
	}
	known := ps.listing(site)
	for _, m := range known.Models {
		row := byName[m.ID]
		m.Generator, m.Free, m.Retired = m.Generator || row.Generator, m.Free || row.Free, m.Retired || row.Retired
		byName[m.ID] = m
	}
	name := func(model string) {
		if _, ok := byName[model]; !ok && model != "" {
			m, _ := known.Model(model)
			m.ID = model
			byName[model] = m
		}
	}
	name(site.Model)
	for model := range site.Provider.Settings.Models {
		name(model)
	}
	for _, p := range ps.proofsAt(site) {
		name(p.Model)
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b catalog.Model) int { return cmp.Compare(a.ID, b.ID) })
}
