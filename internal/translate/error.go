package translate

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/wire"
)

const statusOverloaded = 529

// Error returns a refusal in the shape that makes the client retry, compact or stop.
// An empty message stands for the refusal's own.
//
// Codex gives up on a 429 and retries a failed response, so a stream on Responses gets
// a rate limit as that, with status 200.
func Error(client wire.Name, stream bool, r refusal.Refusal, message string) (status int, contentType string, body []byte) {
	f := faultOf(client, r, message)
	if client == wire.Responses && stream && r.Class == refusal.RateLimit {
		failed := &reply{id: digest(f.message, 0), fault: f}
		return http.StatusOK, "text/event-stream", new(responsesWriter).event(nil, failed, event{kind: replyFailed})
	}
	return f.status, "application/json", f.body(client)
}

// A fault is a refusal in a client's terms.
type fault struct {
	status        int
	code, message string // the code is OpenAI's, and may be empty
}

func faultOf(client wire.Name, r refusal.Refusal, message string) *fault {
	f := &fault{status: r.Status, message: cmp.Or(message, r.Message, "the provider refused the request and gave no reason")}
	if f.status < http.StatusBadRequest {
		f.status = http.StatusBadGateway
	}
	switch r.Class {
	case refusal.ContextLength:
		f.status, f.code = http.StatusBadRequest, "context_length_exceeded"
		if client == wire.Messages {
			f.message = promptTooLong(r, f.message)
		}
	case refusal.RateLimit:
		f.status, f.code = http.StatusTooManyRequests, "rate_limit_exceeded"
		if client == wire.Responses && r.RetryAfter > 0 { // Codex reads the wait from these words
			f.message = fmt.Sprintf("Please try again in %gs. %s", r.RetryAfter.Seconds(), f.message)
		}
	case refusal.Overloaded:
		f.status = http.StatusServiceUnavailable
		if client == wire.Messages {
			f.status = statusOverloaded
		}
	case refusal.Quota:
		f.code = "insufficient_quota"
	case refusal.ModelNotFound:
		f.code = "model_not_found"
	}
	return f
}

var largeNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b\d{1,3}(?:,\d{3}){1,2}\b|\b\d{3,8}\b`) })

// promptTooLong words an overflow as Anthropic does, on which Claude Code compacts. It trims by
// the two numbers, so they are given only if the provider stated both.
func promptTooLong(r refusal.Refusal, message string) string {
	for _, number := range largeNumber().FindAllString(r.Message, -1) {
		if n, err := strconv.Atoi(strings.ReplaceAll(number, ",", "")); err == nil && r.Limit > 0 && n > r.Limit {
			return fmt.Sprintf("prompt is too long: %d tokens > %d maximum (%s)", n, r.Limit, message)
		}
	}
	return "prompt is too long: " + message
}

// body returns the fault as the body of an HTTP error.
func (f *fault) body(client wire.Name) []byte {
	body := client.Error(f.status, f.message)
	root, err := jsonspan.Parse(body)
	if err != nil || client != wire.Responses || f.code == "" {
		return body
	}
	var splice jsonspan.Splice
	splice.Set(root.Get("error"), "code", jsonspan.String(f.code))
	return built(splice.Apply(body)).Bytes()
}

// streamCode returns the code of a failed response. Codex stops at invalid_prompt and retries server_error.
func (f *fault) streamCode() string {
	if f.status < http.StatusInternalServerError && f.status != http.StatusRequestTimeout {
		return cmp.Or(f.code, "invalid_prompt")
	}
	return cmp.Or(f.code, "server_error")
}
