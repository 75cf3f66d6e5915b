package lendeye

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/ocr/tesseract"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/upstream"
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

// CheckPPOCR runs the neural OCR engine, and returns the version of its ONNX Runtime.
func (a Admin) CheckPPOCR(ctx context.Context) (version string, err error) { return a.e.ocr.Check(ctx) }

// Tesseract returns that program's version and languages.
func (a Admin) Tesseract(ctx context.Context) (version string, languages []string, err error) {
	t := a.e.ocr.Tesseract()
	if t == nil {
		return "", nil, tesseract.ErrMissing
	}
	version, err = t.Version(ctx)
	if err == nil {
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
	f := a.e.current.Load().registry
	providers := make([]ProviderStatus, 0, len(f.Providers()))
	for _, p := range f.Providers() {
		status := ProviderStatus{
			Name: p.Name, Default: p.Name == f.Settings.DefaultProvider, Wire: Wire(p.Wire()), Strategy: cmp.Or(p.Settings.Strategy, "sticky"),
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

// Ping asks each of a provider's endpoints for its models, which costs nothing.
// An error is a [*Failure] if the endpoint answered.
func (a Admin) Ping(ctx context.Context, provider string) (byEndpoint []error, err error) {
	p, err := a.e.provider(provider)
	if err != nil {
		return nil, err
	}
	targets := p.Targets("")
	byEndpoint = make([]error, len(targets))
	var wg sync.WaitGroup
	for i, t := range targets {
		wg.Go(func() { byEndpoint[i] = publicError(task.Guard(func() error { return a.e.profiles.List(ctx, t) })) })
	}
	wg.Wait()
	return byEndpoint, nil
}

// Eyes returns who would read a picture for a target, in order, after bringing
// the endpoints' listings up to date. The zero Ref stands for no request at all.
func (a Admin) Eyes(ctx context.Context, ref Ref) ([]Target, error) {
	ctx, job := a.e.directCall(ctx)
	if ref != (Ref{}) {
		endpoints, err := a.e.resolve(ref)
		if err != nil {
			return nil, err
		}
		job.Registry, job.Origin = endpoints[0].Registry(), &endpoints[0]
	}
	var targets []Target
	for _, eye := range a.e.readings.Eyes(ctx, job) {
		targets = append(targets, a.e.target(eye.Targets[0]))
	}
	return targets, nil
}

// NextReader names who would be the first to read a picture for a call with this context: an eye,
// or else as [Admin.OCR] does. It asks no endpoint.
func (a Admin) NextReader(ctx context.Context) string {
	ctx, job := a.e.directCall(ctx)
	return a.e.readings.NextReaderWithinLimit(ctx, job)
}

// OCR names the engine that would read locally: "PP-OCRv6" or "tesseract". It is empty if none
// is installed or allowed.
func (a Admin) OCR() string { return a.e.readings.OCR(a.e.current.Load().registry) }

// ReadWith has one eye, or [OCR], read a picture now. The store plays no part, and the Outcome's
// Told is the bare reading, with OCR's measurements.
func (a Admin) ReadWith(ctx context.Context, eye Ref, picture []byte) (_ Outcome, err error) {
	var targets upstream.Targets
	if eye != (Ref{Model: OCR}) {
		targets, err = a.e.resolve(eye)
		if err != nil {
			return Outcome{}, err
		}
	}
	ctx, job := a.e.directCall(ctx)
	file := a.e.readings.Identify(picture, "")
	record, err := a.e.readings.ReadWith(ctx, job, targets, file)
	if err != nil {
		return Outcome{}, publicError(err)
	}
	return readingOutcome(file.Identity, record, record.Whole()), nil
}

func readingOutcome(of attachment.Identity, r reading.Record, told string) Outcome {
	return newOutcome(prepare.NewOutcome(&prepare.Attachment{File: attachment.File{Identity: of}}, r, told))
}
