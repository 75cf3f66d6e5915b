package modellist_test

import (
	"bytes"
	"encoding/json"
	"regexp"
	"testing"

	"github.com/lendeye/lendeye/internal/modellist"
)

// In each list, «before|after» marks what changes.
var lists = map[string]string{
	"OpenRouter": `{"data":[{"id":"a","architecture":{"modality":"text«|+image»->text","input_modalities":["text"«|,"image"»],"output_modalities":["text"]}},
		{"id":"b","architecture":{"modality":"text+image->text","input_modalities":["image","text"]}},
		{"id":"draws","architecture":{"modality":"text->image","input_modalities":["text"],"output_modalities":["image"]}}]}`,
	"OpenRouter, one model": `{"data":{"id":"a","architecture":{"input_modalities":["text","file"«|,"image"»]},"endpoints":[]}}`,
	"Codex":                 `{"models":[{"slug":"a","input_modalities":["text"«|,"image"»]},{"slug":"sees by default"},{"slug":"hears","input_modalities":["audio"]}]}`,
	"Ollama's tags":         `{"models":[{"name":"a","capabilities":["completion","tools"«|,"vision"»]},{"name":"e","capabilities":["embedding"]},{"name":"old"}]}`,
	"Ollama's show":         `{"model_info":{"general.architecture":"llama"},"capabilities":["completion"«|,"vision"»]}`,
	"llama.cpp's models":    `{"models":[{"name":"a","capabilities":["completion"«|,"multimodal"»]}],"data":[{"id":"a","owned_by":"llamacpp"}]}`,
	"llama.cpp's props":     `{"modalities":{"vision":«false|true»,"audio":false}}`,
	"LM Studio v0":          `{"data":[{"id":"a","type":"«llm|vlm»","compatibility_type":"gguf","capabilities":["tool_use"]},{"type":"embeddings","compatibility_type":"gguf"}]}`,
	"LM Studio v1":          `{"models":[{"key":"a","type":"llm","capabilities":{"vision":«false|true»}}]}`,
	"LiteLLM": `{"data":[{"model_name":"a","model_info":{"supports_vision":«null|true»,"mode":"chat"}},{"model_name":"b","model_info":{"id":"1"«|,"supports_vision":true»}},
		{"model_name":"c","model_info":{«|"supports_vision":true»}},{"model_name":"e","model_info":{"mode":"embedding"}}]}`,
	"LiteLLM's groups": `{"data":[{"model_group":"a","supports_vision":«false|true»},{"mode":"audio_speech","supports_vision":false}]}`,
	"Anthropic":        `{"data":[{"type":"model","capabilities":{"image_input":{"supported":«false|true»},"pdf_input":{"supported":false}}},{"capabilities":null}]}`,
	"Mistral":          `{"data":[{"capabilities":{"completion_chat":true,"vision":«false|true»}},{"capabilities":{"completion_chat":false,"vision":false}}]}`,
	"Copilot":          `{"data":[{"capabilities":{"type":"chat","supports":{"streaming":true«|,"vision":true»}}},{"capabilities":{"type":"embeddings","supports":{}}}]}`,
	"Moonshot":         `{"data":[{"supports_image_in":«false|true»,"supports_video_in":false}]}`,
	"Venice":           `{"data":[{"type":"text","model_spec":{"capabilities":{"supportsVision":«false|true»}}}]}`,
	"Open WebUI":       `{"data":[{"tags":[],"info":{"meta":{"capabilities":{"vision":«false|true»}}}},{"info":{"meta":{}}}]}`,
	"Vercel":           `{"data":[{"type":"language","tags":[«|"vision"»],"modalities":{"input":["text"«|,"image"»]}},{"type":"embedding","tags":[]}]}`,
	"a bare array":     `[{"supports_image_input":«false|true»}]`,
	"spaces and a BOM": "\ufeff {\r\n \"n\": 1.0e0, \"s\": \"\\u00e9\",\r\n \"input_modalities\": [\r\n  \"text\"«|,\"image\"»\r\n ]\r\n}\r\n",
	"OpenAI":           `{"object":"list","data":[{"id":"a","object":"model"}]}`,
	"other types":      `{"data":[1,null,{"supports_vision":"no","input_modalities":"text","architecture":[],"capabilities":["completion",{}]}]}`,
	"cut short":        `{"data":[{"supports_vision":false}`,
	"a bad string":     "{\"supports_vision\":false,\"id\":\"\x00\"}",
	"empty":            ``,
}

var mark = regexp.MustCompile(`«([^|]*)\|([^»]*)»`)

func TestAListChangesOnlyWhereItSaysThatAChatModelIsBlind(t *testing.T) {
	for name, list := range lists {
		before, want := mark.ReplaceAllString(list, "$1"), mark.ReplaceAllString(list, "$2")
		if got, changed := modellist.WithPictures([]byte(before)); string(got) != want || changed != (before != want) {
			t.Errorf("%s, changed %v:\n got %s\nwant %s", name, changed, got, want)
		}
	}
}

func TestWhichRequestsAskForAList(t *testing.T) {
	for request, want := range map[[2]string]bool{
		{"GET", "/v1/models"}: true, {"GET", "/api/v0/models/"}: true, {"GET", "/v1/models/org/name"}: true, {"GET", "/v1/model/info"}: true,
		{"GET", "/api/tags"}: true, {"POST", "/api/show"}: true, {"GET", "/props"}: true,
		{"POST", "/props"}: false, {"DELETE", "/v1/models/m"}: false, {"POST", "/v1beta/models/m:generateContent"}: false, {"GET", "/v1/files"}: false,
	} {
		if got := modellist.Asks(request[0], request[1]); got != want {
			t.Errorf("%v: %v", request, got)
		}
	}
}

func FuzzWithPictures(f *testing.F) {
	for _, list := range lists {
		f.Add([]byte(mark.ReplaceAllString(list, "$1")))
	}
	f.Fuzz(func(t *testing.T, list []byte) {
		decode := func(text []byte) (v any, ok bool) {
			text = bytes.TrimPrefix(text, []byte("\ufeff"))
			d := json.NewDecoder(bytes.NewReader(text))
			d.UseNumber()
			ok = json.Valid(text) && d.Decode(&v) == nil
			return v, ok
		}
		got, changed := modellist.WithPictures(bytes.Clone(list))
		if changed == bytes.Equal(got, list) {
			t.Fatalf("changed is %v for %s", changed, got)
		}
		before, valid := decode(list)
		if after, ok := decode(got); changed && (!valid || !ok || !keeps("", before, after)) {
			t.Fatalf("it became %s", got)
		}
		if again, changed := modellist.WithPictures(got); changed {
			t.Fatalf("a second proxy makes it %s", again)
		}
	})
}

var aboutPictures = regexp.MustCompile(`(?i)vision|image|^(supported|type|modality)$`)

// keeps reports whether a value holds all of an earlier one that is not about pictures.
func keeps(key string, before, after any) bool {
	switch before := before.(type) {
	case map[string]any:
		object, ok := after.(map[string]any)
		for key, value := range before {
			ok = ok && keeps(key, value, object[key])
		}
		return ok && len(object) <= len(before)+1
	case []any:
		array, ok := after.([]any)
		for i, value := range before {
			ok = ok && i < len(array) && keeps("", value, array[i])
		}
		return ok && len(array) <= len(before)+1
	}
	return before == after || aboutPictures.MatchString(key)
}
