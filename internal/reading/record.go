package reading

import (
	"cmp"
	"context"
	"time"

	json "github.com/go-json-experiment/json/v1" // as encoding/json, and twice as fast to decode

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/wire"
)

// A Record is a reading as it is stored, with who made it and what that took.
type Record struct {
	Of attachment.Identity `json:"of"`
	attachment.Reading
	// Version is that of the reader. Records of format 1 have version 0.
	Version int `json:"version,omitzero"`
	// Measures is the version of package measure that gave Measured, or 0.
	Measures int `json:"measures,omitzero"`
	// Eye is the id of the target that made it.
	Eye string `json:"eye,omitzero"`
	// Direct marks OCR's reading for a call that had no eyes, outside any conversation.
	Direct bool `json:"direct,omitzero"`
	// Asked means that the user had it read again, so that it is told even for a frame.
	Asked bool `json:"asked,omitzero"`
	// Displaced is the rank of a better reader's reading, if the user chose this one over it.
	// It keeps that rank, or the next turn would undo the choice.
	Displaced int `json:"displaced,omitzero"`

	At    time.Time     `json:"at"`
	Took  time.Duration `json:"took,omitzero"`
	Usage wire.Usage    `json:"usage,omitzero"`
	Cost  *float64      `json:"cost,omitzero"`

	// Fresh means that it was made for this request, not found in the store.
	Fresh bool `json:"-"`
	// OverLimit means that no model read it, since the daily limit is reached.
	OverLimit bool `json:"-"`
	// Certain holds the words that a local reader is sure of, to check an eye's answer by.
	Certain []string `json:"-"`
	// Scene is what the local reader measured. It is stored apart.
	Scene *measure.Scene `json:"-"`
	// Document is what a converter gives in place of Text. It is stored in chunks.
	Document *document.Document `json:"-"`
}

func missing(why attachment.Reason) Record { return Record{Reading: attachment.Reading{Missing: why}} }

// A reading gives way to one of a higher rank. Ranks are stored, so their values must stay.
const (
	rankAbsent = iota - 1
	rankNote
	rankOCR
	rankFinal
	rankProgram
	rankUser
)

func methodRank(m attachment.Method) int {
	switch m {
	case "":
		return rankAbsent
	case attachment.ByOCR:
		return rankOCR
	case attachment.ByProgram:
		return rankProgram
	case attachment.ByUser:
		return rankUser
	}
	return rankFinal
}

func (r Record) rank() int {
	switch {
	case r.Missing != "":
		return rankNote
	case r.Unconfirmed > 0:
		return rankOCR
	case r.Displaced > 0:
		return r.Displaced
	}
	return methodRank(r.Method)
}

// AddCost sums the costs that are known. It is nil if neither is.
func AddCost(a, b *float64) *float64 {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}

// Records are named by their attachment's digest and one of these, or begin with a prefix.
// Each ending differs from the start of all others, since records are deleted by prefix.
const (
	readingSuffix = "/reading"
	textSuffix    = "/text"
	// documentSuffix names a whole document in one record, as format 1 kept it.
	documentSuffix   = "/document"
	localSuffix      = "/local"
	sceneSuffix      = "/scene"
	surveySuffix     = "/video"
	changeSuffix     = "/change"
	figureInfix      = "/figure/"
	lookInfix        = "/look/"
	correctionSuffix = "/correction"
	urlPrefix        = "url/"
	severalPrefix    = "several/"
)

func readingsOf(owner string) store.Space  { return store.Space{Kind: store.Readings, Owner: owner} }
func chunksOf(owner string) store.Space    { return store.Space{Kind: store.Chunks, Owner: owner} }
func originalsOf(owner string) store.Space { return store.Space{Kind: store.Originals, Owner: owner} }

// stored returns the readings under some names. It drops one by an eye that has since
// answered without its picture, and a failure to decode, which format 1 kept for good.
func (s *Service) stored(ctx context.Context, owner string, names ...string) []Record {
	records := make([]Record, len(names))
	disproved := map[string]time.Time{} // by eye
	invented := func(r *Record) bool {
		at, asked := disproved[r.Eye]
		if !asked && r.Eye != "" {
			at = s.profiles.Disproved(ctx, r.Eye)
			disproved[r.Eye] = at
		}
		return at.After(r.At)
	}
	for i, raw := range s.store.Get(ctx, readingsOf(owner), names...) {
		if raw.Value == nil {
			continue
		}
		r := &records[i]
		if json.Unmarshal(raw.Value, r) != nil || invented(r) || r.Missing != "" && r.Missing != attachment.Unread {
			*r = Record{}
			_, _ = s.store.Delete(ctx, readingsOf(owner), names[i]) // it is ignored until that works
		}
	}
	return records
}

// saveReading stores a subject's reading, and returns the one that counts afterwards.
func (s *Service) saveReading(ctx context.Context, job Job, how mode, of Subject, r Record) Record {
	r.Of, r.At = of.Files[0].Identity, s.now()
	if !s.saveRecord(ctx, job, how, of, r) {
		return missing(attachment.Forgotten)
	}
	if first := s.stored(ctx, job.Owner, of.name)[0]; first.rank() != rankAbsent {
		return first
	}
	return r
}

func (s *Service) saveRecord(ctx context.Context, job Job, how mode, of Subject, r Record) (saved bool) {
	return s.save(ctx, job, how, readingsOf(job.Owner), store.Record{Name: of.name, Value: encode(r), Rank: r.rank()}, of.about()...)
}

// get decodes a record, and reports whether there is one that decodes.
func (s *Service) get(ctx context.Context, space store.Space, name string, into any) bool {
	return json.Unmarshal(s.store.Get(ctx, space, name)[0].Value, into) == nil
}

func encode(record any) []byte {
	value, _ := json.Marshal(record) // records are plain data
	return value
}
