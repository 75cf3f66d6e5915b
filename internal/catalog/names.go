package catalog

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// What models' names give away, as lists of patterns for [path.Match].
const (
	// goodReaders copy text from a picture faithfully, at a low price.
	goodReaders = "gemini-2.5-flash* gemini-[3-9]*-flash* gemini-flash* gpt-4.1-mini* gpt-5-mini* gpt-5.?-mini* gpt-[5-9]*-luna " +
		"claude-haiku-[4-9]* qwen3-vl* qwen3.?-flash* qwen3.?-plus* glm-4.6v glm-5.[3-9]-flash kimi-k2.[56] deepseek-flash " +
		"deepseek-v4.[1-9]-flash minimax-m3 minimax-m3.?-flash mistral-small-latest"
	// sightedFamilies mostly see, as do the good readers and the models with one of sightedWords.
	sightedFamilies = "gpt-4o* gpt-4.1* gpt-[5-9]* claude-* gemini-* gemma-[3-9]* gemma[3-9]* llama-4* llama4* qwen3.[5-9]* " +
		"glm-?v* glm-?.?v* minicpm-v* mistral-small-3.[1-9]* kimi-k2.[5-9]* kimi-k[3-9]*"

	// These match single words of a name.
	unfitWords = "embed* *moderation *guard* rerank* realtime live audio tts transcribe whisper ocr search research " +
		"computer robotics image imagen imagine video auto router batch free contributor"
	chancyWords  = "thinking preview exp" // slow or soon withdrawn, so never among the good readers
	quickWords   = "flash* lite mini nano haiku small turbo fast highspeed instant"
	sightedWords = "*vl *vlm vision *llava pixtral moondream omni multimodal"
)

// A maker is a vendor that serves only its own models, with their names.
type maker struct{ kind, names, except string }

var makers = []maker{
	{"anthropic", "claude-*", ""},
	{"openai", "gpt-[3-9]* chatgpt-* o[1-9] o[1-9]-* codex-*", ""},
	{"gemini", "gemini-*", ""},
	{"xai", "grok-*", ""},
	{"deepseek", "deepseek-*", "*distill*"},
	{"mistral", "mistral-* ministral-* magistral-* pixtral-* codestral-* devstral-*", ""},
	{"moonshot", "kimi-* moonshot-*", ""},
	{"minimax", "minimax-*", ""},
}

// among reports whether name fits any in a space-separated list of patterns.
func among(patterns, name string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if ok, _ := path.Match(pattern, name); ok { // an error would be a mistake in a constant
			return true
		}
	}
	return false
}

func hasWord(patterns string, m Model) bool {
	words := strings.FieldsFunc(strings.ToLower(m.ID), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return among(patterns, word) })
}

// Maker returns the well-known name of the vendor that certainly made the model with this bare name.
func Maker(model string) (kind string, ok bool) {
	model = strings.ToLower(model)
	for _, m := range makers {
		if among(m.names, model) && !among(m.except, model) && !strings.Contains(model, ":") {
			return m.kind, true
		}
	}
	return "", false
}

// Direct reports whether the provider with that well-known name serves only its own models.
func Direct(kind string) bool {
	return slices.ContainsFunc(makers, func(m maker) bool { return m.kind == kind })
}

// MaySee reports whether a model's name suggests that it sees. Only the canary can tell.
func MaySee(m Model) bool {
	return among(goodReaders+" "+sightedFamilies, m.bareName()) || hasWord(sightedWords, m)
}

func (m Model) bareName() string { return path.Base(strings.ToLower(m.ID)) }

var release = regexp.MustCompile(`-(latest|\d{4}|\d{8}|\d{4}-\d\d-\d\d)$`)

// Readers returns the models that are fit to be eyes on a wire, best first: those listed for
// another wire last, good readers before the rest, then the cheaper, with the unpriced last, then
// the faster. Of one model's releases it returns only the first.
func Readers(models []Model, wire string) []Model {
	type ranked struct {
		Model
		rank [5]float64
	}
	penalty := func(applies bool) float64 {
		if applies {
			return 1
		}
		return 0
	}
	var fit []ranked
	for _, m := range models {
		if m.Pictures != Yes || m.Free || m.Generator || m.Cloud || m.Retired || hasWord(unfitWords, m) {
			continue
		}
		price := math.Inf(1)
		if m.Price != nil {
			price = math.Round((m.Price.Input + m.Price.Output) * 1e6)
		}
		good := among(goodReaders, m.bareName()) && !hasWord(chancyWords, m)
		elsewhere := m.Wire != "" && m.Wire != wire
		fit = append(fit, ranked{m, [...]float64{penalty(elsewhere), penalty(!good), price, penalty(m.Reasons), penalty(!hasWord(quickWords, m))}})
	}
	slices.SortFunc(fit, func(a, b ranked) int {
		return cmp.Or(slices.Compare(a.rank[:], b.rank[:]), cmp.Compare(a.ID, b.ID))
	})
	var readers []Model
	seen := map[string]bool{}
	for _, r := range fit {
		if name := release.ReplaceAllString(r.ID, ""); !seen[name] {
			readers, seen[name] = append(readers, r.Model), true
		}
	}
	return readers
}
