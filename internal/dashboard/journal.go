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
	entryBytes, mentionBytes, attachmentBytes = 2048, 16, 512
)

// A Journal remembers each owner's latest requests, in memory. The zero value is
// ready, and is safe for concurrent use.
type Journal struct {
	mu    sync.Mutex
	books map[string]*book
	bytes int
}

// A book is one owner's part of the journal.
type book struct {
	entries []*entry // oldest first
	// pending holds the requests that await an answer, by the version at which each came.
	pending map[int64]lendeye.Pending
	// attachments holds each outcome once, since every turn repeats its history's.
	attachments map[lendeye.Outcome]*held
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
	// report has no Attachments: mentions stand for them.
	report   lendeye.Report
	mentions []mention
	// requests counts a run of requests without attachments, of which report is the last.
	requests int
	bytes    int
}

type mention struct {
	*held
	fresh bool
}

type held struct {
	// outcome is its key in the book, and so lacks Cost and Fresh.
	outcome   lendeye.Outcome
	cost      *float64
	forgotten bool
	mentions  int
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
	b := j.open(p.Owner)
	id := b.version
	p.Model = clip(p.Model)
	j.change(b, func() { b.pending[id] = p })
	return func() { j.with(p.Owner, func(b *book) { j.change(b, func() { delete(b.pending, id) }) }) }
}

// WithLatestEyes returns a context under which files are read by the eyes of its
// owner's latest successful request. If there is none, it returns ctx.
func (j *Journal) WithLatestEyes(ctx context.Context) context.Context {
	var latest *lendeye.Report
	j.with(lendeye.Owner(ctx), func(b *book) {
		for _, e := range slices.Backward(b.entries) {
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
	b := j.open(r.Owner)
	j.change(b, func() { id = b.add(k, r) })
	// Whoever takes the most room gives way, so a busy owner cannot empty a quiet one's list.
	for j.bytes > mostBytes {
		largest := slices.MaxFunc(slices.Collect(maps.Values(j.books)), func(a, b *book) int { return a.bytes - b.bytes })
		j.change(largest, largest.dropOldest)
	}
	return id
}

// open returns an owner's book, which it makes if need be.
func (j *Journal) open(owner string) *book {
	if j.books == nil {
		j.books = map[string]*book{}
	}
	if j.books[owner] == nil {
		j.books[owner] = &book{attachments: map[lendeye.Outcome]*held{}, pending: map[int64]lendeye.Pending{}, version: time.Now().UnixMicro()}
	}
	return j.books[owner]
}

// forget blanks an attachment in all of an owner's entries, and reports whether
// any held it.
func (j *Journal) forget(owner, id string) (found bool) {
	j.with(owner, func(b *book) {
		j.change(b, func() {
			for _, a := range b.attachments {
				if a.outcome.ID == id {
					b.release(a)
					a.outcome, a.cost, a.forgotten = lendeye.Outcome{ID: id, Fate: a.outcome.Fate}, nil, true
					found = true
				}
			}
			for _, e := range b.entries {
				if slices.ContainsFunc(e.mentions, func(m mention) bool { return m.forgotten }) {
					e.report.Failure = "" // it may quote the attachment
				}
			}
		})
	})
	return found
}

// with calls f on an owner's book under the lock, if there is one.
func (j *Journal) with(owner string, f func(*book)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if b := j.books[owner]; b != nil {
		f(b)
	}
}

func (j *Journal) change(b *book, change func()) {
	before := b.bytes
	b.version++
	change()
	j.bytes += b.bytes - before
}

func (b *book) add(k kind, r lendeye.Report) (id int64) {
	outcomes, size := r.Attachments, entryBytes+len(r.Model)+mentionBytes*len(r.Attachments)
	r.Attachments, r.Model, r.Failure = nil, clip(r.Model), clip(r.Failure)
	if n := len(b.entries); n > 0 && len(outcomes) == 0 {
		if last := b.entries[n-1]; len(last.mentions) == 0 && last.report.Status == r.Status {
			last.report = r
			last.requests++
			return last.id
		}
	}
	e := &entry{id: b.version, kind: k, report: r, mentions: make([]mention, len(outcomes)), requests: 1, bytes: size}
	for i, o := range outcomes {
		e.mentions[i] = mention{b.hold(o), o.Fresh}
	}
	b.bytes += size
	if b.entries = append(b.entries, e); len(b.entries) > mostEntries {
		b.dropOldest()
	}
	return e.id
}

func (b *book) hold(o lendeye.Outcome) *held {
	cost := o.Cost
	o.Cost, o.Fresh, o.Path, o.MediaType = nil, false, clip(o.Path), clip(o.MediaType)
	a := b.attachments[o]
	if a == nil {
		a = &held{outcome: o, cost: cost}
		b.attachments[o] = a
		b.bytes += a.bytes()
	}
	a.mentions++
	return a
}

func (b *book) release(a *held) {
	delete(b.attachments, a.outcome)
	b.bytes -= a.bytes()
}

func (b *book) dropOldest() {
	for _, m := range b.entries[0].mentions {
		if m.mentions--; m.mentions == 0 && !m.forgotten {
			b.release(m.held)
		}
	}
	b.bytes -= b.entries[0].bytes
	b.entries = slices.Delete(b.entries, 0, 1)
}

func (a *held) bytes() int {
	return attachmentBytes + len(a.outcome.Told) + len(a.outcome.Path) + len(a.outcome.MediaType)
}

// clip shortens a name, and copies it so that it keeps no request's body alive.
func clip(name string) string {
	if len(name) <= longestName {
		return strings.Clone(name)
	}
	return strings.ToValidUTF8(name[:longestName], "") + "…"
}
