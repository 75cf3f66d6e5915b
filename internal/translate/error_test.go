package translate_test

import (
	"net/http"
	"reflect"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/wire"
)

func TestAnErrorHasTheShapeThatItsClientActsOn(t *testing.T) {
	overflow := refusal.Refusal{Class: refusal.ContextLength, Status: 413, Limit: 8000, Message: "Over 8000: 9,100"}
	for _, c := range []struct {
		client wire.Name
		r      refusal.Refusal
		status int
		want   string
	}{
		{wire.Messages, overflow, 400, `{'type':'invalid_request_error','message':'prompt is too long: 9100 tokens > 8000 maximum (Over 8000: 9,100)'}`},
		{wire.Messages, refusal.Refusal{Class: refusal.ContextLength, Message: "Full"}, 400, `{'type':'invalid_request_error','message':'prompt is too long: Full'}`},
		{wire.Messages, refusal.Refusal{Class: refusal.Overloaded, Status: 503, Message: "Busy"}, 529, `{'type':'overloaded_error','message':'Busy'}`},
		{wire.Messages, refusal.Refusal{Class: refusal.RateLimit, Status: 400, Message: "Slow"}, 429, `{'type':'rate_limit_error','message':'Slow'}`},
		{wire.Responses, overflow, 400, `{'message':'Over 8000: 9,100','type':'invalid_request_error','param':null,'code':'context_length_exceeded'}`},
		{wire.Responses, refusal.Refusal{Class: refusal.Auth, Status: 401, Message: "Who"}, 401, `{'message':'Who','type':'authentication_error','param':null,'code':null}`},
	} {
		status, contentType, body := translate.Error(c.client, true, c.r, "")
		if status != c.status || contentType != "application/json" {
			t.Errorf("%+v gave %d %s", c.r, status, contentType)
		}
		wantJSON(t, parse(t, body).Get("error"), c.want)
	}
}

func TestCodexGetsARateLimitAsAFailedResponse(t *testing.T) {
	limited := refusal.Refusal{Class: refusal.RateLimit, Status: 429, RetryAfter: 1500 * time.Millisecond}
	status, contentType, body := translate.Error(wire.Responses, true, limited, "Slow")
	if status != http.StatusOK || contentType != "text/event-stream" {
		t.Error(status, contentType)
	}
	wantJSON(t, events(t, body)[0].Get("type"), `'response.created'`)
	wantJSON(t, events(t, body)[1].Get("response", "error"), `{'code':'rate_limit_exceeded','message':'Please try again in 1.5s. Slow'}`)
	if status, _, _ = translate.Error(wire.Responses, false, limited, ""); status != http.StatusTooManyRequests {
		t.Error(status)
	}
}

func TestAFailureInAStreamSaysWhetherToRetry(t *testing.T) {
	for _, c := range []struct{ event, messages, responses string }{
		{`{}`, "api_error", "server_error"},
		{call(first, "read", `{`) + "\n\ndata: " + done, "api_error", "server_error"},
		{finish("insufficient_system_resource"), "api_error", "server_error"},
		{finish("model_context_window_exceeded"), "invalid_request_error", "context_length_exceeded"},
		{`{'error':{'code':429}}`, "rate_limit_error", "rate_limit_exceeded"},
		{`{'error':{'code':'data_inspection_failed'}}`, "invalid_request_error", "invalid_prompt"},
	} {
		for client, want := range map[wire.Name]string{wire.Messages: c.messages, wire.Responses: c.responses} {
			list := events(t, relay(request(t, client, conversation(client, true), home), sse(text("A"), c.event)))
			last := list[len(list)-1]
			wantJSON(t, last.Get("error", "type").Or(last.Get("response", "error", "code")), `'`+want+`'`)
		}
	}
}

func TestARefusalTeachesOneLessonOnce(t *testing.T) {
	type lessons = translate.Lessons
	for message, want := range map[string]lessons{
		"Invalid max_tokens value, the valid range of max_tokens is [1, 8192]":                                   {MaxOutput: 8192},
		"max_tokens is too large: 32000. This model supports at most 16384 completion tokens":                    {MaxOutput: 16384},
		"max_tokens is not valid: integer above maximum value, expected a value <= 12288, but got 32000":         {MaxOutput: 12288},
		"max_tokens: 32000 > 4096, which is the maximum":                                                         {MaxOutput: 4096},
		"`max_tokens` must be less than or equal to `8000`, the maximum value is less than the `context_window`": {MaxOutput: 8000},
		"maxOutputTokens is 70000 but the supported range is from 1 (inclusive) to 65537 (exclusive)":            {MaxOutput: 65536},
		"max_tokens 32000 exceeds the model limit of 4000":                                                       {MaxOutput: 4000},
		"max_tokens is too large": {MaxOutput: 8192},
		"The maximum context length is 32768 tokens. You requested 40000 (8000 in the messages, 32000 in the completion)": {MaxOutput: 8192},
		"The maximum context length is 32768 tokens. You requested 40000 (36000 in the messages, 4000 in the completion)": {},
		"The prompt and max_tokens exceed the limit of 32768":                                                             {},
		"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.":                                       {CompletionTokens: true},
		"The `reasoning_content` in the thinking mode must be passed back to the API.":                                    {NeedsReasoning: true},
		"thinking is enabled but reasoning_content is missing in assistant tool call message at index 2":                  {NeedsReasoning: true},
		"messages.2.assistant.reasoning_content: property is unsupported":                                                 {NoReasoning: true},
		"Function call is missing a thought_signature":                                                                    {NeedsSignatures: true},
		`{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"]}]}`:                                         {NoStreamOptions: true},
		"Unknown name parallel_tool_calls":                                                                                {NoParallelSetting: true},
		"tool_choice 'required' is incompatible with thinking enabled":                                                    {NoToolChoice: true},
		"This response_format type is unavailable now":                                                                    {NoFormat: true},
		"Function tools with reasoning_effort are not supported":                                                          {NoThinkingSwitch: true},
		"Unrecognized request argument supplied: thinking":                                                                {NoThinkingSwitch: true},
		"invalid temperature: only 1 is allowed for this model":                                                           {NoSampling: true},
		"schema must not have 'oneOf'/'anyOf' at the top level":                                                           {NoRootUnions: true},
		"Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.":                                          {ShortIDs: true},
		"Unexpected role 'user' after role 'tool'":                                                                        {AssistantAfterTool: true},
		"This model does not support image input":                                                                         {},
	} {
		got, changed := lessons{}.After(http.StatusBadRequest, message)
		if got != want || changed != (want != lessons{}) {
			t.Errorf("%s: got %+v", message, got)
		}
		if again, changed := got.After(http.StatusBadRequest, message); changed {
			t.Errorf("%s: then %+v", message, again)
		}
		if _, changed := (lessons{}).After(http.StatusTooManyRequests, message); changed {
			t.Errorf("%s: a rate limit taught a lesson", message)
		}
	}
}

func TestAddKeepsEveryLessonAndTheLowerLimit(t *testing.T) {
	all := translate.Lessons{MaxOutput: 100}
	for _, field := range reflect.ValueOf(&all).Elem().Fields() {
		if field.Kind() == reflect.Bool {
			field.SetBool(true)
		}
	}
	for _, other := range []translate.Lessons{{}, {MaxOutput: 200}} {
		if all.Add(other) != all || other.Add(all) != all {
			t.Errorf("%+v and %+v", all.Add(other), other.Add(all))
		}
	}
}
