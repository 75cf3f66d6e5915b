package video

import (
	"bufio"
	"context"
	"time"
)

// Version is raised when a change to [FFmpeg.Survey] should reach the videos that are stored.
const Version = 1

const (
	// A video is sampled at finestStep, or at the multiple of it that gives at most mostSamples.
	finestStep  = 250 * time.Millisecond
	mostSamples = 480
	// A video of more than mostDecoded pixels is not played through. It is sampled at mostSeeks places.
	mostDecoded = 16e9
	mostSeeks   = 24
	// longestWait is how long a picture that keeps changing is given to settle.
	longestWait = 2 * time.Second
)

// A Survey is what a look through a whole video found. It can be stored as JSON.
type Survey struct {
	Length time.Duration `json:"length"`
	// Step is the time between the frames that were compared.
	Step time.Duration `json:"step"`
	// Moments are the start, and each time at which the picture had changed. There are none if the file has only sound.
	Moments []time.Duration `json:"moments"`
	// Sound means that there is some, and that it is not all silence.
	Sound bool `json:"sound,omitzero"`
}

// Survey looks through a video.
func (f *FFmpeg) Survey(ctx context.Context, data []byte) (Survey, error) {
	return limited(ctx, f, func(ctx context.Context) (Survey, error) { return f.survey(ctx, data, mostDecoded) })
}

func (f *FFmpeg) survey(ctx context.Context, data []byte, mostPixels int64) (Survey, error) {
	p, err := f.probe(ctx, data)
	if err != nil {
		return Survey{}, err
	}
	if p.hasSound && !p.hasPicture {
		return Survey{Length: p.length, Sound: f.audible(ctx, data)}, context.Cause(ctx)
	}
	stepFor := func(samples time.Duration) time.Duration { return (p.length/samples/finestStep + 1) * finestStep }
	w := watcher{step: stepFor(mostSamples), patience: min(max(p.length/MostFrames, 2*finestStep), longestWait)}
	watch := func(input, output []string) error {
		return f.run(ctx, data, input, append(output, "-pix_fmt", "yuv420p", "-f", "yuv4mpegpipe"), w.read)
	}
	if p.frames*p.pixels <= mostPixels {
		err = watch(nil, []string{"-map", "0:V:0", "-vf", sampling(w.step, 0) + "," + shrink, "-t", seconds(p.length + w.step)})
	} else {
		w.step = stepFor(mostSeeks)
		for at := time.Duration(0); at < p.length && err == nil; at += w.step {
			err = watch(frameAt(data, at))
		}
		if err == nil {
			err = watch(frameAt(data, p.length))
		}
	}
	if err == nil && w.moments == nil {
		err = errNoFrame
	}
	if err != nil {
		return Survey{}, err
	}
	s := Survey{Length: p.length, Step: w.step, Moments: w.finish(p.length), Sound: p.hasSound && f.audible(ctx, data)}
	return s, context.Cause(ctx)
}

// A watcher is shown samples one step apart, and picks the moments.
type watcher struct {
	step, patience time.Duration
	moments        []time.Duration

	// taken is the picture at the last moment, and last the sample before the one at now.
	taken, last sample
	now         time.Duration
	// calm is when the picture was last still, or was taken.
	calm time.Duration
}

func (w *watcher) read(r *bufio.Reader) error { return readSamples(r, w.see) }

func (w *watcher) see(s *sample) {
	switch {
	case w.moments == nil:
		w.take(s, w.now)
	case !differ(&w.last, s):
		w.take(&w.last, w.now-w.step)
		w.calm = w.now
	case w.now-w.calm >= w.patience:
		w.take(s, w.now)
		w.calm = w.now
	}
	w.last.set(s)
	w.now += w.step
}

// take makes a moment of a sample, unless it looks like the one before.
func (w *watcher) take(s *sample, at time.Duration) {
	if w.moments == nil || differ(&w.taken, s) {
		w.moments = append(w.moments, at)
		w.taken.set(s)
	}
}

// finish returns the moments. The end counts even if the picture had no time to settle.
func (w *watcher) finish(length time.Duration) []time.Duration {
	w.take(&w.last, min(w.now-w.step, length))
	return w.moments
}
