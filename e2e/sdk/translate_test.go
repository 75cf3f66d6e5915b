package sdk_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicstream "github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"
	openaistream "github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"

	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/wire"
)

// A gathered answer is what an SDK made of a translated one.
type gathered struct {
	text, reasoning       string
	calls                 string // each as its name and arguments, and then a semicolon
	stop                  string // end, tool, length, filter or error
	input, cached, output int64
}

func chatChunks(done bool, deltas ...string) string {
	var b strings.Builder
	for _, d := range deltas {
		if !strings.HasPrefix(d, "{") {
			d = `{"choices":[{"index":0,` + d + `}]}`
		}
		b.WriteString("data: " + d + "\n\n")
	}
	if done {
		b.WriteString("data: [DONE]\n\n")
	}
	return b.String()
}

const chatUsage = `{"choices":[],"usage":{"prompt_tokens":700,"completion_tokens":9,"prompt_tokens_details":{"cached_tokens":512}}}`

var chatAnswers = []struct {
	name, chat string
	want       gathered
}{
	{
		"reasoning and text by turns",
		chatChunks(true, `"delta":{"reasoning_content":"Hm. "}`, `"delta":{"content":"Grüß "}`, `"delta":{"reasoning_content":"Go on."}`,
			`"delta":{"content":"\"you\"\n"},"finish_reason":"stop"`, chatUsage),
		gathered{"Grüß \"you\"\n", "Hm. Go on.", "", "end", 700, 512, 9},
	},
	{
		"calls that share an index, with a signature after the text",
		chatChunks(true, `"delta":{"content":"Two."}`,
			`"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"open","arguments":"{\"n\":"},"extra_content":{"google":{"thought_signature":"c2ln"}}}]}`,
			`"delta":{"tool_calls":[{"index":0,"function":{"arguments":"1}"}}]}`,
			`"delta":{"tool_calls":[{"index":0,"id":"b","function":{"name":"open","arguments":""}}]},"finish_reason":"stop"`, chatUsage),
		gathered{"Two.", "", `open{"n":1};open{};`, "tool", 700, 512, 9},
	},
	{
		"a whole answer",
		`{"choices":[{"message":{"content":"<think>So.</think>\n\nYes.","tool_calls":[{"id":"a","function":{"name":"open","arguments":{"n":2}}}]},` +
			`"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":5,"completion_tokens":6}}`,
		gathered{"Yes.", "So.", `open{"n":2};`, "tool", 5, 0, 6},
	},
	{
		"the output limit inside a call",
		chatChunks(true, `"delta":{"content":"Now"}`, `"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"open","arguments":"{\"n"}}]},"finish_reason":"length"`, chatUsage),
		gathered{"Now", "", "", "length", 700, 512, 9},
	},
	{
		"a filter",
		chatChunks(true, `"delta":{"content":"Well"},"finish_reason":"content_filter"`, chatUsage),
		gathered{"Well", "", "", "filter", 700, 512, 9},
	},
	{
		"a cut after a whole call",
		chatChunks(false, `"delta":{"content":"One"}`, `"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"open","arguments":"{}"}}]}`),
		gathered{text: "One", stop: "error"},
	},
	{
		"an error before any output",
		chatChunks(false, `{"error":{"message":"Overloaded","type":"overloaded_error"}}`),
		gathered{stop: "error"},
	},
}

