// Package install finds what PP-OCR needs and puts it in place: the worker program, ONNX
// Runtime and the weights.
package install

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/lendeye/lendeye/internal/ocr/worker"
)

// A Folder holds the weights, each in a folder named like its repository, and the runtime and
// the worker unless they came with the program.
type Folder string

// Found is a PP-OCR whose files are all there.
type Found struct {
	Program string
	Files   worker.Files
}

// What [Folder.Find] may miss.
var (
	ErrWorker  = errors.New("the program lendeye-ocr is missing")
	ErrRuntime = errors.New("ONNX Runtime is missing")
	ErrWeights = errors.New("the weights are missing or damaged")
)

// Find looks for the files, and opens none.
func (f Folder) Find() (Found, error) {
	found := Found{f.Worker(), worker.Files{
		Runtime: f.Runtime(), Detector: f.path(detector),
		Recognisers: [...]worker.RecogniserFiles{
			worker.Fast:     {Network: f.path(fastNetwork), Settings: f.path(fastSettings)},
			worker.Accurate: {Network: f.path(accurateNetwork), Settings: f.path(accurateSettings)},
		},
	}}
	switch {
	case found.Program == "":
		return found, ErrWorker
	case found.Files.Runtime == "":
		return found, ErrRuntime
	}
	for _, w := range weights() {
		if _, err := os.Stat(f.path(w)); err != nil {
			return found, fmt.Errorf("%w: there is no %s", ErrWeights, f.path(w))
		}
	}
	return found, nil
}

// packaged returns where an archive and a .deb put what comes with the program.
func packaged() []string {
	self, _ := os.Executable()
	self, err := filepath.EvalSymlinks(self)
	if err != nil {
		return nil
	}
	return []string{filepath.Dir(self), filepath.Join(filepath.Dir(self), "..", "lib", "lendeye")}
}

// Worker returns the path of lendeye-ocr, or "".
func (f Folder) Worker() string {
	for _, dir := range append(packaged(), string(f), "") { // the last is the PATH
		if path, err := exec.LookPath(filepath.Join(dir, "lendeye-ocr")); err == nil {
			return path
		}
	}
	return ""
}

// CopyWorker puts the worker in the folder too, where programs that use the library find it.
func (f Folder) CopyWorker() error {
	from := f.Worker()
	if from == "" {
		return fmt.Errorf("%w. It comes in lendeye's archives, and from: go install github.com/lendeye/lendeye/cmd/lendeye-ocr@latest", ErrWorker)
	}
	return f.copy(from, filepath.Base(from))
}

// copy puts a program or a library in the folder, atomically.
func (f Folder) copy(from, name string) error {
	to := filepath.Join(string(f), name)
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if old, _ := os.ReadFile(to); bytes.Equal(old, data) {
		return nil
	}
	if err := os.MkdirAll(string(f), 0o755); err != nil {
		return err
	}
	if err := atomic.WriteFile(to, bytes.NewReader(data)); err != nil {
		return err
	}
	return os.Chmod(to, 0o755)
}
