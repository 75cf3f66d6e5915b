package translate_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
)

func toolNames(request jsonspan.Value) (names []string) {
	for _, t := range request.Get("tools").Elements() {
		names = append(names, t.Get("function", "name").Text())
	}
	return names
}

const codexTools = `{'stream':true,'tools':[{'type':'tool_search','execution':'client','parameters':{}},
	{'type':'namespace','name':'mcp__eyes','description':'Eyes.','tools':[{'type':'function','name':'shot','description':'Shoot.'}]}],
	'input':[{'type':'additional_tools','tools':[{'type':'namespace','name':'mcp__eyes','tools':[{'type':'function','name':'shot'}]},
		{'type':'namespace','name':'functions','tools':[{'type':'custom','name':'patch','format':{'syntax':'lark','definition':'start: A'}}]}]},
	{'type':'tool_search_call','call_id':'a','arguments':{'query':'q'}},
	{'type':'tool_search_output','call_id':'a','tools':[{'type':'function','name':'found','defer_loading':true}]}]}`

func TestEveryKindOfToolIsOfferedAsAFunction(t *testing.T) {
	const empty = `'parameters':{'type':'object','properties':{}}`
	got := chat(t, wire.Responses, codexTools, translate.Target{})
	wantJSON(t, parse(t, []byte(strings.Replace(string(got.Get("tools").Raw()), wording.CustomInput, "…", 1))), `[
		{'type':'function','function':{'name':'tool_search',`+empty+`}},
		{'type':'function','function':{'name':'mcp__eyes__shot','description':'Eyes.\n\nShoot.',`+empty+`}},
		{'type':'function','function':{'name':'patch','description':'The input must follow this lark grammar:\n\nstart: A',
			'parameters':{'type':'object','properties':{'input':{'type':'string','description':'…'}},'required':['input']}}},
		{'type':'function','function':{'name':'found',`+empty+`}}]`)
	wantJSON(t, got.Get("messages"), `[
		{'role':'assistant','content':null,'tool_calls':[{'id':'a','type':'function','function':{'name':'tool_search','arguments':'{\'query\':\'q\'}'}}]},
		{'role':'tool','tool_call_id':'a','content':'`+wording.ToolLoaded("found")+`'}]`)
}

func TestACallComesBackAsTheKindOfToolThatWasOffered(t *testing.T) {
	const shot, patch = `{'type':'function_call','namespace':'mcp__eyes','name':'shot','arguments':'{}'}`, `{'type':'custom_tool_call','name':'patch','input':'a\nb'}`
	for _, c := range []struct{ name, arguments, want string }{
		{"mcp__eyes__shot", `{}`, shot},
		{"shot", `{}`, shot},
		{"patch", `{'input':'a\nb'}`, patch},
		{"patch", `{'patch':'a\nb'}`, patch},
		{"patch", "a\nb", patch},
		{"tool_search", "{\n'query':'q'}", `{'type':'tool_search_call','execution':'client','arguments':{'query':'q'}}`},
		{"no__such", `{}`, `{'type':'function_call','name':'no__such','arguments':'{}'}`},
	} {
		list := events(t, relay(request(t, wire.Responses, codexTools, translate.Target{}), sse(call(``, c.name, c.arguments), done)))
		wantJSON(t, parse(t, list[len(list)-2].Get("item").Without("id", "call_id", "status").Bytes()), c.want)
	}
}

func TestNamesThatChatRefusesAreReplacedAndRestored(t *testing.T) {
	long := "mcp__" + strings.Repeat("server", 12)
	tools := [][2]string{{"", "a__b"}, {"a", "b"}, {"", "a.b"}, {"", "a/b"}, {long + "1", "understand_media"}, {long + "2", "understand_media"}}
	var list []string
	for _, tool := range tools {
		list = append(list, `{'type':'namespace','name':'`+tool[0]+`','tools':[{'type':'function','name':'`+tool[1]+`'}]}`)
	}
	body := `{'input':'Hi','tools':[` + strings.Join(list, ",") + `]}`
	names := toolNames(chat(t, wire.Responses, body, translate.Target{}))
	if len(names) != len(tools) || !strings.HasSuffix(names[4], "__understand_media") {
		t.Fatal(names)
	}
	for i, name := range names {
		item := parse(t, relay(request(t, wire.Responses, body, translate.Target{}), sse(call(``, name, `{}`), done))).Get("output").First()
		if !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(name) || [2]string{item.Get("namespace").Text(), item.Get("name").Text()} != tools[i] {
			t.Errorf("%s came back as %s", name, item.Raw())
		}
	}
}

