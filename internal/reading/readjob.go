package reading

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/task"
)

// readJobBytes is about what a readJob takes while it waits: its goroutine and itself.
const readJobBytes = 8 << 10

// errPassed means that a reader gave no reading, and has dealt with the cause itself.
var errPassed = errors.New("the reader passed")

// A readJob is the making of one reading. All who need it share it, and it outlives the
// request that started it.
type readJob struct {
	service *Service
	job     Job
	subject Subject
	have    Record // the one to better
	// readers are tried in order, and then local, which may be nil.
	readers []Reader
	local   Reader

	loans []*loan
	// ready closes when there is a reading to use or the work has ended. It is another
	// readJob's unless ours is set.
	ready   <-chan struct{}
	ours    bool
	release func() // closes ready
	// One request's readJobs ask for seats in order: each waits until the one before is seated.
	seated     chan struct{}
	markSeated func()
	priority   int64
	// The readers share readersTime, which ends at readersUntil.
	readersTime  time.Duration
	readersUntil time.Time

	workers sync.WaitGroup
	// readLocally starts the local reader once.
	readLocally func() *localResult

	mu    sync.Mutex // for replacing the stored reading, and for the fields below
	fault error      // of the file or of ours
	// aside is the first unconfirmed answer, which is kept only if a second try gives none.
	aside *Record
}

// A localResult's other fields are set when done closes.
type localResult struct {
	done   <-chan struct{}
	record Record
	err    error
}

// start begins the work after that of another readJob, which may be nil, or joins the same work
// of another request. It reports false if too much is waiting, and otherwise the caller must detach.
func (j *readJob) start(ctx context.Context, after *readJob, awaited bool) bool {
	s := j.service
	room := s.waiting.Share(ctx)
	if !room.TryGrow(readJobBytes) {
		return false
	}
	if j.have.rank() == rankAbsent {
		s.MarkLocal(ctx, j.job, j.subject.Files[0].Identity)
	}
	j.subject.Files = slices.Clone(j.subject.Files)
	for i, f := range j.subject.Files {
		j.loans = append(j.loans, s.lend(ctx, j.job, f))
		j.subject.Files[i] = j.loans[i].file()
	}
	if awaited {
		j.priority = j.job.Started.UnixNano()
	} else {
		j.job.Deadline = time.Now().Add(j.job.Timeout())
	}
	j.readersTime = time.Until(j.job.Deadline) * 2 / 3
	j.readersUntil = time.Now().Add(j.readersTime)
	j.seated = make(chan struct{})
	j.markSeated = sync.OnceFunc(func() { close(j.seated) })
	var ahead <-chan struct{}
	if after != nil {
		ahead = after.seated
	}
	finish := func() {
		j.markSeated()
		room.Release()
		for _, l := range j.loans {
			l.finish()
		}
	}
	j.ready, j.ours = s.share(ctx, j.job, j.subject.name, j.subject.about(), func(ctx context.Context, release func()) {
		defer finish()
		if ahead != nil {
			<-ahead
		}
		if unlease := j.lease(ctx); unlease != nil {
			defer unlease()
			j.release = release
			j.run(ctx)
		}
	})
	if !j.ours {
		finish()
	}
	return true
}

// await returns the reading that there is by the deadline.
func (j *readJob) await(ctx context.Context) Record {
	task.Await(ctx, j.ready, j.job.Deadline)
	r := j.current(ctx)
	if r.rank() == rankAbsent && ctx.Err() == nil && j.service.failure(j.job.Owner, j.subject.name) == "" {
		// Storing the note keeps later turns from waiting for the same picture.
		r = j.service.saveReading(ctx, j.job, offer, j.subject, missing(attachment.Unread))
	}
	r.Fresh = j.ours && (r.rank() > j.have.rank() || r.Text != j.have.Text)
	return r
}

// detach lets go of the request's bytes.
func (j *readJob) detach(ctx context.Context) {
	for _, l := range j.loans {
		l.recall(ctx)
	}
}

func (j *readJob) current(ctx context.Context) Record {
	return j.service.stored(ctx, j.job.Owner, j.subject.name)[0]
}

// lease makes this process the one that reads. It returns nil once another has stored
// something newer that is better than a note.
func (j *readJob) lease(ctx context.Context) (unlease func()) {
	task.Poll(ctx, func() bool {
		release, ok := j.service.store.Lease(ctx, readingsOf(j.job.Owner), j.subject.name)
		now := j.current(ctx)
		overtaken := now.rank() > rankNote && !now.At.Equal(j.have.At)
		switch {
		case ok && overtaken:
			release()
		case ok:
			unlease = release
		default:
			j.markSeated()
		}
		return ok || overtaken
	})
	return unlease
}

