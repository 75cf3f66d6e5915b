package lendeye_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
)

func onTranslatedWires(t *testing.T, test func(*testing.T, lendeye.Wire)) {
	t.Parallel()
	for _, w := range []lendeye.Wire{lendeye.Messages, lendeye.Responses} {
		t.Run(string(w), func(t *testing.T) { test(t, w) })
	}
}

// chatOnlyRig is a rig whose upstream has only Chat. The settings say so only if a change does.
func chatOnlyRig(t *testing.T, model fake.Model, changes ...func(*lendeye.Config)) *rig {
	r := newRig(t, model, changes...)
	r.upstream.ChatOnly = true
	return r
}

func saysChatOnly(p lendeye.Provider) func(*lendeye.Config) {
	p.Wires = []lendeye.Wire{lendeye.Chat}
	return mainProvider(p)
}

// paths returns the last word of each path that was posted to since the last time, side calls apart.
func paths(p *fake.Provider) string {
	var words []string
	for _, c := range p.Calls(fake.Turn, fake.Count, fake.Listing) {
		if len(c.Body) > 0 {
			words = append(words, c.Path[strings.LastIndex(c.Path, "/")+1:])
		}
	}
	p.Reset()
	return strings.Join(words, " ")
}

func wantPaths(t *testing.T, p *fake.Provider, want ...any) {
	t.Helper()
	if got := paths(p); got != strings.TrimSpace(fmt.Sprintln(want...)) {
		t.Errorf("the provider was asked for %q, want %q", got, want)
	}
}

// ending is what only a whole answer on each wire has.
var ending = map[lendeye.Wire]string{lendeye.Messages: `"stop_reason":"end_turn"`, lendeye.Responses: `"status":"completed"`}

func TestAChatOnlyUpstreamIsFoundOnceAndRememberedUntilItIsForgotten(t *testing.T) {
	onTranslatedWires(t, func(t *testing.T, w lendeye.Wire) {
		r := chatOnlyRig(t, fake.Model{})
		x := r.send(w, hello).ok(t, "")
		wantIn(t, x.body, `"ok"`, ending[w])
		wantIn(t, r.log.String(), "msg=translated", "from="+string(w))
		wantNotIn(t, r.log.String(), "endpoint failed")
		if x.report.Wire != w || x.report.TranslatedTo != lendeye.Chat || x.report.Attempts != 2 {
			t.Errorf("report: %+v", x.report)
		}
		wantPaths(t, r.upstream, w, "completions")

		r.restart()
		wantIn(t, r.sendTo(upstream, w, "another", hello, fake.Stream()).ok(t, "").body, `"ok"`, ending[w])
		wantPaths(t, r.upstream, "completions")

		if _, err := r.open().Admin().ForgetVerdicts(t.Context(), ""); err != nil {
			t.Fatal(err)
		}
		r.send(w, hello).ok(t, "")
		wantPaths(t, r.upstream, w, "completions")
	})
}

func TestOnlyAnAnswerOnChatProvesThatAWireIsMissing(t *testing.T) {
	onTranslatedWires(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, fake.Model{})
		vague := fake.Reply{Status: http.StatusNotFound, Body: "Nothing here"}
		for _, c := range []struct {
			own, chat fake.Reply
			status    int
			asked     []any
		}{
			{refusing(404, "The model `m` does not exist."), fake.Reply{}, 404, []any{w}},
			{vague, refusing(404, "Not Found"), 404, []any{w, "completions"}},
			{vague, refusing(401, "Invalid API key"), 401, []any{w, "completions"}},
			{fake.Reply{}, fake.Reply{}, 200, []any{w}},
		} {
			r.upstream.Script = func(call fake.Call) *fake.Reply {
				if call.Wire == "chat" {
					return &c.chat
				}
				return &c.own
			}
			if x := r.send(w, hello); x.status != c.status || c.status == 404 && x.body != c.own.Body {
				t.Errorf("%d %s, want %d", x.status, x.body, c.status)
			}
			wantPaths(t, r.upstream, c.asked...)
		}
	})
}

