package payload

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
)

// While others wait, a sender keeps its share only by delivering minProgress
// bytes in each progressInterval: 1 MiB a second.
const (
	progressInterval = 250 * time.Millisecond
	minProgress      = 256 << 10
)

// spool collects a body: in memory while its share of the budget covers that,
// and otherwise in a temporary file. It never waits while it holds a share, so
// spools cannot deadlock. If the disk fails, it stays in memory and overdraws.
type spool struct {
	budget *Budget

	mu     sync.Mutex // keeps the watchdog and write apart
	share  *budget.Share
	size   int64
	raw    *buffer  // holds the bytes, unless
	file   *os.File // this does
	noDisk bool
}

// await ends with a share of at least n and the bytes in memory. They are on
// disk for as long as it has to wait.
func (s *spool) await(ctx context.Context, n int64) error {
	if !s.share.TryGrow(n) {
		s.spill()
		if err := s.share.Wait(ctx, n); err != nil {
			return err
		}
	}
	return s.load()
}

func (s *spool) write(p []byte, declared int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	size := s.size + int64(len(p))
	if size > MaxBytes {
		return errPastMax
	}
	room := nextSize(size, declared)
	if s.file == nil && size > s.raw.cap() && !s.share.TryGrow(cost(room)) {
		s.spill()
	}
	if s.file != nil {
		if _, err := s.file.Write(p); err == nil {
			s.size = size
			return nil
		}
		s.noDisk = true
		if err := s.load(); err != nil {
			return err
		}
	}
	if size > s.raw.cap() {
		larger := s.budget.buffers.get(room)
		larger.bytes = append(larger.bytes, s.raw.bytes...)
		s.budget.buffers.put(s.raw)
		s.raw = larger
	}
	s.raw.bytes, s.size = append(s.raw.bytes, p...), size
	return nil
}

// nextSize is the room to make for a body that has reached size. A declared
// length beyond maxAdvance is believed only once that much has come.
func nextSize(size, declared int64) int64 {
	if declared >= size {
		if size <= maxAdvance {
			return min(declared, maxAdvance)
		}
		return declared
	}
	room := int64(free)
	for room < size && room < maxAdvance {
		room *= 4
	}
	for room < size {
		room *= 2
	}
	return room
}

// watch moves a slow sender to disk whenever others wait, until stop is called.
func (s *spool) watch() (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.size
	var timer *time.Timer
	timer = time.AfterFunc(progressInterval, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if timer == nil {
			return
		}
		if s.size-seen < minProgress && s.budget.shares.Waiting() {
			s.spill()
			s.share.Release() // even if the disk has failed
		}
		seen = s.size
		timer.Reset(progressInterval)
	})
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		timer.Stop()
		timer = nil
	}
}

// spill moves the bytes to disk if it can, and then gives up the share.
func (s *spool) spill() {
	if s.file != nil || s.noDisk {
		return
	}
	var err error
	if s.file, err = os.CreateTemp("", "lendeye-body-"); err == nil {
		_ = os.Remove(s.file.Name()) // Windows refuses until it is closed
		_, err = s.file.Write(s.raw.bytes)
	}
	if err != nil {
		s.closeFile()
		s.noDisk = true
		return
	}
	s.budget.buffers.put(s.raw)
	s.raw = nil
	s.share.Release()
}

// load brings the bytes back if they were spilled.
func (s *spool) load() error {
	if s.file == nil {
		return nil
	}
	defer s.closeFile()
	s.raw = s.budget.buffers.get(s.size)
	s.raw.bytes = s.raw.bytes[:s.size]
	if _, err := io.ReadFull(io.NewSectionReader(s.file, 0, s.size), s.raw.bytes); err != nil {
		return fmt.Errorf("read the body back from its temporary file: %w", err)
	}
	return nil
}

func (s *spool) closeFile() {
	if s.file != nil {
		s.file.Close()
		_ = os.Remove(s.file.Name()) // only Windows still has it
		s.file = nil
	}
}
