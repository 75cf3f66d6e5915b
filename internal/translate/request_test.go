package translate_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
)

const readCall = `'type':'function','function':{'name':'read','arguments':'{}'}`

var turnCases = []struct {
	name       string
	from       wire.Name
	body, want string
}{
	{
		"leading system text is one message, without the billing line, and later text stays in place", wire.Messages,
		`{'system':[{'type':'text','text':'x-anthropic-billing-header: cch=1;\n\nBe brief.','cache_control':{}},{'type':'text','text':'Be kind.'}],
		  'messages':[{'role':'system','content':'Be right.'},{'role':'user','content':'Hi'},{'role':'system','content':'Now hurry.'}]}`,
		`[{'role':'system','content':'Be brief.\n\nBe kind.\n\nBe right.'},{'role':'user','content':'Hi'},
		  {'role':'user','content':'<system-message>\n\nNow hurry.\n\n</system-message>'}]`,
	},
	{
		"results are paired by id and come before the user's words", wire.Messages,
		`{'messages':[{'role':'assistant','content':[{'type':'text','text':'Both.'},{'type':'tool_use','id':'a','name':'read','input':{'p':'x\n'}},
		    {'type':'tool_use','id':'b','name':'read','input':{}},{'type':'tool_use','id':'c','name':'read'}]},
		  {'role':'user','content':[{'type':'text','text':'Also'},{'type':'tool_result','tool_use_id':'b','is_error':true,'content':'No'},{'type':'tool_result','tool_use_id':'a'}]}]}`,
		`[{'role':'assistant','content':'Both.','tool_calls':[{'id':'a','type':'function','function':{'name':'read','arguments':'{\'p\':\'x\\n\'}'}},
		    {'id':'b',` + readCall + `},{'id':'c',` + readCall + `}]},
		  {'role':'tool','tool_call_id':'a','content':'[empty]'},{'role':'tool','tool_call_id':'b','content':'` + wording.ToolFailed + `\n\nNo'},
		  {'role':'tool','tool_call_id':'c','content':'` + wording.NoResult + `'},{'role':'user','content':'Also'}]`,
	},
	{
		"attachments become Chat's own parts", wire.Messages,
		`{'messages':[{'role':'user','content':[{'type':'image','source':{'type':'base64','media_type':'image/png','data':'AAAA'}},
		  {'type':'image','source':{'type':'url','url':'https://example.com/a.png'}},{'type':'image','source':{'type':'file','file_id':'f1'}},
		  {'type':'document','context':'Signed','source':{'type':'base64','media_type':'application/pdf','data':'BBBB'}},
		  {'type':'document','title':'Notes','source':{'type':'text','data':'Plain'}},
		  {'type':'image','data':'CCCC','mimeType':'image/gif','cache_control':{}}]}]}`,
		`[{'role':'user','content':[{'type':'image_url','image_url':{'url':'data:image/png;base64,AAAA'}},
		  {'type':'image_url','image_url':{'url':'https://example.com/a.png'}},{'type':'file','file':{'file_id':'f1'}},
		  {'type':'text','text':'Context: Signed'},{'type':'file','file':{'filename':'document.pdf','file_data':'data:application/pdf;base64,BBBB'}},
		  {'type':'text','text':'Title: Notes'},{'type':'text','text':'Plain'},{'type':'image','data':'CCCC','mimeType':'image/gif'}]}]`,
	},
	{
		"what Chat has no form for is retold, or noted if it is encrypted", wire.Messages,
		`{'messages':[{'role':'assistant','content':[{'type':'server_tool_use','name':'s'},{'type':'found','encrypted_content':'x'}]}]}`,
		`[{'role':'assistant','content':'` + wording.Retold("server_tool_use") + `\n{\'type\':\'server_tool_use\',\'name\':\'s\'}\n\n` + wording.LeftOut("found") + `'}]`,
	},
	{
		"a string is the user's message", wire.Responses,
		`{'instructions':'Be brief.','input':'Hi'}`,
		`[{'role':'system','content':'Be brief.'},{'role':'user','content':'Hi'}]`,
	},
	{
		"one turn's items are one message, and other messages wait for its results", wire.Responses,
		`{'input':[{'type':'function_call','call_id':'a','name':'read','arguments':''},{'role':'assistant','content':[{'type':'output_text','text':'So.'}]},
		  {'type':'custom_tool_call','call_id':'b','namespace':'box','name':'run','input':'x\n'},{'type':'agent_message','author':'w','content':'Done'},
		  {'type':'custom_tool_call_output','call_id':'b','output':'1'},{'type':'function_call_output','call_id':'a','output':{'n':2}},
		  {'type':'custom_tool_call_output','call_id':'b','output':'3'}]}`,
		`[{'role':'assistant','content':'So.','tool_calls':[{'id':'a',` + readCall + `},
		    {'id':'b','type':'function','function':{'name':'box__run','arguments':'{\'input\':\'x\\n\'}'}}]},
		  {'role':'tool','tool_call_id':'a','content':'{\'n\':2}'},{'role':'tool','tool_call_id':'b','content':'1\n\n3'},
		  {'role':'user','content':'Message from agent w:\n\nDone'}]`,
	},
	{
		"a result without a call is the user's", wire.Responses,
		`{'input':[{'type':'function_call_output','call_id':'a','output':'1'}]}`,
		`[{'role':'user','content':'Result of tool call a:\n\n1'}]`,
	},
	{
		"attachments stay in a tool's result", wire.Responses,
		`{'input':[{'type':'function_call','call_id':'a','name':'read','arguments':'{}'},{'type':'function_call_output','call_id':'a','output':[
		  {'type':'input_image','image_url':'data:image/png;base64,AAAA','detail':'original'},{'type':'input_image','file_id':'f1'},
		  {'type':'input_file','filename':'a.docx','file_url':'https://example.com/a'},{'type':'input_audio','input_audio':{'data':'BBBB','format':'wav'}},
		  {'type':'input_video','video_url':'https://example.com/v'},{'type':'video','source':{'type':'base64','media_type':'video/mp4','data':'CCCC'}}]}]}`,
		`[{'role':'assistant','content':null,'tool_calls':[{'id':'a',` + readCall + `}]},{'role':'tool','tool_call_id':'a','content':[
		  {'type':'image_url','image_url':{'url':'data:image/png;base64,AAAA','detail':'high'}},{'type':'file','file':{'file_id':'f1'}},
		  {'type':'file','file':{'filename':'a.docx','file_data':'https://example.com/a'}},{'type':'input_audio','input_audio':{'data':'BBBB','format':'wav'}},
		  {'type':'video_url','video_url':{'url':'https://example.com/v'}},{'type':'video_url','video_url':{'url':'data:video/mp4;base64,CCCC'}}]}]`,
	},
}

