package budget

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A trace notes the order in which requests are granted.
type trace struct {
	t      *testing.T
	budget *Budget
	order  []string
	shares []*Share
}

// ask makes a request, and returns once it is granted or waits.
func (tr *trace) ask(label string, c Caller, n int64) {
	go func() {
		if s, err := tr.budget.Acquire(WithCaller(tr.t.Context(), c), n); err == nil {
			tr.order, tr.shares = append(tr.order, label), append(tr.shares, s)
		}
	}()
	synctest.Wait()
}

// drain releases the shares one at a time, oldest first.
func (tr *trace) drain() {
	for len(tr.shares) > 0 { // a release can grant more
		oldest := tr.shares[0]
		tr.shares = tr.shares[1:]
		oldest.Release()
		synctest.Wait()
	}
}

func (tr *trace) want(order ...string) {
	tr.t.Helper()
	if !slices.Equal(tr.order, order) {
		tr.t.Errorf("granted %q, want %q", tr.order, order)
	}
}

func TestCallersTakeTurnsAndPriorityOrdersEachOnesRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := &trace{t: t, budget: New(1)}
		for i := range 4 {
			tr.ask("a"+strconv.Itoa(i), Caller{Name: "a", Priority: int64(i / 3)}, 1)
		}
		tr.ask("b", Caller{Name: "b"}, 1)
		tr.drain()
		tr.want("a0", "a3", "b", "a1", "a2")
	})
}

func TestASmallShareNeverWaitsForLargeOnes(t *testing.T) {
	for _, b := range []*Budget{New(640), NewReserving(640)} {
		synctest.Test(t, func(t *testing.T) {
			tr := &trace{t: t, budget: b}
			tr.ask("all", Caller{}, 1000)
			tr.ask("waits", Caller{}, 100)
			tr.ask("small", Caller{}, 10)
			tr.want("all", "small")
		})
	}
}

func TestALargeRequestIsNotOvertakenForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := &trace{t: t, budget: New(100)}
		tr.ask("first", Caller{Name: "a"}, 30)
		tr.ask("whole", Caller{Name: "b"}, 100)
		tr.ask("later", Caller{Name: "c"}, 30)
		tr.drain()
		tr.want("first", "whole", "later")
	})
}

func TestACallerThatIsStuckLeavesRoomInAReservingBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := &trace{t: t, budget: NewReserving(90)}
		for range 9 {
			tr.ask("stuck", Caller{Name: "a"}, 20)
		}
		tr.ask("too large for now", Caller{Name: "b"}, 80)
		tr.ask("other", Caller{Name: "c"}, 20)
		tr.want("stuck", "stuck", "stuck", "other")
	})
}

func TestAnyMixOfRequestsStaysWithinTheBudgetAndGivesItAllBack(t *testing.T) {
	const size = 6400
	for _, b := range []*Budget{New(size), NewReserving(size)} {
		synctest.Test(t, func(t *testing.T) {
			var held, granted atomic.Int64
			var all sync.WaitGroup
			for i := range 300 {
				random := rand.New(rand.NewPCG(1, uint64(i)))
				all.Go(func() {
					ctx, cancel := context.WithTimeout(WithCaller(t.Context(), Caller{Name: strconv.Itoa(i % 7)}), time.Duration(random.IntN(200))*time.Second)
					defer cancel()
					s, err := b.Acquire(ctx, 1+random.Int64N(size)>>random.IntN(10))
					if err != nil {
						if !errors.Is(err, context.DeadlineExceeded) {
							t.Error(err)
						}
						return
					}
					granted.Add(1)
					s.TryGrow(2 * s.Size())
					if now := held.Add(s.Size()); now > size+size/smallReserve {
						t.Errorf("%d are held", now)
					}
					time.Sleep(time.Second)
					held.Add(-s.Size())
					s.Release()
				})
			}
			all.Wait()
			if b.large != 0 || b.small != 0 || len(b.queues) != 0 || granted.Load() < 150 {
				t.Errorf("%d were granted; %d and %d are still held, in %d queues", granted.Load(), b.large, b.small, len(b.queues))
			}
		})
	}
}
