package lendeye

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/upstream"
)

// A Fate is what became of an attachment.
type Fate string

// The three fates.
const (
	// Inlined means that the model got the file itself, perhaps scaled or converted.
	Inlined Fate = "inlined"
	// Described means that it got a reading: a model's report, OCR, a transcript or a document's text.
	Described Fate = "described"
	// Noted means that it got a note of what was attached and why it is missing.
	Noted Fate = "noted"
)

// An Outcome is one attachment's fate.
type Outcome struct {
	// ID comes from the attachment's digest. It is empty if the bytes were never read.
	ID string `json:"id,omitzero"`
	// Path is the path that it was attached by, or else its file name, if any.
	Path      string `json:"path,omitzero"`
	MediaType string `json:"media_type,omitzero"`
	Bytes     int    `json:"bytes,omitzero"`
	Width     int    `json:"width,omitzero"`
	Height    int    `json:"height,omitzero"`

	Fate Fate `json:"fate"`
	// Reason says why it was not passed on as it came.
	Reason string `json:"reason,omitzero"`
	// Cut means that the model got less of it than it would have, to fit its context window.
	Cut bool `json:"cut,omitzero"`
	// Told is the exact text that the model got in its place or beside it.
	Told string `json:"text,omitzero"`
	// Since is the id of an earlier picture in the request, if it was told as a difference from that.
	Since string `json:"since,omitzero"`
	// By names who read it: PROVIDER/MODEL, "PP-OCRv6" or "tesseract" for local OCR,
	// "lendeye" for a document's text, a [Reader], or [ByUser].
	By string `json:"by,omitzero"`
	// OverLimit means that [Eyes].DailyLimit kept a model from reading it.
	OverLimit bool `json:"over_limit,omitzero"`
	// Fresh means that the reading was made for this request, not replayed.
	Fresh bool `json:"fresh,omitzero"`
	// Seconds and Cost, in US dollars, are what making the reading took, whenever that was. Cost
	// is nil if unknown.
	Seconds float64  `json:"seconds,omitzero"`
	Cost    *float64 `json:"cost,omitzero"`
}

// ByOCR reports whether the model got a local reading of a picture, and not another model's.
func (o Outcome) ByOCR() bool {
	return o.Fate == Described && (o.By == string(ocr.PPOCR) || o.By == string(ocr.Tesseract))
}

// lackedEyes reports whether it is a picture that no model saw.
func (o Outcome) lackedEyes() bool {
	return o.ByOCR() || o.Fate == Noted && strings.HasPrefix(o.MediaType, "image/")
}

func newOutcome(o prepare.Outcome) Outcome {
	return Outcome{
		ID: o.Of.ID(), Path: o.Path, MediaType: o.Of.Type.MediaType, Bytes: o.Of.Size,
		Width: o.Of.Picture.Width, Height: o.Of.Picture.Height, Fate: Fate(o.Fate), Reason: string(o.Reason),
		Cut: o.Cut, Told: o.Told, Since: o.Since, By: o.By, OverLimit: o.OverLimit, Fresh: o.Fresh, Seconds: o.Took.Seconds(), Cost: o.Cost,
	}
}

func newOutcomes(from []prepare.Outcome) []Outcome {
	outcomes := slices.Grow([]Outcome(nil), len(from))
	for _, o := range from {
		outcomes = append(outcomes, newOutcome(o))
	}
	return outcomes
}

// A Report says what happened to one request.
type Report struct {
	// Owner is whose request it was; see [WithOwner].
	Owner string    `json:"-"`
	Time  time.Time `json:"time"`
	// Wire is the client's, and Counting marks a request that only counts tokens.
	Wire     Wire `json:"wire"`
	Counting bool `json:"counting,omitzero"`
	// TranslatedTo is the wire that the target got, if that is another. Dropped lists what
	// that wire could not carry.
	TranslatedTo Wire     `json:"translated_to,omitzero"`
	Dropped      []string `json:"dropped,omitzero"`

	// Provider, Endpoint and Model name the target whose answer the caller got.
	Provider string `json:"provider"`
	Endpoint string `json:"endpoint"`
	Model    string `json:"model"`
	// Verdict and Source are empty for a request without attachments.
	Verdict Verdict `json:"verdict,omitzero"`
	Source  Source  `json:"source,omitzero"`

	// Status is the answer's HTTP status, or zero if there was none.
	Status int `json:"status"`
	// Failure says why there was an error or no answer. It holds no key, but may quote the request.
	Failure string `json:"failure,omitzero"`
	// Attempts counts the upstream calls, side calls apart.
	Attempts int `json:"attempts"`
	// Repairs names the repairs that were tried, in order.
	Repairs     []string  `json:"repairs,omitzero"`
	Attachments []Outcome `json:"attachments"`
	// FailingEyes says why the named eyes gave no reading, if a picture was left to OCR or noted.
	FailingEyes []FailingEye `json:"failing_eyes,omitzero"`
	// Seconds is the time until the answer began.
	Seconds float64 `json:"seconds"`

	// origin is for WithEyesOf. It is a function so that no way of printing a report shows the key.
	origin func() *upstream.Target
}

