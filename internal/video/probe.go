package video

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/wording"
)

// A probe is what a video's packets show without being decoded.
type probe struct {
	length time.Duration
	// pixels are those of one frame.
	frames, pixels       int64
	hasPicture, hasSound bool
}

// probe goes by the packets, since a header may lie, and a browser's recording has no length in it.
func (f *FFmpeg) probe(ctx context.Context, data []byte) (p probe, _ error) {
	err := f.run(ctx, data, nil, []string{"-map", "0:V:0?", "-map", "0:a:0?", "-c", "copy", "-f", "framecrc"}, p.read)
	return p, err
}

// read takes in ffmpeg's framecrc format: a header, and a line for each packet. Stream 0 is the picture, if there is one.
func (p *probe) read(r *bufio.Reader) error {
	var tick [2]float64 // in seconds, by stream
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		var stream uint
		var kind string
		var a, b, duration int64
		has := func(format string, into ...any) bool {
			_, err := fmt.Fscanf(strings.NewReader(lines.Text()), format, into...)
			return err == nil && stream < uint(len(tick))
		}
		end := 0.0
		switch {
		case has("%d, %d, %d, %d,", &stream, &a, &b, &duration):
			end = (float64(b) + float64(duration)) * tick[stream]
			if stream == 0 && p.hasPicture {
				p.frames++
			}
		case has("#tb %d: %d/%d", &stream, &a, &b) && b > 0:
			tick[stream] = float64(a) / float64(b)
		case has("#media_type %d: %s", &stream, &kind):
			p.hasPicture, p.hasSound = p.hasPicture || kind == "video", p.hasSound || kind == "audio"
		case has("#dimensions 0: %dx%d", &a, &b):
			p.pixels = a * b
		}
		if end > maxLength.Seconds() || p.frames > maxFrames || p.pixels > maxPixels {
			return wording.VideoTooLarge
		}
		p.length = max(p.length, time.Duration(max(end, 0)*1000)*time.Millisecond)
	}
	return lines.Err()
}
