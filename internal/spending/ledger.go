// Package spending counts what side calls cost, by owner and UTC day, and holds them to a limit.
//
// Each process stores its own running total, and the day's is the sum of those. So no update is
// lost or made twice, even one that is written back after an outage of the store.
package spending

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
)

const (
	day = 24 * time.Hour
	// longestHold stands in for the deadline of a call that has none.
	longestHold = 10 * time.Minute
)

// The errors of a call that was not admitted.
var (
	ErrLimit = errors.New("eyes.daily_limit is reached: raise it, or wait until 00:00 UTC")
	ErrBusy  = errors.New("time ran out waiting for other calls, which may use up what eyes.daily_limit leaves: try again when they have ended")
)

// NotAdmitted reports whether an error is one of [Ledger.Begin]'s, which says nothing of the model.
func NotAdmitted(err error) bool { return errors.Is(err, ErrLimit) || errors.Is(err, ErrBusy) }

// A Sum is what some side calls cost.
type Sum struct {
	Calls   int     `json:"calls"`
	Dollars float64 `json:"dollars"`
	// Estimated is the part of Dollars for which the price or the usage was unknown.
	Estimated float64 `json:"estimated"`
}

func (s Sum) plus(t Sum) Sum {
	return Sum{s.Calls + t.Calls, s.Dollars + t.Dollars, s.Estimated + t.Estimated}
}

// Reaches reports whether the sum leaves nothing of a limit, which is nil if there is none.
func (s Sum) Reaches(limit *float64) bool { return limit != nil && s.Dollars >= *limit }

// A Ledger is safe for concurrent use. Its methods are about today's account of the context's
// owner. While the store is away they go by what it last said, and by this process's own calls.
type Ledger struct {
	store *store.Store
	log   *slog.Logger
	now   func() time.Time

	mu       sync.Mutex
	day      time.Time
	accounts map[string]*account
}

// New returns a ledger.
func New(s *store.Store, log *slog.Logger, now func() time.Time) *Ledger {
	return &Ledger{store: s, log: log, now: now}
}

func (l *Ledger) account(ctx context.Context) *account {
	l.mu.Lock()
	defer l.mu.Unlock()
	if today := l.now().UTC().Truncate(day); !today.Equal(l.day) || l.accounts == nil {
		l.day, l.accounts = today, map[string]*account{}
	}
	owner := store.OwnerOf(ctx)
	if l.accounts[owner] == nil {
		l.accounts[owner] = &account{
			ledger: l, space: store.Space{Kind: store.Facts, Owner: owner}, day: l.day, writer: rand.Text(), others: map[string]entry{},
		}
	}
	return l.accounts[owner]
}

// Today returns what has been spent, and when the day ends.
func (l *Ledger) Today(ctx context.Context) (spent Sum, ends time.Time) {
	a := l.account(ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.load(ctx)
	spent, _ = a.total()
	return spent, a.day.Add(day)
}

// Reached reports whether a limit is reached. It asks the store only while there is one and it is not.
func (l *Ledger) Reached(ctx context.Context, limit *float64) bool {
	if limit == nil {
		return false
	}
	a := l.account(ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.settled().Reaches(limit) {
		a.load(ctx)
	}
	return a.reached(limit)
}

// Begin admits a call that may cost so many dollars, and returns the function that counts what it
// did cost. If the calls under way in all processes may use up the limit, it waits for them. It
// returns ErrLimit if the limit is reached, and ErrBusy if the context ends first.
func (l *Ledger) Begin(ctx context.Context, limit *float64, most float64) (end func(cost Sum), err error) {
	var h *hold
	a := l.account(ctx)
	if limit != nil {
		decided := task.Poll(ctx, func() (decided bool) {
			a = l.account(ctx)
			h, decided = a.tryHold(ctx, limit, most)
			return decided
		})
		if !decided {
			return nil, ErrBusy
		}
		if h == nil {
			return nil, ErrLimit
		}
	}
	return func(cost Sum) { a.settle(ctx, h, cost) }, nil
}
