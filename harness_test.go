package lendeye_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/ocr/tesseract"
	"github.com/lendeye/lendeye/internal/ocrtest"
	"github.com/lendeye/lendeye/internal/wire"
)

// The rig's hosts. Each is a fake on loopback, as is any vendor's host that a
// test adds.
const (
	upstream = "https://upstream.test"
	eyeHost  = "https://eyes.test"
	// callerKey is the key that the rig's client sends.
	callerKey = "caller-key-1234"
)

var models = ocrtest.Detach()

// vouched spares an eye the canary.
var vouched = lendeye.Abilities{Vision: new(true)}

// A rig is an engine between a client, an upstream and an eye.
type rig struct {
	t        *testing.T
	engine   *lendeye.Engine
	options  lendeye.Options
	upstream *fake.Provider
	eye      *fake.Provider
	log      lockedBuffer

	network http.Transport
	hosts   sync.Map // host to *url.URL
	skipped atomic.Int64
}

// newRig starts a rig whose upstream treats every model alike. Each change edits
// the settings, which begin with one eye and no OCR.
func newRig(t *testing.T, model fake.Model, changes ...func(*lendeye.Config)) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, upstream: &fake.Provider{Models: map[string]fake.Model{"*": model}}, eye: &fake.Provider{}}
	t.Cleanup(r.network.CloseIdleConnections)
	r.serve(upstream, r.upstream)
	r.serve(eyeHost, r.eye)
	c := lendeye.Config{
		Providers: map[string]lendeye.Provider{"eyes": {BaseURL: eyeHost + "/v1", APIKey: "eye-key-1234", Abilities: vouched}},
		Eyes:      lendeye.Eyes{Models: []string{"eyes/looker"}, OCR: new(false)},
	}
	for _, change := range changes {
		change(&c)
	}
	r.options = lendeye.Options{
		Config: c, Home: t.TempDir(), Offline: true, Transport: r, Logger: slog.New(slog.NewTextHandler(&r.log, nil)),
	}.WithClock(func() time.Time { return time.Now().Add(time.Duration(r.skipped.Load())) }).WithFFmpeg("no-such-ffmpeg")
	// Rigs share one compiled PDF engine.
	if err := errors.Join(os.MkdirAll(doctest.CacheDir(), 0o700), os.Symlink(doctest.CacheDir(), filepath.Join(r.options.Home, "cache"))); err != nil {
		t.Log(err)
	}
	r.engine = r.open()
	return r
}

// vision configures the upstream as a provider with that setting.
func vision(sees bool) func(*lendeye.Config) {
	return mainProvider(lendeye.Provider{Abilities: lendeye.Abilities{Vision: &sees}})
}

func mainProvider(p lendeye.Provider) func(*lendeye.Config) {
	p.BaseURL = cmp.Or(p.BaseURL, upstream)
	return provider("main", p)
}

func provider(name string, p lendeye.Provider) func(*lendeye.Config) {
	return func(c *lendeye.Config) { c.Providers[name] = p }
}

// namedEyes names models at the eye's host, and does not vouch for them.
func namedEyes(models ...string) func(*lendeye.Config) {
	return func(c *lendeye.Config) {
		c.Providers["eyes"], c.Eyes.Models = lendeye.Provider{BaseURL: eyeHost + "/v1", APIKey: "eye-key-1234"}, nil
		for _, model := range models {
			c.Eyes.Models = append(c.Eyes.Models, "eyes/"+model)
		}
	}
}

func chooseEyes(c *lendeye.Config) {
	c.Eyes.Models = nil
	delete(c.Providers, "eyes")
}

func deadline(d time.Duration) func(*lendeye.Config) {
	return func(c *lendeye.Config) { c.Eyes.Deadline = lendeye.Duration(d) }
}

func withOCR(t *testing.T) func(*lendeye.Config) {
	t.Helper()
	if _, err := tesseract.Find(); err != nil {
		t.Skip(err)
	}
	return func(c *lendeye.Config) { c.Eyes.OCR = nil }
}

// open starts another engine on the rig's store.
func (r *rig) open() *lendeye.Engine {
	r.t.Helper()
	engine, err := lendeye.New(r.options)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { engine.Close() })
	return engine
}

func (r *rig) restart() {
	r.engine.Close()
	r.engine = r.open()
}

// skip moves the engine's clock on.
func (r *rig) skip(d time.Duration) { r.skipped.Add(int64(d)) }

// serve puts a fake behind an address.
func (r *rig) serve(address string, p *fake.Provider) *fake.Provider {
	r.route(address, fake.Start(r.t, p))
	return p
}

func (r *rig) route(address, loopback string) {
	from, _ := url.Parse(address)
	to, _ := url.Parse(loopback)
	r.hosts.Store(from.Host, to)
}