func TestADeferredToolIsOfferedOnceItIsReferredTo(t *testing.T) {
	got := chat(t, wire.Messages, `{'tools':[{'name':'shot','defer_loading':true},{'name':'DeferredToolPlaceholder','defer_loading':true},{'name':'search'}],
		'messages':[{'role':'assistant','content':[{'type':'tool_use','id':'a','name':'search'}]},
		{'role':'user','content':[{'type':'tool_result','tool_use_id':'a','content':[{'type':'tool_reference','tool_name':'shot'}]}]}]}`, translate.Target{})
	if names := toolNames(got); !slices.Equal(names, []string{"search", "shot"}) {
		t.Error(names)
	}
	wantJSON(t, got.Get("messages").First().Next().Get("content"), `'`+wording.ToolLoaded("shot")+`'`)
}

func TestToolChoice(t *testing.T) {
	refused := translate.Lessons{NoToolChoice: true, NoParallelSetting: true}
	for _, c := range []struct {
		from                wire.Name
		choice, want, tools string
		lessons             translate.Lessons
	}{
		{wire.Messages, `{'type':'any','disable_parallel_tool_use':true}`, `{'tool_choice':'required','parallel_tool_calls':false}`, "read list", translate.Lessons{}},
		{wire.Messages, `{'type':'tool','name':'list'}`, `{'tool_choice':{'type':'function','function':{'name':'list'}}}`, "read list", translate.Lessons{}},
		{wire.Messages, `{'type':'tool','name':'list','disable_parallel_tool_use':true}`, `{}`, "list", refused},
		{wire.Responses, `'none'`, `{'tool_choice':'none'}`, "read list", translate.Lessons{}},
		{wire.Responses, `'none'`, `{}`, "", refused},
		{wire.Responses, `{'type':'allowed_tools','mode':'required','tools':[{'name':'list'}]}`, `{'tool_choice':'required'}`, "list", translate.Lessons{}},
	} {
		got := chat(t, c.from, `{'tool_choice':`+c.choice+`,`+conversation(c.from, false)[1:], translate.Target{Lessons: c.lessons})
		wantJSON(t, parse(t, got.Without("model", "tools", "messages").Bytes()), c.want)
		if names := strings.Join(toolNames(got), " "); names != c.tools {
			t.Errorf("%s offers %q", c.choice, names)
		}
	}
}

func TestASchemaGetsTheRootThatChatRequires(t *testing.T) {
	const union = `{'oneOf':[{'properties':{'k':{'const':1},'a':{}},'required':['k','a']},{'$ref':'#/$defs/b'}],'$defs':{'b':{'properties':{'k':{'const':2}},'required':['k']}}}`
	for _, c := range []struct{ provider, schema, want string }{
		{"", `null`, `{'type':'object','properties':{}}`},
		{"", `{'type':null,'required':null,'title':'t'}`, `{'type':'object','properties':{},'title':'t'}`},
		{
			"", `{'properties':{'encrypted':{'items':[{'encrypted':true}],'encrypted':true,'default':{'encrypted':true}}},'required':['encrypted']}`,
			`{'type':'object','properties':{'encrypted':{'items':[{}],'default':{'encrypted':true}}},'required':['encrypted']}`,
		},
		{"", union, `{'type':'object','properties':{},` + union[1:]},
		{"xai", union, `{'type':'object','properties':{'k':{'anyOf':[{'const':1},{'const':2}]},'a':{}},'required':['k'],'$defs':{'b':{'properties':{'k':{'const':2}},'required':['k']}}}`},
	} {
		got := chat(t, wire.Responses, `{'input':'Hi','tools':[{'type':'function','name':'f','parameters':`+c.schema+`}]}`, translate.Target{Provider: c.provider})
		wantJSON(t, got.Get("tools").First().Get("function", "parameters"), c.want)
	}
}
