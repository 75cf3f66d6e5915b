package reading

import (
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/wording"
)

// longestChange is the most bytes in which a change is told. A longer list is harder to follow than a whole reading.
const longestChange = 2000

// A Frame is a picture in a request, and those before it that it may mostly equal, the nearest first.
type Frame struct {
	File    attachment.File
	Earlier []attachment.File
}

// name depends on all of the frame's pictures, so that its record goes when any is forgotten.
func (f Frame) name() string {
	var name strings.Builder
	name.WriteString(severalPrefix + f.File.Digest)
	for _, e := range f.Earlier {
		name.WriteString("," + e.Digest)
	}
	return name.String() + changeSuffix
}

// A Change is how a frame differs from one of its earlier pictures. It is zero if it mostly equals none.
type Change struct {
	// Since is that picture's digest.
	Since string `json:"since,omitzero"`
	// Text is empty if they look the same.
	Text string `json:"text,omitzero"`
	// Unexplained means that a model could tell more of it than measuring has.
	Unexplained bool `json:"unexplained,omitzero"`
	// Fresh means that it was worked out for this request.
	Fresh bool `json:"-"`
}

// Changes returns each frame's change. Whatever it returns once it returns again, even where
// that was for lack of time, so that a conversation keeps its prefix. Only a frame whose reading
// the user has since corrected or asked for loses its change.
func (s *Service) Changes(ctx context.Context, job Job, frames []Frame) []Change {
	changes, names := make([]Change, len(frames)), make([]string, len(frames))
	if !config.On(job.Registry.Settings.Eyes.Enabled) {
		return changes
	}
	files := make([]attachment.File, len(frames))
	for i, f := range frames {
		names[i], files[i] = f.name(), f.File
	}
	job.Deadline = time.Now().Add(time.Until(job.Deadline) / 2) // the rest is for readings
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	chosen := s.chosenByUser(ctx, job.Owner, files)
	for i, record := range slices.Backward(s.store.Get(ctx, readingsOf(job.Owner), names...)) {
		if chosen[i] {
			continue
		}
		if record.Value != nil && json.Unmarshal(record.Value, &changes[i]) == nil || job.Effort == StoredOnly || s.OCR(job.Registry) == "" {
			continue
		}
		group.Go(func() error {
			var c Change
			task.Run(s.log, func() { c = s.change(ctx, job, frames[i]) })
			if ctx.Err() == nil {
				changes[i] = s.saveChange(ctx, job, frames[i], c)
			}
			return nil
		})
	}
	_ = group.Wait() // the steps return no errors
	return changes
}

// saveChange returns the change that counts, which may be another process's.
func (s *Service) saveChange(ctx context.Context, job Job, f Frame, c Change) (first Change) {
	about := Subject{Files: append([]attachment.File{f.File}, f.Earlier...)}.about()
	if s.save(ctx, job, offer, readingsOf(job.Owner), store.Record{Name: f.name(), Value: encode(c)}, about...) {
		first.Fresh = s.get(ctx, readingsOf(job.Owner), f.name(), &first)
	}
	return first
}

// change compares a frame with the earlier picture that is most like it. If anything fails, the frame is read whole.
func (s *Service) change(ctx context.Context, job Job, f Frame) Change {
	ctx, cancel := context.WithDeadline(ctx, job.Deadline)
	defer cancel()
	// A reading without measurements is in conversations that never had differences, and a program's own is its choice.
	told := s.stored(ctx, job.Owner, f.File.Digest+readingSuffix)[0]
	if told.unmeasured() || s.Takes(f.File.Type) || pixelsOf(f.File) > mostComparedPixels || ctx.Err() != nil {
		return Change{}
	}
	is, err := s.Measure(ctx, job, f.File)
	if err != nil {
		return Change{}
	}
	const margin = 0.1 // by which a picture further back must be more alike
	var base attachment.File
	var was measure.Scene
	for i, needed := 0, measure.MostlyAlike; i < len(f.Earlier) && needed <= 1; i++ {
		scene, err := s.Measure(ctx, job, f.Earlier[i])
		if likeness := scene.Likeness(is); err == nil && likeness >= needed {
			base, was, needed = f.Earlier[i], scene, likeness+margin
		}
	}
	if base.Digest == "" {
		return Change{}
	}
	c, err := s.compare(ctx, base, f.File, was, is)
	text := wording.Difference(c.Difference)
	if err != nil || c.Large || len(text) > longestChange {
		return Change{}
	}
	return Change{Since: base.Digest, Text: text, Unexplained: c.Unexplained}
}
