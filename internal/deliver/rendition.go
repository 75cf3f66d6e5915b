package deliver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/picture"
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

// renditions is a cache that spares a replayed history its decoding.
type renditions struct {
	*otter.Cache[string, rendition]
}

// newPictures keeps pictures while their conversation is active.
func newPictures() renditions {
	return renditions{otter.Must(&otter.Options[string, rendition]{
		MaximumWeight:    96 << 20,
		Weigher:          func(key string, r rendition) uint32 { return uint32(len(key) + len(r.base64) + 256) },
		ExpiryCalculator: otter.ExpiryAccessing[string, rendition](3 * time.Minute),
	})}
}

// newProofs keeps only whether pictures decode, which takes next to no room.
func newProofs() renditions {
	return renditions{otter.Must(&otter.Options[string, rendition]{MaximumSize: remembered})}
}

// develop returns the rendition that process makes of an item, once for each
// recipe.
func (cache renditions) develop(ctx context.Context, item eyes.Item, recipe string, process func(context.Context, []byte) (picture.Picture, error)) rendition {
	load := otter.LoaderFunc[string, rendition](func(ctx context.Context, _ string) (rendition, error) {
		data, err := item.Load(ctx)
		if err != nil {
			return rendition{}, err
		}
		p, err := process(ctx, data)
		if err != nil {
			return rendition{trouble: eyes.ReasonFor(err)}, ctx.Err()
		}
		return rendition{Info: p.Info, base64: eyes.Base64(p.Data), scale: p.Scale}, nil
	})
	for {
		r, err := cache.Get(ctx, item.Digest+recipe, load)
		if err == nil {
			return r
		}
		// A shared load ends with the request that began it.
		if ctx.Err() != nil || !errors.Is(err, context.Canceled) {
			return rendition{trouble: eyes.Unread}
		}
	}
}

// prove decodes a picture once, and says why it cannot be sent.
func (c *Courier) prove(ctx context.Context, item eyes.Item) eyes.Reason {
	return c.proofs.develop(ctx, item, "", func(ctx context.Context, data []byte) (picture.Picture, error) {
		// What Go cannot decode, the provider still may.
		if err := c.Darkroom.Verify(ctx, data); !errors.Is(err, picture.ErrUnsupported) {
			return picture.Picture{}, err
		}
		return picture.Picture{}, nil
	}).trouble
}

// encode returns a picture's own bytes as regular base64.
func (c *Courier) encode(ctx context.Context, item eyes.Item) rendition {
	return c.pictures.develop(ctx, item, "as is", func(_ context.Context, data []byte) (picture.Picture, error) {
		return picture.Picture{Info: item.Picture, Data: data, Scale: 1}, nil
	})
}

// prepare returns a picture in the form in which lendeye attaches it.
func (c *Courier) prepare(ctx context.Context, item eyes.Item) rendition {
	return c.pictures.develop(ctx, item, "prepared", c.Darkroom.Prepare)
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
	return c.pictures.develop(ctx, item, fmt.Sprint(limits), func(ctx context.Context, data []byte) (picture.Picture, error) {
		return c.Darkroom.Fit(ctx, data, limits)
	})
}
