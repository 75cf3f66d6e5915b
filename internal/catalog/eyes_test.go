package catalog_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lendeye/lendeye/internal/catalog"
)

func readerNames(models []catalog.Model, wire string) string {
	var names []string
	for _, m := range catalog.Readers(models, wire) {
		names = append(names, m.ID)
	}
	return strings.Join(names, " ")
}

func TestAProviderThatTheSourceRenamesKeepsItsRows(t *testing.T) {
	for _, id := range []string{"kimi-code-plan-cn", "another-new-name"} {
		synctest.Test(t, func(t *testing.T) {
			c := freshened(t, "", &source{body: `{"` + id + `": {"api": "https://api.kimi.com/coding/v1", "models": {"k3": {"modalities": {"input": ["image"]}}}}}`})
			provider, _ := c.Provider("https://api.kimi.com/coding")
			same(t, readerNames(c.Models(provider), "messages"), "k3")
		})
	}
}

func TestReadersListedForTheRequestsWireComeFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := freshened(t, "", &source{body: strings.ReplaceAll(`{"opencode-go": {"npm": "@ai-sdk/openai-compatible", "models": {
			"claude-haiku-5": {SEES, "provider": {"npm": "@ai-sdk/anthropic"}},
			"gpt-6-luna": {SEES, "provider": {"npm": "@ai-sdk/openai"}},
			"seer": {SEES}}}}`, "SEES", `"modalities": {"input": ["image"]}`)})
		same(t, readerNames(c.Models("opencode-go"), "chat"), "seer claude-haiku-5 gpt-6-luna")
		same(t, readerNames(c.Models("opencode-go"), "responses"), "gpt-6-luna claude-haiku-5 seer")
	})
}

func TestTheCheapestGoodReaderLeadsAndNoModelComesTwice(t *testing.T) {
	for cheapestFirst, want := range map[string]string{
		"ministral-3b-2512 ministral-3b-latest mistral-small-latest": "mistral-small-latest ministral-3b-2512",
		"glm-5.3-flash glm-4.6v":                                     "glm-5.3-flash glm-4.6v",
		"gpt-6-luna gpt-5-mini":                                      "gpt-6-luna gpt-5-mini",
		"MiniMax-M3.1-flash MiniMax-M3":                              "MiniMax-M3.1-flash MiniMax-M3",
	} {
		var models []catalog.Model
		for i, id := range strings.Fields(cheapestFirst) {
			models = append(models, catalog.Model{ID: id, Pictures: catalog.Yes, Price: &catalog.Price{Input: float64(i + 1)}})
		}
		same(t, readerNames(models, "chat"), want)
	}
}

func TestANameMaySuggestSight(t *testing.T) {
	for names, want := range map[string]bool{
		"Qwen/Qwen2.5-VL-7B-Instruct SmolVLM-256M llava:13b InternVL3-8B gemma3:4b GLM-4.5V azure/gpt-4o MiniMax-M3 llama-3.2-11b-vision": true,
		"qwen3-coder deepseek-r1 gpt-oss-120b glm-4.6 llama-3.3-70b gemma-2-9b vllm-model MiniMax-M2.7":                                   false,
	} {
		for id := range strings.FieldsSeq(names) {
			if catalog.MaySee(catalog.Model{ID: id}) != want {
				t.Errorf("%s: want %v", id, want)
			}
		}
	}
}
