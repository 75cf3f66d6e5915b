// Package video has the ffmpeg program look through a video. It finds the moments at which the
// picture changes, and takes out the frame at a moment and the sound.
package video

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/wording"
)

const (
	maxLength = 4 * time.Hour
	maxFrames = 1_000_000
	maxPixels = 8192 * 4320
	maxMemory = 1 << 30 // of one ffmpeg
	// mostThreads bounds the frames that are decoded at once, and so the memory.
	mostThreads = "4"
	// timeLimit is for one survey, frame or sound, not counting the wait for a core.
	timeLimit = 2 * time.Minute
	// containers hold their own streams. Playlists and other formats that name files are not among them.
	containers = "mov,matroska,avi,flv,asf,ogg,mpeg,mpegvideo"
)

// Program is ffmpeg's usual name.
const Program = "ffmpeg"

// FFmpeg is the program, which may be installed or removed at any time. It is safe for concurrent
// use, and runs at most one child for each core. Errors about a video wrap an [attachment.Reason].
type FFmpeg struct {
	program string
	cores   *budget.Budget
}

// New returns the program of some name or path. It starts no process.
func New(program string) *FFmpeg {
	return &FFmpeg{program: program, cores: budget.New(int64(runtime.GOMAXPROCS(0)))}
}

// Installed reports whether the program is there.
func (f *FFmpeg) Installed() bool {
	_, err := exec.LookPath(f.program)
	return err == nil
}

// limited waits for a core, and gives a job its time.
func limited[T any](ctx context.Context, f *FFmpeg, job func(context.Context) (T, error)) (T, error) {
	core, err := f.cores.Acquire(ctx, 1)
	if err != nil {
		return *new(T), err
	}
	defer core.Release()
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, wording.VideoTooSlow)
	defer cancel()
	return job(ctx)
}

// run gives ffmpeg a video, with options for its input and its output, and has read take all that
// it writes. An error from read ends it.
//
// The video comes through a pipe, and the cache protocol lets ffmpeg seek in it. No other protocol
// is allowed, so nothing in the video can make it open a file or an address.
func (f *FFmpeg) run(ctx context.Context, data []byte, input, output []string, read func(*bufio.Reader) error) error {
	child, kill := context.WithCancel(ctx)
	defer kill()
	cmd := exec.CommandContext(child, f.program, slices.Concat([]string{
		"-nostdin", "-loglevel", "error", "-protocol_whitelist", "cache,pipe", "-format_whitelist", containers,
		"-read_ahead_limit", "-1", "-max_pixels", strconv.Itoa(maxPixels), "-threads", mostThreads, "-filter_threads", mostThreads,
	}, input, []string{"-i", "cache:pipe:0", "-map_metadata", "-1", "-threads", "1"}, output, []string{"pipe:1"})...)
	var complaints tail
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(data), &complaints, time.Second
	cmd.Env = append(cmd.Environ(), "OPENBLAS_NUM_THREADS=1") // some builds link it, and it sets memory aside for every core
	task.KillAsGroup(cmd)
	task.LimitMemory(cmd, maxMemory)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("starting ffmpeg: %w", err))
	}
	readErr := read(bufio.NewReader(stdout))
	if readErr != nil {
		kill()
	}
	switch err := cmd.Wait(); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case readErr != nil || err == nil:
		return readErr
	case strings.Contains(complaints.text, "exceeds specified max pixel count"):
		return wording.VideoTooLarge
	case cmd.ProcessState.Exited():
		return fmt.Errorf("%w: %s", wording.VideoUndecodable, strings.Join(strings.Fields(complaints.text), " "))
	default:
		return fmt.Errorf("ffmpeg was stopped: %w", err)
	}
}

// file returns what ffmpeg writes, which must be no larger than an attachment.
func (f *FFmpeg) file(ctx context.Context, data []byte, input, output []string) (file []byte, _ error) {
	err := f.run(ctx, data, input, output, func(r *bufio.Reader) (err error) {
		if file, err = io.ReadAll(io.LimitReader(r, attachment.MaxBytes+1)); len(file) > attachment.MaxBytes {
			return attachment.TooManyBytes
		}
		return err
	})
	return file, err
}

var errNoFrame = errors.Join(wording.VideoUndecodable, errors.New("ffmpeg gave no frame"))

// A tail keeps the end of what is written to it.
type tail struct{ text string }

func (t *tail) Write(p []byte) (int, error) {
	const kept = 2 << 10
	t.text += string(p)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(p), nil
}
