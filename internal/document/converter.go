package document

import (
	"context"
	"errors"
	"fmt"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/document/pdfium"
	"github.com/lendeye/lendeye/internal/task"
)

// Why a file could not be converted. The errors that wrap these add the cause,
// and are the same every time for the same file.
var (
	ErrEncrypted = error(attachment.Encrypted)
	ErrDamaged   = error(attachment.Damaged)
	ErrTooLarge  = error(attachment.TooLong)
)

const (
	maxPages    = 2000      // of a PDF
	maxUnpacked = 256 << 20 // of an Office file
	maxParts    = 100_000   // of an Office file
	maxDepth    = 512       // of XML and HTML
	maxElements = 1_000_000 // of XML or HTML, in memory at once
	maxText     = 64 << 20  // out of one file
)

func tooLarge(format string, args ...any) error {
	return fmt.Errorf("%w: the limit is %s; split it or attach the part that matters", ErrTooLarge, fmt.Sprintf(format, args...))
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s; save or download it again", ErrDamaged, fmt.Sprintf(format, args...))
}

// Version is raised when a change to any converter should reach the documents that are stored.
// A figure that is to be made again needs a new reference.
const Version = 0

// A Converter converts files within a budget of memory, and waits for its share.
// It is safe for concurrent use, and returns a panic as a [*task.PanicError].
type Converter struct {
	work *budget.Budget
	pdf  *pdfium.Engine
}

// NewConverter returns a Converter that takes its memory from work, and costs
// nothing until it meets a PDF. The PDF engine then takes some seconds to
// compile, and is kept in cacheDir if that is set and can be written to.
func NewConverter(cacheDir string, work *budget.Budget) *Converter {
	return &Converter{work: work, pdf: pdfium.New(cacheDir, work)}
}

// Close releases the PDF engine, which also happens when it has been idle.
func (c *Converter) Close() error { return c.pdf.Close() }

// Convert returns a file's text, and the same text every time. The document has
// at least one section. Errors about the file wrap [ErrEncrypted], [ErrDamaged]
// or [ErrTooLarge], and no other does. If ctx ends, or the work takes two
// minutes, the error is the context's.
func (c *Converter) Convert(ctx context.Context, data []byte, t attachment.Type) (*Document, error) {
	return guarded(func() (*Document, error) {
		switch t.Kind {
		case attachment.Text:
			return withinBudget(ctx, c.work, textCost(data), func(context.Context, *allowance) (*Document, error) {
				return FromText(decode(data)), nil
			})
		case attachment.HTML:
			return withPage(ctx, c.work, data, convertHTML)
		case attachment.PDF:
			return withEngine(ctx, c, data, convertPDF)
		case attachment.Word:
			return convertOffice(ctx, c.work, data, readWord)
		case attachment.Slides:
			return convertOffice(ctx, c.work, data, readSlides)
		case attachment.Sheet:
			return convertOffice(ctx, c.work, data, readWorkbook)
		default:
			return nil, fmt.Errorf("this %s is not a document: %w", t.Name, errors.ErrUnsupported)
		}
	})
}

// Figure returns the picture file that a [Block] of the converted data refers
// to: a PDF page as a PNG, or an embedded picture as it is, in any format.
func (c *Converter) Figure(ctx context.Context, data []byte, t attachment.Type, ref string) ([]byte, error) {
	return guarded(func() ([]byte, error) {
		switch t.Kind {
		case attachment.HTML:
			return withPage(ctx, c.work, data, func(_ context.Context, p page) ([]byte, error) { return htmlFigure(p.root, ref) })
		case attachment.PDF:
			return withEngine(ctx, c, data, func(ctx context.Context, f pdfFile) ([]byte, error) { return pdfFigure(ctx, f, ref) })
		case attachment.Word, attachment.Slides, attachment.Sheet:
			return officeFigure(ctx, c.work, data, ref)
		default:
			return nil, noFigure(ref)
		}
	})
}

func noFigure(ref string) error { return fmt.Errorf("the file has no figure %q", ref) }

// guarded returns a job's result, or else only its error or its panic.
func guarded[T any](job func() (T, error)) (T, error) {
	var result T
	err := task.Guard(func() (err error) {
		result, err = job()
		return err
	})
	if err != nil {
		return *new(T), err
	}
	return result, nil
}
