// Package rig runs the real lendeye binary, and Valkey or Redis, as child
// processes on loopback, and measures them. The measures need Linux.
package rig

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/document/doctest"
)

// TB is the part of testing.TB that the rig needs.
type TB interface {
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// A Binary is the path of a lendeye program.
type Binary string

// Build builds lendeye into dir, as a release is built. With LENDEYE_BINARY set,
// it returns that program instead.
func Build(dir string) (Binary, error) {
	if given := os.Getenv("LENDEYE_BINARY"); given != "" {
		return Binary(given), nil
	}
	path := filepath.Join(dir, "lendeye")
	build := exec.Command("go", "build", "-tags", "nodynamic", "-o", path, "github.com/lendeye/lendeye/cmd/lendeye")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building lendeye: %w\n%s", err, out)
	}
	return Binary(path), nil
}

// Options say how to run `lendeye serve`.
type Options struct {
	Config string   // the settings file's text
	Home   string   // LENDEYE_HOME; empty means a new folder, with the tests' compiled PDF engine
	Args   []string // further arguments, such as --upstream URL
	Env    []string // all but PATH, HOME, LENDEYE_HOME and LENDEYE_OFFLINE=1
	Under  []string // a command that execs its arguments, such as prlimit
}

// A Proxy is a running `lendeye serve`.
type Proxy struct {
	*Process
	URL, Home string
	// Page is the link that signs in to its page, and ends with a slash.
	Page string
}

// Serve starts a proxy on a free port, and returns once it listens.
func (b Binary) Serve(t TB, o Options) *Proxy {
	dir := tempDir(t)
	home, settings := cmp.Or(o.Home, dir), filepath.Join(dir, "config.toml")
	if err := os.WriteFile(settings, []byte(o.Config), 0o600); err != nil {
		t.Fatalf("%v", err)
	}
	if o.Home == "" {
		lendPDFEngine(t, filepath.Join(home, "cache"))
	}
	env := append([]string{"HOME=" + dir, "LENDEYE_HOME=" + home, "LENDEYE_OFFLINE=1"}, o.Env...)
	argv := slices.Concat(o.Under, []string{string(b), "serve", "--config", settings, "--listen", "127.0.0.1:0"}, o.Args)
	p := start(t, env, argv...)
	logged := p.awaitLog(regexp.MustCompile(`is listening.*?(https?://[\d.:]+)[" ].*?(https?://[^" ]+)[" ]`))
	return &Proxy{Process: p, Home: home, URL: logged[1], Page: logged[2]}
}

// lendPDFEngine links what the tests have compiled into a cache, so that each proxy does not compile its own.
func lendPDFEngine(t TB, cache string) {
	compiled, _ := filepath.Glob(filepath.Join(doctest.CacheDir(), "wazero-*")) // the pattern is sound
	for _, folder := range compiled {
		if err := errors.Join(os.MkdirAll(cache, 0o700), os.Symlink(folder, filepath.Join(cache, filepath.Base(folder)))); err != nil {
			t.Fatalf("%v", err)
		}
	}
}

// A Valkey is a running valkey-server or redis-server that keeps nothing on disk.
type Valkey struct {
	*Process
	URL string
}

// StartValkey starts a server on a free port, and returns once it listens.
func StartValkey(t TB) *Valkey {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("%v", err)
	}
	l.Close()
	v := &Valkey{URL: "valkey://" + l.Addr().String()}
	v.Start(t)
	return v
}

// Start starts a server that has ended again, empty and at the same address.
func (v *Valkey) Start(t TB) {
	program, err := exec.LookPath("valkey-server")
	if err != nil {
		program = "redis-server"
	}
	port := v.URL[strings.LastIndex(v.URL, ":")+1:]
	v.Process = start(t, nil, program, "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", tempDir(t))
	v.awaitLog(regexp.MustCompile(`Ready to accept connections`))
}

func tempDir(t TB) string {
	dir, err := os.MkdirTemp("", "lendeye-rig-")
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
