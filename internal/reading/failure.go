package reading

import (
	"context"
	"errors"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/task"
)

// A failure is why this process could not read a file. It is never stored, since another
// program or a later version may well read it.
type failure struct {
	why attachment.Reason
	// until is when to try again, or zero if this process would only fail the same way.
	until time.Time
}

// fail logs and remembers that the record of that name could not be made, if err is not nil.
func (s *Service) fail(ctx context.Context, owner, name string, of attachment.Identity, err error) {
	if err == nil || ctx.Err() != nil || errors.Is(err, ErrNoOriginal) {
		return
	}
	f := failure{why: attachment.ReasonFor(err, attachment.Unread)}
	if f.why == attachment.Unread || f.why == attachment.Failed {
		f.until = s.now().Add(sight.FirstBackoff)
	}
	if !task.LogPanic(s.log, err) {
		s.log.Warn("an attachment could not be read", "id", of.ID(), "error", err)
	}
	s.failures.Add(owner+"/"+name, f)
}

// failure returns why the record of that name cannot be made now, or "".
func (s *Service) failure(owner, name string) attachment.Reason {
	f, _ := s.failures.Get(owner + "/" + name)
	if !f.until.IsZero() && s.now().After(f.until) {
		return ""
	}
	return f.why
}
