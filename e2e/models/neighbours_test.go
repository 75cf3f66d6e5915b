package models_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/wire"
)

// startProxy runs `lendeye serve`, and returns its URL.
func startProxy(t *testing.T, o rig.Options) string {
	binary, err := rig.Build(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	o.Env = []string{"LENDEYE_MODELS=" + os.Getenv("LENDEYE_MODELS")}
	return binary.Serve(t, o).URL
}

// call returns the body of an answer, which has to be a 200.
func call(t *testing.T, method, address, token string, body []byte) []byte {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, address, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(resp.Body); err != nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: %d, %v: %s", address, resp.StatusCode, err, body)
	}
	return body
}

func wantAnswer(t *testing.T, w wire.Name, body []byte) {
	t.Helper()
	answer, err := w.ReadAnswer(bytes.NewReader(body), nil)
	if t.Logf("%s: %q", w, answer.Text); err != nil || !strings.Contains(answer.Text, number) {
		t.Errorf("%v: %s", err, body)
	}
}

// It runs alone, since the small model may talk on in the canary for longer than a turn waits.
func TestTheOfficialSDKsInFront(t *testing.T) {
	model := startGateway(t, startOllama(t))
	script := func(name string) string {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return writeFile(t, name, source)
	}
	for how, o := range map[string]rig.Options{
		"as sent":    {Args: []string{"--upstream", model.URL}},
		"translated": {Config: "default_provider = 'a'\n[providers.a]\nwires = ['chat']\nbase_url = '" + model.URL + "/v1'"},
	} {
		proxy := startProxy(t, o)
		env := []string{
			"OPENAI_BASE_URL=" + proxy + "/v1", "OPENAI_API_KEY=" + key, "ANTHROPIC_BASE_URL=" + proxy, "ANTHROPIC_API_KEY=" + key,
			"NODE_PATH=" + installed(t, "sdks/node_modules"),
		}
		for name, program := range map[string]string{"sdks.py": installed(t, "python/bin/python"), "sdks.cjs": "node"} {
			for _, w := range []string{"chat", "responses", "messages"} {
				ask := func() []byte {
					return output(t, env, program, script(name), w, base64.StdEncoding.EncodeToString(parcel()), question)
				}
				said := ask()
				for tries := 3; tries > 0 && model.gotBoth(); tries-- {
					said = ask()
				}
				if t.Logf("%s, %s, %s: %q", name, w, how, said); len(bytes.TrimSpace(said)) == 0 {
					t.Error("there was no answer")
				}
				model.wantReading(t)
			}
		}
	}
}

func TestLiteLLMBehind(t *testing.T) {
	t.Parallel()
	model, port := startGateway(t, startBlind(t)), freePort(t)
	settings := writeFile(t, "litellm.yaml", []byte(`model_list:
- {model_name: coder, litellm_params: {model: hosted_vllm/blind, api_key: `+key+`, api_base: "`+model.URL+`/v1"}}
`))
	router := serve(t, port, "/health/liveliness", []string{"LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True", "LITELLM_MASTER_KEY=sk-" + key},
		installed(t, "litellm/bin/litellm"), "--config", settings, "--host", "127.0.0.1", "--port", port)
	proxy := startProxy(t, rig.Options{Args: []string{"--upstream", router}})
	for _, w := range []wire.Name{wire.Chat, wire.Responses, wire.Messages} {
		path, body := fake.Request(string(w), "coder", aboutParcel(), fake.Stream())
		wantAnswer(t, w, call(t, http.MethodPost, proxy+path, "sk-"+key, body))
		model.wantReading(t)
	}
}

// Its page is not driven: the requests are those of its own API.
func TestOpenWebUIInFront(t *testing.T) {
	t.Parallel()
	proxy, port := startProxy(t, rig.Options{Args: []string{"--upstream", startBlind(t) + "/v1"}}), freePort(t)
	webUI := serve(t, port, "/health", []string{
		"OPENAI_API_BASE_URL=" + proxy + "/v1", "OPENAI_API_KEY=" + key, "DATA_DIR=" + t.TempDir(), "WEBUI_SECRET_KEY=" + key,
		"OFFLINE_MODE=true", "ENABLE_OLLAMA_API=false", "RAG_EMBEDDING_ENGINE=openai", "RAG_OPENAI_API_BASE_URL=" + proxy + "/v1",
	}, installed(t, "webui/bin/open-webui"), "serve", "--host", "127.0.0.1", "--port", port)
	var account struct{ Token string }
	created := call(t, http.MethodPost, webUI+"/api/v1/auths/signup", "", []byte(`{"name":"Ada","email":"ada@example.com","password":"`+key+`"}`))
	if err := json.Unmarshal(created, &account); err != nil {
		t.Fatal(err)
	}
	if listed := call(t, http.MethodGet, webUI+"/api/models", account.Token, nil); !strings.Contains(string(listed), `"blind"`) {
		t.Fatalf("it lists %s", listed)
	}
	// The server refuses any picture, so an answer shows that lendeye stood in for it.
	_, body := fake.Request("chat", "blind", aboutParcel(), fake.Stream())
	wantAnswer(t, wire.Chat, call(t, http.MethodPost, webUI+"/api/chat/completions", account.Token, body))
}
