// Package ppocr reads a picture with PP-OCR's networks, which run elsewhere.
//
// The page is first turned upright. Lines on plain backgrounds are then cut out by package ink,
// which is exact and cheap, and the detector looks only at what that leaves: photos, tilted
// text, large letters. The fast recogniser reads every line, and the accurate one reads again
// where it was unsure. Last, what the networks confuse is settled by measuring the letters.
package ppocr

import (
	"cmp"
	"context"
	"image"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/ocr/layout"
	"github.com/lendeye/lendeye/internal/ocr/worker"
	"github.com/lendeye/lendeye/internal/picture/resample"
	"github.com/lendeye/lendeye/internal/task"
)

// Networks are the detector and the recognisers, as a [worker.Worker] has them.
type Networks interface {
	Parallel() int
	Detect(context.Context, resample.Plane) ([]byte, error)
	Recognise(context.Context, worker.Line) ([]worker.Glyph, error)
}

// A Page is what was read in a picture. Its places are in the picture as it was turned upright.
type Page struct {
	Passages []layout.Passage
	// Ink is the lines that package ink found.
	Ink ink.Page
	// Turn is by how many degrees the picture was turned clockwise, from 0 to 359.
	Turn int
}

// Read reads a grey or RGBA picture. The result does not depend on how the work is shared among the cores.
func Read(ctx context.Context, networks Networks, picture resample.Plane) (Page, error) {
	r := &reader{networks: networks, page: picture, ink: ink.Find(imageOf(picture))}
	if err := r.turnUpright(ctx); err != nil {
		return Page{}, err
	}
	lines, err := r.readCells(ctx)
	if err != nil {
		return Page{}, err
	}
	for _, shrink := range [...]int{1, 4, 16} {
		if lines, err = r.readRest(ctx, lines, shrink); err != nil {
			return Page{}, err
		}
	}
	return Page{Passages: passagesOf(lines), Ink: r.ink, Turn: r.turn}, nil
}

// imageOf views a grey or RGBA plane as an image.
func imageOf(p resample.Plane) image.Image {
	bounds := image.Rect(0, 0, p.Width, p.Height)
	if p.Channels == 1 {
		return &image.Gray{Pix: p.Pix, Stride: p.Stride, Rect: bounds}
	}
	return &image.RGBA{Pix: p.Pix, Stride: p.Stride, Rect: bounds}
}

// A reader reads one picture.
type reader struct {
	networks Networks
	page     resample.Plane
	ink      ink.Page
	turn     int
}

// readCells reads the lines that package ink found.
func (r *reader) readCells(ctx context.Context) ([]*line, error) {
	large, err := r.readAll(ctx, largeStrips(r.ink))
	if err != nil {
		return nil, err
	}
	large = slices.DeleteFunc(large, func(l *line) bool { return len(l.glyphs) < 2 || confidence(l.glyphs) < certainty || l.unread() > 0 })
	taken := newCover(large, nil)
	partOfLarge := func(s strip) bool { return taken.at(int(real(s.box.centre)), int(imag(s.box.centre))) != nil }
	long, short := cellStrips(r.ink)
	long, short = slices.DeleteFunc(long, partOfLarge), slices.DeleteFunc(short, partOfLarge)
	lines, err := r.readAll(ctx, long)
	if err != nil {
		return nil, err
	}
	words := newCover(lines, func(l *line) bool { return len(l.glyphs) > fewShapes && l.legible() })
	alone := 0
	for i := range short {
		if short[i] = short[i].led(words); short[i].lead == nil {
			alone++
		}
	}
	if alone > 100 { // a texture; the detector finds what is text
		short = slices.DeleteFunc(short, func(s strip) bool { return s.lead == nil })
	}
	signs, err := r.readAll(ctx, short)
	return slices.Concat(outermost(large), lines, signs), err
}

// outermost leaves out the lines that lie within a longer one, as text that was found at two sizes does.
func outermost(lines []*line) []*line {
	return slices.DeleteFunc(slices.Clone(lines), func(l *line) bool {
		return slices.ContainsFunc(lines, func(o *line) bool {
			return o.box.contains(l.box.centre) && cmp.Or(len(o.glyphs)-len(l.glyphs), cmp.Compare(o.box.width, l.box.width)) > 0
		})
	})
}

// readRest has the detector look, in a shrunk copy, for text that is not among the lines or
// that they read badly, and returns the lines with what it found.
func (r *reader) readRest(ctx context.Context, lines []*line, shrink int) ([]*line, error) {
	// A lower core was read from the larger copy before.
	const lowestShrunk = 6
	if min(r.page.Width, r.page.Height) < shrink*lowestShrunk {
		return lines, nil
	}
	known := newCover(lines, func(l *line) bool { return l.legible() && !l.scrap() && !l.loneLetter() })
	small := resample.Resize(r.page, r.page.Width/shrink, r.page.Height/shrink)
	cores, err := r.detect(ctx, small, func(x, y int) bool { return known.at(x*shrink, y*shrink) != nil })
	if err != nil {
		return nil, err
	}
	var strips []strip
	all := newCover(lines, nil)
	for _, c := range cores {
		switch b := c.box(); {
		case shrink > 1 && b.height < lowestShrunk:
		case !known.explains(c, shrink):
			strips = append(strips, strip{box: all.extend(b.grown().scaled(float64(shrink))).snapped(), likelihood: c.likelihood()})
		case shrink == 1:
			known.confirm(c)
		}
	}
	if strips, err = r.withoutTexture(ctx, strips); err != nil {
		return nil, err
	}
	found, err := r.readAll(ctx, strips)
	return merge(lines, found), err
}

// withoutTexture keeps only the likeliest of very many strips, if a sample of them has next to no words.
func (r *reader) withoutTexture(ctx context.Context, strips []strip) ([]strip, error) {
	const many, sampled, likeliest = 300, 32, 100
	if len(strips) < many {
		return strips, nil
	}
	sample := make([]strip, sampled)
	for i := range sample {
		sample[i] = strips[i*len(strips)/sampled]
	}
	lines, err := r.readAll(ctx, sample)
	if len(slices.DeleteFunc(lines, func(l *line) bool { return len(l.glyphs) < 2 || !l.legible() })) > sampled/16 {
		return strips, err
	}
	slices.SortStableFunc(strips, func(a, b strip) int { return cmp.Compare(b.likelihood, a.likelihood) })
	return strips[:likeliest], err
}

func (r *reader) readAll(ctx context.Context, strips []strip) ([]*line, error) {
	lines := make([]*line, len(strips))
	err := r.each(ctx, len(strips), func(ctx context.Context, i int) (err error) {
		lines[i], err = r.read(ctx, strips[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(lines, func(l *line) bool { return l == nil }), nil
}

// each calls work for 0 to n-1, as many at once as the networks can serve.
func (r *reader) each(ctx context.Context, n int, work func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.networks.Parallel() + 1) // one gets its pixels ready meanwhile
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return task.Guard(func() error { return work(ctx, i) })
		})
	}
	return group.Wait()
}
