//go:build unix

package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/fake"
)

// A pathReader starts a server in the working folder, and returns how to have it read a path.
type pathReader func(t *testing.T, log string) func(path string) (answer string)

// overStdio sends its calls to a server of their own.
func overStdio(call func(path string) string, args ...string) pathReader {
	return func(t *testing.T, _ string) func(string) string {
		return func(path string) string {
			stdout, stderr, _ := lendeye(t, call(path)+"\n", args...)
			return stdout + stderr
		}
	}
}

func overHTTP(t *testing.T, url, token string) func(string) string {
	return func(path string) string {
		_, text := serveCall(t, http.MethodPost, url, token, serveToolCall("read_file", "path", path))
		return text
	}
}

func mcpCall(tool, argument string) func(path string) string {
	return func(path string) string {
		return `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
` + string(serveToolCall(tool, argument, path))
	}
}

// pathReaders are the servers that take the working folder as their workspace.
func pathReaders() map[string]pathReader {
	return map[string]pathReader{
		"read_file":        overStdio(mcpCall("read_file", "path"), "mcp"),
		"understand_media": overStdio(mcpCall("understand_media", "source"), "mcp"),
		"rpc": overStdio(func(path string) string {
			return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"turn.send","params":{"session_key":"a","media":[%q]}}`, path)
		}, "rpc", "-m", "main/coder"),
		"run": func(t *testing.T, log string) func(string) string {
			c := runStart(t, log)
			return overHTTP(t, c.mcp, c.token)
		},
	}
}

func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		writeFile(t, path, []byte(text))
	}
}

func TestServersReadNoHiddenFileButMedia(t *testing.T) {
	servers := pathReaders()
	servers["serve"] = func(t *testing.T, _ string) func(string) string {
		url, _, _ := serve(t)
		return overHTTP(t, url+"/mcp", pageLine(t, "--secret"))
	}
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			_, settings := serveProvider(t)
			project := t.TempDir()
			log := runHome(t, fmt.Sprintf("workspace = %q", project)+settings)
			t.Chdir(project)
			refused := map[string]string{
				".env": "BM_KEY=hunter2", ".git/config": "hunter2", ".shots/text.png": "hunter2",
				".shots/drawing.svg": `<svg xmlns="http://www.w3.org/2000/svg"><text>hunter2</text></svg>`,
			}
			writeFiles(t, refused)
			writeFiles(t, map[string]string{".shots/shot": string(fake.PNG(64, 64, 1))})
			read := start(t, log)
			for path := range refused {
				if answer := read(path); !strings.Contains(answer, "it is hidden") || strings.Contains(answer, "hunter2") {
					t.Errorf("%s gave %s", path, answer)
				}
			}
			if stored, _, _ := lendeye(t, "", "cache", "show"); strings.Contains(stored, "att_") {
				t.Errorf("the store holds:\n%s", stored)
			}
			wantIn(t, read(".shots/shot"), "att_")
			described, _, _ := lendeye(t, "", "describe", ".env")
			wantIn(t, described, "hunter2")
		})
	}
}

func TestServersTakeTheHomeFolderAsTheirWorkspaceOnlyWhenTold(t *testing.T) {
	for name, start := range pathReaders() {
		t.Run(name, func(t *testing.T) {
			_, settings := serveProvider(t)
			log := runHome(t, settings)
			t.Chdir(os.Getenv("HOME"))
			writeFiles(t, map[string]string{"diary.txt": "dear diary"})
			if answer := start(t, log)("diary.txt"); !strings.Contains(answer, "started in the home folder") || strings.Contains(answer, "dear") {
				t.Error(answer)
			}
			told := overStdio(mcpCall("read_file", "path"), "mcp", "--workspace", ".")(t, log)
			wantIn(t, told("diary.txt"), "dear diary")
		})
	}
}
