package deliver

import (
	"cmp"
	"slices"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/wire"
)

// documentShare is the part of the context window that one document may fill.
// Those of one message share half of it.
const documentShare = 4

// A stance is how a request is being put to one target: what is known of the
// target, and the repairs that are on trial.
type stance struct {
	sight.Profile
	wire   wire.Name
	effort eyes.Effort
	// settled means that the target has had its chance to prove its sight.
	settled bool
	// trial holds the lessons to remember if the target accepts.
	trial sight.Lessons
	// describeAll sends no attachment at all, and brief cuts older readings to
	// a line. Neither is remembered.
	describeAll, brief bool
	// consulted holds the pieces whose readings were looked up. Repairs keep to
	// those, or a reading that arrived meanwhile would pass for a repair's effect.
	consulted []*piece
}

// with returns the stance after a repair.
func (s stance) with(r repair) stance {
	s.trial, s.Lessons = s.trial.Add(r.lesson), s.Lessons.Add(r.lesson)
	s.describeAll, s.brief = s.describeAll || r.describeAll, s.brief || r.brief
	if r.thrifty {
		s.effort = min(s.effort, eyes.Local)
	}
	return s
}

func (s *stance) limits() catalog.Limits { return s.Limits.Tighten(s.Lessons.Limits) }

func (s *stance) sighted() bool { return s.Verdict != sight.Blind && !s.describeAll }

func (s *stance) refuses(id string) bool {
	return s.describeAll || slices.Contains(s.Lessons.Refused, id)
}

// takesPDF doubts in the other direction than pictures do: an endpoint that
// does not take PDFs may skip them without a word.
func (s *stance) takesPDF() bool { return s.PDF == catalog.Yes && !s.Lessons.NoPDF }

// takesAudio gives an unknown target the sound only when the alternative is a note.
func (s *stance) takesAudio(transcriber bool) bool {
	return !s.Lessons.NoAudio && (s.Audio == catalog.Yes || s.Audio == catalog.Unknown && !transcriber)
}

// moves reports whether a file must leave its place for a user turn.
func (s *stance) moves(p wire.Place) bool {
	return p != wire.InUser && (p != wire.InTool || !s.ToolPictures || s.Lessons.Move)
}

func (s *stance) window() int {
	known := cmp.Or(s.Window, sight.FallbackWindow)
	return min(known, cmp.Or(s.Lessons.Window, known))
}

// staleThinking returns how many of a request's thinking blocks must go.
func (s *stance) staleThinking(thinking func() []uint64) int {
	if len(s.Lessons.StaleThinking) == 0 {
		return 0
	}
	for i, mark := range slices.Backward(thinking()) {
		if slices.Contains(s.Lessons.StaleThinking, mark) {
			return i + 1
		}
	}
	return 0
}
