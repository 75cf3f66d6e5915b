package prepare

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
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
	// clip is set too if the document is a video, and inVideo for its figures.
	clip    *wording.Clip
	inVideo bool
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
		if part := &attachments[i].Part; part.Kind == wire.Document || part.Kind == wire.Video {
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
	if e.fetched || a.Direct { // the others were marked when they were found in the request
		p.readings.MarkLocal(ctx, job, e.file.Identity)
	}
	if e.file.Type.Kind == "" {
		e.file.Type.Kind = claimed(a.Part.Kind)
	}
	switch route(a, &e, policy).form {
	case asPicture:
		if a.Direct {
			e.normalised = new(p.normalise(ctx, e.file))
		}
	case asText:
		job.Effort = max(job.Effort, reading.LocalOnly) // a token count has to include the text
		if p.readings.Watches(e.file.Type) {
			text, clip := p.readings.Watch(ctx, job, e.file, a.Times, policy.framesIn(tokens))
			e.text, e.clip = &text, &clip
		} else {
			e.text = new(p.readings.Excerpt(ctx, job, e.file, a.Pages, tokens))
		}
		a.converted = a.converted || e.text.Record.Fresh
		e.text.Record.Fresh = a.converted
		if !e.allowed.brief {
			e.figures = p.expandFigures(ctx, job, a, &e, policy)
		}
	}
	return e
}

// expandFigures takes out the figures of a document's excerpt. A video's are taken out side by side,
// and normalised, since it was lendeye that made them.
func (p *Preparer) expandFigures(ctx context.Context, job reading.Job, a *Attachment, e *expansion, policy *Policy) []expansion {
	blocks := slices.DeleteFunc(slices.Clone(e.text.Excerpt.Blocks), func(b document.Block) bool { return b.Figure == "" })
	figures, inVideo := make([]expansion, len(blocks)), e.clip != nil
	var group errgroup.Group
	group.SetLimit(1)
	if inVideo {
		group.SetLimit(runtime.GOMAXPROCS(0))
	}
	for i, block := range blocks {
		figure := &figures[i]
		*figure = expansion{file: attachment.Missing(attachment.Failed), inVideo: inVideo, allowed: allowance{pixels: e.allowed.pixels, bytes: e.allowed.bytes}}
		p.spawn(&group, func() {
			figure.file = p.readings.Figure(ctx, job, e.file, block.Figure)
			if (a.Direct || inVideo) && routeFigure(figure, policy).form == asPicture {
				figure.normalised = new(p.normalise(ctx, figure.file))
			}
		})
	}
	_ = group.Wait() // the steps return no errors
	return figures
}

// resolve fetches a reference, once for a request. Paths and file: URLs are never read.
func (p *Preparer) resolve(ctx context.Context, job reading.Job, a *Attachment) attachment.File {
	anyVideo := attachment.Type{Kind: attachment.Video, MediaType: "video/mp4"}
	switch {
	case !attachment.IsURL(a.Part.URL):
		if f, ok := p.readings.Uploaded(ctx, job, a.Part.FileID); ok {
			return f
		}
		return attachment.Missing(attachment.HeldElsewhere)
	case a.Part.Kind == wire.Video && !p.readings.Takes(anyVideo) && !p.readings.Watches(anyVideo):
		return attachment.Missing(wording.NoFFmpeg)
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
