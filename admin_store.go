package lendeye

import (
	"context"
	"time"

	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/picture"
)

// Errors of the calls that take an attachment's id.
var (
	ErrUnknownID  = eyes.ErrUnknownID
	ErrNoOriginal = eyes.ErrNoOriginal
)

// Stored is what the store holds of one attachment.
type Stored struct {
	// Outcome has the bare reading as Told. Its Fate is Inlined if it was never read.
	Outcome
	// Original says whether its bytes are there.
	Original bool `json:"original"`
	// StoredBytes is the room that it all takes.
	StoredBytes int       `json:"stored_bytes"`
	Used        time.Time `json:"used"`
}

// Stored returns the attachment with an id, or with id "" all of them, last used
// first. Like the calls below, it sees only the context's owner's.
func (a Admin) Stored(ctx context.Context, id string) ([]Stored, error) {
	entries, err := a.e.reader.Shelf(ctx, Owner(ctx), id)
	stored := make([]Stored, len(entries))
	for i, entry := range entries {
		outcome := deliver.ReadingOutcome(deliver.File{Item: eyes.Item{Identity: entry.Identity}}, entry.Reading, entry.Reading.Text)
		if entry.Reading.Method == "" && entry.Reading.Missing == "" {
			outcome.Fate = Inlined
		}
		stored[i] = Stored{Outcome: outcome, Original: entry.Original, StoredBytes: entry.Bytes, Used: entry.Used}
	}
	return stored, err
}

// Preview returns a stored picture as a PNG or JPEG of a size that suits a page.
func (a Admin) Preview(ctx context.Context, id string) (mediaType string, data []byte, err error) {
	item, err := a.e.reader.Find(ctx, Owner(ctx), id)
	if err != nil {
		return "", nil, err
	}
	var p picture.Picture
	err = a.e.reader.WithFile(ctx, item, func(data []byte) (err error) {
		p, err = a.e.courier.Darkroom.Prepare(ctx, data)
		return err
	})
	return p.Format.MediaType(), p.Data, err
}

// Reread has a picture or sound read afresh. Conversations that hold it get the
// new reading from then on. The old one stays unless the new is as good a kind.
func (a Admin) Reread(ctx context.Context, id string) (Outcome, error) {
	j := a.e.job(ctx, a.e.current.Load().fleet)
	item, err := a.e.reader.Find(ctx, j.Owner, id)
	if err != nil {
		return Outcome{}, err
	}
	if kind := item.Type.Kind; kind != document.Picture && kind != document.Audio {
		return Outcome{}, invalid("only pictures and audio are read again: a document always converts the same way")
	}
	reading, err := a.e.reader.Reread(ctx, j, item)
	if err != nil {
		return Outcome{}, err
	}
	return deliver.ReadingOutcome(deliver.File{Item: item}, reading, eyes.Telling{Identity: item.Identity}.Reading(reading, false)), nil
}

// Forget deletes the readings and the original of the attachment with an id, or
// with id "" of all. It returns how many attachments that was.
func (a Admin) Forget(ctx context.Context, id string) (int, error) {
	n, err := a.e.reader.Forget(ctx, Owner(ctx), id)
	a.e.courier.Forget()
	return n, err
}

// Trim drops the copies of files that an idle engine can do without. It forces no collection.
func (a Admin) Trim() { a.e.store.Trim() }

// Owners returns everyone who has something in the store.
func (a Admin) Owners(ctx context.Context) ([]string, error) { return a.e.store.Owners(ctx) }
