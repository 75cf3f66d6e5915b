package wire_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/lendeye/lendeye/internal/wire"
)

// A reply is one answer in a wire's events and as a whole: it thinks "hm",
// says "a}b" and is cut off.
type reply struct {
	preamble, content, finish []string
	whole, filtered, toolCall string
}

var replies = map[wire.Name]reply{
	wire.Chat: {
		preamble: []string{`{"choices":[]}`, `{"choices":[{"delta":{"role":"assistant","content":"","refusal":null},"finish_reason":null}],"error":null}`},
		content:  []string{`{"choices":[{"delta":{"reasoning_content":"hm"}}]}`, `{"choices":[{"delta":{"content":"a}"}}]}`, `{"choices":[{"delta":{"content":"b"}}]}`},
		finish:   []string{`{"choices":[{"delta":{},"finish_reason":"length"}]}`, `{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":3,"prompt_tokens_details":{"cached_tokens":4}}}`},
		whole: `{"choices":[{"message":{"content":[{"type":"thinking","thinking":[{"text":"hm"}]},{"type":"text","text":"a}b"}]},"finish_reason":"length"}],` +
			`"usage":{"prompt_tokens":9,"completion_tokens":3,"prompt_cache_hit_tokens":4}}`,
		filtered: `{"choices":[{"message":{"content":null,"refusal":"no"},"finish_reason":"stop"}]}`,
		toolCall: `{"choices":[{"delta":{"tool_calls":[{"index":0}]}}]}`,
	},
	wire.Responses: {
		preamble: []string{`{"type":"response.created","response":{"status":"in_progress","error":null}}`, `{"type":"response.output_item.added","item":{"type":"message"}}`},
		content:  []string{`{"type":"response.reasoning_summary_text.delta","delta":"hm"}`, `{"type":"response.output_text.delta","delta":"a}b"}`},
		finish:   []string{`{"type":"response.incomplete","response":` + wholeResponse + `}`},
		whole:    wholeResponse,
		filtered: `{"status":"incomplete","incomplete_details":{"reason":"content_filter"},"output":[]}`,
		toolCall: `{"type":"response.output_item.added","item":{"type":"function_call"}}`,
	},
	wire.Messages: {
		preamble: []string{
			`{"type":"message_start","message":{"content":[],"usage":{"input_tokens":3,"cache_creation_input_tokens":2,"cache_read_input_tokens":4,"output_tokens":1}}}`,
			`{"type":"ping"}`, `{"type":"content_block_start","content_block":{"type":"text","text":""}}`,
		},
		content: []string{`{"type":"content_block_delta","delta":{"thinking":"hm"}}`, `{"type":"content_block_delta","delta":{"text":"a}b"}}`},
		finish:  []string{`{"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"output_tokens":3}}`, `{"type":"message_stop"}`},
		whole: `{"type":"message","content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"a}b"}],"stop_reason":"max_tokens",` +
			`"usage":{"input_tokens":5,"cache_read_input_tokens":4,"output_tokens":3}}`,
		filtered: `{"type":"message","content":[],"stop_reason":"refusal"}`,
		toolCall: `{"type":"content_block_start","content_block":{"type":"tool_use"}}`,
	},
	wire.Gemini: {
		preamble: []string{`{"candidates":[{"content":{"role":"model","parts":[{"text":""}]}}]}`},
		content:  []string{`{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"a}b"}]}}]}`},
		finish:   []string{`{"candidates":[{"finishReason":"MAX_TOKENS"}],"usageMetadata":{"promptTokenCount":9,"cachedContentTokenCount":4,"candidatesTokenCount":3}}`},
		whole: `{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"a}b"}]},"finishReason":"MAX_TOKENS"}],` +
			`"usageMetadata":{"promptTokenCount":9,"cachedContentTokenCount":4,"candidatesTokenCount":2,"thoughtsTokenCount":1}}`,
		filtered: `{"promptFeedback":{"blockReason":"SAFETY"}}`,
		toolCall: `{"candidates":[{"content":{"parts":[{"functionCall":{}}]}}]}`,
	},
	wire.Ollama: {
		preamble: []string{`{"message":{"role":"assistant","content":""},"done":false}`},
		content:  []string{`{"message":{"thinking":"hm"}}`, `{"message":{"content":"a}b"}}`},
		finish:   []string{`{"message":{"content":""},"done":true,"done_reason":"length","prompt_eval_count":9,"prompt_eval_cached_count":4,"eval_count":3}`},
		whole:    `{"thinking":"hm","response":"a}b","done":true,"done_reason":"length","prompt_eval_count":9,"prompt_eval_cached_count":4,"eval_count":3}`,
		toolCall: `{"message":{"tool_calls":[{}]}}`,
	},
}

