package translate_test

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
)

var home = translate.Target{Site: "home"}

// sentBack returns the assistant's message that a target gets, of an answer that was made at home.
func sentBack(t *testing.T, client wire.Name, answer string, to translate.Target) jsonspan.Value {
	t.Helper()
	message := chat(t, client, conversation(client, true, replay(t, client, home, answer)...), to).Get("messages").First().Next()
	if id := message.Get("tool_calls").First().Get("id"); id.Exists() && !message.Next().Get("tool_call_id").Is(id.Text()) {
		t.Errorf("the call %s is answered by %s", id.Raw(), message.Next().Raw())
	}
	return message
}

func TestReasoningGoesBackAsItsProviderWantsIt(t *testing.T) {
	read := call(first, "read", `{}`)
	thought := sse(delta(`'reasoning_content':'R\n'`), text("A"), delta(`'reasoning_content':'S'`), read, done)
	detailed := sse(
		delta(`'reasoning':'R','reasoning_details':[{'type':'reasoning.text','index':0,'text':'R','signature':null}]`),
		delta(`'reasoning':'S','reasoning_details':[{'type':'reasoning.text','index':0,'text':'S'}]`), text("A"),
		delta(`'reasoning_details':[{'type':'reasoning.text','index':0,'signature':'s'},{'type':'reasoning.encrypted','data':'d'}]`), read, done)
	for _, c := range []struct {
		name, answer string
		to           translate.Target
		want         string
	}{
		{"in its field", thought, home, `'A','reasoning_content':'R\nS'`},
		{"never to another site", thought, translate.Target{Site: "away"}, `'A'`},
		{"a placeholder for DeepSeek", thought, translate.Target{Site: "away", Provider: "deepseek"}, `'A','reasoning_content':'` + wording.NoReasoning + `'`},
		{"none for Kimi", thought, translate.Target{Site: "away", Provider: "moonshot"}, `'A'`},
		{"not where it is refused", thought, translate.Target{Site: "home", Provider: "cerebras"}, `'A'`},
		{
			"details as the whole answer had them", detailed, home,
			`'A','reasoning_details':[{'type':'reasoning.text','index':0,'signature':'s','text':'RS'},{'type':'reasoning.encrypted','data':'d'}]`,
		},
		{"no signature for another model", detailed, translate.Target{Site: "home", Model: "other"}, `'A','reasoning':'RS'`},
		{"in its tags", sse(text("<think>R</think>A"), done), home, `'<think>\nR\n</think>\n\nA'`},
		{"no tags for another model", sse(text("<think>R</think>A"), done), translate.Target{Site: "home", Model: "other"}, `'A'`},
		{
			"in its part", sse(delta(`'content':[{'type':'thinking','thinking':[{'text':'R'}]},{'type':'text','text':'A'}]`), done), home,
			`[{'type':'thinking','thinking':[{'type':'text','text':'R'}]},{'type':'text','text':'A'}]`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, client := range clients {
				wantJSON(t, parse(t, sentBack(t, client, c.answer, c.to).Without("role", "tool_calls").Bytes()), `{'content':`+c.want+`}`)
			}
		})
	}
}

func TestGeminiGetsItsSignatureOrTheStandIn(t *testing.T) {
	answer := sse(text("A"), call(`'extra_content':{'google':{'thought_signature':'s'}},`, "read", `{}`), call(``, "list", `{}`), done)
	for _, client := range clients {
		own := sentBack(t, client, answer, translate.Target{Site: "home", Provider: "gemini"}).Get("tool_calls").First()
		wantJSON(t, own.Get("extra_content"), `{'google':{'thought_signature':'s'}}`)
		if own.Next().Get("extra_content").Exists() {
			t.Errorf("the unsigned call is %s", own.Next().Raw())
		}
		foreign := sentBack(t, client, answer, translate.Target{Site: "away", Provider: "gemini"}).Get("tool_calls").First()
		wantJSON(t, foreign.Get("extra_content"), `{'google':{'thought_signature':'skip_thought_signature_validator'}}`)
	}
}

func TestOmittedThinkingIsOnlyInTheEnvelope(t *testing.T) {
	body := `{'thinking':{'type':'adaptive','display':'omitted'},` + conversation(wire.Messages, true)[1:]
	out := relay(request(t, wire.Messages, body, home), sse(delta(`'reasoning':'R'`), text("A"), done))
	if got := outcomeOf(t, out); got != said("A") {
		t.Errorf("%+v", got)
	}
	signature := events(t, out)[2].Get("delta", "signature").Text()
	got := chat(t, wire.Messages, conversation(wire.Messages, true, `{'role':'assistant','content':[{'type':'thinking','thinking':'','signature':'`+signature+`'}]}`), home)
	wantJSON(t, got.Get("messages").First().Next().Get("reasoning"), `'R'`)
}

