package prepare

import (
	"cmp"
	"slices"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/wire"
)

// A Policy is how a request is being put to one target: what is known of the target, and
// the repairs that are on trial.
type Policy struct {
	// Profile's lessons include those of Trial.
	Profile sight.Profile
	Wire    wire.Name
	Effort  reading.Effort
	// Resolved means that the target has had its chance to prove its sight.
	Resolved bool
	// Trial holds the lessons to remember if the target accepts.
	Trial sight.Lessons
	// DescribeAll sends no attachment at all.
	DescribeAll bool

	// These say what can be read here. Run sets them.
	transcribes bool
	converts    func(attachment.Type) bool
	// cut is the one among the lessons that holds for this request.
	cut sight.Cut
}

// under returns the policy for an attachment that is allowed only so much.
func (p *Policy) under(a allowance) *Policy {
	if !a.described {
		return p
	}
	narrow := *p
	narrow.DescribeAll = true
	return &narrow
}

// answered reports whether the conversation has gone on since an attachment came.
func (p *Policy) answered(a *Attachment) bool {
	return a.Part.Answered || slices.ContainsFunc(p.Profile.Lessons.Heard, func(h sight.Heard) bool {
		return h.Message == a.Part.Message && h.Size < a.Part.MessageSize && h.Key == a.key()
	})
}

// heard reports whether a filter has refused a message with an attachment.
func (p *Policy) heard(a *Attachment) bool {
	return slices.ContainsFunc(p.Profile.Lessons.Heard, func(h sight.Heard) bool { return h.Key == a.key() })
}

// withholds reports whether a filter has refused an attachment that is now history.
func (p *Policy) withholds(a *Attachment) bool {
	flagged := p.Profile.Lessons.Flagged
	return len(flagged) > 0 && slices.Contains(flagged, a.key()) && p.answered(a)
}

func (p *Policy) sighted() bool { return p.Profile.Verdict != sight.Blind && !p.DescribeAll }

func (p *Policy) refuses(id string) bool {
	return p.DescribeAll || slices.Contains(p.Profile.Lessons.Refused, id)
}

// needsVerdict reports whether an attachment is a picture or a video whose fate depends on the verdict.
func (p *Policy) needsVerdict(a Attachment) bool {
	if a.Part.Kind == wire.Video || a.File.Type.Kind == attachment.Video {
		return a.File.Trouble == "" && !a.Part.Fixed && (p.Profile.Video != catalog.Yes || !p.takesVideo(&a.Part))
	}
	if a.Part.isReference() {
		return a.Part.Kind == wire.Picture && !a.Part.Fixed && p.takesReference(&a.Part)
	}
	return a.File.Type.Kind == attachment.Picture && a.File.Trouble == "" && !a.Part.Fixed && !p.refuses(a.File.ID())
}

// takesPDF doubts in the other direction than pictures do: an endpoint that does not take
// PDFs may skip them without a word.
func (p *Policy) takesPDF() bool { return p.Profile.PDF == catalog.Yes && !p.Profile.Lessons.NoPDF }

// takesAudio gives an unknown target the sound only when the alternative is a note.
func (p *Policy) takesAudio(alternative bool) bool {
	known := p.Profile.Audio
	return !p.Profile.Lessons.NoAudio && (known == catalog.Yes || known == catalog.Unknown && !alternative)
}

// takesVideo doubts as pictures do, unless that means writing a part which few servers of the wire know.
func (p *Policy) takesVideo(part *Part) bool {
	isSafe := p.Profile.Video == catalog.Yes || part.Kind == wire.Video || !p.Wire.Traits().VideoIsExtension
	return isSafe && p.Profile.Video != catalog.No && !p.Profile.Lessons.NoVideo
}

// takesReference reports whether a URL or a file id can go on as it is. Only the provider
// can open a file id, so doubt sends it.
func (p *Policy) takesReference(part *Part) bool {
	fetchable := attachment.IsURL(part.URL)
	switch {
	case p.refuses(part.referenceID()) || part.URL != "" && p.Profile.EffectiveLimits().NoURLs:
		return false
	case part.Kind == wire.Picture:
		return p.sighted()
	case part.Kind == wire.Audio:
		return p.takesAudio(fetchable)
	case part.Kind == wire.Video:
		return p.takesVideo(part)
	}
	return p.takesPDF() || !fetchable && p.Profile.PDF == catalog.Unknown && !p.Profile.Lessons.NoPDF
}

// keepsFixed reports whether an attachment is the provider's own output and goes back as it is.
func (p *Policy) keepsFixed(a *Attachment) bool {
	return a.Part.Fixed && !p.refuses(cmp.Or(a.File.ID(), a.Part.referenceID())) && (p.sighted() || a.Part.Kind != wire.Picture)
}

// moves reports whether a file must leave its place for a user's message.
func (p *Policy) moves(from wire.Place) bool {
	return from != wire.InUser && (from != wire.InTool || !p.Profile.ToolPictures || p.Profile.Lessons.Move)
}

func (p *Policy) window() int { return cmp.Or(p.Profile.Window, sight.FallbackWindow) }
