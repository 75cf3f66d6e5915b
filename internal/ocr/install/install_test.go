package install_test

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/ocr/install"
	"github.com/lendeye/lendeye/internal/ocrtest"
)

var models = ocrtest.Detach()

const small = "PP-OCRv6_tiny_det_onnx/inference.onnx"

// lacking returns a folder without one file of weights, and has HF_ENDPOINT name a hub.
func lacking(t *testing.T, hub http.HandlerFunc) install.Folder {
	folder, server := models.Link(t, t.TempDir()), httptest.NewServer(hub)
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	ocrtest.Remove(t, folder, small)
	return folder
}

func download(t *testing.T, f install.Folder) error {
	return f.Download(t.Context(), http.DefaultClient, func(done, total int64) {
		if done > total {
			t.Errorf("%d of %d bytes", done, total)
		}
	})
}

func TestABadDownloadLeavesNoWeights(t *testing.T) {
	for cause, hub := range map[string]http.HandlerFunc{
		"403 Forbidden":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"pinned SHA-256": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 3<<20)) },
		"stopped after":  func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Sign in</html>") },
	} {
		folder := lacking(t, hub)
		if err := download(t, folder); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), small) {
			t.Errorf("got %v, want %s", err, cause)
		}
		if _, err := folder.Find(); !errors.Is(err, install.ErrWeights) {
			t.Errorf("after %s, Find() = %v", cause, err)
		}
	}
}

func TestADownloadThatWasCutIsResumed(t *testing.T) {
	whole, err := os.ReadFile(filepath.Join(string(models.Folder(t)), small))
	if err != nil {
		t.Fatal(err)
	}
	var ranges []string
	hub := models.Hub(t)
	folder := lacking(t, func(w http.ResponseWriter, r *http.Request) {
		if ranges = append(ranges, r.Header.Get("Range")); len(ranges) == 1 {
			_, _ = w.Write(whole[:100_000])
			return
		}
		hub.ServeHTTP(w, r)
	})
	first, second := download(t, folder), download(t, folder)
	if first == nil || second != nil || folder.Verify() != nil || !slices.Equal(ranges, []string{"", "bytes=100000-"}) {
		t.Errorf("got %v and %v, with the ranges %q", first, second, ranges)
	}
}

func TestWhatASignInPageLeftDoesNotSpoilTheNextDownload(t *testing.T) {
	folder := lacking(t, models.Hub(t).ServeHTTP)
	ocrtest.Replace(t, folder, small+".part", "<html>Sign in</html>")
	if err := cmp.Or(download(t, folder), folder.Verify()); err != nil {
		t.Error(err)
	}
}

func TestTheRuntimeComesThroughTheFirstPackageToolThatWorks(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-ins are for Linux")
	}
	tools, folder := install.Folder(t.TempDir()), install.Folder(filepath.Join(t.TempDir(), "new"))
	t.Setenv("PATH", string(tools))
	var ran []string
	announce := func(command []string) { ran = append(ran, command[0]) }
	ocrtest.Replace(t, tools, "python3", "#!/bin/sh\necho No module named pip; exit 1")
	if err := folder.InstallRuntime(t.Context(), announce); err == nil || !strings.Contains(err.Error(), "No module named pip") {
		t.Errorf("got %v", err)
	}
	ocrtest.Replace(t, tools, "uv", "#!/bin/sh\n/bin/mkdir -p onnxruntime/capi; echo library >onnxruntime/capi/libonnxruntime.so.1.32.0")
	err := folder.InstallRuntime(t.Context(), announce)
	if got, _ := os.ReadFile(folder.Runtime()); err != nil || string(got) != "library\n" || !slices.Equal(ran, []string{"python3", "python3", "uv"}) {
		t.Errorf("got %q and %v, after %v", got, err, ran)
	}
}
