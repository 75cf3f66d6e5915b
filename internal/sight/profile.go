package sight

import (
	"cmp"
	"slices"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// A Verdict says whether a target can see.
type Verdict string

// The verdicts. Unknown is never stored.
const (
	Unknown Verdict = "unknown"
	Sees    Verdict = "sees"
	Blind   Verdict = "blind"
	// Unreliable is a target that drops some pictures and sees others.
	Unreliable Verdict = "unreliable"
)

// MayDrop reports whether a picture that is sent may not reach the model.
func (v Verdict) MayDrop() bool { return v == Unknown || v == Unreliable }

// A Source says who gave a verdict.
type Source string

// The sources, strongest first.
const (
	FromSetting  Source = "setting"
	FromProof    Source = "proof"
	FromEndpoint Source = "endpoint"
	FromCatalog  Source = "catalog"
	FromNowhere  Source = "none"
)

// FallbackWindow is the context window, in tokens, that budgets assume when
// the real one is unknown.
const FallbackWindow = 65536

// A Profile is all that is known of what a target takes.
type Profile struct {
	Verdict Verdict
	Source  Source
	// PDF, Audio and Video say whether it takes such files as they are.
	PDF, Audio, Video catalog.Answer
	// ToolPictures says whether pictures may stay inside tool results.
	ToolPictures bool
	Limits       catalog.Limits
	// Window is the context window and MaxOutput the longest answer, in tokens. Zero is unknown.
	Window, MaxOutput int
	// Price is nil if unknown.
	Price *catalog.Price
	// Lessons are what earlier repairs taught. The fields above leave them out.
	Lessons Lessons
}

// EffectiveLimits returns the limits with those that were learned.
func (p Profile) EffectiveLimits() catalog.Limits { return p.Limits.Tighten(p.Lessons.Limits) }

// Certain reports whether the verdict is the user's or the canary's.
func (p Profile) Certain() bool { return p.Source == FromSetting || p.Source == FromProof }

// Cost returns the price of some usage in US dollars, or nil if it is unknown.
func (p Profile) Cost(u wire.Usage) *float64 {
	if p.Price == nil || u.Input+u.Output == 0 {
		return nil
	}
	return new(dollars(*p.Price, u))
}

// Profile returns what is known of a target now.
func (ps *Profiles) Profile(t upstream.Target) Profile {
	id := t.ID()
	known := ps.listing(t)
	listed, _ := known.Model(t.Model)
	row, _ := ps.row(t)
	proof, _ := ps.proofs.get(id)
	model, provider, vendor := t.Settings(), t.Provider.Settings, t.Endpoint.Known
	setting := func(of func(config.Abilities) *bool) catalog.Answer {
		return answerOf(cmp.Or(of(model.Abilities), of(provider.Abilities)))
	}

	p := Profile{
		Window:    cmp.Or(model.ContextWindow, listed.Window, row.Window),
		MaxOutput: cmp.Or(listed.MaxOutput, row.MaxOutput),
		Price:     cmp.Or(priceOf(model.Price), listed.Price, row.Price),
	}
	p.Lessons, _ = ps.lessons.get(id)
	p.Verdict, p.Source = firstAnswer(
		opinion{FromSetting, setting(func(a config.Abilities) *bool { return a.Vision })},
		opinion{FromProof, proof.answer()},
		opinion{FromEndpoint, listed.Pictures},
		opinion{FromCatalog, row.Pictures},
	)
	if p.Source == FromProof {
		p.Verdict = proof.Verdict
	}
	p.Limits = catalog.LimitsOf(cmp.Or(vendor.Name, known.Runtime), catalog.Model{ID: t.Model, Window: p.Window, Limits: listed.Limits})

	// The wires' own vendors take PDFs wherever they take pictures, and a blind
	// model takes none, whatever its catalog row says.
	var byVendor, byBlindness catalog.Answer
	native := ownVendor(t)
	if native && p.Verdict == Sees {
		byVendor = catalog.Yes
	}
	if p.Verdict == Blind {
		byBlindness = catalog.No
	}
	p.PDF = cmp.Or(carries(t.Wire, wire.Document), setting(func(a config.Abilities) *bool { return a.PDF }),
		byBlindness, listed.PDF, row.PDF, byVendor)
	p.Audio = cmp.Or(carries(t.Wire, wire.Audio), setting(func(a config.Abilities) *bool { return a.Audio }),
		listed.Audio, row.Audio, byBlindness)
	byModel := cmp.Or(listed.Video, row.Video)
	if byModel == catalog.Yes && t.Wire.Traits().VideoIsExtension { // it says nothing of this wire
		byModel = catalog.Unknown
	}
	p.Video = cmp.Or(carries(t.Wire, wire.Video), setting(func(a config.Abilities) *bool { return a.Video }), byBlindness, byModel)
	if t.Wire.Traits().VendorRecordings {
		p.Audio, p.Video = cmp.Or(p.Audio, byVendor), cmp.Or(p.Video, byVendor)
	}
	p.ToolPictures = cmp.Or(setting(func(a config.Abilities) *bool { return a.ToolPictures }),
		answerOf(new(native && t.Wire.Traits().VendorToolPictures))) == catalog.Yes
	return p
}

// Local reports whether the target's model runs on a local runtime, which does
// one thing at a time and may take long to start.
func (ps *Profiles) Local(t upstream.Target) bool {
	known := ps.listing(t)
	listed, _ := known.Model(t.Model)
	return (t.Endpoint.Known.Local || known.Runtime != "") && !listed.Cloud
}

// row returns the catalog's row for the target. A name that an operator chose
// means nothing in a vendor's catalog, so only the target's address leads there.
func (ps *Profiles) row(t upstream.Target) (catalog.Model, bool) {
	if provider, ok := ps.catalogProvider(t); ok {
		return ps.Catalog.Model(provider, t.Model)
	}
	return catalog.Model{}, false
}

func (ps *Profiles) catalogProvider(t upstream.Target) (string, bool) {
	if t.Endpoint.Known.OwnNames {
		return "", false
	}
	return ps.Catalog.Provider(t.Root())
}

// ownVendor reports whether the endpoint belongs to the vendor of its wire.
func ownVendor(t upstream.Target) bool {
	return t.Endpoint.Official && slices.Contains(t.Wire.Traits().Vendors, t.Endpoint.Known.Name)
}

type opinion struct {
	source Source
	sees   catalog.Answer
}

func firstAnswer(opinions ...opinion) (Verdict, Source) {
	for _, o := range opinions {
		switch o.sees {
		case catalog.Yes:
			return Sees, o.source
		case catalog.No:
			return Blind, o.source
		}
	}
	return Unknown, FromNowhere
}

// carries is No for a kind of part that the wire lacks, and no answer otherwise.
func carries(w wire.Name, kind wire.Kind) catalog.Answer {
	if w.Takes(kind) {
		return catalog.Unknown
	}
	return catalog.No
}

func answerOf(setting *bool) catalog.Answer {
	switch {
	case setting == nil:
		return catalog.Unknown
	case *setting:
		return catalog.Yes
	}
	return catalog.No
}

func priceOf(setting *config.Price) *catalog.Price {
	if setting == nil {
		return nil
	}
	return &catalog.Price{Input: setting.Input, Output: setting.Output}
}
