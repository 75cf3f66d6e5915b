// Package doctor checks a set-up from end to end, and gives the fix for each fault.
package doctor

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
)

// staleCatalog is the age at which a catalog has probably missed new models.
const staleCatalog = 14 * 24 * time.Hour

// A Level says how much a finding matters.
type Level string

// The levels. Only a Fault needs fixing.
const (
	OK      Level = "ok"
	Info    Level = "info"
	Warning Level = "warning"
	Fault   Level = "fault"
)

// A Finding is the result of one check. It holds no key.
type Finding struct {
	Level Level  `json:"level"`
	Topic string `json:"topic"`
	Text  string `json:"text"`
	// Fix says what to do about it.
	Fix string `json:"fix,omitzero"`
	// Seconds and Cost, in US dollars, are those of a reading. Cost is nil if unknown.
	Seconds float64  `json:"seconds,omitzero"`
	Cost    *float64 `json:"cost,omitzero"`
}

// A Setup is what is to be checked.
type Setup struct {
	// File is where the Settings came from, and need not exist. Invalid is why they
	// could not be loaded.
	File     string
	Settings config.Config
	Invalid  error
	// Upstream is where a client's requests go, if it has a BaseURL.
	Upstream lendeye.Ref
	// Runtimes gives the base URLs at which to look for local runtimes, by their
	// well-known names.
	Runtimes map[string]string
}

// An exam is one run of the checks.
type exam struct {
	Setup
	engine   *lendeye.Engine
	admin    lendeye.Admin
	findings []Finding
	// unreachable holds the providers of which no endpoint answered.
	unreachable sync.Map
}

// Examine runs every check. Each eye reads one small picture, which may cost money.
func Examine(ctx context.Context, s Setup) ([]Finding, error) {
	e := &exam{Setup: s}
	if e.Invalid == nil {
		transport := dialler{&http.Transport{Proxy: http.ProxyFromEnvironment}}
		e.engine, e.Invalid = lendeye.New(lendeye.Options{Config: config.Convert[lendeye.Config](s.Settings), Transport: transport})
	}
	e.checkSettings()
	if e.Invalid != nil {
		return e.findings, nil
	}
	defer e.engine.Close()
	e.admin = e.engine.Admin()
	e.checkStore(ctx)
	e.checkOCR(ctx)
	e.checkPrograms()
	e.checkCatalog()
	for _, fault := range e.admin.CheckFallbacks() {
		e.add(Fault, "fallback", fault.Error(), "name another model in `fallbacks`, or correct its provider's `wires` or key")
	}
	offers, err := e.checkEndpoints(ctx)
	if err == nil {
		err = e.checkEyes(ctx)
	}
	if err != nil {
		return nil, err
	}
	e.checkSpending(ctx)
	return slices.Concat(e.findings, offers, e.keyOffers()), ctx.Err()
}

func (e *exam) add(level Level, topic, text, fix string) {
	e.findings = append(e.findings, Finding{Level: level, Topic: topic, Text: text, Fix: fix})
}

// explain returns an error's text without any secret that it may repeat.
func (e *exam) explain(err error) string {
	all := config.Config{Providers: map[string]config.Provider{"": {BaseURL: e.Upstream.BaseURL, APIKey: e.Upstream.Key}}}
	text := err.Error()
	for _, secret := range slices.Concat(e.Settings.Secrets(), all.Secrets()) {
		if len(secret) >= 8 { // a shorter one, such as a header's "1", would match by chance
			text = strings.ReplaceAll(text, secret, "REDACTED")
		}
	}
	return text
}

func (e *exam) checkSettings() {
	if e.Invalid != nil {
		for problem := range strings.SplitSeq(e.explain(e.Invalid), "\n") {
			e.add(Fault, "settings", problem, "")
		}
		e.findings[len(e.findings)-1].Fix = "fix that and run `lendeye doctor` again: the other checks depend on the settings"
	} else if _, err := os.Stat(e.File); err != nil {
		e.add(OK, "settings", "the defaults, since there is no "+e.File, "")
	} else {
		e.add(OK, "settings", e.File, "")
	}
}

func (e *exam) checkStore(ctx context.Context) {
	status := e.admin.Store(ctx)
	where := status.Backend + " at " + status.Location
	if status.Err == nil {
		e.add(OK, "store", where, "")
		return
	}
	fix := "make its folder writable, or set LENDEYE_HOME to one that is"
	if e.Settings.Store != "" {
		fix = "start the server, or correct `store` in the settings"
	}
	e.add(Fault, "store", where+": "+e.explain(status.Err), fix+"; until then readings last only as long as the process")
}

func (e *exam) checkCatalog() {
	switch updated := e.admin.CatalogUpdated(); {
	case updated.IsZero():
		e.add(Info, "catalog", "the built-in table; a fresh one is downloaded while lendeye serves, unless LENDEYE_OFFLINE is set", "")
	case time.Since(updated) > staleCatalog:
		e.add(Warning, "catalog", "downloaded "+humanize.Time(updated), "let lendeye reach models.dev while it serves, and unset LENDEYE_OFFLINE")
	default:
		e.add(OK, "catalog", "downloaded "+humanize.Time(updated), "")
	}
}
