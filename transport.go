package lendeye

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/fleet"
)

// The headers that the engine adds to an answer.
const (
	// AttachmentsHeader counts the fates, as in "inlined=1, described=2, noted=0".
	AttachmentsHeader = deliver.AttachmentsHeader
	// AnsweredByHeader names the target, as in "main/some-model; endpoint=a".
	AnsweredByHeader = deliver.AnsweredByHeader
)

// RoundTrip implements [http.RoundTripper]. The end of the request's path tells
// its wire; any other request goes through as it came.
//
// A request goes to its URL with its own key. To use a configured provider's
// endpoints and keys instead, give the SDK a base URL such as "lendeye://NAME/v1".
func (e *Engine) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	resp, report, err := e.courier.RoundTrip(e.current.Load().fleet, Owner(ctx), req)
	if report != nil {
		e.publish(ctx, *report)
	}
	return resp, err
}

func (e *Engine) publish(ctx context.Context, r Report) {
	if into, ok := ctx.Value(reportKey{}).(*Report); ok {
		*into = r
	}
	if e.options.OnReport != nil {
		e.options.OnReport(r)
	}
	level := slog.LevelInfo
	if r.Counting {
		level = slog.LevelDebug // clients send dozens at a time
	}
	if len(r.Attachments) == 0 || !e.options.Logger.Enabled(ctx, level) {
		return
	}
	attrs := []slog.Attr{
		slog.String("target", r.Provider+"/"+r.Model), slog.String("verdict", string(r.Verdict)),
		slog.Int("inlined", r.Count(Inlined)), slog.Int("described", r.Count(Described)), slog.Int("noted", r.Count(Noted)),
		slog.Int("status", r.Status), slog.Duration("took", time.Duration(r.Seconds*1e3)*time.Millisecond),
	}
	if readers := readersIn(r); readers != "" {
		attrs = append(attrs, slog.String("read_by", readers))
	}
	if len(r.Repairs) > 0 {
		attrs = append(attrs, slog.String("repairs", strings.Join(r.Repairs, ", ")))
	}
	if i := slices.IndexFunc(r.Attachments, func(o Outcome) bool { return o.Fate == Noted }); i >= 0 {
		attrs = append(attrs, slog.String("why_noted", r.Attachments[i].Reason))
	}
	e.options.Logger.LogAttrs(ctx, level, "attachments", attrs...)
}

// readersIn lists who read a request's attachments.
func readersIn(r Report) string {
	var readers []string
	for i := range r.Attachments {
		if by := r.Attachments[i].By; by != "" && !slices.Contains(readers, by) {
			readers = append(readers, by)
		}
	}
	return strings.Join(readers, ", ")
}

type (
	reportKey struct{}
	ownerKey  struct{}
	originKey struct{}
)

// WithReport returns a context under which a request writes its report to into,
// before its response is returned.
func WithReport(ctx context.Context, into *Report) context.Context {
	return context.WithValue(ctx, reportKey{}, into)
}

// WithOwner returns a context under which readings and originals belong to owner,
// and nobody else's can be found. The name is stored, so it must be no secret.
func WithOwner(ctx context.Context, owner string) context.Context {
	return context.WithValue(ctx, ownerKey{}, owner)
}

// Owner returns the context's owner, or "".
func Owner(ctx context.Context) string {
	owner, _ := ctx.Value(ownerKey{}).(string)
	return owner
}

// WithEyesOf returns a context under which files are read by the eyes that an
// earlier request would have had: its own provider's first,
// with its key.
func WithEyesOf(ctx context.Context, r Report) context.Context {
	return context.WithValue(ctx, originKey{}, deliver.Origin(r))
}

// job returns the circumstances of a direct call, whose caller will wait for
// the best reading that can be had.
func (e *Engine) job(ctx context.Context, f *fleet.Fleet) eyes.Job {
	origin, _ := ctx.Value(originKey{}).(*fleet.Target)
	return eyes.Job{
		Fleet: f, Origin: origin, Owner: Owner(ctx), Effort: eyes.Patient, Caller: budget.Caller{Name: Owner(ctx)},
		Started: e.options.now(), Deadline: time.Now().Add(eyes.Deadline(f.Settings)),
	}
}
