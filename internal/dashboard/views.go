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
	// TextForgotten means that its text is gone, since it told of an attachment that was forgotten.
	TextForgotten bool `json:"text_forgotten,omitzero"`
	// ChangedFigures are those in its text whose readings have changed since.
	ChangedFigures []string `json:"changed_figures,omitzero"`
	// Now is what is stored, if its reading has changed since or is a correction.
	Now *lendeye.Stored `json:"now,omitzero"`
	// Outdated means that a later turn is told another text: Now's, or one with the changed figures.
	Outdated bool `json:"outdated,omitzero"`
}

// list returns an owner's requests, unless they are as they were at a version.
func (j *Journal) list(owner string, seen int64) (l listing, changed bool) {
	l.Pending, l.Requests = []lendeye.Pending{}, []row{}
	j.with(owner, func(log *requestLog) {
		if l.Version = log.version; l.Version != seen {
			for _, id := range slices.Backward(slices.Sorted(maps.Keys(log.pending))) {
				l.Pending = append(l.Pending, log.pending[id])
			}
			for _, e := range slices.Backward(log.entries) {
				l.Requests = append(l.Requests, e.row())
			}
		}
	})
	return l, l.Version != seen
}

// find returns one of an owner's requests with its attachments.
func (j *Journal) find(owner string, id int64) (r row, found bool) {
	j.with(owner, func(log *requestLog) {
		i := slices.IndexFunc(log.entries, func(e *entry) bool { return e.id == id })
		if found = i >= 0; !found {
			return
		}
		r = log.entries[i].row()
		for _, ref := range log.entries[i].references {
			s := shown{Outcome: ref.outcome, Forgotten: ref.forgotten, TextForgotten: ref.textForgotten}
			s.Cost, s.Fresh = ref.cost, ref.fresh
			r.Attachments = append(r.Attachments, s)
		}
	})
	return r, found
}

func (e *entry) row() row {
	r := row{Report: e.report, ID: e.id, Kind: e.kind, Requests: e.requests, Fates: map[lendeye.Fate]int{}}
	for _, ref := range e.references {
		if r.Fates[ref.outcome.Fate]++; ref.outcome.Cut {
			r.Cut++
		}
	}
	if n := len(e.references); n > 0 && !e.references[n-1].forgotten {
		newest := e.references[n-1].outcome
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
	j.with(owner, func(log *requestLog) {
		for _, e := range slices.Backward(log.entries) {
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