const wholeResponse = `{"status":"incomplete","error":null,"output":[{"type":"reasoning","summary":[{"text":"hm"}]},{"type":"message","content":[{"type":"output_text","text":"a}b"}]}],` +
	`"usage":{"input_tokens":9,"input_tokens_details":{"cached_tokens":4},"output_tokens":3}}`

func frame(before, after string, groups ...[]string) (stream string) {
	for _, events := range groups {
		for _, event := range events {
			stream += before + event + after
		}
	}
	return stream
}

func sse(groups ...[]string) string { return frame(": wait\n\nevent: e\ndata: ", "\n\n", groups...) }

func TestAnAnswerIsReadInAnyFraming(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		r := replies[d.wire]
		want := wire.Answer{Text: "a}b", Reasoning: "hm", CutOff: true, Usage: wire.Usage{Input: 9, Cached: 4, Output: 3}}
		for _, body := range []string{
			"\n " + r.whole,
			sse(r.preamble, r.content, r.finish) + "data: [DONE]\n\n",
			strings.TrimSpace(frame("data:", "\r\n", r.preamble, r.content, r.finish)),
			frame("", "\n", r.preamble, r.content, r.finish),
			"[" + frame(",", "\r\n", r.preamble, r.content, r.finish)[1:] + "]",
			"data: {\ndata: " + r.whole[1:] + "\n\n",
		} {
			for _, reader := range []io.Reader{strings.NewReader(body), iotest.OneByteReader(strings.NewReader(body))} {
				var deltas string
				if got, err := d.wire.ReadAnswer(reader, func(e wire.Event) {
					text, _ := e.(wire.TextDelta)
					deltas += string(text)
				}); err != nil || got != want || deltas != want.Text {
					t.Errorf("got %+v, %q, %v from %s", got, deltas, err, body)
				}
			}
		}
		if r.filtered != "" {
			if got, err := d.wire.ReadAnswer(strings.NewReader(r.filtered), nil); err != nil || got != (wire.Answer{Filtered: true}) {
				t.Errorf("filtered: got %+v, %v", got, err)
			}
		}
	})
}