func TestTurnsBecomeChatMessages(t *testing.T) {
	for _, c := range turnCases {
		t.Run(c.name, func(t *testing.T) { wantJSON(t, chat(t, c.from, c.body, translate.Target{}).Get("messages"), c.want) })
	}
}

func TestSettingsAreCarriedAndTheRestIsLogged(t *testing.T) {
	const hi = `[{'role':'user','content':'Hi'}]`
	for _, c := range []struct {
		from       wire.Name
		body, want string
		to         translate.Target
		dropped    []string
	}{
		{
			wire.Messages, `'stream':true,'max_tokens':32000,'temperature':0.5,'top_k':3,'stop_sequences':['x'],'metadata':{},'tool_choice':{'type':'auto'}`,
			`'model':'other','stream':true,'stream_options':{'include_usage':true},'max_tokens':8000,'temperature':0.5,'stop':['x']`,
			translate.Target{Model: "other", MaxOutput: 9000, Lessons: translate.Lessons{MaxOutput: 8000}}, []string{"top_k", "metadata"},
		},
		{
			wire.Messages, `'output_config':{'effort':'high','format':{'type':'json_schema','schema':{}}}`,
			`'model':'m','response_format':{'type':'json_schema','json_schema':{'name':'response','schema':{}}}`,
			translate.Target{}, []string{"the reasoning effort"},
		},
		{
			wire.Responses, `'tools':[{'type':'web_search'}],'tool_choice':'auto','parallel_tool_calls':false,'store':false,'prompt_cache_key':'k','previous_response_id':null`,
			`'model':'m'`, translate.Target{MaxOutput: 9000}, []string{"prompt_cache_key", "the tool web_search"},
		},
		{
			wire.Responses, `'max_output_tokens':50,'text':{'format':{'type':'json_schema','name':'n','strict':true,'schema':{}}}`,
			`'model':'m','max_completion_tokens':50,'response_format':{'type':'json_schema','json_schema':{'name':'n','schema':{},'strict':true}}`,
			translate.Target{Provider: "openai"}, nil,
		},
		{
			wire.Responses, `'stream':true,'top_p':1,'reasoning':{'effort':'low'}`, `'model':'m','stream':true`,
			translate.Target{Provider: "openai", Lessons: translate.Lessons{NoStreamOptions: true, NoSampling: true, NoThinkingSwitch: true}},
			[]string{"temperature, top_p and stop", "the reasoning effort"},
		},
	} {
		list := map[wire.Name]string{wire.Messages: "messages", wire.Responses: "input"}[c.from]
		got := request(t, c.from, `{'model':'m',`+c.body+`,'`+list+`':`+hi+`}`, c.to)
		wantJSON(t, parse(t, bytes.Join(got.Body, nil)), `{`+c.want+`,'messages':`+hi+`}`)
		if !slices.Equal(got.Dropped, c.dropped) {
			t.Errorf("%s: dropped %q, want %q", c.body, got.Dropped, c.dropped)
		}
	}
}

