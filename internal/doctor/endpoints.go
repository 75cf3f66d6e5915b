package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
)

// upstreamName is the provider that stands for the upstream while it is checked.
const upstreamName = "--upstream"

// A silence is a failure to get any answer, as against one that is no list of models.
type silence struct{ error }

func (s silence) Unwrap() error { return s.error }

func answered(err error) bool { return !errors.As(err, new(silence)) }

// A dialler is a transport whose every failure is a silence.
type dialler struct{ *http.Transport }

func (d dialler) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := d.Transport.RoundTrip(req)
	if err != nil {
		return nil, silence{err}
	}
	return resp, nil
}

// checkEndpoints asks every endpoint for its models, and returns offers of the
// local runtimes that answer. The upstream and the runtimes are providers only
// for that long, so that no picture can go to them on that account.
func (e *exam) checkEndpoints(ctx context.Context) (offers []Finding, err error) {
	providers := e.admin.Providers()
	guests := e.Settings
	guests.Providers = map[string]config.Provider{}
	maps.Copy(guests.Providers, e.Settings.Providers)
	if u := e.Upstream; u.BaseURL != "" {
		guests.Providers[upstreamName] = config.Provider{BaseURL: u.BaseURL, APIKey: u.Key, Wire: string(u.Wire), Enrolled: true}
	}
	runtimes := slices.DeleteFunc(slices.Sorted(maps.Keys(e.Runtimes)), e.uses)
	for _, name := range runtimes {
		guests.Providers[name] = config.Provider{BaseURL: e.Runtimes[name], Enrolled: true}
	}
	if err := e.engine.Reconfigure(config.Convert[lendeye.Config](guests)); err != nil {
		return nil, err
	}
	for _, p := range e.admin.Providers() {
		if p.Name == upstreamName {
			providers = slices.Insert(providers, 0, p)
		}
	}

	found, offered := make([][]Finding, len(providers)), make([][]Finding, len(runtimes))
	var group errgroup.Group
	for i, p := range providers {
		group.Go(func() error {
			errs, err := e.admin.Ping(ctx, p.Name)
			if !slices.ContainsFunc(errs, answered) {
				e.unreachable.Store(p.Name, true)
			}
			for j, err := range errs {
				found[i] = append(found[i], e.judge(p, p.Endpoints[j], err))
			}
			return err
		})
	}
	for i, name := range runtimes {
		group.Go(func() error {
			offered[i] = e.runtimeOffer(ctx, name)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if len(providers) == 0 {
		e.add(Info, "provider", "none is configured, and none is needed with --upstream or `lendeye run`", "")
	}
	e.findings = append(e.findings, slices.Concat(found...)...)
	return slices.Concat(offered...), e.engine.Reconfigure(config.Convert[lendeye.Config](e.Settings))
}

// judge says what an endpoint's answer to a request for its models shows.
func (e *exam) judge(p lendeye.ProviderStatus, endpoint lendeye.EndpointStatus, err error) Finding {
	topic, name := "provider", p.Name+" at "+endpoint.BaseURL
	newKey := "replace its key in " + e.File + ", or in the variable named there"
	if p.Name == upstreamName {
		topic, name, newKey = "upstream", endpoint.BaseURL, "name a variable that holds a valid key with --key-env"
	} else if len(p.Endpoints) > 1 {
		name = fmt.Sprintf("%s (%s) at %s", p.Name, endpoint.Label, endpoint.BaseURL)
	}
	if known, _ := config.KnownByName(p.Name); e.Settings.Providers[p.Name].Enrolled && known.KeyVar != "" {
		newKey = "put a valid key in " + known.KeyVar
	}
	finding := func(level Level, text, fix string) Finding {
		return Finding{Level: level, Topic: topic, Text: name + " " + text, Fix: fix}
	}
	keyed := endpoint.Key != ""
	switch r := failureIn(err); {
	case err == nil && keyed:
		return finding(OK, "answers, and did not refuse the key", "")
	case err == nil:
		return finding(OK, "answers; the caller's key, if any, is passed on", "")
	case !answered(err):
		return finding(Fault, "cannot be reached: "+e.explain(err), "check the URL, that the server is running, and HTTPS_PROXY if you need one")
	case r.Class == lendeye.ClassAuth && !keyed:
		return finding(OK, "answers, and wants a key; the caller's is passed on", "")
	case r.Class == lendeye.ClassAuth:
		return finding(Fault, "refuses the key: "+e.explain(err), newKey)
	case r.Class == lendeye.ClassQuota:
		return finding(Fault, "has no credit left: "+e.explain(err), "top up the account, or "+newKey)
	case r.Class == lendeye.ClassRateLimit:
		return finding(Warning, "is limiting requests: "+e.explain(err), "try again shortly")
	case r.Status >= http.StatusInternalServerError && r.Status != http.StatusNotImplemented:
		return finding(Fault, "is failing: "+e.explain(err), "try again later, or look at the server's log")
	}
	return finding(OK, "answers, but has no list of models, so neither its path nor a key was checked", "")
}

// uses reports whether the settings or the upstream already name a well-known provider.
func (e *exam) uses(name string) bool {
	at := func(baseURL string) bool {
		known, _ := config.KnownByURL(baseURL)
		return known.Name == name
	}
	for own, p := range e.Settings.Providers {
		if own == name || slices.ContainsFunc(p.Credentials(), func(e config.Endpoint) bool { return at(e.BaseURL) }) {
			return true
		}
	}
	return at(e.Upstream.BaseURL)
}

func (e *exam) runtimeOffer(ctx context.Context, name string) []Finding {
	models, err := e.admin.Models(ctx, name)
	if err != nil || len(models) == 0 {
		return nil
	}
	offer := Finding{Level: Info, Topic: "offer", Text: fmt.Sprintf("%s is running at %s, and is not used", name, e.Runtimes[name])}
	offer.Fix = fmt.Sprintf("none of its models is known to see: install one that does, then run `lendeye provider add %s`", name)
	if slices.ContainsFunc(models, func(t lendeye.Target) bool { return t.Verdict == lendeye.Sees }) {
		offer.Fix = fmt.Sprintf("to let it read pictures: lendeye provider add %s", name)
	}
	return []Finding{offer}
}

// keyOffers names the keys in the environment that nothing uses. It sends them nowhere.
func (e *exam) keyOffers() (offers []Finding) {
	for _, known := range config.KnownProviders() {
		if known.Local || known.Needs != "" || strings.TrimSpace(os.Getenv(known.KeyVar)) == "" || e.uses(known.Name) {
			continue
		}
		offers = append(offers, Finding{
			Level: Info, Topic: "offer", Text: known.KeyVar + " is set, and is not used",
			Fix: fmt.Sprintf("to let %s read pictures: lendeye provider add %[1]s --key-env %s", known.Name, known.KeyVar),
		})
	}
	return offers
}

// failureIn returns the provider's refusal in an error, or an empty one.
func failureIn(err error) lendeye.Failure {
	if f, ok := errors.AsType[*lendeye.Failure](err); ok {
		return *f
	}
	return lendeye.Failure{}
}
