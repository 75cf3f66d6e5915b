package document_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/document/doctest"
)

func TestFilesAreIdentifiedByContent(t *testing.T) {
	const page = "<!DOCTYPE html><html><body><p>Hello</p></body></html>"
	lateMain := doctest.WordParts("")
	for i := range 200 {
		lateMain[fmt.Sprint("customXml/item", i)] = "<a/>"
	}
	for _, c := range []struct {
		name, data string
		want       attachment.Kind
	}{
		{"picture.txt", string(redPNG(t)), attachment.Picture},
		{"pdf.docx", string(doctest.PDF("a")), attachment.PDF},
		{"word.zip", string(doctest.Docx("a")), attachment.Word},
		{"main part far from the start", string(lateMain.Zip()), attachment.Word},
		{"only the start.docx", string(lateMain.Zip()[:8192]), attachment.Word},
		{"slides", string(doctest.Pptx("a")), attachment.Slides},
		{"sheet", string(doctest.Xlsx([]string{"a"})), attachment.Sheet},
		{"locked.xlsx", string(doctest.EncryptedOffice()), attachment.Sheet},
		{"recording", string(doctest.WAV(time.Second)), attachment.Audio},
		{"film", "\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom", attachment.Video},
		{"page", page, attachment.HTML},
		{"error page.pdf", page, attachment.HTML},
		{"fragment.HTML", "Hello <b>there</b>", attachment.HTML},
		{"template.erb", page, attachment.Text},
		{"component.vue", "<script>let a</script>", attachment.Text},
		{"drawing", `<svg xmlns="http://www.w3.org/2000/svg"/>`, attachment.Text},
		{"empty.pdf", "", attachment.Text},
		{"source.go", `package a; const magic = "%PDF-1.4"`, attachment.Text},
		{"prose", "MZ is how a program starts.", attachment.Text},
		{"terminal.log", "loading\b\b\b\a\x1b[1mdone\x1b[0m\n", attachment.Text},
		{"crashed.log", "the last line before\x00 the power went\n", attachment.Text},
		{"archive.docx", string(doctest.Parts{"a.txt": "a"}.Zip()), attachment.Archive},
		{"old.doc", "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1" + strings.Repeat("\x00", 600), attachment.Legacy},
		{"letter", `{\rtf1 Hello}`, attachment.Legacy},
		{"parts at the top", string(doctest.Parts{"book.xml": "", "[Content_Types].xml": "spreadsheetml.sheet.main+xml"}.Zip()), attachment.Sheet},
		{"a folder called word", string(doctest.Parts{"word/list.txt": "a"}.Zip()), attachment.Archive},
		{"book.jar", string(doctest.Parts{"META-INF/MANIFEST.MF": "", "META-INF/container.xml": ""}.Zip()), attachment.Book},
		{"outlook", "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1" + strings.Repeat("\x00", 600) + strings.Join(strings.Split("__properties_version1.0.", ""), "\x00"), attachment.Other},
		{"message.txt", "From: a@example.com\r\nMIME-Version: 1.0\r\n\r\nHello", attachment.Mail},
		{"fix.patch", "From 0a1b Mon Sep 17 00:00:00 2001\nFrom: a@example.com\nMIME-Version: 1.0\n\ndiff", attachment.Text},
		{"notebook.json", `{ "cells": [{"cell_type": "code"}]}`, attachment.Notebook},
		{"noise.txt", "\x00\x07\x91\xFE\x00\x33", attachment.Other},
	} {
		got := document.Identify([]byte(c.data), c.name)
		needsWayOut := c.want == attachment.Other || c.want == attachment.Legacy || c.want == attachment.Video
		if got.Kind != c.want || got.Name == "" || got.MediaType == "" || (got.WayOut != "") != needsWayOut {
			t.Errorf("%s is %+v, want a %s", c.name, got, c.want)
		}
	}
}

