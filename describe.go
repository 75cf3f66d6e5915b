package lendeye

import (
	"context"
	"image"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/eyes"
)

// Describe returns what a blind model would be told of each file. A file named
// by its id gives its whole reading, and one with Pages all those pages.
func (e *Engine) Describe(ctx context.Context, files ...File) ([]Outcome, error) {
	j := e.job(ctx, e.current.Load().fleet)
	opened, err := e.open(ctx, j, nil, files)
	if err != nil {
		return nil, err
	}
	for i := range opened {
		opened[i].Unbudgeted = files[i].Pages != ""
	}
	_, outcomes := e.courier.Prepare(ctx, j, deliver.Audience{Blind: true}, opened...)
	return outcomes, ctx.Err()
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
func (e *Engine) Look(ctx context.Context, q Question) ([]Outcome, error) {
	if len(q.Files) == 0 {
		return nil, invalid("there is nothing to look at: name at least one file")
	}
	if q.Region != (image.Rectangle{}) && q.Region.Empty() {
		return nil, invalid("the region's width and height must be above zero")
	}
	j := e.job(ctx, e.current.Load().fleet)
	opened, err := e.open(ctx, j, nil, q.Files)
	if err != nil {
		return nil, err
	}
	isPicture := func(f deliver.File) bool { return f.Type.Kind == document.Picture && f.Trouble == "" }
	var pictures, others []deliver.File
	for _, f := range opened {
		if f.WholeReading = true; isPicture(f) {
			pictures = append(pictures, f)
		} else {
			others = append(others, f)
		}
	}
	if !q.Region.Empty() && slices.ContainsFunc(others, func(f deliver.File) bool { return f.Trouble == "" }) {
		return nil, invalid("a region can only be cut from a picture: for one inside a document, give the id printed beside it")
	}
	var answer []Outcome
	if len(pictures) > 0 {
		q.Text = strings.TrimSpace(q.Text)
		outcome, err := e.look(ctx, j, q, pictures)
		if err != nil {
			return nil, err
		}
		answer = append(answer, outcome)
	}
	_, rest := e.courier.Prepare(ctx, j, deliver.Audience{Blind: true, Tools: q.Tools}, others...)
	for i := range rest {
		if rest[i].Fate == Described && strings.TrimSpace(q.Text) != "" {
			rest[i].Told = eyes.Unasked + "\n" + rest[i].Told
		}
	}
	return append(answer, rest...), ctx.Err()
}

func (e *Engine) look(ctx context.Context, j eyes.Job, q Question, pictures []deliver.File) (Outcome, error) {
	var items []eyes.Item
	var identities []eyes.Identity
	for _, f := range pictures {
		items, identities = append(items, f.Item), append(identities, f.Identity)
	}
	reading, err := e.reader.Look(ctx, j, items, q.Text, q.Region)
	if err != nil {
		return Outcome{}, invalidError{err}
	}
	first := pictures[0]
	tell := eyes.Telling{Identity: first.Identity, Name: first.Name, Path: first.Path, Tools: q.Tools, Whole: true}
	return deliver.ReadingOutcome(first, reading, tell.Answer(reading, q.Text, q.Region, identities[1:])), nil
}
