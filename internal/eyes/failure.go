package eyes

import (
	"context"
	"errors"
	"time"

	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/task"
)

// A failure is why this process could not read a file. It is never stored, since another
// program or a later version may well read it.
type failure struct {
	why Reason
	// until is when to try again, or zero if this process would only fail the same way.
	until time.Time
}

// fail logs and remembers that the record of that name could not be made.
func (r *Reader) fail(ctx context.Context, owner, name string, of Identity, err error) {
	if ctx.Err() != nil || errors.Is(err, ErrNoOriginal) {
		return
	}
	f := failure{why: ReasonFor(err)}
	if !aboutFile(err) {
		f = failure{why: Unread, until: r.Now().Add(sight.FirstRest)}
	}
	if task.LogPanic(r.Logger, err) {
		f.why = Failed
	} else {
		r.Logger.Warn("an attachment could not be read", "id", of.ID(), "error", err)
	}
	r.failures.Add(owner+"/"+name, f)
}

// failure returns why the record of that name cannot be made now, or "".
func (r *Reader) failure(owner, name string) Reason {
	f, _ := r.failures.Get(owner + "/" + name)
	if !f.until.IsZero() && r.Now().After(f.until) {
		return ""
	}
	return f.why
}

// aboutFile reports whether an error comes from decoding or converting, and would come again.
func aboutFile(err error) bool {
	for _, known := range []error{
		picture.ErrCorrupt, picture.ErrTooLarge, picture.ErrMemory, picture.ErrUnsupported, picture.ErrNotPicture,
		document.ErrEncrypted, document.ErrDamaged, document.ErrTooLarge,
	} {
		if errors.Is(err, known) {
			return true
		}
	}
	return false
}
