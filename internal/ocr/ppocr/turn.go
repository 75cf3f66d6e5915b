package ppocr

import (
	"cmp"
	"context"
	"math"
	"math/cmplx"
	"slices"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/ocr/worker"
	"github.com/lendeye/lendeye/internal/picture/resample"
)

// turnUpright turns the page so that most of its text is level and the right way up.
func (r *reader) turnUpright(ctx context.Context) error {
	cells, _ := cellStrips(r.ink)
	var boxes []box
	for _, s := range cells {
		boxes = append(boxes, s.box)
	}
	if len(boxes) > 0 && !r.ink.Slopes() {
		if glyphs, err := r.sample(ctx, longest(boxes)); err != nil || len(glyphs) >= 12 && confidence(glyphs) >= 0.95 {
			return err
		}
	}
	direction, err := r.direction(ctx)
	if err != nil || cmplx.Abs(direction-1) < leastTurn {
		return err
	}
	w, h := float64(r.page.Width), float64(r.page.Height)
	cos, sin := math.Abs(real(direction)), math.Abs(imag(direction))
	whole := box{pt(w/2, h/2), direction, w*cos + h*sin, w*sin + h*cos}.snapped()
	if whole.width*whole.height*float64(r.page.Channels) > MostBytes { // then each line is turned by itself
		return nil
	}
	r.page = whole.cut(r.page)
	r.ink = ink.Find(imageOf(r.page))
	r.turn = (360 - int(math.Round(cmplx.Phase(direction)*180/math.Pi))) % 360
	return nil
}

// MostBytes bounds the copy that is made to turn a picture.
const MostBytes = 64 << 20

// leastTurn is half a degree. Lines are followed up a gentler slope.
const leastTurn = math.Pi / 360

// longest returns the few longest boxes, for their height.
func longest(boxes []box) []box {
	boxes = slices.Clone(boxes)
	slices.SortStableFunc(boxes, func(a, b box) int { return cmp.Compare(b.width/b.height, a.width/a.height) })
	return boxes[:min(len(boxes), 4)]
}

// sample reads the middle of each box.
func (r *reader) sample(ctx context.Context, boxes []box) ([]glyph, error) {
	glyphs := make([][]glyph, len(boxes))
	err := r.each(ctx, len(boxes), func(ctx context.Context, i int) (err error) {
		b := boxes[i]
		b.width = min(b.width, 8*b.height)
		pixels := b.snapped().cut(r.page)
		glyphs[i], err = r.recognise(ctx, pixels, worker.Fast, 0, pixels.Width)
		if isColumn(b, glyphs[i]) {
			glyphs[i] = nil
		}
		return err
	})
	return slices.Concat(glyphs...), err
}

// direction returns the way in which most of the page's text runs.
func (r *reader) direction(ctx context.Context) (point, error) {
	const side = 1000
	shrink := max(float64(min(r.page.Width, r.page.Height))/side, 1)
	part := r.page // the start of a long picture
	part.Width, part.Height = min(part.Width, int(2*side*shrink)), min(part.Height, int(2*side*shrink))
	small := resample.Resize(part, int(float64(part.Width)/shrink), int(float64(part.Height)/shrink))
	cores, err := r.detect(ctx, small, func(int, int) bool { return false })
	var boxes []box
	for _, c := range cores {
		if b := c.around(c.axis()); b.width > 3*b.height {
			boxes = append(boxes, b.grown().scaled(shrink))
		}
	}
	axis, boxes := commonAxis(boxes)
	if err != nil || len(boxes) == 0 {
		return 1, err
	}
	boxes = longest(boxes)
	forwards, err := r.sample(ctx, boxes)
	if err != nil {
		return 1, err
	}
	for i, b := range boxes {
		boxes[i] = b.reversed()
	}
	backwards, err := r.sample(ctx, boxes)
	if evidence(backwards) > max(evidence(forwards), 0)+2 {
		return -axis, err
	}
	if evidence(forwards) < 2 && real(axis) < 0.9 { // it may be no text at all
		return 1, err
	}
	return axis, err
}

// commonAxis returns the direction that the greatest length of boxes shares, and those boxes, pointing that way.
func commonAxis(boxes []box) (axis point, along []box) {
	// Directions are squared, which makes opposite ones equal.
	const steps, within = 36, math.Pi / 9
	var best point
	for step := range steps {
		var sum point
		candidate := cmplx.Rect(1, 2*math.Pi*float64(step)/steps)
		for _, b := range boxes {
			if square := b.direction * b.direction; cmplx.Abs(square-candidate) < within {
				sum += square * pt(b.width, 0)
			}
		}
		if cmplx.Abs(sum) > cmplx.Abs(best) {
			best = sum
		}
	}
	axis = cmplx.Rect(1, cmplx.Phase(best)/2)
	if square := pt(math.Round(real(axis)), math.Round(imag(axis))); cmplx.Abs(axis-square) < leastTurn {
		axis = square
	}
	for _, b := range boxes {
		if cmplx.Abs(b.direction+axis) < within/2 {
			b = b.reversed()
		}
		if cmplx.Abs(b.direction-axis) < within/2 {
			along = append(along, b)
		}
	}
	return axis, along
}
