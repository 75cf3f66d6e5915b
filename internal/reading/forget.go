package reading

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/store"
)

// tombstoneLife outlasts any work that was under way when an attachment was forgotten.
const tombstoneLife = 24 * time.Hour

func tombstones() store.Space { return store.Space{Kind: store.Facts} }

// tombstoneName takes the start of a digest, or "" for all of an owner's attachments.
func tombstoneName(owner, digest string) string {
	return "forgotten/" + owner + "/" + digest[:min(len(digest), attachment.IDDigits)] + "\n"
}

// Forget deletes all that is stored of the attachment with an id, and of the pictures
// inside it, or with id "" of all the owner's attachments. It returns how many attachments
// that was. What any process is making of them is not stored either.
func (s *Service) Forget(ctx context.Context, owner, id string) (int, error) {
	putTombstone := func(digest string) {
		now := s.now()
		s.store.Put(ctx, tombstones(), store.Record{Name: tombstoneName(owner, digest), Value: encode(now), Expires: now.Add(tombstoneLife)})
	}
	if prefix, ok := attachment.ParseID(id); ok || id == "" {
		putTombstone(prefix)
	}
	entries, err := s.List(ctx, owner, id)
	if err != nil {
		return 0, err
	}
	prefixes := []string{""}
	if id != "" {
		digests := []string{entries[0].Digest}
		for _, figure := range entries[0].Figures {
			putTombstone(figure.Digest)
			digests = append(digests, figure.Digest)
		}
		mentions, err := s.mentions(ctx, owner, digests)
		if err != nil {
			return 0, err
		}
		prefixes = slices.Concat(mentions, digests)
	}
	s.failures.Purge()
	for _, prefix := range prefixes {
		for _, space := range []store.Space{readingsOf(owner), chunksOf(owner), originalsOf(owner)} {
			if _, err := s.store.Delete(ctx, space, prefix); err != nil {
				return 0, err
			}
		}
	}
	return len(entries), nil
}

// mentions returns the names of the records that are about any of some attachments
// but not filed under them: the URLs that gave them, and answers about several.
func (s *Service) mentions(ctx context.Context, owner string, digests []string) (names []string, _ error) {
	urls, urlsErr := s.store.List(ctx, readingsOf(owner), urlPrefix)
	for _, record := range urls {
		var p pointer
		if json.Unmarshal(record.Value, &p) == nil && slices.Contains(digests, p.Of.Digest) {
			names = append(names, record.Name)
		}
	}
	answers, answersErr := s.store.List(ctx, readingsOf(owner), severalPrefix)
	for _, record := range answers {
		if slices.ContainsFunc(digests, func(digest string) bool { return strings.Contains(record.Name, digest) }) {
			names = append(names, record.Name)
		}
	}
	return names, cmp.Or(urlsErr, answersErr)
}

// forgottenAt returns when any of some attachments was last forgotten, or zero.
func (s *Service) forgottenAt(ctx context.Context, owner string, about ...attachment.Identity) (last time.Time) {
	names := []string{tombstoneName(owner, "")}
	for _, of := range about {
		names = append(names, tombstoneName(owner, of.Digest))
	}
	for _, record := range s.store.Get(ctx, tombstones(), names...) {
		var at time.Time
		if json.Unmarshal(record.Value, &at) == nil && at.After(last) {
			last = at
		}
	}
	return last
}

// forgotten reports whether any of some attachments was forgotten after a job began.
func (s *Service) forgotten(ctx context.Context, job Job, about ...attachment.Identity) bool {
	return s.forgottenAt(ctx, job.Owner, about...).After(job.Started)
}

// share runs the work for a record once for all who ask, as [task.Group.Share] does, and on the
// account of the first. Work that began before a Forget is not shared with a job that began after.
func (s *Service) share(ctx context.Context, job Job, name string, about []attachment.Identity,
	work func(ctx context.Context, release func()),
) (ready <-chan struct{}, ours bool) {
	caller, at := budget.CallerOf(ctx), s.forgottenAt(ctx, job.Owner, about...)
	if at.After(job.Started) {
		at = time.Time{}
	}
	return s.tasks.Share(fmt.Sprint("record/", job.Owner, "/", name, "/", at.UnixNano()), func(ctx context.Context, release func()) {
		work(budget.WithCaller(store.WithOwner(ctx, job.Owner), caller), release)
	})
}

// A mode says whether a record replaces another of its name, or only one of a lower rank.
type mode bool

const replace, offer mode = true, false

// save stores a record about some attachments, unless one has been forgotten since the job
// began. Forget leaves its tombstone before it deletes, so either it or the second check
// here finds a record that was written meanwhile.
func (s *Service) save(ctx context.Context, job Job, how mode, space store.Space, record store.Record, about ...attachment.Identity) (saved bool) {
	ctx = context.WithoutCancel(ctx)
	if s.forgotten(ctx, job, about...) {
		return false
	}
	if how == replace {
		s.store.Put(ctx, space, record)
	} else {
		s.store.Offer(ctx, space, record)
	}
	if s.forgotten(ctx, job, about...) {
		_, _ = s.store.Delete(ctx, space, record.Name) // the store logs its own outages
		return false
	}
	return true
}
