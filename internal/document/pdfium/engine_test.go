package pdfium_test

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/document/pdfium"
)

// expiring is a context that ends once it has been consulted a number of times.
type expiring struct {
	context.Context
	checks int
}

func (e *expiring) Err() error {
	if e.checks--; e.checks < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestADeadlineStopsTheEngineInTheMiddleOfAPage(t *testing.T) {
	engine := pdfium.New(doctest.CacheDir(), budget.New(pdfium.MemoryLimit))
	slow := doctest.DrawnPDF(doctest.Page{Content: strings.Repeat("0 0 m 612 792 l 0 792 l f\n", 100)})
	ctx := &expiring{t.Context(), 100}
	err := engine.Use(t.Context(), func(s *pdfium.Session) error {
		return s.Open(ctx, slow, func(int64) error { return nil }, func(f *pdfium.File) error {
			closed := engine.Close() // an open file outlives this
			_, err := f.Draw(1, pdfium.Box{})
			return cmp.Or(closed, err)
		})
	})
	if !errors.Is(err, context.DeadlineExceeded) || ctx.checks < -3 {
		t.Errorf("got %v after %d more checks", err, -ctx.checks)
	}
}
