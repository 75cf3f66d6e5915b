package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// Cached returns a record as this process last read or wrote it, decoded from JSON. It does no
// I/O, so a record that has not been used lately is not found. The value must not be changed.
func Cached[T any](s *Store, sp Space, name string) (value T, ok bool) {
	s.memory.mu.Lock()
	defer s.memory.mu.Unlock()
	if e, ok := s.memory.share(sp).Get(key{sp, name}); ok {
		return decoded[T](e, s.now())
	}
	return value, false
}

// AllCached is [Cached] for the records whose names start with prefix.
func AllCached[T any](s *Store, sp Space, prefix string) (values []T) {
	s.memory.mu.Lock()
	defer s.memory.mu.Unlock()
	now := s.now()
	for _, e := range s.memory.matching(sp, prefix) {
		if value, ok := decoded[T](e, now); ok {
			values = append(values, value)
		}
	}
	return values
}

func decoded[T any](e *entry, now time.Time) (T, bool) {
	value, ok := e.decoded.(T)
	if !ok && json.Unmarshal(e.Value, &value) == nil {
		e.decoded, ok = value, true
	}
	if !ok || !e.live(now) {
		return *new(T), false
	}
	return value, true
}

// Refresh brings what [AllCached] finds under a prefix up to date, with the newest records
// if they do not all fit. A store that is away leaves it as it was.
func (s *Store) Refresh(ctx context.Context, sp Space, prefix string) {
	asked := s.memory.tick()
	records, err := s.List(ctx, sp, prefix)
	if err != nil {
		return
	}
	slices.SortFunc(records, func(a, b Record) int { return a.Created.Compare(b.Created) })
	var names []string
	listed := map[string]bool{}
	for _, r := range records {
		names, listed[r.Name] = append(names, r.Name), true
	}
	for _, r := range s.memory.list(sp, prefix, false) {
		if !listed[r.Name] {
			names, records = append(names, r.Name), append(records, Record{})
		}
	}
	s.memory.reconcile(sp, names, records, asked)
}
