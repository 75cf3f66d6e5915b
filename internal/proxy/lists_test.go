package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
)

const (
	blindList   = `{"data":[{"id":"m","architecture":{"input_modalities":["text"]}}]}`
	sightedList = `{"data":[{"id":"m","architecture":{"input_modalities":["text","image"]}}]}`
)

func serving(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

// exchange is call with the answer's headers, and its body as it was sent.
func exchange(t *testing.T, method, url, body string, header ...string) (int, http.Header, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Accept-Encoding", "gzip")
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, resp.Header, string(answer)
}

func TestAModelListSaysThatItsModelsTakePictures(t *testing.T) {
	t.Parallel()
	packed := func(text string) string { return string(gzipped([]byte(text))) }
	tests := []struct{ path, encoding, sent, want string }{
		{"/v1/models", "", blindList, sightedList},
		{"/v1/models", "gzip", packed(blindList), sightedList},
		{"/v1/models", "gzip", packed(sightedList), ""},
		{"/v1/models", "gzip", blindList, ""},
		{"/v1/models", "unknown", blindList, ""},
		{"/v1/models", "gzip", packed(blindList + strings.Repeat(" ", 16<<20)), ""},
		{"/v1/models", "", blindList + strings.Repeat(" ", 16<<20), ""},
		{"/v1/models", "", blindList[:30], ""},
		{"/v1/files", "", blindList, ""},
	}
	url := start(t, serving(t, func(w http.ResponseWriter, r *http.Request) {
		i, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.Header().Set("Content-Encoding", tests[i].encoding)
		w.Header().Set("Content-Digest", "sha-256=:AA==:")
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(tests[i].sent))
	}), lendeye.Config{})
	for i, test := range tests {
		var conditions []string
		if test.want != "" {
			conditions = []string{"If-None-Match", `"1"`, "Range", "bytes=0-9"}
		}
		status, h, got := exchange(t, http.MethodGet, url+test.path+"?"+strconv.Itoa(i), "", conditions...)
		asItCame := got == test.sent && h.Get("Content-Encoding") == test.encoding && h.Get("Content-Digest") != ""
		patched := got == test.want && h.Get("Content-Encoding")+h.Get("Content-Digest") == "" && h.Get("Content-Length") == strconv.Itoa(len(got))
		if status != http.StatusOK || h.Get("ETag") != `"1"` || test.want == "" && !asItCame || test.want != "" && !patched {
			t.Errorf("case %d: %d %v %.100q", i, status, h, got)
		}
	}
}

func TestAStreamUnderTheModelsPathIsNotHeldBack(t *testing.T) {
	t.Parallel()
	url := start(t, serving(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: {}\n\n")
		http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}), lendeye.Config{})
	resp, err := (&http.Client{Timeout: 30 * time.Second}).Get(url + "/models/sse")
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
}

func TestALendeyeBehindOthersStillLearnsWhoIsBlind(t *testing.T) {
	t.Parallel()
	provider := serving(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, blindList) })
	url := start(t, start(t, provider, lendeye.Config{}), lendeye.Config{})
	if _, _, got := exchange(t, http.MethodGet, url+"/v1/models", ""); got != sightedList {
		t.Errorf("a client gets %s", got)
	}
	engine, err := lendeye.New(lendeye.Options{Home: t.TempDir(), Offline: true, Config: lendeye.Config{
		Store: lendeye.InMemory, Providers: map[string]lendeye.Provider{"team": {BaseURL: url + "/v1"}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer engine.Close()
	if models, err := engine.Admin().Models(t.Context(), "team"); err != nil || len(models) != 1 || models[0].Verdict != lendeye.Blind {
		t.Errorf("lendeye finds %+v, %v", models, err)
	}
}
