package modellist

import (
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// A field is a place where a list says whether a model takes pictures.
type field struct {
	path   string // from the model's entry
	change change
	// when tells a list of this shape from others with the same names. Nil means always.
	when func(model) bool
}

var fields = []field{
	{"architecture.input_modalities", adding("image"), nil}, // OpenRouter, Hugging Face, llama.cpp's router
	{"architecture.modality", addImageInput, nil},           // OpenRouter
	{"input_modalities", adding("image"), nil},              // Codex, xAI
	{"modalities.input", adding("image"), nil},              // the shape of models.dev
	{"modalities.vision", turnOn, nil},                      // llama.cpp's /props
	{"capabilities", adding("multimodal"), func(m model) bool { return m.llamaCpp && completes(m) }},
	{"capabilities", adding("vision"), func(m model) bool { return !m.llamaCpp && completes(m) }}, // Ollama
	{"capabilities.vision", turnOn, nil},                                                          // Mistral, LM Studio
	{"type", llmToVLM, has("compatibility_type")},                                                 // LM Studio's /api/v0
	{"capabilities.image_input.supported", turnOn, nil},                                           // Anthropic
	{"capabilities.supports.vision", setTrue, nil},                                                // Copilot
	{"model_info.supports_vision", setTrue, has("model_name")},                                    // LiteLLM's /model/info
	{"supports_vision", turnOn, nil},                                                              // Requesty, LiteLLM's groups
	{"supports_image_in", turnOn, nil},                                                            // Moonshot
	{"supports_image_input", turnOn, nil},                                                         // Fireworks
	{"model_spec.capabilities.supportsVision", turnOn, nil},                                       // Venice
	{"info.meta.capabilities.vision", turnOn, nil},                                                // Open WebUI
	{"tags", adding("vision"), func(m model) bool { return m.Get("type").Is("language") }},        // Vercel
}

func has(key string) func(model) bool { return func(m model) bool { return m.Get(key).Exists() } }

func completes(m model) bool { return holds(m.Get("capabilities"), "completion") }

// A change makes one member of an object say "takes pictures", unless it has an unexpected type.
type change func(s *jsonspan.Splice, object jsonspan.Value, key string)

// turnOn sets a flag that is there, and false or null.
func turnOn(s *jsonspan.Splice, object jsonspan.Value, key string) {
	if object.Get(key).Raw() != nil {
		setTrue(s, object, key)
	}
}

// setTrue also adds the flag, for lists that leave out what a model lacks.
func setTrue(s *jsonspan.Splice, object jsonspan.Value, key string) {
	if flag := object.Get(key); flag.IsFalse() || !flag.Exists() {
		s.Set(object, key, jsonspan.JSON{[]byte("true")})
	}
}

// adding appends a word to a list that lacks it.
func adding(word string) change {
	return func(s *jsonspan.Splice, object jsonspan.Value, key string) {
		list := object.Get(key)
		if !list.IsArray() || holds(list, word) {
			return
		}
		var last jsonspan.Value
		for _, element := range list.Elements() {
			last = element
		}
		switch {
		case last.IsString():
			s.After(last, jsonspan.String(word))
		case last.Raw() == nil && key == "tags": // an empty list of modalities says nothing
			s.Replace(list, jsonspan.Array(jsonspan.String(word)))
		}
	}
}

// addImageInput makes "text->text" into "text+image->text".
func addImageInput(s *jsonspan.Splice, object jsonspan.Value, key string) {
	in, out, ok := strings.Cut(object.Get(key).Text(), "->")
	if ok && strings.Contains(in, "text") && !strings.Contains(in, "image") && strings.Contains(out, "text") {
		s.Set(object, key, jsonspan.String(strings.Replace(in, "text", "text+image", 1)+"->"+out))
	}
}

func llmToVLM(s *jsonspan.Splice, object jsonspan.Value, key string) {
	if object.Get(key).Is("llm") {
		s.Set(object, key, jsonspan.String("vlm"))
	}
}
