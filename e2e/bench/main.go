// Command bench measures lendeye through each of its interfaces, beside a baseline in
// the same run, and prints the tables of docs/performance.md. It needs Linux.
//
// Rows whose baseline is not installed (Pillow, RapidOCR, pdftotext, opencodex) say so.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"slices"

	"github.com/lendeye/lendeye/e2e/rig"
)

// A bench is one run: its inputs, its child processes and its output.
type bench struct {
	seed      uint64
	python    string
	opencodex string
	dir       string
	binary    rig.Binary
	upstream  string
	cleanups  []func()
}

func main() {
	if len(os.Args) > 1 && playRole(os.Args[1], os.Args[2:]) {
		return
	}
	b := &bench{}
	flag.Uint64Var(&b.seed, "seed", rand.Uint64N(1e6), "make the inputs from this `number` (default: a fresh one)")
	flag.StringVar(&b.python, "python", "python3", "a Python `program` that has Pillow and RapidOCR")
	flag.StringVar(&b.opencodex, "opencodex", "", "a `folder` in which npm has installed @bitkyc08/opencodex and bun")
	only := flag.String("only", "", "run only the tables whose titles match this `pattern`")
	flag.Parse()
	defer b.cleanUp(0)

	wanted := must(regexp.Compile("(?i)" + *only))
	b.dir = must(os.MkdirTemp("", "lendeye-bench-"))
	b.Cleanup(func() { os.RemoveAll(b.dir) })
	b.binary = must(rig.Build(b.dir))
	_, b.upstream = b.child("upstream")
	fmt.Printf("Seed %d, %s, %d cores.\n", b.seed, runtime.Version(), runtime.NumCPU())
	for _, table := range []struct {
		title string
		print func()
	}{
		{"Proxy", b.proxy}, {"Translation", b.translation}, {"Growth", b.growth}, {"Library", b.library}, {"Footprint", b.footprint},
		{"Readings", b.readings}, {"OCR", b.ocr}, {"Measuring", b.measuring},
		{"Pictures", b.pictures}, {"Interfaces", b.interfaces}, {"Peer", b.peer},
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
	return rig.Start(b, nil, append([]string{must(os.Executable())}, args...)...)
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