func TestCallIDsAreUniqueAndCanBeUndone(t *testing.T) {
	valid, seen := regexp.MustCompile(`^[\w-]{1,64}$`), map[string]bool{}
	for _, original := range []string{"call_0", "functions.read:0", "-F-2d|é", "9f0c2b1e-77aa-4c1d-8d55-0123456789ab", strings.Repeat("long", 40)} {
		answer := sse(call(`'id':'`+original+`',`, "read", `{}`), done)
		for _, client := range clients {
			wantJSON(t, sentBack(t, client, answer, home).Get("tool_calls").First().Get("id"), `'`+original+`'`)
			if away := sentBack(t, client, answer, translate.Target{Site: "away"}).Get("tool_calls").First().Get("id").Text(); len(away) > 40 || !valid.MatchString(away) {
				t.Errorf("another site gets %q", away)
			}
		}
		for _, name := range []string{original + "1", original + "2"} {
			a := request(t, wire.Responses, conversation(wire.Responses, false), home).Answer(name)
			for _, item := range parse(t, a.End(a.Write(nil, []byte(answer)), nil)).Get("output").Elements() {
				if id := item.Get("call_id").Or(item.Get("id")).Text(); seen[id] || !valid.MatchString(id) {
					t.Errorf("the client gets %q", id)
				} else {
					seen[id] = true
				}
			}
		}
	}
}

func TestANativeProviderGetsNoEnvelope(t *testing.T) {
	native := map[wire.Name]string{
		wire.Messages:  `{'role':'assistant','content':[{'type':'thinking','signature':'theirs'},{'type':'text','text':'~lendeye.'}]}`,
		wire.Responses: `{'type':'reasoning','encrypted_content':'theirs'},{'role':'user','content':'~lendeye.'}`,
	}
	for _, client := range clients {
		for _, body := range []string{conversation(client, true), conversation(client, true, native[client]), "~lendeye."} {
			if _, changed := translate.StripEnvelopes(client, []byte(quoted(body))); changed {
				t.Errorf("%s was changed", body)
			}
		}
		onlyThought := replay(t, client, home, sse(delta(`'reasoning':'R'`), done))
		got, _ := translate.StripEnvelopes(client, []byte(quoted(conversation(client, true, onlyThought[0], native[client], onlyThought[0]))))
		wantJSON(t, parse(t, bytes.Join(got, nil)), conversation(client, true, native[client]))

		got, _ = translate.StripEnvelopes(client, []byte(quoted(conversation(client, true, replay(t, client, home, sse(delta(`'reasoning':'R'`), text("A"), done))...))))
		wantJSON(t, chat(t, client, string(bytes.Join(got, nil)), home).Get("messages").First().Next(), `{'role':'assistant','content':'A'}`)
	}
}

func TestACompactionTriggerGetsOneItemThatAnyProviderCanRead(t *testing.T) {
	translation := request(t, wire.Responses, conversation(wire.Responses, true, `{'type':'compaction_trigger'}`), home)
	asked := parse(t, bytes.Join(translation.Body, nil))
	if asked.Get("tools").Exists() || !asked.Get("messages").First().Next().Get("content").Is(wording.Summarize) {
		t.Errorf("asked %s", asked.Raw())
	}
	var items []string
	for _, e := range events(t, relay(translation, sse(delta(`'reasoning':'R'`), text("So "), text("far"), done))) {
		if e.Get("type").Is("response.output_item.done") {
			items = append(items, string(e.Get("item").Raw()))
		}
	}
	if len(items) != 1 || !strings.Contains(items[0], `"type":"compaction"`) {
		t.Fatal(items)
	}
	later := `{'input':[` + items[0] + `,{'type':'compaction','encrypted_content':'theirs'}]}`
	stripped, _ := translate.StripEnvelopes(wire.Responses, []byte(quoted(later)))
	for _, body := range []string{later, string(bytes.Join(stripped, nil))} {
		wantJSON(t, chat(t, wire.Responses, body, translate.Target{Site: "away"}).Get("messages"),
			`[{'role':'user','content':'`+wording.Summary+`\n\nSo far'},{'role':'user','content':'`+wording.SealedSummary+`'}]`)
	}
	for _, answer := range []string{sse(text("So"), finish("length")), sse(text(`\n`), finish("stop"))} {
		if got := outcomeOf(t, relay(translation, answer)); got != failed("") {
			t.Errorf("%s gave %+v", answer, got)
		}
	}
}

func TestTheCompactEndpointReturnsTheLatestUserMessagesAndTheSummary(t *testing.T) {
	body := []byte(quoted(conversation(wire.Responses, true, `{'role':'user','content':'`+strings.Repeat("x", 70_000)+`'}`,
		`{'role':'user','content':[{'type':'input_text','text':'Last'}]}`, `{'role':'assistant','content':'A'}`)))
	translation, err := translate.Compact(body, home)
	if err != nil || translation.Stream {
		t.Fatal(err)
	}
	clear(body) // an answer must not depend on it
	got := parse(t, relay(translation, quoted(`{'choices':[{'message':{'content':'So far'}}]}`)))
	kept := got.Get("output").First()
	wantJSON(t, kept, `{'type':'message','role':'user','content':[{'type':'input_text','text':'Last'}]}`)
	if !got.Get("object").Is("response.compaction") || !kept.Next().Get("type").Is("compaction") || kept.Next().Next().Exists() {
		t.Errorf("%s", got.Raw())
	}
}
