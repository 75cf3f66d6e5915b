package reading

import (
	"context"
	"path"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/store"
)

// uploadName is that of the record which ties a provider's file id to its attachment. Only a
// caller with the uploader's key arrives at it. Gemini writes one id as a name and as a URI.
func uploadName(job Job, id string) string {
	return urlPrefix + attachment.Digest([]byte("upload\n"+job.Key+"\n"+path.Base(id)))
}

// KeepUpload stores a file that a provider has given an id, unless the settings forbid keeping originals.
func (s *Service) KeepUpload(ctx context.Context, job Job, id, filename string, data []byte) {
	if f := s.Identify(data, filename); s.KeepOriginal(ctx, job, f.Identity, data) {
		record := store.Record{Name: uploadName(job, id), Value: encode(pointer{Of: f.Identity, At: s.now()}), Rank: rankFinal}
		s.save(ctx, job, replace, readingsOf(job.Owner), record, f.Identity)
	}
}

// Uploaded returns the file that the job's caller uploaded under an id.
func (s *Service) Uploaded(ctx context.Context, job Job, id string) (_ attachment.File, ok bool) {
	var p pointer
	ok = s.get(ctx, readingsOf(job.Owner), uploadName(job, id), &p)
	return s.FromStore(job.Owner, p.Of, nil), ok
}
