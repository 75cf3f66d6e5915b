//go:build linux

package proofs

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
)

var lendeye rig.Binary

func TestMain(m *testing.M) {
	if os.Getenv("LENDEYE_PROOF") != "1" {
		fmt.Println("skipped: run `make proofs`")
		return
	}
	dir, err := os.MkdirTemp("", "lendeye-proofs-")
	if err == nil {
		defer os.RemoveAll(dir)
		lendeye, err = rig.Build(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// What Lendeye-Attachments says of one attachment.
const (
	inlined   = "inlined=1, described=0, noted=0"
	described = "inlined=0, described=1, noted=0"
	noted     = "inlined=0, described=0, noted=1"
)

// settings names the models "blind" and "sighted" at one URL, and eyes at another.
func settings(upstream, eyes string) string {
	return fmt.Sprintf(`default_provider = "main"
[providers.main]
base_url = "%s/v1"
models = { blind = { vision = false, pdf = false }, sighted = { vision = true } }
[providers.other]
base_url = "%s/v1"
api_key = "dummy"
vision = true
[eyes]
models = ["other/reader"]
ocr = false
`, upstream, eyes)
}

func listen(t *testing.T, h http.HandlerFunc) (url string) {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

// A sink is a Chat provider that parses nothing, for loads too heavy for the strict
// fake. No two of its answers are the same, so a reading made twice shows.
type sink struct {
	url          string
	calls, bytes atomic.Int64
}

func newSink(t *testing.T, delay time.Duration) *sink {
	s := new(sink)
	s.url = listen(t, func(w http.ResponseWriter, r *http.Request) {
		n, err := io.Copy(io.Discard, r.Body)
		if err != nil || r.Method != http.MethodPost {
			http.NotFound(w, r)
			return
		}
		s.calls.Add(1)
		s.bytes.Add(n)
		time.Sleep(delay)
		say(w, fake.Report("A plain rectangle, marked "+rand.Text()+"."))
	})
	return s
}

func say(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant","content":%q},"finish_reason":"stop"}]}`, text)
}

// newMirror starts a provider whose answer is the request, as it arrived.
func newMirror(t *testing.T) (url string) {
	return listen(t, func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err != nil || r.Method != http.MethodPost {
			http.NotFound(w, r)
		} else {
			_, _ = w.Write(body) // the proxy may have been killed
		}
	})
}

var client = &http.Client{Timeout: 5 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// An answer is what a client got. With an error, its status is 0.
type answer struct {
	status      int
	fates, body string
	err         error
}

func (a answer) is(fates string) bool { return a.status == http.StatusOK && a.fates == fates }

func (a answer) String() string {
	return fmt.Sprintf("status %d, fates %q, error %v, body %.600s", a.status, a.fates, a.err, a.body)
}

const chatPath = "/v1/chat/completions"

func request(url string, body io.Reader) *http.Request {
	req, err := http.NewRequest(http.MethodPost, url, body)
	if err != nil {
		panic(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Authorization", "Bearer dummy")
	return req
}

func do(req *http.Request) answer {
	resp, err := client.Do(req)
	if err != nil {
		return answer{err: err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return answer{body: string(body), err: err}
	}
	return answer{status: resp.StatusCode, fates: resp.Header.Get("Lendeye-Attachments"), body: string(body)}
}

func post(p *rig.Proxy, body []byte) answer {
	return do(request(p.URL+chatPath, bytes.NewReader(body)))
}

// turn is a Chat request to the blind model, with one attachment.
func turn(attachment fake.Part) []byte {
	_, body := fake.Request("chat", "blind", fake.User(fake.Text("What is this?"), attachment))
	return body
}

// show puts picture number n, of 12 kB, to the blind model.
func show(p *rig.Proxy, n int) answer {
	return post(p, turn(fake.Image(fake.Noisy(72, 72, uint32(n)))))
}

// mustShow returns what a mirror was sent for picture number n.
func mustShow(t *testing.T, p *rig.Proxy, n int) string {
	t.Helper()
	a := show(p, n)
	if !a.is(described) {
		t.Fatalf("picture %d: %v", n, a)
	}
	return a.body
}

// together runs n calls of f at once.
func together(n int, f func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { f(i) })
	}
	all.Wait()
}

// within waits for a condition, and returns how long that took.
func within(t *testing.T, limit time.Duration, what string, holds func() bool) time.Duration {
	t.Helper()
	began := time.Now()
	for !holds() {
		if time.Since(began) > limit {
			t.Fatalf("waited %v in vain until %s", limit, what)
		}
		time.Sleep(min(limit/200, time.Second))
	}
	return since(began)
}

func since(t time.Time) time.Duration { return time.Since(t).Round(time.Millisecond) }

// metric returns the first sample of a name in /metrics.
func metric(t *testing.T, p *rig.Proxy, name string) int {
	t.Helper()
	req := request(p.URL+"/metrics", nil)
	req.Method = http.MethodGet
	a := do(req)
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + `(?:\{.*\})? (\S+)$`).FindStringSubmatch(a.body)
	if match == nil {
		t.Fatalf("no %s in /metrics: %v", name, a)
	}
	value, err := strconv.ParseFloat(match[1], 64)
	check(t, err)
	return int(value)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
