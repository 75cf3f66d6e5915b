//go:build linux

package proofs

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
)

const mib = 1 << 20

// A limit is tried one step past its value, and at or just under it.
type limit struct {
	name        string
	past, under int
	request     func(t *testing.T, url string, n int) *http.Request
	// status answers a request past the limit. With 200, the attachment gets a note.
	status int
	// says is in that error or note.
	says string
}

func limits() []limit {
	return []limit{
		{"body, declared", 128*mib + 1, 128 * mib, padded("declared"), 413, "128 MiB"},
		{"body, chunked", 128*mib + 1, 128 * mib, padded("chunked"), 413, "128 MiB"},
		{"body, gzip", 1024 * mib, 128 * mib, padded("gzip"), 413, "128 MiB"},
		{"body, zstd", 1024 * mib, 128 * mib, padded("zstd"), 413, "128 MiB"},
		{"depth", 1001, 1000, nested, 400, "1,000"},
		{"attachment", 64*mib + 1, 64 * mib, attached(heavyPNG), 200, "64 MiB"},
		{"pixels", 8001, 8000, attached(widePNG), 200, "128 megapixels"},
		{"HEIC pixels", 5002, 5000, attached(heic), 200, "25 for HEIC"},
		{"PDF pages", 2001, 2000, attached(pdf), 200, "2,000 pages"},
		{"Office, unpacked", 256*mib + 1, 256 * mib, attached(docx), 200, "256 MiB unpacked"},
	}
}

// try puts one request to a new proxy whose memory the kernel caps. The provider
// answers with the start of what it was sent.
func try(t *testing.T, l limit, n int, memory rig.Bytes) (a answer, cpu time.Duration) {
	upstream := listen(t, func(w http.ResponseWriter, r *http.Request) {
		start, _ := io.ReadAll(io.LimitReader(r.Body, 4096))
		if _, err := io.Copy(io.Discard, r.Body); err == nil && r.Method == http.MethodPost {
			_, _ = w.Write(start) // a failure shows at the client
		} else {
			http.NotFound(w, r)
		}
	})
	// The longer deadline keeps a busy machine from deciding the outcome.
	o := rig.Options{Home: t.TempDir(), Config: settings(upstream, newSink(t, 0).url) + `deadline = "2m"`}
	if l.name == "PDF pages" { // its engine is compiled at its first use on a machine
		first := lendeye.Serve(t, o)
		a := post(first, turn(pdf(t, 1)))
		t.Logf("a first PDF, of one page: %s; %v of CPU, a peak of %v", a.fates, first.CPU(), first.PeakRSS())
		first.Kill()
	}
	o.Under = []string{"prlimit", fmt.Sprintf("--data=%d", memory)}
	p := lendeye.Serve(t, o)
	req := l.request(t, p.URL+chatPath, n)
	began, idle := time.Now(), p.CPU()
	a = do(req)
	cpu = p.CPU() - idle
	t.Logf("%v, %v of CPU, a peak of %v", since(began), cpu, p.PeakRSS())
	if next := show(p, 1); !next.is(described) {
		t.Errorf("the next request: %v", next)
	}
	return a, cpu
}

func TestInputPastALimitIsRefusedQuicklyUnderAMemoryCap(t *testing.T) {
	for _, l := range limits() {
		t.Run(l.name, func(t *testing.T) {
			a, cpu := try(t, l, l.past, 512*rig.MB)
			if a.status != l.status || !strings.Contains(a.body, l.says) || a.status == http.StatusOK && a.fates != noted {
				t.Errorf("want status %d and %q, got %v", l.status, l.says, a)
			}
			if cpu > time.Second {
				t.Error("that is not quick")
			}
		})
	}
}

func TestInputAtALimitWorks(t *testing.T) {
	for _, l := range limits() {
		t.Run(l.name, func(t *testing.T) {
			a, _ := try(t, l, l.under, gib)
			if a.status != http.StatusOK || l.status == http.StatusOK && a.fates != described {
				t.Error(a)
			}
		})
	}
}

