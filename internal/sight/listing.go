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
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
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

func listingName(t fleet.Target) string { return listingPrefix + t.Site() }

// listingBytes estimates the memory that a listing takes.
func listingBytes(_ string, l listing) int {
	size := 4096 // which also bounds the number of empty ones
	for _, m := range l.Models {
		size += 512 + len(m.ID)
	}
	return size
}

// recallListing loads a stored listing once. An empty one marks the attempt.
func (o *Oracle) recallListing(ctx context.Context, t fleet.Target) {
	if _, loaded := o.listings.Peek(t.Site()); loaded {
		return
	}
	var l listing
	if stored := o.Store.Get(ctx, facts(), listingName(t))[0].Value; json.Unmarshal(stored, &l) != nil {
		l = listing{}
	}
	o.listings.GetOrAdd(t.Site(), l)
}

// List asks the target's endpoint for its models, and keeps the answer.
func (o *Oracle) List(ctx context.Context, t fleet.Target) error {
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	last, _ := o.listings.Get(t.Site())
	got, err := catalog.List(ctx, catalog.Endpoint{Root: t.Root(), Kind: t.Endpoint.Known.Name, Model: t.Model, Do: t.Do, Last: last.Listing})
	if refused, ok := errors.AsType[*catalog.StatusError](err); ok {
		return t.Failure(refused.Status, nil, refused.Body)
	} else if err != nil {
		return err
	}
	l := listing{Listing: got, At: o.Now()}
	o.listings.Add(t.Site(), l)
	encoded, err := json.Marshal(l)
	o.Store.Put(ctx, facts(), store.Record{Name: listingName(t), Value: encoded, Expires: l.At.Add(memorySpan)})
	return err
}

// refreshListing lists in the background if the listing is old or lacks the
// target's model. The channel is nil unless a first answer is worth a wait.
func (o *Oracle) refreshListing(t fleet.Target) <-chan struct{} {
	known, _ := o.listings.Get(t.Site())
	_, listed := known.Model(t.Model)
	listed = listed || t.Model == ""
	age := o.Now().Sub(known.At)
	fresh := age < runtimeFresh || age < listingFresh && known.Runtime == ""
	id := t.ID()
	if fresh && listed || !t.Lends() || o.listingRests.Resting(id) {
		return nil
	}
	done, _ := o.Tasks.Share("listing/"+id, func(ctx context.Context, settle func()) {
		defer time.AfterFunc(listingGrace, settle).Stop()
		err := o.List(ctx, t)
		got, _ := o.listings.Get(t.Site())
		if _, listed := got.Model(t.Model); err != nil || !listed && t.Model != "" {
			o.listingRests.Fail(id)
		}
	})
	if _, catalogued := o.catalogProvider(t); catalogued || !known.At.IsZero() && listed {
		return nil
	}
	return done
}

// Survey refreshes the listings and the catalog behind some targets. It waits,
// briefly and never past the deadline, only for an endpoint's first word on
// something that the catalog does not cover.
func (o *Oracle) Survey(ctx context.Context, deadline time.Time, targets ...fleet.Target) {
	var pending []<-chan struct{}
	for _, t := range targets {
		if !t.Endpoint.Known.OwnNames {
			o.Catalog.Freshen()
		}
		o.recallListing(ctx, t)
		if done := o.refreshListing(t); done != nil {
			pending = append(pending, done)
		}
	}
	for _, done := range pending {
		task.Await(ctx, done, deadline)
	}
}

// Models returns what is known of each model at the target's site: those in
// the settings, the endpoint's listing, the catalog, and those proven there.
func (o *Oracle) Models(site fleet.Target) []catalog.Model {
	byName := map[string]catalog.Model{}
	if provider, ok := o.catalogProvider(site); ok {
		for _, m := range o.Catalog.Models(provider) {
			byName[m.ID] = m
		}
	}
	known, _ := o.listings.Get(site.Site())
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
	for _, p := range o.proofsAt(site) {
		name(p.Model)
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b catalog.Model) int { return cmp.Compare(a.ID, b.ID) })
}
