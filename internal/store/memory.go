package store

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/cache"
)

const (
	memoryBytes     = 12 << 20
	memoryBulkBytes = 8 << 20
	memoryFactBytes = 4 << 20
	entryOverhead   = 256 // an entry and its key
	// idleRecords is enough for the conversations that have just paused.
	idleRecords = 256
)

// memory is the copy of recent records that answers while the backend is away.
type memory struct {
	mu                  sync.Mutex
	others, facts, bulk share
	// A backend's answer that was asked for before a change must not undo it, so changes are counted.
	changes, lastForget uint64
}

type key struct {
	space Space
	name  string
}

type entry struct {
	Record
	space   Space
	decoded any    // the Value, once Cached has been asked for it
	pending mode   // how it is still to be written, or 0
	change  uint64 // the count of changes when it was written
}

// A share is the part of the memory for some kinds of record.
type share struct{ *cache.LRU[key, *entry] }

// newShare counts each value so many times, to allow for its decoded form.
func newShare(limit, copies int) share {
	return share{cache.New(limit, func(k key, e *entry) int { return len(k.name) + copies*len(e.Value) + entryOverhead })}
}

func newMemory() *memory {
	return &memory{others: newShare(memoryBytes, 1), facts: newShare(memoryFactBytes, 3), bulk: newShare(memoryBulkBytes, 1)}
}

func (m *memory) share(sp Space) share {
	switch {
	case sp.Kind.bulky():
		return m.bulk
	case sp.Kind == Facts:
		return m.facts
	}
	return m.others
}

// trim drops the copies that the backend has: of bulky records, and of all but the latest
// others unless those are to be kept.
func (m *memory) trim(keepOthers bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entries := m.bulk.Values()
	if others := m.others.Values(); !keepOthers {
		entries = append(entries, others[:max(0, len(others)-idleRecords)]...)
	}
	for _, e := range entries {
		if e.pending == 0 {
			m.share(e.space).Remove(key{e.space, e.Name})
		}
	}
}

// change keeps r with a value of its own, since the caller's may be part of a large body.
func (m *memory) change(sp Space, r Record, pending mode) {
	m.changes++
	k := key{sp, r.Name}
	if len(r.Value) > memoryBytes { // not worth copying, as it could not stay
		m.share(sp).Remove(k)
		return
	}
	r.Value = bytes.Clone(r.Value)
	m.share(sp).Add(k, &entry{Record: r, space: sp, pending: pending, change: m.changes})
}

// tick returns the moment to hand to reconcile.
func (m *memory) tick() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changes
}

// reconcile copies what the backend said when asked, and lays unwritten records over it.
func (m *memory) reconcile(sp Space, names []string, stored []Record, asked uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	share := m.share(sp)
	for i, r := range stored {
		k := key{sp, names[i]}
		e, known := share.Get(k)
		switch {
		case known && (e.pending != 0 || e.change > asked):
			stored[i] = e.Record
		case r.Value == nil:
			share.Remove(k)
		case known && bytes.Equal(e.Value, r.Value):
			r.Value = e.Value
			e.Record = r
		case m.lastForget <= asked:
			share.Add(k, &entry{Record: r, space: sp})
		}
	}
}

func (m *memory) recall(sp Space, names []string) []Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	records := make([]Record, len(names))
	for i, name := range names {
		if e, ok := m.share(sp).Get(key{sp, name}); ok {
			records[i] = e.Record
		}
	}
	return records
}

// remember copies a record that the backend has.
func (m *memory) remember(sp Space, r Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e, ok := m.share(sp).Peek(key{sp, r.Name}); !ok || e.pending == 0 {
		m.change(sp, r, 0)
	}
}

// hold does in memory a write that the backend could not take, and returns the winner.
func (m *memory) hold(sp Space, r Record, how mode, now time.Time) Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	if e, ok := m.share(sp).Get(key{sp, r.Name}); ok {
		if how == offer && e.live(now) && e.Rank >= r.Rank {
			return e.Record
		}
		how = max(how, e.pending) // a put that was never written still has to overwrite
	}
	m.change(sp, r, how)
	return r
}

// waiting reports whether a record has yet to be written.
func (m *memory) waiting(sp Space, name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, ok := m.share(sp).Peek(key{sp, name})
	return ok && e.pending != 0
}

// unwritten returns what has yet to be written, bulky records last.
func (m *memory) unwritten() (entries []entry) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range slices.Concat(m.others.Values(), m.facts.Values(), m.bulk.Values()) {
		if e.pending != 0 {
			entries = append(entries, *e)
		}
	}
	return entries
}

// settle takes the outcome of writing back e, unless e has changed since.
func (m *memory) settle(e entry, winner Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now, ok := m.share(e.space).Peek(key{e.space, e.Name}); ok && now.change == e.change {
		m.change(e.space, winner, 0)
	}
}

// names returns what it holds in each space, the least recently used first.
func (m *memory) names() map[Space][]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	names := map[Space][]string{}
	for _, k := range slices.Concat(m.others.Keys(), m.facts.Keys(), m.bulk.Keys()) {
		names[k.space] = append(names[k.space], k.name)
	}
	return names
}

// requeue offers readings and facts again, to a backend that has lost them.
func (m *memory) requeue() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range slices.Concat(m.others.Values(), m.facts.Values()) {
		e.pending = max(e.pending, offer)
	}
}

func (m *memory) list(sp Space, prefix string, onlyUnwritten bool) (records []Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range m.matching(sp, prefix) {
		r := e.Record
		if sp.Kind.bulky() {
			r.Value = nil
		}
		if e.pending != 0 || !onlyUnwritten {
			records = append(records, r)
		}
	}
	return records
}

func (m *memory) forget(sp Space, prefix string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.changes++
	m.lastForget = m.changes
	for _, e := range m.matching(sp, prefix) {
		m.share(sp).Remove(key{sp, e.Name})
	}
}

func (m *memory) matching(sp Space, prefix string) (entries []*entry) {
	for _, e := range m.share(sp).Values() {
		if e.space == sp && strings.HasPrefix(e.Name, prefix) {
			entries = append(entries, e)
		}
	}
	return entries
}
