package install

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/ocr/worker"
)

// libraryName returns ONNX Runtime's file name, and a pattern for the same with a version in it.
func libraryName() (name, pattern string) {
	switch runtime.GOOS {
	case "windows":
		return "onnxruntime.dll", "onnxruntime.dll"
	case "darwin":
		return "libonnxruntime.dylib", "libonnxruntime.*dylib"
	}
	return "libonnxruntime.so", "libonnxruntime.so*"
}

// Runtime returns the path of ONNX Runtime, or "". The folder's comes first, since it is put
// there only if no other works.
func (f Folder) Runtime() string {
	dirs := append([]string{string(f)}, packaged()...)
	if runtime.GOOS != "windows" { // whose own copy is too old
		dirs = append(dirs, "/opt/homebrew/lib", "/home/linuxbrew/.linuxbrew/lib", "/usr/local/lib", "/usr/lib64", "/usr/lib",
			"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu")
		if conda := os.Getenv("CONDA_PREFIX"); conda != "" {
			dirs = append(dirs, filepath.Join(conda, "lib"))
		}
	}
	return library(dirs...)
}

// RuntimeVersion has the worker load the runtime, and returns its version.
func (f Folder) RuntimeVersion(ctx context.Context) (string, error) {
	found, _ := f.Find() // the weights play no part
	if found.Files.Runtime == "" {
		return "", ErrRuntime
	}
	w := worker.New(found.Program, found.Files)
	defer w.Close()
	return w.Version(ctx)
}

func library(dirs ...string) string {
	_, pattern := libraryName()
	for _, dir := range dirs {
		if names, _ := fs.Glob(os.DirFS(dir), pattern); len(names) > 0 {
			return filepath.Join(dir, names[0])
		}
	}
	return ""
}

// A packageTool installs the makers' package of ONNX Runtime under the working folder.
type packageTool struct {
	command []string
	// dir is where the library then is.
	dir string
}

// packageTools returns the ways to get the runtime. The newest versions are those that were tested.
func packageTools() []packageTool {
	wheel := []string{"install", "--quiet", "--no-deps", "--only-binary", ":all:", "--target", ".", "onnxruntime>=1.20,<=1.32.0"}
	node := strings.NewReplacer("windows", "win32", "amd64", "x64").Replace(runtime.GOOS + "/" + runtime.GOARCH)
	return []packageTool{
		{slices.Concat([]string{"python3", "-m", "pip"}, wheel), "onnxruntime/capi"},
		{slices.Concat([]string{"py", "-m", "pip"}, wheel), "onnxruntime/capi"},
		{slices.Concat([]string{"uv", "pip"}, wheel), "onnxruntime/capi"},
		{[]string{"npm", "install", "--silent", "--ignore-scripts", "--prefix", ".", "onnxruntime-node@1.31.1"}, "node_modules/onnxruntime-node/bin/napi-v6/" + node},
	}
}

// InstallRuntime puts ONNX Runtime in the folder, through the first of the user's package
// tools that can. It calls announce with each command before it runs it.
func (f Folder) InstallRuntime(ctx context.Context, announce func(command []string)) error {
	failures := []error{errors.New("ONNX Runtime could not be installed. That takes pip, uv or npm, or the system's own package of it")}
	for _, tool := range packageTools() {
		if _, err := exec.LookPath(tool.command[0]); err != nil {
			continue
		}
		announce(tool.command)
		err := f.installWith(ctx, tool)
		if err == nil || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		failures = append(failures, fmt.Errorf("%s: %w", tool.command[0], err))
	}
	return errors.Join(failures...)
}

func (f Folder) installWith(ctx context.Context, tool packageTool) error {
	scratch, err := os.MkdirTemp("", "lendeye-setup")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	cmd := exec.CommandContext(ctx, tool.command[0], tool.command[1:]...)
	cmd.Dir = scratch
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %.600s", err, bytes.TrimSpace(said))
	}
	path := library(filepath.Join(scratch, tool.dir))
	if path == "" {
		return errors.New("its package has no library for this machine")
	}
	name, _ := libraryName()
	return f.copy(path, name)
}