func TestAProviderThatSpeaksTheWireGetsTheSameBytesWhateverItsWireSetting(t *testing.T) {
	onTranslatedWires(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, fake.Model{}, mainProvider(lendeye.Provider{Wire: lendeye.Chat}))
		if x := r.sendTo(named, w, "m", hello).ok(t, ""); !bytes.Equal(lastTurn(t, r.upstream).Body, x.sent) || x.report.TranslatedTo != "" {
			t.Errorf("it got %s", lastTurn(t, r.upstream).Body)
		}
	})
}

func TestAWellKnownProviderIsTranslatedAtOnceWithTheHeadersOfChat(t *testing.T) {
	const mistral = "https://api.mistral.ai"
	r := newRig(t, fake.Model{})
	p := r.serve(mistral, &fake.Provider{ChatOnly: true, Models: map[string]fake.Model{"m": {NoUserAfterTool: true}}})
	path, body := fake.Request("messages", "m", hello, fake.ToolResult("shot", fake.Image(shot(1))), hello)
	r.post(t.Context(), mistral+path+"?beta=true", lendeye.Messages, body, http.Header{"Anthropic-Beta": {"x"}, "Accept-Encoding": {"br"}}).ok(t, oneInlined)
	wantCalls(t, p, fake.Canary, 2)
	for _, c := range p.Calls(fake.Turn, fake.Canary) {
		if c.Status != http.StatusOK || c.Query != "" || c.Header.Get("Authorization") != "Bearer "+callerKey || c.Header.Get("Accept-Encoding") == "br" {
			t.Errorf("%s got %d with %q and %v", c.Purpose, c.Status, c.Query, c.Header)
		}
	}
	wantPaths(t, p, "completions")
}

func TestATranslatedRequestsAttachmentsFareAsAnyOthers(t *testing.T) {
	onTranslatedWires(t, func(t *testing.T, w lendeye.Wire) {
		t.Parallel()
		turns := []fake.Option{fake.Tools("shot", "mcp__lendeye__understand_media"), showing(shot(1)), fake.ToolResult("shot", fake.Image(shot(2)))}
		t.Run("blind", func(t *testing.T) {
			r := chatOnlyRig(t, blind)
			r.send(w, turns...).ok(t, "inlined=0, described=2, noted=0")
			first := lastTurn(t, r.upstream)
			wantIn(t, first.Text, fake.Shows(shot(1)), fake.Shows(shot(2)), "call mcp__lendeye__understand_media ")
			r.send(w, append(turns, fake.Assistant(fake.Text("Two.")), hello)...).ok(t, "inlined=0, described=2, noted=0")
			if next := lastTurn(t, r.upstream).Body; !bytes.HasPrefix(next, bytes.TrimRight(first.Body, "]}")) {
				t.Errorf("the next turn changed the prefix:\n%s\n%s", first.Body, next)
			}
			wantCalls(t, r.eye, fake.Reading, 2)
		})
		t.Run("blind, with eyes that borrow the caller's key", func(t *testing.T) {
			r := chatOnlyRig(t, blind, mainProvider(lendeye.Provider{Models: map[string]lendeye.Model{
				"m": {Abilities: lendeye.Abilities{Vision: new(false)}}, "looker": {Abilities: vouched},
			}}), func(c *lendeye.Config) { c.Eyes.Models = []string{"main/looker"} })
			r.upstream.Models["looker"], r.upstream.Keys = fake.Model{}, []string{callerKey}
			r.send(w, turns...).ok(t, "inlined=0, described=2, noted=0")
		})
		t.Run("sighted, with limits that it does not state", func(t *testing.T) {
			r := chatOnlyRig(t, fake.Model{MaxSide: 80, NoUserAfterTool: true}, saysChatOnly(lendeye.Provider{Abilities: vouched}))
			for _, attempts := range []int{3, 1} {
				if x := r.send(w, turns...).ok(t, "inlined=2, described=0, noted=0"); x.report.Attempts != attempts {
					t.Errorf("want %d attempts: %+v", attempts, x.report)
				}
			}
		})
	})
}

func TestLargePicturesSurviveTranslationByteForByte(t *testing.T) {
	onTranslatedWires(t, func(t *testing.T, w lendeye.Wire) {
		r := chatOnlyRig(t, fake.Model{}, saysChatOnly(lendeye.Provider{Abilities: vouched}))
		pictures := [][]byte{fake.Noisy(160, 160, 1), fake.Noisy(160, 160, 2)}
		r.send(w, showing(pictures[0]), fake.ToolResult("shot", fake.Image(pictures[1]))).ok(t, "inlined=2, described=0, noted=0")
		if !slices.EqualFunc(lastTurn(t, r.upstream).Pictures, pictures, func(got fake.Picture, sent []byte) bool { return bytes.Equal(got.Data, sent) }) {
			t.Error("the pictures have changed")
		}
	})
}

