package sight

import (
	"context"
	"reflect"
	"slices"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// Lessons are the repairs that made a target accept a request. Applying them
// from the start lets the next turn succeed at once.
type Lessons struct {
	Subject
	Limits catalog.Limits `json:"limits,omitzero"`
	// Move says that pictures must leave tool results.
	Move bool `json:"move,omitzero"`
	// Flatten says that text must be sent as strings, not as lists of parts.
	Flatten bool `json:"flatten,omitzero"`
	NoPDF   bool `json:"no_pdf,omitzero"`
	NoAudio bool `json:"no_audio,omitzero"`
	NoVideo bool `json:"no_video,omitzero"`
	// Redraw lists, by id, pictures that pass only when encoded afresh.
	Redraw []string `json:"redraw,omitzero"`
	// Refused lists, by id, attachments that do not pass in any form.
	Refused []string `json:"refused,omitzero"`
	// Flagged lists those that a filter refused. Heard lists those whose refusal went to the user.
	Flagged []string `json:"flagged,omitzero"`
	Heard   []Heard  `json:"heard,omitzero"`
	// Lifted lists, by fingerprint, the files in texts that have to be treated as attachments.
	Lifted []uint64  `json:"lifted,omitzero"`
	Tidy   wire.Tidy `json:"tidy,omitzero"`
	Cuts   []Cut     `json:"cuts,omitzero"`
	// StaleThinking marks thinking blocks that, with all before them, were
	// signed over a prefix that has since changed.
	StaleThinking []uint64 `json:"stale_thinking,omitzero"`
	// Translation says how requests from another wire have to be written.
	Translation translate.Lessons `json:"translation,omitzero"`
}

// Heard is an attachment in a message of some size. Clients add the user's next words to a message that got no answer.
type Heard struct {
	Key     string `json:"key"`
	Message int    `json:"message"`
	Size    int    `json:"size"`
}

// Add returns both sets of lessons together.
func (l Lessons) Add(m Lessons) Lessons {
	return Lessons{
		Limits:        l.Limits.Tighten(m.Limits),
		Move:          l.Move || m.Move,
		Flatten:       l.Flatten || m.Flatten,
		NoPDF:         l.NoPDF || m.NoPDF,
		NoAudio:       l.NoAudio || m.NoAudio,
		NoVideo:       l.NoVideo || m.NoVideo,
		Redraw:        latest(l.Redraw, m.Redraw),
		Refused:       latest(l.Refused, m.Refused),
		Flagged:       latest(l.Flagged, m.Flagged),
		Heard:         latest(l.Heard, m.Heard),
		Lifted:        latest(l.Lifted, m.Lifted),
		Tidy:          l.Tidy.Add(m.Tidy),
		Cuts:          withCuts(l.Cuts, m.Cuts),
		StaleThinking: latest(l.StaleThinking, m.StaleThinking),
		Translation:   l.Translation.Add(m.Translation),
	}
}

// latest joins two lists and keeps the record small.
func latest[T comparable](old, added []T) []T {
	const most = 1024
	all := slices.Clip(old)
	for _, v := range added {
		if !slices.Contains(all, v) {
			all = append(all, v)
		}
	}
	return all[max(0, len(all)-most):]
}

// Learn remembers repairs that have just worked.
func (ps *Profiles) Learn(ctx context.Context, t upstream.Target, added Lessons) {
	if reflect.ValueOf(added).IsZero() {
		return
	}
	ps.lessons.amend(ctx, t.ID(), func(known Lessons) Lessons {
		known = known.Add(added)
		known.Subject = SubjectOf(t)
		return known
	})
}

// Lifted returns those of a target's lessons that a request needs even without attachments. It does no I/O.
func (ps *Profiles) Lifted(t upstream.Target) []uint64 {
	lessons, _ := ps.lessons.get(t.ID())
	return lessons.Lifted
}
