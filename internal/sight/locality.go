package sight

import (
	"slices"

	"github.com/lendeye/lendeye/internal/fleet"
)

// A Locality says that a picture was sent to a provider on this machine, or to a local
// runtime. It is zero for any other.
type Locality struct {
	Host    string `json:"host"`
	Runtime bool   `json:"runtime,omitzero"`
}

// LocalityOf returns the locality of the pictures that are sent to a target.
func (o *Oracle) LocalityOf(t fleet.Target) Locality {
	if runtime := o.Local(t); runtime || t.Endpoint.OnThisMachine() && !o.relayed(t) {
		return Locality{Host: t.Endpoint.Host(), Runtime: runtime}
	}
	return Locality{}
}

// Within returns the eyes that may be shown a picture of a locality: those that the user
// named, and those that are as local.
func (o *Oracle) Within(l Locality, eyes []Eye) (kept []Eye) {
	if l == (Locality{}) {
		return eyes
	}
	for _, eye := range eyes {
		if eye.Chosen {
			eye.Targets = slices.DeleteFunc(slices.Clone(eye.Targets), func(t fleet.Target) bool { return !o.asLocal(t, l) })
		}
		if len(eye.Targets) > 0 {
			kept = append(kept, eye)
		}
	}
	return kept
}

// asLocal takes a server on this machine for a gateway if it has a key or a vendor's name.
// Such a one gets no picture that was sent to a local runtime.
func (o *Oracle) asLocal(t fleet.Target, l Locality) bool {
	e := t.Endpoint
	switch {
	case o.relayed(t):
		return false
	case e.Host() == l.Host:
		return true
	}
	return e.OnThisMachine() && (!l.Runtime || o.Local(t) || !e.Keyed() && e.Known.Name == "")
}

// relayed reports whether the target is a cloud model behind a local runtime.
func (o *Oracle) relayed(t fleet.Target) bool {
	known, _ := o.listings.Get(t.Site())
	listed, _ := known.Model(t.Model)
	return listed.Cloud
}
