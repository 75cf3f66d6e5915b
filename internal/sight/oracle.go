// Package sight answers "who can see?": each target's verdict and limits, the
// canary that proves them, the memory of what was proven, and the choice of eyes.
package sight

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/lendeye/lendeye/internal/cache"
	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/rest"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/wire"
)

// Whatever failed rests this long at first, and at most this long.
const (
	FirstRest   = 10 * time.Minute
	LongestRest = 6 * time.Hour
)

// Options are what an Oracle works with. All are required.
type Options struct {
	Store   *store.Store
	Catalog *catalog.Catalog
	Tasks   *task.Group
	Logger  *slog.Logger
	Now     func() time.Time
	// OnSideCall hears of every side call when it ends.
	OnSideCall func(SideCall)
	// OnReset is called when this process or another has forgotten what was learned.
	OnReset func()
}

// An Oracle knows what targets can take. Its methods without a context do no
// network or store I/O.
type Oracle struct {
	Options

	proofs  *ledger[Proof]
	lessons *ledger[Lessons]
	working *ledger[workingEye]

	listings     *cache.LRU[string, listing] // by site
	listingRests *rest.Table[string]
	canaryRests  *rest.Table[string]
	spotRests    *rest.Table[string]
	// pictureErrors holds the targets at which only the canary's picture met a server error.
	pictureErrors *rest.Table[string]

	seenPictures *cache.LRU[uint64, struct{}]      // by the hash of target and picture
	unchecked    *cache.LRU[uint64, *atomic.Int64] // by the hash of the target
	reset        atomic.Value                      // the last resetName seen
}

// New returns an oracle that remembers what is in the store.
func New(ctx context.Context, options Options) *Oracle {
	o := &Oracle{
		Options:       options,
		listingRests:  rest.New[string](5*time.Minute, time.Hour, options.Now),
		canaryRests:   rest.New[string](FirstRest, LongestRest, options.Now),
		spotRests:     rest.New[string](time.Minute, time.Hour, options.Now),
		pictureErrors: rest.New[string](FirstRest, LongestRest, options.Now),
		listings:      cache.New(4<<20, listingBytes),
		seenPictures:  cache.New(512<<10, func(uint64, struct{}) int { return 8 }),
		unchecked:     cache.New(256<<10, func(uint64, *atomic.Int64) int { return 24 }),
	}
	o.reset.Store(o.readReset(ctx))
	o.proofs = newLedger[Proof](options, "sight/")
	o.lessons = newLedger[Lessons](options, "lessons/")
	o.working = newLedger[workingEye](options, "eye/")
	o.proofs.recallAll(ctx, "")
	o.working.recall(ctx, workingKey)
	return o
}

// A Purpose says why a side call was made.
type Purpose string

// The purposes of side calls.
const (
	ForCanary     Purpose = "canary"
	ForReading    Purpose = "reading"
	ForQuestion   Purpose = "question"
	ForTranscript Purpose = "transcript"
)

// A SideCall is a request that lendeye made on its own account.
type SideCall struct {
	Purpose  Purpose
	Provider string
	Model    string
	Usage    wire.Usage
	// Cost is in US dollars, and nil when the price or the usage is unknown.
	Cost *float64
	Took time.Duration
	// Err is why the call failed. It holds no key.
	Err error
}

// Ask makes a side call and accounts for it.
func (o *Oracle) Ask(ctx context.Context, t fleet.Target, purpose Purpose, p wire.Prompt) (wire.Answer, SideCall) {
	var answer wire.Answer
	call := o.Account(t, purpose, func() (_ wire.Usage, err error) {
		answer, err = t.Ask(ctx, p)
		return answer.Usage, err
	})
	return answer, call
}

// Account runs a side call, and reports its time, tokens and cost.
func (o *Oracle) Account(t fleet.Target, purpose Purpose, run func() (wire.Usage, error)) SideCall {
	started := time.Now()
	var usage wire.Usage
	err := task.Guard(func() (err error) {
		usage, err = run()
		return err
	})
	task.LogPanic(o.Logger, err)
	call := SideCall{
		Purpose: purpose, Provider: t.Provider.Name, Model: t.Model,
		Usage: usage, Cost: o.Profile(t).Cost(usage), Took: time.Since(started), Err: err,
	}
	task.Run(o.Logger, func() { o.OnSideCall(call) })
	return call
}
