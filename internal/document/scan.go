package document

import (
	"context"
	"fmt"
	"image"
	"math"

	"github.com/lendeye/lendeye/internal/picture"
)

// scanFigureRef refers to a page of a TIFF.
const scanFigureRef = "page %d"

// convertScan makes a figure of each page of a TIFF.
func convertScan(data []byte) (*Document, error) {
	pages := picture.Pages(data, maxPages+1)
	if pages > maxPages {
		return nil, tooLarge("2,000 pages")
	}
	d := &Document{Unit: "page"}
	for n := 1; n <= max(pages, 1); n++ {
		ref := fmt.Sprintf(scanFigureRef, n)
		d.add(Block{Text: fmt.Sprintf("[Page %d]\n", n)}, Block{Text: ref, Figure: ref})
	}
	return d, nil
}

// scanFigure returns a page as a PNG. Its own TIFF would be as large as the whole file.
func (c *Converter) scanFigure(ctx context.Context, data []byte, ref string) ([]byte, error) {
	var n int
	if _, err := fmt.Sscanf(ref, scanFigureRef, &n); err != nil {
		return nil, noFigure(ref)
	}
	page := picture.Page(data, n)
	if page == nil {
		return nil, noFigure(ref)
	}
	p, err := c.pictures.Crop(ctx, page, image.Rect(0, 0, math.MaxInt32, math.MaxInt32))
	return p.Data, err
}
