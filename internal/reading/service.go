// Package reading makes readings and keeps them. Readers stand behind one interface. The
// Service has each attachment read once for all who ask, and replays what is stored.
package reading

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/backoff"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/cache"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/video"
)

// mostRetries bounds the background retries that one request sets off.
const mostRetries = 32

// The budgets, in bytes.
const (
	// filesBudget bounds the attachments that are loaded to be identified, decoded or converted.
	filesBudget = 96 << 20
	// transfersBudget bounds the side calls and downloads under way.
	transfersBudget = 128 << 20
	// ocrBudget bounds the pixels that OCR holds while it reads them.
	ocrBudget = 192 << 20
	// comparingBudget bounds the earlier pictures that are held while later ones are compared with them.
	comparingBudget = 64 << 20
	// waitingBudget bounds the readings that wait, with their files if the store lacks them.
	waitingBudget = 256 << 20
)

// Options are what a Service works with.
type Options struct {
	Store     *store.Store
	Profiles  *sight.Profiles
	Processor *picture.Processor
	// Documents takes the figures out of documents.
	Documents *document.Converter
	// FFmpeg looks through videos.
	FFmpeg *video.FFmpeg
	// Readers are tried in order for the types that they take, and before any model.
	Readers []Reader
	// OCR reads pictures when no model does, and checks the models.
	OCR    *ocr.Reader
	Tasks  *task.Group
	Logger *slog.Logger
	Now    func() time.Time
}

// A Service makes, shares and stores readings.
type Service struct {
	store     *store.Store
	profiles  *sight.Profiles
	processor *picture.Processor
	documents *document.Converter
	ffmpeg    *video.FFmpeg
	readers   []Reader
	local     localOCR
	tasks     *task.Group
	log       *slog.Logger
	now       func() time.Time

	backoff  *backoff.Table[string]
	restored *cache.LRU[string, time.Time] // when an original was last asked for again
	seats    *cache.LRU[string, *budget.Budget]
	failures *cache.LRU[string, failure]
	// A holder of several takes transfers, comparing or OCR's before files, and files before the Processor's.
	waiting, transfers, comparing, files *budget.Budget
}

// New returns a service.
func New(o Options) *Service {
	return &Service{
		store: o.Store, profiles: o.Profiles, processor: o.Processor, documents: o.Documents, ffmpeg: o.FFmpeg,
		readers: o.Readers, local: localOCR{o.OCR, budget.New(ocrBudget)}, tasks: o.Tasks, log: o.Logger, now: o.Now,
		backoff:  backoff.New[string](sight.FirstBackoff, sight.LongestBackoff, o.Now),
		restored: cache.New(2<<20, func(key string, _ time.Time) int { return len(key) + 24 }),
		seats:    cache.New(512<<10, func(reader string, _ *budget.Budget) int { return len(reader) + 384 }),
		failures: cache.New(1<<20, func(name string, _ failure) int { return len(name) + 64 }),
		waiting:  budget.NewReserving(waitingBudget), transfers: budget.NewReserving(transfersBudget),
		files: budget.NewReserving(filesBudget), comparing: budget.New(comparingBudget),
	}
}

// Reset ends every pause after a failure.
func (s *Service) Reset() {
	s.backoff.Reset()
	s.failures.Purge()
}

// Effort says how much a job may spend.
type Effort uint8

// The efforts, cheapest first.
const (
	StoredOnly Effort = iota
	// LocalOnly makes no side call.
	LocalOnly
	// Models uses a poor stored reading as it is, and tries for a better in the background.
	Models
	// WaitForBest waits for that second try.
	WaitForBest
)

// A Job says for whom readings are wanted, and on what terms.
type Job struct {
	Registry *upstream.Registry
	// Origin is the target of the request that needs them, or nil.
	Origin *upstream.Target
	Owner  string
	// Key is the one that the caller sent, which tells its uploads from those of others.
	Key    string
	Effort Effort
	// Started is by the Service's clock, and Deadline by the real one.
	Started, Deadline time.Time
}

// Timeout returns how long one request may wait for its readings.
func (j Job) Timeout() time.Duration {
	return cmp.Or(time.Duration(j.Registry.Settings.Eyes.Deadline), 45*time.Second)
}

