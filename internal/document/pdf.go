package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/png"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/document/pagelayout"
	"github.com/lendeye/lendeye/internal/document/pdfium"
	"github.com/lendeye/lendeye/internal/task"
)

// A long PDF is read in two halves at once, unless it is too large to hold twice.
const manyPages, smallFile = 40, 16 << 20

// drawingCost covers a page's pixels, their copy and their PNG.
const drawingCost = 32 << 20

// A pdfFile is a PDF, and what it takes to open it.
type pdfFile struct {
	data    []byte
	session *pdfium.Session
	memory  *allowance
}

// withEngine starts the PDF engine, and then runs a job on a file within the budget.
func withEngine[T any](ctx context.Context, c *Converter, data []byte, job func(context.Context, pdfFile) (T, error)) (result T, err error) {
	err = c.pdf.Use(ctx, func(s *pdfium.Session) error {
		result, err = withinBudget(ctx, c.work, pdfium.Cost(len(data))+drawingCost, func(ctx context.Context, memory *allowance) (T, error) {
			return job(ctx, pdfFile{data, s, memory})
		})
		return err
	})
	return result, pdfError(err)
}

func (f pdfFile) open(ctx context.Context, use func(*pdfium.File) error) error {
	return f.session.Open(ctx, f.data, f.memory.hold, use)
}

// pages reads every page, and gives nil for one that is damaged. HasFiles is about
// the document's own embedded files.
func (f pdfFile) pages(ctx context.Context) (pages []*pdfPage, hasFiles bool, err error) {
	halves, ctx := errgroup.WithContext(ctx)
	open := func(use func(*pdfium.File) error) {
		halves.Go(func() error { return task.Guard(func() error { return f.open(ctx, use) }) })
	}
	halved := false
	open(func(file *pdfium.File) error {
		total := file.Pages()
		if total > maxPages {
			return tooLarge("2,000 pages, and it has %d", total)
		}
		pages, hasFiles = make([]*pdfPage, total), file.HasFiles()
		halved = total >= manyPages && len(f.data) <= smallFile && !f.memory.whole
		if !halved {
			return f.readPages(file, pages, 1)
		}
		open(func(file *pdfium.File) error { return f.readPages(file, pages[total/2:], total/2+1) })
		return f.readPages(file, pages[:total/2], 1)
	})
	err = halves.Wait()
	if halved && errors.Is(err, errMemory) { // one sandbox may still do
		err = errCrowded
	}
	return pages, hasFiles, err
}

func pdfDocument(pages []*pdfPage) (*Document, error) {
	if !slices.ContainsFunc(pages, func(p *pdfPage) bool { return p != nil }) {
		return nil, damaged("it has no page that can be read")
	}
	d := &Document{Unit: "page"}
	repeated := repeatedPictures(pages)
	for i, p := range pages {
		if p == nil {
			p = &pdfPage{text: "[This page is damaged and cannot be read.]\n"}
		}
		d.add(p.blocks(i+1, repeated)...)
	}
	return d, nil
}

// readPages fills pages, the first of which has the number first.
func (f pdfFile) readPages(file *pdfium.File, pages []*pdfPage, first int) error {
	const pictureCost = 64
	size := 0
	for i := range pages {
		page, err := file.Read(first + i)
		if errors.Is(err, pdfium.ErrPage) {
			continue
		} else if err != nil {
			return err
		}
		pages[i] = newPDFPage(page)
		if size += len(pages[i].text); size > maxText {
			return errTooMuchText()
		}
		// The text is copied once more, into its section.
		if err := f.memory.hold(int64(2*len(pages[i].text) + pictureCost*len(page.Pictures))); err != nil {
			return err
		}
	}
	return nil
}

// pdfError blames the file only for what PDFium said of it.
func pdfError(err error) error {
	switch {
	case errors.Is(err, pdfium.ErrPassword):
		return ErrEncrypted
	case errors.Is(err, pdfium.ErrMemory):
		return tooLarge("%d MiB of memory for a PDF", pdfium.MemoryLimit>>20)
	case errors.Is(err, pdfium.ErrFormat), errors.Is(err, pdfium.ErrPage):
		return damaged("%v", err)
	default:
		return err
	}
}

// A reference to a figure is a page, and the region of it in points. An empty
// region is the whole page.
const pdfFigureRef = "page %d [%.0f %.0f %.0f %.0f]"

func pdfFigure(ctx context.Context, f pdfFile, ref string) ([]byte, error) {
	var n int
	var b pdfium.Box
	if _, err := fmt.Sscanf(ref, strings.ReplaceAll(pdfFigureRef, ".0", ""), &n, &b.Left, &b.Top, &b.Right, &b.Bottom); err != nil {
		return nil, noFigure(ref)
	}
	if err := f.memory.hold(drawingCost); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err := f.open(ctx, func(file *pdfium.File) error {
		picture, err := file.Draw(n, b)
		if err != nil {
			return err
		}
		return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture)
	})
	return out.Bytes(), err
}

// figureShare is the share of a page from which pictures and drawings are always worth a look.
const figureShare = 0.03

// A pdfPage is a page's text, and what the text leaves out.
type pdfPage struct {
	text     string
	whole    string // why all of the page is a figure, if it is
	area     float64
	pictures []pdfium.Picture
	minor    bool // the pictures may be mere dressing
	hasFiles bool
}

