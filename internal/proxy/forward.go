package proxy

import (
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/deliver"
)

// stallTimeout is how long a caller may send nothing in the middle of a body.
const stallTimeout = time.Minute

// Forwarder returns a handler that hands each request to a transport, at the URL
// that destination gives, and streams the answer back.
func Forwarder(transport http.RoundTripper, log *slog.Logger, destination func(*url.URL) *url.URL) http.Handler {
	reverse := &httputil.ReverseProxy{
		Transport:  listPatcher{transport},
		BufferPool: new(buffers),
		ErrorLog:   slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		Rewrite:    func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = destination(r.In.URL), "" },
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil { // otherwise serveOrRefuse answers
				refuse(w, r, http.StatusBadGateway, "the request did not reach the provider: "+err.Error())
			}
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
			// Clients take this status as the cue to use plain HTTP at once.
			refuse(w, r, http.StatusUpgradeRequired, "WebSocket is not supported: send the request over HTTP")
			return
		}
		r.Header.Del("Upgrade")
		if r.Header.Get("Sec-Fetch-Site") == "cross-site" {
			refuse(w, r, http.StatusForbidden, foreignPage)
			return
		}
		if strings.Contains(r.URL.Path+"/", "/../") {
			refuse(w, r, http.StatusBadRequest, "the path must not lead out of the provider's base URL")
			return
		}
		// Without full duplex the server closes the request's body when the answer
		// begins, which now and then cuts the stream. HTTP/2 always has it.
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex()
		if r.Body != http.NoBody {
			r.Body = &timeoutBody{ReadCloser: r.Body, control: control}
		}
		reverse.ServeHTTP(w, r)
	})
}

// refuse answers with lendeye's own error, in the shape of the request's wire.
func refuse(w http.ResponseWriter, r *http.Request, status int, message string) {
	resp := deliver.Refuse(r, status, message)
	maps.Copy(w.Header(), resp.Header)
	w.WriteHeader(status)
	_, _ = io.Copy(w, resp.Body) // the caller has gone
}

// A timeoutBody fails when its sender stalls.
type timeoutBody struct {
	io.ReadCloser
	control *http.ResponseController
	renewed time.Time
	err     error
}

func (b *timeoutBody) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err // a deadline set now would end the answer
	}
	if now := time.Now(); now.Sub(b.renewed) > time.Second {
		b.renewed = now
		_ = b.control.SetReadDeadline(now.Add(stallTimeout))
	}
	n, b.err = b.ReadCloser.Read(p)
	return n, b.err
}

type buffers struct{ pool sync.Pool }

const bufferSize = 32 << 10

func (b *buffers) Get() []byte {
	if buf, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buf[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buf []byte) { b.pool.Put((*[bufferSize]byte)(buf)) }
