package upstream_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// registryOf can call nothing.
func registryOf(t *testing.T, providers map[string]config.Provider) *upstream.Registry {
	t.Helper()
	settings, err := config.Config{Providers: providers}.Resolve(func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	r, err := upstream.New(nil, time.Now).With(settings)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTheWireComesFromTheSettingOrTheTableOrIsOnTrial(t *testing.T) {
	r := registryOf(t, map[string]config.Provider{
		"listed":   {BaseURL: "https://listed.test/v1", Wires: []string{"chat", "responses"}},
		"plain":    {BaseURL: "https://plain.test/api"},
		"claude":   {BaseURL: "https://claude.test/api", Wire: "messages"},
		"deepseek": {Wire: "messages"},
		"minimax":  {Wires: []string{"chat", "responses"}},
		"gemini":   {},
	})
	for address, want := range map[string]string{
		"lendeye://listed/v1/responses":                "responses https://listed.test/v1",
		"lendeye://listed/v1/messages":                 "chat https://listed.test/v1",
		"https://listed.test/v1/messages":              "chat https://listed.test/v1",
		"lendeye://listed/v1beta/models/m:countTokens": "gemini https://listed.test/v1",
		"lendeye://minimax/v1/responses":               "responses https://api.minimax.io/v1",
		"lendeye://minimax/v1/messages":                "chat https://api.minimax.io/v1",

		"lendeye://deepseek/v1/messages":                  "messages https://api.deepseek.com/anthropic/v1",
		"lendeye://deepseek/v1/responses":                 "responses https://api.deepseek.com/v1",
		"https://api.deepseek.com/responses":              "responses https://api.deepseek.com",
		"lendeye://gemini/v1/messages":                    "chat https://generativelanguage.googleapis.com/v1beta/openai",
		"https://api.mistral.ai/responses":                "chat https://api.mistral.ai/v1",
		"https://api.moonshot.cn/v1/messages":             "messages https://api.moonshot.cn/anthropic/v1",
		"https://api.moonshot.cn/anthropic/v1/responses":  "chat https://api.moonshot.cn/v1",
		"https://api.z.ai/api/coding/paas/v4/v1/messages": "messages https://api.z.ai/api/anthropic/v1",
		"https://api.z.ai/api/coding/paas/v4/responses":   "chat https://api.z.ai/api/coding/paas/v4",
		"https://api.kimi.com/coding/v1/messages":         "messages https://api.kimi.com/coding/v1",
		"https://chatgpt.com/backend-api/codex/responses": "responses https://chatgpt.com/backend-api/codex",

		"lendeye://plain/v1/messages":              "messages https://plain.test/api/v1, or else chat https://plain.test/api",
		"lendeye://claude/v1/responses":            "responses https://claude.test/api/v1, or else chat https://claude.test/api/v1",
		"https://unknown.test/api/v3/v1/messages":  "messages https://unknown.test/api/v3/v1, or else chat https://unknown.test/api/v3",
		"https://unknown.test/v1/chat/completions": "chat https://unknown.test/v1",
		"http://127.0.0.1:1234/v1/messages":        "messages http://127.0.0.1:1234/v1, or else chat http://127.0.0.1:1234/v1",
	} {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, address, nil)
		route, _ := wire.Detect(req.URL.Path)
		targets, err := r.Resolve(req, route, "m")
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(targets[0].Wire, " ", targets[0].Root())
		if targets[0].OnTrial {
			got += ", or else chat " + targets[0].OnChat().Root()
		}
		if got != want {
			t.Errorf("%s: %s, want %s", address, got, want)
		}
	}
}

func TestAFallbackThatCouldNeverServeIsKnownInAdvance(t *testing.T) {
	r := registryOf(t, map[string]config.Provider{
		"main":    {BaseURL: "https://main.test", Wire: "messages"},
		"chat":    {BaseURL: "https://chat.test"},
		"google":  {BaseURL: "https://google.test", Wires: []string{"gemini"}},
		"openai":  {APIKey: "key"},
		"mistral": {},
	})
	main, _ := r.Provider("main")
	for ref, want := range map[string]string{
		"main/other": "<nil>", "chat/m": "<nil>", "openai/gpt-5": "<nil>",
		"google/m": "it speaks gemini", "openai/claude-opus-4": "anthropic's model", "mistral/m": "no api_key",
	} {
		if got := fmt.Sprint(main.CheckFallback(ref)); !strings.Contains(got, want) {
			t.Errorf("%s: %s, want %s", ref, got, want)
		}
	}
}
