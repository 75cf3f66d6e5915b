// Package budget shares a limited amount of memory, or of anything else, fairly
// among callers.
package budget

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// A Caller is on whose behalf a share is asked for.
type Caller struct {
	Name string
	// Priority orders one caller's waiting requests, the highest first. Equal ones
	// are served in the order in which they came.
	Priority int64
}

type callerKey struct{}

// WithCaller returns a context whose shares count as the caller's.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerOf returns the context's caller, or the zero one.
func CallerOf(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}

// A share of up to 1/smallShare of the budget is small. Small shares queue apart and
// have 1/smallReserve more room, so they never wait for large ones.
const smallShare, smallReserve = 64, 8

// A Budget hands out shares, first to the caller that holds least. A share larger
// than the whole budget is granted when no other large one is out.
type Budget struct {
	size      int64
	reserving bool
	collect   func()

	mu           sync.Mutex
	large, small int64 // what is held
	garbage      int64 // what was released since the last collection
	queues       map[queueKey]*queue
	clock        uint64
}

type queueKey struct {
	caller string
	small  bool
}

type queue struct {
	key     queueKey
	held    int64
	since   uint64 // when it was made or last served
	waiters []*waiter
}

type waiter struct {
	n, priority int64
	granted     chan struct{}
}

// New returns a budget for work that ends by itself. One caller may use all of it.
func New(size int64) *Budget { return &Budget{size: size, queues: map[queueKey]*queue{}} }

// NewReserving returns a budget for shares that are held while a server takes its
// time. A caller gets more only while that leaves half as much free as it holds, so
// one that is stuck leaves room for the others.
func NewReserving(size int64) *Budget {
	b := New(size)
	b.reserving = true
	return b
}

// NewCollecting is like [New], for memory that stays in use until it is collected.
// It calls collect, unless that is nil, before a large share that would not fit
// beside those held and those released since the last call.
func NewCollecting(size int64, collect func()) *Budget {
	b := New(size)
	b.collect = collect
	return b
}

func (b *Budget) collectFor(n int64) {
	b.mu.Lock()
	due := b.collect != nil && n > b.size/smallShare && b.garbage > b.size/smallReserve && b.large+b.garbage > b.size
	if due {
		b.garbage = 0
	}
	b.mu.Unlock()
	if due {
		b.collect()
	}
}

// Waiting reports whether anyone waits for a share.
func (b *Budget) Waiting() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, q := range b.queues {
		if len(q.waiters) > 0 {
			return true
		}
	}
	return false
}

// A Share is one holder's part of a budget. It is not safe for concurrent use.
type Share struct {
	budget *Budget
	caller Caller
	n      int64
}

// Share returns an empty share for the context's caller.
func (b *Budget) Share(ctx context.Context) *Share { return &Share{budget: b, caller: CallerOf(ctx)} }

// Acquire waits for a share of n, which must be released.
func (b *Budget) Acquire(ctx context.Context, n int64) (*Share, error) {
	s := b.Share(ctx)
	return s, s.Wait(ctx, n)
}

// Size returns how much the share holds.
func (s *Share) Size() int64 { return s.n }

// Release gives the share back, and may be called again.
func (s *Share) Release() { s.Set(0) }

// Set changes the share to n at once, even if that overdraws the budget.
func (s *Share) Set(n int64) {
	b := s.budget
	if n = min(n, b.size); n == s.n {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.add(b.queue(s.caller, s.n), -s.n)
	b.add(b.queue(s.caller, n), n)
	b.garbage += max(0, s.n-n)
	s.n = n
	b.dispatch()
}

// TryGrow makes the share at least n if that takes no waiting, and reports whether it is.
func (s *Share) TryGrow(n int64) bool {
	b := s.budget
	if n = min(n, b.size); n <= s.n {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.dispatch()
	b.add(b.queue(s.caller, s.n), -s.n)
	if q := b.queue(s.caller, n); len(q.waiters) == 0 && b.fits(q, n) {
		s.n = n
	}
	b.add(b.queue(s.caller, s.n), s.n)
	return s.n == n
}

// Wait releases the share and waits for one of n. Since nobody waits while holding
// a part, holders cannot deadlock.
func (s *Share) Wait(ctx context.Context, n int64) error {
	s.Release()
	b := s.budget
	if n = min(n, b.size); n <= 0 {
		return nil
	}
	w := &waiter{n: n, priority: s.caller.Priority, granted: make(chan struct{})}
	b.mu.Lock()
	q := b.queue(s.caller, n)
	at := len(q.waiters)
	for at > 0 && q.waiters[at-1].priority < w.priority {
		at--
	}
	q.waiters = slices.Insert(q.waiters, at, w)
	b.dispatch()
	b.mu.Unlock()

	select {
	case <-w.granted:
		s.n = n
		b.collectFor(n)
		return nil
	case <-ctx.Done():
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(q.waiters, w); i >= 0 {
		q.waiters = slices.Delete(q.waiters, i, i+1)
	} else {
		b.add(q, -n) // it was granted meanwhile
	}
	b.dispatch()
	return ctx.Err()
}

func (b *Budget) queue(c Caller, n int64) *queue {
	key := queueKey{c.Name, n <= b.size/smallShare}
	if b.queues[key] == nil {
		b.clock++
		b.queues[key] = &queue{key: key, since: b.clock}
	}
	return b.queues[key]
}

func (b *Budget) add(q *queue, n int64) {
	q.held += n
	if q.key.small {
		b.small += n
	} else {
		b.large += n
	}
}

func (b *Budget) fits(q *queue, n int64) bool {
	reserve := b.size / smallReserve
	free := b.size - b.large - max(0, b.small-reserve) - n
	if q.key.small {
		free = max(0, b.size-b.large) + reserve - b.small - n
	}
	return free >= 0 && (!b.reserving || q.held == 0 || q.held+n <= 2*free)
}

// dispatch grants all that can be granted, and drops the queues that are empty.
func (b *Budget) dispatch() {
	var waiting []*queue
	for key, q := range b.queues {
		if len(q.waiters) > 0 {
			waiting = append(waiting, q)
		} else if q.held == 0 {
			delete(b.queues, key)
		}
	}
	for q := b.next(waiting); q != nil; q = b.next(waiting) {
		w := q.waiters[0]
		q.waiters = q.waiters[1:]
		b.add(q, w.n)
		b.clock++
		q.since = b.clock
		close(w.granted)
	}
}

// next returns the queue to serve now, or nil. Where shares come back by themselves,
// a large request that does not fit yet is not overtaken by other large ones.
func (b *Budget) next(queues []*queue) *queue {
	slices.SortFunc(queues, func(x, y *queue) int {
		return cmp.Or(cmp.Compare(x.held, y.held), cmp.Compare(x.since, y.since))
	})
	blocked := false
	for _, q := range queues {
		switch {
		case len(q.waiters) == 0, blocked && !q.key.small:
		case b.fits(q, q.waiters[0].n):
			return q
		case !b.reserving && !q.key.small:
			blocked = true
		}
	}
	return nil
}
