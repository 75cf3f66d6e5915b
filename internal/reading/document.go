package reading

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
)

// Converter is the reader of documents.
type Converter struct{ Documents *document.Converter }

const converterName = "lendeye"

// Info implements [Reader].
func (c Converter) Info() Info {
	converts := func(t attachment.Type) bool { return t.Kind.Converts() }
	return Info{Name: converterName, Method: attachment.ByConversion, Version: c.Documents.Version(), Takes: converts}
}

// Read implements [Reader].
func (c Converter) Read(ctx context.Context, t *Task) (Record, error) {
	return t.ReadEach(ctx, func(data []byte) (r Record, err error) {
		r.Document, err = c.Documents.Convert(ctx, data, t.Type())
		return r, err
	})
}

// A conversion is a document's reading as it is stored. Chunks after the first are records of their own.
type conversion struct {
	Record
	Index document.Index `json:"index"`
	First document.Chunk `json:"first"`
}

// chunkName keeps the chunks of one conversion apart from those of the one that replaces it.
func (c conversion) chunkName(i int) string {
	return fmt.Sprintf("%s%s/%s/%d/%d", c.Of.Digest, textSuffix, c.By, c.Version, i)
}

// A pointer ties a figure's reference, or a URL, to the attachment that it gave.
type pointer struct {
	Of attachment.Identity `json:"of"`
	// At is when a URL was fetched, and Missing why it gave none.
	At      time.Time         `json:"at,omitzero"`
	Missing attachment.Reason `json:"missing,omitzero"`
}

// A Text is the part of a document that was asked for, unless its Record says what is missing.
type Text struct {
	Record  Record
	Unit    string
	Excerpt document.Excerpt
}

var errChunkGone = errors.New("a part of the document is no longer stored")

// Excerpt returns as much of some of a document's pages as fits in some tokens. The document
// is converted once and stored, and again when there is a better reader for it.
func (s *Service) Excerpt(ctx context.Context, job Job, f attachment.File, pages document.Pages, tokens int) Text {
	var c conversion
	var doc *document.Document
	chunk := func(i int) (chunk document.Chunk, _ error) {
		if i == 0 {
			return c.First, nil
		}
		if !s.get(ctx, chunksOf(job.Owner), c.chunkName(i), &chunk) {
			return chunk, errChunkGone
		}
		return chunk, nil
	}
	found := func() (usable, best bool) {
		c, doc = conversion{}, nil
		if s.get(ctx, readingsOf(job.Owner), f.Digest+textSuffix, &c) {
			doc, _ = c.Index.Load(pages, tokens, chunk) // without a chunk, it is converted again
		}
		return doc != nil, len(s.fixedReaders(f.Type, c.Record)) == 0
	}
	fresh, why := s.derive(ctx, job, f.Digest+textSuffix, f, found, s.convert)
	if why != "" {
		return Text{Record: missing(why)}
	}
	excerpt, err := doc.Excerpt(pages, tokens)
	if err != nil {
		return Text{Record: missing(attachment.ReasonFor(err, attachment.Unread))}
	}
	return Text{Record: Record{Reading: c.Reading, Fresh: fresh}, Unit: doc.Unit, Excerpt: excerpt}
}

// convert stores the text that the first reader to succeed makes of a document, unless format 1
// has it. It returns the errors of those before, so that they are not tried again at once.
func (s *Service) convert(ctx context.Context, job Job, f attachment.File) (failure error) {
	var old struct{ Document *document.Document }
	space := readingsOf(job.Owner)
	if s.get(ctx, space, f.Digest+documentSuffix, &old) && old.Document != nil && !s.get(ctx, space, f.Digest+textSuffix, new(conversion)) {
		r := Record{Reading: attachment.Reading{Method: attachment.ByConversion, By: converterName}, Document: old.Document}
		s.saveDocument(ctx, job, f.Identity, r)
		if job.Effort < WaitForBest || len(s.fixedReaders(f.Type, r)) == 0 {
			return nil
		}
	}
	for _, reader := range s.fixedReaders(f.Type, Record{}) {
		r, err := read(ctx, reader, &Task{Subject: Subject{Files: []attachment.File{f}}, service: s})
		if err == nil {
			s.saveDocument(ctx, job, f.Identity, r)
			break
		}
		failure = errors.Join(failure, err)
	}
	return failure
}

