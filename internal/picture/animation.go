package picture

import (
	"context"
	"errors"
	"image"
	"image/draw"
	"iter"
	"slices"

	"github.com/lendeye/lendeye/internal/task"
)

// An animation is followed only so far, since a few bytes can make a frame.
const (
	maxFrames      = 5000
	maxFramePixels = 256e6 // in all frames together
)

// shownFrames is how many frames the eyes are shown.
const shownFrames = 4

// frame is one step of an animation.
type frame struct {
	bounds  image.Rectangle
	decode  func() (image.Image, error)
	cost    int64 // the bytes that decode allocates
	blend   bool  // it is drawn over the canvas, and does not replace it
	clear   bool  // afterwards its area is cleared
	restore bool  // afterwards its area is put back as it was
}

// framed reports whether the picture is read frame by frame.
func (h *header) framed() bool { return h.Format == GIF || h.Format == WebP && h.Animated }

// playable reports whether the picture is an animation whose frames can be had.
func (h *header) playable() bool { return h.Animated && (h.framed() || h.Format == PNG) }

// frames returns up to limit leading frames that can be played in bounded
// time and memory, and whether those are all.
func (h *header) frames(data []byte, limit int) (frames []frame, all bool, err error) {
	each := map[Format]func([]byte) iter.Seq[frame]{GIF: gifFrames, WebP: webpFrames, PNG: apngFrames}[h.Format]
	played, all := 0, true
	for f := range each(data) {
		played += area(f.bounds.Size())
		if len(frames) == limit || played > maxFramePixels || area(f.bounds.Size()) > area(h.stored) {
			all = false
			break
		}
		frames = append(frames, f)
	}
	if len(frames) == 0 {
		return nil, false, corrupt(h.Format, errors.New("it has no frame that fits its canvas"))
	}
	return frames, all, nil
}

// play composes frames in order, and shows the canvas after each.
func (h *header) play(ctx context.Context, frames []frame, show func(int, *image.RGBA) error) error {
	canvas := image.NewRGBA(image.Rectangle{Max: h.stored})
	for i, f := range frames {
		if err := ctx.Err(); err != nil {
			return err
		}
		img, err := f.decode()
		if err != nil {
			return err
		}
		var after image.Image = image.Transparent
		last := i == len(frames)-1
		if f.restore && !last {
			before := image.NewRGBA(f.bounds)
			draw.Draw(before, f.bounds, canvas, f.bounds.Min, draw.Src)
			after = before
		}
		op := draw.Src
		if f.blend {
			op = draw.Over
		}
		drawFrame(canvas, f.bounds, img, op)
		if err := show(i, canvas); err != nil {
			return err
		}
		if (f.clear || f.restore) && !last {
			draw.Draw(canvas, f.bounds, after, f.bounds.Min, draw.Src)
		}
	}
	return nil
}

// drawFrame is draw.Draw with a fast way for a GIF's frames, whose pixels are
// either opaque or absent.
func drawFrame(canvas *image.RGBA, at image.Rectangle, img image.Image, op draw.Op) {
	m, ok := img.(*image.Paletted)
	if !ok {
		draw.Draw(canvas, at, img, image.Point{}, op)
		return
	}
	colours := packPalette(m.Palette)
	at = at.Intersect(canvas.Rect)
	for y := range at.Dy() {
		row := canvas.Pix[canvas.PixOffset(at.Min.X, at.Min.Y+y):]
		for x, index := range m.Pix[y*m.Stride:][:at.Dx()] {
			if c := colours[index]; c != 0 {
				le.PutUint32(row[4*x:], c)
			}
		}
	}
}

func (h *header) firstFrame(ctx context.Context, data []byte) (img image.Image, err error) {
	frames, _, err := h.frames(data, 1)
	if err != nil {
		return nil, err
	}
	err = h.play(ctx, frames, func(_ int, canvas *image.RGBA) error {
		img = canvas
		return nil
	})
	return img, err
}

// stills returns a function that makes a picture of the canvas, good until its next call.
func (h *header) stills(data []byte) func(canvas *image.RGBA) *decoded {
	colours := h.gamut(data)
	var spare []byte
	return func(canvas *image.RGBA) *decoded {
		n, still := &decoded{header: *h, colours: colours}, *canvas
		if !opaque(canvas) { // later frames need the transparency that load removes
			spare = append(spare[:0], canvas.Pix...)
			still.Pix = spare
		}
		n.load(&still)
		return n
	}
}

// frameViews shows an animation as a few frames, from its first to its last.
func (h *header) frameViews(ctx context.Context, data []byte, l Limits) (Views, error) {
	frames, all, err := h.frames(data, maxFrames)
	if err != nil {
		return Views{}, err
	}
	var picks [shownFrames]int
	for i := range picks {
		picks[i] = i * (len(frames) - 1) / (shownFrames - 1)
	}
	v := Views{Layout: Frames, Partial: !all}
	still := h.stills(data)
	err = h.play(ctx, frames, func(i int, canvas *image.RGBA) error {
		if !slices.Contains(picks[:], i) {
			return nil
		}
		p, err := still(canvas).fit(ctx, l)
		if err == nil {
			v.Pictures = append(v.Pictures, p)
		}
		return err
	})
	if err != nil && (len(v.Pictures) == 0 || ctx.Err() != nil || task.Panicked(err)) {
		return Views{}, err
	}
	// Browsers too show an animation up to the frame that is damaged.
	v.Partial = v.Partial || err != nil
	if len(v.Pictures) == 1 {
		v.Layout = Whole
	}
	return v, nil
}

func area(p image.Point) int { return p.X * p.Y }
