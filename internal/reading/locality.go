package reading

import (
	"context"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/store"
)

// MarkLocal records that an attachment was sent to a provider on this machine, if the
// job's is one, so that a later look at it by its id stays here too.
func (s *Service) MarkLocal(ctx context.Context, job Job, of attachment.Identity) {
	if job.Origin == nil || of.Digest == "" || of.Trouble != "" {
		return
	}
	if l := s.profiles.LocalityOf(*job.Origin); l != (sight.Locality{}) {
		s.saveLocal(ctx, job, of, l)
	}
}

// direct reports whether a job is a look at some files, and not a turn.
func (j Job) direct() bool { return j.Origin == nil || j.Effort == WaitForBest }

// permitted returns the eyes that may be shown a subject. A turn has only such eyes
// already, but a direct call may have those of another request.
func (s *Service) permitted(ctx context.Context, job Job, subject Subject, eyes []sight.Eye) []sight.Eye {
	for _, f := range subject.Files {
		var l sight.Locality
		if job.direct() && len(eyes) > 0 && s.get(ctx, readingsOf(job.Owner), f.Digest+localSuffix, &l) {
			eyes = s.profiles.Within(l, eyes)
		}
	}
	return eyes
}

// markFigure keeps a figure on this machine if its document is being sent here, or was.
func (s *Service) markFigure(ctx context.Context, job Job, figure, document attachment.Identity) {
	s.MarkLocal(ctx, job, figure)
	var l sight.Locality
	if job.direct() && figure.Digest != "" && s.get(ctx, readingsOf(job.Owner), document.Digest+localSuffix, &l) {
		s.saveLocal(ctx, job, figure, l)
	}
}

// saveLocal writes only a first mark or a stricter one, so a replayed turn writes nothing.
func (s *Service) saveLocal(ctx context.Context, job Job, of attachment.Identity, l sight.Locality) {
	var old sight.Locality
	name := of.Digest + localSuffix
	if !s.get(ctx, readingsOf(job.Owner), name, &old) || l.Runtime && !old.Runtime {
		s.save(ctx, job, replace, readingsOf(job.Owner), store.Record{Name: name, Value: encode(l)}, of)
	}
}
