package ocr_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/ocr/install"
	"github.com/lendeye/lendeye/internal/ocrtest"
	"github.com/lendeye/lendeye/internal/task"
)

const legend = "Deploy 4471 failed"

func TestTesseractReadsWhenPPOCRIsBroken(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, content, cause string }{
		"damaged weights":     {"PP-OCRv6_tiny_rec_onnx/inference.onnx", "half a file", "inference.onnx does not have the SHA-256"},
		"a damaged runtime":   {"libonnxruntime.so", "not a library", "is not an ONNX Runtime for this machine"},
		"a worker that dies":  {"lendeye-ocr", "#!/bin/sh\necho out of luck >&2; kill -SEGV $$", "segmentation fault). out of luck"},
		"a worker's nonsense": {"lendeye-ocr", "#!/bin/sh\necho hello there", "lendeye-ocr ended"},
	} {
		t.Run(name, func(t *testing.T) {
			if runtime.GOOS != "linux" {
				t.Skip("the files are named as on Linux")
			}
			folder, now := models.Link(t, t.TempDir()), time.Now()
			ocrtest.Replace(t, folder, c.file, c.content)
			r, log := newReader(t, ocr.Options{Folder: folder, Now: func() time.Time { return now }})
			needTesseract(t, r)
			for range 2 {
				if got := result(t, r, lines(t, legend)); got.By != ocr.Tesseract || got.Text != legend {
					t.Errorf("got %+v", got)
				}
			}
			_, err := r.Check(t.Context())
			if err == nil || !strings.Contains(err.Error(), c.cause) || strings.Count(log.String(), "lendeye setup") != 1 {
				t.Errorf("Check() = %v, and the log is:\n%s", err, log)
			}

			ocrtest.Remove(t, folder, "*")
			models.Link(t, string(folder))
			now = now.Add(10 * time.Minute)
			if got := result(t, r, lines(t, legend)); got.By != ocr.PPOCR {
				t.Errorf("once it is put right: %+v", got)
			}
		})
	}
}

func TestWeightsComeInTheBackgroundAtFirstNeed(t *testing.T) {
	var calls atomic.Int32
	weights, release := models.Hub(t), make(chan struct{})
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		<-release
		weights.ServeHTTP(w, r)
	}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	folder := models.Link(t, t.TempDir())
	ocrtest.Remove(t, folder, "PP-OCR*")

	offline, _ := newReader(t, ocr.Options{Folder: folder})
	offline.Need()
	r, _ := newReader(t, ocr.Options{Folder: folder, Client: hub.Client()})
	if r.Engine() == ocr.PPOCR || calls.Load() != 0 {
		t.Errorf("%s reads, after %d calls", r.Engine(), calls.Load())
	}
	r.Need()
	r.Need()
	close(release)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	task.Poll(ctx, func() bool { return r.Engine() == ocr.PPOCR })
	if got := result(t, r, lines(t, legend)); got.By != ocr.PPOCR || got.Text != legend || calls.Load() != 5 {
		t.Errorf("got %+v, after %d calls for 5 files", got, calls.Load())
	}
}

func TestWithNoEngineTheErrorSaysWhatToRun(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	r, _ := newReader(t, ocr.Options{Folder: install.Folder(t.TempDir())})
	if _, err := r.Read(t.Context(), frames(lines(t, legend))); !errors.Is(err, ocr.ErrMissing) || r.Engine() != "" {
		t.Errorf("%q reads, and Read() = %v", r.Engine(), err)
	}
}
