package deliver

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/wire"
)

// A form is the way in which a piece reaches the model.
type form uint8

const (
	asText    form = iota // a stretch of a document
	asFile                // a PDF, a sound or a reference, not looked into
	asPicture             // inlined, if the plan finds room
	asReading
	asNote
)

// A piece is one thing that the model gets for an attachment. A document gives
// many, and anything else one.
type piece struct {
	form form
	item eyes.Item
	// text is a stretch's text, or a figure's label.
	text string
	// why is the reason for a note, or why a picture was not inlined.
	why eyes.Reason
	// remote marks a reference that has not been fetched.
	remote bool
	// shown is the picture to send. Its base64 is nil while that is the
	// attachment's own part.
	shown   rendition
	reading eyes.Reading
}

const (
	whyBlind   eyes.Reason = "the model cannot see"
	whyRefused eyes.Reason = "the endpoint refused it"
	whyCrowded eyes.Reason = "the request has no room for more pictures"
	whyDeaf    eyes.Reason = "the model does not take audio"
)

func note(item eyes.Item, why eyes.Reason) []piece {
	return []piece{{form: asNote, item: item, why: why}}
}

// expand returns the pieces for a slot. FileBytes is the base64 of the files up
// to and including it.
func (r *rendering) expand(ctx context.Context, s *slot, fileBytes int) []piece {
	item := s.item
	if s.Fixed && !r.refuses(cmp.Or(item.ID(), s.key())) && (r.sighted() || s.Kind != wire.Picture) {
		return []piece{{form: asFile, item: item, remote: s.reference()}}
	}
	if s.reference() {
		if r.takesReference(s) {
			if s.Kind == wire.Picture {
				return []piece{{form: asPicture, remote: true}}
			}
			return []piece{{form: asFile, remote: true}}
		}
		item = r.resolve(ctx, s)
	}
	if item.Type.Kind == "" && !s.own {
		item.Type.Kind = claimed(s.Kind)
	}
	limits := r.limits()
	roomy := !r.refuses(item.ID()) && !exceeds(fileBytes, limits.MaxRequestBytes/10*9)
	switch kind := item.Type.Kind; {
	case kind == document.Picture:
		return []piece{r.picture(item)}
	case item.Trouble != "":
		return note(item, item.Trouble)
	case !s.own && s.Kind == wire.Picture && (kind == document.Other || kind == document.HTML || kind == document.Text) && item.Type.MediaType != "image/svg+xml":
		return note(item, eyes.Corrupt)
	case kind == document.PDF && r.takesPDF() && roomy && !exceeds(item.Size, limits.MaxPDFBytes) && s.Pages.String() == "",
		kind == document.Text && r.takesPDF() && roomy && r.plainDocument(s),
		kind == document.Audio && r.takesAudio(r.job.Fleet.Settings.Eyes.Transcriber != "") && roomy,
		kind == document.Video && r.Video == catalog.Yes && roomy && !s.own:
		return []piece{{form: asFile, item: item}}
	case kind.Converts():
		return r.document(ctx, s, item)
	case kind == document.Audio:
		return []piece{{form: asReading, item: item, why: whyDeaf}}
	}
	return note(item, eyes.Unsupported(item.Type))
}

// plainDocument reports whether a slot is text in the form in which its wire's
// vendor takes it, and can cite from it.
func (r *rendering) plainDocument(s *slot) bool {
	return !s.own && !s.Irregular && s.MediaType == "text/plain" && (r.wire == wire.Messages || r.wire == wire.Gemini)
}

// takesReference reports whether a URL or a file id can go on as it is. Only
// the provider can open a file id, so doubt sends it.
func (r *rendering) takesReference(s *slot) bool {
	switch {
	case r.refuses(s.key()) || s.URL != "" && r.limits().NoURLs:
		return false
	case s.Kind == wire.Picture:
		return r.sighted()
	case s.Kind == wire.Audio:
		return r.takesAudio(s.fetchable())
	case s.Kind == wire.Video:
		return r.Video == catalog.Yes
	}
	return r.takesPDF() || !s.fetchable() && r.PDF == catalog.Unknown && !r.Lessons.NoPDF
}

// resolve fetches a reference, once for a request. Paths and file: URLs are never read.
func (r *rendering) resolve(ctx context.Context, s *slot) eyes.Item {
	why := eyes.HeldElsewhere
	if s.Kind == wire.Video {
		why = eyes.Unsupported(document.Type{})
	} else if s.fetchable() {
		if s.fetched == nil {
			s.fetched = new(r.Reader.FetchAt(ctx, r.job, s.URL, s.position))
		}
		return *s.fetched
	}
	return eyes.Item{Identity: eyes.Identity{Trouble: why}}
}

func (r *rendering) picture(item eyes.Item) piece {
	p := piece{form: asPicture, item: item, shown: rendition{Info: item.Picture, scale: 1}}
	undecodableHere := item.Trouble == eyes.Undecodable && item.Picture.Width > 0 && r.sighted()
	switch {
	case item.Trouble != "" && !undecodableHere:
		p.form, p.why = asNote, item.Trouble
	case r.Verdict == sight.Blind:
		p.form, p.why = asReading, whyBlind
	case r.refuses(item.ID()):
		p.form, p.why = asReading, whyRefused
	}
	return p
}

// document returns a document's text in its fence, with its figures in place.
func (r *rendering) document(ctx context.Context, s *slot, item eyes.Item) []piece {
	budget := r.window() / max(documentShare, 2*r.documents[s.Message])
	if s.Unbudgeted {
		budget = math.MaxInt32
	}
	doc, fresh, missing := r.Reader.Convert(ctx, r.job, item, s.Pages, budget)
	s.converted = s.converted || fresh
	if missing != "" {
		return note(item, missing)
	}
	excerpt, err := doc.Excerpt(s.Pages, budget)
	if err != nil {
		return note(item, eyes.Reason(err.Error()))
	}
	tell := r.telling(s, item)
	head := piece{form: asText, item: item, reading: eyes.Reading{By: eyes.ConverterName, Fresh: s.converted}}
	if head.why = "converted to text"; excerpt.Omitted != "" || excerpt.Partial {
		head.why += eyes.Reason(fmt.Sprintf(", and cut to fit the window after %s %s of %d", doc.Unit, excerpt.Shown, excerpt.Total))
	}
	if r.brief && s.Message < r.newest && len(excerpt.Blocks) > 0 {
		head.text = tell.Brief(excerpt.Blocks[0].Text)
		return []piece{head}
	}

	var pieces []piece
	head.text = tell.Document(doc.Unit, excerpt)
	flush := func() {
		if head.text = strings.TrimPrefix(head.text, "\n"); head.text != "" {
			pieces = append(pieces, head)
		}
		head = piece{form: asText}
	}
	for _, block := range excerpt.Blocks {
		if block.Figure == "" {
			head.text += "\n" + tell.Fenced(strings.Trim(block.Text, "\n"))
			continue
		}
		flush()
		figure := r.picture(r.Reader.Figure(ctx, r.job, item, block.Figure))
		figure.text = cmp.Or(block.Text, "a picture in the document")
		pieces = append(pieces, figure)
	}
	flush()
	return pieces
}
