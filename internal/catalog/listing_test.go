package catalog_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/picture"
)

// A server answers by path, by path and query, or for /api/show by path and model. The rest is 404.
type server map[string]string

func (s server) list(t *testing.T, kind, model string) (l catalog.Listing, asked []string, err error) {
	return s.listAfter(t, catalog.Listing{}, kind, model)
}

func (s server) listAfter(t *testing.T, last catalog.Listing, kind, model string) (l catalog.Listing, asked []string, err error) {
	var mu sync.Mutex
	l, err = catalog.List(t.Context(), catalog.Endpoint{Root: "http://host/v1", Kind: kind, Model: model, Last: last, Do: func(r *http.Request) (*http.Response, error) {
		key := r.URL.RequestURI()
		var show struct{ Model string }
		if json.NewDecoder(r.Body).Decode(&show) == nil {
			key += " " + show.Model
		}
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, key)
		same(t, r.URL.Host, "host")
		status := http.StatusNotFound
		body, ok := s[key]
		if !ok {
			body, ok = s[r.URL.Path]
		}
		if body == "denied" {
			status = http.StatusUnauthorized
		} else if ok {
			status = http.StatusOK
		}
		return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
	}})
	return l, asked, err
}

const yes, no = catalog.Yes, catalog.No

func TestAProvidersListIsToldByItsShape(t *testing.T) {
	for name, c := range map[string]struct {
		list string
		want catalog.Model
	}{
		"plain":     {`{"data":[{"id":"m","owned_by":"system"}]}`, catalog.Model{}},
		"Together":  {`[{"id":"m","context_length":9,"pricing":{"input":1}}]`, catalog.Model{Window: 9}},
		"Moonshot":  {`{"data":[{"id":"m","context_length":9,"supports_image_in":true,"supports_video_in":true}]}`, catalog.Model{Pictures: yes, Video: yes, Window: 9}},
		"Fireworks": {`{"data":[{"id":"m","supports_image_input":false}]}`, catalog.Model{Pictures: no}},
		"vLLM":      {`{"data":[{"id":"m","owned_by":"vllm","max_model_len":9}]}`, catalog.Model{Window: 9}},
		"Codex":     {`{"models":[{"slug":"m","context_window":9,"input_modalities":["text","image"]}]}`, catalog.Model{Pictures: yes, PDF: no, Audio: no, Video: no, Window: 9}},
		"Gemini":    {`{"models":[{"name":"models/m","inputTokenLimit":9,"outputTokenLimit":3}]}`, catalog.Model{Window: 9, MaxOutput: 3}},
		"odd types": {`{"data":[7,{"id":"m","capabilities":"all","architecture":"x","context_length":"big","pricing":{"prompt":"-1"}}]}`,
			catalog.Model{}},
		"OpenRouter": {`{"data":[{"id":"m","name":"M","context_length":9,"top_provider":{"max_completion_tokens":3},"supported_parameters":["reasoning"],
			"architecture":{"input_modalities":["text","image","file"],"output_modalities":["text"]},
			"pricing":{"prompt":"0.0000003","completion":"0.0000025","input_cache_read":"0.00000003"}}]}`,
			catalog.Model{Pictures: yes, PDF: yes, Audio: no, Video: no, Window: 9, MaxOutput: 3, Reasons: true, Price: &catalog.Price{Input: 0.3, Output: 2.5, CachedInput: 0.03}}},
		"Anthropic": {`{"data":[{"id":"m","max_input_tokens":9,"max_tokens":3,"capabilities":{"image_input":{"supported":true},"pdf_input":{"supported":false}}}]}`,
			catalog.Model{Pictures: yes, PDF: no, Window: 9, MaxOutput: 3}},
		"Mistral": {`{"data":[{"id":"m","aliases":["n"],"max_context_length":9,"deprecation":null,"capabilities":{"completion_chat":true,"vision":false}}]}`,
			catalog.Model{Aliases: []string{"n"}, Pictures: no, Window: 9}},
		"blind Copilot": {`{"data":[{"id":"m","capabilities":{"supports":{"streaming":true}}}]}`, catalog.Model{Pictures: no}},
		"Copilot": {`{"data":[{"id":"m","capabilities":{"supports":{"vision":true},"limits":{"max_context_window_tokens":9,
			"vision":{"max_prompt_images":5,"max_prompt_image_size":300,"supported_media_types":["image/png","application/pdf"]}}}}]}`,
			catalog.Model{Pictures: yes, PDF: yes, Window: 9, Limits: catalog.Limits{MaxPictures: 5, Picture: picture.Limits{MaxBytes: 300, Formats: []picture.Format{picture.PNG}}}}},
	} {
		t.Run(name, func(t *testing.T) {
			got, asked, err := server{"/v1/models": c.list}.list(t, "", "m")
			c.want.ID = "m"
			same(t, err, nil)
			same(t, got, catalog.Listing{Server: map[string]string{"vLLM": "vllm"}[name], Models: []catalog.Model{c.want}})
			same(t, asked, []string{"/v1/models"})
		})
	}
}

