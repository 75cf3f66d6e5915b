package picture

import (
	"context"
	"fmt"
	"image"
	"image/draw"
	"math"
	"sort"

	"github.com/lendeye/lendeye/internal/task"
)

// keepOrFit returns the file less its metadata where that is enough to meet l.
func (n *decoded) keepOrFit(ctx context.Context, l Limits) (Picture, error) {
	p := Picture{Info: n.Info, Data: n.bare, Scale: 1}
	p.Bytes = len(p.Data)
	if n.bare != nil && n.orientation == 0 && !n.Animated && l.Allows(p.Info) {
		return p, nil
	}
	return n.fit(ctx, l)
}

// fit tries each encoding at the largest size, and only then goes smaller.
func (n *decoded) fit(ctx context.Context, l Limits) (Picture, error) {
	size, ladder := l.largest(n.size()), encodings(l, n.isPhoto())
	if padded := l.padded(size); len(ladder) == 0 || !l.holds(padded.X, padded.Y) {
		return Picture{}, errUnmeetable(l)
	}
	var p Picture
	var img image.Image
	for i, e := range ladder {
		if i == 0 || e.format != p.Format {
			img = n.draw(e.format, size, l)
		}
		var err error
		if p, err = n.encode(ctx, e, img, size); err != nil || within(p.Bytes, l.MaxBytes) {
			return p, err
		}
	}
	return n.shrink(ctx, l, ladder[len(ladder)-1], max(size.X, size.Y), p.Bytes)
}

// shrink searches for about the longest side that meets the byte limit,
// below one that took too many bytes.
func (n *decoded) shrink(ctx context.Context, l Limits, e encoding, tooLong, took int) (Picture, error) {
	var best Picture
	for fits, side := 0, tooLong; tooLong-fits > 1+tooLong/32; {
		// Bytes go roughly with area. The bounds see that the search narrows.
		guess := int(float64(side) * math.Sqrt(0.98*float64(l.MaxBytes)/float64(took)))
		margin := 1 + (tooLong-fits)/16
		side = min(max(guess, fits+margin), tooLong-margin)
		size := scaled(n.size(), side)
		p, err := n.encode(ctx, e, n.draw(e.format, size, l), size)
		if err != nil {
			return Picture{}, err
		}
		if took = p.Bytes; took > l.MaxBytes {
			tooLong = side
		} else if best, fits = p, side; took > l.MaxBytes/100*95 {
			break
		}
	}
	if best.Data == nil {
		return Picture{}, errUnmeetable(l)
	}
	return best, nil
}

func errUnmeetable(l Limits) error {
	return fmt.Errorf("%w: no PNG or JPEG of it can meet the limits %+v; loosen them", ErrUnsupported, l)
}

// draw returns the upright picture at a size, padded to l's lower limits.
func (n *decoded) draw(f Format, size image.Point, l Limits) image.Image {
	if padded := l.padded(size); padded != size {
		sheet := image.NewRGBA(image.Rectangle{Max: padded})
		draw.Draw(sheet, sheet.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(sheet, sheet.Rect, n.rgba(size), image.Point{}, draw.Src)
		return sheet
	}
	if f == JPEG {
		return n.forJPEG(size)
	}
	return n.rgba(size)
}

// encode writes a drawn picture whose content, without padding, has the given size.
func (n *decoded) encode(ctx context.Context, e encoding, img image.Image, content image.Point) (Picture, error) {
	if err := ctx.Err(); err != nil {
		return Picture{}, err
	}
	data, err := e.encode(img)
	if task.Panicked(err) {
		return Picture{}, err
	} else if err != nil {
		return Picture{}, unsupported(e.format, err)
	}
	return Picture{
		Info:  Info{Format: e.format, Width: img.Bounds().Dx(), Height: img.Bounds().Dy(), Bytes: len(data)},
		Data:  data,
		Scale: float64(max(content.X, content.Y)) / float64(max(n.Width, n.Height)),
	}, nil
}

// largest scales a size down until, with its padding, it is within l.
func (l Limits) largest(size image.Point) image.Point {
	const writable = math.MaxUint16 // JPEG's longest side
	long := max(size.X, size.Y)
	if l.takes(JPEG) {
		long = min(long, writable)
	}
	over := sort.Search(long, func(i int) bool {
		p := l.padded(scaled(size, long-i))
		return l.holds(p.X, p.Y)
	})
	return scaled(size, max(1, long-over))
}

// scaled returns a size of the same shape with the given longer side.
func scaled(size image.Point, long int) image.Point {
	was := max(size.X, size.Y)
	return image.Pt(max(1, size.X*long/was), max(1, size.Y*long/was))
}

// padded grows a size to l's lower limits, the shorter side first.
func (l Limits) padded(size image.Point) image.Point {
	w, h := max(size.X, l.MinSide), max(size.Y, l.MinSide)
	if w*h >= l.MinPixels {
		return image.Pt(w, h)
	}
	long := max(w, h, int(math.Ceil(math.Sqrt(float64(l.MinPixels)))))
	short := max(min(w, h), ceilDiv(l.MinPixels, long))
	if w < h {
		return image.Pt(short, long)
	}
	return image.Pt(long, short)
}
