// Package videotest has ffmpeg make small videos for tests.
package videotest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Make returns the file of some name that ffmpeg writes when given arguments, which are
// separated by spaces, and input. It skips the test if ffmpeg is not installed.
func Make(t testing.TB, name, arguments string, input ...[]byte) []byte {
	t.Helper()
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip(err)
	}
	path := filepath.Join(t.TempDir(), name)
	cmd := exec.CommandContext(t.Context(), "ffmpeg", append(strings.Fields("-loglevel error "+arguments), path)...)
	cmd.Stdin = bytes.NewReader(bytes.Join(input, nil))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("ffmpeg: %v: %s", err, out)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// Slides are the arguments that show each PNG of the input for a second.
const Slides = "-framerate 1 -f image2pipe -i - "

// H264 are the arguments for the usual codec of an MP4.
const H264 = " -pix_fmt yuv420p -c:v libx264 -preset ultrafast"
