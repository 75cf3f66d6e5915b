package config_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/lendeye/lendeye/internal/config"
)

// env is an environment of NAME, value pairs.
func env(pairs ...string) func(string) string {
	return func(name string) string {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1]
			}
		}
		return ""
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got error %v\nwant one with %q and no secret", err, want)
	}
}

func file(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

const everySetting = `# 设置
store = "valkey://:${PASSWORD}@cache:6379"
store_size = "1.5 GiB"
access_tokens = ["${TOKEN}", "a$b$${c}"]
allowed_origins = ["HTTP://Localhost:5173/", "https://app.example.com:443", "http://[::1]:80", "app://obsidian.md"]
canary = false
allow_private_urls = true
keep_originals = true
originals_retention = "30d"
workspace = "work"
workspace_roots = ["~/shots"]
listen = ":9000"
tls_cert = "tls/cert.pem"
tls_key = "tls/key.pem"
log_format = "json"

[providers.main]
base_url = "https://api.example.com/v1/"
strategy = "round_robin"
headers = { X-Team = "tools" }
pdf = true
endpoints = [{ label = "a", api_key = "${TOKEN}" }, { base_url = "https://b.example.com", headers = {} }]

[providers.main.models."glm-4.6"]
vision = false
context_window = 128_000
price = { input = 1, output = 2.5 }
fallbacks = ["groq/meta/llama"]
body = { top_p = 0.5, provider = { order = ["x"] }, seed = 9007199254740993 }

[eyes]
ocr = false
models = ["ollama/gemma3:4b"]
deadline = "1m 30s"
daily_limit = 2
`

func TestEverySettingLoadsHoweverTheFileWasSaved(t *testing.T) {
	crlf := strings.ReplaceAll(everySetting, "\n", "\r\n")
	utf16le, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	utf16be, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(everySetting)
	for _, text := range []string{everySetting, crlf, "\ufeff" + everySetting, utf16le, utf16be} {
		path, home := file(t, text), t.TempDir()
		dir := filepath.Dir(path)
		got, err := config.Load(path, env("PASSWORD", "pw", "TOKEN", "tok\n", "GROQ_API_KEY", "gsk", "OPENAI_API_KEY", "unasked", "HOME", home))
		must(t, err)
		same(t, got, config.Config{
			DefaultProvider: "main", Store: "valkey://:pw@cache:6379", StoreSize: 3 << 29, AccessTokens: []string{"tok", "a$b${c}"},
			AllowedOrigins: []string{"http://localhost:5173", "https://app.example.com", "http://[::1]", "app://obsidian.md"},
			Canary:         new(false), AllowPrivateURLs: true, KeepOriginals: new(true), OriginalsRetention: config.Duration(720 * time.Hour),
			Workspace: filepath.Join(dir, "work"), WorkspaceRoots: []string{filepath.Join(home, "shots")}, Listen: ":9000",
			TLSCert: filepath.Join(dir, "tls", "cert.pem"), TLSKey: filepath.Join(dir, "tls", "key.pem"), LogFormat: "json",
			Providers: map[string]config.Provider{
				"main": {
					BaseURL: "https://api.example.com/v1", Wire: "chat", Strategy: "round_robin",
					Headers: map[string]string{"X-Team": "tools"}, Abilities: config.Abilities{PDF: new(true)},
					Endpoints: []config.Endpoint{{Label: "a", APIKey: "tok"}, {BaseURL: "https://b.example.com", Headers: map[string]string{}}},
					Models: map[string]config.Model{"glm-4.6": {
						Abilities: config.Abilities{Vision: new(false)}, ContextWindow: 128000, Price: &config.Price{Input: 1, Output: 2.5},
						Fallbacks: []string{"groq/meta/llama"}, Body: []byte(`{"provider":{"order":["x"]},"seed":9007199254740993,"top_p":0.5}`),
					}},
				},
				"groq":   {BaseURL: "https://api.groq.com/openai/v1", Wire: "chat", APIKey: "gsk", Enrolled: true},
				"ollama": {BaseURL: "http://127.0.0.1:11434", Wire: "ollama", Enrolled: true},
			},
			Eyes: config.Eyes{OCR: new(false), Models: []string{"ollama/gemma3:4b"}, Deadline: config.Duration(90 * time.Second), DailyLimit: new(2.0)},
		})
	}
}

func TestAnEmptyFileIsTheDefaultsAndAMissingOneSaysSo(t *testing.T) {
	path := file(t, "")
	got, err := config.Load(path, env())
	must(t, err)
	same(t, got, config.Config{})
	if _, err := config.Load(path+".gone", env()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestAMistakeIsReportedWithItsLineKeyAndFix(t *testing.T) {
	const p = "[providers.openai]\n"
	for text, want := range map[string]string{
		p + `apikey = "SECRET"`:                                             `config.toml:2: providers.openai.apikey: unknown key; did you mean "api_key"?`,
		"[eyes]\ndaily_limit = -1":                                          `:2: eyes.daily_limit: must be zero or more`,
		"[eyes]\ndaily_limit = nan":                                         `:2: eyes.daily_limit: must be zero or more`,
		"[eyes]\ndaily_limit = '$1.50'":                                     `:2: eyes.daily_limit: must be a number, without quotes`,
		"daily_limit = 1":                                                   `it belongs under [eyes]`,
		`allowed_origins = "http://a"`:                                      `allowed_origins: must be a list`,
		`allowed_origins = ["*"]`:                                           `:1: allowed_origins[0]: cannot hold "*"`,
		`allowed_origins = ["null"]`:                                        `cannot admit a page opened from a file`,
		`allowed_origins = ["localhost:5173"]`:                              `must be a web page's origin`,
		`allowed_origins = [""]`:                                            `must be a web page's origin`,
		`allowed_origins = ["http://a:99999"]`:                              `must be a web page's origin`,
		`allowed_origins = ["http://u:SECRET@a"]`:                           `must be a web page's origin`,
		`allowed_origins = ["http://bücher.test"]`:                          `"xn--"`,
		`allowed_origins = ["http://a:1/app?SECRET"]`:                       `cannot have a path, since browsers name only the origin; write "http://a:1"`,
		p + `enrolled = true`:                                               `:2: providers.openai.enrolled: unknown key; use one of api_key, api_keys`,
		p + `store = "redis://:SECRET@h"`:                                   `:2: providers.openai.store: unknown key; it belongs above the first [table]`,
		p + "[providers.openai.models.gpt-4.1]":                             `in quotes if it has a dot: "gpt-4.1"`,
		p + `api_key = "${GONE}"`:                                           `:2: providers.openai.api_key: the variable GONE is unset or empty; export it`,
		p + `api_key = "$MY_KEY"`:                                           `write "${MY_KEY}"`,
		p + `api_key = "${A:-SECRET}"`:                                      `write a variable as ${NAME}`,
		p + `api_key = "SEC\u200bSECRET"`:                                   `api_key: holds a line break or an invisible character`,
		p + `api_key = SECRET`:                                              `config.toml:2:11: not valid TOML`,
		p + `api_key = ["SECRET"]`:                                          `api_key: must be text`,
		p + `api_keys = "SECRET"`:                                           `api_keys: must be a list`,
		p + "api_keys = [\n'SECRET',\n'']":                                  `:4: providers.openai.api_keys[1]: is empty`,
		p + `wire = "response"`:                                             `wire: unknown value; did you mean "responses"?`,
		p + `wires = ["chat", "message"]`:                                   `unknown value; did you mean "messages"?`,
		p + `wires = []`:                                                    `wires: must name the wires`,
		p + `wire = "gemini"`:                                               `openai is not known to speak gemini; set base_url, or use one of chat, responses`,
		p + `strategy = "round-robin"`:                                      `did you mean "round_robin"?`,
		p + `base_url = "u:SECRET@example.com"`:                             `base_url: must be a URL that starts with https://`,
		p + `base_url = "http://h/chat/completions"`:                        `leave out /chat/completions`,
		p + `headers = { "Auth: SECRET" = "" }`:                             `headers: has a name that HTTP does not allow`,
		p + `endpoints = [{label="a"}, {label="a"}]`:                        `endpoints[1]: the label "a" is taken`,
		p + `vision = "no"`:                                                 `vision: must be true or false`,
		p + `models.m.context_window = "128k"`:                              `must be a whole number`,
		p + `models.m.price.input = nan`:                                    `price.input: must be zero or more`,
		p + `models.m.body = "{}"`:                                          `body: must be a table`,
		p + `models.m.fallbacks = ["gpt-5"]`:                                `fallbacks[0]: "gpt-5" is not PROVIDER/MODEL`,
		p + p:                                                               `keep one of the two`,
		"[[providers.a.endpoints]]\n[[providers.a.endpoints]]\nlable = 'x'": `:3: providers.a.endpoints[1].lable: unknown key; did you mean "label"?`,
		"[providers.deepsek]":                                               `:1: providers.deepsek: needs a base_url, or a well-known name; did you mean "deepseek"?`,
		"[providers.azure]":                                                 `needs the base URL of your resource`,
		"[providers.'a/b']\nbase_url = 'http://h'":                          `providers."a/b": a provider's name is part of a URL`,
		"[eyes]\ndeadline = 45":                                             `:2: eyes.deadline: must be a time with its unit`,
		"[eyes]\ndeadline = '-1s'":                                          `must be zero or more`,
		"[eyes]\nmodels = ['gemini/flash']":                                 `:2: eyes.models[0]: gemini needs a key; set GEMINI_API_KEY`,
		"[eyes]\ntranscriber = 'vertex/x'":                                  `vertex needs a Google Cloud login`,
		"default_provider = 'opnai'":                                        `neither configured nor well known; did you mean "openai"?`,
		"store_size = 500":                                                  `store_size: must be a size`,
		"store_size = '1,5GB'":                                              `store_size: must be a size`,
		"store = 'postgres://u:SECRET@h'":                                   `store: must be a URL that starts with valkey://`,
		"listen = '8787'":                                                   `listen: must be HOST:PORT`,
		"tls_cert = 'c.pem'":                                                `tls_cert: needs tls_key`,
		`workspace = "C:\work"`:                                             `put a Windows path in single quotes`,
		"# a\rcanary = true":                                                `LF or CRLF line ends`,
		"canary =\u00a0true":                                                `no-break space`,
		"# caf\xe9":                                                         `save the file as UTF-8`,
		strings.Repeat("#", 1<<20+1):                                        `is over 1 MiB`,
	} {
		_, err := config.Load(file(t, text), env())
		says(t, err, want)
	}
}

func TestTheManualNamesEverySettingAndProviderAndItsExampleLoads(t *testing.T) {
	data, err := os.ReadFile("../../docs/configuration.md")
	must(t, err)
	manual := strings.ReplaceAll(string(data), "\r", "")
	_, example, _ := strings.Cut(manual, "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	c, err := config.Load(file(t, example), func(string) string { return "set" })
	if err != nil || len(c.Providers) == 0 {
		t.Errorf("the example gave %d providers and %v", len(c.Providers), err)
	}
	var names []string
	for _, settings := range []any{config.Config{}, config.Provider{}, config.Endpoint{}, config.Model{}, config.Eyes{}} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(settings)) {
			names = append(names, strings.Trim(field.Tag.Get("toml"), "-"))
		}
	}
	for _, known := range config.KnownProviders() {
		names = append(names, known.Name, known.BaseURL, known.KeyVar)
	}
	for _, name := range names {
		if name != "" && !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
}
