package pdfium

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/task"
)

func nothing(*Session) error { return nil }

func TestAPanicWhileStartingIsAnErrorAndIsTriedAgain(t *testing.T) {
	e, starts := New("", budget.New(startCost)), 0
	e.start = func() (*machine, error) { starts++; panic("in the compiler") }
	for range 2 {
		if err := e.Use(t.Context(), nothing); !errors.Is(err, ErrEngine) || !task.Panicked(err) {
			t.Errorf("got %v", err)
		}
	}
	if starts != 2 {
		t.Errorf("%d starts", starts)
	}
}

func TestAPanicWhileStoppingGoesToTheNextCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := New("", budget.New(startCost))
		e.start = func() (*machine, error) { return &machine{}, nil } // with no runtime to close
		if err := e.Use(t.Context(), nothing); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * idleTime)
		if err := e.Close(); !task.Panicked(err) {
			t.Errorf("got %v", err)
		}
	})
}
