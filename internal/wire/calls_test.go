package wire_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/wire"
)

func TestTheEndOfThePathNamesTheCall(t *testing.T) {
	for base, routes := range map[string][]wire.Route{"/p/x/v1": {
		{Wire: wire.Chat, Suffix: "/chat/completions"},
		{Wire: wire.Responses, Suffix: "/responses/compact", Compacting: true},
		{Wire: wire.Responses, Suffix: "/responses/input_tokens", Counting: true},
		{Wire: wire.Messages, Suffix: "/messages/count_tokens", Counting: true},
		{Wire: wire.Gemini, Suffix: "/models/a/b:free:streamGenerateContent", Model: "a/b:free", Stream: true},
		{Wire: wire.Gemini, Suffix: "/models/m:countTokens", Model: "m", Counting: true},
	}, "": {
		{Wire: wire.Messages, Suffix: "/messages"},
		{Wire: wire.Ollama, Suffix: "/api/generate"},
	}} {
		for _, want := range routes {
			if got, ok := wire.Detect(base + want.Suffix); !ok || got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
	}
	for _, path := range []string{"", "/v1/threads/t/messages", "/v1/responses/r", "/v1/models/m:embedContent", "/models/:countTokens", "/v1/tuned/m:countTokens"} {
		if got, ok := wire.Detect(path); ok {
			t.Errorf("%s is taken for %+v", path, got)
		}
	}
	route, _ := wire.Detect("/v1beta/models/a:streamGenerateContent")
	if got := route.WithModel("models/b").Suffix; got != "/models/b:streamGenerateContent" {
		t.Error(got)
	}
}

func TestAComposedRequestReadsBack(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		parts := []wire.Part{reading}
		for _, mediaType := range []string{"image/png", "application/pdf", "audio/wav", "video/mp4"} {
			parts = append(parts, wire.Part{MediaType: mediaType, Base64: []byte(pic(1))})
		}
		for _, stream := range []bool{false, true} {
			route, body := d.wire.Compose(wire.Prompt{Model: "m", Stream: stream, Messages: []wire.Message{{Role: "user", Parts: parts}}})
			if detected, _ := wire.Detect(d.wire.Version() + route.Suffix); detected != route {
				t.Errorf("composed %+v, detected %+v", route, detected)
			}
			r, err := route.Parse(body)
			if err != nil || r.Model != "m" || r.Stream != stream {
				t.Fatalf("%v: %s", err, body)
			}
			inOrder(t, string(body), string(d.wire.Encode(wire.Message{Role: "user", Parts: parts})))
			found := r.Attachments
			for kind := range wire.Video + 1 {
				if !d.wire.Takes(kind) {
					inOrder(t, string(body), parts[1+kind].MediaType+") is missing")
					continue
				}
				if a := found[0]; a.Kind != kind || a.Irregular || string(a.Base64) != pic(1) {
					t.Errorf("the %v came back as %+v", kind, a)
				}
				found = found[1:]
			}
		}
	})
}

