package dashboard

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lendeye/lendeye"
)

const (
	// mostEntries is how many requests are listed for each owner.
	mostEntries = 200
	// mostBytes is the room for all owners together.
	mostBytes = 32 << 20
	// longestName bounds the names that callers choose, and providers' errors.
	longestName = 300

	// The room that each thing takes beside its text, roughly.
	entryBytes, referenceBytes, attachmentBytes = 2048, 16, 512
)

// A Journal remembers each owner's latest requests, in memory. The zero value is
// ready, and is safe for concurrent use.
type Journal struct {
	mu    sync.Mutex
	logs  map[string]*requestLog
	bytes int
}

// A requestLog is one owner's part of the journal.
type requestLog struct {
	entries []*entry // oldest first
	// pending holds the requests that await an answer, by the version at which each came.
	pending map[int64]lendeye.Pending
	// attachments holds each outcome once, since every turn repeats its history's.
	attachments map[lendeye.Outcome]*sharedOutcome
	// version rises with every change. It starts from the clock, so that a page
	// left open across a restart mistakes no new entry for an old one.
	version int64
	bytes   int
}

// A kind says how an entry came about.
type kind string

const (
	sent    kind = "request"
	dropped kind = "dropped"
)

type entry struct {
	id   int64
	kind kind
	// report has no Attachments: references stand for them.
	report     lendeye.Report
	references []reference
	// requests counts a run of requests without attachments, of which report is the last.
	requests int
	bytes    int
}

type reference struct {
	*sharedOutcome
	fresh bool
}

// A sharedOutcome is one that any number of entries refer to.
type sharedOutcome struct {
	// outcome is its key in the log, and so lacks Cost and Fresh.
	outcome lendeye.Outcome
	cost    *float64
	// textForgotten means that its text told of another attachment, which was forgotten. With
	// either flag set, it is no longer among the log's attachments.
	forgotten, textForgotten bool
	references               int
}

// Record lists a request. It is made for [lendeye.Options].OnReport.
func (j *Journal) Record(r lendeye.Report) {
	if !r.Counting {
		j.add(sent, r)
	}
}

// Await lists a request until done is called. It is made for [lendeye.Options].OnPending.
func (j *Journal) Await(p lendeye.Pending) (done func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	log := j.open(p.Owner)
	id := log.version
	p.Model = clip(p.Model)
	j.change(log, func() { log.pending[id] = p })
	return func() { j.with(p.Owner, func(log *requestLog) { j.change(log, func() { delete(log.pending, id) }) }) }
}

// WithLatestEyes returns a context under which files are read by the eyes of its
// owner's latest successful request. If there is none, it returns ctx.
func (j *Journal) WithLatestEyes(ctx context.Context) context.Context {
	var latest *lendeye.Report
	j.with(lendeye.Owner(ctx), func(log *requestLog) {
		for _, e := range slices.Backward(log.entries) {
			if e.kind == sent && e.report.Status/100 == 2 {
				latest = new(e.report)
				return
			}
		}
	})
	if latest == nil {
		return ctx
	}
	return lendeye.WithEyesOf(ctx, *latest)
}

func (j *Journal) add(k kind, r lendeye.Report) (id int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	log := j.open(r.Owner)
	j.change(log, func() { id = log.add(k, r) })
	// Whoever takes the most room gives way, so a busy owner cannot empty a quiet one's list.
	for j.bytes > mostBytes {
		largest := slices.MaxFunc(slices.Collect(maps.Values(j.logs)), func(a, b *requestLog) int { return a.bytes - b.bytes })
		j.change(largest, largest.dropOldest)
	}
	return id
}

// open returns an owner's log, which it makes if need be.
func (j *Journal) open(owner string) *requestLog {
	if j.logs == nil {
		j.logs = map[string]*requestLog{}
	}
	if j.logs[owner] == nil {
		j.logs[owner] = &requestLog{attachments: map[lendeye.Outcome]*sharedOutcome{}, pending: map[int64]lendeye.Pending{}, version: time.Now().UnixMicro()}
	}
	return j.logs[owner]
}

// forget blanks an attachment in all of an owner's entries, and reports whether any had it.
// One whose text tells of it, as a document's does of its figures, loses that text.
func (j *Journal) forget(owner, id string) (found bool) {
	j.with(owner, func(log *requestLog) {
		j.change(log, func() {
			for _, a := range log.attachments {
				if strings.Contains(a.outcome.Told, id) {
					log.release(a)
					a.outcome.Told, a.textForgotten, found = "", true, true
				}
			}
			for _, e := range log.entries {
				for _, ref := range e.references {
					if ref.outcome.ID == id && !ref.forgotten {
						log.release(ref.sharedOutcome)
						ref.outcome, ref.cost = lendeye.Outcome{ID: id, Fate: ref.outcome.Fate}, nil
						ref.forgotten, found = true, true
					}
					if ref.blanked() {
						e.report.Failure = "" // it may quote the attachment
					}
				}
			}
		})
	})
	return found
}

// with calls f on an owner's log under the lock, if there is one.
func (j *Journal) with(owner string, f func(*requestLog)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if log := j.logs[owner]; log != nil {
		f(log)
	}
}

func (j *Journal) change(log *requestLog, change func()) {
	before := log.bytes
	log.version++
	change()
	j.bytes += log.bytes - before
}

func (log *requestLog) add(k kind, r lendeye.Report) (id int64) {
	outcomes, size := r.Attachments, entryBytes+len(r.Model)+referenceBytes*len(r.Attachments)
	r.Attachments, r.Model, r.Failure = nil, clip(r.Model), clip(r.Failure)
	if n := len(log.entries); n > 0 && len(outcomes) == 0 {
		if last := log.entries[n-1]; len(last.references) == 0 && last.report.Status == r.Status {
			last.report = r
			last.requests++
			return last.id
		}
	}
	e := &entry{id: log.version, kind: k, report: r, references: make([]reference, len(outcomes)), requests: 1, bytes: size}
	for i, o := range outcomes {
		e.references[i] = reference{log.intern(o), o.Fresh}
	}
	log.bytes += size
	if log.entries = append(log.entries, e); len(log.entries) > mostEntries {
		log.dropOldest()
	}
	return e.id
}

func (log *requestLog) intern(o lendeye.Outcome) *sharedOutcome {
	cost := o.Cost
	o.Cost, o.Fresh, o.Path, o.MediaType = nil, false, clip(o.Path), clip(o.MediaType)
	a := log.attachments[o]
	if a == nil {
		a = &sharedOutcome{outcome: o, cost: cost}
		log.attachments[o] = a
		log.bytes += a.bytes()
	}
	a.references++
	return a
}

func (log *requestLog) release(a *sharedOutcome) {
	if !a.blanked() {
		delete(log.attachments, a.outcome)
		log.bytes -= a.bytes()
	}
}

func (log *requestLog) dropOldest() {
	for _, ref := range log.entries[0].references {
		if ref.references--; ref.references == 0 {
			log.release(ref.sharedOutcome)
		}
	}
	log.bytes -= log.entries[0].bytes
	log.entries = slices.Delete(log.entries, 0, 1)
}

func (a *sharedOutcome) blanked() bool { return a.forgotten || a.textForgotten }

func (a *sharedOutcome) bytes() int {
	return attachmentBytes + len(a.outcome.Told) + len(a.outcome.Path) + len(a.outcome.MediaType)
}

// clip shortens a name, and copies it so that it keeps no request's body alive.
func clip(name string) string {
	if len(name) <= longestName {
		return strings.Clone(name)
	}
	return strings.ToValidUTF8(name[:longestName], "") + "…"
}
