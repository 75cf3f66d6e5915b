package eyes

import (
	"context"
	"sync"

	"github.com/lendeye/lendeye/internal/budget"
)

// A loan lets background work load a request's attachment, without keeping it in memory
// when the request has gone. From then on it loads the stored original.
type loan struct {
	reader *Reader
	job    Job
	of     Identity

	mu   sync.Mutex
	load func(context.Context) ([]byte, error) // nil once only the store has the bytes
	copy *budget.Share                         // pays for bytes that the store lacks
}

func (r *Reader) lend(job Job, item Item) *loan {
	return &loan{reader: r, job: job, of: item.Identity, load: item.Load, copy: r.waiting.Share(job.asCaller(context.Background()))}
}

// item returns the attachment for the background work.
func (l *loan) item() Item {
	return Item{Identity: l.of, Load: func(ctx context.Context) ([]byte, error) {
		l.mu.Lock()
		load := l.load
		if load != nil && l.job.Hold != nil {
			defer l.job.Hold()()
		}
		l.mu.Unlock()
		if l.reader.forgotten(ctx, Job{Owner: l.job.Owner, Started: l.job.Started}, l.of) {
			return nil, ErrNoOriginal
		}
		if load != nil {
			return load(ctx)
		}
		if data := l.reader.original(ctx, l.job.Owner, l.of.Digest); data != nil {
			return data, nil
		}
		return nil, ErrNoOriginal
	}}
}

// recall is called by the request before it goes on. If the work has not finished and the
// store lacks the original, the bytes are copied while there is room for them.
func (l *loan) recall(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	load := l.load
	l.load, l.job.Hold = nil, nil
	if load == nil || l.reader.hasOriginal(l.job, l.of.Digest) || !l.copy.TryGrow(int64(l.of.Size)) {
		return
	}
	data, err := load(context.WithoutCancel(ctx))
	l.load = func(context.Context) ([]byte, error) { return data, err }
}

// finish is called when the work has ended.
func (l *loan) finish() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.load = nil
	l.copy.Release()
}

func (r *Reader) hasOriginal(job Job, digest string) bool {
	return r.keepsOriginals(job) && r.Store.Writable() && r.Store.Missing(originalsOf(job.Owner), digest) == nil
}

// ReserveFile waits for room to hold a file of some size in memory.
func (r *Reader) ReserveFile(ctx context.Context, size int) (*budget.Share, error) {
	return r.files.Acquire(ctx, int64(size))
}

// WithFile loads an item within the budget for files in memory. Use must not keep the bytes.
func (r *Reader) WithFile(ctx context.Context, item Item, use func(data []byte) error) error {
	share, err := r.ReserveFile(ctx, item.Size)
	if err != nil {
		return err
	}
	defer share.Release()
	data, err := item.Load(ctx)
	if err != nil {
		return err
	}
	return use(data)
}
