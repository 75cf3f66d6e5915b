package lendeye

import (
	"context"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/wording"
)

// Errors of the calls that take an attachment's id.
var (
	ErrUnknownID  = error(reading.ErrUnknownID)
	ErrNoOriginal = reading.ErrNoOriginal
)

// Stored is what the store holds of one attachment.
type Stored struct {
	// Outcome has the bare reading as Told. Its Fate is Inlined if it was never read.
	Outcome
	// Elements are those of its reading.
	Elements []Element `json:"elements,omitzero"`
	// Original says whether its bytes are there.
	Original bool `json:"original"`
	// StoredBytes is the room that it all takes.
	StoredBytes int       `json:"stored_bytes"`
	Used        time.Time `json:"used"`
}

// Stored returns the attachment with an id, or with id "" all of them, last used
// first. Like the calls below, it sees only the context's owner's.
func (a Admin) Stored(ctx context.Context, id string) ([]Stored, error) {
	entries, err := a.e.readings.List(ctx, Owner(ctx), id)
	stored := make([]Stored, len(entries))
	for i, entry := range entries {
		s := &stored[i]
		s.Outcome = readingOutcome(entry.Identity, entry.Record, entry.Record.Whole())
		s.Original, s.StoredBytes, s.Used = entry.Original, entry.Bytes, entry.Used
		if entry.Record.Method == "" && entry.Record.Missing == "" {
			s.Fate = Inlined
		}
		for _, e := range entry.Record.Elements {
			s.Elements = append(s.Elements, Element(e))
		}
	}
	return stored, err
}

// Preview returns a stored picture as a PNG or JPEG of a size that suits a page.
func (a Admin) Preview(ctx context.Context, id string) (mediaType string, data []byte, err error) {
	file, err := a.e.readings.Find(ctx, Owner(ctx), id)
	if err != nil {
		return "", nil, err
	}
	var p picture.Picture
	err = a.e.readings.WithFile(ctx, file, func(data []byte) (err error) {
		p, err = a.e.processor.Prepare(ctx, data)
		return err
	})
	return p.Format.MediaType(), p.Data, err
}

// Reread has a picture or sound read afresh. Conversations that hold it get the
// new reading from then on. The old one stays if only a lesser reader is available.
func (a Admin) Reread(ctx context.Context, id string) (Outcome, error) {
	ctx, job := a.e.directCall(ctx)
	file, err := a.e.readings.Find(ctx, job.Owner, id)
	if err != nil {
		return Outcome{}, err
	}
	if kind := file.Type.Kind; kind != attachment.Picture && kind != attachment.Audio {
		return Outcome{}, invalid("only pictures and audio are read again: a document always converts the same way")
	}
	record, err := a.e.readings.Reread(ctx, job, file)
	if err != nil {
		return Outcome{}, err
	}
	return readingOutcome(file.Identity, record, wording.File{Identity: file.Identity}.Reading(record.Reading, false)), nil
}

// Forget deletes the readings and the original of the attachment with an id, or
// with id "" of all. It returns how many attachments that was.
func (a Admin) Forget(ctx context.Context, id string) (int, error) {
	n, err := a.e.readings.Forget(ctx, Owner(ctx), id)
	a.e.preparer.Forget()
	return n, err
}

// Trim drops the copies of records that an idle engine can do without. It forces no collection.
func (a Admin) Trim() { a.e.store.Trim() }

// Owners returns everyone who has something in the store.
func (a Admin) Owners(ctx context.Context) ([]string, error) { return a.e.store.Owners(ctx) }