func TestAPagedListIsReadWhole(t *testing.T) {
	for _, s := range []server{
		{"/v1/models": `{"data":[{"id":"a"}],"has_more":true}`, "/v1/models?limit=1000": `{"data":[{"id":"a"},{"id":"b"}]}`},
		{"/v1/models": `{"models":[{"name":"a"}],"nextPageToken":"x"}`, "/v1/models?pageSize=1000": `{"models":[{"name":"a"},{"name":"b"}]}`},
	} {
		got, _, _ := s.list(t, "", "")
		same(t, len(got.Models), 2)
	}
}

func TestARuntimeIsAskedOnItsOwnPaths(t *testing.T) {
	type facts struct {
		Pictures catalog.Answer
		Window   int
		Cloud    bool
	}
	for name, c := range map[string]struct {
		runtime, plain, model string
		paths                 server
		want                  map[string]facts
	}{
		"Ollama": {"ollama", `{"data":[{"id":"seer:latest","owned_by":"library"}]}`, "far:cloud", server{
			"/api/tags":             `{"models":[{"name":"seer:latest"},{"name":"new:1b","capabilities":["completion"]},{"name":"old:1b"},{"name":"gone:1b"}]}`,
			"/api/show seer:latest": `{"capabilities":["vision"],"model_info":{"general.architecture":"x","x.context_length":9}}`,
			"/api/show old:1b":      `{"parameters":"stop a\nnum_ctx  4","model_info":{"general.architecture":"x","x.context_length":9}}`,
			"/api/show far:cloud":   `{"capabilities":["vision"],"remote_host":"https://ollama.com"}`,
		}, map[string]facts{"seer": {yes, 9, false}, "new:1b": {no, 4096, false}, "old:1b": {Window: 4}, "gone:1b": {Window: 4096}, "far:cloud": {yes, 0, true}}},
		"llama.cpp": {"llamacpp", `{"data":[{"id":"tiny.gguf","owned_by":"llamacpp"}]}`, "gpt-4o", server{
			"/props": `{"modalities":{"vision":false,"audio":false},"default_generation_settings":{"n_ctx":9}}`,
		}, map[string]facts{"gpt-4o": {no, 9, false}, "any other": {no, 9, false}}},
		"LM Studio": {"lmstudio", `{"data":[{"id":"a","owned_by":"organization_owner"}]}`, "a", server{
			"/api/v1/models": `{"models":[{"key":"a","max_context_length":9,"capabilities":{"vision":true},"loaded_instances":[{"id":"mine","config":{"context_length":4}}]}]}`,
		}, map[string]facts{"a": {yes, 4, false}, "mine": {yes, 4, false}}},
		"older LM Studio": {"lmstudio", `{"data":[{"id":"a","owned_by":"organization_owner"}]}`, "a", server{
			"/api/v1/models": `{"error":"Unexpected endpoint"}`,
			"/api/v0/models": `{"data":[{"id":"a","type":"vlm","capabilities":["tool_use"]},{"id":"b","type":"llm","max_context_length":9}]}`,
		}, map[string]facts{"a": {yes, 0, false}, "b": {no, 9, false}}},
	} {
		for how, with := range map[string][2]string{"by name": {c.runtime, c.plain}, "by a hint": {"", c.plain}, "with no plain list": {"", "<html>"}} {
			t.Run(name+" "+how, func(t *testing.T) {
				c.paths["/v1/models"] = with[1]
				l, _, err := c.paths.list(t, with[0], c.model)
				same(t, err, nil)
				same(t, l.Runtime, c.runtime)
				for model, want := range c.want {
					m, ok := l.Model(model)
					same(t, ok, true)
					same(t, facts{m.Pictures, m.Window, m.Cloud}, want)
					kind := c.runtime
					if m.Cloud {
						kind = "ollama-cloud"
					}
					same(t, m.Limits, catalog.LimitsOf(kind, catalog.Model{}))
				}
			})
		}
	}
}

