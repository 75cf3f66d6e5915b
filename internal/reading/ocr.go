package reading

import (
	"context"
	"image"
	"runtime"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/picture"
)

// ocrVersion orders the engines, so that PP-OCR reads again what Tesseract has.
func ocrVersion(e ocr.Engine) int {
	if e == ocr.PPOCR {
		return 1
	}
	return 0
}

// localOCR is the reader of pictures on this machine, with whichever engine is the best at the time.
type localOCR struct {
	*ocr.Reader
	memory *budget.Budget
}

func (r localOCR) readFile(ctx context.Context, t *Task, f attachment.File) (ocr.Result, error) {
	share, err := r.memory.Acquire(ctx, ocr.Memory(image.Pt(f.Picture.Width, f.Picture.Height)))
	if err != nil {
		return ocr.Result{}, err
	}
	defer share.Release()
	return r.Reader.Read(ctx, func(show func(int, *image.RGBA) bool) (all bool, err error) {
		err = t.withFile(ctx, f, func(data []byte) (err error) {
			all, err = t.service.processor.Frames(ctx, data, show)
			return err
		})
		return all, err
	})
}

func (r localOCR) Info() Info {
	e := r.Engine()
	return Info{Name: string(e), Method: attachment.ByOCR, Version: ocrVersion(e), Takes: isPicture, Seats: runtime.GOMAXPROCS(0)}
}

func (r localOCR) Read(ctx context.Context, t *Task) (Record, error) {
	started, by := time.Now(), ocr.PPOCR
	record, err := t.readEach(func(f attachment.File) (record Record, _ error) {
		result, err := r.readFile(ctx, t, f)
		record.Text, record.Certain = result.Text, result.Certain
		if result.By == ocr.Tesseract {
			by = result.By
		} else if f.Picture.Animated && t.Region.Empty() {
			record.Layout = picture.Frames
		}
		if result.Partial {
			record.Flaw = attachment.Partial
		}
		if err == nil && t.measurable() {
			record.Scene, err = t.service.measure(ctx, f, result.Lines)
		}
		return record, err
	})
	record.By, record.Version, record.Took = string(by), ocrVersion(by), time.Since(started)
	return record, err
}
