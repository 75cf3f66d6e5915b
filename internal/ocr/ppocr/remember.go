package ppocr

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/lendeye/lendeye/internal/cache"
	"github.com/lendeye/lendeye/internal/ocr/worker"
	"github.com/lendeye/lendeye/internal/picture/resample"
)

// Remembering returns networks that answer again from memory when they are shown the same
// pixels, as they mostly are in the frames of an animation.
func Remembering(n Networks) Networks {
	return &remembering{
		Networks: n,
		tiles:    cache.New(16<<20, func(_ input, likelihood []byte) int { return len(likelihood) }),
		lines:    cache.New(4<<20, func(_ input, glyphs []glyph) int { return 40 * (len(glyphs) + 1) }),
	}
}

type remembering struct {
	Networks
	tiles *cache.LRU[input, []byte]
	lines *cache.LRU[input, []glyph]
}

type input struct {
	hash  xxh3.Uint128
	width int
	by    worker.Recogniser
}

func (r *remembering) Detect(ctx context.Context, tile resample.Plane) ([]byte, error) {
	return remembered(r.tiles, input{hash: xxh3.Hash128(tile.Pix), width: tile.Width}, func() ([]byte, error) { return r.Networks.Detect(ctx, tile) })
}

func (r *remembering) Recognise(ctx context.Context, line worker.Line) ([]glyph, error) {
	key := input{xxh3.Hash128(line.Pixels.Pix), line.Pixels.Width, line.By}
	return remembered(r.lines, key, func() ([]glyph, error) { return r.Networks.Recognise(ctx, line) })
}

func remembered[T any](known *cache.LRU[input, T], key input, ask func() (T, error)) (T, error) {
	if answer, ok := known.Get(key); ok {
		return answer, nil
	}
	answer, err := ask()
	if err == nil {
		known.Add(key, answer)
	}
	return answer, err
}