func TestTheSDKsGatherTranslatedStreams(t *testing.T) {
	for _, c := range chatAnswers {
		t.Run(c.name, func(t *testing.T) {
			if got := gatherMessages(t, translated(t, wire.Messages, true, c.chat)); got != c.want {
				t.Errorf("Messages gave %+v, want %+v", got, c.want)
			}
			if got := gatherResponses(t, translated(t, wire.Responses, true, c.chat)); got != c.want {
				t.Errorf("Responses gave %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestTheSDKsReadTranslatedWholeAnswers(t *testing.T) {
	for _, c := range chatAnswers {
		if c.want.stop == "error" {
			continue
		}
		var message anthropic.Message
		if err := json.Unmarshal(translated(t, wire.Messages, false, c.chat), &message); err != nil || fromMessage(message) != c.want {
			t.Errorf("%s: Messages gave %+v, %v", c.name, fromMessage(message), err)
		}
		var response responses.Response
		if err := json.Unmarshal(translated(t, wire.Responses, false, c.chat), &response); err != nil || fromResponse(&response) != c.want {
			t.Errorf("%s: Responses gave %+v, %v", c.name, fromResponse(&response), err)
		}
	}
}

// translated returns what a client gets of a Chat answer, with a keep-alive after each line.
func translated(t *testing.T, client wire.Name, stream bool, chat string) (out []byte) {
	t.Helper()
	body := `{"model":"m","stream":%t,"input":"Hi","tools":[{"type":"function","name":"open"}]}`
	if client == wire.Messages {
		body = `{"model":"m","stream":%t,"messages":[{"role":"user","content":"Hi"}],"tools":[{"name":"open"}]}`
	}
	request, err := translate.Request(client, fmt.Appendf(nil, body, stream), translate.Target{})
	if err != nil {
		t.Fatal(err)
	}
	a := request.Answer(t.Name())
	for line := range strings.Lines(chat) {
		out = a.KeepAlive(a.Write(out, []byte(line)))
	}
	return a.End(out, io.EOF)
}

func asEventStream(events []byte) *http.Response {
	return &http.Response{
		StatusCode: http.StatusOK, Request: &http.Request{},
		Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(bytes.NewReader(events)),
	}
}

func gatherMessages(t *testing.T, events []byte) gathered {
	t.Helper()
	s := anthropicstream.NewStream[anthropic.MessageStreamEventUnion](anthropicstream.NewDecoder(asEventStream(events)), nil)
	var message anthropic.Message
	for s.Next() {
		if err := message.Accumulate(s.Current()); err != nil {
			t.Fatal(err)
		}
	}
	got := fromMessage(message)
	if s.Err() != nil {
		got.stop = "error"
	}
	return got
}

func fromMessage(m anthropic.Message) gathered {
	stops := map[anthropic.StopReason]string{"end_turn": "end", "tool_use": "tool", "max_tokens": "length", "refusal": "filter"}
	cached := m.Usage.CacheReadInputTokens
	got := gathered{stop: stops[m.StopReason], input: m.Usage.InputTokens + cached, cached: cached, output: m.Usage.OutputTokens}
	for _, block := range m.Content {
		got.text += block.Text
		got.reasoning += block.Thinking
		if block.Type == "tool_use" {
			got.calls += block.Name + string(block.Input) + ";"
		}
	}
	return got
}

// gatherResponses also checks that the deltas add up to what the last event says.
func gatherResponses(t *testing.T, events []byte) gathered {
	t.Helper()
	s := openaistream.NewStream[responses.ResponseStreamEventUnion](openaistream.NewDecoder(asEventStream(events)), nil)
	var accumulator responses.ResponseAccumulator
	var beforeLast responses.ResponseAccumulatorSnapshot
	for n := int64(0); s.Next(); n++ {
		var event responses.ResponsesServerEventUnion
		if err := json.Unmarshal([]byte(s.Current().RawJSON()), &event); err != nil || s.Current().SequenceNumber != n {
			t.Fatalf("event %d is %s: %v", n, s.Current().RawJSON(), err)
		}
		beforeLast = accumulator.Snapshot()
		if err := accumulator.AddEvent(event); err != nil {
			t.Fatalf("%v: %s", err, s.Current().RawJSON())
		}
	}
	response, err := accumulator.ReconstructedResponse()
	if err != nil || s.Err() != nil {
		t.Fatal(err, s.Err())
	}
	if beforeLast.OutputText() != response.OutputText() || len(beforeLast.Output) != len(response.Output) {
		t.Errorf("the events add up to %+v, but the last says %s", beforeLast, response.RawJSON())
	}
	return fromResponse(response)
}

func fromResponse(r *responses.Response) gathered {
	stops := map[string]string{"completed": "end", "failed": "error", "incompletemax_output_tokens": "length", "incompletecontent_filter": "filter"}
	got := gathered{
		text: r.OutputText(), stop: stops[string(r.Status)+r.IncompleteDetails.Reason],
		input: r.Usage.InputTokens, cached: r.Usage.InputTokensDetails.CachedTokens, output: r.Usage.OutputTokens,
	}
	for _, item := range r.Output {
		switch item.Type {
		case "reasoning":
			for _, part := range item.AsReasoning().Summary {
				got.reasoning += part.Text
			}
		case "function_call":
			call := item.AsFunctionCall()
			got.calls += call.Name + call.Arguments + ";"
			if got.stop == "end" {
				got.stop = "tool"
			}
		}
	}
	return got
}
