package reading

import (
	"context"
	"image"
	"runtime"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/ocr"
)

// TesseractName is the name under which [Tesseract] reads.
const TesseractName = "tesseract"

// Tesseract is the local reader of pictures.
type Tesseract struct{ Program *ocr.Tesseract }

// Info implements [Reader].
func (Tesseract) Info() Info {
	return Info{Name: TesseractName, Method: attachment.ByOCR, Takes: isPicture, Seats: runtime.GOMAXPROCS(0)}
}

// Read implements [Reader].
func (r Tesseract) Read(ctx context.Context, t *Task) (Record, error) {
	return t.ReadEach(ctx, func(data []byte) (Record, error) {
		var page ocr.Page
		err := t.service.processor.With(ctx, data, func(img image.Image) error {
			page = ocr.Prepare(img)
			return nil
		})
		if err != nil {
			return Record{}, err
		}
		result, err := r.Program.Read(ctx, page)
		return Record{Reading: attachment.Reading{Text: result.Text}, Certain: result.Certain}, err
	})
}
