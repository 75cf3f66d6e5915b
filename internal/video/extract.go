package video

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"
)

// maxSide is the longest side of a frame. Larger ones are scaled down.
const maxSide = 1920

// Frame returns the picture that is showing at a moment, as a PNG.
func (f *FFmpeg) Frame(ctx context.Context, data []byte, at time.Duration) ([]byte, error) {
	return limited(ctx, f, func(ctx context.Context) ([]byte, error) {
		input, output := frameAt(data, at)
		png, err := f.file(ctx, data, input, append(output, "-pix_fmt", "rgb24", "-c:v", "png", "-compression_level", "3", "-f", "image2pipe"))
		if err == nil && len(png) == 0 {
			err = errNoFrame
		}
		return png, err
	})
}

// frameAt returns the options that give one frame. A screen recorder writes none while nothing
// moves, so it is the last frame before the moment, and not the next, that is wanted.
func frameAt(data []byte, at time.Duration) (input, output []string) {
	const holdLast = "tpad=stop=-1:stop_mode=clone,"
	// In an MPEG stream, seeking can pass the key frame that is needed.
	if at > 0 && !bytes.HasPrefix(data, []byte{0, 0, 1}) {
		input, at = []string{"-noaccurate_seek", "-ss", seconds(at)}, 0
	}
	return input, slices.Concat(sampling(holdLast, time.Millisecond, at), []string{"-frames:v", "1"})
}

// sampling returns the options that give the picture that is showing at each step from a start.
func sampling(first string, step, start time.Duration) []string {
	return []string{"-map", "0:V:0", "-vf", fmt.Sprintf(
		"%sfps=1000/%d:start_time=%s:round=up,setpts=PTS-STARTPTS,scale='min(iw,%[4]d)':'min(ih,%[4]d)':force_original_aspect_ratio=decrease",
		first, step.Milliseconds(), seconds(start), maxSide)}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }

// Sound returns the first sound track, as an MP3 that is good enough for speech.
func (f *FFmpeg) Sound(ctx context.Context, data []byte) ([]byte, error) {
	return limited(ctx, f, func(ctx context.Context) ([]byte, error) {
		return f.file(ctx, data, nil, []string{"-map", "0:a:0", "-ac", "1", "-ar", "16000", "-b:a", "32k", "-f", "mp3"})
	})
}

// audible reports whether the first sound track holds more than silence, in which transcribers
// invent words. One that ffmpeg fails at is taken to, so that its loss is told.
func (f *FFmpeg) audible(ctx context.Context, data []byte) bool {
	samples, err := f.file(ctx, data, nil, []string{
		"-map", "0:a:0", "-af", "silenceremove=start_periods=1:start_threshold=-60dB", "-frames:a", "1", "-f", "u8",
	})
	return err != nil || len(samples) > 0
}
