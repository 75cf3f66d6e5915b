package eyes

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/task"
)

// flightBytes is about what a flight takes while it waits: its goroutine and itself.
const flightBytes = 8 << 10

// A flight is the making of one reading. All who need it share it, and it
// outlives the request that started it.
type flight struct {
	*Reader
	subject
	job  Job
	eyes []sight.Eye
	ocr  bool
	have Reading // the one to beat

	loans    []*loan
	place    place
	priority int64
	// patience is the eyes' share of the time, which ends at eyesUntil.
	patience  time.Duration
	eyesUntil time.Time

	workers sync.WaitGroup
	// local starts local OCR once, and returns what will hold its result.
	local func() *recognition

	mu    sync.Mutex // for replacing the stored reading, and for the fields below
	fault error      // of the file or of ours, and no eye's
	// aside is the first unconfirmed answer, which is kept only if a second try gives none.
	aside *Reading
}

// plan returns the flight that could better a subject's reading, or nil.
func (r *Reader) plan(ctx context.Context, job Job, m means, s subject, have Reading) *flight {
	f := &flight{Reader: r, subject: s, job: job, have: have}
	candidates := m.ears
	if s.kind() == document.Picture {
		candidates, f.ocr = r.permitted(ctx, job, s, m.eyes), m.ocr
	}
	var doubted []sight.Eye
	for _, eye := range candidates {
		switch t, ok := r.awake(eye, job.Owner, s.name); {
		case ok && have.Unconfirmed > 0 && t.ID() == have.Eye:
			doubted = append(doubted, eye)
		case ok:
			f.eyes = append(f.eyes, eye)
		}
	}
	f.eyes = append(f.eyes, doubted...)
	if len(f.eyes) == 0 && (!f.ocr || have.rank() >= rankOCR) {
		return nil
	}
	return f
}

// start begins the flight, or joins the one that is under way. The caller must recall
// the flight's loans before it goes on.
func (f *flight) start(ctx context.Context, line *queue) (settled <-chan struct{}, ours bool) {
	room := f.waiting.Share(f.job.asCaller(ctx))
	if !room.TryGrow(flightBytes) {
		return nil, false
	}
	f.items = slices.Clone(f.items)
	for i, item := range f.items {
		f.loans = append(f.loans, f.lend(f.job, item))
		f.items[i] = f.loans[i].item()
	}
	f.job.Hold, f.place = nil, line.join()
	f.patience = time.Until(f.job.Deadline) * 2 / 3
	f.eyesUntil = time.Now().Add(f.patience)
	finish := func() {
		f.place.leave()
		room.Release()
		for _, l := range f.loans {
			l.finish()
		}
	}
	settled, ours = f.Tasks.Share(f.taskKey(ctx, f.job, f.name, f.about()...), func(ctx context.Context, settle func()) {
		defer finish()
		ctx = f.job.asCaller(ctx)
		select {
		case <-f.place.ahead:
		case <-ctx.Done():
			return
		}
		if done := f.lease(ctx); done != nil {
			defer done()
			f.fly(ctx, settle)
		}
	})
	if !ours {
		finish()
	}
	return settled, ours
}

// lease makes this process the one that reads. It returns nil once another
// has stored something newer that is better than a note.
func (f *flight) lease(ctx context.Context) (done func()) {
	task.Poll(ctx, func() bool {
		release, ok := f.Store.Lease(ctx, readingsOf(f.job.Owner), f.name)
		now := f.current(ctx)
		overtaken := now.rank() > rankNote && !now.At.Equal(f.have.At)
		switch {
		case ok && overtaken:
			release()
		case ok:
			done = release
		default:
			f.place.leave()
		}
		return ok || overtaken
	})
	return done
}

func (f *flight) current(ctx context.Context) Reading { return f.stored(ctx, f.job.Owner, f.name)[0] }

// fly tries the eyes in order and then OCR. The eyes share two thirds of the
// time, each but the last taking half of what is left. A slow eye is overtaken
// and not cut off: its answer may still replace OCR's.
func (f *flight) fly(parent context.Context, settle func()) {
	ctx, cancel := context.WithCancel(parent)
	f.local = sync.OnceValue(func() *recognition { return f.startOCR(ctx) })
	defer func() {
		cancel()
		f.workers.Wait()
		if f.fault != nil {
			f.fail(parent, f.job.Owner, f.name, f.items[0].Identity, f.fault)
		}
	}()
	f.restoreOriginal(ctx)

	var looks []<-chan struct{}
	for i, eye := range f.eyes {
		share := turn{ends: f.eyesUntil, last: i == len(f.eyes)-1}
		if !share.last {
			share.ends = time.Now().Add(time.Until(f.eyesUntil) / 2)
		}
		looks = append(looks, f.spawn(func() {
			if f.try(ctx, eye, share, settle) {
				f.blameFile(nil)
				settle()
				cancel()
			}
		}))
		task.Await(ctx, looks[i], share.ends)
		if ctx.Err() != nil {
			return
		}
	}
	if f.keepAside(ctx) {
		settle()
	} else if f.ocr && f.have.Method != ByOCR {
		local := f.local()
		<-local.done
		if local.err == nil {
			f.keepOCR(ctx, local)
			settle()
		} else if ctx.Err() == nil {
			f.blameFile(local.err)
		}
	}
	for _, done := range looks {
		<-done
	}
	f.keepAside(ctx)
}

