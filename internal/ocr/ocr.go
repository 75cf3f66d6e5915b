// Package ocr reads the text in a picture on this machine: with PP-OCR where that is set up,
// and otherwise with Tesseract, which also reads the scripts that PP-OCR lacks.
package ocr

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/ocr/install"
	"github.com/lendeye/lendeye/internal/ocr/tesseract"
	"github.com/lendeye/lendeye/internal/ocr/worker"
	"github.com/lendeye/lendeye/internal/picture/resample"
	"github.com/lendeye/lendeye/internal/task"
)

// ErrMissing means that there is no engine to read with.
var ErrMissing = errors.New("no local OCR is set up: run lendeye setup")

// An Engine is what reads. Its value is the name that the model is told.
type Engine string

// The engines.
const (
	PPOCR     Engine = "PP-OCRv6"
	Tesseract Engine = "tesseract"
)

const (
	// lookAgain is how soon PP-OCR's files are looked for again, since lendeye setup may have run.
	lookAgain = 5 * time.Second
	// tryAgain is how long PP-OCR is left alone once it has failed, or a download has.
	tryAgain = 5 * time.Minute
)

// Options are what a Reader works with.
type Options struct {
	Folder install.Folder
	// Client downloads missing weights. Nil means that they are not.
	Client *http.Client
	Tasks  *task.Group
	Logger *slog.Logger
	Now    func() time.Time
}

// A Reader reads with the best engine that works. It is safe for concurrent use, and must be closed.
type Reader struct {
	folder    install.Folder
	client    *http.Client
	tasks     *task.Group
	log       *slog.Logger
	now       func() time.Time
	tesseract *tesseract.Tesseract // nil if it is not installed

	mu     sync.Mutex
	neural *neural // nil while PP-OCR cannot be used
	// Then lack says why, and it is not looked for again before retryAt.
	lack             error
	retryAt, fetchAt time.Time
	closed           bool
}

// neural is PP-OCR, with all of its files there.
type neural struct {
	*worker.Worker
	// verify checks the weights, once.
	verify func() error
}

// New returns a reader. It starts no process.
func New(o Options) *Reader {
	r := &Reader{folder: o.Folder, client: o.Client, tasks: o.Tasks, log: o.Logger, now: o.Now}
	r.tesseract, _ = tesseract.Find() // without it, notes say how to get a reader
	return r
}

// Close ends the worker.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.neural != nil {
		r.neural.Close()
	}
}

// Engine returns the engine that would read now, or "".
func (r *Reader) Engine() Engine {
	if n, _ := r.find(); n != nil {
		return PPOCR
	}
	if r.tesseract != nil {
		return Tesseract
	}
	return ""
}

// Tesseract returns the installed program, or nil.
func (r *Reader) Tesseract() *tesseract.Tesseract { return r.tesseract }

// find returns PP-OCR, or why it cannot be used.
func (r *Reader) find() (*neural, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.neural == nil && !r.closed && !r.now().Before(r.retryAt) {
		var found install.Found
		if found, r.lack = r.folder.Find(); r.lack == nil {
			r.neural = &neural{worker.New(found.Program, found.Files), sync.OnceValue(r.folder.Verify)}
		}
		r.retryAt = r.now().Add(lookAgain)
	}
	return r.neural, r.lack
}

// Check runs each of PP-OCR's networks, and returns the version of ONNX Runtime. An error says what to do.
func (r *Reader) Check(ctx context.Context) (version string, _ error) {
	n, err := r.find()
	if n == nil {
		return "", cmp.Or(err, worker.ErrClosed)
	}
	return n.check(ctx)
}

func (n *neural) check(ctx context.Context) (version string, _ error) {
	if err := n.verify(); err != nil {
		return "", err
	}
	blank := resample.NewPlane(worker.TileStep, worker.TileStep, 1)
	_, err := n.Detect(ctx, blank)
	for by := worker.Fast; by <= worker.Accurate && err == nil; by++ {
		_, err = n.Recognise(ctx, worker.Line{Pixels: resample.NewPlane(worker.LineHeight, worker.LineHeight, 1), By: by})
	}
	if err != nil {
		return "", err
	}
	return n.Version(ctx)
}

// A networksError is a failure of PP-OCR, and not of the picture's decoder.
type networksError struct{ error }

func (e *networksError) Unwrap() error { return e.error }

// Read reads a picture. If PP-OCR fails, Tesseract reads it.
func (r *Reader) Read(ctx context.Context, frames Frames) (Result, error) {
	n, _ := r.find()
	if n == nil {
		return r.readWithTesseract(ctx, frames)
	}
	n.Start() // it loads while the picture is decoded
	err := n.verify()
	if err == nil {
		var res Result
		res, err = r.readWithNetworks(ctx, n, frames)
		if _, theirs := errors.AsType[*networksError](err); !theirs || ctx.Err() != nil {
			return res, err
		}
	}
	r.failed(ctx, n, err)
	if r.tesseract == nil {
		return Result{}, err
	}
	return r.readWithTesseract(ctx, frames)
}

// failed logs that PP-OCR has failed, and sets it aside unless it did so only on one picture.
func (r *Reader) failed(ctx context.Context, n *neural, err error) {
	_, lack := n.check(ctx)
	if lack == nil || ctx.Err() != nil {
		if !task.LogPanic(r.log, err) {
			r.log.Warn("PP-OCR failed on a picture", "error", err)
		}
		return
	}
	r.mu.Lock()
	current := r.neural == n
	if current {
		r.neural, r.lack, r.retryAt = nil, lack, r.now().Add(tryAgain)
	}
	r.mu.Unlock()
	if current {
		n.Close()
		r.log.Warn("PP-OCR cannot be used", "error", lack, "fix", "run lendeye setup")
		r.Need()
	}
}

// Need says that a picture is to be read. If only weights are missing or damaged, they are
// downloaded in the background.
func (r *Reader) Need() {
	_, lack := r.find()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.client == nil || !errors.Is(lack, install.ErrWeights) || r.now().Before(r.fetchAt) {
		return
	}
	r.fetchAt = r.now().Add(tryAgain)
	r.tasks.Share("PP-OCR's weights", func(ctx context.Context, _ func()) {
		r.log.Info("downloading PP-OCR's weights", "to", string(r.folder))
		if err := r.folder.Download(ctx, r.client, func(_, _ int64) {}); err != nil {
			if ctx.Err() == nil {
				r.log.Warn("PP-OCR's weights could not be downloaded", "error", err)
			}
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.retryAt = time.Time{}
	})
}
