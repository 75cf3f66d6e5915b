package lendeye

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/wording"
)

// ByUser is the By of a correction.
const ByUser = string(attachment.ByUser)

// MaxCorrectionBytes is the most bytes that a correction may have.
const MaxCorrectionBytes = 256 << 10

// Correct puts the user's own text in the place of a picture's or a sound's reading, measurements
// included. Every process on the store tells that text from then on, as the user's, and no reader
// replaces it. The Outcome has what a blind model is told.
func (a Admin) Correct(ctx context.Context, id, text string) (Outcome, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return Outcome{}, invalid("the correction is empty")
	case len(text) > MaxCorrectionBytes:
		return Outcome{}, invalid("the correction is too long: it may have up to %d KiB", MaxCorrectionBytes>>10)
	case !utf8.ValidString(text):
		return Outcome{}, invalid("the correction is not valid UTF-8")
	}
	ctx, job, file, err := a.findReadable(ctx, id)
	if err != nil {
		return Outcome{}, err
	}
	record, err := a.e.readings.Correct(ctx, job, file, text)
	if err != nil {
		return Outcome{}, err
	}
	return toldOutcome(file, record), nil
}

// Uncorrect deletes an attachment's correction, if it has one. Conversations get what they got before it.
func (a Admin) Uncorrect(ctx context.Context, id string) error {
	ctx, job, file, err := a.findReadable(ctx, id)
	if err != nil {
		return err
	}
	return a.e.readings.Uncorrect(ctx, job.Owner, file)
}

// ReaderNames names all who could read a stored picture or sound, in the order in which a turn tries
// them. An eye that has just failed is among them.
func (a Admin) ReaderNames(ctx context.Context, id string) ([]string, error) {
	ctx, job, file, err := a.findReadable(ctx, id)
	if err != nil {
		return nil, err
	}
	return a.e.readings.ReaderNames(ctx, job, file), nil
}

// Reread has a picture or sound read afresh. Conversations that hold it get the new reading from
// then on, unless it has a correction. The old one stays if only a lesser reader is available.
func (a Admin) Reread(ctx context.Context, id string) (Outcome, error) {
	return a.reread(ctx, id, a.e.readings.Reread)
}

// RereadWith is Reread by one of [Admin.ReaderNames], even a lesser one. An error is a [*Failure]
// if a provider answered.
func (a Admin) RereadWith(ctx context.Context, id, reader string) (Outcome, error) {
	if reader == "" {
		return Outcome{}, invalid("no reader is named")
	}
	return a.reread(ctx, id, func(ctx context.Context, job reading.Job, file attachment.File) (reading.Record, error) {
		return a.e.readings.RereadWith(ctx, job, file, reader)
	})
}

func (a Admin) reread(ctx context.Context, id string, read func(context.Context, reading.Job, attachment.File) (reading.Record, error)) (Outcome, error) {
	ctx, job, file, err := a.findReadable(ctx, id)
	if err != nil {
		return Outcome{}, err
	}
	record, err := read(ctx, job, file)
	if err != nil {
		return Outcome{}, publicError(err)
	}
	return toldOutcome(file, record), nil
}

// An EyeStatus is a model that reads pictures, or was named to.
type EyeStatus struct {
	Eye string `json:"eye"`
	// Cause and Fix are empty unless it is passed over, or its last reading failed.
	Cause string `json:"cause,omitzero"`
	Fix   string `json:"fix,omitzero"`
}

// EyeStatuses returns the eyes of a call with this context. It asks no endpoint.
func (a Admin) EyeStatuses(ctx context.Context) (statuses []EyeStatus) {
	_, job := a.e.directCall(ctx)
	for _, s := range a.e.readings.EyeStatuses(job) {
		statuses = append(statuses, EyeStatus(s))
	}
	return statuses
}

// findReadable begins a call about a stored picture or sound.
func (a Admin) findReadable(ctx context.Context, id string) (context.Context, reading.Job, attachment.File, error) {
	ctx, job := a.e.directCall(ctx)
	if !attachment.IsID(id) {
		return ctx, job, attachment.File{}, invalid("%q is not an attachment's id", id)
	}
	file, err := a.e.readings.Find(ctx, job.Owner, id)
	if kind := file.Type.Kind; err == nil && kind != attachment.Picture && kind != attachment.Audio {
		err = invalid("only a picture or a sound is corrected or read again: for one inside a document, give the id printed beside it")
	}
	return ctx, job, file, err
}

func toldOutcome(file attachment.File, r reading.Record) Outcome {
	return readingOutcome(file.Identity, r, wording.File{Identity: file.Identity}.Reading(r.Reading, false))
}
