package prepare

import (
	"cmp"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/reading"
)

// An Outcome says what became of an attachment.
type Outcome struct {
	Of attachment.Identity
	// Path is its path or else its name.
	Path   string
	Fate   attachment.Fate
	Reason attachment.Reason
	// Cut means that the model got less of it than it would have, to fit its context window.
	Cut bool
	// Told is all the text that the model got for it.
	Told string
	// Since is the id of the earlier picture from which it was told as a difference, if any.
	Since string
	// By is its reader. Fresh, Took and Cost cover its figures' readings too.
	By    string
	Fresh bool
	Took  time.Duration
	Cost  *float64
	// OverLimit means that the daily limit kept a model from reading it, or one of its figures.
	OverLimit bool
}

// NewOutcome returns the outcome of an attachment that was told as a reading.
func NewOutcome(a *Attachment, r reading.Record, told string) Outcome {
	o := newOutcome(a, a.File.Identity, decision{form: asReading}, &r)
	o.Told = told
	o.add(&r)
	return o
}

func newOutcome(a *Attachment, of attachment.Identity, d decision, r *reading.Record) Outcome {
	of.Type.MediaType = cmp.Or(of.Type.MediaType, a.Part.MediaType)
	o := Outcome{Of: of, Path: cmp.Or(a.Path, a.Name), Fate: attachment.Inlined, Reason: d.why, By: r.By}
	switch {
	case d.form == asNote:
		o.Fate = attachment.Noted
	case d.form == asReading && r.Missing != "":
		o.Fate, o.Reason = attachment.Noted, r.Missing
	case d.form == asReading || d.form == asText:
		o.Fate = attachment.Described
	}
	return o
}

// noteCut says what a cut has taken, given the attachment's first output.
func (o *Outcome) noteCut(first *output, r *result) {
	allowed, text := first.of.allowed, first.of.text
	switch {
	case o.Reason == attachment.LeftOut:
	case o.Fate == attachment.Described && first.brief:
		o.Fate, o.Reason = attachment.Noted, attachment.CutToALine
	case o.Reason == attachment.Shrunk, o.Reason == attachment.NoRoom:
	case allowed.tokens > 0 && len(r.record.Whole()) > allowed.room():
		o.Reason = attachment.Shortened
	case allowed.tokens > 0 && text != nil && (text.Excerpt.Omitted != "" || text.Excerpt.Partial):
	case allowed.tokens > 0 && first.of.clip != nil && first.of.clip.Shown < first.of.clip.Found:
	default:
		return
	}
	o.Cut = true
}

func (o *Outcome) add(r *reading.Record) {
	o.Fresh, o.Took, o.Cost = o.Fresh || r.Fresh, o.Took+r.Took, reading.AddCost(o.Cost, r.Cost)
	o.OverLimit = o.OverLimit || r.OverLimit
}
