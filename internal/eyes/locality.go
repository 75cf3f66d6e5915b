package eyes

import (
	"context"

	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/store"
)

const localSuffix = "/local"

// MarkLocal records that an attachment was sent to a provider on this machine, if the
// job's is one, so that a later look at it by its id stays here too.
func (r *Reader) MarkLocal(ctx context.Context, job Job, of Identity) {
	if job.Origin == nil || of.Trouble != "" {
		return
	}
	if l := r.Oracle.LocalityOf(*job.Origin); l != (sight.Locality{}) {
		r.save(ctx, job, r.Store.Put, readingsOf(job.Owner), store.Record{Name: of.Digest + localSuffix, Value: encode(l)}, of)
	}
}

// permitted returns the eyes that may be shown a subject. A turn has only such eyes
// already, but a direct call may have those of another request.
func (r *Reader) permitted(ctx context.Context, job Job, s subject, eyes []sight.Eye) []sight.Eye {
	for _, item := range s.items {
		var l sight.Locality
		if (job.Origin == nil || job.Effort == Patient) && len(eyes) > 0 && r.get(ctx, readingsOf(job.Owner), item.Digest+localSuffix, &l) {
			eyes = r.Oracle.Within(l, eyes)
		}
	}
	return eyes
}
