package prepare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
)

// Prepared is a request's attachments, ready for one target.
type Prepared struct {
	// Policy is the one that was followed, with the verdict as it was then known.
	Policy Policy
	// Edits and Outcomes have one entry for each attachment.
	Edits    []wire.Edit
	Outcomes []Outcome
	Contents Contents
}

// Changed reports whether any attachment goes otherwise than it came.
func (p Prepared) Changed() bool {
	return slices.ContainsFunc(p.Edits, func(e wire.Edit) bool { return e.Parts != nil || e.Move })
}

// Contents is what a request holds that a target could refuse.
type Contents struct {
	Files []InlinedFile
	// Text says that it holds text which lendeye put there.
	Text bool
	// Loads has one entry for each attachment. Talk estimates the tokens of all else, and Cut is the one that was followed.
	Loads []Load
	Talk  int
	Cut   sight.Cut
	// VideoInDoubt says that nothing is known of whether the target takes video.
	VideoInDoubt bool
}

// An InlinedFile is a file or a reference that is sent.
type InlinedFile struct {
	ID      string
	Kind    attachment.Kind
	Picture picture.Info
	Message int
	// Reference is the URL or the id that is sent in place of bytes.
	Reference string
	URL       bool
}

// write turns each attachment's outputs into parts. Its outcome is that of the first.
func write(outputs []output, results []result, policy Policy, tools func() wording.Tools) Prepared {
	out := Prepared{Policy: policy, Edits: make([]wire.Edit, 0, len(outputs)), Outcomes: make([]Outcome, 0, len(outputs))}
	out.Contents.Cut, out.Contents.Loads = policy.cut, make([]Load, 0, len(outputs))
	out.Contents.VideoInDoubt = policy.Profile.Video == catalog.Unknown
	for i := 0; i < len(outputs); {
		a := outputs[i].from
		load := Load{
			Key: a.key(), Conversation: a.Part.Conversation, Message: a.Part.Message, MessageSize: a.Part.MessageSize, Answered: policy.answered(a),
		}
		var edit wire.Edit
		var outcome Outcome
		var told []string
		for first := i; i < len(outputs) && outputs[i].from == a; i++ {
			o, r := &outputs[i], &results[i]
			d, record := o.unless(r.inline.trouble), &r.record
			if o.opening {
				record = &o.of.text.Record
			} else if r.like != nil && !r.toldWhole() {
				record = &reading.Record{Reading: attachment.Reading{By: wording.Measurer}, Fresh: r.like.Fresh}
			}
			if i == first {
				outcome = newOutcome(a, r.file.Identity, d, record)
				outcome.noteCut(o, r)
				if r.like != nil {
					outcome.Since = results[r.like.earlier].file.ID()
				}
			}
			outcome.add(record)
			if d.form == asFile || d.form == asPicture {
				edit.Parts, edit.Move = append(edit.Parts, mediaPart(o, r)), !a.Part.Fixed && policy.moves(a.Part.Place)
				out.Contents.Files = append(out.Contents.Files, inlined(o, r))
				load.add(o, r)
			}
			text := textFor(o, d, r, results, &policy, tools)
			if d.why == attachment.LeftOut && i > 0 {
				text = wording.AlsoLeftOut
			}
			if text != "" {
				edit.Parts, told = append(edit.Parts, wire.Part{Text: text}), append(told, text)
				out.Contents.Text = true
			}
		}
		if len(edit.Parts) == 1 && edit.Parts[0].Original {
			edit.Parts = nil
		}
		outcome.Told = strings.Join(told, "\n\n")
		if outcome.Reason != attachment.Flagged {
			load.Text = len(outcome.Told) / bytesPerToken
		}
		out.Contents.Loads = append(out.Contents.Loads, load)
		out.Edits, out.Outcomes = append(out.Edits, edit), append(out.Outcomes, outcome)
	}
	return out
}

