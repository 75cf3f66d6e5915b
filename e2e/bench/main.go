// Command bench measures lendeye through each of its interfaces, beside a baseline in
// the same run, and prints the tables of docs/performance.md. It needs Linux.
//
// Rows whose baseline is not installed (Pillow, RapidOCR, markitdown, pdftotext, opencodex) say so.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/document/pdfium"
	"github.com/lendeye/lendeye/internal/ocr/install"
)

// A bench is one run: its inputs, its child processes and its output.
type bench struct {
	seed      uint64
	python    string
	opencodex string
	dir       string
	binary    rig.Binary
	models    install.Folder
	// upstream speaks plain HTTP/1.1, and secure HTTP/2 over TLS to a child that has trust in its environment.
	upstream, secure string
	trust            []string
	cleanups         []func()
}

func main() {
	if len(os.Args) > 1 && playRole(os.Args[1], os.Args[2:]) {
		return
	}
	b := &bench{}
	flag.Uint64Var(&b.seed, "seed", rand.Uint64N(1e6), "make the inputs from this `number` (default: a fresh one)")
	flag.StringVar(&b.python, "python", "python3", "a Python `program` that has Pillow, RapidOCR and markitdown")
	flag.StringVar(&b.opencodex, "opencodex", "", "a `folder` in which npm has installed @bitkyc08/opencodex and bun")
	only := flag.String("only", "", "run only the tables whose titles match this `pattern`")
	flag.Parse()
	defer b.cleanUp(0)

	wanted := must(regexp.Compile("(?i)" + *only))
	b.dir = must(os.MkdirTemp("", "lendeye-bench-"))
	b.Cleanup(func() { os.RemoveAll(b.dir) })
	b.models = install.Folder(must(config.FindDirs(os.Getenv)).Models)
	b.binary = must(rig.Build(b.dir))
	check(pdfium.Compile(doctest.CacheDir())) // or each proxy would compile it while it is measured
	_, b.upstream = b.child("upstream")
	certificate := filepath.Join(b.dir, "upstream.pem")
	_, b.secure = b.child("upstream-tls", certificate)
	b.trust = []string{"SSL_CERT_FILE=" + certificate}
	fmt.Printf("Seed %d, %s, %d cores.\n", b.seed, runtime.Version(), runtime.NumCPU())
	for _, table := range []struct {
		title string
		print func()
	}{
		{"Proxy", b.proxy}, {"Translation", b.translation}, {"Growth", b.growth}, {"Library", b.library}, {"Footprint", b.footprint},
		{"Readings", b.readings}, {"OCR", b.ocr}, {"Measuring", b.measuring},
		{"Pictures", b.pictures}, {"Interfaces", b.interfaces}, {"Conversion", b.conversion},
		{"Comparing", b.comparing}, {"First times", b.firstTimes}, {"Peer", b.peer},
	} {
		if wanted.MatchString(table.title) {
			fmt.Printf("\n### %s\n\n", table.title)
			mark := len(b.cleanups)
			table.print()
			b.cleanUp(mark)
		}
	}
}

// Cleanup and Fatalf make a bench a [rig.TB].
func (b *bench) Cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

func (b *bench) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func (b *bench) cleanUp(mark int) {
	for _, f := range slices.Backward(b.cleanups[mark:]) {
		f()
	}
	b.cleanups = b.cleanups[:mark]
}

// child runs this program in one of its other roles.
func (b *bench) child(args ...string) (*rig.Process, string) {
	return rig.Start(b, b.trust, append([]string{must(os.Executable())}, args...)...)
}

// must ends the run at an error. A panic lets the clean-ups end the children.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
