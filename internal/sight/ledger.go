package sight

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/cache"
	"github.com/lendeye/lendeye/internal/store"
)

// A ledger's memory is bounded, since every key that a caller brings makes new targets.
// It holds at most mirrored entries, and fewer if they are large.
const (
	mirrored   = 1024
	entryBytes = 512
)

func facts() store.Space { return store.Space{Kind: store.Facts} }

// A ledger is one kind of fact, written through to the store. Those last used are
// mirrored in memory, so that reading them takes no I/O; recall brings back any other.
type ledger[T any] struct {
	store  *store.Store
	now    func() time.Time
	prefix string

	amending sync.Mutex // or one change could overwrite another

	mu      sync.Mutex
	entries *cache.LRU[string, entry[T]]
	// A slow read of the store must not undo a later change, so changes are counted.
	changes, lastRemoval uint64
}

type entry[T any] struct {
	value   T
	encoded []byte
	expires time.Time
	change  uint64 // the count of changes when this process wrote it
}

func newLedger[T any](o Options, prefix string) *ledger[T] {
	entries := cache.New(mirrored<<10, func(key string, e entry[T]) int { return max(1<<10, entryBytes+len(key)+2*len(e.encoded)) })
	return &ledger[T]{store: o.Store, now: o.Now, prefix: prefix, entries: entries}
}

// name ends in a line break so that no fact's name is a prefix of another's.
func (l *ledger[T]) name(key string) string { return l.prefix + key + "\n" }

func (l *ledger[T]) key(record store.Record) string {
	return strings.TrimSuffix(strings.TrimPrefix(record.Name, l.prefix), "\n")
}

func (l *ledger[T]) live(e entry[T]) bool { return e.expires.IsZero() || l.now().Before(e.expires) }

func (l *ledger[T]) get(key string) (value T, ok bool) {
	e, ok := l.entry(key)
	return e.value, ok
}

func (l *ledger[T]) entry(key string) (entry[T], bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e, ok := l.entries.Get(key); ok && l.live(e) {
		return e, true
	}
	return entry[T]{}, false
}

// matching returns the mirrored values that are wanted.
func (l *ledger[T]) matching(wanted func(key string, value T) bool) (values []T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range l.entries.Keys() {
		if e, _ := l.entries.Peek(key); wanted(key, e.value) && l.live(e) {
			values = append(values, e.value)
		}
	}
	return values
}

// stored returns every value by its key, mirrored or not. With an error come
// those that the store has in memory.
func (l *ledger[T]) stored(ctx context.Context) (map[string]T, error) {
	records, err := l.store.List(ctx, facts(), l.prefix)
	values := make(map[string]T, len(records))
	for _, record := range records {
		var value T
		if json.Unmarshal(record.Value, &value) == nil {
			values[l.key(record)] = value
		}
	}
	return values, err
}

func (l *ledger[T]) put(ctx context.Context, key string, value T) {
	l.write(ctx, key, entry[T]{value: value})
}

// amend changes a value without lengthening its life.
func (l *ledger[T]) amend(ctx context.Context, key string, change func(T) T) {
	l.amending.Lock()
	defer l.amending.Unlock()
	l.recall(ctx, key)
	e, _ := l.entry(key)
	e.value = change(e.value)
	l.write(ctx, key, e)
}

func (l *ledger[T]) write(ctx context.Context, key string, e entry[T]) {
	e.encoded, _ = json.Marshal(e.value) // facts are plain data
	if e.expires.IsZero() {
		e.expires = l.now().Add(memorySpan)
	}
	l.store.Put(ctx, facts(), store.Record{Name: l.name(key), Value: e.encoded, Expires: e.expires})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.changes++
	e.change = l.changes
	l.entries.Add(key, e)
}

func (l *ledger[T]) remove(ctx context.Context, key string) error {
	_, err := l.store.Delete(ctx, facts(), l.name(key))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.changes++
	l.lastRemoval = l.changes
	l.entries.Remove(key)
	return err
}

// recall brings one key up to date with the store.
func (l *ledger[T]) recall(ctx context.Context, key string) {
	asked := l.tick()
	record := l.store.Get(ctx, facts(), l.name(key))[0]
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mirror(key, record, asked)
}

// recallAll is recall for every key with a prefix, or the newest if they do not all
// fit. A broken store leaves them as they were.
func (l *ledger[T]) recallAll(ctx context.Context, prefix string) {
	asked := l.tick()
	records, err := l.store.List(ctx, facts(), l.prefix+prefix)
	if err != nil {
		return
	}
	slices.SortFunc(records, func(a, b store.Record) int { return a.Created.Compare(b.Created) })
	records = records[max(0, len(records)-mirrored):]
	found := make(map[string]bool, len(records))
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, record := range records {
		found[l.key(record)] = true
		l.mirror(l.key(record), record, asked)
	}
	for _, key := range l.entries.Keys() {
		if strings.HasPrefix(key, prefix) && !found[key] {
			l.mirror(key, store.Record{}, asked)
		}
	}
}

// tick returns the moment to hand to mirror.
func (l *ledger[T]) tick() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.changes
}

// mirror makes what the store said when asked the key's entry, decoding it only if it has changed.
func (l *ledger[T]) mirror(key string, record store.Record, asked uint64) {
	e, known := l.entries.Peek(key)
	if e.change > asked || !known && l.lastRemoval > asked {
		return
	}
	if !known || !bytes.Equal(e.encoded, record.Value) {
		e = entry[T]{encoded: record.Value}
		if record.Value == nil || json.Unmarshal(record.Value, &e.value) != nil {
			l.entries.Remove(key)
			return
		}
	}
	e.expires = record.Expires
	l.entries.Add(key, e)
}
