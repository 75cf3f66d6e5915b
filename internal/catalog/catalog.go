package catalog

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/task"
)

const (
	sourceURL    = "https://models.dev/api.json"
	freshFor     = time.Hour
	retryAfter   = 5 * time.Minute
	downloadTime = time.Minute
)

// Options configures a [Catalog]. The zero value is usable.
type Options struct {
	Dir       string // where the download is kept; if empty, in memory only
	Offline   bool   // never download
	Transport http.RoundTripper
	Now       func() time.Time
	Logger    *slog.Logger
}

// A Catalog answers from the latest download at any age, or from the built-in table until there is
// one. It is safe for concurrent use. The models that it returns share memory, and are only to be read.
type Catalog struct {
	o       Options
	builtIn func() []provider
	loaded  sync.Once
	refresh sync.WaitGroup

	mu      sync.Mutex
	current *download
	due     time.Time          // of the next refresh
	cancel  context.CancelFunc // set while one runs
	closed  bool
}

// Open returns a catalog. It reads nothing until the first look-up.
func Open(o Options) *Catalog {
	if o.Now == nil {
		o.Now = time.Now
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	return &Catalog{o: o, builtIn: sync.OnceValue(builtIn)}
}

// Provider returns the id of the provider at a base URL of any of its wires. It finds none at a
// private address or on Azure, where an operator names the models.
func (c *Catalog) Provider(baseURL string) (id string, ok bool) {
	at := place(baseURL)
	if at == "" {
		return "", false
	}
	if i := slices.IndexFunc(sites, func(s site) bool { return among(s.places, at) }); i >= 0 {
		id = sites[i].id
	}
	// A source that has renamed a provider still has it at its URL.
	all := c.providers()
	if !slices.ContainsFunc(all, func(p provider) bool { return p.id == id }) {
		if i := slices.IndexFunc(all, func(p provider) bool { return p.place == at }); i >= 0 {
			id = all[i].id
		}
	}
	return id, id != ""
}

// Model returns that provider's row for a model. Another provider's row never stands in for it.
func (c *Catalog) Model(provider, model string) (Model, bool) {
	return Listing{Models: c.rows(provider)}.Model(model)
}

// Models returns all of a provider's rows.
func (c *Catalog) Models(provider string) []Model { return slices.Clone(c.rows(provider)) }

// Updated returns the time of the download in use, or zero if there is only the built-in table.
func (c *Catalog) Updated() time.Time {
	if d := c.download(); d != nil {
		return d.at
	}
	return time.Time{}
}

func (c *Catalog) rows(id string) []Model {
	if id == "" {
		return nil
	}
	for _, p := range c.providers() {
		if p.id == id {
			return p.models()
		}
	}
	return nil
}

func (c *Catalog) providers() []provider {
	if d := c.download(); d != nil {
		return d.providers
	}
	return c.builtIn()
}

func (c *Catalog) download() *download {
	c.loaded.Do(func() { c.adopt(load(c.o.Dir)) })
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current
}

// adopt puts d in use, unless the copy in use is as new.
func (c *Catalog) adopt(d *download) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d != nil && !c.since(c.current, d.at) {
		c.current = d
	}
}

// since reports whether d was downloaded at t or later. A time in the future is not believed.
func (c *Catalog) since(d *download, t time.Time) bool {
	return d != nil && !d.at.Before(t) && !d.at.After(c.o.Now())
}

// Freshen starts a download in the background if the catalog is over an hour old, and returns at
// once. After a failure it does nothing for five minutes.
func (c *Catalog) Freshen() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.o.Offline || c.closed || c.cancel != nil || c.o.Now().Before(c.due) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), downloadTime)
	c.cancel = cancel
	c.refresh.Go(func() {
		defer cancel()
		var at time.Time
		err := task.Guard(func() (err error) {
			at, err = c.update(ctx)
			return err
		})
		task.LogPanic(c.o.Logger, err)
		due := at.Add(freshFor)
		if err != nil {
			c.o.Logger.Debug("catalog not refreshed; the last copy stays in use", "url", sourceURL, "error", err)
			due = c.o.Now().Add(retryAfter)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.due, c.cancel = due, nil
	})
}

// Await is Freshen for a caller that is no turn: it waits for the download until ctx ends.
func (c *Catalog) Await(ctx context.Context) {
	c.Freshen()
	task.Poll(ctx, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.cancel == nil
	})
}

// update puts a fresh copy in use and returns its time. Another process may have fetched one.
func (c *Catalog) update(ctx context.Context) (time.Time, error) {
	start := c.o.Now()
	if d := load(c.o.Dir); c.since(d, start.Add(-freshFor+time.Millisecond)) {
		c.adopt(d)
		return d.at, nil
	}
	providers, err := c.fetch(ctx)
	if err != nil {
		return start, err
	}
	file, err := marshal(start, providers)
	if err != nil {
		return start, err
	}
	if c.o.Dir != "" {
		if err := save(ctx, c.o.Dir, file, func(d *download) bool { return c.since(d, start) }); err != nil {
			c.o.Logger.Warn("catalog not saved; check that its folder is writable", "dir", c.o.Dir, "error", err)
		}
	}
	c.adopt(unmarshal(file))
	return start, nil
}

func (c *Catalog) fetch(ctx context.Context) ([]provider, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, sourceURL, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "lendeye")
	resp, err := (&http.Client{Transport: c.o.Transport}).Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %d", resp.StatusCode)
	}
	return readModelsDev(resp.Body)
}

// Close stops any download and waits for it to end. Look-ups go on working.
func (c *Catalog) Close() {
	c.mu.Lock()
	c.closed = true
	if c.cancel != nil {
		c.cancel()
	}
	c.mu.Unlock()
	c.refresh.Wait()
}
