package cli_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/fake"
)

// serveProvider returns a fake with a blind model, "coder", and settings that
// name it and its eyes.
func serveProvider(t *testing.T) (p *fake.Provider, settings string) {
	p = &fake.Provider{Models: map[string]fake.Model{"coder": {Blind: true}, "*": {}}}
	return p, fmt.Sprintf(`
[providers.main]
base_url = "%s/v1"
api_key = "providers-secret-key"
models.coder.vision = false
[eyes]
models = ["main/vision"]
`, fake.Start(t, p))
}

// serveCall makes a request, with a key if one is given, and returns the answer.
func serveCall(t *testing.T, method, url, key string, body []byte) (status int, text string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Close = true
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(answer)
}

// serveTurn sends the blind model a turn, which must succeed.
func serveTurn(t *testing.T, url, key string, parts ...fake.Part) {
	t.Helper()
	path, body := fake.Request("chat", "coder", fake.User(parts...))
	if status, text := serveCall(t, http.MethodPost, url+path, key, body); status != http.StatusOK {
		t.Fatalf("the turn got %d: %s", status, text)
	}
}

func TestServeSaysWhereItListensAndWhoWillRead(t *testing.T) {
	_, settings := serveProvider(t)
	for name, c := range map[string]struct {
		settings string
		want     []string
	}{
		"with eyes":                 {settings, []string{"eyes=\"main/vision; no local OCR ("}},
		"with no eyes or Tesseract": {"", []string{"only notes", "lendeye setup", "--eyes PROVIDER/MODEL"}},
		"with eyes turned off":      {"eyes.enabled = false", []string{"off: a blind model gets notes"}},
	} {
		t.Run(name, func(t *testing.T) {
			newHome(t, c.settings)
			t.Setenv("PATH", t.TempDir())
			upstream := fake.Start(t, new(fake.Provider))
			url, log, _ := serve(t, "--upstream", upstream+"/v1?key=upstream-secret")
			wantIn(t, log.String(), append(c.want, "lendeye is listening", "url="+url, upstream)...)
			if text := log.String(); strings.Count(text, "\n") != 1 || strings.Contains(text, "secret") {
				t.Errorf("want one line, and no key in it:\n%s", text)
			}
		})
	}
}

func TestServeRefusesToStartAndSaysHowToMendIt(t *testing.T) {
	upstream := fake.Start(t, new(fake.Provider))
	for _, c := range []struct{ settings, args, want string }{
		{"", "", "give --upstream URL"},
		{"", "--upstream example", "must be the base URL"},
		{"", "--upstream URL --listen 8787", "is not HOST:PORT"},
		{"", "--upstream URL --listen 0.0.0.0:0", "set access_tokens"},
		{"", "--upstream URL --listen :0", "set access_tokens"},
		{`listen = "[::]:0"`, "--upstream URL", "set access_tokens"},
		{"", "--upstream URL --listen " + strings.TrimPrefix(upstream, "http://"), "choose another address"},
		{"tls_cert = 'config.toml'\ntls_key = 'config.toml'", "--upstream URL --listen 127.0.0.1:0", "tls_cert and tls_key"},
	} {
		newHome(t, c.settings)
		_, stderr, status := lendeye(t, "", strings.Fields("serve "+strings.Replace(c.args, "URL", upstream, 1))...)
		if status != 1 || !strings.Contains(stderr, c.want) {
			t.Errorf("serve %s: status %d, %q; want %q", c.args, status, stderr, c.want)
		}
	}
}

func TestServeLogsWhereAPictureWentAndNoKeyOrContent(t *testing.T) {
	_, settings := serveProvider(t)
	newHome(t, settings)
	url, log, stop := serve(t)
	picture := fake.PNG(64, 64, 1)
	serveTurn(t, url, "callers-secret-key", fake.Text("secret words"))
	serveTurn(t, url, "callers-secret-key", fake.Text("secret words"), fake.File("secret.png", "image/png", picture))
	stop()
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	if len(lines) != 5 {
		t.Fatalf("want the start, the eye's verdict, the picture's way, one request and the end:\n%s", log)
	}
	wantIn(t, lines[2], "eye=main/vision", "host=127.0.0.1:")
	wantIn(t, lines[3], "target=main/coder", "read_by=main/vision", "verdict=blind", "inlined=0 described=1 noted=0", "status=200")
	if text := log.String(); strings.Contains(text, "secret") || strings.Contains(text, fake.Shows(picture)) {
		t.Errorf("a key or content is in the log:\n%s", text)
	}
}

