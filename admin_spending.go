package lendeye

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/lendeye/lendeye/internal/spending"
)

// ErrDailyLimit is the error of a call that needs a paid side call when [Eyes].DailyLimit is reached.
var ErrDailyLimit = spending.ErrLimit

// Spending is what one owner's side calls have cost today, in all processes that share the store.
type Spending struct {
	Calls int `json:"calls"`
	// Dollars are US dollars. Estimated is the part of them for which the price or the usage was unknown.
	Dollars   float64 `json:"dollars"`
	Estimated float64 `json:"estimated"`
	// Limit is [Eyes].DailyLimit, or nil.
	Limit   *float64 `json:"limit,omitzero"`
	Reached bool     `json:"reached"`
	// Resets is the next midnight in UTC.
	Resets time.Time `json:"resets"`
}

// Spent returns the spending of the context's owner. While the store is away, other processes'
// part of it is as last read.
func (a Admin) Spent(ctx context.Context) Spending {
	sum, ends := a.e.ledger.Today(ctx)
	spent := Spending{Calls: sum.Calls, Dollars: sum.Dollars, Estimated: sum.Estimated, Resets: ends}
	if limit := a.e.current.Load().registry.Settings.Eyes.DailyLimit; limit != nil {
		spent.Limit, spent.Reached = new(*limit), sum.Reaches(limit)
	}
	return spent
}

// String reads as in "$0.4210 today in 12 side calls; the daily limit is $1.50".
func (s Spending) String() string {
	text := fmt.Sprintf("$%.4f today in %s", s.Dollars, english.Plural(s.Calls, "side call", ""))
	if s.Estimated > 0 {
		text += fmt.Sprintf(", $%.4f of it estimated", s.Estimated)
	}
	if s.Limit == nil {
		return text + "; no daily limit"
	}
	limit := strconv.FormatFloat(*s.Limit, 'f', -1, 64)
	if _, cents, _ := strings.Cut(limit, "."); len(cents) == 1 {
		limit += "0"
	}
	if s.Reached {
		return text + "; the daily limit of $" + limit + " is reached"
	}
	return text + "; the daily limit is $" + limit
}
