// Package ocrtest lends tests the PP-OCR that `make setup` put in place.
package ocrtest

import (
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/ocr/install"
)

// Models are the developer's own.
type Models struct{ folder install.Folder }

// Detach finds the models, and unsets LENDEYE_MODELS so that only the tests that ask get them.
// It must be called before any test runs.
func Detach() Models {
	dirs, _ := config.FindDirs(os.Getenv) // without them, tests are skipped
	_ = os.Unsetenv("LENDEYE_MODELS")
	return Models{install.Folder(dirs.Models)}
}

// Folder returns the models' folder, which must not be changed. It skips the test if they are not set up.
func (m Models) Folder(t testing.TB) install.Folder {
	t.Helper()
	if _, err := m.folder.Find(); err != nil {
		t.Skipf("this test needs `make setup`: %v", err)
	}
	return m.folder
}

// Link fills dir with links to each of the models' files, which a test may then replace.
func (m Models) Link(t testing.TB, dir string) install.Folder {
	t.Helper()
	from := string(m.Folder(t))
	err := fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(dir, name), 0o700)
		case path.Ext(name) == ".lock" || path.Ext(name) == ".part":
			return nil
		}
		return os.Symlink(filepath.Join(from, name), filepath.Join(dir, name))
	})
	if err != nil {
		t.Fatal(err)
	}
	return install.Folder(dir)
}

// Hub serves the weights at the paths that Hugging Face has them.
func (m Models) Hub(t testing.TB) http.Handler {
	hub, folder := http.NewServeMux(), os.DirFS(string(m.Folder(t)))
	hub.HandleFunc("GET /PaddlePaddle/{repository}/resolve/{revision}/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, folder, r.PathValue("repository")+"/"+r.PathValue("name"))
	})
	return hub
}

// Replace puts a new file in the place of a link in a folder.
func Replace(t testing.TB, folder install.Folder, name, content string) {
	t.Helper()
	Remove(t, folder, name)
	if err := os.WriteFile(filepath.Join(string(folder), name), []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

// Remove takes out of a folder what matches a pattern.
func Remove(t testing.TB, folder install.Folder, pattern string) {
	t.Helper()
	names, _ := fs.Glob(os.DirFS(string(folder)), pattern)
	for _, name := range names {
		if err := os.RemoveAll(filepath.Join(string(folder), name)); err != nil {
			t.Fatal(err)
		}
	}
}
