package reading

import (
	"context"
	"errors"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
)

// Why an attachment's bytes cannot be loaded.
var (
	ErrNoOriginal  = errors.New("the original is no longer stored: attach the file again")
	ErrRequestGone = errors.New("the request that held it has ended")
)

// Identify tells what some bytes are. The file name only settles what content cannot. If that
// panics, the panic is logged and the file has its Trouble set.
func (s *Service) Identify(data []byte, filename string) attachment.File {
	f := attachment.Missing(attachment.Failed)
	task.Run(s.log, func() {
		id := attachment.Identity{Digest: attachment.Digest(data), Type: document.Identify(data, filename), Size: len(data)}
		f = attachment.File{Identity: id.WithPicture(picture.Inspect(data)), Load: attachment.Loaded(data)}
	})
	return f
}

// ReserveFile waits for room to hold a file of some size in memory.
func (s *Service) ReserveFile(ctx context.Context, size int) (*budget.Share, error) {
	return s.files.Acquire(ctx, int64(size))
}

// WithFile loads a file within the budget for files in memory. Use must not keep the bytes.
func (s *Service) WithFile(ctx context.Context, f attachment.File, use func(data []byte) error) error {
	share, err := s.ReserveFile(ctx, f.Size)
	if err != nil {
		return err
	}
	defer share.Release()
	data, err := f.Load(ctx)
	if err != nil {
		return err
	}
	return use(data)
}

// FromStore returns a file that holds no bytes. It loads the stored original, or else what
// again gives if that is not nil and the bytes are still the same.
func (s *Service) FromStore(owner string, of attachment.Identity, again func(context.Context) ([]byte, error)) attachment.File {
	return attachment.File{Identity: of, Load: func(ctx context.Context) ([]byte, error) {
		if data := s.store.Get(ctx, originalsOf(owner), of.Digest)[0].Value; data != nil {
			return data, nil
		}
		if again == nil {
			return nil, ErrNoOriginal
		}
		data, err := again(ctx)
		if err == nil && attachment.Digest(data) != of.Digest {
			err = ErrNoOriginal
		}
		return data, err
	}}
}

func (j Job) keepsOriginals() bool { return config.On(j.Registry.Settings.KeepOriginals) }

func (s *Service) hasOriginal(job Job, digest string) bool {
	return job.keepsOriginals() && s.store.Writable() && s.store.Missing(originalsOf(job.Owner), digest) == nil
}

// KeepOriginal stores an attachment's bytes for a closer look later, unless the settings
// forbid it, and reports whether they last. Within is the document that holds it, if any.
func (s *Service) KeepOriginal(ctx context.Context, job Job, of attachment.Identity, data []byte, within ...attachment.Identity) bool {
	if !job.keepsOriginals() || of.Trouble != "" || len(data) == 0 {
		return false
	}
	if s.hasOriginal(job, of.Digest) {
		return true
	}
	record := store.Record{Name: of.Digest, Value: data}
	if retention := time.Duration(job.Registry.Settings.OriginalsRetention); retention > 0 {
		record.Expires = s.now().Add(retention)
	}
	return s.save(ctx, job, offer, originalsOf(job.Owner), record, append(within, of)...) && s.store.Writable()
}

// restoreOriginal stores the bytes again if they were evicted since they were first seen.
func (s *Service) restoreOriginal(ctx context.Context, job Job, f attachment.File) {
	if job.keepsOriginals() && !s.hasOriginal(job, f.Digest) {
		_ = s.WithFile(ctx, f, func(data []byte) error { // whoever reads it next meets the same error
			s.KeepOriginal(ctx, job, f.Identity, data)
			return nil
		})
	}
}

// MissingOriginals returns those of some digests whose bytes KeepOriginal should be given
// again. It names one at most once a minute, so that a full store does not churn.
func (s *Service) MissingOriginals(job Job, digests []string) map[string]bool {
	if !job.keepsOriginals() {
		return nil
	}
	missing := map[string]bool{}
	for _, digest := range s.store.Missing(originalsOf(job.Owner), digests...) {
		if last, _ := s.restored.Get(job.Owner + digest); s.now().Sub(last) > time.Minute {
			s.restored.Add(job.Owner+digest, s.now())
			missing[digest] = true
		}
	}
	return missing
}
