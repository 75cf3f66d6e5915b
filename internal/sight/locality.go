package sight

import (
	"context"
	"slices"

	"github.com/lendeye/lendeye/internal/upstream"
)

// A Locality says that a picture was sent to a provider on this machine, or to a local
// runtime. It is zero for any other.
type Locality struct {
	Host    string `json:"host"`
	Runtime bool   `json:"runtime,omitzero"`
}

// LocalityOf returns the locality of the pictures that are sent to a target.
func (ps *Profiles) LocalityOf(t upstream.Target) Locality {
	if runtime := ps.Local(t); runtime || t.Endpoint.OnThisMachine() && !ps.relayed(t) {
		return Locality{Host: t.Endpoint.Host(), Runtime: runtime}
	}
	return Locality{}
}

// MostLocal returns the first target that has a locality, or else the first, or nil. It stands
// for a request that may have gone to any of them.
func (ps *Profiles) MostLocal(ctx context.Context, targets upstream.Targets) *upstream.Target {
	for _, t := range targets {
		ps.loadListing(ctx, t) // which tells a runtime
		if ps.LocalityOf(t) != (Locality{}) {
			return &t
		}
	}
	if len(targets) == 0 {
		return nil
	}
	return &targets[0]
}

// Within returns the eyes that may be shown a picture of a locality: those that the user
// named, and those that are as local.
func (ps *Profiles) Within(l Locality, eyes []Eye) (kept []Eye) {
	if l == (Locality{}) {
		return eyes
	}
	for _, eye := range eyes {
		if eye.Chosen || eye.follows {
			eye.Targets = slices.DeleteFunc(slices.Clone(eye.Targets), func(t upstream.Target) bool { return !ps.asLocal(t, l) })
		}
		if len(eye.Targets) > 0 {
			kept = append(kept, eye)
		}
	}
	return kept
}

// asLocal takes a server on this machine for a gateway if it has a key or a vendor's name.
// Such a one gets no picture that was sent to a local runtime.
func (ps *Profiles) asLocal(t upstream.Target, l Locality) bool {
	e := t.Endpoint
	switch {
	case ps.relayed(t):
		return false
	case e.Host() == l.Host:
		return true
	}
	return e.OnThisMachine() && (!l.Runtime || ps.Local(t) || !e.Keyed() && e.Known.Name == "")
}

// relayed reports whether the target is a cloud model behind a local runtime.
func (ps *Profiles) relayed(t upstream.Target) bool {
	known := ps.listing(t)
	listed, _ := known.Model(t.Model)
	return listed.Cloud
}
