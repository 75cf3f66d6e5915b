package document

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/cache"
	"github.com/lendeye/lendeye/internal/document/libreoffice"
	"github.com/lendeye/lendeye/internal/document/pdfium"
	"github.com/lendeye/lendeye/internal/picture"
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
	maxPages    = 2000      // of a PDF or TIFF
	maxUnpacked = 256 << 20 // of an Office file or a container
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
const Version = 1

// A Converter converts files within a budget of memory, and waits for its share.
// It is safe for concurrent use, and returns a panic as a [*task.PanicError].
type Converter struct {
	work *budget.Budget
	// unpacking is for what containers hold while their members wait for work. Being
	// apart from that budget, and always taken first, it cannot deadlock with it.
	unpacking *budget.Budget
	pdf       *pdfium.Engine
	pictures  *picture.Processor

	office      func() libreoffice.Program
	officeSeats *semaphore.Weighted
	modernised  *cache.LRU[string, []byte]
}

// NewConverter returns a Converter that takes its memory from work, and costs
// nothing until it meets a PDF. The PDF engine then takes some seconds to
// compile, and is kept in cacheDir if that is set and can be written to.
func NewConverter(cacheDir string, work *budget.Budget) *Converter {
	return &Converter{
		work: work, unpacking: budget.New(128 << 20), pdf: pdfium.New(cacheDir, work), pictures: picture.NewProcessor(work),
		office: sync.OnceValue(libreoffice.Find), officeSeats: semaphore.NewWeighted(2),
		modernised: cache.New(32<<20, func(_ string, file []byte) int { return len(file) }),
	}
}

// Version orders what converters make. It is higher with LibreOffice, so that an
// archive which was read without it is read again.
func (c *Converter) Version() int {
	if c.office() == "" {
		return 2 * Version
	}
	return 2*Version + 1
}

// Close releases the PDF engine, which also happens when it has been idle.
func (c *Converter) Close() error { return c.pdf.Close() }

// Convert returns a file's text, and the same text every time. The document has
// at least one section. Errors about the file wrap an [attachment.Reason], such as
// [ErrEncrypted], [ErrDamaged] or [ErrTooLarge], and no other does. If ctx ends, or
// the work takes two minutes, the error is the context's.
func (c *Converter) Convert(ctx context.Context, data []byte, t attachment.Type) (*Document, error) {
	return unpack(ctx, c, func(u *unpacker) (*Document, error) {
		root, err := u.convert(ctx, data, current(t, data))
		if err != nil {
			return nil, err
		}
		return root.document(), nil
	})
}

// open returns what a file holds. It keeps no share of the budget for work.
func (u *unpacker) open(ctx context.Context, data []byte, t attachment.Type) (k contents, err error) {
	var d *Document
	switch t.Kind {
	case attachment.Text:
		d, err = convertText(ctx, u.work, data, t.Charset)
	case attachment.HTML:
		d, err = withPage(ctx, u.work, data, t.Charset, convertHTML)
	case attachment.PDF:
		return u.openPDF(ctx, data)
	case attachment.Scan:
		d, err = convertScan(data)
	case attachment.Word:
		return u.openOffice(ctx, data, readWord)
	case attachment.Slides:
		return u.openOffice(ctx, data, readSlides)
	case attachment.Sheet:
		return u.openOffice(ctx, data, readWorkbook)
	case attachment.Legacy:
		if data, t, err = u.modernise(ctx, data, t); err == nil {
			return u.open(ctx, data, t)
		}
	case attachment.Mail:
		return u.openMail(ctx, data)
	case attachment.Notebook:
		return u.openNotebook(ctx, data)
	case attachment.Book:
		return u.openBook(ctx, data)
	case attachment.Archive:
		return u.openArchive(ctx, data, t)
	default:
		err = fmt.Errorf("this %s is not a document: %w", t.Name, errors.ErrUnsupported)
	}
	return converted(d), err
}

// Figure returns the picture file that a [Block] of the converted data refers
// to: a page or a cropped picture as a PNG, or an embedded picture as it is, in any format.
func (c *Converter) Figure(ctx context.Context, data []byte, t attachment.Type, ref string) ([]byte, error) {
	return unpack(ctx, c, func(u *unpacker) ([]byte, error) { return u.figure(ctx, data, current(t, data), ref) })
}

func (u *unpacker) figure(ctx context.Context, data []byte, t attachment.Type, ref string) ([]byte, error) {
	if strings.HasPrefix(ref, memberPrefix) {
		return u.memberFigure(ctx, data, t, ref)
	}
	switch t.Kind {
	case attachment.HTML, attachment.Text: // a mail's body need not look like a page
		return withPage(ctx, u.work, data, t.Charset, func(_ context.Context, p page) ([]byte, error) { return htmlFigure(p.root, ref) })
	case attachment.PDF:
		return withEngine(ctx, u.Converter, data, func(ctx context.Context, f pdfFile) ([]byte, error) { return pdfFigure(ctx, f, ref) })
	case attachment.Scan:
		return u.scanFigure(ctx, data, ref)
	case attachment.Word, attachment.Slides, attachment.Sheet:
		return u.croppedFigure(ctx, data, ref)
	case attachment.Legacy:
		data, t, err := u.modernise(ctx, data, t)
		if err != nil {
			return nil, err
		}
		return u.figure(ctx, data, t, ref)
	default:
		return nil, noFigure(ref)
	}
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
