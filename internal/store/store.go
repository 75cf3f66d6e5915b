// Package store keeps readings, originals and facts in SQLite or Valkey, where
// several processes can share them.
//
// A broken store never fails a turn. While the backend is healthy it is the
// truth. While it is away, a bounded copy of recent records answers instead,
// and what was written meanwhile is written back when it returns.
package store

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Kind says what a record holds, which decides when it may be evicted.
type Kind string

// Originals are evicted first. The other kinds stay for at least 30 days after their last use.
const (
	Readings  Kind = "reading"
	Originals Kind = "original"
	Facts     Kind = "fact"
	// Chunks are the parts of long documents.
	Chunks Kind = "chunk"
)

// bulky reports whether records of the kind are large, and so listed without their values.
func (k Kind) bulky() bool { return k == Originals || k == Chunks }

// DefaultMaxBytes is the size cap of a store that was given none.
const DefaultMaxBytes = 1 << 30

const (
	// useInterval is how stale a record's time of use may get before it is written again.
	useInterval = 24 * time.Hour
	// protected is 30 days from the last use, which the stored time may trail.
	protected = 30*24*time.Hour + useInterval
)

// A Space is a set of names that no other space can see.
type Space struct {
	Kind  Kind
	Owner string // "" or a hash of an access token
}

// A Record is a value with a name in UTF-8. A Value that the store returns must not be changed.
type Record struct {
	Name    string
	Value   []byte
	Rank    int       // a higher rank displaces a lower one in Offer
	Expires time.Time // zero: never

	// Set by the store.
	Size          int
	Created, Used time.Time
}

func (r Record) live(now time.Time) bool { return r.Expires.IsZero() || r.Expires.After(now) }

// Options say where a store lives.
type Options struct {
	URL      string // "": SQLite in Dir; InMemory; or valkey://, redis://, valkeys://, rediss://
	Dir      string
	MaxBytes int64 // 0: DefaultMaxBytes
	Logger   *slog.Logger
	Now      func() time.Time
}

// A Store is safe for concurrent use. Get, Offer, Put and Lease cannot fail,
// and finish their short work even when their context has ended.
type Store struct {
	backend, location string
	dial              func(context.Context) (backend, error)
	maxBytes          int64
	deletionInterval  time.Duration
	log               *slog.Logger
	clock             func() time.Time

	memory       *memory
	link         atomic.Pointer[link]
	unswept      atomic.Int64 // bytes written since the last sweep
	retention    atomic.Int64 // a time.Duration
	lastDeletion string       // the last deletion mark seen; only maintain uses it

	ready, wake, stop, stopped chan struct{}
	closing                    sync.Once
}

// Open returns a store that connects in the background. Only a bad URL is an error.
func Open(o Options) (*Store, error) {
	s := &Store{
		maxBytes: cmp.Or(o.MaxBytes, DefaultMaxBytes),
		log:      cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
		clock:    o.Now,
		memory:   newMemory(),
		ready:    make(chan struct{}),
		wake:     make(chan struct{}, 1),
		stop:     make(chan struct{}),
		stopped:  make(chan struct{}),
	}
	if s.clock == nil {
		s.clock = time.Now
	}
	switch o.URL {
	case InMemory:
		s.backend, s.location, s.dial = InMemory, InMemory, (&volatile{records: map[key]Record{}}).dial
		s.maxBytes, s.deletionInterval = cmp.Or(o.MaxBytes, defaultVolatileBytes), sweepInterval
	case "":
		file := newSQLiteFile(o.Dir, s.log)
		s.backend, s.location, s.dial = "sqlite", file.path, file.dial
		s.deletionInterval = sweepInterval // a file is rarely lost, and an idle program should stay idle
	default:
		server, err := parseValkeyURL(o.URL)
		if err != nil {
			return nil, err
		}
		s.backend, s.location, s.dial = "valkey", server.location, server.dial
		s.deletionInterval = time.Second
	}
	s.link.Store(newLink(nil, errConnecting))
	go s.maintain()
	return s, nil
}

// Get returns one record for each name, with a nil Value where it is missing or expired.
// It marks those that it finds as used.
func (s *Store) Get(ctx context.Context, sp Space, names ...string) []Record {
	if len(names) == 0 {
		return nil
	}
	var records []Record
	asked := s.memory.tick()
	err := s.read(context.WithoutCancel(ctx), func(ctx context.Context, b backend) (err error) {
		records, err = b.get(ctx, sp, names)
		return err
	})
	if err != nil {
		records = s.memory.recall(sp, names)
	} else {
		s.memory.reconcile(sp, names, records, asked)
	}

	now := s.now()
	var stale []string
	for i, r := range records {
		if r.Value == nil || !r.live(now) {
			records[i] = Record{Name: names[i]}
		} else if now.Sub(r.Used) >= useInterval {
			records[i].Used = now
			stale = append(stale, r.Name)
		}
	}
	if stale != nil {
		s.write(func(ctx context.Context, b backend) error { return b.touch(ctx, sp, stale, now) })
	}
	return records
}

// Peek is Get for browsing. It asks only the backend, marks nothing as used, and keeps no copy.
func (s *Store) Peek(ctx context.Context, sp Space, names ...string) (records []Record, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	err = s.read(ctx, func(ctx context.Context, b backend) (err error) {
		records, err = b.get(ctx, sp, names)
		return err
	})
	now := s.now()
	for i, r := range records {
		if !r.live(now) {
			records[i].Value = nil
		}
	}
	return records, err
}

