package store_test

// The ledger is tested here, where the tests have each backend and can take a server away.

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/spending"
	"github.com/lendeye/lendeye/internal/store"
)

// onEachLedger gives a test the means to start any number of processes' ledgers on one store.
func onEachLedger(t *testing.T, test func(t *testing.T, c *clock, start func() *spending.Ledger)) {
	t.Parallel()
	places := maps.Clone(backends)
	places[store.InMemory] = func(testing.TB) store.Options { return store.Options{URL: store.InMemory} }
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var c clock
			o := place(t)
			o.Now = c.now
			start := func() *spending.Ledger { return newLedger(open(t, o), &c) }
			if name == store.InMemory { // which has only one process
				start = sync.OnceValue(start)
			}
			test(t, &c, start)
		})
	}
}

func newLedger(s *store.Store, c *clock) *spending.Ledger {
	return spending.New(s, slog.New(slog.DiscardHandler), c.now)
}

// spend reports whether a call of a dollar, which might have cost two, was admitted.
func spend(ctx context.Context, l *spending.Ledger, limit *float64) bool {
	end, err := l.Begin(ctx, limit, 2)
	if err == nil {
		end(spending.Sum{Calls: 1, Dollars: 1})
	}
	return err == nil
}

func spentToday(ctx context.Context, l *spending.Ledger) float64 {
	spent, _ := l.Today(ctx)
	return spent.Dollars
}

func TestConcurrentProcessesSpendExactlyTheLimitAndLoseNoCall(t *testing.T) {
	onEachLedger(t, func(t *testing.T, _ *clock, start func() *spending.Ledger) {
		replicas, unlimited := []*spending.Ledger{start(), start()}, store.WithOwner(t.Context(), "unlimited")
		var admitted atomic.Int64
		var wg sync.WaitGroup
		for i := range 16 {
			wg.Go(func() {
				spend(unlimited, replicas[i%2], nil)
				if spend(t.Context(), replicas[i%2], new(5.0)) {
					admitted.Add(1)
				}
			})
		}
		wg.Wait()
		want(t, "calls admitted", admitted.Load(), 5)
		restarted := start()
		want(t, "spent under the limit", spentToday(t.Context(), restarted), 5)
		want(t, "spent without one", spentToday(unlimited, restarted), 16)
	})
}

func TestACallCountsOnTheUTCDayOnWhichItBegan(t *testing.T) {
	onEachLedger(t, func(t *testing.T, c *clock, start func() *spending.Ledger) {
		l, limit := start(), new(1.0)
		c.advance(day - time.Second)
		end, err := l.Begin(t.Context(), new(2.0), 0)
		check(t, err)
		spend(t.Context(), l, limit)
		want(t, "reached before midnight", l.Reached(t.Context(), limit), true)
		c.advance(time.Second)
		end(spending.Sum{Calls: 1, Dollars: 1})
		spent, ends := l.Today(t.Context())
		want(t, "spent after midnight", spent, spending.Sum{})
		want(t, "the end of the day", ends, c.now().Add(day))
	})
}

func TestACallThatNeverEndsHoldsOthersBackAndThenCountsAsSpent(t *testing.T) {
	onEachLedger(t, func(t *testing.T, c *clock, start func() *spending.Ledger) {
		_, err := start().Begin(t.Context(), new(1.0), 2)
		check(t, err)
		other := start()
		brief, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		defer cancel()
		_, err = other.Begin(brief, new(1.0), 2)
		want(t, "kept waiting", errors.Is(err, spending.ErrBusy), true)
		want(t, "spent meanwhile", spentToday(t.Context(), other), 0)
		c.advance(time.Hour)
		spent, _ := other.Today(t.Context())
		want(t, "spent later", spent, spending.Sum{Calls: 1, Dollars: 2, Estimated: 2})
	})
}

func TestSpendingGoesOnThroughAnOutageAndIsCountedOnce(t *testing.T) {
	t.Parallel()
	var c clock
	server, limit := startServer(t), new(3.0)
	o := store.Options{URL: server.url(), Now: c.now}
	a, b := newLedger(open(t, o), &c), newLedger(open(t, o), &c)
	spend(t.Context(), a, limit)
	spend(t.Context(), b, limit)
	server.stop()
	want(t, "the third call", spend(t.Context(), b, limit), true)
	want(t, "the fourth call", spend(t.Context(), b, limit), false)
	server.start()
	fresh := newLedger(open(t, o), &c)
	eventually(t, "both have written back to the empty server", func() bool { return spentToday(t.Context(), fresh) == 3 })
}
