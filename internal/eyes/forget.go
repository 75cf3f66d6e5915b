package eyes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/store"
)

// tombstoneLife outlasts any work that was under way when an attachment was forgotten.
const tombstoneLife = 24 * time.Hour

func tombstones() store.Space { return store.Space{Kind: store.Facts} }

// tombstoneName takes the start of a digest, or "" for all of an owner's attachments.
func tombstoneName(owner, digest string) string {
	return "forgotten/" + owner + "/" + digest[:min(len(digest), idDigits)] + "\n"
}

// Forget deletes all that is stored of the attachment with an id, and of the pictures
// inside it, or with id "" of all the owner's attachments. It returns how many attachments
// that was. What any process is making of them is not stored either.
func (r *Reader) Forget(ctx context.Context, owner, id string) (int, error) {
	bury := func(digest string) {
		now := r.Now()
		r.Store.Put(ctx, tombstones(), store.Record{Name: tombstoneName(owner, digest), Value: encode(now), Expires: now.Add(tombstoneLife)})
	}
	if prefix, ok := digestPrefix(id); ok || id == "" {
		bury(prefix)
	}
	entries, err := r.Shelf(ctx, owner, id)
	if err != nil {
		return 0, err
	}
	prefixes := []string{""}
	if id != "" {
		for _, figure := range entries[0].figures {
			bury(figure)
		}
		digests := append([]string{entries[0].Digest}, entries[0].figures...)
		mentions, err := r.mentions(ctx, owner, digests)
		if err != nil {
			return 0, err
		}
		prefixes = slices.Concat(mentions, digests)
	}
	r.failures.Purge()
	for _, prefix := range prefixes {
		for _, space := range []store.Space{readingsOf(owner), chunksOf(owner), originalsOf(owner)} {
			if _, err := r.Store.Delete(ctx, space, prefix); err != nil {
				return 0, err
			}
		}
	}
	return len(entries), nil
}

// mentions returns the names of the records that are about any of some attachments
// but not filed under them: the URLs that gave them, and answers about several.
func (r *Reader) mentions(ctx context.Context, owner string, digests []string) (names []string, _ error) {
	urls, urlsErr := r.Store.List(ctx, readingsOf(owner), urlPrefix)
	for _, record := range urls {
		var p pointer
		if json.Unmarshal(record.Value, &p) == nil && slices.Contains(digests, p.Of.Digest) {
			names = append(names, record.Name)
		}
	}
	answers, answersErr := r.Store.List(ctx, readingsOf(owner), severalPrefix)
	for _, record := range answers {
		if slices.ContainsFunc(digests, func(digest string) bool { return strings.Contains(record.Name, digest) }) {
			names = append(names, record.Name)
		}
	}
	return names, cmp.Or(urlsErr, answersErr)
}

// forgottenAt returns when any of some attachments was last forgotten, or zero.
func (r *Reader) forgottenAt(ctx context.Context, owner string, about ...Identity) (last time.Time) {
	names := []string{tombstoneName(owner, "")}
	for _, of := range about {
		names = append(names, tombstoneName(owner, of.Digest))
	}
	for _, record := range r.Store.Get(ctx, tombstones(), names...) {
		var at time.Time
		if json.Unmarshal(record.Value, &at) == nil && at.After(last) {
			last = at
		}
	}
	return last
}

// forgotten reports whether any of some attachments was forgotten after a job began.
func (r *Reader) forgotten(ctx context.Context, job Job, about ...Identity) bool {
	return r.forgottenAt(ctx, job.Owner, about...).After(job.Started)
}

// taskKey names the shared work for a record. A job does not share the work of one from
// which a Forget divides it.
func (r *Reader) taskKey(ctx context.Context, job Job, name string, about ...Identity) string {
	at := r.forgottenAt(ctx, job.Owner, about...)
	if at.After(job.Started) {
		at = time.Time{}
	}
	return fmt.Sprint("record/", job.Owner, "/", name, "/", at.UnixNano())
}

// A write is how a record is stored.
type write func(context.Context, store.Space, store.Record)

func (r *Reader) offerRecord(ctx context.Context, space store.Space, record store.Record) {
	r.Store.Offer(ctx, space, record)
}

// save stores a record about some attachments, unless one has been forgotten since the job
// began. Forget leaves its tombstone before it deletes, so either it or the second check
// here finds a record that was written meanwhile.
func (r *Reader) save(ctx context.Context, job Job, how write, space store.Space, record store.Record, about ...Identity) (saved bool) {
	ctx = context.WithoutCancel(ctx)
	if r.forgotten(ctx, job, about...) {
		return false
	}
	how(ctx, space, record)
	if r.forgotten(ctx, job, about...) {
		_, _ = r.Store.Delete(ctx, space, record.Name) // the store logs its own outages
		return false
	}
	return true
}
