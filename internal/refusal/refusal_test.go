package refusal_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	. "github.com/lendeye/lendeye/internal/refusal" //nolint:revive // the tables read better bare
)

const blind = "This model does not support image input"

func TestStatusAndCodesComeBeforeWording(t *testing.T) {
	for _, c := range []struct {
		status  int
		body    string
		want    Class
		rotates bool
	}{
		{401, envelope(blind), Auth, true},
		{402, envelope(blind), Quota, true},
		{429, envelope(blind), RateLimit, true},
		{503, envelope(blind), Overloaded, true},
		{503, envelope("The moderation backend is down"), Overloaded, true},
		{529, "", Overloaded, true},
		{451, envelope(blind), Moderation, false},
		{401, envelope("Insufficient credits"), Quota, true},
		{403, envelope("Your input was flagged for violence"), Moderation, false},
		{413, "", RequestTooLarge, false},
		{413, envelope("Image is too large"), PictureTooLarge, false},
		{413, `{"error":{"message":"Request too large","code":"rate_limit_exceeded"}}`, RateLimit, true},
		{400, `{"error":{"message":"` + blind + `","code":"image_content_policy_violation"}}`, Moderation, false},
		{400, `{"error":{"message":"no","code":"context_length_exceeded"}}`, ContextLength, false},
		{400, `{"error":{"message":"no","details":[{"reason":"API_KEY_INVALID"}]}}`, Auth, true},
		{400, `{"error":{"message":"no","code":"invalid_image"}}`, PictureCorrupt, false},
		{400, `{"code":"invalid_image","error":"Image dimensions are too small"}`, PictureDimensions, false},
		{502, `{"error":{"message":"Provider returned error","code":429}}`, RateLimit, true},
		{500, envelope(blind), ModelBlind, false},
		{404, envelope(blind), ModelBlind, false},
		{404, "404 page not found", Unknown, false},
		{500, "oops", Unknown, true},
		{408, "", Unknown, true},
	} {
		if got := classify(c.status, c.body); got.Class != c.want || got.Rotates() != c.rotates || got.Status != c.status {
			t.Errorf("%d %s gives %+v (rotates: %t), want %s (%t)", c.status, c.body, got, got.Rotates(), c.want, c.rotates)
		}
	}
}

func TestTheInnermostMessageIsFoundInAnyWrapping(t *testing.T) {
	inner := envelope(blind)
	for name, body := range map[string]string{
		"plain text":       blind + "\n",
		"a JSON string":    strconv.Quote(blind),
		"an array":         "[" + inner + "]",
		"cut short":        `{"error":{"message":"` + blind,
		"escaped":          `{"detail":"This model does not\u0020support\nimage input"}`,
		"OpenRouter":       `{"error":{"message":"Provider returned error","metadata":{"raw":` + strconv.Quote(inner) + `}}}`,
		"three gateways":   envelope("upstream: " + envelope("litellm.BadRequestError - "+inner+" Fallbacks=None")),
		"Python":           envelope(`Error code: 400 - {'error': {'param': None, 'message': '` + blind + `'}}`),
		"Python bytes":     envelope(`AnthropicException - b'` + inner + `'`),
		"Rust":             envelope(`status: InvalidArgument, message: "` + blind + `", details: []`),
		"a stream":         "event: error\ndata: " + inner + "\n\n",
		"MiniMax":          `{"base_resp":{"status_code":2013,"status_msg":"` + blind + `"}}`,
		"HTML":             "<!doctype html><style>p{}</style><script>rate limit</script><p>This model does not support <b>image</b>&#32;input</p>",
		"after a big echo": `{"input":"` + strings.Repeat("A", 1<<20) + `","error":"` + blind + `"}`,
	} {
		if got := classify(400, body); got.Class != ModelBlind || got.Message != blind {
			t.Errorf("%s: got %s, %q", name, got.Class, got.Message)
		}
	}
}

