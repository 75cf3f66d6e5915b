package deliver

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strconv"

	"github.com/lendeye/lendeye/internal/payload"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// Refuse returns lendeye's own error for a request, in the shape of its wire.
func Refuse(req *http.Request, status int, message string) *http.Response {
	route, _ := wire.Detect(req.URL.Path)
	resp := newResponse(status, "application/json", cmp.Or(route.Wire, wire.Chat).Error(status, "lendeye: "+message))
	if resp.Request = req; status < http.StatusInternalServerError {
		resp.Header.Set("X-Should-Retry", "false")
	}
	return resp
}

// newResponse returns an answer that lendeye gives itself.
func newResponse(status int, contentType string, body []byte) *http.Response {
	resp := &http.Response{Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1}
	setBody(resp, status, contentType, io.NopCloser(bytes.NewReader(body)), len(body))
	return resp
}

// setBody gives a response another status and body, whose length is -1 if unknown.
func setBody(resp *http.Response, status int, contentType string, body io.ReadCloser, length int) {
	resp.Status, resp.StatusCode = strconv.Itoa(status)+" "+http.StatusText(status), status
	resp.Body, resp.ContentLength = body, int64(length)
	if resp.Header == nil {
		resp.Header = http.Header{}
	}
	resp.Header.Set("Content-Type", contentType)
	resp.Header.Del("Content-Encoding")
	if resp.Header.Del("Content-Length"); length >= 0 {
		resp.Header.Set("Content-Length", strconv.Itoa(length))
	}
}

// peek returns the start of a response's text, and whether that is all of it. The response stays as it came.
func peek(resp *http.Response, most int64) (whole bool, text []byte) {
	raw, err := io.ReadAll(io.LimitReader(resp.Body, most)) // the rest, or its error, follows below
	resp.Body = closing{io.MultiReader(bytes.NewReader(raw), resp.Body), resp.Body, func() {}}
	text, decodeErr := payload.Decode(bytes.NewReader(raw), resp.Header.Get("Content-Encoding"), most)
	if decodeErr != nil {
		return false, raw
	}
	return err == nil && int64(len(raw)) < most, text
}

// takeError returns the text of an error response and leaves the response as it
// came, unless it gives away the endpoint's key.
func takeError(resp *http.Response, e *upstream.Endpoint, finish func()) []byte {
	_, text := peek(resp, upstream.MaxErrorBytes)
	body := io.Reader(resp.Body)
	if clean := e.Scrub(string(text)); clean != string(text) {
		body, resp.ContentLength = bytes.NewReader([]byte(clean)), int64(len(clean))
		resp.Header.Del("Content-Encoding")
		resp.Header.Set("Content-Length", strconv.Itoa(len(clean)))
	}
	for name, values := range resp.Header {
		for i := 0; i < len(values) && name != "Content-Type"; i++ {
			values[i] = e.Scrub(values[i])
		}
	}
	resp.Body = closing{body, resp.Body, finish}
	return append([]byte{}, text...)
}

// closing is a response body that ends its call when it is closed.
type closing struct {
	io.Reader
	body   io.Closer
	finish func()
}

func (c closing) Close() error {
	defer c.finish()
	return c.body.Close()
}
