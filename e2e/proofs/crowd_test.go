//go:build linux

package proofs

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
)

const callers, gib = 64, 1 << 30

// serveCapped starts a proxy under a cap of 1 GiB, and fails the test if its peak passes that.
func serveCapped(t *testing.T, config string) *rig.Proxy {
	p := lendeye.Serve(t, rig.Options{Config: config, Under: []string{"prlimit", fmt.Sprint("--data=", gib)}})
	t.Cleanup(func() {
		t.Logf("a peak of %v; %v of CPU", p.PeakRSS(), p.CPU())
		if p.PeakRSS() >= gib {
			t.Error("the peak is not under 1 GiB")
		}
	})
	return p
}

// crowd sends a request for each caller, each with a key of its own.
func crowd(t *testing.T, fates string, request func(n int) *http.Request) {
	var failed atomic.Int64
	together(callers, func(n int) {
		req := request(n)
		req.Header.Set("Authorization", fmt.Sprint("Bearer caller-", n))
		if a := do(req); !a.is(fates) && failed.Add(1) <= 3 {
			t.Error(a)
		}
	})
}

// newHung starts a provider that reads each request and never answers.
func newHung(t *testing.T) (url string, calls *atomic.Int64) {
	calls = new(atomic.Int64)
	return listen(t, func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err != nil || r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		calls.Add(1)
		select {
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	}), calls
}

func TestACrowdReplaysALongDocumentUnderAMemoryCap(t *testing.T) {
	row := "<row>" + strings.Repeat(`<c t="inlineStr"><is><t>`+strings.Repeat("the same few words ", 5)+`</t></is></c>`, 10) + "</row>"
	for name, file := range map[string]func() fake.Part{
		"a workbook with 50 MB of text": func() fake.Part {
			return fake.File("book.xlsx", "application/octet-stream", doctest.SheetParts(strings.Repeat(row, 52_000)).Zip())
		},
		"a log of 40 MB in angle brackets": func() fake.Part {
			return fake.File("build.log", "text/plain", append([]byte("Log\n"), bytes.Repeat([]byte("<a><b>1</b></a>\n"), 40e6/16)...))
		},
		"a text of 64 MiB": func() fake.Part {
			return fake.File("build.log", "text/plain", bytes.Repeat([]byte("fifteen letters\n"), 64*mib/16))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := serveCapped(t, settings(newSink(t, 500*time.Millisecond).url, newSink(t, 0).url))
			body := turn(file())
			for range 2 {
				crowd(t, described, func(int) *http.Request { return request(p.URL+chatPath, bytes.NewReader(body)) })
			}
			if n := metric(t, p, "lendeye_store_misses_total"); n != 1 {
				t.Errorf("it was converted %d times", n)
			}
		})
	}
}

func TestACrowdSendsTheLargestNewPicturesUnderAMemoryCap(t *testing.T) {
	file := fake.Noisy(4700, 4700, 1)
	file = file[:len(file)-12] // IEND
	file = append(file, chunk("fiLl", make([]byte, 64*mib-len(file)-100))...)
	whole := len(file) / 3 * 3
	pixels := base64.StdEncoding.AppendEncode(nil, file[:whole])
	for model, fates := range map[string]string{"blind": described, "sighted": inlined} {
		t.Run(model, func(t *testing.T) {
			p := serveCapped(t, settings(newSink(t, 0).url, newSink(t, 0).url))
			crowd(t, fates, func(n int) *http.Request {
				ending := slices.Concat(file[whole:], chunk("tEXt", fmt.Appendf(nil, "Comment\x00%d", n)), chunk("IEND", nil))
				return variant{pixels, base64.StdEncoding.AppendEncode(nil, ending)}.request(p, model)
			})
		})
	}
}

func TestReadingsThatWaitForAHungEyeStayUnderAMemoryCap(t *testing.T) {
	for _, keep := range []bool{true, false} {
		t.Run(fmt.Sprint("keep_originals=", keep), func(t *testing.T) {
			eye, _ := newHung(t)
			p := serveCapped(t, fmt.Sprintln("keep_originals =", keep)+settings(newSink(t, 0).url, eye))
			together(5, func(first int) {
				for n := first; n < 130; n += 5 {
					ctx, giveUp := context.WithTimeout(t.Context(), time.Second)
					do(noise(n).request(p, "blind").WithContext(ctx))
					giveUp()
				}
			})
			if a := noise(0).send(p, "sighted", false); !a.is(inlined) {
				t.Error(a)
			}
		})
	}
}

func TestManySmallPicturesReplayInProportionAndUnderAMemoryCap(t *testing.T) {
	p := serveCapped(t, settings(newSink(t, 0).url, newSink(t, 0).url))
	var cost []time.Duration
	var body []byte
	for _, n := range []int{2000, 20_000, 50_000} {
		parts := make([]fake.Part, n)
		for i := range parts {
			parts[i] = fake.Image(fake.PNG(16, 16, uint32(i)))
		}
		_, body = fake.Request("chat", "sighted", fake.User(parts...))
		post(p, body)
		before := p.CPU()
		for range 10 {
			if a := post(p, body); !a.is(fmt.Sprintf("inlined=%d, described=0, noted=0", n)) {
				t.Fatal(a)
			}
		}
		cost = append(cost, (p.CPU()-before)/10)
	}
	t.Logf("2,000 cost %v a turn, and 20,000 cost %v", cost[0], cost[1])
	if cost[1] > 20*cost[0] {
		t.Error("that is out of proportion")
	}
	crowd(t, "inlined=50000, described=0, noted=0", func(int) *http.Request { return request(p.URL+chatPath, bytes.NewReader(body)) })
}
