// Package eyes makes readings: it decides who looks at an attachment, sees to
// it that they look once, and words what the model is told.
package eyes

import (
	"cmp"
	"context"
	"image"
	"log/slog"
	"slices"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/cache"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/rest"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
)

// mostRetries bounds the background retries that one request sets off.
const mostRetries = 32

// The budgets, in bytes.
const (
	// filesBudget bounds the attachments that are loaded to be identified, decoded or converted.
	filesBudget = 96 << 20
	// transfersBudget bounds the side calls and downloads under way.
	transfersBudget = 128 << 20
	// waitingBudget bounds the readings that wait, with their files if the store lacks them.
	waitingBudget = 256 << 20
)

// Options are what a Reader works with. All but Tesseract are required.
type Options struct {
	Store     *store.Store
	Oracle    *sight.Oracle
	Darkroom  *picture.Darkroom
	Converter *document.Converter
	Tesseract *ocr.Tesseract
	Tasks     *task.Group
	Logger    *slog.Logger
	Now       func() time.Time
}

// A Reader makes, shares and stores readings.
type Reader struct {
	Options

	rests    *rest.Table[string]
	restored *rest.Table[string] // originals that were stored again
	gates    *cache.LRU[string, *budget.Budget]
	failures *cache.LRU[string, failure]

	// A holder of several takes transfers before files, and files before the Darkroom's.
	waiting, transfers, files *budget.Budget
}

// New returns a reader.
func New(o Options) *Reader {
	return &Reader{
		Options:  o,
		gates:    cache.New(512<<10, func(eye string, _ *budget.Budget) int { return len(eye) + 384 }),
		failures: cache.New(1<<20, func(name string, _ failure) int { return len(name) + 64 }),
		waiting:  budget.NewReserving(waitingBudget), transfers: budget.NewReserving(transfersBudget), files: budget.NewReserving(filesBudget),
		rests:    rest.New[string](sight.FirstRest, sight.LongestRest, o.Now),
		restored: rest.New[string](time.Minute, time.Minute, o.Now),
	}
}

// Reset ends every pause after a failure.
func (r *Reader) Reset() {
	r.rests.Reset()
	r.failures.Purge()
}

// Effort says how much a job may spend.
type Effort uint8

// The efforts, cheapest first.
const (
	// Stored uses only what is in the store.
	Stored Effort = iota
	// Local adds OCR and conversion, and makes no side call.
	Local
	// Full uses the eyes too. A poor stored reading is used as it is, and
	// tried again in the background.
	Full
	// Patient waits for that second try.
	Patient
)

// A Job is the circumstances in which readings are wanted.
type Job struct {
	Fleet *fleet.Fleet
	// Origin is the target of the request that needs them, or nil.
	Origin *fleet.Target
	// Owner is whose readings they are.
	Owner string
	// Caller is whose turn it is when several wait.
	Caller budget.Caller
	Effort Effort
	// Started is by the Reader's clock, and Deadline by the real one.
	Started, Deadline time.Time
	// Hold, if not nil, keeps the items' bytes loadable until release is called.
	Hold func() (release func())
}

// Deadline returns how long one request may wait for its readings.
func Deadline(settings config.Config) time.Duration {
	if d := settings.Eyes.Deadline; d > 0 {
		return time.Duration(d)
	}
	return 45 * time.Second
}

func (j Job) asCaller(ctx context.Context) context.Context { return budget.WithCaller(ctx, j.Caller) }

// A subject is what one reading is about, and its name in the store.
type subject struct {
	name     string
	items    []Item
	question string
	region   image.Rectangle
}

// checkable reports whether a reading of the subject has to hold the text in it.
func (s subject) checkable() bool { return s.kind() == document.Picture && s.question == "" }

func (s subject) about() []Identity {
	about := make([]Identity, len(s.items))
	for i, item := range s.items {
		about[i] = item.Identity
	}
	return about
}

func (s subject) kind() document.Kind { return s.items[0].Type.Kind }