func TestAnOutputLimitIsLearnedOnlyFromARequestThatThenPasses(t *testing.T) {
	r := chatOnlyRig(t, fake.Model{MaxOutput: 100, MaxPromptTokens: 50}, saysChatOnly(lendeye.Provider{}))
	wantIn(t, r.send(lendeye.Messages, fake.User(fake.Text(strings.Repeat("long ", 100)))).body, "prompt is too long")
	for _, repairs := range [][]string{{"retranslate"}, nil} {
		x := r.send(lendeye.Messages, hello, fake.Stream()).ok(t, "")
		if asked := lastTurn(t, r.upstream).MaxOutput; asked != 100 || !slices.Equal(x.report.Repairs, repairs) {
			t.Errorf("it asked for %d after %q, want %q", asked, x.report.Repairs, repairs)
		}
		r.restart()
	}
}

func TestTheOutputLimitThatAnEndpointListsIsKeptFromTheStart(t *testing.T) {
	r := chatOnlyRig(t, fake.Model{MaxOutput: 100}, saysChatOnly(lendeye.Provider{BaseURL: upstream + "/v1", APIKey: "secret-a"}))
	r.upstream.Script = answering(fake.Listing, fake.Reply{Body: `{"data":[{"id":"m","top_provider":{"max_completion_tokens":100}}]}`})
	if _, err := r.engine.Admin().Models(t.Context(), "main"); err != nil {
		t.Fatal(err)
	}
	if x := r.sendTo(named, lendeye.Messages, "m", hello).ok(t, ""); x.report.Attempts != 1 {
		t.Errorf("report: %+v", x.report)
	}
}

func TestErrorsComeInTheShapeThatTheClientActsOn(t *testing.T) {
	r := chatOnlyRig(t, fake.Model{}, saysChatOnly(lendeye.Provider{APIKey: "secret-a"}))
	overflow := refusing(400, "This model's maximum context length is 1000 tokens. However, you requested 2000 tokens.")
	slowDown := refusing(429, "Slow down")
	slowDown.Header = http.Header{"Retry-After": {"7"}}
	for _, c := range []struct {
		wire   lendeye.Wire
		reply  fake.Reply
		status int
		says   string
	}{
		{lendeye.Messages, overflow, 400, "prompt is too long: 2000 tokens"},
		{lendeye.Responses, overflow, 400, `"context_length_exceeded"`},
		{lendeye.Messages, slowDown, 429, `"rate_limit_error"`},
		{lendeye.Responses, slowDown, 200, "response.failed"},
		{lendeye.Messages, refusing(401, "Incorrect API key provided: secret-a."), 401, `"authentication_error"`},
		{lendeye.Messages, fake.Reply{InStream: true}, 529, `"overloaded_error"`},
		{lendeye.Messages, fake.Reply{InStream: true, Text: "Half", Body: `{"error":{"message":"secret-a broke"}}`}, 200, "event: error"},
		{lendeye.Responses, fake.Reply{Body: "<html>Welcome</html>"}, 502, `"error"`},
	} {
		r.upstream.Script = answering(fake.Turn, c.reply)
		x := r.sendTo(named, c.wire, "m", hello, fake.Stream())
		if x.status != c.status || !strings.Contains(x.body, c.says) || strings.Contains(x.body, "secret-a") || x.header.Get("Retry-After") != c.reply.Header.Get("Retry-After") {
			t.Errorf("%s: want %d with %s, got %d %v %s", c.wire, c.status, c.says, x.status, x.header, x.body)
		}
	}
}

