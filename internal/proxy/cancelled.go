package proxy

import "net/http"

const cancelled = "the request was cancelled, because the client stalled or closed its side of the connection: " +
	"send the whole request, and keep the connection open until the answer has ended"

// serveOrRefuse answers with an error when a handler gives up in silence on a
// caller that seems to have gone. One that has only closed its sending side looks
// the same, and would get an empty 200.
func serveOrRefuse(w http.ResponseWriter, r *http.Request, serve http.HandlerFunc) {
	watched := &watchedWriter{ResponseWriter: w}
	serve(watched, r)
	if !watched.begun && r.Context().Err() != nil {
		refuse(w, r, http.StatusBadRequest, cancelled)
	}
}

// A watchedWriter knows whether the answer has begun.
type watchedWriter struct {
	http.ResponseWriter
	begun bool
}

func (w *watchedWriter) WriteHeader(status int) {
	if status >= http.StatusOK {
		w.begun = true
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.begun = true
	return w.ResponseWriter.Write(p)
}

// Unwrap lets an [http.ResponseController] flush and set deadlines.
func (w *watchedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
