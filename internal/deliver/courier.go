// Package deliver gets a request's attachments to a target: it plans each
// one's fate, sends, and repairs or moves on when the target refuses.
//
// Every attempt is built from the original request. The decisions are the pure
// functions in plan.go and repair.go; the rest is the I/O around them.
package deliver

import (
	"log/slog"
	"math/rand/v2"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/payload"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/rest"
	"github.com/lendeye/lendeye/internal/sight"
)

// bodyBudget bounds the request bodies in memory. Callers past it wait.
const bodyBudget = 256 << 20

// noveltyBudget bounds the attachments that are being seen for the first time, as
// decoding, storing and reading one makes several copies of it.
const noveltyBudget = 32 << 20

// remembered is how many attachments are recognised without being decoded again.
const remembered = 8192

// Options are what a Courier works with. All are required.
type Options struct {
	Oracle   *sight.Oracle
	Reader   *eyes.Reader
	Darkroom *picture.Darkroom
	Logger   *slog.Logger
	Now      func() time.Time
}

// A Courier delivers requests. It is safe for concurrent use.
type Courier struct {
	Options

	bodies     *payload.Budget
	novelties  *semaphore.Weighted
	seed       uint64
	identities *lru.Cache[fingerprint, eyes.Identity]
	pictures   renditions
	proofs     renditions
	// futile holds the errors, by target, that no repair mended.
	futile *rest.Table[string]
	// wary holds the targets that refuse attachments inside a stream.
	wary *rest.Table[string]
}

// New returns a courier, which must be closed.
func New(o Options) *Courier {
	c := &Courier{
		Options:   o,
		bodies:    payload.NewBudget(bodyBudget),
		novelties: semaphore.NewWeighted(noveltyBudget),
		seed:      rand.Uint64(),
		pictures:  newPictures(),
		proofs:    newProofs(),
		wary:      rest.New[string](sight.LongestRest, sight.LongestRest, o.Now),
		futile:    rest.New[string](sight.FirstRest, sight.LongestRest, o.Now),
	}
	c.identities, _ = lru.New[fingerprint, eyes.Identity](remembered)
	return c
}

// Forget drops the attachments that the courier holds in memory.
func (c *Courier) Forget() {
	c.identities.Purge()
	c.pictures.InvalidateAll()
	c.proofs.InvalidateAll()
}

// Close stops the courier's housekeeping.
func (c *Courier) Close() { c.pictures.StopAllGoroutines() }
