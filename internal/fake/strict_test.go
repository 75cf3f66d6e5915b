package fake_test

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/fake"
)

func TestEachDefectRefusesOnlyWhatIsPastIt(t *testing.T) {
	picture, wide, text := fake.Image(red), fake.Image(fake.PNG(57, 28, 1)), fake.Text("hi")
	one := []fake.Option{fake.User(picture)}
	turns := func(o ...fake.Option) []fake.Option { return o }
	for _, c := range []struct {
		model          fake.Model
		taken, refused []fake.Option
		says           string
	}{
		{fake.Model{Blind: true}, turns(hello), one, "does not support image input"},
		{fake.Model{NoPDF: true}, one, turns(fake.User(fake.File("a.pdf", "application/pdf", []byte("%PDF-1.4")))), "PDF"},
		{fake.Model{NoAudio: true}, one, turns(fake.User(fake.File("a.wav", "audio/wav", []byte("RIFF")))), "audio"},
		{fake.Model{NoURLs: true}, one, turns(fake.User(fake.ImageURL("https://example.com/a.png"))), "downloading"},
		{fake.Model{NoToolPictures: true}, one, turns(hello, fake.ToolResult("shot", picture)), "role 'tool'"},
		{fake.Model{StringContent: true}, turns(hello), turns(fake.User(text, text)), "must be a string"},
		{fake.Model{Formats: []string{"jpeg"}}, turns(hello), one, "unsupported image format: image/png"},
		{fake.Model{MaxBase64: 1000}, one, turns(fake.User(fake.Image(fake.Noisy(40, 40, 1)))), "> 1000 bytes"},
		{fake.Model{MaxSide: 56}, one, turns(fake.User(wide)), "56 pixels"},
		{fake.Model{MinSide: 28}, one, turns(fake.User(fake.Image(fake.PNG(56, 27, 1)))), "larger than 27"},
		{fake.Model{MaxPictures: 1}, one, turns(fake.User(picture), fake.User(picture)), "number of images (1)"},
		{fake.Model{MaxPerMessage: 1}, turns(fake.User(picture), fake.User(picture)), turns(fake.User(picture, picture)), "max allowed is 1"},
		{fake.Model{ManyAfter: 1, ManySide: 56}, turns(fake.User(wide)), turns(fake.User(wide, picture)), "many-image"},
		{fake.Model{MaxPromptTokens: 2}, one, turns(fake.User(wide)), "3 tokens > 2"},
		{fake.Model{MaxRequest: 200}, turns(hello), one, "too large"},
	} {
		t.Run(c.says, func(t *testing.T) {
			status := http.StatusBadRequest
			if c.model.MaxRequest > 0 {
				status = http.StatusRequestEntityTooLarge
			}
			expect(t, ask(serving(c.model), "responses", c.taken...), 200)
			expect(t, ask(serving(c.model), "responses", c.refused...), status, c.says)
			expect(t, ask(&fake.Provider{}, "responses", c.refused...), 200)
			c.model.Refusal = &fake.Reply{Status: 500, Body: "other words"}
			expect(t, ask(serving(c.model), "responses", c.refused...), 500, "other words")
		})
	}
}

func TestEveryWireRefusesInItsOwnShape(t *testing.T) {
	shapes := map[string]string{
		"chat": `"param":null`, "responses": `"param":null`, "messages": `"type":"error"`, "gemini": "INVALID_ARGUMENT", "ollama": `{"error":"`,
	}
	onEveryWire(t, func(t *testing.T, wire string) {
		p := &fake.Provider{}
		path, body := fake.Request(wire, "m", fake.User(fake.Image(red)))
		expect(t, post(p, path, body[:len(body)-1]), 400, shapes[wire])
		expect(t, post(p, path, bytes.Replace(body, []byte("iVBOR"), []byte("!VBOR"), 1)), 400, "base64")
		expect(t, ask(p, wire, fake.User(fake.Text(" "))), 400, "non-empty")
		expect(t, ask(p, wire, fake.User(fake.Image(red[:len(red)-20]))), 400, "Could not process image")
		expect(t, ask(p, wire, fake.User(fake.Image([]byte("BMbitmap")))), 400, "unsupported image format: image/bmp")
		if wire != "ollama" {
			expect(t, ask(p, wire, fake.User(fake.ImageAs("image/jpeg", red))), 400, "does not match")
			expect(t, ask(p, wire, fake.User(fake.File("a.pdf", "application/pdf", red))), 400, "Could not process PDF")
		}
		if w := ask(p, wire, hello, fake.ToolResult("shot", fake.Image(red))); (w.Code == 400) != (wire == "chat") {
			t.Errorf("a tool's picture got %d %s", w.Code, w.Body)
		}
		if calls := p.Calls(); !calls[len(calls)-1].Pictures[0].InTool {
			t.Error("a tool's picture was not recorded as one")
		}

		p = &fake.Provider{Keys: []string{"k"}, Models: map[string]fake.Model{"other": {}}}
		expect(t, post(p, path, body, "Authorization", "Bearer wrong"), 401)
		for _, header := range []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"} {
			expect(t, post(p, path, body, header, "k"), 404, "does not exist")
		}
	})
}

