package proxy_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/proxy"
)

// start returns the URL of a proxy in front of an upstream.
func start(t *testing.T, upstream string, c lendeye.Config) string {
	t.Helper()
	c.Eyes.OCR = new(false)
	engine, err := lendeye.New(lendeye.Options{Config: c, Home: t.TempDir(), Offline: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	o := proxy.Options{Engine: engine, Logger: slog.New(slog.DiscardHandler)}
	if upstream != "" {
		if o.Upstream, err = proxy.ParseUpstream(upstream); err != nil {
			t.Fatal(err)
		}
	}
	p := proxy.New(o)
	p.SetTokens(c.AccessTokens)
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	return server.URL
}

// echo serves back what it was sent: the address, the headers, and the body.
func echo(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s\n%v\n%s", r.Method, r.RequestURI, r.Header, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// call sends a request with headers given as name, value, name, value.
func call(t *testing.T, method, url string, body []byte, header ...string) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(answer)
}

func TestAPathIsAppendedToTheUpstreamLessARepeatedVersion(t *testing.T) {
	upstream := echo(t)
	for _, test := range []struct{ base, path, want string }{
		{"", "/v1/chat/completions", "/v1/chat/completions"},
		{"/v1/", "/v1/chat/completions", "/v1/chat/completions"},
		{"/v1", "/chat/completions", "/v1/chat/completions"},
		{"/api/paas/v4", "/v1/chat/completions", "/api/paas/v4/chat/completions"},
		{"/anthropic", "/v1/messages?beta=true", "/anthropic/v1/messages?beta=true"},
		{"/v1beta/openai", "/v1/chat/completions", "/v1beta/openai/chat/completions"},
		{"/v1beta", "/v1beta/models/m:streamGenerateContent?alt=sse&key=k", "/v1beta/models/m:streamGenerateContent?alt=sse&key=k"},
		{"/openai/v1?api-version=1", "/v1/responses?a=b;c", "/openai/v1/responses?api-version=1&a=b;c"},
		{"/v1", "/v1/models/org%2Fname", "/v1/models/org%2Fname"},
		{"/base", "/v1/files/", "/base/v1/files/"},
	} {
		_, got := call(t, http.MethodPost, start(t, upstream+test.base, lendeye.Config{})+test.path, []byte("{}"))
		if got, _, _ = strings.Cut(got, "\n"); got != "POST "+test.want {
			t.Errorf("%s and %s gave %s, want %s", test.base, test.path, got, test.want)
		}
	}
}

func TestAProviderIsPickedByNameOrByDefault(t *testing.T) {
	upstream := echo(t)
	url := start(t, "", lendeye.Config{DefaultProvider: "a", Providers: map[string]lendeye.Provider{
		"a": {BaseURL: upstream + "/a/v1"}, "b": {BaseURL: upstream + "/b", APIKey: "key-of-b"},
	}})
	for path, want := range map[string][2]string{
		"/v1/messages":     {"POST /a/v1/messages", "Authorization:[Bearer mine]"},
		"/p/b/v1/messages": {"POST /b/v1/messages", "X-Api-Key:[key-of-b]"},
		"/p/b/v1/other":    {"POST /b/v1/other", "Authorization:[Bearer key-of-b]"},
		"/p/c/v1/messages": {`"type":"error"`, "the configured ones are a, b"},
	} {
		_, got := call(t, http.MethodPost, url+path, []byte("{}"), "Authorization", "Bearer mine")
		if !strings.Contains(got, want[0]) || !strings.Contains(got, want[1]) || strings.Contains(got, "mine") != strings.Contains(want[1], "mine") {
			t.Errorf("%s gave %s", path, got)
		}
	}
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data)
	w.Close()
	return out.Bytes()
}

func TestWhatNeedsNoChangeGoesThroughAsItCame(t *testing.T) {
	url := start(t, echo(t), lendeye.Config{})
	text := []byte("{ \"model\":\"m\",\n\"messages\":[{\"role\":\"user\",\"content\":\"data:image/png;base64,AAAA \\u00e9\"}], \"x\":1.0 }")
	for _, test := range []struct {
		path, encoding string
		body           []byte
	}{
		{"/v1/chat/completions", "", text},
		{"/v1/chat/completions", "gzip", gzipped(text)},
		{"/v1/chat/completions", "gzip", []byte("not gzip")},
		{"/v1/chat/completions", "", []byte(`{"messages":[{"content":[{"type":"image_url"`)},
		{"/v1/embeddings", "", []byte("anything")},
	} {
		_, got := call(t, http.MethodPost, url+test.path, test.body, "Content-Encoding", test.encoding, "X-Session-Id", "s1")
		if !strings.HasSuffix(got, "\n"+string(test.body)) || !strings.Contains(got, "X-Session-Id:[s1]") ||
			!strings.Contains(got, "Content-Encoding:["+test.encoding+"]") || strings.Contains(got, "Forwarded") {
			t.Errorf("sent %q and the upstream got %q", test.body, got)
		}
	}
}

func TestPicturesAreFoundInCompressedBodies(t *testing.T) {
	p := &fake.Provider{Models: map[string]fake.Model{"m": {Blind: true}}}
	url := start(t, fake.Start(t, p), lendeye.Config{})
	path, body := fake.Request("responses", "m", fake.User(fake.Image(fake.PNG(64, 64, 1))))
	for encoding, packed := range map[string][]byte{"gzip": gzipped(body), "zstd": zstd.EncodeTo(nil, body)} {
		if status, answer := call(t, http.MethodPost, url+path, packed, "Content-Encoding", encoding); status != http.StatusOK {
			t.Errorf("%s: %d %s", encoding, status, answer)
		}
	}
}

func TestEachEventArrivesBeforeTheNextIsSent(t *testing.T) {
	const event = `data: {"choices":[{"delta":{"content":"%d"}}]}` + "\n\n"
	next := make(chan struct{})
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i := range 3 {
			fmt.Fprintf(w, event, i)
			_ = http.NewResponseController(w).Flush()
			select {
			case <-next:
			case <-r.Context().Done():
			}
		}
	}))
	defer upstream.Close()
	url := start(t, "", lendeye.Config{Providers: map[string]lendeye.Provider{"a": {BaseURL: upstream.URL, Abilities: lendeye.Abilities{Vision: new(true)}}}})
	path, body := fake.Request("chat", "m", fake.User(fake.Image(fake.PNG(64, 64, 1))), fake.Stream())
	resp, err := http.Post(url+path, "application/json", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	events := bufio.NewReader(resp.Body)
	for i := range 3 {
		want := fmt.Sprintf(event, i)
		got := make([]byte, len(want))
		if _, err := io.ReadFull(events, got); err != nil || string(got) != want {
			t.Fatalf("got %q, %v", got, err)
		}
		next <- struct{}{}
	}
}

