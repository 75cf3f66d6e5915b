package config_test

import (
	"path/filepath"
	"runtime"
	"testing"

	"github.com/lendeye/lendeye/internal/config"
)

type (
	providers = map[string]config.Provider
	headers   = map[string]string
)

func TestResolveLeavesItsInputAloneAndIsIdempotent(t *testing.T) {
	input := func() config.Config {
		return config.Config{
			Canary: new(true), AccessTokens: []string{" t "}, WorkspaceRoots: []string{"~"},
			Eyes: config.Eyes{Models: []string{"ollama/m"}},
			Providers: providers{"deepseek": {
				Endpoints: []config.Endpoint{{APIKey: " k ", Headers: headers{"A": " b "}}},
				Models:    map[string]config.Model{"m": {Price: &config.Price{Input: 1}, Body: []byte("{}"), Abilities: config.Abilities{PDF: new(true)}}},
			}},
		}
	}
	c := input()
	once, err := c.Resolve(env("HOME", "/home"))
	must(t, err)
	twice, err := once.Resolve(env())
	must(t, err)
	same(t, twice, once)
	same(t, once.DefaultProvider, "deepseek")

	m := once.Providers["deepseek"].Models["m"]
	*once.Canary, once.Eyes.Models[0], m.Price.Input, m.Body[0], *m.PDF = false, "", 2, '[', false
	same(t, c, input())
}

func TestResolveChecksAConfigMadeInCode(t *testing.T) {
	c := config.Config{LogFormat: "xml", Providers: providers{"openai": {Models: map[string]config.Model{"gpt-4.1": {Body: []byte("[]")}}}}}
	_, err := c.Resolve(env())
	says(t, err, "log_format: unknown value; use one of text, json\n"+`providers.openai.models."gpt-4.1".body: must be a JSON object`)
}

func TestOnlyNamingAProviderTakesItsKeyFromTheEnvironment(t *testing.T) {
	getenv := env("DEEPSEEK_API_KEY", "d", "OPENAI_API_KEY", "o", "GROQ_API_KEY", "g")
	c, err := config.Config{Providers: providers{"deepseek": {}}, Eyes: config.Eyes{Models: []string{"deepseek/m"}}}.Resolve(getenv)
	must(t, err)
	more, err := c.Enrol("openai", getenv)
	must(t, err)
	deepseek := config.Provider{BaseURL: "https://api.deepseek.com/v1", Wire: "chat"}
	same(t, c.Providers, providers{"deepseek": deepseek})
	same(t, more.Providers, providers{"deepseek": deepseek, "openai": {BaseURL: "https://api.openai.com/v1", Wire: "chat", APIKey: "o", Enrolled: true}})

	c, err = config.Config{Eyes: config.Eyes{Transcriber: "groq/whisper"}}.Resolve(getenv)
	must(t, err)
	c, err = c.Resolve(getenv)
	must(t, err)
	same(t, c.DefaultProvider, "")
}

func TestTheWireFollowsTheBaseURLAndTheBaseURLTheWire(t *testing.T) {
	for _, tt := range []struct{ name, url, wire string }{
		{"main", "https://example.com/v1", "chat"},
		{"main", "https://api.anthropic.com", "messages"},
		{"main", "https://api.deepseek.com", "chat"},
		{"main", "https://api.deepseek.com/anthropic/", "messages"},
		{"main", "https://generativelanguage.googleapis.com", "gemini"},
		{"main", "https://generativelanguage.googleapis.com/v1beta/openai/", "chat"},
		{"main", "https://chatgpt.com/backend-api/codex", "responses"},
		{"main", "http://localhost:11434", "ollama"},
		{"main", "http://localhost:11434/v1", "chat"},
		{"ollama", "http://gpu:11434", "ollama"},
		{"anthropic", "https://relay.example.com", "messages"},
	} {
		c, err := config.Config{Providers: providers{tt.name: {Endpoints: []config.Endpoint{{BaseURL: tt.url}}}}}.Resolve(env())
		if got := c.Providers[tt.name].Wire; got != tt.wire {
			t.Errorf("%s at %s speaks %q (%v), want %q", tt.name, tt.url, got, err, tt.wire)
		}
	}
	c, err := config.Config{Providers: providers{"zai": {Wire: "messages"}}}.Resolve(env())
	must(t, err)
	same(t, c.Providers["zai"].BaseURL, "https://api.z.ai/api/anthropic/v1")
}

