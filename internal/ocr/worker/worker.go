package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/picture/resample"
)

const (
	// mostCalls bounds the calls that run at once, and with that the worker's memory.
	mostCalls = 4
	// idleTime is how long the worker stays after its last call.
	idleTime = time.Minute
	// callTime is hundreds of times what a call takes. A worker that needs longer is stuck.
	callTime = 20 * time.Second
)

// ErrClosed is returned by calls after [Worker.Close].
var ErrClosed = errors.New("the OCR worker was closed")

// A Worker starts the child at the first call, and again after it has idled or failed.
// It is safe for concurrent use.
type Worker struct {
	program string
	files   Files
	slots   chan struct{}

	idleTime, callTime time.Duration

	mu     sync.Mutex
	child  *child // nil while none runs
	calls  int
	idle   *time.Timer
	closed bool
}

// New returns a worker that runs program. It starts no process.
func New(program string, files Files) *Worker {
	slots := make(chan struct{}, min(runtime.GOMAXPROCS(0), mostCalls))
	return &Worker{program: program, files: files, slots: slots, idleTime: idleTime, callTime: callTime}
}

// Parallel returns how many calls run at once.
func (w *Worker) Parallel() int { return cap(w.slots) }

// Start has the child begin to load, if it does not run. A failure shows in the next call.
func (w *Worker) Start() {
	if c, err := w.acquire(); err == nil {
		w.release(c, false)
	}
}

// Version returns the version of ONNX Runtime.
func (w *Worker) Version(ctx context.Context) (version string, err error) {
	err = w.use(ctx, func(c *child) (err error) {
		version, err = c.open()
		return err
	})
	return version, err
}

// Detect returns for each pixel of a tile how likely it is to lie in the core of a line of text.
func (w *Worker) Detect(ctx context.Context, tile resample.Plane) (likelihood []byte, err error) {
	err = w.call(ctx, "Detect", tile, &likelihood)
	if err == nil && len(likelihood) != tile.Width*tile.Height {
		err = fmt.Errorf("the detector gave %d values for %dx%d pixels", len(likelihood), tile.Width, tile.Height)
	}
	return likelihood, err
}

// Recognise reads a line.
func (w *Worker) Recognise(ctx context.Context, line Line) (glyphs []Glyph, err error) {
	err = w.call(ctx, "Recognise", line, &glyphs)
	return glyphs, err
}

func (w *Worker) call(ctx context.Context, method string, args, reply any) error {
	return w.use(ctx, func(c *child) error {
		if _, err := c.open(); err != nil {
			return err
		}
		return c.call(method, args, reply)
	})
}

// use runs f on the child. A call is short, so one that has begun is not given up.
func (w *Worker) use(ctx context.Context, f func(*child) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	c, err := w.acquire()
	if err != nil {
		return err
	}
	stuck := time.AfterFunc(w.callTime, c.stop)
	err = f(c)
	if !stuck.Stop() {
		err = fmt.Errorf("%s gave no answer in %v", w.program, w.callTime)
	}
	w.release(c, err != nil)
	return err
}

func (w *Worker) acquire() (_ *child, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, ErrClosed
	}
	if w.child == nil || w.child.ended() {
		w.stopChild()
		if w.child, err = start(w.program, w.files); err != nil {
			return nil, err
		}
	}
	w.calls++
	return w.child, nil
}

func (w *Worker) release(c *child, failed bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.calls--
	switch {
	case w.child != c:
	case failed:
		w.stopChild()
	case w.idle == nil:
		w.idle = time.AfterFunc(w.idleTime, w.stopIfIdle)
	default:
		w.idle.Reset(w.idleTime)
	}
}

func (w *Worker) stopIfIdle() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.calls == 0 {
		w.stopChild()
	}
}

func (w *Worker) stopChild() {
	if w.idle != nil {
		w.idle.Stop()
	}
	if w.child != nil {
		w.child.stop()
	}
	w.child, w.idle = nil, nil
}

// Close ends the child, and with it any call that is under way.
func (w *Worker) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.stopChild()
}
