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
// listings, the last working eye, and every pause after a failure.
func (o *Oracle) Forget(ctx context.Context, match func(Subject) bool) ([]Subject, error) {
	proofs, proofsErr := o.proofs.stored(ctx)
	lessons, lessonsErr := o.lessons.stored(ctx)
	subjects := map[string]Subject{}
	for id, p := range proofs {
		subjects[id] = p.Subject
	}
	for id, l := range lessons {
		subjects[id] = l.Subject
	}
	_, listingsErr := o.Store.Delete(ctx, facts(), listingPrefix)
	failure := cmp.Or(proofsErr, lessonsErr, listingsErr, o.working.remove(ctx, workingKey))
	var forgotten []Subject
	for id, s := range subjects {
		if match(s) {
			failure = cmp.Or(failure, o.proofs.remove(ctx, id), o.lessons.remove(ctx, id))
			forgotten = append(forgotten, s)
		}
	}
	o.Store.Put(ctx, facts(), store.Record{Name: resetName, Value: []byte(rand.Text())})
	o.checkReset(ctx)
	slices.SortFunc(forgotten, Subject.Compare)
	return forgotten, failure
}

func (o *Oracle) readReset(ctx context.Context) string {
	return string(o.Store.Get(ctx, facts(), resetName)[0].Value)
}

// checkReset clears this process's memory if any process has called Forget.
func (o *Oracle) checkReset(ctx context.Context) {
	mark := o.readReset(ctx)
	if mark == "" || o.reset.Swap(mark) == mark {
		return
	}
	o.listings.Purge()
	o.listingRests.Reset()
	o.canaryRests.Reset()
	o.spotRests.Reset()
	o.pictureErrors.Reset()
	o.OnReset()
}
