package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"
)

// printJSON writes a value to standard output, for --json.
func (a *app) printJSON(v any) error {
	enc := json.NewEncoder(a.stdout)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

// say writes a line to standard output.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stdout, printable(fmt.Sprintf(format, args...)))
}

// printable keeps text from a file or a provider from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// progress shows what is being waited for and for how long, if standard error is
// a terminal, until done is called.
func (a *app) progress(what string) (done func()) {
	if !isTerminal(a.stderr) {
		return func() {}
	}
	stop := make(chan struct{})
	var shown sync.WaitGroup
	shown.Go(func() { spin(a.stderr, what, stop) })
	return sync.OnceFunc(func() {
		close(stop)
		shown.Wait()
	})
}

func spin(w io.Writer, what string, stop <-chan struct{}) {
	const clearLine = "\r\x1b[K"
	ticker, started := time.NewTicker(200*time.Millisecond), time.Now()
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			fmt.Fprint(w, clearLine)
			return
		case <-ticker.C:
			fmt.Fprintf(w, "%s%s… %.0f s", clearLine, what, time.Since(started).Seconds())
		}
	}
}

// counted returns a number with its noun, as in "1 file" and "2 files".
func counted(n int, noun string) string {
	return english.Plural(n, noun, "")
}

// dollars returns a cost for people.
func dollars(cost *float64) string {
	if cost == nil {
		return "unknown"
	}
	if *cost > 0 && *cost < 0.001 {
		return fmt.Sprintf("$%.6f", *cost)
	}
	return fmt.Sprintf("$%.4f", *cost)
}
