package reading

import (
	"context"
	"slices"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/upstream"
)

// overLimit reports whether the daily limit is reached, and keeps one of some eyes from reading.
func (s *Service) overLimit(ctx context.Context, eyes ...sight.Eye) bool {
	return slices.ContainsFunc(eyes, func(eye sight.Eye) bool {
		return len(eye.Targets) > 0 && !slices.ContainsFunc(eye.Targets, func(t upstream.Target) bool { return !s.profiles.OverLimit(ctx, t) })
	})
}

// NextReaderWithinLimit is NextReader, and asks the store what has been spent.
func (s *Service) NextReaderWithinLimit(ctx context.Context, job Job) string {
	eyes := s.profiles.Eyes(job.Registry, job.Origin)
	return s.firstReader(job, slices.DeleteFunc(eyes, func(eye sight.Eye) bool { return s.overLimit(ctx, eye) }))
}

// markOverLimit marks the records that a model would have bettered but for the daily limit.
func (s *Service) markOverLimit(ctx context.Context, job Job, subjects []Subject, records []Record) {
	if job.Effort < Models || !s.profiles.Ledger.Reached(ctx, job.Registry.Settings.Eyes.DailyLimit) {
		return
	}
	over := map[attachment.Kind]bool{
		attachment.Picture: s.overLimit(ctx, s.profiles.Eyes(job.Registry, job.Origin)...),
		attachment.Audio:   s.overLimit(ctx, transcriberOf(job)),
	}
	for i, subject := range subjects {
		switch r := &records[i]; {
		case !over[subject.Type().Kind]:
		case r.Missing == attachment.Unread:
			r.Missing, r.OverLimit = attachment.OverLimit, true
		case r.Method == attachment.ByOCR:
			r.OverLimit = true
		}
	}
}