func TestWhatCannotBeTranslatedIsRefusedOrReported(t *testing.T) {
	r := chatOnlyRig(t, fake.Model{}, saysChatOnly(lendeye.Provider{}))
	for _, c := range []struct{ path, body, says string }{
		{"/v1/messages", `{"model":"m","messages":[`, `"type":"error"`},
		{"/v1/responses", `{"model":"m","input":"Hi","previous_response_id":"resp_1"}`, "previous_response_id"},
	} {
		if x := r.post(t.Context(), upstream+c.path, lendeye.Chat, []byte(c.body), nil); x.status != http.StatusBadRequest || !strings.Contains(x.body, c.says) {
			t.Errorf("%s: %d %s", c.body, x.status, x.body)
		}
	}
	wantPaths(t, r.upstream)
	x := r.post(t.Context(), upstream+"/v1/responses", lendeye.Responses, []byte(`{"model":"m","input":"Hi","tools":[{"type":"web_search"}]}`), nil).ok(t, "")
	wantIn(t, fmt.Sprint(x.report.Dropped), "web_search")
	wantIn(t, r.log.String(), "web_search")
}

func TestTokensAreCountedLocallyWithTheStoredReadingsAndProveNothing(t *testing.T) {
	r := chatOnlyRig(t, blind, vision(false))
	_, body := fake.Request("messages", "m", showing(shot(1)))
	count := func(fates string) int {
		var answer struct {
			Tokens int `json:"input_tokens"`
		}
		x := r.post(t.Context(), upstream+"/v1/messages/count_tokens", lendeye.Messages, body, nil).ok(t, fates)
		if err := json.Unmarshal([]byte(x.body), &answer); err != nil {
			t.Fatal(err)
		}
		return answer.Tokens
	}
	unread := count(oneNoted)
	r.send(lendeye.Messages, showing(shot(1))).ok(t, oneDescribed)
	if read := count(oneDescribed); unread == 0 || read <= unread {
		t.Errorf("%d tokens, and %d with the reading", unread, read)
	}
	wantPaths(t, r.upstream, "count_tokens", "messages", "completions")
}

func TestCodexsCompactionIsAnOrdinaryTurnOnChat(t *testing.T) {
	r := chatOnlyRig(t, fake.Model{})
	r.upstream.Script = answering(fake.Turn, fake.Reply{Text: "They said hello."})
	_, body := fake.Request("responses", "m", hello)
	var compacted struct{ Output json.RawMessage }
	if err := json.Unmarshal([]byte(r.post(t.Context(), upstream+"/v1/responses/compact", lendeye.Responses, body, nil).ok(t, "").body), &compacted); err != nil {
		t.Fatal(err)
	}
	r.post(t.Context(), upstream+"/v1/responses", lendeye.Responses, fmt.Appendf(nil, `{"model":"m","input":%s}`, compacted.Output), nil).ok(t, "")
	wantIn(t, lastTurn(t, r.upstream).Text, "They said hello.")
	wantPaths(t, r.upstream, "compact", "completions", "responses", "completions")
}

// A toolSession is a client that keeps its conversation, and answers each call of a tool.
type toolSession struct {
	wire  lendeye.Wire
	items []string
}

func (s *toolSession) turn(r *rig) exchange {
	r.t.Helper()
	list, result := "messages", `{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"content":"done"}]}`
	if s.wire == lendeye.Responses {
		list, result = "input", `{"type":"function_call_output","call_id":%q,"output":"done"}`
	}
	_, opening := fake.Request(string(s.wire), "m", hello, fake.Tools("run"))
	var request map[string]any
	_ = json.Unmarshal(opening, &request) // the fake's own JSON
	for _, item := range s.items {
		request[list] = append(request[list].([]any), json.RawMessage(item))
	}
	body, _ := json.Marshal(request)
	x := r.post(r.t.Context(), named+"/v1/"+string(s.wire), s.wire, body, nil).ok(r.t, "")

	var answer struct {
		Content json.RawMessage
		Output  []json.RawMessage
	}
	id := regexp.MustCompile(`"(?:id|call_id)":"((?:call|toolu)_[\w-]+)"`).FindStringSubmatch(x.body)
	if err := json.Unmarshal([]byte(x.body), &answer); err != nil || id == nil {
		r.t.Fatalf("no call in %s", x.body)
	}
	if answer.Content != nil {
		s.items = append(s.items, fmt.Sprintf(`{"role":"assistant","content":%s}`, answer.Content))
	}
	for _, item := range answer.Output {
		s.items = append(s.items, string(item))
	}
	s.items = append(s.items, fmt.Sprintf(result, id[1]))
	return x
}

