package cli_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/cli"
	"github.com/lendeye/lendeye/internal/ocrtest"
)

var models = ocrtest.Detach()

// newHome gives the command an empty, offline home with the given settings, and
// returns the settings file's path.
func newHome(t *testing.T, settings string) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("LENDEYE_HOME", home)
	t.Setenv("LENDEYE_OFFLINE", "1")
	path := filepath.Join(home, "config.toml")
	if settings != "" {
		writeFile(t, path, []byte(settings))
	}
	return path
}

func writeFile(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// An output is a stream that a test may read while the command writes to it.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// await returns the first match of a pattern and its groups, once there is one.
func (o *output) await(t *testing.T, pattern string) []string {
	t.Helper()
	re := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if match := re.FindStringSubmatch(o.String()); match != nil {
			return match
		}
	}
	t.Fatalf("no %q in:\n%s", pattern, o)
	return nil
}

// lendeye runs the command to its end.
func lendeye(t *testing.T, stdin string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs output
	status = cli.Run(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return out.String(), errs.String(), status
}

// serve runs the proxy on a free port until stop is called or the test ends.
func serve(t *testing.T, args ...string) (url string, log *output, stop func() (status int)) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	log = new(output)
	done := make(chan int, 1)
	go func() {
		done <- cli.Run(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...), strings.NewReader(""), io.Discard, log)
	}()
	stop = sync.OnceValue(func() int {
		cancel()
		return <-done
	})
	t.Cleanup(func() { stop() })
	return log.await(t, `url"?[=:]"?(https?://[\d.:]+)`)[1], log, stop
}

func wantIn(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
