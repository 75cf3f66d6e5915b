// Package pdfium runs PDFium in a WebAssembly sandbox that has no files, bounded
// memory and a deadline. It reports what is on a page and where, and draws it.
package pdfium

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/task"
)

// MemoryLimit is the most memory, in bytes, that one open file may use.
const MemoryLimit = 256 << 20

const (
	maxOpenFiles = 2
	idleTime     = time.Minute
	// startCost is the memory that compiling PDFium takes, as measured.
	startCost = 384 << 20
)

// Why a file could not be read. Only ErrEngine says nothing about the file.
var (
	ErrPassword = errors.New("a password is needed")
	ErrFormat   = errors.New("it is cut short or is not a PDF")
	ErrMemory   = errors.New("out of memory")
	ErrEngine   = errors.New("the PDF engine failed")
)

// An Engine starts PDFium when it is used and stops it when idle. It is safe for
// concurrent use.
type Engine struct {
	start func() (*machine, error)
	work  *budget.Budget
	open  chan struct{} // holds a token for each open file

	mu      sync.Mutex
	current *Session // nil while stopped
	failure error    // a panic while stopping, kept for the next caller
}

// A Session is the life of one machine. It is valid only inside [Engine.Use].
type Session struct {
	open    chan struct{}
	abandon context.CancelFunc // ends the wait for memory to start in
	ready   chan struct{}      // closed once machine or err is set
	machine *machine
	err     error

	users int         // guarded by Engine.mu
	idle  *time.Timer // guarded by Engine.mu
}

// New returns an Engine that keeps its compiled code in cacheDir, if it can, and
// takes the memory to start from work.
func New(cacheDir string, work *budget.Budget) *Engine {
	start := func() (*machine, error) { return newMachine(cacheDir) }
	return &Engine{start: start, work: work, open: make(chan struct{}, maxOpenFiles)}
}

// Use calls use once PDFium is running. Starting it waits for a share of the
// budget, so the caller must not hold one yet.
func (e *Engine) Use(ctx context.Context, use func(*Session) error) error {
	s, failure := e.acquire(ctx)
	defer e.release(s)
	if failure != nil {
		return failure
	}
	select {
	case <-s.ready:
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.err != nil {
		return fmt.Errorf("%w to start: %w", ErrEngine, s.err)
	}
	return use(s)
}

// Open calls use with the file open in a sandbox of its own. The sandbox tells
// hold of the bytes that it is about to take, and an error from hold is Open's.
func (s *Session) Open(ctx context.Context, data []byte, hold func(int64) error, use func(*File) error) (err error) {
	select {
	case s.open <- struct{}{}:
		defer func() { <-s.open }()
	case <-ctx.Done():
		return ctx.Err()
	}
	memory, err := newHeap(len(data), hold)
	if err != nil {
		return err
	}
	// PDFium may carry on without the memory, and leave something out.
	defer func() { err = cmp.Or(memory.refusal, err) }()
	instance, err := s.machine.instantiate(ctx, memory)
	if err != nil {
		return fmt.Errorf("%w to start: %w", ErrEngine, err)
	}
	defer instance.Close(ctx)
	f, err := load(newSandbox(ctx, instance), data)
	if err != nil {
		return err
	}
	return use(f)
}

// Close stops the engine, as soon as the files that are open have been read. Its
// error is a panic from stopping, now or earlier.
func (e *Engine) Close() (err error) {
	e.stop()
	e.mu.Lock()
	defer e.mu.Unlock()
	err, e.failure = e.failure, nil
	return err
}

func (e *Engine) stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := e.current; s != nil {
		e.current = nil
		e.stopIfUnused(s)
	}
}

func (e *Engine) acquire(ctx context.Context) (_ *Session, failure error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.current == nil {
		// Compiling cannot be interrupted, so it outlives a caller who gives up.
		ctx, abandon := context.WithCancel(context.WithoutCancel(ctx))
		e.current = &Session{open: e.open, abandon: abandon, ready: make(chan struct{}), idle: time.AfterFunc(idleTime, e.stop)}
		go e.begin(ctx, e.current)
	}
	e.current.idle.Stop()
	e.current.users++
	failure, e.failure = e.failure, nil
	return e.current, failure
}

// begin starts a session's machine. After a failure, the next caller tries again.
func (e *Engine) begin(ctx context.Context, s *Session) {
	var m *machine
	err := task.Guard(func() error {
		share, err := e.work.Acquire(ctx, startCost)
		if err != nil {
			return err
		}
		defer share.Release()
		m, err = e.start()
		return err
	})
	e.mu.Lock()
	defer e.mu.Unlock()
	s.machine, s.err = m, err
	close(s.ready)
	if err != nil && s == e.current {
		e.current = nil
	}
	if s != e.current {
		e.stopIfUnused(s)
	}
}

func (e *Engine) release(s *Session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	s.users--
	if s != e.current {
		e.stopIfUnused(s)
	} else if s.users == 0 {
		s.idle.Reset(idleTime)
	}
}

// stopIfUnused needs e.mu. A machine that is still starting is left to begin.
func (e *Engine) stopIfUnused(s *Session) {
	if s.users > 0 {
		return
	}
	s.idle.Stop()
	s.abandon()
	if s.machine != nil {
		e.failure = cmp.Or(e.failure, task.Guard(func() error { s.machine.close(); return nil }))
		s.machine = nil
	}
}
