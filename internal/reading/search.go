package reading

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/store"
)

// searchBatchBytes is about how much text a search holds at once.
const searchBatchBytes = 1 << 20

// A Match is a stored attachment in brief. The root package explains the fields.
type Match struct {
	ID, MediaType, By, Snippet string
	Added                      time.Time
}

// A Page is some of a search's matches. Next is the place of the last, if more follow.
type Page struct {
	Matches []Match
	Next    string
	Total   int
}

// An indexed attachment is known only by its records' names and times.
type indexed struct {
	digest string
	added  time.Time
	// text is the record that holds its text, or else says what it is. Its name may be empty.
	text   store.Record
	chunks []string
}

// textSuffixes name the records that may be an attachment's text. A later one is preferred.
var textSuffixes = []string{sceneSuffix, documentSuffix, surveySuffix, textSuffix, readingSuffix, correctionSuffix}

// place sorts the newest first, and does not change when others come or go.
func (x *indexed) place() string {
	return fmt.Sprintf("%016x%s", math.MaxInt64-x.added.UnixMilli(), x.digest)
}

// Search returns up to limit of an owner's attachments that hold all of some words, from after a place.
func (s *Service) Search(ctx context.Context, owner, words, after string, limit int) (Page, error) {
	all, err := s.index(ctx, owner)
	if err != nil {
		return Page{}, err
	}
	page, q := Page{Total: len(all)}, newQuery(words)
	start, found := slices.BinarySearchFunc(all, after, func(x *indexed, place string) int { return cmp.Compare(x.place(), place) })
	if found {
		start++
	}
	var last *indexed
	for left := all[start:]; len(left) > 0; {
		most := len(left)
		if len(q) == 0 {
			most = min(most, limit+1)
		}
		names := textNames(left[:most])
		records, err := s.store.Peek(ctx, readingsOf(owner), names...)
		if err != nil {
			return Page{}, err
		}
		for i, record := range records {
			m, ok, err := s.match(ctx, owner, left[i], record.Value, q)
			switch {
			case err != nil:
				return Page{}, err
			case ok && len(page.Matches) == limit:
				page.Next = last.place()
				return page, nil
			case ok:
				page.Matches, last = append(page.Matches, m), left[i]
			}
		}
		left = left[len(names):]
	}
	return page, nil
}

// textNames returns the names of the first few attachments' texts, and at least one.
func textNames(list []*indexed) (names []string) {
	const overhead = 2 << 10 // so that small records too come a few hundred at a time
	for room := searchBatchBytes; len(names) < len(list) && room > 0; {
		text := list[len(names)].text
		names, room = append(names, text.Name), room-text.Size-overhead
	}
	return names
}

// index returns an owner's attachments in the order of their places.
func (s *Service) index(ctx context.Context, owner string) (all []*indexed, _ error) {
	byDigest := map[string]*indexed{}
	for _, space := range []store.Space{originalsOf(owner), readingsOf(owner), chunksOf(owner)} {
		records, err := s.store.Index(ctx, space)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			digest, filed := filedUnder(r.Name)
			if !filed {
				continue
			}
			x := byDigest[digest]
			if x == nil {
				x = &indexed{digest: digest, added: r.Created}
				byDigest[digest], all = x, append(all, x)
			}
			x.add(space.Kind, r)
		}
	}
	slices.SortFunc(all, func(a, b *indexed) int { return cmp.Or(b.added.Compare(a.added), cmp.Compare(a.digest, b.digest)) })
	return all, nil
}

func (x *indexed) add(kind store.Kind, r store.Record) {
	if r.Created.Before(x.added) {
		x.added = r.Created
	}
	preference := func(name string) int { return slices.Index(textSuffixes, strings.TrimPrefix(name, x.digest)) }
	if kind == store.Chunks {
		x.chunks = append(x.chunks, r.Name)
	} else if preference(r.Name) > preference(x.text.Name) {
		x.text = r
	}
}

// A textRecord is what a search needs of any record in textSuffixes.
type textRecord struct {
	Of attachment.Identity `json:"of"`
	attachment.Reading
	First    document.Chunk `json:"first"`
	Document document.Chunk `json:"document"` // a whole document's sections are under the same key as a chunk's
}

// match reads a long document's further chunks only until it has found every word.
func (s *Service) match(ctx context.Context, owner string, x *indexed, value []byte, q query) (_ Match, ok bool, _ error) {
	var r textRecord
	_ = json.Unmarshal(value, &r) // one that was never read has no record
	m := Match{ID: attachment.Identity{Digest: x.digest}.ID(), MediaType: r.Of.Type.MediaType, By: r.By, Added: x.added}
	text := r.Whole() + chunkText(r.First) + chunkText(r.Document)
	q = q.without(m.ID + " " + m.MediaType)
	missing := q.without(text)
	for i := 0; i < len(x.chunks) && len(missing) > 0; i++ {
		records, err := s.store.Peek(ctx, chunksOf(owner), x.chunks[i])
		if err != nil {
			return m, false, err
		}
		var chunk document.Chunk
		_ = json.Unmarshal(records[0].Value, &chunk) // it may have just been evicted
		more := chunkText(chunk)
		if len(missing) == len(q) {
			text = more
		}
		missing = missing.without(more)
	}
	if len(missing) > 0 {
		return m, false, nil
	}
	m.Snippet = q.snippet(text)
	return m, true, nil
}

func chunkText(c document.Chunk) string {
	var text strings.Builder
	for _, section := range c.Sections {
		for _, block := range section.Blocks {
			text.WriteString(block.Text + "\n")
		}
	}
	return text.String()
}
