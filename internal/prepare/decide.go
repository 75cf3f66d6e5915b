package prepare

import (
	"cmp"
	"slices"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
)

// The most that lendeye inlines of one message's direct pictures.
const (
	messagePictures = 16
	messageBytes    = 16 << 20
)

// A form is the way in which something reaches the model.
type form uint8

const (
	asText    form = iota // a stretch of a document
	asFile                // a PDF, a sound or a reference, not looked into
	asPicture             // inlined
	asReading
	asNote
)

// A decision is a form, and why it is not the one in which the attachment came.
type decision struct {
	form form
	why  attachment.Reason
}

// A source says where the bytes of an inlined file or picture come from.
type source uint8

const (
	fromPart       source = iota // the attachment's own part stays
	fromFile                     // the same bytes, in a new part
	fromNormalised               // what expand made
	fromFitting                  // encoded afresh within limits
)

// An output is one thing that the model gets for an attachment. A document gives many, and
// anything else one.
type output struct {
	decision
	from *Attachment
	// of is the attachment's expansion, or a figure's.
	of *expansion
	// text is a stretch of a document, if hasText. With opening, the document's heading comes first.
	text             string
	hasText, opening bool
	// label is a figure's.
	label  string
	brief  bool
	source source
	limits picture.Limits
	// withReading sends a picture's reading along, for a target that may drop the picture.
	withReading bool
}

// id names the output in lessons.
func (o *output) id() string {
	if o.of.remote {
		return o.from.Part.referenceID()
	}
	return o.of.file.ID()
}

// picture returns what the picture would be sent as if it broke no limit.
func (o *output) picture() picture.Info {
	if o.of.normalised != nil {
		return o.of.normalised.Info
	}
	return o.of.file.Picture
}

// decide gives each attachment its fate. Later steps can only fall back from it: by [decision.unless]
// if the bytes cannot be had, and to a note if the reading cannot.
// Size is that of the request as it came.
func decide(attachments []Attachment, expansions []expansion, policy Policy, size int, tools func() wording.Tools) []output {
	outputs := make([]output, 0, len(attachments))
	for i := range attachments {
		a, e := &attachments[i], &expansions[i]
		own := policy.under(e.allowed)
		o := output{decision: route(a, e, own), from: a, of: e, brief: e.allowed.brief}
		if o.why == attachment.Refused && e.allowed.described && policy.cut.ForRoom {
			o.why = attachment.NoRoom
		}
		if o.form == asText {
			outputs = appendDocument(outputs, o, own)
		} else {
			outputs = append(outputs, o)
		}
	}
	for i := range outputs {
		o := &outputs[i]
		if o.form == asPicture && o.of.normalised != nil {
			o.decision = o.unless(o.of.normalised.trouble)
		}
		if !o.of.remote && (o.form == asPicture || !o.from.Part.Fixed) && !hasRegularPart(o, policy.Wire) {
			o.source = fromFile
		}
	}
	placePictures(outputs, &policy, size, tools)
	for i := range outputs { // a reading must not carry past a filter what it has refused
		if o := &outputs[i]; o.form == asReading && o.why != attachment.Blind && o.why != attachment.Deaf && policy.heard(o.from) {
			o.decision = decision{asNote, attachment.Flagged}
		}
	}
	return outputs
}