// readingName ends in a mark of its own so that deleting by it, as a prefix,
// spares the attachment's other records.
func readingName(digest string) string { return digest + "/reading" }

// Read returns a reading of each picture or sound, or the reason for none, by
// the job's deadline. Items come oldest first, and are read newest first.
func (r *Reader) Read(ctx context.Context, job Job, items ...Item) []Reading {
	subjects := make([]subject, len(items))
	for i, item := range items {
		subjects[i] = subject{name: readingName(item.Digest), items: items[i : i+1]}
	}
	return r.read(ctx, job, subjects)
}

func (r *Reader) read(ctx context.Context, job Job, subjects []subject) []Reading {
	if len(subjects) == 0 {
		return nil
	}
	names := make([]string, len(subjects))
	for i, s := range subjects {
		names[i] = s.name
	}
	if !config.On(job.Fleet.Settings.Eyes.Enabled) {
		return slices.Repeat([]Reading{{Missing: EyesOff}}, len(subjects))
	}
	readings := r.stored(ctx, job.Owner, names...)
	if job.Effort > Stored && slices.ContainsFunc(readings, r.improvable) {
		r.improve(ctx, job, subjects, readings)
	}
	for i := range readings {
		if reading := &readings[i]; reading.rank() <= rankNote {
			reading.Missing = cmp.Or(r.failure(job.Owner, names[i]), reading.Missing, Unread)
		}
	}
	return readings
}

// improvable reports whether a better reading is worth trying for now.
func (r *Reader) improvable(reading Reading) bool {
	return reading.rank() < rankFinal && (reading.Unconfirmed == 0 || r.Now().After(reading.retryAt()))
}

// improve sets off a flight for each subject that lacks a final reading, and
// waits for those that no conversation can hold yet.
func (r *Reader) improve(ctx context.Context, job Job, subjects []subject, readings []Reading) {
	wanted := func(reading Reading) bool {
		justTried := reading.Direct && r.Now().Sub(reading.At) < sight.FirstRest
		return reading.rank() == rankAbsent || r.improvable(reading) && (job.Effort == Patient || justTried)
	}
	means := r.means(ctx, job, slices.ContainsFunc(readings, wanted))
	type awaited struct {
		index   int
		settled <-chan struct{}
		ours    bool
	}
	var waits []awaited
	var line queue
	retries := 0
	for i, s := range slices.Backward(subjects) {
		have, wait := readings[i], wanted(readings[i])
		if !r.improvable(have) || !wait && (job.Effort < Full || retries == mostRetries) || r.failure(job.Owner, s.name) != "" {
			continue
		}
		f := r.plan(ctx, job, means, s, have)
		if f == nil {
			if have.rank() == rankAbsent {
				readings[i] = r.unreadable(ctx, job, s)
			}
			continue
		}
		if have.rank() == rankAbsent {
			r.MarkLocal(ctx, job, s.items[0].Identity)
		}
		if wait {
			f.priority = job.Started.UnixNano()
		} else {
			retries++
			f.job.Deadline = time.Now().Add(Deadline(job.Fleet.Settings))
		}
		settled, ours := f.start(ctx, &line)
		for _, l := range f.loans {
			defer l.recall(ctx)
		}
		if wait && settled != nil {
			waits = append(waits, awaited{i, settled, ours})
		}
	}
	for _, w := range waits {
		task.Await(ctx, w.settled, job.Deadline)
		if ctx.Err() != nil {
			return
		}
		s, before := subjects[w.index], readings[w.index]
		reading := r.stored(ctx, job.Owner, s.name)[0]
		if reading.rank() == rankAbsent && r.failure(job.Owner, s.name) == "" {
			// Storing the note keeps later turns from waiting for the same picture.
			reading = r.saveReading(ctx, job, r.offerRecord, s, Reading{Missing: Unread})
		}
		reading.Fresh = w.ours && (reading.rank() > before.rank() || reading.Text != before.Text)
		readings[w.index] = reading
	}
}