// setAside reports whether an unconfirmed answer is the subject's first, and holds it if so.
func (f *flight) setAside(answer Reading) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	first := f.aside == nil && f.have.Unconfirmed == 0 && f.checkable()
	if first {
		f.aside = &answer
	}
	return first
}

// keepAside stores the answer that was set aside, if there is one and no other has come.
func (f *flight) keepAside(ctx context.Context) bool {
	f.mu.Lock()
	answer := f.aside
	f.mu.Unlock()
	if answer == nil || ctx.Err() != nil || f.current(ctx).Method == ByModel {
		return false
	}
	f.keepAnswer(ctx, *answer, unconfirmed)
	return true
}

// spawn runs a part of the flight, and returns a channel that closes when it has ended.
func (f *flight) spawn(work func()) <-chan struct{} {
	done := make(chan struct{})
	f.workers.Go(func() {
		defer close(done)
		if err := task.Guard(func() error { work(); return nil }); err != nil {
			f.blameFile(err)
		}
	})
	return done
}

// blameFile notes a failure that is no eye's.
func (f *flight) blameFile(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault = err
}

// restoreOriginal stores the bytes again if they were evicted since they were first seen.
func (f *flight) restoreOriginal(ctx context.Context) {
	item := f.items[0]
	if f.name != readingName(item.Digest) || !f.keepsOriginals(f.job) || f.hasOriginal(f.job, item.Digest) {
		return
	}
	_ = f.WithFile(ctx, item, func(data []byte) error { // whoever reads it next meets the same error
		f.KeepOriginal(ctx, f.job, item.Identity, data)
		return nil
	})
}

// keepAnswer stores an eye's answer. An unconfirmed one takes the place of OCR's, which
// found nothing against it. The words of an earlier answer stay if it agrees with them,
// so that the conversations which hold them keep their prefix.
func (f *flight) keepAnswer(ctx context.Context, answer Reading, s standing) {
	f.mu.Lock()
	defer f.mu.Unlock()
	old := f.current(ctx)
	if old.Unconfirmed > 0 && agree(old.Text, answer.Text) && (len(old.Text) >= shortAnswer || s == unconfirmed) {
		answer = old
	}
	answer.Unconfirmed = 0
	how := f.offerRecord
	if s == unconfirmed {
		answer.Unconfirmed = old.Unconfirmed + 1
	}
	if old.rank() == rankOCR {
		how = f.Store.Put
	}
	f.saveReading(ctx, f.job, how, f.subject, answer)
}

// keepOCR stores OCR's reading, also in place of an answer that it contradicts.
func (f *flight) keepOCR(ctx context.Context, local *recognition) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault = nil
	how := f.offerRecord
	if old := f.current(ctx); old.Unconfirmed > 0 && f.checkable() && weigh(old.Text, local.certain) == contradicted {
		how = f.Store.Put
	}
	reading := local.Reading
	reading.Direct = f.job.Origin == nil && len(f.eyes) == 0
	f.saveReading(ctx, f.job, how, f.subject, reading)
}

// longestCall is how long one look may run on after its request has given up.
func (f *flight) longestCall() time.Duration {
	return max(2*time.Minute, 3*Deadline(f.job.Fleet.Settings))
}

// enter waits for one of an eye's seats. Callers take turns, and each one's newest
// request goes first.
func (f *flight) enter(ctx context.Context, eye string, seats int) (*budget.Share, error) {
	defer f.place.leave()
	ctx = budget.WithCaller(ctx, budget.Caller{Name: f.job.Caller.Name, Priority: f.priority})
	return f.gates.GetOrAdd(eye, budget.New(int64(seats))).Acquire(ctx, 1)
}

// A queue makes one request's flights take their seats in the order in which
// they were started, whatever order their goroutines run in.
type queue struct{ last chan struct{} }

type place struct {
	ahead <-chan struct{}
	leave func()
}

func (q *queue) join() place {
	ahead, own := q.last, make(chan struct{})
	if ahead == nil {
		ahead = make(chan struct{})
		close(ahead)
	}
	q.last = own
	return place{ahead: ahead, leave: sync.OnceFunc(func() { close(own) })}
}
