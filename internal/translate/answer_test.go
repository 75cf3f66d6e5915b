package translate_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/wire"
)

const (
	first, second = `'index':0,'id':'a',`, `'index':1,'id':'b',`
	atZero, atOne = `'index':0,`, `'index':1,`
	twoCalls      = `read{"p":1};read{"p":2};`
)

type answerCase struct {
	name, chat string
	want       outcome
}

func said(text string) outcome    { return outcome{text: text, stop: "end"} }
func called(calls string) outcome { return outcome{calls: calls, stop: "end"} }
func failed(text string) outcome  { return outcome{text: text, stop: "error"} }

func answerCases() []answerCase {
	whole := quoted(`{'choices':[{'message':{'content':'A','tool_calls':[{'function':{'name':'read','arguments':{'p':1}}},{'function':{'name':'read','arguments':'{\'p\':2}'}}]}}]}`)
	hello := sse(text("A"), text("B"), finish("stop"), done)
	return []answerCase{
		// Framing.
		{"no space after data", strings.ReplaceAll(hello, "data: ", "data:"), said("AB")},
		{"CRLF", strings.ReplaceAll(hello, "\n", "\r\n"), said("AB")},
		{"CR", strings.ReplaceAll(hello, "\n", "\r"), said("AB")},
		{"no blank lines", strings.ReplaceAll(hello, "\n\n", "\n"), said("AB")},
		{"lines of JSON", strings.ReplaceAll(hello, "data: ", ""), said("AB")},
		{"data over several lines", strings.ReplaceAll(hello, `"delta"`, "\r\ndata: \"delta\""), said("AB")},
		{"a byte order mark, comments and pings", "\ufeff" + sse(text("0")) + ": wait\n\nid: 1\ndata:\n\nevent: ping\ndata: alive\n\ndata: {}\n\n" + hello, said("0AB")},
		{"no newline at the end", strings.TrimSpace(sse(text("A"), finish("stop"))), said("A")},
		{"more after the end", hello + sse(text("C"), `{'error':'late'}`), said("AB")},
		{"a whole answer", "\n \n" + strings.ReplaceAll(whole, ":[", ":[\n\n"), outcome{text: "A", calls: twoCalls, stop: "end"}},
		{"a whole message after its deltas", sse(text("A"), `{'choices':[{'message':{'content':'A'},'finish_reason':'stop'}]}`), said("A")},
		{"a second choice", sse(text("A"), `{'choices':[{'index':1,'delta':{'content':'B'}}]}`, done), said("A")},

		// Text and reasoning.
		{"a character cut between surrogates", sse(text(`a\ud83d`), text(`\ude00\\ud83d`), done), said(`a😀\ud83d`)},
		{"a character cut between bytes", sse(text("\xe4\xb8"), text("\x96\xff!"), done), said("世\ufffd!")},
		{"reasoning in two fields", sse(delta(`'reasoning':'R','reasoning_content':'R'`), delta(`'reasoning_text':'S'`), done), outcome{reasoning: "RS", stop: "end"}},
		{"reasoning only in details", sse(delta(`'reasoning_details':[{'type':'reasoning.summary','summary':'R'}]`), text("A"), done), outcome{text: "A", reasoning: "R", stop: "end"}},
		{"think tags in pieces", sse(text(`\n<th`), text(`ink>\nR <`), text(`b>\n</thi`), text(`nk>\n`), text(`\nA <think>`), done), outcome{text: "A <think>", reasoning: "R <b>", stop: "end"}},
		{"only like a think tag", sse(text(" <th"), text("ing>"), done), said(" <thing>")},
		{"only the start of a think tag", sse(text("<"), done), said("<")},
		{"a think tag that stays open", sse(text("<think>R</"), finish("length")), outcome{reasoning: "R</", stop: "length"}},
		{"a refusal", sse(delta(`'refusal':'No'`), finish("stop")), outcome{text: "No", stop: "filter"}},
		{"nothing to say", sse(finish("stop"), done), said("")},

		// Calls.
		{"calls that share an index", sse(call(first, "read", `{'p':`), call(atZero, "", `1}`), call(`'index':0,'id':'b',`, "read", `{'p':`), call(atZero, "", `2}`), done), called(twoCalls)},
		{"calls that share an id", sse(call(first, "read", `{'p':1}`), call(`'index':1,'id':'a',`, "read", `{'p':2}`), done), called(twoCalls)},
		{"calls with neither", sse(call(``, "read", `{'p':`), call(``, "", `1}`), call(``, "read", `{'p':2}`), done), called(twoCalls)},
		{"calls without arguments or ids", sse(call(``, "read", ``), call(``, "list", `null`), done), called(`read{};list{};`)},
		{"fragments by id alone", sse(call(`'id':'a',`, "read", `{'p':`), call(`'id':'b',`, "read", `{'p':`), call(`'id':'a',`, "", `1}`), call(`'id':'b',`, "", `2}`), done), called(twoCalls)},
		{"the name and id on every fragment", sse(call(first, "read", `{'p':'}`), call(first, "read", `{'}`), call(first, "read", ``), done), called(`read{"p":"}{"};`)},
		{"a new id on every fragment", sse(call(first, "read", `{'p':`), call(`'index':0,'id':'b',`, "", `1}`), done), called(`read{"p":1};`)},
		{"a new index on every fragment", sse(call(first, "read", `{'p':`), call(atOne, "", `1}`), done), called(`read{"p":1};`)},
		{"a late name and id", sse(call(atZero, "", `{'p':`), call(first, "read", `1}`), done), called(`read{"p":1};`)},
		{"a name in pieces", sse(call(first, "re", ``), call(atZero, "ad", `{}`), done), called(`read{};`)},
		{"an empty object before the arguments", sse(call(first, "read", `{}`), call(atZero, "", `{'p':1}`), done), called(`read{"p":1};`)},
		{"a call sent twice", sse(call(first, "read", `{'p':`), call(atZero, "", `1}`), call(first, "read", `{'p':1}`), call(atZero, "", `{}`), done), called(`read{"p":1};`)},
		{"arguments encoded twice", sse(call(first, "read", `'{\'p\':1}'`), done), called(`read{"p":1};`)},
		{"the old function_call", sse(delta(`'function_call':{'name':'read','arguments':'{'}`), delta(`'function_call':{'arguments':'}'}`), finish("function_call")), called(`read{};`)},
		{"a finish after each call", sse(call(first, "read", `{'p':1}`), finish("tool_calls"), call(second, "read", `{'p':2}`), finish("tool_calls")), called(twoCalls)},
		{"a nameless call beside a whole one", sse(call(first, "read", `{}`), call(second, "", `{}`), done), called(`read{};`)},
		{"a cut in the usage", sse(call(first, "read", `{}`), finish("tool_calls")) + `data: {"usage":{"pro`, called(`read{};`)},

		// No call may run.
		{"the output limit", sse(call(first, "read", `{}`), call(second, "read", `{'p`), finish("length"), finish("stop")), outcome{stop: "length"}},
		{"a filter", sse(call(first, "read", `{}`), finish("sensitive")), outcome{stop: "filter"}},
		{"short arguments under a good finish", sse(call(first, "read", `{}`), call(second, "read", `{'p':`), finish("tool_calls"), done), failed("")},
		{"arguments that are no object", sse(call(first, "read", `[]`), done), failed("")},
		{"two objects as arguments", sse(call(first, "read", `{'p':1}`), call(atZero, "", `{'p':2}`), done), failed("")},
		{"a cut after a finish and another call", sse(call(first, "read", `{}`), finish("tool_calls"), call(second, "read", ``)), failed("")},
		{"a garbled event", sse(call(first, "read", `{'p':'a`), `{'choices':[{'del`, call(atZero, "", `'}`), done), failed("")},
		{"a bad escape", sse(text(`A`), text(`\x`), done), failed("A")},
		{"an error after the finish", sse(call(first, "read", `{}`), finish("tool_calls"), `{'error':{'message':'Lost'}}`, done), failed("")},
		{"a finish that is an error", sse(text("A"), finish("network_error"), done), failed("A")},
		{"an error event", sse(text("A")) + "event: error\ndata: Lost\n\n" + sse(done), failed("A")},
		{"an error field", sse(text("A")) + quoted("error: {'code':500}\n\n") + sse(done), failed("A")},
		{"an error outside any event", sse(text("A")) + quoted("[{\n'error':{'code':503}}]"), failed("A")},
		{"an error in a vendor's shape", sse(text("A"), `{'base_resp':{'status_code':1002}}`, done), failed("A")},
		{"an error as a code and a message", sse(text("A"), `{'code':'Throttling','message':'Slow down'}`, done), failed("A")},
		{"an empty error", sse(`{'error':{'message':'','code':0},'choices':[{'delta':{'content':'A'}}]}`, done), said("A")},
		{"a finish for a call that never came", sse(call(atZero, "", ``), finish("tool_calls"), done), failed("")},
		{"only the end", sse(done), failed("")},
		{"a web page", "<html>Welcome</html>", failed("")},
	}
}

