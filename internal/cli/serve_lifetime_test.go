package cli_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/fake"
)

const (
	serveStreamStart = `data: {"choices":[{"delta":{"content":"begun"}}]}` + "\n\n"
	serveStreamEnd   = `data: {"choices":[{"delta":{"content":"ended"}}]}` + "\n\ndata: [DONE]\n\n"
)

// serveMidStream starts the proxy and a stream through it, which stays open until
// finish is called. Finish checks that all of it arrived.
func serveMidStream(t *testing.T) (settingsFile, url string, log *output, stop func() int, finish func()) {
	t.Helper()
	gate := make(chan struct{})
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, serveStreamStart)
		w.(http.Flusher).Flush()
		<-gate
		fmt.Fprint(w, serveStreamEnd)
	}))
	t.Cleanup(upstream.Close)
	settingsFile = newHome(t, fmt.Sprintf("providers.main.base_url = %q", upstream.URL))
	url, log, stop = serve(t)
	release := sync.OnceFunc(func() { close(gate) })
	t.Cleanup(release)

	path, body := fake.Request("chat", "coder", fake.User(fake.Text("hello")), fake.Stream())
	resp, err := http.Post(url+path, "application/json", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	return settingsFile, url, log, stop, func() {
		t.Helper()
		defer resp.Body.Close()
		release()
		if got, err := io.ReadAll(resp.Body); err != nil || string(got) != serveStreamStart+serveStreamEnd {
			t.Errorf("the stream is %q, %v", got, err)
		}
	}
}

func TestServeTakesUpChangedSettingsWithoutDroppingAStream(t *testing.T) {
	file, url, log, _, finish := serveMidStream(t)
	next, settings := serveProvider(t)
	writeFile(t, file, []byte(serveTokens+settings))
	log.await(t, "settings reloaded")

	serveTurn(t, url, "token-of-the-first", fake.Text("hello"))
	if calls := next.Calls(fake.Turn); len(calls) != 1 || calls[0].Key != "providers-secret-key" {
		t.Errorf("the new provider got %+v", calls)
	}
	if status, _ := serveCall(t, http.MethodGet, url+"/lendeye/requests", "", nil); status != http.StatusUnauthorized {
		t.Errorf("without one of the new tokens, the page got %d", status)
	}
	finish()
}

func TestServeKeepsItsSettingsWhileTheNewOnesAreInvalid(t *testing.T) {
	provider, settings := serveProvider(t)
	file := newHome(t, settings)
	url, log, _ := serve(t)
	writeFile(t, file, []byte(serveTokens+strings.Replace(settings, "api_key", "apikey", 1)))
	log.await(t, `the old ones stay.*apikey`)
	serveTurn(t, url, "", fake.Text("hello"))

	writeFile(t, file, []byte(strings.Replace(settings, "providers-secret-key", "fixed-key", 1)))
	log.await(t, "settings reloaded")
	serveTurn(t, url, "", fake.Text("hello"))
	if calls := provider.Calls(fake.Turn); calls[0].Key != "providers-secret-key" || calls[1].Key != "fixed-key" {
		t.Errorf("the keys were %q and %q", calls[0].Key, calls[1].Key)
	}
	if strings.Contains(log.String(), "secret") {
		t.Errorf("a key is in the log:\n%s", log)
	}
}

func TestServeKeepsItsTokensWhenTheFileLosesThemAndNamesWhatNeedsARestart(t *testing.T) {
	_, settings := serveProvider(t)
	file := newHome(t, serveTokens+settings)
	url, log, _ := serve(t)
	writeFile(t, file, nil)
	log.await(t, "the old ones stay.*access_tokens is gone")
	if status, _ := serveCall(t, http.MethodGet, url+"/metrics", "", nil); status != http.StatusUnauthorized {
		t.Errorf("without a token, the metrics got %d", status)
	}
	writeFile(t, file, []byte("store_size = '2GiB'\n"+serveTokens+settings))
	log.await(t, "store_size.*only with a restart")
}

func TestServeLetsAStreamEndBeforeItStops(t *testing.T) {
	_, url, log, stop, finish := serveMidStream(t)
	stopped := make(chan int, 1)
	go func() { stopped <- stop() }()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
		if err != nil {
			break
		}
		if conn.Close(); time.Now().After(deadline) {
			t.Fatal("it still takes new connections")
		}
	}
	if len(stopped) > 0 {
		t.Error("it stopped with a stream under way")
	}
	finish()
	if status := <-stopped; status != 0 {
		t.Errorf("the exit status is %d", status)
	}
	wantIn(t, log.String(), "lendeye has stopped")
}

func TestServeTurnsUnreadyAndServesOnWhileABalancerTakesNote(t *testing.T) {
	_, settings := serveProvider(t)
	newHome(t, settings)
	url, log, stop := serve(t)
	if status, _ := serveCall(t, http.MethodGet, url+"/readyz", "", nil); status != http.StatusOK {
		t.Fatalf("/readyz is %d at the start", status)
	}
	stopped := make(chan int, 1)
	go func() { stopped <- stop() }()
	log.await(t, "is stopping")
	for path, want := range map[string]int{"/readyz": http.StatusServiceUnavailable, "/healthz": http.StatusOK} {
		if status, _ := serveCall(t, http.MethodGet, url+path, "", nil); status != want {
			t.Errorf("%s is %d, want %d", path, status, want)
		}
	}
	serveTurn(t, url, "", fake.Text("hello"))
	if status := <-stopped; status != 0 {
		t.Errorf("the exit status is %d", status)
	}
}