func TestEveryWireGivesTheSameEventsStreamedOrWhole(t *testing.T) {
	const arguments = `"{\"a\":1}"`
	for name, bodies := range map[wire.Name][]string{
		wire.Chat: {
			`{"choices":[{"message":{"reasoning":"hm","content":"so","tool_calls":[{"id":"c1","function":{"name":"f","arguments":` + arguments + `}},` +
				`{"id":"c2","function":{"name":"g","arguments":"{}"}}]},"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":9}}`,
			sse([]string{
				`{"choices":[{"delta":{"reasoning":"hm","content":"so","tool_calls":[{"index":3,"id":"c1","function":{"name":"f","arguments":"{\"a"}}]}}]}`,
				`{"choices":[{"delta":{"tool_calls":[{"index":3,"function":{"arguments":"\":1}"}},{"index":3,"id":"c2","function":{"name":"g","arguments":"{}"}}]}}]}`,
				`{"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":9}}`,
			}),
		},
		wire.Messages: {
			`{"content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"so"},{"type":"tool_use","id":"c1","name":"f","input":{"a":1}},` +
				`{"type":"tool_use","id":"c2","name":"g","input":{}}],"stop_reason":"tool_use","usage":{"input_tokens":9}}`,
			sse([]string{
				`{"type":"content_block_delta","delta":{"thinking":"hm"}}`, `{"type":"content_block_delta","index":1,"delta":{"text":"so"}}`,
				`{"type":"content_block_start","index":2,"content_block":{"type":"server_tool_use","id":"s"}}`,
				`{"type":"content_block_delta","index":2,"delta":{"partial_json":"{}"}}`,
				`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"c1","name":"f","input":{}}}`,
				`{"type":"content_block_delta","index":3,"delta":{"partial_json":` + arguments + `}}`,
				`{"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"c2","name":"g","input":{}}}`,
				`{"type":"content_block_delta","index":4,"delta":{"partial_json":"{}"}}`,
				`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":9}}`,
			}),
		},
		wire.Responses: {
			`{"status":"completed","output":[{"type":"reasoning","summary":[{"text":"hm"}]},{"type":"message","content":[{"text":"so"}]},` +
				`{"type":"function_call","call_id":"c1","name":"f","arguments":` + arguments + `},` +
				`{"type":"custom_tool_call","call_id":"c2","name":"g","input":"{}"}],"usage":{"input_tokens":9}}`,
			sse([]string{
				`{"type":"response.reasoning_text.delta","delta":"hm"}`, `{"type":"response.output_text.delta","delta":"so"}`,
				`{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","call_id":"c1","name":"f","arguments":""}}`,
				`{"type":"response.function_call_arguments.delta","output_index":2,"delta":` + arguments + `}`,
				`{"type":"response.output_item.added","output_index":3,"item":{"type":"custom_tool_call","call_id":"c2","name":"g","input":"{}"}}`,
				`{"type":"response.completed","response":{"status":"completed","output":[{"type":"function_call","call_id":"c1"}],"usage":{"input_tokens":9}}}`,
			}),
		},
		wire.Gemini: {`{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"so"},{"functionCall":{"id":"c1","name":"f","args":{"a":1}}},` +
			`{"functionCall":{"id":"c2","name":"g","args":{}}}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9}}`},
		wire.Ollama: {`{"message":{"thinking":"hm","content":"so","tool_calls":[{"id":"c1","function":{"name":"f","arguments":{"a":1}}},` +
			`{"id":"c2","function":{"name":"g","arguments":{}}}]},"done":true,"prompt_eval_count":9}`},
	} {
		want := []wire.Event{
			wire.ReasoningDelta("hm"), wire.TextDelta("so"), wire.ToolCallDelta{ID: "c1", Name: "f", Arguments: `{"a":1}`},
			wire.ToolCallDelta{Index: 1, ID: "c2", Name: "g", Arguments: "{}"}, wire.Usage{Input: 9}, wire.StopToolCall,
		}
		for _, body := range bodies {
			var got []wire.Event
			collect := func(e wire.Event) {
				if more, ok := e.(wire.ToolCallDelta); ok && more.Name == "" {
					call := got[len(got)-1].(wire.ToolCallDelta)
					call.Arguments += more.Arguments
					got[len(got)-1] = call
				} else {
					got = append(got, e)
				}
			}
			if _, err := name.ReadAnswer(strings.NewReader(body), collect); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s: got %+v, %v", name, got, err)
			}
			got = nil
			if _, err := name.ReadAnswer(strings.NewReader(body[:len(body)-9]), collect); err == nil || slices.Contains(got, want[5]) {
				t.Errorf("%s, cut off: got %+v, %v", name, got, err)
			}
		}
	}
}

func TestAnAnswerWithoutItsFinishIsAnError(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		r := replies[d.wire]
		if got, err := d.wire.ReadAnswer(strings.NewReader(sse(r.content)), nil); !errors.Is(err, io.ErrUnexpectedEOF) || got.Text != "a}b" {
			t.Errorf("got %+v, %v", got, err)
		}
		broken := io.MultiReader(strings.NewReader(sse(r.content)), iotest.ErrReader(io.ErrClosedPipe))
		if _, err := d.wire.ReadAnswer(broken, nil); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
		for _, body := range []string{"", "{}", "<html>Sign in</html>", r.whole[:len(r.whole)-1], sse([]string{`{"lost`}, r.finish)} {
			if got, err := d.wire.ReadAnswer(strings.NewReader(body), nil); err == nil {
				t.Errorf("got %+v from %q", got, body)
			}
		}
	})
}

