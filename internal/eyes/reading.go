package eyes

import (
	"context"
	"encoding/json"
	"time"

	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/wire"
)

// A Method says how a reading was made.
type Method string

// The methods. A Reading without one holds only the reason why there is none.
const (
	ByModel      Method = "model"
	ByOCR        Method = "ocr"
	ByTranscript Method = "transcript"
	ByConversion Method = "conversion"
)

// A Flaw is something wrong with a reading that is still worth having.
type Flaw string

// The flaws.
const (
	CutOff Flaw = "cut off"
	Looped Flaw = "looped"
	// Partial means that the file has pages or frames that the eye was not shown.
	Partial Flaw = "partial"
)

// A Reading is a second-hand account of an attachment, as it is stored.
type Reading struct {
	Of     Identity `json:"of"`
	Method Method   `json:"method,omitzero"`
	Text   string   `json:"text,omitzero"`
	// By is PROVIDER/MODEL, or the name of the OCR program.
	By string `json:"by,omitzero"`
	// Eye is the id of the target that made it.
	Eye    string         `json:"eye,omitzero"`
	Layout picture.Layout `json:"layout,omitzero"`
	Flaw   Flaw           `json:"flaw,omitzero"`
	// Unconfirmed counts the answers so far that nothing bore out. While it is not zero,
	// the reading is used but is not final.
	Unconfirmed int `json:"unconfirmed,omitzero"`
	// Direct marks OCR's reading for a call that had no eyes, outside any conversation.
	Direct bool `json:"direct,omitzero"`
	// Missing says why there is no reading.
	Missing Reason `json:"missing,omitzero"`

	At    time.Time     `json:"at"`
	Took  time.Duration `json:"took,omitzero"`
	Usage wire.Usage    `json:"usage,omitzero"`
	Cost  *float64      `json:"cost,omitzero"`

	// Fresh means that it was made for this request, not found in the store.
	Fresh bool `json:"-"`
}

// A reading is only ever replaced by one of a higher rank.
const (
	rankAbsent = iota - 1
	rankNote
	rankOCR
	rankFinal
)

func (r Reading) rank() int {
	switch {
	case r.Method == "" && r.Missing == "":
		return rankAbsent
	case r.Missing != "":
		return rankNote
	case r.Method == ByOCR || r.Unconfirmed > 0:
		return rankOCR
	}
	return rankFinal
}

func readingsOf(owner string) store.Space { return store.Space{Kind: store.Readings, Owner: owner} }

// stored returns the readings under some names. One by an eye that has since
// answered without a picture is dropped, since it was invented. So is a failure to decode,
// which format 1 kept for good.
func (r *Reader) stored(ctx context.Context, owner string, names ...string) []Reading {
	readings := make([]Reading, len(names))
	disproved := map[string]time.Time{} // by eye
	invented := func(reading *Reading) bool {
		at, asked := disproved[reading.Eye]
		if !asked && reading.Eye != "" {
			at = r.Oracle.Disproved(ctx, reading.Eye)
			disproved[reading.Eye] = at
		}
		return at.After(reading.At)
	}
	for i, record := range r.Store.Get(ctx, readingsOf(owner), names...) {
		if record.Value == nil {
			continue
		}
		reading := &readings[i]
		if json.Unmarshal(record.Value, reading) != nil || invented(reading) || reading.Missing != "" && reading.Missing != Unread {
			*reading = Reading{}
			_, _ = r.Store.Delete(ctx, readingsOf(owner), names[i]) // it is ignored until that works
		}
	}
	return readings
}

// saveReading stores a subject's reading, and returns the one that counts afterwards.
func (r *Reader) saveReading(ctx context.Context, job Job, how write, s subject, reading Reading) Reading {
	reading.Of, reading.At = s.items[0].Identity, r.Now()
	record := store.Record{Name: s.name, Value: encode(reading), Rank: reading.rank()}
	if !r.save(ctx, job, how, readingsOf(job.Owner), record, s.about()...) {
		return Reading{Missing: Forgotten}
	}
	if first := r.stored(ctx, job.Owner, s.name)[0]; first.rank() != rankAbsent {
		return first
	}
	return reading
}