func TestAFieldsPathIsReadWithItsMessage(t *testing.T) {
	for body, want := range map[string]Class{
		`{"detail":[{"loc":["body","messages",0,"content"],"msg":"Input should be a valid string"}]}`:                       StringContent,
		`{"message":{"detail":[{"loc":["body","messages",2,"tool","content"],"msg":"Input should be a valid string"}]}}`:    ToolPicture,
		`{"detail":[{"loc":["body","user"],"msg":"Input should be a valid string"}]}`:                                       Unknown,
		envelope(`[{'type': 'literal_error', 'loc': ('body', 'content', 1, 'type'), 'msg': "Input should be 'text'"}]`):     WireBlind,
		`{"error":{"code":"400","message":"Param Incorrect","param":"text is not set"}}`:                                    ToolPicture,
		`{"error":{"param":"messages[0].content[1].image_url","message":"Invalid value: the size exceeds what we accept"}}`: PictureTooLarge,
	} {
		if got := classify(422, body).Class; got != want {
			t.Errorf("%s is %s, want %s", body, got, want)
		}
	}
}

func TestEchoedRequestTextHasNoSay(t *testing.T) {
	for _, echo := range []string{blind, "rate limit exceeded", "it's flagged by moderation", "当前模型不支持图片", "overloaded", envelope(blind)} {
		quoted := strconv.Quote(echo)
		for _, body := range []string{
			`{"detail":[{"msg":"Field required","input":{"content":` + quoted + `,"error":` + quoted + `}}],"body":` + quoted + `}`,
			`{"type":"response.failed","response":{"instructions":` + quoted + `,"error":{"message":"Something broke"}}}`,
			envelope("Invalid value: " + quoted + ". Try another."),
			envelope("Stop sequence '" + echo + "' is too short"),
			envelope("Bad role in {'role': 'x', 'content': '" + echo + "'}"),
			envelope("Field required [type=missing, input_value=" + echo + ", input_type=str]"),
			envelope("Template failed. Request body: " + echo),
			envelope("Could not render, your message was: " + echo),
		} {
			if got := classify(400, body).Class; got != Unknown {
				t.Errorf("%s is %s", body, got)
			}
		}
	}
}

