// Package backoff keeps what has just failed from being tried again too soon.
package backoff

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/cache"
)

// tableBytes bounds a table, since callers choose some of its keys. That is some 5,000 of them.
const tableBytes = 1 << 20

// A Table holds a pause for each key that failed. The pause doubles with every
// failure in a row. A Table is safe for concurrent use.
type Table[K comparable] struct {
	first, longest time.Duration
	now            func() time.Time

	seed  maphash.Seed
	mu    sync.Mutex
	spans *cache.LRU[uint64, span] // by the key's hash, as a key can be of any size
}

type span struct {
	from, until time.Time
	length      time.Duration
}

// New returns a table whose pauses grow from first to longest.
func New[K comparable](first, longest time.Duration, now func() time.Time) *Table[K] {
	spans := cache.New(tableBytes, func(uint64, span) int { return 64 })
	return &Table[K]{first: first, longest: longest, now: now, seed: maphash.MakeSeed(), spans: spans}
}

// Left returns how much of the key's pause remains, or zero.
func (t *Table[K]) Left(key K) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	s, ok := t.spans.Peek(t.hash(key))
	if !ok {
		return 0
	}
	return max(0, s.until.Sub(t.now()))
}

// Active reports whether the key should be left alone.
func (t *Table[K]) Active(key K) bool { return t.Left(key) > 0 }

// Fail starts the key's next pause, unless it has one.
func (t *Table[K]) Fail(key K) { t.FailSince(key, t.now(), 0) }

// FailSince records the failure of a try that began at started. Tries that
// overlap count as one failure. A positive asked replaces the usual length.
func (t *Table[K]) FailSince(key K, started time.Time, asked time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.now()
	s, _ := t.spans.Get(t.hash(key))
	if !started.Before(s.from) && !now.Before(s.until) {
		s.length = min(max(t.first, 2*s.length), t.longest)
		s.from, s.until = now, now.Add(s.length)
	}
	if asked > 0 {
		s.until = now.Add(asked)
	}
	t.spans.Add(t.hash(key), s)
}

// Succeed ends the key's pause after a good try that began at started. A try
// from before the failure says nothing about the present.
func (t *Table[K]) Succeed(key K, started time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s, ok := t.spans.Peek(t.hash(key)); ok && !started.Before(s.from) {
		t.spans.Remove(t.hash(key))
	}
}

// Reset forgets all failures.
func (t *Table[K]) Reset() { t.spans.Purge() }

func (t *Table[K]) hash(key K) uint64 { return maphash.Comparable(t.seed, key) }
