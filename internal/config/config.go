// Package config holds lendeye's settings: their types, the file that they are
// loaded from and edited in, and the table of well-known providers.
package config

import (
	"encoding/json"
	"time"
)

// Config is every setting. It and the types below have twins in the root package, which
// explain the fields.
type Config struct {
	DefaultProvider    string              `toml:"default_provider"`
	Store              string              `toml:"store"`
	StoreSize          Size                `toml:"store_size"`
	AccessTokens       []string            `toml:"access_tokens"`
	AllowedOrigins     []string            `toml:"allowed_origins"`
	Canary             *bool               `toml:"canary"`
	AllowPrivateURLs   bool                `toml:"allow_private_urls"`
	KeepOriginals      *bool               `toml:"keep_originals"`
	OriginalsRetention Duration            `toml:"originals_retention"`
	Workspace          string              `toml:"workspace"`
	WorkspaceRoots     []string            `toml:"workspace_roots"`
	Listen             string              `toml:"listen"`
	TLSCert            string              `toml:"tls_cert"`
	TLSKey             string              `toml:"tls_key"`
	LogFormat          string              `toml:"log_format"`
	Providers          map[string]Provider `toml:"providers"`
	Eyes               Eyes                `toml:"eyes"`
}

// Size is a number of bytes. The file spells it "500MB" or "2GiB".
type Size int64

// Duration is a length of time. The file spells it "45s", "1h30m" or "30d".
type Duration time.Duration

// Abilities says what a model takes. A value beats every other source, and a
// model's beats its provider's. Nil leaves lendeye to find out.
type Abilities struct {
	Vision       *bool `toml:"vision"`
	PDF          *bool `toml:"pdf"`
	Audio        *bool `toml:"audio"`
	Video        *bool `toml:"video"`
	ToolPictures *bool `toml:"tool_pictures"`
}

// Provider is one service that answers for models. Read its keys through
// [Provider.Credentials], never from the fields.
type Provider struct {
	BaseURL   string            `toml:"base_url"`
	Wire      string            `toml:"wire"`
	Wires     []string          `toml:"wires"`
	APIKey    string            `toml:"api_key"`
	APIKeys   []string          `toml:"api_keys"`
	Endpoints []Endpoint        `toml:"endpoints"`
	Strategy  string            `toml:"strategy"`
	Headers   map[string]string `toml:"headers"`
	Abilities
	Models   map[string]Model `toml:"models"`
	Enrolled bool             `toml:"-"`
}

// Endpoint is one account at one address.
type Endpoint struct {
	Label   string            `toml:"label"`
	APIKey  string            `toml:"api_key"`
	BaseURL string            `toml:"base_url"`
	Headers map[string]string `toml:"headers"`
}

// Model holds the settings of one model at one provider.
type Model struct {
	Abilities
	ContextWindow int             `toml:"context_window"`
	Price         *Price          `toml:"price"`
	Fallbacks     []string        `toml:"fallbacks"`
	Body          json.RawMessage `toml:"body"`
}

// Price is in US dollars per million tokens.
type Price struct {
	Input  float64 `toml:"input"`
	Output float64 `toml:"output"`
}

// Eyes says who reads attachments for a model that cannot take them.
type Eyes struct {
	Enabled     *bool    `toml:"enabled"`
	OCR         *bool    `toml:"ocr"`
	Models      []string `toml:"models"`
	Deadline    Duration `toml:"deadline"`
	Transcriber string   `toml:"transcriber"`
	DailyLimit  *float64 `toml:"daily_limit"`
}

// LocalReader may stand in Eyes.Models for local OCR, which always comes last.
const LocalReader = "ocr"

// Upstream may stand in Eyes.Models for the provider of the request that needs eyes, with its key.
const Upstream = "upstream"

// AtUpstream returns the model of a reference to [Upstream], unless a provider has that name.
func (c Config) AtUpstream(ref string) (model string, ok bool) {
	provider, model, _ := SplitRef(ref)
	_, configured := c.Providers[provider]
	return model, provider == Upstream && !configured
}

// Chosen reports whether the choice of models is left to lendeye.
func (e Eyes) Chosen() bool { return e.Models == nil }

// On reads a switch that is on unless it was set to false.
func On(setting *bool) bool { return setting == nil || *setting }
