package deliver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"sync"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/upstream"
)

// isUpload reports whether a request sends a whole file to a provider's Files API.
func isUpload(req *http.Request) bool {
	inPieces := cmp.Or(req.Header.Get("X-Goog-Upload-Offset"), "0") != "0" || req.Header.Get("X-Goog-Upload-Command") == "start"
	return req.Method == http.MethodPost && strings.HasSuffix(req.URL.Path, "/files") && req.Body != nil && !inPieces &&
		req.ContentLength <= attachment.MaxBytes && req.Header.Get("Content-Encoding") == ""
}

// An upload is a body that keeps a copy of what is read from it, while there is room for that.
type upload struct {
	io.ReadCloser
	mu    sync.Mutex // the transport may still read when the answer has come
	share *budget.Share
	copy  []byte
	lost  bool
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.lost = u.lost || len(u.copy)+n > attachment.MaxBytes || !u.share.TryGrow(2*int64(n)); u.lost {
		u.copy = nil
	} else {
		u.copy = append(u.copy, p[:n]...)
	}
	return n, err
}

// finish returns the copy, and ends the copying.
func (u *upload) finish() []byte {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.lost = true
	return u.copy
}

// passOnUpload forwards an upload, and remembers its file under the id that the provider gives it.
func (s *Sender) passOnUpload(job reading.Job, req *http.Request) (*http.Response, error) {
	body := &upload{ReadCloser: req.Body, share: s.uploads.Share(req.Context())}
	defer body.share.Release()
	out := req.Clone(req.Context())
	out.Body, out.GetBody = body, nil
	resp, err := passOn(job.Registry, out)
	sent := body.finish()
	if err != nil || resp.StatusCode >= http.StatusMultipleChoices || sent == nil {
		return resp, err
	}
	var answer struct {
		ID   string
		File struct{ Name string }
	}
	_, text := peek(resp, upstream.MaxErrorBytes)
	name, data := uploadedFile(req.Header.Get("Content-Type"), sent)
	if json.Unmarshal(text, &answer) == nil && len(data) > 0 && cmp.Or(answer.ID, answer.File.Name) != "" {
		s.preparer.KeepUpload(context.WithoutCancel(req.Context()), job, cmp.Or(answer.ID, answer.File.Name), name, data)
	}
	return resp, nil
}

// uploadedFile returns the file in a form, the last part of a related pair, or else the body itself.
func uploadedFile(contentType string, body []byte) (name string, data []byte) {
	kind, params, _ := mime.ParseMediaType(contentType) // without one, the body is the file
	if !strings.HasPrefix(kind, "multipart/") {
		return "", body
	}
	for parts := multipart.NewReader(bytes.NewReader(body), params["boundary"]); name == ""; {
		part, err := parts.NextPart()
		if err != nil {
			break
		}
		if data, err = io.ReadAll(part); err != nil {
			return "", nil
		}
		name = part.FileName()
	}
	return name, data
}
