package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lendeye/lendeye/internal/task"
)

const (
	sweepInterval = time.Minute
	firstRetry    = 50 * time.Millisecond
	slowestRetry  = 2 * time.Second
)

var (
	errConnecting = errors.New("the store has not answered yet")
	errClosed     = errors.New("the store is closed")
)

// A link is the state of the connection. It is replaced, never changed.
type link struct {
	backend backend // nil when there is no connection
	err     error   // why it cannot be written
	// ctx ends with the link, which frees writers queued behind one that failed.
	ctx    context.Context
	cancel context.CancelFunc
}

func newLink(b backend, err error) *link {
	ctx, cancel := context.WithCancel(context.Background())
	return &link{b, err, ctx, cancel}
}

func (l *link) readable() bool {
	return l.backend != nil && (l.err == nil || l.backend.readable(l.err))
}

// current returns the link, once the first attempt to connect has had its time.
func (s *Store) current() *link {
	<-s.ready
	return s.link.Load()
}

// read runs f if the backend can be read, even though it may refuse new records.
func (s *Store) read(ctx context.Context, f func(context.Context, backend) error) error {
	for {
		l := s.current()
		if !l.readable() {
			return l.err
		}
		err := s.guard(func() error { return f(ctx, l.backend) })
		if err == nil || ctx.Err() != nil {
			return err
		}
		if s.link.Load() == l {
			s.fail(l, err)
			return s.explain(err)
		}
	}
}

// write runs f if the backend is healthy, and reports whether it succeeded.
func (s *Store) write(f func(context.Context, backend) error) bool {
	l := s.current()
	if l.err != nil {
		return false
	}
	err := s.guard(func() error { return f(l.ctx, l.backend) })
	if err != nil {
		s.fail(l, err)
	}
	return err == nil
}

// guard makes a backend's panic an error, as SQLite's driver panics when it is out of memory.
func (s *Store) guard(f func() error) error {
	err := task.Guard(f)
	task.LogPanic(s.log, err)
	return err
}

// fail sends writes, and reads too if need be, to memory until the backend recovers.
func (s *Store) fail(l *link, err error) {
	if s.replace(l, l.backend, err) && l.err == nil {
		s.nudge()
	}
}

// replace moves on from old, unless another goroutine already has, and logs a change of health.
func (s *Store) replace(old *link, b backend, err error) bool {
	if !s.link.CompareAndSwap(old, newLink(b, s.explain(err))) {
		return false
	}
	old.cancel()
	switch away := old.err != nil && !errors.Is(old.err, errConnecting); {
	case err != nil && !away:
		s.log.Warn("the store is away; going on from memory", "store", s.location, "error", err)
	case err == nil && away:
		s.log.Info("the store is back", "store", s.location)
	}
	return true
}

func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s: %w", s.location, err)
}

func (s *Store) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// maintain connects, reconnects, writes back and sweeps, until the store is closed.
func (s *Store) maintain() {
	defer close(s.stopped)
	timer := time.AfterFunc(timeout, func() { close(s.ready) })
	identity := s.connect("")
	if timer.Stop() {
		close(s.ready)
	}

	retry, deletionChecks := firstRetry, time.Tick(s.deletionInterval)
	for stopping := false; !stopping; {
		pause := sweepInterval
		if s.link.Load().err != nil {
			pause, retry = retry, min(2*retry, slowestRetry)
		} else {
			retry = firstRetry
		}
		stopping = s.idle(time.After(pause), deletionChecks)
		if s.link.Load().err == nil {
			s.write(s.tidy)
		} else if !stopping || len(s.memory.unwritten()) > 0 {
			identity = s.connect(identity)
		}
	}
	if lost := len(s.memory.unwritten()); lost > 0 {
		s.log.Warn("the store is still away; records in memory were not kept", "store", s.location, "records", lost)
	}
}

// idle only watches for deletions, until there is other work or the store is closed.
func (s *Store) idle(until, deletionChecks <-chan time.Time) (closed bool) {
	for {
		select {
		case <-deletionChecks:
			s.write(s.checkDeletions)
		case <-until:
			return false
		case <-s.wake:
			return false
		case <-s.stop:
			return true
		}
	}
}

// connect tries a new connection. It takes and returns the identity of the last backend seen.
func (s *Store) connect(last string) string {
	ctx := context.Background()
	old := s.link.Load()
	if old.backend != nil && !old.readable() {
		s.link.Store(newLink(nil, old.err))
		s.discard(old.backend, old.err)
		old = s.link.Load()
	}
	var b backend
	err := s.guard(func() (err error) {
		b, err = s.dial(ctx)
		return err
	})
	if err != nil {
		if old.backend == nil {
			s.replace(old, nil, err)
		}
		return last
	}
	if last != "" && b.identity() != last {
		s.memory.requeue()
	}
	if !errors.Is(old.err, errConnecting) {
		err = s.guard(func() error {
			if err := s.tidy(ctx, b); err != nil {
				return err
			}
			return probe(ctx, b)
		})
	}
	switch {
	case err != nil && old.backend != nil, !s.replace(old, b, err):
		s.discard(b, err)
	case old.backend != nil:
		s.discard(old.backend, nil)
	}
	if err == nil && len(s.memory.unwritten()) > 0 {
		s.nudge()
	}
	return b.identity()
}

func (s *Store) discard(b backend, cause error) {
	if err := s.guard(func() error { return b.close(cause) }); err != nil {
		s.log.Debug("closing a failed connection to the store", "error", err)
	}
}

// tidy makes room, then writes back what waits in memory.
func (s *Store) tidy(ctx context.Context, b backend) error {
	s.unswept.Store(0)
	now, stale := s.now(), time.Time{}
	if retention := time.Duration(s.retention.Load()); retention > 0 {
		stale = now.Add(-retention)
	}
	if err := b.sweep(ctx, now, stale, s.maxBytes); err != nil {
		return err
	}
	for _, e := range s.memory.unwritten() {
		winner, err := b.save(ctx, e.space, e.Record, e.pending, s.now())
		if err != nil {
			if !e.space.Kind.bulky() || !b.readable(err) {
				return err
			}
			winner = e.Record // an original that does not fit must not keep readings out
		}
		s.memory.settle(e, winner)
	}
	return nil
}