func TestWhatIsRefusedGetsAnErrorInItsWiresShape(t *testing.T) {
	url := start(t, echo(t), lendeye.Config{})
	deep := []byte(strings.Repeat(`{"a":`, 1001) + "1" + strings.Repeat("}", 1001))
	for name, test := range map[string]struct {
		body   []byte
		header []string
		status int
	}{
		"a WebSocket":      {nil, []string{"Connection", "Upgrade", "Upgrade", "websocket"}, http.StatusUpgradeRequired},
		"a foreign host":   {nil, []string{"Host", "rebound.example:8787"}, http.StatusForbidden},
		"a foreign origin": {nil, []string{"Origin", "https://site.example"}, http.StatusForbidden},
		"another port":     {nil, []string{"Origin", "http://127.0.0.1:1"}, http.StatusForbidden},
		"a null origin":    {nil, []string{"Origin", "null"}, http.StatusForbidden},
		"a page's link":    {nil, []string{"Sec-Fetch-Site", "cross-site"}, http.StatusForbidden},
		"deep JSON":        {deep, nil, http.StatusBadRequest},
	} {
		status, answer := call(t, http.MethodPost, url+"/v1/messages", test.body, test.header...)
		if status != test.status || !strings.HasPrefix(answer, `{"type":"error"`) || !strings.Contains(answer, "lendeye: ") {
			t.Errorf("%s: %d %s", name, status, answer)
		}
	}
}

func TestAnUpstreamThatIsDownIsABadGateway(t *testing.T) {
	down := httptest.NewServer(nil)
	down.Close()
	status, answer := call(t, http.MethodPost, start(t, down.URL, lendeye.Config{})+"/v1/responses?key=secret", []byte("{}"))
	if status != http.StatusBadGateway || !strings.Contains(answer, "refused") || strings.Contains(answer, "secret") {
		t.Errorf("%d %s", status, answer)
	}
}

func TestAnAccessTokenIsTakenWhereverAKeyGoesAndNeverPassedOn(t *testing.T) {
	const token = "team-token-1234"
	url := start(t, echo(t), lendeye.Config{AccessTokens: []string{"another-token", token}})
	for _, test := range []struct {
		query  string
		header []string
	}{
		{"", []string{"Authorization", "Bearer " + token}},
		{"", []string{"X-Api-Key", token, "Authorization", "bearer " + token}},
		{"", []string{"X-Goog-Api-Key", token, "Host", "gateway.example"}},
		{"?key=" + token, nil},
		{"", []string{proxy.TokenHeader, token, "Authorization", "Bearer own-key"}},
	} {
		status, got := call(t, http.MethodPost, url+"/v1/messages"+test.query, []byte("{}"), test.header...)
		if status != http.StatusOK || strings.Contains(got, token) || strings.Contains(got, "own-key") != strings.Contains(fmt.Sprint(test.header), "own-key") {
			t.Errorf("%v: %d %s", test, status, got)
		}
	}
	for _, header := range [][]string{nil, {"Authorization", "Bearer wrong"}, {proxy.TokenHeader, token[1:]}} {
		if status, _ := call(t, http.MethodPost, url+"/v1/messages", []byte("{}"), header...); status != http.StatusUnauthorized {
			t.Errorf("%v: %d", header, status)
		}
	}
	if status, answer := call(t, http.MethodGet, url+"/healthz", nil); status != http.StatusOK || answer != "ok\n" {
		t.Errorf("/healthz: %d %s", status, answer)
	}
}

func TestAnUpstreamThatIsNoBaseURLIsExplained(t *testing.T) {
	for raw, want := range map[string]string{"api.example.com": "such as https://", "https://example.com/v1/chat/completions": "leave out /chat/completions"} {
		if _, err := proxy.ParseUpstream(raw); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", raw, err)
		}
	}
}

func TestAPathCannotLeaveTheBaseURL(t *testing.T) {
	url := start(t, echo(t)+"/team", lendeye.Config{})
	for _, path := range []string{"/../admin", "/v1/%2e%2e/%2e%2e"} {
		if status, answer := call(t, http.MethodGet, url+path, nil); status != http.StatusBadRequest {
			t.Errorf("%s: %d %s", path, status, answer)
		}
	}
}
