package translate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/wire"
)

var clients = []wire.Name{wire.Messages, wire.Responses}

// quoted lets a fixture write ' for ".
func quoted(text string) string { return strings.ReplaceAll(text, "'", `"`) }

func request(t testing.TB, from wire.Name, body string, to translate.Target) *translate.Translation {
	t.Helper()
	translation, err := translate.Request(from, []byte(quoted(body)), to)
	if err != nil {
		t.Fatal(err)
	}
	return translation
}

func parse(t testing.TB, text []byte) jsonspan.Value {
	t.Helper()
	v, err := jsonspan.Parse(text)
	if err != nil || !json.Valid(text) {
		t.Fatalf("not JSON: %s", text)
	}
	return v
}

// chat returns the Chat request for a body.
func chat(t testing.TB, from wire.Name, body string, to translate.Target) jsonspan.Value {
	t.Helper()
	return parse(t, bytes.Join(request(t, from, body, to).Body, nil))
}

func wantJSON(t testing.TB, got jsonspan.Value, want string) {
	t.Helper()
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(quoted(want))); err != nil {
		t.Fatalf("%v: %s", err, want)
	}
	if string(got.Raw()) != compact.String() {
		t.Errorf("got  %s\nwant %s", got.Raw(), &compact)
	}
}

// conversation returns a request that offers the tools read and list, with more turns after the user's first.
func conversation(client wire.Name, stream bool, turns ...string) string {
	list := strings.Join(append([]string{`{'role':'user','content':'Hi'}`}, turns...), ",")
	if client == wire.Messages {
		return fmt.Sprintf(`{'model':'m','stream':%t,'tools':[{'name':'read'},{'name':'list'}],'messages':[%s]}`, stream, list)
	}
	return fmt.Sprintf(`{'model':'m','stream':%t,'tools':[{'type':'function','name':'read'},{'type':'function','name':'list'}],'input':[%s]}`, stream, list)
}

// sse makes a Chat stream of events.
func sse(events ...string) string {
	return "data: " + quoted(strings.Join(events, "\n\ndata: ")) + "\n\n"
}

const done = "[DONE]"

func delta(members string) string { return `{'choices':[{'index':0,'delta':{` + members + `}}]}` }
func text(s string) string        { return delta(`'content':'` + s + `'`) }
func finish(reason string) string {
	return `{'choices':[{'index':0,'delta':{},'finish_reason':'` + reason + `'}]}`
}

// call makes a fragment. Its head is members such as the index, each with its comma.
func call(head, name, arguments string) string {
	arguments = string(jsonspan.Escape(quoted(arguments)))
	return delta(`'tool_calls':[{` + head + `'function':{'name':'` + name + `','arguments':'` + arguments + `'}}]`)
}

// relay returns what the client gets of an answer that comes in these pieces.
func relay(translation *translate.Translation, pieces ...string) (out []byte) {
	a := translation.Answer("answer")
	for _, piece := range pieces {
		out = a.Write(out, []byte(piece))
	}
	return a.End(out, io.EOF)
}

// events returns the data of a client's stream.
func events(t testing.TB, stream []byte) (list []jsonspan.Value) {
	t.Helper()
	for event := range strings.SplitSeq(strings.TrimSuffix(string(stream), "\n\n"), "\n\n") {
		name, data, _ := strings.Cut(event, "\ndata: ")
		v := parse(t, []byte(data))
		if name != "event: "+v.Get("type").Text() || strings.ContainsAny(data, "\r\n") {
			t.Fatalf("a malformed event: %q", event)
		}
		list = append(list, v)
	}
	return list
}

// An outcome is what a client makes of a stream.
type outcome struct {
	text, reasoning string
	calls           string // each as its name and arguments, and then a semicolon
	stop            string // end, length, filter or error
}

func outcomeOf(t testing.TB, stream []byte) (o outcome) {
	t.Helper()
	stops := map[string]string{
		"end_turn": "end", "tool_use": "end", "max_tokens": "length", "refusal": "filter", "error": "error",
		"response.completed": "end", "max_output_tokens": "length", "content_filter": "filter", "response.failed": "error",
	}
	for _, e := range events(t, stream) {
		typ, d := e.Pair("type", "delta")
		switch item := e.Get("item"); typ.Text() {
		case "content_block_start":
			o.calls += e.Get("content_block", "name").Text()
		case "content_block_delta":
			o.text += d.Get("text").Text()
			o.reasoning += d.Get("thinking").Text()
			if arguments := d.Get("partial_json"); arguments.Exists() {
				o.calls += arguments.Text() + ";"
			}
		case "response.output_text.delta":
			o.text += d.Text()
		case "response.reasoning_summary_text.delta":
			o.reasoning += d.Text()
		case "response.output_item.done":
			if item.Get("call_id").Exists() {
				o.calls += item.Get("name").Text() + item.Get("arguments").Text() + ";"
			}
		}
		o.stop += stops[d.Get("stop_reason").Or(e.Get("response", "incomplete_details", "reason")).Or(typ).Text()]
	}
	return o
}

// replay returns the turns that a client sends back after a Chat answer, with a result for each call.
func replay(t testing.TB, client wire.Name, to translate.Target, answer string) (turns []string) {
	t.Helper()
	whole := parse(t, relay(request(t, client, conversation(client, false), to), answer))
	if client == wire.Messages {
		turns = append(turns, `{'role':'assistant','content':`+string(whole.Get("content").Raw())+`}`)
	}
	var results []string
	for _, block := range whole.Get("content").Or(whole.Get("output")).Elements() {
		if client == wire.Responses {
			turns = append(turns, string(block.Raw()))
		}
		switch block.Get("type").Text() {
		case "tool_use":
			results = append(results, `{'role':'user','content':[{'type':'tool_result','tool_use_id':'`+block.Get("id").Text()+`','content':'ok'}]}`)
		case "function_call":
			results = append(results, `{'type':'function_call_output','call_id':'`+block.Get("call_id").Text()+`','output':'ok'}`)
		}
	}
	return append(turns, results...)
}
