package sight

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/store"
)

func facts() store.Space { return store.Space{Kind: store.Facts} }

// A table is one kind of fact in the store. Its methods without a context read the store's
// copy in memory, which load brings up to date.
type table[T any] struct {
	store  *store.Store
	now    func() time.Time
	prefix string

	amending sync.Mutex // or one change could overwrite another
}

func newTable[T any](o Options, prefix string) *table[T] {
	return &table[T]{store: o.Store, now: o.Now, prefix: prefix}
}

// name ends in a line break so that no fact's name is a prefix of another's.
func (t *table[T]) name(key string) string { return t.prefix + key + "\n" }

func (t *table[T]) get(key string) (T, bool) { return store.Cached[T](t.store, facts(), t.name(key)) }

// under returns the values whose keys start with prefix.
func (t *table[T]) under(prefix string) []T {
	return store.AllCached[T](t.store, facts(), t.prefix+prefix)
}

func (t *table[T]) load(ctx context.Context, key string) { t.store.Get(ctx, facts(), t.name(key)) }

func (t *table[T]) loadUnder(ctx context.Context, prefix string) {
	t.store.Refresh(ctx, facts(), t.prefix+prefix)
}

// all returns every stored value by its key. With an error come those in memory.
func (t *table[T]) all(ctx context.Context) (map[string]T, error) {
	records, err := t.store.List(ctx, facts(), t.prefix)
	values := make(map[string]T, len(records))
	for _, record := range records {
		var value T
		if json.Unmarshal(record.Value, &value) == nil {
			values[strings.TrimSuffix(strings.TrimPrefix(record.Name, t.prefix), "\n")] = value
		}
	}
	return values, err
}

func (t *table[T]) put(ctx context.Context, key string, value T) {
	t.write(ctx, key, value, time.Time{})
}

// amend changes a value without lengthening its life.
func (t *table[T]) amend(ctx context.Context, key string, change func(T) T) {
	t.amending.Lock()
	defer t.amending.Unlock()
	expires := t.store.Get(ctx, facts(), t.name(key))[0].Expires
	value, _ := t.get(key)
	t.write(ctx, key, change(value), expires)
}

func (t *table[T]) write(ctx context.Context, key string, value T, expires time.Time) {
	if expires.IsZero() {
		expires = t.now().Add(memorySpan)
	}
	encoded, _ := json.Marshal(value) // facts are plain data
	t.store.Put(ctx, facts(), store.Record{Name: t.name(key), Value: encoded, Expires: expires})
}

func (t *table[T]) remove(ctx context.Context, key string) error {
	_, err := t.store.Delete(ctx, facts(), t.name(key))
	return err
}
