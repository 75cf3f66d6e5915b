package lendeye

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/upstream"
)

// The headers that the engine adds to an answer.
const (
	// AttachmentsHeader counts the fates, as in "inlined=1, described=2, noted=0". Where they apply,
	// ocr=N follows, for those described by local OCR, then daily_limit=reached and
	// failing_eye="EYE: CAUSE; FIX".
	AttachmentsHeader = "Lendeye-Attachments"
	// AnsweredByHeader names the target, as in "main/some-model; endpoint=a".
	AnsweredByHeader = "Lendeye-Answered-By"
)

// RoundTrip implements [http.RoundTripper]. The end of the request's path tells
// its wire; any other request goes through as it came. A request on Messages or
// Responses is translated for a provider that has only Chat, and so is its answer.
//
// A request goes to its URL with its own key. To use a configured provider's
// endpoints and keys instead, give the SDK a base URL such as "lendeye://NAME/v1".
func (e *Engine) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	job := reading.Job{Registry: e.current.Load().registry, Owner: Owner(ctx), Started: e.options.now()}
	done := func() {}
	defer func() { done() }()
	resp, result, err := e.sender.RoundTrip(job, req, func(to upstream.Target, attachments int) {
		if e.options.OnPending != nil {
			done = e.options.OnPending(Pending{job.Owner, job.Started, to.Provider.Name, to.Model, attachments})
		}
	})
	if result == nil {
		return resp, err
	}
	r := e.report(job, result)
	if resp != nil {
		if resp.Header == nil {
			resp.Header = http.Header{}
		}
		resp.Header[AnsweredByHeader] = []string{headerText(r.Provider + "/" + r.Model + "; endpoint=" + r.Endpoint)}
		if len(r.Attachments) > 0 {
			resp.Header[AttachmentsHeader] = []string{attachmentsHeader(r)}
		}
	}
	e.publish(ctx, r)
	return resp, err
}

func attachmentsHeader(r Report) string {
	text := r.Summary()
	if n := r.countByOCR(); n > 0 {
		text += ", ocr=" + strconv.Itoa(n)
	}
	if r.OverLimit() {
		text += ", daily_limit=reached"
	}
	if len(r.FailingEyes) > 0 {
		text += ", failing_eye=" + strconv.Quote(headerText(r.FailingEyes[0].String()))
	}
	return text
}

// headerText keeps a model's name, which the caller chose, fit for a header.
func headerText(s string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, s[:min(len(s), 256)])
}

func (e *Engine) report(job reading.Job, result *deliver.Result) Report {
	t, profile := result.Target, &result.Prepared.Policy.Profile
	r := Report{
		Owner: job.Owner, Time: job.Started, Wire: Wire(result.Route.Wire), Counting: result.Route.Counting,
		Provider: t.Provider.Name, Endpoint: t.Endpoint.Label, Model: t.Model,
		Verdict: Verdict(profile.Verdict), Source: Source(profile.Source),
		Failure: result.Failure, Attempts: result.Attempts, Repairs: result.Repairs, Attachments: newOutcomes(result.Prepared.Outcomes),
		Seconds: e.options.now().Sub(job.Started).Seconds(), origin: func() *upstream.Target { return new(t) },
	}
	if t.Wire != result.Route.Wire {
		r.TranslatedTo, r.Dropped = Wire(t.Wire), result.Dropped
	}
	if slices.ContainsFunc(r.Attachments, Outcome.lackedEyes) {
		for _, f := range e.profiles.Failings(job.Registry, &t) {
			r.FailingEyes = append(r.FailingEyes, FailingEye(f))
		}
	}
	if result.Response != nil {
		r.Status = result.Response.StatusCode
	}
	return r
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
	if r.TranslatedTo != "" && e.options.Logger.Enabled(ctx, level) {
		e.options.Logger.LogAttrs(ctx, level, "translated", translationAttrs(r)...)
	}
	if len(r.Attachments) > 0 && e.options.Logger.Enabled(ctx, level) {
		e.options.Logger.LogAttrs(ctx, level, "attachments", attachmentAttrs(r)...)
	}
}

func translationAttrs(r Report) []slog.Attr {
	attrs := []slog.Attr{
		slog.String("target", r.Provider+"/"+r.Model), slog.String("from", string(r.Wire)), slog.String("to", string(r.TranslatedTo)),
		slog.Int("status", r.Status),
	}
	if len(r.Dropped) > 0 {
		attrs = append(attrs, slog.String("dropped", strings.Join(r.Dropped, ", ")))
	}
	return attrs
}

func attachmentAttrs(r Report) []slog.Attr {
	attrs := []slog.Attr{
		slog.String("target", r.Provider+"/"+r.Model), slog.String("verdict", string(r.Verdict)),
		slog.Int("inlined", r.Count(Inlined)), slog.Int("described", r.Count(Described)), slog.Int("noted", r.Count(Noted)),
		slog.Int("status", r.Status), slog.Duration("took", time.Duration(r.Seconds*1e3)*time.Millisecond),
	}
	if cut := r.CountCut(); cut > 0 {
		attrs = append(attrs, slog.Int("cut", cut))
	}
	if readers := readersIn(r); readers != "" {
		attrs = append(attrs, slog.String("read_by", readers))
	}
	if n := r.countByOCR(); n > 0 {
		attrs = append(attrs, slog.Int("ocr", n))
	}
	if r.OverLimit() {
		attrs = append(attrs, slog.String("daily_limit", "reached"))
	}
	if len(r.FailingEyes) > 0 {
		attrs = append(attrs, slog.String("failing_eye", r.FailingEyes[0].String()))
	}
	if len(r.Repairs) > 0 {
		attrs = append(attrs, slog.String("repairs", strings.Join(r.Repairs, ", ")))
	}
	if i := slices.IndexFunc(r.Attachments, func(o Outcome) bool { return o.Fate == Noted }); i >= 0 {
		attrs = append(attrs, slog.String("why_noted", r.Attachments[i].Reason))
	}
	return attrs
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
	originKey struct{}
)

// WithReport returns a context under which a request writes its report to into,
// before its response is returned.
func WithReport(ctx context.Context, into *Report) context.Context {
	return context.WithValue(ctx, reportKey{}, into)
}

// WithOwner returns a context under which readings, originals and spending belong to
// owner, and nobody else's can be found. The name is stored, so it must be no secret.
func WithOwner(ctx context.Context, owner string) context.Context {
	return store.WithOwner(ctx, owner)
}

// Owner returns the context's owner, or "".
func Owner(ctx context.Context) string { return store.OwnerOf(ctx) }

// WithEyesOf returns a context under which files are read by the eyes that an earlier
// request would have had: its own provider's first, with its key.
func WithEyesOf(ctx context.Context, r Report) context.Context {
	var origin *upstream.Target
	if r.origin != nil {
		origin = r.origin()
	}
	return context.WithValue(ctx, originKey{}, origin)
}

// directCall returns the context and job of a call whose caller will wait for the best
// reading that can be had.
func (e *Engine) directCall(ctx context.Context) (context.Context, reading.Job) {
	registry := e.current.Load().registry
	origin, _ := ctx.Value(originKey{}).(*upstream.Target)
	if origin == nil {
		origin = e.profiles.MostLocal(ctx, registry.ClientTargets(ctx))
	}
	job := reading.Job{
		Registry: registry, Origin: origin, Owner: Owner(ctx), Effort: reading.WaitForBest, Started: e.options.now(),
	}
	job.Deadline = time.Now().Add(job.Timeout())
	return budget.WithCaller(ctx, budget.Caller{Name: job.Owner}), job
}
