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
	// Record is the reading that counts. If that is a correction, Replaced is the one behind it.
	Record, Replaced Record
	// Extract is what OCR found when a picture was measured, or the start of a document's text.
	Extract string
	// Original says whether its bytes are stored.
	Original bool
	// Bytes is the room that it takes.
	Bytes int
	Used  time.Time

	// Figures are the pictures and sounds that were taken out of it, in the order in which that was done.
	Figures []attachment.Identity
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
	slices.SortStableFunc(readings, func(a, b store.Record) int { return a.Created.Compare(b.Created) })
	byDigest := map[string]*Entry{}
	for _, record := range slices.Concat(originals, readings, chunks) {
		digest, filed := filedUnder(record.Name)
		if !filed {
			continue
		}
		if byDigest[digest] == nil {
			byDigest[digest] = &Entry{Identity: attachment.Identity{Digest: digest}}
		}
		byDigest[digest].add(record)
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

// filedUnder returns the digest of the one attachment that a record belongs to, if there is one.
func filedUnder(name string) (digest string, ok bool) {
	digest, _, _ = strings.Cut(name, "/")
	return digest, !strings.HasPrefix(name, urlPrefix) && !strings.HasPrefix(name, severalPrefix)
}

func (e *Entry) add(record store.Record) {
	e.Bytes += record.Size
	if record.Used.After(e.Used) {
		e.Used = record.Used
	}
	if record.Name == e.Digest {
		e.Original, e.Size = true, record.Size
		return
	}
	var c conversion // every kind of record says what it is of, and what is missing
	if json.Unmarshal(record.Value, &c) != nil {
		return
	}
	reading := c.Record
	switch {
	case strings.Contains(record.Name, figureInfix):
		if reading.Of.Digest != "" {
			e.Figures = append(e.Figures, reading.Of)
		}
		return
	case record.Name == e.Digest+correctionSuffix:
		e.Record, e.Replaced = reading, e.Record
	case record.Name == e.Digest+sceneSuffix:
		e.Extract = reading.Text
	case record.Name == e.Digest+readingSuffix && e.Record.Method == attachment.ByUser:
		e.Replaced = reading
	case record.Name == e.Digest+readingSuffix:
		e.Record = reading
	case record.Name == e.Digest+textSuffix, record.Name == e.Digest+surveySuffix:
		e.Record, e.Extract = Record{Reading: reading.Reading}, chunkText(c.First)
		if len(c.Index.Chunks) > 1 {
			e.Extract += "…"
		}
	case record.Name == e.Digest+documentSuffix && reading.Missing == "":
		e.Record.Method, e.Record.By = attachment.ByConversion, converterName
	}
	if reading.Of.Digest == e.Digest {
		e.Identity = reading.Of
	}
}

// Cover returns the picture that stands for an attachment in a list: itself, or its first figure.
// Loading it does not count as a use.
func (s *Service) Cover(ctx context.Context, owner, id string) (attachment.File, error) {
	if id == "" {
		return attachment.File{}, ErrUnknownID
	}
	entries, err := s.List(ctx, owner, id)
	if err != nil {
		return attachment.File{}, err
	}
	of := entries[0].Identity
	if i := slices.IndexFunc(entries[0].Figures, func(f attachment.Identity) bool { return isPicture(f.Type) }); i >= 0 {
		of = entries[0].Figures[i]
	}
	if of.Type.Kind != "" && !isPicture(of.Type) {
		return attachment.File{}, fmt.Errorf("%s holds no picture", id)
	}
	return attachment.File{Identity: of, Load: func(ctx context.Context) ([]byte, error) {
		records, err := s.store.Peek(ctx, originalsOf(owner), of.Digest)
		if err != nil || records[0].Value == nil {
			return nil, cmp.Or(err, ErrNoOriginal)
		}
		return records[0].Value, nil
	}}, nil
}