func TestARefusedFormatBecomesAnInstruction(t *testing.T) {
	got := chat(t, wire.Responses, `{'input':'Hi','text':{'format':{'type':'json_schema','schema':{'a':1}}}}`, translate.Target{Lessons: translate.Lessons{NoFormat: true}})
	wantJSON(t, got, `{'model':'','messages':[{'role':'system','content':'`+wording.AnswerInJSON+`\n\n`+wording.AnswerSchema+`\n\n{\'a\':1}'},{'role':'user','content':'Hi'}]}`)
}

func TestTheHostDecidesTheThinkingSwitch(t *testing.T) {
	for _, c := range []struct{ provider, model, asked, want string }{
		{"deepseek", "", `'thinking':{'type':'adaptive'},'output_config':{'effort':'max'}`, `{'thinking':{'type':'enabled'},'reasoning_effort':'max'}`},
		{"deepseek", "", `'thinking':{'type':'disabled'}`, `{'thinking':{'type':'disabled'}}`},
		{"deepseek", "", `'thinking':null`, `{}`},
		{"moonshot", "", `'thinking':{'type':'adaptive'}`, `{'thinking':{'type':'enabled'}}`},
		{"zai", "glm-5.2", `'thinking':{'type':'disabled'}`, `{'thinking':{'type':'disabled'}}`},
		{"zhipu", "GLM-5.3-flash", `'thinking':{'type':'disabled'}`, `{}`},
		{"gemini", "", `'thinking':{'type':'enabled','budget_tokens':5000}`, `{'reasoning_effort':'medium'}`},
		{"openrouter", "", `'output_config':{'effort':'max'}`, `{'reasoning':{'effort':'xhigh'}}`},
		{"dashscope", "", `'thinking':{'type':'disabled'}`, `{'enable_thinking':false}`},
		{"minimax", "", `'thinking':null`, `{'reasoning_split':true}`},
		{"", "deepseek-chat", `'thinking':{'type':'adaptive'}`, `{}`},
	} {
		got := chat(t, wire.Messages, `{`+c.asked+`,'messages':[{'role':'user','content':'Hi'}]}`, translate.Target{Provider: c.provider, Model: c.model})
		wantJSON(t, parse(t, got.Without("model", "messages").Bytes()), c.want)
	}
}

func TestMistralGetsShortIDsAndNoUserAfterATool(t *testing.T) {
	got := chat(t, wire.Responses, conversation(wire.Responses, false,
		`{'type':'function_call','call_id':'call_1','name':'read'}`, `{'type':'function_call_output','call_id':'call_1','output':[{'type':'input_image','image_url':'u'}]}`,
		`{'type':'function_call','call_id':'abcDEF123','name':'read'}`, `{'role':'user','content':'Stop'}`,
	), translate.Target{Provider: "mistral"})
	var roles, ids []string
	for _, message := range got.Get("messages").Elements() {
		roles = append(roles, message.Get("role").Text())
		if id := message.Get("tool_call_id").Or(message.Get("tool_calls").First().Get("id")); id.Exists() {
			ids = append(ids, id.Text())
		}
		if hasPicture := bytes.Contains(message.Raw(), []byte("image_url")); hasPicture != (len(roles) == 5) {
			t.Errorf("message %d is %s", len(roles), message.Raw())
		}
	}
	if order := strings.Join(roles, " "); order != "user assistant tool assistant user assistant tool assistant user" {
		t.Error(order)
	}
	if len(ids[0]) != 9 || !slices.Equal(ids[1:], []string{ids[0], "abcDEF123", "abcDEF123"}) {
		t.Error(ids)
	}
}

