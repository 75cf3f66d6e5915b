// Package deliver sends a request to its targets in turn, and repairs what they refuse.
//
// A target first gets the request in its own form (form.go): as it came, or translated to Chat.
// Every attempt is built from that form. What to do after each is decided by next, a pure function
// in retry.go, which picks among the repairs in repair.go and then the cuts in descent.go.
// The rest is I/O.
package deliver

import (
	"log/slog"
	"time"

	"github.com/lendeye/lendeye/internal/backoff"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/payload"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/sight"
)

// The budgets, in bytes. Callers past one wait.
const (
	bodyBudget    = 256 << 20
	copyBudget    = 128 << 20
	uploadsBudget = 256 << 20
	parsingBudget = 20 << 20
	// Each attachment of a request takes about attachmentBytes while it is delivered.
	attachmentBytes, attachmentsBudget = 3 << 10, 192 << 20
)

// A Sender delivers requests. It is safe for concurrent use.
type Sender struct {
	profiles *sight.Profiles
	preparer *prepare.Preparer
	log      *slog.Logger
	now      func() time.Time

	// bodies holds requests as they came, and copies those that were rewritten for a target.
	bodies, copies                *payload.Budget
	parsing, attachments, uploads *budget.Budget
	// unrepairable holds the requests that no repair helped, with their target and error.
	unrepairable *backoff.Table[string]
	// failsMidStream holds the targets that refuse attachments inside a stream.
	failsMidStream *backoff.Table[string]
}

// New returns a sender.
func New(profiles *sight.Profiles, preparer *prepare.Preparer, log *slog.Logger, now func() time.Time) *Sender {
	return &Sender{
		profiles: profiles, preparer: preparer, log: log, now: now,
		bodies: payload.NewBudget(bodyBudget), copies: payload.NewBudget(copyBudget),
		uploads: budget.New(uploadsBudget), parsing: budget.New(parsingBudget), attachments: budget.NewReserving(attachmentsBudget),
		unrepairable:   backoff.New[string](sight.FirstBackoff, sight.LongestBackoff, now),
		failsMidStream: backoff.New[string](sight.LongestBackoff, sight.LongestBackoff, now),
	}
}

// Reset drops what the sender has learned of targets.
func (s *Sender) Reset() {
	s.unrepairable.Reset()
	s.failsMidStream.Reset()
}
