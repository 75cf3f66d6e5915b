package document_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/task"
)

// declaring rewrites the unpacked size of a zip file's last part.
func declaring(size uint32, file []byte) []byte {
	binary.LittleEndian.PutUint32(file[bytes.LastIndex(file, []byte("PK\x01\x02"))+24:], size)
	return file
}

func TestFilesThatCannotBeReadSayWhy(t *testing.T) {
	for _, c := range []struct {
		name string
		data []byte
		want error
		says string
	}{
		{"locked.pdf", doctest.EncryptedPDF(), document.ErrEncrypted, "password"},
		{"locked.pptx", doctest.EncryptedOffice(), document.ErrEncrypted, "password"},
		{"short.pdf", doctest.PDF("a")[:100], document.ErrDamaged, "cut short"},
		{"short.docx", doctest.Docx("a")[:400], document.ErrDamaged, "cut short"},
		{"unclosed.docx", doctest.WordParts("<w:p>").Zip(), document.ErrDamaged, "cannot be read"},
		{"long.pdf", doctest.DrawnPDF(make([]doctest.Page, 2001)...), document.ErrTooLarge, "2,000 pages"},
		{"large.docx", declaring(257<<20, doctest.Docx("a")), document.ErrTooLarge, "256 MiB"},
		{"lying.docx", declaring(10, doctest.Docx("a")), document.ErrDamaged, "declares"},
		{"deep.docx", doctest.WordParts(strings.Repeat("<w:p>", 600)).Zip(), document.ErrTooLarge, "512 levels"},
		{"deep.html", bytes.Repeat([]byte("<div>"), 600), document.ErrTooLarge, "512 levels"},
		{"repeated.xlsx", repeating(2000), document.ErrTooLarge, "64 MiB of text"},
		{"picture.png", redPNG(t), errors.ErrUnsupported, "PNG"},
	} {
		d, err := converter.Convert(t.Context(), c.data, document.Identify(c.data, c.name))
		if d != nil || !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %v and %q", c.name, err, c.want, c.says)
		}
	}
}

func TestAnUnknownFigureIsAnError(t *testing.T) {
	for _, data := range [][]byte{doctest.PDF("a"), doctest.Docx("a"), []byte("<html>"), []byte("a")} {
		for _, ref := range []string{"-1", "../a"} {
			if _, err := converter.Figure(t.Context(), data, document.Identify(data, ""), ref); err == nil {
				t.Errorf("%.10q has a figure %q", data, ref)
			}
		}
	}
}

// wantSoundConversion checks what holds for every file: no panic, valid text, and the same twice.
func wantSoundConversion(t *testing.T, data []byte, kind attachment.Kind) {
	d, err := converter.Convert(t.Context(), data, attachment.Type{Kind: kind})
	if err != nil {
		if task.Panicked(err) {
			t.Fatal(err)
		}
		return
	}
	e, err := d.Excerpt(document.Pages{}, 100)
	if text := written(e.Blocks); err != nil || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		t.Fatalf("got %q, %v", text, err)
	}
	if again, _ := converter.Convert(t.Context(), data, attachment.Type{Kind: kind}); !cmp.Equal(d, again) {
		t.Fatal("two conversions differ")
	}
}

func FuzzOffice(f *testing.F) {
	for _, c := range wordCases {
		f.Add(c.body)
	}
	f.Add(valuesRow)
	f.Add(shape(`<p:ph idx="1"/>`, line("Point")))
	f.Add(chartXML)
	f.Fuzz(func(t *testing.T, xml string) {
		slides := doctest.SlideParts(xml + `<p:graphicFrame><c:chart r:id="chart"/></p:graphicFrame>`)
		slides["chart"] = xml
		slides.Relate("ppt/slides/slide1.xml", "chart", "chart", "/chart")
		wantSoundConversion(t, slides.Zip(), attachment.Slides)
		wantSoundConversion(t, word(xml).Zip(), attachment.Word)
		wantSoundConversion(t, workbook(xml).Zip(), attachment.Sheet)
	})
}

func FuzzTextAndHTML(f *testing.F) {
	for _, c := range htmlCases {
		f.Add([]byte(c.page))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := document.Identify(data, ""); got.Name == "" || strings.Contains(got.Name, "failed") {
			t.Fatalf("got %+v", got)
		}
		wantSoundConversion(t, data, attachment.HTML)
		wantSoundConversion(t, data, attachment.Text)
	})
}

func FuzzPDFLayout(f *testing.F) {
	f.Add([]byte{0, 9, 3, 9, 9, 3, 0, 8, 40, 30, 8, 40})
	f.Fuzz(func(t *testing.T, places []byte) {
		var page doctest.Page
		words := 0
		for p := range slices.Chunk(places[:len(places)/3*3], 3) {
			page.Content += doctest.TextAt(8*int(p[0]%64), 6*int(p[1]%32), strings.Repeat("o", int(p[2]%48))+"x")
			words++
		}
		// PDFium takes text drawn over itself for bold, so some may go, but none is made up.
		if got := strings.Count(written(blocksOf(convert(t, doctest.DrawnPDF(page), ""))), "x"); got > words || got == 0 && words > 0 {
			t.Fatalf("%d words became %d", words, got)
		}
	})
}

func FuzzParsePages(f *testing.F) {
	f.Add("2, 4–5,7-")
	f.Fuzz(func(t *testing.T, s string) {
		if p, err := document.ParsePages(s); err == nil {
			if again, err := document.ParsePages(p.String()); err != nil || again.String() != p.String() {
				t.Fatalf("%q is written %q, which reads as %q, %v", s, p, again, err)
			}
		}
	})
}
