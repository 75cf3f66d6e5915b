package deliver

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strconv"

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
