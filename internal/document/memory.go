package document

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/picture"
)

const (
	// maxMemory is what one conversion may hold. Pictures share the budget, and the limit.
	maxMemory = picture.MemoryLimit
	// leastMemory covers a parser's buffers and tables.
	leastMemory = 2 << 20
	deadline    = 2 * time.Minute
)

var (
	errMemory = tooLarge("%d MiB of memory to convert a file", maxMemory>>20)
	// errCrowded stops a conversion that needs more than others leave free.
	errCrowded = errors.New("the conversion needs the whole budget")
)

// An allowance is one conversion's share of the budget. A header does not tell
// what a file will unfold to, so the conversion counts what it holds as it goes.
// It is safe for concurrent use.
type allowance struct {
	whole bool // the share is all that a conversion may have

	mu    sync.Mutex
	share *budget.Share
	held  int64
}

// hold counts n more bytes, or fewer if n is negative. The conversion must stop
// at an error. Whether that is errMemory depends on the file alone.
func (a *allowance) hold(n int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held += n
	switch {
	case a.held > maxMemory:
		return errMemory
	case a.held > a.share.Size() && !a.share.TryGrow(a.held+a.held/4):
		return errCrowded
	}
	return nil
}

func (a *allowance) release(n int64) { _ = a.hold(-n) } // an excess was reported when it was held

// withShare runs a job on a share of the estimated size. One that outgrows its
// share while the budget is busy starts again when it can have the most, since
// waiting while it holds memory could deadlock.
func withShare[T any](ctx context.Context, work *budget.Budget, estimate int64, job func(*allowance) (T, error)) (result T, err error) {
	attempt := func(size int64) error {
		share, err := work.Acquire(ctx, size)
		if err != nil {
			return err
		}
		defer share.Release()
		result, err = job(&allowance{whole: size >= maxMemory, share: share, held: leastMemory})
		return err
	}
	err = attempt(leastMemory + estimate)
	if errors.Is(err, errCrowded) {
		err = attempt(maxMemory)
	}
	return result, err
}

// withinBudget is [withShare] with a deadline, which does not count the wait.
func withinBudget[T any](ctx context.Context, work *budget.Budget, estimate int64, job func(context.Context, *allowance) (T, error)) (T, error) {
	return withShare(ctx, work, estimate, func(memory *allowance) (result T, err error) {
		ctx, cancel := context.WithTimeout(ctx, deadline)
		defer cancel()
		if ctx.Err() == nil {
			result, err = job(ctx, memory)
		}
		return result, cmp.Or(ctx.Err(), err)
	})
}
