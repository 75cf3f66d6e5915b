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
	"github.com/lendeye/lendeye/internal/store"
)

// ErrUnknownID means that the owner has no attachment with an id.
const ErrUnknownID = attachment.UnknownID

// Find returns the attachment with an id. If only its reading is left, its
// Load fails with ErrNoOriginal.
func (s *Service) Find(ctx context.Context, owner, id string) (attachment.File, error) {
	entries, err := s.List(ctx, owner, id)
	if err != nil {
		return attachment.File{}, err
	}
	e := entries[0]
	f := s.FromStore(owner, e.Identity, nil)
	if e.Type.Kind != "" || !e.Original {
		return f, nil
	}
	err = s.WithFile(ctx, f, func(data []byte) error { // no record says yet what it is
		f.Identity = s.Identify(data, "").Identity
		return nil
	})
	return f, err
}

// An Entry is all that is stored of one attachment.
type Entry struct {
	// Identity has only the digest and size while nothing has been read.
	attachment.Identity
	Record Record
	// Original says whether its bytes are stored.
	Original bool
	// Bytes is the room that it takes.
	Bytes int
	Used  time.Time

	figures []string // digests of the pictures inside it
}

// List returns what is stored of the attachment with an id, or with id "" of
// all the owner's attachments, last used first.
func (s *Service) List(ctx context.Context, owner, id string) ([]Entry, error) {
	prefix, ok := attachment.ParseID(id)
	if !ok && id != "" {
		return nil, fmt.Errorf("%q is not an attachment's id, which looks like %s0123456789ab", id, attachment.IDPrefix)
	}
	originals, originalsErr := s.store.List(ctx, originalsOf(owner), prefix)
	readings, readingsErr := s.store.List(ctx, readingsOf(owner), prefix)
	chunks, _ := s.store.List(ctx, chunksOf(owner), prefix) // they count only towards the size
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
			byDigest[digest] = &Entry{Identity: attachment.Identity{Digest: digest}}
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
	var reading Record // every kind of record says what it is of, and what is missing
	if json.Unmarshal(record.Value, &reading) != nil {
		return
	}
	switch {
	case strings.Contains(record.Name, figureInfix):
		if reading.Of.Digest != "" {
			e.figures = append(e.figures, reading.Of.Digest)
		}
		return
	case record.Name == e.Digest+readingSuffix:
		e.Record = reading
	case record.Name == e.Digest+textSuffix, record.Name == e.Digest+surveySuffix:
		e.Record = Record{Reading: reading.Reading}
	case record.Name == e.Digest+documentSuffix && reading.Missing == "":
		e.Record.Method, e.Record.By = attachment.ByConversion, converterName
	}
	if reading.Of.Digest == e.Digest {
		e.Identity = reading.Of
	}
}
