package video

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"time"
)

// shrink is the filter that brings a frame's sides within maxSide.
const (
	maxSide = 1920
	shrink  = "scale='min(iw,1920)':'min(ih,1920)':force_original_aspect_ratio=decrease"
)

// Frame returns the picture that is showing at a moment, as a JPEG, which tells those who
// measure it that it has the noise of compression.
func (f *FFmpeg) Frame(ctx context.Context, data []byte, at time.Duration) ([]byte, error) {
	return limited(ctx, f, func(ctx context.Context) ([]byte, error) {
		input, output := frameAt(data, at)
		jpeg, err := f.file(ctx, data, input, append(output, "-pix_fmt", "yuvj444p", "-c:v", "mjpeg", "-q:v", "2", "-bitexact", "-f", "image2pipe"))
		if err == nil && len(jpeg) == 0 {
			err = errNoFrame
		}
		return jpeg, err
	})
}

// frameAt returns the options that give one frame. A screen recorder writes none while nothing
// moves, so it is the last frame before the moment, and not the next, that is wanted.
func frameAt(data []byte, at time.Duration) (input, output []string) {
	input = []string{"-threads", "1"} // more would decode past it
	// In an MPEG stream, seeking can pass the key frame that is needed.
	if at > 0 && !bytes.HasPrefix(data, []byte{0, 0, 1}) {
		input, at = append(input, "-noaccurate_seek", "-ss", seconds(at)), 0
	}
	const holdLast, toJPEGColours = "tpad=stop=-1:stop_mode=clone,", ":out_color_matrix=bt601"
	return input, []string{"-map", "0:V:0", "-vf", holdLast + sampling(time.Millisecond, at) + ",trim=end_frame=1,setpts=0," + shrink + toJPEGColours, "-frames:v", "1"}
}

// sampling returns the filter that gives the picture that is showing at each step from a start.
func sampling(step, start time.Duration) string {
	return fmt.Sprintf("fps=1000/%d:start_time=%s:round=up", step.Milliseconds(), seconds(start))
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
//
// The samples are measured here, since ffmpeg 5.1's silenceremove filter can drop all of a loud WMA track.
func (f *FFmpeg) audible(ctx context.Context, data []byte) bool {
	return f.run(ctx, data, nil, []string{"-map", "0:a:0", "-ar", "8000", "-f", "s16le"}, readSilence) != nil
}

var errAudible = errors.New("the sound is not silence")

// readSilence reads 16-bit samples to their end, or fails at the first stretch that is above -60 dB.
func readSilence(r *bufio.Reader) error {
	const stretch, quietest = 160, math.MaxInt16 / 1000
	block := make([]byte, 2*stretch)
	for {
		n, err := io.ReadFull(r, block)
		var energy int64
		for i := 0; i+1 < n; i += 2 {
			sample := int64(int16(binary.LittleEndian.Uint16(block[i:])))
			energy += sample * sample
		}
		if energy > stretch*quietest*quietest {
			return errAudible
		} else if err != nil {
			return nil // ffmpeg's exit status says whether that was the end
		}
	}
}
