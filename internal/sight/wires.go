package sight

import (
	"context"

	"github.com/lendeye/lendeye/internal/upstream"
)

// A missingWire is the fact that a site has no path for its wire, and has answered on Chat.
type missingWire struct{ Subject }

// LacksWire reports whether the target's site has been found to need Chat. Only a yes costs a
// look in the store, where another process may have had it forgotten.
func (ps *Profiles) LacksWire(ctx context.Context, t upstream.Target) bool {
	site := t.Site()
	if _, found := ps.missingWires.get(site); !found {
		return false
	}
	ps.missingWires.load(ctx, site)
	_, found := ps.missingWires.get(site)
	return found
}

// LearnMissingWire remembers that the target's site has no path for its wire, and has answered on Chat.
func (ps *Profiles) LearnMissingWire(ctx context.Context, t upstream.Target) {
	ps.missingWires.put(ctx, t.Site(), missingWire{SubjectOf(t)})
}
