package lendeye

import (
	"context"
	"errors"
	"image"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/wording"
)

// Describe returns what a blind model would be told of each file. A file named
// by its id gives its whole reading, and one with Pages all those pages.
func (e *Engine) Describe(ctx context.Context, files ...File) ([]Outcome, error) {
	ctx, job := e.directCall(ctx)
	opened, err := e.open(ctx, job, nil, files)
	if err != nil {
		return nil, err
	}
	for i := range opened {
		opened[i].WholePages = files[i].Pages != ""
	}
	return newOutcomes(e.prepare(ctx, job, opened, nil, sight.Blind, Tools{}).Outcomes), ctx.Err()
}

// A Question asks for a closer look.
type Question struct {
	// Files are looked at together, so that several pictures can be compared.
	Files []File
	// Text is the question. Empty asks for a full reading.
	Text string
	// Region is cut from each picture's original, upright pixels. Zero means all.
	Region image.Rectangle
	// Tools are those that the asking model has.
	Tools Tools
}

// Look has the eyes answer a question about some pictures. The answer is stored
// by picture, question and region, and is the first Outcome. Every file that is
// not a readable picture follows with an Outcome of its own, as from Describe.
// That of a document has the passages that match the question, with their places.
//
// With local OCR, the answer about a region has all that was measured there, and
// that about two pictures begins with their measured difference.
func (e *Engine) Look(ctx context.Context, q Question) ([]Outcome, error) {
	if len(q.Files) == 0 {
		return nil, invalid("there is nothing to look at: name at least one file")
	}
	if q.Region != (image.Rectangle{}) && q.Region.Empty() {
		return nil, invalid("the region's width and height must be above zero")
	}
	ctx, job := e.directCall(ctx)
	opened, err := e.open(ctx, job, nil, q.Files)
	if err != nil {
		return nil, err
	}
	q.Text = strings.TrimSpace(q.Text)
	var pictures, others []prepare.Attachment
	for _, a := range opened {
		a.WholeReading = true
		switch sound := a.File.Trouble == ""; {
		case sound && a.File.Type.Kind == attachment.Picture:
			pictures = append(pictures, a)
		case sound && !q.Region.Empty():
			return nil, invalid("a region can only be cut from a picture: for one inside a document, give the id printed beside it")
		default:
			a.Pages = a.Pages.Asking(q.Text)
			others = append(others, a)
		}
	}
	var outcomes []Outcome
	if len(pictures) > 0 {
		answer, err := e.lookAtPictures(ctx, job, q, pictures)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, answer)
	}
	for i, o := range newOutcomes(e.prepare(ctx, job, others, nil, sight.Blind, q.Tools).Outcomes) {
		switch {
		case o.Fate != Described || q.Text == "":
		case others[i].File.Type.Kind.Converts():
			o.Told = wording.Searched + "\n" + o.Told
		default:
			o.Told = wording.Unasked + "\n" + o.Told
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, ctx.Err()
}

// lookAtPictures asks the eyes, unless a measured difference says all that was asked.
func (e *Engine) lookAtPictures(ctx context.Context, job reading.Job, q Question, pictures []prepare.Attachment) (Outcome, error) {
	if len(pictures) != 2 || e.readings.OCR(job.Registry) == "" {
		return e.look(ctx, job, q, pictures)
	}
	c, err := e.readings.Compare(ctx, job, pictures[0].File, pictures[1].File)
	if err != nil {
		return e.look(ctx, job, q, pictures)
	}
	if !q.Region.Empty() {
		c.Changes = slices.DeleteFunc(c.Changes, func(change measure.Change) bool { return !change.Box.Overlaps(q.Region) })
	}
	told := comparisonText(pictures, c, q.Region)
	asksMore := q.Text != "" || c.Unexplained
	if !c.Large && (!asksMore || len(e.readings.Eyes(ctx, job)) == 0 && !e.readings.Takes(pictures[0].File.Type)) {
		return newOutcome(prepare.NewOutcome(&pictures[0], reading.Record{Reading: attachment.Reading{By: wording.Measurer}}, told)), nil
	}
	answer, err := e.look(ctx, job, q, pictures)
	answer.Told = told + "\n\n" + answer.Told
	return answer, err
}

func (e *Engine) look(ctx context.Context, job reading.Job, q Question, pictures []prepare.Attachment) (Outcome, error) {
	subject := reading.Subject{Question: q.Text, Region: q.Region}
	var identities []attachment.Identity
	for _, a := range pictures {
		subject.Files, identities = append(subject.Files, a.File), append(identities, a.File.Identity)
	}
	record, err := e.readings.Look(ctx, job, subject)
	if errors.Is(err, ErrNoOriginal) {
		return Outcome{}, err
	} else if err != nil {
		return Outcome{}, invalidError{err}
	}
	first := &pictures[0]
	file := wording.File{Identity: identities[0], Name: first.Name, Path: first.Path, Tools: wording.Tools(q.Tools), Whole: true}
	return newOutcome(prepare.NewOutcome(first, record, file.Answer(record.Reading, q.Text, q.Region, identities[1:]))), nil
}
