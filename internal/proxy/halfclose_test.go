package proxy_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
)

const firstEvent = `data: {"choices":[{"delta":{"content":"begun"}}]}` + "\n\n"

// waiting sends a turn through a proxy to an upstream that never ends its answer,
// and returns once it has arrived. The channel is closed when that call is cancelled.
func waiting(t *testing.T, streams bool) (*net.TCPConn, <-chan struct{}) {
	t.Helper()
	arrived, cancelled := make(chan struct{}), make(chan struct{})
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if streams {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, firstEvent)
			_ = http.NewResponseController(w).Flush()
		}
		close(arrived)
		select {
		case <-r.Context().Done():
			close(cancelled)
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(upstream.Close)
	address := strings.TrimPrefix(start(t, upstream.URL, lendeye.Config{}), "http://")
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	const body = `{"model":"m","messages":[{"role":"user","content":"hello"}]}`
	fmt.Fprintf(conn, "POST /v1/chat/completions HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", address, len(body), body)
	<-arrived
	return conn.(*net.TCPConn), cancelled
}

func TestAClientThatHalfClosesIsToldThatItsRequestWasCancelled(t *testing.T) {
	conn, _ := waiting(t, false)
	_ = conn.CloseWrite()
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if answer, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusBadRequest || !strings.Contains(string(answer), "keep the connection open") {
		t.Errorf("%s: %q", resp.Status, answer)
	}
}

func TestAStreamThatAHalfCloseCutsShortDoesNotLookWhole(t *testing.T) {
	conn, _ := waiting(t, true)
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	_ = conn.CloseWrite()
	if answer, err := io.ReadAll(resp.Body); err == nil {
		t.Errorf("the stream ended well after %q", answer)
	}
}

func TestAClientThatDisconnectsCancelsTheUpstreamCall(t *testing.T) {
	for _, streams := range []bool{false, true} {
		conn, cancelled := waiting(t, streams)
		conn.Close()
		select {
		case <-cancelled:
		case <-time.After(30 * time.Second):
			t.Errorf("the call goes on; streaming: %t", streams)
		}
	}
}
