// Package config holds lendeye's settings: their types, the file that they are
// loaded from and edited in, and the table of well-known providers.
package config

import (
	"encoding/json"
	"time"
)

// Config is every setting. Its zero value is the default for each of them.
type Config struct {
	// DefaultProvider gets the requests that name no provider. It is implied
	// when exactly one provider is configured.
	DefaultProvider string `toml:"default_provider"`
	// Store is where readings, originals and verdicts are kept: a valkey://,
	// valkeys://, redis:// or rediss:// URL. Empty means a SQLite file in the
	// state folder.
	Store string `toml:"store"`
	// StoreSize caps the store. Zero means 1 GiB.
	StoreSize Size `toml:"store_size"`
	// AccessTokens admit callers to the proxy, each to its own attachments.
	// Listening beyond loopback needs at least one.
	AccessTokens []string `toml:"access_tokens"`
	// Canary allows the tiny requests that prove whether a model can see.
	// Nil means on.
	Canary *bool `toml:"canary"`
	// AllowPrivateURLs lets attachments be fetched from loopback and private
	// addresses.
	AllowPrivateURLs bool `toml:"allow_private_urls"`
	// KeepOriginals stores each attachment that was read, for a closer look
	// later. Nil means on.
	KeepOriginals *bool `toml:"keep_originals"`
	// OriginalsRetention is how long an original is kept. Zero means until the
	// store needs the room.
	OriginalsRetention Duration `toml:"originals_retention"`
	// Workspace is the folder that attachments' relative paths start from, and
	// that the MCP and JSON-RPC servers are confined to.
	Workspace string `toml:"workspace"`
	// WorkspaceRoots are further folders that may be read.
	WorkspaceRoots []string `toml:"workspace_roots"`
	// Listen is the proxy's HOST:PORT. Empty means 127.0.0.1:8787.
	Listen string `toml:"listen"`
	// TLSCert is a PEM certificate file. With TLSKey, the proxy serves HTTPS.
	TLSCert string `toml:"tls_cert"`
	// TLSKey is the PEM file that holds the private key of TLSCert.
	TLSKey string `toml:"tls_key"`
	// LogFormat is "text" or "json". Empty means text.
	LogFormat string `toml:"log_format"`
	// Providers are the services that requests and pictures may go to, by name.
	Providers map[string]Provider `toml:"providers"`
	// Eyes says who reads attachments for a model that cannot take them.
	Eyes Eyes `toml:"eyes"`
}

// Size is a number of bytes. The file spells it "500MB" or "2GiB".
type Size int64

// Duration is a length of time. The file spells it "45s", "1h30m" or "30d".
type Duration time.Duration

// Abilities says what a model takes. A value beats every other source, and a
// model's beats its provider's. Nil leaves lendeye to find out.
type Abilities struct {
	// Vision says whether it takes pictures.
	Vision *bool `toml:"vision"`
	// PDF says whether it takes PDF files as they are.
	PDF *bool `toml:"pdf"`
	// Audio says whether it takes sound.
	Audio *bool `toml:"audio"`
	// ToolPictures says whether it takes pictures inside tool results.
	ToolPictures *bool `toml:"tool_pictures"`
}

// Provider is one service that answers for models. Read its keys through
// [Provider.Credentials], never from the fields.
type Provider struct {
	// BaseURL is what a request's path is appended to. A provider with a
	// well-known name needs none.
	BaseURL string `toml:"base_url"`
	// Wire is the protocol of lendeye's own calls: "chat", "messages",
	// "responses", "gemini" or "ollama". Empty means the usual one for a
	// well-known provider, else "chat".
	Wire string `toml:"wire"`
	// APIKey is the provider's only key. With no key here, in APIKeys or in
	// Endpoints, the caller's key is passed on.
	APIKey string `toml:"api_key"`
	// APIKeys are several keys for one base URL. They take the place of APIKey.
	APIKeys []string `toml:"api_keys"`
	// Endpoints are several accounts or addresses. They take the place of
	// APIKeys and APIKey.
	Endpoints []Endpoint `toml:"endpoints"`
	// Strategy picks among endpoints: "sticky" (the default) takes the first
	// healthy one, and "round_robin" takes them in turn.
	Strategy string `toml:"strategy"`
	// Headers are sent with every request to this provider.
	Headers map[string]string `toml:"headers"`
	// Abilities hold for each model that does not set its own.
	Abilities
	// Models holds settings by model name. A model needs no entry to be used.
	Models map[string]Model `toml:"models"`
	// Enrolled marks a well-known provider that was named but not configured.
	// It is never the implied default. The file cannot set it.
	Enrolled bool `toml:"-"`
}

// Endpoint is one account at one address.
type Endpoint struct {
	// Label names the endpoint in logs and listings. Empty means "endpoint-N",
	// by its place in the list.
	Label string `toml:"label"`
	// APIKey is never inherited. Empty means that the caller's is passed on.
	APIKey string `toml:"api_key"`
	// BaseURL is the provider's if empty.
	BaseURL string `toml:"base_url"`
	// Headers are the provider's if nil, and otherwise replace them all.
	Headers map[string]string `toml:"headers"`
}

// Model holds the settings of one model at one provider.
type Model struct {
	// Abilities beat the provider's.
	Abilities
	// ContextWindow is in tokens. Zero leaves it to the endpoint or the catalog.
	ContextWindow int `toml:"context_window"`
	// Price is what the model costs. Nil leaves it to the endpoint or the catalog.
	Price *Price `toml:"price"`
	// Fallbacks are tried in order when every endpoint has failed, each as
	// PROVIDER/MODEL.
	Fallbacks []string `toml:"fallbacks"`
	// Body is a JSON object, merged key by key into each request for this model.
	Body json.RawMessage `toml:"body"`
}

// Price is in US dollars per million tokens.
type Price struct {
	// Input is the price of prompt tokens.
	Input float64 `toml:"input"`
	// Output is the price of answer tokens.
	Output float64 `toml:"output"`
}

// Eyes says who reads attachments for a model that cannot take them.
type Eyes struct {
	// Enabled set to false gives notes in place of readings. Nil means on.
	Enabled *bool `toml:"enabled"`
	// OCR allows Tesseract when no model can look. Nil means on.
	OCR *bool `toml:"ocr"`
	// Models are the only models that may look, in order, each as
	// PROVIDER/MODEL. Nil lets lendeye choose among the providers it has. With an
	// empty list, or only "ocr", no model looks.
	Models []string `toml:"models"`
	// Deadline is how long one request waits for all of its readings. Zero
	// means 45 seconds.
	Deadline Duration `toml:"deadline"`
	// Transcriber turns sound into text, as PROVIDER/MODEL on an
	// OpenAI-compatible transcription endpoint. Empty gives sound a note.
	Transcriber string `toml:"transcriber"`
}

// LocalReader may stand in Eyes.Models for local OCR, which always comes last.
const LocalReader = "ocr"

// Chosen reports whether the choice of models is left to lendeye.
func (e Eyes) Chosen() bool { return e.Models == nil }

// On reads a switch that is on unless it was set to false.
func On(setting *bool) bool { return setting == nil || *setting }