func TestAVideoContainerWithOnlySoundIsARecording(t *testing.T) {
	const (
		webm    = "\x1A\x45\xDF\xA3\x87\x42\x82\x84webm\x86\x86A_OPUS"
		handler = "\x00\x00\x00\x20hdlr\x00\x00\x00\x00\x00\x00\x00\x00"
		mp4     = "\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom" + handler + "soun"
	)
	for data, want := range map[string]string{webm: "audio/webm", webm + "\x86\x85V_VP9": "video/webm", mp4: "audio/mp4", mp4 + handler + "vide": "video/mp4"} {
		if got := document.Identify([]byte(data), ""); got.MediaType != want || string(got.Kind) != want[:5] {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestEveryPartOfALongTextCanBeReachedWithASmallBudget(t *testing.T) {
	for _, text := range []string{strings.Repeat("one line of a log\n", 2000), strings.Repeat("中文", 4000)} {
		d := convert(t, []byte(text), "")
		got := ""
		for rest := "1-"; rest != ""; {
			e := excerpt(t, d, rest, 2000)
			if part := written(e.Blocks); e.Partial || !utf8.ValidString(part) || strings.HasSuffix(part, "\n") != strings.HasSuffix(text, "\n") {
				t.Fatalf("part %s is cut badly", e.Shown)
			}
			got, rest = got+written(e.Blocks), e.Omitted
		}
		if got != text || len(d.Sections) < 4 {
			t.Errorf("%d parts give %d bytes of %d", len(d.Sections), len(got), len(text))
		}
	}
}

func excerpt(t *testing.T, d *document.Document, pages string, tokens int) document.Excerpt {
	t.Helper()
	p, err := document.ParsePages(pages)
	if err != nil {
		t.Fatal(err)
	}
	e, err := d.Excerpt(p, tokens)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// fivePages has 100 tokens on each page, and a figure on the fourth.
func fivePages() *document.Document {
	d := &document.Document{Unit: "page"}
	for n := 1; n <= 5; n++ {
		d.Sections = append(d.Sections, document.Section{Number: n, Blocks: []document.Block{{Text: strings.Repeat("abc ", 100)}}})
	}
	d.Sections[3].Blocks = append(d.Sections[3].Blocks, document.Block{Text: "a chart", Figure: "ref"})
	return d
}

func TestAnExcerptEndsAtTheLastPageThatFits(t *testing.T) {
	for _, c := range []struct {
		pages          string
		tokens         int
		shown, omitted string
	}{
		{"", 2100, "1-5", ""},
		{"", 2099, "1-4", "5"},
		{"", 1999, "1-3", "4-5"},
		{" 5, 1 – 2 ,2", 200, "1-2", "5"},
		{"2,4-", 100, "2", "4-5"},
		{"3-99", 9999, "3-5", ""},
	} {
		e := excerpt(t, fivePages(), c.pages, c.tokens)
		if e.Shown != c.shown || e.Omitted != c.omitted || e.Total != 5 || e.Partial {
			t.Errorf("%q in %d tokens shows %q and omits %q, want %q and %q", c.pages, c.tokens, e.Shown, e.Omitted, c.shown, c.omitted)
		}
	}
}

func TestAPageTooLargeForTheBudgetIsBegunAndSaysSo(t *testing.T) {
	e := excerpt(t, fivePages(), "2-", 0)
	want := strings.Repeat("abc ", 64) + "\n[The rest of page 2 does not fit and is left out.]\n"
	if got := written(e.Blocks); got != want || !e.Partial || e.Omitted != "3-5" {
		t.Errorf("got %+v", e)
	}
}

func TestAScannedPageKeepsItsPictureInAnyBudget(t *testing.T) {
	d := &document.Document{Unit: "page", Sections: []document.Section{{Number: 1, Blocks: []document.Block{{Text: "[Page 1]\n"}, {Text: "scan", Figure: "ref"}}}}}
	if got := written(excerpt(t, d, "", 1).Blocks); got != "[Page 1]\n<scan>\n" {
		t.Errorf("got %q", got)
	}
}

func TestPagesThatDoNotExistAreRefusedWithTheCount(t *testing.T) {
	p, _ := document.ParsePages("6-")
	if _, err := fivePages().Excerpt(p, 100); err == nil || !strings.Contains(err.Error(), "has 5 pages") {
		t.Errorf("got %v", err)
	}
}

func TestBadPageRangesAreRefused(t *testing.T) {
	for _, s := range []string{"0", "-", "-3", "5-2", "a", "1-b", "1 2", "1-2-3", "99999999999999999999"} {
		if p, err := document.ParsePages(s); err == nil {
			t.Errorf("%q was read as %q", s, p)
		}
	}
}

func TestADocumentSurvivesBeingStored(t *testing.T) {
	want := convert(t, doctest.Docx("a", redPNG(t)), "")
	stored, err := json.Marshal(want)
	var got *document.Document
	if err != nil || json.Unmarshal(stored, &got) != nil || !cmp.Equal(want, got) {
		t.Errorf("stored as %s, %v", stored, err)
	}
}
