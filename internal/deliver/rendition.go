package deliver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/task"
)

// A rendition is a picture in the form in which it is sent.
type rendition struct {
	picture.Info
	base64 []byte
	// scale is its size over the original's.
	scale float64
	// trouble says why there is none.
	trouble eyes.Reason
}

// newPictures spares a replayed history its decoding, while its conversation is active.
func newPictures() *otter.Cache[string, rendition] {
	return otter.Must(&otter.Options[string, rendition]{
		MaximumWeight:    64 << 20,
		Weigher:          func(key string, r rendition) uint32 { return uint32(len(key) + len(r.base64) + 256) },
		ExpiryCalculator: otter.ExpiryAccessing[string, rendition](3 * time.Minute),
	})
}

// develop returns the rendition that process makes of an item, once for each
// recipe.
func (c *Courier) develop(ctx context.Context, item eyes.Item, recipe string, process func(context.Context, []byte) (picture.Picture, error)) rendition {
	load := otter.LoaderFunc[string, rendition](func(ctx context.Context, _ string) (r rendition, _ error) {
		trouble, err := c.process(ctx, item, func(data []byte) error {
			p, err := process(ctx, data)
			r = rendition{Info: p.Info, base64: eyes.Base64(p.Data), scale: p.Scale}
			return err
		})
		if trouble != "" {
			r = rendition{trouble: trouble}
		}
		return r, err
	})
	for {
		r, err := c.pictures.Get(ctx, item.Digest+recipe, load)
		if err == nil {
			return r
		}
		// A shared load ends with the request that began it.
		if ctx.Err() != nil || !errors.Is(err, context.Canceled) {
			return rendition{trouble: eyes.Unread}
		}
	}
}

// process runs work on a picture's bytes. It returns why that fails, or an error if
// it might not fail next time.
func (c *Courier) process(ctx context.Context, item eyes.Item, work func(data []byte) error) (eyes.Reason, error) {
	var failure error
	err := c.Reader.WithFile(ctx, item, func(data []byte) error {
		failure = task.Guard(func() error { return work(data) })
		return ctx.Err()
	})
	if err != nil || failure == nil {
		return "", err
	}
	task.LogPanic(c.Logger, failure)
	return eyes.ReasonFor(failure), nil
}

// prove decodes a picture once, and says why it cannot be sent.
func (c *Courier) prove(ctx context.Context, item eyes.Item) eyes.Reason {
	if why, known := c.decodes.Get(item.Digest); known {
		return why
	}
	// This shares the work with other requests, and decodes outlasts its entry.
	why := c.develop(ctx, item, "proof", func(ctx context.Context, data []byte) (picture.Picture, error) {
		err := c.Darkroom.Verify(ctx, data)
		if task.LogPanic(c.Logger, err) || errors.Is(err, picture.ErrUnsupported) || errors.Is(err, picture.ErrMemory) { // the provider may still decode it
			err = nil
		}
		return picture.Picture{}, err
	}).trouble
	if why != eyes.Unread {
		c.decodes.Add(item.Digest, why)
		c.pictures.Invalidate(item.Digest + "proof")
	}
	return why
}

// encode returns a picture's own bytes as regular base64.
func (c *Courier) encode(ctx context.Context, item eyes.Item) rendition {
	return c.develop(ctx, item, "as is", func(_ context.Context, data []byte) (picture.Picture, error) {
		return picture.Picture{Info: item.Picture, Data: data, Scale: 1}, nil
	})
}

// prepare returns a picture in the form in which lendeye attaches it.
func (c *Courier) prepare(ctx context.Context, item eyes.Item) rendition {
	return c.develop(ctx, item, "prepared", c.Darkroom.Prepare)
}

// Prepared returns the size at which a picture would be attached, or why it
// would not be.
func (c *Courier) Prepared(ctx context.Context, item eyes.Item) (picture.Info, eyes.Reason) {
	r := c.prepare(ctx, item)
	return r.Info, r.trouble
}

// fit returns a picture encoded afresh within limits, and if prepared, no
// larger than prepare makes it.
func (c *Courier) fit(ctx context.Context, item eyes.Item, limits picture.Limits, prepared *rendition) rendition {
	if prepared != nil {
		limits = limits.Tighten(picture.Limits{MaxSide: max(prepared.Width, prepared.Height, limits.MinSide)})
	}
	return c.develop(ctx, item, fmt.Sprint(limits), func(ctx context.Context, data []byte) (picture.Picture, error) {
		return c.Darkroom.Fit(ctx, data, limits)
	})
}
