package reading

import (
	"context"
	"slices"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/upstream"
)

// plan returns a readJob with the readers that could better a record, in order, or nil if
// there are none.
func (s *Service) plan(ctx context.Context, job Job, eyes []sight.Eye, subject Subject, have Record) *readJob {
	j := &readJob{service: s, job: job, subject: subject, have: have}
	t := subject.Type()
	for _, r := range s.fixedReaders(t, have) {
		if !s.backoff.Active(j.backoffKey(r.Info().Name)) {
			j.readers = append(j.readers, seated{r, j})
		}
	}
	if job.Effort >= Models && modelInfo(t).betters(have) {
		j.readers = append(j.readers, s.models(ctx, j, eyes)...)
	}
	if isPicture(t) && allowsOCR(job.Registry) {
		s.local.Need()
		if s.local.Engine() != "" {
			j.local = seated{s.local, j}
		}
	}
	if len(j.readers) == 0 && !j.localBetters() {
		return nil
	}
	return j
}

// localBetters reports whether the local reader would better the stored reading, or add its
// measurements. An engine that has just failed to is not asked again.
func (j *readJob) localBetters() bool {
	if j.local == nil {
		return false
	}
	info := j.local.Info()
	wanted := info.betters(j.have) || j.have.unmeasured() && j.subject.takesMeasurements()
	return wanted && (j.have.rank() <= rankNote || !j.service.backoff.Active(j.backoffKey(info.Name)))
}

// fixedReaders returns those of Options.Readers that take a type and would better a record.
func (s *Service) fixedReaders(t attachment.Type, have Record) (readers []Reader) {
	for _, r := range s.readers {
		if info := r.Info(); info.Takes(t) && info.betters(have) {
			readers = append(readers, r)
		}
	}
	return readers
}

// Takes reports whether one of Options.Readers takes a type.
func (s *Service) Takes(t attachment.Type) bool { return len(s.fixedReaders(t, Record{})) > 0 }

// models returns the eyes, or the transcriber, that are neither backed off nor over the daily
// limit. The eye whose answer nothing has confirmed comes last.
func (s *Service) models(ctx context.Context, j *readJob, eyes []sight.Eye) []Reader {
	var readers, doubted []Reader
	for _, eye := range s.eyesFor(ctx, j.job, j.subject, eyes) {
		t, ok := s.available(eye, j.job.Owner, j.subject.name)
		switch {
		case !ok, s.overLimit(ctx, eye):
		case isSound(j.subject.Type()):
			readers = append(readers, transcriber{j, eye})
		case j.have.Unconfirmed > 0 && t.ID() == j.have.Eye:
			doubted = append(doubted, model{j, eye})
		default:
			readers = append(readers, model{j, eye})
		}
	}
	return append(readers, doubted...)
}

// eyesFor returns those of some eyes that may be shown a picture, or the transcriber for a sound.
func (s *Service) eyesFor(ctx context.Context, job Job, subject Subject, eyes []sight.Eye) []sight.Eye {
	if !isSound(subject.Type()) {
		return s.permitted(ctx, job, subject, eyes)
	}
	if eye := transcriberOf(job); len(eye.Targets) > 0 {
		return []sight.Eye{eye}
	}
	return nil
}

// findEyes returns who may look for a job. Only a job that will wait for readings anyway
// waits for an endpoint's first listing.
func (s *Service) findEyes(ctx context.Context, job Job, waiting bool) []sight.Eye {
	if job.Effort < Models {
		return nil
	}
	var deadline time.Time
	if waiting {
		s.profiles.LoadEyes(ctx, job.Registry, job.Origin)
		deadline = time.Now().Add(time.Until(job.Deadline) / 4)
	}
	if job.Registry.Settings.Eyes.Chosen() {
		sites := sight.Sites(job.Registry)
		if job.Origin != nil {
			sites = slices.DeleteFunc(sites, func(t upstream.Target) bool { return t.Provider == job.Origin.Provider })
			sites = append(sites, *job.Origin)
		}
		s.profiles.RefreshListings(ctx, deadline, sites...)
	}
	eyes := s.profiles.Eyes(job.Registry, job.Origin)
	if settings := job.Registry.Settings.Eyes; settings.DailyLimit != nil && !settings.Chosen() {
		for _, eye := range eyes { // a listing tells an eye's price, or that it is a local runtime
			s.profiles.RefreshListings(ctx, deadline, eye.Targets...)
		}
	}
	return eyes
}

// Eyes returns who may look for a job, in order.
func (s *Service) Eyes(ctx context.Context, job Job) []sight.Eye { return s.findEyes(ctx, job, true) }

// NextReader names who would be the first to read a picture now, or is empty. It does no I/O.
func (s *Service) NextReader(job Job) string {
	return s.firstReader(job, s.profiles.Eyes(job.Registry, job.Origin))
}

func (s *Service) firstReader(job Job, eyes []sight.Eye) string {
	for _, eye := range eyes {
		if t, ok := s.available(eye, job.Owner, ""); ok {
			return t.String()
		}
	}
	return s.OCR(job.Registry)
}

// EyeStatuses says how each of a job's eyes is doing. It asks no endpoint.
func (s *Service) EyeStatuses(job Job) []sight.Failing {
	return s.profiles.Statuses(job.Registry, job.Origin, func(eye sight.Eye) bool {
		_, ok := s.available(eye, job.Owner, "")
		return !ok
	})
}

// OCR names the engine that would read locally, and is empty if none is installed or allowed.
func (s *Service) OCR(r *upstream.Registry) string {
	if !allowsOCR(r) {
		return ""
	}
	return string(s.local.Engine())
}

func allowsOCR(r *upstream.Registry) bool {
	return config.On(r.Settings.Eyes.OCR) && config.On(r.Settings.Eyes.Enabled)
}

// Lacks says what is not set up for reading a picture or a sound, or is empty.
func (s *Service) Lacks(job Job, t attachment.Type) attachment.Reason {
	switch settings := job.Registry.Settings.Eyes; {
	case !config.On(settings.Enabled):
		return attachment.EyesOff
	case s.Takes(t):
	case isSound(t) && settings.Transcriber == "":
		return attachment.NoTranscriber
	case isPicture(t) && s.OCR(job.Registry) == "" && len(s.profiles.Eyes(job.Registry, job.Origin)) == 0:
		return attachment.NoEyes
	}
	return ""
}
