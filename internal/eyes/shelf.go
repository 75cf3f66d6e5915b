package eyes

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/store"
)

// ErrUnknownID means that the owner has no attachment with an id.
var ErrUnknownID = errors.New(string(UnknownID))

// ErrNoOriginal means that an attachment's reading is stored and its bytes are not.
var ErrNoOriginal = errors.New("the original is no longer stored: attach the file again")

func originalsOf(owner string) store.Space { return store.Space{Kind: store.Originals, Owner: owner} }

func (r *Reader) keepsOriginals(job Job) bool { return config.On(job.Fleet.Settings.KeepOriginals) }

// KeepOriginal stores an attachment's bytes for a closer look later, unless the settings
// forbid it, and reports whether they last. Within is the document that holds it, if any.
func (r *Reader) KeepOriginal(ctx context.Context, job Job, of Identity, data []byte, within ...Identity) bool {
	if !r.keepsOriginals(job) || of.Trouble != "" || len(data) == 0 {
		return false
	}
	if r.hasOriginal(job, of.Digest) {
		return true
	}
	record := store.Record{Name: of.Digest, Value: data}
	if retention := time.Duration(job.Fleet.Settings.OriginalsRetention); retention > 0 {
		record.Expires = r.Now().Add(retention)
	}
	return r.save(ctx, job, r.offerRecord, originalsOf(job.Owner), record, append(within, of)...) && r.Store.Writable()
}

// MissingOriginals returns those of some digests whose bytes KeepOriginal should be
// given again. It names one at most once a minute, so that a full store does not churn.
func (r *Reader) MissingOriginals(job Job, digests []string) map[string]bool {
	if !r.keepsOriginals(job) {
		return nil
	}
	missing := map[string]bool{}
	for _, digest := range r.Store.Missing(originalsOf(job.Owner), digests...) {
		if key := job.Owner + "/" + digest; !r.restored.Resting(key) {
			r.restored.Fail(key)
			missing[digest] = true
		}
	}
	return missing
}

func (r *Reader) original(ctx context.Context, owner, digest string) []byte {
	return r.Store.Get(ctx, originalsOf(owner), digest)[0].Value
}

// Find returns the attachment with an id. If only its reading is left, its
// Load fails with ErrNoOriginal.
func (r *Reader) Find(ctx context.Context, owner, id string) (Item, error) {
	entries, err := r.Shelf(ctx, owner, id)
	if err != nil {
		return Item{}, err
	}
	e := entries[0]
	item := r.stable(owner, e.Identity, nil, func(context.Context) ([]byte, error) { return nil, ErrNoOriginal })
	if e.Type.Kind != "" || !e.Original {
		return item, nil
	}
	err = r.WithFile(ctx, item, func(data []byte) error { // no record says yet what it is
		item.Identity = r.Identify(data, "").Identity
		return nil
	})
	return item, err
}

// Unload returns an item that holds no bytes, and loads the stored original or else
// what again gives, if that is still the same.
func (r *Reader) Unload(owner string, of Identity, again func(context.Context) ([]byte, error)) Item {
	return r.stable(owner, of, nil, again)
}

// An Entry is all that is stored of one attachment.
type Entry struct {
	// Identity has only the digest and size while nothing has been read.
	Identity
	Reading Reading
	// Original says whether its bytes are stored.
	Original bool
	// Bytes is the room that it takes.
	Bytes int
	Used  time.Time

	figures []string // digests of the pictures inside it
}

// Shelf returns what is stored of the attachment with an id, or with id "" of
// all the owner's attachments, last used first.
func (r *Reader) Shelf(ctx context.Context, owner, id string) ([]Entry, error) {
	prefix, ok := digestPrefix(id)
	if !ok && id != "" {
		return nil, fmt.Errorf("%q is not an attachment's id, which looks like %s0123456789ab", id, idPrefix)
	}
	originals, originalsErr := r.Store.List(ctx, originalsOf(owner), prefix)
	readings, readingsErr := r.Store.List(ctx, readingsOf(owner), prefix)
	chunks, _ := r.Store.List(ctx, chunksOf(owner), prefix) // they count only towards the size
	// While the store is away, memory may still know one attachment, but not all.
	if err := cmp.Or(originalsErr, readingsErr); err != nil && (id == "" || len(originals)+len(readings) == 0) {
		return nil, err
	}
	byDigest := map[string]*Entry{}
	for _, record := range slices.Concat(originals, readings, chunks) {
		digest, _, derived := strings.Cut(record.Name, "/")
		if digest+"/" == urlPrefix || digest+"/" == severalPrefix {
			continue
		}
		if byDigest[digest] == nil {
			byDigest[digest] = &Entry{Identity: Identity{Digest: digest}}
		}
		byDigest[digest].add(record, derived)
	}
	if len(byDigest) == 0 && id != "" {
		return nil, fmt.Errorf("%s: %w", id, ErrUnknownID)
	}
	entries := make([]Entry, 0, len(byDigest))
	for _, e := range byDigest {
		entries = append(entries, *e)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(b.Used.Compare(a.Used), cmp.Compare(a.Digest, b.Digest)) })
	return entries, nil
}

func (e *Entry) add(record store.Record, derived bool) {
	e.Bytes += record.Size
	if record.Used.After(e.Used) {
		e.Used = record.Used
	}
	if !derived {
		e.Original, e.Size = true, record.Size
		return
	}
	var reading Reading // every kind of record says what it is of, and what is missing
	if json.Unmarshal(record.Value, &reading) != nil {
		return
	}
	switch {
	case strings.Contains(record.Name, figureInfix):
		if reading.Of.Digest != "" {
			e.figures = append(e.figures, reading.Of.Digest)
		}
		return
	case record.Name == readingName(e.Digest):
		e.Reading = reading
	case reading.Missing == "" && (record.Name == e.Digest+textSuffix || record.Name == e.Digest+documentSuffix):
		e.Reading = Reading{Method: ByConversion, By: ConverterName}
	}
	if reading.Of.Digest == e.Digest {
		e.Identity = reading.Of
	}
}

// Reread has a picture or sound read afresh. The old reading
// stays unless a new one is at least as good.
func (r *Reader) Reread(ctx context.Context, job Job, item Item) (Reading, error) {
	if _, err := item.Load(ctx); err != nil {
		return Reading{}, err
	}
	s := subject{name: item.Digest + "/again/" + rand.Text(), items: []Item{item}}
	fresh := r.read(ctx, job, []subject{s})[0]
	if _, err := r.Store.Delete(ctx, readingsOf(job.Owner), item.Digest+"/again/"); err != nil {
		return Reading{}, err
	}
	name := readingName(item.Digest)
	if fresh.Missing != "" || fresh.rank() < r.stored(ctx, job.Owner, name)[0].rank() {
		return Reading{}, errors.New("no eye could read it now, so the stored reading stays")
	}
	fresh = r.saveReading(ctx, job, r.Store.Put, subject{name: name, items: s.items}, fresh)
	fresh.Fresh = true
	return fresh, nil
}
