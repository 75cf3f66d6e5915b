package deliver

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
)

// An attempt is one upstream call that has been made. It holds no body.
type attempt struct {
	target   upstream.Target
	prepared prepare.Prepared
	size     int
	sent     time.Time
	// dropped and wayBack are set if the request was translated.
	dropped []string
	wayBack *wayBack

	resp *http.Response
	// refusal and errorBody are zero unless the response is an error, and err nil unless there is no response.
	refusal   refusal.Refusal
	errorBody string
	err       error
}

func (a *attempt) outcome() outcome {
	return outcome{a.prepared.Policy, contents{a.prepared.Contents, a.size}, a.refusal, a.err != nil, a.errorBody}
}

// cause names a failure for the log. An upstream's message may quote the request, so it is left out.
func (a *attempt) cause() string {
	if a.err != nil {
		return a.target.Endpoint.Scrub(a.err.Error())
	}
	return fmt.Sprintf("HTTP %d (%s)", a.refusal.Status, a.refusal.Class)
}

// failure says what went wrong in the upstream's own words, or is empty.
func (a *attempt) failure() string {
	switch {
	case a.err != nil:
		return a.target.Scrub(a.err.Error())
	case a.refusal.Class == "" && a.refusal.Message == "":
		return ""
	}
	return a.target.Scrub(cmp.Or(a.refusal.Message, string(a.refusal.Class)))
}

func (a *attempt) discard() {
	if a != nil && a.resp != nil {
		a.resp.Body.Close()
	}
}