var structures = []struct{ wire, turns, says string }{
	{"chat", `{"role":"tool","tool_call_id":"a","content":"x"}`, "answers no tool call"},
	{"chat", `{"role":"assistant","tool_calls":[{"id":"a"},{"id":"b"}]},{"role":"tool","tool_call_id":"a","content":"x"},{"role":"user","content":"x"},{"role":"tool","tool_call_id":"b","content":"x"}`, "followed at once"},
	{"chat", `{"role":"assistant","content":[{"type":"image_url","image_url":"https://example.com/a"}]}`, "role 'assistant'"},
	{"chat", `{"role":"user","content":[{"type":"image_url","image_url":{"url":"file:///a.png"}}]}`, "invalid image URL"},
	{"chat", `{"role":"user","content":[{"type":"input_text","text":"x"}]}`, "not valid for the role"},
	{"chat", `{"role":"user","content":[]}`, "must not be empty"},
	{"chat", `{"role":"model","content":"x"}`, "unknown role"},
	{"responses", `{"role":"assistant","content":[{"type":"input_text","text":"x"}]}`, "not valid for the role"},
	{"responses", `{"type":"computer_call","call_id":"a"}`, "followed at once"},
	{"responses", `{"type":"computer_call","call_id":"a"},{"type":"function_call_output","call_id":"a","output":"x"}`, "answers no tool call"},
	{"responses", `{"type":"computer_call","call_id":"a"},{"type":"computer_call_output","call_id":"a","output":{"type":"input_text","text":"x"}}`, "computer_screenshot"},
	{"responses", `{"type":"computer_call","call_id":"a"},{"type":"computer_call_output","call_id":"a","output":{"type":"computer_screenshot","image_url":"data:image/png;base64,RED"}}`, ""},
	{"responses", `{"type":"picture"}`, "unknown item type"},
	{"messages", `{"role":"assistant","content":[{"type":"tool_use","id":"a"}]},{"role":"user","content":[{"type":"text","text":"x"},{"type":"tool_result","tool_use_id":"a"}]}`, "followed at once"},
	{"messages", `{"role":"assistant","content":[{"type":"tool_use","id":"a"},{"type":"tool_use","id":"b"}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"b"},{"type":"tool_result","tool_use_id":"a"}]},{"role":"system","content":"x"}`, ""},
	{"messages", `{"role":"user","content":[{"type":"document","source":{"type":"content","content":[{"type":"image","source":{"type":"base64","media_type":"image/gif","data":"RED"}}]}}]}`, "does not match"},
	{"messages", `{"role":"assistant","content":[{"type":"image","source":{"type":"url","url":"https://example.com/a"}}]}`, "not valid for the role"},
	{"gemini", `{"parts":[{"text":"x","inlineData":{"mimeType":"image/png","data":"RED"}}]}`, "exactly one"},
	{"gemini", `{"parts":[{"inline_data":{"mime_type":"image/png","data":"RED"}}]}`, ""},
	{"gemini", `{"role":"model","parts":[{"functionCall":{"name":"a"}}]},{"parts":[{"text":"x"}]}`, "followed at once"},
	{"gemini", `{"role":"model","parts":[{"functionCall":{"name":"a"}}]},{"parts":[{"functionResponse":{"name":"a","response":{},"parts":[{"text":"x"}]}}]}`, "not valid for the role"},
	{"ollama", `{"role":"user","content":[{"type":"text","text":"x"}]}`, "must be a string"},
}