func TestAnUpstreamErrorNeverBecomesText(t *testing.T) {
	own := map[wire.Name]string{
		wire.Chat:      `{"choices":[{"delta":{"content":"busy"},"finish_reason":"error"}]}`,
		wire.Responses: `{"type":"response.failed","response":{"error":{"code":"invalid_image"}}}`,
		wire.Messages:  `{"type":"error"}`,
		wire.Gemini:    `{"success":false,"msg":"busy"}`,
		wire.Ollama:    `{"object":"error","message":"busy"}`,
	}
	eachWire(t, func(t *testing.T, d dialect) {
		preamble, failure := sse(replies[d.wire].preamble), string(d.wire.Error(500, "busy"))
		for body, want := range map[string]string{
			failure:                               failure,
			preamble + failure:                    failure,
			preamble + sse([]string{own[d.wire]}): own[d.wire],
			"event: error\ndata: busy\n\n":        failure,
			"error: " + failure + "\n":            failure,
		} {
			var streamErr *wire.StreamError
			if got, err := d.wire.ReadAnswer(strings.NewReader(body), nil); !errors.As(err, &streamErr) || string(streamErr.Body) != want || got.Text != "" {
				t.Errorf("got %+v, %v from %s", got, err, body)
			}
			if decided, got := d.wire.Opening().Feed([]byte(body)); !decided || string(got) != want {
				t.Errorf("the opening of %s gave %v, %s", body, decided, got)
			}
		}
	})
}

func TestAnOpeningIsDecidedByTheFirstContent(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect) {
		r := replies[d.wire]
		late := sse([]string{string(d.wire.Error(500, "too late"))})
		for _, next := range []string{sse(r.content[:1]) + late, sse([]string{r.toolCall}), sse(r.finish), r.whole, ":" + strings.Repeat("-", 256<<10)} {
			o := d.wire.Opening()
			for _, c := range []byte(sse(r.preamble)) {
				if decided, _ := o.Feed([]byte{c}); decided {
					t.Fatal("decided in the preamble")
				}
			}
			if decided, failure := o.Feed([]byte(next)); !decided || failure != nil {
				t.Errorf("%.80s gave %v, %s", next, decided, failure)
			}
		}
	})
}

func TestThinkingIsSplitOffOnlyAtTheStart(t *testing.T) {
	for text, want := range map[string][2]string{
		"\n<think>\nhm\n</think>\n\nyes": {"hm", "yes"},
		"hm </THINKING>\n  code":         {"hm", "  code"},
		"<think>cut off":                 {"cut off", ""},
		"<think>a <think> b</think>c":    {"a <think> b", "c"},
		"use <think>a</think> tags":      {"", "use <think>a</think> tags"},
		"plain":                          {"", "plain"},
	} {
		if reasoning, answer := wire.SplitThinking(text); [2]string{reasoning, answer} != want {
			t.Errorf("%q: got %q, %q", text, reasoning, answer)
		}
	}
}

func FuzzAnAnswerDoesNotDependOnHowItsBytesArrive(f *testing.F) {
	for i, name := range wire.Names() {
		r := replies[name]
		f.Add(uint8(i), sse(r.preamble, r.content, r.finish))
		f.Add(uint8(i), r.whole)
	}
	f.Fuzz(func(t *testing.T, which uint8, body string) {
		name := dialects[int(which)%len(dialects)].wire
		whole, err := name.ReadAnswer(strings.NewReader(body), nil)
		dripped, dripErr := name.ReadAnswer(iotest.OneByteReader(strings.NewReader(body)), nil)
		if whole != dripped || (err == nil) != (dripErr == nil) {
			t.Errorf("%+v, %v at once; %+v, %v by the byte", whole, err, dripped, dripErr)
		}
		if decided, _ := name.Opening().Feed([]byte(body + "\n\n")); err == nil && !decided {
			t.Error("a whole answer left its opening undecided")
		}
		wire.SplitThinking(body)
	})
}
