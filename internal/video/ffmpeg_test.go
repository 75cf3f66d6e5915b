package video

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/video/videotest"
	"github.com/lendeye/lendeye/internal/wording"
)

// redGreenBlue has only three frames, a second apart, as a screen recorder may write them.
func redGreenBlue(t *testing.T, name, arguments string) []byte {
	return videotest.Make(t, name, videotest.Slides+arguments, fake.PNG(64, 48, 0xff0000), fake.PNG(64, 48, 0x00ff00), fake.PNG(64, 48, 0x0000ff))
}

func TestASurveyFindsChangesAndSound(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, arguments string
		mostPixels      int64
		want            string
	}{
		{"silent.mp4", "-f lavfi -t 3 -i anullsrc" + videotest.H264, mostDecoded, "3s [0s 1s 2s] false"},
		{"no-length.webm", "-f lavfi -i sine=d=1 -live 1 -c:v libvpx", mostDecoded, "3s [0s 1s 2s] true"},
		{"too-large-to-play.mp4", "-vf settb=1/4,setpts=N,fps=4,trim=end=0.75" + videotest.H264, 1, "750ms [0s 500ms] false"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s, err := New("ffmpeg").survey(t.Context(), redGreenBlue(t, c.name, c.arguments), c.mostPixels)
			for i := range s.Moments {
				s.Moments[i] = s.Moments[i].Truncate(s.Length.Round(finestStep) / 3) // sound can delay the picture
			}
			if got := fmt.Sprint(s.Length.Round(finestStep), s.Moments, s.Sound); err != nil || got != c.want {
				t.Errorf("%+v (%v), want %s", s, err, c.want)
			}
		})
	}
}

func TestAFrameIsWhatIsShowingAtItsMoment(t *testing.T) {
	t.Parallel()
	data := redGreenBlue(t, "hd.mp4", "-vf format=rgb24,scale=2560:32,scale=out_color_matrix=bt709 -colorspace bt709"+videotest.H264)
	for at, want := range map[time.Duration]string{1900 * time.Millisecond: "0 15 0", 3 * time.Second: "0 0 15"} {
		file, err := New("ffmpeg").Frame(t.Context(), data, at)
		if err != nil {
			t.Fatal(err)
		}
		frame, err := jpeg.Decode(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		r, g, b, _ := frame.At(9, 9).RGBA()
		if got := fmt.Sprint(r>>12, g>>12, b>>12); got != want || frame.Bounds().Size() != image.Pt(maxSide, 24) {
			t.Errorf("at %v: colour %s and size %v, want %s", at, got, frame.Bounds(), want)
		}
	}
}

func TestWhatCannotBeSurveyedSaysWhy(t *testing.T) {
	t.Parallel()
	long := redGreenBlue(t, "long.mkv", "-vf setpts=PTS*9000"+videotest.H264)
	other := filepath.Join(t.TempDir(), "other.mp4")
	if err := os.WriteFile(other, redGreenBlue(t, "other.mp4", videotest.H264), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		data string
		want error
	}{
		"five hours": {string(long), wording.VideoTooLarge},
		"a stub":     {"\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom", wording.VideoUndecodable},
		"a playlist": {"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nfile:" + other + "\n#EXT-X-ENDLIST\n", wording.VideoUndecodable},
	} {
		if _, err := New("ffmpeg").Survey(t.Context(), []byte(c.data)); !errors.Is(err, c.want) {
			t.Errorf("%s: %v, want %v", name, err, c.want)
		}
	}
}

func TestAnEndedContextEndsAWrapperScriptAndItsChild(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there are no process groups")
	}
	script := filepath.Join(t.TempDir(), "ffmpeg")
	if err := os.WriteFile(script, []byte("#!/bin/sh\nsleep 900 &\necho\nwait\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := New(script).run(ctx, nil, nil, nil, func(r *bufio.Reader) error {
		_, _ = r.ReadByte()
		cancel()
		_, err := io.ReadAll(r) // it returns only once the child has gone too
		return err
	})
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
