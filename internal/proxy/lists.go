package proxy

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/lendeye/lendeye/internal/modellist"
	"github.com/lendeye/lendeye/internal/payload"
)

// maxListBytes is the largest model list that is patched, before and after decompression.
const maxListBytes = 16 << 20

// A listPatcher is a transport whose model lists say that every model takes pictures, since
// clients otherwise leave them out. A request with "Cache-Control: no-transform" gets the list as
// it is, which is how another lendeye asks.
type listPatcher struct{ next http.RoundTripper }

func (l listPatcher) RoundTrip(req *http.Request) (*http.Response, error) {
	if !modellist.Asks(req.Method, req.URL.Path) ||
		strings.Contains(strings.ToLower(strings.Join(req.Header.Values("Cache-Control"), ",")), "no-transform") {
		return l.next.RoundTrip(req)
	}
	// The copy that the client holds may be from before lendeye, and a part cannot be patched.
	req = req.Clone(req.Context())
	for _, name := range []string{"If-None-Match", "If-Modified-Since", "Range", "If-Range"} {
		req.Header.Del(name)
	}
	resp, err := l.next.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusOK && mayBeJSON(resp.Header.Get("Content-Type")) {
		patchList(resp)
	}
	return resp, err
}

// mayBeJSON leaves out streams, whose end must not be waited for.
func mayBeJSON(contentType string) bool {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	mediaType = strings.TrimSpace(mediaType)
	return mediaType == "" || mediaType == "text/plain" || mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
}

// patchList leaves the response as it came unless its list changes. The ETag stays even then:
// Codex compares it with a header of each model call's answer, and on a difference asks again.
func patchList(resp *http.Response) {
	raw, err := io.ReadAll(io.LimitReader(resp.Body, maxListBytes+1))
	rest := io.Reader(resp.Body)
	if err != nil {
		rest = failedReader{err}
	}
	resp.Body = readCloser{io.MultiReader(bytes.NewReader(raw), rest), resp.Body}
	if err != nil || len(raw) > maxListBytes {
		return
	}
	list, err := payload.Decode(bytes.NewReader(raw), resp.Header.Get("Content-Encoding"), maxListBytes)
	if err != nil {
		return
	}
	list, changed := modellist.WithPictures(list)
	if !changed {
		return
	}
	resp.Body, resp.ContentLength = readCloser{bytes.NewReader(list), resp.Body}, int64(len(list))
	resp.Header.Set("Content-Length", strconv.Itoa(len(list)))
	for _, name := range []string{"Content-Encoding", "Content-Md5", "Content-Digest", "Repr-Digest", "Digest", "Accept-Ranges"} {
		resp.Header.Del(name)
	}
}

type readCloser struct {
	io.Reader
	io.Closer
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }
