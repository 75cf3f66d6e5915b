package translate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/wire"
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// cutUp cuts text at random, also inside characters.
func cutUp(random *rand.Rand, text string, longest int) (pieces []string) {
	for text != "" {
		n := min(len(text), 1+random.IntN(longest))
		pieces, text = append(pieces, text[:n]), text[n:]
	}
	return pieces
}

// randomAnswer returns the events of a Chat answer up to its finish, and what they say.
func randomAnswer(random *rand.Rand) (list []string, want outcome) {
	words := func() (s string) {
		for range 1 + random.IntN(5) {
			s += pick(random, "a", "世", "😀", `"`, `\`, "\n.", "}{", " b")
		}
		return s
	}
	for range random.IntN(4) {
		s := words()
		if random.IntN(2) == 0 {
			list, want.text = append(list, text(string(jsonspan.Escape(s)))), want.text+s
		} else {
			list, want.reasoning = append(list, delta(`'reasoning':'`+string(jsonspan.Escape(s))+`'`)), want.reasoning+s
		}
	}
	head := pick(random, `'index':%[1]d,'id':'c%[1]d',`, `'index':0,'id':'c%d',`, `'index':%d,`, `'id':'c%d',`)
	for i := range random.IntN(4) {
		name, arguments := pick(random, "read", "list"), string(jsonspan.Object("p", words()).Bytes())
		want.calls += name + arguments + ";"
		list = append(list, call(fmt.Sprintf(head, i), name, ""))
		for _, r := range arguments {
			list = append(list, call(pick(random, fmt.Sprintf(head, i), ""), "", string(r)))
		}
	}
	want.stop = "end"
	return list, want
}

func TestAnySplitGivesTheSameOutputAndNoCutReleasesACall(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		client := pick(random, clients...)
		translation := request(t, client, conversation(client, true), home)
		list, want := randomAnswer(random)
		answer := strings.ReplaceAll(sse(append(list, finish("stop"))...), "\n", pick(random, "\n", "\r\n", "\r"))
		whole := relay(translation, answer)
		if got := outcomeOf(t, whole); got != want {
			t.Fatalf("seed %d: got %+v, want %+v", seed, got, want)
		}
		if split := relay(translation, cutUp(random, answer, pick(random, 1, 7, 300))...); !bytes.Equal(split, whole) {
			t.Fatalf("seed %d: in pieces\n%s\nwhole\n%s", seed, split, whole)
		}
		for range 5 {
			cut := random.IntN(len(strings.TrimSpace(answer)))
			if got := outcomeOf(t, relay(translation, answer[:cut])); got.calls != "" || got.stop != "error" || !strings.HasPrefix(want.text, got.text) {
				t.Fatalf("seed %d, cut at %d: %+v", seed, cut, got)
			}
		}
	}
}

func TestAnAppendedTurnKeepsTheEarlierBytes(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		client := pick(random, clients...)
		to := translate.Target{Site: pick(random, "home", "away"), Provider: pick(random, "", "deepseek", "mistral", "gemini")}
		var turns []string
		var before []byte
		for range 6 {
			list, answer := randomAnswer(random)
			turns = append(turns, replay(t, client, home, sse(append(list, finish("stop"))...))...)
			if answer.calls == "" || random.IntN(2) == 0 {
				turns = append(turns, pick(random, `{'role':'user','content':'More'}`, `{'role':'system','content':'Mind'}`,
					`{'role':'user','content':[{'type':'input_image','image_url':'data:image/png;base64,AAAA'}]}`))
			}
			now := chat(t, client, conversation(client, true, turns...), to).Raw()
			if !bytes.HasPrefix(now, before) {
				t.Fatalf("seed %d:\n%s\ndoes not go on from\n%s", seed, now, before)
			}
			before = bytes.TrimSuffix(now, []byte("]}"))
		}
	}
}

func FuzzAnswer(f *testing.F) {
	for i, c := range answerCases() {
		f.Add(c.chat, uint16(i*7))
	}
	f.Fuzz(func(t *testing.T, answer string, at uint16) {
		cut := int(at) % (len(answer) + 1)
		var outcomes []outcome
		for _, client := range clients {
			translation := request(t, client, conversation(client, true), home)
			out := relay(translation, answer)
			if !bytes.Equal(out, relay(translation, answer[:cut], answer[cut:])) {
				t.Fatal("the split changed the output")
			}
			outcomes = append(outcomes, outcomeOf(t, out))
			if whole := relay(request(t, client, conversation(client, false), home), answer); !json.Valid(whole) {
				t.Fatalf("not JSON: %s", whole)
			}
		}
		if o := outcomes[0]; o != outcomes[1] || o.stop == "" || o.calls != "" && o.stop != "end" {
			t.Fatalf("%+v", outcomes)
		}
	})
}

func FuzzRequest(f *testing.F) {
	for _, c := range turnCases {
		f.Add([]byte(quoted(c.body)))
	}
	f.Add([]byte(quoted(codexTools)))
	f.Add([]byte(quoted(`{'input':'a','tools':[{'name':'f','parameters':{'anyOf':[{'properties':{'a':{'encrypted':true}}}]}}]}`)))
	for _, client := range clients {
		answer := sse(delta(`'reasoning':'R'`), call(`'id':'a.b',`, "read", `{}`), done)
		f.Add([]byte(quoted(conversation(client, true, replay(f, client, home, answer)...))))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		original := bytes.Clone(body)
		check := func(pieces [][]byte) {
			if out := bytes.Join(pieces, nil); json.Valid(body) && !json.Valid(out) || !bytes.Equal(body, original) {
				t.Fatalf("%s became %s", original, out)
			}
		}
		for _, client := range clients {
			for _, provider := range []string{"mistral", "xai", "deepseek"} {
				if got, err := translate.Request(client, body, translate.Target{Site: home.Site, Provider: provider}); err == nil {
					check(got.Body)
				}
			}
			if stripped, changed := translate.StripEnvelopes(client, body); changed {
				check(stripped)
			}
		}
	})
}

// longRequest returns a Messages request of 30 tools and 60 calls, about 200 KB, with pictures of 1 MB after them.
func longRequest(pictures int) []byte {
	prose := strings.Repeat(`A line of \'text\' that goes on for some time.\n`, 40)
	var tools, turns []string
	for i := range 30 {
		tools = append(tools, fmt.Sprintf(`{'name':'tool%d','description':'%s','input_schema':{'type':'object','properties':{'path':{'type':'string'}}}}`, i, prose))
	}
	for i := range 60 {
		turns = append(turns, fmt.Sprintf(`{'role':'assistant','content':[{'type':'text','text':'Reading.'},{'type':'tool_use','id':'t%d','name':'tool1','input':{'path':'src/a.go'}}]},
			{'role':'user','content':[{'type':'tool_result','tool_use_id':'t%[1]d','content':'%s'}]}`, i, prose))
	}
	for range pictures {
		turns = append(turns, `{'role':'user','content':[{'type':'image','source':{'type':'base64','media_type':'image/png','data':'`+strings.Repeat("iVBO", 250_000)+`'}}]}`)
	}
	return []byte(quoted(`{'model':'m','stream':true,'tools':[` + strings.Join(tools, ",") + `],'messages':[` + strings.Join(turns, ",") + `]}`))
}

func BenchmarkRequest(b *testing.B) {
	for name, body := range map[string][]byte{"200KB": longRequest(0), "8MB": longRequest(8)} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				if _, err := translate.Request(wire.Messages, body, home); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(name+"/StripEnvelopes", func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				translate.StripEnvelopes(wire.Messages, body)
			}
		})
	}
}

func BenchmarkStreamOf2000Events(b *testing.B) {
	event := []byte(sse(`{'id':'chatcmpl-1','object':'chat.completion.chunk','created':1790000000,'model':'m','choices':[{'index':0,'delta':{'content':' word'},'finish_reason':null}]}`))
	for _, client := range clients {
		b.Run(string(client), func(b *testing.B) {
			translation := request(b, client, conversation(client, true), home)
			var out []byte
			for b.Loop() {
				a := translation.Answer("id")
				for range 2000 {
					out = a.Write(out[:0], event)
				}
				out = a.End(a.Write(out[:0], []byte(sse(done))), nil)
			}
		})
	}
}
