package sight

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"

	"github.com/lendeye/lendeye/internal/store"
)

// resetName is a fact that changes with every Forget, so that other processes drop
// what they hold only in memory.
const resetName = "reset\n"

// Forget drops what was proven and learned of the targets that match, under any key,
// and returns them. It also drops what is cheap to find out again, for all targets:
// listings, missing wires, the last working eye, and every pause after a failure.
func (ps *Profiles) Forget(ctx context.Context, match func(Subject) bool) ([]Subject, error) {
	proofs, proofsErr := ps.proofs.all(ctx)
	lessons, lessonsErr := ps.lessons.all(ctx)
	subjects := map[string]Subject{}
	for id, p := range proofs {
		subjects[id] = p.Subject
	}
	for id, l := range lessons {
		subjects[id] = l.Subject
	}
	_, listingsErr := ps.Store.Delete(ctx, facts(), listingPrefix)
	_, wiresErr := ps.Store.Delete(ctx, facts(), ps.missingWires.prefix)
	failure := cmp.Or(proofsErr, lessonsErr, listingsErr, wiresErr, ps.working.remove(ctx, workingKey))
	var forgotten []Subject
	for id, s := range subjects {
		if match(s) {
			failure = cmp.Or(failure, ps.proofs.remove(ctx, id), ps.lessons.remove(ctx, id))
			forgotten = append(forgotten, s)
		}
	}
	ps.Store.Put(ctx, facts(), store.Record{Name: resetName, Value: []byte(rand.Text())})
	ps.load(ctx)
	slices.SortFunc(forgotten, Subject.Compare)
	return forgotten, failure
}

// load reads some facts afresh, and clears this process's memory if any process has called Forget.
func (ps *Profiles) load(ctx context.Context, names ...string) {
	mark := string(ps.Store.Get(ctx, facts(), append(names, resetName)...)[len(names)].Value)
	if mark == "" || ps.reset.Swap(mark) == mark {
		return
	}
	ps.Store.Refresh(ctx, facts(), listingPrefix)
	ps.listingBackoff.Reset()
	ps.canaryBackoff.Reset()
	ps.spotBackoff.Reset()
	ps.pictureErrors.Reset()
	ps.misreadings.Reset()
	ps.failures.Purge()
	ps.OnReset()
}
