package lendeye

import "time"

// WithClock returns options under which backoffs, cooldowns and memory follow now.
func (o Options) WithClock(now func() time.Time) Options {
	o.now = now
	return o
}

// WithFFmpeg returns options under which ffmpeg has another name.
func (o Options) WithFFmpeg(program string) Options {
	o.ffmpeg = program
	return o
}