// saveDocument writes the last chunk first, so that the first ones are those that stay
// in memory while the store is away.
func (s *Service) saveDocument(ctx context.Context, job Job, of attachment.Identity, r Record) {
	if r.Document == nil {
		r.Document, r.Text = document.FromText(r.Text), ""
	}
	r.Of, r.At = of, s.now()
	index, chunks := r.Document.Split()
	c := conversion{r, index, chunks[0]}
	for i := len(chunks) - 1; i > 0; i-- {
		s.save(ctx, job, replace, chunksOf(job.Owner), store.Record{Name: c.chunkName(i), Value: encode(chunks[i])}, of)
	}
	s.save(ctx, job, replace, readingsOf(job.Owner), store.Record{Name: of.Digest + textSuffix, Value: encode(c), Rank: r.rank()}, of)
}

// Figure returns a picture inside a document: a rendered page or an embedded file. One that
// cannot be had has its Trouble set.
func (s *Service) Figure(ctx context.Context, job Job, of attachment.File, ref string) attachment.File {
	name := of.Digest + figureInfix + attachment.Digest([]byte(ref))
	var p pointer
	var made atomic.Pointer[[]byte]
	found := func() (usable, best bool) {
		p = pointer{}
		return s.get(ctx, readingsOf(job.Owner), name, &p) && p.Of.Digest != "", true
	}
	_, why := s.derive(ctx, job, name, of, found, func(ctx context.Context, job Job, of attachment.File) error {
		return s.WithFile(ctx, of, func(data []byte) error {
			data, err := s.takeOut(ctx, data, of.Type, ref)
			if err != nil {
				return err
			}
			figure := s.Identify(data, "").Identity
			if !s.KeepOriginal(ctx, job, figure, data, of.Identity) {
				made.Store(&data)
			}
			record := store.Record{Name: name, Value: encode(pointer{Of: figure}), Rank: rankFinal}
			s.save(ctx, job, replace, readingsOf(job.Owner), record, of.Identity)
			return nil
		})
	})
	s.markFigure(ctx, job, p.Of, of.Identity)
	f := s.FromStore(job.Owner, p.Of, func(ctx context.Context) ([]byte, error) {
		data, err := of.Load(ctx)
		if err != nil {
			return nil, err
		}
		return s.takeOut(ctx, data, of.Type, ref)
	})
	if data := made.Load(); data != nil {
		f.Load = attachment.Loaded(*data)
	}
	if why == attachment.Unread || why == attachment.Failed || why == attachment.Forgotten {
		f.Trouble = why
	}
	if of.Type.Kind == attachment.Video {
		f.Type.Kind, f.Trouble = kindInVideo(ref), why
	} else if !isPicture(f.Type) {
		f.Type.Kind, f.Trouble = attachment.Picture, cmp.Or(f.Trouble, attachment.Undecodable)
	}
	return f
}

// derive has produce store something that is made from a file, once for all who ask, unless the best
// is found in the store. It says why if nothing usable is found by the deadline.
func (s *Service) derive(ctx context.Context, job Job, name string, from attachment.File,
	found func() (usable, best bool), produce func(context.Context, Job, attachment.File) error,
) (fresh bool, why attachment.Reason) {
	usable, best := found()
	if (!usable || !best) && job.Effort > StoredOnly && s.failure(job.Owner, name) == "" {
		lent := s.lend(ctx, job, from)
		defer lent.recall(ctx)
		done, ours := s.share(ctx, job, name, []attachment.Identity{lent.of}, func(ctx context.Context, _ func()) {
			defer lent.finish()
			s.fail(ctx, job.Owner, name, lent.of, task.Guard(func() error { return produce(ctx, job, lent.file()) }))
		})
		if !ours {
			lent.finish()
		}
		if !usable || job.Effort == WaitForBest {
			task.Await(ctx, done, job.Deadline)
			usable, _ = found()
			fresh = ours
		}
	}
	switch {
	case usable:
		return fresh, ""
	case s.forgotten(ctx, job, from.Identity):
		return false, attachment.Forgotten
	}
	return false, cmp.Or(s.failure(job.Owner, name), attachment.Unread)
}
