package eyes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/fetch"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
)

// ConverterName stands for lendeye itself as the reader of documents.
const ConverterName = "lendeye"

// A conversion is a document's text as it is stored, or why there is none.
type conversion struct {
	Of       Identity           `json:"of"`
	Document *document.Document `json:"document,omitzero"`
	Missing  Reason             `json:"missing,omitzero"`
}

// A pointer ties a figure's reference, or a URL, to the attachment that it gave.
type pointer struct {
	Of      Identity `json:"of"`
	Missing Reason   `json:"missing,omitzero"`
}

const (
	documentSuffix = "/document"
	figureInfix    = "/figure/"
	// These begin the names that do not begin with a digest.
	urlPrefix     = "url/"
	severalPrefix = "several/"
)

// Convert returns a document's text, which is made once and then stored.
func (r *Reader) Convert(ctx context.Context, job Job, item Item) (doc *document.Document, fresh bool, missing Reason) {
	c, fresh := derive(ctx, r, job, item.Digest+documentSuffix, func(ctx context.Context) (conversion, error) {
		data, err := item.Load(ctx)
		if err != nil {
			return conversion{}, err
		}
		doc, err := r.Converter.Convert(ctx, data, item.Type)
		if lasting(err) {
			return conversion{Of: item.Identity, Missing: ReasonFor(err)}, nil
		}
		return conversion{Of: item.Identity, Document: doc}, err
	})
	if c.Document == nil && c.Missing == "" {
		c.Missing = Unread
	}
	return c.Document, fresh, c.Missing
}

// Figure returns a picture inside a document: a rendered page or an embedded
// file. One that cannot be had has its Trouble set.
func (r *Reader) Figure(ctx context.Context, job Job, of Item, ref string) Item {
	item := r.follow(ctx, job, of.Digest+figureInfix+digest([]byte(ref)), Unread, func(ctx context.Context) ([]byte, Reason, error) {
		data, err := of.Load(ctx)
		if err == nil {
			data, err = r.Converter.Figure(ctx, data, of.Type, ref)
		}
		if lasting(err) {
			return nil, Undecodable, nil
		}
		return data, "", err
	})
	if item.Type.Kind != document.Picture {
		item.Type.Kind, item.Trouble = document.Picture, cmp.Or(item.Trouble, Undecodable)
	}
	return item
}

// Fetch returns the attachment at a URL. It is downloaded once, so later turns
// get the same bytes even if the address has expired. One that cannot be had
// has its Trouble set.
func (r *Reader) Fetch(ctx context.Context, job Job, url string) Item {
	allowPrivate := job.Fleet.Settings.AllowPrivateURLs
	name := urlPrefix + digest(fmt.Appendf(nil, "%t %s", allowPrivate, url))
	return r.follow(ctx, job, name, Reason(fetch.Reason(fetch.ErrUnreachable)), func(ctx context.Context) ([]byte, Reason, error) {
		data, err := fetch.New(allowPrivate).Get(ctx, url)
		if err != nil && !errors.Is(err, fetch.ErrUnreachable) {
			return nil, Reason(fetch.Reason(err)), nil
		}
		return data, "", err
	})
}

// follow returns the item behind a pointer. Get gives its bytes, or a reason
// that will last, or an error that may pass and then becomes otherwise.
func (r *Reader) follow(ctx context.Context, job Job, name string, otherwise Reason, get func(context.Context) ([]byte, Reason, error)) Item {
	var got atomic.Pointer[[]byte]
	p, _ := derive(ctx, r, job, name, func(ctx context.Context) (pointer, error) {
		data, missing, err := get(ctx)
		if missing != "" || err != nil {
			return pointer{Missing: missing}, err
		}
		got.Store(&data)
		item := NewItem(data, "")
		r.KeepOriginal(ctx, job, item.Identity, data)
		return pointer{Of: item.Identity}, nil
	})
	if p.Of.Digest == "" {
		return Item{Identity: Identity{Trouble: cmp.Or(p.Missing, otherwise)}}
	}
	return Item{Identity: p.Of, Load: func(ctx context.Context) ([]byte, error) {
		if data := got.Load(); data != nil {
			return *data, nil
		}
		if data := r.original(ctx, job.Owner, p.Of.Digest); data != nil {
			return data, nil
		}
		data, _, err := get(ctx)
		if err == nil && digest(data) != p.Of.Digest {
			err = ErrNoOriginal
		}
		return data, err
	}}
}

// lasting reports whether an error is the file's own fault.
func lasting(err error) bool {
	return errors.Is(err, document.ErrEncrypted) || errors.Is(err, document.ErrDamaged) || errors.Is(err, document.ErrTooLarge)
}

// derive returns the value stored under name. If there is none, it is made
// once for all who ask; it is zero if that fails or takes past the deadline.
func derive[T any](ctx context.Context, r *Reader, job Job, name string, produce func(context.Context) (T, error)) (value T, fresh bool) {
	space, key := readingsOf(job.Owner), "derive/"+job.Owner+"/"+name
	load := func() bool { return json.Unmarshal(r.Store.Get(ctx, space, name)[0].Value, &value) == nil }
	if load() || job.Effort == Stored || r.rests.Resting(key) {
		return value, false
	}
	release := job.hold()
	done, ours := r.Tasks.Share(key, func(ctx context.Context, _ func()) {
		defer release()
		made, err := produce(ctx)
		if err != nil {
			r.Logger.Warn("an attachment could not be converted or fetched", "error", err)
			r.rests.Fail(key)
			return
		}
		encoded, _ := json.Marshal(made) // plain data
		r.Store.Offer(ctx, space, store.Record{Name: name, Value: encoded, Rank: rankFinal})
	})
	if !ours {
		release()
	}
	task.Await(ctx, done, job.Deadline)
	fresh = load() && ours
	return value, fresh
}