func TestAConversationFallsBackAcrossWiresAndReturns(t *testing.T) {
	onTranslatedWires(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, fake.Model{}, chain(lendeye.Chat, true, false))
		call := fake.Reply{ToolCall: &fake.ToolCall{Name: "run"}}
		other := r.serve("https://other.test", &fake.Provider{
			ChatOnly: true, Keys: []string{"others-key"}, Models: map[string]fake.Model{"spare": {WantsReasoning: true}}, Script: answering(fake.Turn, call),
		})
		session := &toolSession{wire: w}
		for _, turn := range []struct {
			main fake.Reply
			by   string
		}{{call, "main"}, {refusing(503, "Overloaded"), "other"}, {refusing(503, "Overloaded"), "other"}, {call, "main"}} {
			r.upstream.Script = answering(fake.Turn, turn.main)
			r.skip(time.Hour)
			if x := session.turn(r); x.report.Provider != turn.by {
				t.Fatalf("want an answer by %s: %+v", turn.by, x.report)
			}
		}
		spare, back := lastTurn(t, other), lastTurn(t, r.upstream)
		wantIn(t, string(spare.Body), "I thought hard")
		wantNotIn(t, fmt.Sprint(spare.Header), callerKey)
		wantNotIn(t, string(back.Body), "I thought hard", "lendeye.")
		if spare.ToolResults != 2 || back.ToolResults != 3 {
			t.Errorf("%d results on Chat, and then %d", spare.ToolResults, back.ToolResults)
		}
	})
}

func TestAConversationOfLendeyesOwnFallsBackOnChatToo(t *testing.T) {
	r := newRig(t, fake.Model{}, chain(lendeye.Chat, true, true))
	r.upstream.Script = answering(fake.Turn, refusing(503, "Overloaded"))
	r.serve("https://other.test", &fake.Provider{ChatOnly: true, Keys: []string{"others-key"}})
	reply, err := r.engine.NewConversation().Send(t.Context(), lendeye.Turn{To: lendeye.Ref{Model: "main/m", Wire: lendeye.Messages}, Text: "Hello."})
	if err != nil || reply.Text != "ok" || reply.Report.Provider != "other" {
		t.Errorf("%+v, %v", reply, err)
	}
}

func TestAFallbackThatCannotTakeTheRequestLeavesTheFirstError(t *testing.T) {
	r := newRig(t, fake.Model{}, chain(lendeye.Chat, true, true))
	r.upstream.Script = answering(fake.Turn, refusing(503, "Overloaded"))
	r.serve("https://other.test", &fake.Provider{ChatOnly: true})
	body := []byte(`{"model":"m","input":"Hi","previous_response_id":"resp_1"}`)
	if x := r.post(t.Context(), named+"/v1/responses", lendeye.Responses, body, nil); x.status != http.StatusServiceUnavailable {
		t.Errorf("%d %s", x.status, x.body)
	}
	wantIn(t, r.log.String(), "fallback skipped", "other/spare", "previous_response_id")
}

func TestTextFlowsAtOnceAndACallIsHeldWithKeepAlives(t *testing.T) {
	onTranslatedWires(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, fake.Model{}, saysChatOnly(lendeye.Provider{}))
		deltas := make(chan string, 1)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for delta := range deltas {
				fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
				w.(http.Flusher).Flush()
			}
		}))
		defer server.Close()
		r.route(upstream, server.URL)

		deltas <- `{"content":"First"}`
		path, body := fake.Request(string(w), "m", hello, fake.Tools("run"), fake.Stream())
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, named+path, bytes.NewReader(body))
		resp, err := r.engine.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		lines := bufio.NewReader(resp.Body)
		await := func(word string) {
			for line := ""; !strings.Contains(line, word) && err == nil; {
				line, err = lines.ReadString('\n')
			}
		}
		await("First")
		deltas <- `{"content":"Second"}`
		await("Second")
		r.skip(time.Minute)
		deltas <- `{"tool_calls":[{"index":0,"id":"a","function":{"name":"run","arguments":"{}"}}]}`
		await(map[lendeye.Wire]string{lendeye.Messages: "event: ping", lendeye.Responses: "event: response.in_progress"}[w])
		close(deltas) // which cuts the stream
		rest, _ := io.ReadAll(lines)
		if err != nil || !regexp.MustCompile(`event: (error|response.failed)`).Match(rest) || strings.Contains(string(rest), `"run"`) {
			t.Errorf("%v, and then: %s", err, rest)
		}
	})
}
