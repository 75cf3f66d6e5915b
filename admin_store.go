package lendeye

import (
	"context"
	"time"

	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/reading"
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
	// Read is when a picture's or a sound's reading was made.
	Read time.Time `json:"read,omitzero"`
	// Replaced is the reading that a correction stands in for, if there is one.
	Replaced *Outcome `json:"replaced,omitzero"`
	// Extract stands in for an empty Told, where one attachment was asked for. It is what local
	// OCR found in a picture, or the start of a document's text.
	Extract string `json:"extract,omitzero"`
	// Elements are those of its reading.
	Elements []Element `json:"elements,omitzero"`
	// Figures are the ids of the pictures and sounds that were taken out of a document or a video.
	Figures []string `json:"figures,omitzero"`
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
	if id != "" && err == nil && entries[0].Type.Kind == "" {
		if file, err := a.e.readings.Find(ctx, Owner(ctx), id); err == nil { // or else its type stays unknown
			entries[0].Identity = file.Identity
		}
	}
	stored := make([]Stored, len(entries))
	for i, entry := range entries {
		stored[i] = newStored(entry)
		if id != "" && stored[i].Told == "" {
			stored[i].Extract = entry.Extract
		}
	}
	return stored, err
}

func newStored(entry reading.Entry) Stored {
	s := Stored{
		Outcome: readingOutcome(entry.Identity, entry.Record, entry.Record.Whole()), Read: entry.Record.At,
		Original: entry.Original, StoredBytes: entry.Bytes, Used: entry.Used,
	}
	if entry.Record.Method == "" && entry.Record.Missing == "" {
		s.Fate = Inlined
	}
	if entry.Replaced.Method != "" {
		s.Replaced = new(readingOutcome(entry.Identity, entry.Replaced, entry.Replaced.Whole()))
	}
	for _, e := range entry.Record.Elements {
		s.Elements = append(s.Elements, Element(e))
	}
	for _, figure := range entry.Figures {
		s.Figures = append(s.Figures, figure.ID())
	}
	return s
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
