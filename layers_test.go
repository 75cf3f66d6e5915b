package lendeye_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestAPackageImportsOnlyFromRowsBelowIt(t *testing.T) {
	t.Parallel()
	const module = "github.com/lendeye/lendeye"
	rows := []string{
		"cmd demo",
		"cli",
		"doctor",
		"service",
		"proxy dashboard metrics mcpserver rpc launch eval",
		"root",
		"deliver",
		"prepare",
		"reading",
		"sight",
		"upstream translate ocrtest",
		"config",
		"wire document ocr video",
		"wording workspace fetch",
		"attachment catalog spending modellist",
		"picture store payload backoff",
		"measure refusal jsonspan clipboard sample fake budget cache task",
	}
	forcesCollection := regexp.MustCompile(`runtime\.GC\(|debug\.(FreeOSMemory|SetGCPercent|SetMemoryLimit)\(`)
	place := func(dir string) (name string, row int) {
		name, _, _ = strings.Cut(strings.TrimPrefix(dir, "internal/"), "/")
		if name == "." || name == "" {
			name = "root"
		}
		return name, slices.IndexFunc(rows, func(row string) bool { return slices.Contains(strings.Fields(row), name) })
	}
	err := filepath.WalkDir(".", func(path string, d fs.DirEntry, err error) error {
		dir := filepath.ToSlash(filepath.Dir(path))
		inProduct := dir == "." || strings.HasPrefix(dir, "internal/") || strings.HasPrefix(dir, "cmd/")
		if err != nil || d.IsDir() || !inProduct || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from, row := place(dir)
		if row < 0 {
			t.Errorf("%s is in no row", path)
		}
		if source, _ := os.ReadFile(path); from != "proxy" && from != "cli" && forcesCollection.Match(source) {
			t.Errorf("%s forces a collection on the library's host", path)
		}
		for _, spec := range file.Imports {
			imported := strings.Trim(spec.Path.Value, `"`)
			if rest, ours := strings.CutPrefix(imported, module); ours {
				if to, below := place(strings.TrimPrefix(rest, "/")); to != from && below <= row {
					t.Errorf("%s imports %s", path, imported)
				}
			}
			if dynamic := strings.HasSuffix(imported, "/infer") || strings.HasSuffix(imported, "/onnx"); dynamic && dir != "cmd/lendeye-ocr" && dir != "internal/ocr/infer" {
				t.Errorf("%s makes lendeye link dynamically", path)
			}
			if hungry := strings.Contains(imported, "gen2brain") || strings.HasSuffix(imported, "/heif"); hungry && from != "cmd" && dir != "internal/picture/heif" {
				t.Errorf("%s brings LGPL code into the library", path)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
