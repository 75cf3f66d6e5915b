package reading

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/fetch"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/wire"
)

// Fetch returns the attachment that is at a URL now. One that cannot be had has its
// Trouble set.
func (s *Service) Fetch(ctx context.Context, job Job, url string) attachment.File {
	f, _ := s.download(ctx, job, url) // the file says why
	return f
}

// FetchAt is Fetch for a URL in a conversation. Once the model has answered its message,
// it gives what it gave then, even if the address has changed or expired.
func (s *Service) FetchAt(ctx context.Context, job Job, url string, at wire.Position) attachment.File {
	space := readingsOf(job.Owner)
	// Format 1 kept one record for a URL, under the bare name.
	bare := urlPrefix + attachment.Digest(fmt.Appendf(nil, "%t %s", job.Registry.Settings.AllowPrivateURLs, url))
	sent, answered := fmt.Sprintf("%s/%016x", bare, at.Message), fmt.Sprintf("%s/%016x", bare, at.Reply)
	if at.Reply != 0 || job.Effort == StoredOnly {
		for _, record := range s.store.Get(ctx, space, answered, sent, bare) {
			var p pointer
			if json.Unmarshal(record.Value, &p) != nil {
				continue
			}
			// Another conversation that opens alike would overwrite the record, so it is copied.
			if at.Reply != 0 && record.Name != answered && record.Expires.IsZero() {
				record.Name = answered
				s.save(ctx, job, offer, space, record, p.Of)
			}
			return s.pointee(job, url, p)
		}
	}
	if job.Effort == StoredOnly {
		return s.pointee(job, url, pointer{})
	}

	f, err := s.download(ctx, job, url)
	if err != nil && at.Reply != 0 { // the client may have edited the messages around it
		if p, ok := s.lastFetched(ctx, space, bare); ok {
			f, err = s.pointee(job, url, p), nil
		}
	}
	record := store.Record{Name: sent, Value: encode(pointer{Of: f.Identity, At: s.now()}), Rank: rankFinal}
	if at.Reply != 0 {
		record.Name = answered
	}
	if err != nil {
		record.Value = encode(pointer{Missing: f.Trouble})
	}
	if errors.Is(err, fetch.ErrUnreachable) { // the fault may be this machine's
		record.Expires = s.now().Add(sight.FirstBackoff)
	}
	if ctx.Err() == nil {
		s.save(ctx, job, replace, space, record, f.Identity)
	}
	return f
}

// lastFetched returns what a URL last gave in any conversation.
func (s *Service) lastFetched(ctx context.Context, space store.Space, bare string) (last pointer, ok bool) {
	records, _ := s.store.List(ctx, space, bare) // with an error come those in memory
	for _, record := range records {
		var p pointer
		if json.Unmarshal(record.Value, &p) == nil && p.Of.Digest != "" && !p.At.Before(last.At) {
			last, ok = p, true
		}
	}
	return last, ok
}

// download keeps the bytes in memory only if the store will not have them.
func (s *Service) download(ctx context.Context, job Job, url string) (attachment.File, error) {
	ctx, cancel := context.WithDeadline(ctx, job.Deadline)
	defer cancel()
	share := s.transfers.Share(ctx)
	defer share.Release()
	data, err := fetch.New(job.Registry.Settings.AllowPrivateURLs).Get(ctx, url, share.Wait)
	if err != nil {
		why := attachment.ReasonFor(err, attachment.Unreachable)
		s.log.Warn("an attachment could not be fetched", "why", string(why))
		return attachment.Missing(why), err
	}
	f := s.Identify(data, "")
	if s.KeepOriginal(ctx, job, f.Identity, data) {
		f = s.pointee(job, url, pointer{Of: f.Identity})
	}
	return f, nil
}

func (s *Service) pointee(job Job, url string, p pointer) attachment.File {
	if p.Of.Digest == "" {
		return attachment.Missing(cmp.Or(p.Missing, attachment.Unreachable))
	}
	return s.FromStore(job.Owner, p.Of, func(ctx context.Context) ([]byte, error) {
		admit := func(context.Context, int64) error { return nil } // whoever loads has a share
		return fetch.New(job.Registry.Settings.AllowPrivateURLs).Get(ctx, url, admit)
	})
}