func TestPreparationStillFindsAPicturePackedInText(t *testing.T) {
	packed := jsonspan.String(`[{"type":"image","mimeType":"image/png","data":"AAAA"}]`).Bytes()
	got := chat(t, wire.Responses, conversation(wire.Responses, false, `{'type':'function_call','call_id':'a','name':'read'}`,
		`{'type':'function_call_output','call_id':'a','output':[{'type':'input_text','text':'Output:'},{'type':'input_text','text':`+string(packed)+`}]}`), translate.Target{})
	if parsed, err := (wire.Route{Wire: wire.Chat}).Parse(got.Raw()); err != nil || len(parsed.Attachments) != 1 {
		t.Errorf("%v: %s", err, got.Raw())
	}
}

func TestWhatCannotBeCarriedIsRefusedInClearWords(t *testing.T) {
	for _, c := range []struct {
		from       wire.Name
		body, want string
	}{
		{wire.Messages, `{'messages':[`, "cannot be read"},
		{wire.Messages, `[]`, "must be a JSON object"},
		{wire.Messages, `{'messages':'Hi'}`, "must be a list"},
		{wire.Messages, `{'messages':[]}`, "no messages"},
		{wire.Messages, `{'messages':[{'role':'robot'}]}`, `role "robot"`},
		{wire.Messages, `{'messages':[],'tools':[{'type':'web_search_20250305','name':'web_search'}]}`, "web_search_20250305 exists only on"},
		{wire.Messages, `{'messages':[],'tools':[{}]}`, "no name"},
		{wire.Messages, `{'messages':[],'mcp_servers':[{}]}`, "mcp_servers"},
		{wire.Messages, `{'messages':[{'role':'user','content':[` + strings.Repeat(`'',`, 250_000) + `'']}]}`, "more than 250,000"},
		{wire.Responses, `{'input':'Hi','previous_response_id':'r'}`, "previous_response_id needs"},
		{wire.Responses, `{'input':[{'type':'item_reference','id':'r'}]}`, "item_reference needs"},
		{wire.Responses, `{'input':7}`, "string or a list"},
		{wire.Responses, `{'input':'Hi','tools':[{'type':'file_search'}]}`, "file_search exists only on"},
		{wire.Responses, `{'input':'Hi','tools':[{'type':'web_search'}],'tool_choice':{'type':'web_search'}}`, "tool_choice asks for"},
		{wire.Responses, `{'input':'Hi','text':{'format':{'type':'yaml'}}}`, `"yaml" is unknown`},
		{wire.Gemini, `{}`, "cannot be translated"},
	} {
		if _, err := translate.Request(c.from, []byte(quoted(c.body)), translate.Target{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s: %v, want %q", c.body, err, c.want)
		}
	}
}

func TestBase64IsNeitherCopiedNorCounted(t *testing.T) {
	data := strings.Repeat("A", 1<<20)
	body := []byte(quoted(`{'messages':[{'role':'user','content':[{'type':'image','source':{'type':'base64','media_type':'image/png','data':'` + data + `'}}]}]}`))
	got, err := translate.Request(wire.Messages, body, translate.Target{})
	if err != nil {
		t.Fatal(err)
	}
	payload := &body[bytes.Index(body, []byte("AAAA"))]
	if !slices.ContainsFunc(got.Body, func(piece []byte) bool { return &piece[0] == payload && len(piece) == len(data) }) {
		t.Error("no piece is the original payload")
	}
	wantJSON(t, parse(t, translate.CountTokens(wire.Messages, got.Body)), `{'input_tokens':1014}`)
	wantJSON(t, parse(t, translate.CountTokens(wire.Responses, got.Body)), `{'object':'response.input_tokens','input_tokens':1014}`)
}