// A Pending request is a model call whose answer has not begun.
type Pending struct {
	Owner string    `json:"-"`
	Time  time.Time `json:"time"`
	// Provider and Model name the target that it asks for.
	Provider    string `json:"provider"`
	Model       string `json:"model"`
	Attachments int    `json:"attachments"`
}

// A FailingEye is a model in [Eyes].Models that gives no readings.
type FailingEye struct {
	Eye   string `json:"eye"`
	Cause string `json:"cause"`
	Fix   string `json:"fix"`
}

func (f FailingEye) String() string { return f.Eye + ": " + f.Cause + "; " + f.Fix }

// Count returns how many attachments had a fate.
func (r Report) Count(fate Fate) (n int) {
	for i := range r.Attachments {
		if r.Attachments[i].Fate == fate {
			n++
		}
	}
	return n
}

// Summary returns the counts as in "inlined=1, described=2, noted=0". If some of those were cut, ", cut=2" follows.
func (r Report) Summary() string {
	summary := fmt.Sprintf("inlined=%d, described=%d, noted=%d", r.Count(Inlined), r.Count(Described), r.Count(Noted))
	if cut := r.CountCut(); cut > 0 {
		summary += fmt.Sprintf(", cut=%d", cut)
	}
	return summary
}

// CountCut returns how many attachments were cut to fit the context window.
func (r Report) CountCut() (n int) {
	for i := range r.Attachments {
		if r.Attachments[i].Cut {
			n++
		}
	}
	return n
}

// OverLimit reports whether [Eyes].DailyLimit kept a model from reading any of the attachments.
func (r Report) OverLimit() bool {
	return slices.ContainsFunc(r.Attachments, func(o Outcome) bool { return o.OverLimit })
}

// countByOCR returns how many of the described attachments had a local reading.
func (r Report) countByOCR() (n int) {
	for i := range r.Attachments {
		if r.Attachments[i].ByOCR() {
			n++
		}
	}
	return n
}

// A Purpose says why a side call was made.
type Purpose string

// The purposes.
const (
	ForCanary     Purpose = "canary"
	ForReading    Purpose = "reading"
	ForQuestion   Purpose = "question"
	ForTranscript Purpose = "transcript"
)

// A SideCall is a request that lendeye made on its own account.
type SideCall struct {
	Purpose         Purpose
	Provider, Model string
	Usage           Usage
	// Cost is in US dollars, and nil when the price or the usage is unknown.
	Cost *float64
	Took time.Duration
	// Err is why the call failed, as a [*Failure] if the provider answered. It holds no key.
	Err error
}

func newSideCall(c sight.SideCall) SideCall {
	return SideCall{Purpose(c.Purpose), c.Provider, c.Model, Usage(c.Usage), c.Cost, c.Took, publicError(c.Err)}
}

// Usage counts the tokens of one call.
type Usage struct {
	Input  int `json:"input"` // cached ones included
	Cached int `json:"cached"`
	Output int `json:"output"` // reasoning included
}

// A Class is the kind of fault that a provider's error reports. Beside these there is one for each
// way of refusing an attachment, such as "picture_too_large", which a caller meets only if no repair helped.
type Class string

// The classes that call for something from the caller.
const (
	ClassAuth          Class = "auth"
	ClassQuota         Class = "quota"
	ClassRateLimit     Class = "rate_limit"
	ClassOverloaded    Class = "overloaded"
	ClassModeration    Class = "moderation"
	ClassModelNotFound Class = "model_not_found"
	ClassContextLength Class = "context_length"
	ClassUnknown       Class = "unknown"
)

// A Failure is a provider's error.
type Failure struct {
	// Status is the HTTP status, or the one that an error inside a stream implies.
	Status int
	Class  Class
	// Message is the provider's own, on one line and without keys.
	Message string
	// RetryAfter is the wait that the provider asks for, or zero.
	RetryAfter time.Duration
}

func (f *Failure) Error() string {
	return (&upstream.Failure{Refusal: refusal.Refusal{Status: f.Status, Class: refusal.Class(f.Class), Message: f.Message}}).Error()
}

// publicError returns a provider's error as a Failure, and any other as it is.
func publicError(err error) error {
	if f, ok := errors.AsType[*upstream.Failure](err); ok {
		return &Failure{f.Status, Class(f.Class), f.Message, f.RetryAfter}
	}
	return err
}
