package lendeye

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/task"
)

// Admin is an operator's view of an engine: its health, its verdicts and its
// store. The commands and the page are built on it. Nothing in it reveals a key.
type Admin struct{ e *Engine }

// Admin returns the operator's view.
func (e *Engine) Admin() Admin { return Admin{e} }

// StoreStatus says where the store is. Err is why it is not working, if it is
// not; requests then go on from memory.
type StoreStatus struct {
	Backend, Location string
	Err               error
}

// Store checks the store.
func (a Admin) Store(ctx context.Context) StoreStatus { return StoreStatus(a.e.store.Status(ctx)) }

// Tesseract returns the OCR program's version and languages.
func (a Admin) Tesseract(ctx context.Context) (version string, languages []string, err error) {
	t := a.e.reader.Tesseract
	if t == nil {
		return "", nil, ocr.ErrMissing
	}
	if version, err = t.Version(ctx); err == nil {
		languages, err = t.Languages(ctx)
	}
	return version, languages, err
}

// CatalogUpdated returns when the catalog was downloaded, or zero while only the
// built-in table is there.
func (a Admin) CatalogUpdated() time.Time { return a.e.catalog.Updated() }

// ProviderStatus is a configured provider, redacted.
type ProviderStatus struct {
	Name      string           `json:"name"`
	Default   bool             `json:"default"`
	Wire      Wire             `json:"wire"`
	Strategy  string           `json:"strategy"`
	Endpoints []EndpointStatus `json:"endpoints"`
}

// EndpointStatus is one of its endpoints.
type EndpointStatus struct {
	Label   string `json:"label"`
	BaseURL string `json:"base_url"`
	// Key is a fixed marker, or empty where the caller's key is passed on.
	Key     string            `json:"api_key"`
	Headers map[string]string `json:"headers,omitzero"`
	// CooldownSeconds is how long it is still being avoided.
	CooldownSeconds float64 `json:"cooldown_seconds"`
}

// Providers returns the configured providers, the default one first.
func (a Admin) Providers() []ProviderStatus {
	f := a.e.current.Load().fleet
	providers := make([]ProviderStatus, 0, len(f.Providers()))
	for _, p := range f.Providers() {
		status := ProviderStatus{
			Name: p.Name, Default: p.Name == f.Settings.DefaultProvider, Wire: p.Wire(), Strategy: cmp.Or(p.Settings.Strategy, "sticky"),
		}
		for _, e := range p.Endpoints {
			shown := e.Redacted()
			status.Endpoints = append(status.Endpoints, EndpointStatus{
				Label: e.Label, BaseURL: shown.BaseURL, Key: shown.APIKey, Headers: shown.Headers, CooldownSeconds: p.Cooldown(e).Seconds(),
			})
		}
		providers = append(providers, status)
	}
	return providers
}

// Reach asks each of a provider's endpoints for its models, which costs nothing.
// An error is a [*Failure] if the endpoint answered.
func (a Admin) Reach(ctx context.Context, provider string) (byEndpoint []error, err error) {
	p, err := a.e.provider(provider)
	if err != nil {
		return nil, err
	}
	targets := p.Targets("")
	byEndpoint = make([]error, len(targets))
	var wg sync.WaitGroup
	for i, t := range targets {
		wg.Go(func() { byEndpoint[i] = task.Guard(func() error { return a.e.oracle.List(ctx, t) }) })
	}
	wg.Wait()
	return byEndpoint, nil
}

// Eyes returns who would read a picture for a target, in order, after bringing
// the endpoints' listings up to date. The zero Ref stands for no request at all.
func (a Admin) Eyes(ctx context.Context, ref Ref) ([]Target, error) {
	j := a.e.job(ctx, a.e.current.Load().fleet)
	if ref != (Ref{}) {
		hop, err := a.e.hop(ref)
		if err != nil {
			return nil, err
		}
		j.Fleet, j.Origin = hop[0].Fleet(), &hop[0]
	}
	var targets []Target
	for _, eye := range a.e.reader.Eyes(ctx, j) {
		targets = append(targets, a.e.target(eye.Targets[0]))
	}
	return targets, nil
}

// HasOCR reports whether local OCR is installed and allowed.
func (a Admin) HasOCR() bool { return a.e.reader.HasOCR(a.e.current.Load().fleet) }

// Audition has one eye, or [OCR], read a picture now. The store plays no part,
// and the Outcome's Told is the bare reading.
func (a Admin) Audition(ctx context.Context, eye Ref, picture []byte) (Outcome, error) {
	var hop fleet.Hop
	if eye != (Ref{Model: OCR}) {
		var err error
		if hop, err = a.e.hop(eye); err != nil {
			return Outcome{}, err
		}
	}
	file := a.e.courier.NewFile("", picture)
	reading, err := a.e.reader.Audition(ctx, a.e.current.Load().fleet, hop, file.Item)
	if err != nil {
		return Outcome{}, err
	}
	return deliver.ReadingOutcome(file, reading, reading.Text), nil
}
