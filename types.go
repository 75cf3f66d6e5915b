package lendeye

import (
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/wire"
)

// The settings. Each field is a key of config.toml, as docs/configuration.md
// describes: base_url is BaseURL, and so on. A zero field is the default.
type (
	// Config is every setting: Providers, Eyes, Store and the rest.
	Config = config.Config
	// Provider is one service: BaseURL, Wire, APIKey or Endpoints, and Models.
	Provider = config.Provider
	// Endpoint is one account of a provider: Label, APIKey, BaseURL and Headers.
	Endpoint = config.Endpoint
	// Model holds one model's Abilities, ContextWindow, Price, Fallbacks and Body.
	Model = config.Model
	// Abilities overrule what lendeye would find out: Vision, PDF, Audio, ToolPictures.
	Abilities = config.Abilities
	// Price is Input and Output, in US dollars per million tokens.
	Price = config.Price
	// Eyes says who reads for a blind model: Models, OCR, Deadline and Transcriber.
	Eyes = config.Eyes
	// Duration converts from [time.Duration].
	Duration = config.Duration
	// Size is a number of bytes.
	Size = config.Size
)

// What happened. docs/library.md lists the fields.
type (
	// A Report says which target answered a request, with what Repairs, and holds
	// an Outcome for each of its Attachments.
	Report = deliver.Report
	// An Outcome gives an attachment's ID, its Fate, the Reason for that, and what
	// the model was Told.
	Outcome = deliver.Outcome
	// A Fate is Inlined, Described or Noted.
	Fate = deliver.Fate
	// A SideCall is a canary or a reading: its Purpose, Model, Usage, Cost and Err.
	SideCall = sight.SideCall
	// Usage counts tokens: Input, of which some were Cached, and Output.
	Usage = wire.Usage
	// A Failure is a provider's error, with its Status, Class and Message.
	Failure = fleet.Failure
)

// The three fates.
const (
	// Inlined means that the model got the bytes, changed only if they broke a limit.
	Inlined = deliver.Inlined
	// Described means that it got a reading.
	Described = deliver.Described
	// Noted means that it got a note of what was attached and why it is missing.
	Noted = deliver.Noted
)

// A Verdict says whether a target can see.
type Verdict = sight.Verdict

// The verdicts.
const (
	Sees    = sight.Sees
	Blind   = sight.Blind
	Unknown = sight.Unknown
	// Unreliable is a gateway that drops some pictures. It gets each with its reading.
	Unreliable = sight.Unreliable
)

// A Source says who gave a verdict: "setting", "proof" (the canary), "endpoint",
// "catalog" or "none".
type Source = sight.Source

// A Wire is a provider's protocol.
type Wire = wire.Name

// The wires.
const (
	Chat      = wire.Chat      // OpenAI Chat Completions
	Responses = wire.Responses // OpenAI Responses
	Messages  = wire.Messages  // Anthropic Messages
	Gemini    = wire.Gemini    // Gemini generateContent
	Ollama    = wire.Ollama    // Ollama's own API
)
