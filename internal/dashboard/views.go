package dashboard

import (
	"maps"
	"slices"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/wording"
)

// A listing is an owner's requests, newest first.
type listing struct {
	Version  int64             `json:"version"`
	Pending  []lendeye.Pending `json:"pending"`
	Requests []row             `json:"requests"`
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
	// Name, Cover and Snippet are the newest attachment's name, id and start of text.
	Name    string `json:"name,omitzero"`
	Cover   string `json:"cover,omitzero"`
	Snippet string `json:"snippet,omitzero"`
	// Attachments is there only when one request was asked for.
	Attachments []shown `json:"attachments,omitzero"`
}

type shown struct {
	lendeye.Outcome
	Forgotten bool     `json:"forgotten,omitzero"`
	Figures   []string `json:"figures,omitzero"`
	// Now is what is stored, if its reading has changed since or is a correction.
	Now *lendeye.Stored `json:"now,omitzero"`
	// Outdated means that a later turn is told Now in place of the outcome's text.
	Outdated bool `json:"outdated,omitzero"`
}

// list returns an owner's requests, unless they are as they were at a version.
func (j *Journal) list(owner string, seen int64) (l listing, changed bool) {
	l.Pending, l.Requests = []lendeye.Pending{}, []row{}
	j.with(owner, func(b *book) {
		if l.Version = b.version; l.Version != seen {
			for _, id := range slices.Backward(slices.Sorted(maps.Keys(b.pending))) {
				l.Pending = append(l.Pending, b.pending[id])
			}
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
			s := shown{Outcome: m.outcome, Forgotten: m.forgotten}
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
	}
	if n := len(e.mentions); n > 0 && !e.mentions[n-1].forgotten {
		newest := e.mentions[n-1].outcome
		r.Name, r.Cover, r.Snippet = newest.Path, newest.ID, reading.Snippet(wording.Unfenced(newest.Told))
		if newest.Fate == lendeye.Noted {
			r.Snippet = newest.Reason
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
