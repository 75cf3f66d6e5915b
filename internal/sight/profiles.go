// Package sight answers "who can see?": each target's verdict and limits, the
// canary that proves them, the memory of what was proven, and the choice of eyes.
package sight

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/lendeye/lendeye/internal/backoff"
	"github.com/lendeye/lendeye/internal/cache"
	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/spending"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// What failed is left alone this long at first, and at most this long.
const (
	FirstBackoff   = 10 * time.Minute
	LongestBackoff = 6 * time.Hour
)

// Options are what Profiles works with. All are required.
type Options struct {
	Store   *store.Store
	Ledger  *spending.Ledger
	Catalog *catalog.Catalog
	Tasks   *task.Group
	Logger  *slog.Logger
	Now     func() time.Time
	// OnSideCall hears of every side call when it ends.
	OnSideCall func(SideCall)
	// OnReset is called when this process or another has forgotten what was learned.
	OnReset func()
}

// Profiles knows what targets can take. Its methods without a context do no
// network or store I/O.
type Profiles struct {
	Options

	proofs  *table[Proof]
	lessons *table[Lessons]
	working *table[workingEye]
	// missingWires is by site, where the others are by target.
	missingWires *table[missingWire]

	listingBackoff *backoff.Table[string]
	canaryBackoff  *backoff.Table[string]
	spotBackoff    *backoff.Table[string]
	// pictureErrors holds the targets at which only the canary's picture met a server error.
	pictureErrors *backoff.Table[string]
	// misreadings holds those that got the picture and named the wrong colours.
	misreadings *backoff.Table[string]

	failures     *cache.LRU[string, Failing]       // of the targets whose last reading failed
	seenPictures *cache.LRU[uint64, struct{}]      // by the hash of target and picture
	unchecked    *cache.LRU[uint64, *atomic.Int64] // by the hash of the target
	unpriced     *cache.LRU[string, *bool]         // the models that the log has named
	reset        atomic.Value                      // the last resetName seen
}

// New returns profiles that start from what is in the store.
func New(ctx context.Context, options Options) *Profiles {
	ps := &Profiles{
		Options:        options,
		listingBackoff: backoff.New[string](5*time.Minute, time.Hour, options.Now),
		canaryBackoff:  backoff.New[string](FirstBackoff, LongestBackoff, options.Now),
		spotBackoff:    backoff.New[string](time.Minute, time.Hour, options.Now),
		misreadings:    backoff.New[string](LongestBackoff, LongestBackoff, options.Now),
		pictureErrors:  backoff.New[string](FirstBackoff, LongestBackoff, options.Now),
		failures:       cache.New(64<<10, func(id string, f Failing) int { return len(id) + len(f.Cause) }),
		seenPictures:   cache.New(512<<10, func(uint64, struct{}) int { return 8 }),
		unpriced:       cache.New(64<<10, func(name string, _ *bool) int { return len(name) }),
		unchecked:      cache.New(256<<10, func(uint64, *atomic.Int64) int { return 24 }),
	}
	ps.reset.Store(string(options.Store.Get(ctx, facts(), resetName)[0].Value))
	ps.proofs = newTable[Proof](options, "sight/")
	ps.lessons = newTable[Lessons](options, "lessons/")
	ps.working = newTable[workingEye](options, "eye/")
	ps.missingWires = newTable[missingWire](options, "nowire/")
	ps.proofs.loadUnder(ctx, "")
	ps.missingWires.loadUnder(ctx, "")
	ps.working.load(ctx, workingKey)
	return ps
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
func (ps *Profiles) Ask(ctx context.Context, t upstream.Target, purpose Purpose, p wire.Prompt) (wire.Answer, SideCall) {
	var answer wire.Answer
	p.Dialect = ps.Dialect(t)
	call := ps.account(t, purpose, func() (spent wire.Usage, err error) {
		answer, spent, err = t.Ask(ctx, p, ps.metered(ctx, t, purpose))
		return spent, err
	})
	return answer, call
}

// Transcribe has a sound transcribed, and accounts for that.
func (ps *Profiles) Transcribe(ctx context.Context, t upstream.Target, sound []byte, filename string) (text string, _ SideCall) {
	call := ps.account(t, ForTranscript, func() (_ wire.Usage, err error) {
		text, err = ps.meterTranscript(ctx, t, len(sound), func() (string, error) { return t.Transcribe(ctx, sound, filename) })
		return wire.Usage{}, err
	})
	return text, call
}

// account runs a side call, and reports its time, tokens and cost unless the limit kept it from being made.
func (ps *Profiles) account(t upstream.Target, purpose Purpose, run func() (wire.Usage, error)) SideCall {
	started := time.Now()
	var usage wire.Usage
	err := task.Guard(func() (err error) {
		usage, err = run()
		return err
	})
	task.LogPanic(ps.Logger, err)
	call := SideCall{
		Purpose: purpose, Provider: t.Provider.Name, Model: t.Model,
		Usage: usage, Cost: ps.Profile(t).Cost(usage), Took: time.Since(started), Err: err,
	}
	if !spending.NotAdmitted(err) {
		task.Run(ps.Logger, func() { ps.OnSideCall(call) })
	}
	return call
}
