package spending

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/store"
)

// An entry is one process's part of an account, as it is stored.
type entry struct {
	Sum
	Holds []*hold `json:"holds,omitempty"`
}

// A hold is the most that a call under way should cost. One that outlasts the call's deadline
// counts as spent, since its process died with the request sent.
type hold struct {
	Dollars float64   `json:"dollars"`
	Until   time.Time `json:"until"`
}

// An account is one owner's spending on one day.
type account struct {
	ledger *Ledger
	space  store.Space
	day    time.Time
	writer string

	mu     sync.Mutex // held over the store's calls too, which keeps the writes in order
	own    entry
	others map[string]entry // by record name, as last read
	warned bool
}

func (a *account) prefix() string { return "spent/" + a.day.Format(time.DateOnly) + "/" }

// load reads the other processes' entries. One that the store has lost stays as it was.
func (a *account) load(ctx context.Context) {
	records, _ := a.ledger.store.List(context.WithoutCancel(ctx), a.space, a.prefix()) // the store logs its own outages
	for _, r := range records {
		var e entry
		if r.Name != a.prefix()+a.writer && json.Unmarshal(r.Value, &e) == nil && !slices.Contains(e.Holds, nil) {
			a.others[r.Name] = e
		}
	}
}

func (a *account) save(ctx context.Context) {
	value, _ := json.Marshal(a.own) // prices are finite
	a.ledger.store.Put(ctx, a.space, store.Record{Name: a.prefix() + a.writer, Value: value, Expires: a.day.Add(2 * day)})
}

// settled returns the cost of the calls that have ended, which can only grow.
func (a *account) settled() Sum {
	sum := a.own.Sum
	for _, e := range a.others {
		sum = sum.plus(e.Sum)
	}
	return sum
}

// total returns what is spent, and the dollars that are held for calls under way.
func (a *account) total() (spent Sum, held float64) {
	spent, now := a.settled(), a.ledger.now()
	for _, e := range append(slices.Collect(maps.Values(a.others)), a.own) {
		for _, h := range e.Holds {
			if now.After(h.Until) {
				spent = spent.plus(Sum{Calls: 1, Dollars: h.Dollars, Estimated: h.Dollars})
			} else {
				held += h.Dollars
			}
		}
	}
	return spent, held
}

// reached also warns, once a day.
func (a *account) reached(limit *float64) bool {
	spent, _ := a.total()
	reached := spent.Reaches(limit)
	if reached && !a.warned {
		a.warned = true
		attrs := []any{"limit", *limit, "calls", spent.Calls}
		if a.space.Owner != "" {
			attrs = append(attrs, "owner", a.space.Owner)
		}
		a.ledger.log.Warn("eyes.daily_limit is reached; no paid model reads for the rest of this UTC day", attrs...)
	}
	return reached
}

// tryHold returns a hold, or nil. It has not decided while calls under way may use up the limit,
// or another process is deciding.
func (a *account) tryHold(ctx context.Context, limit *float64, dollars float64) (_ *hold, decided bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	release, ok := a.ledger.store.Lease(ctx, a.space, a.prefix())
	defer release()
	if !ok {
		return nil, false
	}
	a.load(ctx)
	if a.reached(limit) {
		return nil, true
	}
	if spent, held := a.total(); spent.Dollars+held >= *limit {
		return nil, false
	}
	term := longestHold
	if deadline, ok := ctx.Deadline(); ok {
		term = time.Until(deadline)
	}
	h := &hold{Dollars: dollars, Until: a.ledger.now().Add(term)}
	a.own.Holds = append(a.own.Holds, h)
	a.save(ctx)
	return h, true
}

// settle counts a call's cost in place of its hold, which may be nil.
func (a *account) settle(ctx context.Context, h *hold, cost Sum) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.own.Sum = a.own.plus(cost)
	a.own.Holds = slices.DeleteFunc(a.own.Holds, func(other *hold) bool { return other == h })
	a.save(ctx)
}