func TestAnErrorInAStreamGetsTheStatusThatItImplies(t *testing.T) {
	for _, c := range []struct {
		body   string
		class  Class
		status int
	}{
		{`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, Overloaded, 503},
		{`{"type":"error","error":{"type":"authentication_error","message":"no"}}`, Auth, 401},
		{`{"type":"response.failed","response":{"error":{"code":"image_too_large","message":"no"}}}`, PictureTooLarge, 400},
		{`{"error":{"code":429,"message":"slow down"}}`, RateLimit, 429},
		{envelope("no"), Unknown, 400},
		{`{"error":"the runner stopped after 400 tokens"}`, Unknown, 500},
	} {
		if got := classify(200, c.body); got.Class != c.class || got.Status != c.status {
			t.Errorf("%s gives %s %d, want %s %d", c.body, got.Class, got.Status, c.class, c.status)
		}
	}
}

func TestTheWaitComesFromTheMostExactSource(t *testing.T) {
	worded := envelope("Please try again in 1m7.5s.")
	for _, c := range []struct {
		header http.Header
		body   string
		want   time.Duration
	}{
		{http.Header{"Retry-After-Ms": {"250"}, "Retry-After": {"1"}}, worded, 250 * time.Millisecond},
		{http.Header{"Retry-After": {"12"}}, worded, 12 * time.Second},
		{http.Header{"Retry-After": {now.Add(time.Minute).Format(http.TimeFormat)}}, "", time.Minute},
		{http.Header{"Retry-After": {now.Add(-time.Minute).Format(http.TimeFormat)}}, "", 0},
		{http.Header{"Retry-After": {"-3"}}, "", 0},
		{http.Header{"Retry-After": {"NaN"}}, "", 0},
		{http.Header{"Retry-After": {"1e300"}}, "", 31 * 24 * time.Hour},
		{nil, `{"error":{"details":[{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"34s"}]}}`, 34 * time.Second},
		{nil, `{"error":{"type":"usage_limit_reached","resets_in_seconds":3600}}`, time.Hour},
		{nil, worded, 67500 * time.Millisecond},
		{nil, envelope("Try again in 20ms"), 20 * time.Millisecond},
		{nil, envelope("Please retry after 2 minutes"), 2 * time.Minute},
		{nil, envelope("Try again in 3 different ways"), 0},
	} {
		if got := Classify(429, c.header, []byte(c.body), now).RetryAfter; got != c.want {
			t.Errorf("%v %s waits %v, want %v", c.header, c.body, got, c.want)
		}
	}
}

func TestOnlyRefusalsOfAnAttachmentSaySo(t *testing.T) {
	others := map[Class]bool{Unknown: true, Signature: true, ContextLength: true, Auth: true, Quota: true,
		RateLimit: true, Overloaded: true, Moderation: true, ModelNotFound: true}
	for class := range wordings {
		if class.Attachment() == others[class] {
			t.Errorf("%s.Attachment() = %t", class, class.Attachment())
		}
	}
}

func FuzzClassify(f *testing.F) {
	for _, seed := range []string{envelope(blind), `{'a':(1,[2,{"error":'x\`, "<p>\x1b[2J\xff", "“" + strings.Repeat("图", 400), `{"error":[}`, "message: 'b'{\""} {
		f.Add(400, seed)
	}
	f.Fuzz(func(t *testing.T, status int, body string) {
		r := classify(status, body)
		if r.Class == "" || r.Status < 300 || r.RetryAfter < 0 || r.Limit < 0 || (r.Limit == 0) != (r.Unit == "") {
			t.Errorf("got %+v", r)
		}
		if !utf8.ValidString(r.Message) || utf8.RuneCountInString(r.Message) > 300 || strings.ContainsAny(r.Message, "\r\n\x1b") {
			t.Errorf("message %q", r.Message)
		}
	})
}

func BenchmarkClassify(b *testing.B) {
	const size = 1 << 20
	for name, body := range map[string]string{
		"usual":   envelope(blind),
		"prose":   envelope(strings.Repeat("image not ", size/10)),
		"lines":   `{"errors":[` + strings.Repeat(strconv.Quote(strings.Repeat("image not ", 100))+",", size/1000),
		"nesting": strings.Repeat(`{"error":`, size/9),
		"quotes":  strings.Repeat(`error: "error: '`, size/16),
		"tags":    strings.Repeat("<p>", size/3),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				classify(400, body)
			}
		})
	}
}

func TestAMissingPathIsToldFromAMissingModelOrObject(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   bool
	}{
		{404, "", true},
		{404, "404 page not found", true},
		{404, `{"detail":"Not Found"}`, true},
		{404, `<!DOCTYPE html><html><body><div id="container"><pre>Cannot POST /v1/messages</pre></div></body></html>`, true},
		{404, `{"error":{"code":404,"message":"File Not Found","type":"not_found_error"}}`, true},
		{404, envelope("Invalid URL (POST /v1/responses)"), true},
		{404, envelope("Not found (request id: 2027010412)"), true},
		{405, "Method Not Allowed", true},
		{501, envelope("not implemented"), true},
		{404, envelope("The model `m` does not exist"), false},
		{404, `{"type":"error","error":{"type":"not_found_error","message":"model: m"}}`, false},
		{404, envelope("Previous response with id 'resp_1' not found."), false},
		{404, envelope("Item with id 'rs_1' not found."), false},
		{404, envelope("File not found: file_011"), false},
		{404, envelope("No endpoints found that support image input"), false},
		{400, "Not Found", false},
	} {
		if r := Classify(c.status, nil, []byte(c.body), time.Time{}); r.NoSuchPath() != c.want {
			t.Errorf("%d %s: %+v", c.status, c.body, r)
		}
	}
}