// run tries the readers in order, and then the local one. Each reader but the last gets half
// of the time that is left. A slow one is overtaken and not cut off: its reading may still
// replace the local one.
func (j *readJob) run(parent context.Context) {
	ctx, cancel := context.WithCancel(parent)
	j.readLocally = sync.OnceValue(func() *localResult {
		result := &localResult{err: errPassed}
		result.done = j.spawn(func() { result.record, result.err = j.service.readLocally(ctx, j.job, j.local, j.task(time.Time{})) })
		return result
	})
	defer func() {
		cancel()
		j.workers.Wait()
		j.service.fail(parent, j.job.Owner, j.subject.name, j.subject.Files[0].Identity, j.fault)
	}()
	if f := j.subject.Files[0]; j.subject.name == f.Digest+readingSuffix {
		j.service.restoreOriginal(ctx, j.job, f)
	}

	var tries []<-chan struct{}
	for i, r := range j.readers {
		t := j.task(time.Time{})
		if i < len(j.readers)-1 {
			t.waitUntil = time.Now().Add(time.Until(j.readersUntil) / 2)
		}
		tries = append(tries, j.spawn(func() {
			if j.try(ctx, r, t) {
				j.release()
				cancel()
			}
		}))
		task.Await(ctx, tries[i], cmp.Or(t.waitUntil, j.readersUntil))
		if ctx.Err() != nil {
			return
		}
	}
	if j.keepAside(ctx) || j.fallBack(ctx) {
		j.release()
	}
	for _, done := range tries {
		<-done
	}
	j.keepAside(ctx)
}

func (j *readJob) task(waitUntil time.Time) *Task {
	return &Task{Subject: j.subject, service: j.service, waitUntil: waitUntil}
}

// try reports whether a reader's answer was kept. One that is set aside is followed by the
// next reader's, or by the last reader's second.
func (j *readJob) try(ctx context.Context, r Reader, t *Task) bool {
	for {
		record, err := read(ctx, r, t)
		switch {
		case err != nil:
			j.noteFault(ctx, err)
			return false
		case record.Unconfirmed == 0 || !j.setAside(record):
			j.keep(ctx, record)
			return true
		case !t.waitUntil.IsZero():
			return false
		}
	}
}

// fallBack keeps the local reading, if it is of use.
func (j *readJob) fallBack(ctx context.Context) bool {
	if j.local == nil || !j.localBetters() && j.have.Unconfirmed == 0 {
		return false
	}
	local := j.readLocally()
	<-local.done
	if local.err != nil {
		j.noteFault(ctx, local.err)
		return false
	}
	j.keep(ctx, local.record)
	return true
}

// spawn runs a part of the work, and returns a channel that closes when it has ended.
func (j *readJob) spawn(work func()) <-chan struct{} {
	done := make(chan struct{})
	j.workers.Go(func() {
		defer close(done)
		j.noteFault(context.Background(), task.Guard(func() error { work(); return nil }))
	})
	return done
}

func (j *readJob) noteFault(ctx context.Context, err error) {
	if err != nil && !errors.Is(err, errPassed) && ctx.Err() == nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.fault = err
	}
}

// setAside reports whether an unconfirmed answer is the subject's first, and holds it if so.
func (j *readJob) setAside(answer Record) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	first := j.aside == nil && j.have.Unconfirmed == 0 && j.subject.checkable()
	if first {
		j.aside = &answer
	}
	return first
}

// keepAside stores the answer that was set aside, if there is one and no other has come.
func (j *readJob) keepAside(ctx context.Context) bool {
	j.mu.Lock()
	answer := j.aside
	j.mu.Unlock()
	if answer == nil || ctx.Err() != nil || j.current(ctx).Method == attachment.ByModel {
		return false
	}
	j.keep(ctx, *answer)
	return true
}

// keep stores a reading, unless the stored one is as good. That one then gets any measurements that it lacks.
func (j *readJob) keep(ctx context.Context, r Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.fault = nil
	r.Direct = r.Method == attachment.ByOCR && j.job.Origin == nil && len(j.readers) == 0
	old, scene := j.current(ctx), r.Scene
	r.Asked = old.Asked
	r, how := successor(old, r, j.subject.checkable())
	if j.subject.takesMeasurements() {
		if stays := how == offer && r.rank() <= old.rank(); stays && old.unmeasured() && scene != nil {
			r, how = old, replace
		}
		r = r.with(scene)
	}
	j.service.saveReading(ctx, j.job, how, j.subject, r)
}

// enter waits for one of a reader's seats. Callers take turns, and each one's newest
// request goes first.
func (j *readJob) enter(ctx context.Context, reader string, seats int, newBudget func(int64) *budget.Budget) (*budget.Share, error) {
	defer j.markSeated()
	ctx = budget.WithCaller(ctx, budget.Caller{Name: budget.CallerOf(ctx).Name, Priority: j.priority})
	return j.service.seats.GetOrAdd(reader, newBudget(int64(seats))).Acquire(ctx, 1)
}

// longestCall is how long one reader may run on after its request has given up.
func (j *readJob) longestCall() time.Duration { return max(2*time.Minute, 3*j.job.Timeout()) }

func (j *readJob) backoffKey(reader string) string {
	return reader + "\n" + j.job.Owner + "\n" + j.subject.name
}

// A seated reader is a fixed one, held to its seats and to a time limit.
type seated struct {
	Reader
	job *readJob
}

func (r seated) Read(ctx context.Context, t *Task) (Record, error) {
	info, s := r.Info(), r.job.service
	seat, err := r.job.enter(ctx, info.Name, info.Seats, budget.New)
	if err != nil {
		return Record{}, err
	}
	defer seat.Release()
	call, cancel := context.WithTimeout(ctx, r.job.longestCall())
	defer cancel()
	record, err := read(call, r.Reader, t)
	switch {
	case err != nil && ctx.Err() == nil && attachment.ReasonFor(err, "") == "":
		s.log.Warn("a reader failed", "reader", info.Name, "id", t.Files[0].ID(), "error", err)
		fallthrough
	case err == nil && record.Version < info.Version: // it fell back on an older engine
		s.backoff.Fail(r.job.backoffKey(info.Name))
	}
	return record, err
}