func TestARoutersPropsSpeakForOneModel(t *testing.T) {
	l, _, _ := server{
		"/v1/models":                    `{"data":[{"id":"a","owned_by":"llamacpp"},{"id":"b","owned_by":"llamacpp"}]}`,
		"/props?autoload=false&model=b": `{"modalities":{"vision":false}}`,
	}.list(t, "", "b")
	same(t, []catalog.Answer{l.Models[0].Pictures, l.Models[1].Pictures}, []catalog.Answer{catalog.Unknown, no})
}

func TestOllamasWindowIsTheOneItRunsWithAndOutlastsUnloading(t *testing.T) {
	const trained = `"model_info":{"general.architecture":"x","x.context_length":131072}}`
	s := server{
		"/api/tags":        `{"models":[{"name":"plain:1b"},{"name":"set:1b"},{"name":"far:1b","remote_host":"https://ollama.com"}]}`,
		"/api/show":        `{` + trained,
		"/api/show set:1b": `{"parameters":"num_ctx 16384",` + trained,
	}
	var l catalog.Listing
	for _, step := range []struct {
		loaded string
		plain  int
	}{
		{``, 4096},
		{`{"name":"plain:1b","context_length":32768},{"name":"set:1b","context_length":2048}`, 32768},
		{``, 32768},
		{`{"name":"plain:1b","context_length":8192}`, 8192},
	} {
		s["/api/ps"] = `{"models":[` + step.loaded + `]}`
		l, _, _ = s.listAfter(t, l, "ollama", "")
		same(t, []int{l.Models[0].Window, l.Models[1].Window, l.Models[2].Window}, []int{step.plain, 16384, 131072})
	}
	l, _, _ = s.list(t, "ollama-cloud", "")
	same(t, l.Models[0].Window, 131072)
}

func TestOllamasCloudIsNoLocalRuntime(t *testing.T) {
	l, _, _ := server{"/api/tags": `{"models":[{"name":"a:cloud","capabilities":["vision"]}]}`}.list(t, "ollama-cloud", "")
	same(t, l.Runtime, "")
	same(t, len(catalog.Readers(l.Models, "chat")), 1)
}

func TestARefusedListingIsAStatusErrorAndEndsTheAsking(t *testing.T) {
	_, asked, err := server{"/v1/models": "denied"}.list(t, "", "m")
	status, _ := errors.AsType[*catalog.StatusError](err)
	same(t, status, &catalog.StatusError{Status: http.StatusUnauthorized, Body: []byte("denied")})
	same(t, len(asked), 1)
}

func TestAnEndlessListingIsRefused(t *testing.T) {
	_, _, err := server{"/v1/models": strings.Repeat(" ", 32<<20)}.list(t, "openai", "m")
	if err == nil || !strings.Contains(err.Error(), "larger than 32 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzList(f *testing.F) {
	f.Add(`{"data":[{"id":"a","owned_by":"llamacpp","capabilities":null}],"models":[{"name":"a","capabilities":[]}]}`, `{"parameters":"num_ctx"}`)
	f.Add(`null`, `{"models":[{"name":"a"},{}]}`)
	f.Fuzz(func(t *testing.T, plain, own string) {
		s := server{"/v1/models": plain, "/api/tags": own, "/api/show": own, "/props": own, "/api/v0/models": own}
		l, _, _ := s.list(t, "", "a")
		if _, err := json.Marshal(l); err != nil {
			t.Errorf("%+v cannot be stored: %v", l, err)
		}
	})
}

func TestAServerThatAnswersEveryPathIsNoLocalRuntime(t *testing.T) {
	const empty = `{"data":[],"models":[]}`
	l, _, err := server{"/v1/models": empty, "/api/tags": empty, "/props": empty, "/api/v1/models": empty, "/api/v0/models": empty}.list(t, "", "m")
	same(t, err, nil)
	same(t, l.Runtime, "")
}