// RoundTrip is the network: it reaches the rig's fakes and nothing else.
func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	to, ok := r.hosts.Load(req.URL.Host)
	if !ok {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, io.ErrClosedPipe
	}
	req = req.Clone(req.Context())
	req.URL.Scheme, req.URL.Host, req.Host = "http", to.(*url.URL).Host, ""
	return r.network.RoundTrip(req)
}

// An exchange is a request and what came of it.
type exchange struct {
	sent   []byte
	status int
	header http.Header
	body   string
	report lendeye.Report
}

// send makes a client's request for the model "m" at the upstream.
func (r *rig) send(w lendeye.Wire, turns ...fake.Option) exchange {
	return r.sendTo(upstream, w, "m", turns...)
}

func (r *rig) sendTo(base string, w lendeye.Wire, model string, turns ...fake.Option) exchange {
	path, body := fake.Request(string(w), model, turns...)
	return r.post(r.t.Context(), base+path, w, body, nil)
}

func (r *rig) post(ctx context.Context, address string, w lendeye.Wire, body []byte, header http.Header) exchange {
	x := exchange{sent: body}
	req, err := http.NewRequestWithContext(lendeye.WithReport(ctx, &x.report), http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		r.t.Error(err)
		return x
	}
	req.Header.Set("Content-Type", "application/json")
	wire.Name(w).Authorize(req.Header, callerKey)
	maps.Copy(req.Header, header)
	resp, err := r.engine.RoundTrip(req)
	if err != nil {
		x.body = err.Error()
		return x
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	x.status, x.header, x.body = resp.StatusCode, resp.Header, string(answer)
	return x
}

// ok fails the test unless the exchange ended in a 200 with those fates.
func (x exchange) ok(t *testing.T, fates string) exchange {
	t.Helper()
	got := x.header.Get(lendeye.AttachmentsHeader)
	if x.status != http.StatusOK || got != fates && !strings.HasPrefix(got, fates+", ") {
		t.Fatalf("status %d with %q, want 200 with %q\nanswer: %.400s\nreport: %+.300v", x.status, got, fates, x.body, x.report)
	}
	return x
}

const (
	oneInlined   = "inlined=1, described=0, noted=0"
	oneDescribed = "inlined=0, described=1, noted=0"
	oneNoted     = "inlined=0, described=0, noted=1"
)

// lastTurn returns the last foreground call that a fake received.
func lastTurn(t *testing.T, p *fake.Provider) fake.Call {
	t.Helper()
	calls := p.Calls(fake.Turn)
	if len(calls) == 0 {
		t.Fatal("no turn arrived")
	}
	return calls[len(calls)-1]
}

func wantCalls(t *testing.T, p *fake.Provider, purpose fake.Purpose, want int) {
	t.Helper()
	if got := len(p.Calls(purpose)); got != want {
		t.Fatalf("%d %s calls, want %d", got, purpose, want)
	}
}

func wantIn(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%.3000s", want, text)
		}
	}
}

func wantNotIn(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if strings.Contains(text, s) {
			t.Errorf("%q is in:\n%.3000s", s, text)
		}
	}
}

func (r *rig) wantVerdict(base string, w lendeye.Wire, model string, verdict lendeye.Verdict, source lendeye.Source) lendeye.Target {
	r.t.Helper()
	got, err := r.engine.Target(lendeye.Ref{BaseURL: base, Key: callerKey, Wire: w, Model: model})
	if err != nil || got.Verdict != verdict || got.Source != source {
		r.t.Fatalf("%s: verdict %s from %s (%v), want %s from %s", model, got.Verdict, got.Source, err, verdict, source)
	}
	return got
}

// eventually waits for something that background work brings about.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for limit := time.Now().Add(60 * time.Second); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatal("never happened: " + what)
		}
	}
}

func onEveryWire(t *testing.T, test func(*testing.T, lendeye.Wire)) {
	t.Parallel()
	for _, w := range wire.Names() {
		t.Run(string(w), func(t *testing.T) { test(t, lendeye.Wire(w)) })
	}
}

func together(n int, do func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { do(i) })
	}
	wg.Wait()
}

// shot returns a small picture that its seed tells from all others.
func shot(seed int) []byte { return fake.PNG(96, 64, uint32(0x102030+seed)) }

func showing(pictures ...[]byte) fake.Option {
	parts := []fake.Part{fake.Text("What is this?")}
	for _, p := range pictures {
		parts = append(parts, fake.Image(p))
	}
	return fake.User(parts...)
}

// answering returns a script that gives one reply to every call of a purpose.
func answering(purpose fake.Purpose, reply fake.Reply) func(fake.Call) *fake.Reply {
	return func(c fake.Call) *fake.Reply {
		if c.Purpose == purpose {
			return &reply
		}
		return nil
	}
}

func refusing(status int, message string) fake.Reply {
	return fake.Reply{Status: status, Body: string(wire.Chat.Error(status, message))}
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

func writeFile(t *testing.T, dir, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