func mediaPart(o *output, r *result) wire.Part {
	switch {
	case r.inline.base64 == nil:
		return wire.Part{Original: true}
	case o.form == asFile:
		return wire.Part{MediaType: r.file.Type.MediaType, Base64: r.inline.base64, Filename: o.from.Name}
	}
	return wire.Part{MediaType: r.inline.Format.MediaType(), Base64: r.inline.base64}
}

func inlined(o *output, r *result) InlinedFile {
	f := InlinedFile{ID: o.id(), Kind: r.file.Type.Kind, Picture: r.inline.Info, Message: o.from.Part.Message}
	if o.of.remote {
		f.Kind, f.Reference, f.URL = claimed(o.from.Part.Kind), cmp.Or(o.from.Part.URL, o.from.Part.FileID), o.from.Part.URL != ""
	}
	return f
}

// textFor returns the text that follows an output's file, or stands in for it.
func textFor(o *output, d decision, r *result, all []result, policy *Policy, tools func() wording.Tools) string {
	hasReading, ownPart := r.record.Method != "", r.inline.base64 == nil
	if d.form == asFile && !o.from.Direct || d.form == asPicture && ownPart && !hasReading {
		return ""
	}
	file := describer(o, r.file, policy, tools)
	if d.form == asPicture && !o.from.Direct && o.label == "" {
		file.Name = ""
	}
	var text string
	switch {
	case d.form == asText:
		return documentText(o, file)
	case d.form == asFile:
		return file.Label()
	case d.why == attachment.LeftOut:
		return file.LeftOut(policy.cut.Folded)
	case d.form == asNote:
		return file.Note(d.why)
	case r.record.Missing == attachment.Unread && policy.Effort == reading.StoredOnly && !o.brief:
		return file.Unmade()
	case r.like != nil:
		return likenessText(o, r, all[r.like.earlier].file.Identity, file)
	case hasReading && o.brief:
		text = file.Brief(r.record.Text)
	case hasReading || d.form == asReading:
		text = file.Reading(r.record.Reading, d.form == asPicture)
	}
	if d.form == asReading || ownPart {
		return text
	}
	return strings.Trim(file.Shown(r.inline.Info, r.inline.scale)+"\n"+text, "\n")
}

// toldWhole reports whether a picture with a likeness has its reading told too: at intervals, and
// when a model has seen what measuring could not explain.
func (r *result) toldWhole() bool {
	return r.record.Method != "" && (r.like.depth == 0 || r.record.Method != attachment.ByOCR)
}

func likenessText(o *output, r *result, earlier attachment.Identity, file wording.File) string {
	switch {
	case o.brief && r.like.Text != "":
		return file.Brief(r.like.Text)
	case r.toldWhole() && !o.brief:
		return file.Reading(r.record.Reading, false) + "\n" + file.AlsoSince(earlier, r.like.Text)
	}
	return file.Since(earlier, r.like.Text)
}

func documentText(o *output, file wording.File) string {
	if o.brief {
		return file.Brief(o.text)
	}
	var lines []string
	if t := o.of.text; o.opening && o.of.clip != nil {
		lines = append(lines, file.Video(*o.of.clip))
	} else if o.opening {
		e := t.Excerpt
		lines = append(lines, file.Document(wording.Excerpt{By: t.Record.By, Unit: t.Unit, Shown: e.Shown, Omitted: e.Omitted, Total: e.Total}))
	}
	if o.hasText {
		lines = append(lines, file.Fenced(strings.Trim(o.text, "\n")))
	}
	return strings.Join(lines, "\n")
}

func describer(o *output, f attachment.File, policy *Policy, tools func() wording.Tools) wording.File {
	a := o.from
	file := wording.File{
		Identity: f.Identity, Name: a.Name, Path: a.Path, Tools: tools(),
		Sighted: policy.sighted(), Direct: a.Direct, Whole: a.WholeReading, Room: o.of.allowed.room(),
	}
	if o.label != "" {
		file.Name, file.Path = o.label, ""
	}
	return file
}