// Read returns a reading of each picture or sound, or the reason for none, by the job's
// deadline. Files come oldest first, and are read newest first. One with a correction is not read.
func (s *Service) Read(ctx context.Context, job Job, files ...attachment.File) []Record {
	records := s.stored(ctx, job.Owner, namesOf(files, correctionSuffix)...)
	subjects, places := make([]Subject, 0, len(files)), make([]int, 0, len(files))
	for i, f := range files {
		if records[i].rank() == rankAbsent {
			subjects, places = append(subjects, wholeOf(f)), append(places, i)
		}
	}
	for n, r := range s.read(ctx, job, subjects) {
		records[places[n]] = r
	}
	return records
}

func (s *Service) read(ctx context.Context, job Job, subjects []Subject) []Record {
	if !config.On(job.Registry.Settings.Eyes.Enabled) {
		return slices.Repeat([]Record{missing(attachment.EyesOff)}, len(subjects))
	}
	names := make([]string, len(subjects))
	for i, subject := range subjects {
		names[i] = subject.name
	}
	records := s.stored(ctx, job.Owner, names...)
	if job.Effort > StoredOnly {
		s.improve(ctx, job, subjects, records)
	}
	for i := range records {
		if r := &records[i]; r.rank() <= rankNote {
			r.Missing = cmp.Or(s.failure(job.Owner, names[i]), r.Missing, attachment.Unread)
		}
	}
	s.markOverLimit(ctx, job, subjects, records)
	return records
}

// improvable reports whether a better reading is worth trying for now.
func (s *Service) improvable(job Job, subject Subject, r Record) bool {
	if r.Unconfirmed > 0 && s.now().Before(r.retryAt()) {
		return false
	}
	return modelInfo(subject.Type()).betters(r) || len(s.fixedReaders(subject.Type(), r)) > 0 ||
		r.unmeasured() && subject.takesMeasurements() && s.OCR(job.Registry) != ""
}

// awaited reports whether a job waits for a better reading. A turn does so only if no
// conversation can hold the stored one yet.
func (s *Service) awaited(job Job, r Record) bool {
	justTried := r.Direct && s.now().Sub(r.At) < sight.FirstBackoff
	return r.rank() == rankAbsent || job.Effort == WaitForBest || justTried
}

// improve starts a readJob for each record that can be bettered, and replaces those that
// the job waits for.
func (s *Service) improve(ctx context.Context, job Job, subjects []Subject, records []Record) {
	var poor []int // newest first
	for i, subject := range slices.Backward(subjects) {
		if s.improvable(job, subject, records[i]) && s.failure(job.Owner, subject.name) == "" {
			poor = append(poor, i)
		}
	}
	if len(poor) == 0 {
		return
	}
	eyes := s.findEyes(ctx, job, slices.ContainsFunc(poor, func(i int) bool { return s.awaited(job, records[i]) }))
	waits := make([]*readJob, len(subjects))
	var last *readJob
	retries := 0
	for _, i := range poor {
		wait, absent := s.awaited(job, records[i]), records[i].rank() == rankAbsent
		if !wait && (job.Effort < Models || retries == mostRetries) {
			continue
		}
		j := s.plan(ctx, job, eyes, subjects[i], records[i])
		switch {
		case j == nil && absent:
			records[i] = s.unreadable(ctx, job, subjects[i])
		case j != nil && j.start(ctx, last, wait):
			defer j.detach(ctx)
			last = j
			if wait {
				waits[i] = j
			} else {
				retries++
			}
		}
	}
	for _, i := range poor {
		if waits[i] != nil && ctx.Err() == nil {
			records[i] = waits[i].await(ctx)
		}
	}
}

// unreadable explains a subject that nobody is available to read.
func (s *Service) unreadable(ctx context.Context, job Job, subject Subject) Record {
	if lack := s.Lacks(job, subject.Type()); lack != "" || job.Effort < Models {
		return missing(cmp.Or(lack, attachment.Unread))
	}
	return s.saveReading(ctx, job, offer, subject, missing(attachment.Unread))
}