func TestEveryStreamHasItsOutcomeOnBothWires(t *testing.T) {
	for _, c := range answerCases() {
		for _, client := range clients {
			got := relay(request(t, client, conversation(client, true), translate.Target{}), c.chat)
			if o := outcomeOf(t, got); o != c.want {
				t.Errorf("%s, on %s: got %+v, want %+v", c.name, client, o, c.want)
			}
		}
	}
}

func TestTextGoesOutAtOnceAndNothingBeforeIt(t *testing.T) {
	for _, client := range clients {
		a := request(t, client, conversation(client, true), translate.Target{}).Answer("id")
		if out := a.KeepAlive(a.Write(nil, []byte(sse(delta(`'role':'assistant','content':'','tool_calls':[]`))))); len(out) > 0 || a.Started() {
			t.Errorf("%s began with %s", client, out)
		}
		if got := outcomeOf(t, a.Write(nil, []byte(sse(text("A"))))); got.text != "A" || !a.Started() {
			t.Errorf("%s held the text back", client)
		}
		out := a.KeepAlive(a.Write(nil, []byte(sse(call(first, "read", `{}`), finish("tool_calls")))))
		want := map[wire.Name]string{wire.Messages: "ping", wire.Responses: "response.in_progress"}[client]
		if list := events(t, out); len(list) != 1 || !list[0].Get("type").Is(want) || a.Over() {
			t.Errorf("%s sent %s while it held a call", client, out)
		}
		if a.Write(nil, []byte(sse(done))); !a.Over() {
			t.Error("the end went unnoticed")
		}
	}
}

