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

// KeepOriginal stores an attachment's bytes for a closer look later, unless the
// settings forbid it.
func (r *Reader) KeepOriginal(ctx context.Context, job Job, of Identity, data []byte) {
	settings := job.Fleet.Settings
	if !config.On(settings.KeepOriginals) || of.Trouble != "" || len(data) == 0 {
		return
	}
	record := store.Record{Name: of.Digest, Value: data}
	if retention := time.Duration(settings.OriginalsRetention); retention > 0 {
		record.Expires = r.Now().Add(retention)
	}
	r.Store.Offer(ctx, originalsOf(job.Owner), record)
}

// MissingOriginals returns those of some digests whose bytes KeepOriginal should be
// given again. It names one at most once a minute, so that a full store does not churn.
func (r *Reader) MissingOriginals(job Job, digests []string) map[string]bool {
	if !config.On(job.Fleet.Settings.KeepOriginals) {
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
	if data := r.original(ctx, owner, entries[0].Digest); data != nil {
		item := NewItem(data, "")
		if entries[0].Type.Kind != "" {
			item.Type = entries[0].Type // its file name had a say in this
		}
		return item, nil
	}
	return Item{Identity: entries[0].Identity, Load: func(context.Context) ([]byte, error) { return nil, ErrNoOriginal }}, nil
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
	// While the store is away, memory may still know one attachment, but not all.
	if err := cmp.Or(originalsErr, readingsErr); err != nil && (id == "" || len(originals)+len(readings) == 0) {
		return nil, err
	}
	byDigest := map[string]*Entry{}
	for _, record := range slices.Concat(originals, readings) {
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
	case strings.HasSuffix(record.Name, documentSuffix):
		if e.Reading = reading; reading.Missing == "" {
			e.Reading.Method, e.Reading.By = ByConversion, ConverterName
		}
	}
	if reading.Of.Digest == e.Digest {
		e.Identity = reading.Of
	}
}

// Forget deletes all that is stored of the attachment with an id, and of the
// pictures inside it, or with id "" of all the owner's attachments. It returns
// how many attachments that was.
func (r *Reader) Forget(ctx context.Context, owner, id string) (int, error) {
	entries, err := r.Shelf(ctx, owner, id)
	if err != nil {
		return 0, err
	}
	prefixes := []string{""}
	if id != "" {
		digests := append([]string{entries[0].Digest}, entries[0].figures...)
		mentions, err := r.mentions(ctx, owner, digests)
		if err != nil {
			return 0, err
		}
		prefixes = slices.Concat(mentions, digests)
	}
	for _, prefix := range prefixes {
		for _, space := range []store.Space{readingsOf(owner), originalsOf(owner)} {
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
	if _, err := r.Store.Delete(ctx, readingsOf(job.Owner), name); err != nil {
		return Reading{}, err
	}
	fresh = r.offer(ctx, job.Owner, name, fresh)
	fresh.Fresh = true
	return fresh, nil
}
