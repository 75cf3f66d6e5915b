package lendeye

import (
	"encoding/json"
	"os"
	"time"

	"github.com/lendeye/lendeye/internal/config"
)

// InMemory is the Config.Store that is held in memory alone, until the engine is closed.
const InMemory = "memory"

// Config is every setting. Each field is a key of config.toml, in which BaseURL is base_url, and so
// on. A zero field is the default.
type Config struct {
	// DefaultProvider gets the requests that name no provider. It is implied
	// when exactly one provider is configured.
	DefaultProvider string
	// Store is where readings, originals and verdicts are kept: a valkey://,
	// valkeys://, redis:// or rediss:// URL, or [InMemory]. Empty means a SQLite file in
	// the state folder. Reconfigure does not change it.
	Store string
	// StoreSize caps the store. Zero means 1 GiB, or 256 MiB in memory.
	StoreSize Size
	// AccessTokens admit callers to the proxy, each to its own attachments.
	// Listening beyond loopback needs at least one.
	AccessTokens []string
	// AllowedOrigins are those of the web pages that may send model calls to the proxy,
	// such as "http://localhost:5173".
	AllowedOrigins []string
	// Canary allows the tiny requests that prove whether a model can see.
	// Nil means on.
	Canary *bool
	// AllowPrivateURLs lets attachments be fetched from loopback and private
	// addresses.
	AllowPrivateURLs bool
	// KeepOriginals stores each attachment, for a closer look
	// later. Nil means on.
	KeepOriginals *bool
	// OriginalsRetention is how long an original is kept. Zero means until the
	// store needs the room.
	OriginalsRetention Duration
	// Workspace is the folder that attachments' relative paths start from, and
	// that the MCP and JSON-RPC servers are confined to.
	Workspace string
	// WorkspaceRoots are further folders that may be read.
	WorkspaceRoots []string
	// Listen is the HOST:PORT of `lendeye serve`. Empty means 127.0.0.1:8787.
	Listen string
	// TLSCert is a PEM certificate file. With TLSKey, the proxy serves HTTPS.
	TLSCert string
	// TLSKey is the PEM file that holds the private key of TLSCert.
	TLSKey string
	// LogFormat is "text" or "json". Empty means text.
	LogFormat string
	// Providers are the services that requests and pictures may go to, by name.
	Providers map[string]Provider
	// Eyes says who reads attachments for a model that cannot take them.
	Eyes Eyes
}

// Size is a number of bytes. The file spells it "500MB" or "2GiB".
type Size int64

// Duration is a length of time. The file spells it "45s", "1h30m" or "30d".
type Duration time.Duration

// Abilities says what a model takes. A value beats every other source, and a
// model's beats its provider's. Nil leaves lendeye to find out.
type Abilities struct {
	// Vision says whether it takes pictures.
	Vision *bool
	// PDF says whether it takes PDF files as they are.
	PDF *bool
	// Audio says whether it takes sound.
	Audio *bool
	// Video says whether it takes video.
	Video *bool
	// ToolPictures says whether it takes pictures inside tool results.
	ToolPictures *bool
}

// Provider is one service that answers for models.
type Provider struct {
	// BaseURL is what a request's path is appended to. A provider with a
	// well-known name needs none.
	BaseURL string
	// Wire is the protocol of lendeye's own calls. Empty means the usual one for a
	// well-known provider, else Chat.
	Wire Wire
	// Wires are the protocols that it speaks. A request on Messages or Responses is translated
	// to Chat if its own is not among them. Nil leaves it to the table of well-known providers,
	// or else to be found out.
	Wires []Wire
	// APIKey is the provider's only key. With no key here, in APIKeys or in
	// Endpoints, the caller's key is passed on.
	APIKey string
	// APIKeys are several keys for one base URL. They take the place of APIKey.
	APIKeys []string
	// Endpoints are several accounts or addresses. They take the place of
	// APIKeys and APIKey.
	Endpoints []Endpoint
	// Strategy picks among endpoints: "sticky" (the default) takes the first
	// healthy one, and "round_robin" takes them in turn.
	Strategy string
	// Headers are sent with every request to this provider.
	Headers map[string]string
	// Abilities hold for each model that does not set its own.
	Abilities
	// Models holds settings by model name. A model needs no entry to be used.
	Models map[string]Model
	// Enrolled marks a well-known provider that was named but not configured.
	// It is never the implied default. The file cannot set it.
	Enrolled bool
}

// Endpoint is one account at one address.
type Endpoint struct {
	// Label names the endpoint in logs and listings. Empty means "endpoint-N",
	// by its place in the list.
	Label string
	// APIKey is never inherited. Empty means that the caller's is passed on.
	APIKey string
	// BaseURL is the provider's if empty.
	BaseURL string
	// Headers are the provider's if nil, and otherwise replace them all.
	Headers map[string]string
}

// Model holds the settings of one model at one provider.
type Model struct {
	// Abilities beat the provider's.
	Abilities
	// ContextWindow is in tokens. Zero leaves it to the endpoint or the catalog.
	ContextWindow int
	// Price is what the model costs. Nil leaves it to the endpoint or the catalog.
	Price *Price
	// Fallbacks are tried in order when every endpoint has failed, each as
	// PROVIDER/MODEL.
	Fallbacks []string
	// Body is a JSON object, merged key by key into each request for this model.
	Body json.RawMessage
}

// Price is in US dollars per million tokens.
type Price struct {
	// Input is the price of prompt tokens.
	Input float64
	// Output is the price of answer tokens.
	Output float64
}

// Eyes says who reads attachments for a model that cannot take them.
type Eyes struct {
	// Enabled set to false gives notes in place of readings. Nil means on.
	Enabled *bool
	// OCR allows local OCR when no model can look. Nil means on.
	OCR *bool
	// Models are the only models that may look, in order, each as
	// PROVIDER/MODEL. Nil lets lendeye choose among the providers it has. With an
	// empty list, or only "ocr", no model looks.
	Models []string
	// Deadline is how long one request waits for all of its readings. Zero
	// means 45 seconds.
	Deadline Duration
	// Transcriber turns sound into text, as PROVIDER/MODEL on an
	// OpenAI-compatible transcription endpoint. Without one, sound that the
	// model refuses gets a note.
	Transcriber string
	// DailyLimit is how many US dollars each owner's side calls may cost in a UTC day. Past it,
	// only local OCR and free models read. Nil means no limit, and zero no paid side call.
	DailyLimit *float64
}

// LoadConfig reads a settings file. An empty path means config.toml in the usual folder, which
// need not exist.
func LoadConfig(path string) (Config, error) {
	c, err := config.LoadOrDefault(path, os.Getenv)
	return config.Convert[Config](c), err
}
