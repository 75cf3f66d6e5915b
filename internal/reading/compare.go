package reading

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/picture/resample"
)

// mostComparedPixels bounds each of two pictures that are compared, since both are held at once.
const mostComparedPixels = 32 << 20

// A Comparison is how a picture differs from an earlier one.
type Comparison struct {
	measure.Difference
	// Scale is what the earlier picture was enlarged by to match.
	Scale float64
}

func pixelsOf(f attachment.File) int { return f.Picture.Width * f.Picture.Height }

// Compare measures two pictures, and tells how the second differs, in its own pixels.
func (s *Service) Compare(ctx context.Context, job Job, before, after attachment.File) (Comparison, error) {
	if before.Digest == after.Digest {
		return Comparison{Scale: 1}, nil
	}
	if max(pixelsOf(before), pixelsOf(after)) > mostComparedPixels {
		return Comparison{}, attachment.TooLargeToCompare
	}
	was, err := s.Measure(ctx, job, before)
	if err != nil {
		return Comparison{}, err
	}
	is, err := s.Measure(ctx, job, after)
	if err != nil {
		return Comparison{}, err
	}
	return s.compare(ctx, before, after, was, is)
}

func (s *Service) compare(ctx context.Context, before, after attachment.File, was, is measure.Scene) (c Comparison, _ error) {
	c.Scale = was.ScaleTo(is, float64(after.Picture.Width)/float64(before.Picture.Width))
	scaled := func(n int) int { return max(int(math.Round(float64(n)*c.Scale)), 1) }
	size := image.Pt(scaled(before.Picture.Width), scaled(before.Picture.Height))
	if size.X*size.Y > mostComparedPixels {
		return c, attachment.TooLargeToCompare
	}
	share, err := s.comparing.Acquire(ctx, 4*int64(size.X*size.Y))
	if err != nil {
		return c, err
	}
	defer share.Release()
	earlier := measure.Screenshot{Scene: was.Scaled(c.Scale), Rescaled: c.Scale != 1}
	if err := s.firstFrame(ctx, before, func(img *image.RGBA) { earlier.Pixels = resized(img, size) }); err != nil {
		return c, err
	}
	err = s.firstFrame(ctx, after, func(img *image.RGBA) {
		c.Difference = measure.Compare(earlier, measure.Screenshot{Pixels: img, Scene: is})
	})
	return c, err
}

// resized returns a copy of a picture at some size.
func resized(img *image.RGBA, size image.Point) *image.RGBA {
	if size == img.Rect.Size() {
		return &image.RGBA{Pix: slices.Clone(img.Pix), Stride: img.Stride, Rect: img.Rect}
	}
	p := resample.Resize(resample.Plane{Pix: img.Pix, Stride: img.Stride, Width: img.Rect.Dx(), Height: img.Rect.Dy(), Channels: 4}, size.X, size.Y)
	return &image.RGBA{Pix: p.Pix, Stride: p.Stride, Rect: image.Rectangle{Max: size}}
}
