package reading

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/spending"
	"github.com/lendeye/lendeye/internal/upstream"
)

var errUnproven = errors.New("it has not passed the canary, so it may not see: `lendeye models probe` says why")

// ReaderNames names all who could read a picture or sound, in order, whether or not they are backed off.
func (s *Service) ReaderNames(ctx context.Context, job Job, f attachment.File) (names []string) {
	for _, r := range s.allReaders(ctx, job, wholeOf(f)) {
		names = append(names, r.Info().Name)
	}
	return names
}

func wholeOf(f attachment.File) Subject {
	return Subject{name: f.Digest + readingSuffix, Files: []attachment.File{f}}
}

func (s *Service) allReaders(ctx context.Context, job Job, subject Subject) []Reader {
	if !config.On(job.Registry.Settings.Eyes.Enabled) {
		return nil
	}
	j := &readJob{service: s, job: job, subject: subject, readersTime: time.Until(job.Deadline), readersUntil: job.Deadline}
	readers := s.fixedReaders(subject.Type(), Record{})
	for _, eye := range s.eyesFor(ctx, job, subject, s.Eyes(ctx, job)) {
		readers = append(readers, askedEye{j, eye})
	}
	if isPicture(subject.Type()) && s.OCR(job.Registry) != "" {
		readers = append(readers, s.local)
	}
	return readers
}

// Reread has a picture or sound read afresh by the first reader that succeeds, of those that are
// no worse than the stored reading's. It leaves any correction in force.
func (s *Service) Reread(ctx context.Context, job Job, f attachment.File) (Record, error) {
	asGood := func(r Info, old Record) bool { return methodRank(r.Method) >= old.rank() }
	return s.reread(ctx, job, f, asGood, errors.New("no reader is available that is as good as the stored reading's"))
}

// RereadWith is Reread by the reader with a name.
func (s *Service) RereadWith(ctx context.Context, job Job, f attachment.File, name string) (Record, error) {
	named := func(r Info, _ Record) bool { return r.Name == name }
	return s.reread(ctx, job, f, named, fmt.Errorf("%q is not among the available readers", name))
}

// reread tries the readers that are wanted, and returns errNone if there are none.
func (s *Service) reread(ctx context.Context, job Job, f attachment.File, wanted func(r Info, old Record) bool, errNone error) (Record, error) {
	if _, err := f.Load(ctx); err != nil {
		return Record{}, err
	}
	ctx, cancel := context.WithDeadline(ctx, job.Deadline)
	defer cancel()
	subject := wholeOf(f)
	old := s.stored(ctx, job.Owner, subject.name)[0]
	readers := slices.DeleteFunc(s.allReaders(ctx, job, subject), func(r Reader) bool { return !wanted(r.Info(), old) })
	var failure error
	for _, reader := range readers {
		if spending.NotAdmitted(failure) && reader.Info().Method == attachment.ByOCR {
			break // OCR's text would hide why no model was asked
		}
		r, err := read(ctx, reader, &Task{Subject: subject, service: s})
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			err = fmt.Errorf("it did not answer within %v, which eyes.deadline sets", job.Timeout())
		case err == nil && r.Unconfirmed > 0 && old.rank() > rankOCR:
			err = fmt.Errorf("its answer is too short to trust over the stored reading: %.300q", r.Text)
		case err == nil:
			return s.saveAsked(ctx, job, subject, old, r)
		}
		failure = cmp.Or(failure, err)
	}
	return Record{}, cmp.Or(failure, errNone)
}

// saveAsked stores a reading that the user asked for. If it is the old one again, that keeps its time.
func (s *Service) saveAsked(ctx context.Context, job Job, subject Subject, old, r Record) (Record, error) {
	if r.Method == attachment.ByOCR {
		s.saveScene(ctx, job, subject.Files[0].Identity, r)
	}
	r = r.with(r.Scene)
	r.Of, r.At, r.Asked, r.Fresh = subject.Files[0].Identity, s.now(), true, true
	if old.rank() > r.rank() {
		r.Displaced = old.rank()
	}
	if r.By == old.By && r.Whole() == old.Whole() {
		r.At = old.At
	}
	if !s.saveRecord(ctx, job, replace, subject, r) {
		return Record{}, attachment.Forgotten
	}
	s.failures.Remove(job.Owner + "/" + subject.name)
	return r, nil
}

// An askedEye is an eye, or the transcriber, that the user has asked to read now. It is called
// even while it is backed off, and its error is returned.
type askedEye struct {
	job *readJob
	eye sight.Eye
}

func (a askedEye) Info() Info {
	info := modelInfo(a.job.subject.Type())
	info.Name = a.eye.Targets[0].String()
	return info
}

func (a askedEye) Read(ctx context.Context, t *Task) (r Record, err error) {
	j, s := a.job, t.service
	for target := range a.eye.Targets.InTurn() {
		if s.profiles.OverLimit(ctx, target) {
			return Record{}, spending.ErrLimit
		}
		if isPicture(t.Type()) && !j.trusts(ctx, target, a.eye.Chosen, j.job.Deadline) {
			err = errUnproven
			continue
		}
		started, key := s.now(), eyeKey(target, j.job.Owner)
		r, err = a.call(ctx, target, t)
		if err == nil {
			s.succeed(target, key, started)
			s.backoff.Succeed(key+t.name, started)
			return r, nil
		}
		if _, unsent := errors.AsType[unsentError](err); unsent || errors.Is(err, context.Canceled) || spending.NotAdmitted(err) {
			break
		}
		j.blame(context.WithoutCancel(ctx), target, started, err)
		if !upstream.RefusalIn(err).Rotates() {
			break
		}
	}
	return Record{}, err
}

// call holds an answer about a picture against what OCR finds there, as a turn does.
func (a askedEye) call(ctx context.Context, target upstream.Target, t *Task) (Record, error) {
	s, job := t.service, a.job.job
	share, err := s.transfers.Acquire(ctx, transferBytes(t))
	if err != nil {
		return Record{}, unsentError{err}
	}
	defer share.Release()
	if isSound(t.Type()) {
		return s.transcribe(ctx, target, t, share)
	}
	answer, err := s.look(ctx, target, t, share)
	if err != nil {
		return Record{}, err
	}
	share.Set(0)
	var local Record
	if s.OCR(job.Registry) != "" {
		local, _ = s.readLocally(ctx, job, s.local, t) // without it, the answer is judged by its length
	}
	switch weigh(answer.Text, local.Certain) {
	case contradicted:
		return Record{}, errContradicted
	case unconfirmed:
		answer.Unconfirmed = 1
	}
	answer.Scene = local.Scene
	s.profiles.Worked(ctx, target)
	return answer, nil
}
