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

	"github.com/maypok86/otter/v2"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/cache"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/payload"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/rest"
	"github.com/lendeye/lendeye/internal/sight"
)

// bodyBudget bounds the request bodies in memory. Callers past it wait.
const bodyBudget = 256 << 20

// parsingBudget bounds the bodies that are being parsed.
const parsingBudget = 20 << 20

// Each attachment of a request takes about attachmentBytes while it is delivered, and
// attachmentsBudget bounds them all.
const attachmentBytes, attachmentsBudget = 3 << 10, 192 << 20

// remembered is the least number of attachments that are recognised without being decoded
// again. It grows to suit the longest conversation. One takes up to knownBytes.
const remembered, knownBytes = 2048, 640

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

	bodies               *payload.Budget
	parsing, attachments *budget.Budget
	seed                 uint64
	identities           *cache.LRU[fingerprint, eyes.Identity]
	pictures             *otter.Cache[string, rendition]
	// decodes says of a picture, by digest, why it does not decode, or "" if it does.
	decodes *cache.LRU[string, eyes.Reason]
	// futile holds the requests that no repair helped, with their target and error.
	futile *rest.Table[string]
	// wary holds the targets that refuse attachments inside a stream.
	wary *rest.Table[string]
}

// New returns a courier, which must be closed.
func New(o Options) *Courier {
	return &Courier{
		Options:     o,
		bodies:      payload.NewBudget(bodyBudget),
		parsing:     budget.New(parsingBudget),
		attachments: budget.NewReserving(attachmentsBudget),
		seed:        rand.Uint64(),
		identities:  cache.New(remembered*knownBytes, func(fingerprint, eyes.Identity) int { return 384 }),
		decodes:     cache.New(remembered*knownBytes, func(digest string, _ eyes.Reason) int { return len(digest) + 32 }),
		pictures:    newPictures(),
		wary:        rest.New[string](sight.LongestRest, sight.LongestRest, o.Now),
		futile:      rest.New[string](sight.FirstRest, sight.LongestRest, o.Now),
	}
}

// Reset drops what the courier has learned of targets.
func (c *Courier) Reset() {
	c.futile.Reset()
	c.wary.Reset()
}

// Forget drops the attachments that the courier holds in memory.
func (c *Courier) Forget() {
	c.identities.Purge()
	c.pictures.InvalidateAll()
	c.decodes.Purge()
}

// Close stops the courier's housekeeping.
func (c *Courier) Close() { c.pictures.StopAllGoroutines() }
