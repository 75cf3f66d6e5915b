package store

import (
	"context"
	"net/url"
	"time"
)

// timeout is how long a backend waits for a lock or an answer before it counts as away.
const timeout = 2 * time.Second

// A backend is one connection to the place where records last.
// It may return expired records, which the store leaves out.
type backend interface {
	// identity changes when the place has lost everything and begun again.
	identity() string
	// get returns one record for each name, with a nil Value where there is none.
	get(ctx context.Context, sp Space, names []string) ([]Record, error)
	// holds reports for each name whether it has a record that is live now.
	holds(ctx context.Context, sp Space, names []string, now time.Time) ([]bool, error)
	// save returns the record that has r's name afterwards.
	save(ctx context.Context, sp Space, r Record, how mode, now time.Time) (Record, error)
	touch(ctx context.Context, sp Space, names []string, now time.Time) error
	list(ctx context.Context, sp Space, prefix string, values bool) ([]Record, error)
	remove(ctx context.Context, sp Space, prefix string) (int, error)
	owners(ctx context.Context) ([]string, error)
	// lease takes or renews a lease that is free or the holder's own. A term of 0 gives it up.
	lease(ctx context.Context, id, holder string, term time.Duration) (bool, error)
	// sweep removes expired records and originals last used before stale, then evicts
	// what it may until maxBytes are left.
	sweep(ctx context.Context, now, stale time.Time, maxBytes int64) error
	// readable reports whether reads can go on after err, as they can on a full disk.
	readable(err error) bool
	// close is given the error that ended the connection, if one did.
	close(cause error) error
}

// A mode says what a write does to a record that is already there.
type mode int

const (
	offer mode = iota + 1 // replaces it only if it has expired or has a lower rank
	put                   // replaces it
)

// afterPrefix, appended to a prefix, sorts after every text that starts with it.
const afterPrefix = "\xff"

// id names a record among all spaces.
func (sp Space) id(name string) string {
	return url.QueryEscape(sp.Owner) + ":" + string(sp.Kind) + ":" + name
}