func TestPlainDropsEveryOptionThatQuickAdds(t *testing.T) {
	// What stands between « and » is left out of a plain request.
	want := map[wire.Name]string{
		wire.Chat: `{"model":"m","messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/jpeg;base64,/9j/"«,"detail":"high"»}}]},` +
			`{"role":"assistant","content":"READ"}],"max_«completion_»tokens":99«,"reasoning_effort":"low"»,"stream":true«,"stream_options":{"include_usage":true}»,"x":1}`,
		wire.Responses: `{"model":"m","input":[{"role":"user","content":[{"type":"input_image","image_url":"data:image/jpeg;base64,/9j/","detail":"high"}],"type":"message"},` +
			`{"role":"assistant","content":"READ","type":"message"}],"max_output_tokens":99«,"reasoning":{"effort":"low"}»,"store":false,"stream":true,"x":1}`,
		wire.Messages: `{"model":"m","max_tokens":99,"messages":[{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/jpeg","data":"/9j/"}}]},` +
			`{"role":"assistant","content":"READ"}]«,"thinking":{"type":"disabled"}»,"stream":true,"x":1}`,
		wire.Gemini: `{"contents":[{"role":"user","parts":[{"inlineData":{"mimeType":"image/jpeg","data":"/9j/"}}]},{"role":"model","parts":[{"text":"READ"}]}],` +
			`"generationConfig":{"maxOutputTokens":99«,"thinkingConfig":{"thinkingBudget":512},"mediaResolution":"MEDIA_RESOLUTION_HIGH"»},"x":1}`,
		wire.Ollama: `{"model":"m","messages":[{"role":"user","content":"","images":["/9j/"]},{"role":"assistant","content":"READ"}],` +
			`"options":{"num_predict":99}«,"think":false,"truncate":false»,"stream":true,"x":1}`,
	}
	eachWire(t, func(t *testing.T, d dialect) {
		var quick, plain string
		for i, piece := range strings.FieldsFunc(want[d.wire], func(r rune) bool { return r == '«' || r == '»' }) {
			if quick += piece; i%2 == 0 {
				plain += strings.Replace(piece, "high", "auto", 1)
			}
		}
		for isPlain, want := range map[bool]string{false: quick, true: plain} {
			_, got := d.wire.Compose(wire.Prompt{
				Model: "m", MaxTokens: 99, Stream: true, Quick: true, Plain: isPlain, Extra: []byte(`{"x":1}`),
				Messages: []wire.Message{{Role: "user", Parts: []wire.Part{jpeg}}, {Role: "assistant", Parts: []wire.Part{reading, {}}}},
			})
			if string(got) != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
		}
	})
}

func TestAnErrorBlamesAnOptionOnlyByNamingIt(t *testing.T) {
	for body, want := range map[string]bool{
		`{"error":{"message":"Unrecognized request argument supplied: reasoning_effort"}}`:        true,
		`{"error":{"param":"reasoning.effort"}}`:                                                  true,
		`{"detail":[{"loc":["body","max_completion_tokens"],"msg":"Extra inputs"}]}`:              true,
		`{"error":{"message":"Unknown name \"thinkingConfig\": Cannot find field."}}`:             true,
		`{"error":{"message":"thinking.type.disabled is not supported"}}`:                         true,
		`{"error":"\"m\" does not support thinking"}`:                                             true,
		`{"error":{"message":"Unknown parameter: 'messages[0].content[1].image_url.detail'."}}`:   true,
		`{"error":{"message":"property 'detail' is unsupported"}}`:                                true,
		`{"detail":"this model takes text only"}`:                                                 false,
		`{"error":"kimi-k2-thinking does not take images, I think"}`:                              false,
		`{"error":"bad part {'type': 'image_url', 'image_url': {'url': 'x', 'detail': 'high'}}"}`: false,
		`{"error":"The 'reasoning_content' must be passed back"}`:                                 false,
	} {
		if wire.BlamesOption([]byte(body)) != want {
			t.Errorf("%s: want %v", body, want)
		}
	}
}

func TestEachWireHasItsOwnKeyHeaderAndErrorShape(t *testing.T) {
	openAI := [2]string{"map[Authorization:[Bearer k]]", `{"error":{"message":"\"no\"","type":"rate_limit_error","param":null,"code":null}}`}
	want := map[wire.Name][2]string{
		wire.Chat: openAI, wire.Responses: openAI,
		wire.Messages: {"map[Anthropic-Version:[2023-06-01] X-Api-Key:[k]]", `{"type":"error","error":{"type":"rate_limit_error","message":"\"no\""}}`},
		wire.Gemini:   {"map[X-Goog-Api-Key:[k]]", `{"error":{"code":429,"message":"\"no\"","status":"RESOURCE_EXHAUSTED"}}`},
		wire.Ollama:   {openAI[0], `{"error":"\"no\""}`},
	}
	eachWire(t, func(t *testing.T, d dialect) {
		keyed, keyless := http.Header{}, http.Header{"Anthropic-Version": {"mine"}}
		d.wire.Authorize(keyed, "k")
		d.wire.Authorize(keyless, "")
		if got := [2]string{fmt.Sprint(keyed), string(d.wire.Error(429, `"no"`))}; got != want[d.wire] {
			t.Errorf("got %q", got)
		}
		if fmt.Sprint(keyless) != "map[Anthropic-Version:[mine]]" {
			t.Errorf("with no key: %v", keyless)
		}
	})
}
