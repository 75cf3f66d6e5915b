// Package refusal is the one classifier of upstream errors. It says what kind of fault an answer
// reports, which limit it states and how long it asks us to wait.
//
// The status and structured codes decide first, and wording after them. What fits nothing is
// [Unknown]: the repair ladder can carry that, and it cannot carry a wrong guess.
package refusal

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"
)

// Class is the kind of fault that an error reports.
type Class string

// Unknown is an error that nothing recognised.
const Unknown Class = "unknown"

// Refusals of an attachment.
const (
	WireBlind         Class = "wire_blind"     // the endpoint has no picture part
	ModelBlind        Class = "model_blind"    // the model takes no pictures
	ToolPicture       Class = "tool_picture"   // no pictures in a tool or assistant message
	StringContent     Class = "string_content" // content must be a string
	PictureTooLarge   Class = "picture_too_large"
	PictureDimensions Class = "picture_dimensions"
	TooManyPictures   Class = "too_many_pictures"
	PictureFormat     Class = "picture_format"
	PictureCorrupt    Class = "picture_corrupt"
	PictureURL        Class = "picture_url"
	RequestTooLarge   Class = "request_too_large"
	Document          Class = "document"
	Audio             Class = "audio" // an audio or video part
	// Reference is a file id or a URL that the provider cannot open. It takes the request to tell one.
	Reference Class = "reference"
)

// Faults that say nothing about attachments.
const (
	Signature     Class = "signature" // thinking that does not fit its signature; not a missing one
	ContextLength Class = "context_length"
	Auth          Class = "auth"
	Quota         Class = "quota"
	RateLimit     Class = "rate_limit"
	Overloaded    Class = "overloaded"
	Moderation    Class = "moderation"
	ModelNotFound Class = "model_not_found"
)

// Attachment reports whether c is a refusal of an attachment.
func (c Class) Attachment() bool {
	switch c {
	case WireBlind, ModelBlind, ToolPicture, StringContent, PictureTooLarge, PictureDimensions,
		TooManyPictures, PictureFormat, PictureCorrupt, PictureURL, RequestTooLarge, Document, Audio, Reference:
		return true
	}
	return false
}

// Blindness reports whether c says that the target takes no pictures at all.
func (c Class) Blindness() bool { return c == ModelBlind || c == WireBlind }

// endpoint reports whether c is a fault of the endpoint, whatever the request.
func (c Class) endpoint() bool {
	return c == Auth || c == Quota || c == RateLimit || c == Overloaded || c == ModelNotFound
}

// A Refusal is a classified error.
type Refusal struct {
	Class Class
	// Status is the HTTP status. For an error inside a stream it is the status that the error's own
	// code or type implies, else 500.
	Status int
	// Limit is the limit that the error states, in Unit. Both are zero if it states none.
	Limit int
	Unit  Unit
	// RetryAfter is the wait that the headers or the body ask for, or zero.
	RetryAfter time.Duration
	// Message is the innermost message for people: one line of at most 300 characters.
	Message string
}

// Rotates reports whether the fault is the endpoint's, so that another may succeed.
func (r Refusal) Rotates() bool {
	return r.Class.endpoint() || r.Class == Unknown && (r.Status >= 500 || r.Status == http.StatusRequestTimeout)
}

// Classify reads an upstream error. The body may be JSON, stream events, HTML or plain text, whole
// or cut short. An error that came inside a stream has status 200.
func Classify(status int, header http.Header, body []byte, now time.Time) Refusal {
	rep := read(string(body))
	coded, implied := byCode(rep.codes)
	inner := cmp.Or(rep.status, implied)
	if status < http.StatusMultipleChoices {
		status = cmp.Or(inner, http.StatusInternalServerError)
	}
	text := rep.wording()
	r := Refusal{
		Class:      decide(cmp.Or(byStatus(status), byStatus(inner)), coded, text),
		Status:     status,
		RetryAfter: retryAfter(header, rep.wait, text, now),
		Message:    rep.message(),
	}
	r.Limit, r.Unit = statedLimit(r.Class, text)
	return r
}

// decide weighs what the status, the codes and the wording each say; the first two may say nothing.
func decide(status, coded Class, text string) Class {
	switch {
	case coded != "" && !coded.Attachment():
		return coded
	case status == Quota || status == Moderation:
		return status
	case status.endpoint():
		// Wording may name another fault of the account, and never one of an attachment.
		return cmp.Or(byWording(text, func(c Class) bool { return c.endpoint() || c == Moderation && status == Auth }), status)
	case status == RequestTooLarge:
		return cmp.Or(byWording(text, Class.sized), status)
	}
	// An attachment code such as invalid_image covers many faults, so wording may refine it.
	if worded := byWording(text, func(Class) bool { return true }); worded != "" && worded != Unknown {
		return worded
	}
	return cmp.Or(coded, Unknown)
}

// sized reports whether c is a fault that some provider answers with 413.
func (c Class) sized() bool {
	switch c {
	case RateLimit, Quota, ContextLength, RequestTooLarge, PictureTooLarge, PictureDimensions, TooManyPictures, Document, Audio:
		return true
	}
	return false
}

// NamesVideo reports whether the message speaks of video.
func (r Refusal) NamesVideo() bool {
	return strings.Contains(strings.ToLower(r.Message), "video") || strings.Contains(r.Message, "视频")
}

// NoSuchPath reports whether the error may mean that the endpoint lacks the request's path, as
// against a model or a stored object that the request names.
func (r Refusal) NoSuchPath() bool {
	status := r.Status == http.StatusNotFound || r.Status == http.StatusMethodNotAllowed || r.Status == http.StatusNotImplemented
	return status && r.Class == Unknown && !namesObject().MatchString(strings.ToLower(r.Message))
}

var namesObject = sync.OnceValue(func() *regexp.Regexp {
	return compile(`\b(?:model|item|conversation|container)\b`, `\bwith id\b`, `previous[ _]response`, `\b(?:file|resp|msg|rs)[_-]\w`, `模型`)
})
