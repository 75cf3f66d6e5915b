// Package task runs work that is shared between requests and outlives them.
package task

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// A Group owns background work, so that closing it leaves nothing running.
type Group struct {
	ctx    context.Context
	cancel context.CancelFunc
	log    *slog.Logger
	wg     sync.WaitGroup

	mu      sync.Mutex
	running map[string]chan struct{}
}

// NewGroup returns an open group that reports panics to log.
func NewGroup(log *slog.Logger) *Group {
	ctx, cancel := context.WithCancel(context.Background())
	return &Group{ctx: ctx, cancel: cancel, log: log, running: map[string]chan struct{}{}}
}

// Share starts work unless work under the same key is running, and reports
// whether it did. The channel closes when the work ends or calls settle, which
// lets those who wait go on while it continues.
func (g *Group) Share(key string, work func(ctx context.Context, settle func())) (settled <-chan struct{}, started bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if ch, ok := g.running[key]; ok {
		return ch, false
	}
	if g.ctx.Err() != nil {
		return g.ctx.Done(), false
	}
	ch := make(chan struct{})
	g.running[key] = ch
	settle := sync.OnceFunc(func() { close(ch) })
	g.wg.Go(func() {
		Run(g.log, func() { work(g.ctx, settle) })
		g.mu.Lock()
		delete(g.running, key)
		g.mu.Unlock()
		settle()
	})
	return ch, true
}

// Close cancels all work and waits for it to end.
func (g *Group) Close() {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.wg.Wait()
}

// Await waits for done to close, and gives up at the deadline or with ctx.
func Await(ctx context.Context, done <-chan struct{}, deadline time.Time) bool {
	select {
	case <-done:
		return true
	default:
	}
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	select {
	case <-done:
		return true
	case <-timer.C:
	case <-ctx.Done():
	}
	return false
}

// Poll calls done every few milliseconds until it reports true or ctx ends.
// It is how one process waits for the work of another.
func Poll(ctx context.Context, done func() bool) bool {
	for pause := 10 * time.Millisecond; !done(); pause = min(2*pause, 200*time.Millisecond) {
		if Await(ctx, nil, time.Now().Add(pause)); ctx.Err() != nil {
			return false
		}
	}
	return true
}
