package prepare

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/task"
)

// An encodedPicture is a picture in the form in which it is sent.
type encodedPicture struct {
	picture.Info
	base64 []byte
	// scale is its size over the original's.
	scale float64
	// trouble says why there is none.
	trouble attachment.Reason
}

// newEncodedCache spares a replayed history its decoding, while its conversation is active.
func newEncodedCache() *otter.Cache[string, encodedPicture] {
	return otter.Must(&otter.Options[string, encodedPicture]{
		MaximumWeight:    64 << 20,
		Weigher:          func(key string, e encodedPicture) uint32 { return uint32(len(key) + len(e.base64) + 256) },
		ExpiryCalculator: otter.ExpiryAccessing[string, encodedPicture](3 * time.Minute),
	})
}

// getOrEncode returns what process makes of a file, once for each variant.
func (p *Preparer) getOrEncode(ctx context.Context, f attachment.File, variant string,
	process func(context.Context, []byte) (picture.Picture, error),
) encodedPicture {
	load := otter.LoaderFunc[string, encodedPicture](func(ctx context.Context, _ string) (e encodedPicture, _ error) {
		err := p.readings.WithFile(ctx, f, func(data []byte) error {
			made, err := process(ctx, data)
			e = encodedPicture{Info: made.Info, base64: attachment.Base64(made.Data), scale: made.Scale}
			if err != nil {
				task.LogPanic(p.log, err)
				e = encodedPicture{trouble: attachment.ReasonFor(err, attachment.Unfit)}
			}
			return ctx.Err()
		})
		return e, err
	})
	e, err := p.encoded.Get(ctx, f.Digest+variant, load)
	for errors.Is(err, context.Canceled) && ctx.Err() == nil { // a shared load ends with the request that began it
		e, err = p.encoded.Get(ctx, f.Digest+variant, load)
	}
	if err != nil {
		return encodedPicture{trouble: attachment.Unread}
	}
	return e
}

// verify decodes a picture once, and says why it cannot be sent.
func (p *Preparer) verify(ctx context.Context, f attachment.File) attachment.Reason {
	if why, known := p.decodes.Get(f.Digest); known {
		return why
	}
	const variant = "verified" // only to share the work: the answer is kept in decodes
	why := p.getOrEncode(ctx, f, variant, func(ctx context.Context, data []byte) (picture.Picture, error) {
		err := p.processor.Verify(ctx, data)
		if task.LogPanic(p.log, err) || errors.Is(err, picture.ErrUnsupported) || errors.Is(err, picture.ErrMemory) {
			err = nil // the provider may still decode it
		}
		return picture.Picture{}, err
	}).trouble
	if why != attachment.Unread {
		p.decodes.Add(f.Digest, why)
		p.encoded.Invalidate(f.Digest + variant)
	}
	return why
}

// asItIs returns a picture's own bytes as regular base64.
func (p *Preparer) asItIs(ctx context.Context, f attachment.File) encodedPicture {
	return p.getOrEncode(ctx, f, "as it is", func(_ context.Context, data []byte) (picture.Picture, error) {
		return picture.Picture{Info: f.Picture, Data: data, Scale: 1}, nil
	})
}

// fit returns a picture encoded afresh within limits.
func (p *Preparer) fit(ctx context.Context, f attachment.File, limits picture.Limits) encodedPicture {
	return p.getOrEncode(ctx, f, fmt.Sprint(limits), func(ctx context.Context, data []byte) (picture.Picture, error) {
		return p.processor.Fit(ctx, data, limits)
	})
}

// normalise returns a picture in the form in which lendeye itself attaches it.
func (p *Preparer) normalise(ctx context.Context, f attachment.File) encodedPicture {
	return p.getOrEncode(ctx, f, "normalised", p.processor.Prepare)
}

// Normalised returns the size at which a direct picture would be attached, or why it would not be.
func (p *Preparer) Normalised(ctx context.Context, f attachment.File) (picture.Info, attachment.Reason) {
	e := p.normalise(ctx, f)
	return e.Info, e.trouble
}
