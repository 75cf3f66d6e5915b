package eyes

import (
	"context"
	"errors"
	"image"
	"runtime"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/ocr"
)

// OCRName stands for the OCR program among the eyes.
const OCRName = "tesseract"

// A recognition is local OCR's reading of a subject. Its fields are set when done closes.
type recognition struct {
	done <-chan struct{}
	Reading
	certain []string
	err     error
}

func (f *flight) startOCR(ctx context.Context) *recognition {
	result := &recognition{err: errors.New("OCR did not finish")}
	result.done = f.spawn(func() {
		seat, err := f.enter(ctx, OCRName, runtime.GOMAXPROCS(0))
		if err != nil {
			return
		}
		defer seat.Release()
		call, cancel := context.WithTimeout(ctx, f.longestCall())
		defer cancel()
		result.Reading, result.certain, result.err = f.recognise(call, f.subject)
	})
	return result
}

// recognise reads pictures with local OCR, and also returns the words that it is certain of.
func (r *Reader) recognise(ctx context.Context, s subject) (_ Reading, certain []string, _ error) {
	started := time.Now()
	texts := make([]string, len(s.items))
	for i, item := range s.items {
		var page ocr.Page
		err := r.withPicture(ctx, item, s.region, func(data []byte) error {
			return r.Darkroom.With(ctx, data, func(img image.Image) error {
				page = ocr.Prepare(img)
				return nil
			})
		})
		if err != nil {
			return Reading{}, nil, err
		}
		result, err := r.Tesseract.Read(ctx, page)
		if err != nil {
			return Reading{}, nil, err
		}
		texts[i], certain = result.Text, append(certain, result.Certain...)
		if len(s.items) > 1 {
			texts[i] = ordinal(i) + "\n" + texts[i]
		}
	}
	return Reading{Method: ByOCR, By: OCRName, Text: strings.Join(texts, "\n\n"), Took: time.Since(started)}, certain, nil
}

// withPicture is WithFile for a region of a picture, or for all of it if that is empty.
func (r *Reader) withPicture(ctx context.Context, item Item, region image.Rectangle, use func(data []byte) error) error {
	return r.WithFile(ctx, item, func(data []byte) error {
		if region.Empty() {
			return use(data)
		}
		part, err := r.Darkroom.Crop(ctx, data, region)
		if err != nil {
			return err
		}
		return use(part.Data)
	})
}
