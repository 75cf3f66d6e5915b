package proxy

import (
	"net/http"
	"net/url"
	"strings"
)

// withRoutes forwards the requests that o.Routes knows, and leaves the others to next.
func withRoutes(o Options, next http.Handler) http.Handler {
	if o.Routes == nil {
		return next
	}
	// Each request that reaches it has been given its destination.
	forward := Forwarder(o.Engine, o.Logger, func(in *url.URL) *url.URL { return in })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch base, prefix, err := o.Routes(r); {
		case err != nil: // clients retry other statuses
			refuse(w, r, http.StatusBadRequest, err.Error())
		case base == nil:
			next.ServeHTTP(w, r)
		default:
			routed := *r
			routed.URL = Appended(base, prefix, r.URL)
			forward.ServeHTTP(w, &routed)
		}
	})
}

// Admitting refuses a request for whose headers admit has an error, and leaves the others to next.
func Admitting(admit func(http.Header) error, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := admit(r.Header); err != nil {
			refuse(w, r, http.StatusBadRequest, err.Error())
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Appended returns a request's URL with a base URL in place of a prefix of its path, and the rest
// of the path unchanged.
func Appended(base *url.URL, prefix string, in *url.URL) *url.URL {
	return under(base, in, func(base, request string) string { return base + strings.TrimPrefix(request, prefix) })
}
