package worker_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/ocr/worker"
	"github.com/lendeye/lendeye/internal/ocrtest"
	"github.com/lendeye/lendeye/internal/picture/resample"
	"github.com/lendeye/lendeye/internal/task"
)

var models = ocrtest.Detach()

func newWorker(t testing.TB) *worker.Worker {
	found, _ := models.Folder(t).Find()
	w := worker.New(found.Program, found.Files)
	t.Cleanup(w.Close)
	return w
}

func detect(t testing.TB, w *worker.Worker) error {
	_, err := w.Detect(t.Context(), resample.NewPlane(64, 32, 4))
	return err
}

// pidAfterACall returns the process that served a call.
func pidAfterACall(t *testing.T, w *worker.Worker) int {
	t.Helper()
	if err := detect(t, w); err != nil {
		t.Fatal(err)
	}
	return w.PID()
}

func awaitEnd(t *testing.T, w *worker.Worker) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if !task.Poll(ctx, func() bool { return w.PID() == 0 }) {
		t.Fatal("the child still runs")
	}
}

func TestTheChildStaysWhileThereIsWorkAndThenEnds(t *testing.T) {
	w := newWorker(t)
	first := pidAfterACall(t, w)
	if second := pidAfterACall(t, w); second != first {
		t.Errorf("the children were %d and %d", first, second)
	}
	w.Close()
	if err := detect(t, w); !errors.Is(err, worker.ErrClosed) || syscall.Kill(first, 0) == nil {
		t.Errorf("after Close: %v", err)
	}

	w = newWorker(t)
	w.SetTimes(10*time.Millisecond, time.Minute)
	for range 2 {
		pidAfterACall(t, w)
		awaitEnd(t, w)
	}
}

func TestAChildThatWasKilledOrIsStuckIsReplaced(t *testing.T) {
	w := newWorker(t)
	_ = syscall.Kill(pidAfterACall(t, w), syscall.SIGKILL)
	awaitEnd(t, w)

	_ = syscall.Kill(pidAfterACall(t, w), syscall.SIGSTOP)
	w.SetTimes(time.Minute, 50*time.Millisecond)
	var err error
	for err == nil { // until the signal has reached it
		err = detect(t, w)
	}
	if !strings.Contains(err.Error(), "gave no answer") {
		t.Errorf("got %v", err)
	}
	w.SetTimes(time.Minute, time.Minute)
	pidAfterACall(t, w)
}

func TestTheChildHasNoSocketAndNoneOfTheUsersVariables(t *testing.T) {
	t.Setenv("DEEPSEEK_API_KEY", "secret")
	proc := fmt.Sprint("/proc/", pidAfterACall(t, newWorker(t)))
	env, _ := os.ReadFile(proc + "/environ")
	if !bytes.Contains(env, []byte("ORT_DISABLE_TELEMETRY=1")) || bytes.Contains(env, []byte("secret")) {
		t.Errorf("its environment is %q", env)
	}
	files, _ := filepath.Glob(proc + "/fd/*")
	for _, file := range files {
		if target, _ := os.Readlink(file); strings.HasPrefix(target, "socket:") {
			t.Errorf("%s is a %s", file, target)
		}
	}
}
