package ocr

import (
	"context"
	"image"

	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/ocr/layout"
	"github.com/lendeye/lendeye/internal/ocr/ppocr"
	"github.com/lendeye/lendeye/internal/picture/resample"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/wording"
)

// Frames shows a picture to a reader: once, or for each frame of an animation that differs from the one
// before, until show returns false. The reader does not keep the pixels. It reports whether that was all.
type Frames func(show func(number int, img *image.RGBA) (more bool)) (all bool, err error)

// A Result is what was read in a picture.
type Result struct {
	By Engine
	// Text has its lines, indentation and columns, and is empty if it has no text.
	Text string
	// Certain holds the words that leave little doubt.
	Certain []string
	// Lines holds the words of the first frame and their places, unless its text is not upright.
	Lines [][]measure.Word
	// Partial means that some frames were left out.
	Partial bool
}

// A page is what was read in one frame.
type page struct {
	number int
	rows   [][]layout.Passage
	// notes go before the text.
	notes []string
	cut   bool
	// scale is how many of the picture's pixels make one of the rows', or 0 if those are turned.
	scale float64
}

// readWithTesseract reads the first frame.
func (r *Reader) readWithTesseract(ctx context.Context, frames Frames) (Result, error) {
	if r.tesseract == nil {
		return Result{}, ErrMissing
	}
	var lines ink.Page
	if _, err := frames(func(_ int, img *image.RGBA) bool { lines = ink.Find(img); return false }); err != nil {
		return Result{}, err
	}
	rows, err := r.tesseract.Read(ctx, lines)
	if err != nil {
		return Result{}, err
	}
	p := page{rows: rows, scale: 1, cut: lines.Cut, notes: r.missingScript(ctx, lines, rows)}
	return result(Tesseract, []page{p}), ctx.Err()
}

// readWithNetworks reads every frame. The last, which is most often the only one, is read
// after its decoder has given back its memory.
func (r *Reader) readWithNetworks(ctx context.Context, networks ppocr.Networks, frames Frames) (Result, error) {
	var (
		pages         []page
		waiting       resample.Plane
		number, width int
		failed        error
	)
	read := func() {
		var p page
		failed = task.Guard(func() (err error) {
			p, err = r.readPage(ctx, networks, waiting)
			return err
		})
		p.number, p.scale = number, p.scale*float64(width)/float64(waiting.Width)
		pages = append(pages, p)
	}
	all, err := frames(func(next int, img *image.RGBA) bool {
		if waiting.Pix != nil {
			if len(pages) == 0 {
				networks = ppocr.Remembering(networks)
			}
			read()
		}
		waiting, number, width = keep(img), next, img.Rect.Dx()
		return failed == nil
	})
	if err == nil && failed == nil {
		read()
	}
	if failed != nil {
		return Result{}, &networksError{failed}
	}
	if err != nil {
		return Result{}, err
	}
	res := result(PPOCR, pages)
	res.Partial = !all
	return res, nil
}

func (r *Reader) readPage(ctx context.Context, networks ppocr.Networks, pixels resample.Plane) (page, error) {
	read, err := ppocr.Read(ctx, networks, pixels)
	if err != nil {
		return page{}, err
	}
	passages := r.withForeign(ctx, read.Passages, illegible(read.Ink, read.Passages))
	p := page{rows: layout.Rows(passages)}
	if read.Turn == 0 {
		p.scale = 1
	}
	if read.Turn > 20 && read.Turn < 340 {
		p.notes = []string{wording.Turned(read.Turn)}
	}
	p.notes = append(p.notes, r.missingScript(ctx, read.Ink, p.rows)...)
	return p, ctx.Err()
}