func withTurns(wire, turns string) (path string, body []byte) {
	path, body = fake.Request(wire, "m")
	turns = strings.ReplaceAll(turns, "RED", base64.StdEncoding.EncodeToString(red))
	return path, bytes.Replace(body, []byte("null"), []byte("["+turns+"]"), 1)
}

func TestStructureIsJudgedAsProvidersJudgeIt(t *testing.T) {
	for _, c := range structures {
		status := http.StatusBadRequest
		if c.says == "" {
			status = http.StatusOK
		}
		path, body := withTurns(c.wire, c.turns)
		expect(t, post(&fake.Provider{}, path, body), status, c.says)
	}
}

func TestAChatOnlyProviderHoldsChatToTheLetter(t *testing.T) {
	const (
		user   = `{"role":"user","content":"x"}`
		call   = `"tool_calls":[{"id":"reasoned_1_0","type":"function","function":{"name":"a","arguments":"{}"}}]`
		result = `{"role":"tool","tool_call_id":"reasoned_1_0","content":"x"}`
		turn   = `{"role":"assistant","reasoning_content":"I thought hard before reasoned_1_0.",` + call + `},` + result
	)
	p := serving(fake.Model{WantsReasoning: true, NoUserAfterTool: true, MaxOutput: 100})
	p.ChatOnly = true
	expect(t, ask(p, "messages", hello), 404)
	expect(t, ask(p, "responses", hello), 404)
	expect(t, ask(p, "chat", hello, fake.Stream()), 200, "I thought hard before reasoned_1_0.")
	for _, c := range []struct{ more, turns, says string }{
		{`"max_tokens":100,`, user + "," + turn, ""},
		{`"max_tokens":101,`, user, "[1, 100]"},
		{`"store":false,`, user, "field: store"},
		{`"tool_choice":"auto",`, user, "only allowed when"},
		{`"tools":[{"type":"function","function":{"name":"a.b"}}],`, user, "invalid or taken"},
		{`"tools":[{"type":"function","function":{"name":"a","parameters":{}}}],`, user, "with properties"},
		{"", `{"role":"user","content":[{"type":"text","text":"x","cache_control":{}}]}`, "field: cache_control"},
		{"", user + `,{"role":"system","content":"x"}`, "only come first"},
		{"", turn + "," + turn, "used before"},
		{"", turn + "," + user, "after role 'tool'"},
		{"", `{"role":"assistant","reasoning_content":"Other thoughts.",` + call + `},` + result, "passed back"},
	} {
		status := http.StatusBadRequest
		if c.says == "" {
			status = http.StatusOK
		}
		expect(t, post(p, "/chat/completions", []byte(`{"model":"m",`+c.more+`"messages":[`+c.turns+`]}`)), status, c.says)
	}
}

func TestAThinkingBlockFitsOnlyItsOwnPrefix(t *testing.T) {
	p := serving(fake.Model{BindsThinking: true})
	first := ask(p, "messages", hello)
	signature := p.Calls()[0].Signature
	expect(t, first, 200, `"signature":"`+signature+`"`, `"type":"thinking"`)
	replay := fake.Assistant(fake.Thinking(signature), fake.Text("ok"))

	path, body := fake.Request("messages", "m", hello, replay, hello)
	expect(t, post(p, path, body), 200)
	cached := bytes.Replace(body, []byte(`"hello"`), []byte(`[{"type":"text","text":"hello","cache_control":{"type":"ephemeral"}}]`), 1)
	expect(t, post(p, path, cached), 200)
	expect(t, ask(p, "messages", fake.User(fake.Text("changed")), replay, hello), 400, "Invalid `signature`")
}

func FuzzAnyBodyIsAnsweredOrRefused(f *testing.F) {
	for _, c := range structures {
		_, body := withTurns(c.wire, c.turns)
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, path := range []string{"/chat/completions", "/responses", "/messages", "/models/m:generateContent", "/api/chat", "/api/generate"} {
			if w := post(&fake.Provider{}, path, body); w.Code != 200 && w.Code != 400 {
				t.Errorf("%s answered %d %s", path, w.Code, w.Body)
			}
		}
	})
}
