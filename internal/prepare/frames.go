package prepare

import (
	"context"
	"slices"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/reading"
)

const (
	// wholeEvery is the most frames in a row that rest on one whole reading.
	wholeEvery = 16
	// lookBack is how many earlier pictures of its width a picture is held against.
	lookBack = 3
	// leastFrameSide keeps icons out, whose readings are as short as a difference.
	leastFrameSide = 160
)

// A likeness ties a picture to an earlier one in the request that it mostly equals.
type likeness struct {
	reading.Change
	// earlier is that picture's output, and first the one whose whole reading both rest on.
	earlier, first int
	// depth is how many differences lie between that reading and this picture. Zero means that it has its own.
	depth int
}

// needsReading reports whether the picture's own reading is to be fetched.
func (l *likeness) needsReading() bool { return l == nil || l.depth == 0 || l.Unexplained }

// findLikenesses sets the likeness of the described pictures that have one. Each depends only on
// the pictures before it.
func (x *Preparation) findLikenesses(ctx context.Context, job reading.Job, outputs []output, results []result) {
	var pictures []int
	for i := range outputs {
		if isFrame(&outputs[i], &results[i]) && (x.target != nil || outputs[i].of.inVideo) {
			pictures = append(pictures, i)
		}
		// Files that are in no conversation are each told alone.
		if i == len(outputs)-1 || x.target == nil && outputs[i+1].from != outputs[i].from {
			x.compareFrames(ctx, job, pictures, outputs, results)
			pictures = nil
		}
	}
}

// compareFrames sets the likenesses among some of the outputs.
func (x *Preparation) compareFrames(ctx context.Context, job reading.Job, pictures []int, outputs []output, results []result) {
	var frames []reading.Frame
	frameOf, recent := map[int]int{}, map[int][]attachment.File{} // by output; by width, the nearest first
	for _, i := range pictures {
		f := results[i].file
		earlier := recent[f.Picture.Width]
		if len(earlier) > 0 && earlier[0].Digest == f.Digest {
			continue
		}
		earlier = slices.DeleteFunc(slices.Clone(earlier), func(e attachment.File) bool { return e.Digest == f.Digest })
		if len(earlier) > 0 {
			frameOf[i], frames = len(frames), append(frames, reading.Frame{File: f, Earlier: earlier})
		}
		recent[f.Picture.Width] = append([]attachment.File{f}, earlier[:min(len(earlier), lookBack-1)]...)
	}
	changes := x.request.preparer.readings.Changes(ctx, job, frames)
	latest := map[string]int{} // output by digest
	for _, i := range pictures {
		var change reading.Change
		digest := results[i].file.Digest
		n, compared := frameOf[i]
		if compared {
			change = changes[n]
		}
		// A file that has come before is said to be the same, unless it can be told from the last picture.
		if _, seen := latest[digest]; seen && (!compared || change.Since != frames[n].Earlier[0].Digest) {
			change = reading.Change{Since: digest}
		}
		if earlier, ok := latest[change.Since]; ok && (outputs[i].brief || !outputs[earlier].brief) {
			results[i].like = follow(change, earlier, results[earlier].like)
		}
		latest[digest] = i
	}
}

// follow returns the likeness of a picture to an earlier one, whose own may be nil.
func follow(change reading.Change, earlier int, before *likeness) *likeness {
	if before == nil || before.depth == 0 {
		return &likeness{change, earlier, earlier, 1}
	}
	return &likeness{change, earlier, before.first, (before.depth + 1) % wholeEvery}
}

// isFrame reports whether an output is a still picture of its own, or a video's, that is described.
func isFrame(o *output, r *result) bool {
	p := r.file.Picture
	return o.unless(r.inline.trouble).form == asReading && (o.label == "" || o.of.inVideo) && r.file.Trouble == "" &&
		min(p.Width, p.Height) >= leastFrameSide && !p.Animated
}

// dropUntold ends the likenesses that rest on a picture of which the model is told nothing, and reports whether there were any.
func dropUntold(results []result) (dropped bool) {
	for i := range results {
		if l := results[i].like; l != nil && results[l.first].record.Method == "" {
			results[i].like, dropped = nil, true
		}
	}
	return dropped
}
