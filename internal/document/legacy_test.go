//go:build unix

package document_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/document/libreoffice"
	"github.com/lendeye/lendeye/internal/wording"
)

func TestAnOldFormatGoesThroughLibreOfficeOnceOrSaysThatItIsMissing(t *testing.T) {
	dir, letter := t.TempDir(), []byte(`{\rtf1 Hello}`)
	kind := document.Identify(letter, "")
	t.Setenv("PATH", dir)
	if libreoffice.Find() != "" {
		t.Skip("LibreOffice is found without PATH")
	}
	without := document.NewConverter("", budget.New(64<<20))
	if _, err := without.Convert(t.Context(), letter, kind); !errors.Is(err, wording.NeedsLibreOffice(kind)) {
		t.Errorf("got %v", err)
	}

	// The stand-in has one file to give.
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "saved"), doctest.Docx("Hello", redPNG(t)), 0o600),
		os.WriteFile(filepath.Join(dir, "soffice"), []byte("#!/bin/sh\n/bin/mv '"+dir+"/saved' file.docx\n"), 0o700)); err != nil {
		t.Fatal(err)
	}
	with := document.NewConverter("", budget.New(64<<20))
	d, err := with.Convert(t.Context(), letter, kind)
	if err != nil || with.Version() <= without.Version() {
		t.Fatalf("version %d after %d: %v", with.Version(), without.Version(), err)
	}
	wantIn(t, written(blocksOf(d)), "Hello")
	if figure, err := with.Figure(t.Context(), letter, kind, blocksOf(d)[1].Figure); string(figure) != string(redPNG(t)) {
		t.Errorf("the figure is %q, %v", figure, err)
	}
	if _, err := with.Convert(t.Context(), []byte(`{\rtf1 Other}`), kind); !errors.Is(err, wording.LibreOfficeFailed(kind)) {
		t.Errorf("got %v", err)
	}
}