// Missing returns those of some names that have no record. It reads no values, and
// returns none while the backend cannot be written.
func (s *Store) Missing(sp Space, names ...string) (missing []string) {
	if len(names) == 0 {
		return nil
	}
	now := s.now()
	s.write(func(ctx context.Context, b backend) error {
		held, err := b.holds(ctx, sp, names, now)
		for i := 0; i < len(names) && err == nil; i++ {
			if !held[i] {
				missing = append(missing, names[i])
			}
		}
		return err
	})
	return missing
}

// Retain has originals evicted once they have gone unused for so long. Zero means never.
func (s *Store) Retain(d time.Duration) {
	if s.retention.Swap(int64(d)) != int64(d) {
		s.nudge()
	}
}

// Offer stores r unless a record of the same or a higher rank is there, and
// returns the winner. It is atomic across processes and replicas.
func (s *Store) Offer(ctx context.Context, sp Space, r Record) Record {
	return s.save(ctx, sp, r, offer)
}

// Put stores r in place of any record of its name.
func (s *Store) Put(ctx context.Context, sp Space, r Record) { s.save(ctx, sp, r, put) }

func (s *Store) save(ctx context.Context, sp Space, r Record, how mode) Record {
	now := s.now()
	r.Size, r.Created, r.Used = len(r.Value), now, now
	r.Expires = fromMillis(millis(r.Expires))
	if r.Value == nil {
		r.Value = []byte{}
	}

	var winner Record
	// A write must not overtake an earlier one that still waits in memory.
	if !s.memory.waiting(sp, r.Name) && s.write(func(ctx context.Context, b backend) (err error) {
		winner, err = b.save(ctx, sp, r, how, now)
		return err
	}) {
		s.memory.remember(sp, winner)
		if s.unswept.Add(int64(r.Size)+1) > s.maxBytes/64 {
			s.nudge()
		}
		return winner
	}

	if how == offer {
		// A full disk can still be read, and what it holds came first.
		if held := s.Get(ctx, sp, r.Name)[0]; held.Value != nil && held.Rank >= r.Rank {
			return held
		}
	}
	winner = s.memory.hold(sp, r, how, now)
	if s.link.Load().err == nil {
		s.nudge()
	}
	return winner
}

// List returns the records whose names start with prefix, by name. Originals and chunks come
// without their values. With an error come the records that memory holds.
func (s *Store) List(ctx context.Context, sp Space, prefix string) ([]Record, error) {
	return s.list(ctx, sp, prefix, !sp.Kind.bulky())
}

// Index is List for all of a space, without reading any value from the backend.
func (s *Store) Index(ctx context.Context, sp Space) ([]Record, error) {
	return s.list(ctx, sp, "", false)
}

func (s *Store) list(ctx context.Context, sp Space, prefix string, values bool) ([]Record, error) {
	var stored []Record
	err := s.read(ctx, func(ctx context.Context, b backend) (err error) {
		stored, err = b.list(ctx, sp, prefix, values)
		return err
	})
	records := append(s.memory.list(sp, prefix, err == nil), stored...)
	slices.SortStableFunc(records, func(a, b Record) int { return cmp.Compare(a.Name, b.Name) })
	records = slices.CompactFunc(records, func(a, b Record) bool { return a.Name == b.Name })
	now := s.now()
	return slices.DeleteFunc(records, func(r Record) bool { return !r.live(now) }), err
}

// Delete removes every record whose name starts with prefix, and counts them.
// After an error they are gone from memory, but may still be in the backend.
func (s *Store) Delete(ctx context.Context, sp Space, prefix string) (n int, err error) {
	s.memory.forget(sp, prefix) // before, so that nothing is written back
	defer s.memory.forget(sp, prefix)
	err = s.read(ctx, func(ctx context.Context, b backend) (err error) {
		n, err = b.remove(ctx, sp, prefix)
		return err
	})
	if n > 0 {
		s.markDeletion(ctx)
	}
	return n, err
}

// Owners returns, in order, every owner that has a record. "" is one of them if it has.
func (s *Store) Owners(ctx context.Context) (owners []string, err error) {
	err = s.read(ctx, func(ctx context.Context, b backend) (err error) {
		owners, err = b.owners(ctx)
		return err
	})
	slices.Sort(owners)
	return owners, err
}

// Writable reports whether records reach the backend, as far as is known.
func (s *Store) Writable() bool { return s.current().err == nil }

// Trim gives back memory that an idle program can do without. Copies of readings stay if the backend
// is away or is a server, which may go away.
func (s *Store) Trim() {
	s.memory.trim(s.backend == "valkey" || s.link.Load().err != nil)
}

// Status says where a store is and whether it works.
type Status struct {
	Backend  string // "sqlite", "valkey" or "memory"
	Location string // a path, or a URL without its credentials
	Err      error  // why records are only kept in memory
}

// Status checks that the backend can be written.
func (s *Store) Status(context.Context) Status {
	s.write(probe)
	return Status{Backend: s.backend, Location: s.location, Err: s.link.Load().err}
}

// Close writes back what it can, applies the size cap and disconnects.
func (s *Store) Close() (err error) {
	s.closing.Do(func() {
		close(s.stop)
		<-s.stopped
		last := s.link.Swap(newLink(nil, errClosed))
		last.cancel()
		if last.backend != nil {
			err = last.backend.close(last.err)
		}
	})
	return err
}

// now is as exact as the backends are, so that a record reads back as it was written.
func (s *Store) now() time.Time { return time.UnixMilli(s.clock().UnixMilli()) }

// millis is a time as backends keep it, with 0 for the zero time.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms)
}