func TestAWellKnownProviderIsToldByItsHostAlone(t *testing.T) {
	hosts := map[string]string{
		"https://API.OpenAI.com.:443/v1": "openai", "https://chatgpt.com/backend-api": "openai", "https://team.openai.azure.com": "azure",
		"https://us-east5-aiplatform.googleapis.com": "vertex", "https://bedrock-runtime.eu-west-1.amazonaws.com": "bedrock",
		"https://api.business.githubcopilot.com": "copilot", "http://[::1]:11434": "ollama", "http://localhost:1234/v1": "lmstudio",
		"https://api.openai.com.example.com": "", "https://api.openai.com@example.com": "", "https://example.com/api.openai.com": "",
		"http://example.com:11434": "", "http://127.0.0.1:8080": "", "http://localhost": "", "": "",
	}
	for _, known := range config.KnownProviders() {
		for _, url := range known.URLs {
			if !known.Local {
				hosts[url] = known.Name
			}
		}
		if known.Needs == "" && (known.BaseURL == "" || known.KeyVar == "" && !known.Local) {
			t.Errorf("%s cannot be enrolled, and does not say what it needs", known.Name)
		}
	}
	for url, want := range hosts {
		if got, ok := config.KnownByURL(url); got.Name != want || ok != (want != "") {
			t.Errorf("%q is %q, want %q", url, got.Name, want)
		}
	}
}

func TestCredentialsComeFromOneSourceAndInheritAllButKeys(t *testing.T) {
	at := func(label, key, url string, h headers) config.Endpoint {
		return config.Endpoint{Label: label, APIKey: key, BaseURL: url, Headers: h}
	}
	own, shared := headers{"B": "2"}, headers{"A": "1"}
	p := config.Provider{BaseURL: "u", Headers: shared, APIKey: "flat", APIKeys: []string{"k1", "k2"},
		Endpoints: []config.Endpoint{{Label: "a", APIKey: "e", Headers: own}, {BaseURL: "v"}}}
	same(t, p.Credentials(), []config.Endpoint{at("a", "e", "u", own), at("endpoint-2", "", "v", shared)})
	p.Endpoints = nil
	same(t, p.Credentials(), []config.Endpoint{at("key-1", "k1", "u", shared), at("key-2", "k2", "u", shared)})
	p.APIKeys = nil
	same(t, p.Credentials(), []config.Endpoint{at("default", "flat", "u", shared)})
	same(t, config.Provider{}.Credentials(), []config.Endpoint{{Label: "default"}})
}

func TestRedactionHidesEverySecretAndChangesNothing(t *testing.T) {
	e := config.Endpoint{Label: "a", APIKey: "k", BaseURL: "https://me:pw@h/v1?key=k", Headers: headers{"A": "1"}}
	same(t, e.Redacted(), config.Endpoint{Label: "a", APIKey: "REDACTED", BaseURL: "https://me:REDACTED@h/v1?key=REDACTED", Headers: headers{"A": "REDACTED"}})
	same(t, e.Headers["A"], "1")
	same(t, config.Endpoint{}.Redacted(), config.Endpoint{})
	for raw, want := range map[string]string{
		"https://h/v1": "https://h/v1", "redis://token@h": "redis://REDACTED@h", "https://h?token&b=1#frag": "https://h?REDACTED&b=REDACTED",
		"redis://:p/w@h": "REDACTED", "redis://:12/34@h": "REDACTED", "redis://:12#34@h": "REDACTED", "me:pw@h": "REDACTED",
	} {
		same(t, config.RedactURL(raw), want)
	}
}

func TestSecretsAreListedLongestFirst(t *testing.T) {
	c := config.Config{Store: "redis://:p%40ss@h", AccessTokens: []string{"token"}, Providers: providers{"a": {
		APIKey: "unused-key", APIKeys: []string{"k", "k"}, BaseURL: "https://h?api-version=1&key=in-query",
		Endpoints: []config.Endpoint{{APIKey: "ke", Headers: headers{"Authorization": "Bearer abc"}}},
	}}}
	same(t, c.Secrets(), []string{"Bearer abc", "unused-key", "in-query", "p%40ss", "token", "p@ss", "abc", "ke", "k"})
}

func TestAReferenceSplitsAtItsFirstSlash(t *testing.T) {
	provider, model, err := config.SplitRef("openrouter/qwen/qwen3:free")
	must(t, err)
	same(t, []string{provider, model}, []string{"openrouter", "qwen/qwen3:free"})
	for _, ref := range []string{"", "model", "/model", "provider/"} {
		_, _, err := config.SplitRef(ref)
		says(t, err, "is not PROVIDER/MODEL")
	}
}

func TestFoldersAreThePlatformsUnlessOneHomeIsSet(t *testing.T) {
	home := t.TempDir()
	dirs, err := config.FindDirs(env("LENDEYE_HOME", home, "HOME", "/other"))
	must(t, err)
	same(t, []string{dirs.File(), dirs.State, dirs.Cache}, []string{filepath.Join(home, "config.toml"), home, filepath.Join(home, "cache")})
	_, err = config.FindDirs(env())
	says(t, err, "set LENDEYE_HOME")
	if runtime.GOOS == "linux" {
		dirs, err = config.FindDirs(env("HOME", "/h", "XDG_STATE_HOME", "/s", "XDG_CACHE_HOME", "relative"))
		must(t, err)
		same(t, dirs, config.Dirs{Config: "/h/.config/lendeye", State: "/s/lendeye", Cache: "/h/.cache/lendeye", Models: "/h/.cache/lendeye/models"})
		dirs, err = config.FindDirs(env("HOME", "/h", "LENDEYE_MODELS", "~/weights"))
		must(t, err)
		same(t, dirs.Models, "/h/weights")
	}
}
