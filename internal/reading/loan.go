package reading

import (
	"context"
	"errors"
	"sync"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
)

// A loan lets background work load a request's attachment, without keeping it in memory
// when the request has gone. From then on it loads the stored original.
type loan struct {
	service *Service
	job     Job
	of      attachment.Identity

	mu   sync.Mutex
	load func(context.Context) ([]byte, error) // nil once only the store has the bytes
	copy *budget.Share                         // pays for bytes that the store lacks
}

func (s *Service) lend(ctx context.Context, job Job, f attachment.File) *loan {
	return &loan{service: s, job: job, of: f.Identity, load: f.Load, copy: s.waiting.Share(ctx)}
}

// file returns the attachment for the background work.
func (l *loan) file() attachment.File {
	stored := l.service.FromStore(l.job.Owner, l.of, nil)
	return attachment.File{Identity: l.of, Load: func(ctx context.Context) ([]byte, error) {
		if l.service.forgotten(ctx, l.job, l.of) {
			return nil, ErrNoOriginal
		}
		for { // again only if the request went while it was being loaded
			l.mu.Lock()
			load := l.load
			l.mu.Unlock()
			if load == nil {
				return stored.Load(ctx)
			}
			data, err := load(ctx)
			if !errors.Is(err, ErrRequestGone) {
				return data, err
			}
		}
	}}
}

// recall is called by the request before it goes on. If the work has not finished and the
// store lacks the original, the bytes are copied while there is room for them.
func (l *loan) recall(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	load := l.load
	l.load = nil
	if load == nil || l.service.hasOriginal(l.job, l.of.Digest) || !l.copy.TryGrow(int64(l.of.Size)) {
		return
	}
	if data, err := load(context.WithoutCancel(ctx)); err == nil {
		l.load = attachment.Loaded(data)
	}
}

// finish is called when the work has ended.
func (l *loan) finish() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.load = nil
	l.copy.Release()
}