// padded makes requests of n bytes, nearly all of them one text.
func padded(how string) func(*testing.T, string, int) *http.Request {
	return func(t *testing.T, url string, n int) *http.Request {
		const opening, closing = `{"model":"blind","messages":[{"role":"user","content":"`, `"}]}`
		body := io.MultiReader(strings.NewReader(opening), io.LimitReader(letters{}, int64(n-len(opening+closing))), strings.NewReader(closing))
		var packed bytes.Buffer
		var packer io.WriteCloser
		switch how {
		case "declared":
			req := request(url, body)
			req.ContentLength = int64(n)
			return req
		case "chunked":
			return request(url, body)
		case "gzip":
			packer = gzip.NewWriter(&packed)
		case "zstd":
			packer, _ = zstd.NewWriter(&packed) // only an option can fail
		}
		_, err := io.Copy(packer, body)
		check(t, err)
		check(t, packer.Close())
		req := request(url, &packed)
		req.Header.Set("Content-Encoding", how)
		return req
	}
}

type letters struct{}

func (letters) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("a"), len(p))), nil }

func nested(_ *testing.T, url string, depth int) *http.Request {
	return request(url, strings.NewReader(`{"model":"blind","messages":[],"x":`+strings.Repeat("[", depth-1)+strings.Repeat("]", depth-1)+"}"))
}

func attached(file func(*testing.T, int) fake.Part) func(*testing.T, string, int) *http.Request {
	return func(t *testing.T, url string, n int) *http.Request {
		return request(url, bytes.NewReader(turn(file(t, n))))
	}
}

// heavyPNG is 22 megapixels of noise, filled up to a size with a private chunk.
func heavyPNG(_ *testing.T, size int) fake.Part {
	file := fake.Noisy(4700, 4700, 1)
	end := len(file) - 12
	return fake.Image(slices.Concat(file[:end], chunk("fiLl", make([]byte, size-len(file)-12)), file[end:]))
}

// widePNG is a black picture in RGB, 16,000 pixels wide.
func widePNG(t *testing.T, height int) fake.Part {
	const width = 16_000
	var pixels bytes.Buffer
	packer, row := zlib.NewWriter(&pixels), make([]byte, 1+3*width)
	for range height {
		_, _ = packer.Write(row) // Close reports a failure
	}
	check(t, packer.Close())
	header := binary.BigEndian.AppendUint64(nil, width<<32|uint64(height))
	return fake.Image(slices.Concat([]byte("\x89PNG\r\n\x1a\n"),
		chunk("IHDR", append(header, 8, 2, 0, 0, 0)), chunk("IDAT", pixels.Bytes()), chunk("IEND", nil)))
}

// heic is a flat picture, 5,000 pixels wide.
func heic(t *testing.T, height int) fake.Part {
	file, err := os.ReadFile(fmt.Sprintf("testdata/5000x%d.heic", height))
	check(t, err)
	return fake.ImageAs("image/heic", file)
}

func pdf(_ *testing.T, pages int) fake.Part {
	page := strings.Repeat("A line of ordinary length, as a page of a long report might have it.\n", 40)
	return fake.File("report.pdf", "application/pdf", doctest.PDF(slices.Repeat([]string{page}, pages)...))
}

// docx is a Word file that unpacks to size. As in real files, most of it is formatting.
func docx(_ *testing.T, size int) fake.Part {
	paragraph := "<w:p>" + strings.Repeat(`<w:r><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"/><w:sz w:val="22"/><w:lang w:val="en-GB"/></w:rPr><w:t>Some words. </w:t></w:r>`, 10) + "</w:p>"
	for _, part := range doctest.WordParts("") {
		size -= len(part)
	}
	file := doctest.WordParts(strings.Repeat(paragraph, size/len(paragraph)) + strings.Repeat(" ", size%len(paragraph))).Zip()
	return fake.File("report.docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document", file)
}
