package task

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// A PanicError is a panic that was recovered: a fault of this program, which says
// nothing about its input.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprint("internal error: ", e.Value) }

// Guard runs f, and returns a panic in it as a [*PanicError].
func Guard(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = &PanicError{Value: p, Stack: debug.Stack()}
		}
	}()
	return f()
}

// Panicked reports whether err comes from a panic.
func Panicked(err error) bool {
	_, ok := errors.AsType[*PanicError](err)
	return ok
}

// LogPanic logs err with its stack if it comes from a panic, and reports whether it does.
func LogPanic(log *slog.Logger, err error) bool {
	p, ok := errors.AsType[*PanicError](err)
	if ok {
		log.Error("lendeye has a bug; please report it", "panic", fmt.Sprint(p.Value), "stack", string(p.Stack))
	}
	return ok
}

// Run runs f, and logs a panic in it. It reports whether f returned.
func Run(log *slog.Logger, f func()) bool {
	return !LogPanic(log, Guard(func() error { f(); return nil }))
}