func newPDFPage(p pdfium.Page) *pdfPage {
	page := &pdfPage{text: layOut(p.Content), area: p.Size.Area(), pictures: p.Pictures, hasFiles: p.HasFiles}
	for _, r := range slices.Compact(p.Remarks) {
		page.text += fmt.Sprintf("[%s: %s]\n", r.Label, r.Text)
	}
	var pictured float64
	for _, b := range p.Pictures {
		pictured += b.Area() / page.area
	}
	page.minor = pictured < figureShare && len(p.Words) > 0
	switch {
	case pictured > 0.8 && len(p.Pictures) == 1, pictured > 0.5 && len(p.Words) == 0, isGarbled(p.Words):
		page.whole = "scanned"
	case hasDrawing(p):
		page.whole = "with figures"
	case len(p.Words)+len(p.Remarks)+len(p.Pictures) == 0:
		page.text += "[This page is blank.]\n"
	}
	return page
}

// layOut writes a page's words as lines, paragraphs and tables.
func layOut(content pagelayout.Content) string {
	var texts []string
	for _, b := range pagelayout.Blocks(content) {
		rows := make([][]string, len(b.Table))
		for i, row := range b.Table {
			for _, cell := range row {
				if cell.Repeats {
					cell.Text = merged(cell.Text)
				}
				rows[i] = append(rows[i], cell.Text)
			}
		}
		texts = append(texts, b.Text+table(rows))
	}
	return strings.Join(texts, "\n")
}

// repeatedPictures finds, by checksum, the images that are on several pages.
func repeatedPictures(pages []*pdfPage) map[uint32]bool {
	repeated, seenOn := map[uint32]bool{}, map[uint32]*pdfPage{}
	for _, p := range pages {
		for i := 0; p != nil && i < len(p.pictures); i++ {
			sum := p.pictures[i].Checksum
			seenOn[sum] = cmp.Or(seenOn[sum], p)
			repeated[sum] = sum != 0 && seenOn[sum] != p
		}
	}
	return repeated
}

// blocks returns page n's text, and a figure if the text is not all of it. Icons
// and logos are left out, as they would cost a reading on every page.
func (p *pdfPage) blocks(n int, repeated map[uint32]bool) []Block {
	const icon = 45 * 45 // square points
	var region pdfium.Box
	skipped := 0
	for _, picture := range p.pictures {
		if p.minor && (picture.Area() < icon || repeated[picture.Checksum]) {
			skipped++
		} else {
			region = region.Union(picture.Box)
		}
	}
	text, label := fmt.Sprintf("[Page %d]\n%s", n, p.text), "picture"
	if p.whole != "" || region.Area() > p.area/2 {
		label, region = cmp.Or(p.whole, "with figures"), pdfium.Box{}
	} else if skipped > 0 {
		text += fmt.Sprintf("[Not shown: %s.]\n", count(skipped, "small picture"))
	}
	if p.whole == "" && skipped == len(p.pictures) {
		return []Block{{Text: text + "\n"}}
	}
	ref := fmt.Sprintf(pdfFigureRef, n, region.Left, region.Top, region.Right, region.Bottom)
	return []Block{{Text: text + "\n"}, {Text: fmt.Sprintf("page %d (%s)", n, label), Figure: ref}}
}

// isGarbled spots text in fonts that do not say which letters they draw.
func isGarbled(words []pagelayout.Word) bool {
	all, odd := 0, 0
	for _, w := range words {
		for _, r := range w.Text {
			if all++; r < ' ' || r > '~' && (r == unicode.ReplacementChar || unicode.In(r, unicode.Cc, unicode.Co)) {
				odd++
			}
		}
	}
	return odd*5 > all
}

// hasDrawing tells charts and diagrams from the boxes, shading and bullets that
// dress text: their shapes stand clear of the words, and fill some of the page.
func hasDrawing(p pdfium.Page) bool {
	const (
		line, rectangle, intricate = 2, 6, 40 // segments
		thickRule                  = 10       // points
		crowd                      = 2000     // shapes
	)
	if len(p.Shapes) > crowd {
		return true
	}
	var dressing, bare []pdfium.Shape
	for _, s := range p.Shapes {
		holds := func(w pagelayout.Word) bool { return s.Overlap(w.Box).Area() > w.Area()/2 }
		if s.Segments < intricate && (s.Area() > 0.9*p.Size.Area() || slices.ContainsFunc(p.Words, holds)) {
			dressing = append(dressing, s)
		} else if s.Segments > line || min(s.Width(), s.Height()) > thickRule {
			bare = append(bare, s)
		}
	}
	var region pdfium.Box
	var area float64
	segments := 0
	for _, s := range bare {
		// A rectangle that abuts shaded text is its margin, or an empty cell beside it.
		abuts := func(d pdfium.Shape) bool {
			both := s.Overlap(d.Box)
			return math.Abs(min(both.Right-both.Left, both.Bottom-both.Top)) < 1.5
		}
		if s.Segments > rectangle || !slices.ContainsFunc(dressing, abuts) {
			region, area, segments = region.Union(s.Box), area+s.Area(), segments+s.Segments
		}
	}
	if len(p.Words) == 0 {
		return segments > 0
	}
	var written float64
	for _, w := range p.Words {
		written += region.Overlap(w.Box).Area()
	}
	least := figureShare * p.Size.Area()
	return area >= least || segments >= 10 && region.Area() >= least && written < region.Area()/12
}