// route decides what it can of an attachment without regard to the pictures around it.
func route(a *Attachment, e *expansion, p *Policy) decision {
	f, kind := &e.file, e.file.Type.Kind
	switch {
	case e.allowed.folded:
		return decision{asNote, attachment.LeftOut}
	case p.withholds(a):
		return decision{asNote, attachment.Flagged}
	case p.keepsFixed(a) && !e.fetched && e.text == nil, e.remote && a.Part.Kind != wire.Picture:
		return decision{form: asFile}
	case e.remote && !p.sighted(): // the canary has found so since it was expanded
		return decision{asReading, attachment.Blind}
	case e.remote:
		return decision{form: asPicture}
	case kind == attachment.Picture:
		return routePicture(*f, p)
	case f.Trouble != "":
		return decision{asNote, f.Trouble}
	case a.Part.Kind == wire.Picture && f.Type.MediaType != "image/svg+xml" &&
		(kind == attachment.Other || kind == attachment.HTML || kind == attachment.Text):
		return decision{asNote, attachment.Corrupt}
	case a.Part.Kind == wire.Video && e.fetched && kind != attachment.Video && kind != attachment.Audio: // such as a player's page
		return decision{asNote, wording.NoVideoAtURL}
	case takesFile(a, e, p):
		return decision{form: asFile}
	case kind == attachment.Audio:
		return decision{asReading, attachment.Deaf}
	case p.converts(f.Type):
		return decision{asText, attachment.Converted}
	case kind == attachment.Video:
		return decision{asNote, wording.NoFFmpeg}
	}
	return decision{asNote, attachment.Unsupported(f.Type)}
}

// takesFile reports whether the target takes a file other than a picture as it is.
func takesFile(a *Attachment, e *expansion, p *Policy) bool {
	limits := p.Profile.EffectiveLimits()
	if p.refuses(e.file.ID()) || exceeds(e.filesUpTo, limits.MaxRequestBytes/10*9) {
		return false
	}
	switch e.file.Type.Kind {
	case attachment.PDF:
		return p.takesPDF() && !exceeds(e.file.Size, limits.MaxPDFBytes) && a.Pages.String() == ""
	case attachment.Text: // in this form the wire's vendor can cite from it
		return p.takesPDF() && p.Wire.Traits().PlainDocuments && !a.Part.Irregular && a.Part.MediaType == "text/plain"
	case attachment.Audio:
		return p.takesAudio(p.transcribes)
	}
	return e.file.Type.Kind == attachment.Video && p.takesVideo(&a.Part) && a.Times == nil
}

// routeFigure decides for a picture in a document, or a video's frame or sound.
func routeFigure(e *expansion, p *Policy) decision {
	if e.file.Type.Kind == attachment.Audio {
		return decision{asReading, attachment.Deaf}
	}
	return routePicture(e.file, p)
}

func routePicture(f attachment.File, p *Policy) decision {
	undecodableHere := f.Trouble == attachment.Undecodable && f.Picture.Width > 0 && p.sighted()
	switch {
	case f.Trouble != "" && !undecodableHere:
		return decision{asNote, f.Trouble}
	case p.Profile.Verdict == sight.Blind:
		return decision{asReading, attachment.Blind}
	case p.refuses(f.ID()):
		return decision{asReading, attachment.Refused}
	}
	return decision{form: asPicture}
}

// unless returns the decision to fall back on if the bytes to inline could not be had for some
// reason, which may be empty. A picture that is sound but cannot be sent is read.
func (d decision) unless(trouble attachment.Reason) decision {
	switch {
	case trouble == "":
		return d
	case d.form == asPicture && (trouble == attachment.Unfit || trouble == attachment.Unread):
		return decision{asReading, attachment.Unfit}
	}
	return decision{asNote, trouble}
}

// appendDocument adds the outputs of a document: its text, with its figures in place.
func appendDocument(outputs []output, o output, p *Policy) []output {
	text := o.of.text
	switch {
	case text == nil: // the target took it until the canary found otherwise, so a repair may follow
		o.decision = decision{form: asFile}
		return append(outputs, o)
	case text.Record.Missing != "":
		o.decision = decision{asNote, text.Record.Missing}
		return append(outputs, o)
	case o.of.clip != nil && o.of.clip.Found == 0:
		o.why = wording.VideoOnlySound
	case o.of.clip != nil:
		o.why = wording.VideoConverted
	case text.Excerpt.Omitted != "" || text.Excerpt.Partial:
		o.why = wording.ConvertedInPart(text.Unit, text.Excerpt.Shown, text.Excerpt.Total)
	}
	blocks, figures := text.Excerpt.Blocks, o.of.figures
	o.opening, o.brief = true, o.brief && len(blocks) > 0
	if len(blocks) > 0 && (o.brief || blocks[0].Figure == "") {
		o.text, blocks = blocks[0].Text, blocks[1:]
		o.hasText = true
	}
	outputs = append(outputs, o)
	if o.brief {
		return outputs
	}
	for _, b := range blocks {
		next := output{from: o.from, of: o.of, text: b.Text, hasText: true}
		if b.Figure != "" {
			next = output{from: o.from, of: &figures[0], label: cmp.Or(b.Text, wording.UnlabelledFigure)}
			next.decision, figures = routeFigure(&figures[0], p), figures[1:]
		}
		outputs = append(outputs, next)
	}
	return outputs
}

