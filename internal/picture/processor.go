package picture

import (
	"context"
	"fmt"
	"image"
	"io"

	"golang.org/x/sync/semaphore"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/task"
)

// Processor does the work that needs a picture's pixels, within a budget of bytes.
// Callers past the budget wait, and work that needs more than all of it runs
// alone. A Processor is safe for concurrent use, and its results depend on the
// input alone, byte for byte. It returns a panic as a [*task.PanicError].
type Processor struct {
	work *budget.Budget
	heif *semaphore.Weighted // the HEIC and AVIF decoders cannot be stopped, so one runs at a time
}

// NewProcessor returns a Processor that takes its memory from work.
func NewProcessor(work *budget.Budget) *Processor {
	return &Processor{work: work, heif: semaphore.NewWeighted(1)}
}

// Verify decodes a picture once, as proof that it is sound.
func (pr *Processor) Verify(ctx context.Context, data []byte) error {
	return pr.run(ctx, data, func(e estimate) job {
		return job{e.decode, func() error { return e.verify(ctx, data) }}
	})
}

// Fit encodes a picture anew, upright and without metadata, at the largest
// size that meets l and [MemoryLimit]. One that is too small is padded.
// Screenshots become PNG and photos JPEG; under a byte limit, fidelity gives way
// before size does.
func (pr *Processor) Fit(ctx context.Context, data []byte, l Limits) (Picture, error) {
	return pr.fit(ctx, data, l, (*decoded).fit)
}

// Prepare makes a picture ready to attach: an upright PNG or JPEG without
// location data, within 2000 px, 1,568 tokens and 3.75 MB. An opaque one that
// already fits only loses its metadata, and without any stays byte for byte.
func (pr *Processor) Prepare(ctx context.Context, data []byte) (Picture, error) {
	l := Limits{Formats: []Format{PNG, JPEG}, StillOnly: true, MaxBytes: 3_750_000, MaxSide: 2000, MaxPatches: 1568}
	return pr.fit(ctx, data, l, (*decoded).keepOrFit)
}

func (pr *Processor) fit(ctx context.Context, data []byte, l Limits, write func(*decoded, context.Context, Limits) (Picture, error)) (p Picture, err error) {
	err = pr.run(ctx, data, func(e estimate) job {
		cost := func(size image.Point) int64 { return e.fit(size, l) }
		largest := l.largest(e.size())
		size := affordable(largest, cost)
		if size != largest {
			l = l.Tighten(Limits{MaxSide: max(size.X, size.Y)})
		}
		return job{cost(size), func() error {
			n, err := load(ctx, e.header, data, size)
			if err == nil {
				p, err = write(n, ctx, l)
			}
			return err
		}}
	})
	return p, err
}

// Crop returns a region of the upright picture as a PNG at full resolution.
// The region is clipped to the picture.
func (pr *Processor) Crop(ctx context.Context, data []byte, r image.Rectangle) (p Picture, err error) {
	err = pr.run(ctx, data, func(e estimate) job {
		inside := r.Intersect(image.Rectangle{Max: e.size()})
		if inside.Empty() {
			return job{0, func() error {
				return fmt.Errorf("%w: [%d, %d, %d, %d] holds nothing of its %dx%d pixels; give x, y, width and height within them",
					ErrRegion, r.Min.X, r.Min.Y, r.Dx(), r.Dy(), e.Width, e.Height)
			}}
		}
		return job{e.crop(inside.Size()), func() error {
			n, err := load(ctx, e.header, data, e.size())
			if err == nil {
				p, err = n.part(n.rgba(n.size()), r).fit(ctx, Limits{Formats: []Format{PNG}})
			}
			return err
		}}
	})
	return p, err
}

// A job is work on one picture, and the memory that it needs.
type job struct {
	bytes int64
	do    func() error
}

// run judges a picture's header, and does the job that plan makes of it within the budget.
func (pr *Processor) run(ctx context.Context, data []byte, plan func(estimate) job) error {
	return task.Guard(func() error {
		h, err := readHeader(inMemory(data))
		if err != nil {
			return err
		}
		j := plan(newEstimate(h, data))
		if j.bytes > MemoryLimit {
			return fmt.Errorf("%w: this %s of %dx%d would take %d MiB, and the limit is %d MiB; scale it down",
				ErrMemory, h.Format, h.Width, h.Height, j.bytes>>20, MemoryLimit>>20)
		}
		if h.isHEIF() {
			if err := pr.heif.Acquire(ctx, 1); err != nil {
				return err
			}
			defer pr.heif.Release(1)
		}
		share, err := pr.work.Acquire(ctx, j.bytes)
		if err != nil {
			return err
		}
		defer share.Release()
		return j.do()
	})
}

// interruptible stops a decoder once nobody waits for it.
type interruptible struct {
	r   io.Reader
	err func() error
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.err(); err != nil {
		return 0, err
	}
	return i.r.Read(p)
}
