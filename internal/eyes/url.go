package eyes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/fetch"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/wire"
)

// Fetch returns the attachment that is at a URL now. One that cannot be had has its
// Trouble set.
func (r *Reader) Fetch(ctx context.Context, job Job, url string) Item {
	item, _ := r.download(ctx, job, url) // the item says why
	return item
}

// FetchAt is Fetch for a URL in a conversation. Once the model has answered its message,
// it gives what it gave then, even if the address has changed or expired.
func (r *Reader) FetchAt(ctx context.Context, job Job, url string, at wire.Position) Item {
	space := readingsOf(job.Owner)
	// Format 1 kept one record for a URL, under the bare name.
	bare := urlPrefix + digest(fmt.Appendf(nil, "%t %s", job.Fleet.Settings.AllowPrivateURLs, url))
	sent, answered := fmt.Sprintf("%s/%016x", bare, at.Message), fmt.Sprintf("%s/%016x", bare, at.Reply)
	if at.Reply != 0 || job.Effort == Stored {
		for _, record := range r.Store.Get(ctx, space, answered, sent, bare) {
			var p pointer
			if json.Unmarshal(record.Value, &p) != nil {
				continue
			}
			// Another conversation that opens alike will overwrite sent.
			if at.Reply != 0 && record.Name != answered && record.Expires.IsZero() {
				record.Name = answered
				r.save(ctx, job, r.offerRecord, space, record, p.Of)
			}
			return r.pointee(job, url, p, nil)
		}
	}
	if job.Effort == Stored {
		return r.pointee(job, url, pointer{}, nil)
	}

	item, err := r.download(ctx, job, url)
	if err != nil && at.Reply != 0 { // the client may have edited the messages around it
		if p, ok := r.lastFetched(ctx, space, bare); ok {
			item, err = r.pointee(job, url, p, nil), nil
		}
	}
	record := store.Record{Name: sent, Value: encode(pointer{Of: item.Identity, At: r.Now()}), Rank: rankFinal}
	if at.Reply != 0 {
		record.Name = answered
	}
	if err != nil {
		record.Value = encode(pointer{Missing: item.Trouble})
	}
	if errors.Is(err, fetch.ErrUnreachable) { // the fault may be this machine's
		record.Expires = r.Now().Add(sight.FirstRest)
	}
	if ctx.Err() == nil {
		r.save(ctx, job, r.Store.Put, space, record, item.Identity)
	}
	return item
}

// lastFetched returns what a URL last gave in any conversation.
func (r *Reader) lastFetched(ctx context.Context, space store.Space, bare string) (last pointer, ok bool) {
	records, _ := r.Store.List(ctx, space, bare) // with an error come those in memory
	for _, record := range records {
		var p pointer
		if json.Unmarshal(record.Value, &p) == nil && p.Of.Digest != "" && !p.At.Before(last.At) {
			last, ok = p, true
		}
	}
	return last, ok
}

// download keeps the bytes in memory only if the store will not have them.
func (r *Reader) download(ctx context.Context, job Job, url string) (Item, error) {
	ctx, cancel := context.WithDeadline(ctx, job.Deadline)
	defer cancel()
	share := r.transfers.Share(budget.WithCaller(ctx, job.Caller))
	defer share.Release()
	data, err := fetch.New(job.Fleet.Settings.AllowPrivateURLs).Get(ctx, url, share.Wait)
	if err != nil {
		r.Logger.Warn("an attachment could not be fetched", "why", fetch.Reason(err))
		return r.pointee(job, url, pointer{Missing: Reason(fetch.Reason(err))}, nil), err
	}
	p, atHand := pointer{Of: r.Identify(data, "").Identity}, &data
	if r.KeepOriginal(ctx, job, p.Of, data) {
		atHand = nil
	}
	return r.pointee(job, url, p, atHand), nil
}

func (r *Reader) pointee(job Job, url string, p pointer, atHand *[]byte) Item {
	if p.Of.Digest == "" {
		return Item{Identity: Identity{Trouble: cmp.Or(p.Missing, Reason(fetch.Reason(fetch.ErrUnreachable)))}}
	}
	client := fetch.New(job.Fleet.Settings.AllowPrivateURLs)
	return r.stable(job.Owner, p.Of, atHand, func(ctx context.Context) ([]byte, error) {
		return client.Get(ctx, url, func(context.Context, int64) error { return nil }) // whoever loads has a share
	})
}
