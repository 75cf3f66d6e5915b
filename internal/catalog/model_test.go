package catalog_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/picture"
)

func TestReadersComeBestFirst(t *testing.T) {
	costs := func(usd float64) *catalog.Price { return &catalog.Price{Input: usd, Output: usd} }
	models := []catalog.Model{
		{ID: "a-local"},
		{ID: "a-ponderer", Price: costs(1), Reasons: true},
		{ID: "b-large", Price: costs(1)},
		{ID: "c-flash", Price: costs(1)},
		{ID: "gemini-3-flash-preview", Price: costs(0.2)},
		{ID: "cheap", Price: costs(0.1)},
		{ID: "qwen3-vl:8b"},
		{ID: "anthropic/claude-haiku-4.5", Price: costs(5)},
		{ID: "gpt-5-mini", Price: costs(2)},
		{ID: "gift", Free: true},
		{ID: "painter", Generator: true},
		{ID: "far", Cloud: true},
		{ID: "old", Retired: true},
		{ID: "gemini-2.5-flash-image"},
		{ID: "omni-moderation-latest"},
		{ID: "meta/llama-guard-4-12b"},
		{ID: "gpt-realtime"},
	}
	for i := range models {
		models[i].Pictures = catalog.Yes
	}
	var got []string
	for _, m := range catalog.Readers(append(models, catalog.Model{ID: "blind", Pictures: catalog.No}, catalog.Model{ID: "unknown"}), "chat") {
		got = append(got, m.ID)
	}
	same(t, got, strings.Fields("gpt-5-mini anthropic/claude-haiku-4.5 qwen3-vl:8b cheap gemini-3-flash-preview c-flash b-large a-ponderer a-local"))
}

func TestAMakerIsNamedOnlyWhenCertain(t *testing.T) {
	for model, want := range map[string]string{
		"claude-opus-5": "anthropic", "GPT-4o": "openai", "o3-mini": "openai", "gemini-2.5-pro": "gemini", "deepseek-chat": "deepseek",
		"gpt-oss-120b": "", "openai/gpt-5": "", "deepseek-r1-distill-qwen-7b": "", "deepseek-r1:8b": "", "olmo": "", "": "",
	} {
		if got, ok := catalog.Maker(model); got != want || ok != (want != "") || catalog.Direct(got) != ok {
			t.Errorf("%q is by %q, want %q", model, got, want)
		}
	}
	same(t, catalog.Direct("openrouter"), false)
}

func TestLimitsFollowTheProviderAndTheModel(t *testing.T) {
	common := catalog.Limits{Picture: picture.Limits{Formats: []picture.Format{picture.PNG, picture.JPEG, picture.GIF, picture.WebP}}}
	claude := catalog.Model{ID: "claude-opus-5"}
	same(t, catalog.LimitsOf("", claude), common)
	same(t, catalog.LimitsOf("openrouter", catalog.Model{ID: "acme/seer"}), common)
	same(t, catalog.LimitsOf("openrouter", claude), catalog.LimitsOf("anthropic", claude))
	same(t, catalog.LimitsOf("bedrock", claude).Picture.MaxBytes, 3_932_160)
	for id, want := range map[string]bool{"gemini-2.5-pro": true, claude.ID: false} {
		same(t, slices.Contains(catalog.LimitsOf("vertex", catalog.Model{ID: id}).Picture.Formats, picture.HEIC), want)
	}
	for window, want := range map[int]int{0: 100, 200_000: 100, 1_000_000: 600} {
		same(t, catalog.LimitsOf("anthropic", catalog.Model{Window: window}).MaxPictures, want)
	}
	got := catalog.LimitsOf("mistral", catalog.Model{Limits: catalog.Limits{MaxPictures: 20, MaxPerMessage: 2, NoURLs: true, Picture: picture.Limits{MaxSide: 500}}})
	same(t, []any{got.MaxPictures, got.MaxPerMessage, got.NoURLs, got.Picture.MaxSide}, []any{8, 2, true, 500})
}

func TestARequestIsBoundedOnlyWhereTheProviderHoldsToIt(t *testing.T) {
	type bounds struct {
		Pictures, PictureBytes, RequestBytes int
		WebP                                 bool
	}
	for kind, want := range map[string]bounds{
		"cerebras":     {10, 0, 10_485_760, false},
		"dashscope":    {250, 15_728_640, 0, true},
		"fireworks":    {120, 0, 0, false},
		"gemini":       {3600, 0, 100_000_000, true},
		"ollama":       {0, 0, 0, true},
		"ollama-cloud": {0, 0, 16_777_216, true},
	} {
		l := catalog.LimitsOf(kind, catalog.Model{})
		same(t, bounds{l.MaxPictures, l.Picture.MaxBytes, l.MaxRequestBytes, slices.Contains(l.Picture.Formats, picture.WebP)}, want)
	}
}

func TestAListingSurvivesTheStore(t *testing.T) {
	want := catalog.Listing{Runtime: "ollama", Models: []catalog.Model{
		{ID: "a", Aliases: []string{"b"}, Pictures: catalog.No, Price: &catalog.Price{}, Limits: catalog.LimitsOf("anthropic", catalog.Model{})},
	}}
	stored, err := json.Marshal(want)
	var got catalog.Listing
	if err != nil || json.Unmarshal(stored, &got) != nil {
		t.Fatal(string(stored), err)
	}
	same(t, got, want)
}