// hasRegularPart reports whether an output is its attachment's own part, and that says truly what it holds.
func hasRegularPart(o *output, w wire.Name) bool {
	part, t := &o.from.Part, o.of.file.Type
	switch {
	case o.label != "" || part.Irregular || part.isReference():
		return false
	case t.Kind == attachment.Picture || t.Kind == attachment.PDF:
		return claimed(part.Kind) == t.Kind && (part.MediaType == t.MediaType || w.Traits().UntypedPictures)
	case t.Kind == attachment.Video: // a part for documents would be refused
		return part.Kind == wire.Video
	}
	return true
}

// placePictures decides which of the pictures that could be inlined have room, and within what limits.
func placePictures(outputs []output, p *Policy, size int, tools func() wording.Tools) {
	if !slices.ContainsFunc(outputs, func(o output) bool { return o.form == asPicture }) {
		return
	}
	space := room{Limits: p.Profile.EffectiveLimits()}
	var candidates []candidate
	var pictures []*output
	growth := 0 // of the request so far, by what replaces its attachments
	for i := range outputs {
		o, part := &outputs[i], &outputs[i].from.Part
		growth += overhead(o, p, tools)
		if o.form == asPicture {
			candidates = append(candidates, candidate{info: o.picture(), message: part.Message, before: part.Offset + growth})
			pictures = append(pictures, o)
		}
		if o.form == asPicture && o.from.Direct {
			space.messageBytes, space.MaxPerMessage = messageBytes, min(cmp.Or(space.MaxPerMessage, messagePictures), messagePictures)
		}
		if i == len(outputs)-1 || outputs[i+1].from != o.from {
			growth -= part.Size
		}
	}
	space.others = size + growth
	for i, placed := range plan(candidates, space) {
		o := pictures[i]
		o.withReading = p.Profile.Verdict.MayDrop() && p.Effort > reading.StoredOnly
		fitted := attachment.Fitted
		if most := (picture.Limits{MaxPixels: o.of.allowed.pixels, MaxBytes: o.of.allowed.bytes}); !most.Allows(o.picture()) {
			placed.limits, fitted = placed.limits.Tighten(most), attachment.Shrunk
		}
		switch {
		case placed.crowdedOut:
			o.decision = decision{asReading, attachment.Crowded}
		case o.of.remote:
		case !placed.limits.Allows(o.picture()) || slices.Contains(p.Profile.Lessons.Redraw, o.id()):
			o.why, o.source, o.limits = fitted, fromFitting, placed.limits
			if n := o.of.normalised; n != nil {
				o.limits = o.limits.Tighten(picture.Limits{MaxSide: max(n.Width, n.Height, o.limits.MinSide)})
			}
		case o.of.normalised != nil:
			o.source = fromNormalised
		}
	}
}

// overhead estimates the bytes that an output takes, a picture's own apart.
func overhead(o *output, p *Policy, tools func() wording.Tools) int {
	const part = 512
	text := o.label
	switch {
	case o.form == asFile:
		return part + base64Size(o.of.file.Size)
	case o.form == asReading, o.form == asPicture && p.Profile.Verdict.MayDrop():
		return readingBytes
	case o.form == asText:
		text = documentText(o, describer(o, o.of.file, p, tools))
	}
	return part + len(text) + len(text)/8
}
