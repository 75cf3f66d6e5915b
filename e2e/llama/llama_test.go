package llama_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sample"
)

const (
	model  = "tiny"
	window = 4096
	key    = "dummy"
)

var wires = []string{"chat", "responses", "messages"}

// startServer returns the URL of a llama-server that has loaded the model.
func startServer(t *testing.T) string {
	program := os.Getenv("LENDEYE_LLAMA_SERVER")
	if program == "" {
		t.Skip("run `make test-llama`")
	}
	path := filepath.Join(t.TempDir(), "tiny.gguf")
	if err := os.WriteFile(path, tinyModel(), 0o600); err != nil {
		t.Fatal(err)
	}
	server, address := rig.Start(t, nil, program, "--model", path, "--alias", model, "--api-key", key,
		"--host", "127.0.0.1", "--port", "0", "--threads", "1", "--parallel", "1", "--n-predict", "16")
	for range 600 {
		if resp, err := http.Get(address + "/health"); err == nil {
			resp.Body.Close()
			if resp.StatusCode == http.StatusOK {
				return address
			}
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatalf("the model was not loaded in a minute:\n%s", server.Log())
	return ""
}

// withoutListing stands in front of a server as a gateway would, so that only
// the answers to turns can tell that it is blind.
func withoutListing(t *testing.T, address string) string {
	server, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	forward := httputil.NewSingleHostReverseProxy(server)
	forward.Transport = &http.Transport{DisableKeepAlives: true}
	mux.Handle("POST /v1/", forward)
	gateway := httptest.NewServer(mux)
	t.Cleanup(gateway.Close)
	return gateway.URL
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

func call(t *testing.T, method, url, key string, body []byte) answer {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + key}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err != nil {
		t.Fatal(err)
	}
	return answer{resp.StatusCode, resp.Header, body}
}

func turn(t *testing.T, base, wire string, options ...fake.Option) answer {
	t.Helper()
	path, body := fake.Request(wire, model, options...)
	return call(t, http.MethodPost, base+path, key, body)
}

func TestLlamaServer(t *testing.T) {
	address := startServer(t)
	binary, err := rig.Build(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	picture := fake.Image(sample.Text("connection refused"))
	attached := fake.User(fake.Text("What is this?"), picture)
	fromTool := []fake.Option{fake.User(fake.Text("Look.")), fake.ToolResult("screenshot", picture)}

	t.Run("its refusals are recognised", func(t *testing.T) {
		for _, wire := range wires {
			path, hello := fake.Request(wire, model, fake.User(fake.Text("Hello")))
			for want, got := range map[refusal.Class]answer{
				refusal.ModelBlind:    turn(t, address, wire, attached),
				refusal.ContextLength: turn(t, address, wire, fake.User(fake.Text(strings.Repeat("a", window+1)))),
				refusal.Auth:          call(t, http.MethodPost, address+path, "wrong", hello),
			} {
				if r := refusal.Classify(got.status, got.header, got.body, time.Now()); r.Class != want {
					t.Errorf("%s: %d %s is taken for %s, want %s", wire, got.status, got.body, r.Class, want)
				}
			}
		}
	})

	t.Run("a probe proves it blind", func(t *testing.T) {
		for _, wire := range wires {
			probe := exec.CommandContext(t.Context(), string(binary), "models", "probe", model, "--upstream", address+"/v1", "--wire", wire, "--key-env", "KEY", "--json")
			probe.Env = []string{"LENDEYE_HOME=" + t.TempDir(), "LENDEYE_OFFLINE=1", "KEY=" + key}
			out, err := probe.CombinedOutput()
			var target lendeye.Target
			if err != nil || json.Unmarshal(out, &target) != nil || target.Verdict != lendeye.Blind || target.Source != "proof" {
				t.Errorf("%s: %v\n%s", wire, err, out)
			}
		}
	})

	t.Run("its listing gives the verdict and the window", func(t *testing.T) {
		provider := lendeye.Provider{BaseURL: address + "/v1", APIKey: key}
		engine, err := lendeye.New(lendeye.Options{Home: t.TempDir(), Offline: true, Config: lendeye.Config{Providers: map[string]lendeye.Provider{"local": provider}}})
		if err != nil {
			t.Fatal(err)
		}
		defer engine.Close()
		listed, err := engine.Admin().Models(t.Context(), "local")
		if err != nil || len(listed) != 1 {
			t.Fatalf("want one model, got %+v, %v", listed, err)
		}
		if m := listed[0]; m.Model != model || m.Verdict != lendeye.Blind || m.Source != "endpoint" || m.Window == nil || *m.Window != window {
			t.Errorf("got %+v", m)
		}
	})

	// After a stream the server closes the connection, and does not say that it will.
	t.Run("it answers turns straight after a stream", func(t *testing.T) {
		proxy := binary.Serve(t, rig.Options{Args: []string{"--upstream", address}})
		for i := range 200 {
			if got := turn(t, proxy.URL, "chat", fake.User(fake.Text("Hello")), fake.Stream()); got.status != http.StatusOK {
				t.Fatalf("turn %d got %d: %s", i+1, got.status, got.body)
			}
		}
	})

	for source, upstream := range map[string]string{"endpoint": address, "proof": withoutListing(t, address)} {
		t.Run("it answers pictures, found blind by "+source, func(t *testing.T) {
			proxy := binary.Serve(t, rig.Options{Args: []string{"--upstream", upstream + "/v1"}})
			for _, wire := range wires {
				for _, options := range [][]fake.Option{{attached}, {attached, fake.Stream()}, fromTool} {
					got := turn(t, proxy.URL, wire, options...)
					if fates := got.header.Get(lendeye.AttachmentsHeader); got.status != http.StatusOK || fates != "inlined=0, described=1, noted=0, ocr=1" {
						t.Errorf("%s: got %d, %s: %s", wire, got.status, fates, got.body)
					}
				}
			}
			var page struct{ Requests []lendeye.Report }
			got := call(t, http.MethodGet, proxy.Page+"lendeye/requests", "", nil)
			if err := json.Unmarshal(got.body, &page); err != nil || len(page.Requests) == 0 {
				t.Fatalf("%v: %s", err, got.body)
			}
			for _, r := range page.Requests {
				if r.Verdict != lendeye.Blind || string(r.Source) != source || r.Attempts != 1 {
					t.Errorf("want one attempt at a model known to be blind, got %+v", r)
				}
			}
		})
	}
}
