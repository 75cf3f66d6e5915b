package picture

import (
	"context"
	"errors"
	"image"

	"github.com/zeebo/xxh3"

	"github.com/lendeye/lendeye/internal/task"
)

// Of a longer or larger animation, frames are shown at even steps.
const mostShownFrames, mostShownPixels = 500, 150 << 20

// errEnough stops the playing of an animation.
var errEnough = errors.New("no more frames are wanted")

// Frames shows a picture, or each frame of an animation that is unlike the one before, until show
// returns false. It reports whether that left none out. Frames count from 0.
//
// Each is upright, opaque and in sRGB, and is scaled down only if it would otherwise pass
// [MemoryLimit]. The pixels, and room for show to search them, count against the budget until
// Frames returns, so show must neither keep them nor call the Processor.
func (pr *Processor) Frames(ctx context.Context, data []byte, show func(number int, img *image.RGBA) bool) (all bool, err error) {
	err = pr.run(ctx, data, func(e estimate) job {
		if e.playable() {
			if cost := e.playing(data) + e.searched(e.size()); cost <= MemoryLimit {
				return job{cost, func() (err error) {
					all, err = e.showFrames(ctx, data, show)
					return err
				}}
			}
		}
		size := affordable(e.size(), e.still)
		return job{e.still(size), func() error {
			n, err := load(ctx, e.header, data, size)
			if err == nil {
				all = show(0, n.rgba(size)) && !e.Animated && !e.Paged
			}
			return err
		}}
	})
	return all, err
}

func (h *header) showFrames(ctx context.Context, data []byte, show func(int, *image.RGBA) bool) (all bool, _ error) {
	frames, all, err := h.frames(data, maxFrames)
	if err != nil {
		return false, err
	}
	most := min(max(mostShownPixels/area(h.stored), 2), mostShownFrames)
	step := ceilDiv(len(frames), most)
	var last xxh3.Uint128
	still := h.stills(data)
	err = h.play(ctx, frames, func(i int, canvas *image.RGBA) error {
		if i%step != 0 && i != len(frames)-1 {
			return nil
		}
		if hash := xxh3.Hash128(canvas.Pix); hash != last {
			last = hash
			if !show(i, still(canvas).rgba(h.size())) {
				return errEnough
			}
		}
		return nil
	})
	// Browsers too show an animation up to the frame that is damaged.
	if err != nil && (last == xxh3.Uint128{} || ctx.Err() != nil || task.Panicked(err)) {
		return false, err
	}
	return all && step == 1 && err == nil, nil
}
