//go:build unix

package libreoffice_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lendeye/lendeye/internal/document/libreoffice"
)

func standIn(t *testing.T, script string) libreoffice.Program {
	path := filepath.Join(t.TempDir(), "soffice")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	return libreoffice.Program(path)
}

func TestARunHasItsOwnProfileAndNoKeysAndLeavesNothing(t *testing.T) {
	t.Setenv("SOME_API_KEY", "secret")
	p := standIn(t, `(pwd; env; cat file.doc "${1#*file://}/user/registrymodifications.xcu") >file.docx`)
	out, err := p.Convert(t.Context(), []byte("the input"), libreoffice.DOC, 1<<20)
	dir, rest, _ := strings.Cut(string(out), "\n")
	if err != nil || !strings.Contains(rest, "the input") || !strings.Contains(rest, "DisableMacrosExecution") || strings.Contains(rest, "secret") {
		t.Errorf("got %s, %v", out, err)
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is left: %v", dir, err)
	}
}

func TestAStoppedRunTakesItsChildrenWithIt(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	p := standIn(t, "trap '' TERM; sleep 3600 >'"+pipe+"' & wait")
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		child, _ := os.Open(pipe) // returns once the child runs, and ends when it has gone
		defer child.Close()
		cancel()
		_, _ = io.Copy(io.Discard, child)
	}()
	if _, err := p.Convert(ctx, nil, libreoffice.XLS, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-ended
}

func TestTheRealProgramConvertsAndFollowsNoLink(t *testing.T) {
	p := libreoffice.Find()
	if p == "" {
		t.Skip("LibreOffice is not installed")
	}
	var private bytes.Buffer
	path := filepath.Join(t.TempDir(), "private.png")
	if err := errors.Join(png.Encode(&private, image.NewGray(image.Rect(0, 0, 9, 9))), os.WriteFile(path, private.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	letter := `{\rtf1 Hello {\field{\*\fldinst INCLUDEPICTURE "file://` + path + `" \\d}{\fldrslt again}}\par}`
	out, err := p.Convert(t.Context(), []byte(letter), libreoffice.RTF, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	parts, err := zip.NewReader(bytes.NewReader(out), int64(len(out)))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := fs.ReadFile(parts, "word/document.xml")
	if pictures, _ := fs.Glob(parts, "word/media/*"); pictures != nil || !bytes.Contains(text, []byte("Hello")) || !bytes.Contains(text, []byte("again")) {
		t.Errorf("got pictures %v and %s", pictures, text)
	}
}
