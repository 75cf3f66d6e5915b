package document_test

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/task"
)

// repeating is a small workbook that shows one string of 40 kB in so many cells.
func repeating(cells int) []byte {
	parts := workbook("<row>" + strings.Repeat(`<c t="s"><v>0</v></c>`, cells) + "</row>")
	parts["xl/sharedStrings"] = "<sst><si><t>" + strings.Repeat("a", 40_000) + "</t></si></sst>"
	return parts.Zip()
}

func TestAConversionWaitsForMemoryOutsideItsDeadline(t *testing.T) {
	const size = 16 << 20
	for name, c := range map[string]struct {
		data  []byte
		taken int64
	}{
		"a.txt":  {[]byte("text"), size},
		"a.html": {[]byte("<p>text"), size},
		"a.docx": {doctest.Docx("text"), size},
		// This one starts, and then outgrows what is free.
		"a.xlsx": {repeating(40), size / 2},
	} {
		want := convert(t, c.data, name)
		synctest.Test(t, func(t *testing.T) {
			work := budget.New(size)
			other, _ := work.Acquire(t.Context(), c.taken)
			began := time.Now()
			time.AfterFunc(time.Hour, other.Release)
			got, err := document.NewConverter("", work).Convert(t.Context(), c.data, document.Identify(c.data, name))
			if waited := time.Since(began); err != nil || waited != time.Hour || !cmp.Equal(got, want) {
				t.Errorf("%s: after %v, got %v", name, waited, err)
			}
		})
	}
}

func TestASmallFileThatUnfoldsNamesTheLimit(t *testing.T) {
	var unclosed strings.Builder
	for i := range 400 {
		fmt.Fprintf(&unclosed, "<b id=%d>", i)
	}
	linked := workbook("<row>" + strings.Repeat(`<c r="A1"><v>1</v></c>`, 1000) + `</row></sheetData><hyperlink ref="A1" r:id="far"/><sheetData>`)
	linked.Relate("xl/worksheets/sheet1.xml", "far", "hyperlink", "https://"+strings.Repeat("a", 100_000))
	for _, c := range []struct{ name, data, says string }{
		{"unclosed.html", "<p>" + unclosed.String() + strings.Repeat("<p>a", 10_000), "560 MiB of memory"},
		{"merged.html", "<table><tr><td colspan=64 rowspan=99999>" + strings.Repeat("a", 100) + strings.Repeat("<tr>", 10_000), "560 MiB of memory"},
		{"quoted.html", strings.Repeat("<blockquote>", 12) + "<pre>" + strings.Repeat("a\n", 900_000), "560 MiB of memory"},
		{"linked.xlsx", string(linked.Zip()), "64 MiB of text"},
	} {
		_, err := converter.Convert(t.Context(), []byte(c.data), document.Identify([]byte(c.data), c.name))
		if !errors.Is(err, document.ErrTooLarge) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

func TestTextIsCopiedOnce(t *testing.T) {
	for _, line := range []string{"café\r\n", "caf\xe9 au lait\r\n"} {
		data := bytes.Repeat([]byte(line), 200_000)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := converter.Convert(t.Context(), data, attachment.Type{Kind: attachment.Text})
		runtime.ReadMemStats(&after)
		if got := int(after.TotalAlloc - before.TotalAlloc); err != nil || got > len(data)*3/2 {
			t.Errorf("%q: %d bytes for %d, %v", line, got, len(data), err)
		}
	}
}

func TestOurOwnFailureIsNotBlamedOnTheFile(t *testing.T) {
	const method = 10 // in the zip file's directory
	bzipped := doctest.Docx("a")
	bzipped[bytes.LastIndex(bzipped, []byte("PK\x01\x02"))+method] = 12
	_, lacking := converter.Convert(t.Context(), bzipped, attachment.Type{Kind: attachment.Word})
	if !errors.Is(lacking, errors.ErrUnsupported) || errors.Is(lacking, document.ErrDamaged) {
		t.Errorf("a missing decoder gave %v", lacking)
	}
	_, panicked := document.NewConverter("", nil).Convert(t.Context(), []byte("a"), attachment.Type{Kind: attachment.Text})
	if !task.Panicked(panicked) || errors.Is(panicked, document.ErrDamaged) {
		t.Errorf("a panic gave %v", panicked)
	}
}
