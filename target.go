package lendeye

import (
	"cmp"
	"os"
	"slices"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// A Wire is a provider's protocol.
type Wire string

// The wires.
const (
	Chat      Wire = "chat"      // OpenAI Chat Completions
	Responses Wire = "responses" // OpenAI Responses
	Messages  Wire = "messages"  // Anthropic Messages
	Gemini    Wire = "gemini"    // Gemini generateContent
	Ollama    Wire = "ollama"    // Ollama's own API
)

// A Verdict says whether a target can see.
type Verdict string

// The verdicts.
const (
	Sees    Verdict = "sees"
	Blind   Verdict = "blind"
	Unknown Verdict = "unknown"
	// Unreliable is a gateway that drops some pictures. It gets each with its reading.
	Unreliable Verdict = "unreliable"
)

// A Source says who gave a verdict.
type Source string

// The sources, strongest first.
const (
	FromSetting  Source = "setting"
	FromProof    Source = "proof" // the canary
	FromEndpoint Source = "endpoint"
	FromCatalog  Source = "catalog"
	FromNowhere  Source = "none"
)

// A Ref names a target.
type Ref struct {
	// Model is PROVIDER/MODEL, for a configured or well-known provider. With a
	// BaseURL it is the model's name alone.
	Model string
	// BaseURL and Key are as an SDK was given them.
	BaseURL, Key string
	// Wire is the provider's own if empty, and Chat for a BaseURL.
	Wire Wire
}

// A Target is what is known of one model at one provider.
type Target struct {
	Provider string  `json:"provider"`
	Model    string  `json:"model"`
	URL      string  `json:"url"`
	Wire     Wire    `json:"wire"`
	Verdict  Verdict `json:"verdict"`
	Source   Source  `json:"source"`
	// Window is the context window in tokens. It and Price are nil if unknown.
	Window *int   `json:"context_window"`
	Price  *Price `json:"price"`
	// MaxOutput is the longest answer in tokens, or zero if unknown.
	MaxOutput int `json:"max_output,omitzero"`
	// Eye is who would read a picture for it now: PROVIDER/MODEL, local OCR's engine, or
	// empty if nobody. Only [Engine.Target] sets it.
	Eye string `json:"eye,omitzero"`
}

// OCR stands for local OCR where an eye is asked for.
const OCR = config.LocalReader

// Target returns a target's verdict and the eye that would read for it. It calls
// neither a provider nor the store, and so says only what is known already.
func (e *Engine) Target(ref Ref) (Target, error) {
	targets, err := e.resolve(ref)
	if err != nil {
		return Target{}, err
	}
	target := e.target(targets[0])
	target.Eye = e.readings.NextReader(reading.Job{Registry: targets[0].Registry(), Origin: &targets[0]})
	return target, nil
}

func (e *Engine) target(t upstream.Target) Target {
	p := e.profiles.Profile(t)
	target := subjectTarget(sight.SubjectOf(t), p.Verdict, p.Source)
	target.MaxOutput = p.MaxOutput
	if p.Window > 0 {
		target.Window = &p.Window
	}
	if p.Price != nil {
		target.Price = &Price{Input: p.Price.Input, Output: p.Price.Output}
	}
	return target
}

func subjectTarget(s sight.Subject, v sight.Verdict, source sight.Source) Target {
	return Target{Provider: s.Provider, Model: s.Model, URL: s.URL, Wire: Wire(s.Wire), Verdict: Verdict(v), Source: Source(source)}
}

// resolve returns the targets of a reference. Naming a well-known provider enrols it for this call.
func (e *Engine) resolve(ref Ref) (_ upstream.Targets, err error) {
	defer func() { err = asInvalid(err) }()
	w, err := ref.Wire.name()
	if err != nil {
		return nil, err
	}
	if ref.BaseURL != "" {
		return e.current.Load().registry.At(ref.BaseURL, ref.Key, cmp.Or(w, wire.Chat), ref.Model)
	}
	name, model, err := config.SplitRef(ref.Model)
	if err != nil {
		return nil, err
	}
	p, err := e.provider(name)
	if err != nil {
		return nil, err
	}
	return p.On(cmp.Or(w, p.Wire()), model), nil
}

func (w Wire) name() (wire.Name, error) {
	if w != "" && !slices.Contains(wire.Names(), wire.Name(w)) {
		return "", invalid("%q is not a wire: use one of %v", w, wire.Names())
	}
	return wire.Name(w), nil
}

func (e *Engine) provider(name string) (*upstream.Provider, error) {
	f := e.current.Load().registry
	if p, err := f.Provider(name); err == nil {
		return p, nil
	}
	settings, err := f.Settings.Enrol(name, os.Getenv)
	if err != nil {
		return nil, err
	}
	f, err = f.With(settings)
	if err != nil {
		return nil, err
	}
	return f.Provider(name)
}
