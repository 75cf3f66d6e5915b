package cli

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lendeye/lendeye"
)

// overLimit tells the user why a reading was local.
const overLimit = "eyes.daily_limit was reached, so no paid model read"

// A runTally follows one run: for its last lines, and for the eyes of a second look.
type runTally struct {
	posted atomic.Bool // a request came through, other than a client's check at its start

	mu              sync.Mutex
	named           string // the latest conversation that a request named
	latest          lendeye.Report
	fates           map[string]tallied // the latest of each distinct attachment
	failing         []lendeye.FailingEye
	documents       bool // some were not pictures
	overLimit       bool
	calls, unpriced int
	cost            float64
}

type tallied struct {
	fate  lendeye.Fate
	byOCR bool
}

func (t *runTally) post(conversation string) {
	t.posted.Store(true)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.named = cmp.Or(conversation, t.named)
}

func (t *runTally) conversation() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.named
}

func (t *runTally) report(r lendeye.Report) {
	if r.Counting {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(r.Attachments) > 0 || len(t.latest.Attachments) == 0 {
		t.latest = r
	}
	if t.fates == nil {
		t.fates = map[string]tallied{}
	}
	if len(r.FailingEyes) > 0 {
		t.failing = r.FailingEyes
	}
	t.overLimit = t.overLimit || r.OverLimit()
	for i, o := range r.Attachments {
		// One that was never read has no id, but keeps its place when it is replayed.
		t.fates[cmp.Or(o.ID, fmt.Sprint(i, o.Path))] = tallied{o.Fate, o.ByOCR()}
		t.documents = t.documents || o.MediaType != "" && !strings.HasPrefix(o.MediaType, "image/")
	}
}

func (t *runTally) sideCall(call lendeye.SideCall) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls++
	if call.Cost != nil {
		t.cost += *call.Cost
	} else if call.Err == nil {
		t.unpriced++
	}
}

// lender returns the latest request with attachments, or until there is one, the latest.
func (t *runTally) lender() lendeye.Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.latest
}

func (t *runTally) summary() string {
	if !t.posted.Load() {
		return "warning: no request came through. If the client reached a model, it went round lendeye: compare its settings with `lendeye run --print`"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	parts := []string{t.attachments(), t.sideCalls()}
	if t.overLimit {
		parts = append(parts, overLimit)
	}
	for _, f := range t.failing {
		parts = append(parts, "failing eye "+f.String())
	}
	return strings.Join(parts, "; ")
}

func (t *runTally) attachments() string {
	if len(t.fates) == 0 {
		return "no pictures"
	}
	counts, byOCR := map[lendeye.Fate]int{}, 0
	for _, a := range t.fates {
		if counts[a.fate]++; a.byOCR {
			byOCR++
		}
	}
	var parts []string
	for _, fate := range []lendeye.Fate{lendeye.Inlined, lendeye.Described, lendeye.Noted} {
		if counts[fate] > 0 {
			parts = append(parts, fmt.Sprint(counts[fate], " ", fate))
		}
		if fate == lendeye.Described && byOCR > 0 {
			parts[len(parts)-1] += fmt.Sprintf(" (%d by local OCR)", byOCR)
		}
	}
	noun := "picture"
	if t.documents {
		noun = "attachment"
	}
	return counted(len(t.fates), noun) + ": " + strings.Join(parts, ", ")
}

func (t *runTally) sideCalls() string {
	calls := counted(t.calls, "side call")
	switch {
	case t.calls == 0:
		return "no side calls"
	case t.unpriced == 0:
		return calls + " cost " + dollars(&t.cost)
	case t.cost == 0:
		return calls + " of unknown cost"
	}
	return calls + " cost at least " + dollars(&t.cost)
}
