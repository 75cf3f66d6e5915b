package eyes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
)

// ConverterName stands for lendeye itself as the reader of documents.
const ConverterName = "lendeye"

// A conversion is a document's text as it is stored. Chunks after the first are
// records of their own.
type conversion struct {
	Of    Identity       `json:"of"`
	Index document.Index `json:"index"`
	First document.Chunk `json:"first"`
}

// A pointer ties a figure's reference, or a URL, to the attachment that it gave.
type pointer struct {
	Of Identity `json:"of"`
	// At is when a URL was fetched, and Missing why it gave none.
	At      time.Time `json:"at,omitzero"`
	Missing Reason    `json:"missing,omitzero"`
}

const (
	textSuffix = "/text"
	// documentSuffix names a whole document in one record, as format 1 kept it.
	documentSuffix = "/document"
	figureInfix    = "/figure/"
	// These begin the names that do not begin with a digest.
	urlPrefix     = "url/"
	severalPrefix = "several/"
)

var errChunkGone = errors.New("a part of the document is no longer stored")

func chunksOf(owner string) store.Space { return store.Space{Kind: store.Chunks, Owner: owner} }

func chunkName(digest string, i int) string { return digest + textSuffix + "/" + strconv.Itoa(i) }

// Convert returns as much of a document's text as an excerpt of some pages and
// tokens needs. The text is made once and then stored.
func (r *Reader) Convert(ctx context.Context, job Job, item Item, pages document.Pages, tokens int) (doc *document.Document, fresh bool, missing Reason) {
	name := item.Digest + textSuffix
	found := func() bool {
		var c conversion
		if !r.get(ctx, readingsOf(job.Owner), name, &c) {
			return false
		}
		doc, _ = c.Index.Load(pages, tokens, func(i int) (chunk document.Chunk, _ error) { // without a chunk, it is converted again
			if i == 0 {
				return c.First, nil
			}
			if !r.get(ctx, chunksOf(job.Owner), chunkName(item.Digest, i), &chunk) {
				return chunk, errChunkGone
			}
			return chunk, nil
		})
		return doc != nil
	}
	fresh, missing = r.derive(ctx, job, name, item, found, func(ctx context.Context, item Item) error {
		return r.WithFile(ctx, item, func(data []byte) (err error) {
			var old struct{ Document *document.Document }
			if !r.get(ctx, readingsOf(job.Owner), item.Digest+documentSuffix, &old) || old.Document == nil {
				if old.Document, err = r.Converter.Convert(ctx, data, item.Type); err != nil {
					return err
				}
			}
			r.saveDocument(ctx, job, item.Identity, old.Document)
			return nil
		})
	})
	return doc, fresh, missing
}

// saveDocument writes the last chunk first, so that the first ones are those that stay
// in memory while the store is away.
func (r *Reader) saveDocument(ctx context.Context, job Job, of Identity, doc *document.Document) {
	index, chunks := doc.Split()
	for i := len(chunks) - 1; i > 0; i-- {
		r.save(ctx, job, r.Store.Put, chunksOf(job.Owner), store.Record{Name: chunkName(of.Digest, i), Value: encode(chunks[i])}, of)
	}
	record := store.Record{Name: of.Digest + textSuffix, Value: encode(conversion{of, index, chunks[0]}), Rank: rankFinal}
	r.save(ctx, job, r.Store.Put, readingsOf(job.Owner), record, of)
}

// Figure returns a picture inside a document: a rendered page or an embedded
// file. One that cannot be had has its Trouble set.
func (r *Reader) Figure(ctx context.Context, job Job, of Item, ref string) Item {
	name := of.Digest + figureInfix + digest([]byte(ref))
	var p pointer
	var made atomic.Pointer[[]byte]
	found := func() bool {
		p = pointer{}
		return r.get(ctx, readingsOf(job.Owner), name, &p) && p.Of.Digest != ""
	}
	_, missing := r.derive(ctx, job, name, of, found, func(ctx context.Context, of Item) error {
		return r.WithFile(ctx, of, func(data []byte) error {
			data, err := r.Converter.Figure(ctx, data, of.Type, ref)
			if err != nil {
				return err
			}
			figure := NewItem(data, "").Identity
			if !r.KeepOriginal(ctx, job, figure, data, of.Identity) {
				made.Store(&data)
			}
			record := store.Record{Name: name, Value: encode(pointer{Of: figure}), Rank: rankFinal}
			r.save(ctx, job, r.Store.Put, readingsOf(job.Owner), record, of.Identity)
			return nil
		})
	})
	item := r.stable(job.Owner, p.Of, made.Load(), func(ctx context.Context) ([]byte, error) {
		data, err := of.Load(ctx)
		if err != nil {
			return nil, err
		}
		return r.Converter.Figure(ctx, data, of.Type, ref)
	})
	if missing == Unread || missing == Failed || missing == Forgotten {
		item.Trouble = missing
	}
	if item.Type.Kind != document.Picture {
		item.Type.Kind, item.Trouble = document.Picture, cmp.Or(item.Trouble, Undecodable)
	}
	return item
}

// stable returns an item that loads the bytes at hand, or else the stored original, or
// else what again gives if that is still the same.
func (r *Reader) stable(owner string, of Identity, atHand *[]byte, again func(context.Context) ([]byte, error)) Item {
	return Item{Identity: of, Load: func(ctx context.Context) ([]byte, error) {
		if atHand != nil {
			return *atHand, nil
		}
		if data := r.original(ctx, owner, of.Digest); data != nil {
			return data, nil
		}
		data, err := again(ctx)
		if err == nil && digest(data) != of.Digest {
			err = ErrNoOriginal
		}
		return data, err
	}}
}

// derive has produce store something that is made from an item, once for all who ask,
// unless it is found in the store. Missing is set if it is not found by the deadline.
func (r *Reader) derive(ctx context.Context, job Job, name string, from Item, found func() bool, produce func(context.Context, Item) error) (fresh bool, missing Reason) {
	if found() {
		return false, ""
	}
	if why := r.failure(job.Owner, name); why != "" || job.Effort == Stored {
		return false, cmp.Or(why, Unread)
	}
	lent := r.lend(job, from)
	defer lent.recall(ctx)
	done, ours := r.Tasks.Share(r.taskKey(ctx, job, name, from.Identity), func(ctx context.Context, _ func()) {
		defer lent.finish()
		ctx = job.asCaller(ctx)
		if err := task.Guard(func() error { return produce(ctx, lent.item()) }); err != nil {
			r.fail(ctx, job.Owner, name, lent.of, err)
		}
	})
	if !ours {
		lent.finish()
	}
	task.Await(ctx, done, job.Deadline)
	switch {
	case found():
		return ours, ""
	case r.forgotten(ctx, job, from.Identity):
		return false, Forgotten
	}
	return false, cmp.Or(r.failure(job.Owner, name), Unread)
}

// get decodes a record, and reports whether there is one that decodes.
func (r *Reader) get(ctx context.Context, space store.Space, name string, into any) bool {
	return json.Unmarshal(r.Store.Get(ctx, space, name)[0].Value, into) == nil
}

func encode(record any) []byte {
	value, _ := json.Marshal(record) // records are plain data
	return value
}
