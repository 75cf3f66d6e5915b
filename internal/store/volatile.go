package store

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// InMemory is the URL of a store that lasts only as long as it is open.
const InMemory = "memory"

// defaultVolatileBytes is its size cap if it is given none.
const defaultVolatileBytes = 256 << 20

// volatile is the backend in memory. With no other process to share with, it grants every lease.
type volatile struct {
	mu      sync.Mutex
	records map[key]Record
}

func (v *volatile) dial(context.Context) (backend, error) { return v, nil }
func (v *volatile) identity() string                      { return InMemory }
func (v *volatile) readable(error) bool                   { return true }
func (v *volatile) close(error) error                     { return nil }

func (v *volatile) lease(context.Context, string, string, time.Duration) (bool, error) {
	return true, nil
}

func (v *volatile) get(_ context.Context, sp Space, names []string) ([]Record, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	records := make([]Record, len(names))
	for i, name := range names {
		records[i] = v.records[key{sp, name}]
	}
	return records, nil
}

func (v *volatile) holds(ctx context.Context, sp Space, names []string, now time.Time) ([]bool, error) {
	records, err := v.get(ctx, sp, names)
	held := make([]bool, len(names))
	for i, r := range records {
		held[i] = r.Value != nil && r.live(now)
	}
	return held, err
}

func (v *volatile) save(_ context.Context, sp Space, r Record, how mode, now time.Time) (Record, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if held, ok := v.records[key{sp, r.Name}]; ok && how == offer && held.live(now) && held.Rank >= r.Rank {
		return held, nil
	}
	r.Value = bytes.Clone(r.Value)
	v.records[key{sp, r.Name}] = r
	return r, nil
}

func (v *volatile) touch(_ context.Context, sp Space, names []string, now time.Time) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, name := range names {
		if r, ok := v.records[key{sp, name}]; ok {
			r.Used = now
			v.records[key{sp, name}] = r
		}
	}
	return nil
}

func (v *volatile) list(_ context.Context, sp Space, prefix string, values bool) (records []Record, _ error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for k, r := range v.records {
		if !values {
			r.Value = nil
		}
		if k.space == sp && strings.HasPrefix(k.name, prefix) {
			records = append(records, r)
		}
	}
	return records, nil
}

func (v *volatile) remove(_ context.Context, sp Space, prefix string) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	before := len(v.records)
	maps.DeleteFunc(v.records, func(k key, _ Record) bool { return k.space == sp && strings.HasPrefix(k.name, prefix) })
	return before - len(v.records), nil
}

func (v *volatile) owners(context.Context) ([]string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	owners := map[string]bool{}
	for k := range v.records {
		owners[k.space.Owner] = true
	}
	return slices.Collect(maps.Keys(owners)), nil
}

// sweep protects no record from the cap, since memory has to stay bounded.
func (v *volatile) sweep(_ context.Context, now, stale time.Time, maxBytes int64) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	cost := func(k key) int64 { return int64(v.records[k].Size + len(k.name) + entryOverhead) }
	var size int64
	for k, r := range v.records {
		if !r.live(now) || k.space.Kind == Originals && r.Used.Before(stale) {
			delete(v.records, k)
		} else {
			size += cost(k)
		}
	}
	if size <= maxBytes {
		return nil
	}
	worth := map[Kind]int{Originals: -1}
	for _, k := range slices.SortedFunc(maps.Keys(v.records), func(a, b key) int {
		return cmp.Or(worth[a.space.Kind]-worth[b.space.Kind], v.records[a].Used.Compare(v.records[b].Used))
	}) {
		if size <= maxBytes {
			break
		}
		size -= cost(k)
		delete(v.records, k)
	}
	return nil
}
