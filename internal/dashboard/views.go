package dashboard

import (
	"slices"

	"github.com/lendeye/lendeye"
)

// A listing is an owner's requests, newest first.
type listing struct {
	Version  int64 `json:"version"`
	Requests []row `json:"requests"`
}

// A row is an entry without its attachments' text.
type row struct {
	lendeye.Report
	ID       int64                `json:"id"`
	Kind     kind                 `json:"kind"`
	Requests int                  `json:"requests"`
	Fates    map[lendeye.Fate]int `json:"fates"`
	// Cut counts those that had to make room.
	Cut int `json:"cut,omitzero"`
	// Name is the file's, for an entry that was made on the page.
	Name string `json:"name,omitzero"`
	// Attachments is there only when one request was asked for.
	Attachments []shown `json:"attachments,omitzero"`
}

type shown struct {
	lendeye.Outcome
	Forgotten bool `json:"forgotten,omitzero"`
}

// list returns an owner's requests, unless they are as they were at a version.
func (j *Journal) list(owner string, seen int64) (l listing, changed bool) {
	l.Requests = []row{}
	j.with(owner, func(b *book) {
		if l.Version = b.version; l.Version != seen {
			for _, e := range slices.Backward(b.entries) {
				l.Requests = append(l.Requests, e.row())
			}
		}
	})
	return l, l.Version != seen
}

// find returns one of an owner's requests with its attachments.
func (j *Journal) find(owner string, id int64) (r row, found bool) {
	j.with(owner, func(b *book) {
		i := slices.IndexFunc(b.entries, func(e *entry) bool { return e.id == id })
		if found = i >= 0; !found {
			return
		}
		r = b.entries[i].row()
		for _, m := range b.entries[i].mentions {
			s := shown{m.outcome, m.forgotten}
			s.Cost, s.Fresh = m.cost, m.fresh
			r.Attachments = append(r.Attachments, s)
		}
	})
	return r, found
}

func (e *entry) row() row {
	r := row{Report: e.report, ID: e.id, Kind: e.kind, Requests: e.requests, Fates: map[lendeye.Fate]int{}}
	for _, m := range e.mentions {
		if r.Fates[m.outcome.Fate]++; m.outcome.Cut {
			r.Cut++
		}
		if e.kind != sent {
			r.Name = m.outcome.Path
		}
	}
	return r
}

// verdicts returns the verdict that each of an owner's targets last had, the
// latest first.
func (j *Journal) verdicts(owner string) (targets []lendeye.Target) {
	j.with(owner, func(b *book) {
		for _, e := range slices.Backward(b.entries) {
			t := lendeye.Target{Provider: e.report.Provider, Model: e.report.Model, Verdict: e.report.Verdict, Source: e.report.Source}
			if e.kind == sent && t.Verdict != "" && !slices.ContainsFunc(targets, named(t)) {
				targets = append(targets, t)
			}
		}
	})
	return targets
}

func named(a lendeye.Target) func(lendeye.Target) bool {
	return func(b lendeye.Target) bool { return a.Provider == b.Provider && a.Model == b.Model }
}
