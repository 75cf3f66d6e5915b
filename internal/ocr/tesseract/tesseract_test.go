package tesseract_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/ocr/layout"
	"github.com/lendeye/lendeye/internal/ocr/tesseract"
	"github.com/lendeye/lendeye/internal/sample"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inkOf(t *testing.T, text string) ink.Page {
	img, err := png.Decode(bytes.NewReader(sample.Text(text)))
	check(t, err)
	return ink.Find(img)
}

func TestVersionIsANumber(t *testing.T) {
	program, err := tesseract.Find()
	if err != nil {
		t.Skip(err)
	}
	version, err := program.Version(t.Context())
	if err != nil || !regexp.MustCompile(`^\d+\.\d+`).MatchString(version) {
		t.Errorf("Version() = %q, %v", version, err)
	}
}

func TestAMissingProgramIsReported(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := tesseract.Find(); !errors.Is(err, tesseract.ErrMissing) {
		t.Errorf("Find() = %v", err)
	}
}

// standIn puts a script in Tesseract's place. It has the languages, and its working folder is returned.
func standIn(t *testing.T, languages, script string) (*tesseract.Tesseract, string) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	dir := t.TempDir()
	script = "#!/bin/sh\ncd " + dir + "\n[ $1 = --list-langs ] && exec printf 'List\\n" + languages + "\\n'\n" + script
	check(t, os.WriteFile(filepath.Join(dir, "tesseract"), []byte(script), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	program, err := tesseract.Find()
	check(t, err)
	return program, dir
}

func TestAFailureSaysWhatTesseractSaid(t *testing.T) {
	program, _ := standIn(t, "eng", "echo 'Error opening data file' >&2; exit 1")
	if _, err := program.Read(t.Context(), inkOf(t, "something")); err == nil || !strings.Contains(err.Error(), "Error opening data file") {
		t.Errorf("Read() = %v", err)
	}
}

func TestTheEndOfTheContextEndsTheChild(t *testing.T) {
	program, dir := standIn(t, "eng", "echo > started; exec sleep 3600")
	check(t, exec.Command("mkfifo", filepath.Join(dir, "started")).Run())
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(filepath.Join(dir, "started")) // returns once the child runs
		cancel()
	}()
	if _, err := program.Read(ctx, inkOf(t, "something")); !errors.Is(err, context.Canceled) {
		t.Errorf("Read() = %v", err)
	}
}

func TestChildrenAreFewHoweverManyCallsAndLanguagesThereAre(t *testing.T) {
	languages := "eng"
	for i := range 100 {
		languages += "\\nx" + strings.Repeat("x", i)
	}
	program, dir := standIn(t, languages, "printf + >> log; sleep 0.01; printf %s - >> log")
	page := inkOf(t, "something")
	var calls sync.WaitGroup
	for range 3 {
		calls.Go(func() {
			if _, err := program.Read(t.Context(), page); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	log, err := os.ReadFile(filepath.Join(dir, "log"))
	check(t, err)
	if started := bytes.Count(log, []byte("+")); started != 3*13 {
		t.Errorf("%d children for 3 calls, want 13 each", started)
	}
	for i := range log {
		if running := 2*bytes.Count(log[:i], []byte("+")) - i; running > runtime.NumCPU() {
			t.Fatalf("%d children ran at once", running)
		}
	}
}

func TestALanguageWrittenInSquaresIsNotLoadedForSmallLetters(t *testing.T) {
	for text, want := range map[string]string{"summer": "eng rus", "SUMMER": "chi_sim eng rus"} {
		const badlyRead = `printf '5\t1\t1\t1\t1\t1\t10\t0\t90\t20\t5\tword\n'`
		program, dir := standIn(t, `eng\nchi_sim\nrus`, "echo $4 >> log; "+badlyRead)
		_, err := program.Read(t.Context(), inkOf(t, text+" held"))
		check(t, err)
		log, err := os.ReadFile(filepath.Join(dir, "log"))
		check(t, err)
		if got := strings.Join(slices.Sorted(strings.FieldsSeq(string(log))), " "); got != want {
			t.Errorf("%q was read in %s, want %s", text, got, want)
		}
	}
}

func TestAnotherScriptNeedsStrongEvidence(t *testing.T) {
	word := func(confidence int, text string) string {
		return fmt.Sprintf(`printf '5\t1\t1\t1\t1\t1\t10\t0\t190\t20\t%d\t%s\n'`, confidence, text)
	}
	for name, c := range map[string]struct {
		thai, script string
		switches     bool
	}{
		"a few letters":              {word(95, "ทน"), "", false},
		"little confidence":          {word(65, "การตั้งค่าบัญชี"), "", false},
		"letters that look Latin":    {word(82, "การตั้งค่าบัญชี"), "Latin", false},
		"many letters, all agreeing": {word(82, "การตั้งค่าบัญชี"), "Thai", true},
	} {
		t.Run(name, func(t *testing.T) {
			program, _ := standIn(t, `eng\ntha`, fmt.Sprintf(
				"case $4 in eng) %s ;; tha) %s ;; *) printf 'Script: %s\\nScript confidence: 9' ;; esac", word(45, "summer"), c.thai, c.script))
			rows, err := program.Read(t.Context(), inkOf(t, "summer holiday"))
			check(t, err)
			if got := layout.Text(rows); strings.ContainsFunc(got, layout.Unspaced) != c.switches {
				t.Errorf("read %q", got)
			}
		})
	}
}