// unreadable explains a subject that nobody is available to read.
func (r *Reader) unreadable(ctx context.Context, job Job, s subject) Reading {
	if lack := r.Lacks(job.Fleet, job.Origin, s.kind()); lack != "" || job.Effort < Full {
		return Reading{Missing: cmp.Or(lack, Unread)}
	}
	return r.saveReading(ctx, job, r.offerRecord, s, Reading{Missing: Unread})
}

// Lacks says what is not set up for reading pictures or audio, or is empty.
func (r *Reader) Lacks(f *fleet.Fleet, origin *fleet.Target, kind document.Kind) Reason {
	switch {
	case !config.On(f.Settings.Eyes.Enabled):
		return EyesOff
	case kind == document.Audio && f.Settings.Eyes.Transcriber == "":
		return NoTranscriber
	case kind == document.Picture && !r.HasOCR(f) && len(r.Oracle.Eyes(f, origin)) == 0:
		return NoEyes
	}
	return ""
}

// means are the ways in which a job may get its readings.
type means struct {
	eyes, ears []sight.Eye
	ocr        bool
}

// means finds out who can look. Only a job that will wait for readings anyway
// waits for an endpoint's first listing.
func (r *Reader) means(ctx context.Context, job Job, waiting bool) means {
	settings := job.Fleet.Settings.Eyes
	m := means{ocr: r.HasOCR(job.Fleet)}
	if job.Effort < Full {
		return m
	}
	var deadline time.Time
	if waiting {
		r.Oracle.RecallEyes(ctx, job.Fleet, job.Origin)
		deadline = time.Now().Add(time.Until(job.Deadline) / 4)
	}
	if settings.Chosen() {
		sites := sight.Sites(job.Fleet)
		if job.Origin != nil {
			sites = slices.DeleteFunc(sites, func(t fleet.Target) bool { return t.Provider == job.Origin.Provider })
			sites = append(sites, *job.Origin)
		}
		r.Oracle.Survey(ctx, deadline, sites...)
	}
	m.eyes = r.Oracle.Eyes(job.Fleet, job.Origin)
	if targets, err := job.Fleet.Lookup(settings.Transcriber); err == nil {
		m.ears = []sight.Eye{{Targets: targets}}
	}
	return m
}

// Eyes returns who may look for a job, in order.
func (r *Reader) Eyes(ctx context.Context, job Job) []sight.Eye { return r.means(ctx, job, true).eyes }

// HasOCR reports whether local OCR is installed and allowed.
func (r *Reader) HasOCR(f *fleet.Fleet) bool {
	return r.Tesseract != nil && config.On(f.Settings.Eyes.OCR) && config.On(f.Settings.Eyes.Enabled)
}

// Next returns the eye that would be tried first now. It does no I/O.
func (r *Reader) Next(f *fleet.Fleet, origin *fleet.Target) (fleet.Target, bool) {
	for _, eye := range r.Oracle.Eyes(f, origin) {
		if t, ok := r.awake(eye, "", ""); ok {
			return t, true
		}
	}
	return fleet.Target{}, false
}

// resting reports whether a target's key has failed too recently, or its model has for an
// owner, or only its reading of the named subject has.
func (r *Reader) resting(t fleet.Target, owner, name string) bool {
	return r.rests.Resting(t.Site()) || r.rests.Resting(eyeKey(t, owner)) || r.rests.Resting(eyeKey(t, owner)+name)
}

// eyeKey keeps one owner's pictures from taking an eye away from the others.
func eyeKey(t fleet.Target, owner string) string { return t.ID() + "\n" + owner + "\n" }

// awake returns the eye on an endpoint where it is not resting. One that the
// foreground has found dead comes last.
func (r *Reader) awake(eye sight.Eye, owner, name string) (best fleet.Target, ok bool) {
	for _, t := range eye.Targets {
		if r.resting(t, owner, name) {
			continue
		}
		if !t.Cooling() {
			return t, true
		}
		if !ok {
			best, ok = t, true
		}
	}
	return best, ok
}
