package prepare

import (
	"cmp"
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/wire"
)

// documentShare is the part of the context window that one document may fill. Those of one
// message share half of it.
const documentShare = 4

// An expansion is what an attachment, or a figure in one, turned out to hold.
type expansion struct {
	file attachment.File
	// A reference is remote until it has been fetched.
	remote, fetched bool
	// filesUpTo is the base64 of the request's files up to this one, pictures apart.
	filesUpTo int
	// normalised is set for a direct picture that may be inlined.
	normalised *encodedPicture
	// text is set for a document that was converted, and figures has one for each in its excerpt.
	text    *reading.Text
	figures []expansion
	allowed allowance
}

// hasPictures reports whether expanding brought a sound picture to light.
func (e expansion) hasPictures() bool {
	sound := func(e expansion) bool { return e.file.Type.Kind == attachment.Picture && e.file.Trouble == "" }
	return e.fetched && sound(e) || slices.ContainsFunc(e.figures, sound)
}

// expand does the slow work that decide needs: it fetches what the target will not, and
// converts what it does not take.
func (p *Preparer) expand(ctx context.Context, job reading.Job, attachments []Attachment, policy Policy) []expansion {
	documents := map[int]int{} // in each message
	for i := range attachments {
		if part := &attachments[i].Part; part.Kind == wire.Document {
			documents[part.Message]++
		}
	}
	expansions, files := make([]expansion, len(attachments)), 0
	var group errgroup.Group
	group.SetLimit(slowSteps)
	for i := range attachments {
		a, e := &attachments[i], &expansions[i]
		isPicture := a.File.Type.Kind == attachment.Picture
		if !isPicture {
			files += base64Size(a.File.Size)
		}
		*e = expansion{file: a.File, remote: a.Part.isReference(), filesUpTo: files, allowed: allowanceOf(policy.cut, i)}
		policy := policy.under(e.allowed)
		if e.allowed.folded || policy.withholds(a) || isPicture && !a.Direct || policy.keepsFixed(a) || e.remote && policy.takesReference(&a.Part) {
			continue
		}
		tokens := policy.window() / max(documentShare, 2*documents[a.Part.Message])
		if a.WholePages {
			tokens = math.MaxInt32
		}
		tokens = min(tokens, cmp.Or(e.allowed.room()/bytesPerToken, tokens))
		start := *e
		e.remote, e.file.Trouble = false, attachment.Failed // unless the step returns
		p.spawn(&group, func() { *e = p.expandOne(ctx, job, a, start, policy, tokens) })
	}
	_ = group.Wait() // the steps return no errors
	return expansions
}

func (p *Preparer) expandOne(ctx context.Context, job reading.Job, a *Attachment, e expansion, policy *Policy, tokens int) expansion {
	if e.remote {
		e.file, e.remote, e.fetched = p.resolve(ctx, job, a), false, true
		if e.file.Trouble == attachment.HeldElsewhere && slices.Contains(policy.Profile.Lessons.Refused, a.key()) {
			e.file.Trouble = attachment.Gone
		}
	}
	if e.file.Type.Kind == "" {
		e.file.Type.Kind = claimed(a.Part.Kind)
	}
	switch route(a, &e, policy).form {
	case asPicture:
		e.normalised = p.normaliseIfDirect(ctx, a, e.file)
	case asText:
		job.Effort = max(job.Effort, reading.LocalOnly) // a token count has to include the text
		e.text = new(p.readings.Excerpt(ctx, job, e.file, a.Pages, tokens))
		a.converted = a.converted || e.text.Record.Fresh
		e.text.Record.Fresh = a.converted
		for _, block := range e.text.Excerpt.Blocks {
			if block.Figure == "" || e.allowed.brief {
				continue
			}
			figure := expansion{file: p.readings.Figure(ctx, job, e.file, block.Figure), allowed: allowance{pixels: e.allowed.pixels}}
			if routePicture(figure.file, policy).form == asPicture {
				figure.normalised = p.normaliseIfDirect(ctx, a, figure.file)
			}
			e.figures = append(e.figures, figure)
		}
	}
	return e
}

func (p *Preparer) normaliseIfDirect(ctx context.Context, a *Attachment, f attachment.File) *encodedPicture {
	if !a.Direct {
		return nil
	}
	return new(p.normalise(ctx, f))
}

// resolve fetches a reference, once for a request. Paths and file: URLs are never read.
func (p *Preparer) resolve(ctx context.Context, job reading.Job, a *Attachment) attachment.File {
	switch {
	case a.Part.Kind == wire.Video:
		return attachment.Missing(attachment.Unsupported(attachment.Type{}))
	case !attachment.IsURL(a.Part.URL):
		if f, ok := p.readings.Uploaded(ctx, job, a.Part.FileID); ok {
			return f
		}
		return attachment.Missing(attachment.HeldElsewhere)
	case a.fetched == nil:
		a.fetched = new(p.readings.FetchAt(ctx, job, a.Part.URL, a.Part.Position))
	}
	return *a.fetched
}

// claimed returns the kind of file that a part's type stands for.
func claimed(kind wire.Kind) attachment.Kind {
	return [...]attachment.Kind{
		wire.Picture: attachment.Picture, wire.Document: attachment.PDF, wire.Audio: attachment.Audio, wire.Video: attachment.Video,
	}[kind]
}