func TestAFailureBeforeAnyOutputCanStillBeAnHTTPError(t *testing.T) {
	for _, c := range []struct {
		stream     bool
		chat, want string
		readErr    error
	}{
		{true, sse(`{'error':{'code':429}}`), `{"error":{"code":429}}`, nil},
		{true, "", "reset by peer", errors.New("reset by peer")},
		{false, sse(text("A")) + `data: {"cho`, "ended before the model had finished", io.EOF},
		{false, `{"detail":"Not Found"}`, "Not Found", io.EOF},
	} {
		a := request(t, wire.Messages, conversation(wire.Messages, c.stream), translate.Target{}).Answer("id")
		out := a.End(a.Write(nil, []byte(c.chat)), c.readErr)
		if a.Started() || !strings.Contains(string(a.Failure()), c.want) || !bytes.Contains(out, []byte(`{"type":"error"`)) {
			t.Errorf("%q: started %t, failure %s, output %s", c.chat, a.Started(), a.Failure(), out)
		}
	}
}

func TestUsage(t *testing.T) {
	for _, c := range []struct {
		chunk                 string
		input, cached, output int
	}{
		{`{'usage':{'prompt_tokens':90,'completion_tokens':5,'prompt_tokens_details':{'cached_tokens':0},'prompt_cache_hit_tokens':60}}`, 90, 60, 5},
		{`{'choices':[{'usage':{'prompt_tokens':90,'completion_tokens':5,'cached_tokens':100}}]}`, 90, 90, 5},
		{`{'x_groq':{'usage':{'prompt_tokens':90,'completion_tokens':5,'total_tokens':120}}}`, 90, 0, 30},
		{`{'usage':null}`, 64, 0, 2}, // estimated
	} {
		answer := sse(text("Hello"), finish("stop"), c.chunk, `{'usage':{'prompt_tokens':0}}`)
		u := parse(t, relay(request(t, wire.Messages, conversation(wire.Messages, false), translate.Target{}), answer)).Get("usage")
		if u.Get("input_tokens").Int() != c.input-c.cached || u.Get("cache_read_input_tokens").Int() != c.cached || u.Get("output_tokens").Int() != c.output {
			t.Errorf("%s gave %s", c.chunk, u.Raw())
		}
		u = parse(t, relay(request(t, wire.Responses, conversation(wire.Responses, false), translate.Target{}), answer)).Get("usage")
		if u.Get("input_tokens_details", "cached_tokens").Int() != c.cached || u.Get("total_tokens").Int() != c.input+c.output {
			t.Errorf("%s gave %s", c.chunk, u.Raw())
		}
	}
}

func TestWhatAnAnswerLosesIsListed(t *testing.T) {
	a := request(t, wire.Messages, conversation(wire.Messages, true), translate.Target{}).Answer("id")
	a.End(a.Write(nil, []byte(sse(delta(`'images':[{}]`), call(first, "read", `{}`), call(second, "", `{}`), done))), nil)
	if got := strings.Join(a.Dropped(), ", "); got != "the answer's images, a tool call without a name" {
		t.Error(got)
	}
}

func TestAnEndlessAnswerIsStopped(t *testing.T) {
	filler := strings.Repeat("x", 1<<20)
	for name, piece := range map[string]string{
		"line":      filler,
		"event":     "data: {" + filler + "\n",
		"text":      sse(text(filler)),
		"arguments": sse(call(first, "read", filler)),
		"calls":     strings.Repeat(sse(call(``, "read", `{}`)), 100),
		"blocks":    strings.Repeat(sse(text("a"), delta(`'reasoning':'b'`)), 400),
		"details":   strings.Repeat(sse(delta(`'reasoning_details':[{'data':'`+filler[:2000]+`'}]`)), 800),
		"parts":     sse(delta(`'content':[` + strings.Repeat(`'a',`, 10_000) + `'a']`)),
	} {
		a := request(t, wire.Responses, conversation(wire.Responses, false), translate.Target{}).Answer("id")
		for range 17 {
			a.Write(nil, []byte(piece))
		}
		if over := a.Over(); !over || len(a.End(nil, nil)) > 1000 || a.Failure() == nil {
			t.Errorf("%s: over %t, failure %s", name, over, a.Failure())
		}
	}
}
