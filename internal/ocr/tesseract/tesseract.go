// Package tesseract reads lines of ink with the tesseract program. It tries other languages
// where the first did badly, and reads the scripts that PP-OCR lacks.
package tesseract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// ErrMissing means that there is no tesseract program. InstallHint says how to get one.
var ErrMissing = errors.New("tesseract is not installed")

// Tesseract is the installed program. It is safe for concurrent use, and runs
// at most one child for each core however many calls there are.
type Tesseract struct {
	path      string
	cores     chan struct{}
	languages atomic.Pointer[[]string]
}

// Find looks for tesseract on the PATH. It starts no process.
func Find() (*Tesseract, error) {
	path, err := exec.LookPath("tesseract")
	if err != nil {
		return nil, ErrMissing
	}
	return &Tesseract{path: path, cores: make(chan struct{}, min(runtime.NumCPU(), runtime.GOMAXPROCS(0)))}, nil
}

// InstallHint returns the command that installs Tesseract on this system.
func InstallHint() string {
	switch runtime.GOOS {
	case "darwin":
		return "brew install tesseract"
	case "windows":
		return "winget install UB-Mannheim.TesseractOCR"
	}
	for _, manager := range []struct{ program, arguments string }{
		{"dnf", "install tesseract"},
		{"pacman", "-S tesseract tesseract-data-eng"},
		{"zypper", "install tesseract-ocr"},
		{"apk", "add tesseract-ocr tesseract-ocr-data-eng"},
	} {
		if _, err := exec.LookPath(manager.program); err == nil {
			return "sudo " + manager.program + " " + manager.arguments
		}
	}
	return "sudo apt-get install tesseract-ocr"
}

// Version returns Tesseract's version, such as "5.3.0".
func (t *Tesseract) Version(ctx context.Context) (string, error) {
	out, err := t.run(ctx, nil, "--version")
	if err != nil {
		return "", err
	}
	words := strings.Fields(out)
	if len(words) < 2 {
		return "", fmt.Errorf("%s gave no version: install Tesseract 4 or later", t.path)
	}
	return strings.TrimPrefix(words[1], "v"), nil
}

// Languages returns Tesseract's names for the installed languages, such as "eng". It asks only once.
func (t *Tesseract) Languages(ctx context.Context) ([]string, error) {
	if known := t.languages.Load(); known != nil {
		return slices.Clone(*known), nil
	}
	out, err := t.run(ctx, nil, "--list-langs")
	if err != nil {
		return nil, err
	}
	_, names, _ := strings.Cut(out, "\n")
	languages := slices.DeleteFunc(strings.Fields(names), func(name string) bool {
		return name == "osd" || name == "equ" || name == "snum" // models, but not of languages
	})
	if len(languages) == 0 {
		return nil, errors.New("tesseract has no language data: install its English package, or set TESSDATA_PREFIX to the folder that holds it")
	}
	t.languages.Store(&languages)
	return slices.Clone(languages), nil
}

// run waits for a free core and returns what tesseract printed. The end of ctx ends the child.
func (t *Tesseract) run(ctx context.Context, stdin []byte, args ...string) (string, error) {
	select {
	case t.cores <- struct{}{}:
		defer func() { <-t.cores }()
	case <-ctx.Done():
		return "", fmt.Errorf("waiting to run tesseract: %w", ctx.Err())
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, t.path, args...)
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1") // its threads cost more than they give
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), &stdout, &stderr
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); err != nil {
		if ctx.Err() != nil {
			return "", fmt.Errorf("tesseract was stopped: %w", ctx.Err())
		}
		return "", fmt.Errorf("tesseract failed (%w): %.300s", err, strings.Join(strings.Fields(stderr.String()), " "))
	}
	return stdout.String(), nil
}