func TestServeLogsJSONWhenAsked(t *testing.T) {
	_, settings := serveProvider(t)
	newHome(t, `log_format = "json"`+settings)
	url, log, stop := serve(t)
	serveTurn(t, url, "", fake.Image(fake.PNG(64, 64, 1)))
	stop()
	described := 0
	for line := range strings.Lines(log.String()) {
		var record struct{ Described int }
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Errorf("%v: %s", err, line)
		}
		described += record.Described
	}
	if described != 1 {
		t.Errorf("want one attachment described in:\n%s", log)
	}
}

func TestServeAnswersItsOwnPathsAndPassesOnTheRest(t *testing.T) {
	provider, settings := serveProvider(t)
	newHome(t, settings)
	url, _, _ := serve(t)
	serveTurn(t, url, "", fake.Image(fake.PNG(64, 64, 1)))
	provider.Reset()
	secret := pageLine(t, "--secret")
	for path, want := range map[string][]string{
		"/":                 {"<title>lendeye</title>"},
		"/favicon.ico":      {"<svg"},
		"/lendeye/requests": {`"model":"coder"`},
		"/lendeye/missing":  {"not found"},
		"/metrics":          {`lendeye_attachments_total{fate="described"} 1`, `lendeye_side_calls_total{purpose="reading",result="ok"} 1`},
		"/v1/models":        nil,
	} {
		_, text := serveCall(t, http.MethodGet, url+path, secret, nil)
		wantIn(t, text, want...)
	}
	_, tools := serveCall(t, http.MethodPost, url+"/mcp", secret, []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	wantIn(t, tools, "understand_media")
	if calls := provider.Calls(); len(calls) != 1 || calls[0].Path != "/v1/models" {
		t.Errorf("the provider got %+v, want only /v1/models", calls)
	}
}

func TestServeLendsTheEyesOfTheCallersTurnsToThePageAndTheTools(t *testing.T) {
	upstream := fake.Start(t, &fake.Provider{Keys: []string{"callers-key"}, Script: func(c fake.Call) *fake.Reply {
		if c.Purpose != fake.Listing {
			return nil
		}
		return &fake.Reply{Status: http.StatusOK, Body: `{"data":[{"id":"coder","architecture":{"input_modalities":["text"]}},
			{"id":"vision","architecture":{"input_modalities":["text","image"]}}]}`}
	}})
	newHome(t, "eyes.ocr = false")
	url, _, _ := serve(t, "--upstream", upstream+"/v1")
	serveTurn(t, url, "callers-key", fake.Text("hello"))
	secret, picture := pageLine(t, "--secret"), fake.PNG(64, 64, 1)
	_, entry := serveCall(t, http.MethodPost, url+"/lendeye/attachments", secret, picture)
	_, shown := serveCall(t, http.MethodGet, url+"/lendeye/requests/"+strings.TrimSpace(entry), secret, nil)
	wantIn(t, shown, fake.Shows(picture))
	question := bytes.Replace(serveToolCall("understand_media", "source", regexp.MustCompile(`att_\w+`).FindString(shown)), []byte(`"source"`), []byte(`"question":"What?","source"`), 1)
	_, answer := serveCall(t, http.MethodPost, url+"/mcp", secret, question)
	wantIn(t, answer, `/vision"`)
}

func TestServeGivesAToolCallThatHalfClosesNoEmptySuccess(t *testing.T) {
	slow := fake.Start(t, &fake.Provider{Script: func(fake.Call) *fake.Reply { return &fake.Reply{Delay: 500 * time.Millisecond} }})
	folder := t.TempDir()
	newHome(t, fmt.Sprintf("workspace = %q\neyes.models = ['main/vision']\nproviders.main = { base_url = %q, api_key = 'k' }", folder, slow))
	url, _, _ := serve(t)
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	call := serveToolCall("understand_media", "source", writeFile(t, folder+"/a.png", fake.PNG(64, 64, 1)))
	fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n%s", pageLine(t, "--secret"), len(call), call)
	_ = conn.(*net.TCPConn).CloseWrite()
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if answer, _ := io.ReadAll(resp.Body); !bytes.Contains(answer, []byte("cancel")) {
		t.Errorf("%s: %q", resp.Status, answer)
	}
}
